// Package exec runs plans on batches of typed values.
//
// Opening an operator does the work that must precede its first row, such as building a hash table, and gives a
// source: rows in numbered morsels, which any number of workers can read side by side. The rows' order is that of the
// morsels, so an answer does not depend on the number of workers.
package exec

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Env is what one run of a query works with.
type Env struct {
	Ctx      *sql.Context
	Source   plan.Source
	Locker   plan.Locker // nil if no scan locks
	Params   []types.Value
	Strict   bool
	Random   *expr.Random
	Searcher expr.Searcher
	// Semantics is the same for runs in which the same expressions have the same values.
	Semantics string

	Threads int     // with 1, no goroutine is started
	Memory  *Memory // nil for no limit
	TempDir string  // for spill files; the system's if empty

	MaxRecursion int   // cte_max_recursion_depth
	MaxConcat    int   // group_concat_max_len; 1024 if 0
	MaxGrowth    int64 // as in expr.Env
}

// run is the state that all of one run's operators share.
type run struct {
	Env
	cancel     context.Context // that of Ctx, which its session may reuse while interruptible work goes on
	q          *plan.Query
	counts     []counter // by operator
	ctes       []sharedRows
	subqueries []subqueryState
	lookups    lookups
	closed     atomic.Bool

	session  sync.Mutex // held while anything uses Ctx's session, as all code of users does
	closeErr error      // the first from closing a user's table early; session guards it
}

// Result is the rows of a running query. It is not safe for concurrent use.
type Result struct {
	run    run
	frame  frame
	stream *stream
	err    error
}

// Start runs q as far as it must before it can give a row.
func Start(q *plan.Query, env Env) (*Result, error) {
	if q.Serial || env.Threads < 1 {
		env.Threads = 1
	}
	r := &Result{run: run{
		Env:        env,
		cancel:     env.Ctx.Context,
		q:          q,
		counts:     make([]counter, q.Nodes),
		ctes:       make([]sharedRows, len(q.CTEs)),
		subqueries: make([]subqueryState, len(q.Subqueries)),
	}}
	r.frame.init(&r.run, env.Threads)
	if err := r.open(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Result) open() (err error) {
	defer catch(&err)
	q := r.run.q
	src, err := r.frame.openValues(r.run.counter(q.Root), q.Root, q.Results)
	if err == nil {
		r.stream = r.frame.stream(src, false)
	}
	return err
}

// Next returns the next rows, or nil at the end. They are only to be read, and only until the next call.
func (r *Result) Next() (*vector.Batch, error) {
	if r.stream == nil {
		return nil, r.err
	}
	b, err := r.next()
	if b == nil || err != nil {
		r.Close()
		r.err = cmp.Or(err, r.run.closeErr)
		return nil, r.err
	}
	return b, nil
}

func (r *Result) next() (_ *vector.Batch, err error) {
	defer catch(&err)
	return r.stream.next()
}

// Close stops the workers, waits for them, and frees what the run holds. Only the profile stays.
func (r *Result) Close() {
	if r.run.closed.Swap(true) {
		return
	}
	r.frame.close()
	for i := range r.run.ctes {
		r.run.ctes[i].close()
	}
	r.run.lookups.close()
	for i := range r.run.subqueries {
		r.run.subqueries[i].forget()
	}
	r.stream, r.run.Source, r.run.Locker = nil, nil, nil
}

// Profile returns what each operator has done.
func (r *Result) Profile() []plan.Measured { return plan.Profile(r.run.q, &r.run) }
