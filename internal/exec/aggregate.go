package exec

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// aggregation is an Aggregate's layout in one run. Each worker groups its own rows, and their groups are merged.
//
// A worker that runs out of memory goes on adding to the groups that it has, and writes the rows of any other group to
// disk, divided by their keys. Each part is then grouped in the same way.
type aggregation struct {
	*plan.Aggregate
	f       *frame
	values  layout
	carried []int // taken from each group's first row: the keys, and then the arguments of ANY_VALUE
	calls   []aggregateCall
	outputs []int // among the carried values and then the calls' results
	types   []types.Type
}

type aggregateCall struct {
	plan.Call
	positions []int // of its arguments, and then its sort keys
}

func (f *frame) newAggregation(n *plan.Aggregate, need []*expr.Expr) *aggregation {
	a := &aggregation{Aggregate: n, f: f, types: expr.Types(need)}
	a.carried = a.values.addAll(n.Keys)
	wanted, columns := expr.SetOf(need...), slices.Clone(n.Cols)
	var computed []*expr.Expr
	for _, call := range n.Calls {
		if !wanted.Has(call.Col) {
			continue
		}
		if call.Func == plan.AnyValue {
			a.carried = append(a.carried, a.values.add(call.Args[0]))
			columns = append(columns, call.Col)
			continue
		}
		a.calls = append(a.calls, aggregateCall{call, a.values.addAll(slices.Concat(call.Args, call.Order.Keys))})
		computed = append(computed, call.Col)
	}
	a.outputs = positionsOf(append(columns, computed...), need)
	return a
}

// keepsRows reports whether some call collects its arguments until the end.
func (a *aggregation) keepsRows() bool {
	return slices.ContainsFunc(a.calls, func(c aggregateCall) bool {
		return c.Distinct || c.Func >= plan.PercentileCont
	})
}

// workersFor returns 1 if an answer depends on the order of the rows: always for a list, and for a sum of floats or
// the least of equal texts while there are few rows, so that small tables give MySQL's answers to the last digit.
func (a *aggregation) workersFor(src source) int {
	for _, c := range a.calls {
		exact := c.Func == plan.Count || c.Args[0].Type.Class() == types.Exact
		picksRow := c.Func == plan.MinBy || c.Func == plan.MaxBy
		if c.Func >= plan.GroupConcat || (!exact || picksRow) && src.rows < morselRows {
			return 1
		}
	}
	return a.f.workersFor(src)
}

func (f *frame) openAggregate(n *plan.Aggregate, need []*expr.Expr) (source, error) {
	a := f.newAggregation(n, need)
	p := a.newPass(0)
	if err := p.readInput(); err != nil {
		return source{}, err
	}
	return p.finish()
}

// pass is the grouping of the input, or of one part that has been spilled.
type pass struct {
	*aggregation
	level     int
	inputRows int64
	morsels   int
	underTopK bool        // a scan below is tied to one
	wanted    int64       // groups, if a LIMIT needs only the first
	enough    atomic.Bool // a worker has that many
	// Rows are divided from when dividing is set until undivided is: see aggregate_radix.go.
	dividing  atomic.Int32 // the number of buckets
	undivided atomic.Bool
	account   *account
	groupers  []*grouper

	mu      sync.Mutex
	spilled *scatter
	spills  *frame // holds spilled
}

func (a *aggregation) newPass(level int) *pass {
	p := &pass{aggregation: a, level: level, account: a.f.newAccount(), spills: a.f.child(a.f.threads)}
	a.f.hold(p.spills)
	return p
}

func (p *pass) readInput() error {
	f := p.f
	defer f.release(f.mark())
	input := p.Input
	if len(f.boundaries) > 0 {
		plan.Walk(&input, func(ref *plan.Node) {
			if scan, ok := (*ref).(*plan.Scan); ok && scan.Bound != nil && scan.Bound.Grouped {
				p.underTopK = true
			}
		})
	}
	chain, isScan := scanChainOf(p.Input)
	if !p.FromMetadata || !isScan {
		src, err := f.openValues(f.counter(p.Aggregate), p.Input, p.values)
		if err != nil {
			return err
		}
		return p.read(src)
	}
	values := f.fold(p.values)
	columns := distinctColumns(values)
	s, err := f.openScan(chain, columns)
	if err != nil {
		return err
	}
	p.summarize(s, values)
	return p.read(f.computing(f.counter(p.Aggregate), s.source(), columns, values))
}

func (p *pass) read(src source) error {
	p.inputRows, p.morsels = src.rows, src.morsels
	// Under a Top-K, the first morsels may set a boundary that spares the others.
	how := drainPlan{
		workers: p.workersFor(src), leading: p.underTopK || p.Limit != nil, counter: p.f.counter(p.Aggregate),
	}
	if p.Limit != nil && p.level == 0 {
		count, offset, err := p.f.limits(p.Limit.Count, p.Limit.Offset)
		if err != nil {
			return err
		}
		p.wanted = max(count, count+offset)
		how.enough = &p.enough
	}
	groupers, err := drain(p.f, src, how, p.newGrouper)
	p.groupers = append(p.groupers, groupers...)
	return err
}

func (p *pass) spill() (_ *scatterWriter, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.undivided.Store(true)
	if p.spilled == nil {
		p.spilled, err = p.spills.newScatter(expr.Types(p.values), p.carried[:len(p.Keys)], maphash.MakeSeed(),
			p.f.counter(p.Aggregate))
		if err != nil {
			return nil, err
		}
	}
	return p.spilled.writer(), nil
}

// finish merges the workers' groups, and returns them with those of the spilled rows.
func (p *pass) finish() (source, error) {
	c := p.f.counter(p.Aggregate)
	defer c.since(now())
	if p.buckets() > 0 && !p.undivided.Load() {
		return p.finishDivided()
	}
	for _, g := range p.groupers {
		if g.divided != nil {
			if err := g.undivide(); err != nil {
				return source{}, err
			}
		}
		if g.overflow != nil {
			if err := g.overflow.flush(); err != nil {
				return source{}, err
			}
		}
	}
	left, mixed, err := p.mergeGroupers()
	switch {
	case err != nil:
		return source{}, err
	case p.spilled != nil:
		return p.finishSpilled(left[0])
	case len(left) == 2:
		return left[0].mergeOverlap(left[1])
	}
	rows, err := left[0].results()
	if err != nil || !mixed {
		return batchSource(cmp.Or(rows, &vector.Batch{})), err
	}
	return inFirstOrder(rows, left[0].first), nil
}

func (p *pass) finishSpilled(all *grouper) (source, error) {
	f, c := p.f, p.f.counter(p.Aggregate)
	out, err := f.spooled(p.types, c)
	if err != nil {
		return source{}, err
	}
	defer p.spills.close()
	// One worker may have spilled rows of a group that another held, so those are found first.
	rest := make([]*spool, fanOut)
	for i, part := range p.spilled.parts {
		if rest[i], err = p.spills.spooled(part.types, c); err != nil {
			return source{}, err
		}
		w := rest[i].writer()
		err = f.each(part.all(), func(b *vector.Batch) (bool, error) {
			if others := all.addKnown(b); len(others) > 0 {
				return true, w.addRows(b, others, 0)
			}
			return true, nil
		})
		if err = cmp.Or(err, w.endMorsel(0)); err != nil {
			return source{}, err
		}
		part.close()
	}
	rows, err := all.results()
	if err == nil {
		err = out.fill(batchSource(rows))
	}
	if err != nil {
		return source{}, err
	}
	*all = grouper{}
	p.account.close()
	for i := 0; i < len(rest) && err == nil; i++ {
		mark := f.mark()
		next := p.newPass(p.level + 1)
		var groups source
		err = next.read(rest[i].all())
		if err == nil {
			groups, err = next.finish()
		}
		if err == nil {
			err = out.fill(groups)
		}
		f.release(mark)
		rest[i].close()
	}
	return out.all(), err
}
