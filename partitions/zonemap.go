package partitions

import (
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
)

// zoneMap holds one column's zones side by side, so that testing them all touches little memory.
type zoneMap struct {
	stats []*encoding.Stats
	// For an Exact column, ints repeats the zones, except for the irregular: those with NULLs or wide bounds.
	ints      []types.IntRange
	irregular []int32
	digests   bool // some partition has one

	rows, distinct int64
}

func newZoneMap(fields []Field, col int, parts []*Partition) *zoneMap {
	f := fieldAt(fields, col)
	z := &zoneMap{stats: make([]*encoding.Stats, len(parts))}
	if f.Type.Class() == types.Exact {
		z.ints = make([]types.IntRange, len(parts))
	}
	for i, p := range parts {
		s := p.Stats(fields, col)
		z.stats[i] = s
		z.rows += int64(p.Rows())
		if c := p.find(f, col); c != nil && c.digest != nil {
			z.digests = true
		}
		switch {
		case z.ints == nil:
		case s.Nulls > 0 || s.Min.IsWide() || s.Max.IsWide():
			z.irregular = append(z.irregular, int32(i))
		default:
			z.ints[i] = types.IntRange{Lo: s.Min.Int(), Hi: s.Max.Int()}
		}
	}
	z.distinct = max(int64(min(z.population(f.Type), float64(z.rows))), 1)
	return z
}

// population adds up the partitions' distinct values, and divides by how many partitions a value falls in.
func (z *zoneMap) population(t types.Type) float64 {
	var sum, most, widths, present, overlapping float64
	var whole, previous encoding.Zone
	for _, s := range z.stats {
		if s.Min.IsNull() {
			continue
		}
		sum += float64(s.Distinct)
		most = max(most, float64(s.Distinct))
		present++
		if t.Class() == types.Bytes {
			if present > 1 && types.Compare(t, s.Min, previous.Max) <= 0 && types.Compare(t, s.Max, previous.Min) >= 0 {
				overlapping++
			}
			previous = s.Zone
			continue
		}
		widths += width(s.Zone)
		if present == 1 || types.Compare(t, s.Min, whole.Min) < 0 {
			whole.Min = s.Min
		}
		if types.Compare(t, s.Max, whole.Max) > 0 {
			whole.Max = s.Max
		}
	}
	depth := present / (present - overlapping)
	if t.Class() != types.Bytes {
		depth = widths / width(whole)
	}
	if depth > 1 {
		return max(sum/depth, most)
	}
	return sum
}

func width(z encoding.Zone) float64 {
	switch {
	case z.Min.Class() == types.Float:
		return z.Max.Float() - z.Min.Float()
	case z.Min.IsWide() || z.Max.IsWide():
		return 1 << 64
	}
	return float64(z.Max.Int()) - float64(z.Min.Int()) + 1
}

// judge writes the verdict of each zone.
func (z *zoneMap) judge(d *types.Domain, out []types.Verdict) {
	if z.ints == nil {
		for i, s := range z.stats {
			out[i] = d.Judge(s.Min, s.Max, s.Nulls > 0)
		}
		return
	}
	out = out[:len(z.ints)]
	if len(d.Ints) == 1 {
		r := d.Ints[0]
		for i, zone := range z.ints {
			switch {
			case zone.Hi < r.Lo || zone.Lo > r.Hi:
				out[i] = types.None
			case zone.Lo < r.Lo || zone.Hi > r.Hi:
				out[i] = types.Some
			default:
				out[i] = types.All
			}
		}
	} else {
		for i, zone := range z.ints {
			out[i] = d.CoversInts(zone.Lo, zone.Hi)
		}
	}
	for _, i := range z.irregular {
		s := z.stats[i]
		out[i] = d.Judge(s.Min, s.Max, s.Nulls > 0)
	}
}
