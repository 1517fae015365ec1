package dml

import (
	"slices"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// maxCascade is InnoDB's limit on the depth of a cascade.
const maxCascade = 15

var errCascadeDepth = sqlerr.ErrFKDepthExceeded.New(
	"Foreign key cascade delete/update exceeds max depth of %d.", maxCascade)

// followChildren does what the keys to this table say, now that old has become row, or is gone if row is nil.
func (w *RowWriter) followChildren(old, row []types.Value) error {
	if !w.run.Settings.ForeignKeyChecks {
		return nil
	}
	keys, err := w.children()
	if err != nil {
		return err
	}
	w.updating, w.leaving = row != nil, old
	for _, fk := range keys {
		key := fk.parent.keyOf(old)
		if key == nil || slices.Equal(key, fk.parent.keyOf(row)) || slices.Equal(key, fk.parent.keyOf(w.replacing)) {
			continue
		}
		action := fk.declared.OnUpdate
		if row == nil {
			action = fk.declared.OnDelete
		}
		if action == "CASCADE" || action == "SET NULL" {
			err = w.cascadeTo(fk, key, row, action == "SET NULL")
		} else {
			err = w.restrict(fk, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// firstFault returns the error of a row that could not be stored: MySQL checks foreign keys before unique ones.
func (w *RowWriter) firstFault(stored error, old, row []types.Value) error {
	if sqlerr.CodeOf(stored) != sqlerr.ErrDupEntry || !w.run.Settings.ForeignKeyChecks {
		return stored
	}
	if err := w.checkParents(old, row); err != nil {
		return err
	}
	keys, _ := w.children() // without them, the duplicate is the fault
	for _, fk := range keys {
		key, action := fk.parent.keyOf(old), fk.declared.OnUpdate
		if key == nil || slices.Equal(key, fk.parent.keyOf(row)) || action == "CASCADE" || action == "SET NULL" {
			continue
		}
		if err := w.restrict(fk, key); err != nil {
			return err
		}
	}
	return stored
}

// restrict fails if a child has key.
func (w *RowWriter) restrict(fk *foreignKey, key []types.Value) error {
	found, err := fk.child.exists(w.run, key)
	if found {
		return fk.referencedError()
	}
	return err
}

// cascadeTo changes the children that have key, whose parent has become the given row, or nil. As in InnoDB, their
// triggers do not fire.
func (w *RowWriter) cascadeTo(fk *foreignKey, key, parent []types.Value, setNull bool) error {
	child, err := w.childWriter(fk)
	if err != nil {
		return err
	}
	tooDeep := child.cascade >= maxCascade
	if tooDeep && child.Stored == w.Stored && w.hasLeavingChild(fk, key) {
		return errCascadeDepth
	}
	change := func(id store.RowID, old []types.Value) (more bool, err error) {
		switch {
		case tooDeep:
			return false, errCascadeDepth
		case parent == nil && !setNull:
			return true, child.remove(id, old)
		case w.isUpdating(child.Stored): // as in InnoDB, an update may not come back to its table
			return false, fk.referencedError()
		}
		row := slices.Clone(old)
		for k, i := range fk.child.columns {
			if setNull {
				row[i] = types.Value{}
				continue
			}
			if err := child.Set(row, i, w.keyValue(parent, fk.parent.columns[k])); err != nil {
				return false, fk.referencedError()
			}
		}
		if err := child.Validate(row); err != nil {
			return false, err
		}
		return true, child.overwrite(id, old, row)
	}
	return child.stored.Find(fk.child.index, key, store.Exclusive, change)
}

// childWriter returns the writer of a key's child table, which it opens the first time.
func (w *RowWriter) childWriter(fk *foreignKey) (*RowWriter, error) {
	t, err := fk.child.target()
	if err != nil {
		return nil, err
	}
	if child := w.related[t.Stored]; child != nil {
		return child, nil
	}
	stored, err := w.run.Session.Tx().Writer(w.run.Ctx, t.Stored)
	if err != nil {
		return nil, err
	}
	child := &RowWriter{
		run:        w.run,
		Target:     t,
		stored:     stored,
		strict:     true,
		strictNull: true,
		Number:     1,
		cascade:    w.cascade + 1,
		origin:     w,
	}
	if w.related == nil {
		w.related = map[*store.Table]*RowWriter{}
	}
	w.related[t.Stored] = child
	return child, nil
}

// hasLeavingChild reports whether a row of w's table that led to this cascade has key as a child. The store has let
// go of such a row, but MySQL still finds it.
func (w *RowWriter) hasLeavingChild(fk *foreignKey, key []types.Value) bool {
	for from := w; from != nil; from = from.origin {
		if from.Stored == w.Stored && slices.Equal(key, fk.child.keyOf(from.leaving)) {
			return true
		}
	}
	return false
}

// isUpdating reports whether an update of the table led to this cascade.
func (w *RowWriter) isUpdating(table *store.Table) bool {
	for from := w; from != nil; from = from.origin {
		if from.updating && from.Stored == table {
			return true
		}
	}
	return false
}

// keyValue returns column i of a parent's row, as its children are to get it.
func (w *RowWriter) keyValue(row []types.Value, i int) types.Typed {
	v := row[i].As(w.run.Settings.Shown(w.Columns[i].Type))
	if v.Type.IsLabelled() { // keys of ENUM and SET match by position
		v.Type = types.BigUint
	}
	return v
}
