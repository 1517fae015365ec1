package dml

import (
	"errors"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// RowWriter is the one way by which rows get into a table: conversion, defaults, AUTO_INCREMENT, generated columns,
// checks, triggers and keys. It serves one statement.
type RowWriter struct {
	run *compile.Run
	*Target
	stored *store.Writer // nil while rows go to a loader alone

	ignore     bool                        // IGNORE: a row that breaks a constraint is skipped
	strict     bool                        // a value that does not fit is an error
	strictNull bool                        // so is NULL in a NOT NULL column
	Number     int64                       // of the row in hand, from 1
	cascade    int                         // how many foreign keys away from the statement's table we are
	origin     *RowWriter                  // whose change cascaded to this one
	unset      []int                       // columns without a default, of which a trigger must set each
	leaving    []types.Value               // the row whose children are being followed
	replacing  []types.Value               // the row that REPLACE stores, which takes over the children of its own keys
	updating   bool                        // the change in hand is an update
	related    map[*store.Table]*RowWriter // the writers of the child tables to which it has cascaded
	ids        autoIncrement

	onlyAdds     bool // the statement changes no row that is there
	knownParents parentSet
}

// NewRowWriter returns a writer that converts and checks rows, but has no table to store them in.
func NewRowWriter(r *compile.Run, t *Target, ignore bool) *RowWriter {
	r.SetStrict(ignore)
	w := spareWriters.Get().(*RowWriter)
	w.run = r
	w.Target = t
	w.ignore = ignore
	w.strict = r.Strict
	w.strictNull = r.Strict
	return w
}

// spareWriters spares a statement of one row an allocation.
var spareWriters = sync.Pool{New: func() any { return new(RowWriter) }}

// release lets another statement use w's memory. Calling it is optional.
func (w *RowWriter) release() {
	*w = RowWriter{}
	spareWriters.Put(w)
}

// openWriter takes the table's write intention.
func openWriter(r *compile.Run, t *Target, ignore bool) (*RowWriter, error) {
	s := r.Session
	if err := s.CheckWritable(); err != nil {
		return nil, err
	}
	if slices.Contains(r.Runner().Firing, t.Stored.ID()) {
		return nil, sqlerr.ErrTableInUseByCaller.New("Can't update table '%s' in stored function/trigger because "+
			"it is already used by statement which invoked this stored function/trigger.", t.Name)
	}
	stored, err := s.Tx().Writer(r.Ctx, t.Stored)
	if err != nil {
		return nil, err
	}
	w := NewRowWriter(r, t, ignore)
	w.stored = stored
	return w, nil
}

// complete makes a new row, which has its values and defaults, ready to be stored.
func (w *RowWriter) complete(row []types.Value) error {
	if err := w.run.Ctx.Err(); err != nil {
		return err
	}
	if w.triggers[beforeInsert] != nil {
		if w.auto >= 0 && row[w.auto].IsNull() && !w.run.Settings.Mode.NoAutoValueOnZero {
			row[w.auto] = types.IntValue(0)
		}
		if err := w.generate(row); err != nil {
			return err
		}
		if err := w.fire(beforeInsert, nil, row); err != nil {
			return err
		}
		if len(w.unset) > 0 && w.strict {
			return sqlerr.NoDefault(w.Columns[w.unset[0]].Name)
		}
		w.unset = w.unset[:0]
	}
	if w.auto >= 0 {
		row[w.auto] = w.ids.fill(w, row[w.auto])
	}
	return w.Validate(row)
}

// fire runs the triggers of one moment. Meanwhile no statement of theirs may write this table.
func (w *RowWriter) fire(when moment, oldRow, newRow []types.Value) error {
	if w.triggers[when] == nil {
		return nil
	}
	return w.run.Fire(w.Stored, func() error {
		for _, trigger := range w.triggers[when] {
			if err := trigger.Fire(w.run, oldRow, newRow, &w.unset); err != nil {
				return &triggerError{err}
			}
		}
		return nil
	})
}

// triggerError is a trigger's failure, which IGNORE does not excuse.
type triggerError struct{ error }

func (e *triggerError) Unwrap() error { return e.error }

// isIgnorable reports whether IGNORE skips the row that gave an error.
func isIgnorable(err error) bool {
	switch sqlerr.CodeOf(err) {
	case sqlerr.ErrDupEntry, sqlerr.ErrCheckViolated, sqlerr.ErrViewCheckFailed,
		sqlerr.ErrRowIsReferenced, sqlerr.ErrNoReferencedRow:
		_, inTrigger := errors.AsType[*triggerError](err)
		return !inTrigger
	}
	return false
}

// attempt makes one row's change, and reports whether it was made. Under IGNORE, a broken constraint undoes it.
func (w *RowWriter) attempt(change func() error) (done bool, err error) {
	if !w.ignore {
		err = change()
		return err == nil, err
	}
	mark := w.run.Session.Tx().Savepoint()
	defer w.run.Session.Tx().Release(mark)
	err = change()
	if isIgnorable(err) {
		w.run.Session.Tx().RollbackTo(mark)
		w.run.Session.Warn(session.LevelWarning, err)
		return false, nil
	}
	return err == nil, err
}

// insert stores a complete row.
func (w *RowWriter) insert(row []types.Value) error {
	if _, err := w.stored.Insert(row); err != nil {
		return w.firstFault(err, nil, row)
	}
	if err := w.checkParents(nil, row); err != nil {
		return err
	}
	if w.auto >= 0 {
		w.ids.used(row[w.auto])
	}
	return w.fire(afterInsert, nil, row)
}

// update replaces a locked row, and reports whether that changed it. assigned says which columns the statement set.
func (w *RowWriter) update(id store.RowID, old, row []types.Value, assigned []bool) (changed bool, err error) {
	if err := w.generate(row); err != nil {
		return false, err
	}
	if err := w.fire(beforeUpdate, old, row); err != nil {
		return false, err
	}
	changed = !slices.Equal(old, row)
	if changed {
		for i := range w.Columns {
			if c := &w.Columns[i]; c.UpdateNow && !assigned[i] && row[i] == old[i] {
				row[i] = w.run.Now(c.Type)
			}
		}
		if err := w.Validate(row); err != nil {
			return false, err
		}
		if err := w.overwrite(id, old, row); err != nil {
			return false, err
		}
	}
	return changed, w.fire(afterUpdate, old, row)
}

// overwrite is the part of update that a cascade does too.
func (w *RowWriter) overwrite(id store.RowID, old, row []types.Value) error {
	if err := w.stored.Update(id, row); err != nil {
		return w.firstFault(err, old, row)
	}
	if w.auto >= 0 && row[w.auto] != old[w.auto] {
		w.ids.observe(w, row[w.auto])
	}
	if err := w.checkParents(old, row); err != nil {
		return err
	}
	return w.followChildren(old, row)
}

// delete removes a locked row.
func (w *RowWriter) delete(id store.RowID, old []types.Value) error {
	if err := w.fire(beforeDelete, old, nil); err != nil {
		return err
	}
	if err := w.remove(id, old); err != nil {
		return err
	}
	return w.fire(afterDelete, old, nil)
}

// remove is the part of delete that a cascade does too.
func (w *RowWriter) remove(id store.RowID, old []types.Value) error {
	if err := w.stored.Delete(id); err != nil {
		return err
	}
	return w.followChildren(old, nil)
}

// replace stores a complete row in place of all that share a unique key with it, and returns MySQL's count.
func (w *RowWriter) replace(row []types.Value) (affected int64, err error) {
	affected, w.replacing = 1, row
	for {
		id, old, err := w.stored.Conflict(row)
		if err != nil {
			return 0, err
		}
		if old == nil {
			return affected, w.insert(row)
		}
		if err := w.delete(id, old); err != nil {
			return 0, err
		}
		// MySQL overwrites the row that its last unique key meets, and does not count that if nothing changes.
		if !slices.Equal(old, row) || !w.replacesInPlace() {
			affected++
		}
	}
}

// replacesInPlace reports whether MySQL's REPLACE would overwrite a row, and not delete it and insert another.
func (w *RowWriter) replacesInPlace() bool {
	severalUniqueKeys := len(w.Indexes) > 1 && w.Indexes[1].IsUnique()
	return !severalUniqueKeys && !w.hasTrigger("delete") && !w.isReferenced()
}

// result returns the result of a statement that inserts.
func (w *RowWriter) result(affected int64) *compile.Result {
	s, result := w.run.Session, &compile.Result{Affected: affected}
	switch {
	case w.ids.first != 0:
		result.InsertID = int64(w.ids.first)
		s.Info.LastInsertId.Store(result.InsertID)
	case s.InsertIDSet:
		result.InsertID = s.Info.LastInsertId.Load()
	case affected > 0:
		result.InsertID = int64(w.ids.last)
	}
	return result
}
