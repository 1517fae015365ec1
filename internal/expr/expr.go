// Package expr holds scalar expressions and SQL's operators: their typing by MySQL's rules (coerce.go, collation.go),
// their folding (fold.go), what they imply for pruning (domain.go, summarize.go, monotonic.go), and their evaluation on
// a row (row.go) or a batch (kernel*.go, selector.go). The named functions are in package function.
package expr

import (
	"slices"

	"github.com/firndb/firn/internal/types"
)

// Op is the kind of an Expr.
type Op uint8

// The kinds of Expr. The constructors insert casts, so the operands of a comparison are Alike,
// and a condition is an integer that is true unless it is 0 or NULL.
const (
	Const    Op = iota
	Column      // of the operator's input, by ID
	Param       // the statement's argument number ID
	Outer       // an argument of the enclosing subquery, by ID
	Subquery    // column ID of Query, run with Args
	Fail        // raises Err if a row reaches it
	And
	Or
	Not
	IsNull
	Compare  // Args[0] Cmp Args[1]
	In       // Args[0] IN (Args[1:])
	Case     // condition, result, …, and then the result if none holds
	Coalesce // the first that is not NULL
	Guard    // a condition that is true where Args[0] fails
	Cast     // Args[0] as Type
	Call     // Fn of Args
)

// ID names a column, or an argument of a subquery, within one statement.
type ID int32

// Expr is a typed expression. It never changes once built, so plans share them.
type Expr struct {
	Op      Op
	Cmp     Cmp
	Origin  Origin
	Numeric bool // a hexadecimal literal: a string that is a number among numbers
	ID      ID
	Type    types.Type
	Args    []*Expr
	Name    string // of a Column or Outer, for people
	Value   types.Value
	Fn      *Function
	Query   Query
	Err     error

	checked bool // a Cast or Call whose Warning is an error
	style   castStyle
}

// Query is the plan of a subquery, which only the layers above can see into.
type Query interface {
	// Volatile reports whether two runs with the same arguments may differ.
	Volatile() bool
}

// Constants that rules need.
var (
	True  = NewConst(types.IntValue(1), types.Bool)
	False = NewConst(types.IntValue(0), types.Bool)
	Null  = NewConst(types.Value{}, types.Type{})
)

// NewConst returns a literal.
func NewConst(v types.Value, t types.Type) *Expr {
	return &Expr{Op: Const, Type: t, Value: v, Origin: Literal}
}

// NewInt returns a BIGINT literal.
func NewInt(n int64) *Expr { return NewConst(types.IntValue(n), types.BigInt) }

// NewColumn returns a reference to a column.
func NewColumn(id ID, name string, t types.Type) *Expr {
	return &Expr{Op: Column, ID: id, Name: name, Type: t}
}

// NewParam returns the statement's argument number index, from 0.
func NewParam(index int, t types.Type) *Expr {
	return &Expr{Op: Param, ID: ID(index), Type: t, Origin: Literal}
}

// constant returns v in e's place: it keeps e's type and the strength of its collation.
func (e *Expr) constant(v types.Value) *Expr {
	return &Expr{Op: Const, Type: e.Type, Value: v, Origin: e.Origin}
}

// WithArgs returns a copy of e with other arguments, of the same types.
func (e *Expr) WithArgs(args ...*Expr) *Expr {
	c := *e
	c.Args = args
	return &c
}

// IsTrue reports whether e is a constant condition that holds.
func (e *Expr) IsTrue() bool { return e.Op == Const && holds(e.Value) }

// IsNever reports whether e is a constant condition that is false or NULL.
func (e *Expr) IsNever() bool { return e.Op == Const && !holds(e.Value) }

func holds(v types.Value) bool { return !v.IsNull() && v != types.IntValue(0) }

// Has reports whether match holds for e or any part of it.
func (e *Expr) Has(match func(*Expr) bool) bool {
	if match(e) {
		return true
	}
	for _, arg := range e.Args {
		if arg.Has(match) {
			return true
		}
	}
	return false
}

// HasOp reports whether e has a part of that kind.
func (e *Expr) HasOp(op Op) bool { return e.Has(func(x *Expr) bool { return x.Op == op }) }

// Walk visits e and its parts, parents first.
func (e *Expr) Walk(visit func(*Expr)) {
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// MapArgs returns e with f applied to each argument: e itself if none changes.
func (e *Expr) MapArgs(f func(*Expr) *Expr) *Expr {
	var args []*Expr
	for i, arg := range e.Args {
		if mapped := f(arg); mapped != arg {
			if args == nil {
				args = slices.Clone(e.Args)
			}
			args[i] = mapped
		}
	}
	if args == nil {
		return e
	}
	return e.WithArgs(args...)
}

// Replace returns e with the outermost parts for which f returns something replaced by that.
func (e *Expr) Replace(f func(*Expr) *Expr) *Expr {
	if r := f(e); r != nil {
		return r
	}
	return e.MapArgs(func(arg *Expr) *Expr { return arg.Replace(f) })
}

// Substitute replaces the columns and subquery arguments that are in with.
func (e *Expr) Substitute(with map[ID]*Expr) *Expr {
	return e.Replace(func(x *Expr) *Expr {
		if x.Op == Column || x.Op == Outer {
			return with[x.ID]
		}
		return nil
	})
}

// Volatile reports whether e may differ between two evaluations on the same row.
func (e *Expr) Volatile() bool {
	return e.Has(func(x *Expr) bool {
		return x.Op == Call && x.Fn.Volatility == Volatile || x.isCorrelated() && x.Query.Volatile()
	})
}

// isCorrelated reports whether e is a subquery that reads the row.
func (e *Expr) isCorrelated() bool { return e.Op == Subquery && len(e.Args) > 0 }

// MayFail reports whether e can raise an error for some row, so that it must not meet rows that it was not meant for.
func (e *Expr) MayFail() bool {
	if e.Op == Call && e.Fn.Fails || e.checked || e.isCorrelated() {
		return e.HasOp(Column)
	}
	return e.Op == Fail || e.Op != Guard && slices.ContainsFunc(e.Args, (*Expr).MayFail)
}

// Invariant reports whether e is the same for all rows of one run.
func (e *Expr) Invariant() bool { return !e.HasOp(Column) && !e.Volatile() }

// isLiteral reports whether e is made of literals and parameters, which MySQL converts to the type of a column.
func (e *Expr) isLiteral() bool { return e.Invariant() && !e.HasOp(Outer) && !e.HasOp(Subquery) }

// Equal reports whether e and x always have the same value.
func (e *Expr) Equal(x *Expr) bool {
	if e.Op != x.Op || e.ID != x.ID {
		return false
	}
	if e.Op == Column || e.Op == Outer {
		return true
	}
	if e.Op == Call && (e.Fn.Name != x.Fn.Name || e.Fn.Volatility == Volatile) {
		return false
	}
	sameOperation := e.Cmp == x.Cmp && e.Query == x.Query && e.checked == x.checked && e.style == x.style
	sameResult := e.Type == x.Type && e.Value == x.Value
	return e.Op != Fail && sameOperation && sameResult && slices.EqualFunc(e.Args, x.Args, (*Expr).Equal)
}

// Index returns the place in list of the first expression equal to e, or -1.
func Index(list []*Expr, e *Expr) int { return slices.IndexFunc(list, e.Equal) }

// Types returns the type of each expression.
func Types(list []*Expr) []types.Type {
	all := make([]types.Type, len(list))
	for i, e := range list {
		all[i] = e.Type
	}
	return all
}

// Conjuncts appends the conditions that e joins by AND.
func Conjuncts(dst []*Expr, e *Expr) []*Expr {
	if e.Op != And {
		if e.IsTrue() {
			return dst
		}
		return append(dst, e)
	}
	for _, arg := range e.Args {
		dst = Conjuncts(dst, arg)
	}
	return dst
}
