package compile

import (
	"context"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/exec"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Query is a SELECT that is bound and optimized when it is run, once for each list of argument types.
type Query struct {
	tree    sqlparser.SelectStatement
	in      *bind.Namespace
	extra   bind.Extra
	purpose plan.Purpose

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

// program returns the program for c, and its parameters in dst's memory. source is the snapshot that it will read.
func (q *Query) program(c *Context, source plan.Source, dst []types.Value) (*program, []types.Value, error) {
	if p, params, err := q.programs.find(c, dst); p != nil || err != nil {
		return p, params, err
	}
	p, err := q.bind(c, source)
	if err != nil {
		return nil, nil, err
	}
	params, _, err := p.parameters(c, dst)
	if err != nil {
		return nil, nil, err
	}
	settings := c.Settings.ForRules()
	settings.Params = params
	if !p.singleUse { // or else it is compiled anew for the executor: see peek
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

func (q *Query) bind(c *Context, source plan.Source) (*program, error) {
	b := newBinder(c, q.in)
	b.source = source
	options := b.options()
	options.Extra = q.extra
	err := b.untilTypesSettle(func() (err error) {
		b.program.query, err = bind.Query(c.Ctx, q.tree, options)
		return err
	})
	return b.program, err
}

// optimize hands a query to the session's analyzer. If that has not got Firn's rules, the query runs as it was bound.
func optimize(c *Context, q *plan.Query, source plan.Source, settings plan.Settings) error {
	node := plan.NewQueryNode(q, source, settings)
	if a := c.Settings.Analyzer; a != nil {
		if _, err := a.Analyze(c.Ctx, node, nil, &sql.QueryFlags{}); err != nil {
			return err
		}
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
	return q.program(c, snapshot, dst)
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
		p, err = q.bind(c, nil)
	}
	if err != nil {
		return nil, err
	}
	return p.query.Columns, nil
}

// Open starts q on a snapshot, which becomes the stream's to close.
func (q *Query) Open(r *Run, snapshot *store.Snapshot) (s *Stream, err error) {
	defer func() {
		if s == nil {
			snapshot.Close()
		}
	}()
	p, params, err := q.program(&r.Context, snapshot, nil)
	if err != nil {
		return nil, err
	}
	instance := r.Session.Instance
	env := exec.Env{
		Ctx:          r.Ctx,
		Source:       snapshot,
		Params:       params,
		Strict:       r.env.Strict,
		Random:       r.Session.Random,
		Threads:      r.Session.Options.Threads,
		Memory:       instance.Memory,
		TempDir:      instance.TempDir(),
		MaxRecursion: r.Settings.MaxRecursion,
		MaxConcat:    r.Settings.MaxConcat,
		MaxGrowth:    instance.MaxHeld(),
	}
	if p.usesSession {
		env.Threads = 1
	}
	r.Share()
	run, err := exec.Start(p.query, env)
	if err != nil {
		return nil, err
	}
	r.profile = run
	r.keepsProfile = r.keepsProfile || p.readsProfile
	return &Stream{ctx: r.Ctx.Context, session: r.Session, program: p, run: run, snapshot: snapshot}, nil
}

// Read starts q on the transaction's snapshot.
func (q *Query) Read(r *Run) (*Stream, error) { return q.Open(r, r.Session.Tx().Read(r.Ctx)) }

// ReadLatest starts q on the latest commit.
func (q *Query) ReadLatest(r *Run) (*Stream, error) {
	return q.Open(r, r.Session.Tx().ReadLatest(r.Ctx))
}

// All returns all rows of q in the transaction's snapshot.
func (q *Query) All(r *Run) ([]plan.Output, *vector.Batch, error) {
	s, err := q.Read(r)
	if err != nil {
		return nil, nil, err
	}
	rows, err := s.All()
	return s.Columns(), rows, err
}

// Measure runs q, drops its rows, and returns its profile.
func (q *Query) Measure(r *Run) ([]plan.Measured, error) {
	p, err := q.peek(r)
	if err != nil {
		return nil, err
	}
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
