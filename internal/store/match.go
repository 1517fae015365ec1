package store

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// What Match says of a row that does not meet just one stored row.
const (
	NoMatch RowID = 0
	// Entangled is for a row that shares a unique key or a stored row with another of the batch, or meets several.
	Entangled RowID = -1
)

// minMatched is the fewest rows that are worth the locks of Match.
const minMatched = 1024

// Match returns, for each row of a batch that starts with the table's columns, the stored row with which it shares a
// unique key. It locks all keys, and the rows within the batch's range of keys. Where other transactions are inserting,
// it does not wait for that, and calls every row entangled.
func (w *Writer) Match(b *vector.Batch) ([]RowID, error) {
	if err := w.writable(); err != nil {
		return nil, err
	}
	if b.Len < minMatched {
		return slices.Repeat([]RowID{Entangled}, b.Len), nil
	}
	switch err := w.lockAllKeys(NoWait); {
	case errors.Is(err, errNoWait):
		return slices.Repeat([]RowID{Entangled}, b.Len), nil
	case err != nil:
		return nil, err
	}
	if err := w.lockPredicate(Request{Predicate: w.table.keyRangeOf(b), Mode: Exclusive,
		Cover: CoverRows}); err != nil {
		return nil, err
	}
	if len(w.set.own.entries) >= minMatched && w.maySpill() { // which makes each lookup quicker
		if err := w.spill(); err != nil {
			return nil, err
		}
	}
	defer w.tx.store.pin().release()
	r, _, err := w.view()
	m := matching{ids: make([]RowID, b.Len)}
	for i := range w.table.indexes {
		if w.table.indexes[i].Unique {
			m.indexes++
		}
	}
	for i := 0; i < len(w.table.indexes) && err == nil; i++ {
		if w.table.indexes[i].Unique {
			err = w.matchKeys(&r, i, b, &m)
		}
	}
	return m.ids, err
}

// matching is what the unique indexes have said so far of a batch's rows.
type matching struct {
	ids     []RowID
	indexes int
	metBy   map[RowID]int64 // the last row that has met each stored one. Under one index, no two can
}

func (m *matching) meet(row int64, id RowID) {
	if m.ids[row] != NoMatch && m.ids[row] != id {
		m.ids[row] = Entangled
	} else {
		m.ids[row] = id
	}
	if m.indexes == 1 {
		return
	}
	if other, met := m.metBy[id]; met && other != row {
		m.ids[row], m.ids[other] = Entangled, Entangled
	}
	if m.metBy == nil {
		m.metBy = map[RowID]int64{}
	}
	m.metBy[id] = row
}

// keyRangeOf returns a predicate that holds for each row that shares a unique key with a row of a batch.
func (s *schema) keyRangeOf(b *vector.Batch) *types.Predicate {
	either := &types.Predicate{Op: types.Or}
	for i := range s.indexes {
		ix := &s.indexes[i]
		if !ix.Unique {
			continue
		}
		if ix.prefix(0) > 0 {
			return &types.Predicate{Op: types.And}
		}
		if r := rangeOf(ix.types[0], b.Cols[ix.Columns[0]]); !r.Lo.IsNull() {
			domain := types.NewDomain(ix.types[0], false, r)
			either.Args = append(either.Args, &types.Predicate{Op: types.Within, Column: ix.Columns[0], Domain: domain})
		}
	}
	return either
}

func rangeOf(t types.Type, v *vector.Vector) (r types.Range) {
	if v.Form == vector.Ints && !v.HasNulls() {
		return types.Range{Lo: types.IntValue(slices.Min(v.Ints)), Hi: types.IntValue(slices.Max(v.Ints))}
	}
	for i := range v.Len() {
		x := v.Value(i)
		if !x.IsNull() && (r.Lo.IsNull() || types.Compare(t, x, r.Lo) < 0) {
			r.Lo = x
		}
		if types.Compare(t, x, r.Hi) > 0 {
			r.Hi = x
		}
	}
	if t.Class() == types.Bytes && !r.Lo.IsNull() { // the lock outlives the batch
		r.Lo, r.Hi = types.StringValue(strings.Clone(r.Lo.Str())), types.StringValue(strings.Clone(r.Hi.Str()))
	}
	return r
}

// matchKeys looks up the batch's keys of one index, in their order, and adds what it finds to m.
func (w *Writer) matchKeys(r *reader, index int, b *vector.Batch, m *matching) error {
	ix := &w.table.indexes[index]
	columns := ix.pick(b.Cols)
	rows, err := w.inKeyOrder(ix, columns, b.Len)
	if err != nil || len(rows) == 0 {
		return err
	}
	first := ix.appendKeyAt(nil, columns, int(rows[0]))
	last := ix.appendKeyAt(nil, columns, int(rows[len(rows)-1]))
	_, overlaps, err := newMerger(r, index, string(first), string(last)+sorted.End, false).next()
	var key, previous []byte
	for k := 0; k < len(rows) && err == nil; k++ {
		row, id := rows[k], NoMatch
		key, previous = ix.appendKeyAt(previous[:0], columns, int(row)), key
		switch {
		case bytes.Equal(key, previous):
			m.ids[row], m.ids[rows[k-1]] = Entangled, Entangled
		case overlaps && ix.HasDuplicates:
			m.ids[row] = Entangled
		case overlaps:
			id, err = r.rowWithKey(index, key, 0)
		}
		if id != NoMatch {
			m.meet(row, id)
		}
	}
	return cmp.Or(err, w.usable())
}

// inKeyOrder returns the rows whose keys have no NULL.
func (w *Writer) inKeyOrder(ix *index, columns []*vector.Vector, rows int) ([]int64, error) {
	hasNulls := slices.ContainsFunc(columns, (*vector.Vector).HasNulls)
	if !hasNulls && isStrictlyAscending(columns[0]) {
		order := make([]int64, rows)
		for i := range order {
			order[i] = int64(i)
		}
		return order, nil
	}
	var keys sorted.Batch
	var key []byte
	for row := range rows {
		if !hasNulls || !slices.ContainsFunc(columns, func(v *vector.Vector) bool { return v.IsNull(row) }) {
			key = ix.appendKeyAt(key[:0], columns, row)
			keys.Add(key, int64(row))
		}
	}
	return keys.Values(w.ctx)
}
