package backend

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/store"
)

// tie is a name in a table's definition that other tables must reckon with. It is in lower case.
type tie struct {
	kind tieKind
	name dialect.Name
}

type tieKind uint8

const (
	toParent tieKind = iota // a foreign key refers to the table of that name
	keyName                 // a foreign key has it
	checkName
)

// constraintNames returns the ties that only one table of a database may have.
func constraintNames(t *schema.Table) (ties []tie) {
	for i := range t.ForeignKeys {
		ties = append(ties, tie{keyName, lowerName(dialect.Name{Database: t.Database, Name: t.ForeignKeys[i].Name})})
	}
	for i := range t.Checks {
		ties = append(ties, tie{checkName, lowerName(dialect.Name{Database: t.Database, Name: t.Checks[i].Name})})
	}
	return ties
}

func parentTie(parent dialect.Name) tie { return tie{toParent, lowerName(parent)} }

// tieIndex finds the tables that have a tie, without a look at all the others. It follows whichever catalog it is
// asked about, by that one's differences from the last.
type tieIndex struct {
	mu      sync.Mutex
	catalog *store.Catalog
	tables  map[tie]map[*store.Table]bool
}

func (ix *tieIndex) follow(catalog *store.Catalog) (failed error) {
	last := ix.catalog
	ix.catalog = nil
	if last == nil {
		last = new(store.Catalog)
		ix.tables = map[tie]map[*store.Table]bool{}
	}
	catalog.Diff(last, func(stored *store.Table, added bool) {
		t, err := schema.Of(stored)
		failed = cmp.Or(failed, err)
		if err != nil {
			return
		}
		ties := constraintNames(t)
		for i := range t.ForeignKeys {
			ties = append(ties, parentTie(t.ParentOf(&t.ForeignKeys[i])))
		}
		for _, each := range ties {
			switch tables := ix.tables[each]; {
			case added && tables == nil:
				ix.tables[each] = map[*store.Table]bool{stored: true}
			case added:
				tables[stored] = true
			default:
				delete(tables, stored)
				if len(tables) == 0 {
					delete(ix.tables, each)
				}
			}
		}
	})
	if failed == nil {
		ix.catalog = catalog
	}
	return failed
}

func (ix *tieIndex) find(catalog *store.Catalog, ties []tie) ([]*store.Table, error) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if err := ix.follow(catalog); err != nil {
		return nil, err
	}
	var found []*store.Table
	for _, each := range ties {
		found = slices.AppendSeq(found, maps.Keys(ix.tables[each]))
	}
	slices.SortFunc(found, (*store.Table).Compare)
	return slices.Compact(found), nil
}

// eachTied calls f, in the order of their names, for the permanent tables that have any of some ties.
func eachTied(catalog *store.Catalog, ties []tie, f func(*schema.Table) error) error {
	if catalog.Cache.Load() == nil {
		catalog.Cache.CompareAndSwap(nil, new(tieIndex))
	}
	found, err := catalog.Cache.Load().(*tieIndex).find(catalog, ties)
	for i := 0; i < len(found) && err == nil; i++ {
		var t *schema.Table
		if t, err = schema.Of(found[i]); err == nil {
			err = f(t)
		}
	}
	return err
}
