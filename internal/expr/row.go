package expr

import "github.com/firndb/firn/internal/types"

// Row gives an expression the values of its columns.
type Row func(ID) types.Value

// Eval computes e for one row. row may be nil if e reads no column.
func (e *Expr) Eval(env *Env, row Row) (types.Value, error) {
	switch e.Op {
	case Const:
		return e.Value, nil
	case Column:
		return row(e.ID), nil
	case Param:
		return env.Params[e.ID], nil
	case Outer:
		return env.Scope.Outer(e.ID), nil
	case Fail:
		return types.Value{}, e.Err
	case And, Or, In:
		return e.evalAny(env, row)
	case Case, Coalesce:
		return e.evalChoice(env, row)
	case Call, Subquery:
		return e.evalCall(env, row)
	}
	v, err := e.Args[0].Eval(env, row)
	switch {
	case e.Op == Guard:
		return types.BoolValue(err != nil || holds(v)), nil
	case err != nil:
		return v, err
	case e.Op == IsNull:
		return types.BoolValue(v.IsNull()), nil
	case v.IsNull() && e.Cmp != Same:
		return v, nil
	case e.Op == Not:
		return types.BoolValue(!holds(v)), nil
	case e.Op == Cast:
		v, err = e.cast(env, v)
		return v, env.Settle(err, e.checked)
	}
	other, err := e.Args[1].Eval(env, row)
	if err != nil || other.IsNull() && e.Cmp != Same {
		return types.Value{}, err
	}
	return types.BoolValue(e.Cmp.holds(types.Compare(e.Args[0].Type, v, other))), nil
}

// evalAny computes AND, OR and IN: each ends at the first argument that settles it.
func (e *Expr) evalAny(env *Env, row Row) (types.Value, error) {
	args, result := e.Args, types.BoolValue(e.Op == And)
	var sought types.Value
	if e.Op == In {
		var err error
		sought, err = args[0].Eval(env, row)
		if err != nil || sought.IsNull() {
			return sought, err
		}
		args = args[1:]
	}
	for _, arg := range args {
		v, err := arg.Eval(env, row)
		switch {
		case err != nil:
			return v, err
		case v.IsNull():
			result = v
		case e.Op == In && types.Compare(e.Args[0].Type, sought, v) == 0, e.Op != In && holds(v) == (e.Op == Or):
			return types.BoolValue(e.Op != And), nil
		}
	}
	return result, nil
}

func (e *Expr) evalChoice(env *Env, row Row) (types.Value, error) {
	args := e.Args
	for len(args) > 1 {
		v, err := args[0].Eval(env, row)
		switch {
		case err != nil || e.Op == Coalesce && !v.IsNull():
			return v, err
		case e.Op == Coalesce:
			args = args[1:]
		case holds(v):
			return args[1].Eval(env, row)
		default:
			args = args[2:]
		}
	}
	return args[0].Eval(env, row)
}

func (e *Expr) evalCall(env *Env, row Row) (types.Value, error) {
	args, long := make([]types.Value, len(e.Args)), 0
	for i, arg := range e.Args {
		v, err := arg.Eval(env, row)
		if err != nil || v.IsNull() && e.Op == Call && !e.Fn.SeesNulls {
			return v, err
		}
		args[i] = v
		if isLong(v) {
			long += len(v.Str())
			if long > maxListBytes {
				return types.Value{}, errListTooLong
			}
			if err := env.CheckCancel(); err != nil {
				return types.Value{}, err
			}
		}
	}
	if e.Op == Call {
		v, err := e.rowFunc()(env, args)
		return v, env.Settle(err, e.checked)
	}
	return e.subquery(env, args)
}

func (e *Expr) subquery(env *Env, args []types.Value) (types.Value, error) {
	result, err := env.Scope.Subquery(e.Query, args)
	if err != nil {
		return types.Value{}, err
	}
	return result[e.ID], nil
}

// AllHold reports whether all of some conditions are true for a row. It stops at the first that is not.
func AllHold(conds []*Expr, env *Env, row Row) (bool, error) {
	for _, cond := range conds {
		if v, err := cond.Eval(env, row); err != nil || !holds(v) {
			return false, err
		}
	}
	return true, nil
}
