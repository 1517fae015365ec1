package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

func (d *ddl) record(name, text string) schema.Routine {
	return schema.Routine{Name: name, Text: text, SQLMode: d.settings.mode.text, Created: d.created()}
}

func (d *ddl) put(database, kind string, r schema.Routine) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return d.change.PutObject(database, store.Object{Kind: kind, Name: r.Name, Data: data})
}

func viewText(name string, c *dialect.CreateView, query string) string {
	text := fmt.Sprintf("CREATE ALGORITHM=%s %s SQL SECURITY %s VIEW %s",
		c.Algorithm, definerClause(c.Definer), either(c.Invoker, "INVOKER", "DEFINER").Str(), dialect.QuoteName(name))
	if c.Columns != nil {
		text += " " + schema.NameList(c.Columns)
	}
	if text += " AS " + query; c.Check != "" {
		text += " WITH " + c.Check + " CHECK OPTION"
	}
	return text
}

// shownView returns a statement that makes the view again. Its text is as it was written, so it says which columns
// a * stood for if that has changed, and ends with the modes in which it is to be read.
func (x *execution) shownView(d *definition, database string) string {
	query := d.view.Query.Text()
	if d.Columns != nil && x.hasOutgrown(d, database) {
		names := schema.NameList(d.Columns)
		query = fmt.Sprintf("SELECT %s FROM (%s) %s", names[1:len(names)-1], query, dialect.QuoteName(d.Name))
	}
	text := viewText(d.Name, d.view, query)
	if d.mode.Mode != (dialect.Mode{}) {
		text += " /* sql_mode=" + d.SQLMode + " */"
	}
	return text
}

// hasOutgrown reports whether the * of a view would now stand for other columns than it did.
func (x *execution) hasOutgrown(d *definition, database string) bool {
	tree, err := d.view.Query.Select(x.ctx)
	if err != nil {
		return false
	}
	qualifyTables(tree, cmp.Or(d.Database, database))
	q, err := bind.Query(x.ctx, tree, x.newBinder(nil, nil).options())
	return err == nil && !slices.EqualFunc(q.Columns, d.Columns, func(c plan.Output, name string) bool { return c.Name == name })
}

func wrongObject(name dialect.Name, want string) error {
	return sqlerr.New(1347, "'%s.%s' is not %s", name.Database, name.Name, want)
}

func (d *ddl) createView(c *dialect.CreateView) error {
	db, name, err := d.databaseIn(d.catalog, c.Name)
	if err = cmp.Or(err, schema.CheckName(name.Name, "table", 1103)); err != nil {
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
	} else if len(b.program.places) > 0 || b.changing != nil || len(d.args) > 0 {
		return sqlerr.New(1351, "View's SELECT contains a variable or parameter")
	}
	r := d.record(name.Name, viewText(name.Name, c, c.Query.Text()))
	if r.Database = d.settings.database; strings.EqualFold(r.Database, db.Name) {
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
			return sqlerr.New(1060, "Duplicate column name '%s'", column.Name)
		} else if seen[strings.ToLower(column.Name)] = true; c.Columns == nil && selectsAll(tree) {
			r.Columns = append(r.Columns, column.Name)
		}
	}
	if c.Check != "" {
		inner := d.within(nil)
		inner.catalog = d.change.Catalog()
		if v, err := inner.traceView(name, name.Name); err != nil || len(v.tables) == 0 {
			return cmp.Or[error](err, sqlerr.New(1368, "CHECK OPTION on non-updatable view '%s.%s'", name.Database, name.Name))
		}
	}
	return d.put(db.Name, viewKind, r)
}

func selectsAll(tree sqlparser.SelectStatement) bool {
	s, ok := tree.(*sqlparser.Select)
	return ok && slices.ContainsFunc(s.SelectExprs, func(e sqlparser.SelectExpr) bool {
		_, star := e.(*sqlparser.StarExpr)
		return star
	})
}

// viewQuery returns the query of a view. A * in it keeps to the columns that there were when the view was made.
func (d *definition) viewQuery(ctx context.Context) (sqlparser.SelectStatement, error) {
	tree, err := d.view.Query.Select(ctx)
	if err != nil {
		return nil, err
	}
	if d.Database != "" {
		qualifyTables(tree, d.Database)
	}
	if d.Columns == nil {
		return tree, nil
	}
	var columns []sqlparser.Expr
	for _, name := range d.Columns {
		columns = append(columns, &sqlparser.ColName{Name: sqlparser.NewColIdent(name)})
	}
	return selectFrom(&sqlparser.Subquery{Select: tree}, d.Name, selectList(columns...)), nil
}

func selectFrom(table sqlparser.SimpleTableExpr, alias string, list sqlparser.SelectExprs) *sqlparser.Select {
	return &sqlparser.Select{SelectExprs: list, From: sqlparser.TableExprs{&sqlparser.AliasedTableExpr{Expr: table, As: sqlparser.NewTableIdent(alias)}}}
}

// qualifyTables puts a database before the bare names of tables.
func qualifyTables(tree sqlparser.SelectStatement, database string) {
	own := []string{dialect.Dual}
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
			if name, ok := table.Expr.(sqlparser.TableName); ok && name.DbQualifier.IsEmpty() && !containsName(own, name.Name.String()) {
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
	q, err := bind.Query(x.ctx, selectFrom(tableNamed(name), "", sqlparser.SelectExprs{&sqlparser.StarExpr{}}), inner.newBinder(nil, nil).options())
	if err != nil {
		return nil, err
	}
	return q.Columns, nil
}

func (d *ddl) dropObject(kind string, name dialect.Name, ifExists bool) error {
	name, err := d.qualify(name)
	if err != nil {
		return err
	}
	if db := d.catalog.Database(name.Database); db != nil {
		if _, ok := db.Object(kind, name.Name); ok {
			return d.change.DropObject(db.Name, kind, name.Name)
		} else if kind == viewKind && db.Table(name.Name) != nil {
			return wrongObject(name, "VIEW")
		}
	}
	if kind == viewKind {
		return d.excuse(ifExists, sqlerr.New(1051, "Unknown table '%s.%s'", name.Database, name.Name))
	}
	return d.excuse(ifExists, noSuchRoutine(kind, name))
}

func (d *ddl) createRoutine(c *dialect.CreateRoutine) error {
	db, name, err := d.databaseIn(d.catalog, c.Name)
	if err != nil {
		return err
	} else if len(d.args) > 0 {
		return sqlerr.New(1064, "You have an error in your SQL syntax: a stored routine cannot have ? in it")
	}
	r := d.record(name.Name, c.Text)
	if c.Kind == "trigger" {
		return d.createTrigger(c, db, r)
	} else if err := d.checkText(c, nil); err != nil {
		return err
	} else if _, exists := db.Object(c.Kind, name.Name); exists {
		return d.excuse(c.IfNotExists, sqlerr.New(1304, "%s %s already exists", strings.ToUpper(c.Kind), name.Name))
	}
	if _, err := compileRoutine(&definition{Routine: r, mode: d.settings.mode, routine: c}, db, nil); err != nil {
		return err
	}
	return d.put(db.Name, c.Kind, r)
}

// checkText checks the grammar of a routine's queries, and that the NEW and OLD columns in them exist.
func (d *ddl) checkText(c *dialect.CreateRoutine, trigger *triggerScope) error {
	parsed, err := dialect.Parse(d.ctx, c.Text, d.settings.mode.Mode)
	if err != nil {
		return err
	}
	in := &scope{trigger: trigger}
	return parsed.EachTree(d.ctx, func(tree sqlparser.SQLNode) (err error) {
		visit(tree, func(node sqlparser.SQLNode) bool {
			if column, ok := node.(*sqlparser.ColName); ok && err == nil {
				_, _, err = in.find(column, false)
			}
			return err == nil
		})
		return err
	})
}

var errTriggerSchema = sqlerr.New(1435, "Trigger in wrong schema")

// findTrigger returns the table that has a trigger, and the trigger's place in it. The table is nil if none has.
func findTrigger(db *store.Database, name string) (*schema.Table, int, error) {
	for _, stored := range db.Tables() {
		t, err := schema.Of(stored)
		if err != nil {
			return nil, 0, err
		} else if i := t.Trigger(name); i >= 0 {
			return t, i, nil
		}
	}
	return nil, 0, nil
}

func (d *ddl) createTrigger(c *dialect.CreateRoutine, db *store.Database, r schema.Routine) error {
	old, err := d.tableIn(d.catalog, dialect.Name{Database: cmp.Or(c.Table.Database, db.Name), Name: c.Table.Name})
	if err != nil {
		return err
	} else if old.Temporary {
		return sqlerr.New(1361, "Trigger's '%s' is view or temporary table", old.Name)
	} else if old.Database != db.Name {
		return errTriggerSchema
	} else if err := d.checkText(c, &triggerScope{old, c.Timing, c.Event}); err != nil {
		return err
	} else if owner, _, err := findTrigger(db, r.Name); err != nil {
		return err
	} else if owner != nil {
		return d.excuse(c.IfNotExists, sqlerr.New(1359, "Trigger already exists"))
	}
	t, at := old.Draft(), len(old.Triggers)
	if c.Order != "" {
		missing := sqlerr.New(3011, "Referenced trigger '%s' for the given action time and event type does not exist.", c.Neighbour)
		if at = t.Trigger(c.Neighbour); at < 0 {
			return missing
		} else if other, err := parseDefinition(t.Triggers[at]); err != nil || other.routine.Timing != c.Timing || other.routine.Event != c.Event {
			return cmp.Or[error](err, missing)
		} else if c.Order == "follows" {
			at++
		}
	}
	t.Triggers = slices.Insert(t.Triggers, at, r)
	if _, err := newTarget(d.catalog, t); err != nil {
		return err
	}
	_, err = d.redefine(t)
	return err
}

var errNoTrigger = sqlerr.New(1360, "Trigger does not exist")

func (d *ddl) dropTrigger(name dialect.Name, ifExists bool) error {
	db, name, err := d.databaseIn(d.catalog, name)
	if err != nil {
		return d.excuse(ifExists && sqlerr.Number(err) == 1049, err)
	}
	t, i, err := findTrigger(db, name.Name)
	if err != nil {
		return err
	} else if t == nil {
		return d.excuse(ifExists, errNoTrigger)
	}
	t = t.Draft()
	t.Triggers = slices.Delete(t.Triggers, i, i+1)
	_, err = d.redefine(t)
	return err
}
