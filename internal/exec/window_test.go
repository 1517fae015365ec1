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

func rowsFrame(from, to int) plan.Frame {
	bound := func(offset int) plan.FrameBound {
		switch {
		case offset < 0:
			return plan.FrameBound{Side: -1, Offset: expr.NewInt(int64(-offset))}
		case offset > 0:
			return plan.FrameBound{Side: 1, Offset: expr.NewInt(int64(offset))}
		}
		return plan.FrameBound{}
	}
	return plan.Frame{Start: bound(from), End: bound(to)}
}

// windowTwin is a window function, and a loop that computes it for row i of a partition in the order of its amounts.
type windowTwin struct {
	call plan.Call
	want func(partition []row, i int) types.Value
}

func windowTwins(id, amount *expr.Expr) []windowTwin {
	number := func(n int) types.Value { return types.IntValue(int64(n)) }
	// peers returns the rows whose amounts equal that of row i.
	peers := func(p []row, i int) (from, to int) {
		from, to = i, i+1
		for from > 0 && p[from-1][colAmount] == p[i][colAmount] {
			from--
		}
		for to < len(p) && p[to][colAmount] == p[i][colAmount] {
			to++
		}
		return from, to
	}
	idAt := func(p []row, i int) types.Value {
		if i < 0 || i >= len(p) {
			return types.Value{}
		}
		return p[i][colID]
	}
	shifted := []*expr.Expr{id, expr.NewInt(2), expr.NewConst(types.Value{}, types.BigInt)}
	twins := []windowTwin{
		{plan.Call{Func: plan.RowNumber}, func(_ []row, i int) types.Value { return number(i + 1) }},
		{plan.Call{Func: plan.Rank}, func(p []row, i int) types.Value {
			from, _ := peers(p, i)
			return number(from + 1)
		}},
		{plan.Call{Func: plan.DenseRank}, func(p []row, i int) types.Value {
			rank := 1
			for k := range i {
				if p[k][colAmount] != p[k+1][colAmount] {
					rank++
				}
			}
			return number(rank)
		}},
		{plan.Call{Func: plan.Lag, Args: shifted}, func(p []row, i int) types.Value { return idAt(p, i-2) }},
		{plan.Call{Func: plan.Lead, Args: shifted}, func(p []row, i int) types.Value { return idAt(p, i+2) }},
		{plan.Call{Func: plan.FirstValue, Args: []*expr.Expr{id}, Frame: rowsFrame(1, 3)},
			func(p []row, i int) types.Value { return idAt(p, i+1) }},
	}
	running := plan.Frame{Range: true, Start: plan.FrameBound{Side: -1}}
	for _, f := range []plan.Func{plan.Count, plan.Sum, plan.Min, plan.Max} {
		args := []*expr.Expr{amount}
		twins = append(twins,
			windowTwin{plan.Call{Func: f, Args: args, Frame: running}, func(p []row, i int) types.Value {
				_, to := peers(p, i)
				return fold(f, false, p[:to])
			}})
		for _, frame := range [][2]int{{-3, 2}, {-4, -2}} {
			call := plan.Call{Func: f, Args: args, Frame: rowsFrame(frame[0], frame[1])}
			twins = append(twins, windowTwin{call, func(p []row, i int) types.Value {
				return fold(f, false, p[max(i+frame[0], 0):min(max(i+frame[1]+1, 0), len(p))])
			}})
		}
	}
	return twins
}

// checkWindow partitions a table by its key, and reports whether that spilled.
func checkWindow(t *testing.T, input table, descending bool, m mode) bool {
	t.Helper()
	q := &plan.Query{}
	scan := input.scan(q)
	n := &plan.Window{Input: scan, Partition: []*expr.Expr{scan.Cols[colKey]}}
	n.Order.Add(scan.Cols[colAmount], descending)
	columns := []*expr.Expr{scan.Cols[colID]}
	twins := windowTwins(scan.Cols[colID], scan.Cols[colAmount])
	for _, twin := range twins {
		twin.call.Col = q.NewColumn(twin.call.String(), resultType(twin.call.Func))
		n.Calls = append(n.Calls, twin.call)
		columns = append(columns, twin.call.Col)
	}
	want := make([]row, len(input.rows))
	for _, partition := range groups(input.rows, colKey) {
		slices.SortStableFunc(partition, func(a, b row) int {
			if descending {
				a, b = b, a
			}
			return types.Compare(types.BigInt, a[colAmount], b[colAmount])
		})
		for i, r := range partition {
			results := row{r[colID]}
			for _, twin := range twins {
				results = append(results, twin.want(partition, i))
			}
			want[r[colID].Int()] = results
		}
	}
	got, spilled := m.run(t, q, n, columns...)
	expectRows(t, fmt.Sprintf("%d rows, %s", len(input.rows), m.name), byIntegers(got, 1), want)
	return spilled
}

func TestWindowsAgreeWithLoops(t *testing.T) {
	eachKind(t, func(t *testing.T, rng *rand.Rand, kind keyKind) {
		for _, size := range []int{0, 1, 30, 500} {
			checkWindow(t, newTable(rng, kind, size, size/100+2), rng.IntN(2) == 0, oneWorker)
		}
		if !checkWindow(t, newTable(rng, kind, 5000, 200), rng.IntN(2) == 0, spilling) {
			t.Error("it did not spill")
		}
	})
}

func TestWindowsInSeveralRangesAgreeWithLoops(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	input := newTable(rng, plainText, 2*morselRows+100, 5000)
	for i, r := range input.rows {
		if r[colKey].IsNull() && i > 1000 { // the loops take quadratic time in one partition's rows
			r[colKey] = plainText.value(rng, i)
		}
	}
	checkWindow(t, input, false, fourWorkers)
}
