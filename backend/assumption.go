package backend

import (
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// assumption is what a program counts on of a string argument's text, beyond its type.
type assumption struct {
	param   int
	test    func(s *session, param int, text types.Value) bool
	outcome bool
}

// suits reports whether p's assumptions hold of some arguments.
func (p *program) suits(s *session, args []types.Typed) bool {
	for _, a := range p.assumed {
		if a.test(s, a.param, args[a.param].Value) != a.outcome {
			return false
		}
	}
	return true
}

// assume tests an argument, and keeps the program for runs in which the outcome is the same.
func (b *binder) assume(param int, test func(*session, int, types.Value) bool) bool {
	outcome := test(b.x.session, param, b.x.args[param].Value)
	b.program.assumed = append(b.program.assumed, assumption{param, test, outcome})
	return outcome
}

func (b *binder) spellsInteger(param int) bool {
	return b.assume(param, func(_ *session, _ int, text types.Value) bool {
		_, err := strconv.ParseInt(text.Str(), 10, 64)
		return err == nil
	})
}

// spellsDate types an argument as MySQL does beside an INTERVAL. A written string stays one.
func (b *binder) spellsDate(param int) (types.Type, bool) {
	spells := func(withClock bool) bool {
		return b.assume(param, func(s *session, param int, text types.Value) bool {
			_, hasClock, fault := types.ParseDatetime(text.Str())
			return fault == types.OK && hasClock == withClock && !s.wasWritten(param)
		})
	}
	if param >= len(b.x.args) { // a variable
		return types.Type{}, false
	}
	if spells(true) {
		return types.Datetime6, true
	}
	return types.Type{Kind: types.Date}, spells(false)
}

// wasWritten reports whether an argument is a string that the statement's template took out of its text.
func (s *session) wasWritten(param int) bool {
	return param < len(s.template.Args) && s.template.Args[param].Kind == dialect.String
}

func (s *session) isNoDate(text types.Value, strict bool) bool {
	_, fault := types.ParseText(text.Str(), types.Datetime6)
	return strict && fault == types.Truncated || fault >= types.Zero &&
		(s.settings.mode.noZeroDate || fault == types.Invalid && !strings.Contains(text.Str(), "-00"))
}

// checkDate refuses to compare a date with a written string that is none. MySQL lets an argument pass in a query.
// Go's zero time always does.
func (b *binder) checkDate(e *expr.Expr, t types.Type) error {
	text, strict := e.Value, b.x.strict
	if e.Op == expr.Param {
		text = b.x.args[e.ID].Value
		if !b.assume(int(e.ID), func(s *session, param int, text types.Value) bool {
			return (s.wasWritten(param) || strict && !text.IsNull() && !strings.HasPrefix(text.Str(), "0000-00-00")) &&
				s.isNoDate(text, strict)
		}) {
			return nil
		}
	} else if !b.x.isNoDate(text, strict) {
		return nil
	}
	number := sqlerr.ErrWrongValue
	name := either(t.Kind == types.Date, "DATE", "DATETIME").Str()
	if strict {
		number = sqlerr.ErrTruncatedWrongValue
	}
	return number.New("Incorrect %s value: '%.128s'", name, text.Str())
}
