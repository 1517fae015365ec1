package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/extract"
	"github.com/firndb/firn/internal/plan"
)

// jsonPaths makes each extraction from a table's JSON column a column of the scan. That reads only the hidden columns
// of the path, and has zones, so the later rules prune by it as by any other column.
//
//	Filter doc->>'$.tenant' = 't17' ← TableScan t (doc)   →   Filter p = 't17' ← TableScan t (p: doc->>'$.tenant')
//
// It would be wrong for JSON_VALUE with a DEFAULT ON EMPTY, which is not NULL in the rows that an outer join adds. A
// cast within CASE stays there, so that it warns only of the rows that reach it.
func (o *optimizer) jsonPaths() {
	var found []*extractions
	for _, t := range o.trees() {
		if x := o.extractionsOf(t); x != nil {
			found = append(found, x)
		}
	}
	if found == nil || o.isPointAccess() {
		return
	}
	for _, x := range found {
		plan.MapExprs(x.tree.Root, func(e *expr.Expr) *expr.Expr { return x.replace(e, true) })
	}
	if o.enabled(pruneColumnsName) {
		o.pruneColumns()
	}
}

// extractions are those of one tree.
type extractions struct {
	q     *plan.Query
	tree  *plan.Tree
	scans map[expr.ID]*plan.Scan // by their JSON columns
}

// extractionsOf returns nil if a tree has none.
func (o *optimizer) extractionsOf(t *plan.Tree) *extractions {
	x := &extractions{q: o.q, tree: t}
	visit(&t.Root, func(scan *plan.Scan, _ *plan.Node) {
		for _, column := range keep(scan.Cols, (*expr.Expr).IsJSON) {
			if x.scans == nil {
				x.scans = map[expr.ID]*plan.Scan{}
			}
			x.scans[column.ID] = scan
		}
	})
	isExtraction := func(e *expr.Expr) bool { return x.scanOf(e, false) != nil }
	if x.scans == nil || !plan.HasExpr(t.Root, func(e *expr.Expr) bool { return e.Has(isExtraction) }) {
		return nil
	}
	return x
}

func (x *extractions) scanOf(e *expr.Expr, withCasts bool) *plan.Scan {
	if source := extract.Source(e, withCasts); source != nil {
		return x.scans[source.ID]
	}
	return nil
}

func (x *extractions) replace(e *expr.Expr, withCasts bool) *expr.Expr {
	scan := x.scanOf(e, withCasts)
	if scan == nil {
		withCasts = withCasts && e.Op != expr.Case && e.Op != expr.Coalesce
		return e.MapArgs(func(arg *expr.Expr) *expr.Expr { return x.replace(arg, withCasts) })
	}
	i := slices.IndexFunc(scan.Paths, func(p plan.PathColumn) bool { return p.Value.Equal(e) })
	if i < 0 {
		i = len(scan.Paths)
		scan.AddPath(x.q.ColumnFor(expr.Format(e, nil), e), e)
	}
	return scan.Paths[i].Column
}

// isPointAccess reports whether point_access would take the query or a subquery. It fetches whole rows, and so few
// that a path is no gain.
func (o *optimizer) isPointAccess() (found bool) {
	if !o.enabled(pointAccessName) {
		return false
	}
	o.pointAccess()
	found, o.q.Point = o.q.Point != nil, nil
	_, subqueries := o.q.Trees()
	for _, sub := range subqueries {
		found, sub.Point = found || sub.Point != nil, nil
	}
	return found
}
