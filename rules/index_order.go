package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// indexOrder lets the scan below a Top-K read an index in the order of the sort keys, and stop when it has the rows
// that are wanted. If the index gives the whole order, nothing is sorted, and the OFFSET is skipped in the index.
//
//	SortWithLimit id LIMIT 20 OFFSET 1500 ← TableScan t   →   the same, reading 20 rows through the index PRIMARY
//
// It would be wrong below a join that drops rows, or a GROUP BY: the first rows of the index need not be enough.
func (o *optimizer) indexOrder(t *plan.Tree) {
	visit(&t.Root, func(n *plan.Scan, _ *plan.Node) {
		b := n.Bound
		if b == nil || !n.Seeks || !b.Direct || b.Grouped || b.Key.Op != expr.Column {
			return
		}
		columns := append([]*expr.Expr{b.Key}, leadingColumns(n, b.Sort.Keys[1:])...)
		order := columnOrder(n, columns, b.Sort.Descending)
		n.Follows = indexNames(n, func(index plan.Index) bool {
			return slices.ContainsFunc(order.Positions, func(p int) bool { return slices.Contains(index.Columns, p) })
		})
		if len(n.Follows) > 0 {
			b.Columns, b.Order = columns, order
			b.Adjacent = plan.ScanUnder(plan.BelowProjections(b.Sort.Input)) == n
		}
	})
}

// leadingColumns returns the first of some sort keys, as far as they are columns of a scan.
func leadingColumns(scan *plan.Scan, keys []*expr.Expr) []*expr.Expr {
	for i, key := range keys {
		if !scan.Has(key) {
			return keys[:i]
		}
	}
	return keys
}

func columnOrder(scan *plan.Scan, columns []*expr.Expr, descending []bool) plan.ColumnOrder {
	order := plan.ColumnOrder{Descending: descending}
	for _, column := range columns {
		order.Positions = append(order.Positions, scan.Position(column))
	}
	return order
}

func indexNames(scan *plan.Scan, wanted func(plan.Index) bool) (names []string) {
	for _, index := range keep(scan.Table.Indexes(), wanted) {
		names = append(names, index.Name)
	}
	return names
}

// filteredScan is a scan, and the conditions of the filter right above it.
type filteredScan struct {
	*plan.Scan
	filter *plan.Filter // may be nil
	conds  []*expr.Expr
	known  expr.Set // the columns of other tables that it may take as values
}

func filteredScanOf(n plan.Node) (s filteredScan, ok bool) {
	if filter, ok := n.(*plan.Filter); ok {
		s.filter, s.conds = filter, conjuncts(filter.Conds)
		n = filter.Input
	}
	s.Scan, ok = n.(*plan.Scan)
	return s, ok
}

// isFixed reports whether the filter equates a column with one value.
func (s filteredScan) isFixed(position int) bool {
	return slices.ContainsFunc(s.conds, func(cond *expr.Expr) bool {
		value, cmp := s.comparison(position, cond)
		return value != nil && cmp == expr.Equal
	})
}

// comparison returns the value with which a condition compares a column of the table, as an index would; or nil.
func (s filteredScan) comparison(position int, cond *expr.Expr) (*expr.Expr, expr.Cmp) {
	if cond.Op != expr.Compare {
		return nil, 0
	}
	for side, column := range cond.Args {
		value := cond.Args[1-side]
		if !s.Has(column) || s.Position(column) != position || !s.known.Covers(value) {
			continue
		}
		if value.Type.Alike(column.Type) && column.Type.Alike(s.Table.Columns()[position].Type) {
			return value, [...]expr.Cmp{cond.Cmp, cond.Cmp.Flip()}[side]
		}
	}
	return nil, 0
}

// fixedColumns returns how many leading columns of an index the filter fixes.
func (s filteredScan) fixedColumns(index plan.Index) (n int) {
	for n < len(index.Columns) && s.isFixed(index.Columns[n]) {
		n++
	}
	return n
}

// orderIn says how far an index gives the rows in an order.
func (s filteredScan) orderIn(index plan.Index, order plan.Order) plan.IndexOrder {
	return index.Follows(s.Table, columnOrder(s.Scan, leadingColumns(s.Scan, order.Keys), order.Descending), s.isFixed)
}
