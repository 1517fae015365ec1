package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/dml"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Result is what a statement gave.
type Result = compile.Result

// Appender adds rows to a table in a transaction of its own.
type Appender = dml.Appender

// DefaultDatabase is the current database of a session that names none.
const DefaultDatabase = "main"

// MaxThreads bounds the workers of one query.
const MaxThreads = 4096

// ErrThreads refuses a number of workers.
var ErrThreads = fmt.Errorf("firn: threads must be from 1 to %d", MaxThreads)

// Session is a connection. It serves one goroutine at a time.
type Session struct {
	engine *Engine
	state  *session.Session
	runner *compile.Runner

	named    map[string]*compile.Statement // by PREPARE
	template dialect.Template
	literals []types.Typed // memory for the template's arguments
}

// Connect opens a session, whose queries may use a program's extensions too.
func Connect(
	ctx context.Context, p Provider, o session.Options, extensions catalog.Extensions,
) (_ *Session, err error) {
	defer sqlerr.Guard(&err)
	e, err := Of(p)
	if err != nil {
		return nil, err
	}
	if o.Threads < 0 || o.Threads > MaxThreads {
		return nil, ErrThreads
	}
	if o.FileDir != "" {
		if o.FileDir, err = filepath.Abs(o.FileDir); err != nil {
			return nil, err
		}
	}
	o.ReadOnly = o.ReadOnly || p.handle().readOnly
	o.TableFunctions = p.handle().tableFunctions
	if err := e.Store().Refresh(); err != nil {
		return nil, session.Numbered(ctx, err)
	}
	state, err := session.New(e.instance, o)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = state.Close() // it has done nothing yet
		}
	}()
	s := &Session{engine: e, state: state}
	s.runner = compile.NewRunner(s.state, p, dispatcher{s})
	s.state.SetHost(session.Host{Analyzer: compile.Optimizer(), Extensions: extensions})
	if err := s.enterDatabase(ctx, cmp.Or(o.Database, DefaultDatabase)); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(o.Variables)) {
		if err := s.initVariable(ctx, strings.ToLower(name), o.Variables[name]); err != nil {
			return nil, session.Numbered(ctx, err)
		}
	}
	return s, nil
}

// enterDatabase makes a database the current one, and creates it if it is missing.
func (s *Session) enterDatabase(ctx context.Context, name string) error {
	isMissing := s.engine.Store().Catalog().Database(name) == nil && !catalog.IsInformationSchema(name)
	if !isMissing || s.state.Options.ReadOnly {
		return s.state.Use(name)
	}
	create := &compile.Statement{Command: &dialect.CreateDatabase{Name: name, IfNotExists: true}}
	if _, err := s.executeInRun(ctx, call{statement: create, rows: 1}); err != nil {
		return err
	}
	return s.state.Use(name)
}

// initVariable sets a variable to the value of text, or to text itself if that is no expression.
func (s *Session) initVariable(ctx context.Context, name, text string) error {
	value := session.Text(text)
	if e, err := dialect.ParseExpr(text, dialect.Mode{}); err == nil {
		r := s.runner.NewRun(ctx)
		defer r.Close()
		_, _ = r.Atomically(func(r *compile.Run) (*Result, error) {
			v, err := compile.NewScalar(e, nil).Eval(r)
			if err == nil {
				value = v
			}
			return nil, err
		})
	}
	return s.state.SetVariable(dialect.Variable{Scope: dialect.Session, Name: name}, &value)
}

// State returns the session's variables, warnings and transaction.
func (s *Session) State() *session.Session { return s.state }

// Database returns the name of the current database.
func (s *Session) Database() string { return s.state.Settings.Database }

// Mode returns how sql_mode has statements read.
func (s *Session) Mode() dialect.Mode { return s.state.Settings.Mode.Mode }

// Profile returns what query_profile() would.
func (s *Session) Profile() []plan.Measured { return s.state.Profile() }

// Append starts to append to some columns of a table, or to all. The session is then to be used for nothing else.
// Closing it drops what was not committed.
func (s *Session) Append(ctx context.Context, table string, columns []string) (_ *Appender, err error) {
	defer sqlerr.Guard(&err)
	a, err := dml.NewAppender(s.runner.NewRun(ctx), table, columns)
	return a, session.Numbered(ctx, err)
}

// Close rolls back what is open, and drops the session's temporary tables and named locks.
func (s *Session) Close() (err error) {
	defer sqlerr.Guard(&err)
	return s.state.Close()
}
