package foreign

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/plan"
)

// Lookup finds a table in a user's database and adapts it. It returns nil if there is none of that name.
func Lookup(ctx *sql.Context, db sql.Database, name string) (*plan.Foreign, error) {
	t, err := findTable(ctx, db, name)
	if t == nil || err != nil {
		return nil, err
	}
	return Table(ctx, t)
}

func findTable(ctx *sql.Context, db sql.Database, name string) (_ sql.Table, err error) {
	defer Blame("table", name, &err)
	t, found, err := db.GetTableInsensitive(ctx, name)
	if !found {
		return nil, err
	}
	return t, err
}

// TableNames lists the tables of the user's database that is called name.
func TableNames(ctx *sql.Context, name string, db sql.Database) (_ []string, err error) {
	defer Blame("database", name, &err)
	return db.GetTableNames(ctx)
}
