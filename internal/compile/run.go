package compile

import (
	"slices"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// Run is one run of one statement.
type Run struct {
	Context
	MoreArgs []types.Typed // those of an INSERT's further rows
	Frame    *Frame        // of the routine that the statement is in
	Row      []types.Value // what the columns in a scalar mean
	Scratch  []types.Value // memory for the row that is being written

	runner    *Runner
	ownCtx    sql.Context
	env       expr.Env
	envMu     sync.Mutex
	histories []*store.HistoricalView // open for AS OF
	opened    []*openedTable          // by table functions
	shared    bool                    // other goroutines may have seen it

	profile      session.Profiler // of its last query
	point        pointProfile     // what profile refers to after a point access
	reads        []tableSize      // the tables of its last query
	pointRead    *program         // of the statement, if that is a SELECT by point access and nothing more
	untimed      bool             // its statement has run before, so a point access does not read the clock
	keepsProfile bool             // it reads query_profile(), and so leaves that as it is

	argTypes   []types.Type
	argTypesOf *types.Typed  // the first of the Args that argTypes is for
	found      []types.Value // memory for the row that a key has led to
}

// Frame is what the statements of a routine see of one run of it.
type Frame struct {
	Locals         []types.Value
	OldRow, NewRow []types.Value
	Unset          *[]int        // the columns of NewRow that have no default, and no value yet
	Handling       *sqlerr.Error // what the innermost running handler caught
}

// Runner returns the runner of r's session.
func (r *Run) Runner() *Runner { return r.runner }

// Share says that other goroutines get to see r, so that its memory cannot be used again.
func (r *Run) Share() { r.shared = true }

// Within starts the run of a statement of the routine whose frame is f.
// In a trigger or function the time stands still.
func (r *Run) Within(f *Frame) *Run {
	inner := r.runner.NewRun(r.Ctx.Context)
	inner.Frame = f
	if r.Session.InStatement() {
		inner.Ctx.SetQueryTime(r.Ctx.QueryTime())
	}
	return inner
}

// Close ends a run, and keeps its memory for the next. A result that it gave stays valid.
func (r *Run) Close() {
	const maxKeptParams = 64
	r.closePasts()
	releaseTables(&r.opened)
	if r.shared || cap(r.env.Params) > maxKeptParams {
		return
	}
	clear(r.Scratch)
	clear(r.found)
	runner := r.runner
	*r = Run{env: expr.Env{Params: r.env.Params[:0]}, Scratch: r.Scratch, found: r.found}
	runner.spare = r
}

func (r *Run) closePasts() {
	for _, past := range r.histories {
		past.Close()
	}
	r.histories = nil
}

// PublishProfile makes r the statement that query_profile() describes.
func (r *Run) PublishProfile() {
	switch {
	case r.keepsProfile:
	case r.profile == &r.point: // which Close clears
		r.runner.lastPoint = r.point
		r.Session.LastRun = &r.runner.lastPoint
	default:
		r.Session.LastRun = r.profile
	}
}

// argumentTypes returns the types of Args, which are only to be read. A statement's many expressions share them.
func (r *Run) argumentTypes() []types.Type {
	if len(r.Args) == 0 {
		return nil
	}
	if r.argTypesOf != &r.Args[0] || len(r.argTypes) != len(r.Args) {
		r.argTypesOf = &r.Args[0]
		r.argTypes = make([]types.Type, len(r.Args))
		for i := range r.Args {
			r.argTypes[i] = r.Args[i].Type
		}
	}
	return r.argTypes
}

// Now returns the statement's time for a row's column of type t, cut to its precision.
func (r *Run) Now(t types.Type) types.Value {
	zone := r.Settings.Zone.Location()
	if t.Kind == types.Timestamp {
		zone = time.UTC
	}
	micros := types.DatetimeOf(r.Ctx.QueryTime().In(zone))
	unit := types.Rescale(types.IntValue(1), 6-int(t.Scale)).Int()
	return types.IntValue(micros - micros%unit)
}

// SetRow makes row the one that scalars read, and returns the one before.
func (r *Run) SetRow(row []types.Value) []types.Value {
	row, r.Row = r.Row, row
	return row
}

// Atomically runs an action as a statement: if it fails, or panics, what it did is undone.
func (r *Run) Atomically(act Action) (result *Result, err error) {
	start := r.Session.BeginStatement()
	defer func() {
		if cause := recover(); cause != nil {
			err = sqlerr.FromPanic(cause)
		}
		err = r.Session.EndStatement(r.Ctx, start, err)
		if err != nil && result != nil {
			result.Close()
			result = nil
		}
	}()
	return act(r)
}

func (r *Run) storage(slot *bind.Slot) *types.Value {
	switch slot.Kind {
	case bind.InLocals:
		return &r.Frame.Locals[slot.Index]
	case bind.InNewRow:
		return &r.Frame.NewRow[slot.Index]
	case bind.InOldRow:
		return &r.Frame.OldRow[slot.Index]
	}
	return &r.Row[slot.Index]
}

func (r *Run) load(slot *bind.Slot) (types.Typed, error) {
	if slot.Kind == bind.InSession {
		return r.Session.Variable(slot.Variable)
	}
	return r.storage(slot).As(slot.Type), nil
}

// Assign sets a variable, or a column of a trigger's new row.
func (r *Run) Assign(slot *bind.Slot, v types.Typed) error {
	switch slot.Kind {
	case bind.InSession:
		return r.Session.SetVariable(slot.Variable, &v)
	case bind.InNewRow:
		*r.Frame.Unset = slices.DeleteFunc(*r.Frame.Unset, func(i int) bool { return i == slot.Index })
	}
	converted, err := r.Session.Convert(v, slot.Type, slot.Variable.Name, 1, r.Settings.Mode.Strict)
	if err == nil {
		*r.storage(slot) = converted
	}
	return err
}

// AssignAll gives each slot its value.
func (r *Run) AssignAll(slots []bind.Slot, values []types.Typed) error {
	for i := range slots {
		if err := r.Assign(&slots[i], values[i]); err != nil {
			return err
		}
	}
	return nil
}

// Fire calls f, a trigger of the table that r is writing. Meanwhile no statement may write that, or one that r reads.
func (r *Run) Fire(written *store.Table, f func() error) error {
	defer r.runner.protect(append([]tableSize{{table: written}}, r.reads...))()
	return f()
}

// protect keeps nested statements from writing some tables, until the function that it returns is called.
func (rn *Runner) protect(tables []tableSize) (release func()) {
	before := len(rn.Firing)
	for _, t := range tables {
		rn.Firing = append(rn.Firing, t.table.ID())
	}
	return func() { rn.Firing = rn.Firing[:before] }
}
