package exec

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// summarize takes from a scan the partitions whose metadata says all that the aggregate needs.
// values is the aggregate's layout, folded.
func (p *pass) summarize(s *scan, values []*expr.Expr) {
	if len(s.parts) == 0 {
		return
	}
	defer p.f.counter(p.Aggregate).since(now())
	g := p.newGrouper()
	p.groupers = append(p.groupers, g)
	keys, left := vector.NewBatch(expr.Types(p.Keys)), s.parts[:0]
	summaries := make([]summary, len(p.calls))
	for _, part := range s.parts {
		keys.Clear()
		if !part.whole || !p.keysOf(keys, s, part.index, values) || !p.summariesOf(summaries, s, part.index) {
			left = append(left, part)
			continue
		}
		s.fates[part.index] = plan.FromMetadata
		group := g.assign(keys.Cols, 1, g.arrivals(2*len(left)))[0]
		for i, total := range g.totals {
			total.(summaryAccumulator).addSummary(group, summaries[i])
		}
	}
	p.f.counter(p.Aggregate).summarized.Add(int64(len(s.parts) - len(left)))
	s.parts = p.withoutLosers(s, left, g)
}

// keysOf appends the keys that all of a partition's rows have, and reports whether they have the same.
func (p *pass) keysOf(dst *vector.Batch, s *scan, partition int, values []*expr.Expr) bool {
	for i, position := range p.carried {
		key := values[position]
		column, _ := key.Trend()
		if column == nil {
			return false
		}
		zone := s.set.Zone(partition, s.node.Position(column))
		lo, loErr := key.Eval(&p.f.env, func(expr.ID) types.Value { return zone.Min })
		hi, hiErr := key.Eval(&p.f.env, func(expr.ID) types.Value { return zone.Max })
		boundsAgree := loErr == nil && hiErr == nil && lo == hi && !zone.Loose && !zone.Unknown
		mayMixNulls := !zone.Min.IsNull() && (zone.Nulls > 0 || lo.IsNull())
		if !boundsAgree || mayMixNulls {
			return false
		}
		// The bound of equal texts may be the spelling of a deleted row.
		if column.Type.Class() != types.Exact && s.set.Deleted(partition) != nil {
			return false
		}
		dst.Cols[i].Append(lo)
	}
	return true
}

// summary is what metadata knows of a column's values in a partition.
type summary struct {
	count int64       // of those that are not NULL
	value types.Value // their sum, least or greatest
}

func (p *pass) summariesOf(dst []summary, s *scan, partition int) bool {
	live := s.live(partition)
	for i, call := range p.calls {
		dst[i] = summary{count: int64(live)}
		if len(call.Args) == 0 {
			continue
		}
		position := s.node.Position(call.Args[0])
		zone := s.set.Zone(partition, position)
		if zone.NullsUnknown {
			return false
		}
		if zone.Unknown || live < s.set.Rows(partition) && (call.Func != plan.Count || zone.Nulls > 0) {
			return false
		}
		dst[i].count -= int64(zone.Nulls)
		switch call.Func {
		case plan.Sum, plan.Avg:
			var ok bool
			dst[i].value, ok = s.set.Sum(partition, position)
			if !ok && dst[i].count > 0 {
				return false
			}
		case plan.Min, plan.Max:
			dst[i].value = zone.Min
			if call.Func == plan.Max {
				dst[i].value = zone.Max
			}
			if zone.Loose {
				return false
			}
		}
	}
	return true
}

// withoutLosers drops, where only MIN and MAX of all rows are asked, the partitions that cannot change them.
func (p *pass) withoutLosers(s *scan, parts []part, g *grouper) []part {
	if len(p.Keys) > 0 || len(g.first) == 0 {
		return parts
	}
	return slices.DeleteFunc(parts, func(each part) bool {
		for i, call := range p.calls {
			e, ok := g.totals[i].(*extremes)
			if !ok {
				return false
			}
			zone := s.set.Zone(each.index, s.node.Position(call.Args[0]))
			if zone.Unknown || !e.beats(zone.Min) || !e.beats(zone.Max) {
				return false
			}
		}
		s.fates[each.index] = plan.FromMetadata
		return true
	})
}
