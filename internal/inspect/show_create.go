package inspect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// ShowCreate runs SHOW CREATE.
func ShowCreate(c *compile.Context, command *dialect.ShowCreate) (*compile.Result, error) {
	if command.Kind == "database" {
		return showCreateDatabase(c, command.Name.Name, command.IfNotExists)
	}
	db, name, err := c.Names().Database(command.Name)
	if err != nil {
		return nil, err
	}
	switch command.Kind {
	case "table", catalog.View:
		t, err := c.Names().Table(name)
		switch {
		case sqlerr.ErrWrongObject.Is(err): // SHOW CREATE TABLE shows a view too
			return showCreateView(c, name)
		case err != nil:
			return nil, err
		case command.Kind == catalog.View:
			return nil, catalog.WrongObject(name, "VIEW")
		}
		return showCreateTable(c, t), nil
	case "trigger":
		return showCreateTrigger(db, name.Name)
	}
	return showCreateRoutine(c, db, command.Kind, name)
}

// singleRow is a result of one row, built column by column.
type singleRow struct {
	columns []plan.Column
	values  []types.Value
}

func (r *singleRow) add(columns []plan.Column, values ...types.Value) {
	r.columns = append(r.columns, columns...)
	r.values = append(r.values, values...)
}

func (r *singleRow) addClientCharset() {
	r.add(Varchars("character_set_client"), text(clientCharset))
	r.add(Varchars("collation_connection"), text(types.Default.ID.Name()))
}

func (r *singleRow) addDatabaseCollation(db *store.Database) {
	r.add(Varchars("Database Collation"), text(catalog.DatabaseCollation(db).ID.Name()))
}

func (r *singleRow) result() *compile.Result {
	return compile.Tabulate(r.columns, [][]types.Value{r.values})
}

func showCreateDatabase(c *compile.Context, name string, ifNotExists bool) (*compile.Result, error) {
	db, _, err := c.Names().Database(dialect.Name{Database: name})
	if err != nil {
		return nil, err
	}
	collation := catalog.DatabaseCollation(db)
	condition := ""
	if ifNotExists {
		condition = "/*!32312 IF NOT EXISTS*/ "
	}
	statement := fmt.Sprintf(
		"CREATE DATABASE %s%s /*!40100 DEFAULT CHARACTER SET %s%s */ /*!80016 DEFAULT ENCRYPTION='N' */",
		condition, dialect.QuoteName(db.Name), charsetOf(collation), schema.CollateClause(collation, " "))
	var row singleRow
	row.add(Varchars("Database"), text(db.Name))
	row.add(Varchars("Create Database"), text(statement))
	return row.result(), nil
}

func showCreateTable(c *compile.Context, t *schema.Table) *compile.Result {
	var row singleRow
	row.add(Varchars("Table"), text(t.Name))
	row.add(longTexts("Create Table"), text(t.Create(c.Store.AutoIncrement(t.Stored))))
	return row.result()
}

func showCreateView(c *compile.Context, name dialect.Name) (*compile.Result, error) {
	d, db, err := c.Names().Definition(catalog.View, name)
	if err != nil {
		return nil, err
	}
	var row singleRow
	row.add(Varchars("View"), text(d.Name))
	row.add(longTexts("Create View"), text(viewText(c, d, db.Name)))
	row.addClientCharset()
	return row.result(), nil
}

func showCreateTrigger(db *store.Database, name string) (*compile.Result, error) {
	t, i, err := catalog.FindTrigger(db, name)
	if err != nil {
		return nil, err
	}
	if t == nil {
		return nil, catalog.ErrNoTrigger
	}
	d, err := catalog.ParseDefinition(t.Triggers[i])
	if err != nil {
		return nil, err
	}
	p := d.Program
	statement := fmt.Sprintf("CREATE %s TRIGGER %s %s ON %s FOR EACH ROW %s", catalog.DefinerClause(p.Definer),
		dialect.QuoteName(d.Name), strings.ToUpper(p.Timing+" "+p.Event), dialect.QuoteName(t.Name), p.BodyText)
	var row singleRow
	row.add(Varchars("Trigger"), text(d.Name))
	row.add(Varchars("sql_mode"), text(d.SQLMode))
	row.add(longTexts("SQL Original Statement"), text(statement))
	row.addClientCharset()
	row.addDatabaseCollation(db)
	row.add(datetimes("Created"), datetime(d.Created))
	return row.result(), nil
}

func showCreateRoutine(
	c *compile.Context, db *store.Database, kind string, name dialect.Name,
) (*compile.Result, error) {
	d, _, err := c.Names().Definition(kind, name)
	if err != nil {
		return nil, err
	}
	if d == nil {
		return nil, catalog.NoSuchRoutine(kind, dialect.Name{Name: name.Name})
	}
	heading := strings.ToUpper(kind[:1]) + kind[1:]
	var row singleRow
	row.add(Varchars(heading), text(d.Name))
	row.add(Varchars("sql_mode"), text(d.SQLMode))
	row.add(longTexts("Create "+heading), text(routineText(d, db)))
	row.addClientCharset()
	row.addDatabaseCollation(db)
	return row.result(), nil
}

// routineText returns the CREATE statement of a procedure or function, laid out as MySQL's.
func routineText(d *catalog.Definition, db *store.Database) string {
	c := d.Program
	lines := []string{
		fmt.Sprintf("CREATE %s %s %s%s", catalog.DefinerClause(c.Definer), strings.ToUpper(c.Kind),
			dialect.QuoteName(d.Name), c.ParamsText),
	}
	if t, declared, err := schema.TypeOf(c.Returns, d.Name, catalog.DatabaseCollation(db)); err == nil {
		lines[0] += " RETURNS " + declared
		if t.Collation != nil && t.Collation != types.Binary {
			lines[0] += " CHARSET " + charsetOf(t.Collation)
		}
	}
	add := func(applies bool, characteristic string) {
		if applies {
			lines = append(lines, "    "+characteristic)
		}
	}
	add(c.DataAccess != "CONTAINS SQL", c.DataAccess)
	add(c.Deterministic, "DETERMINISTIC")
	add(c.Invoker, "SQL SECURITY INVOKER")
	add(c.Comment != "", "COMMENT "+dialect.QuoteString(c.Comment))
	return strings.Join(append(lines, c.BodyText), "\n")
}

// viewText returns a statement that makes the view again. Its text is as it was written, so it says which columns
// a * stood for if that has changed, and ends with the modes in which it is to be read.
func viewText(c *compile.Context, d *catalog.Definition, database string) string {
	query, mode := d.View.Query.Text(), d.Mode.Mode
	if d.Expanded != "" && compile.ExpandStars(c, d.View.Query, mode, cmp.Or(d.Database, database)) != d.Expanded {
		query = d.Expanded
	}
	statement := catalog.ViewText(d.Name, d.View, query)
	if mode != (dialect.Mode{}) {
		statement += " /* sql_mode=" + d.SQLMode + " */"
	}
	return statement
}
