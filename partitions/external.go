package partitions

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
)

// external is where a partition of a program's Table has its columns.
type external struct {
	table  Table
	number int
}

// External returns the partitions of a program's table, whose columns are these fields. They have no row ids.
//
// For the engine.
func External(fields []Field, t Table) (*Set, error) {
	parts := make([]*Partition, t.Len())
	for i := range parts {
		rows := t.Rows(i)
		if rows < 1 || rows > encoding.MaxRows {
			return nil, fmt.Errorf("a partition has from 1 to %d rows, not %d", encoding.MaxRows, rows)
		}
		parts[i] = &Partition{
			rows: rows, external: &external{t, i}, encoded: make([]atomic.Pointer[column], len(fields)+1),
		}
	}
	return NewSet(fields, parts), nil
}

// IsExternal reports whether s is a program's table. Nothing then caches a column: each call of Column reads it anew.
//
// For the engine.
func (s *Set) IsExternal() bool { return len(s.sealed) > 0 && s.sealed[0].external != nil }

// externalColumn is find for an external partition.
func (p *Partition) externalColumn(f *Field, position int) *column {
	slot := &p.encoded[position+1]
	if slot.Load() == nil {
		given := p.external.table.Statistics(p.external.number, position)
		slot.CompareAndSwap(nil, &column{id: f.ID, stats: statsOf(given, f.Type, p.rows)})
	}
	return slot.Load()
}

// statsOf makes a zone map of what a table says. Where it says nothing, the bounds are those of the type.
func statsOf(given Statistics, t types.Type, rows int) encoding.Stats {
	knowsNulls := given.NullsKnown && given.Nulls >= 0 && given.Nulls <= rows
	if knowsNulls && given.Nulls == rows {
		return encoding.ConstantStats(t, types.Value{}, rows)
	}
	least, most := typeBounds(t)
	lo, hasLo := boundOf(given.Min, t)
	hi, hasHi := boundOf(given.Max, t)
	if hasLo && hasHi && types.Compare(t, lo, hi) > 0 {
		hasLo, hasHi = false, false
	}
	zone := encoding.Zone{Min: least, Max: most, Nulls: given.Nulls, Loose: !given.Exact || !hasLo || !hasHi}
	if hasLo {
		zone.Min = lo
	}
	if hasHi {
		zone.Max = hi
	}
	if !knowsNulls {
		zone.Nulls, zone.NullsUnknown, zone.Loose = 1, true, true
	}
	if t.Class() == types.Exact && zone.Nulls == 0 && zone.Min == zone.Max {
		return encoding.ConstantStats(t, zone.Min, rows)
	}
	stats := encoding.Stats{Zone: zone, Distinct: given.Distinct}
	if stats.Distinct <= 0 {
		stats.Distinct = guessDistinct(zone, rows)
	}
	return stats
}

func guessDistinct(z encoding.Zone, rows int) int64 {
	const many = 1 << 40
	switch {
	case z.Min == z.Max:
		return 1
	case z.Min.Class() == types.Exact:
		return int64(max(min(width(z), many), 1))
	}
	return max(many, int64(rows))
}

// typeBounds returns bounds for all that a Table may give of a type.
func typeBounds(t types.Type) (lo, hi types.Value) {
	switch {
	case t.Kind == types.JSON:
		zone := encoding.ConstantStats(t, types.StringValue("null"), 1).Zone
		return zone.Min, zone.Max
	case t.Class() == types.Bytes:
		return types.BelowAllStrings, types.AboveAllStrings
	case t.Class() == types.Float:
		return types.FloatValue(-math.MaxFloat64), types.FloatValue(math.MaxFloat64)
	case t.Kind == types.Int || t.Kind == types.Uint || t.Kind == types.Bit || t.Kind == types.Decimal:
		return t.Bounds()
	case t.Kind == types.Set:
		return types.IntValue(0), types.UintValue(1<<len(t.Labels.Names) - 1)
	}
	least, most := intRange(t)
	return types.IntValue(least), types.IntValue(most)
}

// boundOf returns a bound as a value of t, if it is one.
func boundOf(given any, t types.Type) (types.Value, bool) {
	var v Values
	switch given := given.(type) {
	case int64:
		v.Ints = []int64{given}
	case float64:
		v.Floats = []float64{given}
	case string:
		v.AppendText(given)
	}
	if v.Entries() == 0 || t.Kind == types.JSON {
		return types.Value{}, false
	}
	column, err := v.column(t, 1)
	if err != nil {
		return types.Value{}, false
	}
	return column.Value(0), true
}

var idleValues = sync.Pool{New: func() any { return new(Values) }}

// recyclable is a column in the memory of some Values.
type recyclable struct {
	encoding.Column
	values *Values
}

// readExternal is Column for an external partition.
func (p *Partition) readExternal(f *Field, position int) (encoding.Column, error) {
	stats := &p.externalColumn(f, position).stats
	isConstant := stats.Nulls == 0 && f.Type.Class() == types.Exact && stats.Min == stats.Max
	if isConstant || stats.Min.IsNull() {
		return encoding.Constant(f.Type, stats.Min), nil
	}
	v := idleValues.Get().(*Values)
	if err := p.external.table.Read(p.external.number, position, v); err != nil {
		return nil, err
	}
	column, err := v.column(f.Type, p.rows)
	if err != nil {
		return nil, fmt.Errorf("%s, column %s: %w", p.external.table.Describe(p.external.number), f.Name, err)
	}
	return &recyclable{column, v}, nil
}

// Recycle lets later reads use the memory of columns that only the caller has, and will not use again. What it has
// decoded of them stays valid.
//
// For the engine.
func Recycle(columns ...encoding.Column) {
	for _, column := range columns {
		if r, ok := column.(*recyclable); ok {
			v := r.values
			// Strings point into Text, so that is never used again.
			*v = Values{
				Ints: v.Ints[:0], Floats: v.Floats[:0], Offsets: v.Offsets[:0], Codes: v.Codes[:0], Nulls: v.Nulls[:0],
			}
			*r = recyclable{}
			idleValues.Put(v)
		}
	}
}
