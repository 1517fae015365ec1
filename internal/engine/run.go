package engine

import (
	"context"
	"errors"
	"time"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Run runs the statements in text, which take their arguments from args in turn, and stops at the first error.
// Only the last result streams. Run may change args.
func (s *Session) Run(ctx context.Context, text string, args []types.Typed) (_ *Result, err error) {
	defer s.abandonIfInterrupted(ctx, s.state.TxID(), &err)
	defer sqlerr.Guard(&err)
	if s.state.Settings.ClientCharset != nil {
		return s.runScript(ctx, text, args)
	}
	if st := s.engine.statements.get(s.keyOf(text)); st != nil {
		return s.execute(ctx, call{statement: st, text: text, args: args, rows: 1})
	}
	return s.runScript(ctx, text, args)
}

// RunEach is Run for a client that takes each statement's results before the next one starts, so all of them stream.
// take must close them; more says that another statement follows.
func (s *Session) RunEach(ctx context.Context, text string, take func(r *Result, more bool) error) (err error) {
	defer sqlerr.Guard(&err)
	if st := s.engine.statements.get(s.keyOf(text)); st != nil && s.state.Settings.ClientCharset == nil {
		result, err := s.execute(ctx, call{statement: st, text: text, rows: 1})
		if err != nil {
			return err
		}
		return take(result, false)
	}
	for run := (scriptRun{text: text, script: dialect.NewScript(text)}); !run.last; {
		result, err := s.runNext(ctx, &run)
		if err == nil {
			err = take(result, !run.last)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// abandonIfInterrupted rolls back a transaction that a call began, if its context ended it. The client cannot know
// that the script or procedure got so far, and would take its own later statements for committed.
func (s *Session) abandonIfInterrupted(ctx context.Context, before session.TxID, err *error) {
	if *err != nil && ctx.Err() != nil && s.state.TxID() != before {
		s.state.Rollback()
	}
}

// call is a statement as it comes from the client.
type call struct {
	statement *compile.Statement
	text      string
	args      []types.Typed
	rows      int       // of an INSERT, whose arguments follow each other; 1 for any other statement
	since     time.Time // from when its time counts; zero for now
}

func wrongArguments(want, got int) error {
	if got == 0 {
		return sqlerr.ErrSyntax.New("You have an error in your SQL syntax near '?': "+
			"the statement has %d placeholders, but no arguments were given", want)
	}
	return sqlerr.ErrWrongArguments.New(
		"Incorrect arguments: the statement has %d placeholders, but %d arguments were given", want, got)
}

var errTimeout = sqlerr.ErrQueryTimeout.New(
	"Query execution was interrupted, maximum statement execution time exceeded")

// execute runs one statement of the client's.
func (s *Session) execute(ctx context.Context, c call) (*Result, error) {
	st := c.statement
	if len(c.args) != st.Params*c.rows {
		return nil, wrongArguments(st.Params, len(c.args))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := s.engine.Store().Refresh(); err != nil {
		return nil, session.Numbered(ctx, err)
	}
	s.state.Counters.Questions.Add(1)
	if s.state.Settings.ClientCharset != nil {
		s.decodeArguments(c.args)
	}
	for i := range c.args {
		s.state.Settings.AdoptArgument(&c.args[i])
	}
	if !readsWarnings(st.Command) {
		s.state.ClearWarnings()
	}
	if st.SetVars != nil || s.state.Settings.ResultsCharset != nil {
		return s.executeWithSettings(ctx, c)
	}
	return s.executeInTime(ctx, c)
}

// executeInTime runs a statement within its time limit.
func (s *Session) executeInTime(ctx context.Context, c call) (*Result, error) {
	st := c.statement
	if result := s.runner.ReadPoint(ctx, st, c.args); result != nil {
		return result, nil
	}
	timeout := s.state.Settings.Timeout
	if query, ok := st.Command.(*dialect.Select); ok && query.Query.Timeout > 0 {
		timeout = query.Query.Timeout
	}
	if timeout == 0 {
		return s.executeInRun(ctx, c)
	}
	if !c.since.IsZero() {
		timeout -= time.Since(c.since)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	result, err := s.executeInRun(ctx, c)
	result.CancelAtEnd(cancel)
	return result, err
}

func (s *Session) executeInRun(ctx context.Context, c call) (*Result, error) {
	r := s.runner.NewRun(ctx)
	ctx, end := s.state.BeginActivity(ctx, c.text, r.Ctx.QueryTime())
	r.Ctx.Context = ctx
	r.Args = c.args[:c.statement.Params]
	r.MoreArgs = c.args[c.statement.Params:]
	result, err := r.Execute(c.statement)
	r.PublishProfile()
	r.Close()
	if err == nil {
		result.CancelAtEnd(end)
		return result, nil
	}
	defer end()
	if mild, ok := errors.AsType[*compile.MildError](err); ok {
		s.state.Warn(session.LevelWarning, mild.Cause)
		return &Result{}, nil
	}
	err = session.Numbered(ctx, err)
	s.state.Warn(session.LevelError, err)
	return nil, err
}

func readsWarnings(command dialect.Command) bool {
	switch c := command.(type) {
	case *dialect.Show:
		return c.Kind == "warnings" || c.Kind == "errors"
	case *dialect.GetDiagnostics:
		return true
	}
	return false
}
