package encoding

import (
	"math"
	"math/bits"
	"slices"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// Encoder chooses an encoding for each column that it is given. It holds scratch memory, so each goroutine needs
// its own.
type Encoder struct {
	w       wire.Writer
	spans   []wire.Span
	table   []uint32
	codes   []uint32
	ints    []int64
	entries []string
	scratch []uint64
}

// Encode returns the bytes of a column, for Parse. v holds from 1 to MaxRows values, with less than 4 GB of strings
// in all. Encode may change v's form, and the slots of its NULLs.
func (e *Encoder) Encode(t types.Type, v *vector.Vector) ([]byte, Stats) {
	e.w.Buf, e.spans = e.w.Buf[:0], nil
	v.Narrow()
	v.Flatten()
	nulls := 0
	for _, null := range v.Nulls {
		nulls += bit(null)
	}
	if nulls == v.Len() {
		e.w.Bool(false)
		e.constant(types.Value{})
		return slices.Clone(e.w.Buf), ConstantStats(t, types.Value{}, nulls)
	}
	var isNull []bool
	e.w.Bool(nulls > 0)
	if nulls > 0 {
		isNull = v.Nulls
		e.nullBits(isNull)
	}
	var stats Stats
	switch v.Form {
	case vector.Ints:
		stats = e.encodeInts(fillNulls(v.Ints, isNull), isNull)
	case vector.Wides:
		stats = e.encodeWides(fillNulls(v.Wides, isNull), isNull)
	case vector.Floats:
		stats = e.encodeFloats(fillNulls(v.Floats, isNull))
	default:
		stats = e.encodeStrings(t, fillNulls(v.Strs, isNull), isNull)
	}
	stats.Nulls = nulls
	return slices.Clone(e.w.Buf), stats
}

// Spans returns the parts of the last column that are worth compressing, or reading in parts.
func (e *Encoder) Spans() []wire.Span { return e.spans }

// minSpan is the length of the shortest of those.
const minSpan = 256

func (e *Encoder) mark(s wire.Span) {
	if s.To-s.From >= minSpan {
		e.spans = append(e.spans, s)
	}
}

// fillNulls gives each NULL the value before it, so that NULLs widen no bound and break no run.
func fillNulls[T any](values []T, isNull []bool) []T {
	if isNull == nil {
		return values
	}
	last := values[slices.Index(isNull, false)]
	for i, null := range isNull {
		if !null {
			last = values[i]
		}
		values[i] = last
	}
	return values
}

func (e *Encoder) nullBits(isNull []bool) {
	packed := scratch[uint8](e, (len(isNull)+7)/8)
	clear(packed)
	for i, null := range isNull {
		packed[i/8] |= uint8(bit(null)) << (i % 8)
	}
	e.mark(wire.PutArray(&e.w, packed))
}

func (e *Encoder) constant(v types.Value) {
	e.w.Byte(kindConstant)
	e.w.Value(v)
}

// clearedTable returns an empty hash table for n entries. Its length is a power of two.
func (e *Encoder) clearedTable(n int) []uint32 {
	e.table = vector.Resize(e.table, 2<<bits.Len(uint(n)))
	clear(e.table)
	return e.table
}

func (e *Encoder) encodeFloats(values []float64) Stats {
	lo, hi, sorted, same := values[0], values[0], true, true
	for i, x := range values[1:] {
		lo, hi = min(lo, x), max(hi, x)
		sorted = sorted && x >= values[i]
		same = same && math.Float64bits(x) == math.Float64bits(values[i])
	}
	if same {
		e.constant(types.FloatValue(values[0]))
	} else {
		e.w.Byte(kindFloats)
		span := wire.PutArray(&e.w, values)
		span.Width = wire.Opaque
		e.mark(span)
	}
	distinct := e.estimateDistinct(len(values), func(row int) uint64 { return math.Float64bits(values[row]) })
	return Stats{Zone: Zone{Min: types.FloatValue(lo), Max: types.FloatValue(hi)}, Distinct: distinct, Sorted: sorted}
}

func (e *Encoder) encodeWides(values []types.Wide, isNull []bool) Stats {
	lo, hi, sorted := values[0], values[0], true
	var sum types.Wide
	for i, x := range values {
		if x.Cmp(hi) >= 0 {
			hi = x
		} else {
			sorted = false
			if x.Cmp(lo) < 0 {
				lo = x
			}
		}
		if isNull == nil || !isNull[i] {
			sum = sum.Add(x)
		}
	}
	words := 1
	for extend(lo[:words]) != lo || extend(hi[:words]) != hi {
		words++
	}
	data := scratch[uint64](e, len(values)*words)
	for i := range values {
		copy(data[i*words:], values[i][:words])
	}
	e.w.Byte(kindWides)
	e.w.Len(words)
	e.mark(wire.PutArray(&e.w, data))
	return Stats{
		Zone:     Zone{Min: types.WideValue(lo), Max: types.WideValue(hi)},
		Sum:      types.WideValue(sum),
		Distinct: e.estimateDistinct(len(values), func(row int) uint64 { return Mix(values[row][0]) + values[row][1] }),
		Sorted:   sorted,
	}
}
