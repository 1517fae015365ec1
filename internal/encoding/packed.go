package encoding

import (
	"math"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// packed is a frame of reference: row i holds base + step*data[i], and base is the least value.
type packed[T unsigned] struct {
	base int64
	step uint64
	data []T
}

func parsePacked[T unsigned](r *wire.Reader, rows int) Column {
	c := &packed[T]{base: r.Int(), step: r.Uint(), data: wire.Array[T](r, rows)}
	r.Require(c.step > 0)
	return c
}

func (c *packed[T]) Decode(dst *vector.Vector, from, to int, sel []int32) {
	dst.Reset(vector.Ints, count(from, to, sel))
	if sel == nil {
		widen(dst.Ints, c.data[from:to], c.base, c.step)
	} else {
		widenAt(dst.Ints, c.data[from:to], sel, c.base, c.step)
	}
}

// offsets returns the stored numbers that stand for the values of r, if there are any.
func offsets[T unsigned](base int64, step uint64, r types.IntRange) (lo, hi T, ok bool) {
	if r.Hi < base {
		return 0, 0, false
	}
	first := uint64(0)
	last := min(uint64(r.Hi-base)/step, uint64(^T(0)))
	if r.Lo > base {
		first = (uint64(r.Lo-base)-1)/step + 1
	}
	return T(first), T(last), first <= last
}

func (c *packed[T]) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	if len(f.domain.Ints) == 1 {
		lo, hi, ok := offsets[T](c.base, c.step, f.domain.Ints[0])
		if !ok {
			return selectNone(out)
		}
		return selectBetween(c.data[from:to], lo, hi, sel, sizedOutput(from, to, sel, out))
	}
	if uint64(^T(0)) > math.MaxUint8 {
		return selectDecoded(c, f, from, to, sel, out)
	}
	codes := f.codesOf(c, math.MaxUint8+1, func(code int) bool { return f.hasInt(c.base + int64(c.step)*int64(code)) })
	return selectCodes(codes, c.data[from:to], sel, sizedOutput(from, to, sel, out))
}

func (c *packed[T]) Value(row int) types.Value {
	return types.IntValue(c.base + int64(c.step)*int64(c.data[row]))
}

// frameRows is the length of a frame. Values that drift, such as times of arrival, stay close within one.
const frameRows = 256

// frames is the delta encoding, in a form that can be read at any row: each frame is packed from a base of its own.
type frames[T unsigned] struct {
	step  uint64
	bases []int64
	data  []T
}

func parseFrames[T unsigned](r *wire.Reader, rows int) Column {
	c := &frames[T]{
		step: r.Uint(), bases: wire.Array[int64](r, (rows+frameRows-1)/frameRows), data: wire.Array[T](r, rows),
	}
	r.Require(c.step > 0)
	return c
}

func frameEnd(row, to int) int { return min((row/frameRows+1)*frameRows, to) }

func (c *frames[T]) at(row uint) int64 {
	return c.bases[row/frameRows] + int64(c.step)*int64(c.data[row])
}

func (c *frames[T]) Decode(dst *vector.Vector, from, to int, sel []int32) {
	dst.Reset(vector.Ints, count(from, to, sel))
	if sel != nil {
		ints := dst.Ints[:len(sel)]
		widenAt(ints, c.data[from:to], sel, 0, c.step)
		for k, i := range sel {
			ints[k] += c.bases[uint(from+int(i))/frameRows]
		}
		return
	}
	for row := from; row < to; row = frameEnd(row, to) {
		widen(dst.Ints[row-from:], c.data[row:frameEnd(row, to)], c.bases[row/frameRows], c.step)
	}
}

func (c *frames[T]) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	if sel != nil || len(f.domain.Ints) != 1 {
		return selectDecoded(c, f, from, to, sel, out)
	}
	out = sizedOutput(from, to, nil, out)
	n := 0
	for row := from; row < to; row = frameEnd(row, to) {
		if lo, hi, ok := offsets[T](c.bases[row/frameRows], c.step, f.domain.Ints[0]); ok {
			n += scanBetween(c.data[row:frameEnd(row, to)], lo, hi, int32(row-from), out[n:])
		}
	}
	return out[:n]
}

func (c *frames[T]) Value(row int) types.Value { return types.IntValue(c.at(uint(row))) }

// lookup is a dictionary of at most 256 integers that lie far apart.
type lookup struct {
	values [math.MaxUint8 + 1]int64
	size   int
	codes  []uint8
}

func parseLookup(r *wire.Reader, rows int) Column {
	c := &lookup{}
	c.size = copy(c.values[:], wire.Array[int64](r, r.UpTo(len(c.values))))
	c.codes = wire.Array[uint8](r, rows)
	r.Require(below(c.codes, c.size))
	return c
}

func (c *lookup) Decode(dst *vector.Vector, from, to int, sel []int32) {
	dst.Reset(vector.Ints, count(from, to, sel))
	codes, ints := c.codes[from:to], dst.Ints
	if sel != nil {
		for k, i := range sel {
			ints[k] = c.values[codes[i]]
		}
		return
	}
	for i, code := range codes {
		ints[i] = c.values[code]
	}
}

func (c *lookup) Select(f *Filter, from, to int, sel, out []int32) []int32 {
	codes := f.codesOf(c, c.size, func(code int) bool { return f.hasInt(c.values[code]) })
	return selectCodes(codes, c.codes[from:to], sel, sizedOutput(from, to, sel, out))
}

func (c *lookup) Value(row int) types.Value { return types.IntValue(c.values[c.codes[row]]) }
