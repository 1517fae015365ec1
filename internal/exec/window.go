package exec

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// window is a Window's layout in one run.
type window struct {
	*plan.Window
	f       *frame
	values  layout
	order   sortOrder // the partition's keys, and then the order's
	calls   []windowCall
	outputs []int // among the values and then the calls' results
	types   []types.Type
}

type windowCall struct {
	plan.Call
	positions  []int
	start, end frameBound
	number     int64 // its constant argument
}

func (f *frame) openWindow(n *plan.Window, need []*expr.Expr) (source, error) {
	w := &window{Window: n, f: f, types: expr.Types(need)}
	w.order = sortOrder{run: f.run, onlyGroups: len(n.Partition) > 0}
	for _, key := range n.Partition {
		w.order.add(w.values.add(key), key.Type, false)
	}
	for i, key := range n.Order.Keys {
		w.order.add(w.values.add(key), key.Type, n.Order.Descending[i])
	}
	var computed []*expr.Expr
	for _, call := range n.Calls {
		if expr.Position(need, call.Col.ID) < 0 {
			continue
		}
		c := windowCall{Call: call, positions: w.values.addAll(slices.Concat(call.Args, call.Order.Keys))}
		if err := w.prepareFrame(&c); err != nil {
			return source{}, err
		}
		w.calls = append(w.calls, c)
		computed = append(computed, call.Col)
	}
	for _, column := range need {
		if expr.Position(computed, column.ID) < 0 {
			w.values.add(column)
		}
	}
	for _, column := range need {
		position := expr.Position(computed, column.ID) + len(w.values)
		if position < len(w.values) {
			position = expr.Index(w.values, column)
		}
		w.outputs = append(w.outputs, position)
	}
	rows, err := w.collect()
	if err != nil {
		return source{}, err
	}
	return w.over(rows, 0)
}

func (w *window) collect() (*spool, error) {
	if w.Keeps > 0 {
		return w.collectFirstRows()
	}
	return w.f.collect(w.Input, w.values, w.f.counter(w.Window), true)
}

// over computes the functions for a spool's rows. If they do not fit in memory it divides them by partition first.
func (w *window) over(rows *spool, level int) (source, error) {
	f := w.f
	if rows.fits() {
		return w.compute(rows)
	}
	if len(w.Partition) == 0 || level == maxLevels {
		if err := rows.account.growOrFail(rows.weight, "one partition of a window"); err != nil {
			return source{}, err
		}
		return w.compute(rows)
	}
	out := f.newSpool(w.types, rows.counter)
	defer f.release(f.mark())
	// One worker keeps the order of the rows that tie.
	alone := f.child(1)
	f.hold(alone)
	parts, err := alone.scattered(rows.all(), rows.types, w.order.positions[:len(w.Partition)], maphash.MakeSeed(),
		rows.counter)
	for i := 0; i < len(parts) && err == nil; i++ {
		mark, next := f.mark(), level+1
		if parts[i].rows == rows.rows {
			next = maxLevels
		}
		var part source
		part, err = w.over(parts[i], next)
		if err == nil {
			err = out.fill(part)
		}
		f.release(mark)
		parts[i].close()
	}
	return out.all(), err
}

// windowRowSet is rows in a window's order.
type windowRowSet struct {
	*window
	rows              *vector.Batch
	partitions, peers runs
}

// runs divides rows into stretches.
type runs struct {
	of     []int32 // each row's stretch
	starts []int32 // each stretch's first row, and then the number of rows
}

func (r runs) around(row int) (from, to int32) { return r.starts[r.of[row]], r.starts[r.of[row]+1] }

func runsOf(begins []bool) runs {
	count := 0
	for _, begin := range begins {
		count += bit(begin)
	}
	r, next := runs{of: make([]int32, len(begins)), starts: make([]int32, count+1)}, 0
	for row, begin := range begins {
		r.starts[next] = int32(row)
		next += bit(begin)
		r.of[row] = int32(next - 1)
	}
	r.starts[count] = int32(len(begins))
	return r
}

// compute gives each range of partitions to a worker. Without PARTITION BY, they share only the sorting.
func (w *window) compute(spooled *spool) (source, error) {
	defer spooled.counter.since(now())
	unsorted, err := spooled.load(spooled.chunks)
	if err != nil || unsorted.Len == 0 {
		return batchSource(&vector.Batch{}), err
	}
	for i := range w.calls {
		if w.calls[i].number, err = w.numberOf(w.calls[i].Call); err != nil {
			return source{}, err
		}
	}
	parts, err := w.f.inRanges(unsorted, w.order)
	if err != nil {
		return source{}, err
	}
	if parts.count() == 1 || len(w.Partition) == 0 {
		order, err := w.f.sortRanges(parts)
		if err != nil {
			return source{}, err
		}
		return w.computeIn(w.f, parts.order, unsorted, order)
	}
	results := make([]source, parts.count())
	errs := make([]error, parts.count())
	err = w.f.inParallel(parts.count(), unsorted.Len, func(i int) {
		alone, rows := w.f.child(1), parts.view(i)
		defer alone.close()
		results[i], errs[i] = w.computeIn(alone, parts.order, rows, parts.order.sort(rows))
	})
	clear(unsorted.Cols)
	return concatenated(results...), cmp.Or(err, cmp.Or(errs...))
}

// computeIn computes the functions for whole partitions, given the positions of their rows in order. It uses them up.
func (w *window) computeIn(f *frame, keys sortOrder, unsorted *vector.Batch, order []int32) (source, error) {
	own := *w
	own.f, own.order = f, keys
	s := windowRowSet{window: &own, rows: emptyBatch(len(unsorted.Cols))}
	s.rows.Len = len(order)
	if err := f.inParallel(len(unsorted.Cols), len(order), func(i int) {
		for part := range slices.Chunk(order, morselRows) {
			f.checkCancelNow()
			s.rows.Cols[i].AppendVector(unsorted.Cols[i], part)
			s.rows.Cols[i].Reserve(len(order))
		}
		*unsorted.Cols[i] = vector.Vector{}
	}); err != nil {
		return source{}, err
	}
	f.interruptibly(s.rows.Len, func() {
		begins := make([]bool, s.rows.Len)
		begins[0] = true
		s.partitions = s.divide(begins, 0, len(w.Partition))
		s.peers = s.divide(begins, len(w.Partition), len(keys.positions))
	})
	all := &vector.Batch{Cols: slices.Clone(s.rows.Cols[:len(w.values)]), Len: s.rows.Len}
	for _, c := range w.calls {
		v, err := s.call(c)
		if err != nil {
			return source{}, err
		}
		all.Cols = append(all.Cols, v)
	}
	return batchSource(columnsOf(all, w.outputs)), nil
}

// numberOf returns a call's constant argument, if it has one.
func (w *window) numberOf(c plan.Call) (int64, error) {
	if c.Func != plan.Ntile && c.Func != plan.Lag && c.Func != plan.Lead && c.Func != plan.NthValue {
		return 0, nil
	}
	arg, name := c.Args[min(1, len(c.Args)-1)], plan.FuncNames[c.Func]
	if arg.Invariant() {
		if number, err := w.f.count(arg, name); err != nil || number > 0 || c.Func == plan.Lag || c.Func == plan.Lead {
			return number, err
		}
	}
	return 0, sqlerr.ErrWrongArguments.New("Incorrect arguments to %s", name)
}

// divide also begins a stretch wherever one of some keys changes.
func (s *windowRowSet) divide(begins []bool, firstKey, endKey int) runs {
	for k := firstKey; k < endKey; k++ {
		v, t := s.rows.Cols[s.order.positions[k]], s.order.types[k]
		plain := v.Form == vector.Ints && !v.HasNulls()
		for row := 1; row < len(begins); row++ {
			s.f.checkCancel(row)
			if plain {
				begins[row] = begins[row] || v.Ints[row-1] != v.Ints[row]
			} else if !begins[row] {
				begins[row] = !equalValues(t, v.Value(row-1), v.Value(row))
			}
		}
	}
	return runsOf(begins)
}

func (s *windowRowSet) call(c windowCall) (*vector.Vector, error) {
	if err := s.f.interrupted(); err != nil {
		return nil, err
	}
	if c.Func < plan.RowNumber {
		return s.aggregate(c)
	}
	v := &vector.Vector{}
	if c.Func == plan.Lag || c.Func == plan.Lead {
		return s.shifted(&c), nil
	}
	v.Reset(vector.FormOf(c.Col.Type), s.rows.Len)
	if c.Func <= plan.DenseRank {
		s.number(c.Func, v.Ints)
		return v, nil
	}
	for row := range s.rows.Len {
		s.f.checkCancel(row)
		v.Set(row, s.value(&c, row))
	}
	return v, nil
}

// number computes ROW_NUMBER, RANK or DENSE_RANK.
func (s *windowRowSet) number(f plan.Func, dst []int64) {
	for row := range dst {
		s.f.checkCancel(row)
		first, peers := s.partitions.starts[s.partitions.of[row]], s.peers.of[row]
		switch f {
		case plan.RowNumber:
			dst[row] = int64(int32(row)-first) + 1
		case plan.Rank:
			dst[row] = int64(s.peers.starts[peers]-first) + 1
		default:
			dst[row] = int64(peers-s.peers.of[first]) + 1
		}
	}
}

// shifted computes LAG or LEAD.
func (s *windowRowSet) shifted(c *windowCall) *vector.Vector {
	by, rows := c.number, make([]int32, s.rows.Len)
	if c.Func == plan.Lag {
		by = -by
	}
	var outside []int32
	for row := range rows {
		s.f.checkCancel(row)
		first, end := s.partitions.around(row)
		if other := int64(row) + by; other >= int64(first) && other < int64(end) {
			rows[row] = int32(other)
		} else {
			outside = append(outside, int32(row))
		}
	}
	v, otherwise := &vector.Vector{}, s.rows.Cols[c.positions[2]]
	v.Gather(s.rows.Cols[c.positions[0]], rows)
	for i, row := range outside {
		s.f.checkCancel(i)
		v.Set(int(row), otherwise.Value(int(row)))
	}
	return v
}

// value computes any other function that only windows have, for one row.
func (s *windowRowSet) value(c *windowCall, row int) types.Value {
	number := c.number
	first, end := s.partitions.around(row)
	firstPeer, endPeer := s.peers.around(row)
	offset, size := int64(row)-int64(first), int64(end-first)
	switch c.Func {
	case plan.PercentRank:
		return types.FloatValue(float64(firstPeer-first) / float64(max(size-1, 1)))
	case plan.CumeDist:
		return types.FloatValue(float64(endPeer-first) / float64(size))
	case plan.Ntile:
		each, larger := size/number, size%number
		if offset < larger*(each+1) {
			return types.IntValue(offset/(each+1) + 1)
		}
		return types.IntValue((offset-larger)/each + 1)
	}
	from, to := s.frame(c, row)
	at := int64(from) + max(number-1, 0)
	if c.Func == plan.LastValue {
		at = int64(to) - 1
	}
	if from == to || at >= int64(to) {
		return types.Value{}
	}
	return s.rows.Cols[c.positions[0]].Value(int(at))
}
