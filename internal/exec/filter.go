package exec

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/vector"
)

// conditions folds a filter for this run. It reports false if no row can pass.
func (f *frame) conditions(conds []*expr.Expr) (folded []*expr.Expr, possible bool) {
	for _, cond := range conds {
		cond = expr.Fold(cond, &f.env)
		if cond.IsNever() {
			return nil, false
		}
		folded = expr.Conjuncts(folded, cond)
	}
	return folded, true
}

// allOf returns a selector for a list of conditions.
func allOf(c expr.Compiler, conds []*expr.Expr) expr.Selector {
	if len(conds) == 1 {
		return c.Selector(conds[0])
	}
	all := make(expr.Every, len(conds))
	for i, cond := range conds {
		all[i] = c.Selector(cond)
	}
	return all
}

// selecting keeps the rows that a selector passes, and their first columns.
func selecting(s expr.Selector, columns int) transform {
	var first vector.Batch
	var out *vector.Batch
	return func(b *vector.Batch) (*vector.Batch, error) {
		sel, err := s.Select(b, vector.All(b.Len))
		if len(sel) == 0 || err != nil {
			return nil, err
		}
		first.Cols, first.Len = b.Cols[:columns], b.Len
		if len(sel) == b.Len {
			return &first, nil
		}
		if out == nil {
			out = emptyBatch(columns)
		}
		out.Gather(&first, sel)
		return out, nil
	}
}

func (f *frame) openFilter(n *plan.Filter, need []*expr.Expr) (source, error) {
	conds, possible := f.conditions(n.Conds)
	if !possible {
		return f.skip(n.Input), nil
	}
	if len(conds) == 0 {
		return f.open(n.Input, need)
	}
	columns := expr.AppendColumns(slices.Clip(need), conds...)
	src, err := f.open(n.Input, columns)
	c := f.compiler(f.counter(n), columns)
	return mapped(src, func() transform { return selecting(allOf(c, conds), len(need)) }), err
}

func (f *frame) openJoinFilter(n *plan.JoinFilter, need []*expr.Expr) (source, error) {
	filters, columns := f.keyFilters(n), slices.Clip(need)
	if len(filters) == 0 {
		return f.open(n.Input, need)
	}
	for _, filter := range filters {
		columns = expr.AppendColumns(columns, filter.value)
	}
	src, err := f.open(n.Input, columns)
	return mapped(src, func() transform {
		all := make(expr.Every, len(filters))
		for i, filter := range filters {
			all[i] = filter.selector(f.compiler(f.counter(n), columns))
		}
		return selecting(all, len(need))
	}), err
}
