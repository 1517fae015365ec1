package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// offerFilters is partitionPruning for a user's table, which may skip rows by the conditions that it is offered.
//
//	Filter a = ? AND a < b ← ExternalScan t   →   the same, and t is offered a = ?
//
// The filter stays, so a table that ignores them gives the same answer.
func offerFilters(filter *plan.Filter, _ *plan.Node) {
	scan, ok := filter.Input.(*plan.ForeignScan)
	if !ok || scan.Table.Stream == nil {
		return
	}
	scan.Offered = keep(filter.Conds, func(cond *expr.Expr) bool {
		return !cond.Volatile() && restrictsColumn(cond, scan)
	})
}

// restrictsColumn reports whether cond may, once this run's values are known, say which values of a column pass.
func restrictsColumn(cond *expr.Expr, scan *plan.ForeignScan) bool {
	restricts := func(arg *expr.Expr) bool { return restrictsColumn(arg, scan) }
	switch cond.Op {
	case expr.And, expr.Not, expr.Guard:
		return slices.ContainsFunc(cond.Args, restricts)
	case expr.Or: // as in "? IS NULL OR a = ?", an argument that reads no column is settled before the scan begins
		isOpen := func(arg *expr.Expr) bool { return !arg.Invariant() && !restricts(arg) }
		return !cond.Invariant() && !slices.ContainsFunc(cond.Args, isOpen)
	}
	column := cond.SoleColumn()
	if column == nil || cond.Has(isOpaque) {
		return false
	}
	return cond.Op == expr.IsNull || scan.Table.Stream.CanCompare(scan.Position(column))
}

// isOpaque reports whether e computes something from a column that only running it can tell.
func isOpaque(e *expr.Expr) bool {
	return (e.Op == expr.Subquery || e.Op == expr.Call && e.Fn.External) && e.HasOp(expr.Column)
}
