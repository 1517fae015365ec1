package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// mayFail reports whether e may raise an error, and so must not meet rows that would not have reached it.
func mayFail(e *expr.Expr) bool {
	return e.MayFail() || e.Op != expr.Guard && e.Has(func(x *expr.Expr) bool {
		return x.Op == expr.Subquery && plan.SubqueryOf(x).Test == nil && !atMostOneRow(plan.SubqueryOf(x).Root)
	})
}

// movable reports whether e may be computed any number of times, for any rows.
func movable(e *expr.Expr) bool { return !e.Volatile() && !mayFail(e) }

// dependsOnOrder reports whether e's value, or its effect, depends on which rows came before.
func dependsOnOrder(e *expr.Expr) bool {
	return e.Has(func(x *expr.Expr) bool { return x.Op == expr.Call && x.Fn.Serial })
}

func hasOuter(e *expr.Expr) bool { return e.HasOp(expr.Outer) }

// outerLast returns the sides of an equality. If just one has outer columns, it is the second.
func outerLast(equality *expr.Expr) (inner, outer *expr.Expr) {
	if hasOuter(equality.Args[0]) {
		return equality.Args[1], equality.Args[0]
	}
	return equality.Args[0], equality.Args[1]
}

// correlated reports whether e runs a subquery for each row.
func correlated(e *expr.Expr) bool {
	return e.Has(func(x *expr.Expr) bool { return x.Op == expr.Subquery && len(x.Args) > 0 })
}

func atMostOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Aggregate:
		return len(n.Keys) == 0 || atMostOneRow(n.Input)
	case *plan.Limit:
		return isOne(n.Count) || atMostOneRow(n.Input)
	case *plan.Sort:
		return n.Count != nil && isOne(n.Count) || atMostOneRow(n.Input)
	case *plan.Values:
		return len(n.Rows) <= 1
	case *plan.Reference:
		return atMostOneRow(n.CTE.Root)
	case *plan.Project, *plan.Filter, *plan.Window:
		return atMostOneRow(*n.Inputs()[0])
	}
	return false
}

func isOne(e *expr.Expr) bool { return e.Op == expr.Const && e.Value == types.IntValue(1) }

// equalMeansIdentical reports whether equal values of t are the same value. 'a' and 'A' are not, nor are 0.0 and -0.0.
func equalMeansIdentical(t types.Type) bool {
	return t.Class() == types.Exact || t.IsString() && t.Collation.IsRaw()
}

// onlyCompares reports whether all that e does with a column is to compare it, so that e cannot tell equal values
// apart.
func onlyCompares(e, column *expr.Expr) bool {
	if e.Op == expr.Column {
		return e.ID != column.ID
	}
	compares := e.Op == expr.Compare || e.Op == expr.In || e.Op == expr.IsNull
	return !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool {
		return (!compares || arg.Op != expr.Column) && !onlyCompares(arg, column)
	})
}

// sameForGroup reports whether e has one value for all rows that are equal in the columns.
func sameForGroup(e *expr.Expr, columns []*expr.Expr) bool {
	return !e.Has(func(x *expr.Expr) bool {
		if x.Op != expr.Column {
			return false
		}
		return expr.Position(columns, x.ID) < 0 || !equalMeansIdentical(x.Type) && !onlyCompares(e, x)
	})
}

// neverNull reports whether e is NULL in none of n's rows.
func neverNull(n plan.Node, e *expr.Expr) bool {
	if e.Op != expr.Column {
		return e.Op == expr.Const && !e.Value.IsNull()
	}
	switch n := n.(type) {
	case *plan.Scan:
		i := expr.Position(n.Cols, e.ID)
		return i >= 0 && (n.Positions[i] == plan.RowID || n.Has(e) && n.Table.Columns()[n.Positions[i]].NotNull)
	case *plan.Join:
		return n.Kind != plan.FullJoin && neverNull(n.Left, e) || n.Kind == plan.InnerJoin && neverNull(n.Right, e)
	case *plan.Aggregate:
		i := expr.Position(n.Cols, e.ID)
		return i >= 0 && neverNull(n.Input, n.Keys[i])
	case *plan.Filter:
		set := expr.SetOf(e)
		return slices.ContainsFunc(n.Conds, func(c *expr.Expr) bool { return c.RejectsNulls(set) }) ||
			neverNull(n.Input, e)
	case *plan.Project, *plan.Sort, *plan.Limit, *plan.Window:
		return neverNull(*n.Inputs()[0], e)
	}
	return false
}

// manyRows is the input from which workers share an aggregate, so that it meets its rows in no fixed order.
const manyRows = 1 << 15

func (o *optimizer) hasManyRows(n plan.Node) bool { return o.stats.reestimate(n).rows >= manyRows }

// takesAnyOrder reports whether an aggregate may be computed in parts, and in any order of its rows. For few rows a sum
// of floats may not, nor the least of equal texts: they are to give MySQL's answer to the last digit.
func (o *optimizer) takesAnyOrder(c plan.Call, input plan.Node) bool {
	if c.Distinct || c.Func > plan.BitXor || c.Func == plan.AnyValue {
		return false
	}
	return c.Func == plan.Count || equalMeansIdentical(c.Args[0].Type) || o.hasManyRows(input)
}
