package encoding

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/firndb/firn/internal/simd"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Filter accepts the values of a domain. It holds scratch memory, so each goroutine needs its own.
type Filter struct {
	domain *types.Domain

	values  vector.Vector
	matched []int32
	key     []byte

	codes codeSet // of the column that was filtered last
	owner Column

	rangeBitmap *rangeBitmap        // of many integer ranges
	keys        map[string]struct{} // of many single strings
	endBytes    *endBytes           // of single strings
}

// NewFilter returns the filter of a domain.
func NewFilter(d *types.Domain) *Filter {
	f := &Filter{domain: d}
	if d.Type.Class() != types.Bytes || len(d.Ranges) <= fewRanges {
		return f
	}
	for _, r := range d.Ranges {
		if !r.IsPoint() {
			return f
		}
	}
	f.keys = make(map[string]struct{}, len(d.Ranges))
	for _, r := range d.Ranges {
		f.key = types.AppendKey(f.key[:0], d.Type, r.Lo)
		f.keys[string(f.key)] = struct{}{}
	}
	return f
}

// Domain returns the values that f accepts.
func (f *Filter) Domain() *types.Domain { return f.domain }

// fewRanges is the most that are quicker to test one by one than through a table.
const fewRanges = 2

func (f *Filter) hasInt(n int64) bool { return f.domain.CoversInts(n, n) == types.All }

func (f *Filter) hasString(s string) bool {
	d := f.domain
	if f.keys != nil {
		f.key = d.Type.AppendStringKey(f.key[:0], s)
		_, ok := f.keys[string(f.key)]
		return ok
	}
	if len(d.Ranges) > fewRanges {
		return d.Contains(types.StringValue(s))
	}
	for i := range d.Ranges {
		r := &d.Ranges[i]
		if !r.Lo.IsNull() {
			switch c := d.Type.CompareStrings(s, r.Lo.Str()); {
			case c < 0 || c == 0 && r.LoOpen:
				return false
			case c == 0:
				return true
			case r.Lo == r.Hi:
				continue
			}
		}
		if r.Hi.IsNull() {
			return true
		}
		if c := d.Type.CompareStrings(s, r.Hi.Str()); c < 0 || c == 0 && !r.HiOpen {
			return true
		}
	}
	return false
}

// endBytes says with which bytes a string may start and end, if it is to equal one of a few. A visible ASCII
// character at either end has a weight of its own under every collation, so it rules out most strings without a
// comparison.
type endBytes struct{ first, last [256]bool }

func (e *endBytes) admit(s string) bool {
	return e == nil || s == "" || bit(e.first[s[0]])&bit(e.last[s[len(s)-1]]) != 0
}

func visible(b byte) bool { return b > ' ' && b <= '~' }

// endBytesFor returns the filter's edges, or nil if it has none that pay for testing that many strings.
func (f *Filter) endBytesFor(strings int) *endBytes {
	const maxPoints, minStrings = 8, 512
	d := f.domain
	if f.endBytes != nil || strings < minStrings || len(d.Ranges) > maxPoints || !d.Type.IsString() {
		return f.endBytes
	}
	if slices.ContainsFunc(d.Ranges, func(r types.Range) bool { return !r.IsPoint() || r.Lo.Str() == "" }) {
		return nil
	}
	alike := func(a, b byte) bool {
		return !visible(a) || !visible(b) || d.Type.CompareStrings(string(rune(a)), string(rune(b))) == 0
	}
	f.endBytes = new(endBytes)
	for _, r := range d.Ranges {
		s := r.Lo.Str()
		for b := range 256 {
			f.endBytes.first[b] = f.endBytes.first[b] || alike(byte(b), s[0])
			f.endBytes.last[b] = f.endBytes.last[b] || alike(byte(b), s[len(s)-1])
		}
	}
	return f.endBytes
}

// rangesWithin returns the integer ranges that reach into lo..hi.
func (f *Filter) rangesWithin(lo, hi int64) []types.IntRange {
	ranges := f.domain.Ints
	ranges = ranges[sort.Search(len(ranges), func(i int) bool { return ranges[i].Hi >= lo }):]
	return ranges[:sort.Search(len(ranges), func(i int) bool { return ranges[i].Lo > hi })]
}

// SelectValues is a column's Select, for rows that have been decoded into v.
func (f *Filter) SelectValues(v *vector.Vector, sel, out []int32) []int32 {
	out = sizedOutput(0, v.Len(), sel, out)
	if sel == nil {
		sel = vector.All(v.Len())
	}
	if !slices.Contains(v.Nulls, true) {
		return f.Keep(v, sel, out)
	}
	n := 0
	for k, i := range sel {
		out[n] = i
		n += bit(f.domain.Contains(v.Value(k)))
	}
	return out[:n]
}

// Keep copies to out each sel[k] for which value k of v is accepted. v has no NULLs.
func (f *Filter) Keep(v *vector.Vector, sel, out []int32) []int32 {
	n := 0
	switch {
	case v.Form == vector.Ints:
		return f.keepInts(v.Ints, sel, out)
	case v.Form == vector.Floats && len(f.domain.Ranges) == 1:
		lo, hi := floatBounds(f.domain.Ranges[0])
		for k, x := range v.Floats {
			out[n] = sel[k]
			n += bit(x >= lo) & bit(x <= hi)
		}
	case v.Form == vector.Strs:
		ends := f.endBytesFor(len(sel))
		for k, s := range v.Strs[:len(sel)] {
			out[n] = sel[k]
			n += bit(ends.admit(s) && f.hasString(s))
		}
	default:
		for k, i := range sel {
			out[n] = i
			n += bit(f.domain.Contains(v.Value(k)))
		}
	}
	return out[:n]
}

// floatBounds returns the closed form of a range.
func floatBounds(r types.Range) (lo, hi float64) {
	bound := func(v types.Value, open bool, outward float64) float64 {
		switch {
		case v.IsNull():
			return outward
		case open:
			return math.Nextafter(v.Float(), -outward)
		}
		return v.Float()
	}
	return bound(r.Lo, r.LoOpen, math.Inf(-1)), bound(r.Hi, r.HiOpen, math.Inf(1))
}

func (f *Filter) keepInts(ints []int64, sel, out []int32) []int32 {
	ranges, n := f.domain.Ints, 0
	sel = sel[:len(ints)]
	if len(ranges) == 0 {
		return out[:0]
	}
	if len(ranges) <= fewRanges {
		a, b := ranges[0], ranges[len(ranges)-1]
		for k, x := range ints {
			out[n] = sel[k]
			n += bit(uint64(x-a.Lo) <= uint64(a.Hi-a.Lo)) | bit(uint64(x-b.Lo) <= uint64(b.Hi-b.Lo))
		}
		return out[:n]
	}
	if f.rangeBitmap == nil {
		f.rangeBitmap = newRangeBitmap(ranges)
	}
	g := *f.rangeBitmap
	if g.shift == 0 {
		return simd.Bitmap{Lo: g.lo, Cells: g.cells, Words: g.bits}.Keep(ints, sel, out)
	}
	for k, x := range ints {
		if g.touches(x) != 0 && f.hasInt(x) {
			out[n] = sel[k]
			n++
		}
	}
	return out[:n]
}

// rangeBitmap has a bit for each 1<<shift integers from lo, set if a range touches them. With no shift it is exact.
type rangeBitmap struct {
	lo    int64
	shift uint
	cells uint64 // the bit after the last cell is clear, and stands for everything outside
	bits  []uint64
}

func newRangeBitmap(ranges []types.IntRange) *rangeBitmap {
	g := &rangeBitmap{lo: ranges[0].Lo}
	span := uint64(ranges[len(ranges)-1].Hi - g.lo)
	cells := min(max(1<<18, 1024*len(ranges)), 1<<27)
	g.shift = uint(max(bits.Len64(span)-bits.Len(uint(cells)), 0))
	g.cells = span>>g.shift + 1
	g.bits = make([]uint64, g.cells/64+1)
	for _, r := range ranges {
		for cell, last := uint64(r.Lo-g.lo)>>g.shift, uint64(r.Hi-g.lo)>>g.shift; cell <= last; {
			n := min(64-cell%64, last-cell+1)
			g.bits[cell/64] |= math.MaxUint64 >> (64 - n) << (cell % 64)
			cell += n
		}
	}
	return g
}

func (g *rangeBitmap) touches(x int64) int {
	cell := min(uint64(x-g.lo)>>(g.shift&63), g.cells)
	return int(g.bits[cell/64]>>(cell%64)) & 1
}

// codeSet is the codes of one column that a filter accepts.
type codeSet struct {
	accepts     []uint8
	first, last int
	count       int
}

// codesOf tests each code of a column once, however many batches of it are filtered.
func (f *Filter) codesOf(c Column, size int, accepts func(code int) bool) *codeSet {
	s := &f.codes
	if f.owner == c {
		return s
	}
	f.owner = c
	*s = codeSet{accepts: vector.Resize(s.accepts, size), first: size}
	for code := range s.accepts {
		s.accepts[code] = 0
		if accepts(code) {
			s.accepts[code] = 1
			s.first = min(s.first, code)
			s.last = code
			s.count++
		}
	}
	return s
}

func selectCodes[T unsigned](s *codeSet, codes []T, sel, out []int32) []int32 {
	switch s.count {
	case 0:
		return out[:0]
	case len(s.accepts):
		return selectAll(0, len(codes), sel, out)
	case s.last - s.first + 1:
		return selectBetween(codes, T(s.first), T(s.last), sel, out)
	}
	accepts, n := s.accepts, 0
	if sel == nil {
		return out[:scanAccepted(codes, accepts, out)]
	}
	for _, i := range sel {
		out[n] = i
		n += int(accepts[codes[i]])
	}
	return out[:n]
}
