package catalog

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/store"
)

// constraintRef is a name in a table's constraints that other tables must reckon with. It is in lower case.
type constraintRef struct {
	kind refKind
	name dialect.Name
}

type refKind uint8

const (
	parentTable    refKind = iota // a foreign key refers to the table of that name
	foreignKeyName                // only one table of a database may have such a name
	checkName                     // likewise
)

func parentRef(parent dialect.Name) constraintRef { return constraintRef{parentTable, Lower(parent)} }

func nameRefs(t *schema.Table) (refs []constraintRef) {
	add := func(kind refKind, name string) {
		refs = append(refs, constraintRef{kind, Lower(dialect.Name{Database: t.Database, Name: name})})
	}
	for i := range t.ForeignKeys {
		add(foreignKeyName, t.ForeignKeys[i].Name)
	}
	for i := range t.Checks {
		add(checkName, t.Checks[i].Name)
	}
	return refs
}

// constraintIndex finds the tables that have a constraintRef, without a look at all the others. It follows whichever
// catalog it is asked about, by that one's differences from the last.
type constraintIndex struct {
	mu      sync.Mutex
	catalog *store.Catalog // nil if tables must be built anew
	tables  map[constraintRef]map[*store.Table]bool
}

func (ix *constraintIndex) follow(catalog *store.Catalog) (failed error) {
	last := ix.catalog
	if last == nil {
		last = new(store.Catalog)
		ix.tables = map[constraintRef]map[*store.Table]bool{}
	}
	ix.catalog = nil
	catalog.Diff(last, func(stored *store.Table, added bool) {
		t, err := schema.Of(stored)
		if err != nil {
			failed = cmp.Or(failed, err)
			return
		}
		refs := nameRefs(t)
		for i := range t.ForeignKeys {
			refs = append(refs, parentRef(t.ParentOf(&t.ForeignKeys[i])))
		}
		for _, ref := range refs {
			ix.update(ref, stored, added)
		}
	})
	if failed == nil {
		ix.catalog = catalog
	}
	return failed
}

func (ix *constraintIndex) update(ref constraintRef, t *store.Table, added bool) {
	switch tables := ix.tables[ref]; {
	case added && tables == nil:
		ix.tables[ref] = map[*store.Table]bool{t: true}
	case added:
		tables[t] = true
	default:
		delete(tables, t)
		if len(tables) == 0 {
			delete(ix.tables, ref)
		}
	}
}

func (ix *constraintIndex) find(catalog *store.Catalog, refs []constraintRef) ([]*store.Table, error) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if err := ix.follow(catalog); err != nil {
		return nil, err
	}
	var found []*store.Table
	for _, ref := range refs {
		found = slices.AppendSeq(found, maps.Keys(ix.tables[ref]))
	}
	slices.SortFunc(found, (*store.Table).Compare)
	return slices.Compact(found), nil
}

// eachWith calls f, in the order of their names, for the permanent tables that have any of refs.
func eachWith(catalog *store.Catalog, refs []constraintRef, f func(*schema.Table) error) error {
	if catalog.Cache.Load() == nil {
		catalog.Cache.CompareAndSwap(nil, new(constraintIndex))
	}
	found, err := catalog.Cache.Load().(*constraintIndex).find(catalog, refs)
	if err != nil {
		return err
	}
	for _, stored := range found {
		t, err := schema.Of(stored)
		if err != nil {
			return err
		}
		if err := f(t); err != nil {
			return err
		}
	}
	return nil
}

// EachChild calls f for each table that has a foreign key to parent.
func EachChild(catalog *store.Catalog, parent dialect.Name, f func(*schema.Table) error) error {
	return eachWith(catalog, []constraintRef{parentRef(parent)}, f)
}

// EachRelated calls f for each table that has a foreign key to t, or a constraint with the name of one of t's.
func EachRelated(catalog *store.Catalog, t *schema.Table, f func(*schema.Table) error) error {
	return eachWith(catalog, append(nameRefs(t), parentRef(t.FullName())), f)
}

// EachReference calls f for each foreign key that names parent.
func EachReference(catalog *store.Catalog, parent dialect.Name, f func(*schema.Table, *schema.ForeignKey) error) error {
	return EachChild(catalog, parent, func(child *schema.Table) error {
		for i := range child.ForeignKeys {
			key := &child.ForeignKeys[i]
			if Lower(child.ParentOf(key)) != Lower(parent) {
				continue
			}
			if err := f(child, key); err != nil {
				return err
			}
		}
		return nil
	})
}
