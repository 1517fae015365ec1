package encoding

import (
	"github.com/firndb/firn/internal/simd"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// nullable lays a bit for each row over a column in which each NULL repeats a neighbour's value.
type nullable struct {
	values Column
	nulls  simd.Flags
}

var spread = func() (table [256][8]bool) {
	for b := range table {
		for i := range 8 {
			table[b][i] = b>>i&1 != 0
		}
	}
	return table
}()

func (c *nullable) Decode(dst *vector.Vector, from, to int, sel []int32) {
	c.values.Decode(dst, from, to, sel)
	nulls := vector.Resize(dst.Nulls, count(from, to, sel))
	dst.Nulls = nulls
	if sel != nil {
		c.nulls.Gather(nulls, from, sel)
		return
	}
	k := 0
	for ; from&7 == 0 && k+8 <= len(nulls); k += 8 {
		*(*[8]bool)(nulls[k:]) = spread[c.nulls[(from+k)>>3]]
	}
	for ; k < len(nulls); k++ {
		nulls[k] = c.nulls.At(from+k) != 0
	}
}

func (c *nullable) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	if !f.domain.Null {
		return c.nulls.Drop(from, c.values.Select(f, from, to, sel, out))
	}
	f.matched = f.matched[:0]
	if len(f.domain.Ranges) > 0 {
		f.matched = c.values.Select(f, from, to, sel, f.matched)
	}
	out = sizedOutput(from, to, sel, out)
	if sel == nil {
		sel = vector.All(to - from)
	}
	matched, n := f.matched, 0
	for _, i := range sel {
		keep := c.nulls.At(from + int(i))
		if len(matched) > 0 && matched[0] == i {
			keep, matched = 1, matched[1:]
		}
		out[n] = i
		n += keep
	}
	return out[:n]
}

func (c *nullable) Value(row int) types.Value {
	if c.nulls.At(row) != 0 {
		return types.Value{}
	}
	return c.values.Value(row)
}
