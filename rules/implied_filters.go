package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// impliedFilters takes out of an OR what all its branches have, and adds what it implies for each table and column.
//
//	(a.k = b.k AND a.x = 1 AND b.y = 2) OR (a.k = b.k AND a.x = 3 AND b.y = 4)
//	→  a.k = b.k AND (a.x = 1 OR a.x = 3) AND (b.y = 2 OR b.y = 4) AND (a.x = 1 AND b.y = 2 OR a.x = 3 AND b.y = 4)
//
// Nothing is implied for a table that one branch says nothing about.
func (o *optimizer) impliedFilters(t *plan.Tree) {
	plan.Walk(&t.Root, func(ref *plan.Node) {
		switch n := (*ref).(type) {
		case *plan.Filter:
			n.Conds = withImplied(n.Conds, n)
		case *plan.Join:
			n.Conds = withImplied(n.Conds, n)
		}
	})
}

// maxImplied is how many conjuncts of an OR's first branch are tried.
const maxImplied = 16

func withImplied(conds []*expr.Expr, under plan.Node) []*expr.Expr {
	var all []*expr.Expr
	for _, cond := range conds {
		// A long list of plain alternatives implies only itself, which is slow to find out.
		isAnd := func(e *expr.Expr) bool { return e.Op == expr.And }
		isLongList := len(cond.Args) > maxCompared && !slices.ContainsFunc(cond.Args, isAnd)
		if cond.Op != expr.Or || cond.Volatile() || isLongList {
			all = append(all, cond)
			continue
		}
		branches := make([][]*expr.Expr, len(cond.Args))
		for i, branch := range cond.Args {
			branches[i] = expr.Conjuncts(nil, branch)
		}
		all = append(all, takeCommon(branches)...)
		if slices.ContainsFunc(branches, func(b []*expr.Expr) bool { return len(b) == 0 }) {
			continue
		}
		whole := disjunction(branches)
		for _, columns := range subjects(branches[0], under) {
			if part := impliedFor(branches, columns); part != nil && !part.Equal(whole) {
				all = appendNew(all, part)
			}
		}
		all = append(all, whole)
	}
	return all
}

func disjunction(branches [][]*expr.Expr) *expr.Expr {
	var options []*expr.Expr
	for _, branch := range branches {
		options = appendNew(options, expr.NewAnd(branch...))
	}
	return expr.NewOr(options...)
}

// takeCommon removes the conditions that all branches have, and returns them.
func takeCommon(branches [][]*expr.Expr) (common []*expr.Expr) {
	for _, cond := range slices.Clone(branches[0][:min(len(branches[0]), maxImplied)]) {
		lacksIt := func(branch []*expr.Expr) bool { return expr.Index(branch, cond) < 0 }
		if mayFail(cond) || slices.ContainsFunc(branches, lacksIt) {
			continue
		}
		common = append(common, cond)
		for i := range branches {
			branches[i] = slices.DeleteFunc(branches[i], cond.Equal)
		}
	}
	return common
}

// subjects returns the sets of columns to find implied filters for: each column alone, and each table's.
func subjects(branch []*expr.Expr, under plan.Node) (sets []expr.Set) {
	branch = branch[:min(len(branch), maxImplied)]
	for _, column := range expr.AppendColumns(nil, branch...) {
		sets = append(sets, expr.SetOf(column))
	}
	plan.Walk(&under, func(ref *plan.Node) {
		if n := *ref; len(plan.Passed(n)) == 0 {
			if columns := plan.ColumnSet(n); slices.ContainsFunc(branch, columns.Touches) {
				sets = append(sets, columns)
			}
		}
	})
	return sets
}

func impliedFor(branches [][]*expr.Expr, columns expr.Set) *expr.Expr {
	parts := make([][]*expr.Expr, len(branches))
	isOnColumns := func(e *expr.Expr) bool { return columns.Touches(e) && columns.Covers(e) && !mayFail(e) }
	for i, branch := range branches {
		parts[i] = keep(branch, isOnColumns)
		if len(parts[i]) == 0 {
			return nil
		}
	}
	return disjunction(parts)
}
