package inspect

import (
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/foreign"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// collector walks the catalog to make the rows of one table of information_schema.
type collector struct {
	rowBuilder
	c        *compile.Context
	database string        // the only database to look at, if set
	table    *schema.Table // the only table to look at, if set
}

func (s *collector) run(t informationTable) ([][]types.Value, error) {
	s.rowBuilder = newRowBuilder(t.columns)
	if t.collect != nil {
		t.collect(s)
	}
	return s.rows, s.err
}

func (s *collector) skips(database string) bool {
	return s.database != "" && !strings.EqualFold(database, s.database)
}

func (s *collector) databases() []*store.Database {
	all := slices.Clone(s.c.Catalog.Databases())
	return slices.DeleteFunc(all, func(db *store.Database) bool { return s.skips(db.Name) })
}

func (s *collector) eachTable(f func(*schema.Table)) {
	if s.table != nil {
		f(s.table)
		return
	}
	for _, db := range s.databases() {
		for _, stored := range db.Tables() {
			t, err := schema.Of(stored)
			if err != nil {
				s.fail(err)
				continue
			}
			f(t)
		}
	}
}

// eachForeignTable calls f for the tables that the program provides, unless one of Firn's hides them.
func (s *collector) eachForeignTable(f func(dialect.Name)) {
	extensions := s.c.Settings.Extensions
	for _, database := range extensions.DatabaseNames() {
		if s.table != nil || s.skips(database) {
			continue
		}
		tables, err := foreign.TableNames(s.c.Ctx, database, extensions.Database(database))
		if err != nil {
			s.fail(err)
			return
		}
		for _, table := range tables {
			name := dialect.Name{Database: database, Name: table}
			if catalog.Stored(s.c.Catalog, name) == nil {
				f(name)
			}
		}
	}
}

// eachDefinition calls f for the views, the procedures or the functions.
func (s *collector) eachDefinition(kind string, f func(*store.Database, *catalog.Definition)) {
	for _, db := range s.databases() {
		for _, object := range db.Objects(kind) {
			d, err := catalog.DefinitionOf(object)
			if err != nil {
				s.fail(err)
				continue
			}
			if s.table == nil {
				f(db, d)
			}
		}
	}
}

// catalogName is the name of MySQL's only catalog.
var catalogName = text("def")

func tableName(database, table string) cells {
	return cells{{"TABLE_CATALOG", catalogName}, {"TABLE_SCHEMA", text(database)}, {"TABLE_NAME", text(table)}}
}

func accountName(a dialect.Account) types.Value { return text(a.User + "@" + a.Host) }

func charsetOf(c *types.Collation) string { return c.ID.CharacterSet().Name() }
