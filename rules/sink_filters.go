package rules

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// sinkAllFilters makes a shared CTE compute only the rows that some reference keeps. Each keeps its own filter.
//
//	Filter k < 5 ← WithReference c,  Filter k > 90 ← WithReference c   →   c = Filter k < 5 OR k > 90 ← …
//
// One reference without a filter needs every row, and then nothing sinks.
func (o *optimizer) sinkAllFilters() {
	all := o.usage()
	for _, c := range all.ctes {
		o.sinkFilters(c, all.of(c))
	}
}

func (o *optimizer) sinkFilters(c *plan.CTE, uses []use) {
	if o.sunk[c] {
		return
	}
	if conds := sunkFilter(c, uses); len(conds) > 0 {
		o.sunk = adding(o.sunk, c)
		c.Root = plan.Where(c.Root, conds...)
		o.repushFilters(&c.Tree)
	}
}

// sunkFilter returns the OR of the references' filters, as conditions on c's columns.
func sunkFilter(c *plan.CTE, uses []use) []*expr.Expr {
	branches := make([][]*expr.Expr, len(uses))
	for i, u := range uses {
		branches[i] = u.conds()
		if len(branches[i]) == 0 {
			return nil
		}
	}
	if len(branches) == 0 {
		return nil
	}
	return conjuncts(withImplied([]*expr.Expr{disjunction(branches)}, c.Root))
}

// adding returns a set that has c.
func adding(set map[*plan.CTE]bool, c *plan.CTE) map[*plan.CTE]bool {
	if set == nil {
		set = map[*plan.CTE]bool{}
	}
	set[c] = true
	return set
}
