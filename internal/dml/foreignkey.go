package dml

import (
	"strings"
	"sync"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// foreignKey is a foreign key with its tables and indexes. Both ends are probed by locking reads of the latest commit,
// so the key holds between concurrent transactions.
type foreignKey struct {
	declared      *schema.ForeignKey
	child, parent keyEnd
}

// keyEnd is the child's or the parent's side of a foreign key.
type keyEnd struct {
	table   *schema.Table // nil for a parent that does not exist, or does not fit
	columns []int
	index   int
	target  func() (*Target, error)
}

func newKeyEnd(in *store.Catalog, t *schema.Table, columns []string) keyEnd {
	index := t.IndexOn(columns)
	if index == nil {
		return keyEnd{}
	}
	return keyEnd{
		table:   t,
		columns: t.Positions(columns),
		index:   index.Position,
		target:  sync.OnceValues(func() (*Target, error) { return NewTarget(in, t) }),
	}
}

func resolveKey(in *store.Catalog, child *schema.Table, key *schema.ForeignKey) (*foreignKey, error) {
	fk := &foreignKey{declared: key, child: newKeyEnd(in, child, key.Columns)}
	if stored := catalog.Stored(in, child.ParentOf(key)); stored != nil {
		parent, err := schema.Of(stored)
		if err != nil {
			return nil, err
		}
		if child.CheckForeignKey(key, parent) == nil && child.CanMatch(key, parent) {
			fk.parent = newKeyEnd(in, parent, key.ParentColumns)
		}
	}
	return fk, nil
}

// keysOf returns the foreign keys of which t is the child.
func keysOf(in *store.Catalog, t *schema.Table) (keys []*foreignKey, err error) {
	keys = make([]*foreignKey, len(t.ForeignKeys))
	for i := range keys {
		if keys[i], err = resolveKey(in, t, &t.ForeignKeys[i]); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// keysTo returns the foreign keys of which t is the parent.
func keysTo(in *store.Catalog, t *schema.Table) (keys []*foreignKey, err error) {
	if t.Temporary {
		return nil, nil
	}
	err = catalog.EachReference(in, dialect.Name{Database: t.Database, Name: t.Name},
		func(child *schema.Table, key *schema.ForeignKey) error {
			fk, err := resolveKey(in, child, key)
			if err == nil && fk.parent.table != nil {
				keys = append(keys, fk)
			}
			return err
		})
	return keys, err
}

// keyOf returns the end's columns of row, or nil if there is no row or one of them is NULL.
func (e *keyEnd) keyOf(row []types.Value) (key []types.Value) {
	for _, i := range e.columns {
		if row == nil || row[i].IsNull() {
			return nil
		}
		key = append(key, row[i])
	}
	return key
}

// NoParent is the error for a row of child that breaks a key.
func NoParent(child *schema.Table, key *schema.ForeignKey) error {
	return violation(sqlerr.ErrNoReferencedRow, "add or update a child", child, key)
}

func (fk *foreignKey) referencedError() error {
	return violation(sqlerr.ErrRowIsReferenced, "delete or update a parent", fk.child.table, fk.declared)
}

func violation(code sqlerr.Code, what string, child *schema.Table, key *schema.ForeignKey) error {
	return code.New("Cannot %s row: a foreign key constraint fails (%s.%s, %s)",
		what, dialect.QuoteName(child.Database), dialect.QuoteName(child.Name), key)
}

// exists reports whether a row has key at this end, and locks it against change.
func (e *keyEnd) exists(r *compile.Run, key []types.Value) (found bool, err error) {
	if e.table == nil {
		return false, nil
	}
	locker, err := r.Session.Tx().Locker(r.Ctx, e.table.Stored)
	if err != nil {
		return false, err
	}
	first := func(store.RowID, []types.Value) (more bool, err error) {
		found = true
		return false, nil
	}
	if err := locker.Find(e.index, key, store.Shared, first); found || err != nil {
		return found, err
	}
	// Find waits for an uncommitted row only if the key is a whole unique one.
	if err := locker.AwaitInserts(e.index, key); err != nil {
		return false, err
	}
	err = locker.Find(e.index, key, store.Shared, first)
	return found, err
}

func (w *RowWriter) checksParents() bool {
	return len(w.ForeignKeys) > 0 && w.run.Settings.ForeignKeyChecks
}

// checkParents checks the references that row has and old, which may be nil, had not.
func (w *RowWriter) checkParents(old, row []types.Value) error {
	if !w.checksParents() {
		return nil
	}
	keys, err := w.parents()
	if err != nil {
		return err
	}
	for _, fk := range keys {
		if !fk.child.gainsKey(old, row) || w.knownParents.has(fk, row) {
			continue
		}
		found, err := fk.parent.exists(w.run, fk.child.keyOf(row))
		if err != nil {
			return err
		}
		if !found {
			return NoParent(fk.child.table, fk.declared)
		}
		if w.Number > rowsBeforeRemembering && w.keepsParents() {
			w.knownParents.add(fk, row)
		}
	}
	return nil
}

// gainsKey reports whether row has a key without a NULL at this end, and old, which may be nil, has another.
func (e *keyEnd) gainsKey(old, row []types.Value) bool {
	differs := old == nil
	for _, i := range e.columns {
		if row[i].IsNull() {
			return false
		}
		differs = differs || old[i] != row[i]
	}
	return differs
}

// keepsParents reports whether nothing that the statement does can take away a parent that it has found and locked.
func (w *RowWriter) keepsParents() bool {
	return w.triggers == nil && w.onlyAdds
}

// parentSet is the parents that a statement of many rows has found, by keys of one column.
type parentSet map[parentKey]struct{}

type parentKey struct {
	of    *foreignKey
	value types.Value
}

const (
	rowsBeforeRemembering = 16
	maxKnownParents       = 1 << 17
)

func (s parentSet) has(fk *foreignKey, row []types.Value) bool {
	_, found := s[parentKey{fk, row[fk.child.columns[0]]}]
	return found
}

func (s *parentSet) add(fk *foreignKey, row []types.Value) {
	if *s == nil || len(*s) == maxKnownParents {
		*s = parentSet{}
	}
	if len(fk.child.columns) > 1 {
		return
	}
	v := row[fk.child.columns[0]]
	if v.Class() == types.Bytes {
		v = types.StringValue(strings.Clone(v.Str())) // lest it keep its whole batch
	}
	(*s)[parentKey{fk, v}] = struct{}{}
}

func (t *Target) isReferenced() bool {
	keys, _ := t.children() // a delete has met the error, if there is one
	return len(keys) > 0
}
