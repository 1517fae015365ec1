package dml

import (
	"cmp"
	"slices"

	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// merger does the INSERT IGNORE, REPLACE or upsert of many rows, a chunk at a time. Rows whose keys are new go to a
// loader, and those that meet one stored row to a rewriter. What becomes of such a row depends on no other, so their
// order does not matter. The rest share a key or a stored row, and are put one by one in their order.
type merger struct {
	*sink
	set    *columnAssignments // of an upsert
	chunk  *vector.Batch      // complete rows, followed by the source's further columns
	bytes  int
	values []types.Value // backs rowAt
}

const (
	// rowsBeforeMerging are put one by one, which locks no more than they need.
	rowsBeforeMerging = 8192

	mergedRows  = 2 * store.DefaultPartitionRows
	mergedBytes = 8 << 20
)

// newMerger returns nil if the order of the rows may matter. source has the types of the further columns.
func (k *sink) newMerger(source []types.Type) (_ *merger, err error) {
	p, w := k.plan, k.w
	numbersRows := w.auto >= 0 && !p.given[w.auto]
	if numbersRows || p.triggers != nil || p.isOwnParent(w) || p.ignore && p.onDuplicate != nil {
		return nil, nil
	}
	m := &merger{sink: k, chunk: vector.NewBatch(slices.Concat(p.Types(), source))}
	if p.onDuplicate != nil {
		m.set, err = p.onDuplicate.overColumns(w, 2*len(p.Columns)+len(source))
		if m.set == nil || m.set.assignsKey() {
			return nil, err
		}
	}
	if !p.ignore && !(&changedTable{Target: p.Target, set: p.onDuplicate}).isSelfContained(w) {
		return nil, nil
	}
	return m, nil
}

// needsNumber reports whether a row is to get an AUTO_INCREMENT value, which depends on the rows before it.
func (m *merger) needsNumber(v types.Value) bool { return v.IsNull() || v == types.IntValue(0) }

// takesColumns reports whether a batch of the source, with columns of some types, needs no work for each row.
func (m *merger) takesColumns(rows *vector.Batch, from []types.Type) bool {
	w := m.w
	if !w.isColumnar() || slices.ContainsFunc(from, func(t types.Type) bool { return w.run.Settings.Shifts(&t) }) {
		return false
	}
	if w.auto < 0 {
		return true
	}
	numbers := rows.Cols[slices.Index(m.plan.columns, w.auto)]
	return numbers.Form == vector.Ints && from[slices.Index(m.plan.columns, w.auto)].IsInteger() &&
		!slices.Contains(numbers.Nulls, true) && !slices.Contains(numbers.Ints, 0)
}

// addRow takes the sink's row, which has its defaults.
func (m *merger) addRow(source []types.Value) error {
	if m.w.auto >= 0 && m.needsNumber(m.row[m.w.auto]) {
		if err := m.flush(); err != nil {
			return err
		}
		return m.put(m.row, source)
	}
	done, err := m.w.attempt(func() error { return m.w.complete(m.row) })
	if !done {
		return err
	}
	m.chunk.AppendRow(slices.Concat(m.row, source))
	for _, v := range m.row {
		m.bytes += len(v.Str())
	}
	return m.flushIfFull()
}

// addColumns takes complete rows that need no number.
func (m *merger) addColumns(rows *vector.Batch) error {
	m.chunk.AppendBatch(rows, nil)
	m.bytes += rows.Size()
	return m.flushIfFull()
}

func (m *merger) flushIfFull() error {
	if m.chunk.Len < mergedRows && m.bytes < mergedBytes {
		return nil
	}
	return m.flush()
}

// match is a row of the chunk, and the stored row that it meets.
type match struct {
	id  store.RowID
	row int32
}

func (m *merger) flush() error {
	if m.chunk.Len == 0 {
		return nil
	}
	defer func(number int64) {
		m.chunk.Clear()
		m.bytes, m.w.Number = 0, number
	}(m.w.Number)
	ids, err := m.w.stored.Match(m.chunk)
	if err != nil {
		return err
	}
	var fresh, entangled []int32
	var matches []match
	for row, id := range ids {
		switch id {
		case store.NoMatch:
			fresh = append(fresh, int32(row))
		case store.Entangled:
			entangled = append(entangled, int32(row))
		default:
			matches = append(matches, match{id, int32(row)})
		}
	}
	if err := m.meet(matches); err != nil {
		return err
	}
	if err := m.load(fresh); err != nil {
		return err
	}
	for _, row := range entangled {
		if err := m.put(m.rowAt(row)); err != nil {
			return err
		}
	}
	return nil
}

// rowAt returns a row of the chunk, which lasts until the next call.
func (m *merger) rowAt(i int32) (row, source []types.Value) {
	m.values = m.values[:0]
	for _, v := range m.chunk.Cols {
		m.values = append(m.values, v.Value(int(i)))
	}
	width := len(m.row)
	return m.values[:width:width], m.values[width:]
}

func (m *merger) load(rows []int32) (err error) {
	if m.w.checksParents() {
		rows = slices.DeleteFunc(rows, func(i int32) bool {
			done := false
			if err == nil {
				row, _ := m.rowAt(i)
				done, err = m.w.attempt(func() error { return m.w.checkParents(nil, row) })
			}
			return !done
		})
	}
	if err != nil || len(rows) == 0 {
		return err
	}
	loader, err := m.w.stored.Load()
	if err != nil {
		return err
	}
	defer loader.Abort()
	all := &vector.Batch{Cols: m.chunk.Cols[:len(m.row)], Len: m.chunk.Len}
	if len(rows) < all.Len {
		some := vector.NewBatch(m.plan.Types())
		some.Gather(all, rows)
		all = some
	}
	if err := loader.Append(all); err != nil {
		return err
	}
	if m.w.auto >= 0 {
		m.w.ids.used(all.Cols[m.w.auto].Value(all.Len - 1))
	}
	n, err := loader.Finish()
	m.affected += n
	return err
}

// meet does what the statement says to the stored rows that are in the way.
func (m *merger) meet(matches []match) error {
	if m.plan.ignore {
		return m.skip(matches)
	}
	if len(matches) == 0 {
		return nil
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Compare(a.id, b.id) })
	ids := make([]store.RowID, len(matches))
	for i := range matches {
		ids[i] = matches[i].id
	}
	change := store.RowChange{Row: func(id store.RowID, old []types.Value) error {
		at, _ := slices.BinarySearch(ids, id)
		return m.meetRow(id, old, matches[at].row)
	}}
	if m.set != nil && m.set.suffice() || m.set == nil && !m.w.checksParents() {
		change.Batch = func(batch []store.RowID, read store.ColumnReader) (*store.NewValues, error) {
			at, _ := slices.BinarySearch(ids, batch[0])
			rows := make([]int32, len(batch))
			for i, id := range batch {
				for ids[at] < id {
					at++
				}
				rows[i] = matches[at].row
			}
			return m.meetBatch(rows, read)
		}
	}
	rewriter, err := m.w.stored.Rewriter(change)
	if err != nil {
		return err
	}
	if err := rewriter.Add(ids); err != nil {
		return err
	}
	err = rewriter.Finish()
	m.affected += 2*rewriter.Changed + rewriter.Unchanged*m.countOfUnchanged()
	return err
}

// skip leaves the warnings of rows that IGNORE skips.
func (m *merger) skip(matches []match) error {
	for _, match := range matches {
		if !m.w.run.Session.TakesWarnings() {
			break
		}
		row, _ := m.rowAt(match.row)
		if err := m.put(row, nil); err != nil {
			return err
		}
	}
	return nil
}

// countOfUnchanged is what MySQL counts for a row that is left as it was.
func (m *merger) countOfUnchanged() int64 {
	switch {
	case m.plan.replace && !m.w.replacesInPlace():
		return 2
	case m.plan.replace || m.w.run.Session.Options.FoundRows:
		return 1
	}
	return 0
}

func (m *merger) meetRow(id store.RowID, old []types.Value, i int32) error {
	row, source := m.rowAt(i)
	if m.set != nil {
		affected, err := m.plan.updateDuplicate(m.w, id, old, row, source)
		m.affected += affected
		return err
	}
	if slices.Equal(old, row) {
		m.affected += m.countOfUnchanged()
		return m.w.checkParents(nil, row)
	}
	m.affected += 2
	if err := m.w.stored.Update(id, row); err != nil {
		return err
	}
	return m.w.checkParents(nil, row)
}

// meetBatch returns the new values of the stored rows that some rows of the chunk meet.
func (m *merger) meetBatch(rows []int32, readStored store.ColumnReader) (*store.NewValues, error) {
	width := len(m.row)
	read := func(position int) (*vector.Vector, error) {
		if position < width {
			return readStored(position)
		}
		v := new(vector.Vector)
		v.Gather(m.chunk.Cols[position-width], rows)
		return v, nil
	}
	if m.set != nil {
		return m.set.apply(len(rows), read)
	}
	values := &store.NewValues{Columns: make([]*vector.Vector, width)}
	for i := range values.Columns {
		values.Columns[i], _ = read(width + i) // only stored columns can fail
	}
	return values, nil
}
