package encoding

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// scratch returns n elements of undefined content, which last until the next call.
func scratch[T unsigned](e *Encoder, n int) []T {
	e.scratch = vector.Resize(e.scratch, n*widthOf[T]()/8+1)
	return unsafe.Slice((*T)(start(e.scratch)), n)
}

// logWidth returns the logarithm of the fewest bytes, of 1, 2, 4 and 8, that hold n.
func logWidth(n uint64) int { return bits.Len(uint(bits.Len64(n|1)-1) / 8) }

func (e *Encoder) encodeInts(values []int64, isNull []bool) Stats {
	if step, ok := stepOf(values); ok {
		return e.encodeSequence(values, isNull, step)
	}
	lo, hi, changes, descents := values[0], values[0], 0, 0
	previous := values[0]
	for _, x := range values {
		lo, hi = min(lo, x), max(hi, x)
		changes += bit(x != previous)
		descents += bit(x < previous)
		previous = x
	}
	span := uint64(hi - lo)
	step := commonStep(values, lo, span)
	stats := Stats{
		Zone:     Zone{Min: types.IntValue(lo), Max: types.IntValue(hi)},
		Sum:      sumOf(values, isNull, lo, hi),
		Distinct: int64(changes + 1),
		Sorted:   descents == 0,
	}
	if !stats.Sorted {
		stats.Distinct = e.estimateDistinct(len(values), func(row int) uint64 { return uint64(values[row]) })
		stats.Distinct = min(stats.Distinct, int64(min(span/step, manyValues))+1)
	}
	width := logWidth(span / step)
	switch {
	case (changes+1)*minRunBytes <= len(values)<<width:
		e.encodeRuns(values, changes+1)
	case width > 0 && stats.Distinct <= min(math.MaxUint8+1, int64(len(values)/16)) && e.encodeLookup(values):
	case width > 0 && len(values) >= 4*frameRows && e.encodeFrames(values, step, width):
	default:
		e.w.Byte(kindPacked)
		e.w.Len(width)
		e.w.Int(lo)
		e.w.Uint(step)
		e.putOffsets(width, values, []int64{lo}, len(values), step)
	}
	return stats
}

// minRunBytes is how much packed data the average run must replace. Short runs are slower to scan than packed values.
const minRunBytes = 96

// stepOf returns the difference between neighbours if it is always the same, and no value is reached by overflow.
func stepOf(values []int64) (step int64, ok bool) {
	if len(values) == 1 {
		return 0, true
	}
	first, last := values[0], values[len(values)-1]
	step = values[1] - first
	if limit := math.MaxInt64 / int64(len(values)); step > limit || step < -limit || step < 0 != (last < first) {
		return 0, false
	}
	want := first
	for ; len(values) >= 4; values, want = values[4:], want+4*step {
		if (values[0]^want)|(values[1]^(want+step))|(values[2]^(want+2*step))|(values[3]^(want+3*step)) != 0 {
			return 0, false
		}
	}
	for i, x := range values {
		if x != want+step*int64(i) {
			return 0, false
		}
	}
	return step, true
}

func (e *Encoder) encodeSequence(values []int64, isNull []bool, step int64) Stats {
	first, last := values[0], values[len(values)-1]
	lo, hi := min(first, last), max(first, last)
	stats := Stats{Zone: Zone{Min: types.IntValue(lo), Max: types.IntValue(hi)}, Distinct: 1, Sorted: step >= 0}
	if isNull != nil {
		stats.Sum = sumOf(values, isNull, lo, hi)
	} else {
		twice, _ := types.WideOf(first).Add(types.WideOf(last)).Mul(types.WideOf(int64(len(values))))
		sum, _ := twice.QuoRem(types.WideOf(2))
		stats.Sum = types.WideValue(sum)
	}
	if step == 0 {
		e.constant(types.IntValue(first))
		return stats
	}
	stats.Distinct = int64(len(values))
	e.w.Byte(kindSequence)
	e.w.Int(first)
	e.w.Int(step)
	return stats
}

func sumOf(values []int64, isNull []bool, lo, hi int64) types.Value {
	if limit := math.MaxInt64 / int64(len(values)); isNull == nil && -limit <= lo && hi <= limit {
		var sum int64
		for _, x := range values {
			sum += x
		}
		return types.IntValue(sum)
	}
	// The halves of MaxRows values add up without overflow.
	var high, low int64
	for i, x := range values {
		if isNull == nil || !isNull[i] {
			high, low = high+x>>32, low+x&math.MaxUint32
		}
	}
	sum, _ := types.WideOf(high).Mul(types.WideOf(1 << 32))
	return types.WideValue(sum.Add(types.WideOf(low)))
}

// commonStep returns the greatest divisor of all distances from lo, as whole seconds have in microseconds, or 1.
func commonStep(values []int64, lo int64, span uint64) uint64 {
	if span <= math.MaxUint8 {
		return 1
	}
	step := span
	for _, x := range values {
		for rest := uint64(x-lo) % step; rest != 0; {
			step, rest = rest, step%rest
		}
		if step == 1 {
			break
		}
	}
	return step
}

// putOffsets writes each value's distance, in steps, from the base of its frame.
func (e *Encoder) putOffsets(logWidth int, values, bases []int64, frame int, step uint64) {
	put := [...]func(*Encoder, []int64, []int64, int, uint64){
		putOffsets[uint8], putOffsets[uint16], putOffsets[uint32], putOffsets[uint64],
	}
	put[logWidth](e, values, bases, frame, step)
}

func putOffsets[T unsigned](e *Encoder, values, bases []int64, frame int, step uint64) {
	data := scratch[T](e, len(values))
	// The division is exact, so it is a shift and a product with the odd part's inverse modulo 2^64.
	shift := uint(bits.TrailingZeros64(step)) & 63
	odd := step >> shift
	inverse := odd
	for range 5 {
		inverse *= 2 - odd*inverse
	}
	for k, base := range bases {
		in := values[k*frame : min((k+1)*frame, len(values))]
		out := data[k*frame:][:len(in)]
		for i, x := range in {
			out[i] = T(uint64(x-base) >> shift * inverse)
		}
	}
	e.mark(wire.PutArray(&e.w, data))
}

// encodeFrames does nothing, and says so, unless frames are narrower than packing the column whole.
func (e *Encoder) encodeFrames(values []int64, step uint64, packedWidth int) bool {
	bases, width := e.ints[:0], 0
	for frame := range slices.Chunk(values, frameRows) {
		lo, hi := frame[0], frame[0]
		for _, x := range frame {
			lo, hi = min(lo, x), max(hi, x)
		}
		width = max(width, logWidth(uint64(hi-lo)/step))
		if width >= packedWidth {
			return false
		}
		bases = append(bases, lo)
	}
	e.ints = bases
	e.w.Byte(kindFrames)
	e.w.Len(width)
	e.w.Uint(step)
	e.mark(wire.PutArray(&e.w, bases))
	e.putOffsets(width, values, bases, frameRows, step)
	return true
}

func (e *Encoder) encodeRuns(values []int64, n int) {
	ends, heads := e.codes[:0], e.ints[:0]
	for i, x := range values {
		if i+1 == len(values) || values[i+1] != x {
			ends = append(ends, uint32(i+1))
			heads = append(heads, x)
		}
	}
	e.codes, e.ints = ends, heads
	e.w.Byte(kindRuns)
	e.w.Len(n)
	e.mark(wire.PutArray(&e.w, ends))
	e.mark(wire.PutArray(&e.w, heads))
}

// encodeLookup does nothing, and says so, unless there are at most 256 distinct values.
func (e *Encoder) encodeLookup(values []int64) bool {
	codes, distinct := scratch[uint8](e, len(values)), e.ints[:0]
	table := e.clearedTable(4 * math.MaxUint8)
	mask := uint64(len(table) - 1)
	for i, x := range values {
		h := uint64(x) * 0x9E3779B97F4A7C15 >> 48
		for table[h&mask] != 0 && distinct[table[h&mask]-1] != x {
			h++
		}
		if table[h&mask] == 0 {
			if len(distinct) > math.MaxUint8 {
				return false
			}
			distinct = append(distinct, x)
			table[h&mask] = uint32(len(distinct))
		}
		codes[i] = uint8(table[h&mask] - 1)
	}
	// In a sorted dictionary a range of values is a range of codes.
	sorted := slices.Sorted(slices.Values(distinct))
	var rank [math.MaxUint8 + 1]uint8
	for code, x := range distinct {
		at, _ := slices.BinarySearch(sorted, x)
		rank[code] = uint8(at)
	}
	for i, code := range codes {
		codes[i] = rank[code]
	}
	e.ints = distinct
	e.w.Byte(kindLookup)
	e.w.Len(len(sorted))
	wire.PutArray(&e.w, sorted)
	e.mark(wire.PutArray(&e.w, codes))
	return true
}
