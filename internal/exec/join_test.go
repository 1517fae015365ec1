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

// joinCase is two tables and a condition: their keys are equal, and perhaps the left amount is less than the right.
type joinCase struct {
	left, right table
	equality    expr.Cmp // Equal or Same
	lessAmount  bool
}

// matches returns the right rows that each left row is paired with, by nested loops.
func (c joinCase) matches() [][]int {
	// Numbers stand for the keys, so that the inner loop is quick. 0 is NULL.
	numbers := map[types.Value]int{{}: 0}
	numbered := func(rows []row) []int {
		all := make([]int, len(rows))
		for i, r := range rows {
			key := canonical(r[colKey])
			if _, known := numbers[key]; !known {
				numbers[key] = len(numbers)
			}
			all[i] = numbers[key]
		}
		return all
	}
	matches := make([][]int, len(c.left.rows))
	rightKeys := numbered(c.right.rows)
	for l, leftKey := range numbered(c.left.rows) {
		for r, rightKey := range rightKeys {
			if leftKey != rightKey || leftKey == 0 && c.equality != expr.Same {
				continue
			}
			a, b := c.left.rows[l][colAmount], c.right.rows[r][colAmount]
			if !c.lessAmount || !a.IsNull() && !b.IsNull() && a.Int() < b.Int() {
				matches[l] = append(matches[l], r)
			}
		}
	}
	return matches
}

// want returns a join's rows: the left id, and then the right id and key, or the mark.
func (c joinCase) want(kind plan.JoinKind, matches [][]int) (rows []row) {
	paired := make([]bool, len(c.right.rows))
	for l, own := range matches {
		id, found := c.left.rows[l][colID], len(own) > 0
		switch {
		case kind == plan.MarkJoin:
			rows = append(rows, row{id, types.BoolValue(found)})
		case kind == plan.SemiJoin && found, kind == plan.AntiJoin && !found:
			rows = append(rows, row{id})
		case kind.Filters():
		case !found && kind != plan.InnerJoin:
			rows = append(rows, row{id, {}, {}})
		default:
			for _, r := range own {
				rows = append(rows, row{id, c.right.rows[r][colID], c.right.rows[r][colKey]})
				paired[r] = true
			}
		}
	}
	for r, right := range c.right.rows {
		if kind == plan.FullJoin && !paired[r] {
			rows = append(rows, row{{}, right[colID], right[colKey]})
		}
	}
	return rows
}

func (c joinCase) plan(q *plan.Query, kind plan.JoinKind, buildLeft bool) (*plan.Join, []*expr.Expr) {
	left, right := c.left.scan(q), c.right.scan(q)
	n := &plan.Join{Kind: kind, Left: left, Right: right, BuildLeft: buildLeft, Ranged: c.lessAmount}
	n.Conds = []*expr.Expr{expr.Compared(c.equality, left.Cols[colKey], right.Cols[colKey])}
	if c.lessAmount {
		n.Conds = append(n.Conds, expr.Compared(expr.Less, left.Cols[colAmount], right.Cols[colAmount]))
	}
	switch {
	case kind == plan.MarkJoin:
		n.Mark = q.NewColumn("mark", types.Bool)
		return n, []*expr.Expr{left.Cols[colID], n.Mark}
	case kind.Filters():
		return n, []*expr.Expr{left.Cols[colID]}
	}
	return n, []*expr.Expr{left.Cols[colID], right.Cols[colID], right.Cols[colKey]}
}

var joinKinds = []plan.JoinKind{
	plan.InnerJoin, plan.LeftJoin, plan.FullJoin, plan.SemiJoin, plan.AntiJoin, plan.MarkJoin,
}

// check runs one kind of join, and reports whether it spilled.
func (c joinCase) check(t *testing.T, matches [][]int, kind plan.JoinKind, buildLeft bool, m mode) bool {
	t.Helper()
	q := &plan.Query{}
	n, columns := c.plan(q, kind, buildLeft)
	got, spilled := m.run(t, q, n, columns...)
	what := fmt.Sprintf("%s join of %d and %d rows by %s, less amount %v, builds left %v, %s",
		kind, len(c.left.rows), len(c.right.rows), c.equality, c.lessAmount, buildLeft, m.name)
	ids := min(len(columns), 2)
	expectRows(t, what, byIntegers(got, ids), byIntegers(c.want(kind, matches), ids))
	return spilled
}

func TestJoinsAgreeWithNestedLoops(t *testing.T) {
	eachKind(t, func(t *testing.T, rng *rand.Rand, kind keyKind) {
		for _, size := range []struct{ left, right, distinct int }{
			{0, 5, 3}, {5, 0, 3}, {1, 1, 1}, {40, 12, 500}, {50, 50, 30},
			{600, 120, 3}, // groups large enough to be searched by amount
		} {
			for _, lessAmount := range []bool{false, true} {
				c := joinCase{
					left:       newTable(rng, kind, size.left, size.distinct),
					right:      newTable(rng, kind, size.right, size.distinct),
					equality:   []expr.Cmp{expr.Equal, expr.Same}[rng.IntN(2)],
					lessAmount: lessAmount,
				}
				matches := c.matches()
				for _, joinKind := range joinKinds {
					c.check(t, matches, joinKind, false, oneWorker)
					c.check(t, matches, joinKind, true, oneWorker)
				}
			}
		}
	})
}

func TestLargeJoinsAgreeWithNestedLoops(t *testing.T) {
	eachKind(t, func(t *testing.T, rng *rand.Rand, kind keyKind) {
		c := joinCase{
			left: newTable(rng, kind, parallelRows, 4000), right: newTable(rng, kind, 2000, 4000),
			equality: expr.Equal, lessAmount: rng.IntN(2) == 0,
		}
		matches := c.matches()
		for _, joinKind := range joinKinds {
			for _, m := range []mode{fourWorkers, spilling} {
				if spilled := c.check(t, matches, joinKind, rng.IntN(3) == 0, m); spilled != (m == spilling) {
					t.Errorf("%s join, %s: spilled is %v", joinKind, m.name, spilled)
				}
			}
		}
	})
}

// in returns the value of "key IN (the keys of rows)".
func in(key types.Value, rows []row) types.Value {
	has := func(v types.Value) bool {
		return slices.ContainsFunc(rows, func(r row) bool { return canonical(r[colKey]) == canonical(v) })
	}
	switch {
	case len(rows) == 0:
		return types.BoolValue(false)
	case !key.IsNull() && has(key):
		return types.BoolValue(true)
	case key.IsNull() || has(types.Value{}):
		return types.Value{}
	}
	return types.BoolValue(false)
}

func TestInAndNotInFollowThreeValuedLogic(t *testing.T) {
	eachKind(t, func(t *testing.T, rng *rand.Rand, kind keyKind) {
		for rightRows := range 30 {
			c := joinCase{
				left: newTable(rng, kind, 60, 30), right: newTable(rng, kind, rightRows, 30), equality: expr.Equal,
			}
			want := map[plan.JoinKind][]row{}
			for _, r := range c.left.rows {
				mark := in(r[colKey], c.right.rows)
				want[plan.MarkJoin] = append(want[plan.MarkJoin], row{r[colID], mark})
				if mark == types.BoolValue(false) {
					want[plan.AntiJoin] = append(want[plan.AntiJoin], row{r[colID]})
				}
			}
			for _, joinKind := range []plan.JoinKind{plan.MarkJoin, plan.AntiJoin} {
				q := &plan.Query{}
				n, columns := c.plan(q, joinKind, false)
				n.Test, n.Conds = n.Conds[0], nil
				got, _ := oneWorker.run(t, q, n, columns...)
				expectRows(t, fmt.Sprintf("%s join with %d rows", joinKind, rightRows), got, want[joinKind])
			}
		}
	})
}
