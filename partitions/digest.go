package partitions

import (
	"strings"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

const (
	// fewValues is the most values, NULL included, for which a column gets bitmaps.
	fewValues = 1 << maxPlanes
	// headRows is how many rows the list of values covers itself. Most filters that match anything match one of
	// these, and then the bitmaps are not read.
	headRows  = 256
	headWords = headRows / 64
	// longValue is the length beyond which strings are not worth a digest.
	longValue = 256
)

// digest says which values a column holds: it has either values and heads, or bloom.
type digest struct {
	values []types.Value
	heads  []uint64 // headWords for each value
	bloom  bloom
}

// addDigest gives c what its zone lacks for pruning. v holds the values that c was encoded from.
func (c *column) addDigest(t types.Type, v *vector.Vector) {
	rows, s := v.Len(), &c.stats
	isLookedUp := t.Class() != types.Float && t.Kind < types.JSON
	ascendsStrictly := s.Sorted && s.Distinct >= int64(rows)
	zoneSuffices := s.Nulls == 0 && (s.Min == s.Max || ascendsStrictly)
	if c.data == nil || !isLookedUp || zoneSuffices {
		return
	}
	if c.listValues(t, rows) {
		return
	}
	encoded, err := c.openData(t, rows)
	if err != nil {
		return // whoever reads the column will meet the same error
	}
	if !s.Sorted && isKey(t, s, v) {
		var w wire.Writer
		w.Len(0)
		filter := buildBloom(t, encoded, v, int(min(s.Distinct+s.Distinct/4, int64(rows))))
		w.Len(len(filter))
		wire.PutArray(&w, filter)
		c.digest = block.New(w.Buf)
	}
}

// listValues gives c a digest of its values and their bitmaps, and reports whether they are few enough for that.
func (c *column) listValues(t types.Type, rows int) bool {
	if min(c.stats.Distinct, int64(rows)) > fewValues {
		return false
	}
	encoded, err := c.openData(t, rows)
	if err != nil {
		return false
	}
	values, codes := encoding.Groups(encoded, rows, fewValues)
	if values == nil || !allShort(values) {
		return false
	}
	c.addBitmaps(values, codes)
	return true
}

func allShort(values []types.Value) bool {
	for _, v := range values {
		if v.Class() == types.Bytes && len(v.Str()) > longValue {
			return false
		}
	}
	return true
}

// isKey guesses whether rows are looked up by this column's exact value, and whether a value within the zone is
// often absent. Amounts, times, dense numbers and prose fail one test or the other.
func isKey(t types.Type, s *encoding.Stats, v *vector.Vector) bool {
	if t.IsInteger() || t.Kind == types.Decimal && t.Scale == 0 {
		return s.Min.IsWide() || s.Max.IsWide() ||
			uint64(s.Max.Int()-s.Min.Int()) > 4*uint64(min(s.Distinct, int64(v.Len())))
	}
	if !t.IsString() {
		return false
	}
	sample, size, spaces := v.Strs[:min(len(v.Strs), 64)], 0, 0
	for _, s := range sample {
		size += len(s)
		spaces += strings.Count(s[:min(len(s), longValue)], " ")
	}
	return size <= longValue*len(sample) && (spaces < 2*len(sample) || s.Distinct < int64(v.Len()/16))
}

func (c *column) addBitmaps(values []types.Value, codes []uint8) {
	var w wire.Writer
	w.Len(len(values))
	for _, v := range values {
		w.Value(v)
	}
	heads := make([]uint64, len(values)*headWords)
	for row, code := range codes[:min(len(codes), headRows)] {
		heads[int(code)*headWords+row/64] |= 1 << (row % 64)
	}
	wire.PutArray(&w, heads)
	c.digest = block.New(w.Buf)
	if len(codes) > headRows {
		c.bitmaps = buildPlanes(codes, len(values))
	}
}

func (c *column) loadDigest(t types.Type) (*digest, error) {
	return block.Load(c.digest, func(r *wire.Reader) *digest {
		d := &digest{values: make([]types.Value, r.UpTo(fewValues))}
		if len(d.values) == 0 {
			d.bloom = parseBloom(r)
			return d
		}
		for k := range d.values {
			d.values[k] = r.Value()
			r.Require(d.values[k].IsNull() || d.values[k].Class() == t.Class())
		}
		d.heads = wire.Array[uint64](r, len(d.values)*headWords)
		return d
	})
}
