package exec

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// sorted returns the rows by key and then, in the other direction, by amount. Rows that tie keep their order.
func (t table) sorted(descending bool) []row {
	return slices.SortedFunc(slices.Values(t.rows), func(a, b row) int {
		order := types.Compare(t.kind.t, a[colKey], b[colKey])
		order = cmp.Or(order, -types.Compare(types.BigInt, a[colAmount], b[colAmount]))
		if descending {
			order = -order
		}
		return cmp.Or(order, cmp.Compare(a[colID].Int(), b[colID].Int()))
	})
}

func sortOf(scan *plan.ForeignScan, descending bool) *plan.Sort {
	n := &plan.Sort{Input: scan}
	n.Add(scan.Cols[colKey], descending)
	n.Add(scan.Cols[colAmount], !descending)
	return n
}

func TestSortAgreesWithSlicesSort(t *testing.T) {
	eachKind(t, func(t *testing.T, rng *rand.Rand, kind keyKind) {
		const spills, inRanges = 5000, 2*morselRows + 100
		for _, size := range []int{0, 1, fewToSort, fewToSort + 1, spills, inRanges} {
			input := newTable(rng, kind, size, size/8+2)
			descending := rng.IntN(2) == 0
			want := input.sorted(descending)
			for _, m := range []mode{fourWorkers, spilling} {
				if size == inRanges && m == spilling {
					continue // each sorted run would be small
				}
				q := &plan.Query{}
				scan := input.scan(q)
				got, spilled := m.run(t, q, sortOf(scan, descending), scan.Cols...)
				expectRows(t, fmt.Sprintf("%d rows, %s", size, m.name), got, want)
				if size == spills && spilled != (m == spilling) {
					t.Errorf("%s: spilled is %v", m.name, spilled)
				}
			}
		}
	})
}

func TestTopKIsTheStartOfTheSortedRows(t *testing.T) {
	eachKind(t, func(t *testing.T, rng *rand.Rand, kind keyKind) {
		for _, descending := range []bool{false, true} {
			input := newTable(rng, kind, parallelRows, []int{4, 5000}[rng.IntN(2)])
			all := input.sorted(descending)
			for _, c := range []struct{ count, offset int }{
				{1, 0}, {10, 5}, {2500, 0}, {maxTopRows + 1, parallelRows - 50},
			} {
				m, q := modes[rng.IntN(len(modes))], &plan.Query{}
				scan := input.scan(q)
				n := sortOf(scan, descending)
				n.Count, n.Offset = expr.NewInt(int64(c.count)), expr.NewInt(int64(c.offset))
				got, _ := m.run(t, q, n, scan.Cols...)
				expectRows(t, fmt.Sprintf("%+v, %s", c, m.name), got, all[c.offset:min(c.offset+c.count, len(all))])
			}
		}
	})
}
