package extract

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

// View is an extraction from a set of partitions, for one run. It is safe for concurrent use.
type View struct {
	set    *partitions.Set
	source int
	name   string

	whole   *reading // of documents or skeletons
	byKind  [jsondoc.Kinds]*reading
	natural *reading // of integers that are not negative, which can be cast to UNSIGNED
	zones   []atomic.Pointer[encoding.Zone]
}

// reading is the extraction as an expression of one stored column.
type reading struct {
	column, value *expr.Expr
	narrowed      sync.Map // by *types.Domain: what narrow has returned
}

// NewView returns the view of a folded extraction, whose Source is at a position in the set.
func NewView(set *partitions.Set, source int, e *expr.Expr) *View {
	documents := e.SoleColumn()
	v := &View{
		set: set, source: source, whole: &reading{column: documents, value: e},
		zones: make([]atomic.Pointer[encoding.Zone], set.Len()),
	}
	var rest *expr.Expr
	v.name, rest = cutMembers(e)
	read := func(kind jsondoc.Kind, t types.Type) *reading {
		column := expr.NewColumn(documents.ID, documents.Name, t)
		return &reading{column: column, value: specialize(rest, column, kind)}
	}
	for kind := range jsondoc.Kinds {
		v.byKind[kind] = read(kind, kind.Type())
	}
	v.natural = v.byKind[jsondoc.Integer]
	if e.Type.Kind == types.Uint {
		v.natural = read(jsondoc.Integer, types.BigUint)
	}
	return v
}

func (v *View) variants(partition int) ([]partitions.Variant, bool) {
	return v.set.Variants(partition, v.source, v.name)
}

func (v *View) readingOf(variant partitions.Variant) *reading {
	switch {
	case variant.IsSkeleton:
		return v.whole
	case variant.Kind == jsondoc.Integer && variant.Stats().Min.Int() >= 0:
		return v.natural
	}
	return v.byKind[variant.Kind]
}

// at returns the result for a stored value, unless that has a warning or depends on the session.
func (r *reading) at(stored types.Value) (types.Value, bool) {
	v, err := r.value.Eval(nil, func(expr.ID) types.Value { return stored })
	return v, err == nil
}

// maxNarrowed is the most ranges that are carried back to a stored column, each by a search.
const maxNarrowed = 512

// narrow returns just the stored values whose result is in d, or nil.
func (r *reading) narrow(d *types.Domain) *types.Domain {
	if r.value == r.column {
		return d
	}
	known, ok := r.narrowed.Load(d)
	if !ok {
		var stored *types.Domain
		if len(d.Ranges) <= maxNarrowed {
			if found := expr.Narrow(expr.Restriction{Subject: r.value, Domain: d}, nil); found.Subject == r.column {
				stored = found.Domain
			}
		}
		known, _ = r.narrowed.LoadOrStore(d, stored)
	}
	return known.(*types.Domain)
}

var unknown = encoding.Zone{Unknown: true}

// zone bounds the results for a variant. Either all its values give NULL, and so are the bounds, or none does.
func (r *reading) zone(variant partitions.Variant) encoding.Zone {
	stats := variant.Stats()
	if r.value == r.column && variant.Kind != jsondoc.Other {
		return stats.Zone
	}
	ends := []types.Value{stats.Min, stats.Max}
	if column, _ := r.value.Trend(); column == nil || column.Type.Class() == types.Bytes {
		var ok bool
		if ends, ok = variant.Listed(); !ok {
			return unknown
		}
	} else if v, _ := r.at(stats.Min); v.IsNull() { // there may be results between two that are NULL
		return unknown
	}
	var z encoding.Zone
	givesNull := false
	for _, stored := range ends {
		if stored.IsNull() {
			continue
		}
		v, ok := r.at(stored)
		if !ok {
			return unknown
		}
		givesNull = givesNull || v.IsNull()
		z.Widen(r.value.Type, v)
	}
	z.Unknown = givesNull && !z.Min.IsNull()
	return z
}

// Zone bounds the values in a partition, from its metadata.
func (v *View) Zone(partition int) encoding.Zone {
	slot := &v.zones[partition]
	if slot.Load() == nil {
		slot.Store(new(v.findZone(partition)))
	}
	return *slot.Load()
}

func (v *View) findZone(partition int) encoding.Zone {
	variants, ok := v.variants(partition)
	if !ok {
		return unknown
	}
	t, rows := v.whole.value.Type, v.set.Rows(partition)
	// Of values that are equal but not the same, MIN and MAX show the first, which the bounds need not be.
	all := encoding.Zone{Nulls: rows, Loose: t.Class() != types.Exact && len(variants) > 1 || t.Kind == types.JSON}
	for _, variant := range variants {
		z := v.readingOf(variant).zone(variant)
		if z.Unknown {
			return unknown
		}
		if !z.Min.IsNull() {
			all.Nulls -= rows - variant.Stats().Nulls
			all.Loose = all.Loose || z.Loose
			all.Widen(t, z.Min)
			all.Widen(t, z.Max)
		}
	}
	return all
}

// Sum returns the total in a partition, if its metadata has that.
func (v *View) Sum(partition int) (types.Value, bool) {
	variants, ok := v.variants(partition)
	if !ok || len(variants) != 1 || variants[0].Kind != jsondoc.Integer {
		return types.Value{}, false
	}
	r := v.readingOf(variants[0])
	return variants[0].Stats().Sum, r.value == r.column
}

// Judge says whether none, some or all of a partition's rows have a value in d.
func (v *View) Judge(partition int, d *types.Domain) types.Verdict {
	zone := v.Zone(partition)
	if verdict := zone.Judge(d); verdict != types.Some || d.Null && (zone.Unknown || zone.Nulls > 0) {
		return verdict
	}
	variants, ok := v.variants(partition)
	mayGive := func(variant partitions.Variant) bool { return v.readingOf(variant).mayGive(variant, d) }
	if !ok || slices.ContainsFunc(variants, mayGive) {
		return types.Some
	}
	return types.None
}

// mayGive reports whether some value of a variant may have a result in d other than NULL.
func (r *reading) mayGive(variant partitions.Variant, d *types.Domain) bool {
	if stored := r.narrow(d); stored != nil {
		return variant.MayHave(stored)
	}
	if stored := candidates(r.value, variant.Kind, d); stored != nil {
		return variant.MayHave(stored)
	}
	listed, ok := variant.Listed()
	return !ok || slices.ContainsFunc(listed, func(stored types.Value) bool {
		v, ok := r.at(stored)
		return !ok || !v.IsNull() && d.Contains(v)
	})
}

// StoredBytes is as that of a partitions.Set.
func (v *View) StoredBytes(partition int) (bytes int) {
	variants, ok := v.variants(partition)
	if !ok {
		return v.set.StoredBytes(partition, v.source)
	}
	for _, variant := range variants {
		bytes += variant.StoredBytes()
	}
	return bytes
}

// Value returns one row's value. It mostly reads only the pages of that document.
func (v *View) Value(partition, row int, env *expr.Env) (types.Value, error) {
	document, err := v.set.Value(partition, v.source, row)
	if err != nil {
		return document, err
	}
	return v.whole.value.Eval(env, func(expr.ID) types.Value { return document })
}
