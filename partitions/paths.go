package partitions

import (
	"slices"
	"strings"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/types"
)

// Variant is a hidden column: the values of one kind that a partition's documents have at a path.
//
// For the engine.
type Variant struct {
	Kind jsondoc.Kind
	// IsSkeleton says that it has no values at the path, but documents in which to look for it.
	IsSkeleton bool

	column *column
	rows   int
}

// Variants returns the hidden columns that have all values at a path of members in a JSON column of partition i. It
// returns false if only whole documents have them.
//
// For the engine.
func (s *Set) Variants(i, col int, name string) (variants []Variant, ok bool) {
	p := s.Partition(i)
	if p.source != nil {
		return nil, false
	}
	c := p.find(&s.fields[col], col)
	if c == nil || c.paths == nil {
		return nil, false
	}
	at := slices.IndexFunc(c.paths, func(p path) bool { return p.Name == name })
	if at < 0 {
		hasHoles := slices.ContainsFunc(c.paths, func(p path) bool { return strings.HasPrefix(p.Name, name) })
		return []Variant{{Kind: jsondoc.Other, IsSkeleton: true, column: c, rows: p.rows}}, !hasHoles
	}
	for kind := range jsondoc.Kinds {
		if variant := c.paths[at].variants[kind]; variant != nil {
			variants = append(variants, Variant{Kind: kind, column: variant, rows: p.rows})
		}
	}
	return variants, !c.paths[at].HasObjects
}

// Stats describes v. The result is only to be read.
//
// For the engine.
func (v Variant) Stats() *encoding.Stats { return &v.column.stats }

// Column returns v's values, still encoded.
//
// For the engine.
func (v Variant) Column() (encoding.Column, error) { return v.column.openData(v.Kind.Type(), v.rows) }

// StoredBytes is as that of a [Set].
//
// For the engine.
func (v Variant) StoredBytes() int {
	if data := v.column.data; data != nil && data.Address().Pack != nil {
		return data.Size()
	}
	return 0
}

func (v Variant) digest() *digest {
	if v.column.digest != nil {
		if d, err := v.column.loadDigest(v.Kind.Type()); err == nil {
			return d
		}
	}
	return &digest{}
}

// Listed returns v's different values, which may include NULL, if its metadata has them all.
//
// For the engine.
func (v Variant) Listed() (values []types.Value, ok bool) {
	if s := v.Stats(); s.Min == s.Max && !s.Loose && s.Distinct == 1 {
		return []types.Value{s.Min}, true
	}
	values = v.digest().values
	return values, len(values) > 0
}

// MayHave reports whether v may have a value of d other than NULL.
//
// For the engine.
func (v Variant) MayHave(d *types.Domain) bool {
	s := v.Stats()
	if d.Covers(s.Min, s.Max) == types.None {
		return false
	}
	digest := v.digest()
	if digest.bloom != nil {
		n := node{Predicate: &types.Predicate{Domain: d}}
		return n.mayMatch(digest.bloom, v.Kind.Type(), s.Min, s.Max)
	}
	isWanted := func(value types.Value) bool { return !value.IsNull() && d.Contains(value) }
	return len(digest.values) == 0 || slices.ContainsFunc(digest.values, isWanted)
}
