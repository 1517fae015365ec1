package bind

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// strictExpr returns e as Options.Strict asks. stored holds the columns of the query's tables.
func (b *binder) strictExpr(e *expr.Expr, stored expr.Set) *expr.Expr {
	return expr.Strictly(e, func(x *expr.Expr) bool {
		if x.Op == expr.Param {
			return b.IsColumn != nil && b.IsColumn(int(x.ID))
		}
		return isAmong(x, stored)
	})
}

func isAmong(e *expr.Expr, columns expr.Set) bool {
	return (e.Op == expr.Column || e.Op == expr.Outer) && columns.Has(e)
}

// makeStrict applies strictExpr to the whole query. It comes before the rules, which must know what can fail.
func (b *binder) makeStrict() {
	trees, subqueries := b.q.Trees()
	var stored expr.Set
	for _, t := range slices.Backward(trees) { // a subquery comes after the tree that gives it its arguments
		plan.Walk(&t.Root, func(slot *plan.Node) {
			if scan, ok := (*slot).(*plan.Scan); ok {
				stored.Add(scan.Cols...)
			}
		})
		plan.MapExprs(t.Root, func(e *expr.Expr) *expr.Expr {
			e.Walk(func(x *expr.Expr) {
				for i, arg := range x.Args {
					if x.Op == expr.Subquery && isAmong(arg, stored) {
						stored.Add(expr.NewColumn(plan.SubqueryOf(x).Params[i].ID, arg.Name, arg.Type))
					}
				}
			})
			return b.strictExpr(e, stored)
		})
	}
	for _, s := range subqueries {
		if s.Test != nil {
			s.Test = b.strictExpr(s.Test, stored)
		}
	}
}
