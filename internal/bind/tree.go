package bind

import (
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
)

// visit calls f for root and each node below it, and goes below those for which f returns true.
func visit(root ast.SQLNode, f func(ast.SQLNode) bool) {
	if f(root) {
		dialect.Walk(root, f)
	}
}

func has[Node ast.SQLNode](root ast.SQLNode) (found bool) {
	visit(root, func(node ast.SQLNode) bool {
		_, is := node.(Node)
		found = found || is
		return !found
	})
	return found
}

// HasSubquery reports whether an expression must be bound by Query, and not by Scalar.
func HasSubquery(e ast.Expr) bool { return has[*ast.Subquery](e) }

// ReadsTables reports whether an expression needs more than a row's values: a subquery or a full-text search.
func ReadsTables(e ast.Expr) bool { return HasSubquery(e) || has[*dialect.MatchExpr](e) }

const argumentPrefix = ":v"

// Argument returns the node of a statement's argument, from 0.
func Argument(i int) ast.Expr { return ast.NewValArg([]byte(argumentPrefix + strconv.Itoa(i+1))) }

// Arguments returns which of a statement's arguments an expression has, from 0.
func Arguments(e ast.Expr) (indexes []int) {
	visit(e, func(node ast.SQLNode) bool {
		if v, ok := node.(*ast.SQLVal); ok && v.Type == ast.ValArg {
			n, _ := strconv.Atoi(strings.TrimPrefix(string(v.Val), argumentPrefix)) // the dialect wrote it
			indexes = append(indexes, n-1)
		}
		return true
	})
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// SelectList returns expressions as the items of a select list.
func SelectList(list ...ast.Expr) (items ast.SelectExprs) {
	for _, e := range list {
		items = append(items, &ast.AliasedExpr{Expr: e})
	}
	return items
}

// SelectAll returns SELECT * FROM name.
func SelectAll(name dialect.Name) *ast.Select {
	return &ast.Select{
		SelectExprs: ast.SelectExprs{&ast.StarExpr{}}, From: ast.TableExprs{aliased(tableName(name), "")},
	}
}

func tableName(name dialect.Name) ast.TableName {
	return ast.TableName{DbQualifier: ast.NewTableIdent(name.Database), Name: ast.NewTableIdent(name.Name)}
}

func aliased(table ast.SimpleTableExpr, alias string) *ast.AliasedTableExpr {
	return &ast.AliasedTableExpr{Expr: table, As: ast.NewTableIdent(alias)}
}
