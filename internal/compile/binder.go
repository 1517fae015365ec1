package compile

import (
	"slices"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// binder answers package bind's questions while it compiles one program, and notes what the program depends on.
type binder struct {
	c       *Context
	in      *bind.Namespace
	program *program
	ahead   lockedAhead // nil unless it is a query that is to run now
	views   int         // expanded so far

	assigned map[string]types.Type // the user variables that the statement sets, and a type that holds all their values
	widened  bool                  // assigned has changed since names were read by it

	hasLooseDates bool
}

func newBinder(c *Context, in *bind.Namespace) *binder {
	return &binder{c: c, in: in, program: &program{key: c.key(), strict: c.Strict, args: c.run.argumentTypes()}}
}

// BindOptions returns the options for binding something that will not be run.
func (c *Context) BindOptions(in *bind.Namespace) bind.Options { return newBinder(c, in).options() }

func (b *binder) options() bind.Options {
	return bind.Options{
		Catalog:         b,
		Params:          b.program.args,
		Collation:       b.c.Settings.Collation,
		FullGroupBy:     b.c.Settings.Mode.FullGroupBy,
		Strict:          b.c.Strict,
		Namespace:       b.in,
		Slot:            b.slot,
		SessionVariable: b.sessionVariable,
		Assign:          b.assignment,
		Call:            b.call,
		HasFunction:     b.hasFunction,
		SessionFunction: b.sessionFunction,
		Stored:          b.stored,
		Match:           b.match,
		LockAhead:       b.lockAhead,
		Argument:        b.argument,
		ArgumentFits:    b.argumentFits,
		Default:         defaultOf,
		Modes:           b.c.Settings.Modes(),
		CheckDate:       b.checkDate,
		IsColumn:        b.isColumn,
	}
}

func (b *binder) isArgument(e *expr.Expr) bool {
	return e.Op == expr.Param && int(e.ID) < len(b.c.Args)
}

// isColumn reports whether a parameter is a column of a row, or a routine's variable, which MySQL holds as one.
func (b *binder) isColumn(param int) bool {
	return param >= len(b.c.Args) && b.program.slots[param-len(b.c.Args)].Kind != bind.InSession
}

// slot returns the parameter through which the program reads a slot.
func (b *binder) slot(slot bind.Slot) *expr.Expr {
	i := slices.Index(b.program.slots, slot)
	if i < 0 {
		i = len(b.program.slots)
		b.program.slots = append(b.program.slots, slot)
	}
	e := expr.NewParam(len(b.c.Args)+i, b.c.Settings.Shown(slot.Type))
	if slot.Kind != bind.InSession || slot.Variable.Scope == dialect.User {
		e.Origin = expr.Implicit
	}
	return e
}

// stored returns a stored value as a query is to see it.
func (b *binder) stored(column *expr.Expr) *expr.Expr {
	t := column.Type
	if t.Kind == types.Char && t.Collation != types.Binary && b.c.Settings.Mode.PadsChar {
		return function.PaddedToLength(column)
	}
	return expr.Retype(column, b.c.Settings.Shown(t))
}

func defaultOf(column plan.Origin) (types.Value, error) {
	stored, ok := column.Table.(*store.Table)
	if !ok {
		return types.Value{}, sqlerr.Unsupported("DEFAULT() of a table that the program provides")
	}
	t, err := schema.Of(stored)
	if err != nil {
		return types.Value{}, err
	}
	return t.Columns[column.Position].ConstantDefault()
}
