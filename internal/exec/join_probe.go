package exec

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/vector"
)

// prober joins the probe side's batches with a table, for one worker.
type prober struct {
	finder
	input      reader
	w          *worker
	filter     expr.Selector
	testKernel expr.Kernel
	within     *rangeSearcher  // if the table has ranges
	either     *branchSearcher // if it has branches

	in       *vector.Batch
	groups   []int32 // of in's rows
	row      int     // the next to pair
	done     int32   // how many of its group's rows it has been paired with
	states   []uint32
	noted    []uint64 // a bit for each row of the build side that this worker has noted as matched
	compared int      // pairs, by mayEqual

	probeRows, buildRows []int32 // the current pairs
	keptProbe, keptBuild []int32
	pairs, out           assembly
}

// assembly is a batch whose columns are its own or the input's.
type assembly struct {
	vector.Batch
	own []vector.Vector
}

func (t *joinTable) newProber(input reader, w *worker) *prober {
	c := t.f.compiler(t.f.counter(t.Join), t.tested)
	p := &prober{finder: finder{joinTable: t}, input: input, w: w, filter: allOf(c, t.residual)}
	if t.test != nil {
		p.testKernel = c.Kernel(t.test)
	}
	if t.byBranch != nil {
		p.either = newBranchSearcher(t.byBranch)
	}
	if t.ranges != nil {
		p.within = t.newRangeSearcher()
	}
	return p
}

func (p *prober) start(morsel int) error { return p.input.start(morsel) }

func (p *prober) next() (_ *vector.Batch, err error) {
	for {
		if p.in == nil || p.row == p.in.Len {
			if p.in, err = p.input.next(); p.in == nil || err != nil {
				p.in = nil
				return nil, err
			}
			p.groups = p.find(p.in)
			p.row = 0
			p.done = 0
			p.states = vector.Resize(p.states, p.in.Len)
			clear(p.states)
			if p.either != nil {
				p.either.find(p.in)
			}
			if p.within != nil {
				p.within.narrow(p.joinTable, p.in, p.groups)
			}
		}
		var out *vector.Batch
		if p.Kind.Filters() {
			out, err = p.filterRows()
		} else {
			out, err = p.pairRows()
		}
		if out != nil || err != nil {
			return out, err
		}
		if err := p.w.interrupted(); err != nil {
			return nil, err
		}
	}
}

// expand lists the next pairs of equal keys. It leaves room for a row of output for each probe row that it passes.
func (p *prober) expand() {
	capacity := vector.BatchRows
	if p.unique() {
		capacity = len(p.groups)
	}
	probe := vector.Resize(p.probeRows, capacity)
	build := vector.Resize(p.buildRows, capacity)
	n := 0
	if p.unique() {
		for row, id := range p.groups {
			probe[n], build[n] = int32(row), id
			n += int(^id>>31) & 1
		}
		p.row = len(p.groups)
	}
	for ; p.row < len(p.groups) && capacity > 0; p.row, p.done = p.row+1, 0 {
		id := p.groups[p.row]
		if id < 0 || p.Kind.Filters() && p.states[p.row] == matched {
			capacity--
			continue
		}
		from, to := p.starts[id]+p.done, p.starts[id+1]
		if p.within != nil {
			from = p.within.from[p.row] + p.done
			to = p.within.to[p.row]
		}
		if p.either != nil {
			if p.done == 0 {
				p.either.list(p.row)
			}
			to = int32(len(p.either.rows))
		}
		end := min(to, from+int32(capacity))
		for at := from; at < end; at++ {
			probe[n], build[n] = int32(p.row), at
			n++
		}
		if p.either != nil {
			copy(build[n-int(end-from):], p.either.rows[from:end])
		}
		capacity -= max(int(end-from), 1)
		if end < to {
			p.done += end - from
			break
		}
	}
	p.probeRows, p.buildRows = probe[:n], build[:n]
	p.toRows(p.buildRows)
}

// assemble makes a batch of the current pairs. whole says that they are the input's rows, each once.
func (p *prober) assemble(a *assembly, origins []origin, whole bool) *vector.Batch {
	if a.own == nil {
		a.own = make([]vector.Vector, len(origins))
		a.Cols = make([]*vector.Vector, len(origins))
	}
	a.Len = len(p.probeRows)
	for i, o := range origins {
		a.Cols[i] = &a.own[i]
		switch {
		case o.side == &p.build:
			a.own[i].Gather(p.rows.Cols[o.position], p.buildRows)
		case o.side == nil:
			setMarks(&a.own[i], a.Len, func(k int) uint32 { return p.states[k] })
		case whole:
			a.Cols[i] = p.in.Cols[o.position]
		default:
			a.own[i].Gather(p.in.Cols[o.position], p.probeRows)
		}
	}
	return &a.Batch
}

func (p *prober) allOnce() bool { return p.unique() && len(p.probeRows) == p.in.Len }

// match drops the pairs that fail the residual conditions, and returns the test's value for the others, if there is
// one.
func (p *prober) match() (*vector.Vector, error) {
	if !p.hasConditions() || len(p.probeRows) == 0 {
		return nil, nil
	}
	pairs := p.assemble(&p.pairs, p.testedFrom, p.allOnce())
	sel, err := p.filter.Select(pairs, vector.All(pairs.Len))
	for k, i := range sel {
		p.probeRows[k] = p.probeRows[i]
		p.buildRows[k] = p.buildRows[i]
	}
	p.probeRows = p.probeRows[:len(sel)]
	p.buildRows = p.buildRows[:len(sel)]
	if p.testKernel == nil || len(sel) == 0 || err != nil {
		return nil, err
	}
	return p.testKernel.Eval(pairs, sel)
}

func (t *joinTable) note(row int32, state uint32) {
	if s := &t.states[row]; s.Load()&state != state {
		s.Or(state)
	}
}

func (p *prober) pairRows() (*vector.Batch, error) {
	first := p.row
	p.expand()
	if _, err := p.match(); err != nil {
		return nil, err
	}
	if p.build.kept {
		p.noteMatches()
	}
	if p.probe.kept && !p.allOnce() {
		p.keepUnmatched(first)
	}
	if len(p.probeRows) == 0 {
		return nil, nil
	}
	return p.assemble(&p.out, p.outputs, p.allOnce()), nil
}

// keepUnmatched pairs each row from first that is finished and has no match with the row of NULLs.
func (p *prober) keepUnmatched(first int) {
	probe, build, k := p.keptProbe[:0], p.keptBuild[:0], 0
	for row := int32(first); int(row) <= p.row; row++ {
		for ; k < len(p.probeRows) && p.probeRows[k] == row; k++ {
			probe = append(probe, row)
			build = append(build, p.buildRows[k])
			p.states[row] = matched
		}
		if int(row) < p.row && p.states[row] == unmatched {
			probe = append(probe, row)
			build = append(build, int32(p.count))
		}
	}
	p.keptProbe = p.probeRows
	p.keptBuild = p.buildRows
	p.probeRows = probe
	p.buildRows = build
}

// filterRows works a semi, anti or mark join through the whole input batch.
func (p *prober) filterRows() (*vector.Batch, error) {
	if !p.hasConditions() {
		p.matchByKeys()
	}
	for p.row < p.in.Len {
		p.expand()
		tests, err := p.match()
		if err == nil {
			err = p.w.interrupted()
		}
		if err != nil {
			return nil, err
		}
		for k, row := range p.probeRows {
			state := matched
			if tests != nil && tests.IsNull(k) {
				state = testWasNull
			} else if tests != nil && tests.Ints[k] == 0 {
				continue
			}
			if p.BuildLeft {
				p.note(p.buildRows[k], state)
			} else {
				p.states[row] |= state
			}
		}
	}
	if p.BuildLeft {
		return nil, nil
	}
	wanted := unmatched
	rows := vector.Resize(p.probeRows, p.in.Len)
	n := 0
	if p.Kind == plan.SemiJoin {
		wanted = matched
	}
	for row, state := range p.states {
		rows[n] = int32(row)
		if state == wanted || p.Kind == plan.MarkJoin {
			n++
		}
	}
	p.probeRows = rows[:n]
	if n == 0 {
		return nil, nil
	}
	return p.assemble(&p.out, p.outputs, n == p.in.Len), nil
}

// mayEqual reports whether NULLs are all that keep some row of the build side from having a probe row's keys.
func (p *prober) mayEqual(row int) bool {
	alike := func(other int32) bool {
		p.compared++
		p.f.checkCancel(p.compared)
		for k, set := range p.keySets {
			a := p.in.Cols[p.probe.keys[k]].Value(row)
			b := set.values.Value(int(other))
			if !a.IsNull() && !b.IsNull() && !equalValues(set.t, a, b) {
				return false
			}
		}
		return true
	}
	if !slices.ContainsFunc(p.probe.keys, func(position int) bool { return p.in.Cols[position].IsNull(row) }) {
		return slices.ContainsFunc(p.withNull, alike)
	}
	for other := range int32(p.count) {
		if alike(other) {
			return true
		}
	}
	return false
}

func (p *prober) matchByKeys() {
	p.row = p.in.Len
	for row, id := range p.groups {
		if id < 0 {
			if p.NullAware && p.mayEqual(row) {
				p.states[row] = testWasNull
			}
			continue
		}
		from, to := p.group(id)
		if !p.BuildLeft && from < to {
			p.states[row] = matched
		}
		for ; p.BuildLeft && from < to; from++ {
			each := from
			if p.order != nil {
				each = p.order[from]
			}
			state := &p.joinTable.states[each]
			if state.Load() == matched || state.Swap(matched) == matched {
				break // whoever marked it marks the rest
			}
		}
	}
}

// noteMatches notes each of the build side's rows once, since the workers contend for the shared states.
func (p *prober) noteMatches() {
	if p.noted == nil {
		p.noted = make([]uint64, p.count/64+1)
	}
	for _, row := range p.buildRows {
		if word, mask := &p.noted[row/64], uint64(1)<<(row%64); *word&mask == 0 {
			*word |= mask
			p.note(row, matched)
		}
	}
}
