package compile

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// Under a LIMIT, InnoDB locks only as far as it has read. So the first job of a queue can be locked while others add
// jobs at its end. Here the scan runs without its predicate, which is then cut off at the last row that was taken.

// limitedScan is a scan of which a query takes only the first rows.
type limitedScan struct {
	scan  *plan.Scan
	count *expr.Expr
	order *plan.Order // nil if any rows will do
}

// findLimitedScan returns one of the scans that chooses allows, or nil.
func findLimitedScan(q *plan.Query, chooses func(*plan.Scan) bool) *limitedScan {
	found := &limitedScan{}
	n := plan.BelowProjections(q.Root)
	if limit, ok := n.(*plan.Limit); ok && limit.Offset == nil {
		found.count = limit.Count
		n = plan.BelowProjections(limit.Input)
	}
	if sort, ok := n.(*plan.Sort); ok && sort.Offset == nil && (found.count == nil) != (sort.Count == nil) {
		found.order = &sort.Order
		if sort.Count != nil {
			found.count = sort.Count
		}
		n = sort.Input
	}
	driver := plan.Driver(&n, func(scan *plan.Scan) bool {
		return chooses(scan) && (found.order == nil || scan.Has(found.order.Keys[0]))
	})
	if found.count == nil || driver == nil {
		return nil
	}
	found.scan = plan.ScanUnder(*driver)
	return found
}

// stopsEarly reports whether InnoDB could find the first rows without reading and sorting all.
func (l *limitedScan) stopsEarly(asked *types.Predicate) bool {
	if l.order == nil {
		return true
	}
	columns := make([]int, len(l.order.Keys))
	for i, key := range l.order.Keys {
		if !l.scan.Has(key) {
			return false
		}
		columns[i] = l.scan.Position(key)
	}
	return l.scan.Table.(*store.Table).HasOrder(asked, columns)
}

// isMet reports whether so many rows are all that the LIMIT takes.
func (l *limitedScan) isMet(rows int, params []types.Value) bool {
	count, err := l.count.Eval(&expr.Env{Params: params}, nil)
	return err == nil && count.Class() == types.Exact && !count.IsWide() && int64(rows) >= count.Int()
}

// before returns a predicate for the scan's rows that sort before one of them.
func (l *limitedScan) before(last []types.Value) *types.Predicate {
	earlier := &types.Predicate{Op: types.Or}
	var tied []*types.Predicate
	for i, key := range l.order.Keys {
		if !l.scan.Has(key) {
			earlier.Args = append(earlier.Args, &types.Predicate{Op: types.And, Args: tied})
			break
		}
		column := l.scan.Position(key)
		within := func(d *types.Domain) *types.Predicate {
			return &types.Predicate{Op: types.Within, Column: column, Domain: d}
		}
		better, same := splitAt(key.Type, last[column], l.order.Descending[i])
		earlier.Args = append(earlier.Args,
			&types.Predicate{Op: types.And, Args: append(slices.Clip(tied), within(better))})
		tied = append(tied, within(same))
	}
	return earlier
}

// splitAt returns the values that sort before v, and those that sort with it. NULL is the least.
func splitAt(t types.Type, v types.Value, descending bool) (before, same *types.Domain) {
	switch {
	case v.IsNull() && descending:
		return types.NewDomain(t, false, types.Range{}), types.NewDomain(t, true)
	case v.IsNull():
		return types.NewDomain(t, false), types.NewDomain(t, true)
	case descending:
		before = types.NewDomain(t, false, types.Range{Lo: v, LoOpen: true})
	default:
		before = types.NewDomain(t, true, types.Range{Hi: v, HiOpen: true})
	}
	return before, types.NewDomain(t, false, types.Point(v))
}
