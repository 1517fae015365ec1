package bind

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

func isUnion(s *ast.SetOp) bool { return strings.HasPrefix(s.Type, "union") }

func isAll(s *ast.SetOp) bool { return strings.HasSuffix(s.Type, " all") }

func hasDistinct(s *ast.SetOp) bool {
	left, ok := s.Left.(*ast.SetOp)
	return !isAll(s) || ok && hasDistinct(left)
}

// arms appends the queries that a chain of unions joins. Under a distinct union, any union is part of the chain.
func (b *binder) arms(dst []ast.SelectStatement, s *ast.SetOp, distinct bool) []ast.SelectStatement {
	b.noteUnionLock(s)
	for _, side := range []ast.SelectStatement{s.Left, s.Right} {
		inner, ok := unwrap(side).(*ast.SetOp)
		if ok && continuesChain(inner, distinct) {
			dst = b.arms(dst, inner, distinct)
		} else {
			dst = append(dst, side)
		}
	}
	return dst
}

func continuesChain(s *ast.SetOp, distinct bool) bool {
	hasOwnClause := s.With != nil || s.Limit != nil
	return isUnion(s) && (distinct || isAll(s)) && !hasOwnClause
}

// sharesCTEs reports whether s is (WITH … a UNION b) UNION c. MySQL makes one union of it, so c sees those CTEs too.
func sharesCTEs(s, first *ast.SetOp) bool {
	return first.With != nil && first.Type == s.Type && first.Limit == nil
}

func failColumnCounts() {
	fail(sqlerr.ErrColumnCountsDiffer, "The used SELECT statements have a different number of columns")
}

// setOperands binds queries of one width. It returns their values in common types, and a relation with a new column
// for each position.
func (b *binder) setOperands(
	list []ast.SelectStatement, outer *scope,
) (nodes []plan.Node, values [][]*expr.Expr, r relation) {
	for i, s := range list {
		arm := b.query(s, outer)
		if i == 0 {
			r = withAlias(arm, "", "", nil)
		}
		if len(arm.fields) != len(r.fields) {
			failColumnCounts()
		}
		for j, f := range arm.fields {
			r.fields[j].notNull = r.fields[j].notNull && f.notNull
			r.fields[j].computed = true
			r.fields[j].origin = plan.Origin{}
		}
		b.noteArguments(arm.node)
		nodes = append(nodes, arm.node)
		values = append(values, arm.columns())
	}
	return nodes, values, r.withColumns(b.unify(values, func(i int) string { return r.fields[i].name }))
}

func (b *binder) union(list []ast.SelectStatement, outer *scope) relation {
	nodes, values, r := b.setOperands(list, outer)
	r.node = &plan.Union{Arms: nodes, Values: values, Cols: r.columns()}
	return r
}

func (b *binder) distinct(r relation) relation {
	agg := &plan.Aggregate{Input: r.node}
	columns := r.columns()
	for i, c := range columns {
		columns[i] = agg.AddKey(b.q, c)
	}
	r.node = agg
	return r.withColumns(columns)
}

func (b *binder) setOperation(s *ast.SetOp, outer *scope) relation {
	var r relation
	if isUnion(s) {
		if first, ok := unwrap(s.Left).(*ast.SetOp); ok && sharesCTEs(s, first) {
			b.declareCTEs(first.With, outer)
			plain, whole := *first, *s
			plain.With, whole.Left = nil, &plain
			s = &whole
		}
		r = b.union(b.arms(nil, s, !isAll(s)), outer)
	} else {
		r = b.intersectOrExcept(s, outer)
	}
	if !isAll(s) {
		r = b.distinct(r)
	}
	block := &queryBlock{items: slices.Clone(r.fields), agg: &plan.Aggregate{}}
	at := b.newScope(outer, nil, orderClause)
	at.block = block
	checkGlobalOrder(s.OrderBy, outer)
	order := b.orderBy(s.OrderBy, at)
	if len(block.agg.Calls)+len(block.windows) > 0 {
		fail(sqlerr.ErrAggregateOrderForUnion,
			"Expression of ORDER BY contains aggregate function and applies to a UNION, EXCEPT or INTERSECT")
	}
	r.node, _ = b.sort(block.projectShared(r.node, order.Keys...), order, nil)
	r.node = b.applyLimit(r.node, s.Limit)
	return r
}

// checkGlobalOrder refuses a table's name in an ORDER BY that sees only the result of a query.
func checkGlobalOrder(list ast.OrderBy, outer *scope) {
	for _, item := range list {
		if c, ok := item.Expr.(*ast.ColName); ok && !c.Qualifier.IsEmpty() && outer == nil {
			fail(sqlerr.ErrTableNameNotAllowedHere,
				"Table '%s' from one of the SELECTs cannot be used in global ORDER clause", c.Qualifier.Name.String())
		}
	}
}

// intersectOrExcept binds INTERSECT and EXCEPT as a join on all columns. Under ALL, equal rows are numbered first.
func (b *binder) intersectOrExcept(s *ast.SetOp, outer *scope) relation {
	for c := b.ctes; c != nil; c = c.previous {
		if c.work != nil && c.correlation == b.correlation && readsTable(s, c.name) {
			fail(sqlerr.ErrCTERecursiveNotUnion,
				"Recursive table reference in EXCEPT or INTERSECT operand is not allowed.")
		}
	}
	nodes, values, r := b.setOperands([]ast.SelectStatement{s.Left, s.Right}, outer)
	for i := range values[0] {
		values[0][i] = expr.Retype(values[0][i], r.fields[i].e.Type)
	}
	for i := range nodes {
		nodes[i], values[i] = b.q.Compute(nodes[i], values[i])
		if isAll(s) {
			number := b.q.NewColumn("occurrence", types.BigInt)
			nodes[i] = &plan.Window{
				Input:     nodes[i],
				Partition: slices.Clone(values[i]),
				Calls:     []plan.Call{{Func: plan.RowNumber, Col: number}},
			}
			values[i] = append(values[i], number)
		}
	}
	join := &plan.Join{Kind: plan.SemiJoin, Left: nodes[0], Right: nodes[1]}
	if strings.HasPrefix(s.Type, "except") {
		join.Kind, r.fields = plan.AntiJoin, nullable(r.fields)
	}
	for i, left := range values[0] {
		join.Conds = append(join.Conds, expr.Compared(expr.Same, left, values[1][i]))
	}
	r.node = join
	return r.withColumns(values[0])
}
