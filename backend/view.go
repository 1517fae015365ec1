package backend

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

// viewPath leads from a view to the table that is written through it. The rows of an UPDATE or DELETE are chosen
// from the view, as any query's are, and come with the table's row ids.
type viewPath struct {
	name    dialect.Name
	alias   string
	tables  []bind.ViewTable // none if the view cannot be written
	columns []bind.ViewColumn
	table   int     // the one that is written
	base    *target // that table, under its own names
}

func tableNamed(name dialect.Name) sqlparser.TableName {
	return sqlparser.TableName{
		DbQualifier: sqlparser.NewTableIdent(name.Database), Name: sqlparser.NewTableIdent(name.Name),
	}
}

func (x *execution) traceView(name dialect.Name, alias string) (_ *viewPath, err error) {
	v := &viewPath{alias: alias}
	if _, v.name, err = x.databaseIn(x.catalog, name); err == nil {
		view := &sqlparser.AliasedTableExpr{Expr: tableNamed(v.name), As: sqlparser.NewTableIdent(alias)}
		v.tables, v.columns, err = bind.Trace(x.ctx, view, x.newBinder(nil, nil).options())
	}
	return v, err
}

func (v *viewPath) column(name string) *bind.ViewColumn {
	if i := slices.IndexFunc(v.columns,
		func(c bind.ViewColumn) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return &v.columns[i]
	}
	return nil
}

func (v *viewPath) joined() bool { return v.tables[0].Joined }

func (v *viewPath) fullName() string { return v.name.Database + "." + v.name.Name }

func (v *viewPath) cannotDelete() error {
	return sqlerr.ErrViewDeleteMergeView.New("Can not delete from join view '%s'", v.fullName())
}

func (v *viewPath) severalTables() error {
	return sqlerr.ErrViewMultiUpdate.New("Can not modify more than one base table through a join view '%s'",
		v.fullName())
}

// choose makes the table of some columns the one that is written.
func (v *viewPath) choose(names ...string) error {
	for i, name := range names {
		switch c := v.column(name); {
		case c == nil:
			return unknownColumn(name, "field list")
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
func (x *execution) changedView(ref tableRef, column string) (*viewPath, error) {
	switch v, err := x.traceView(ref.name, ref.alias); {
	case err != nil:
		return nil, err
	case len(v.tables) == 0:
		return nil, notUpdatable(ref.alias)
	case column != "":
		return v, v.choose(column)
	case v.joined():
		return nil, v.cannotDelete()
	default:
		return v, nil
	}
}

func (x *execution) newViewInsertPlan(name dialect.Name, columns []string) (*insertPlan, error) {
	v, err := x.traceView(name, name.Name)
	notInsertable := sqlerr.ErrNonInsertableTable.New("The target table %s of the INSERT is not insertable-into",
		name.Name)
	switch {
	case err != nil:
		return nil, err
	case len(v.tables) == 0:
		return nil, notInsertable
	case len(columns) == 0 && v.joined():
		return nil, sqlerr.ErrViewNoInsertFieldList.New("Can not insert into join view '%s' without fields list",
			v.fullName())
	case len(columns) == 0:
		for _, c := range v.columns {
			columns = append(columns, c.Name)
		}
	}
	if err := v.choose(columns...); err != nil {
		return nil, err
	}
	for i, c := range v.columns {
		if c.Table < 0 || slices.ContainsFunc(v.columns[:i],
			func(other bind.ViewColumn) bool { return other.Table == c.Table && other.Column == c.Column }) {
			return nil, notInsertable
		}
	}
	t, err := v.target(x)
	if err != nil {
		return nil, err
	}
	positions, err := t.positions(columns)
	return t.insertInto(positions), err
}

// target returns the chosen table under the view's names, with the view's CHECK OPTION among its checks.
func (v *viewPath) target(x *execution) (*target, error) {
	definition, err := schema.Of(v.tables[v.table].Table.(*store.Table))
	if err == nil {
		v.base, err = newTarget(x.catalog, definition)
	}
	if err != nil {
		return nil, err
	}
	t, e := *v.base, &rowExpansion{x: x, path: v, checking: true}
	t.through = v
	rows := e.view(v.name, false)
	if e.checks {
		test := scalarOfTree(&sqlparser.ExistsExpr{Subquery: rows}, (*scope)(nil).withRow(v.base, rowInHand), true)
		t.checks = append(slices.Clip(t.checks), check{v.fullName(), test, true})
	}
	return &t, e.err
}

// computes reports whether an expression reads a column that the view computes.
func (v *viewPath) computes(tree sqlparser.Expr) (found bool) {
	visit(tree, func(node sqlparser.SQLNode) bool {
		if name, ok := node.(*sqlparser.ColName); ok {
			c := v.column(name.Name.String())
			found = found || c != nil && c.Table < 0
		}
		return true
	})
	return found
}

// overRow returns an expression of the view's columns as a scalar of the table's row.
func (v *viewPath) overRow(x *execution, tree sqlparser.Expr, in *scope) (*scalar, error) {
	e := &rowExpansion{x: x, path: v}
	rows := e.view(v.name, false)
	if e.err != nil {
		return nil, e.err
	}
	value := scalarOfTree(&sqlparser.Subquery{Select: selectFrom(rows, v.alias, selectList(tree))},
		in.withRow(v.base, rowInHand), false)
	return value, value.check(x)
}

// rowInHand is what a rowExpansion calls the row that is being written.
const rowInHand = "firn_row"

// rowExpansion spells out a view as if its table held only the row that is being written. Its first error sticks.
type rowExpansion struct {
	x        *execution
	path     *viewPath
	checking bool // keep the conditions that a CHECK OPTION covers; otherwise none is kept
	checks   bool // some CHECK OPTION applies
	err      error
}

// view returns a view's query, or nil if the table is not in it.
func (e *rowExpansion) view(name dialect.Name, cascaded bool) *sqlparser.Subquery {
	d, db, err := e.x.findDefinition(viewKind, name)
	var tree sqlparser.SelectStatement
	if d != nil {
		tree, err = d.viewQuery(e.x.ctx)
	}
	e.err = cmp.Or(e.err, err)
	if tree == nil || err != nil {
		return nil
	}
	qualifyTables(tree, db.Name)
	checked := e.checking && (cascaded || d.view.Check != "")
	if !e.query(tree, checked, cascaded || d.view.Check == "CASCADED") {
		return nil
	}
	visit(tree, func(node sqlparser.SQLNode) bool { // a derived table is in no database
		if column, ok := node.(*sqlparser.ColName); ok {
			column.Qualifier.DbQualifier = sqlparser.TableIdent{}
		}
		return true
	})
	rows := &sqlparser.Subquery{Select: tree}
	for _, column := range d.view.Columns {
		rows.Columns = append(rows.Columns, sqlparser.NewColIdent(column))
	}
	e.checks = e.checks || checked
	return rows
}

// query changes a query in place, and reports whether the table is in it.
func (e *rowExpansion) query(tree sqlparser.SelectStatement, checked, cascaded bool) (found bool) {
	if enclosed, ok := tree.(*sqlparser.ParenSelect); ok {
		return e.query(enclosed.Select, checked, cascaded)
	}
	s, ok := tree.(*sqlparser.Select)
	if !ok || !e.x.keepsRows(s) || s.Limit != nil {
		return false
	}
	var joins []*sqlparser.JoinTableExpr
	visit(&sqlparser.ParenTableExpr{Exprs: s.From}, func(node sqlparser.SQLNode) bool {
		switch n := node.(type) {
		case *sqlparser.ParenTableExpr, *dialect.UnnamedTable:
			return true
		case *sqlparser.JoinTableExpr:
			joins = append(joins, n)
			return true
		case *sqlparser.AliasedTableExpr:
			found = found || e.table(n, checked, cascaded)
		}
		return false
	})
	if found && !checked {
		s.Where = nil
		for _, join := range joins {
			join.Condition.On = nil
		}
	}
	return found
}

func (e *rowExpansion) table(t *sqlparser.AliasedTableExpr, checked, cascaded bool) bool {
	if derived, ok := t.Expr.(*sqlparser.Subquery); ok {
		return e.query(derived.Select, checked, cascaded)
	}
	ref, base := tableRefs(sqlparser.TableExprs{t})[0], e.path.base
	var rows *sqlparser.Subquery
	if !base.Is(ref.name) {
		rows = e.view(ref.name, cascaded)
	} else if ref.alias == e.path.tables[e.path.table].InnerAlias {
		row := &sqlparser.Select{}
		for _, c := range base.Columns {
			row.SelectExprs = append(row.SelectExprs, selectList(&sqlparser.ColName{
				Name: sqlparser.NewColIdent(c.Name), Qualifier: tableNamed(dialect.Name{Name: rowInHand}),
			})...)
		}
		rows = &sqlparser.Subquery{Select: row}
	}
	if rows != nil {
		t.Expr, t.As = rows, sqlparser.NewTableIdent(ref.alias)
	}
	return rows != nil
}
