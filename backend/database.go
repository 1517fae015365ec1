package backend

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
)

// Database is one of a provider's databases. It is a sql.Database that always shows the tables that there are now.
type Database struct {
	provider *Provider
	name     string
}

var _ sql.Database = (*Database)(nil)

// Name implements sql.Database.
func (d *Database) Name() string { return d.name }

// GetTableNames implements sql.Database. It lists the permanent tables, and no views.
func (d *Database) GetTableNames(ctx *sql.Context) (names []string, _ error) {
	db := d.provider.names(ctx).Catalog.Database(d.name)
	if db == nil {
		return nil, sql.ErrDatabaseNotFound.New(d.name)
	}
	for _, t := range db.Tables() {
		names = append(names, t.Name())
	}
	return names, nil
}

// GetTableInsensitive implements sql.Database. It returns a *Table. A temporary table of the session hides a permanent
// one.
func (d *Database) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	names := d.provider.names(ctx)
	full := dialect.Name{Database: d.name, Name: name}
	stored := cmp.Or(names.Temporaries.Find(full), catalog.Stored(names.Catalog, full))
	if stored == nil {
		return nil, false, nil
	}
	definition, err := schema.Of(stored)
	if err != nil {
		return nil, false, withNumber(err)
	}
	return newTable(d.provider, definition), true, nil
}
