package types

import (
	"context"
	"math"
	"slices"
	"sort"
)

// Range is the values between two bounds. A NULL bound is no bound.
type Range struct {
	Lo, Hi         Value
	LoOpen, HiOpen bool
}

// Point returns the range of v alone.
func Point(v Value) Range { return Range{Lo: v, Hi: v} }

// IsPoint reports whether r holds one value.
func (r Range) IsPoint() bool { return !r.Lo.IsNull() && r.Lo == r.Hi && !r.LoOpen && !r.HiOpen }

// IntRange is the integers from Lo to Hi, both included.
type IntRange struct{ Lo, Hi int64 }

// Domain is a set of values of one type: those for which a condition on a column is true. It never changes.
type Domain struct {
	Type   Type
	Null   bool       // whether NULL is in it
	Ranges []Range    // ascending, apart and not empty; closed if Type is Exact
	Ints   []IntRange // for an Exact type, the part of Ranges that lies within int64
}

// NewDomain returns the union of ranges, which it takes over.
func NewDomain(t Type, null bool, ranges ...Range) *Domain {
	return NewDomainUnless(context.Background(), t, null, ranges)
}

// NewDomainUnless is NewDomain for ranges that may be very many. It returns nil if ctx ends first.
func NewDomainUnless(ctx context.Context, t Type, null bool, ranges []Range) *Domain {
	d := &Domain{Type: t, Null: null}
	steps, ended := 0, false
	stop := func() bool {
		steps++
		if steps%4096 == 0 {
			ended = ctx.Err() != nil
		}
		return ended
	}
	exact := t.Class() == Exact
	kept := ranges[:0]
	for _, r := range ranges {
		if stop() {
			return nil
		}
		if exact {
			r = r.closed()
		}
		if !d.before(r.Hi, r.HiOpen, r.Lo, r.LoOpen) {
			kept = append(kept, r)
		}
	}
	slices.SortFunc(kept, func(a, b Range) int {
		if stop() {
			return 0 // the quickest way out of the sort
		}
		return d.compareLo(a, b)
	})
	for _, r := range kept {
		if stop() {
			return nil
		}
		if n := len(d.Ranges); n == 0 || !d.touches(d.Ranges[n-1], r) {
			kept[n] = r
			d.Ranges = kept[:n+1]
		} else if last := &d.Ranges[n-1]; d.compareHi(r, *last) > 0 {
			last.Hi, last.HiOpen = r.Hi, r.HiOpen
		}
	}
	if exact {
		d.Ints = intRanges(d.Ranges)
	}
	return d
}

func step(v Value, by int64) Value { return WideValue(v.Wide().Add(WideOf(by))) }

func (r Range) closed() Range {
	if r.LoOpen && !r.Lo.IsNull() {
		r.Lo = step(r.Lo, 1)
	}
	if r.HiOpen && !r.Hi.IsNull() {
		r.Hi = step(r.Hi, -1)
	}
	return Range{Lo: r.Lo, Hi: r.Hi}
}

func intRanges(ranges []Range) []IntRange {
	ints := make([]IntRange, 0, len(ranges))
	for _, r := range ranges {
		if r.Lo.IsWide() && !r.Lo.Wide().Negative() || r.Hi.IsWide() && r.Hi.Wide().Negative() {
			continue
		}
		ir := IntRange{math.MinInt64, math.MaxInt64}
		if r.Lo.tag == tagInt {
			ir.Lo = r.Lo.n
		}
		if r.Hi.tag == tagInt {
			ir.Hi = r.Hi.n
		}
		ints = append(ints, ir)
	}
	return ints
}

// before reports whether everything up to the upper bound hi lies below everything from the lower bound lo.
func (d *Domain) before(hi Value, hiOpen bool, lo Value, loOpen bool) bool {
	if hi.IsNull() || lo.IsNull() {
		return false
	}
	c := Compare(d.Type, hi, lo)
	return c < 0 || c == 0 && (hiOpen || loOpen)
}

// touches reports whether no value lies between a and b, which starts no earlier.
func (d *Domain) touches(a, b Range) bool {
	if a.Hi.IsNull() || b.Lo.IsNull() {
		return true
	}
	if d.Type.Class() == Exact {
		a.Hi = step(a.Hi, 1)
	}
	c := Compare(d.Type, a.Hi, b.Lo)
	return c > 0 || c == 0 && (!a.HiOpen || !b.LoOpen)
}

func order(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func (d *Domain) compareLo(a, b Range) int {
	if c := Compare(d.Type, a.Lo, b.Lo); c != 0 || a.Lo.IsNull() {
		return c
	}
	return order(a.LoOpen, b.LoOpen)
}

func (d *Domain) compareHi(a, b Range) int {
	if a.Hi.IsNull() || b.Hi.IsNull() {
		return order(a.Hi.IsNull(), b.Hi.IsNull())
	}
	if c := Compare(d.Type, a.Hi, b.Hi); c != 0 {
		return c
	}
	return order(b.HiOpen, a.HiOpen)
}

// IsEmpty reports whether d holds nothing.
func (d *Domain) IsEmpty() bool { return !d.Null && len(d.Ranges) == 0 }

// Union returns the values in d or e.
func (d *Domain) Union(e *Domain) *Domain {
	return NewDomain(d.Type, d.Null || e.Null, slices.Concat(d.Ranges, e.Ranges)...)
}

// Intersect returns the values in both d and e.
func (d *Domain) Intersect(e *Domain) *Domain {
	var both []Range
	for a, b := d.Ranges, e.Ranges; len(a) > 0 && len(b) > 0; {
		if d.compareHi(a[0], b[0]) > 0 {
			a, b = b, a
		}
		r := a[0]
		if d.compareLo(b[0], r) > 0 {
			r.Lo, r.LoOpen = b[0].Lo, b[0].LoOpen
		}
		both = append(both, r)
		a = a[1:]
	}
	return NewDomain(d.Type, d.Null && e.Null, both...)
}

// Complement returns the values, other than NULL, that d lacks; and NULL if null is set.
func (d *Domain) Complement(null bool) *Domain {
	var gaps []Range
	var gap Range
	for _, r := range d.Ranges {
		if !r.Lo.IsNull() {
			gap.Hi, gap.HiOpen = r.Lo, !r.LoOpen
			gaps = append(gaps, gap)
		}
		if r.Hi.IsNull() {
			return NewDomain(d.Type, null, gaps...)
		}
		gap = Range{Lo: r.Hi, LoOpen: !r.HiOpen}
	}
	return NewDomain(d.Type, null, append(gaps, gap)...)
}

// Contains reports whether v is in d.
func (d *Domain) Contains(v Value) bool {
	if v.IsNull() {
		return d.Null
	}
	return d.Covers(v, v) == All
}

// Covers says how many of the values from lo to hi, neither of them NULL, are in d.
func (d *Domain) Covers(lo, hi Value) Verdict {
	if lo.tag == tagInt && hi.tag == tagInt {
		return d.CoversInts(lo.n, hi.n)
	}
	i := sort.Search(len(d.Ranges), func(i int) bool {
		return !d.before(d.Ranges[i].Hi, d.Ranges[i].HiOpen, lo, false)
	})
	if i == len(d.Ranges) {
		return None
	}
	r := d.Ranges[i]
	switch {
	case d.before(hi, false, r.Lo, r.LoOpen):
		return None
	case d.before(lo, false, r.Lo, r.LoOpen) || d.before(r.Hi, r.HiOpen, hi, false):
		return Some
	}
	return All
}

// CoversInts is Covers for narrow values of an Exact type.
func (d *Domain) CoversInts(lo, hi int64) Verdict {
	i, j := 0, len(d.Ints)
	for i < j {
		if mid := int(uint(i+j) / 2); d.Ints[mid].Hi < lo {
			i = mid + 1
		} else {
			j = mid
		}
	}
	switch {
	case i == len(d.Ints) || hi < d.Ints[i].Lo:
		return None
	case lo < d.Ints[i].Lo || d.Ints[i].Hi < hi:
		return Some
	}
	return All
}

// Judge says whether none, some or all of a partition's rows are in d. Their values lie from lo to hi, which are
// both NULL if every value is, and nulls says whether any is NULL.
func (d *Domain) Judge(lo, hi Value, nulls bool) Verdict {
	ofNulls := None
	if d.Null {
		ofNulls = All
	}
	if lo.IsNull() {
		return ofNulls
	}
	v := d.Covers(lo, hi)
	if nulls && v != ofNulls {
		return Some
	}
	return v
}
