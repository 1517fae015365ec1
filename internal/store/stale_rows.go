package store

import (
	"slices"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
)

// A transaction writes over the latest commit, but its plain reads lay those writes over its snapshot. In between,
// others may have replaced a row by a new one with the same key. InnoDB knows a row by its clustered key, so there the
// transaction's own row hides the old one. Here rows have ids, and the old one must be hidden by an entry of its own.
//
// For the same reason a row gets a new id when that key changes: an id has one clustered key all its life.

// clusteredKey returns the index by which InnoDB would store the rows: the primary key, or else the first unique index
// that allows no NULL. It returns -1 if there is none.
func (s *schema) clusteredKey() int {
	if i := slices.IndexFunc(s.indexes, func(ix index) bool { return ix.Primary }); i >= 0 {
		return i
	}
	nullable := func(col int) bool { return s.columns[col].Nullable }
	return slices.IndexFunc(s.planIndexes, func(ix plan.Index) bool {
		return ix.Unique && !slices.ContainsFunc(ix.Columns, nullable)
	})
}

// ClusteredColumns returns the columns whose update gives a row another id.
func (t *Table) ClusteredColumns() []int {
	if i := t.clusteredKey(); i >= 0 {
		return t.indexes[i].Columns
	}
	return nil
}

// changesIdentity reports whether an update gives a row another clustered key.
func (s *schema) changesIdentity(old, row []types.Value) bool {
	i := s.clusteredKey()
	if i < 0 || s.indexes[i].sameValues(old, row) {
		return false
	}
	return !slices.Equal(s.indexes[i].appendKey(nil, old), s.indexes[i].appendKey(nil, row))
}

// outdated returns the table in the transaction's snapshot, if there is one and commits have changed it since.
func (w *Writer) outdated() *version {
	if w.tx.snapshotState == nil || w.table.temporary {
		return nil
	}
	if v := w.tx.snapshotState.version(w.table.id); v != w.tx.latest().version(w.table.id) {
		return v
	}
	return nil
}

// isUnseen reports whether a row that the transaction has not written yet was committed too late for its snapshot.
func (w *Writer) isUnseen(id RowID) (bool, error) {
	v := w.outdated()
	if v == nil || w.set.own.position(id) >= 0 {
		return false, nil
	}
	seen, err := w.snapshotHas(v, id)
	return !seen, err
}

// snapshotHas reports whether the snapshot's version, with the transaction's loads, has a row.
func (w *Writer) snapshotHas(v *version, id RowID) (_ bool, err error) {
	if len(w.set.loads) == 0 || v.table.counters != w.table.counters {
		return new(v.reader()).has(id)
	}
	if v, err = w.tx.store.under(v, w.table); err != nil {
		return false, err
	}
	r, err := w.underBuffer(v)
	if err != nil {
		return false, err
	}
	return r.has(id)
}

// staleReader reads the snapshot, if that can have stale rows, and says by which index. It is nil otherwise.
func (w *Writer) staleReader() (_ *reader, index int, err error) {
	v := w.outdated()
	if v == nil || v.table.counters != w.table.counters {
		return nil, 0, nil
	}
	index = w.table.clusteredKey()
	if index < 0 || w.table.indexes[index].ID > v.table.lastIndex {
		return nil, 0, nil
	}
	if v, err = w.tx.store.under(v, w.table); err != nil {
		return nil, 0, err
	}
	return new(v.reader()), index, nil
}

// hideStaleRow hides the snapshot's row with the clustered key of a row that the transaction has written.
func (w *Writer) hideStaleRow(row []types.Value) error {
	snapshot, index, err := w.staleReader()
	if snapshot == nil {
		return err
	}
	id, err := snapshot.rowWithKey(index, w.table.indexes[index].appendKey(nil, row), 0)
	if id == 0 || err != nil {
		return err
	}
	return w.hide(id)
}

// hideStaleRows is hideStaleRow for all rows of a load, which has those runs.
func (w *Writer) hideStaleRows(runs []*sorted.Run) error {
	snapshot, index, err := w.staleReader()
	if snapshot == nil {
		return err
	}
	for first, last := range runs[index].Spans {
		_, overlaps, err := newMerger(snapshot, index, first, last+sorted.End, false).next()
		if err != nil {
			return err
		}
		keys := sorted.Runs{runs[index]}.Range(first, last+sorted.End, false)
		for overlaps && keys.Next() {
			id, err := snapshot.rowWithKey(index, keys.Key, 0)
			if id != 0 && err == nil {
				err = w.hide(id)
			}
			if err != nil {
				return err
			}
		}
		if keys.Err() != nil {
			return keys.Err()
		}
	}
	return nil
}

func (w *Writer) hide(id RowID) error {
	if w.set.own.position(id) >= 0 {
		return nil
	}
	defer w.tx.store.pin().release()
	latest, _, err := w.view()
	if err != nil {
		return err
	}
	if alive, err := latest.has(id); alive || err != nil { // ALTER may have made another index the clustered key
		return err
	}
	if seen, err := w.snapshotHas(w.tx.snapshotState.version(w.table.id), id); !seen { // a load has deleted it
		return err
	}
	if err := w.write(nil, nil, 0, entry{id: id, stale: true}); err != nil {
		return err
	}
	w.set.unseen--
	return nil
}

// CurrentID returns the id that a row has now, after any updates of its clustered key by the transaction.
func (w *Writer) CurrentID(id RowID) RowID {
	for own := &w.set.own; ; {
		i := own.position(id)
		if i < 0 || !own.entries[i].moved {
			return id
		}
		id = own.entries[i+1].id
	}
}
