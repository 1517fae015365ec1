package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// keyOrderName names the one rule that decides an answer, so "all" leaves it on.
const keyOrderName = "key_order"

// maxCourtesyRows is the size of table up to which a plain SELECT comes by key too.
const maxCourtesyRows = 2048

// keyOrder reads a table by its primary key where InnoDB would, and the order decides the effect: below a LIMIT without
// an ORDER BY, an aggregate that makes a list, a window without keys, an expression that counts the rows, and a write
// that numbers rows or changes their keys.
//
//	Limit 3 ← TableScan t   →   Limit 3 ← Sort id ← TableScan t
//
// top_k and index_order then mostly spare the sort. SQL promises no order of a plain SELECT, but tests that were
// written against MySQL often count on one, so a small table gets it there too.
//
// It would be wrong where the filter makes MySQL read another index, or for a join, whose order of tables is not known.
func (o *optimizer) keyOrder() {
	for _, t := range o.trees() {
		visit(&t.Root, func(n plan.Node, _ *plan.Node) { o.orderInputOf(n) })
	}
	switch _, scan := readOf(&o.q.Root); {
	case scan == nil:
	case o.settings.RowOrder == plan.OrderDecides,
		o.settings.RowOrder == plan.OrderShows && o.stats.reestimate(scan).rows <= maxCourtesyRows:
		o.sortByKey(&o.q.Root)
	}
}

func (o *optimizer) orderInputOf(n plan.Node) {
	switch n := n.(type) {
	case *plan.Limit:
		if !o.isOnlyTested(n) {
			o.sortByKey(&n.Input)
		}
	case *plan.Window:
		if len(n.Partition)+len(n.Order.Keys) == 0 && slices.ContainsFunc(n.Calls, followsRows) {
			o.sortByKey(&n.Input)
		}
	case *plan.Project:
		if slices.ContainsFunc(n.Values, isStateful) {
			o.sortByKey(&n.Input)
		}
	case *plan.Aggregate:
		for i, call := range n.Calls {
			if makesList(call) && len(call.Order.Keys) == 0 {
				n.Calls[i].Order = keyOrderOf(&n.Input)
			}
		}
	}
}

// isOnlyTested reports whether a LIMIT is that of an EXISTS, to which any row will do.
func (o *optimizer) isOnlyTested(limit *plan.Limit) bool {
	_, subqueries := o.q.Trees()
	return slices.ContainsFunc(subqueries, func(s *plan.Subquery) bool {
		return s.Test == expr.True && plan.BelowProjections(s.Root) == plan.Node(limit)
	})
}

func makesList(c plan.Call) bool {
	return c.Func == plan.GroupConcat || c.Func == plan.JSONArrayAgg || c.Func == plan.JSONObjectAgg
}

func followsRows(c plan.Call) bool {
	numbering := []plan.Func{
		plan.RowNumber, plan.Ntile, plan.Lag, plan.Lead, plan.FirstValue, plan.LastValue, plan.NthValue,
	}
	return makesList(c) || slices.Contains(numbering, c.Func)
}

// isStateful reports whether e is the call that sets and reads variables for each row in turn.
func isStateful(e *expr.Expr) bool { return e.Op == expr.Call && e.Fn.Name == expr.RowByRowName }

// readOf returns the scan that gives the rows at a place through nothing but filters and projections, and the place
// above which their order begins to matter.
func readOf(top *plan.Node) (place *plan.Node, scan *plan.Scan) {
	place = top
	for at := top; ; {
		switch n := (*at).(type) {
		case *plan.Scan:
			return place, n
		case *plan.Filter:
			at = &n.Input
			if slices.ContainsFunc(n.Conds, isStateful) {
				place = at
			}
		case *plan.Project:
			if place == at || slices.ContainsFunc(n.Values, isStateful) {
				place = &n.Input
			}
			at = &n.Input
		default:
			return nil, nil
		}
	}
}

func (o *optimizer) sortByKey(top *plan.Node) {
	if order := keyOrderOf(top); len(order.Keys) > 0 {
		place, _ := readOf(top)
		*place = &plan.Sort{Input: *place, Order: order}
	}
}

// keyOrderOf returns the order in which InnoDB gives the rows at a place, if that is the primary key's and there may be
// several.
func keyOrderOf(top *plan.Node) (order plan.Order) {
	_, scan := readOf(top)
	if scan == nil {
		return order
	}
	table, ok := scan.Table.(interface{ ClusteredColumns() []int })
	if !ok {
		return order
	}
	key, s := table.ClusteredColumns(), filteredScan{Scan: scan}
	visit(top, func(n *plan.Filter, _ *plan.Node) {
		s.conds = append(s.conds, keep(conjuncts(n.Conds), s.readsOnly)...)
	})
	if len(key) == 0 || !s.restricts(key[0]) && s.seeksAnIndex() {
		return order
	}
	for _, position := range key {
		if !s.isFixed(position) {
			order.Add(scan.Cols[slices.Index(scan.Positions, position)], false)
		}
	}
	return order
}

// readsOnly reports whether a condition has no columns but the scan's.
func (s filteredScan) readsOnly(cond *expr.Expr) bool {
	only := true
	cond.Walk(func(e *expr.Expr) { only = only && (e.Op != expr.Column || s.Has(e)) })
	return only
}

// restricts reports whether the filter compares a column with values.
func (s filteredScan) restricts(position int) bool {
	return slices.ContainsFunc(s.conds, func(cond *expr.Expr) bool {
		if cond.Op == expr.In && cond.Args[0].Op == expr.Column {
			return s.Position(cond.Args[0]) == position
		}
		value, cmp := s.comparison(position, cond)
		return value != nil && cmp != expr.NotEqual
	})
}

func (s filteredScan) seeksAnIndex() bool {
	return slices.ContainsFunc(s.Table.Indexes(), func(index plan.Index) bool {
		return len(index.Columns) > 0 && s.restricts(index.Columns[0])
	})
}
