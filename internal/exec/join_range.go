package exec

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// joinRanges narrows the rows of a group to those that may pass a join's inequalities, which are still tested.
// The rows are sorted by one value. A bound from above then ends a stretch of them, and a bound from below begins it
// where the greatest value so far reaches it. So it finds points in intervals as well as intervals around points.
type joinRanges struct {
	above, below *plan.JoinBound // either may be nil
	// For each offset in the table's order:
	sorted  []int64 // the build side's value that above bounds
	reached []int64 // the greatest in the group so far of the value that below bounds
}

// The least mean size of groups, and the least number of pairs, for which sorting pays.
const (
	rangedRows  = 8
	rangedPairs = 1 << 14
)

// rangeBytes is the memory that sorting takes for each row.
const rangeBytes = 64

// newRanges chooses the bounds: two of one value, if there are such.
func newRanges(bounds []plan.JoinBound) *joinRanges {
	r := &joinRanges{}
	for i := range bounds {
		b := &bounds[i]
		isOpposite := func(other plan.JoinBound) bool { return !other.Above && other.Build.Equal(b.Build) }
		if k := slices.IndexFunc(bounds, isOpposite); b.Above && k >= 0 {
			return &joinRanges{above: b, below: &bounds[k]}
		}
		if b.Above && r.above == nil {
			r.above = b
		} else if !b.Above && r.below == nil {
			r.below = b
		}
	}
	return r
}

// sortGroups prepares the ranges, unless they would not pay or fit, or one of their values fails for some row.
func (t *joinTable) sortGroups(probeRows int64) {
	size := t.count / max(len(t.starts)-2, 1)
	pairs := float64(size) * float64(probeRows)
	pays := size >= rangedRows && pairs >= float64(max(rangedPairs, rangedRows*t.count))
	if !t.Ranged || t.Branched || t.unique() || !pays {
		return
	}
	if !t.f.newAccount().tryGrow(rangeBytes * int64(t.count)) {
		return
	}
	r := newRanges(t.Bounds(t.residual))
	above, okAbove := t.buildOrdinals(r.above)
	below, okBelow := t.buildOrdinals(r.below)
	if !okAbove || !okBelow || above == nil && below == nil {
		return
	}
	by := above
	if by == nil {
		by = below
	}
	t.f.interruptibly(t.count, func() {
		count := int(slices.Max(t.starts))
		rows := slices.Clone(vector.All(count))
		groups := make([]int64, count)
		keys := make([]int64, count)
		t.toRows(rows)
		group := 0
		for at, row := range rows {
			t.f.checkCancel(at)
			for int(t.starts[group+1]) <= at {
				group++
			}
			groups[at], keys[at] = int64(group), by[row]
		}
		order := sortOrder{
			positions:  []int{0, 1},
			types:      []types.Type{types.BigInt, types.BigInt},
			descending: []bool{false, false},
			run:        t.f.run,
		}
		t.order = order.sort(&vector.Batch{Cols: []*vector.Vector{{Ints: groups}, {Ints: keys}}, Len: count})
		r.sorted = keys
		for at, from := range t.order {
			t.f.checkCancel(at)
			t.order[at] = rows[from]
			r.sorted[at] = by[rows[from]]
		}
		if below != nil {
			r.reached = make([]int64, count)
		}
		for at := range r.reached {
			r.reached[at] = below[t.order[at]]
			if at > 0 && groups[at] == groups[at-1] {
				r.reached[at] = max(r.reached[at], r.reached[at-1])
			}
		}
		t.ranges = r
	})
}

func (t *joinTable) buildOrdinals(b *plan.JoinBound) (all []int64, ok bool) {
	if b == nil {
		return nil, true
	}
	kernel := t.f.compiler(t.f.counter(t.Join), t.build.values.columns()).Kernel(b.Build)
	part := emptyBatch(len(t.rows.Cols))
	all = make([]int64, t.count)
	for from := 0; from < t.count; from += vector.BatchRows {
		t.f.checkCancelNow()
		part.View(t.rows, from, min(from+vector.BatchRows, t.count))
		v, err := kernel.Eval(part, nil)
		if err != nil {
			return nil, false
		}
		roughOrdinals(all[from:], v, b.Build.Type)
		if b.OpenBuild {
			setWhereNull(all[from:], v, openEnd(b))
		}
	}
	return all, true
}

// openEnd returns the ordinal of a value of the build side that passes a bound for any probe row.
func openEnd(b *plan.JoinBound) int64 {
	if b.Above {
		return math.MinInt64
	}
	return math.MaxInt64
}

// roughOrdinals sets dst to numbers that never fall as v's values rise. A NULL gets any.
func roughOrdinals(dst []int64, v *vector.Vector, t types.Type) {
	switch v.Form {
	case vector.Ints:
		copy(dst, v.Ints)
	case vector.Floats:
		for i, x := range v.Floats {
			dst[i] = int64(types.FloatKey(x) ^ 1<<63)
		}
	case vector.Wides:
		for i, w := range v.Wides {
			switch n, narrow := w.Int64(); {
			case narrow:
				dst[i] = n
			case w.Negative():
				dst[i] = math.MinInt64
			default:
				dst[i] = math.MaxInt64
			}
		}
	default:
		var key []byte
		for i := range v.Len() {
			key = append(t.AppendStringKey(key[:0], v.Str(i)), make([]byte, 8)...)
			dst[i] = int64(binary.BigEndian.Uint64(key) ^ 1<<63)
		}
	}
}

// rangeSearcher finds the stretches of a table's order that probe rows are paired with, for one worker.
type rangeSearcher struct {
	above, below expr.Kernel
	from, to     []int32
	ordinals     []int64
}

func (t *joinTable) newRangeSearcher() *rangeSearcher {
	n := &rangeSearcher{}
	c := t.f.compiler(t.f.counter(t.Join), t.probe.values.columns())
	if b := t.ranges.above; b != nil {
		n.above = c.Kernel(b.Probe)
	}
	if b := t.ranges.below; b != nil {
		n.below = c.Kernel(b.Probe)
	}
	return n
}

// narrow sets from and to for each of in's rows that has a group.
func (n *rangeSearcher) narrow(t *joinTable, in *vector.Batch, groups []int32) {
	n.from = vector.Resize(n.from, in.Len)
	n.to = vector.Resize(n.to, in.Len)
	n.ordinals = vector.Resize(n.ordinals, in.Len)
	for row, id := range groups {
		n.from[row], n.to[row] = 0, 0
		if id >= 0 {
			n.from[row], n.to[row] = t.group(id)
		}
	}
	each := func(kernel expr.Kernel, b *plan.JoinBound, cut func(row int, bound int64)) {
		if kernel == nil {
			return
		}
		v, err := kernel.Eval(in, nil)
		if err != nil {
			return // the condition raises it, if a pair reaches that
		}
		roughOrdinals(n.ordinals, v, b.Probe.Type)
		for row, bound := range n.ordinals {
			switch {
			case !v.IsNull(row):
				cut(row, bound)
			case b.OpenBuild:
				cut(row, openEnd(b))
			case !b.OpenProbe:
				n.to[row] = n.from[row]
			}
		}
	}
	each(n.above, t.ranges.above, func(row int, bound int64) {
		values := t.ranges.sorted[n.from[row]:n.to[row]]
		n.to[row] = n.from[row] + int32(sort.Search(len(values), func(i int) bool { return values[i] > bound }))
	})
	each(n.below, t.ranges.below, func(row int, bound int64) {
		first, _ := slices.BinarySearch(t.ranges.reached[n.from[row]:n.to[row]], bound)
		n.from[row] += int32(first)
	})
}
