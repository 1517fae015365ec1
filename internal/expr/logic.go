package expr

import "github.com/firndb/firn/internal/types"

// NewAnd returns the conjunction of args: true if there are none.
func NewAnd(args ...*Expr) *Expr { return connect(And, True, args) }

// NewOr returns the disjunction of args: false if there are none.
func NewOr(args ...*Expr) *Expr { return connect(Or, False, args) }

func connect(op Op, neutral *Expr, args []*Expr) *Expr {
	flat := make([]*Expr, 0, len(args))
	for _, arg := range args {
		if arg.Op == op {
			flat = append(flat, arg.Args...)
		} else {
			flat = append(flat, AsCondition(arg))
		}
	}
	if len(flat) == 0 {
		return neutral
	}
	if len(flat) == 1 && flat[0].isBoolean() {
		return flat[0]
	}
	return &Expr{Op: op, Type: types.Bool, Args: flat}
}

// isBoolean reports whether e is always 0, 1 or NULL.
func (e *Expr) isBoolean() bool {
	return e.Op >= And && e.Op <= In || (e.Op == Call || e.Op == Subquery) && e.Type == types.Bool && e.Name == boolean
}

// IsTruth reports whether e is a condition, TRUE or FALSE, as a TINYINT column is not.
func (e *Expr) IsTruth() bool { return e.Type == types.Bool && (e.Op == Const || e.isBoolean()) }

// boolean is the Name of a Call or Subquery that is always 0, 1 or NULL.
const boolean = "?"

// AsBoolean marks a Call or Subquery as being always 0, 1 or NULL.
func AsBoolean(e *Expr) *Expr {
	e.Name, e.Type = boolean, types.Bool
	return e
}

// NewNot returns NOT e.
func NewNot(e *Expr) *Expr {
	switch {
	case e.Op == Compare && e.Cmp != Same:
		return Compared(e.Cmp.Negate(), e.Args[0], e.Args[1])
	case e.Op == Not && e.Args[0].isBoolean():
		return e.Args[0]
	case e.Op == Or || e.Op == And:
		args := make([]*Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = NewNot(arg)
		}
		if e.Op == Or {
			return NewAnd(args...)
		}
		return NewOr(args...)
	}
	return &Expr{Op: Not, Type: types.Bool, Args: []*Expr{AsCondition(e)}}
}

// NewGuard returns a copy of a condition that may be tested early, on rows that would never reach it: a row for which
// it fails passes, and raises the error only if it comes as far as the condition itself.
func NewGuard(cond *Expr) *Expr { return &Expr{Op: Guard, Type: types.Bool, Args: []*Expr{cond}} }

// NewIsNull returns e IS NULL.
func NewIsNull(e *Expr) *Expr { return &Expr{Op: IsNull, Type: types.Bool, Args: []*Expr{e}} }

// NewIsTrue returns e IS TRUE.
func NewIsTrue(e *Expr) *Expr {
	return &Expr{Op: Case, Type: types.Bool, Args: []*Expr{AsCondition(e), True, False}}
}

// NewCase returns CASE for args that are a condition and a result, any number of times, and then the last result.
func NewCase(args ...*Expr) (*Expr, error) {
	isResult := func(i int) bool { return i%2 == 1 || i == len(args)-1 }
	var results []*Expr
	for i, arg := range args {
		if isResult(i) {
			results = append(results, arg)
		}
	}
	t, err := CommonType("case", results...)
	if err != nil {
		return nil, err
	}
	e := &Expr{Op: Case, Type: t, Origin: StrongestOrigin(results), Args: make([]*Expr, len(args))}
	for i, arg := range args {
		if isResult(i) {
			e.Args[i] = As(arg, t)
		} else {
			e.Args[i] = AsCondition(arg)
		}
	}
	return e, nil
}

// NewCoalesce returns the first of args that is not NULL.
func NewCoalesce(args ...*Expr) (*Expr, error) {
	t, err := CommonType("coalesce", args...)
	if err != nil {
		return nil, err
	}
	return &Expr{Op: Coalesce, Type: t, Origin: StrongestOrigin(args), Args: AllAs(args, t)}, nil
}

// NewXor returns a XOR b.
func NewXor(a, b *Expr) *Expr { return Compared(NotEqual, NewNot(a), NewNot(b)) }
