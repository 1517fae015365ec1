package routine

import (
	"errors"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
)

// handlerSet is the handlers of one block.
type handlerSet struct {
	handlers []handler
	exit     error
	outer    *handlerSet
}

type handler struct {
	condition dialect.Condition
	exit      bool
	body      step
}

// addHandler compiles a handler. Its body is outside its own block's handlers, and sees no label.
func (b body) addHandler(set *handlerSet, c *dialect.DeclareHandler) error {
	b.labels = nil
	run, err := b.compile(c.Body)
	for i := 0; i < len(c.Conditions) && err == nil; i++ {
		h := handler{exit: c.Exit, body: run}
		h.condition, err = b.names.Condition(c.Conditions[i])
		for _, other := range set.handlers {
			if other.condition == h.condition {
				return sqlerr.ErrSPDupHandler.New("Duplicate handler declared in the same block")
			}
		}
		set.handlers = append(set.handlers, h)
	}
	return err
}

// closeness says how well a handler's condition matches an error.
type closeness int

const (
	noMatch closeness = iota
	matchesClass
	matchesState
	matchesNumber
)

// The classes of SQLSTATE that are no SQLEXCEPTION.
const (
	warningClass  = "01"
	notFoundClass = "02"
)

func (h *handler) match(e *sqlerr.Error) closeness {
	c, class := h.condition, e.State[:2]
	isException := class != warningClass && class != notFoundClass
	switch {
	case c.Number == e.Code:
		return matchesNumber
	case c.State == e.State:
		return matchesState
	case c.State == class, c.State == "sqlexception" && isException:
		return matchesClass
	}
	return noMatch
}

// closest returns the handler of this block that matches an error best, or nil.
func (set *handlerSet) closest(e *sqlerr.Error) (best *handler) {
	closest := noMatch
	for i := range set.handlers {
		if match := set.handlers[i].match(e); match > closest {
			best, closest = &set.handlers[i], match
		}
	}
	return best
}

// handle runs the innermost, closest handler for the error of a statement, and returns what is left of the error.
func (set *handlerSet) handle(r *compile.Run, f *frame, err error) error {
	if err == nil || errors.Is(err, errReturned) || r.Ctx.Err() != nil {
		return err
	}
	caught := session.AsSQLError(err)
	// Within a statement, a lost deadlock must reach the level that can roll the transaction back.
	mustRollBack := caught.Code == sqlerr.ErrDeadlock && r.Session.InStatement()
	for ; set != nil && !mustRollBack; set = set.outer {
		if best := set.closest(caught); best != nil {
			before := f.Handling
			f.Handling = caught
			err := best.body(r, f)
			f.Handling = before
			if err == nil && best.exit {
				return set.exit
			}
			return err
		}
	}
	if _, mild := errors.AsType[*compile.MildError](err); mild {
		r.Session.Warn(session.LevelWarning, caught)
		return nil
	}
	return err
}
