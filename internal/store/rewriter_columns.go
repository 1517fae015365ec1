package store

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// ColumnReader returns a column of a batch of rows, by its position. The vector is only to be read.
type ColumnReader func(position int) (*vector.Vector, error)

// NewValues is what an update makes of a batch of rows.
type NewValues struct {
	Columns  []*vector.Vector // converted to their types; nil for one that stays
	OnChange []ColumnValue    // for each row that the others change
}

// ColumnValue is a value for the column at a position.
type ColumnValue struct {
	Column int
	Value  types.Value
}

// Read returns a column as it is now.
func (n *NewValues) Read(position int, old ColumnReader) (*vector.Vector, error) {
	if position < len(n.Columns) && n.Columns[position] != nil {
		return n.Columns[position], nil
	}
	return old(position)
}

// PlacesRows reports whether a column is in a unique key or the cluster key, so that rows are updated one by one if
// it changes.
func (t *Table) PlacesRows(col int) bool {
	return slices.Contains(t.cluster.Columns, col) ||
		slices.ContainsFunc(t.indexes, func(ix index) bool { return ix.Unique && slices.Contains(ix.Columns, col) })
}

// What an update does to a row. More is greater.
const (
	rowStays uint8 = iota
	rowIsPatched
	rowMoves
)

func (r *Rewriter) updateColumns(b *chosenBatch, values *NewValues) error {
	fates, err := r.compare(b, values)
	if err != nil {
		return err
	}
	var patched []int32
	for i, fate := range fates {
		switch fate {
		case rowStays:
			r.Unchanged++
		case rowIsPatched:
			patched = append(patched, int32(i))
			r.changed = append(r.changed, uint32(b.rows[i]))
		case rowMoves:
			if err := r.changeOne(b.ids[i]); err != nil {
				return err
			}
		}
	}
	r.Changed += int64(len(patched))
	if len(patched) == 0 {
		return nil
	}
	for col, v := range values.Columns {
		if v == nil {
			continue
		}
		column, err := r.newColumn(col)
		if err != nil {
			return err
		}
		scatter(column, b.rows, v, patched)
	}
	return r.reindex(b, values, patched)
}

// compare returns the fate of each row. It adds the values of OnChange to the columns, and drops those that stay.
func (r *Rewriter) compare(b *chosenBatch, values *NewValues) ([]uint8, error) {
	t, fates := r.w.table, make([]uint8, len(b.rows))
	compareColumn := func(col int) error {
		old, err := b.column(col)
		if err != nil {
			return err
		}
		fate := rowIsPatched
		if t.PlacesRows(col) {
			fate = rowMoves
		}
		if !markDifferences(fates, fate, old, values.Columns[col]) {
			values.Columns[col] = nil
		}
		return nil
	}
	for col, v := range values.Columns {
		if v == nil {
			continue
		}
		if err := cmp.Or(t.checkVector(col, v, len(b.rows)), compareColumn(col)); err != nil {
			return nil, err
		}
	}
	for _, c := range values.OnChange {
		values.Columns[c.Column] = new(vector.Vector)
		values.Columns[c.Column].Fill(t.fields[c.Column].Type, c.Value, len(b.rows))
		for i := 0; t.PlacesRows(c.Column) && i < len(fates); i++ {
			if fates[i] != rowStays {
				fates[i] = rowMoves
			}
		}
	}
	return fates, nil
}

// markDifferences raises the fate of each row whose value changes, and reports whether there is one.
func markDifferences(fates []uint8, fate uint8, old, v *vector.Vector) (differs bool) {
	arePlain := old.Form == vector.Ints && v.Form == vector.Ints && !old.HasNulls() && !v.HasNulls()
	for i := range fates {
		if arePlain && old.Ints[i] != v.Ints[i] || !arePlain && old.Value(i) != v.Value(i) {
			fates[i], differs = max(fates[i], fate), true
		}
	}
	return differs
}

// scatter copies each chosen value i of v to row rows[i] of dst.
func scatter(dst *vector.Vector, rows []int32, v *vector.Vector, chosen []int32) {
	arePlain := dst.Form == vector.Ints && v.Form == vector.Ints && !dst.HasNulls() && !v.HasNulls()
	for _, i := range chosen {
		if arePlain {
			dst.Ints[rows[i]] = v.Ints[i]
		} else {
			dst.Set(int(rows[i]), v.Value(int(i)))
		}
	}
}

func (r *Rewriter) reindex(b *chosenBatch, values *NewValues, patched []int32) error {
	var oldKey, key []byte
	for i := range r.w.table.indexes {
		ix := &r.w.table.indexes[i]
		if ix.Unique || !slices.ContainsFunc(ix.Columns, func(col int) bool { return values.Columns[col] != nil }) {
			continue
		}
		old, err := b.read(ix.Columns)
		if err != nil {
			return err
		}
		columns := make([]*vector.Vector, len(old))
		for k, col := range ix.Columns {
			columns[k] = cmp.Or(values.Columns[col], old[k])
		}
		for _, row := range patched {
			oldKey = ix.appendKeyAt(oldKey[:0], old, int(row))
			key = ix.appendKeyAt(key[:0], columns, int(row))
			if !bytes.Equal(oldKey, key) {
				r.keys.removeKey(i, oldKey, b.ids[row])
				r.keys.addKey(i, key, b.ids[row])
			}
		}
	}
	return nil
}
