package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// maxPointRows is how many rows of one key a point read takes. Beyond that, operators pay for themselves.
const maxPointRows = 16

// pointAccess answers a SELECT, UPDATE or DELETE whose WHERE gives a whole key of an index by one probe of that index.
// Setting up operators would cost several times what the rows do.
//
//	Filter id = ? AND n > 0 ← TableScan t   →   the same, by point access through the index PRIMARY
//
// It would be wrong for `id = name`, which is no constant, and for `code = 7` on a text, which '7', '07' and '7.0' all
// pass. A write or a locking read takes it only with a unique index, since the probe locks one row.
func (o *optimizer) pointAccess() {
	access := &plan.PointAccess{MaxRows: maxPointRows}
	var node plan.Node
	switch o.settings.Purpose {
	case plan.ForReading, plan.ForLocking:
		node = belowLimit(o.q.Root, access)
	case plan.ForWriting:
		node = belowConstants(o.q.Root)
	}
	filter, ok := node.(*plan.Filter)
	if !ok {
		return
	}
	scan, ok := filter.Input.(*plan.Scan)
	if !ok || !scan.Seeks {
		return
	}
	locks := scan.Lock.Mode != plan.Unlocked
	if locks == (o.settings.Purpose == plan.ForReading) || scan.Lock.Wait != plan.Block {
		return
	}
	access.Scan, access.Filter = scan, filter
	writes := o.settings.Purpose == plan.ForWriting
	if writes && slices.ContainsFunc(filter.Conds, needsExecutor) || !writes && !o.isPlainRead(access) {
		return
	}
	for i, index := range scan.Table.Indexes() { // unique ones come first
		if (index.Unique || !locks) && findKey(access, index.Columns) {
			access.Index = i
			o.q.Point = access
			return
		}
	}
}

// belowLimit returns the input of a LIMIT or ORDER BY that a point read can apply itself, or else n.
func belowLimit(n plan.Node, access *plan.PointAccess) plan.Node {
	switch n := n.(type) {
	case *plan.Limit:
		if n.Offset == nil {
			access.Count = n.Count
			return n.Input
		}
	case *plan.Sort:
		if n.Offset == nil {
			access.Count = n.Count
			access.MaxRows = 1 // which is in order
			return n.Input
		}
	}
	return n
}

// belowConstants returns the input of a projection of constants, or else n.
func belowConstants(n plan.Node) plan.Node {
	p, ok := n.(*plan.Project)
	if ok && !slices.ContainsFunc(p.Values, func(e *expr.Expr) bool { return e.Op != expr.Const }) {
		return p.Input
	}
	return n
}

// isPlainRead reports whether a read needs nothing but its rows and parameters, and if so sets access.Results.
func (o *optimizer) isPlainRead(access *plan.PointAccess) bool {
	if count := access.Count; count != nil && (needsSession(count) || !count.Type.IsInteger()) {
		return false
	}
	if slices.ContainsFunc(access.Filter.Conds, needsSession) {
		return false
	}
	for _, result := range o.q.Results {
		position := expr.Position(access.Scan.Cols, result.ID)
		if result.Op != expr.Column || position < 0 {
			return false
		}
		access.Results = append(access.Results, position)
	}
	return true
}

// needsExecutor reports whether e has a subquery, or would give other values if it were computed for fewer rows.
func needsExecutor(e *expr.Expr) bool { return e.HasOp(expr.Subquery) || e.Volatile() }

// needsSession reports whether e cannot be computed from a row and the parameters alone.
func needsSession(e *expr.Expr) bool {
	return e.Has(func(part *expr.Expr) bool {
		return part.Op == expr.Subquery || part.Op == expr.Call && part.Fn.Volatility != expr.Immutable
	})
}

// findKey divides the filter into a value for each of an index's columns and the rest, if it can.
func findKey(access *plan.PointAccess, columns []int) bool {
	access.Key = nil
	access.Residual = slices.Clone(access.Filter.Conds)
	for _, position := range columns {
		at := slices.IndexFunc(access.Residual, func(e *expr.Expr) bool {
			return keyValue(access.Scan, position, e) != nil
		})
		if at < 0 {
			return false
		}
		access.Key = append(access.Key, keyValue(access.Scan, position, access.Residual[at]))
		access.Residual = slices.Delete(access.Residual, at, at+1)
	}
	return len(columns) > 0
}

// keyValue returns what a condition says that a column of the table equals, or nil.
func keyValue(scan *plan.Scan, position int, cond *expr.Expr) *expr.Expr {
	if cond.Op != expr.Compare || cond.Cmp != expr.Equal {
		return nil
	}
	for side, column := range cond.Args {
		value := cond.Args[1-side]
		if column.Op != expr.Column || scan.Position(column) != position || value.HasOp(expr.Column) {
			continue
		}
		if value.Type.Alike(column.Type) && column.Type.Alike(scan.Table.Columns()[position].Type) {
			return value
		}
	}
	return nil
}
