package backend

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

func (x *execution) showCreate(c *dialect.ShowCreate) (*outcome, error) {
	one := func(columns string, row ...types.Value) (*outcome, error) {
		return tabulate(columnsOf(columns), [][]types.Value{row}), nil
	}
	const session = " character_set_client collation_connection Database+Collation"
	if c.Kind == "database" {
		db, _, err := x.databaseIn(x.catalog, dialect.Name{Database: c.Name.Name})
		if err != nil {
			return nil, err
		}
		collation := databaseCollation(db)
		return one("Database Create+Database", str(db.Name),
			str(fmt.Sprintf(
				"CREATE DATABASE %s /*!40100 DEFAULT CHARACTER SET %s%s */ /*!80016 DEFAULT ENCRYPTION='N' */",
				dialect.QuoteName(db.Name), charsetOf(collation).Str(), schema.CollateClause(collation, " "))))
	}
	db, name, err := x.databaseIn(x.catalog, c.Name)
	if err != nil {
		return nil, err
	}
	switch c.Kind {
	case "table", viewKind:
		t, err := x.tableIn(x.catalog, name)
		if err == nil && c.Kind == viewKind {
			return nil, wrongObject(name, "VIEW")
		}
		if err == nil {
			return one("Table Create+Table:text", str(t.Name), str(t.Create(x.engine.store.AutoIncrement(t.Stored))))
		}
		if !sqlerr.ErrWrongObject.Is(err) {
			return nil, err
		}
		d, db, err := x.findDefinition(viewKind, name)
		if err != nil {
			return nil, err
		}
		return one("View Create+View:text character_set_client collation_connection", str(d.Name),
			str(x.shownView(d, db.Name)), str("utf8mb4"), str(types.Default.ID.Name()))
	case "trigger":
		t, i, err := findTrigger(db, name.Name)
		if err != nil {
			return nil, err
		}
		if t == nil {
			return nil, errNoTrigger
		}
		d, err := parseDefinition(t.Triggers[i])
		if err != nil {
			return nil, err
		}
		text := fmt.Sprintf("CREATE %s TRIGGER %s %s ON %s FOR EACH ROW %s", definerClause(d.routine.Definer),
			dialect.QuoteName(d.Name), strings.ToUpper(d.routine.Timing+" "+d.routine.Event), dialect.QuoteName(t.Name),
			d.routine.BodyText)
		return one("Trigger sql_mode SQL+Original+Statement:text"+session+" Created:time",
			slices.Concat([]types.Value{str(d.Name), str(d.SQLMode), str(text)}, sessionCells(db),
				[]types.Value{instant(d.Created)})...)
	}
	d, _, err := x.findDefinition(c.Kind, name)
	if err != nil {
		return nil, err
	}
	if d == nil {
		return nil, noSuchRoutine(c.Kind, dialect.Name{Name: name.Name})
	}
	heading := strings.ToUpper(c.Kind[:1]) + c.Kind[1:]
	return one(heading+" sql_mode Create+"+heading+":text"+session,
		append([]types.Value{str(d.Name), str(d.SQLMode), str(d.routineText(db))}, sessionCells(db)...)...)
}

func definerClause(a dialect.Account) string {
	return "DEFINER=" + dialect.QuoteName(a.User) + "@" + dialect.QuoteName(a.Host)
}

// routineText returns the CREATE statement of a procedure or function, laid out as MySQL's.
func (d *definition) routineText(db *store.Database) string {
	c := d.routine
	lines := []string{
		fmt.Sprintf("CREATE %s %s %s%s", definerClause(c.Definer), strings.ToUpper(c.Kind), dialect.QuoteName(d.Name),
			c.ParamsText),
	}
	if t, declared, err := schema.TypeOf(c.Returns, d.Name, databaseCollation(db)); err == nil {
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
