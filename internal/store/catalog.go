package store

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/sqlerr"
)

// Catalog lists the databases. It never changes, and the slices that it and its parts return are only to be read.
// Names are kept as given, and matched without regard to case.
type Catalog struct {
	databases []*Database
	dropped   []droppedTable // oldest first
}

// Database is a set of tables and other objects.
type Database struct {
	Name string
	Meta []byte // the caller's

	key     string
	tables  []*Table
	objects []Object
}

// Object is something that the store keeps for the caller under a name: a view, a trigger, a procedure.
type Object struct {
	Kind, Name string
	Data       []byte
}

// droppedTable says in which commit to look for a table that UNDROP can bring back.
type droppedTable struct {
	database, name string
	id, seq        uint64
	time           int64
}

func keyOf(name string) string { return strings.ToLower(name) }

// edited returns a copy of a sorted list in which the item at i, if found, is replaced by those given.
func edited[T any](list []T, i int, found bool, with ...T) []T {
	end := i
	if found {
		end++
	}
	return slices.Concat(list[:i], with, list[end:])
}

// Databases returns the databases in the order of their names.
func (c *Catalog) Databases() []*Database { return c.databases }

func (c *Catalog) find(name string) (int, bool) {
	return slices.BinarySearchFunc(c.databases, keyOf(name), func(d *Database, key string) int { return strings.Compare(d.key, key) })
}

// Database returns the database of a name, or nil.
func (c *Catalog) Database(name string) *Database {
	if i, ok := c.find(name); ok {
		return c.databases[i]
	}
	return nil
}

// with returns the catalog in which a name stands for the database given, or for none.
func (c *Catalog) with(name string, d ...*Database) *Catalog {
	i, found := c.find(name)
	return &Catalog{edited(c.databases, i, found, d...), c.dropped}
}

// edit returns the catalog in which change has been applied to a copy of a database.
func (c *Catalog) edit(database string, change func(*Database) error) (*Catalog, error) {
	old := c.Database(database)
	if old == nil {
		return nil, noDatabase(database)
	}
	d := *old
	if err := change(&d); err != nil {
		return nil, err
	}
	return c.with(database, &d), nil
}

func (c *Catalog) withTable(t *Table) (*Catalog, error) {
	return c.edit(t.database, func(d *Database) error {
		i, found := d.findTable(t.key)
		if found {
			return sqlerr.New(1050, "Table '%s' already exists", t.name)
		}
		d.tables = edited(d.tables, i, false, t)
		return nil
	})
}

func (c *Catalog) withoutTable(t *Table) (*Catalog, error) {
	return c.edit(t.database, func(d *Database) error {
		i, found := d.findTable(t.key)
		d.tables = edited(d.tables, i, found)
		return nil
	})
}

// tables yields every table of every database.
func (c *Catalog) tables(yield func(*Table) bool) {
	for _, d := range c.databases {
		for _, t := range d.tables {
			if !yield(t) {
				return
			}
		}
	}
}

// mapTables returns a catalog of the same names for other tables, and with none dropped.
func (c *Catalog) mapTables(replace func(*Table) *Table) *Catalog {
	mapped := &Catalog{databases: make([]*Database, len(c.databases))}
	for i, old := range c.databases {
		d := *old
		d.tables = make([]*Table, len(old.tables))
		for k, t := range old.tables {
			d.tables[k] = replace(t)
		}
		mapped.databases[i] = &d
	}
	return mapped
}

// Tables returns the tables in the order of their names.
func (d *Database) Tables() []*Table { return d.tables }

func (d *Database) findTable(key string) (int, bool) {
	return slices.BinarySearchFunc(d.tables, key, func(t *Table, key string) int { return strings.Compare(t.key, key) })
}

// Table returns the table of a name, or nil.
func (d *Database) Table(name string) *Table {
	if i, ok := d.findTable(keyOf(name)); ok {
		return d.tables[i]
	}
	return nil
}

func (d *Database) findObject(kind, name string) (int, bool) {
	return slices.BinarySearchFunc(d.objects, keyOf(name), func(o Object, key string) int {
		return cmp.Or(strings.Compare(o.Kind, kind), strings.Compare(keyOf(o.Name), key))
	})
}

// Objects returns the objects of a kind in the order of their names.
func (d *Database) Objects(kind string) []Object {
	first, _ := d.findObject(kind, "")
	end, _ := d.findObject(kind+"\x00", "")
	return d.objects[first:end:end]
}

// Object returns the object of a kind and name.
func (d *Database) Object(kind, name string) (Object, bool) {
	if i, ok := d.findObject(kind, name); ok {
		return d.objects[i], true
	}
	return Object{}, false
}
