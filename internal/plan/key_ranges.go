package plan

import (
	"cmp"
	"slices"

	"github.com/firndb/firn/internal/types"
)

// KeyRange is a run of an index's keys. Its values have the types of the index's columns.
type KeyRange struct {
	Equal      []types.Value // the leading columns; a NULL here matches NULL
	Range      *types.Range  // if set, the next column lies in it, and so is not NULL
	Descending bool
}

// KeyRanges is the runs of an index that hold all rows within some domains.
type KeyRanges struct {
	Ranges []KeyRange // ascending and apart
	Equal  int        // how many leading columns have one value in each range
	Ranged bool       // the column after those is limited too
	Unique bool       // each range is a whole unique key, without a NULL
}

// Limited returns how many leading columns the ranges limit: in those, they hold just the values of the domains.
func (k KeyRanges) Limited() int {
	if k.Ranged {
		return k.Equal + 1
	}
	return k.Equal
}

// RangesWithin returns at most so many ranges. If the domains do not limit the first column, that is the whole index.
func (ix Index) RangesWithin(domains types.Domains, most int) KeyRanges {
	k, hasNull := KeyRanges{Ranges: []KeyRange{{}}}, false
	for i, column := range ix.Columns {
		d := domains.Of(column)
		if d == nil {
			return k
		}
		if domains.Fixes(column) && len(k.Ranges) == 1 { // the usual case, in one allocation
			k.Ranges[0].Equal = append(slices.Grow(k.Ranges[0].Equal, len(ix.Columns)-i), soleValue(d))
		} else if !k.extend(d, most, i+1 == len(ix.Columns) || domains.Of(ix.Columns[i+1]) != nil) {
			return k
		}
		k.Equal++
		hasNull = hasNull || d.Null
	}
	k.Unique = ix.Unique && k.Equal > 0 && !hasNull
	return k
}

func soleValue(d *types.Domain) types.Value {
	if d.Null {
		return types.Value{}
	}
	return d.Ranges[0].Lo
}

// extend limits one more column, and reports whether that is to single values. A short range is taken as its values
// only if that leadsOn: to a limit on a further column, or to whole keys.
func (k *KeyRanges) extend(d *types.Domain, most int, leadsOn bool) (single bool) {
	most /= max(len(k.Ranges), 1)
	points := d.Points(most)
	isWide := func(r types.Range) bool { return !r.IsPoint() }
	single = points != nil && (leadsOn || !slices.ContainsFunc(d.Ranges, isWide))
	if !single {
		points = nil
		if d.Null {
			points = []types.Value{{}}
		}
		if len(points)+len(d.Ranges) > most {
			return false
		}
	}
	var ranges []KeyRange
	for _, prefix := range k.Ranges {
		for _, point := range points {
			ranges = append(ranges, KeyRange{Equal: append(slices.Clip(prefix.Equal), point)})
		}
		for i := 0; !single && i < len(d.Ranges); i++ {
			ranges = append(ranges, KeyRange{Equal: prefix.Equal, Range: &d.Ranges[i]})
		}
	}
	k.Ranges, k.Ranged = ranges, !single
	return single
}

// keyBound is a place in an index: before or after all keys that begin with some values.
type keyBound struct {
	values []types.Value
	side   int // -1 or 1
}

func (r KeyRange) bound(v types.Value, after bool) keyBound {
	b := keyBound{append(slices.Clip(r.Equal), v), -1}
	if after {
		b.side = 1
	}
	return b
}

func (r KeyRange) start() keyBound {
	if r.Range == nil {
		return keyBound{r.Equal, -1}
	}
	return r.bound(r.Range.Lo, r.Range.LoOpen || r.Range.Lo.IsNull())
}

func (r KeyRange) end() keyBound {
	if r.Range == nil || r.Range.Hi.IsNull() {
		return keyBound{r.Equal, 1}
	}
	return r.bound(r.Range.Hi, !r.Range.HiOpen)
}

func (ix Index) compare(columns []Column, a, b keyBound) int {
	for i := range min(len(a.values), len(b.values)) {
		if order := types.Compare(columns[ix.Columns[i]].Type, a.values[i], b.values[i]); order != 0 {
			return order
		}
	}
	switch {
	case len(a.values) < len(b.values):
		return a.side
	case len(a.values) > len(b.values):
		return -b.side
	}
	return cmp.Compare(a.side, b.side)
}

// Arrange sorts some ranges of ix, an index of t, and reports whether they lie apart.
func (ix Index) Arrange(t Table, ranges []KeyRange) (apart bool) {
	columns := t.Columns()
	slices.SortFunc(ranges, func(a, b KeyRange) int { return ix.compare(columns, a.start(), b.start()) })
	for i := 1; i < len(ranges); i++ {
		if ix.compare(columns, ranges[i-1].end(), ranges[i].start()) > 0 {
			return false
		}
	}
	return true
}

// ColumnOrder is a list of sort keys that are columns of one table.
type ColumnOrder struct {
	Positions  []int
	Descending []bool // may be longer
}

// IndexOrder says how far the order of an index is the one that is wanted.
type IndexOrder struct {
	Keys       int  // how many leading sort keys its rows come in the order of
	Total      bool // no two rows tie in those, so that further keys change nothing
	Descending bool // it is to be read backwards
}

// Follows compares the order of ix, an index of t, with a wanted one. isFixed tells the columns that have one value in
// all the rows that matter.
func (ix Index) Follows(t Table, wanted ColumnOrder, isFixed func(position int) bool) (o IndexOrder) {
	rest, directed := ix.Columns, false
	skipFixed := func() {
		for len(rest) > 0 && isFixed(rest[0]) {
			rest = rest[1:]
		}
	}
	for i, position := range wanted.Positions {
		if !isFixed(position) {
			skipFixed()
			if len(rest) == 0 || rest[0] != position || directed && o.Descending != wanted.Descending[i] {
				break
			}
			rest = rest[1:]
			directed = true
			o.Descending = wanted.Descending[i]
		}
		o.Keys++
	}
	skipFixed()
	nullable := func(position int) bool { return !t.Columns()[position].NotNull }
	o.Total = ix.Unique && len(rest) == 0 && !slices.ContainsFunc(ix.Columns, nullable)
	if !directed && !o.Total && o.Keys < len(wanted.Descending) { // all rows tie in the keys that it follows
		return IndexOrder{}
	}
	return o
}

// Gives reports whether the index gives the whole of an order of so many keys.
func (o IndexOrder) Gives(keys int) bool { return o.Total || o.Keys == keys }

// DistinctKeys sorts ranges of ix that give the same number of columns, and drops those that repeat.
func (ix Index) DistinctKeys(t Table, ranges []KeyRange) []KeyRange {
	ix.Arrange(t, ranges)
	return slices.CompactFunc(ranges, func(a, b KeyRange) bool {
		return ix.compare(t.Columns(), a.start(), b.start()) == 0
	})
}
