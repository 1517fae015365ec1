package engine

import (
	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/ddl"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/dml"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/inspect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/refuse"
	"github.com/firndb/firn/internal/routine"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// dispatcher is the compile.Dispatcher of one session.
type dispatcher struct{ session *Session }

// Compile does the work of a statement that does not depend on its arguments or on the data.
func (d dispatcher) Compile(c *compile.Context, command dialect.Command, in *bind.Namespace) (compile.Compiled, error) {
	if err := checkAllowed(c, command); err != nil {
		return compile.Compiled{}, err
	}
	switch command := command.(type) {
	case *dialect.Select:
		return compile.Select(c, command, in)
	case *dialect.Insert:
		return dml.Insert(c, command, in)
	case *dialect.Update:
		return dml.Update(c, command, in)
	case *dialect.Delete:
		return dml.Delete(c, command, in)
	case *dialect.LoadData:
		return withoutQuery(dml.Load(c, command, in))
	case *dialect.Set:
		return withoutQuery(routine.Set(command, in))
	case *dialect.Call:
		return withoutQuery(routine.Call(c, command, in))
	case *dialect.Signal:
		return withoutQuery(routine.Signal(command, in))
	case *dialect.GetDiagnostics:
		return withoutQuery(routine.GetDiagnostics(command, in))
	case *dialect.Explain:
		return withoutQuery(inspect.Explain(c, command, in))
	}
	return withoutQuery(func(r *compile.Run) (*compile.Result, error) {
		return sessionOf(r).interpret(r, command, in)
	}, nil)
}

// checkAllowed refuses what the session's settings rule out.
func checkAllowed(c *compile.Context, command dialect.Command) error {
	if c.Settings.MySQLOnly {
		if err := refuse.NotMySQL(c.Ctx, command, c.Names(), c.Settings.Mode.Text); err != nil {
			return err
		}
	}
	if c.Settings.SafeUpdates {
		return refuse.UnsafeUpdate(c.Ctx, command, c.Names())
	}
	return nil
}

func withoutQuery(act compile.Action, err error) (compile.Compiled, error) {
	return compile.Compiled{Action: act}, err
}

// sessionOf returns the session of a run. An action must ask, since it is shared with other sessions.
func sessionOf(r *compile.Run) *Session { return r.Runner().Dispatcher.(dispatcher).session }

func (dispatcher) StoredFunction(c *compile.Context, name dialect.Name, args []*expr.Expr) (*expr.Expr, error) {
	return routine.Function(c, name, args)
}

func (dispatcher) SystemTable(
	c *compile.Context, name string, isFunction bool, args []types.Typed,
) (*plan.Foreign, error) {
	if isFunction {
		return inspect.TableFunction(c, name, args)
	}
	return inspect.InformationTable(c, name)
}

// interpret runs the statements that gain nothing from being compiled.
func (s *Session) interpret(r *compile.Run, command dialect.Command, in *bind.Namespace) (*compile.Result, error) {
	switch c := command.(type) {
	case *dialect.Begin:
		return nil, s.state.Begin(c)
	case *dialect.End:
		return nil, s.state.End(c)
	case *dialect.Savepoint:
		return nil, s.state.Savepoint(c)
	case *dialect.Use:
		return nil, s.state.Use(c.Database)
	case *dialect.LockTables:
		return nil, lockTables(r, c)
	case *dialect.Do:
		_, err := compile.EvalAll(r, c.Values, in)
		return nil, err
	case *dialect.Prepare:
		return nil, s.prepareByName(r, c, in)
	case *dialect.Execute:
		return s.executeByName(r, c, in)
	case *dialect.Show:
		return inspect.Show(r, c, in)
	case *dialect.ShowCreate:
		return inspect.ShowCreate(&r.Context, c)
	case *dialect.Checksum:
		return inspect.Checksum(r, c)
	case *dialect.Kill:
		id, err := compile.NewScalar(c.ID, in).Eval(r)
		if err != nil {
			return nil, err
		}
		return nil, s.state.Kill(types.Cast(id.Value, id.Type, types.BigUint).Uint(), c.OnlyQuery)
	case *dialect.Maintain:
		return ddl.Maintain(r, c)
	case *dialect.PurgeHistory:
		return nil, ddl.PurgeHistory(r)
	}
	result, err := ddl.Run(r, command, in)
	if err == nil && !ddl.IsTemporary(command) {
		s.engine.statements.clear()
	}
	return result, err
}

// lockTables is LOCK TABLES and UNLOCK TABLES.
func lockTables(r *compile.Run, c *dialect.LockTables) error {
	s := r.Session
	if len(c.Tables) == 0 && !s.LocksTables() {
		return nil
	}
	err := s.CommitImplicitly()
	s.UnlockTables()
	if err != nil || len(c.Tables) == 0 {
		return err
	}
	tables, hasView := map[*store.Table]bool{}, false
	for i, name := range c.Tables {
		t, isView, err := compile.TableOrView(&r.Context, name)
		if err != nil {
			return err
		}
		hasView = hasView || isView
		if !isView && !t.Temporary {
			tables[t.Stored] = tables[t.Stored] || c.Write[i]
		}
	}
	if err := s.LockTables(r.Ctx, tables); err != nil {
		return err
	}
	s.Confine(tables, hasView)
	return nil
}
