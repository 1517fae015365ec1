package rules

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// removeRenames drops the columns that only copy another, which inlining leaves behind, so that the other rules see
// joins and scans next to each other.
//
//	Filter b > 1 ← Projection b := a ← TableScan (a)   →   Filter a > 1 ← TableScan (a)
func (o *optimizer) removeRenames() {
	trees, subqueries := o.q.Trees()
	renamed := definitions{}
	for _, t := range trees {
		plan.Walk(&t.Root, func(ref *plan.Node) {
			if len(renamed) > 0 {
				for _, e := range (*ref).Exprs() {
					*e = (*e).Substitute(renamed)
				}
			}
			switch n := (*ref).(type) {
			case *plan.Reference:
				n.Of = substituteAll(n.Of, renamed)
			case *plan.Project:
				*ref = withoutRenames(n, renamed)
			}
		})
		t.Results = substituteAll(t.Results, renamed)
	}
	for _, s := range subqueries {
		if s.Test != nil {
			s.Test = s.Test.Substitute(renamed)
		}
	}
}

func withoutRenames(n *plan.Project, renamed definitions) plan.Node {
	var columns, values []*expr.Expr
	for i, value := range n.Values {
		if value.Op == expr.Column && value.Type == n.Cols[i].Type {
			renamed[n.Cols[i].ID] = value
		} else {
			columns = append(columns, n.Cols[i])
			values = append(values, value)
		}
	}
	return project(n.Input, columns, values)
}
