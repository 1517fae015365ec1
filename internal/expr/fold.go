package expr

import "slices"

// Fold computes the parts of e that are the same for every row. Without an env, that is those which are the same for
// every run; with one, parameters, stable functions and run-once subqueries too. A part that fails is left to fail
// when a row reaches it.
func Fold(e *Expr, env *Env) *Expr {
	switch e.Op {
	case Const, Column, Fail:
		return e
	case Case:
		return foldCase(e, env)
	}
	e = foldArgs(e, env)
	if isComputable(e, env) {
		v, err := e.Eval(env, nil)
		if err == nil {
			return e.constant(v)
		}
		if env != nil {
			return &Expr{Op: Fail, Type: e.Type, Err: err}
		}
		return e
	}
	if e.Op == Compare || e.Op == In { // how a column is shown does not matter here, and would hide it from the rules
		e = e.MapArgs(func(arg *Expr) *Expr {
			if isRelabeling(arg) && arg.Type != arg.Type.Bare() {
				return arg.Args[0]
			}
			return arg
		})
	}
	switch e.Op {
	case And, Or:
		return foldConnective(e)
	case Compare:
		if e.Cmp != Same && slices.ContainsFunc(e.Args, isNullConst) {
			return e.constant(Null.Value)
		}
	case Coalesce:
		first := e.Args[0]
		if isNullConst(first) {
			return Fold(e.WithArgs(e.Args[1:]...), env)
		}
		if first.Op == Const {
			return e.constant(first.Value)
		}
	}
	return e
}

// FoldAll folds each of a list, which it does not change.
func FoldAll(list []*Expr, env *Env) []*Expr {
	all := Expr{Args: list}
	return foldArgs(&all, env).Args
}

func foldArgs(e *Expr, env *Env) *Expr {
	computed := 0
	return e.MapArgs(func(arg *Expr) *Expr {
		if computed > maxListBytes {
			return &Expr{Op: Fail, Type: arg.Type, Err: errListTooLong}
		}
		folded := Fold(arg, env)
		if len(arg.Args) > 0 && isLong(folded.Value) {
			computed += len(folded.Value.Str())
		}
		return folded
	})
}

func isNullConst(e *Expr) bool { return e.Op == Const && e.Value.IsNull() }

func isComputable(e *Expr, env *Env) bool {
	switch e.Op {
	case Param, Outer:
		return env != nil
	case Subquery:
		return env != nil && env.Scope.Known(e.Query)
	case Call:
		divides := mayDivideByZero(e) // whether that is an error depends on the statement
		if e.Fn.Volatility == Volatile || env == nil && (e.Fn.Volatility == Stable || divides) {
			return false
		}
		if env == nil && slices.ContainsFunc(e.Args, func(arg *Expr) bool { return isLong(arg.Value) }) {
			return false
		}
	}
	return !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Op != Const })
}

// mayDivideByZero reports whether a call is an operator whose right operand is the constant 0.
func mayDivideByZero(call *Expr) bool {
	if !call.Fn.Infix || len(call.Args) != 2 {
		return false
	}
	right := call.Args[1]
	return right.Op == Const && right.Type.IsNumber() && sign(right) == 0
}

func foldConnective(e *Expr) *Expr {
	known := func(arg *Expr) bool { return arg.Op == Const && !arg.Value.IsNull() }
	if !slices.ContainsFunc(e.Args, known) {
		return e
	}
	for _, arg := range e.Args {
		if known(arg) && arg.IsTrue() && e.Op == Or {
			return True
		}
		if known(arg) && arg.IsNever() && e.Op == And {
			return False
		}
	}
	return connect(e.Op, nil, slices.DeleteFunc(slices.Clone(e.Args), known))
}

// foldCase leaves the branches that cannot be taken unfolded, so that their subqueries do not run.
func foldCase(e *Expr, env *Env) *Expr {
	kept := make([]*Expr, 0, len(e.Args))
	args := e.Args
	for ; len(args) > 1; args = args[2:] {
		cond := Fold(args[0], env)
		if cond.IsTrue() {
			args = args[1:]
			break
		}
		if cond.Op != Const {
			kept = append(kept, cond, Fold(args[1], env))
		}
	}
	last := Fold(args[0], env)
	if len(kept) == 0 && last.Op == Const {
		return e.constant(last.Value)
	}
	if len(kept) == 0 && last.Type == e.Type {
		return last
	}
	return e.WithArgs(append(kept, last)...)
}
