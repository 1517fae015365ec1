// Package routine compiles and runs procedures, stored functions and triggers, and the statements that deal in
// variables and conditions: SET, SIGNAL and GET DIAGNOSTICS.
//
// A routine's control flow becomes a tree of closures. The statements within it are compiled when they first run,
// through the compile.Dispatcher, since the tables that they name need not exist before.
package routine

import (
	"cmp"
	"errors"
	"strings"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// Routine is a procedure, a function or a trigger, compiled.
type Routine struct {
	compile.Call
	mode      catalog.SQLMode
	collation *types.Collation
	declared  []dialect.Parameter
	params    []bind.Slot // the first locals
	returns   types.Type
	body      step

	locals, cursors int
	hasReturn       bool
}

// frame is one run of a routine.
type frame struct {
	compile.Frame
	cursors  []*cursor           // nil while closed
	results  *compile.ResultList // nil where no rows may be returned
	affected int64
	returned *types.Typed
}

// maxCallDepth bounds routines within routines, of any kind.
const maxCallDepth = 255

// Compile compiles a routine of a database. table is that of a trigger, and otherwise nil.
func Compile(d *catalog.Definition, db *store.Database, table *schema.Table) (_ *Routine, err error) {
	c := d.Program
	rt := &Routine{
		Call:      compile.Call{Kind: c.Kind, Database: db.Name, Name: d.Name},
		mode:      d.Mode,
		collation: catalog.DatabaseCollation(db),
		declared:  c.Params,
	}
	b := body{Routine: rt, names: Namespace(c, table)}
	for _, p := range c.Params {
		if _, again := b.names.Local(p.Name); again {
			return nil, sqlerr.ErrSPDupParam.New("Duplicate parameter: %s", p.Name)
		}
		slot, err := b.declare(p.Name, p.Type)
		if err != nil {
			return nil, err
		}
		rt.params = append(rt.params, slot)
	}
	if c.Kind == catalog.Function {
		if rt.returns, _, err = schema.TypeOf(c.Returns, d.Name, rt.collation); err != nil {
			return nil, err
		}
	}
	if rt.body, err = b.compile(c.Body); err != nil {
		return nil, err
	}
	if c.Kind == catalog.Function && !rt.hasReturn {
		return nil, sqlerr.ErrSPNoReturn.New("No RETURN found in FUNCTION %s.%s", db.Name, d.Name)
	}
	return rt, nil
}

// Namespace returns what names mean in a routine before it declares any. table is that of a trigger, or nil.
func Namespace(c *dialect.CreateRoutine, table *schema.Table) *bind.Namespace {
	if table == nil {
		return &bind.Namespace{}
	}
	columns := bind.Columns{Position: table.Column, Types: table.ShownTypes()}
	return &bind.Namespace{Trigger: &bind.Trigger{Columns: columns, Timing: c.Timing, Event: c.Event}}
}

// find compiles the procedure or function that a statement calls with so many arguments.
func find(c *compile.Context, kind string, name dialect.Name, args int) (*Routine, error) {
	name.Database = cmp.Or(name.Database, c.Settings.Database)
	d, db, err := c.Names().Definition(kind, name)
	if err != nil {
		return nil, err
	}
	if d == nil {
		return nil, catalog.NoSuchRoutine(kind, name)
	}
	rt, err := Compile(d, db, nil)
	if err == nil && args != len(rt.params) {
		return nil, sqlerr.ErrSPWrongNoOfArgs.New("Incorrect number of arguments for %s %s.%s; expected %d, got %d",
			strings.ToUpper(kind), rt.Database, rt.Name, len(rt.params), args)
	}
	return rt, err
}

func (rt *Routine) checkDepth(r *compile.Run) error {
	calls, running := r.Runner().Calls, int64(0)
	for _, call := range calls {
		if call == rt.Call {
			running++
		}
	}
	switch {
	case len(calls) >= maxCallDepth:
		return sqlerr.ErrStackOverrun.New("Procedures, functions and triggers nest at most %d deep", maxCallDepth)
	case running == 0:
		return nil
	case rt.Kind != catalog.Procedure:
		return sqlerr.ErrSPNoRecursion.New("Recursive stored functions and triggers are not allowed.")
	}
	if limit := r.Session.SystemVariable("max_sp_recursion_depth").Value.Int(); running > limit {
		return sqlerr.ErrSPRecursionLimit.New(
			"Recursive limit %d (as set by the max_sp_recursion_depth variable) was exceeded for routine %s",
			limit, rt.Name)
	}
	return nil
}

func (rt *Routine) newFrame() *frame {
	return &frame{Frame: compile.Frame{Locals: make([]types.Value, rt.locals)}, cursors: make([]*cursor, rt.cursors)}
}

// pass gives parameter i its value.
func (rt *Routine) pass(r *compile.Run, f *frame, i int, v types.Typed) (err error) {
	p := &rt.params[i]
	f.Locals[i], err = r.Session.Convert(v, p.Type, p.Variable.Name, 1, rt.mode.Strict)
	return err
}

// run runs the body in the routine's database and mode.
func (rt *Routine) run(r *compile.Run, f *frame) error {
	if err := rt.checkDepth(r); err != nil {
		return err
	}
	s, runner := r.Session, r.Runner()
	database, mode := s.Settings.Database, s.Settings.Mode
	insertID, insertIDSet := s.Info.LastInsertId.Load(), s.InsertIDSet
	runner.Calls = append(runner.Calls, rt.Call)
	s.Enter(rt.Database, rt.mode)
	defer func() {
		s.Enter(database, mode)
		runner.Calls = runner.Calls[:len(runner.Calls)-1]
		if rt.Kind != catalog.Procedure {
			s.Info.LastInsertId.Store(insertID)
			s.InsertIDSet = insertIDSet
		}
	}()
	if err := rt.body(r, f); !errors.Is(err, errReturned) {
		return err
	}
	return nil
}

// Fire runs a trigger. It takes the columns that it gives a value out of unset.
func (rt *Routine) Fire(r *compile.Run, oldRow, newRow []types.Value, unset *[]int) error {
	f := rt.newFrame()
	f.OldRow, f.NewRow, f.Unset = oldRow, newRow, unset
	return rt.run(r, f)
}
