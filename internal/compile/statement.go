package compile

import (
	"errors"
	"sync/atomic"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

// Statement is a parsed statement, with what it was last compiled to. It is safe for concurrent use.
type Statement struct {
	Command dialect.Command
	Params  int
	SetVars []dialect.SetVar
	In      *bind.Namespace // of the routine that it is in, if any

	compiled  atomic.Pointer[compiledFor]
	pointRead atomic.Pointer[program] // by which it last ran, if it is a SELECT by point access
	ran       atomic.Bool
}

type compiledFor struct {
	key key
	Compiled
}

// HasRun reports whether st has run without an error, which proves its grammar.
func (st *Statement) HasRun() bool { return st.ran.Load() }

// Compile returns st compiled for c, which it mostly is already.
func (st *Statement) Compile(c *Context) (Compiled, error) {
	if last := st.compiled.Load(); last != nil && last.key == c.key() {
		return last.Compiled, nil
	}
	compiled, err := c.Compile(st.Command, st.In)
	if err == nil {
		st.compiled.Store(&compiledFor{c.key(), compiled})
	}
	return compiled, err
}

// IsProven reports whether st has run, and is compiled for c.
func (st *Statement) IsProven(c *Context) bool {
	last := st.compiled.Load()
	return last != nil && last.key == c.key() && st.HasRun()
}

func (st *Statement) compileAndRun(r *Run) (*Result, error) {
	compiled, err := st.Compile(&r.Context)
	if err != nil {
		return nil, err
	}
	return compiled.Action(r)
}

// maxSchemaRetries bounds how often a statement starts over because DDL overtook it.
const maxSchemaRetries = 100

// Execute compiles and runs a statement. Its result is not nil unless it fails.
func (r *Run) Execute(st *Statement) (result *Result, err error) {
	defer r.endExecution(r.runner.sources)
	r.runner.sources = r.sourcesOf(st.Command, r.runner.sources)
	r.untimed = st.HasRun()
	args, moreArgs := r.Args, r.MoreArgs
	for range maxSchemaRetries {
		switch st.Command.(type) {
		case *dialect.Call, *dialect.Execute: // what they run is atomic by itself
			result, err = st.compileAndRun(r)
		default:
			result, err = r.Atomically(st.compileAndRun)
		}
		if !errors.Is(err, store.ErrSchemaChanged) || r.Catalog == r.Store.Catalog() {
			break
		}
		r.Catalog = r.Store.Catalog()
		r.Args, r.MoreArgs = args, moreArgs
	}
	if err != nil {
		return nil, err
	}
	st.noteSuccess(r)
	if result == nil {
		result = &Result{}
	}
	if result.Columns == nil {
		r.Session.Info.RowCount.Store(result.Affected)
	} else {
		r.Session.Info.RowCount.Store(-1)
	}
	return result, nil
}

func (r *Run) endExecution(outer Sources) {
	r.runner.sources = outer
	r.closePasts()
}

// noteSuccess writes only what has changed, as all sessions share st's cache line.
func (st *Statement) noteSuccess(r *Run) {
	if !st.ran.Load() {
		st.ran.Store(true)
	}
	if _, isSelect := st.Command.(*dialect.Select); isSelect && st.pointRead.Load() != r.pointRead {
		st.pointRead.Store(r.pointRead)
	}
}

// MildError is a condition that a handler may catch, and that is otherwise only a warning.
type MildError struct{ Cause *sqlerr.Error }

func (e *MildError) Error() string { return e.Cause.Error() }
func (e *MildError) Unwrap() error { return e.Cause }

// ErrNoData is the condition of a SELECT INTO or FETCH that finds no row.
var ErrNoData = sqlerr.ErrSPFetchNoData.New("No data - zero rows fetched, selected, or processed")
