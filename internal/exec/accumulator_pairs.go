package exec

import (
	"math"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/vector"
)

// correlations computes CORR, by Welford's recurrence.
type correlations struct {
	call   plan.Call
	groups []comoments
}

type comoments struct{ count, meanX, meanY, xx, yy, xy float64 }

func (a *correlations) grow(groups int) { a.groups = vector.Extended(a.groups, groups) }
func (a *correlations) size() int       { return 48 * cap(a.groups) }

func (m *comoments) add(more comoments) {
	count := m.count + more.count
	share, dx, dy := more.count/count, more.meanX-m.meanX, more.meanY-m.meanY
	weight := m.count * share
	m.count = count
	m.meanX += dx * share
	m.meanY += dy * share
	m.xx += more.xx + dx*weight*dx
	m.yy += more.yy + dy*weight*dy
	m.xy += more.xy + dx*weight*dy
}

func (a *correlations) add(groups []int32, args []*vector.Vector) {
	xs, ys := args[0], args[1]
	for i, g := range groups {
		if !xs.IsNull(i) && !ys.IsNull(i) {
			a.groups[g].add(comoments{count: 1, meanX: xs.Floats[i], meanY: ys.Floats[i]})
		}
	}
}

func (a *correlations) merge(to []int32, from accumulator, at []int32) {
	other := from.(*correlations)
	for i, g := range to {
		if more := other.groups[at[i]]; more.count > 0 {
			a.groups[g].add(more)
		}
	}
}

func (a *correlations) result() (*vector.Vector, error) {
	return floatResults(a.call, len(a.groups), func(i int) (float64, bool) {
		g := a.groups[i]
		return min(max(g.xy/math.Sqrt(g.xx)/math.Sqrt(g.yy), -1), 1), g.xx > 0 && g.yy > 0
	})
}

// extremesBy computes MIN_BY or MAX_BY.
type extremesBy struct {
	keys   extremes
	values vector.Vector
}

func newExtremesBy(c plan.Call, sign int) *extremesBy {
	t := c.Col.Type
	return &extremesBy{keys: *newExtremes(c.Args[1].Type, sign), values: *vector.New(t)}
}

func (a *extremesBy) size() int { return 2 * a.keys.size() }

func (a *extremesBy) grow(groups int) {
	a.keys.grow(groups)
	growNulls(&a.values, groups)
}

func (a *extremesBy) add(groups []int32, args []*vector.Vector) {
	v, by, best := args[0], args[1], &a.keys.values
	if by.Form != vector.Ints || best.Form != vector.Ints {
		for i, g := range groups {
			if a.keys.offer(g, by.Value(i)) {
				a.values.Set(int(g), v.Value(i))
			}
		}
		return
	}
	flip := int64(a.keys.sign >> 1)
	isInts := v.Form == vector.Ints && a.values.Form == vector.Ints
	for i, g := range groups {
		n := by.Ints[i]
		if n^flip <= best.Ints[g]^flip && !best.Nulls[g] || by.IsNull(i) {
			continue
		}
		best.Ints[g], best.Nulls[g] = n, false
		if isInts {
			a.values.Ints[g], a.values.Nulls[g] = v.Ints[i], v.IsNull(i)
		} else {
			a.values.Set(int(g), v.Value(i))
		}
	}
}

func (a *extremesBy) merge(to []int32, from accumulator, at []int32) {
	other := from.(*extremesBy)
	if other == a { // a group may be read after it has been written
		for i, g := range to {
			if a.keys.offer(g, a.keys.values.Value(int(at[i]))) {
				a.values.Set(int(g), a.values.Value(int(at[i])))
			}
		}
		return
	}
	var values, keys vector.Vector
	for done := 0; done < len(to); done += vector.BatchRows {
		end := min(done+vector.BatchRows, len(to))
		values.Gather(&other.values, at[done:end])
		keys.Gather(&other.keys.values, at[done:end])
		a.add(to[done:end], []*vector.Vector{&values, &keys})
	}
}

func (a *extremesBy) result() (*vector.Vector, error) { return &a.values, nil }
