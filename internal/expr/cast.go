package expr

import (
	"fmt"
	"strings"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// castStyle has the ways in which an implicit cast departs from CAST.
type castStyle uint8

const (
	inexact castStyle = 1 << iota // to DECIMAL where MySQL reads a float, so that a blank text is no fault
	// for a comparison: what is no date counts as the zero date, and a number may be clamped
	compared
	zeroDate // it takes 0000-00-00 in any mode
	fuzzy    // it takes a month or a day of 0 in any mode
)

// NewCast returns CAST(e AS t).
func NewCast(e *Expr, t types.Type) *Expr { return newCast(e, t, 0) }

// AsDateParts returns e as a t, for a function that needs only some parts of a date, and so takes zeros for the others.
func AsDateParts(e *Expr, t types.Type) *Expr {
	if e.Type.Alike(t) {
		return e
	}
	return newCast(e, t, fuzzy)
}

// AsDateOrZero returns e as a date of type t, which is the zero date if it is none.
func AsDateOrZero(e *Expr, t types.Type) *Expr {
	if e.Type.IsTemporal() {
		return As(e, t)
	}
	return newCast(e, t, compared)
}

// AsArgumentDate returns an argument as a date. A client sends Go's zero time as the zero date.
func AsArgumentDate(e *Expr, t types.Type) *Expr { return newCast(e, t, zeroDate|fuzzy) }

func newCast(e *Expr, t types.Type, style castStyle) *Expr {
	if e.Numeric && t.IsNumber() {
		v, _ := types.ParseText(e.Value.Str(), types.Type{Kind: types.Bit, Bits: 64})
		e = NewConst(v, types.BigUint)
	}
	if e.Type.Kind == types.Time && (t.HasDate() || t.Kind == types.Year) {
		e = today(e)
	}
	cast := &Expr{Op: Cast, Type: t, Args: []*Expr{e}, style: style}
	_, cast.Origin = e.Collation()
	if e.Op == Const {
		if v, err := cast.cast(nil, e.Value); err == nil {
			return cast.constant(v)
		}
	}
	return cast
}

// IsLenientCast reports whether e is a cast that may warn, but never fails.
func (e *Expr) IsLenientCast() bool { return e.Op == Cast && !e.checked }

func (e *Expr) readsFloat() bool { return e.Type.Class() == types.Float || e.style&inexact != 0 }

// mayLose reports whether e, a Cast, gives a Warning for some value.
func (e *Expr) mayLose() bool {
	from, to := e.Args[0].Type, e.Type
	switch {
	case from.Kind == types.Null || preserves(from, to):
		return false
	case to.IsString():
		return int64(to.Length) < int64(from.TextLength())
	case from.Class() == types.Bytes || to.Kind == types.Year:
		return true
	case to.IsTemporal():
		return !from.IsTemporal()
	case to.IsInteger():
		whole, _ := from.Digits()
		return from.Kind == types.Decimal && whole > 18 || from.Class() == types.Float
	}
	return to.Kind == types.Decimal && (from.Class() == types.Float || !contains(to, from))
}

// cast computes e, a Cast, for a value of its argument. The error may be a Warning.
func (e *Expr) cast(env *Env, v types.Value) (types.Value, error) {
	from, to := e.Args[0].Type, e.Type
	if to.IsTemporal() && from.IsString() && types.EndsInOffset(v.Str()) {
		if env == nil {
			return v, ErrNeedsEnv
		}
		v = types.StringValue(types.Localized(v.Str(), env.Zone()))
	}
	result, fault := types.CastWithFault(v, from, to)
	if fault == types.OK {
		return result, nil
	}
	if to.HasDate() && fault >= types.Zero && from.Kind != types.JSON {
		return e.castLooseDate(env, v)
	}
	return result, e.warningFor(fault, v)
}

func (e *Expr) castLooseDate(env *Env, v types.Value) (types.Value, error) {
	if env == nil {
		return types.Value{}, ErrNeedsEnv
	}
	from, allowed := e.Args[0].Type, env.Leniency()
	allowed.Zero = allowed.Zero || e.style&(zeroDate|compared) != 0 || e.style&fuzzy != 0 && from.IsNumber()
	allowed.ZeroParts = allowed.ZeroParts || e.style&(fuzzy|compared) != 0
	if date, ok := allowed.Read(v, from, e.Type); ok {
		return date, nil
	}
	var result types.Value
	if e.style&compared != 0 {
		result = types.IntValue(types.ZeroDate * types.Day)
	}
	return result, NoDate(types.ToText(from, v))
}

func isNumeral(text string) bool {
	_, fault := types.ParseFloat(text)
	return fault == types.OK
}

const blanks = " \t\n\v\f\r"

// warningFor returns MySQL's warning for a fault of e, a Cast, or nil if it has none.
func (e *Expr) warningFor(fault types.Fault, v types.Value) error {
	from, to := e.Args[0].Type, e.Type
	text := types.ToText(from, v)
	switch {
	case to.IsString() && fault == types.TooLong:
		return Truncated(fmt.Sprintf("CHAR(%d)", to.Length), text)
	case to.IsString():
		return Warn(sqlerr.ErrInvalidCharacterString, "Invalid %s character string: '%X'", to.Collation.Charset.Name,
			text)
	case from.Kind == types.JSON && fault != types.OutOfRange:
		return Warn(sqlerr.ErrInvalidJSONValueForCast, "Invalid JSON value for CAST to %s: %.128s", to, text)
	case to.Kind == types.Year && fault == types.Invalid:
		return Warn(sqlerr.ErrWrongValue, "Incorrect YEAR value: '%.128s'", text)
	case to.Kind == types.Year:
		return Truncated("YEAR", text)
	case to.Kind == types.Time:
		return Truncated("time", text)
	case to.HasDate():
		return Truncated("datetime", text)
	case to.IsInteger() && from.Class() == types.Float && e.Args[0].isLiteral():
		return nil
	case to.IsInteger() && (from.IsString() || from.Class() == types.Float):
		return Truncated("INTEGER", text)
	case e.readsFloat() && strings.Trim(text, blanks) == "", e.style&compared != 0 && to.IsNumber() && isNumeral(text):
		return nil
	case e.readsFloat():
		return Truncated("DOUBLE", text)
	case to.Kind == types.Decimal && fault == types.OutOfRange &&
		(from.IsNumber() || from.IsTemporal() || isNumeral(text)):
		return Warn(sqlerr.ErrColumnOutOfRange, "Out of range value for column 'cast(%.128s as %s)' at row 1", text, to)
	case fault == types.Invalid && !e.Args[0].isLiteral():
		return Warn(sqlerr.ErrWrongValueForColumn, "Incorrect DECIMAL value: '%.128s'", text)
	}
	return Truncated("DECIMAL", text)
}
