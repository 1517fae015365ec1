package routine

import (
	"strings"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// stateLength is the length of a whole SQLSTATE, of which the first two characters are its class.
const stateLength = 5

// Signal compiles SIGNAL and RESIGNAL.
func Signal(c *dialect.Signal, in *bind.Namespace) (compile.Action, error) {
	condition, err := in.Condition(c.Condition)
	if err == nil && len(condition.State) != stateLength && c.Condition != (dialect.Condition{}) {
		err = sqlerr.ErrSignalBadConditionType.New("SIGNAL/RESIGNAL can only use a CONDITION defined with SQLSTATE")
	}
	return func(r *compile.Run) (*compile.Result, error) {
		e := signalled(condition.State)
		if c.Again && (r.Frame == nil || r.Frame.Handling == nil) {
			return nil, sqlerr.ErrResignalWithoutActiveHandler.New("RESIGNAL when handler not active")
		}
		if c.Again {
			e.Message = r.Frame.Handling.Message
			if condition.State == "" {
				e.Code = r.Frame.Handling.Code
				e.State = r.Frame.Handling.State
			}
		}
		if err := setSignalItems(r, e, c, in); err != nil {
			return nil, err
		}
		if strings.HasPrefix(e.State, warningClass) && !c.Again {
			return nil, &compile.MildError{Cause: e}
		}
		return nil, e
	}, err
}

func signalled(state string) *sqlerr.Error {
	number, kind := sqlerr.ErrSignalException, "exception"
	if strings.HasPrefix(state, warningClass) {
		number, kind = sqlerr.ErrSignalWarn, "warning"
	} else if strings.HasPrefix(state, notFoundClass) {
		number, kind = sqlerr.ErrSignalNotFound, "not found"
	}
	return &sqlerr.Error{Code: number, State: state, Message: "Unhandled user-defined " + kind + " condition"}
}

func setSignalItems(r *compile.Run, e *sqlerr.Error, c *dialect.Signal, in *bind.Namespace) error {
	if c.Message != nil {
		v, err := compile.NewScalar(c.Message, in).Eval(r)
		e.Message = v.Text()
		if err != nil {
			return err
		}
		if v.Value.IsNull() {
			return sqlerr.WrongValueForVariable("MESSAGE_TEXT", "NULL", "")
		}
	}
	if c.Number != nil {
		v, err := compile.NewScalar(c.Number, in).Eval(r)
		n, fault := types.Convert(v.Value, v.Type, types.Type{Kind: types.Uint, Bits: 16})
		e.Code = sqlerr.Code(n.Int())
		if err == nil && (fault != types.OK || e.Code == 0) {
			return sqlerr.WrongValueForVariable("MYSQL_ERRNO", v.Text(), "")
		}
		return err
	}
	return nil
}

// GetDiagnostics compiles GET DIAGNOSTICS.
func GetDiagnostics(c *dialect.GetDiagnostics, in *bind.Namespace) (compile.Action, error) {
	slots, err := in.Targets(c.Targets, false)
	return func(r *compile.Run) (*compile.Result, error) {
		conditions := r.Session.Warnings()
		if r.Frame != nil && r.Frame.Handling != nil {
			conditions = []session.Warning{{Level: session.LevelError, Error: r.Frame.Handling}}
		}
		items := map[string]types.Typed{
			"number": session.Int(int64(len(conditions))), "row_count": session.Int(r.Session.Info.RowCount.Load()),
		}
		if len(conditions) > 0 {
			e := conditions[0]
			items["mysql_errno"] = session.Int(int64(e.Code))
			items["message_text"] = session.Text(e.Message)
			items["returned_sqlstate"] = session.Text(e.State)
		}
		for i, item := range c.Items {
			if v, ok := items[item]; ok {
				if err := r.Assign(&slots[i], v); err != nil {
					return nil, err
				}
			}
		}
		return nil, nil
	}, err
}
