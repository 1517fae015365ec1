package backend

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// A step runs a statement of a routine. x is the execution of what called the routine.
type step func(x *execution, f *frame) error

// errReturned ends a function. LEAVE, ITERATE and EXIT handlers travel as errors too, which their label owns.
var errReturned = errors.New("return")

// body is what is in scope at one place in a routine. It is passed by value, so that what a block declares ends with
// it.
type body struct {
	*routine
	scope    *scope
	labels   []label
	handlers *handlerSet
	declared []declaredCursor
}

type label struct {
	name           string
	leave, iterate error // a block has no iterate
}

type declaredCursor struct {
	name  string
	slot  int
	query *query
}

type cursor struct {
	columns []plan.Output
	rows    *vector.Batch
	next    int
}

func (b *body) declare(name string, d dialect.DataType) error {
	t, _, err := schema.TypeOf(d, name, b.collation)
	b.scope = new(*b.scope)
	b.scope.locals = &local{
		name, place{kind: inLocals, index: b.locals, typ: t, variable: dialect.Variable{Name: name}}, b.scope.locals,
	}
	b.locals++
	return err
}

func (b body) compile(command dialect.Command) (step, error) {
	switch c := command.(type) {
	case *dialect.Block:
		return b.block(c)
	case *dialect.Branch:
		return b.branch(c)
	case *dialect.Loop:
		return b.loop(c)
	case *dialect.Jump:
		return b.jump(c)
	case *dialect.Cursor:
		return b.useCursor(c)
	case *dialect.Return:
		b.hasReturn = true
		if b.kind != functionKind {
			return nil, sqlerr.ErrSPBadReturn.New("RETURN is only allowed in a FUNCTION")
		}
		value := newScalar(c.Value, b.scope)
		return b.leaf(func(x *execution) error {
			x.setStrictness(false)
			v, err := value.eval(x)
			x.frame.returned = &v
			return cmp.Or(err, errReturned)
		}), nil
	case *dialect.DeclareVariables, *dialect.DeclareCondition, *dialect.DeclareHandler:
		return nil, errLateDeclaration
	}
	return b.statement(command)
}

var errLateDeclaration = sqlerr.ErrSyntax.New(
	"You have an error in your SQL syntax: DECLARE must come at the start of BEGIN ... END")

// leaf returns a step that runs f as a statement of its own, under the handlers.
func (b body) leaf(f func(*execution) error) step {
	return func(x *execution, in *frame) error { return b.handlers.handle(x, in, x.evaluate(in, f)) }
}

func (x *execution) evaluate(in *frame, f func(*execution) error) (err error) {
	inner := x.within(in)
	defer inner.recycle()
	defer inner.closePasts()
	returned := false
	_, err = inner.atomically(func(x *execution) (*outcome, error) {
		err := f(x)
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

// checkStatement refuses what can be seen to be wrong without a look at any table.
func (b body) checkStatement(command dialect.Command) (err error) {
	rows := false
	switch c := command.(type) {
	case *dialect.Set:
		_, err = b.scope.assignables(c.Targets, true)
	case *dialect.Signal:
		_, err = compileSignal(c, b.scope)
	case *dialect.Select:
		_, err = b.scope.assignables(c.Into, false)
		err = cmp.Or(err, b.checkLimits(c.Query))
		rows = c.Into == nil && c.Outfile == nil
	case *dialect.Show, *dialect.ShowCreate, *dialect.Explain:
		rows = true
	case *dialect.Use, *dialect.LoadData, *dialect.LockTables:
		return sqlerr.ErrSPBadStatement.New("USE, LOAD DATA and LOCK are not allowed in stored procedures")
	case *dialect.Begin, *dialect.End, *dialect.AlterTable, *dialect.Truncate:
		if b.kind != procedureKind {
			return errCommitInTrigger
		}
	}
	if rows && b.kind != procedureKind {
		return sqlerr.ErrSPNoResultSet.New("Not allowed to return a result set from a %s", b.kind)
	}
	return err
}

// checkLimits refuses a LIMIT that is a variable of another type than an integer.
func (b body) checkLimits(q *dialect.Query) error {
	for _, name := range q.LimitNames() {
		if p, found := b.scope.local(strings.ToLower(name)); found && !p.typ.IsInteger() {
			return sqlerr.ErrSyntax.New("The variable %q has a non-integer based type, and so cannot be a LIMIT", name)
		}
	}
	return nil
}

func (b body) statement(command dialect.Command) (step, error) {
	st := &statement{command: command, scope: b.scope}
	return func(x *execution, f *frame) error {
		inner := x.within(f)
		r, err := inner.run(st)
		inner.recycle()
		for err == nil && r != nil {
			next := r.following
			r.following, err = nil, r.buffer()
			f.affected = r.affected
			switch {
			case r.columns == nil:
			case f.results == nil:
				err = sqlerr.ErrSPNoResultSet.New("Not allowed to return a result set from a %s", b.kind)
			case err == nil:
				err = f.results.add(r, x.engine.maxHeld())
			}
			r = next
		}
		return b.handlers.handle(x, f, err)
	}, b.checkStatement(command)
}

func sequence(steps []step) step {
	return func(x *execution, f *frame) error {
		err := x.ctx.Err()
		for i := 0; i < len(steps) && err == nil; i++ {
			err = steps[i](x, f)
		}
		return err
	}
}

func (b body) list(commands []dialect.Command) (_ step, err error) {
	steps := make([]step, len(commands))
	for i, command := range commands {
		if steps[i], err = b.compile(command); err != nil {
			return nil, err
		}
	}
	return sequence(steps), nil
}

func (b *body) label(name string, isLoop bool) (l label, err error) {
	if name != "" && slices.ContainsFunc(b.labels, func(other label) bool { return other.name == name }) {
		return l, sqlerr.ErrSPLabelRedefine.New("Redefining label %s", name)
	}
	l = label{name: name, leave: errors.New("leave")}
	if isLoop {
		l.iterate = errors.New("iterate")
	}
	b.labels = append(slices.Clip(b.labels), l)
	return l, nil
}

func (b body) block(c *dialect.Block) (step, error) {
	l, err := b.label(c.Label, false)
	handlers := &handlerSet{outer: b.handlers, exit: l.leave}
	var steps []step
	outer, rest, cursors := b.scope, c.Body, len(b.declared)
declarations:
	for ; len(rest) > 0 && err == nil; rest = rest[1:] {
		if err := checkDeclaration(rest[0], c.Body[:len(c.Body)-len(rest)]); err != nil {
			return nil, err
		}
		switch d := rest[0].(type) {
		case *dialect.DeclareVariables:
			var start step
			start, err = b.variables(d, outer.locals)
			steps = append(steps, start)
		case *dialect.DeclareCondition:
			b.scope = new(*b.scope)
			b.scope.conditions = &namedCondition{d.Name, d.Condition, b.scope.conditions}
		case *dialect.DeclareHandler:
			err = b.addHandler(handlers, d)
		case *dialect.Cursor:
			if d.Verb != "declare" {
				break declarations
			}
			var q *query
			q, err = newQuery(context.Background(), d.Query, b.scope)
			b.declared = append(slices.Clip(b.declared), declaredCursor{d.Name, b.cursors, q})
			b.cursors++
		default:
			break declarations
		}
	}
	b.handlers = handlers
	if err != nil {
		return nil, err
	}
	statements, err := b.list(rest)
	all := sequence(append(steps, statements))
	return func(x *execution, f *frame) error {
		err := all(x, f)
		for _, d := range b.declared[cursors:] {
			f.cursors[d.slot] = nil
		}
		if errors.Is(err, l.leave) {
			return nil
		}
		return err
	}, err
}

// variables declares variables in a block that began with the locals outer, and returns the step that sets them.
func (b *body) variables(c *dialect.DeclareVariables, outer *local) (step, error) {
	value := &scalar{constant: &types.Typed{}}
	if c.Default != nil {
		value = newScalar(c.Default, b.scope)
	}
	var places []place
	for _, name := range c.Names {
		for l := b.scope.locals; l != outer; l = l.outer {
			if l.name == name {
				return nil, sqlerr.ErrSPDupVar.New("Duplicate variable: %s", name)
			}
		}
		if err := b.declare(name, c.Type); err != nil {
			return nil, err
		}
		places = append(places, b.scope.locals.place)
	}
	return b.leaf(func(x *execution) error {
		x.setStrictness(false)
		v, err := value.eval(x)
		return cmp.Or(err, x.assignRow(places, slices.Repeat([]types.Typed{v}, len(places))))
	}), nil
}

// test returns a function that evaluates a condition, or gives otherwise if there is none.
func (b body) test(e *dialect.Expr, otherwise bool) func(*execution, *frame) (bool, error) {
	if e == nil {
		return func(*execution, *frame) (bool, error) { return otherwise, nil }
	}
	condition := newCondition(e, b.scope)
	return func(x *execution, f *frame) (holds bool, err error) {
		err = x.evaluate(f, func(x *execution) (err error) {
			holds, err = condition.holds(x)
			return err
		})
		return holds, err
	}
}

func (b body) branch(c *dialect.Branch) (_ step, err error) {
	tests := make([]func(*execution, *frame) (bool, error), len(c.Bodies))
	bodies := make([]step, len(c.Bodies))
	for i := range bodies {
		tests[i] = b.test(c.Conditions[i], true)
		if bodies[i], err = b.list(c.Bodies[i]); err != nil {
			return nil, err
		}
	}
	return func(x *execution, f *frame) error {
		for i, test := range tests {
			holds, err := test(x, f)
			if err != nil {
				return b.handlers.handle(x, f, err)
			}
			if holds {
				return bodies[i](x, f)
			}
		}
		if c.IsCase {
			return b.handlers.handle(x, f, sqlerr.ErrSPCaseNotFound.New("Case not found for CASE statement"))
		}
		return nil
	}, nil
}

func (b body) loop(c *dialect.Loop) (step, error) {
	l, err := b.label(c.Label, true)
	if err != nil {
		return nil, err
	}
	while, until := b.test(c.While, true), b.test(c.Until, false)
	round, err := b.list(c.Body)
	return func(x *execution, f *frame) error {
		for {
			if holds, err := while(x, f); err != nil || !holds {
				return b.handlers.handle(x, f, err)
			}
			switch err := round(x, f); {
			case errors.Is(err, l.iterate):
				continue
			case errors.Is(err, l.leave):
				return nil
			case err != nil:
				return err
			}
			if holds, err := until(x, f); err != nil || holds {
				return b.handlers.handle(x, f, err)
			}
		}
	}, err
}

func (b body) jump(c *dialect.Jump) (step, error) {
	for _, l := range b.labels {
		to := l.leave
		if c.Iterate {
			to = l.iterate
		}
		if l.name == c.Label && to != nil {
			return func(*execution, *frame) error { return to }, nil
		}
	}
	return nil, sqlerr.ErrSPUnknownLabel.New("LEAVE or ITERATE with no matching label: %s", c.Label)
}

func (b body) useCursor(c *dialect.Cursor) (step, error) {
	if c.Verb == "declare" {
		return nil, errLateDeclaration
	}
	for _, d := range slices.Backward(b.declared) {
		if d.name == c.Name {
			places, err := b.scope.assignables(c.Into, false)
			return b.leaf(func(x *execution) error { return d.use(x, c.Verb, places) }), err
		}
	}
	return nil, sqlerr.ErrSPCursorMismatch.New("Undefined CURSOR: %s", c.Name)
}

func (d *declaredCursor) use(x *execution, verb string, into []place) error {
	switch c := x.frame.cursors[d.slot]; {
	case verb == "open" && c != nil:
		return sqlerr.ErrSPCursorAlreadyOpen.New("Cursor is already open")
	case verb == "open":
		columns, rows, err := x.queryAll(d.query)
		if err == nil {
			x.frame.cursors[d.slot] = &cursor{columns: columns, rows: rows}
		}
		return err
	case c == nil:
		return sqlerr.ErrSPCursorNotOpen.New("Cursor is not open")
	case verb == "close":
		x.frame.cursors[d.slot] = nil
		return nil
	case len(into) != len(c.columns):
		return sqlerr.ErrSPWrongNoOfFetchArgs.New("Incorrect number of FETCH variables")
	case c.next == c.rows.Len:
		return errNoData
	default:
		c.next++
		return x.assignRow(into, rowOf(c.rows, c.next-1, c.columns))
	}
}
