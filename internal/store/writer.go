package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store/lock"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/wire"
)

// LockMode is the strength of a lock on a row.
type LockMode = lock.Mode

// The modes.
const (
	Shared    = lock.Shared
	Exclusive = lock.Exclusive
)

// Wait says what to do about a row that someone else has locked.
type Wait uint8

// The choices.
const (
	Block Wait = iota
	NoWait
	SkipLocked
)

// Writer locks and changes the rows of one table for one statement. It always sees the latest commit and the
// transaction's own writes. Rows are given with all columns, converted and checked already, and are copied.
// A call that fails changes nothing.
type Writer struct {
	ctx             context.Context
	tx              *Tx
	table           *Table
	set             *writeSet
	readOnly        bool
	hasKeyIntention bool // holds its intention on all keys
	expected        int  // rows to make room for at the next write

	// The row that was locked last, as it was when the transaction had written that many entries.
	locked struct {
		id      RowID
		row     []types.Value
		entries int
		period  int
		mode    LockMode
		fresh   bool
	}
	values     []types.Value // backs locked.row
	scratch    wire.Writer
	scratchBuf [96]byte // backs scratch
}

// Writer returns a writer for a table, which from now on cannot be altered until the transaction ends.
func (tx *Tx) Writer(ctx context.Context, t *Table) (*Writer, error) {
	switch {
	case t.temporary:
	case tx.store.opts.ReadOnly:
		return nil, errReadOnly
	case tx.opts.ReadOnly:
		return nil, errReadOnlyTx
	}
	return tx.writer(ctx, t, lock.IntendExclusive)
}

// Locker returns a writer that only locks and finds rows.
func (tx *Tx) Locker(ctx context.Context, t *Table) (*Writer, error) {
	w, err := tx.writer(ctx, t, lock.IntendShared)
	if err == nil {
		w.readOnly = true
	}
	return w, err
}

func (tx *Tx) writer(ctx context.Context, t *Table, mode lock.Mode) (*Writer, error) {
	if err := tx.usable(); err != nil {
		return nil, err
	}
	if t.past != nil {
		return nil, errPast
	}
	if tx.opts.Isolation == Serializable && !tx.opts.ReadOnly {
		// Taken one after the other, these two would deadlock any two writers.
		mode = lock.IntendExclusive | lock.Shared
	}
	if err := tx.lockTable(ctx, t, mode); err != nil {
		return nil, err
	}
	if v := tx.latest().version(t.id); v == nil || v.table != t {
		return nil, ErrSchemaChanged
	}
	set := tx.setOf(t)
	w := &tx.arena.writer
	if w.tx == nil {
		w.values = tx.arena.values[:0]
	} else {
		w = new(Writer)
	}
	w.ctx = ctx
	w.tx = tx
	w.table = t
	w.set = set
	w.scratch.Buf = w.scratchBuf[:0]
	return w, nil
}

// view is a reader of the latest commit and the transaction's writes. The caller holds a pin while it reads.
func (w *Writer) view() (reader, *version, error) {
	v := w.tx.latest().version(w.table.id)
	if v == nil || v.table != w.table {
		return reader{}, nil, ErrSchemaChanged
	}
	r := v.reader()
	err := w.set.overlay(&r)
	return r, v, err
}

func (w *Writer) writable() error {
	if w.readOnly {
		return errReadOnlyTx
	}
	return w.usable()
}

func (w *Writer) usable() error { return cmp.Or(w.tx.usable(), w.ctx.Err()) }

// ExpectRows says that about n rows are to be changed.
func (w *Writer) ExpectRows(n int) {
	w.expected = int(min(int64(n), w.tx.store.opts.WriteBytes/entryOverhead))
}

// lockRow reports whether the lock is held, and whether it is new.
func (w *Writer) lockRow(id RowID, mode LockMode, wait Wait) (held, fresh bool, err error) {
	timeout := w.tx.opts.LockWait
	if wait != Block {
		timeout = 0
	}
	fresh, err = w.tx.lock(w.ctx, w.table, rowSpace, uint64(id), mode, timeout)
	switch {
	case wait == SkipLocked && errors.Is(err, lock.ErrTimeout):
		return false, false, nil
	case wait == NoWait && errors.Is(err, lock.ErrTimeout):
		return false, false, errNoWait
	case fresh && mode == Shared:
		err = w.tx.reserveMemory(lockOverhead)
	}
	return err == nil, fresh, lockError(err)
}

// Lock locks a row and returns its latest values, which the caller may keep. They are nil if the row is gone, or
// was skipped.
func (w *Writer) Lock(id RowID, mode LockMode, wait Wait) ([]types.Value, error) {
	row, err := w.lock(id, mode, wait)
	return slices.Clone(row), err
}

// LockIfPresent locks a row and reports whether it is there, without reading its values.
func (w *Writer) LockIfPresent(id RowID, mode LockMode, wait Wait) (present bool, err error) {
	if err := w.usable(); err != nil {
		return false, err
	}
	if held, _, err := w.lockRow(id, mode, wait); !held {
		return false, err
	}
	defer w.tx.store.pin().release()
	r, _, err := w.view()
	if err != nil {
		return false, err
	}
	return r.has(id)
}

func (w *Writer) lock(id RowID, mode LockMode, wait Wait) ([]types.Value, error) {
	if err := w.usable(); err != nil {
		return nil, err
	}
	l := &w.locked
	if l.id == id && l.mode >= mode && l.entries == len(w.set.own.entries) && l.period == w.tx.savepointEpoch {
		l.fresh = false
		return l.row, nil
	}
	held, fresh, err := w.lockRow(id, mode, wait)
	if !held {
		return nil, err
	}
	defer w.tx.store.pin().release()
	r, _, err := w.view()
	if err != nil {
		return nil, err
	}
	l.id = 0
	if cap(w.values) < len(w.table.fields) {
		w.values = make([]types.Value, len(w.table.fields))
	}
	row, err := r.rowInto(w.values[:len(w.table.fields)], id)
	if err != nil {
		return nil, err
	}
	l.id = id
	l.row = row
	l.entries = len(w.set.own.entries)
	l.period = w.tx.savepointEpoch
	l.mode = mode
	l.fresh = fresh
	return row, nil
}

// Unlock releases the row that was locked last, unless the transaction had locked it before or has written since.
func (w *Writer) Unlock(id RowID) {
	if l := &w.locked; l.id == id && l.fresh && l.entries == len(w.set.own.entries) {
		w.tx.unlock(w.table, rowSpace, uint64(id))
		l.mode, l.fresh = 0, false
	}
}

// Changed reports whether a commit may have changed or deleted a row since an open snapshot was taken.
func (w *Writer) Changed(id RowID, since *Snapshot) bool {
	then := since.state.version(w.table.id)
	now := w.tx.latest().version(w.table.id)
	switch {
	case then == now:
		return false
	case then == nil || now == nil || then.table != now.table:
		return true
	case then.recent.buf == now.recent.buf && (then.recent.buf != nil || then.layout == now.layout):
		if int(now.recent.position(id)) >= len(then.recent.entries) {
			return true
		}
		if then.layout == now.layout {
			return false
		}
	}
	before, after := then.reader(), now.reader()
	old, errBefore := before.row(id)
	row, errAfter := after.row(id)
	return errBefore != nil || errAfter != nil || !slices.Equal(old, row)
}

// Insert adds a row, unless a unique key forbids it.
func (w *Writer) Insert(row []types.Value) (RowID, error) {
	encoded, err := w.prepare(row, nil, 0)
	if err != nil {
		return 0, err
	}
	id := w.table.counters.allocateRowIDs(1)
	return id, w.write(entry{id: id, row: encoded, inserted: true}, 1)
}

// prepare encodes a row, and claims the unique keys that it does not have already as the row self.
func (w *Writer) prepare(row, old []types.Value, self RowID) (string, error) {
	if err := w.writable(); err != nil {
		return "", err
	}
	encoded, err := w.table.encodeRow(&w.scratch, row)
	if err != nil {
		return "", err
	}
	for i := range w.table.indexes {
		ix := &w.table.indexes[i]
		if !ix.enforcesUniqueness(row) || old != nil && ix.sameValues(old, row) {
			continue
		}
		switch other, err := w.claimKey(i, row, self, Shared); {
		case err != nil:
			return "", err
		case other != 0:
			return "", duplicateError(w.table, ix, row)
		}
	}
	return encoded, nil
}

// sameValues reports whether two rows have identical values in the index's columns.
func (ix *index) sameValues(a, b []types.Value) bool {
	return !slices.ContainsFunc(ix.Columns, func(col int) bool { return a[col] != b[col] })
}

func (w *Writer) write(e entry, added int64) error {
	if err := w.tx.reserveMemory(len(e.row) + entryOverhead); err != nil {
		return err
	}
	w.tx.saveUndo(w.set)
	if b := &w.tx.arena.buffer; w.set.own.buf == nil && b.owner == nil {
		w.set.own.buf = b.start(w.table)
	}
	w.set.own = w.set.own.append(w.table, e)
	w.set.added += added
	if w.expected > fewEntries {
		w.set.own.buf.reserve(w.expected)
		w.expected = 0
	}
	return nil
}

// Update replaces a row, unless a unique key forbids it.
func (w *Writer) Update(id RowID, row []types.Value) error {
	old, err := w.lock(id, Exclusive, Block)
	if err != nil {
		return err
	}
	if old == nil {
		return sqlerr.ErrKeyNotFound.New("Can't find record in '%s'", w.table.name)
	}
	encoded, err := w.prepare(row, old, id)
	if err != nil {
		return err
	}
	return w.replace(entry{id: id, row: encoded}, 0)
}

// Delete removes a row, if it is still there.
func (w *Writer) Delete(id RowID) error {
	if err := w.writable(); err != nil {
		return err
	}
	if old, err := w.lock(id, Exclusive, Block); old == nil {
		return err
	}
	return w.replace(entry{id: id}, -1)
}

// replace writes over a row that is there, and notes if the snapshot lacks it.
func (w *Writer) replace(e entry, added int64) error {
	seen := true
	if snapshot := w.tx.snapshotState; snapshot != nil && !w.table.temporary && w.set.own.position(e.id) < 0 {
		if v := snapshot.version(w.table.id); v != nil && v != w.tx.latest().version(w.table.id) {
			r := v.reader()
			var err error
			if seen, err = r.has(e.id); err != nil {
				return err
			}
			seen = seen || slices.ContainsFunc(w.set.loads, func(l *load) bool { return l.has(e.id) })
		}
	}
	err := w.write(e, added)
	if err == nil && !seen {
		w.set.unseen++
	}
	return err
}
