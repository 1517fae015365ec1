package routine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// A step runs a statement of a routine. r is the run of what called the routine.
type step func(r *compile.Run, f *frame) error

// errReturned ends a function. LEAVE, ITERATE and EXIT handlers travel as errors too, which their label owns.
var errReturned = errors.New("return")

// body is what is in scope at one point of a routine. It is passed by value, so that what a block declares ends with
// it.
type body struct {
	*Routine
	names          *bind.Namespace
	labels         []label
	handlers       *handlerSet
	visibleCursors []declaredCursor
}

// declare adds a variable.
func (b *body) declare(name string, d dialect.DataType) (bind.Slot, error) {
	t, _, err := schema.TypeOf(d, name, b.collation)
	slot := bind.Slot{Kind: bind.InLocals, Index: b.locals, Type: t, Variable: dialect.Variable{Name: name}}
	b.names = new(*b.names)
	b.names.Locals = &bind.Local{Slot: slot, Outer: b.names.Locals}
	b.locals++
	return slot, err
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
		if b.Kind != catalog.Function {
			return nil, sqlerr.ErrSPBadReturn.New("RETURN is only allowed in a FUNCTION")
		}
		value := compile.NewScalar(c.Value, b.names)
		return b.leaf(func(r *compile.Run, f *frame) error {
			r.SetStrict(false)
			v, err := value.Eval(r)
			f.returned = &v
			return cmp.Or(err, errReturned)
		}), nil
	case *dialect.DeclareVariables, *dialect.DeclareCondition, *dialect.DeclareHandler:
		return nil, errLateDeclaration
	}
	return b.statement(command)
}

var errLateDeclaration = sqlerr.ErrSyntax.New(
	"You have an error in your SQL syntax: DECLARE must come at the start of BEGIN ... END")

func sequence(steps []step) step {
	return func(r *compile.Run, f *frame) error {
		err := r.Ctx.Err()
		for i := 0; i < len(steps) && err == nil; i++ {
			err = steps[i](r, f)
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

func (b body) block(c *dialect.Block) (step, error) {
	l, err := b.label(c.Label, false)
	handlers := &handlerSet{outer: b.handlers, exit: l.leave}
	var steps []step
	outer, rest, cursors := b.names, c.Body, len(b.visibleCursors)
declarations:
	for ; len(rest) > 0 && err == nil; rest = rest[1:] {
		if err := checkDeclaration(rest[0], c.Body[:len(c.Body)-len(rest)]); err != nil {
			return nil, err
		}
		switch d := rest[0].(type) {
		case *dialect.DeclareVariables:
			var start step
			start, err = b.variables(d, outer.Locals)
			steps = append(steps, start)
		case *dialect.DeclareCondition:
			b.names = new(*b.names)
			b.names.Conditions = &bind.NamedCondition{Name: d.Name, Condition: d.Condition, Outer: b.names.Conditions}
		case *dialect.DeclareHandler:
			err = b.addHandler(handlers, d)
		case *dialect.Cursor:
			if d.Verb != "declare" {
				break declarations
			}
			var q *compile.Query
			q, err = compile.NewQuery(context.Background(), d.Query, b.names)
			b.visibleCursors = append(slices.Clip(b.visibleCursors), declaredCursor{d.Name, b.cursors, q})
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
	return func(r *compile.Run, f *frame) error {
		err := all(r, f)
		for _, d := range b.visibleCursors[cursors:] {
			f.cursors[d.index] = nil
		}
		if errors.Is(err, l.leave) {
			return nil
		}
		return err
	}, err
}

// variables declares variables in a block that began with the locals outer, and returns the step that sets them.
func (b *body) variables(c *dialect.DeclareVariables, outer *bind.Local) (step, error) {
	value := compile.Constant(types.Typed{})
	if c.Default != nil {
		value = compile.NewScalar(c.Default, b.names)
	}
	var slots []bind.Slot
	for _, name := range c.Names {
		for l := b.names.Locals; l != outer; l = l.Outer {
			if l.Slot.Variable.Name == name {
				return nil, sqlerr.ErrSPDupVar.New("Duplicate variable: %s", name)
			}
		}
		slot, err := b.declare(name, c.Type)
		if err != nil {
			return nil, err
		}
		slots = append(slots, slot)
	}
	return b.leaf(func(r *compile.Run, _ *frame) error {
		r.SetStrict(false)
		v, err := value.Eval(r)
		return cmp.Or(err, r.AssignAll(slots, slices.Repeat([]types.Typed{v}, len(slots))))
	}), nil
}

// declarationKind orders the declarations of a block.
type declarationKind int

const (
	variableOrCondition declarationKind = iota
	cursorDeclaration
	handlerOrOther
)

// kindOf returns a declaration's kind, and the name of a condition or cursor.
func kindOf(command dialect.Command) (_ declarationKind, name string) {
	switch c := command.(type) {
	case *dialect.DeclareVariables:
		return variableOrCondition, ""
	case *dialect.DeclareCondition:
		return variableOrCondition, c.Name
	case *dialect.Cursor:
		if c.Verb == "declare" {
			return cursorDeclaration, c.Name
		}
	}
	return handlerOrOther, ""
}

// checkDeclaration checks a declaration against the earlier ones of its block.
func checkDeclaration(command dialect.Command, earlier []dialect.Command) error {
	kind, name := kindOf(command)
	tooLate, duplicate := sqlerr.ErrSPVariableAfterCursor, sqlerr.ErrSPDupCond
	if kind == cursorDeclaration {
		tooLate = sqlerr.ErrSPCursorAfterHandler
		duplicate = sqlerr.ErrSPDupCursor
	}
	for _, other := range earlier {
		switch otherKind, otherName := kindOf(other); {
		case otherKind > kind:
			return tooLate.New("Declare variables and conditions first, then cursors, then handlers")
		case otherKind == kind && name != "" && name == otherName:
			return duplicate.New("Duplicate condition or cursor: %s", name)
		}
	}
	return nil
}
