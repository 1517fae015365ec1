package refuse

import (
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// checkCondition refuses a CHECK that is no condition, or that stands in one column's definition and reads another.
func (c *checker) checkCondition(check *dialect.Check) {
	tree, err := check.Expr.Tree(c.ctx)
	if err != nil {
		return // the compiler reports it
	}
	if isMereValue(tree) {
		c.fail(sqlerr.ErrCheckNotBoolean.New("An expression of non-boolean type specified to a check constraint: %s",
			check.Expr.Text()))
	}
	dialect.Walk(tree, func(node sqlparser.SQLNode) bool {
		column, ok := node.(*sqlparser.ColName)
		if ok && check.Column != "" && !strings.EqualFold(column.Name.String(), check.Column) {
			c.fail(sqlerr.ErrCheckOtherColumn.New("The check constraint of column '%s' references other column.",
				check.Column))
		}
		return true
	})
}

// predicates begin the names of the functions that MySQL takes for conditions.
var predicates = strings.Fields(`is json_contains json_overlaps json_schema_valid json_valid mbr regexp_like st_contains
	st_crosses st_disjoint st_equals st_intersects st_is st_overlaps st_touches st_within strcmp`)

// isMereValue reports whether e is no condition to MySQL, which goes by its outermost operator alone.
func isMereValue(e sqlparser.Expr) bool {
	switch e := dialect.Unparen(e).(type) {
	case *sqlparser.ColName, *sqlparser.SQLVal, *sqlparser.BinaryExpr, *sqlparser.CaseExpr, *sqlparser.ConvertExpr:
		return true
	case *sqlparser.FuncExpr:
		begins := func(prefix string) bool { return strings.HasPrefix(e.Name.Lowered(), prefix) }
		return !slices.ContainsFunc(predicates, begins)
	}
	return false
}

func (c *checker) checkKeyExpressions(index *dialect.Index) {
	for _, key := range index.Keys {
		if key.Expr == nil {
			continue
		}
		tree, _ := key.Expr.Tree(c.ctx) // the compiler reports a fault
		if _, isColumn := tree.(*sqlparser.ColName); isColumn {
			c.fail(sqlerr.ErrFunctionalIndexOnColumn.New(
				"Functional index on a column is not supported. Consider using a regular index instead."))
		}
	}
}

// checkSetDefault refuses for a text or JSON column even an expression, which its definition could have.
func (c *checker) checkSetDefault(table dialect.Name, set *dialect.SetDefault) {
	t, err := c.names.Table(table)
	if err != nil || set.Value == nil || t.Column(set.Column) < 0 {
		return
	}
	kind := t.Columns[t.Column(set.Column)].Type.Kind
	if kind == types.Text || kind == types.JSON || kind == types.Geometry {
		c.fail(sqlerr.ErrBlobCannotHaveDefault.New(
			"BLOB, TEXT, GEOMETRY or JSON column '%s' can't have a default value", set.Column))
	}
}
