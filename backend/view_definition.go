package backend

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

func viewText(name string, c *dialect.CreateView, query string) string {
	text := fmt.Sprintf("CREATE ALGORITHM=%s %s SQL SECURITY %s VIEW %s",
		c.Algorithm, definerClause(c.Definer), either(c.Invoker, "INVOKER", "DEFINER").Str(), dialect.QuoteName(name))
	if c.Columns != nil {
		text += " " + schema.NameList(c.Columns)
	}
	text += " AS " + query
	if c.Check != "" {
		text += " WITH " + c.Check + " CHECK OPTION"
	}
	return text
}

// shownView returns a statement that makes the view again. Its text is as it was written, so it says which columns
// a * stood for if that has changed, and ends with the modes in which it is to be read.
func (x *execution) shownView(d *definition, database string) string {
	query := d.view.Query.Text()
	if d.Expanded != "" && x.expandStars(d.view.Query, d.mode.Mode, cmp.Or(d.Database, database)) != d.Expanded {
		query = d.Expanded
	}
	text := viewText(d.Name, d.view, query)
	if d.mode.Mode != (dialect.Mode{}) {
		text += " /* sql_mode=" + d.SQLMode + " */"
	}
	return text
}

// expandStars returns a query's text with the columns that each * stands for now. It returns "" if there is no *,
// or if the query does not bind, before or after: a derived table may have a column that no name reaches.
func (x *execution) expandStars(q *dialect.Query, mode dialect.Mode, database string) string {
	lists := map[*sqlparser.StarExpr]string{}
	binds := func(tree sqlparser.SelectStatement) bool {
		qualifyTables(tree, database)
		options := x.newBinder(nil, nil).options()
		options.Star = func(star *sqlparser.StarExpr, list string) { lists[star] = list }
		_, err := bind.Query(x.ctx, tree, options)
		return err == nil
	}
	stars, err := q.Stars(x.ctx)
	if err != nil || stars.None() || !binds(stars.Tree) {
		return ""
	}
	text := stars.Expand(lists)
	if text == "" {
		return ""
	}
	if tree, err := parseSelect(x.ctx, text, mode); err != nil || !binds(tree) {
		return ""
	}
	return text
}

func parseSelect(ctx context.Context, text string, mode dialect.Mode) (sqlparser.SelectStatement, error) {
	q, err := dialect.ParseQuery(text, mode)
	if err != nil {
		return nil, err
	}
	return q.Select(ctx)
}

func (d *ddl) createView(c *dialect.CreateView) error {
	db, name, err := d.databaseIn(d.catalog, c.Name)
	if err = cmp.Or(err, schema.CheckName(name.Name, "table", sqlerr.ErrWrongTableName)); err != nil {
		return err
	}
	switch taken, replaces := isTaken(db, name.Name), c.OrReplace || c.Alter; {
	case taken && !replaces:
		return d.excuse(c.IfNotExists, tableExists(name.Name))
	case db.Table(name.Name) != nil:
		return wrongObject(name, "VIEW")
	case !taken && c.Alter:
		return noSuchTable(name.Database, name.Name)
	}
	tree, err := c.Query.Select(d.ctx)
	if err != nil {
		return err
	}
	b := d.newBinder(nil, nil)
	if _, err := bind.Query(d.ctx, tree, b.options()); err != nil {
		return err
	}
	if len(b.program.places) > 0 || b.changing != nil || len(d.args) > 0 {
		return sqlerr.ErrViewSelectVariable.New("View's SELECT contains a variable or parameter")
	}
	r := d.record(name.Name, viewText(name.Name, c, c.Query.Text()))
	r.Expanded = d.expandStars(c.Query, d.settings.mode.Mode, d.settings.database)
	r.Database = d.settings.database
	if strings.EqualFold(r.Database, db.Name) {
		r.Database = "" // so that a clone of the database reads its own tables
	}
	if err := d.put(db.Name, viewKind, r); err != nil {
		return err
	}
	columns, err := d.viewColumns(d.change.Catalog(), name)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, column := range columns {
		if seen[strings.ToLower(column.Name)] {
			return sqlerr.ErrDupColumnName.New("Duplicate column name '%s'", column.Name)
		}
		seen[strings.ToLower(column.Name)] = true
	}
	if c.Check != "" {
		inner := d.within(nil)
		inner.catalog = d.change.Catalog()
		if v, err := inner.traceView(name, name.Name); err != nil || len(v.tables) == 0 {
			return cmp.Or[error](err,
				sqlerr.ErrViewNotUpdatableCheck.New("CHECK OPTION on non-updatable view '%s.%s'", name.Database,
					name.Name))
		}
	}
	return nil
}

// viewQuery returns the query of a view. A * in it keeps to the columns that there were when the view was made.
func (d *definition) viewQuery(ctx context.Context) (tree sqlparser.SelectStatement, err error) {
	if d.Expanded != "" {
		tree, err = parseSelect(ctx, d.Expanded, d.mode.Mode)
	} else {
		tree, err = d.view.Query.Select(ctx)
	}
	if err == nil && d.Database != "" {
		qualifyTables(tree, d.Database)
	}
	return tree, err
}

func selectFrom(table sqlparser.SimpleTableExpr, alias string, list sqlparser.SelectExprs) *sqlparser.Select {
	return &sqlparser.Select{
		SelectExprs: list,
		From:        sqlparser.TableExprs{&sqlparser.AliasedTableExpr{Expr: table, As: sqlparser.NewTableIdent(alias)}},
	}
}

// qualifyTables puts a database before the bare names of tables.
func qualifyTables(tree sqlparser.SelectStatement, database string) {
	var own []string
	visit(tree, func(node sqlparser.SQLNode) bool {
		switch n := node.(type) {
		case *sqlparser.CommonTableExpr:
			own = append(own, n.As.String())
		case *sqlparser.With:
			for _, cte := range n.Ctes {
				own = append(own, cte.As.String())
			}
		}
		return true
	})
	visit(tree, func(node sqlparser.SQLNode) bool {
		if table, ok := node.(*sqlparser.AliasedTableExpr); ok {
			if name, ok := table.Expr.(sqlparser.TableName); ok && name.DbQualifier.IsEmpty() &&
				!containsName(own, name.Name.String()) {
				name.DbQualifier = sqlparser.NewTableIdent(database)
				table.Expr = name
			}
		}
		return true
	})
}

// viewColumns binds a view to learn its columns.
func (x *execution) viewColumns(catalog *store.Catalog, name dialect.Name) ([]plan.Output, error) {
	inner := x.within(nil)
	defer inner.closePasts()
	inner.catalog = catalog
	q, err := bind.Query(x.ctx, selectFrom(tableNamed(name), "", sqlparser.SelectExprs{&sqlparser.StarExpr{}}),
		inner.newBinder(nil, nil).options())
	if err != nil {
		return nil, err
	}
	return q.Columns, nil
}
