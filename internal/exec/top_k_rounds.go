package exec

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// cut is how many rows a tentative Sort gives in one round of the Top-K above it.
type cut struct {
	rows      int64 // 0 for all
	truncated bool  // its input may have more
}

// maxCutRounds is how often a Top-K tries with only the first rows of its driving table.
const maxCutRounds = 3

// topKInRounds joins ever more of the driving table's first rows, until they give the rows that are wanted. Those of
// any later row would sort after them.
func (f *frame) topKInRounds(n *plan.Sort, need []*expr.Expr, count, offset int64) (source, error) {
	if f.cuts == nil {
		f.cuts = map[*plan.Sort]*cut{}
	}
	defer delete(f.cuts, n.Widens)
	wanted := count + offset
	for i, rows := 0, min(wanted, maxTopRows+1)*n.Widens.Spare; ; i++ {
		c := &cut{}
		if i < maxCutRounds && rows <= maxTopRows {
			c.rows = rows
		}
		f.cuts[n.Widens] = c
		best, err := f.sortInput(n, need, count, offset) // a Top-K in memory, which knows how many rows it has
		if err != nil || !c.truncated || best.rows == count {
			return best, err
		}
		rows = max(4*rows, 2*rows*count/max(best.rows, 1))
	}
}

// openCut opens a tentative Sort.
func (f *frame) openCut(n *plan.Sort, need []*expr.Expr) (source, error) {
	c := f.cuts[n]
	if c == nil || c.rows == 0 {
		delete(f.boundaries, n)
		return f.open(n.Input, need)
	}
	src, err := f.sortInput(n, need, c.rows, 0)
	c.truncated = src.rows == c.rows
	return src, err
}

// withBetterSides returns a join that builds its other side, if that is the smaller now that a cut has been given up.
func (f *frame) withBetterSides(n *plan.Join) *plan.Join {
	if len(f.cuts) == 0 || n.Kind != plan.InnerJoin && !n.BuildLeft {
		return n
	}
	build, probe := n.Sides()
	buildRows, isUncut := f.tableRows(build)
	if probeRows, _ := f.tableRows(probe); !isUncut || buildRows <= probeRows {
		return n
	}
	flipped := *n
	flipped.BuildLeft = !n.BuildLeft
	return &flipped
}

// tableRows counts the rows of the largest table in a tree, and reports whether it has a cut that has been given up.
func (f *frame) tableRows(root *plan.Node) (rows int64, isUncut bool) {
	plan.Walk(root, func(ref *plan.Node) {
		switch n := (*ref).(type) {
		case *plan.Sort:
			isUncut = isUncut || f.cuts[n] != nil && f.cuts[n].rows == 0
		case *plan.Scan:
			if table, err := f.Source.Open(n.Table); err == nil {
				rows = max(rows, table.Rows())
			}
		}
	})
	return rows, isUncut
}
