package routine

import (
	"cmp"
	"context"
	"slices"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// declare adds a variable.
func (b *body) declare(name string, d dialect.DataType) (bind.Slot, error) {
	t, _, err := schema.TypeOf(d, name, b.collation)
	slot := bind.Slot{Kind: bind.InLocals, Index: b.locals, Type: t, Variable: dialect.Variable{Name: name}}
	b.names = new(*b.names)
	b.names.Locals = &bind.Local{Slot: slot, Outer: b.names.Locals}
	b.locals++
	return slot, err
}

// declarations brings into scope what the first commands of a block declare. It returns the steps that give the
// variables their first values, and the commands that follow.
func (b *body) declarations(
	commands []dialect.Command, handlers *handlerSet,
) (steps []step, rest []dialect.Command, err error) {
	outer := b.names.Locals
	for i, command := range commands {
		if err := checkDeclaration(command, commands[:i]); err != nil {
			return nil, nil, err
		}
		switch d := command.(type) {
		case *dialect.DeclareVariables:
			var start step
			start, err = b.variables(d, outer)
			steps = append(steps, start)
		case *dialect.DeclareCondition:
			b.names = new(*b.names)
			b.names.Conditions = &bind.NamedCondition{Name: d.Name, Condition: d.Condition, Outer: b.names.Conditions}
		case *dialect.DeclareHandler:
			err = b.addHandler(handlers, d)
		case *dialect.Cursor:
			if d.Verb != "declare" {
				return steps, commands[i:], nil
			}
			err = b.declareCursor(d)
		default:
			return steps, commands[i:], nil
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return steps, nil, nil
}

func (b *body) declareCursor(c *dialect.Cursor) error {
	q, err := compile.NewQuery(context.Background(), c.Query, b.names)
	if err != nil {
		return err
	}
	b.visibleCursors = append(slices.Clip(b.visibleCursors), declaredCursor{c.Name, b.cursors, q})
	b.cursors++
	return nil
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
