package rules

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// foldConstants computes what is the same in every run, and drops the branches of CASE that cannot be taken.
//
//	Filter d < DATE '2024-01-01' + INTERVAL 1 DAY   →   Filter d < '2024-01-02'
//
// An expression that fails stays as it is, since no row may reach it.
func (o *optimizer) foldConstants() {
	for _, t := range o.trees() {
		plan.MapExprs(t.Root, func(e *expr.Expr) *expr.Expr { return expr.Fold(e, nil) })
	}
}

// fold is for the expressions that other rules make.
func (o *optimizer) fold(e *expr.Expr) *expr.Expr {
	if e == nil || !o.enabled(foldConstantsName) {
		return e
	}
	return expr.Fold(e, nil)
}
