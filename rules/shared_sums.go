package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// sharedSums takes constants out of sums of one value, so that they share its sum and its count.
//
//	SUM(x + 1), SUM(2 * x) ← t   →   Projection s + 1 * n, 2 * s ← s: SUM(x), n: COUNT(x) ← t
//
// Floats would round otherwise, and a BIGINT plus 1 must still fail for a row that it takes out of range.
func (o *optimizer) sharedSums(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Aggregate, ref *plan.Node) {
		summed := make([]*expr.Expr, len(n.Calls))
		for i, call := range n.Calls {
			summed[i] = summedIn(call)
		}
		calls := n.Calls
		n.Calls = nil
		var taken []int
		for i, x := range summed {
			isOther := func(y *expr.Expr) bool { return y != nil && x.Equal(y) }
			isShared := x != nil && slices.ContainsFunc(slices.Concat(summed[:i], summed[i+1:]), isOther)
			if isShared && x != calls[i].Args[0] {
				taken = append(taken, i)
			} else {
				n.Calls = append(n.Calls, calls[i])
			}
		}
		var columns, values []*expr.Expr
		for _, i := range taken {
			columns, values = append(columns, calls[i].Col), append(values, o.fromTotals(n, calls[i], summed[i]))
		}
		*ref = project(n, columns, values)
	})
}

// summedIn returns what an exact SUM adds up, without a constant that is added to it or multiplies it; or nil.
func summedIn(c plan.Call) *expr.Expr {
	if c.Func != plan.Sum || c.Distinct || c.Col.Type.Kind != types.Decimal || c.Col.Type.Hidden > 0 {
		return nil
	}
	e := c.Args[0]
	isLinear := e.Op == expr.Call && e.Fn.Infix && slices.Contains([]string{"+", "-", "*"}, e.Fn.Name)
	if !isLinear || !movable(e) {
		return e
	}
	for side, arg := range e.Args {
		if arg.Op == expr.Const && !arg.Value.IsNull() {
			return e.Args[1-side]
		}
	}
	return e
}

// fromTotals computes a call from the sum and the count of x, which it adds to n.
func (o *optimizer) fromTotals(n *plan.Aggregate, c plan.Call, x *expr.Expr) *expr.Expr {
	e := c.Args[0]
	args := slices.Clone(e.Args)
	for side, arg := range args {
		if arg == x {
			args[side] = n.AddCall(o.q, plan.Call{Func: plan.Sum, Args: []*expr.Expr{x}}, expr.SumType(x.Type))
		} else if e.Fn.Name != "*" {
			count := n.AddCall(o.q, plan.Call{Func: plan.Count, Args: []*expr.Expr{x}}, types.BigInt)
			args[side] = expr.NewArithmetic("*", arg, expr.NewCast(count, types.DecimalOf(19, 0)))
		}
	}
	return expr.NewCast(expr.NewArithmetic(e.Fn.Name, args[0], args[1]), c.Col.Type)
}
