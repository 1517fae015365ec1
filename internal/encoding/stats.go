package encoding

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/wire"
)

// Zone bounds the values of a column in a partition, in the order of its type.
type Zone struct {
	Min, Max types.Value // both NULL if every value is
	Nulls    int
	Loose    bool // the bounds hold, but need not be values of the column
	// Unknown says that the other fields mean nothing. No stored column's zone is so.
	Unknown bool
	// NullsUnknown says that any number of rows may be NULL. Nulls is then 1, and Loose is set. No stored zone has it.
	NullsUnknown bool
}

// Widen makes the bounds include v, a value of t or NULL.
func (z *Zone) Widen(t types.Type, v types.Value) {
	switch {
	case v.IsNull():
	case z.Min.IsNull():
		z.Min, z.Max = v, v
	case types.Compare(t, v, z.Max) > 0:
		z.Max = v
	case types.Compare(t, v, z.Min) < 0:
		z.Min = v
	}
}

// Judge says whether none, some or all of the rows are in d.
func (z *Zone) Judge(d *types.Domain) types.Verdict {
	if z.Unknown {
		return types.Some
	}
	return d.Judge(z.Min, z.Max, z.Nulls > 0)
}

// Stats is what is known of a column without reading it.
type Stats struct {
	Zone
	Sum      types.Value // of an Exact column's values, or NULL
	Distinct int64       // an estimate for the population that the rows were drawn from, so it may exceed their number
	Sorted   bool        // the values, other than NULL, never descend
}

// ConstantStats describes a column that has v in each of its rows.
func ConstantStats(t types.Type, v types.Value, rows int) Stats {
	if v.IsNull() {
		return Stats{Zone: Zone{Nulls: rows}, Sorted: true}
	}
	s := Stats{Zone: Zone{Min: v, Max: v}, Distinct: 1, Sorted: true}
	switch t.Class() {
	case types.Exact:
		sum, _ := v.Wide().Mul(types.WideOf(int64(rows))) // 65 digits times MaxRows fit
		s.Sum = types.WideValue(sum)
	case types.Bytes:
		s.Zone = stringZone(t, v.Str(), v.Str())
	}
	return s
}

// boundBytes is the length beyond which a string is cut before it serves as a bound.
const boundBytes = 96

func stringZone(t types.Type, least, most string) Zone {
	if t.Kind == types.JSON {
		// Ordering documents would mean parsing each. These two are the ends of their order.
		return Zone{Min: types.StringValue("null"), Max: types.StringValue(types.GreatestJSON), Loose: true}
	}
	lo := truncateBound(t, least, -1, "", "\x00")
	hi := truncateBound(t, most, 1, string(utf8.MaxRune), "\xff")
	return Zone{
		Min:   types.StringValue(strings.Clone(lo)),
		Max:   types.StringValue(strings.Clone(hi)),
		Loose: lo != least || hi != most,
	}
}

// truncateBound returns a short string on the given side of s. A mere prefix is not one under every collation, so each
// candidate is put to the test; if none passes, s itself is the bound.
func truncateBound(t types.Type, s string, side int, endings ...string) string {
	if len(s) <= boundBytes {
		return s
	}
	for n := boundBytes; n >= 0; n-- {
		if t.Collation != nil && t.Collation != types.Binary && !utf8.RuneStart(s[n]) {
			continue
		}
		for _, ending := range endings {
			if bound := s[:n] + ending; t.CompareStrings(bound, s)*side >= 0 {
				return bound
			}
		}
	}
	return s
}

// sampleRows is how many values an estimate of their variety looks at.
const sampleRows = 2048

// manyValues stands for a population too large for a sample to gauge.
const manyValues = 1 << 40

// estimateDistinct gauges a population from the repeats among the hashes of a sample of n rows.
func (e *Encoder) estimateDistinct(n int, hash func(row int) uint64) int64 {
	taken, distinct := min(n, sampleRows), 0
	table := e.clearedTable(taken)
	mask, stride := uint64(len(table)-1), n/taken
	for k := range taken {
		// The offset within a stride varies, lest the sample fall in step with a cycle in the data.
		h := Mix(hash(k*stride + int(Mix(uint64(k))>>40)%stride))
		mark := uint32(h>>32) | 1
		for table[h&mask] != 0 && table[h&mask] != mark {
			h++
		}
		distinct += bit(table[h&mask] == 0)
		table[h&mask] = mark
	}
	switch {
	case distinct == taken:
		return manyValues
	case taken == n:
		return int64(distinct)
	}
	// Solve distinct = size * (1 - exp(-taken/size)), which holds for equally likely values.
	lo, hi := float64(distinct), float64(taken*taken)
	for hi > lo*1.001 {
		if size := math.Sqrt(lo * hi); -size*math.Expm1(-float64(taken)/size) < float64(distinct) {
			lo = size
		} else {
			hi = size
		}
	}
	return int64(lo)
}

// Mix spreads the bits of n over all of the result. Files depend on it.
func Mix(n uint64) uint64 {
	n = (n ^ n>>30) * 0xBF58476D1CE4E5B9
	n = (n ^ n>>27) * 0x94D049BB133111EB
	return n ^ n>>31
}

// Marshal writes s.
func (s *Stats) Marshal(w *wire.Writer) {
	w.Value(s.Min)
	w.Value(s.Max)
	w.Value(s.Sum)
	w.Len(s.Nulls)
	w.Int(s.Distinct)
	w.Byte(byte(bit(s.Loose) | bit(s.Sorted)<<1))
}

// UnmarshalStats reads what Marshal wrote for that many rows.
func UnmarshalStats(r *wire.Reader, rows int) Stats {
	s := Stats{Zone: Zone{Min: r.Value(), Max: r.Value()}, Sum: r.Value()}
	s.Nulls = r.UpTo(rows)
	s.Distinct = r.Int()
	flags := r.Byte()
	s.Loose, s.Sorted = flags&1 != 0, flags&2 != 0
	r.Require(s.Min.IsNull() == s.Max.IsNull() && s.Min.Class() == s.Max.Class() && s.Sum.Class() == types.Exact)
	return s
}
