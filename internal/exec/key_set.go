package exec

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/simd"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// keyBits has a bit for each integer among some keys. If the keys lie too far apart for that, they are hashed, and
// other integers may share their bits.
type keyBits struct {
	lo, hi int64
	words  []uint64
	cells  uint64 // when exact; the bit after the last is clear
	shift  uint   // when hashed, else 0
}

// newKeyBits takes the values of v that are not NULL.
func newKeyBits(v *vector.Vector) *keyBits {
	b := &keyBits{lo: math.MaxInt64, hi: math.MinInt64}
	for i, n := range v.Ints {
		if !v.IsNull(i) {
			b.lo, b.hi = min(b.lo, n), max(b.hi, n)
		}
	}
	count := uint64(len(v.Ints))
	if span := uint64(b.hi - b.lo); b.lo > b.hi || span < max(min(4096*count, 1<<23), 64*count) {
		b.cells = span + 1
		b.words = make([]uint64, b.cells/64+1)
	} else {
		b.shift = uint(64 - max(bits.Len64(16*count), 12))
		b.words = make([]uint64, 1<<(64-6-b.shift))
	}
	for i, n := range v.Ints {
		if !v.IsNull(i) {
			cell := b.cell(n)
			b.words[cell/64] |= 1 << (cell % 64)
		}
	}
	return b
}

func (b *keyBits) exact() bool { return b.shift == 0 }

// count returns how many bits are set.
func (b *keyBits) count() (n int) {
	for _, word := range b.words {
		n += bits.OnesCount64(word)
	}
	return n
}

func (b *keyBits) cell(n int64) uint64 {
	if b.exact() {
		return min(uint64(n-b.lo), b.cells)
	}
	return uint64(n) * 0x9E3779B97F4A7C15 >> (b.shift & 63)
}

// keep copies to out each sel[k] for which values[k] may be a key.
func (b *keyBits) keep(values []int64, sel, out []int32) []int32 {
	words, n := b.words, 0
	sel, out = sel[:len(values)], out[:len(values)]
	if b.exact() {
		return simd.Bitmap{Lo: b.lo, Cells: b.cells, Words: words}.Keep(values, sel, out)
	}
	for k, value := range values {
		cell := b.cell(value)
		out[n] = sel[k]
		n += int(words[cell/64] >> (cell % 64) & 1)
	}
	return out[:n]
}

// keySet is the values that a join has built for one of its keys. What a filter needs of them is made when first asked
// for.
type keySet struct {
	t      types.Type
	values *vector.Vector

	bitsOnce, domainOnce, sortOnce sync.Once

	bitsMade *keyBits
	points   *types.Domain
	sorted   []int64
}

// bits returns nil unless the keys are narrow integers.
func (s *keySet) bits() *keyBits {
	s.bitsOnce.Do(func() {
		if s.values.Form == vector.Ints {
			s.bitsMade = newKeyBits(s.values)
		}
	})
	return s.bitsMade
}

const (
	// maxPoints is the most different keys that are listed, for the bitmaps, Bloom filters and indexes to look up.
	maxPoints = 4096
	// maxSorted is the most scattered keys that are sorted to test the zone maps.
	maxSorted = 1 << 16
)

// domain returns exactly the keys, or nil if there are too many.
func (s *keySet) domain() *types.Domain {
	s.domainOnce.Do(func() {
		if v := s.values; v.Form == vector.Ints && !v.HasNulls() && len(v.Ints) <= maxPoints {
			points := make([]types.Range, 0, len(v.Ints))
			for _, n := range slices.Compact(slices.Sorted(slices.Values(v.Ints))) { // far quicker than sorting ranges
				points = append(points, types.Point(types.IntValue(n)))
			}
			s.points = types.NewDomain(s.t, false, points...)
			return
		}
		seen := newKeyTable([]types.Type{s.t}).reader()
		n := s.values.Len()
		var points []types.Range
		for from := 0; from < n; from += vector.BatchRows {
			part := s.values.Slice(from, min(from+vector.BatchRows, n))
			_, added := seen.assign([]*vector.Vector{&part}, part.Len())
			if seen.groups > maxPoints {
				return
			}
			for _, row := range added {
				if v := part.Value(int(row)); !v.IsNull() {
					points = append(points, types.Point(v))
				}
			}
		}
		s.points = types.NewDomain(s.t, false, points...)
	})
	return s.points
}

// filtersEncoded reports whether a column is better tested against the keys' domain, without decoding it, than
// against their bits.
func (s *keySet) filtersEncoded() bool {
	return s.bits() == nil || s.values.Len() <= fewKeys && len(s.domain().Ranges) <= 2
}

// meets reports whether some key, which must be narrow integers, may lie from lo to hi.
func (s *keySet) meets(lo, hi int64) bool {
	b := s.bits()
	lo, hi = max(lo, b.lo), min(hi, b.hi)
	if lo > hi {
		return false
	}
	if b.exact() {
		first, last := b.cell(lo), b.cell(hi)
		for i := first / 64; i <= last/64; i++ {
			word := b.words[i]
			if i == first/64 {
				word &= math.MaxUint64 << (first % 64)
			}
			if i == last/64 {
				word &= math.MaxUint64 >> (63 - last%64)
			}
			if word != 0 {
				return true
			}
		}
		return false
	}
	if len(s.values.Ints) > maxSorted || lo == b.lo || hi == b.hi {
		return true
	}
	s.sortOnce.Do(func() {
		s.sorted = slices.Clone(s.values.Ints) // a NULL's slot adds a harmless key
		slices.Sort(s.sorted)
	})
	i, _ := slices.BinarySearch(s.sorted, lo)
	return i < len(s.sorted) && s.sorted[i] <= hi
}

// keyFilter is a plan.KeyFilter whose join has been built.
type keyFilter struct {
	value *expr.Expr
	keys  *keySet
	join  *plan.Join
}

func (f *frame) keyFilters(n *plan.JoinFilter) (filters []keyFilter) {
	for _, filter := range n.Filters {
		if sets := f.keys[filter.Join]; sets != nil {
			if keys := sets[filter.Key]; keys.values.Form == vector.Ints || keys.domain() != nil {
				filters = append(filters, keyFilter{expr.Fold(filter.Value, &f.env), keys, filter.Join})
			}
		}
	}
	return filters
}

// backoff switches a filter off while it rejects little, for longer each time that it still does.
type backoff struct{ left, last int }

func (p *backoff) active() bool {
	p.left = max(p.left-1, 0)
	return p.left == 0
}

func (p *backoff) note(tested, passed int) {
	if passed*8 < tested*7 || tested < 64 {
		p.last = 0
	} else {
		p.last = min(2*p.last+1, 32)
		p.left = p.last
	}
}

func (k keyFilter) selector(c expr.Compiler) *keySelector {
	s := &keySelector{bits: k.keys.bits()}
	if s.bits != nil {
		s.value = c.Kernel(k.value)
	} else {
		s.listed = c.Within(expr.Restriction{Subject: k.value, Domain: k.keys.domain()})
	}
	return s
}

// keySelector keeps the rows that may have a match. It raises no error: a row that it cannot judge passes.
type keySelector struct {
	backoff
	bits   *keyBits
	value  expr.Kernel
	listed expr.Selector
	out    []int32
}

func (s *keySelector) Select(b *vector.Batch, sel []int32) ([]int32, error) {
	if !s.active() {
		return sel, nil
	}
	passed := s.test(b, sel)
	s.note(len(sel), len(passed))
	return passed, nil
}

// keepOf copies to out each rows[i] for which row i of a batch may have a match. out may overlap rows from below.
func (s *keySelector) keepOf(b *vector.Batch, rows, out []int32) []int32 {
	all := vector.All(len(rows))
	if s.bits == nil {
		return gatherRows(out, rows, s.test(b, all))
	}
	return s.keepByBits(b, all, rows, out)
}

func (s *keySelector) test(b *vector.Batch, sel []int32) []int32 {
	if s.bits != nil {
		s.out = s.keepByBits(b, sel, sel, vector.Resize(s.out, len(sel)))
		return s.out
	}
	if passed, err := s.listed.Select(b, sel); err == nil {
		return passed
	}
	return sel
}

// keepByBits copies to out each rows[k] for which row sel[k] of a batch may have a match.
func (s *keySelector) keepByBits(b *vector.Batch, sel, rows, out []int32) []int32 {
	v, err := s.value.Eval(b, sel)
	if err != nil || v.Form != vector.Ints {
		return out[:copy(out, rows)]
	}
	return s.bits.keep(v.Ints, rows, out)
}
