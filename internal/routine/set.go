package routine

import (
	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/types"
)

// Set compiles a SET.
func Set(command *dialect.Set, in *bind.Namespace) (compile.Action, error) {
	slots, err := in.Targets(command.Targets, true)
	if err != nil {
		return nil, err
	}
	values := make([]*compile.Scalar, len(slots))
	for i, e := range command.Values {
		values[i] = valueFor(slots[i], e, in)
	}
	// A routine assigns one by one. Elsewhere all values are computed first.
	together := len(slots)
	if in != nil {
		together = 1
	}
	return func(r *compile.Run) (*compile.Result, error) {
		for from := 0; from < len(slots); from += together {
			if err := assignTogether(r, slots[from:from+together], values[from:from+together]); err != nil {
				return nil, err
			}
		}
		return nil, nil
	}, nil
}

// valueFor returns nil for DEFAULT. A system variable takes a bare word, such as ON, as a string.
func valueFor(slot bind.Slot, e *dialect.Expr, in *bind.Namespace) *compile.Scalar {
	isSystem := slot.Kind == bind.InSession && slot.Variable.Scope != dialect.User
	if !isSystem {
		return compile.NewScalar(e, in)
	}
	if e.IsDefault() {
		return nil
	}
	word, isWord := e.Variable()
	if _, isLocal := in.Local(word.Name); isWord && word.Scope == dialect.Bare && !isLocal {
		return compile.Constant(session.Text(word.Name))
	}
	return compile.NewScalar(e, in)
}

func assignTogether(r *compile.Run, slots []bind.Slot, values []*compile.Scalar) (err error) {
	computed := make([]types.Typed, len(values))
	for i, value := range values {
		if value == nil {
			continue
		}
		// only a routine's variable or a trigger's column counts as written
		r.SetStrict(slots[i].Kind == bind.InSession)
		if computed[i], err = value.Eval(r); err != nil {
			return err
		}
	}
	for i := 0; i < len(slots) && err == nil; i++ {
		if values[i] == nil {
			err = r.Session.SetVariable(slots[i].Variable, nil)
		} else {
			err = r.Assign(&slots[i], computed[i])
		}
	}
	return err
}
