package backend

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// routine is a procedure, a function or a trigger, compiled. Its statements are compiled when they are first run.
type routine struct {
	kind, database, name string
	mode                 sqlMode
	collation            *types.Collation
	declared             []dialect.Parameter
	params               []place // the first locals
	returns              types.Type
	locals, cursors      int
	hasReturn            bool
	body                 step
}

// frame is one run of a routine.
type frame struct {
	locals         []types.Value
	oldRow, newRow []types.Value
	awaited        *[]int      // the columns of newRow that have no value yet
	cursors        []*cursor   // nil while closed
	results        *resultList // nil where no rows may be returned
	affected       int64
	returned       *types.Typed
	handling       *sqlerr.Error // what the innermost running handler caught
}

// maxCallDepth bounds routines within routines, of any kind.
const maxCallDepth = 255

func compileRoutine(d *definition, db *store.Database, table *schema.Table) (_ *routine, err error) {
	c := d.routine
	r := &routine{
		kind:      c.Kind,
		database:  db.Name,
		name:      d.Name,
		mode:      d.mode,
		collation: databaseCollation(db),
		declared:  c.Params,
	}
	b := body{routine: r, scope: &scope{}}
	if table != nil {
		b.scope.trigger = &triggerScope{table, c.Timing, c.Event}
	}
	for _, p := range c.Params {
		if _, again := b.scope.local(p.Name); again {
			return nil, sqlerr.ErrSPDupParam.New("Duplicate parameter: %s", p.Name)
		}
		if err := b.declare(p.Name, p.Type); err != nil {
			return nil, err
		}
		r.params = append(r.params, b.scope.locals.place)
	}
	if c.Kind == functionKind {
		if r.returns, _, err = schema.TypeOf(c.Returns, d.Name, r.collation); err != nil {
			return nil, err
		}
	}
	if r.body, err = b.compile(c.Body); err == nil && c.Kind == functionKind && !r.hasReturn {
		err = sqlerr.ErrSPNoReturn.New("No RETURN found in FUNCTION %s.%s", db.Name, d.Name)
	}
	return r, err
}

func noSuchRoutine(kind string, name dialect.Name) error {
	return sqlerr.ErrNoSuchRoutine.New("%s %s does not exist", strings.ToUpper(kind),
		strings.TrimPrefix(name.Database+"."+name.Name, "."))
}

// findDefinition returns a view, procedure or function, or nil.
func (x *execution) findDefinition(kind string, name dialect.Name) (*definition, *store.Database, error) {
	name, _ = x.qualify(name) // without a database there is none
	if db := x.catalog.Database(name.Database); db != nil {
		if object, ok := db.Object(kind, name.Name); ok {
			d, err := definitionIn(object)
			return d, db, err
		}
	}
	return nil, nil, nil
}

func (x *execution) findRoutine(kind string, name dialect.Name) (*routine, error) {
	d, db, err := x.findDefinition(kind, name)
	if err != nil {
		return nil, err
	}
	if d == nil {
		name, _ = x.qualify(name)
		return nil, noSuchRoutine(kind, name)
	}
	return compileRoutine(d, db, nil)
}

func (r *routine) wrongCount(got int) error {
	return sqlerr.ErrSPWrongNoOfArgs.New("Incorrect number of arguments for %s %s.%s; expected %d, got %d",
		strings.ToUpper(r.kind), r.database, r.name, len(r.params), got)
}

func (r *routine) checkDepth(x *execution) error {
	running := int64(0)
	for _, other := range x.calls {
		if other.name == r.name && other.kind == r.kind && other.database == r.database {
			running++
		}
	}
	if len(x.calls) >= maxCallDepth {
		return sqlerr.ErrStackOverrun.New("Procedures, functions and triggers nest at most %d deep", maxCallDepth)
	}
	if running == 0 {
		return nil
	}
	if r.kind != procedureKind {
		return sqlerr.ErrSPNoRecursion.New("Recursive stored functions and triggers are not allowed.")
	}
	if limit := x.variables.value("max_sp_recursion_depth").Value.Int(); running > limit {
		return sqlerr.ErrSPRecursionLimit.New(
			"Recursive limit %d (as set by the max_sp_recursion_depth variable) was exceeded for routine %s", limit,
			r.name)
	}
	return nil
}

// run runs the body in the routine's database and mode.
func (r *routine) run(x *execution, f *frame) error {
	if err := r.checkDepth(x); err != nil {
		return err
	}
	if f.locals == nil {
		f.locals = make([]types.Value, r.locals)
	}
	f.cursors = make([]*cursor, r.cursors)
	x.calls = append(x.calls, r)
	insertID, insertIDSet := x.stock.info.LastInsertId.Load(), x.insertIDSet
	defer func(database string, mode sqlMode) {
		x.enter(database, mode)
		x.calls = x.calls[:len(x.calls)-1]
		if r.kind != procedureKind {
			x.stock.info.LastInsertId.Store(insertID)
			x.insertIDSet = insertIDSet
		}
	}(x.settings.database, x.settings.mode)
	x.enter(r.database, r.mode)
	if err := r.body(x, f); !errors.Is(err, errReturned) {
		return err
	}
	return nil
}

func (x *execution) compileCall(c *dialect.Call, in *scope) (action, error) {
	r, err := x.findRoutine(procedureKind, c.Name)
	if err != nil {
		return nil, err
	}
	if len(c.Args) != len(r.params) {
		return nil, r.wrongCount(len(c.Args))
	}
	values, outputs := make([]*scalar, len(c.Args)), make([]place, len(c.Args))
	for i, arg := range c.Args {
		values[i] = newScalar(arg, in)
		if r.declared[i].Out {
			v, ok := arg.Variable()
			if ok = ok && slices.Contains([]dialect.Scope{dialect.Bare, dialect.User, dialect.NewRow}, v.Scope); ok {
				outputs[i], err = in.assignable(v, false)
			}
			if !ok || err != nil {
				return nil, sqlerr.ErrSPNotVarArg.New(
					"OUT or INOUT argument %d for routine %s.%s is not a variable or NEW pseudo-variable in BEFORE "+
						"trigger", i+1, r.database, r.name)
			}
		}
	}
	return func(x *execution) (*outcome, error) { return r.call(x, values, outputs) }, nil
}

func (r *routine) call(x *execution, args []*scalar, outputs []place) (*outcome, error) {
	f := &frame{locals: make([]types.Value, r.locals), results: &resultList{}}
	_, err := x.atomically(func(x *execution) (*outcome, error) {
		for i, p := range r.params {
			if !r.declared[i].In {
				continue
			}
			v, err := args[i].eval(x)
			if err == nil {
				f.locals[i], err = x.convert(v, p.typ, p.variable.Name, 1, r.mode.strict)
			}
			if err != nil {
				return nil, err
			}
		}
		return nil, nil
	})
	if err == nil {
		err = r.run(x, f)
	}
	for i := 0; i < len(r.params) && err == nil; i++ {
		if r.declared[i].Out {
			err = x.assign(&outputs[i], f.locals[i].As(r.params[i].typ))
		}
	}
	err = cmp.Or(err, f.results.add(&outcome{affected: f.affected}, x.engine.maxHeld()))
	return f.results.first, err
}
