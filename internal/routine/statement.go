package routine

import (
	"cmp"
	"errors"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
)

// leaf returns a step that runs f as a statement of its own, under the handlers.
func (b body) leaf(f step) step {
	return func(r *compile.Run, in *frame) error { return b.handlers.handle(r, in, evaluate(r, in, f)) }
}

// evaluate runs f as a statement of its own. A RETURN in it is no failure.
func evaluate(r *compile.Run, in *frame, f step) error {
	inner := r.Within(&in.Frame)
	defer inner.Close()
	returned := false
	_, err := inner.Atomically(func(r *compile.Run) (*compile.Result, error) {
		err := f(r, in)
		returned = errors.Is(err, errReturned)
		if returned {
			return nil, nil
		}
		return nil, err
	})
	if returned && err == nil {
		return errReturned
	}
	return err
}

// statement returns the step of a statement that could also stand outside a routine.
func (b body) statement(command dialect.Command) (step, error) {
	st := &compile.Statement{Command: command, In: b.names}
	return func(r *compile.Run, f *frame) error {
		inner := r.Within(&f.Frame)
		result, err := inner.Execute(st)
		inner.Close()
		if err == nil {
			err = b.collect(f, result, r.Session.Instance.MaxHeld())
		}
		return b.handlers.handle(r, f, err)
	}, b.checkStatement(command)
}

// collect keeps a statement's results for the routine's caller, in at most so many bytes.
func (b body) collect(f *frame, result *compile.Result, most int64) error {
	for result != nil {
		next := result.Following
		result.Following = nil
		err := result.Buffer()
		f.affected = result.Affected
		switch {
		case err != nil, result.Columns == nil:
		case f.results == nil:
			err = b.noResultSet()
		default:
			err = f.results.Add(result, most)
		}
		if err != nil {
			return err
		}
		result = next
	}
	return nil
}

func (b body) noResultSet() error {
	return sqlerr.ErrSPNoResultSet.New("Not allowed to return a result set from a %s", b.Kind)
}

// checkStatement refuses what can be seen to be wrong without a look at any table.
func (b body) checkStatement(command dialect.Command) (err error) {
	rows := false
	switch c := command.(type) {
	case *dialect.Set:
		_, err = b.names.Targets(c.Targets, true)
	case *dialect.Signal:
		_, err = Signal(c, b.names)
	case *dialect.Select:
		_, err = b.names.Targets(c.Into, false)
		err = cmp.Or(err, b.checkLimits(c.Query))
		rows = c.Into == nil && c.Outfile == nil
	case *dialect.Show, *dialect.ShowCreate, *dialect.Explain:
		rows = true
	case *dialect.Use, *dialect.LoadData, *dialect.LockTables:
		return sqlerr.ErrSPBadStatement.New("USE, LOAD DATA and LOCK are not allowed in stored procedures")
	case *dialect.Begin, *dialect.End, *dialect.AlterTable, *dialect.Truncate:
		if b.Kind != catalog.Procedure {
			return session.ErrCommitInRoutine
		}
	}
	if rows && b.Kind != catalog.Procedure {
		return b.noResultSet()
	}
	return err
}

// checkLimits refuses a LIMIT that is a variable of another type than an integer.
func (b body) checkLimits(q *dialect.Query) error {
	for _, name := range q.LimitNames() {
		if p, found := b.names.Local(strings.ToLower(name)); found && !p.Type.IsInteger() {
			return sqlerr.ErrSyntax.New("The variable %q has a non-integer based type, and so cannot be a LIMIT", name)
		}
	}
	return nil
}
