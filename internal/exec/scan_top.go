package exec

import (
	"cmp"
	"math"
	"slices"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// topScan lets a scan skip the rows that cannot enter the Top-K above it.
type topScan struct {
	*plan.TopBound
	s        *scan
	boundary *boundary
	key      *expr.Expr  // folded
	subject  *expr.Expr  // what has zones: the Column, or else the key
	lo, hi   types.Value // of the column in the table, if the key is computed
	learned  func(partition int) encoding.Zone

	cached cutoffs
}

// zone bounds the subject in a partition.
func (t *topScan) zone(partition int) encoding.Zone {
	if t.Column != nil {
		if zone := t.s.set.Zone(partition, t.s.node.Position(t.Column)); !zone.Unknown || t.learned == nil {
			return zone
		}
	}
	return t.learned(partition)
}

// newTopScan returns nil if no bound can serve.
func (s *scan) newTopScan() *topScan {
	b := s.node.Bound
	t := &topScan{TopBound: b, s: s, boundary: s.f.boundaries[b.Sort], key: expr.Fold(b.Key, &s.f.env)}
	if t.boundary == nil || t.boundary.rows > maxTopRows || len(s.parts) == 0 {
		return nil
	}
	t.subject = cmp.Or(b.Column, t.key)
	if b.Column != nil && t.key.Op != expr.Column {
		t.lo, t.hi = s.bounds(b.Column)
		if t.restriction(types.NewDomain(t.key.Type, true)).Subject.Op != expr.Column {
			return nil // it does not follow the column over all these values
		}
	}
	if b.Column == nil || s.path(s.node.Position(b.Column)) != nil {
		t.learned = s.learnBounds(t.subject)
	}
	if b.Column == nil && t.learned == nil {
		return nil
	}
	return t
}

// ranked is a partition, with the best and the worst that it may have of the subject.
type ranked struct {
	part
	best, worst types.Value
}

func (t *topScan) rank(zone encoding.Zone) ranked {
	r := ranked{best: zone.Min, worst: zone.Max}
	if t.Descending {
		r.best, r.worst = zone.Max, zone.Min
	}
	// NULL is the least key, whichever way the key runs with the column.
	if zone.Nulls > 0 && t.Sort.Descending[0] {
		r.worst = types.Value{}
	} else if zone.Nulls > 0 {
		r.best = types.Value{}
	}
	return r
}

// bestFirst orders the partitions by the best key that each may hold, and starts the boundary from their zones.
func (s *scan) bestFirst() error {
	t := s.newTopScan()
	if t == nil {
		return nil
	}
	s.topScan = t
	all, unknown := make([]ranked, 0, len(s.parts)), s.parts[:0]
	for _, p := range s.parts {
		if zone := t.zone(p.index); zone.Unknown {
			unknown = append(unknown, p)
		} else {
			all = append(all, t.rank(zone))
			all[len(all)-1].part = p
		}
	}
	slices.SortStableFunc(all, func(x, y ranked) int { return t.compare(x.best, y.best) })
	s.parts = unknown
	for _, r := range all {
		s.parts = append(s.parts, r.part)
	}
	var rows int64
	var worst types.Value
	for _, r := range all {
		if !t.Direct || t.Grouped || !r.whole || r.worst.IsUnbounded() {
			continue
		}
		if rows == 0 || t.compare(r.worst, worst) > 0 {
			worst = r.worst
		}
		rows += int64(s.live(r.index))
		if rows >= t.boundary.rows {
			return t.startAt(worst)
		}
	}
	return nil
}

// startAt sets the boundary to the key of a value of the subject.
func (t *topScan) startAt(v types.Value) (err error) {
	if t.Column != nil {
		v, err = t.key.Eval(&t.s.f.env, func(expr.ID) types.Value { return v })
	}
	if err == nil {
		t.boundary.tighten(v, math.MaxInt)
	}
	return err
}

// compare orders two values of the subject, the better first.
func (t *topScan) compare(a, b types.Value) int {
	order := types.Compare(t.subject.Type, a, b)
	descending := t.Descending
	if a.IsNull() || b.IsNull() {
		descending = t.Sort.Descending[0] // NULL is the least key, whichever way the key runs with the column
	}
	if descending {
		return -order
	}
	return order
}

func (t *topScan) restriction(keys *types.Domain) expr.Restriction {
	if t.Column == nil {
		return expr.Restriction{Subject: t.key, Domain: keys}
	}
	return expr.Narrow(expr.Restriction{Subject: t.key, Domain: keys}, func(*expr.Expr) (lo, hi types.Value) {
		return t.lo, t.hi
	})
}

// excludes reports whether a partition has no row that can enter the result.
func (t *topScan) excludes(p part, morsel int) bool {
	m := t.boundary.current.Load()
	if m == nil {
		return false
	}
	zone := t.zone(p.index)
	// With one key, a tie loses to the rows of earlier morsels.
	d := t.cached.at(t, m, len(t.Sort.Keys) == 1 && m.morsel < morsel)
	return zone.Judge(d) == types.None
}

func (r *scanReader) cutoffSteps() []*filterStep {
	m := r.topScan.boundary.current.Load()
	if m == nil || r.topScan.Column == nil {
		return nil
	}
	if m != r.cutoffAt {
		r.cutoffAt, r.cutoff = m, r.domainStep(expr.Restriction{
			Subject: r.topScan.Column, Domain: r.topScan.cached.at(r.topScan, m, false),
		})
	}
	return []*filterStep{r.cutoff}
}

// findBoundary reads the key column of the partition ahead of the others, and tightens the boundary by it, so that
// the other columns are read only for rows that may win.
func (r *scanReader) findBoundary() error {
	t := r.topScan
	if !t.Grouped && int64(r.end) < 4*t.boundary.rows {
		return nil
	}
	if r.best == nil {
		order := sortOrder{positions: []int{0}, types: []types.Type{t.key.Type}, descending: t.Sort.Descending[:1]}
		r.best = &topRows{
			order: order, wanted: int(t.boundary.rows), distinct: t.Grouped, rows: vector.NewBatch(order.types),
		}
	}
	morsel := r.w.morsel
	if t.Grouped {
		morsel = math.MaxInt // a group needs all its rows, so no tie may be skipped
	}
	column := []*expr.Expr{t.Column}
	key := r.f.compiler(r.f.counter(r.node), column).Kernel(t.key)
	positions := positionsOf(r.node.Cols, column)
	decoded := emptyBatch(1)
	first, last := r.end, 0
	for done := 0; done < r.end; done += vector.BatchRows {
		from, to := done, min(done+vector.BatchRows, r.end)
		if t.Descending { // the greatest values tend to come last
			from, to = r.end-to, r.end-from
		}
		if _, _, err := r.filterWindow(from, to); err != nil {
			return err
		}
		if r.from == r.to {
			continue
		}
		first, last = min(first, from), max(last, to)
		if err := r.emit(decoded, positions); err != nil {
			return err
		}
		keys, err := key.Eval(decoded, nil)
		if err != nil {
			return err
		}
		r.best.rows.AppendBatch(&vector.Batch{Cols: []*vector.Vector{keys}, Len: decoded.Len}, nil)
		if r.best.crowded() {
			r.best.publish(t.boundary, morsel)
		}
	}
	r.best.publish(t.boundary, morsel)
	r.at, r.from = min(first, last), r.to
	r.countRows(r.end-(last-r.at), 0, 0)
	r.end = last
	return nil
}
