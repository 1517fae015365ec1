package expr

import (
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Strictly returns e as a strict INSERT, UPDATE or DELETE computes it: reading a number or a date from a text that is
// none raises an error. stored reports whether an expression is simply a table's column.
func Strictly(e *Expr, stored func(*Expr) bool) *Expr {
	if e.Op == Const && e.lossy != nil {
		e = e.lossy
	}
	e = e.MapArgs(func(arg *Expr) *Expr { return Strictly(arg, stored) })
	if e.Op != Cast || !readsText(e) {
		return e
	}
	if text := e.Args[0]; text.Type.Kind == types.Text && e.readsFloat() && stored(text) {
		return e // MySQL finds no fault in a TEXT or BLOB column that it reads as a float
	}
	checked := *e
	checked.checked = true
	return &checked
}

// readsText reports whether a cast reads a number, a date or a time from a string, or a number from JSON.
func readsText(cast *Expr) bool {
	from, to := cast.Args[0].Type, cast.Type
	number := to.IsNumber() && to.Kind != types.Year && to.Kind != types.Bit
	return from.IsString() && (number || to.IsTemporal()) || from.Kind == types.JSON && number
}

func (e *Expr) readsFloat() bool { return e.Type.Class() == types.Float || e.inexact }

// folded returns v as the result of a cast of a constant. If the text has a fault, Strictly can get the cast back.
func folded(cast *Expr, v types.Value) *Expr {
	c, text := cast.constant(v), cast.Args[0]
	if text.lossy != nil || readsText(cast) && !text.Value.IsNull() && cast.checkText(text.Value.Str()) != nil {
		c.lossy = cast
	}
	return c
}

// cast computes e, a Cast, for a value of its argument.
func (e *Expr) cast(v types.Value) (types.Value, error) {
	if e.checked && !v.IsNull() {
		if err := e.checkText(v.Str()); err != nil {
			return types.Value{}, err
		}
	}
	return types.Cast(v, e.Args[0].Type, e.Type), nil
}

// checkText returns MySQL's error for a text that e, a Cast, cannot read whole.
func (e *Expr) checkText(s string) error {
	switch from, to := e.Args[0].Type, e.Type; {
	case from.Kind == types.JSON:
		if _, fault := types.Convert(types.StringValue(s), from, types.Double); fault != types.OK {
			return sqlerr.ErrInvalidJSONValueForCast.New("Invalid JSON value for CAST to a number: %.128s", s)
		}
		return nil
	case to.IsTemporal():
		_, fault := types.ParseText(s, to)
		if fault == types.OK || fault == types.Zero {
			return nil
		}
		if to.Kind == types.Time {
			return truncated("time", s)
		}
		return sqlerr.ErrTruncatedWrongValue.New("Incorrect datetime value: '%.128s'", s)
	case to.IsInteger():
		if !spellsInteger(s) {
			return truncated("INTEGER", s)
		}
		return nil
	}
	_, fault := types.ParseFloat(s)
	switch {
	case fault == types.OK:
		return nil
	case e.readsFloat():
		if strings.Trim(s, blanks) == "" {
			return nil
		}
		return truncated("DOUBLE", s)
	case fault == types.Invalid && !e.Args[0].isLiteral():
		return sqlerr.ErrWrongValueForColumn.New("Incorrect DECIMAL value: '%.128s'", s)
	}
	return truncated("DECIMAL", s)
}

const blanks = " \t\n\v\f\r"

func truncated(kind, s string) error {
	return sqlerr.ErrTruncatedWrongValue.New("Truncated incorrect %s value: '%.128s'", kind, s)
}

// spellsInteger reports whether s is a signed or unsigned BIGINT between blanks.
func spellsInteger(s string) bool {
	s = strings.TrimRight(strings.TrimLeft(s, " \t"), blanks)
	if strings.HasPrefix(s, "-") {
		_, err := strconv.ParseInt(s, 10, 64)
		return err == nil
	}
	_, err := strconv.ParseUint(strings.TrimPrefix(s, "+"), 10, 64)
	return err == nil
}
