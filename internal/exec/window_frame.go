package exec

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// frameBound is a plan.FrameBound in one run.
type frameBound struct {
	plan.FrameBound
	rows        int64 // under ROWS: how far from the current row, with its sign
	key, target int   // under RANGE: the positions of the sort key and of its value at the bound
}

func (w *window) prepareFrame(c *windowCall) error {
	c.start.FrameBound, c.end.FrameBound = c.Frame.Start, c.Frame.End
	for _, b := range []*frameBound{&c.start, &c.end} {
		if b.Offset == nil {
			continue
		}
		if c.Frame.Range {
			alike, err := expr.NewCompare(expr.Equal, w.Order.Keys[len(w.Order.Keys)-1], b.Offset)
			if err != nil {
				return err
			}
			b.key, b.target = w.values.add(alike.Args[0]), w.values.add(alike.Args[1])
			continue
		}
		rows, err := w.f.count(b.Offset, "a window's frame")
		if err != nil {
			return err
		}
		b.rows = rows * int64(b.Side)
	}
	return nil
}

// frame returns the rows that a call sees from a row.
func (s *windowRowSet) frame(c *windowCall, row int) (from, to int32) {
	from = s.edge(&c.start, c.Frame.Range, row, 0)
	return from, max(from, s.edge(&c.end, c.Frame.Range, row, 1))
}

// edge returns the first row of a frame, or if past is 1, the row after its last.
func (s *windowRowSet) edge(b *frameBound, byValue bool, row, past int) int32 {
	first, end := s.partitions.around(row)
	if !b.Unbounded() && !byValue {
		return int32(min(max(int64(row+past)+b.rows, int64(first)), int64(end)))
	}
	if !b.Unbounded() && (b.Offset == nil || s.rows.Cols[b.key].IsNull(row)) {
		return s.peers.starts[int(s.peers.of[row])+past]
	}
	if b.Unbounded() || s.rows.Cols[b.target].IsNull(row) { // the bound may lie beyond all dates
		if b.Side < 0 {
			return first
		}
		return end
	}
	keys, target, t := s.rows.Cols[b.key], s.rows.Cols[b.target].Value(row), s.values[b.key].Type
	return first + int32(sort.Search(int(end-first), func(i int) bool {
		order := types.Compare(t, keys.Value(int(first)+i), target)
		if len(s.Order.Keys) > 1 && keys.IsNull(int(first)+i) { // the key before it makes NULL the greatest
			order = 1
		}
		if s.Order.Descending[0] {
			order = -order
		}
		return order >= past
	}))
}

// stretch is the rows of a frame.
type stretch struct{ from, to int32 }

// shortFrames is the mean size up to which each frame is added up on its own.
const shortFrames = 16

// aggregate computes an aggregate function over each row's frame.
func (s *windowRowSet) aggregate(c windowCall) (*vector.Vector, error) {
	var all frameList
	totals := newAccumulator(c.Call, s.f.concatLimit())
	args := columnsOf(s.rows, c.positions)
	s.f.interruptibly(s.rows.Len, func() {
		all = s.listFrames(&c)
		totals.grow(len(all.frames))
	})
	if err := s.addFrames(totals, c, all, args); err != nil {
		return nil, err
	}
	values, err := s.f.resultOf(totals, s.rows.Len, s.f.counter(s.Window))
	if err != nil || len(all.frames) == s.rows.Len {
		return values, err
	}
	v := &vector.Vector{}
	s.f.interruptibly(s.rows.Len, func() { v.Gather(values, all.of) })
	return v, nil
}

func (s *windowRowSet) addFrames(totals accumulator, c windowCall, all frameList, args *vector.Batch) error {
	isDone := false
	s.f.interruptibly(s.rows.Len, func() {
		isDone = subtractTotals(totals, all.frames, args)
		if !isDone && all.rows > shortFrames*s.rows.Len && all.ascending && c.Func < plan.ApproxCountDistinct {
			s.slide(totals, c, all.frames, args)
			isDone = true
		}
	})
	if isDone {
		return nil
	}
	return s.addEach(totals, all.frames, args)
}

// subtractTotals gives each frame the difference of two running totals, and reports whether the function allows that.
func subtractTotals(totals accumulator, frames []stretch, args *vector.Batch) bool {
	counter, counts := totals.(*counts)
	adder, adds := totals.(*exactSums)
	if !counts && (!adds || args.Cols[0].Form != vector.Ints) {
		return false
	}
	var nulls []int32 // before each row
	if slices.ContainsFunc(args.Cols, (*vector.Vector).HasNulls) {
		nulls = make([]int32, args.Len+1)
		for row := range args.Len {
			nulls[row+1] = nulls[row] + int32(bit(anyNull(args.Cols, row)))
		}
	}
	count := func(frame stretch) int64 {
		if nulls == nil {
			return int64(frame.to - frame.from)
		}
		return int64(frame.to - frame.from - (nulls[frame.to] - nulls[frame.from]))
	}
	if counts {
		for i, frame := range frames {
			counter.values[i] = count(frame)
		}
		return true
	}
	v, sums := args.Cols[0], make([]int64, args.Len+1)
	var magnitudes uint64
	for row, n := range v.Ints {
		n &= int64(bit(v.IsNull(row))) - 1
		sums[row+1] = sums[row] + n
		magnitudes |= expr.AbsUint(n)
	}
	if bits.Len64(magnitudes)+bits.Len(uint(args.Len)) > 62 {
		return false
	}
	for i, frame := range frames {
		adder.groups[i] = exactSum{sums[frame.to] - sums[frame.from], count(frame)}
	}
	return true
}

// frameList is the frames of all rows. Neighbours with the same frame share one.
type frameList struct {
	frames    []stretch
	of        []int32 // each row's frame
	rows      int     // in all frames together
	ascending bool    // neither end ever moves back
}

func (s *windowRowSet) listFrames(c *windowCall) frameList {
	l := frameList{of: make([]int32, s.rows.Len), ascending: true}
	whole := c.start.Unbounded() && c.end.Unbounded()
	if !whole {
		l.frames = make([]stretch, 0, s.rows.Len)
	}
	for row := range l.of {
		s.f.checkCancel(row)
		if whole && row > 0 && s.partitions.of[row] == s.partitions.of[row-1] {
			l.of[row] = l.of[row-1]
			continue
		}
		from, to := s.frame(c, row)
		if n := len(l.frames); n == 0 || l.frames[n-1] != (stretch{from, to}) {
			l.ascending = l.ascending && (n == 0 || from >= l.frames[n-1].from && to >= l.frames[n-1].to)
			l.frames = append(l.frames, stretch{from, to})
			l.rows += int(to - from)
		}
		l.of[row] = int32(len(l.frames) - 1)
	}
	return l
}

func (s *windowRowSet) addEach(totals accumulator, frames []stretch, args *vector.Batch) (err error) {
	defer s.f.release(s.f.mark())
	part := emptyBatch(len(args.Cols))
	memory := s.f.newAccount()
	accountedBytes := 0
	var groups, rows []int32
	flush := func() error {
		part.Gather(args, rows)
		totals.add(groups, part.Cols)
		more := totals.size() - accountedBytes
		groups = groups[:0]
		rows = rows[:0]
		accountedBytes += more
		if err := memory.growOrFail(int64(more), "the frames of a window function"); err != nil {
			return err
		}
		return s.f.interrupted()
	}
	for i, frame := range frames {
		for row := frame.from; row < frame.to && err == nil; row++ {
			groups = append(groups, int32(i))
			rows = append(rows, row)
			if len(rows) == vector.BatchRows {
				err = flush()
			}
		}
	}
	if err != nil || len(rows) == 0 {
		return err
	}
	return flush()
}

// slide adds up long frames that only move forward, in linear time. It sets pivots among the rows so that each frame
// has one. A frame is then the total from its first row up to the pivot, and the total from the pivot to its last row.
func (s *windowRowSet) slide(totals accumulator, c windowCall, frames []stretch, args *vector.Batch) {
	isPivot, pivots := make([]bool, args.Len+1), make([]int32, len(frames))
	pivot, reached := int32(0), int32(0)
	for i, frame := range frames {
		if frame.from >= reached {
			pivot = frame.from
		} else if frame.from > pivot {
			pivot = frame.to
		}
		isPivot[pivot] = true
		pivots[i] = pivot
		reached = frame.to
	}
	to, at := make([]int32, 0, args.Len), make([]int32, 0, args.Len)
	join := func(dst, src accumulator) {
		dst.merge(to, src, at)
		to, at = to[:0], at[:0]
	}
	eachRow := func() accumulator {
		a := newAccumulator(c.Call, s.f.concatLimit())
		a.grow(args.Len)
		a.add(vector.All(args.Len), args.Cols)
		return a
	}
	before, after := eachRow(), eachRow()
	for row := int32(args.Len) - 1; row > 0; row-- {
		if !isPivot[row] {
			to, at = append(to, row-1), append(at, row)
		}
	}
	join(before, before)
	for row := int32(1); int(row) < args.Len; row++ {
		if !isPivot[row] {
			to, at = append(to, row), append(at, row-1)
		}
	}
	join(after, after)
	for i, frame := range frames {
		if frame.from < pivots[i] {
			to, at = append(to, int32(i)), append(at, frame.from)
		}
	}
	join(totals, before)
	for i, frame := range frames {
		if frame.to > pivots[i] {
			to, at = append(to, int32(i)), append(at, frame.to-1)
		}
	}
	join(totals, after)
}
