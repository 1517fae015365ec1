package backend

import (
	"errors"
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// mildError is a condition that a handler may catch, and that is otherwise only a warning.
type mildError struct{ cause *sqlerr.Error }

func (e *mildError) Error() string { return e.cause.Error() }
func (e *mildError) Unwrap() error { return e.cause }

var errNoData = sqlerr.ErrSPFetchNoData.New("No data - zero rows fetched, selected, or processed")

type namedCondition struct {
	name      string
	condition dialect.Condition
	outer     *namedCondition
}

func (in *scope) resolve(c dialect.Condition) (dialect.Condition, error) {
	if c.Name == "" {
		return c, nil
	}
	if in != nil {
		for n := in.conditions; n != nil; n = n.outer {
			if n.name == c.Name {
				return n.condition, nil
			}
		}
	}
	return c, sqlerr.ErrSPCondMismatch.New("Undefined CONDITION: %s", c.Name)
}

// checkDeclaration checks a declaration against the earlier ones of its block.
func checkDeclaration(command dialect.Command, earlier []dialect.Command) error {
	rank := func(command dialect.Command) (_ int, name string) {
		switch c := command.(type) {
		case *dialect.DeclareVariables:
			return 0, ""
		case *dialect.DeclareCondition:
			return 0, c.Name
		case *dialect.Cursor:
			if c.Verb == "declare" {
				return 1, c.Name
			}
		}
		return 2, ""
	}
	own, name := rank(command)
	for _, other := range earlier {
		its, itsName := rank(other)
		if its > own {
			return []sqlerr.Code{sqlerr.ErrSPVariableAfterCursor,
				sqlerr.ErrSPCursorAfterHandler}[own].New(
				"Declare variables and conditions first, then cursors, then handlers")
		}
		if its == own && name != "" && name == itsName {
			return []sqlerr.Code{sqlerr.ErrSPDupCond,
				sqlerr.ErrSPDupCursor}[own].New("Duplicate condition or cursor: %s", name)
		}
	}
	return nil
}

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
		h.condition, err = b.scope.resolve(c.Conditions[i])
		for _, other := range set.handlers {
			if other.condition == h.condition {
				return sqlerr.ErrSPDupHandler.New("Duplicate handler declared in the same block")
			}
		}
		set.handlers = append(set.handlers, h)
	}
	return err
}

// fit says how closely a handler matches an error; 0 is not at all.
func (h *handler) fit(e *sqlerr.Error) int {
	switch c, class := h.condition, e.State[:2]; {
	case c.Number == e.Code:
		return 3
	case c.State == e.State:
		return 2
	case c.State == class, c.State == "sqlexception" && class != "01" && class != "02":
		return 1
	}
	return 0
}

// handle runs the innermost, closest handler for the error of a statement, and returns what is left of the error.
func (set *handlerSet) handle(x *execution, f *frame, err error) error {
	if err == nil || errors.Is(err, errReturned) || x.ctx.Err() != nil {
		return err
	}
	caught := asSQLError(err)
	// Within a statement, a lost deadlock must reach the level that can roll the transaction back.
	for ; set != nil && (caught.Code != sqlerr.ErrDeadlock || x.depth == 0); set = set.outer {
		var best *handler
		for i := range set.handlers {
			if h := &set.handlers[i]; h.fit(caught) > 0 && (best == nil || h.fit(caught) > best.fit(caught)) {
				best = h
			}
		}
		if best != nil {
			before := f.handling
			f.handling = caught
			err := best.body(x, f)
			f.handling = before
			if err == nil && best.exit {
				return set.exit
			}
			return err
		}
	}
	if _, mild := errors.AsType[*mildError](err); mild {
		x.warn("Warning", caught)
		return nil
	}
	return err
}

func compileSignal(c *dialect.Signal, in *scope) (action, error) {
	condition, err := in.resolve(c.Condition)
	if err == nil && len(condition.State) != 5 && c.Condition != (dialect.Condition{}) {
		err = sqlerr.ErrSignalBadConditionType.New("SIGNAL/RESIGNAL can only use a CONDITION defined with SQLSTATE")
	}
	return func(x *execution) (*outcome, error) {
		e := signalled(condition.State)
		if c.Again && (x.frame == nil || x.frame.handling == nil) {
			return nil, sqlerr.ErrResignalWithoutActiveHandler.New("RESIGNAL when handler not active")
		}
		if c.Again {
			e.Message = x.frame.handling.Message
			if condition.State == "" {
				e.Code = x.frame.handling.Code
				e.State = x.frame.handling.State
			}
		}
		if err := x.setSignalItems(e, c, in); err != nil {
			return nil, err
		}
		if strings.HasPrefix(e.State, "01") && !c.Again {
			return nil, &mildError{e}
		}
		return nil, e
	}, err
}

func signalled(state string) *sqlerr.Error {
	number, kind := sqlerr.ErrSignalException, "exception"
	if strings.HasPrefix(state, "01") {
		number, kind = sqlerr.ErrSignalWarn, "warning"
	} else if strings.HasPrefix(state, "02") {
		number, kind = sqlerr.ErrSignalNotFound, "not found"
	}
	return &sqlerr.Error{Code: number, State: state, Message: "Unhandled user-defined " + kind + " condition"}
}

func (x *execution) setSignalItems(e *sqlerr.Error, c *dialect.Signal, in *scope) error {
	if c.Message != nil {
		v, err := newScalar(c.Message, in).eval(x)
		e.Message = v.Text()
		if err != nil {
			return err
		}
		if v.Value.IsNull() {
			return wrongValue("MESSAGE_TEXT", "NULL", "")
		}
	}
	if c.Number != nil {
		v, err := newScalar(c.Number, in).eval(x)
		n, fault := types.Convert(v.Value, v.Type, types.Type{Kind: types.Uint, Bits: 16})
		e.Code = sqlerr.Code(n.Int())
		if err == nil && (fault != types.OK || e.Code == 0) {
			return wrongValue("MYSQL_ERRNO", v.Text(), "")
		}
		return err
	}
	return nil
}

func compileDiagnostics(c *dialect.GetDiagnostics, in *scope) (action, error) {
	places, err := in.assignables(c.Targets, false)
	return func(x *execution) (*outcome, error) {
		conditions := x.copyWarnings()
		if x.frame != nil && x.frame.handling != nil {
			conditions = []warning{{"Error", x.frame.handling}}
		}
		items := map[string]types.Typed{
			"number": intValue(int64(len(conditions))), "row_count": intValue(x.stock.info.RowCount.Load()),
		}
		if len(conditions) > 0 {
			e := conditions[0]
			items["mysql_errno"], items["message_text"], items["returned_sqlstate"] = intValue(int64(e.Code)),
				textValue(e.Message), textValue(e.State)
		}
		for i, item := range c.Items {
			if v, ok := items[item]; ok {
				if err := x.assign(&places[i], v); err != nil {
					return nil, err
				}
			}
		}
		return nil, nil
	}, err
}
