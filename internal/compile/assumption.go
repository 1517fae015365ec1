package compile

import (
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// An argumentTest tells something of a string argument's text, beyond its type.
type argumentTest func(rn *Runner, param int, text types.Value) bool

// assumption is an argumentTest whose outcome a program counts on.
type assumption struct {
	param   int
	test    argumentTest
	outcome bool
}

// assume tests an argument, and keeps the program for runs in which the outcome is the same.
func (b *binder) assume(param int, test argumentTest) bool {
	outcome := test(b.c.run.runner, param, b.c.Args[param].Value)
	b.program.assumed = append(b.program.assumed, assumption{param, test, outcome})
	return outcome
}

// wasWritten reports whether an argument is a string that the statement's template took out of its text.
func (rn *Runner) wasWritten(param int) bool {
	return param < len(rn.Literals) && rn.Literals[param].Kind == dialect.String
}

func hasOffset(rn *Runner, _ int, text types.Value) bool {
	return types.Localized(text.Str(), rn.Session.Settings.Zone) != text.Str()
}

func (b *binder) spellsInteger(param int) bool {
	return b.assume(param, func(_ *Runner, _ int, text types.Value) bool {
		_, err := strconv.ParseInt(text.Str(), 10, 64)
		return err == nil
	})
}

// spellsDate types an argument as MySQL does beside an INTERVAL. A written string stays one.
func (b *binder) spellsDate(param int) (types.Type, bool) {
	if param >= len(b.c.Args) { // a variable
		return types.Type{}, false
	}
	spells := func(withClock bool) bool {
		return b.assume(param, func(rn *Runner, param int, text types.Value) bool {
			_, hasClock, fault := types.ParseDatetime(text.Str())
			return fault == types.OK && hasClock == withClock && !rn.wasWritten(param)
		})
	}
	if spells(true) {
		return types.Datetime6, true
	}
	return types.Type{Kind: types.Date}, spells(false)
}

func isNoDate(text types.Value, mode *catalog.SQLMode, strict bool) bool {
	switch _, fault := types.ParseText(text.Str(), types.Datetime6); {
	case fault == types.Truncated && strict:
		return true
	case fault < types.Zero:
		return false
	default:
		return mode.NoZeroDate || fault == types.Invalid && !strings.Contains(text.Str(), "-00")
	}
}

// checkDate refuses to compare a date with a written string that is none. MySQL lets an argument pass in a query.
// Go's zero time always does.
func (b *binder) checkDate(e *expr.Expr, t types.Type) error {
	text, strict := e.Value, b.c.Strict
	var refused bool
	if e.Op == expr.Param {
		text = b.c.Args[e.ID].Value
		refused = b.assume(int(e.ID), func(rn *Runner, param int, text types.Value) bool {
			isChecked := rn.wasWritten(param) ||
				strict && !text.IsNull() && !strings.HasPrefix(text.Str(), "0000-00-00")
			return isChecked && isNoDate(text, &rn.Session.Settings.Mode, strict)
		})
	} else {
		refused = isNoDate(text, &b.c.Settings.Mode, strict)
	}
	if !refused {
		return nil
	}
	code, name := sqlerr.ErrWrongValue, "DATETIME"
	if strict {
		code = sqlerr.ErrTruncatedWrongValue
	}
	if t.Kind == types.Date {
		name = "DATE"
	}
	return code.New("Incorrect %s value: '%.128s'", name, text.Str())
}
