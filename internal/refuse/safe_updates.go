package refuse

import (
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

// UnsafeUpdate refuses an UPDATE or DELETE that has no LIMIT, and no condition by which a key could find its rows.
// MySQL asks whether its plan uses the key, and so also refuses where it finds a scan cheaper.
func UnsafeUpdate(ctx *sql.Context, command dialect.Command, names catalog.Names) error {
	var rows *dialect.Query
	switch command := command.(type) {
	case *dialect.Update:
		rows = command.Rows
	case *dialect.Delete:
		rows = command.Rows
	default:
		return nil
	}
	c := &checker{ctx: ctx, names: names}
	tree, _ := c.rowsOf(rows)
	if tree == nil || tree.Limit != nil {
		return nil
	}
	var conditions []sqlparser.Expr
	if tree.Where != nil {
		conditions = append(conditions, tree.Where.Expr)
	}
	dialect.Walk(tree.From, func(node sqlparser.SQLNode) bool {
		if join, ok := node.(*sqlparser.JoinTableExpr); ok && join.Condition.On != nil {
			conditions = append(conditions, join.Condition.On)
		}
		return !isDerived(node)
	})
	for _, ref := range c.writtenBy(command) {
		keys, err := keysOf(ref, names)
		if err != nil {
			return nil //nolint:nilerr // the compiler reports it
		}
		if !slices.ContainsFunc(keys, func(k keyTest) bool { return slices.ContainsFunc(conditions, k.usesKey) }) {
			return sqlerr.ErrUpdateWithoutKey.New("You are using safe update mode and you tried to update a table " +
				"without a WHERE that uses a KEY column.")
		}
	}
	return nil
}

// keyTest looks for the first column of an index in a condition.
type keyTest struct {
	alias  string
	column string // empty for a view, any of whose columns counts
}

func keysOf(ref tableRef, names catalog.Names) (keys []keyTest, err error) {
	t, err := names.Table(ref.Name)
	if sqlerr.ErrWrongObject.Is(err) {
		return []keyTest{{alias: ref.alias}}, nil
	}
	if err != nil {
		return nil, err
	}
	for _, index := range t.Indexes {
		if column := index.Keys[0].Column; column != "" {
			keys = append(keys, keyTest{ref.alias, column})
		}
	}
	return keys, nil
}

func (k keyTest) usesKey(condition sqlparser.Expr) bool {
	switch e := dialect.Unparen(condition).(type) {
	case *sqlparser.AndExpr:
		return k.usesKey(e.Left) || k.usesKey(e.Right)
	case *sqlparser.OrExpr:
		return k.usesKey(e.Left) && k.usesKey(e.Right)
	case *sqlparser.ComparisonExpr:
		if pattern, ok := e.Right.(*sqlparser.SQLVal); ok && e.Operator == sqlparser.LikeStr {
			return k.isKey(e.Left) && !strings.HasPrefix(string(pattern.Val), "%")
		}
		return k.isKey(e.Left) != k.isKey(e.Right)
	case *sqlparser.RangeCond:
		return k.isKey(e.Left)
	case *sqlparser.IsExpr:
		return k.isKey(e.Expr)
	}
	return false
}

// isKey reports whether e is the column, or a row that has it.
func (k keyTest) isKey(e sqlparser.Expr) bool {
	switch e := dialect.Unparen(e).(type) {
	case sqlparser.ValTuple:
		return slices.ContainsFunc(e, k.isKey)
	case *sqlparser.ColName:
		if !e.Qualifier.IsEmpty() && !strings.EqualFold(e.Qualifier.Name.String(), k.alias) {
			return false
		}
		return k.column == "" || e.Name.EqualString(k.column)
	}
	return false
}
