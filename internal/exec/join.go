package exec

import (
	"hash/maphash"
	"slices"
	"sync/atomic"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// join is a hash join's layout in one run. Without keys, every pair is a candidate.
type join struct {
	*plan.Join
	f            *frame
	build, probe joinSide
	residual     []*expr.Expr
	test         *expr.Expr   // nil if there is none, or the key does its work
	tested       []*expr.Expr // the columns that residual and test read
	testedFrom   []origin
	outputs      []origin
	types        []types.Type // of the outputs
	branches     []*join      // only their keys are set
}

type joinSide struct {
	node   plan.Node
	values layout
	keys   []int
	kept   bool // its rows without a match are given too, beside NULLs
}

// origin is where a column of pairs comes from.
type origin struct {
	side     *joinSide // nil for the mark
	position int
}

// What is known of a left row of a semi, anti or mark join, or of a kept row.
const (
	unmatched   uint32 = 0
	testWasNull uint32 = 1 // the test was NULL for some pair
	matched     uint32 = 3
)

func (f *frame) newJoin(n *plan.Join, need []*expr.Expr) *join {
	j := &join{Join: n, f: f, residual: f.fold(n.Residual), types: expr.Types(need)}
	left, right := &j.probe, &j.build
	if n.BuildLeft {
		left, right = right, left
	}
	left.node, right.node = n.Left, n.Right
	left.kept, right.kept = n.Kind == plan.LeftJoin || n.Kind == plan.FullJoin, n.Kind == plan.FullJoin
	for _, key := range n.Keys {
		left.keys, right.keys = append(left.keys, left.values.add(key.Left)),
			append(right.keys, right.values.add(key.Right))
	}
	if n.Branched {
		for _, keys := range n.Branches() {
			j.branches = append(j.branches, j.addBranch(keys))
		}
	}
	j.tested = distinctColumns(j.residual)
	if n.Test != nil && !n.NullAware {
		j.test = expr.Fold(n.Test, &f.env)
		j.tested = expr.AppendColumns(j.tested, j.test)
	}
	onLeft := plan.ColumnSet(n.Left)
	origins := func(columns []*expr.Expr) []origin {
		all := make([]origin, len(columns))
		for i, column := range columns {
			if onLeft.Has(column) {
				all[i] = origin{left, left.values.add(column)}
			} else if n.Mark == nil || column.ID != n.Mark.ID {
				all[i] = origin{right, right.values.add(column)}
			}
		}
		return all
	}
	j.outputs, j.testedFrom = origins(need), origins(j.tested)
	return j
}

func (j *join) hasConditions() bool { return len(j.residual) > 0 || j.test != nil }

func (f *frame) openJoin(n *plan.Join, need []*expr.Expr) (source, error) {
	j := f.newJoin(n, need)
	delete(f.keys, n)
	rows, err := f.collect(j.build.node, j.build.values, f.counter(n), true)
	if err != nil {
		return source{}, err
	}
	givesUnmatchedLeft := n.Kind == plan.AntiJoin || n.Kind == plan.MarkJoin
	needsProbe := j.probe.kept || !n.BuildLeft && givesUnmatchedLeft
	if rows.rows == 0 && !needsProbe {
		return f.skip(j.probe.node), nil
	}
	if rows.file != nil {
		probe, err := f.openValues(f.counter(n), j.probe.node, j.probe.values)
		if err != nil {
			return source{}, err
		}
		return j.graceJoin(rows, probe, 0)
	}
	t, err := j.newTable(rows)
	if err != nil {
		return source{}, err
	}
	if t.changesNothing() {
		return f.open(j.probe.node, need)
	}
	if f.keys == nil {
		f.keys = map[*plan.Join][]*keySet{}
	}
	f.keys[n] = t.keySets
	defer delete(f.keys, n)
	probe, err := f.openValues(f.counter(n), j.probe.node, j.probe.values)
	if err != nil {
		return source{}, err
	}
	return t.joined(probe)
}

// changesNothing reports whether the join gives each left row once, matched or not, and no column of the right.
func (t *joinTable) changesNothing() bool {
	if t.Kind != plan.LeftJoin || t.BuildLeft || !t.unique() {
		return false
	}
	readsRight := slices.ContainsFunc(t.outputs, func(o origin) bool { return o.side == &t.build })
	return !readsRight && !slices.ContainsFunc(t.Conds, (*expr.Expr).MayFail)
}

// graceJoin joins a build side that does not fit in memory, by dividing both sides by their keys.
func (j *join) graceJoin(rows *spool, probe source, level int) (source, error) {
	f, c := j.f, j.f.counter(j.Join)
	fits := rows.fits()
	divisible := len(j.Keys) > 0 && !j.NullAware && level < maxLevels
	if !fits && !divisible {
		err := rows.account.growOrFail(rows.weight, "a join without different keys to divide its rows by")
		if err != nil {
			return source{}, err
		}
		fits = true
	}
	if fits {
		t, err := j.newTable(rows)
		if err != nil {
			return source{}, err
		}
		return t.joined(probe)
	}
	out, seed := f.newSpool(j.types, c), maphash.MakeSeed()
	defer f.release(f.mark())
	builds, err := f.scattered(rows.all(), rows.types, j.build.keys, seed, c)
	if err != nil {
		return source{}, err
	}
	probes, err := f.scattered(probe, expr.Types(j.probe.values), j.probe.keys, seed, c)
	for i := 0; i < len(builds) && err == nil; i++ {
		mark, next := f.mark(), level+1
		if builds[i].rows == rows.rows {
			next = maxLevels // they all have one key
		}
		var part source
		part, err = j.graceJoin(builds[i], probes[i].all(), next)
		if err == nil {
			err = out.fill(part)
		}
		f.release(mark)
		builds[i].close()
		probes[i].close()
	}
	rows.close()
	return out.all(), err
}

// joined probes the table with a source.
func (t *joinTable) joined(probe source) (source, error) {
	t.sortGroups(probe.rows)
	marksBuild := t.BuildLeft && t.Kind.Filters()
	if marksBuild || t.build.kept {
		t.states = make([]atomic.Uint32, t.count)
	}
	pairs := probe
	pairs.reader = func(w *worker) reader { return t.newProber(probe.reader(w), w) }
	if marksBuild {
		_, err := drain(t.f, pairs, drainPlan{workers: t.f.workersFor(pairs), counter: t.f.counter(t.Join)},
			func() discard {
				return discard{}
			})
		return t.buildRows(), err
	}
	if t.build.kept {
		return followed(pairs, t.buildRows), nil
	}
	return pairs, nil
}

// buildRows returns the build side's rows that the join gives once it has been probed.
func (t *joinTable) buildRows() source {
	var rows []int32
	wanted := unmatched
	if t.Kind == plan.SemiJoin {
		wanted = matched
	}
	for row := range t.states {
		if t.Kind == plan.MarkJoin || t.states[row].Load() == wanted {
			rows = append(rows, int32(row))
		}
	}
	return rangeSource(int64(len(rows)), func() func(from, to int64) *vector.Batch {
		out := emptyBatch(len(t.outputs))
		return func(from, to int64) *vector.Batch {
			some := rows[from:to]
			out.Len = len(some)
			for i, o := range t.outputs {
				switch o.side {
				case &t.build:
					out.Cols[i].Gather(t.rows.Cols[o.position], some)
				case &t.probe:
					out.Cols[i].Fill(t.types[i], types.Value{}, len(some))
				default:
					setMarks(out.Cols[i], len(some), func(k int) uint32 { return t.states[some[k]].Load() })
				}
			}
			return out
		}
	})
}

func setMarks(dst *vector.Vector, n int, state func(int) uint32) {
	dst.Reset(vector.Ints, n)
	for i := range dst.Ints {
		dst.Ints[i] = int64(state(i) >> 1)
		if state(i) == testWasNull {
			dst.SetNull(i)
		}
	}
}
