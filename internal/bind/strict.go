package bind

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// strictly returns e as Options.Strict asks. stored holds the columns of the query's tables.
func (b *binder) strictly(e *expr.Expr, stored expr.Set) *expr.Expr {
	return expr.Strictly(e, func(x *expr.Expr) bool {
		return isAmong(x, stored) || x.Op == expr.Param && b.IsColumn != nil && b.IsColumn(int(x.ID))
	})
}

func isAmong(e *expr.Expr, columns expr.Set) bool {
	return (e.Op == expr.Column || e.Op == expr.Outer) && columns.Has(e)
}

// makeStrict applies strictly to the whole query. It comes before the rules, which must know what can fail.
func (b *binder) makeStrict() {
	trees, subqueries := b.q.Trees()
	var stored expr.Set
	for _, t := range slices.Backward(trees) { // a subquery comes after the tree that gives it its arguments
		plan.Walk(&t.Root, func(place *plan.Node) {
			if scan, ok := (*place).(*plan.Scan); ok {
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
			return b.strictly(e, stored)
		})
	}
	for _, s := range subqueries {
		if s.Test != nil {
			s.Test = b.strictly(s.Test, stored)
		}
	}
}
