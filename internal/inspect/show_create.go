package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// ShowCreate runs SHOW CREATE.
func ShowCreate(c *compile.Context, command *dialect.ShowCreate) (*compile.Result, error) {
	one := func(columns string, row ...types.Value) (*compile.Result, error) {
		return compile.Tabulate(Columns(columns), [][]types.Value{row}), nil
	}
	const session = " character_set_client collation_connection Database+Collation"
	if command.Kind == "database" {
		db, _, err := c.Names().Database(dialect.Name{Database: command.Name.Name})
		if err != nil {
			return nil, err
		}
		collation := catalog.DatabaseCollation(db)
		return one("Database Create+Database", str(db.Name),
			str(fmt.Sprintf(
				"CREATE DATABASE %s /*!40100 DEFAULT CHARACTER SET %s%s */ /*!80016 DEFAULT ENCRYPTION='N' */",
				dialect.QuoteName(db.Name), charsetOf(collation).Str(), schema.CollateClause(collation, " "))))
	}
	db, name, err := c.Names().Database(command.Name)
	if err != nil {
		return nil, err
	}
	switch command.Kind {
	case "table", catalog.View:
		t, err := c.Names().Table(name)
		if err == nil && command.Kind == catalog.View {
			return nil, catalog.WrongObject(name, "VIEW")
		}
		if err == nil {
			return one("Table Create+Table:text", str(t.Name), str(t.Create(c.Store.AutoIncrement(t.Stored))))
		}
		if !sqlerr.ErrWrongObject.Is(err) {
			return nil, err
		}
		d, db, err := c.Names().Definition(catalog.View, name)
		if err != nil {
			return nil, err
		}
		return one("View Create+View:text character_set_client collation_connection", str(d.Name),
			str(shownView(c, d, db.Name)), str("utf8mb4"), str(types.Default.ID.Name()))
	case "trigger":
		t, i, err := catalog.FindTrigger(db, name.Name)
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
		text := fmt.Sprintf("CREATE %s TRIGGER %s %s ON %s FOR EACH ROW %s", catalog.DefinerClause(d.Program.Definer),
			dialect.QuoteName(d.Name), strings.ToUpper(d.Program.Timing+" "+d.Program.Event), dialect.QuoteName(t.Name),
			d.Program.BodyText)
		return one("Trigger sql_mode SQL+Original+Statement:text"+session+" Created:time",
			slices.Concat([]types.Value{str(d.Name), str(d.SQLMode), str(text)}, sessionCells(db),
				[]types.Value{instant(d.Created)})...)
	}
	d, _, err := c.Names().Definition(command.Kind, name)
	if err != nil {
		return nil, err
	}
	if d == nil {
		return nil, catalog.NoSuchRoutine(command.Kind, dialect.Name{Name: name.Name})
	}
	heading := strings.ToUpper(command.Kind[:1]) + command.Kind[1:]
	return one(heading+" sql_mode Create+"+heading+":text"+session,
		append([]types.Value{str(d.Name), str(d.SQLMode), str(routineText(d, db))}, sessionCells(db)...)...)
}

// routineText returns the CREATE statement of a procedure or function, laid out as MySQL's.
func routineText(d *catalog.Definition, db *store.Database) string {
	c := d.Program
	lines := []string{
		fmt.Sprintf("CREATE %s %s %s%s", catalog.DefinerClause(c.Definer), strings.ToUpper(c.Kind),
			dialect.QuoteName(d.Name),
			c.ParamsText),
	}
	if t, declared, err := schema.TypeOf(c.Returns, d.Name, catalog.DatabaseCollation(db)); err == nil {
		lines[0] += " RETURNS " + declared
		if t.Collation != nil && t.Collation != types.Binary {
			lines[0] += " CHARSET " + charsetOf(t.Collation).Str()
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

// shownView returns a statement that makes the view again. Its text is as it was written, so it says which columns
// a * stood for if that has changed, and ends with the modes in which it is to be read.
func shownView(c *compile.Context, d *catalog.Definition, database string) string {
	query, mode := d.View.Query.Text(), d.Mode.Mode
	if d.Expanded != "" && compile.ExpandStars(c, d.View.Query, mode, cmp.Or(d.Database, database)) != d.Expanded {
		query = d.Expanded
	}
	text := catalog.ViewText(d.Name, d.View, query)
	if mode != (dialect.Mode{}) {
		text += " /* sql_mode=" + d.SQLMode + " */"
	}
	return text
}
