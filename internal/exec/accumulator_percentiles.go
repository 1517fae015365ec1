package exec

import (
	"math/bits"
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// percentiles computes PERCENTILE_CONT or PERCENTILE_DISC. It keeps all values. Numbers in memory are put together by
// group, and selected from; anything else is sorted, on disk if some of it has been spilled.
type percentiles struct {
	call     plan.Call
	fraction int64 // of a whole, which is 10 to the power of the argument's scale
	counts   []int64
	held     []groupedValues
	bytes    int
	spills   []spilledValues
}

// groupedValues is at most a batch of values, none of them NULL.
type groupedValues struct {
	groups []int32
	values *vector.Vector
}

// spilledValues is rows of a group and a value.
type spilledValues struct {
	rows     *spool
	renumber []int32 // what each group has become by merging; nil if the same
}

func (a *percentiles) grow(groups int) { a.counts = vector.Extended(a.counts, groups) }
func (a *percentiles) size() int       { return 16*cap(a.counts) + a.bytes }

func (a *percentiles) add(groups []int32, args []*vector.Vector) {
	v := args[1]
	kept := groupedValues{groups: slices.Clone(groups), values: &vector.Vector{}}
	var sel []int32
	if v.HasNulls() {
		kept.groups = kept.groups[:0]
		for i, g := range groups {
			if !v.Nulls[i] {
				sel, kept.groups = append(sel, int32(i)), append(kept.groups, g)
			}
		}
	}
	if len(kept.groups) == 0 {
		return
	}
	a.fraction = args[0].Ints[0]
	kept.values.AppendVector(v, sel)
	kept.values.Flatten()
	for _, g := range kept.groups {
		a.counts[g]++
	}
	a.held = append(a.held, kept)
	a.bytes += 200 + 4*len(groups) + 2*kept.values.Size()
}

// merge takes all of from's groups, in order.
func (a *percentiles) merge(to []int32, from accumulator, _ []int32) {
	other := from.(*percentiles)
	renumber := func(groups []int32) {
		for i, g := range groups {
			groups[i] = to[g]
		}
	}
	for i, g := range to {
		a.counts[g] += other.counts[i]
	}
	for _, each := range other.held {
		renumber(each.groups)
	}
	for _, each := range other.spills {
		if each.renumber == nil {
			each.renumber = slices.Clone(vector.All(len(to)))
		}
		renumber(each.renumber)
		a.spills = append(a.spills, each)
	}
	a.fraction = max(a.fraction, other.fraction)
	a.held = append(a.held, other.held...)
	a.bytes += other.bytes
}

func (a *percentiles) columns() []types.Type {
	return []types.Type{types.BigInt, a.call.Order.Keys[0].Type}
}

// spill moves the values in memory to a file, which f holds.
func (a *percentiles) spill(f *frame, c *counter) (err error) {
	own := slices.IndexFunc(a.spills, func(s spilledValues) bool { return s.renumber == nil })
	if own < 0 {
		rows, err := f.spooled(a.columns(), c)
		if err != nil {
			return err
		}
		own, a.spills = len(a.spills), append(a.spills, spilledValues{rows: rows})
	}
	w := a.spills[own].rows.writer()
	var scratch vector.Vector
	for _, each := range a.held {
		if err := w.add(withGroups(&scratch, each.groups, []*vector.Vector{each.values}), 0); err != nil {
			return err
		}
	}
	a.held, a.bytes = nil, 0
	return w.endMorsel(0)
}

// place returns the rank, from the least value, of the one at or before a group's percentile, and the share of the way
// from there to the next.
func (a *percentiles) place(count int64) (rank, share int64) {
	whole := types.Pow10[a.call.Args[0].Type.Scale]
	times := func(fraction, n int64) (quotient, rest int64) {
		hi, lo := bits.Mul64(uint64(fraction), uint64(n))
		q, r := bits.Div64(hi, lo, uint64(whole))
		return int64(q), int64(r)
	}
	descending := a.call.Order.Descending[0]
	if a.call.Func == plan.PercentileCont && descending {
		return times(whole-a.fraction, count-1)
	}
	if a.call.Func == plan.PercentileCont {
		return times(a.fraction, count-1)
	}
	rank, share = times(a.fraction, count)
	rank = max(rank+min(share, 1)-1, 0)
	if descending {
		rank = count - 1 - rank
	}
	return rank, 0
}

// interpolate returns the result that lies a share of the way between two values.
func (a *percentiles) interpolate(lo, hi types.Value, share int64) types.Value {
	t, digits := a.call.Col.Type, int(a.call.Args[0].Type.Scale)
	whole := types.Pow10[digits]
	switch {
	case a.call.Func == plan.PercentileDisc:
		return lo
	case t.Class() == types.Float:
		return types.FloatValue(between(lo.Float(), hi.Float(), float64(share)/float64(whole)))
	}
	more := int(t.Scale) - int(a.call.Order.Keys[0].Type.Scale)
	start, _ := lo.Wide().Rescale(more) // 68 digits fit
	end, _ := hi.Wide().Rescale(more)
	// The difference is split, since its product with the share may not fit.
	wholes, rest := end.Sub(start).QuoRem(types.WideOf(whole))
	wholes, _ = wholes.Mul(types.WideOf(share))
	rest, _ = rest.Mul(types.WideOf(share))
	rest, _ = expr.Quotient(rest, types.WideOf(whole), 0, true)
	return types.WideValue(start.Add(wholes).Add(rest))
}

// isNumbers reports whether result can do without the disk, and without comparing values by their type.
func (a *percentiles) isNumbers() bool {
	return len(a.spills) == 0 && !slices.ContainsFunc(a.held, func(each groupedValues) bool {
		return each.values.Form != vector.Ints && each.values.Form != vector.Floats
	})
}

func (a *percentiles) result() (*vector.Vector, error) {
	if a.call.Order.Keys[0].Type.Class() == types.Float {
		return selectPercentiles(a, func(v *vector.Vector) []float64 { return v.Floats }, types.FloatValue), nil
	}
	return selectPercentiles(a, func(v *vector.Vector) []int64 { return v.Ints }, types.IntValue), nil
}

func selectPercentiles[T int64 | float64](
	a *percentiles, numbers func(*vector.Vector) []T, value func(T) types.Value,
) *vector.Vector {
	ends, total := make([]int64, len(a.counts)), int64(0)
	for g, count := range a.counts {
		ends[g] = total
		total += count
	}
	all := make([]T, total)
	for _, each := range a.held {
		for i, n := range numbers(each.values) {
			end := &ends[each.groups[i]]
			all[*end] = n
			*end++
		}
	}
	v := &vector.Vector{}
	v.Fill(a.call.Col.Type, types.Value{}, len(a.counts))
	for g, count := range a.counts {
		if count == 0 {
			continue
		}
		own := all[ends[g]-count : ends[g]]
		rank, share := a.place(count)
		selectRank(own, int(rank))
		next := own[rank]
		if share > 0 {
			next = slices.Min(own[rank+1:])
		}
		v.Set(g, a.interpolate(value(own[rank]), value(next), share))
	}
	return v
}

// selectRank moves the number of some rank to its place, with none greater before it and none less after it.
func selectRank[T int64 | float64](numbers []T, rank int) {
	// moveAhead takes no branch on the numbers, which the processor could not predict.
	moveAhead := func(numbers []T, pivot T, ties int) (moved int) {
		for i, n := range numbers {
			numbers[i], numbers[moved] = numbers[moved], n
			moved += bit(n < pivot) | ties&bit(n == pivot)
		}
		return moved
	}
	for rounds := 2 * bits.Len(uint(len(numbers))); len(numbers) > 8 && rounds > 0; rounds-- {
		x, y, z := numbers[len(numbers)/4], numbers[len(numbers)/2], numbers[len(numbers)*3/4]
		pivot := max(min(x, y), min(max(x, y), z))
		less := moveAhead(numbers, pivot, 0)
		if rank < less {
			numbers = numbers[:less]
			continue
		}
		if less == 0 {
			less = moveAhead(numbers, pivot, 1)
			if rank < less {
				return
			}
		}
		numbers, rank = numbers[less:], rank-less
	}
	slices.Sort(numbers)
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// sortedResult is result for any values.
func (a *percentiles) sortedResult(f *frame, c *counter) (*vector.Vector, error) {
	defer f.release(f.mark())
	rows, err := a.allRows(f, c)
	if err != nil {
		return nil, err
	}
	order := sortOrder{positions: []int{0, 1}, types: rows.types, descending: []bool{false, false}, run: f.run}
	src, err := f.sorted(rows, order, 2)
	if err != nil {
		return nil, err
	}
	v := &vector.Vector{}
	v.Fill(a.call.Col.Type, types.Value{}, len(a.counts))
	var lo types.Value
	var left, share int64 // left counts the rows up to the group's rank
	group := int64(-1)
	return v, f.each(src, func(b *vector.Batch) (bool, error) {
		for i, g := range b.Cols[0].Ints {
			if g != group {
				group = g
				left, share = a.place(a.counts[g])
			}
			if left == 0 {
				lo = b.Cols[1].Value(i)
			}
			if left == -min(share, 1) {
				v.Set(int(g), a.interpolate(lo, b.Cols[1].Value(i), share))
			}
			left--
		}
		return true, nil
	})
}

func (a *percentiles) allRows(f *frame, c *counter) (*spool, error) {
	rows := f.newSpool(a.columns(), c)
	rows.loads = true
	w := rows.writer()
	var scratch vector.Vector
	for i, each := range a.held {
		if err := w.add(withGroups(&scratch, each.groups, []*vector.Vector{each.values}), 0); err != nil {
			return nil, err
		}
		a.held[i] = groupedValues{}
	}
	for _, each := range a.spills {
		err := f.each(each.rows.all(), func(b *vector.Batch) (bool, error) {
			for i := 0; i < b.Len && each.renumber != nil; i++ { // the batch was read from disk for this call alone
				b.Cols[0].Ints[i] = int64(each.renumber[b.Cols[0].Ints[i]])
			}
			return true, w.add(b, 0)
		})
		if err != nil {
			return nil, err
		}
		each.rows.close()
	}
	return rows, w.endMorsel(0)
}
