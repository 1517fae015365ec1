package engine

import (
	"context"
	"strings"
	"time"
	"unsafe"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// scriptRun is a text of any number of statements, on its way through a session.
type scriptRun struct {
	text   string
	script dialect.Script
	args   []types.Typed // those that are left
	last   bool          // no statement follows the one in hand

	// A long text takes time to read, which counts against max_execution_time.
	reading context.Context
	since   time.Time // zero if it does not count
}

func (s *Session) runScript(ctx context.Context, text string, args []types.Typed) (*Result, error) {
	var results compile.ResultList
	run := scriptRun{text: text, script: dialect.NewScript(text), args: args}
	for !run.last {
		result, err := s.runNext(ctx, &run)
		if err == nil && !run.last {
			err = result.Buffer()
		}
		if err != nil {
			return nil, err
		}
		if err := results.Add(result, s.engine.instance.MaxHeld()); err != nil {
			result.Close()
			return nil, err
		}
	}
	return results.First, nil
}

func (s *Session) runNext(ctx context.Context, run *scriptRun) (*Result, error) {
	run.reading, run.since = ctx, time.Time{}
	if timeout := s.state.Settings.Timeout; timeout > 0 && len(run.text) > maxCachedText {
		reading, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
		defer cancel()
		run.reading, run.since = reading, time.Now()
	}
	result, err := s.readAndRun(ctx, run)
	return result, session.Numbered(run.reading, err)
}

func (s *Session) readAndRun(ctx context.Context, run *scriptRun) (*Result, error) {
	text := run.script.Next(run.reading, s.Mode())
	if err := run.reading.Err(); err != nil {
		return nil, err
	}
	run.last = text == "" || run.script.Done(s.Mode())
	switch {
	case text == "" && strings.Trim(run.text, " \t\r\n;") == "":
		return nil, errEmptyQuery
	case text == "": // there were only comments
		return &Result{}, nil
	case !run.last && s.state.Options.SingleStatement:
		return nil, severalStatements(run.script.Next(run.reading, s.Mode()))
	}
	return s.runText(ctx, run, s.decoded(text))
}

// take returns the arguments of the statement in hand. The last gets all that are left, to find a surplus.
func (run *scriptRun) take(n int) []types.Typed {
	if run.last {
		return run.args
	}
	taken := run.args[:min(n, len(run.args))]
	run.args = run.args[len(taken):]
	return taken
}

// runText runs one statement. Those that differ only in their literals share a template, and so a plan.
func (s *Session) runText(ctx context.Context, run *scriptRun, text string) (*Result, error) {
	defer s.forgetTemplate()
	hasLiterals, err := s.template.Read(run.reading, text, s.Mode())
	if err != nil {
		return nil, err
	}
	if hasLiterals {
		if st := s.parseTemplate(run.reading); st != nil {
			args, err := s.fillTemplate(run.reading, run.take(s.template.Params), len(text) <= maxCachedText)
			if err != nil {
				return nil, err
			}
			s.runner.Literals = s.template.Args
			return s.execute(ctx, call{statement: st, text: text, args: args, rows: s.template.Rows, since: run.since})
		}
	}
	st, err := s.parse(run.reading, text, false)
	if err != nil {
		s.state.ClearWarnings()
		s.state.Warn(session.LevelError, err)
		return nil, err
	}
	return s.execute(ctx, call{statement: st, text: text, args: run.take(st.Params), rows: 1, since: run.since})
}

// parseTemplate returns nil if the template does not parse, since the statement itself gives the better message.
func (s *Session) parseTemplate(ctx context.Context) *compile.Statement {
	text := s.template.Text
	borrowed := unsafe.String(unsafe.SliceData(text), len(text)) // only for the lookup, which spares a copy
	if st := s.engine.statements.get(s.keyOf(borrowed)); st != nil {
		return st
	}
	st, _ := s.parse(ctx, string(text), true)
	return st
}

// forgetTemplate lets go of the statement's text, and of the template's memory if that is large.
func (s *Session) forgetTemplate() {
	const maxKeptArgs = 1024
	s.runner.Literals = nil
	clear(s.template.Args)
	if cap(s.template.Args) > maxKeptArgs || cap(s.template.Text) > maxCachedText {
		s.template = dialect.Template{}
	}
}

// fillTemplate returns the template's arguments. Those of a small statement lie in memory that the next one uses again.
func (s *Session) fillTemplate(ctx context.Context, args []types.Typed, small bool) (values []types.Typed, err error) {
	const maxKeptLiterals = 256
	t := &s.template
	if len(args) != t.Params {
		return nil, wrongArguments(t.Params, len(args))
	}
	if small && len(args) == 0 && len(t.Args) <= maxKeptLiterals {
		s.literals = vector.Resize(s.literals, len(t.Args))
		values = s.literals
	} else {
		values = make([]types.Typed, len(t.Args))
	}
	for i, literal := range t.Args {
		if i%vector.BatchRows == vector.BatchRows-1 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if literal.Kind == dialect.Param {
			values[i] = args[literal.Index]
		} else if values[i], err = compile.LiteralValue(literal); err != nil {
			return nil, err
		}
	}
	return values, nil
}
