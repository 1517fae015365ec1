package routine

import (
	"errors"
	"slices"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

type label struct {
	name           string
	leave, iterate error // a block has no iterate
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

// test returns a function that evaluates a condition, or gives otherwise if there is none.
func (b body) test(e *dialect.Expr, otherwise bool) func(*compile.Run, *frame) (bool, error) {
	if e == nil {
		return func(*compile.Run, *frame) (bool, error) { return otherwise, nil }
	}
	condition := compile.NewCondition(e, b.names)
	return func(r *compile.Run, f *frame) (holds bool, err error) {
		err = evaluate(r, f, func(r *compile.Run, _ *frame) (err error) {
			holds, err = condition.Holds(r)
			return err
		})
		return holds, err
	}
}

func (b body) branch(c *dialect.Branch) (_ step, err error) {
	tests := make([]func(*compile.Run, *frame) (bool, error), len(c.Bodies))
	bodies := make([]step, len(c.Bodies))
	for i := range bodies {
		tests[i] = b.test(c.Conditions[i], true)
		if bodies[i], err = b.list(c.Bodies[i]); err != nil {
			return nil, err
		}
	}
	return func(r *compile.Run, f *frame) error {
		for i, test := range tests {
			holds, err := test(r, f)
			if err != nil {
				return b.handlers.handle(r, f, err)
			}
			if holds {
				return bodies[i](r, f)
			}
		}
		if c.IsCase {
			return b.handlers.handle(r, f, sqlerr.ErrSPCaseNotFound.New("Case not found for CASE statement"))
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
	return func(r *compile.Run, f *frame) error {
		for {
			if holds, err := while(r, f); err != nil || !holds {
				return b.handlers.handle(r, f, err)
			}
			switch err := round(r, f); {
			case errors.Is(err, l.iterate):
				continue
			case errors.Is(err, l.leave):
				return nil
			case err != nil:
				return err
			}
			if holds, err := until(r, f); err != nil || holds {
				return b.handlers.handle(r, f, err)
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
			return func(*compile.Run, *frame) error { return to }, nil
		}
	}
	return nil, sqlerr.ErrSPUnknownLabel.New("LEAVE or ITERATE with no matching label: %s", c.Label)
}
