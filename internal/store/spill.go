package store

import (
	"slices"

	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
)

// When a transaction's buffer for a table has grown large, it spills: the entries become a load, which in a folder is
// on disk. So a transaction may write any number of rows in bounded memory.

// maxSpillBytes is the size at which a buffer spills, if partitions are larger. It bounds the log record that a commit
// encodes while other commits wait.
const maxSpillBytes = 16 << 20

// spillMark keeps a buffer that has spilled, or is what could not, from doing so again before it has grown. A rollback
// may bring the former back.
type spillMark struct {
	buf   *buffer
	bytes int
}

func (w *Writer) isSpillDue() bool {
	return w.set.own.bytes >= min(w.tx.store.opts.PartitionBytes, maxSpillBytes) && w.maySpill()
}

func (w *Writer) maySpill() bool {
	own := &w.set.own
	isMarked := func(m spillMark) bool { return m.buf == own.buf && own.bytes < m.bytes }
	return !slices.ContainsFunc(w.set.spilled[:], isMarked)
}

func (w *Writer) spill() error {
	tx, set, before := w.tx, w.set, w.set.own
	set.spilled[0] = spillMark{before.buf, before.bytes + before.bytes/4}
	if set.followsMoves && slices.ContainsFunc(before.entries, func(e entry) bool { return e.moved }) {
		return nil
	}
	judge, err := w.newLoadJudge()
	if err != nil {
		return err
	}
	fit, unfit, err := judge.divide(before)
	if err != nil || len(unfit) > len(before.entries)/2 {
		return err
	}
	written, err := byID(w.ctx, fit)
	if err != nil {
		return err
	}
	out := tx.newPackWriter(w.table)
	l, _, err := tx.store.newSealer(w.ctx, judge.latest.layout, out).seal(written, true)
	if err != nil {
		return err
	}
	l.added = rowsAdded(fit)
	if err := w.saveLoad(l, out); err != nil {
		return err
	}
	w.addLoad(l)
	set.own = writes{}.append(w.table, unfit...)
	set.spilled[1] = spillMark{set.own.buf, 2 * set.own.bytes}
	tx.releaseMemory(int64(before.bytes - set.own.bytes))
	return w.showChanges()
}

// rowsAdded counts the rows that some net entries insert, less those that they delete.
func rowsAdded(entries []entry) (n int64) {
	for i := range entries {
		if e := &entries[i]; e.inserted {
			n++
		} else if e.deleted() {
			n--
		}
	}
	return n
}

// FollowMoves keeps what CurrentID needs in memory, for the rest of the transaction.
func (w *Writer) FollowMoves() { w.set.followsMoves = true }

// newPackWriter returns a writer whose packs go if the transaction does not commit.
func (tx *Tx) newPackWriter(t *Table) *packWriter {
	out := tx.store.newPackWriter(t)
	tx.packWriters = append(tx.packWriters, out)
	return out
}

// saveLoad gives a load the keys of the transaction's earlier ones, and makes it durable, since the log will only
// refer to it. The blocks that are its own go to out.
func (w *Writer) saveLoad(l *load, out *packWriter) error {
	if n := len(w.set.loads); n > 0 {
		for i, earlier := range w.set.loads[n-1].runs {
			runs := earlier.WithAll(l.runs[i])
			if due := runs.Due(); due != nil {
				merged, err := sorted.Merge(w.ctx, due, sorted.Hooks{Store: out.put})
				if err != nil {
					return err
				}
				runs, _ = runs.Replace(due, merged)
			}
			l.runs[i] = runs
		}
	}
	if out == nil {
		return nil
	}
	if err := out.finish(); err != nil {
		return err
	}
	// What is left may be shared with the table, and so must not move before its copy is durable.
	return w.tx.store.saveBlocks(l.blocks)
}

// addLoad makes a load part of the transaction. The caller counts its rows, and shows it to other transactions.
func (w *Writer) addLoad(l *load) {
	w.tx.saveUndo(w.set)
	w.set.loads = append(slices.Clip(w.set.loads), l)
	w.tx.savepointEpoch++
}

// showChanges puts the write set in the claim, when that shows no row that it did not already.
func (w *Writer) showChanges() error {
	c := w.claim
	if c == nil {
		return nil
	}
	if err := c.enter(); err != nil {
		return err
	}
	defer c.leave()
	c.entries, c.loads = w.set.own.entries, w.set.loads
	c.foldExclusive()
	return nil
}

// loadJudge says which locked rows a load may change: those that are sealed, and the same, in each version that the
// transaction can read.
type loadJudge struct {
	latest   reader
	snapshot *reader // nil if that is no older
	isLost   bool    // the snapshot has another definition of the table
	old, row []types.Value
}

// newLoadJudge keeps the table's files until the transaction ends, as a load may share their blocks.
func (w *Writer) newLoadJudge() (_ *loadJudge, err error) {
	if w.tx.loadPin == nil {
		w.tx.loadPin = w.tx.store.pin()
	}
	j := &loadJudge{old: make([]types.Value, len(w.table.fields)), row: make([]types.Value, len(w.table.fields))}
	if j.latest, _, err = w.view(); err != nil {
		return nil, err
	}
	j.latest.layers[own] = writes{}
	switch v := w.outdated(); {
	case v == nil:
	case v.table != w.table:
		j.isLost = true
	default:
		j.snapshot, err = w.underBuffer(v)
	}
	return j, err
}

// underBuffer reads a version with the transaction's loads, but without its buffer.
func (w *Writer) underBuffer(v *version) (*reader, error) {
	r := v.reader()
	err := w.set.overlay(&r)
	r.layers[own] = writes{}
	return &r, err
}

func (j *loadJudge) allows(id RowID) (bool, error) {
	switch {
	case j.isLost || j.latest.written(id) != nil:
		return false, nil
	case j.snapshot == nil:
		return true, nil
	case j.snapshot.written(id) != nil:
		return false, nil
	}
	then, found, err := j.snapshot.layout.locate(id)
	if !found {
		return false, err
	}
	now, err := j.latest.layout.mustLocate(id)
	if err != nil || j.snapshot.layout.part(then.part) == j.latest.layout.part(now.part) {
		return err == nil, err
	}
	if _, err := j.snapshot.rowInto(j.old, id); err != nil {
		return false, err
	}
	_, err = j.latest.rowInto(j.row, id)
	return slices.Equal(j.old, j.row), err
}

// divide separates the net entries of a buffer that a load may hold from those that must stay.
func (j *loadJudge) divide(w writes) (fit, unfit []entry, err error) {
	for _, e := range w.entries {
		if e.stale {
			unfit = append(unfit, e)
		}
	}
	net := w.net()
	fit = make([]entry, 0, len(net))
	for _, e := range net {
		allowed := e.inserted
		if !allowed {
			if allowed, err = j.allows(e.id); err != nil {
				return nil, nil, err
			}
		}
		e.moved = false
		if allowed {
			fit = append(fit, e)
		} else {
			unfit = append(unfit, e)
		}
	}
	return fit, unfit, nil
}

// DeleteAll locks the whole table against other writers and empties it, without reading a row. It does nothing, and
// says so, if the table is small or the transaction's snapshot has other rows.
func (w *Writer) DeleteAll() (rows int64, done bool, err error) {
	if err := w.writable(); err != nil || w.tx.store.RowCount(w.table) < int64(w.tx.store.longBuffer()) {
		return 0, false, err
	}
	everything := Request{Predicate: &types.Predicate{Op: types.And}, Mode: Exclusive, Cover: CoverRows | CoverGaps}
	if err := w.lockPredicate(everything); err != nil || w.outdated() != nil {
		return 0, false, err
	}
	stored := w.tx.latest().version(w.table.id).rows
	rows = stored + w.set.added
	w.tx.saveUndo(w.set)
	w.tx.releaseMemory(int64(w.set.own.bytes))
	w.set.changes = changes{table: w.table, added: -stored}
	w.addLoad(&load{clears: true, runs: make([]sorted.Runs, len(w.table.indexes))})
	return rows, true, w.showChanges()
}
