package exec

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// topRows gathers rows, and now and then cuts them back to the best.
type topRows struct {
	order       sortOrder
	wanted      int
	distinct    bool // rows that tie count once
	rows, spare *vector.Batch
	sorted      int // how many rows it had after the last cut
}

func (t *topRows) crowded() bool {
	return t.rows.Len >= 2*t.wanted+fewToSort || t.sorted < t.wanted && t.rows.Len >= t.wanted
}

func (t *topRows) cut() {
	if t.rows.Len == t.sorted {
		return
	}
	best := t.order.sort(t.rows)
	if t.distinct {
		best = slices.CompactFunc(best, func(i, j int32) bool { return t.order.compare(t.rows, i, j) == 0 })
	}
	if t.spare == nil {
		t.spare = emptyBatch(len(t.rows.Cols))
	}
	t.spare.Gather(t.rows, best[:min(len(best), t.wanted)])
	t.rows, t.spare, t.sorted = t.spare, t.rows, t.spare.Len
}

// publish cuts the rows, which come from morsels up to one, and if there are enough returns the last one's first key.
func (t *topRows) publish(b *boundary, morsel int) (key types.Value, ok bool) {
	if t.rows.Len < t.wanted {
		return key, false
	}
	t.cut()
	if t.rows.Len < t.wanted {
		return key, false
	}
	key = t.rows.Cols[t.order.positions[0]].Value(t.wanted - 1)
	b.tighten(key, morsel)
	return key, true
}

// topSink keeps one worker's best rows. A last column holds each row's morsel, to settle ties between workers.
type topSink struct {
	topRows
	f        *frame
	boundary *boundary
	filter   expr.Selector // nil until it has enough rows
	in       vector.Batch
	morsels  vector.Vector
}

// topK returns the best rows of src, a sort's input, in order.
func (f *frame) topK(n *plan.Sort, src source, values layout, order sortOrder) (*vector.Batch, error) {
	b := f.boundaries[n]
	wanted := int(b.rows)
	columns := append(expr.Types(values), types.BigInt)
	sinks, err := drain(f, src, drainPlan{workers: f.workersFor(src), leading: true, counter: f.counter(n)},
		func() *topSink {
			return &topSink{
				topRows: topRows{order: order, wanted: wanted, rows: vector.NewBatch(columns)}, f: f, boundary: b,
			}
		})
	if err != nil {
		return nil, err
	}
	defer f.counter(n).since(now())
	all := &sinks[0].topRows
	for _, s := range sinks[1:] {
		all.rows.AppendBatch(s.rows, nil)
	}
	if len(sinks) > 1 {
		all.order.descending = slices.Clip(order.descending)
		all.order.add(len(values), types.BigInt, false)
	}
	all.cut()
	return all.rows, nil
}

func (s *topSink) add(b *vector.Batch, morsel int) (err error) {
	var sel []int32
	if s.filter != nil {
		sel, err = s.filter.Select(b, vector.All(b.Len))
		if len(sel) == 0 {
			return err
		}
	}
	s.morsels.Fill(types.BigInt, types.IntValue(int64(morsel)), b.Len)
	s.in.Cols = append(append(s.in.Cols[:0], b.Cols...), &s.morsels)
	s.in.Len = b.Len
	s.rows.AppendBatch(&s.in, sel)
	if s.crowded() {
		return s.endMorsel(morsel)
	}
	return nil
}

func (s *topSink) endMorsel(morsel int) error {
	if s.rows.Len == s.sorted {
		return nil
	}
	if _, ok := s.publish(s.boundary, morsel); ok {
		s.filter = s.beatsLast(0)
	}
	return nil
}

// beatsLast returns a test of the rows that tie with the last kept one in the keys before k: whether they come before.
func (s *topSink) beatsLast(k int) expr.Selector {
	const mostKeys = 4 // any row that ties in so many passes
	position := s.order.positions[k]
	key := boundary{t: s.order.types[k], descending: s.order.descending[k]}
	last := s.rows.Cols[position].Value(s.wanted - 1)
	columns := make([]*expr.Expr, position+1)
	for i := range columns {
		columns[i] = expr.NewColumn(expr.ID(i), "", key.t)
	}
	within := func(strictly bool) expr.Selector {
		r := expr.Restriction{Subject: columns[position], Domain: key.better(last, strictly)}
		return expr.Compiler{Env: &s.f.env, Layout: columns}.Within(r)
	}
	if isLast := k+1 == len(s.order.positions); isLast || k+1 == mostKeys {
		return within(isLast)
	}
	return expr.Every{within(false), expr.Any(within(true), s.beatsLast(k+1))}
}
