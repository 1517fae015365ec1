package bind

import (
	"math"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// cteBinding is a CTE that is in sight, and through previous, those declared before it.
type cteBinding struct {
	previous  *cteBinding
	name      string
	def       *ast.CommonTableExpr
	recursive bool
	outer     *scope

	bound  *plan.CTE // once its first reference has bound it, unless it depends on an outer row
	fields []field

	binding     bool         // its body is being bound
	work        *plan.Work   // its recursive part is
	correlation *correlation // in this subquery
	used        int          // and has this many references to it
}

func (c *cteBinding) find(name string) *cteBinding {
	for c != nil && !strings.EqualFold(c.name, name) {
		c = c.previous
	}
	return c
}

func (b *binder) declareCTEs(with *ast.With, outer *scope) {
	if with == nil {
		return
	}
	seen := map[string]bool{}
	for _, def := range with.Ctes {
		name := def.As.String()
		if seen[strings.ToLower(name)] {
			fail(sqlerr.ErrDupAlias, "Not unique table/alias: '%s'", name)
		}
		seen[strings.ToLower(name)] = true
		b.ctes = &cteBinding{previous: b.ctes, name: name, def: def, recursive: with.Recursive, outer: outer}
	}
}

// cteReference binds a use of a CTE. The body is bound once, unless it reads an outer query's row or the rows of an
// enclosing recursion: then each use has its own copy.
func (b *binder) cteReference(c *cteBinding) relation {
	if c.binding {
		return b.workScan(c)
	}
	if c.bound == nil {
		minDepth := b.minDepth
		b.minDepth = math.MaxInt
		r := b.cteBody(c)
		correlated := b.minDepth <= c.outer.level()
		b.minDepth = min(b.minDepth, minDepth)
		if correlated {
			return r
		}
		c.bound, c.fields = b.newCTE(c.name, r.node, r.columns()), r.fields
		c.bound.Hint = hintOf(c.def)
	}
	ref := b.newReference(c.bound, relation{fields: c.fields}.columns())
	for i, column := range ref.Cols {
		column.Name = c.fields[i].name
	}
	return relation{node: ref, fields: c.fields}.withColumns(ref.Cols)
}

func hintOf(def *ast.CommonTableExpr) plan.CTEMode {
	hinted, ok := def.Expr.(*ast.Subquery).Select.(*dialect.HintedQuery)
	switch {
	case !ok:
		return plan.CTEAuto
	case hinted.Materialize:
		return plan.CTEMaterialize
	}
	return plan.CTEInline
}

func (b *binder) newCTE(name string, root plan.Node, columns []*expr.Expr) *plan.CTE {
	c := &plan.CTE{Name: name, Tree: plan.Tree{Root: root, Results: columns}}
	b.q.CTEs = append(b.q.CTEs, c)
	return c
}

func (b *binder) newReference(c *plan.CTE, of []*expr.Expr) *plan.Reference {
	ref := &plan.Reference{CTE: c, Of: slices.Clone(of)}
	for _, column := range of {
		ref.Cols = append(ref.Cols, b.q.ColumnFor("", column))
	}
	return ref
}

func (b *binder) cteBody(c *cteBinding) relation {
	sub, ok := c.def.Expr.(*ast.Subquery)
	if !ok {
		unsupported("a CTE that is no SELECT")
	}
	b.cteCount++
	if b.cteCount > MaxCTEs {
		fail(sqlerr.ErrStackOverrun, "The statement is too complex: it has more than %d common table expressions",
			MaxCTEs)
	}
	defer func(ctes *cteBinding) { b.ctes, c.binding, c.work = ctes, false, nil }(b.ctes)
	b.ctes = c.previous
	if c.recursive {
		b.ctes, c.binding = c, true
		if union, ok := unwrap(sub.Select).(*ast.SetOp); ok && isUnion(union) && readsTable(union, c.name) {
			return b.recursiveCTE(c, union)
		}
	}
	return derivedTable(b.roundResults(b.query(sub.Select, c.outer)), c.name, names(c.def.Columns))
}

func readsTable(s ast.SelectStatement, table string) (found bool) {
	dialect.Walk(s, func(node ast.SQLNode) bool {
		if n, ok := node.(*ast.AliasedTableExpr); ok && isBareName(n.Expr, table) {
			found = true
		}
		return !found
	})
	return found
}

func isBareName(e ast.SimpleTableExpr, name string) bool {
	table, ok := e.(ast.TableName)
	return ok && table.DbQualifier.IsEmpty() && strings.EqualFold(table.Name.String(), name)
}

func (b *binder) recursiveCTE(c *cteBinding, union *ast.SetOp) relation {
	if len(union.OrderBy) > 0 {
		fail(sqlerr.ErrNotSupported,
			"This version of Firn doesn't yet support 'ORDER BY over UNION in recursive Common Table Expression'")
	}
	b.declareCTEs(union.With, c.outer)
	all := b.arms(nil, union, true)
	split := slices.IndexFunc(all, func(s ast.SelectStatement) bool { return readsTable(s, c.name) })
	if split <= 0 {
		fail(sqlerr.ErrCTENoAnchor,
			"Recursive Common Table Expression '%s' should have one or more non-recursive query blocks followed by "+
				"one or more recursive ones", c.name)
	}
	anchor := derivedTable(b.union(all[:split], c.outer), c.name, names(c.def.Columns))
	node := &plan.Recursive{
		Work:         &plan.Work{Name: c.name},
		Anchor:       anchor.node,
		AnchorValues: anchor.columns(),
		Distinct:     hasDistinct(union),
	}
	node.Cols = b.newColumnsLike(node.AnchorValues)
	c.work, c.correlation, c.fields = node.Work, b.correlation, nullable(anchor.fields)
	step := &plan.Union{Cols: b.newColumnsLike(node.Cols)}
	minDepth := b.minDepth
	for _, s := range all[split:] {
		c.used = 0
		arm := b.query(s, c.outer)
		if len(arm.fields) != len(node.Cols) {
			failColumnCounts()
		}
		if hasAggregation(arm.node) {
			fail(sqlerr.ErrCTERecursiveAggregate,
				"Recursive Common Table Expression '%s' can contain neither aggregation nor window functions in "+
					"recursive query block", c.name)
		}
		values := arm.columns()
		for i, v := range values {
			values[i] = castForStore(v, node.Cols[i].Type, c.fields[i].name)
		}
		step.Arms = append(step.Arms, arm.node)
		step.Values = append(step.Values, values)
	}
	// Its own rows are no reason to bind it again for each use.
	if !plan.HasExpr(step, func(e *expr.Expr) bool { return e.HasOp(expr.Outer) }) && minDepth > c.outer.level() {
		b.minDepth = minDepth
	}
	node.Step, node.StepValues = step, slices.Clone(step.Cols)
	node.Count, node.Offset = b.limit(union.Limit)
	r := relation{node: node, fields: c.fields}.withColumns(node.Cols)
	if node.Count != nil {
		r.node = &plan.Limit{Input: node, Count: node.Count, Offset: node.Offset}
	}
	return r
}

// hasAggregation reports whether a SELECT's own operators group rows or compute windows.
func hasAggregation(n plan.Node) bool {
	for {
		switch op := n.(type) {
		case *plan.Aggregate:
			return len(op.Calls) > 0
		case *plan.Window:
			return true
		case *plan.Project, *plan.Filter:
			n = *op.Inputs()[0]
		default:
			return false
		}
	}
}

func (b *binder) newColumnsLike(columns []*expr.Expr) []*expr.Expr {
	copies := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		copies[i] = b.q.ColumnFor("", c)
	}
	return copies
}

// castForStore returns e converted as for storing it in a column of type t.
func castForStore(e *expr.Expr, t types.Type, column string) *expr.Expr {
	from := e.Type
	if from == t {
		return e
	}
	return expr.NewCall(&expr.Function{Name: "store", Fails: true,
		Row: func(_ *expr.Env, v []types.Value) (types.Value, error) {
			return types.Assign(v[0], from, t, column, 1)
		}}, t, e)
}

func (b *binder) workScan(c *cteBinding) relation {
	if c.work == nil {
		fail(sqlerr.ErrCTERecursiveRequiresUnion, "Recursive Common Table Expression '%s' should contain a UNION",
			c.name)
	}
	c.used++
	if c.used > 1 || c.correlation != b.correlation {
		fail(sqlerr.ErrCTERecursiveReference,
			"In recursive query block of Recursive Common Table Expression '%s', the recursive table must be "+
				"referenced only once, and not in any subquery", c.name)
	}
	b.minDepth = min(b.minDepth, c.outer.level())
	scan := &plan.WorkScan{Work: c.work, Cols: b.newColumnsLike(relation{fields: c.fields}.columns())}
	return relation{node: scan, fields: c.fields}.withColumns(scan.Cols)
}
