package compile

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/session"
)

// Runner runs the statements of one session, one at a time apart from those that routines nest in them.
type Runner struct {
	Session    *session.Session
	Dispatcher Dispatcher
	// Literals are those that the statement's template took out of its text, by argument. They are set by the caller.
	Literals []dialect.Literal
	// Firing has the tables whose triggers are running, and Calls the routines that are.
	Firing []uint64
	Calls  []Call

	provider  sql.DatabaseProvider
	base      *sql.Context // copied for each run
	sources   Sources      // of the innermost statement that is running
	spare     *Run
	point     pointState
	lastPoint pointProfile
}

// Call identifies a routine that is running.
type Call struct{ Kind, Database, Name string }

// runnerSession is the sql.Session of a run's context, through which an expression finds the runner again.
type runnerSession struct {
	*session.Adapter
	runner *Runner
}

// NewRunner returns the runner of a session, whose tables the provider resolves.
func NewRunner(s *session.Session, provider sql.DatabaseProvider, d Dispatcher) *Runner {
	rn := &Runner{Session: s, provider: provider, Dispatcher: d}
	rn.base = sql.NewContext(context.Background(), sql.WithSession(runnerSession{session.NewAdapter(s), rn}))
	return rn
}

func runnerOf(ctx *sql.Context) *Runner { return ctx.Session.(runnerSession).runner }

// NewRun starts a run on the latest catalog.
func (rn *Runner) NewRun(ctx context.Context) *Run {
	r := rn.spare
	rn.spare = nil
	if r == nil {
		r = new(Run)
	}
	s := rn.Session
	r.runner = rn
	r.ownCtx = *rn.base
	r.ownCtx.Context = ctx
	r.ownCtx.SetQueryTime(s.Clock())
	r.Context = Context{
		Ctx:      &r.ownCtx,
		Session:  s,
		Settings: &s.Settings,
		Store:    s.Instance.Store,
		Catalog:  s.Instance.Store.Catalog(),
		run:      r,
	}
	r.env = expr.Env{Ctx: r.Ctx, Params: r.env.Params, Random: s.Random, Session: &r.envMu}
	return r
}
