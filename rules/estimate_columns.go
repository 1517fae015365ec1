package rules

import (
	"context"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

// The shares of rows that pass a condition of which nothing better is known.
const (
	shareEqual = 0.02
	shareLike  = 0.1
	shareOther = 0.33
)

// manyValues is the distinct count of a column that nothing is known of.
const manyValues = 1e12

type columnStats struct {
	table    *tableStats // nil if the column is computed
	position int
	most     float64 // if not 0, it has no more different values than this
}

type tableStats struct {
	rows     float64
	set      *partitions.Set // nil if it cannot be read, which the run will report
	verdicts []types.Verdict
}

func (s *estimator) table(t plan.Table) *tableStats {
	stats := s.tables[t]
	if stats == nil {
		stats = &tableStats{}
		s.tables[t] = stats
		if reader, err := s.source.Open(t); err == nil {
			stats.rows = float64(reader.Rows())
			if set, err := reader.Partitions(); err == nil && stats.rows > 0 {
				stats.set = set
			}
		}
	}
	return stats
}

// rowsToRead returns the partitions that the conditions do not exclude, as their rows and their number.
func (t *tableStats) rowsToRead(ctx context.Context, scan *plan.Scan, conds []*expr.Expr) (rows float64, parts int) {
	if t.set == nil {
		return t.rows, 0
	}
	t.verdicts = t.set.Prune(expr.Summarize(ctx, expr.NewAnd(conds...), nil, scan.StoredPosition), t.verdicts)
	for i, v := range t.verdicts {
		if v != types.None {
			rows += float64(t.set.Rows(i))
			parts++
		}
	}
	return rows, parts
}

// maxSampled is how many partly matching partitions' zones are measured; the others are taken to be like them.
const maxSampled = 32

// share returns the part of the rows whose column is in d.
func (t *tableStats) share(position int, d *types.Domain) float64 {
	t.verdicts = t.set.Prune(&types.Predicate{Op: types.Within, Column: position, Domain: d}, t.verdicts)
	var total, whole, partly, sampled, matched float64
	seen := 0
	for i, v := range t.verdicts {
		rows := float64(t.set.Rows(i))
		total += rows
		switch v {
		case types.All:
			whole += rows
		case types.Some:
			partly += rows
			seen++
			if seen <= maxSampled {
				sampled += rows
				matched += t.rowsWithin(i, position, d)
			}
		}
	}
	if sampled > 0 {
		whole += partly * matched / sampled
	}
	return whole / total
}

func (t *tableStats) rowsWithin(partition, position int, d *types.Domain) float64 {
	zone := t.set.Zone(partition, position)
	values := float64(max(t.set.Distinct(position), 1))
	number := func(v types.Value) float64 {
		if v.Class() == types.Float {
			return v.Float()
		}
		return types.ExactToFloat(v, 0)
	}
	share := 0.0
	for _, r := range d.Ranges[:min(len(d.Ranges), maxFacts)] {
		switch {
		case zone.Min.IsNull():
		case d.Type.Class() == types.Bytes && r.IsPoint():
			share += 1 / values
		case d.Type.Class() == types.Bytes && r.Lo.IsNull() && len(d.Ranges) > 1: // all but some values
			share += 1 - float64(len(d.Ranges)-1)/values
		case d.Type.Class() == types.Bytes && len(d.Ranges) == 1:
			share += shareOther
		case d.Type.Class() != types.Bytes:
			least, most := number(zone.Min), number(zone.Max)
			lo, hi := least, most
			if !r.Lo.IsNull() {
				lo = max(lo, number(r.Lo))
			}
			if !r.Hi.IsNull() {
				hi = min(hi, number(r.Hi))
			}
			one := 1 / min(values, float64(t.set.Rows(partition)))
			if lo <= hi && least < most {
				share += one + (1-one)*(hi-lo)/(most-least)
			}
		}
	}
	share *= max(float64(len(d.Ranges))/maxFacts, 1)
	rows := min(max(share, 0), 1) * float64(t.set.Rows(partition)-zone.Nulls)
	if d.Null {
		rows += float64(zone.Nulls)
	}
	return rows
}

// distinct returns how many different values e may have, whatever the rows.
func (s *estimator) distinct(e *expr.Expr) float64 {
	if e.Op != expr.Column {
		values := 1.0
		for _, column := range expr.AppendColumns(nil, e) {
			values = min(values*s.distinct(column), manyValues)
		}
		if e.Type == types.Bool {
			return min(values, 2)
		}
		return values
	}
	c, values := s.columns[e.ID], manyValues
	if c.table != nil && c.table.set != nil {
		values = float64(c.table.set.Distinct(c.position))
	}
	if c.most > 0 {
		values = min(values, c.most)
	}
	return max(values, 1)
}

// selectivity returns the share of rows for which all the conditions hold. If they hold for all rows from here on,
// it also records how few values they leave in each column.
func (s *estimator) selectivity(conds []*expr.Expr, record bool) float64 {
	share := 1.0
	var ranges []expr.Restriction
	for _, cond := range conds[:min(len(conds), maxFacts)] {
		r, ok := expr.Restrict(s.ctx, cond, nil)
		if !ok || !s.hasZoneMaps(r.Subject) {
			share *= s.guess(cond)
			continue
		}
		ranges = append(ranges, r)
	}
	for _, r := range expr.Merge(ranges) {
		c := s.columns[r.Subject.ID]
		part := c.table.share(c.position, r.Domain)
		values := float64(c.table.set.Distinct(c.position))
		left := max(part*values, 1)
		if c.most > 0 && c.most < values { // an earlier filter on the column has done some of the work
			left = min(left, c.most)
			part = left / c.most
		}
		share *= part
		if record {
			c.most = left
			s.columns[r.Subject.ID] = c
		}
	}
	return share
}

func (s *estimator) hasZoneMaps(e *expr.Expr) bool {
	table := s.columns[e.ID].table
	return e.Op == expr.Column && table != nil && table.set != nil
}

// guess returns the selectivity of a condition that zone maps cannot measure.
func (s *estimator) guess(cond *expr.Expr) float64 {
	switch cond.Op {
	case expr.And, expr.Guard:
		return s.selectivity(cond.Args, false)
	case expr.Or:
		none := 1.0
		for i := range cond.Args[:min(len(cond.Args), maxFacts)] {
			none *= 1 - s.selectivity(cond.Args[i:i+1], false)
		}
		return 1 - none
	case expr.Not:
		return 1 - s.guess(cond.Args[0])
	case expr.IsNull:
		return shareLike
	case expr.In:
		return min(float64(len(cond.Args)-1)*s.equalShare(cond.Args[0], cond.Args[1]), 0.9)
	case expr.Call:
		return shareLike
	case expr.Compare:
		if cond.IsEquality() {
			return s.equalShare(cond.Args[0], cond.Args[1])
		}
		if cond.Cmp == expr.NotEqual {
			return 1 - s.equalShare(cond.Args[0], cond.Args[1])
		}
	}
	if cond.Invariant() {
		return 1
	}
	return shareOther
}

func (s *estimator) equalShare(a, b *expr.Expr) float64 {
	values := max(s.distinct(a), s.distinct(b))
	if b.Op == expr.Outer && !b.Value.IsNull() { // someKeys
		return min(b.Value.Float()/values, 1)
	}
	if values == manyValues || a.Op != expr.Column && b.Op != expr.Column {
		return shareEqual
	}
	return 1 / values
}
