package store

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/firndb/firn/internal/sqlerr"
)

// Catalog lists the databases. It never changes, and the slices that it and its parts return are only to be read.
// Names are kept as given, and matched without regard to case.
type Catalog struct {
	// Cache is the caller's. A catalog shares it with those that changes make from it.
	Cache *atomic.Value

	databases []*Database
	dropped   list[droppedTable] // oldest first
}

// Database is a set of tables and other objects.
type Database struct {
	Name string
	Meta []byte // the caller's

	key     string
	tables  tableList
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

// spliced returns a copy of a sorted list in which the item at i, if found, is replaced by those given.
func spliced[T any](list []T, i int, found bool, with ...T) []T {
	end := i
	if found {
		end++
	}
	return slices.Concat(list[:i], with, list[end:])
}

// Databases returns the databases in the order of their names.
func (c *Catalog) Databases() []*Database { return c.databases }

func (c *Catalog) find(name string) (int, bool) {
	return slices.BinarySearchFunc(c.databases, keyOf(name), func(d *Database, key string) int {
		return strings.Compare(d.key, key)
	})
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
	return &Catalog{c.Cache, spliced(c.databases, i, found, d...), c.dropped}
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
		if d.tables.find(t.key) != nil {
			return sqlerr.ErrTableExists.New("Table '%s' already exists", t.name)
		}
		d.tables = d.tables.with(t.key, t)
		return nil
	})
}

func (c *Catalog) withoutTable(t *Table) (*Catalog, error) {
	return c.edit(t.database, func(d *Database) error {
		d.tables = d.tables.with(t.key)
		return nil
	})
}

// tables yields every table of every database.
func (c *Catalog) tables(yield func(*Table) bool) {
	for _, d := range c.databases {
		for t := range d.tables.all {
			if !yield(t) {
				return
			}
		}
	}
}

// mapTables returns a catalog of the same names for other tables, and with none dropped.
func (c *Catalog) mapTables(replace func(*Table) *Table) *Catalog {
	mapped := &Catalog{Cache: new(atomic.Value), databases: make([]*Database, len(c.databases))}
	for i, old := range c.databases {
		d, tables := *old, old.Tables()
		for k, t := range tables {
			tables[k] = replace(t)
		}
		d.tables = newTableList(tables)
		mapped.databases[i] = &d
	}
	return mapped
}

// Diff calls changed for each table that only one of c and old has. It takes little time for what they share.
func (c *Catalog) Diff(old *Catalog, changed func(t *Table, added bool)) {
	for now, was := c.databases, old.databases; len(now)+len(was) > 0; {
		switch {
		case len(was) == 0 || len(now) > 0 && now[0].key < was[0].key:
			now[0].tables.diff(nil, changed)
			now = now[1:]
		case len(now) == 0 || was[0].key < now[0].key:
			tableList(nil).diff(was[0].tables, changed)
			was = was[1:]
		default:
			if now[0] != was[0] {
				now[0].tables.diff(was[0].tables, changed)
			}
			now, was = now[1:], was[1:]
		}
	}
}

// Tables returns the tables in the order of their names, in a new slice.
func (d *Database) Tables() []*Table { return slices.Collect(d.tables.all) }

// Table returns the table of a name, or nil.
func (d *Database) Table(name string) *Table { return d.tables.find(keyOf(name)) }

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

func (c *Catalog) lastTable() (id uint64) {
	for t := range c.tables {
		id = max(id, t.id)
	}
	return id
}
