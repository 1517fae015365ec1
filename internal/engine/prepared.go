package engine

import (
	"context"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Prepared is a prepared statement of one session.
type Prepared struct {
	session   *Session
	statement *compile.Statement
	text      string
}

// Parse reads one statement, and checks its grammar.
func (s *Session) Parse(ctx context.Context, text string) (_ *Prepared, err error) {
	defer sqlerr.Guard(&err)
	st, err := s.parseOne(ctx, s.decoded(text))
	if err != nil {
		return nil, session.Numbered(ctx, err)
	}
	return &Prepared{s, st, text}, nil
}

// Prepare is Parse, and also reports the tables and columns that the statement names in vain.
func (s *Session) Prepare(ctx context.Context, text string) (_ *Prepared, err error) {
	defer sqlerr.Guard(&err)
	p, err := s.Parse(ctx, text)
	if err != nil {
		return nil, err
	}
	if err := s.engine.Store().Refresh(); err != nil {
		return nil, session.Numbered(ctx, err)
	}
	if err := checkNames(s.runner.NewRun(ctx), p.statement); err != nil {
		return nil, session.Numbered(ctx, err)
	}
	s.state.Counters.Prepares.Add(1)
	return p, nil
}

// Close counts a statement from Prepare as closed.
func (p *Prepared) Close() { p.session.state.Counters.Closes.Add(1) }

// Text returns the statement as it was given.
func (p *Prepared) Text() string { return p.text }

// Params returns how many arguments it takes.
func (p *Prepared) Params() int { return p.statement.Params }

// Command returns the statement as it was parsed.
func (p *Prepared) Command() dialect.Command { return p.statement.Command }

// Run may change args.
func (p *Prepared) Run(ctx context.Context, args []types.Typed) (_ *Result, err error) {
	s := p.session
	defer s.abandonIfInterrupted(ctx, s.state.TxID(), &err)
	defer sqlerr.Guard(&err)
	return s.execute(ctx, call{statement: p.statement, text: p.text, args: args, rows: 1})
}

// checkNames binds a statement with NULL for each argument. Other errors may come from those NULLs, and so must wait.
// It closes r.
func checkNames(r *compile.Run, st *compile.Statement) error {
	defer r.Close()
	if !hasQuery(st.Command) || st.IsProven(&r.Context) {
		return nil
	}
	r.Args = make([]types.Typed, st.Params)
	compiled, err := r.Compile(st.Command, nil) // not kept, as the NULLs may have given it other types
	if err == nil && compiled.Query != nil {
		_, err = compiled.Query.Columns(&r.Context)
	}
	switch sqlerr.CodeOf(err) {
	case sqlerr.ErrNoDBSelected, sqlerr.ErrUnknownDB, sqlerr.ErrNoSuchTable, sqlerr.ErrViewInvalid,
		sqlerr.ErrUnknownColumn, sqlerr.ErrAmbiguousColumn, sqlerr.ErrNoSuchRoutine:
		return err
	}
	return nil
}

// prepareByName is PREPARE and DEALLOCATE PREPARE.
func (s *Session) prepareByName(r *compile.Run, c *dialect.Prepare, in *bind.Namespace) error {
	deallocates := c.Text == nil
	if deallocates && s.named[c.Name] == nil {
		return unknownStatement(c.Name, "DEALLOCATE PREPARE")
	}
	delete(s.named, c.Name)
	if deallocates {
		return nil
	}
	text, err := compile.NewScalar(c.Text, in).Eval(r)
	if err != nil {
		return err
	}
	st, err := s.parseOne(r.Ctx, text.Text())
	if err != nil {
		return err
	}
	switch st.Command.(type) {
	case *dialect.Prepare, *dialect.Execute, *dialect.CreateRoutine:
		return sqlerr.ErrUnsupportedPS.New("This command is not supported in the prepared statement protocol yet")
	}
	if err := checkNames(r.Within(nil), st); err != nil {
		return err
	}
	if s.named == nil {
		s.named = map[string]*compile.Statement{}
	}
	s.named[c.Name] = st
	return nil
}

// executeByName is EXECUTE.
func (s *Session) executeByName(r *compile.Run, c *dialect.Execute, in *bind.Namespace) (*Result, error) {
	st := s.named[c.Name]
	if st == nil {
		return nil, unknownStatement(c.Name, "EXECUTE")
	}
	if len(c.Args) != st.Params {
		return nil, sqlerr.ErrWrongArguments.New(
			"Incorrect arguments to EXECUTE: the statement has %d placeholders", st.Params)
	}
	args, err := compile.EvalAll(r, c.Args, in)
	if err != nil {
		return nil, err
	}
	r.Args = args
	return r.Execute(st)
}

func unknownStatement(name, givenTo string) error {
	return sqlerr.ErrUnknownStmtHandler.New("Unknown prepared statement handler (%s) given to %s", name, givenTo)
}
