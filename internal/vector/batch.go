package vector

import "github.com/firndb/firn/internal/types"

// BatchRows is the most rows that an operator puts in a batch: few enough for its columns to stay in the cache.
const BatchRows = 2048

// Batch is some rows, by column. Whoever receives one only reads it, and only until asking for the next.
type Batch struct {
	Cols []*Vector
	Len  int
}

// NewBatch returns an empty batch with a column of each type.
func NewBatch(columns []types.Type) *Batch {
	vectors := make([]Vector, len(columns))
	b := &Batch{Cols: make([]*Vector, len(columns))}
	for i, t := range columns {
		vectors[i].Form = FormOf(t)
		b.Cols[i] = &vectors[i]
	}
	return b
}

// Clear empties b and keeps its memory.
func (b *Batch) Clear() {
	for _, v := range b.Cols {
		v.Reset(v.Form, 0)
	}
	b.Len = 0
}

// AppendRow adds one row.
func (b *Batch) AppendRow(row []types.Value) {
	for c, v := range b.Cols {
		v.Append(row[c])
	}
	b.Len++
}

// AppendBatch adds src's rows at the positions sel, or all of them if sel is nil.
func (b *Batch) AppendBatch(src *Batch, sel []int32) {
	for c, v := range b.Cols {
		v.AppendVector(src.Cols[c], sel)
	}
	if sel == nil {
		b.Len += src.Len
	} else {
		b.Len += len(sel)
	}
}

// Gather makes b hold src's rows at the positions sel.
func (b *Batch) Gather(src *Batch, sel []int32) {
	for c, v := range b.Cols {
		v.Gather(src.Cols[c], sel)
	}
	b.Len = len(sel)
}

// View makes b show src's rows from..to without copying them. From then on b's columns are only to be read.
func (b *Batch) View(src *Batch, from, to int) {
	for c, v := range b.Cols {
		*v = src.Cols[c].Slice(from, to)
	}
	b.Len = to - from
}

// Clone returns a copy that the caller may keep.
func (b *Batch) Clone() *Batch {
	c := &Batch{Cols: make([]*Vector, len(b.Cols)), Len: b.Len}
	for i, v := range b.Cols {
		c.Cols[i] = v.Clone()
	}
	return c
}

// Size estimates the bytes that b's values take.
func (b *Batch) Size() (size int) {
	for _, v := range b.Cols {
		size += v.Size()
	}
	return size
}

var identity = count(4 * BatchRows) // scans filter several batches' rows at once

func count(n int) []int32 {
	sel := make([]int32, n)
	for i := range sel {
		sel[i] = int32(i)
	}
	return sel
}

// All returns the positions 0..n-1, only to be read.
func All(n int) []int32 {
	if n > len(identity) {
		return count(n)
	}
	return identity[:n:n]
}
