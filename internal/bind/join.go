package bind

import (
	"cmp"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
)

func isLateral(t ast.TableExpr) bool {
	switch t := t.(type) {
	case *ast.JSONTableExpr:
		return true
	case *ast.AliasedTableExpr:
		return t.Lateral
	}
	return false
}

// lateral binds a table that sees the tables to its left. If it uses them, it comes back as a Lateral without a Left.
func (b *binder) lateral(t ast.TableExpr, src fromContext) (relation, *plan.Lateral) {
	src.outer = b.newScope(src.outer, src.leftFields, fromClause)
	f := &correlation{parent: b.correlation}
	b.correlation = f
	r := b.table(t, src)
	b.correlation = f.parent
	if len(f.args) == 0 {
		return r, nil
	}
	sub := &plan.Subquery{
		Tree: plan.Tree{Root: r.node, Results: r.columns()}, Params: f.params, IsVolatile: plan.Volatile(r.node),
	}
	join := &plan.Lateral{Query: sub, Args: f.args}
	if scan, ok := r.node.(*plan.ForeignScan); ok && scan.Table.Append != nil { // its argument is computed in batches
		join.Args = []*expr.Expr{scan.Args[0].Substitute(plan.Definitions(f.params, f.args))}
		param := b.q.ColumnFor("", join.Args[0])
		param.Op = expr.Outer
		scan.Args[0], sub.Params = param, []*expr.Expr{param}
	}
	for _, result := range r.fields {
		join.Cols = append(join.Cols, b.q.ColumnFor(result.name, result.e))
	}
	return r.withColumns(join.Cols), join
}

func nullable(fields []field) []field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].notNull = false
	}
	return fields
}

// joinKind reads a join's keywords. A RIGHT JOIN is a LEFT JOIN with its sides swapped.
func joinKind(t *ast.JoinTableExpr) (kind plan.JoinKind, swapped, natural bool) {
	words := strings.Fields(strings.ToLower(t.Join))
	swapped = slices.Contains(words, "right")
	natural = words[0] == "natural"
	switch {
	case swapped || slices.Contains(words, "left"):
		return plan.LeftJoin, swapped, natural
	case slices.Contains(words, "full"):
		return plan.FullJoin, swapped, natural
	}
	return plan.InnerJoin, swapped, natural
}

func (b *binder) join(left relation, t *ast.JoinTableExpr, src fromContext) relation {
	kind, swapped, natural := joinKind(t)
	var right relation
	var lateral *plan.Lateral
	if isLateral(t.RightExpr) && !swapped && kind != plan.FullJoin {
		src.leftFields = left.fields
		right, lateral = b.lateral(t.RightExpr, src)
	} else {
		right = b.table(t.RightExpr, src)
	}
	r := relation{tables: joinTables(left.tables, right.tables), rowIDs: slices.Concat(left.rowIDs, right.rowIDs),
		rowNumber: cmp.Or(left.rowNumber, right.rowNumber)}
	for _, ids := range r.rowIDs {
		ids.of.joined = true
	}
	if kind != plan.InnerJoin && len(b.views) > 0 {
		r.rowIDs = nil
	}
	qualify(left)
	qualify(right)
	first, second := left, right
	if swapped {
		first, second = right, left
	}
	if kind != plan.InnerJoin {
		second.fields = nullable(second.fields)
	}
	if kind == plan.FullJoin {
		first.fields = nullable(first.fields)
	}
	using := names(t.Condition.Using)
	if natural {
		using = commonNames(first.fields, second.fields)
	}
	var conds []*expr.Expr
	switch {
	case len(using) > 0:
		r.fields, conds = joinUsing(first.fields, second.fields, using, kind)
	case swapped && !natural:
		r.fields = slices.Concat(second.fields, first.fields)
	default:
		r.fields = slices.Concat(first.fields, second.fields)
	}
	if t.Condition.On != nil {
		conds = b.condition(t.Condition.On, b.newScope(src.outer, r.fields, onClause))
	}
	switch {
	case lateral != nil:
		lateral.Left = left.node
		lateral.Outer = kind == plan.LeftJoin
		lateral.Conds = conds
		r.node = lateral
	case kind == plan.InnerJoin && slices.ContainsFunc(conds, func(e *expr.Expr) bool {
		return e.HasOp(expr.Subquery)
	}):
		r.node = plan.Where(&plan.Join{Left: first.node, Right: second.node}, conds...)
	default:
		r.node = &plan.Join{Kind: kind, Left: first.node, Right: second.node, Conds: conds}
	}
	return r
}

// qualify puts the name of a table that is joined before those of its columns, for people who read the plan.
func qualify(r relation) {
	for _, f := range r.fields {
		hasBareName := f.e.Op == expr.Column && f.e.Name == f.name
		if len(r.tables) == 1 && hasBareName && f.table != "" {
			f.e.Name = f.table + "." + f.name
		}
	}
}

func joinTables(left, right []field) []field {
	for _, t := range right {
		hasSameName := func(u field) bool { return strings.EqualFold(t.table, u.table) && t.database == u.database }
		if slices.ContainsFunc(left, hasSameName) {
			fail(sqlerr.ErrDupAlias, "Not unique table/alias: '%s'", t.table)
		}
	}
	if len(left)+len(right) > MaxJoinedTables {
		fail(sqlerr.ErrTooManyTables, "Too many tables; Firn can only use %d tables in a join", MaxJoinedTables)
	}
	return slices.Concat(left, right)
}

func commonNames(first, second []field) (common []string) {
	for _, f := range first {
		i := find(second, name{column: f.name}, fromClause)
		if f.isInStar("", "") && i >= 0 && !second[i].invisible {
			common = append(common, f.name)
		}
	}
	return common
}

// joinUsing returns the fields of a join on equal names: the shared ones once and first, in the first table's order.
func joinUsing(first, second []field, using []string, kind plan.JoinKind) (fields []field, conds []*expr.Expr) {
	first = slices.Clone(first)
	second = slices.Clone(second)
	shared := make([]*field, len(first))
	for _, column := range using {
		i := find(first, name{column: column}, fromClause)
		j := find(second, name{column: column}, fromClause)
		if i < 0 || j < 0 {
			fail(sqlerr.ErrUnknownColumn, "Unknown column '%s' in '%s'", column, fromClause)
		}
		conds = append(conds, check(expr.NewCompare(expr.Equal, first[i].e, second[j].e)))
		shared[i] = &field{
			name:      first[i].name,
			origin:    first[i].origin,
			e:         first[i].e,
			notNull:   first[i].notNull,
			keepsCase: first[i].keepsCase,
		}
		first[i].needsQualifier, second[j].needsQualifier = true, true
		if kind == plan.FullJoin {
			shared[i].e = check(expr.NewCoalesce(first[i].e, second[j].e))
		}
	}
	for _, f := range shared {
		if f != nil {
			fields = append(fields, *f)
		}
	}
	return slices.Concat(fields, first, second), conds
}
