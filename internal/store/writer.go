package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/wire"
)

// Writer locks and changes the rows of one table for one statement. It always sees the latest commit and the
// transaction's own writes. Rows are given with all columns, converted and checked already, and are copied.
// A call that fails changes nothing.
type Writer struct {
	ctx             context.Context
	tx              *Tx
	table           *Table
	set             *writeSet
	claim           *claim // nil if no other transaction can use the table
	readOnly        bool
	hasKeyIntention bool      // holds its intention to write, on all keys
	waited          bool      // perhaps, for a predicate
	bulk            bool      // the statement may insert any number of rows
	rewriter        *Rewriter // set while that has a row in hand
	expected        int       // rows to make room for at the next write

	locked     lockedRow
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
	return tx.writer(ctx, t, true)
}

// Locker returns a writer that only locks and finds rows.
func (tx *Tx) Locker(ctx context.Context, t *Table) (*Writer, error) {
	w, err := tx.writer(ctx, t, false)
	if err == nil {
		w.readOnly = true
	}
	return w, err
}

func (tx *Tx) writer(ctx context.Context, t *Table, write bool) (*Writer, error) {
	if err := tx.intend(ctx, t, write); err != nil {
		return nil, err
	}
	set := tx.setOf(t)
	if set.claim == nil {
		set.claim = tx.claimOn(t, &tx.arena.claim)
	}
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
	w.claim = set.claim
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
	w.expected = int(min(int64(n), maxSpillBytes/(2*entryOverhead)))
}

// ExpectMany says that any number of rows may be inserted, so that locking each of their keys is soon given up.
func (w *Writer) ExpectMany() { w.bulk = true }

// Insert adds a row, unless a unique key forbids it.
func (w *Writer) Insert(row []types.Value) (RowID, error) {
	encoded, err := w.prepare(row, nil, 0)
	if err != nil {
		return 0, err
	}
	id := w.table.counters.allocateRowIDs(1)
	if err := w.write(row, nil, 1, entry{id: id, row: encoded, inserted: true}); err != nil {
		return 0, err
	}
	return id, w.hideStaleRow(row)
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
	if err := w.awaitGap(row, old); err != nil {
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

// write adds entries that leave row in place of old, and that many more rows. Either row may be nil.
func (w *Writer) write(row, old []types.Value, added int64, entries ...entry) error {
	if w.isSpillDue() {
		if err := w.spill(); err != nil {
			return err
		}
	}
	size := 0
	for i := range entries {
		size += len(entries[i].row) + entryOverhead
	}
	if err := w.tx.reserveMemory(size); err != nil {
		return err
	}
	c := w.claim
	if c == nil {
		w.append(added, entries)
		return nil
	}
	if err := w.enterGap(row, old); err != nil {
		w.tx.releaseMemory(int64(size))
		return err
	}
	defer c.leave()
	w.append(added, entries)
	c.entries = w.set.own.entries
	return nil
}

func (w *Writer) append(added int64, entries []entry) {
	w.tx.saveUndo(w.set)
	if b := &w.tx.arena.buffer; w.set.own.buf == nil && b.owner == nil {
		w.set.own.buf = b.start(w.table)
	}
	w.set.own = w.set.own.append(w.table, entries...)
	w.set.added += added
	if w.expected > fewEntries {
		w.set.own.buf.reserve(w.expected)
		w.expected = 0
	}
}

// Update replaces a row, unless a unique key forbids it. With another clustered key, the row gets another id.
func (w *Writer) Update(id RowID, row []types.Value) error {
	if w.rewriter != nil && w.rewriter.takes(id, row) {
		return w.rewriter.update(row)
	}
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
	if !w.table.changesIdentity(old, row) {
		return w.replace(row, old, 0, entry{id: id, row: encoded, kept: sameColumns(old, row)})
	}
	moved := entry{id: w.table.counters.allocateRowIDs(1), row: encoded, inserted: true}
	if err := w.replace(row, old, 0, entry{id: id, moved: true}, moved); err != nil {
		return err
	}
	return w.hideStaleRow(row)
}

// Delete removes a row, if it is still there.
func (w *Writer) Delete(id RowID) error {
	if err := w.writable(); err != nil {
		return err
	}
	old, err := w.lock(id, Exclusive, Block)
	if old == nil {
		return err
	}
	return w.replace(nil, old, -1, entry{id: id})
}

// replace is write, where the first entry is for the row old. It notes if the snapshot lacks that row.
func (w *Writer) replace(row, old []types.Value, added int64, entries ...entry) error {
	unseen, err := w.isUnseen(entries[0].id)
	if err != nil {
		return err
	}
	if err := w.write(row, old, added, entries...); err != nil || !unseen {
		return err
	}
	w.set.unseen++
	return w.hideStaleRow(old)
}

// insertAs is Insert for a table that a Change is filling, with an id that no row has.
func (w *Writer) insertAs(id RowID, row []types.Value) error {
	encoded, err := w.prepare(row, nil, 0)
	if err != nil {
		return err
	}
	return w.write(row, nil, 1, entry{id: id, row: encoded, inserted: true})
}
