package routine

import (
	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Call compiles a CALL.
func Call(c *compile.Context, command *dialect.Call, in *bind.Namespace) (compile.Action, error) {
	rt, err := find(c, catalog.Procedure, command.Name, len(command.Args))
	if err != nil {
		return nil, err
	}
	args := make([]*compile.Scalar, len(command.Args))
	outputs := make([]bind.Slot, len(command.Args))
	for i, arg := range command.Args {
		args[i] = compile.NewScalar(arg, in)
		if !rt.declared[i].Out {
			continue
		}
		var ok bool
		if outputs[i], ok = outputSlot(arg, in); !ok {
			return nil, sqlerr.ErrSPNotVarArg.New(
				"OUT or INOUT argument %d for routine %s.%s is not a variable or NEW pseudo-variable in BEFORE trigger",
				i+1, rt.Database, rt.Name)
		}
	}
	return func(r *compile.Run) (*compile.Result, error) { return rt.call(r, args, outputs) }, nil
}

func outputSlot(arg *dialect.Expr, in *bind.Namespace) (bind.Slot, bool) {
	v, ok := arg.Variable()
	if !ok || v.Scope != dialect.Bare && v.Scope != dialect.User && v.Scope != dialect.NewRow {
		return bind.Slot{}, false
	}
	slot, err := in.Target(v, false)
	return slot, err == nil
}

func (rt *Routine) call(r *compile.Run, args []*compile.Scalar, outputs []bind.Slot) (*compile.Result, error) {
	f := rt.newFrame()
	f.results = &compile.ResultList{}
	_, err := r.Atomically(func(r *compile.Run) (*compile.Result, error) { return nil, rt.passAll(r, f, args) })
	if err != nil {
		return nil, err
	}
	if err := rt.run(r, f); err != nil {
		return nil, err
	}
	for i, p := range rt.params {
		if !rt.declared[i].Out {
			continue
		}
		if err := r.Assign(&outputs[i], f.Locals[i].As(p.Type)); err != nil {
			return nil, err
		}
	}
	err = f.results.Add(&compile.Result{Affected: f.affected}, r.Session.Instance.MaxHeld())
	return f.results.First, err
}

func (rt *Routine) passAll(r *compile.Run, f *frame, args []*compile.Scalar) error {
	for i, arg := range args {
		if !rt.declared[i].In {
			continue
		}
		v, err := arg.Eval(r)
		if err != nil {
			return err
		}
		if err := rt.pass(r, f, i, v); err != nil {
			return err
		}
	}
	return nil
}

// Function binds a call of a stored function.
func Function(c *compile.Context, name dialect.Name, args []*expr.Expr) (*expr.Expr, error) {
	rt, err := find(c, catalog.Function, name, len(args))
	if err != nil {
		return nil, err
	}
	from := expr.Types(args)
	evaluate := func(r *compile.Run, values []types.Value) (types.Value, error) { return rt.evaluate(r, values, from) }
	return compile.SessionCall(rt.Database+"."+rt.Name, rt.returns, evaluate, args...), nil
}

func (rt *Routine) evaluate(r *compile.Run, args []types.Value, from []types.Type) (types.Value, error) {
	f := rt.newFrame()
	for i, arg := range args {
		if err := rt.pass(r, f, i, arg.As(from[i])); err != nil {
			return types.Value{}, err
		}
	}
	if err := rt.run(r, f); err != nil {
		return types.Value{}, err
	}
	if f.returned == nil {
		return types.Value{}, sqlerr.ErrSPEndedWithoutReturn.New("FUNCTION %s ended without RETURN", rt.Name)
	}
	return r.Session.Convert(*f.returned, rt.returns, rt.Name, 1, rt.mode.Strict)
}
