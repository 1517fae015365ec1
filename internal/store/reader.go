package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// The layers of writes over a layout.
const (
	committed = iota
	own
	layers
)

// reader sees a table as a version and a transaction's own writes leave it. It implements plan.Reader.
type reader struct {
	layout    *layout
	layers    [layers]writes
	rows      int64
	loaded    bool   // layout has the transaction's loads in it
	lastIndex uint32 // indexes with greater IDs are younger than the version
	set       *atomic.Pointer[partitions.Set]
}

func (v *version) reader() reader {
	return reader{
		layout: v.layout, layers: [layers]writes{v.recent}, rows: v.rows, lastIndex: math.MaxUint32, set: &v.set,
	}
}

// Rows implements plan.Reader.
func (r *reader) Rows() int64 { return r.rows }

// PartitionCount implements plan.Reader.
func (r *reader) PartitionCount() int {
	return r.layout.len() + min(r.layers[committed].live+r.layers[own].live, 1)
}

// written returns the entry that hides whatever the partitions have for an id, or nil.
func (r *reader) written(id RowID) *entry {
	if e := r.layers[own].find(id); e != nil {
		return e
	}
	return r.layers[committed].find(id)
}

// has reports whether there is a row of an id.
func (r *reader) has(id RowID) (bool, error) {
	if e := r.written(id); e != nil {
		return !e.deleted(), nil
	}
	_, found, err := r.layout.locate(id)
	return found, err
}

// row returns the values of the row of an id, or nil if there is none.
func (r *reader) row(id RowID) ([]types.Value, error) {
	return r.rowInto(make([]types.Value, len(r.layout.schema.fields)), id)
}

// rowInto fills row with the values of the row of an id, and returns it, or nil if there is none.
func (r *reader) rowInto(row []types.Value, id RowID) ([]types.Value, error) {
	if e := r.written(id); e != nil {
		if e.deleted() {
			return nil, nil
		}
		decodeRow(row, e.row)
		return row, nil
	}
	at, found, err := r.layout.locate(id)
	if !found {
		return nil, err
	}
	for col := range row {
		if row[col], err = r.layout.value(at, col); err != nil {
			return nil, err
		}
	}
	return row, nil
}

// lazyRow returns a function that reads each of a row's columns when it is first asked for, or nil if there is no such
// row. The first read that fails leaves its error in failure.
func (r *reader) lazyRow(id RowID, failure *error) func(col int) types.Value {
	if e := r.written(id); e != nil {
		if e.deleted() {
			return nil
		}
		return func(col int) types.Value { return valueAt(e.row, col) }
	}
	at, found, err := r.layout.locate(id)
	if !found {
		*failure = err
		return nil
	}
	known := map[int]types.Value{}
	return func(col int) types.Value {
		if _, isKnown := known[col]; !isKnown {
			known[col], err = r.layout.value(at, col)
			*failure = cmp.Or(*failure, err)
		}
		return known[col]
	}
}

// appendRow adds some columns of an index's row to a batch, and returns the partition that it is in.
func (r *reader) appendRow(dst *vector.Batch, h hit, columns []int) (part int, err error) {
	if h.entry != nil {
		var buf [16]types.Value
		width := 0
		for _, col := range columns {
			width = max(width, col+1)
		}
		row := slices.Grow(buf[:0], width)[:width]
		decodeRow(row, h.entry.row)
		for k, col := range columns {
			if col == plan.RowID {
				dst.Cols[k].Append(types.IntValue(h.id))
			} else {
				dst.Cols[k].Append(row[col])
			}
		}
		dst.Len++
		return r.layout.len(), nil
	}
	at, err := r.layout.mustLocate(h.id)
	if err != nil {
		return 0, err
	}
	for k, col := range columns {
		v := types.IntValue(h.id)
		if col != plan.RowID {
			if v, err = r.layout.value(at, col); err != nil {
				return 0, err
			}
		}
		dst.Cols[k].Append(v)
	}
	dst.Len++
	return at.part, nil
}

// liveRows returns the positions, relative to from, of the rows that are not deleted; or nil if that is all of them.
func liveRows(deleted *roaring.Bitmap, from, to int) []int32 {
	if deleted == nil {
		return nil
	}
	sel, row := make([]int32, 0, to-from), from
	it := deleted.Iterator()
	for it.AdvanceIfNeeded(uint32(from)); row < to; row++ {
		end := to
		if it.HasNext() {
			end = min(int(it.Next()), to)
		}
		for ; row < end; row++ {
			sel = append(sel, int32(row-from))
		}
	}
	return sel
}

// scan hands each the columns of all rows, a batch at a time. The batch is reused.
func (r *reader) scan(ctx context.Context, columns []int, each func(*vector.Batch) error) error {
	set, err := r.Partitions()
	if err != nil {
		return err
	}
	for i := 0; i < set.Len() && err == nil; i++ {
		err = scanPartition(ctx, set, i, columns, each)
	}
	return err
}

func scanPartition(
	ctx context.Context, set *partitions.Set, i int, columns []int, each func(*vector.Batch) error,
) (err error) {
	b := &vector.Batch{Cols: make([]*vector.Vector, len(columns))}
	encoded := make([]encoding.Column, len(columns))
	for k, col := range columns {
		b.Cols[k] = new(vector.Vector)
		if encoded[k], err = set.Column(i, col); err != nil {
			return err
		}
	}
	for from := 0; from < set.Rows(i); from += vector.BatchRows {
		to := min(from+vector.BatchRows, set.Rows(i))
		sel := liveRows(set.Deleted(i), from, to)
		for k, c := range encoded {
			c.Decode(b.Cols[k], from, to, sel)
		}
		b.Len = b.Cols[0].Len()
		if err := cmp.Or(ctx.Err(), each(b)); err != nil {
			return err
		}
	}
	return nil
}

// eachRow hands each the columns of all rows, one row at a time. The row is reused.
func (r *reader) eachRow(ctx context.Context, columns []int, each func(RowID, []types.Value) error) error {
	row := make([]types.Value, len(columns))
	return r.scan(ctx, append(slices.Clip(columns), plan.RowID), func(b *vector.Batch) error {
		for i, id := range b.Cols[len(row)].Ints {
			for k := range row {
				row[k] = b.Cols[k].Value(i)
			}
			if err := each(id, row); err != nil {
				return err
			}
		}
		return nil
	})
}

// keyOf returns the key in an index of the row of an id, or nil if there is no such row.
func (r *reader) keyOf(id RowID, ix *index) (key []byte, err error) {
	if e := r.written(id); e != nil {
		return ix.appendEntryKey(nil, e), nil
	}
	at, found, err := r.layout.locate(id)
	for k := 0; found && k < len(ix.Columns); k++ {
		v, err := r.layout.value(at, ix.Columns[k])
		if err != nil {
			return nil, err
		}
		key = ix.appendKeyPart(key, k, v)
	}
	return key, err
}
