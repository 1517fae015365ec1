package exec

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

var sumType = types.DecimalOf(41, 0)

// fold computes an aggregate function of the amounts of some rows, by a loop.
func fold(f plan.Func, distinct bool, rows []row) types.Value {
	var amounts []int64
	for _, r := range rows {
		if !r[colAmount].IsNull() {
			amounts = append(amounts, r[colAmount].Int())
		}
	}
	if distinct {
		amounts = slices.Compact(slices.Sorted(slices.Values(amounts)))
	}
	var sum int64
	var xor uint64
	for _, n := range amounts {
		sum += n
		xor ^= uint64(n)
	}
	switch {
	case f == plan.Count:
		return types.IntValue(int64(len(amounts)))
	case f == plan.BitXor:
		return types.UintValue(xor)
	case len(amounts) == 0:
		return types.Value{}
	case f == plan.Min:
		return types.IntValue(slices.Min(amounts))
	case f == plan.Max:
		return types.IntValue(slices.Max(amounts))
	}
	return types.IntValue(sum)
}

func resultType(f plan.Func) types.Type {
	switch f {
	case plan.Sum:
		return sumType
	case plan.BitXor:
		return types.BigUint
	}
	return types.BigInt
}

// groups divides rows by up to two columns, in the order in which the groups first appear.
func groups(rows []row, keys ...int) (all [][]row) {
	numbers := map[[2]types.Value]int{}
	for _, r := range rows {
		var key [2]types.Value
		for i, column := range keys {
			key[i] = canonical(r[column])
		}
		if _, known := numbers[key]; !known {
			numbers[key] = len(all)
			all = append(all, nil)
		}
		all[numbers[key]] = append(all[numbers[key]], r)
	}
	return all
}

// checkAggregate groups a table, and reports whether that spilled. Each result begins with the group's least id.
func checkAggregate(t *testing.T, input table, keys []int, calls []plan.Call, m mode) bool {
	t.Helper()
	q := &plan.Query{}
	scan := input.scan(q)
	n := &plan.Aggregate{Input: scan}
	columns := []*expr.Expr{n.AddCall(q, plan.Call{Func: plan.Min, Args: scan.Cols[colID:colKey]}, types.BigInt)}
	for _, key := range keys {
		columns = append(columns, n.AddKey(q, scan.Cols[key]))
	}
	for _, c := range calls {
		c.Args = []*expr.Expr{scan.Cols[colAmount]}
		if c.Func == plan.BitXor {
			c.Args[0] = expr.AsBits(c.Args[0])
		}
		columns = append(columns, n.AddCall(q, c, resultType(c.Func)))
	}
	all := groups(input.rows, keys...)
	if len(keys) == 0 && len(all) == 0 {
		all = [][]row{nil}
	}
	want := make([]row, len(all))
	for i, group := range all {
		want[i] = row{{}}
		if len(group) > 0 {
			want[i][0] = group[0][colID]
		}
		for _, key := range keys {
			want[i] = append(want[i], group[0][key])
		}
		for _, c := range calls {
			want[i] = append(want[i], fold(c.Func, c.Distinct, group))
		}
	}
	got, spilled := m.run(t, q, n, columns...)
	if spilled { // then the groups have no order, and any spelling of a key may stand for it
		for _, r := range slices.Concat(byIntegers(got, 1), want) {
			for i := range r {
				r[i] = canonical(r[i])
			}
		}
	}
	expectRows(t, fmt.Sprintf("%d rows by %v, %s", len(input.rows), keys, m.name), got, want)
	return spilled
}

var plainCalls = []plan.Call{
	{Func: plan.Count}, {Func: plan.Sum}, {Func: plan.Min}, {Func: plan.Max}, {Func: plan.BitXor},
}

func TestAggregatesAgreeWithLoops(t *testing.T) {
	calls := append(slices.Clone(plainCalls),
		plan.Call{Func: plan.Count, Distinct: true}, plan.Call{Func: plan.Sum, Distinct: true})
	eachKind(t, func(t *testing.T, rng *rand.Rand, kind keyKind) {
		for _, size := range []int{0, 1, 300, parallelRows} {
			input := newTable(rng, kind, size, size/50+2)
			for _, keys := range [][]int{nil, {colKey}, {colKey, colAmount}} {
				checkAggregate(t, input, keys, calls, fourWorkers)
			}
		}
	})
}

func TestManyGroupsAgreeWithLoops(t *testing.T) {
	eachKind(t, func(t *testing.T, rng *rand.Rand, kind keyKind) {
		input := newTable(rng, kind, parallelRows, parallelRows/2)
		for _, m := range modes {
			keys := [][]int{{colKey}, {colAmount, colKey}}[rng.IntN(2)]
			if spilled := checkAggregate(t, input, keys, plainCalls, m); spilled != (m == spilling) {
				t.Errorf("%s: spilled is %v", m.name, spilled)
			}
		}
	})
}
