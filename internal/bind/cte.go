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

// cteName is a CTE that is in sight, and through previous, those declared before it.
type cteName struct {
	previous  *cteName
	name      string
	def       *ast.CommonTableExpr
	recursive bool
	outer     *scope

	bound  *plan.CTE // once its first reference has bound it, unless it depends on an outer row
	fields []field

	binding bool       // its body is being bound
	work    *plan.Work // its recursive part is
	frame   *frame     // in this frame
	used    int        // and has this many references to it
}

func (c *cteName) find(name string) *cteName {
	for c != nil && !strings.EqualFold(c.name, name) {
		c = c.previous
	}
	return c
}

func (b *binder) declare(with *ast.With, outer *scope) {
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
		b.ctes = &cteName{previous: b.ctes, name: name, def: def, recursive: with.Recursive, outer: outer}
	}
}

// reference binds a use of a CTE. The body is bound once, unless it reads an outer query's row or the rows of an
// enclosing recursion: then each use has its own copy.
func (b *binder) reference(c *cteName) relation {
	if c.binding {
		return b.workScan(c)
	}
	if c.bound == nil {
		reached := b.reached
		b.reached = math.MaxInt
		r := b.body(c)
		correlated := b.reached <= c.outer.level()
		b.reached = min(b.reached, reached)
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

func (b *binder) body(c *cteName) relation {
	sub, ok := c.def.Expr.(*ast.Subquery)
	if !ok {
		unsupported("a CTE that is no SELECT")
	}
	b.bodies++
	if b.bodies > MaxCTEs {
		fail(sqlerr.ErrStackOverrun, "The statement is too complex: it has more than %d common table expressions",
			MaxCTEs)
	}
	defer func(ctes *cteName) { b.ctes, c.binding, c.work = ctes, false, nil }(b.ctes)
	b.ctes = c.previous
	if c.recursive {
		b.ctes, c.binding = c, true
		if union, ok := unwrap(sub.Select).(*ast.SetOp); ok && isUnion(union) && mentions(union, c.name) {
			return b.recursion(c, union)
		}
	}
	return derived(b.shown(b.statement(sub.Select, c.outer)), c.name, names(c.def.Columns))
}

func mentions(s ast.SelectStatement, table string) (found bool) {
	dialect.Walk(s, func(node ast.SQLNode) bool {
		if t, ok := node.(*ast.AliasedTableExpr); ok {
			n, ok := t.Expr.(ast.TableName)
			found = found || ok && n.DbQualifier.IsEmpty() && strings.EqualFold(n.Name.String(), table)
		}
		return !found
	})
	return found
}

func (b *binder) recursion(c *cteName, union *ast.SetOp) relation {
	if len(union.OrderBy) > 0 {
		fail(sqlerr.ErrNotSupported,
			"This version of Firn doesn't yet support 'ORDER BY over UNION in recursive Common Table Expression'")
	}
	b.declare(union.With, c.outer)
	all := arms(nil, union, true)
	split := slices.IndexFunc(all, func(s ast.SelectStatement) bool { return mentions(s, c.name) })
	if split <= 0 {
		fail(sqlerr.ErrCTENoAnchor,
			"Recursive Common Table Expression '%s' should have one or more non-recursive query blocks followed by "+
				"one or more recursive ones", c.name)
	}
	anchor := derived(b.union(all[:split], c.outer), c.name, names(c.def.Columns))
	node := &plan.Recursive{
		Work:         &plan.Work{Name: c.name},
		Anchor:       anchor.node,
		AnchorValues: anchor.columns(),
		Distinct:     hasDistinct(union),
	}
	node.Cols = b.copies(node.AnchorValues)
	c.work, c.frame, c.fields = node.Work, b.frame, nullable(anchor.fields)
	step := &plan.Union{Cols: b.copies(node.Cols)}
	reached := b.reached
	for _, s := range all[split:] {
		c.used = 0
		arm := b.statement(s, c.outer)
		if len(arm.fields) != len(node.Cols) {
			failWidths()
		} else if aggregates(arm.node) {
			fail(sqlerr.ErrCTERecursiveAggregate,
				"Recursive Common Table Expression '%s' can contain neither aggregation nor window functions in "+
					"recursive query block", c.name)
		}
		values := arm.columns()
		for i, v := range values {
			values[i] = assigned(v, node.Cols[i].Type, c.fields[i].name)
		}
		step.Arms = append(step.Arms, arm.node)
		step.Values = append(step.Values, values)
	}
	// Its own rows are no reason to bind it again for each use.
	if !plan.HasExpr(step, func(e *expr.Expr) bool { return e.HasOp(expr.Outer) }) && reached > c.outer.level() {
		b.reached = reached
	}
	node.Step, node.StepValues = step, slices.Clone(step.Cols)
	node.Count, node.Offset = b.limit(union.Limit)
	r := relation{node: node, fields: c.fields}.withColumns(node.Cols)
	if node.Count != nil {
		r.node = &plan.Limit{Input: node, Count: node.Count, Offset: node.Offset}
	}
	return r
}

// aggregates reports whether a SELECT's own operators group rows or compute windows.
func aggregates(n plan.Node) bool {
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

func (b *binder) copies(columns []*expr.Expr) []*expr.Expr {
	copies := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		copies[i] = b.q.ColumnFor("", c)
	}
	return copies
}

// assigned returns e converted as for storing it in a column of type t.
func assigned(e *expr.Expr, t types.Type, column string) *expr.Expr {
	from := e.Type
	if from == t {
		return e
	}
	return expr.NewCall(&expr.Function{Name: "store", Fails: true,
		Row: func(_ *expr.Env, v []types.Value) (types.Value, error) {
			return types.Assign(v[0], from, t, column, 1)
		}}, t, e)
}

func (b *binder) workScan(c *cteName) relation {
	if c.work == nil {
		fail(sqlerr.ErrCTERecursiveRequiresUnion, "Recursive Common Table Expression '%s' should contain a UNION",
			c.name)
	}
	c.used++
	if c.used > 1 || c.frame != b.frame {
		fail(sqlerr.ErrCTERecursiveReference,
			"In recursive query block of Recursive Common Table Expression '%s', the recursive table must be "+
				"referenced only once, and not in any subquery", c.name)
	}
	b.reached = min(b.reached, c.outer.level())
	scan := &plan.WorkScan{Work: c.work, Cols: b.copies(relation{fields: c.fields}.columns())}
	return relation{node: scan, fields: c.fields}.withColumns(scan.Cols)
}
