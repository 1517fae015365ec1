package compile

import (
	"math"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// wasWritten reports whether an argument is a constant that the statement's template took out of its text.
func (rn *Runner) wasWritten(param int) bool {
	return param < len(rn.Literals) && rn.Literals[param].Kind != dialect.Param
}

func isWritten(rn *Runner, param int, _ types.Value) bool { return rn.wasWritten(param) }

func spellsInteger(_ *Runner, _ int, text types.Value) bool {
	_, err := strconv.ParseInt(strings.TrimSpace(text.Str()), 10, 64)
	return err == nil
}

func spellsNumber(_ *Runner, _ int, text types.Value) bool {
	_, fault := types.ParseFloat(text.Str())
	return fault == types.OK
}

// beginsWithFraction reports whether other text follows a number with a fraction. MySQL may cut, round or keep that.
func beginsWithFraction(_ *Runner, _ int, text types.Value) bool {
	f, fault := types.ParseFloat(text.Str())
	return fault == types.Truncated && f != math.Trunc(f)
}

func spellsDate(_ *Runner, _ int, text types.Value) bool {
	_, _, fault := types.ParseDatetime(text.Str())
	return fault == types.OK
}

func spellsClock(_ *Runner, _ int, text types.Value) bool {
	_, hasClock, _ := types.ParseDatetime(text.Str())
	return hasClock
}

func spellsTime(_ *Runner, _ int, text types.Value) bool {
	_, fault := types.ParseText(text.Str(), time6)
	return fault == types.OK
}

var (
	time6      = types.Type{Kind: types.Time, Scale: 6}
	anyDecimal = types.DecimalOf(types.MaxPrecision, types.MaxScale)
)

// argument returns a parameter as the type that it has in a place.
func (b *binder) argument(e *expr.Expr, p bind.Place) (*expr.Expr, error) {
	t := b.argumentType(e, p)
	switch {
	case t == e.Type || b.assume(int(e.ID), isWritten):
		return e, nil
	case p.Type.Kind == types.Time && e.Type.Kind != types.Null && !b.fitsTime(e, p):
		return nil, sqlerr.Unsupported("an argument beside a TIME that is no time")
	case p.Arithmetic && (p.Fractional || p.Widens) && !b.dividesPlainly(e, p):
		return nil, sqlerr.Unsupported("dividing with an argument that is no number, or of one by a date or a time")
	case t.IsNumber() && e.Type.IsString() && !p.Type.IsTemporal() && b.assume(int(e.ID), beginsWithFraction),
		p.Fractional && p.Type.Kind == types.Year && e.Type.IsString():
		return nil, sqlerr.Unsupported("an argument for a number that only begins with one, or that divides a YEAR")
	case t.Kind == types.Date && p.Arithmetic && p.Type.Kind != types.Date: // its digits, with the decimals of a time
		return expr.NewCast(expr.AsNumber(expr.AsArgumentDate(e, t)), types.DecimalOf(20, 6)), nil
	case t.HasDate():
		return expr.AsArgumentDate(e, t), nil
	}
	return expr.NewCast(e, t), nil
}

// dividesPlainly reports whether the decimals of a quotient with an argument follow from its operands.
func (b *binder) dividesPlainly(e *expr.Expr, p bind.Place) bool {
	if p.Widens && (p.Type.IsTemporal() || p.Type.Kind == types.Year) {
		return false
	}
	return !e.Type.IsString() || p.Type.Class() == types.Float || b.assume(int(e.ID), spellsNumber)
}

// fitsTime reports whether an argument is a time, or in arithmetic a number. MySQL has no one rule for any other.
func (b *binder) fitsTime(e *expr.Expr, p bind.Place) bool {
	from := e.Type
	return b.assume(int(e.ID), func(_ *Runner, _ int, v types.Value) bool {
		if p.Arithmetic && from.IsString() {
			_, notNumber := types.ParseFloat(v.Str())
			_, notTime := types.ParseText(v.Str(), time6)
			return notNumber == types.OK || notTime == types.OK && !strings.Contains(v.Str(), " ")
		}
		_, fault := types.Convert(v, from, time6)
		return fault == types.OK || p.Arithmetic && !v.IsWide()
	})
}

// argumentType returns the type of a place, unless the argument would not fit it: then MySQL prepares the statement
// again for the argument's own type.
func (b *binder) argumentType(e *expr.Expr, p bind.Place) types.Type {
	given, place, isText := e.Type, p.Type, e.Type.IsString()
	spells := func(test argumentTest) bool { return isText && b.assume(int(e.ID), test) }
	mayGainDecimals := given.IsInteger() || given.Kind == types.Null
	switch {
	case place.IsTemporal():
		return b.temporalArgumentType(e, p)
	case place.Class() == types.Float && (!p.AsItSpells || spells(spellsNumber)):
		return types.Double
	case place.IsString() && isText && place.Collation != types.Binary &&
		place.Collation.Charset != given.Collation.Charset &&
		b.argumentFits(int(e.ID), place.Collation):
		return types.TextOf(place.Collation)
	case p.AsItSpells && isText && !spells(spellsNumber):
		return given
	case place.Kind == types.Decimal && p.AsItSpells && b.fitsScale(e, place.Shown().Scale):
		return types.DecimalOf(types.MaxPrecision, int(place.Shown().Scale))
	case place.Kind == types.Decimal && (isText || mayGainDecimals && (p.Widens || p.Type.Scale > 0)):
		return anyDecimal
	case !isText || !place.IsInteger() || place.Kind == types.Bit && !p.Arithmetic:
		return given
	case (place.Kind == types.Year || place.Kind == types.Bit) && !p.Fractional && !p.Widens:
		return types.BigInt
	case spells(spellsInteger):
		return types.BigInt
	case p.Count || p.Fractional || p.Widens || spells(spellsNumber):
		return anyDecimal
	}
	return types.BigInt
}

// fitsScale reports whether an argument is a number that a DECIMAL of this scale holds without rounding.
func (b *binder) fitsScale(e *expr.Expr, scale uint8) bool {
	if !e.Type.IsString() {
		return e.Type.IsInteger() || e.Type.Kind == types.Null
	}
	return b.assume(int(e.ID), func(_ *Runner, _ int, text types.Value) bool {
		_, fraction, _ := strings.Cut(text.Str(), ".")
		return len(fraction) <= int(scale) && !strings.ContainsAny(text.Str(), "eE")
	})
}

func (b *binder) temporalArgumentType(e *expr.Expr, p bind.Place) types.Type {
	spells := func(test argumentTest) bool { return e.Type.IsString() && b.assume(int(e.ID), test) }
	t, test := types.Datetime6, spellsDate
	switch {
	case p.Type.Kind == types.Time:
		t, test = time6, spellsTime
	case (p.Type.Kind == types.Date || p.Arithmetic && spells(spellsDate)) && !spells(spellsClock):
		t = types.Type{Kind: types.Date}
	}
	switch {
	case !p.Arithmetic && !(p.AsItSpells && e.Type.IsString()) || spells(test):
		return t
	case p.AsItSpells:
		return e.Type
	}
	if t.Kind == types.Date && e.Type.Class() != types.Exact && !p.Fractional && !p.Widens {
		return types.BigInt
	}
	number := anyDecimal // with the decimals of a time
	number.Hidden = number.Scale - t.Scale
	return number
}

func (b *binder) argumentFits(param int, c *types.Collation) bool {
	return b.assume(param, func(_ *Runner, _ int, text types.Value) bool {
		if types.IsASCII(text.Str()) {
			return true
		}
		_, whole := c.Charset.Fit(text.Str())
		return whole
	})
}
