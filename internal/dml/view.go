package dml

import (
	"slices"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

// viewPath leads from a view to the table that is written through it. The rows of an UPDATE or DELETE are chosen
// from the view, as any query's are, and come with the table's row ids.
type viewPath struct {
	*bind.ViewTrace
	table int     // the one that is written
	base  *Target // that table, under its own names
}

func traceView(c *compile.Context, name dialect.Name, alias string) (*viewPath, error) {
	_, name, err := c.Names().Database(name)
	if err != nil {
		return nil, err
	}
	trace, err := bind.TraceView(c.Ctx, name, alias, c.BindOptions(nil))
	return &viewPath{ViewTrace: trace}, err
}

func (v *viewPath) joined() bool { return v.Tables[0].Joined }

func (v *viewPath) fullName() string { return v.Name.Database + "." + v.Name.Name }

func (v *viewPath) cannotDelete() error {
	return sqlerr.ErrViewDeleteMergeView.New("Can not delete from join view '%s'", v.fullName())
}

func (v *viewPath) severalTables() error {
	return sqlerr.ErrViewMultiUpdate.New(
		"Can not modify more than one base table through a join view '%s'", v.fullName())
}

// choose makes the table of some columns the one that is written.
func (v *viewPath) choose(names ...string) error {
	for i, name := range names {
		switch c := v.Column(name); {
		case c == nil:
			return sqlerr.UnknownColumn(name, "field list")
		case c.Table < 0:
			return sqlerr.ErrColumnNotUpdatable.New("Column '%s' is not updatable", c.Name)
		case i > 0 && c.Table != v.table:
			return v.severalTables()
		default:
			v.table = c.Table
		}
	}
	return nil
}

// changedView returns the path by which an UPDATE sets a column, or else that of a DELETE.
func changedView(c *compile.Context, ref bind.TableRef, column string) (*viewPath, error) {
	switch v, err := traceView(c, ref.Name, ref.Alias); {
	case err != nil:
		return nil, err
	case len(v.Tables) == 0:
		return nil, notUpdatable(ref.Alias)
	case column != "":
		return v, v.choose(column)
	case v.joined():
		return nil, v.cannotDelete()
	default:
		return v, nil
	}
}

// insertedView returns the table that an INSERT into a view writes, and the columns that it gives.
func insertedView(c *compile.Context, name dialect.Name, columns []string) (*Target, []string, error) {
	notInsertable := sqlerr.ErrNonInsertableTable.New(
		"The target table %s of the INSERT is not insertable-into", name.Name)
	v, err := traceView(c, name, name.Name)
	switch {
	case err != nil:
		return nil, nil, err
	case len(v.Tables) == 0:
		return nil, nil, notInsertable
	case len(columns) == 0 && v.joined():
		return nil, nil, sqlerr.ErrViewNoInsertFieldList.New(
			"Can not insert into join view '%s' without fields list", v.fullName())
	case len(columns) == 0:
		for _, column := range v.Columns {
			columns = append(columns, column.Name)
		}
	}
	if err := v.choose(columns...); err != nil {
		return nil, nil, err
	}
	for i, column := range v.Columns {
		isSame := func(other bind.ViewColumn) bool {
			return other.Table == column.Table && other.Column == column.Column
		}
		if column.Table < 0 || slices.ContainsFunc(v.Columns[:i], isSame) {
			return nil, nil, notInsertable
		}
	}
	t, err := v.target(c)
	return t, columns, err
}

// target returns the chosen table under the view's names, with the view's CHECK OPTION among its checks.
func (v *viewPath) target(c *compile.Context) (*Target, error) {
	definition, err := schema.Of(v.Tables[v.table].Table.(*store.Table))
	if err != nil {
		return nil, err
	}
	if v.base, err = NewTarget(c.Catalog, definition); err != nil {
		return nil, err
	}
	t := *v.base
	t.through = v
	condition, err := v.CheckOption(c.Ctx, v.table, c.BindOptions(nil))
	if condition != nil {
		test := compile.ConditionOf(condition, &bind.Namespace{Row: v.base.row(v.base.Name)})
		t.checks = append(slices.Clip(t.checks), check{name: v.fullName(), test: test, ofView: true})
	}
	return &t, err
}

// overRow returns an expression of the view's columns as a scalar of the table's row.
func (v *viewPath) overRow(c *compile.Context, tree sqlparser.Expr, in *bind.Namespace) (*compile.Scalar, error) {
	tree, err := v.OverRow(c.Ctx, v.table, tree, c.BindOptions(nil))
	if err != nil {
		return nil, err
	}
	value := compile.ScalarOf(tree, in.WithRow(v.base.row(v.base.Name)))
	return value, value.Check(c)
}
