package encoding

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

func (e *Encoder) encodeStrings(t types.Type, values []string, isNull []bool) Stats {
	distinct := e.estimateDistinct(len(values), func(row int) uint64 { return xxhash.Sum64String(values[row]) })
	if distinct > int64(len(values)) && len(values) > 1 || !e.group(values) {
		stats := stringStats(t, values)
		stats.Distinct = distinct
		if stats.Sorted {
			stats.Distinct = min(distinct, int64(len(values)))
		}
		// Here a NULL that repeated its neighbour would cost that neighbour's length again.
		for i, null := range isNull {
			if null {
				values[i] = ""
			}
		}
		e.w.Byte(kindStrings)
		e.putStrings(values)
		return stats
	}
	defer clear(e.entries)
	stats := stringStats(t, e.entries)
	stats.Sorted = stats.Sorted && slices.IsSorted(e.codes)
	stats.Distinct = int64(len(e.entries))
	if !stats.Sorted {
		stats.Distinct = max(stats.Distinct, distinct%manyValues)
	}
	if len(e.entries) == 1 {
		e.constant(types.StringValue(e.entries[0]))
		return stats
	}
	width := logWidth(uint64(len(e.entries) - 1))
	e.w.Byte(kindDictionary)
	e.w.Len(width)
	e.w.Len(len(e.entries))
	e.putStrings(e.entries)
	[...]func(*Encoder){putCodes[uint8], putCodes[uint16], putCodes[uint32]}[width](e)
	return stats
}

// group fills e.entries and e.codes, unless too few of the values repeat.
func (e *Encoder) group(values []string) bool {
	limit := max(len(values)*2/3, 1)
	e.codes = vector.Resize(e.codes, len(values))
	e.entries = e.entries[:0]
	table := e.clearedTable(limit)
	mask := uint64(len(table) - 1)
	for i, s := range values {
		warmAhead(values, i)
		h := hashString(s)
		for table[h&mask] != 0 && e.entries[table[h&mask]-1] != s {
			h++
		}
		if table[h&mask] == 0 {
			if len(e.entries) == limit {
				clear(e.entries)
				return false
			}
			e.entries = append(e.entries, s)
			table[h&mask] = uint32(len(e.entries))
		}
		e.codes[i] = table[h&mask] - 1
	}
	return true
}

// warmedStrings is how many strings have their cache misses overlap.
const warmedStrings = 32

// warmAhead is called at each position of a walk over strings that lie far apart, as those of one column of a file do.
func warmAhead(values []string, i int) {
	if i%warmedStrings == 0 {
		vector.WarmTexts(values[i:min(i+warmedStrings, len(values))])
	}
}

// hashString spares flags and short codes the call.
func hashString(s string) uint64 {
	if n := len(s); n > 0 && n <= 3 {
		return (uint64(s[0]) | uint64(s[n/2])<<8 | uint64(s[n-1])<<16) * 0x9E3779B97F4A7C15 >> 32
	}
	return xxhash.Sum64String(s)
}

func putCodes[T unsigned](e *Encoder) {
	codes := scratch[T](e, len(e.codes))
	for i, code := range e.codes {
		codes[i] = T(code)
	}
	e.mark(wire.PutArray(&e.w, codes))
}

func (e *Encoder) putStrings(values []string) {
	offsets := scratch[uint32](e, len(values)+1)
	size, even := 0, true
	for i, s := range values {
		offsets[i] = uint32(size)
		size += len(s)
		even = even && len(s) == len(values[0])
	}
	offsets[len(values)] = uint32(size)
	e.w.Len(size)
	buf := slices.Grow(e.w.Buf, size)
	for i, s := range values {
		warmAhead(values, i)
		buf = append(buf, s...)
	}
	e.w.Buf = buf
	e.mark(wire.Span{From: len(buf) - size, To: len(buf)})
	e.w.Bool(even)
	if even {
		e.w.Len(len(values[0]))
	} else {
		e.mark(wire.PutArray(&e.w, offsets))
	}
}

func stringStats(t types.Type, values []string) Stats {
	if t.Kind == types.JSON && slices.ContainsFunc(values, isCostlyToOrder) {
		return Stats{Zone: stringZone(t, "", "")}
	}
	least, most, sorted := values[0], values[0], true
	for i, s := range values {
		warmAhead(values, i)
		if t.CompareStrings(s, most) >= 0 {
			most = s
		} else {
			sorted = false
			if t.CompareStrings(s, least) < 0 {
				least = s
			}
		}
	}
	if t.Kind == types.JSON {
		zone := Zone{Min: types.StringValue(strings.Clone(least)), Max: types.StringValue(strings.Clone(most))}
		zone.Loose = true // 1 and 1.0 are equal, but not the same
		return Stats{Zone: zone}
	}
	return Stats{Zone: stringZone(t, least, most), Sorted: sorted}
}

// isCostlyToOrder reports whether a document is more than a short scalar.
func isCostlyToOrder(doc string) bool {
	return doc == "" || doc[0] == '{' || doc[0] == '[' || len(doc) > boundBytes
}
