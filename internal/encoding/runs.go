package encoding

import (
	"slices"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// sequence holds base + step*i in row i, and takes no space for the rows.
type sequence struct{ base, step int64 }

// Sequence returns the column that counts up by one from first.
func Sequence(first int64) Column { return &sequence{first, 1} }

func (c *sequence) Decode(dst *vector.Vector, from, to int, sel []int32) {
	dst.Reset(vector.Ints, count(from, to, sel))
	first := c.base + c.step*int64(from)
	if sel == nil {
		progress(dst.Ints, first, c.step)
		return
	}
	ints := dst.Ints[:len(sel)]
	for k, i := range sel {
		ints[k] = first + c.step*int64(i)
	}
}

func (c *sequence) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	if sel != nil || c.step <= 0 || from == to {
		return selectDecoded(c, f, from, to, sel, out)
	}
	out = sizedOutput(from, to, nil, out)
	first, n, next := c.base+c.step*int64(from), 0, uint64(0)
	for _, r := range f.rangesWithin(first, c.base+c.step*int64(to-1)) {
		lo, hi, ok := offsets[uint64](first, uint64(c.step), r)
		lo, hi = max(lo, next), min(hi, uint64(to-from-1))
		if ok && lo <= hi {
			ascend(out[n:n+int(hi-lo)+1], int32(lo))
			n, next = n+int(hi-lo)+1, hi+1
		}
	}
	return out[:n]
}

func (c *sequence) Value(row int) types.Value { return types.IntValue(c.base + c.step*int64(row)) }

// runs holds values[k] in the rows from ends[k-1] up to ends[k].
type runs struct {
	ends   []uint32
	values []int64
}

func parseRuns(r *wire.Reader, rows int) Column {
	n := r.Count()
	c := &runs{wire.Array[uint32](r, n), wire.Array[int64](r, n)}
	r.Require(len(c.ends) > 0 && slices.IsSorted(c.ends) && int(c.ends[len(c.ends)-1]) == rows)
	return c
}

func (c *runs) find(row int) int {
	k, _ := slices.BinarySearch(c.ends, uint32(row+1))
	return k
}

func (c *runs) Decode(dst *vector.Vector, from, to int, sel []int32) {
	dst.Reset(vector.Ints, count(from, to, sel))
	run := c.find(from)
	if sel != nil {
		for k, i := range sel {
			for int(c.ends[run]) <= from+int(i) {
				run++
			}
			dst.Ints[k] = c.values[run]
		}
		return
	}
	for row := from; row < to; run++ {
		end := min(int(c.ends[run]), to)
		progress(dst.Ints[row-from:end-from], c.values[run], 0)
		row = end
	}
}

func (c *runs) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	if sel != nil {
		return selectDecoded(c, f, from, to, sel, out)
	}
	out = sizedOutput(from, to, nil, out)
	n := 0
	for row, run := from, c.find(from); row < to; run++ {
		end := min(int(c.ends[run]), to)
		if f.hasInt(c.values[run]) {
			ascend(out[n:n+end-row], int32(row-from))
			n += end - row
		}
		row = end
	}
	return out[:n]
}

func (c *runs) Value(row int) types.Value { return types.IntValue(c.values[c.find(row)]) }
