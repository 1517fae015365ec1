package expr

import (
	"math"
	"slices"

	"github.com/firndb/firn/internal/types"
)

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
	e := &Expr{Op: Case, Type: t, Origin: strongest(results), Args: make([]*Expr, len(args))}
	for i, arg := range args {
		if isResult(i) {
			e.Args[i] = As(arg, t)
		} else {
			e.Args[i] = AsCondition(arg)
		}
	}
	return e, nil
}

func allAs(args []*Expr, t types.Type) []*Expr {
	cast := make([]*Expr, len(args))
	for i, arg := range args {
		cast[i] = As(arg, t)
	}
	return cast
}

// NewCoalesce returns the first of args that is not NULL.
func NewCoalesce(args ...*Expr) (*Expr, error) {
	t, err := CommonType("coalesce", args...)
	if err != nil {
		return nil, err
	}
	return &Expr{Op: Coalesce, Type: t, Origin: strongest(args), Args: allAs(args, t)}, nil
}

// extreme returns GREATEST (sign 1) or LEAST (sign -1).
func extreme(name string, sign int, args []*Expr) (*Expr, error) {
	t, err := CommonType(name, args...)
	if err != nil {
		return nil, err
	}
	among := t
	if i := slices.IndexFunc(args, func(e *Expr) bool { return e.Type.HasDate() }); i >= 0 && !t.HasDate() {
		among = args[i].Type
	}
	var kernel vectorFunc
	if len(args) == 2 && among.Class() == types.Exact {
		kernel = pairKernel(func(x, y int64) (int64, bool) {
			if sign > 0 {
				return max(x, y), true
			}
			return min(x, y), true
		})
	}
	return As(NewCall(&Function{Name: name, Vector: kernel, Row: total(func(a []types.Value) types.Value {
		return slices.MaxFunc(a, func(x, y types.Value) int { return sign * types.Compare(among, x, y) })
	}), Trend: func([]*Expr, int) int { return 1 }}, among, allAs(args, among)...), t), nil
}

func init() {
	define(3, 3, func(a []*Expr) (*Expr, error) { return NewCase(a...) }, "if")
	define(1, math.MaxInt, func(a []*Expr) (*Expr, error) { return NewCoalesce(a...) }, "coalesce", "ifnull")
	define(1, 1, func(a []*Expr) (*Expr, error) { return NewIsNull(a[0]), nil }, "isnull")
	define(2, math.MaxInt, func(a []*Expr) (*Expr, error) { return extreme("greatest", 1, a) }, "greatest")
	define(2, math.MaxInt, func(a []*Expr) (*Expr, error) { return extreme("least", -1, a) }, "least")
	define(2, 2, func(a []*Expr) (*Expr, error) {
		equal, err := NewCompare(Equal, a[0], a[1])
		if err != nil {
			return nil, err
		}
		return NewCase(equal, Null, a[0])
	}, "nullif")
	define(2, 2, func(a []*Expr) (*Expr, error) {
		return Compared(NotEqual, NewNot(a[0]), NewNot(a[1])), nil
	}, "xor")
}
