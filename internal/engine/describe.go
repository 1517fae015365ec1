package engine

import (
	"context"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Columns binds a SELECT without running it, and returns its columns. It returns nil for any other statement.
// With args nil, each argument is taken to be NULL.
func (s *Session) Columns(ctx context.Context, text string, args []types.Typed) (columns []plan.Output, err error) {
	err = s.describe(ctx, text, args, func(c *compile.Context, command dialect.Command, q *compile.Query) (err error) {
		if query, ok := command.(*dialect.Select); ok && query.Into == nil && query.Outfile == nil {
			columns, err = q.Columns(c)
		}
		return err
	})
	return columns, err
}

// Explain returns the lines of EXPLAIN for a statement, or nil if it has no query. It takes args as Columns does.
func (s *Session) Explain(ctx context.Context, text string, args []types.Typed) (lines []string, err error) {
	err = s.describe(ctx, text, args, func(c *compile.Context, _ dialect.Command, q *compile.Query) error {
		p, err := q.Plan(c)
		if err == nil {
			lines = plan.Explain(p)
		}
		return err
	})
	return lines, err
}

// describe calls f with the query of a statement, if it has one. It leaves no transaction open that was not.
func (s *Session) describe(
	ctx context.Context, text string, args []types.Typed,
	f func(*compile.Context, dialect.Command, *compile.Query) error,
) (err error) {
	defer sqlerr.Guard(&err)
	st, err := s.parseOne(ctx, text)
	if err != nil || !hasQuery(st.Command) {
		return err
	}
	if args == nil {
		args = make([]types.Typed, st.Params)
	}
	if len(args) != st.Params {
		return wrongArguments(st.Params, len(args))
	}
	if s.state.OpenTx() == nil {
		defer s.state.Rollback()
	}
	r := s.runner.NewRun(ctx)
	defer r.Close()
	r.Args = args
	compiled, err := r.Compile(st.Command, nil) // not kept, as NULL arguments may have given it other types
	if err != nil || compiled.Query == nil {
		return err
	}
	return f(&r.Context, st.Command, compiled.Query)
}

func hasQuery(command dialect.Command) bool {
	switch command.(type) {
	case *dialect.Select, *dialect.Insert, *dialect.Update, *dialect.Delete:
		return true
	}
	return false
}
