package bind

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// functionallyDependent returns the input columns that have one value in each of agg's groups, which
// ONLY_FULL_GROUP_BY allows.
func functionallyDependent(agg *plan.Aggregate) *expr.Set {
	var known expr.Set
	for _, key := range agg.Keys {
		if key.Op == expr.Column {
			known.Add(key)
		}
	}
	addClosure(agg.Input, &known)
	return &known
}

func addClosure(root plan.Node, known *expr.Set) {
	for before := -1; before != known.Len(); {
		before = known.Len()
		plan.Walk(&root, func(slot *plan.Node) { addDependents(*slot, known) })
	}
}

// addDependents adds the columns that one operator makes depend on those that are known.
func addDependents(n plan.Node, known *expr.Set) {
	follows := func(column, value *expr.Expr) {
		if column.Op == expr.Column && known.Covers(value) && !value.Volatile() {
			known.Add(column)
		}
	}
	equalities := func(conds []*expr.Expr, may func(*expr.Expr) bool) {
		for _, cond := range conds {
			for i := 0; cond.IsEquality() && i < 2; i++ {
				if column := uncast(cond.Args[i]); may(column) {
					follows(column, cond.Args[1-i])
				}
			}
		}
	}
	either := func(*expr.Expr) bool { return true }
	switch n := n.(type) {
	case *plan.Scan:
		for _, index := range n.Table.Indexes() {
			isOpen := func(c int) bool { return !known.Has(n.Cols[c]) || !n.Table.Columns()[c].NotNull }
			if index.Unique && len(index.Columns) > 0 && !slices.ContainsFunc(index.Columns, isOpen) {
				known.Add(n.Cols...)
			}
		}
	case *plan.Filter:
		equalities(n.Conds, either)
	case *plan.Join:
		if n.Kind == plan.InnerJoin {
			equalities(n.Conds, either)
		} else if n.Kind == plan.LeftJoin {
			equalities(n.Conds, plan.ColumnSet(n.Right).Has)
		}
	case *plan.Project:
		for i, column := range n.Cols {
			follows(column, n.Values[i])
			follows(n.Values[i], column)
		}
	case *plan.Aggregate:
		for i, column := range n.Cols {
			follows(column, n.Keys[i])
			follows(n.Keys[i], column)
		}
		if !slices.ContainsFunc(n.Cols, func(c *expr.Expr) bool { return !known.Has(c) }) {
			known.Add(valuesAt(n.Makes())...)
		}
	case *plan.Reference:
		var inner expr.Set
		for i, column := range n.Cols {
			if known.Has(column) {
				inner.Add(n.Of[i])
			}
		}
		addClosure(n.CTE.Root, &inner)
		for i, column := range n.Cols {
			if inner.Has(n.Of[i]) {
				known.Add(column)
			}
		}
	}
}

func uncast(e *expr.Expr) *expr.Expr {
	for e.Op == expr.Cast {
		e = e.Args[0]
	}
	return e
}
