package bind

import (
	"cmp"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

func (b *binder) selectList(list ast.SelectExprs, s *scope, tables int) {
	for _, item := range list {
		switch item := item.(type) {
		case *ast.StarExpr:
			b.star(item, s, tables)
		case *ast.AliasedExpr:
			s.block.items = append(s.block.items, b.selectItem(item, s))
		default:
			unsupported(ast.String(item))
		}
	}
}

// selectItem binds an expression of a select list, and names it.
func (b *binder) selectItem(item *ast.AliasedExpr, s *scope) field {
	f := field{name: item.As.String(), aliased: !item.As.IsEmpty(), e: b.scalar(item.Expr, s)}
	f.notNull, f.isCondition = neverNull(f.e, s), f.e.IsTruth()
	column, ok := dialect.Unparen(item.Expr).(*ast.ColName)
	if !ok {
		_, isVariable := dialect.Unparen(item.Expr).(*dialect.VariableExpr)
		f.computed = !isVariable && !isMinOrMaxOfColumn(item.Expr)
		f.isShortInteger = isShortInteger(item.Expr)
		f.name = cmp.Or(f.name, item.InputExpression)
		if f.name == "" {
			f.name = literalName(item.Expr)
		}
		return f
	}
	name := column.Name.String()
	if i := slices.IndexFunc(s.fields, func(of field) bool { return of.e == f.e }); i >= 0 {
		origin := s.fields[i]
		f.table, f.computed = origin.table, origin.computed
		f.origin = origin.origin
		if origin.keepsCase && strings.EqualFold(name, origin.name) {
			name = origin.name
		}
	}
	f.name = cmp.Or(f.name, name)
	return f
}

// isMinOrMaxOfColumn reports whether e is an aggregate that gives one of a column's values.
func isMinOrMaxOfColumn(e ast.Expr) bool {
	f, ok := dialect.Unparen(e).(*ast.FuncExpr)
	if !ok || len(f.Exprs) != 1 {
		return false
	}
	if !f.Name.EqualString("min") && !f.Name.EqualString("max") {
		return false
	}
	_, ok = dialect.Unparen(argument(f.Exprs[0])).(*ast.ColName)
	return ok
}

func isShortInteger(e ast.Expr) bool {
	v, ok := e.(*ast.SQLVal)
	return ok && v.Type == ast.IntVal && len(v.Val) < 9
}

func literalName(e ast.Expr) string {
	v, ok := e.(*ast.SQLVal)
	if ok && v.Type == ast.StrVal {
		return string(v.Val)
	}
	if ok && v.Type == ast.ValArg {
		return "?"
	}
	return ast.String(e)
}

func (b *binder) star(star *ast.StarExpr, s *scope, tables int) {
	database := star.TableName.DbQualifier.String()
	table := star.TableName.Name.String()
	before := len(s.block.items)
	var names []string
	for _, f := range s.fields {
		if f.isInStar(database, table) {
			s.block.items = append(s.block.items, field{
				table: f.table, name: f.name, e: f.e, notNull: f.notNull, computed: f.computed, origin: f.origin,
			})
			if b.Star != nil {
				names = append(names, s.qualifiedName(f))
			}
		}
	}
	if b.Star != nil {
		b.Star(star, strings.Join(names, ", "))
	}
	if table != "" && len(s.block.items) == before {
		fail(sqlerr.ErrBadTable, "Unknown table '%s'", table)
	}
	if tables == 0 || len(s.block.items) == before {
		fail(sqlerr.ErrNoTablesUsed, "No tables used")
	}
}

// neverNull reports whether a result column can be declared NOT NULL.
func neverNull(e *expr.Expr, s *scope) bool {
	nullable := func(arg *expr.Expr) bool { return !neverNull(arg, s) }
	switch e.Op {
	case expr.Const:
		return !e.Value.IsNull()
	case expr.Column:
		isNotNullField := func(f field) bool { return f.e == e && f.notNull }
		isCount := func(c plan.Call) bool { return c.Col == e && c.Func == plan.Count }
		return slices.ContainsFunc(s.fields, isNotNullField) || slices.ContainsFunc(s.block.agg.Calls, isCount)
	case expr.IsNull:
		return true
	case expr.Subquery:
		sub, ok := e.Query.(*plan.Subquery)
		return ok && sub.Test == expr.True // EXISTS
	case expr.Cast:
		isWidened := e.Type.Kind == types.Decimal || e.Type.Class() == types.Float
		return isWidened && e.Args[0].Type.IsNumber() && neverNull(e.Args[0], s)
	case expr.Coalesce:
		return slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return neverNull(arg, s) })
	case expr.And, expr.Or, expr.Not, expr.Compare, expr.In:
		return !slices.ContainsFunc(e.Args, nullable)
	case expr.Call:
		isTotal := e.Fn.Name == "+" || e.Fn.Name == "-" || e.Fn.Name == "*"
		return isTotal && !slices.ContainsFunc(e.Args, nullable)
	}
	return false
}
