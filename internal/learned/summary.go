// Package learned keeps what scans have found out about partitions: summaries of expressions, and where a filter has
// matched nothing. Partitions never change, so none of it goes out of date.
package learned

import (
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Kind says what a summary has of an expression.
type Kind uint8

// The kinds.
const (
	Bounds Kind = iota // its least and greatest value
	Values             // a Bloom filter of its values
	Grams              // Bloom filters of the n-grams in its texts
	Misses             // it is a filter, and matched no row
)

// Summary describes an expression's values in all rows of a partition, the deleted ones too. It never changes.
type Summary struct {
	Zone encoding.Zone // Unknown unless it is of Bounds

	failed   bool // some row had an error or a warning, so nothing is known
	hasNulls bool
	values   filter
	grams    gramFilters
	deleted  *roaring.Bitmap // of Misses: the rows that were not tested
}

// Failed is the summary of an expression that cannot be computed for every row.
var Failed = &Summary{Zone: encoding.Zone{Unknown: true}, failed: true}

// NewMiss returns the summary of a filter that matched none of the rows that were not deleted. deleted may be nil.
func NewMiss(deleted *roaring.Bitmap) *Summary {
	if deleted != nil {
		deleted = deleted.Clone()
	}
	return &Summary{deleted: deleted}
}

// StillMisses reports whether s, which may be nil, has tested all the rows that a reader sees.
func (s *Summary) StillMisses(deleted *roaring.Bitmap) bool {
	if s == nil || s.deleted == nil {
		return s != nil
	}
	return deleted != nil && s.deleted.AndCardinality(deleted) == s.deleted.GetCardinality()
}

func (s *Summary) size() int64 {
	const overhead = 256
	size := overhead + len(s.Zone.Min.Str()) + len(s.Zone.Max.Str()) +
		8*(len(s.values)+len(s.grams.words)+len(s.grams.numbers))
	if s.deleted != nil {
		size += int(s.deleted.GetSizeInBytes())
	}
	return int64(size)
}

// Builder makes summaries, one after the other.
type Builder struct {
	kind Kind
	t    types.Type
	sum  Summary

	dict   *vector.Dict // whose entries have been added
	hasher encoding.Hasher
	texts  []string
	grams  gramBuilder
}

// The sizes of a filter of values. At most about one absent value in 300 gets through.
const (
	bitsPerValue = 32
	valuesFill   = 0.2
)

// Start begins a summary of so many values of a type.
func (b *Builder) Start(kind Kind, t types.Type, rows int) {
	b.kind, b.t, b.dict, b.hasher.Type = kind, t, nil, t
	b.sum = Summary{Zone: encoding.Zone{Unknown: kind != Bounds, Loose: true}, values: b.sum.values}
	if kind == Values {
		b.sum.values.reset(rows * bitsPerValue)
	}
}

// Add takes in some of the values.
func (b *Builder) Add(v *vector.Vector) {
	b.sum.hasNulls = b.sum.hasNulls || slices.Contains(v.Nulls, true)
	if v.Form == vector.Codes && b.kind != Bounds {
		if v.Dict == b.dict {
			return
		}
		b.dict = v.Dict
		v = &vector.Vector{Form: vector.Strs, Strs: v.Dict.Strs}
	}
	for i := range v.Len() {
		switch {
		case v.IsNull(i):
		case b.kind == Bounds:
			b.sum.Zone.Widen(b.t, v.Value(i))
		case b.kind == Values:
			b.sum.values.add(b.hasher.Hash(v.Value(i)))
		default:
			b.texts = append(b.texts, v.Strs[i])
		}
	}
}

// Finish returns the summary.
func (b *Builder) Finish() *Summary {
	s := b.sum
	s.values = nil
	switch b.kind {
	case Values:
		s.values = b.sum.values.shrunk(valuesFill)
	case Grams:
		s.grams = b.grams.build(b.t.Collation, b.texts)
		clear(b.texts)
		b.texts = b.texts[:0]
	default:
		s.Zone.Min, s.Zone.Max = detached(s.Zone.Min), detached(s.Zone.Max)
		if s.hasNulls {
			s.Zone.Nulls = 1
		}
	}
	return &s
}

// detached returns a value that keeps no column in memory.
func detached(v types.Value) types.Value {
	if !v.IsNull() && v.Class() == types.Bytes {
		return types.StringValue(strings.Clone(v.Str()))
	}
	return v
}
