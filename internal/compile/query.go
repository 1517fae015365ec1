package compile

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/exec"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/rules"
)

// Query is a SELECT that is bound and optimized when it is run, once for each list of argument types.
type Query struct {
	tree    sqlparser.SelectStatement
	in      *bind.Namespace
	extra   bind.Extra
	purpose plan.Purpose
	order   plan.RowOrder
	// See bind.Options:
	changes  []string
	database string

	programs  programCache
	singleUse atomic.Bool // a program of it was not kept
}

// NewQuery parses a query.
func NewQuery(ctx context.Context, q *dialect.Query, in *bind.Namespace) (*Query, error) {
	tree, err := q.Select(ctx)
	if err != nil {
		return nil, err
	}
	return QueryOf(tree, in), nil
}

// QueryOf returns the query of a tree, which must not change afterwards.
func QueryOf(tree sqlparser.SelectStatement, in *bind.Namespace) *Query {
	return &Query{tree: tree, in: in}
}

// InKeyOrder says, before q has run, that its caller's effect depends on the order of its rows.
func (q *Query) InKeyOrder() { q.order = plan.OrderDecides }

// compile makes the program for c, and returns its parameters in dst's memory. source is what it will read, and ahead
// is nil unless it is to run now.
func (q *Query) compile(
	c *Context, source plan.Source, ahead lockedAhead, dst []types.Value,
) (*program, []types.Value, error) {
	p, err := q.bindUnchanged(c, ahead)
	if err != nil {
		return nil, nil, err
	}
	params, _, err := p.parameters(c, dst)
	if err != nil {
		return nil, nil, err
	}
	settings := c.Settings.ForRules()
	settings.Params = params
	settings.RowOrder = q.order
	if !p.singleUse && p.searches == nil { // or else only the executor runs it: see peek
		settings.Purpose = q.purpose
	}
	if err := optimize(c, p.query, source, settings); err != nil {
		return nil, nil, err
	}
	if p.query.Point != nil {
		p.tables = nil // no size of the table calls for another plan
	}
	q.programs.keep(c, p)
	q.singleUse.Store(p.singleUse)
	return p, params, nil
}

func (q *Query) bind(c *Context, ahead lockedAhead) (*program, error) {
	b := newBinder(c, q.in)
	b.ahead = ahead
	options := b.options()
	options.Extra = q.extra
	options.Changes = q.changes
	options.Database = q.database
	err := b.untilTypesSettle(func() (err error) {
		b.program.query, err = bind.Query(c.Ctx, q.tree, options)
		return err
	})
	if err == nil {
		err = b.orderLooseDates()
	}
	if err == nil && b.isConfined() {
		err = checkLockedForUpdate(c, b.program.query)
	}
	return b.program, err
}

// Optimizer is a go-mysql-server analyzer with Firn's rules and none of its own, which work on other nodes. It serves
// the sessions that belong to no engine of go-mysql-server's.
var Optimizer = sync.OnceValue(func() *analyzer.Analyzer {
	a := &analyzer.Analyzer{}
	rules.Install(a)
	return a
})

// optimize hands a query to the session's analyzer. If that has not got Firn's rules, only those run that decide
// answers.
func optimize(c *Context, q *plan.Query, source plan.Source, settings plan.Settings) error {
	a := c.Settings.Analyzer
	if a == nil {
		a = Optimizer()
		settings.Disabled = append(slices.Clip(settings.Disabled), "all")
	}
	node := plan.NewQueryNode(q, source, settings)
	if _, err := a.Analyze(c.Ctx, node, nil, &sql.QueryFlags{}); err != nil {
		return err
	}
	node.Finish()
	return nil
}

// describe returns the program for c, without running it.
func (q *Query) describe(c *Context, dst []types.Value) (*program, []types.Value, error) {
	if p, params, err := q.programs.find(c, dst); p != nil || err != nil {
		return p, params, err
	}
	snapshot := c.Session.Tx().ReadLatest(c.Ctx)
	defer snapshot.Close()
	return q.compile(c, snapshot, nil, dst)
}

// peek returns the program that a run is about to use, so that the run can choose a short cut. Its parameters become
// those of r's scalars. It returns nil rather than compile, again and again, a program that cannot be kept.
func (q *Query) peek(r *Run) (*program, error) {
	if q.singleUse.Load() {
		return nil, nil
	}
	p, params, err := q.describe(&r.Context, r.env.Params[:0])
	if err == nil {
		r.env.Params = params
	}
	return p, err
}

// Plan returns q's plan without running it.
func (q *Query) Plan(c *Context) (*plan.Query, error) {
	p, _, err := q.describe(c, nil)
	if err != nil {
		return nil, err
	}
	return p.query, nil
}

// Columns binds q, without optimizing it, and returns the columns of its result.
func (q *Query) Columns(c *Context) ([]plan.Output, error) {
	p, _, err := q.programs.find(c, nil)
	if p == nil && err == nil {
		p, err = q.bindUnchanged(c, nil)
	}
	if err != nil {
		return nil, err
	}
	return p.query.Columns, nil
}

// Open starts q on a snapshot, which becomes the stream's to close. It takes no locks.
func (q *Query) Open(r *Run, snapshot *store.Snapshot) (*Stream, error) {
	p, params, err := q.programs.find(&r.Context, nil)
	if p == nil && err == nil {
		p, params, err = q.compile(&r.Context, snapshot, nil, nil)
	}
	if err != nil {
		snapshot.Close()
		return nil, err
	}
	return r.startStream(&Stream{program: p, params: params, snapshot: snapshot})
}

// Read starts q as a part of r's statement, which decides what it sees and locks.
func (q *Query) Read(r *Run) (*Stream, error) { return q.start(r, nil, nil) }

// start is Read. If it is called again for the same result, ahead has the same rows. adjust may be nil.
func (q *Query) start(r *Run, ahead lockedAhead, adjust func(*plan.Query, *scanLocker)) (*Stream, error) {
	p, params, err := q.programs.find(&r.Context, nil)
	if p == nil && err == nil {
		if ahead == nil {
			ahead = lockedAhead{}
		}
		planned := r.Session.Tx().ReadLatest(r.Ctx)
		p, params, err = q.compile(&r.Context, planned, ahead, nil)
		planned.Close()
	}
	if err != nil {
		return nil, err
	}
	s := &Stream{program: p, params: params}
	locksSources := r.locksSources()
	// Only a plain read of a table takes the transaction's snapshot.
	if !p.query.ReadsPlain || locksSources {
		s.snapshot = r.Session.Tx().ReadLatest(r.Ctx)
	} else {
		s.snapshot = r.Session.Tx().Read(r.Ctx)
	}
	if p.query.Locks || locksSources || adjust != nil {
		readCommitted := r.Session.Isolation() == store.ReadCommitted
		s.locker = &scanLocker{snapshot: s.snapshot, sources: locksSources, readCommitted: readCommitted}
	}
	if adjust != nil {
		adjust(p.query, s.locker)
	}
	return r.startStream(s)
}

// startStream runs a stream's program, or else closes its snapshot.
func (r *Run) startStream(s *Stream) (_ *Stream, err error) {
	defer func() {
		if s.run == nil {
			s.snapshot.Close()
		}
	}()
	p, instance := s.program, r.Session.Instance
	r.reads = p.tables
	env := exec.Env{
		Ctx:          r.Ctx,
		Source:       s.snapshot,
		Params:       s.params,
		Strict:       r.env.Strict,
		Random:       r.Session.Random,
		Semantics:    r.Settings.Semantics,
		Threads:      r.Session.Options.Threads,
		Memory:       instance.Memory,
		TempDir:      instance.SpillDir,
		MaxRecursion: r.Settings.MaxRecursion,
		MaxConcat:    r.Settings.MaxConcat,
		MaxGrowth:    instance.MaxHeld(),
	}
	if p.searches != nil {
		env.Searcher = &searcher{stream: s, ranks: map[searchKey]expr.Ranks{}}
	}
	if p.usesSession {
		env.Threads = 1
	}
	if s.locker != nil {
		env.Locker = s.locker
	}
	r.Share()
	s.ctx = r.Ctx.Context
	if s.run, err = exec.Start(p.query, env); err != nil {
		return nil, err
	}
	s.opened = holdTables(r.opened)
	r.profile = s.run
	r.keepsProfile = r.keepsProfile || p.readsProfile
	s.session = r.Session
	return s, nil
}

// All returns all rows that Read gives.
func (q *Query) All(r *Run) ([]plan.Output, *vector.Batch, error) {
	s, err := q.Read(r)
	if err != nil {
		return nil, nil, err
	}
	rows, err := s.All()
	return s.Columns(), rows, err
}

// AllAsSelect is All for a query that is a SELECT of its own, whatever statement it is in.
func (q *Query) AllAsSelect(r *Run) ([]plan.Output, *vector.Batch, error) {
	defer r.SetSources(r.runner.sources)
	r.SetSources(PlainSources)
	return q.All(r)
}

// Measure runs q, drops its rows, and returns its profile.
func (q *Query) Measure(r *Run) ([]plan.Measured, error) {
	p, err := q.peek(r)
	if err != nil {
		return nil, err
	}
	r.untimed = false
	if result := r.readPoint(p); result != nil {
		result.Close()
		return r.point.Profile(), nil
	}
	s, err := q.Read(r)
	if err != nil {
		return nil, err
	}
	err = s.Each(func(*vector.Batch) error { return nil })
	s.Close()
	return s.run.Profile(), err
}
