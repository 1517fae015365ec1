package routine

import (
	"cmp"
	"errors"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

// A step runs a statement of a routine. r is the run of what called the routine.
type step func(r *compile.Run, f *frame) error

// errReturned ends a function. LEAVE, ITERATE and EXIT handlers travel as errors too, which their label owns.
var errReturned = errors.New("return")

// body is what is in scope at one point of a routine. It is passed by value, so that what a block declares ends with
// it.
type body struct {
	*Routine
	names          *bind.Namespace
	labels         []label
	handlers       *handlerSet
	visibleCursors []declaredCursor
}

func (b body) compile(command dialect.Command) (step, error) {
	switch c := command.(type) {
	case *dialect.Block:
		return b.block(c)
	case *dialect.Branch:
		return b.branch(c)
	case *dialect.Loop:
		return b.loop(c)
	case *dialect.Jump:
		return b.jump(c)
	case *dialect.Cursor:
		return b.useCursor(c)
	case *dialect.Return:
		return b.returnStatement(c)
	case *dialect.DeclareVariables, *dialect.DeclareCondition, *dialect.DeclareHandler:
		return nil, errLateDeclaration
	}
	return b.statement(command)
}

func (b body) returnStatement(c *dialect.Return) (step, error) {
	b.hasReturn = true
	if b.Kind != catalog.Function {
		return nil, sqlerr.ErrSPBadReturn.New("RETURN is only allowed in a FUNCTION")
	}
	value := compile.NewScalar(c.Value, b.names)
	return b.leaf(func(r *compile.Run, f *frame) error {
		r.SetStrict(false)
		v, err := value.Eval(r)
		f.returned = &v
		return cmp.Or(err, errReturned)
	}), nil
}

var errLateDeclaration = sqlerr.ErrSyntax.New(
	"You have an error in your SQL syntax: DECLARE must come at the start of BEGIN ... END")

func sequence(steps []step) step {
	return func(r *compile.Run, f *frame) error {
		err := r.Ctx.Err()
		for i := 0; i < len(steps) && err == nil; i++ {
			err = steps[i](r, f)
		}
		return err
	}
}

func (b body) list(commands []dialect.Command) (_ step, err error) {
	steps := make([]step, len(commands))
	for i, command := range commands {
		if steps[i], err = b.compile(command); err != nil {
			return nil, err
		}
	}
	return sequence(steps), nil
}

func (b body) block(c *dialect.Block) (step, error) {
	l, err := b.label(c.Label, false)
	if err != nil {
		return nil, err
	}
	handlers := &handlerSet{outer: b.handlers, exit: l.leave}
	outerCursors := len(b.visibleCursors)
	steps, rest, err := b.declarations(c.Body, handlers)
	if err != nil {
		return nil, err
	}
	b.handlers = handlers
	statements, err := b.list(rest)
	if err != nil {
		return nil, err
	}
	all := sequence(append(steps, statements))
	return func(r *compile.Run, f *frame) error {
		err := all(r, f)
		for _, d := range b.visibleCursors[outerCursors:] {
			f.cursors[d.index] = nil // a block closes its cursors
		}
		if errors.Is(err, l.leave) {
			return nil
		}
		return err
	}, nil
}
