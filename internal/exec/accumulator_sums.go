package exec

import (
	"math"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/simd"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// exactSums computes SUM or AVG of integers and decimals. What does not fit in a group's 64 bits is kept beside it.
type exactSums struct {
	call    plan.Call
	groups  []exactSum
	carried []types.Wide // as long as the last group that has needed it
	lost    bool         // a sum has outgrown any DECIMAL
	large   bool         // a value has been too large for addFew
	results []int64
}

type exactSum struct{ sum, count int64 }

func (a *exactSums) grow(groups int)    { a.groups = vector.Extended(a.groups, groups) }
func (a *exactSums) reserve(groups int) { a.groups = vector.Reserved(a.groups, groups) }
func (a *exactSums) size() int          { return 16*cap(a.groups) + 32*cap(a.carried) }

func (a *exactSums) clear() { a.groups, a.carried = cleared(a.groups), cleared(a.carried) }

func (a *exactSums) carry(group int32, w types.Wide) {
	a.carried = vector.Extended(a.carried, max(len(a.carried), int(group)+1))
	a.carried[group] = a.carried[group].Add(w)
	a.lost = a.lost || !a.carried[group].FitsDigits(types.WideDigits-1)
}

func (a *exactSums) take(group int32, n, count int64) {
	g := &a.groups[group]
	sum := g.sum + n
	if (g.sum^sum)&(n^sum) < 0 {
		a.carry(group, types.WideOf(g.sum))
		sum = n
	}
	g.sum, g.count = sum, g.count+count
}

// addFew adds a batch to a few groups, or reports that a value is too large.
func (a *exactSums) addFew(groups []int32, values []int64) bool {
	var totals simd.Totals
	if !totals.Sum(len(a.groups), groups, values) {
		return false
	}
	for g := range a.groups {
		a.take(int32(g), totals.Sums[g], totals.Counts[g])
	}
	return true
}

func (a *exactSums) add(groups []int32, args []*vector.Vector) {
	v := args[0]
	if v.Form == vector.Ints && !v.HasNulls() {
		isFew := len(a.groups) <= simd.FewGroups && len(groups) >= 8*simd.FewGroups
		if isFew && !a.large && len(groups) <= simd.MaxRows {
			a.large = !a.addFew(groups, v.Ints)
			if !a.large {
				return
			}
		}
		all := a.groups
		for i, n := range v.Ints[:len(groups)] {
			g := &all[groups[i]]
			if sum := g.sum + n; (g.sum^sum)&(n^sum) >= 0 {
				g.sum, g.count = sum, g.count+1
			} else {
				a.take(groups[i], n, 1)
			}
		}
		return
	}
	if v.Form == vector.Ints {
		a.addNullable(groups, v)
		return
	}
	for i, g := range groups {
		if !v.IsNull(i) {
			a.addSummary(g, summary{1, types.WideValue(v.Wides[i])})
		}
	}
}

// addNullable takes no branch on NULLs, which the processor could not foresee.
func (a *exactSums) addNullable(groups []int32, v *vector.Vector) {
	all, nulls := a.groups, v.Nulls[:len(groups)]
	for i, value := range v.Ints[:len(groups)] {
		count := int64(bit(!nulls[i]))
		g, n := &all[groups[i]], value&-count
		if sum := g.sum + n; (g.sum^sum)&(n^sum) >= 0 {
			g.sum, g.count = sum, g.count+count
		} else {
			a.take(groups[i], n, count)
		}
	}
}

func (a *exactSums) addAll(n int, args []*vector.Vector) bool {
	sum, ok := sumOfSmall(args[0])
	if ok {
		a.take(0, sum, int64(n))
	}
	return ok
}

// sumOfSmall adds up a batch's values, unless one is NULL or so large that the sum might overflow.
func sumOfSmall(v *vector.Vector) (sum int64, ok bool) {
	if v.Form != vector.Ints || v.HasNulls() {
		return 0, false
	}
	var bits int64
	for _, value := range v.Ints {
		sum, bits = sum+value, bits|(value^value>>63)
	}
	return sum, bits < math.MaxInt64/(2*vector.BatchRows)
}

func (a *exactSums) addSummary(group int32, s summary) {
	if s.value.IsWide() {
		a.carry(group, s.value.Wide())
		s.value = types.IntValue(0)
	}
	a.take(group, s.value.Int(), s.count)
}

func (a *exactSums) merge(to []int32, from accumulator, at []int32) {
	other := from.(*exactSums)
	a.lost = a.lost || other.lost
	for i, g := range to {
		if int(at[i]) < len(other.carried) {
			a.carry(g, other.carried[at[i]])
		}
		a.take(g, other.groups[at[i]].sum, other.groups[at[i]].count)
	}
}

func (a *exactSums) result() (*vector.Vector, error) {
	a.results = vector.Extended(cleared(a.results), len(a.groups))
	t, v := a.call.Col.Type, &vector.Vector{Ints: a.results}
	digits := int(t.Scale) - int(a.call.Args[0].Type.Scale)
	var narrowMeans int64 // the sums below it can be scaled in 64 bits
	if a.call.Func == plan.Avg && digits >= 0 && digits < len(types.Pow10) {
		narrowMeans = math.MaxInt64 / types.Pow10[digits]
	}
	for i, g := range a.groups {
		if g.count == 0 {
			v.SetNull(i)
			continue
		}
		if i >= len(a.carried) && v.Form == vector.Ints && !a.lost {
			if a.call.Func == plan.Sum && digits == 0 {
				v.Ints[i] = g.sum
				continue
			}
			if max(g.sum, -(g.sum+1)) < narrowMeans {
				v.Ints[i] = g.sum * types.Pow10[digits] / g.count
				continue
			}
		}
		sum, divisor := types.WideOf(g.sum), types.WideOf(1)
		if i < len(a.carried) {
			sum = sum.Add(a.carried[i])
		}
		if a.call.Func == plan.Avg {
			divisor = types.WideOf(g.count)
		}
		sum, ok := expr.Quotient(sum, divisor, digits, t.Hidden == 0)
		value, fits := expr.Checked(sum, t)
		if !ok || !fits || a.lost {
			return nil, expr.OutOfRange(t, a.call.String())
		}
		v.Set(i, value)
	}
	return v, nil
}

// floatSums computes SUM or AVG of floating-point numbers.
type floatSums struct {
	call   plan.Call
	groups []floatSum
}

type floatSum struct{ sum, count float64 }

func (a *floatSums) grow(groups int)    { a.groups = vector.Extended(a.groups, groups) }
func (a *floatSums) reserve(groups int) { a.groups = vector.Reserved(a.groups, groups) }
func (a *floatSums) clear()             { a.groups = cleared(a.groups) }
func (a *floatSums) size() int          { return 16 * cap(a.groups) }

func (a *floatSums) add(groups []int32, args []*vector.Vector) {
	v, all := args[0], a.groups
	for i, x := range v.Floats[:len(groups)] {
		g := &all[groups[i]]
		if !v.IsNull(i) {
			g.sum, g.count = g.sum+x, g.count+1
		}
	}
}

func (a *floatSums) merge(to []int32, from accumulator, at []int32) {
	other := from.(*floatSums)
	for i, g := range to {
		more := other.groups[at[i]]
		a.groups[g] = floatSum{a.groups[g].sum + more.sum, a.groups[g].count + more.count}
	}
}

func (a *floatSums) result() (*vector.Vector, error) {
	return floatResults(a.call, len(a.groups), func(i int) (float64, bool) {
		g := a.groups[i]
		if a.call.Func == plan.Avg {
			g.sum /= g.count
		}
		return g.sum, g.count > 0
	})
}

func floatResults(c plan.Call, n int, value func(int) (x float64, known bool)) (*vector.Vector, error) {
	v := &vector.Vector{Form: vector.Floats, Floats: make([]float64, n)}
	for i := range n {
		if x, known := value(i); !known {
			v.SetNull(i)
		} else {
			v.Floats[i] = x
			if math.IsInf(x, 0) || math.IsNaN(x) {
				return nil, expr.OutOfRange(types.Double, c.String())
			}
		}
	}
	return v, nil
}

// variances computes a variance or standard deviation, by Welford's recurrence, as MySQL does.
type variances struct {
	call   plan.Call
	groups []moments
}

type moments struct{ count, mean, squares float64 }

func (a *variances) grow(groups int) { a.groups = vector.Extended(a.groups, groups) }
func (a *variances) size() int       { return 24 * cap(a.groups) }

func (a *variances) add(groups []int32, args []*vector.Vector) {
	for i, x := range args[0].Floats[:len(groups)] {
		g := &a.groups[groups[i]]
		if !args[0].IsNull(i) {
			before := x - g.mean
			g.count++
			g.mean += before / g.count
			g.squares += float64(before * (x - g.mean)) // the conversion forbids a fused multiply and add
		}
	}
}

func (a *variances) merge(to []int32, from accumulator, at []int32) {
	other := from.(*variances)
	for i, group := range to {
		g, more := &a.groups[group], other.groups[at[i]]
		count, apart := g.count+more.count, more.mean-g.mean
		if g.count == 0 {
			*g = more
		} else if more.count > 0 {
			*g = moments{
				count, g.mean + apart*more.count/count, g.squares + more.squares + apart*apart*g.count*more.count/count,
			}
		}
	}
}

func (a *variances) result() (*vector.Vector, error) {
	return floatResults(a.call, len(a.groups), func(i int) (float64, bool) {
		g, f := a.groups[i], a.call.Func
		if f == plan.VarSamp || f == plan.StddevSamp {
			g.count--
		}
		if f == plan.StddevPop || f == plan.StddevSamp {
			return math.Sqrt(g.squares / g.count), g.count > 0
		}
		return g.squares / g.count, g.count > 0
	})
}
