package expr

import "slices"

// RejectsNulls reports whether a condition cannot be true when all the columns in s are NULL.
func (e *Expr) RejectsNulls(s Set) bool {
	switch e.Op {
	case And:
		return slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.RejectsNulls(s) })
	case Or:
		return !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !arg.RejectsNulls(s) })
	case Not:
		if inner := e.Args[0]; inner.Op == IsNull {
			return inner.Args[0].NullWith(s)
		}
	}
	return e.NullWith(s)
}

// NullWith reports whether e is NULL when all the columns in s are.
func (e *Expr) NullWith(s Set) bool {
	switch e.Op {
	case Column:
		return s.Has(e)
	case In:
		return e.Args[0].NullWith(s)
	case Not, Cast, Compare, Call:
		strict := e.Cmp != Same && (e.Op != Call || !e.Fn.SeesNulls)
		return strict && slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.NullWith(s) })
	}
	return false
}
