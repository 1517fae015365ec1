package encoding

import (
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

type floats struct{ data []float64 }

func (c *floats) Decode(dst *vector.Vector, from, to int, sel []int32) {
	dst.Reset(vector.Floats, count(from, to, sel))
	data := c.data[from:to]
	if sel == nil {
		copy(dst.Floats, data)
	}
	for k, i := range sel {
		dst.Floats[k] = data[i]
	}
}

func (c *floats) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	if sel != nil || len(f.domain.Ranges) != 1 {
		return selectDecoded(c, f, from, to, sel, out)
	}
	lo, hi := floatBounds(f.domain.Ranges[0])
	out = sizedOutput(from, to, nil, out)
	return out[:scanFloats(c.data[from:to], lo, hi, out)]
}

func (c *floats) Value(row int) types.Value { return types.FloatValue(c.data[row]) }

// wides holds the low words of numbers beyond int64: as many for each row as the largest needs.
type wides struct {
	words int
	data  []uint64
}

func parseWides(r *wire.Reader, rows int) Column {
	words := r.UpTo(len(types.Wide{}))
	r.Require(words > 0)
	return &wides{words, wire.Array[uint64](r, rows*words)}
}

// extend returns the number whose low words these are.
func extend(low []uint64) types.Wide {
	sign := uint64(int64(low[len(low)-1]) >> 63)
	w := types.Wide{sign, sign, sign, sign}
	copy(w[:], low)
	return w
}

func (c *wides) at(row int) types.Wide { return extend(c.data[row*c.words:][:c.words]) }

func (c *wides) Decode(dst *vector.Vector, from, to int, sel []int32) {
	dst.Reset(vector.Wides, count(from, to, sel))
	if sel == nil {
		sel = vector.All(to - from)
	}
	for k, i := range sel {
		dst.Wides[k] = c.at(from + int(i))
	}
}

func (c *wides) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	return selectDecoded(c, f, from, to, sel, out)
}

func (c *wides) Value(row int) types.Value { return types.WideValue(c.at(row)) }
