package encoding

import (
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// nullable lays a bit for each row over a column in which each NULL repeats a neighbour's value.
type nullable struct {
	values Column
	nulls  []byte
}

func (c *nullable) bit(row int) int { return int(c.nulls[row>>3]>>(row&7)) & 1 }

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
		for k, i := range sel {
			nulls[k] = c.bit(from+int(i)) != 0
		}
		return
	}
	k := 0
	for ; from&7 == 0 && k+8 <= len(nulls); k += 8 {
		*(*[8]bool)(nulls[k:]) = spread[c.nulls[(from+k)>>3]]
	}
	for ; k < len(nulls); k++ {
		nulls[k] = c.bit(from+k) != 0
	}
}

func (c *nullable) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	n := 0
	if !f.domain.Null {
		out = c.values.Select(f, from, to, sel, out)
		for _, i := range out {
			out[n] = i
			n += 1 - c.bit(from+int(i))
		}
		return out[:n]
	}
	f.matched = f.matched[:0]
	if len(f.domain.Ranges) > 0 {
		f.matched = c.values.Select(f, from, to, sel, f.matched)
	}
	out = sizedOutput(from, to, sel, out)
	if sel == nil {
		sel = vector.All(to - from)
	}
	matched := f.matched
	for _, i := range sel {
		keep := c.bit(from + int(i))
		if len(matched) > 0 && matched[0] == i {
			keep, matched = 1, matched[1:]
		}
		out[n] = i
		n += keep
	}
	return out[:n]
}

func (c *nullable) Value(row int) types.Value {
	if c.bit(row) != 0 {
		return types.Value{}
	}
	return c.values.Value(row)
}
