package exec

import (
	"slices"
	"strings"

	"github.com/firndb/firn/internal/vector"
)

// A column that has been read from a file stays in memory, whatever the cache does, for as long as a reader has it or
// one of its strings is in use. This file keeps scans from holding such columns beyond the limit.

const (
	// sparseShare is the part of a window's rows below which their strings are copied out of a large table's column.
	sparseShare = 8
	// leanBatchBytes is where a batch of a lean reader ends.
	leanBatchBytes = 64 << 10
)

// holdColumns charges a stream's worker for the columns of its partition, since its caller may stop reading for any
// length of time. If there is no room, the reader becomes lean: it keeps no column, and reads values from their pages.
func (r *scanReader) holdColumns() {
	held := r.w.columns
	if held == nil {
		return
	}
	held.close()
	var bytes int64
	for _, position := range r.node.Positions {
		bytes += int64(r.set.StoredBytes(r.part.index, position))
	}
	r.lean = bytes > 0 && !held.tryGrow(bytes)
}

// emitLean is emit for a lean reader.
func (r *scanReader) emitLean(dst *vector.Batch, positions []int) error {
	clear(r.columns)
	for _, step := range slices.Concat(r.filters, r.keyTests) {
		if step.decoded != nil {
			step.decoded = emptyBatch(len(step.positions))
		}
	}
	for i, position := range positions {
		r.countAsRead()
		dst.Cols[i].Reset(vector.FormOf(r.node.Cols[position].Type), 0)
	}
	dst.Len = 0
	for bytes := 0; r.from < r.to && bytes < leanBatchBytes && dst.Len < vector.BatchRows; dst.Len++ {
		row := r.takeRow()
		for i, position := range positions {
			v, err := r.set.Value(r.part.index, r.node.Positions[position], row)
			if err != nil {
				return err
			}
			dst.Cols[i].Append(v)
			bytes += 16 + len(v.Str())
		}
	}
	for _, v := range dst.Cols {
		detach(v)
	}
	return nil
}

// takeRow returns the next row of the partition that has passed.
func (r *scanReader) takeRow() int {
	if r.sel == nil {
		r.from++
		return r.from - 1
	}
	row := r.from + int(r.sel[0])
	r.sel = r.sel[1:]
	if len(r.sel) == 0 {
		r.from = r.to
	}
	return row
}

// detachSparse copies a few rows' strings out of columns that cannot all stay in the cache. Otherwise a sort of one row
// from each partition would keep the whole table in memory.
func (r *scanReader) detachSparse(dst *vector.Batch, positions []int, window int) {
	if r.f.Memory == nil || dst.Len*sparseShare > window {
		return
	}
	for i, v := range dst.Cols {
		if v.Form < vector.Strs {
			continue
		}
		column := int64(r.set.StoredBytes(r.part.index, r.node.Positions[positions[i]]))
		if r.set.IsExternal() || column*int64(len(r.parts)) > r.f.Memory.limit/8 {
			detach(v)
		}
	}
}

// detach gives a vector's strings memory of their own.
func detach(v *vector.Vector) {
	if v.Form < vector.Strs {
		return
	}
	v.Flatten()
	v.Dict = nil
	clear(v.Strs[len(v.Strs):cap(v.Strs)])
	size := 0
	for _, s := range v.Strs {
		size += len(s)
	}
	var text strings.Builder
	text.Grow(size)
	for i, s := range v.Strs {
		text.WriteString(s)
		v.Strs[i] = text.String()[text.Len()-len(s):]
	}
}
