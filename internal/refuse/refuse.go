// Package refuse has the checks that a session may ask for beyond Firn's own: firn_mysql_only, which refuses what MySQL
// 8.4 on Linux would, and sql_safe_updates. They look at a statement as it was parsed, before it is bound.
package refuse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

// checker looks at one statement. It keeps the first fault that it finds.
type checker struct {
	ctx          *sql.Context
	names        catalog.Names
	ignoresSpace bool
	err          error
}

func (c *checker) fail(err error) { c.err = cmp.Or(c.err, err) }

// addition refuses syntax that only Firn has.
func (c *checker) addition(isUsed bool, what string) {
	if isUsed {
		c.fail(sqlerr.ErrSyntax.New(
			"You have an error in your SQL syntax: MySQL has no %s, and firn_mysql_only is on", what))
	}
}

// NotMySQL returns MySQL's error for a statement that it would refuse and Firn would run.
func NotMySQL(ctx *sql.Context, command dialect.Command, names catalog.Names, sqlMode string) error {
	c := &checker{ctx: ctx, names: names, ignoresSpace: strings.Contains(sqlMode, "IGNORE_SPACE")}
	c.fail(command.Tolerated())
	c.checkCommand(command)
	c.checkQueries(command)
	return c.err
}

func (c *checker) checkCommand(command dialect.Command) {
	switch command := command.(type) {
	case *dialect.Undrop:
		c.addition(true, "UNDROP")
	case *dialect.PurgeHistory:
		c.addition(true, "PURGE HISTORY")
	case *dialect.CreateDatabase:
		c.addition(command.Clone != "", "CLONE")
	case *dialect.CreateView:
		c.addition(command.IfNotExists, "CREATE VIEW IF NOT EXISTS")
	case *dialect.CreateTable:
		c.addition(command.OrReplace, "CREATE OR REPLACE TABLE")
		c.addition(command.Clone != nil, "CLONE")
		c.addition(command.Options.ClusterBy != nil, "CLUSTER BY")
		c.checkParts(&command.Parts)
		if command.Like != nil {
			c.checkSpelling(*command.Like)
		}
		if c.isMisspelled(command.Table) {
			c.fail(sqlerr.Unsupported("two tables whose names differ only in case"))
		}
	case *dialect.AlterTable:
		c.checkAlter(command)
	case *dialect.Drop:
		c.checkDrop(command)
	case *dialect.Set:
		for _, v := range command.Targets {
			c.checkVariable(v)
			c.checkSettable(v)
		}
	case *dialect.Use:
		c.checkSpelling(dialect.Name{Database: command.Database})
	case *dialect.Explain:
		c.checkCommand(command.Command)
	default:
		c.checkSpelling(tablesOf(command)...)
	}
}

// tablesOf returns the tables that a command names outside its queries, and that must exist.
func tablesOf(command dialect.Command) (names []dialect.Name) {
	switch command := command.(type) {
	case *dialect.Insert:
		names = append(names, command.Table)
	case *dialect.LoadData:
		names = append(names, command.Table)
	case *dialect.Truncate:
		names = append(names, command.Table)
	case *dialect.CreateRoutine:
		names = append(names, command.Table)
	case *dialect.LockTables:
		names = command.Tables
	case *dialect.Show:
		names = append(names, command.Of)
	case *dialect.ShowCreate:
		if command.Kind == "table" || command.Kind == "view" {
			names = append(names, command.Name)
		}
	case *dialect.RenameTables:
		names = append(names, command.Pairs[0][0]) // the others may be of the statement's own making
	}
	return names
}

func (c *checker) checkAlter(command *dialect.AlterTable) {
	c.addition(command.Options.ClusterBy != nil, "clustering key")
	for _, change := range command.Changes {
		switch change := change.(type) {
		case *dialect.DropPart:
			c.addition(change.IfExists, "IF EXISTS for a part of a table")
		case *dialect.Parts:
			c.checkParts(change)
		case *dialect.SetDefault:
			c.checkSetDefault(command.Table, change)
		}
	}
	c.checkSpelling(command.Table)
}

func (c *checker) checkParts(parts *dialect.Parts) {
	c.addition(slices.ContainsFunc(parts.Indexes, func(i *dialect.Index) bool { return i.IfNotExists }),
		"IF NOT EXISTS for an index")
	for _, column := range parts.Columns {
		c.checkColumn(column)
	}
	for _, check := range parts.Checks {
		c.checkCondition(check)
	}
	for _, index := range parts.Indexes {
		c.checkKeyExpressions(index)
	}
	for _, key := range parts.ForeignKeys {
		if key.Inline { // MySQL 8.4 ignores it
			continue
		}
		if key.ParentColumns == nil {
			c.fail(sqlerr.ErrWrongFKDef.New("Incorrect foreign key definition: it names no columns of '%s'",
				key.Parent.Name))
		}
		if c.isMisspelled(key.Parent) {
			c.fail(sqlerr.ErrFKCannotOpenParent.New("Failed to open the referenced table '%s'", key.Parent.Name))
		}
	}
}

func (c *checker) checkColumn(column *dialect.Column) {
	c.addition(column.Type.Name == "vector", "VECTOR before version 9")
	if column.Type.Name == "year" && len(column.Type.Size) > 0 && column.Type.Size[0] != 4 {
		c.fail(sqlerr.ErrInvalidYearWidth.New("Invalid display width. Use YEAR instead."))
	}
}

// checkDrop refuses even with IF EXISTS, where MySQL would leave the table that Firn would drop.
func (c *checker) checkDrop(command *dialect.Drop) {
	for _, name := range command.Names {
		if (command.Kind == "table" || command.Kind == "view") && c.isMisspelled(name) {
			c.fail(sqlerr.ErrBadTable.New("Unknown table '%s'", name.Name))
		}
		if command.Kind == "database" && c.isMisspelled(dialect.Name{Database: name.Name}) {
			c.fail(sqlerr.ErrDBDropMissing.New("Can't drop database '%s'; database doesn't exist", name.Name))
		}
	}
}

// checkSpelling refuses a name in another case than it was created in.
func (c *checker) checkSpelling(names ...dialect.Name) {
	for _, name := range names {
		switch {
		case c.isMisspelled(dialect.Name{Database: name.Database}):
			c.fail(catalog.UnknownDatabase(name.Database))
		case c.isMisspelled(name):
			name.Database = cmp.Or(name.Database, c.names.Current)
			c.fail(catalog.NoSuchTable(name))
		}
	}
}

func (c *checker) isMisspelled(name dialect.Name) bool {
	db, stored, err := c.names.Database(name)
	switch {
	case err != nil:
		return false
	case name.Database != "" && name.Database != db.Name:
		return true
	}
	if t := cmp.Or(c.names.Temporaries.Find(stored), db.Table(name.Name)); t != nil {
		return t.Name() != name.Name
	}
	view, isView := db.Object(catalog.View, name.Name)
	return isView && view.Name != name.Name
}
