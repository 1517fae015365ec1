package dml

import (
	"slices"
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

type keyEnd struct {
	table   *schema.Table // nil for a parent that does not exist, or does not fit
	columns []int
	index   int
	target  func() (*Target, error)
}

const maxCascade = 15

var errCascadeDepth = sqlerr.ErrFKDepthExceeded.New("Foreign key cascade delete/update exceeds max depth of %d.",
	maxCascade)

func newKeyEnd(in *store.Catalog, t *schema.Table, columns []string) keyEnd {
	index := t.IndexOn(columns)
	if index == nil {
		return keyEnd{}
	}
	return keyEnd{
		t, t.Positions(columns), index.Position, sync.OnceValues(func() (*Target, error) {
			return NewTarget(in, t)
		}),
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

func keysOf(in *store.Catalog, t *schema.Table) (keys []*foreignKey, err error) {
	keys = make([]*foreignKey, len(t.ForeignKeys))
	for i := range keys {
		if keys[i], err = resolveKey(in, t, &t.ForeignKeys[i]); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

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

func (fk *foreignKey) isReferenced() error {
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
	err = locker.Find(e.index, key, store.Shared, func(store.RowID, []types.Value) (bool, error) {
		found = true
		return false, nil
	})
	return found, err
}

// checkParents checks the references that row has and old, which may be nil, had not.
func (w *RowWriter) checkParents(old, row []types.Value) error {
	if len(w.ForeignKeys) == 0 || !w.run.Settings.ForeignKeyChecks {
		return nil
	}
	keys, err := w.parents()
	if err != nil {
		return err
	}
	for _, fk := range keys {
		if key := fk.child.keyOf(row); key != nil && !slices.Equal(key, fk.child.keyOf(old)) {
			found, err := fk.parent.exists(w.run, key)
			if err != nil {
				return err
			}
			if !found {
				return NoParent(fk.child.table, fk.declared)
			}
		}
	}
	return nil
}

func (t *Target) isReferenced() bool {
	keys, _ := t.children() // a delete has met the error, if there is one
	return len(keys) > 0
}

// followChildren does what the keys to this table say, now that old has become row, or is gone if row is nil.
func (w *RowWriter) followChildren(old, row []types.Value) error {
	if !w.run.Settings.ForeignKeyChecks {
		return nil
	}
	keys, err := w.children()
	w.updating, w.leaving = row != nil, old
	for i := 0; i < len(keys) && err == nil; i++ {
		fk := keys[i]
		key, action := fk.parent.keyOf(old), fk.declared.OnUpdate
		if row == nil {
			action = fk.declared.OnDelete
		}
		switch {
		case key == nil || slices.Equal(key, fk.parent.keyOf(row)):
		case action == "CASCADE" || action == "SET NULL":
			err = w.cascadeTo(fk, key, row, action == "SET NULL")
		default:
			var found bool
			found, err = fk.child.exists(w.run, key)
			if found {
				err = fk.isReferenced()
			}
		}
	}
	return err
}

// cascadeTo changes the children that have key. As in InnoDB, their triggers do not fire.
func (w *RowWriter) cascadeTo(fk *foreignKey, key, parent []types.Value, setNull bool) error {
	t, err := fk.child.target()
	if err != nil {
		return err
	}
	child := w.related[t.Stored]
	if child == nil {
		child = &RowWriter{
			run: w.run, Target: t, strict: true, strictNull: true, Number: 1, cascade: w.cascade + 1, origin: w,
		}
		if child.stored, err = w.run.Session.Tx().Writer(w.run.Ctx, t.Stored); err != nil {
			return err
		}
		if w.related == nil {
			w.related = map[*store.Table]*RowWriter{}
		}
		w.related[t.Stored] = child
	}
	// within one table, MySQL still finds the rows that began it
	for from := w; child.cascade >= maxCascade && from != nil; from = from.origin {
		if from.Stored == t.Stored && w.Stored == t.Stored && slices.Equal(key, fk.child.keyOf(from.leaving)) {
			return errCascadeDepth
		}
	}
	return child.stored.Find(fk.child.index, key, store.Exclusive,
		func(id store.RowID, old []types.Value) (bool, error) {
			if child.cascade >= maxCascade {
				return false, errCascadeDepth
			}
			if parent == nil && !setNull {
				return true, child.remove(id, old)
			}
			for from := w; from != nil; from = from.origin { // as in InnoDB, an update may not come back to its table
				if from.updating && from.Stored == t.Stored {
					return false, fk.isReferenced()
				}
			}
			row := slices.Clone(old)
			for k, i := range fk.child.columns {
				row[i] = types.Value{}
				if !setNull {
					from := fk.parent.columns[k]
					v := w.run.Settings.FromRow(parent[from], w.Columns[from].Type)
					if v.Type.IsLabelled() { // such keys match by position
						v.Type = types.BigUint
					}
					if child.Set(row, i, v) != nil {
						return false, fk.isReferenced()
					}
				}
			}
			if err := child.Validate(row); err != nil {
				return false, err
			}
			return true, child.overwrite(id, old, row)
		})
}
