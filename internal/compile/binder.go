package compile

import (
	"slices"
	"strings"
	"time"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/session"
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
		SessionFunction: b.sessionFunction,
		Stored:          b.stored,
		Match:           b.match,
		LockAhead:       b.lockAhead,
		Localize:        b.localize,
		SpellsInteger:   b.spellsInteger,
		SpellsDate:      b.spellsDate,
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
	e := expr.NewParam(len(b.c.Args)+i, slot.Type)
	if slot.Kind != bind.InSession || slot.Variable.Scope == dialect.User {
		e.Origin = expr.Implicit
	}
	return e
}

// stored returns a stored column as a query is to see it.
func (b *binder) stored(column *expr.Expr) *expr.Expr {
	if !b.c.Settings.Shifts(&column.Type) {
		return column
	}
	zone := b.c.Settings.Zone
	fn := &expr.Function{
		Name: "in_time_zone",
		Row:  func(_ *expr.Env, v []types.Value) (types.Value, error) { return session.InZone(v[0], zone), nil },
	}
	// Clocks that are never set back keep the order, so filters still prune.
	if isOffset := strings.ContainsAny(zone.String()[:1], "+-"); isOffset {
		fn.Trend = func([]*expr.Expr, int) int { return 1 }
	}
	return expr.NewCall(fn, column.Type, column)
}

// localize leaves a constant or an argument as it is unless it has an offset, since comparisons know those by their
// form.
func (b *binder) localize(text *expr.Expr) *expr.Expr {
	zone := b.c.Settings.Zone
	switch {
	case zone == time.UTC,
		text.Op == expr.Const && !hasOffset(b.c.run.runner, 0, text.Value),
		b.isArgument(text) && !b.assume(int(text.ID), hasOffset):
		return text
	}
	return expr.NewCall(&expr.Function{
		Name: "localized",
		Row: func(_ *expr.Env, v []types.Value) (types.Value, error) {
			return types.StringValue(types.Localized(v[0].Str(), zone)), nil
		},
	}, text.Type, text)
}
