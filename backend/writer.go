package backend

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// rowWriter is the one way by which rows get into a table: conversion, defaults, AUTO_INCREMENT, generated columns,
// checks, triggers and keys. It serves one statement.
type rowWriter struct {
	x *execution
	*target
	stored *store.Writer // nil while rows go to a loader alone

	ignore     bool          // IGNORE: a row that breaks a constraint is skipped
	strict     bool          // a value that does not fit is an error
	strictNull bool          // so is NULL in a NOT NULL column
	number     int64         // of the row in hand, from 1
	cascade    int           // how many foreign keys away from the statement's table we are
	origin     *rowWriter    // whose change cascaded to this one
	awaited    []int         // columns without a default, of which a trigger must set each
	leaving    []types.Value // the row whose children are being followed
	updating   bool          // the change in hand is an update
	related    map[*store.Table]*rowWriter
	ids        autoIncrement
}

func (x *execution) newRowWriter(t *target, ignore bool) rowWriter {
	x.setStrictness(ignore)
	return rowWriter{x: x, target: t, ignore: ignore, strict: x.strict, strictNull: x.strict}
}

// openWriter takes the table's write intention.
func (x *execution) openWriter(t *target, ignore bool) (*rowWriter, error) {
	if err := x.checkWritable(); err != nil {
		return nil, err
	}
	if slices.Contains(x.writing, t.Stored.ID()) {
		return nil, sqlerr.ErrTableInUseByCaller.New(
			"Can't update table '%s' in stored function/trigger because it is already used by statement which "+
				"invoked this stored function/trigger.", t.Name)
	}
	stored, err := x.begun().Writer(x.ctx, t.Stored)
	if err == nil {
		err = x.engine.tableLocks.mayWrite(x, t.Table)
	}
	w := &x.writer
	if w.x != nil {
		w = new(rowWriter)
	}
	*w = x.newRowWriter(t, ignore)
	w.stored = stored
	return w, err
}

// set converts v, and puts it in column i of row.
func (w *rowWriter) set(row []types.Value, i int, v types.Typed) (err error) {
	c := &w.Columns[i]
	if c.Type.HasDate() {
		v = w.x.settings.forRow(v, &c.Type)
	}
	row[i], err = w.x.convert(v, c.Type, c.Name, w.number, w.strict)
	if err != nil || !c.IsNarrower() || row[i].IsNull() {
		return err
	}
	if c.Type.Kind == types.Geometry {
		return checkGeometry(c, []byte(row[i].Str()[:9]))
	}
	narrowed, inRange := c.Narrow(row[i])
	row[i] = narrowed
	if inRange {
		return nil
	}
	err = types.OutOfRange.Error(c.Type, "", c.Name, w.number)
	if w.strict {
		return err
	}
	w.x.warn("Warning", err)
	return nil
}

// checkGeometry checks the SRID and the shape with which a geometry begins.
func checkGeometry(c *schema.Column, head []byte) error {
	if srid := binary.LittleEndian.Uint32(head); c.SRID != nil && *c.SRID != srid {
		return sqlerr.ErrWrongSRIDForColumn.New("The SRID of the geometry does not match the SRID of the column "+
			"'%s'. The SRID of the geometry is %d, but the SRID of the column is %d.", c.Name, srid, *c.SRID)
	}
	shape := int(head[5] | head[8])
	want := slices.Index(geometryNames, c.Declared)
	if want > 0 && shape != want && (c.Declared != "geomcollection" || shape < 4) {
		return types.Invalid.Error(c.Type, "", c.Name, 0)
	}
	return nil
}

func (w *rowWriter) compute(row []types.Value, i int, e *scalar) error {
	v, err := e.evalFor(w.x, w.Columns[i].Type)
	if err != nil {
		return err
	}
	return w.set(row, i, v)
}

// setDefault puts column i's default in row. A generated column gets its value later.
func (w *rowWriter) setDefault(row []types.Value, i int) error {
	switch c := &w.Columns[i]; {
	case c.DefaultExpr != nil:
		defer w.x.setRow(w.x.setRow(row))
		return w.compute(row, i, w.computed[i])
	case c.DefaultNow:
		row[i] = w.x.now(c.Type)
	case !c.Default.IsNull() || c.Nullable && !c.NoDefault || c.AutoIncrement || c.Generated != nil:
		row[i] = c.Default
	case c.Type.Kind == types.Enum:
		row[i] = schema.Zero(c.Type)
	case w.triggers[moment{"before", "insert"}] != nil: // it may yet give one
		row[i], w.awaited = types.Value{}, append(w.awaited, i)
	case w.strict:
		return noDefault(c.Name)
	default:
		w.x.warn("Warning", noDefault(c.Name))
		row[i] = schema.Zero(c.Type)
	}
	return nil
}

// setRow makes row the one that scalars read, and returns the one before.
func (x *execution) setRow(row []types.Value) []types.Value {
	row, x.row = x.row, row
	return row
}

// setDefaults fills in the columns that were not given: constants first, as expressions may read them.
func (w *rowWriter) setDefaults(row []types.Value, given []bool) error {
	for _, expressions := range [...]bool{false, true} {
		for i := range row {
			if !given[i] && expressions == (w.Columns[i].DefaultExpr != nil) {
				if err := w.setDefault(row, i); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (w *rowWriter) generate(row []types.Value) error {
	defer w.x.setRow(w.x.setRow(row))
	for i, e := range w.computed {
		if e != nil && w.Columns[i].Generated != nil {
			if err := w.compute(row, i, e); err != nil {
				return err
			}
		}
	}
	return nil
}

// notNull returns what stands for NULL in a column that may not have it.
func (w *rowWriter) notNull(c *schema.Column) (types.Value, error) {
	err := sqlerr.ErrBadNull.New("Column '%s' cannot be null", c.Name)
	if w.strictNull {
		return types.Value{}, err
	}
	w.x.warn("Warning", err)
	return schema.Zero(c.Type), nil
}

// validate computes the generated columns of a row that is otherwise final, and checks it.
func (w *rowWriter) validate(row []types.Value) (err error) {
	if err := w.generate(row); err != nil {
		return err
	}
	for i := range row {
		if row[i].IsNull() && !w.Columns[i].Nullable {
			if row[i], err = w.notNull(&w.Columns[i]); err != nil {
				return err
			}
		}
	}
	return w.runChecks(row)
}

func (w *rowWriter) runChecks(row []types.Value) error {
	defer w.x.setRow(w.x.setRow(row))
	for _, c := range w.checks {
		v, err := c.test.eval(w.x)
		if err != nil {
			return err
		}
		if v.Value == types.IntValue(0) && c.ofView {
			return sqlerr.ErrViewCheckFailed.New("CHECK OPTION failed '%s'", c.name)
		}
		if v.Value == types.IntValue(0) {
			return sqlerr.ErrCheckViolated.New("Check constraint '%s' is violated.", c.name)
		}
	}
	return nil
}

// complete makes a new row, which has its values and defaults, ready to be stored.
func (w *rowWriter) complete(row []types.Value) error {
	if err := w.x.ctx.Err(); err != nil {
		return err
	}
	if w.triggers[moment{"before", "insert"}] != nil {
		if w.auto >= 0 && row[w.auto].IsNull() && !w.x.settings.mode.zeroIsValue {
			row[w.auto] = types.IntValue(0)
		}
		if err := w.generate(row); err != nil {
			return err
		}
		if err := w.fire(moment{"before", "insert"}, nil, row); err != nil {
			return err
		}
		if len(w.awaited) > 0 && w.strict {
			return noDefault(w.Columns[w.awaited[0]].Name)
		}
		w.awaited = w.awaited[:0]
	}
	if w.auto >= 0 {
		row[w.auto] = w.ids.fill(w, row[w.auto])
	}
	return w.validate(row)
}

func (w *rowWriter) fire(when moment, oldRow, newRow []types.Value) error {
	if w.triggers == nil {
		return nil
	}
	x := w.x
	x.writing = append(x.writing, w.Stored.ID())
	defer func() { x.writing = x.writing[:len(x.writing)-1] }()
	for _, trigger := range w.triggers[when] {
		if err := trigger.run(x, &frame{oldRow: oldRow, newRow: newRow, awaited: &w.awaited}); err != nil {
			return &triggerError{err}
		}
	}
	return nil
}

// triggerError is a trigger's failure, which IGNORE does not excuse.
type triggerError struct{ error }

func (e *triggerError) Unwrap() error { return e.error }

// attempt makes one row's change, and reports whether it was made. Under IGNORE, a broken constraint undoes it.
func (w *rowWriter) attempt(change func() error) (done bool, err error) {
	if !w.ignore {
		err = change()
		return err == nil, err
	}
	mark := w.x.tx.Savepoint()
	defer w.x.tx.Release(mark)
	err = change()
	if _, inTrigger := errors.AsType[*triggerError](err); !inTrigger &&
		slices.Contains([]sqlerr.Code{sqlerr.ErrDupEntry, sqlerr.ErrViewCheckFailed, sqlerr.ErrRowIsReferenced,
			sqlerr.ErrNoReferencedRow, sqlerr.ErrCheckViolated}, sqlerr.CodeOf(err)) {
		w.x.tx.RollbackTo(mark)
		w.x.warn("Warning", err)
		return false, nil
	}
	return err == nil, err
}

// insert stores a complete row.
func (w *rowWriter) insert(row []types.Value) error {
	if _, err := w.stored.Insert(row); err != nil {
		return err
	}
	if err := w.checkParents(nil, row); err != nil {
		return err
	}
	if w.auto >= 0 {
		w.ids.used(row[w.auto])
	}
	return w.fire(moment{"after", "insert"}, nil, row)
}

// update replaces a locked row, and reports whether that changed it. assigned says which columns the statement set.
func (w *rowWriter) update(id store.RowID, old, row []types.Value, assigned []bool) (changed bool, err error) {
	if err := w.generate(row); err != nil {
		return false, err
	}
	if err := w.fire(moment{"before", "update"}, old, row); err != nil {
		return false, err
	}
	changed = !slices.Equal(old, row)
	if changed {
		for i := range w.Columns {
			if c := &w.Columns[i]; c.UpdateNow && !assigned[i] && row[i] == old[i] {
				row[i] = w.x.now(c.Type)
			}
		}
		if err := w.validate(row); err != nil {
			return false, err
		}
		if err := w.overwrite(id, old, row); err != nil {
			return false, err
		}
	}
	return changed, w.fire(moment{"after", "update"}, old, row)
}

// overwrite is the part of update that a cascade does too.
func (w *rowWriter) overwrite(id store.RowID, old, row []types.Value) error {
	if err := w.stored.Update(id, row); err != nil {
		return err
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
func (w *rowWriter) delete(id store.RowID, old []types.Value) error {
	if err := w.fire(moment{"before", "delete"}, old, nil); err != nil {
		return err
	}
	if err := w.remove(id, old); err != nil {
		return err
	}
	return w.fire(moment{"after", "delete"}, old, nil)
}

// remove is the part of delete that a cascade does too.
func (w *rowWriter) remove(id store.RowID, old []types.Value) error {
	if err := w.stored.Delete(id); err != nil {
		return err
	}
	return w.followChildren(old, nil)
}

// replace stores a complete row in place of all that share a unique key with it, and returns MySQL's count.
func (w *rowWriter) replace(row []types.Value) (affected int64, err error) {
	for affected = 1; ; {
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
		if !slices.Equal(old, row) || w.hasTrigger("delete") || len(w.Indexes) > 1 && w.Indexes[1].IsUnique() ||
			w.isReferenced() {
			affected++
		}
	}
}

// result returns the outcome of a statement that inserts.
func (w *rowWriter) result(affected int64) *outcome {
	r := &outcome{affected: affected}
	last := &w.x.stock.info.LastInsertId
	if w.ids.first != 0 {
		r.insertID = int64(w.ids.first)
		last.Store(r.insertID)
	} else if w.x.insertIDSet {
		r.insertID = last.Load()
	} else if affected > 0 {
		r.insertID = int64(w.ids.last)
	}
	return r
}
