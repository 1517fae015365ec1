package backend

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// execution is one run of one statement.
type execution struct {
	*session
	ctx     *sql.Context
	catalog *store.Catalog

	args     []types.Typed
	moreArgs []types.Typed // those of an INSERT's further rows
	typed    *types.Typed  // the first of the args that argTypes is for
	argTypes []types.Type
	frame    *frame        // of the routine that the statement is in
	row      []types.Value // what the columns in a scalar mean

	env         expr.Env
	envMu       sync.Mutex
	pasts       []*store.Past // open for AS OF
	measured    profiled
	plain       *program // of the statement, if it is a SELECT and nothing more
	strict      bool     // it writes a row or a routine's value, in a strict mode and without IGNORE
	keepProfile bool
	marks       bool // it sets or uses a savepoint, which must outlast it
	shared      bool // its context has gone to the workers of a load or of DDL

	// Room for what most statements need.
	ownCtx  sql.Context
	scratch []types.Value // the row that is being written
	found   []types.Value // the row that a key has led to
	writer  rowWriter
}

func (s *session) newExecution(ctx context.Context) *execution {
	x := s.spare
	s.spare = nil
	if x == nil {
		x = new(execution)
	}
	x.session, x.catalog, x.ownCtx, x.ctx = s, s.engine.store.Catalog(), *s.base, &x.ownCtx
	x.ctx.Context = ctx
	x.ctx.SetQueryTime(s.clock())
	x.env = expr.Env{Ctx: x.ctx, Params: x.env.Params, Random: s.random, Session: &x.envMu}
	return x
}

// recycle keeps a finished execution for the next statement, unless other goroutines may have seen it.
func (x *execution) recycle() {
	s, params := x.session, x.env.Params
	if x.measured == nil && !x.shared && cap(params) <= 64 {
		clear(x.scratch)
		clear(x.found)
		*x = execution{env: expr.Env{Params: params[:0]}, scratch: x.scratch, found: x.found}
		s.spare = x
	}
}

// clock returns the time in the system's zone, as go-mysql-server's functions expect it.
func (s *session) clock() time.Time {
	if !s.settings.timestamp.IsZero() {
		return s.settings.timestamp
	}
	return s.engine.options.Now().Local()
}

// within returns the execution of a statement of the routine whose frame is f.
// In a trigger or function the time stands still.
func (x *execution) within(f *frame) *execution {
	inner := x.newExecution(x.ctx.Context)
	inner.frame = f
	if x.depth > 0 {
		inner.ctx.SetQueryTime(x.ctx.QueryTime())
	}
	return inner
}

// argumentTypes returns the types of args, which are only to be read. A statement's many expressions share them.
func (x *execution) argumentTypes() []types.Type {
	if len(x.args) == 0 {
		return nil
	}
	if x.typed != &x.args[0] || len(x.argTypes) != len(x.args) {
		x.typed = &x.args[0]
		x.argTypes = make([]types.Type, len(x.args))
		for i := range x.args {
			x.argTypes[i] = x.args[i].Type
		}
	}
	return x.argTypes
}

func (x *execution) key() planKey { return planKey{x.catalog, x.settings.planSettings} }

// setStrictness makes errors of what a query only warns of, unless the mode is not strict or they are to be ignored.
func (x *execution) setStrictness(ignore bool) {
	x.strict = x.settings.mode.strict && !ignore
	x.env.Strict = x.strict && x.settings.mode.zeroDivisor
}

// now returns the statement's time for a row's column of type t, cut to its precision.
func (x *execution) now(t types.Type) types.Value {
	zone := x.settings.zone
	if t.Kind == types.Timestamp {
		zone = time.UTC
	}
	micros := types.DatetimeOf(x.ctx.QueryTime().In(zone))
	unit := types.Rescale(types.IntValue(1), 6-int(t.Scale)).Int()
	return types.IntValue(micros - micros%unit)
}

// maxSchemaRetries bounds how often a statement starts over because DDL overtook it.
const maxSchemaRetries = 100

// run compiles and runs a statement. Its result is not nil unless it fails.
func (x *execution) run(st *statement) (result *outcome, err error) {
	defer x.closePasts()
	act := func(x *execution) (*outcome, error) {
		compiled, err := st.action(x)
		if err != nil {
			return nil, err
		}
		return compiled(x)
	}
	args, moreArgs := x.args, x.moreArgs
	for range maxSchemaRetries {
		switch st.command.(type) {
		case *dialect.Call, *dialect.Execute: // what they run is atomic by itself
			result, err = act(x)
		default:
			result, err = x.atomically(act)
		}
		if !errors.Is(err, store.ErrSchemaChanged) || x.catalog == x.engine.store.Catalog() {
			break
		}
		x.catalog = x.engine.store.Catalog()
		x.args = args
		x.moreArgs = moreArgs
	}
	if err != nil {
		return nil, err
	}
	if result == nil {
		result = &outcome{}
	}
	x.stock.info.RowCount.Store(result.affected)
	if result.columns != nil {
		x.stock.info.RowCount.Store(-1)
	}
	return result, nil
}

func (x *execution) closePasts() {
	for _, past := range x.pasts {
		past.Close()
	}
	x.pasts = nil
}
