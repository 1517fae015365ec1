package compile

import (
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// An argumentTest tells something of an argument, beyond its type.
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

func isNoDate(text types.Value, mode *catalog.SQLMode, strict bool) bool {
	_, fault := types.ParseText(text.Str(), types.Datetime6)
	if fault < types.Zero {
		return fault == types.Truncated && strict
	}
	_, allowed := mode.Leniency.Read(text, types.LongText, types.Datetime6)
	return !allowed
}

// checkDate refuses to compare a date with a written string that is none. MySQL lets an argument pass in a query.
// Go's zero time always does.
func (b *binder) checkDate(e *expr.Expr, t types.Type) error {
	text, strict := e.Value, b.c.Strict
	var refused bool
	if b.isArgument(e) {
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
