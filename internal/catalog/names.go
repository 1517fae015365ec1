// Package catalog says what the names in a statement mean: databases, tables, views and routines. The store keeps
// their definitions as bytes; this package reads them. Package schema, below it, is one table's definition.
package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

// InformationSchema is the database that describes the others.
const InformationSchema = "information_schema"

// IsInformationSchema reports whether a database's name is that one, in any case.
func IsInformationSchema(database string) bool { return strings.EqualFold(database, InformationSchema) }

// ErrInformationSchema refuses to do anything with information_schema but query it.
var ErrInformationSchema = sqlerr.ErrDBAccessDenied.New(
	"Access denied to database 'information_schema': it can only be queried")

// Names resolves names as one session does, in one version of the catalog.
type Names struct {
	Catalog     *store.Catalog
	Current     string // the current database, if there is one
	Temporaries *Temporaries
	Extensions  Extensions
}

// In returns the same session's names in another version of the catalog.
func (n Names) In(catalog *store.Catalog) Names {
	n.Catalog = catalog
	return n
}

// Qualify fills in the current database.
func (n Names) Qualify(name dialect.Name) (dialect.Name, error) {
	name.Database = cmp.Or(name.Database, n.Current)
	if name.Database == "" {
		return name, sqlerr.ErrNoDBSelected.New("No database selected")
	}
	return name, nil
}

// Database returns the stored database of a name, and the name with the database spelled as it was created.
func (n Names) Database(name dialect.Name) (*store.Database, dialect.Name, error) {
	name, err := n.Qualify(name)
	if err != nil {
		return nil, name, err
	}
	db := n.Catalog.Database(name.Database)
	switch {
	case IsInformationSchema(name.Database):
		return nil, name, ErrInformationSchema
	case db == nil && n.Extensions.Database(name.Database) != nil:
		return nil, name, sqlerr.ErrDBAccessDenied.New(
			"Access denied to database '%s': the program provides it, and it can only be queried", name.Database)
	case db == nil:
		return nil, name, UnknownDatabase(name.Database)
	}
	name.Database = db.Name
	return db, name, nil
}

// Table returns a stored table. A temporary table hides a permanent one. A view gives ErrWrongObject.
func (n Names) Table(name dialect.Name) (*schema.Table, error) {
	db, name, err := n.Database(name)
	if err != nil {
		return nil, err
	}
	if t := cmp.Or(n.Temporaries.Find(name), db.Table(name.Name)); t != nil {
		return schema.Of(t)
	}
	if _, ok := db.Object(View, name.Name); ok {
		return nil, WrongObject(name, "BASE TABLE")
	}
	if n.Extensions.Database(name.Database) != nil {
		return nil, sqlerr.ErrNoSuchTable.New("Table '%s.%s' doesn't exist, or the program provides it, "+
			"and it can only be queried", name.Database, name.Name)
	}
	return nil, NoSuchTable(name)
}

// TableCalled finds a table by a name that is not SQL: the table's own, or else database.table.
func (n Names) TableCalled(name string) (*schema.Table, error) {
	t, err := n.Table(dialect.Name{Name: name})
	if database, table, qualified := strings.Cut(name, "."); err != nil && qualified {
		return n.Table(dialect.Name{Database: database, Name: table})
	}
	return t, err
}

// Definition returns a view, procedure or function, with its database. It returns nil if there is none.
func (n Names) Definition(kind string, name dialect.Name) (*Definition, *store.Database, error) {
	db := n.Catalog.Database(cmp.Or(name.Database, n.Current))
	if db == nil {
		return nil, nil, nil
	}
	object, ok := db.Object(kind, name.Name)
	if !ok {
		return nil, nil, nil
	}
	d, err := DefinitionOf(object)
	return d, db, err
}

// Stored returns the permanent table of a full name, or nil.
func Stored(catalog *store.Catalog, name dialect.Name) *store.Table {
	if db := catalog.Database(name.Database); db != nil {
		return db.Table(name.Name)
	}
	return nil
}

// Permanent returns the definition of the permanent table of a full name, or nil.
func Permanent(catalog *store.Catalog, name dialect.Name) (*schema.Table, error) {
	if stored := Stored(catalog, name); stored != nil {
		return schema.Of(stored)
	}
	return nil, nil
}

// Lower returns a name in the form in which names are compared.
func Lower(name dialect.Name) dialect.Name {
	return dialect.Name{Database: strings.ToLower(name.Database), Name: strings.ToLower(name.Name)}
}

// ContainsName reports whether a list has a name, in any case.
func ContainsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// UnknownDatabase is the error for a database that does not exist.
func UnknownDatabase(name string) error {
	return sqlerr.ErrUnknownDB.New("Unknown database '%s'", name)
}

// NoSuchTable is the error for a table that does not exist.
func NoSuchTable(name dialect.Name) error {
	return sqlerr.ErrNoSuchTable.New("Table '%s.%s' doesn't exist", name.Database, name.Name)
}

// NoSuchRoutine is the error for a procedure or function that does not exist.
func NoSuchRoutine(kind string, name dialect.Name) error {
	full := strings.TrimPrefix(name.Database+"."+name.Name, ".")
	return sqlerr.ErrNoSuchRoutine.New("%s %s does not exist", strings.ToUpper(kind), full)
}

// WrongObject is the error for a view where a "BASE TABLE" is wanted, or a table where a "VIEW" is.
func WrongObject(name dialect.Name, want string) error {
	return sqlerr.ErrWrongObject.New("'%s.%s' is not %s", name.Database, name.Name, want)
}
