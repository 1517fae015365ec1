package store

import (
	"bytes"
	"errors"
	"slices"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/lock"
	"github.com/firndb/firn/internal/types"
)

// LockMode is the strength of a lock on a row or a predicate.
type LockMode = lock.Mode

// The modes.
const (
	Shared    = lock.Shared
	Exclusive = lock.Exclusive
)

// Wait says what to do about a row that someone else has locked.
type Wait = plan.Wait

// The choices.
const (
	Block      = plan.Block
	NoWait     = plan.NoWait
	SkipLocked = plan.SkipLocked
)

// acquire takes a lock in w's table, and returns the rights that the transaction had on it before. Unless it may wait,
// it fails with errNoWait.
func (w *Writer) acquire(space, key uint64, mode LockMode, wait Wait) (had LockMode, err error) {
	had, err = w.tx.lock(w.ctx, w.table, space, key, mode, wait == Block)
	if wait != Block && errors.Is(err, lock.ErrTimeout) {
		return had, errNoWait
	}
	return had, lockError(err)
}

func isNew(mode, had LockMode) bool { return had&(mode|Exclusive) == 0 }

// lockRow locks a row, and returns the rights that the transaction had on it before.
func (w *Writer) lockRow(id RowID, mode LockMode, wait Wait) (had LockMode, err error) {
	for {
		had, err = w.acquire(rowSpace, uint64(id), mode, wait)
		if err != nil || !isNew(mode, had) || w.claim == nil {
			return had, err
		}
		b, err := w.claim.addRow(id, mode)
		if b == 0 && err == nil {
			return had, nil
		}
		// The predicate's holder may want the row itself, so we must not keep it while we wait.
		w.tx.restore(w.table, rowSpace, uint64(id), had)
		if err == nil {
			err = w.await(b, wait)
		}
		if err != nil {
			return had, err
		}
	}
}

// unlockRow undoes the last lockRow.
func (w *Writer) unlockRow(id RowID, mode, had LockMode) {
	if w.claim != nil && isNew(mode, had) {
		w.claim.dropRow(id, mode)
		w.tx.restore(w.table, rowSpace, uint64(id), had)
	}
}

func isSkipped(err error, wait Wait) bool { return wait == SkipLocked && errors.Is(err, errNoWait) }

// Lock locks a row and returns its latest values, which the caller may keep. They are nil if the row is gone, or
// was skipped.
func (w *Writer) Lock(id RowID, mode LockMode, wait Wait) ([]types.Value, error) {
	row, err := w.lock(id, mode, wait)
	return slices.Clone(row), err
}

// TryLock locks a row, unless someone else has it.
func (w *Writer) TryLock(id RowID, mode LockMode) (locked bool, err error) {
	if err := w.usable(); err != nil {
		return false, err
	}
	_, err = w.lockRow(id, mode, SkipLocked)
	if isSkipped(err, SkipLocked) {
		return false, nil
	}
	return err == nil, err
}

// Effort is what it took to lock some rows. More is greater.
type Effort uint8

// The efforts.
const (
	HeldAlready Effort = iota
	Taken
	WaitedFor
)

// LockRows locks the rows of some ids, which it may reorder. If it must wait, it does so with the rows in the order of
// their primary key, as InnoDB would meet them, so that two statements do not each hold a row that the other wants.
func (w *Writer) LockRows(ids []RowID, mode LockMode, wait Wait) (Effort, error) {
	effort, err := w.lockAllOrNone(ids, mode)
	if wait != Block || !errors.Is(err, errNoWait) {
		return effort, err
	}
	err = w.sortByKey(ids)
	for i := 0; i < len(ids) && err == nil; i++ {
		_, err = w.lockRow(ids[i], mode, Block)
	}
	return WaitedFor, err
}

// lockAllOrNone does not wait.
func (w *Writer) lockAllOrNone(ids []RowID, mode LockMode) (effort Effort, err error) {
	had := make([]LockMode, 0, len(ids))
	for _, id := range ids {
		if err := w.usable(); err != nil {
			return effort, err
		}
		before, err := w.lockRow(id, mode, NoWait)
		if err != nil {
			for i, before := range slices.Backward(had) {
				w.unlockRow(ids[i], mode, before)
			}
			return effort, err
		}
		if isNew(mode, before) {
			effort = Taken
		}
		had = append(had, before)
	}
	return effort, nil
}

// sortByKey orders rows by the table's clustered key, or without one by id. Those that are gone come first.
func (w *Writer) sortByKey(ids []RowID) error {
	slices.Sort(ids)
	index := w.table.clusteredKey()
	if index < 0 {
		return nil
	}
	defer w.tx.store.pin().release()
	r, _, err := w.view()
	if err != nil {
		return err
	}
	type keyedRow struct {
		key []byte
		id  RowID
	}
	rows := make([]keyedRow, len(ids))
	for i, id := range ids {
		rows[i].id = id
		if rows[i].key, err = r.keyOf(id, &w.table.indexes[index]); err != nil {
			return err
		}
	}
	slices.SortStableFunc(rows, func(a, b keyedRow) int { return bytes.Compare(a.key, b.key) })
	for i := range rows {
		ids[i] = rows[i].id
	}
	return nil
}

// lockedRow is the row that a Writer locked last, as it was when the transaction had written that many entries.
type lockedRow struct {
	id        RowID
	row       []types.Value
	entries   int
	epoch     int
	mode, had LockMode
}

func (w *Writer) lock(id RowID, mode LockMode, wait Wait) ([]types.Value, error) {
	if err := w.usable(); err != nil {
		return nil, err
	}
	l := &w.locked
	if l.id == id && l.mode >= mode && l.entries == len(w.set.own.entries) && l.epoch == w.tx.savepointEpoch {
		l.had = l.mode
		return l.row, nil
	}
	had, err := w.lockRow(id, mode, wait)
	if isSkipped(err, wait) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return w.readLocked(id, mode, had)
}

// readLocked reads a row that has just been locked, and remembers it.
func (w *Writer) readLocked(id RowID, mode, had LockMode) ([]types.Value, error) {
	if mode == Shared && had == 0 && w.claim != nil {
		if err := w.tx.reserveMemory(lockOverhead); err != nil {
			return nil, err
		}
	}
	defer w.tx.store.pin().release()
	r, _, err := w.view()
	if err != nil {
		return nil, err
	}
	w.locked.id = 0
	if cap(w.values) < len(w.table.fields) {
		w.values = make([]types.Value, len(w.table.fields))
	}
	row, err := w.readRow(&r, id)
	if err != nil {
		return nil, err
	}
	w.locked = lockedRow{id, row, len(w.set.own.entries), w.tx.savepointEpoch, mode, had}
	return row, nil
}

// rowRead is the last row that a locking read took from a table's partitions. An update of it tends to follow, and
// would read all its pages again.
type rowRead struct {
	layout *layout
	id     RowID
	values []types.Value
}

// readRow is rowInto, in the writer's memory.
func (w *Writer) readRow(r *reader, id RowID) ([]types.Value, error) {
	last := w.set.lastRead
	if last != nil && last.layout == r.layout && last.id == id && r.written(id) == nil {
		return append(w.values[:0], last.values...), nil
	}
	row, err := r.rowInto(w.values[:len(w.table.fields)], id)
	if row == nil || !w.readOnly || w.tx.store.folder == nil || r.written(id) != nil {
		return row, err
	}
	if last == nil {
		last = new(rowRead)
		w.set.lastRead = last
	}
	*last = rowRead{r.layout, id, append(last.values[:0], row...)}
	return row, nil
}

// Unlock releases the row that was locked last, unless the transaction had locked it before or has written since.
func (w *Writer) Unlock(id RowID) {
	if l := &w.locked; l.id == id && l.entries == len(w.set.own.entries) {
		w.unlockRow(id, l.mode, l.had)
		l.id = 0
	}
}

// Changed reports whether a commit may have changed or deleted a row since an open snapshot's locking scans read it.
func (w *Writer) Changed(id RowID, since *Snapshot) bool {
	then := since.versionRead(w.table)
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
