package catalog

import (
	"maps"
	"slices"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/store"
)

// Temporaries is a session's temporary tables; nil has none. A change makes a new one, so its address can key plans.
type Temporaries struct{ tables map[dialect.Name]*store.Table }

// Find returns the table of a full name, or nil.
func (t *Temporaries) Find(name dialect.Name) *store.Table {
	if t == nil {
		return nil
	}
	return t.tables[Lower(name)]
}

// All returns the tables, in no order.
func (t *Temporaries) All() []*store.Table {
	if t == nil {
		return nil
	}
	return slices.Collect(maps.Values(t.tables))
}

// With returns the set in which name means table, or nothing if table is nil.
func (t *Temporaries) With(name dialect.Name, table *store.Table) *Temporaries {
	tables := map[dialect.Name]*store.Table{}
	if t != nil {
		maps.Copy(tables, t.tables)
	}
	if table == nil {
		delete(tables, Lower(name))
	} else {
		tables[Lower(name)] = table
	}
	if len(tables) == 0 {
		return nil
	}
	return &Temporaries{tables}
}
