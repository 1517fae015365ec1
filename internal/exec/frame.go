package exec

import (
	"fmt"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// frame is one execution of a tree: the query's own, a CTE's, or a subquery's for one set of arguments.
// One goroutine opens its operators.
type frame struct {
	*run
	env     expr.Env
	threads int

	params []*expr.Expr
	args   []types.Value

	keys       map[*plan.Join][]*keySet
	boundaries map[*plan.Sort]*boundary
	cuts       map[*plan.Sort]*cut
	work       map[*plan.Work]*spool

	mu   sync.Mutex
	held []closer // in the order of their making
}

// closer is memory, a file or a group of workers that lasts until an operator's rows have been read.
type closer interface{ close() }

func (f *frame) init(r *run, threads int) {
	f.run, f.threads = r, threads
	f.env = expr.Env{
		Ctx:       r.Ctx,
		Params:    r.Params,
		Strict:    r.Strict,
		Scope:     f,
		Random:    r.Random,
		Searcher:  r.Searcher,
		Session:   &r.session,
		MaxGrowth: r.MaxGrowth,
	}
}

func (f *frame) child(threads int) *frame {
	c := &frame{}
	c.init(f.run, threads)
	return c
}

func (f *frame) hold(c closer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.held = append(f.held, c)
}

// mark returns a point to which release can go back.
func (f *frame) mark() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.held)
}

// release closes what has been held since mark, the latest first.
func (f *frame) release(mark int) {
	for {
		f.mu.Lock()
		if len(f.held) <= mark {
			f.mu.Unlock()
			return
		}
		last := f.held[len(f.held)-1]
		f.held = slices.Delete(f.held, len(f.held)-1, len(f.held))
		f.mu.Unlock()
		last.close()
	}
}

func (f *frame) close() {
	f.release(0)
	f.keys = nil
	f.boundaries = nil
	f.cuts = nil
	f.work = nil
}

func (f *frame) fold(list []*expr.Expr) []*expr.Expr { return expr.FoldAll(list, &f.env) }

// compiler compiles the expressions of the operator that owner counts for.
func (f *frame) compiler(owner *counter, layout []*expr.Expr) expr.Compiler {
	return expr.Compiler{Env: &f.env, Layout: layout, RowByRow: &owner.rowByRow}
}

// open returns n's rows, with the columns need in that order. No column stands twice in need.
func (f *frame) open(n plan.Node, need []*expr.Expr) (src source, err error) {
	if err := f.interrupted(); err != nil {
		return src, err
	}
	if chain, ok := scanChainOf(n); ok {
		s, err := f.openScan(chain, need)
		if err != nil {
			return src, err
		}
		s.sliceLast()
		return s.source(), nil
	}
	switch n := n.(type) {
	case *plan.Values:
		src, err = f.openRows(n, need)
	case *plan.Generator:
		src, err = f.openGenerator(n, need)
	case *plan.ForeignScan:
		src, err = f.openForeign(n, need)
	case *plan.Reference:
		src, err = f.openReference(n, need)
	case *plan.WorkScan:
		src = f.work[n.Work].source(positionsOf(n.Cols, need))
	case *plan.Filter:
		src, err = f.openFilter(n, need)
	case *plan.JoinFilter:
		src, err = f.openJoinFilter(n, need)
	case *plan.Project:
		src, err = f.openProject(n, need)
	case *plan.Union:
		src, err = f.openUnion(n, need)
	case *plan.Limit:
		src, err = f.openLimit(n, need)
	case *plan.Sort:
		src, err = f.openSort(n, need)
	case *plan.Join:
		src, err = f.openJoin(f.withBetterSides(n), need)
	case *plan.Lateral:
		src, err = f.openLateral(n, need)
	case *plan.Aggregate:
		src, err = f.openAggregate(n, need)
	case *plan.Window:
		src, err = f.openWindow(n, need)
	case *plan.Recursive:
		src, err = f.openRecursive(n, need)
	default:
		err = fmt.Errorf("internal error: no executor for %T", n)
	}
	return metered(src, f.counter(n)), err
}

// skip returns no rows in place of n's. The profile still shows how many partitions its scans were spared.
func (f *frame) skip(n plan.Node) source {
	plan.Walk(&n, func(ref *plan.Node) {
		if scan, ok := (*ref).(*plan.Scan); ok {
			if table, err := f.Source.Open(scan.Table); err == nil {
				f.counter(scan).partitions.Add(int64(table.PartitionCount()))
			}
		}
	})
	return batchSource(&vector.Batch{})
}

// positionsOf returns the position in columns of each of some.
func positionsOf(columns, some []*expr.Expr) []int {
	positions := make([]int, len(some))
	for i, column := range some {
		positions[i] = expr.Position(columns, column.ID)
	}
	return positions
}

func firstPositions(n int) []int {
	positions := make([]int, n)
	for i := range positions {
		positions[i] = i
	}
	return positions
}

// layout is the values that an operator asks of its input, each once.
type layout []*expr.Expr

// maxCompared is how many values a new one is compared with, so that wide rows take linear time.
const maxCompared = 64

// add returns e's position.
func (l *layout) add(e *expr.Expr) int {
	if i := expr.Index((*l)[:min(len(*l), maxCompared)], e); i >= 0 {
		return i
	}
	*l = append(*l, e)
	return len(*l) - 1
}

func (l *layout) addAll(list []*expr.Expr) []int {
	positions := make([]int, len(list))
	for i, e := range list {
		positions[i] = l.add(e)
	}
	return positions
}

// columns returns l for compiling expressions that read its columns: the other values keep only their positions.
func (l layout) columns() []*expr.Expr {
	columns := slices.Clone(l)
	for i, e := range columns {
		if e.Op != expr.Column {
			columns[i] = expr.NewColumn(-1, "", e.Type)
		}
	}
	return columns
}

// pick makes dst the vectors at some positions.
func pick(dst, columns []*vector.Vector, positions []int) []*vector.Vector {
	dst = dst[:0]
	for _, i := range positions {
		dst = append(dst, columns[i])
	}
	return dst
}
