package expr

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/firndb/firn/internal/types"
)

func isTextual(t types.Type) bool { return t.Class() == types.Bytes || t.IsLabelled() }

// IsExactNumber reports whether t is an integer or a DECIMAL.
func IsExactNumber(t types.Type) bool { return t.IsInteger() || t.Kind == types.Decimal }

// decimalType returns a DECIMAL that shows some of its fractional digits, and carries more.
func decimalType(whole, shown, carried int) types.Type {
	t := types.DecimalOf(whole+min(shown, types.MaxScale), shown)
	t.Hidden = uint8(max(min(carried, types.MaxScale)-int(t.Scale), 0))
	t.Scale += t.Hidden
	return t
}

// mergeExact returns a type that holds the values of two exact numeric types.
func mergeExact(a, b types.Type) types.Type {
	if a.IsInteger() && b.IsInteger() {
		bits := func(t types.Type) uint8 {
			if t.Kind == types.Year || t.Kind == types.Bit {
				return 64
			}
			return t.Bits
		}
		if a.IsUnsigned() && b.IsUnsigned() {
			return types.Type{Kind: types.Uint, Bits: max(bits(a), bits(b))}
		}
		if a.IsUnsigned() == b.IsUnsigned() {
			return types.Type{Kind: types.Int, Bits: max(a.Bits, b.Bits)}
		}
		if !(a.IsUnsigned() && a.Bits == 64 || b.IsUnsigned() && b.Bits == 64) {
			return types.BigInt
		}
	}
	wholeA, carriedA := a.Digits()
	wholeB, carriedB := b.Digits()
	return decimalType(max(wholeA, wholeB), int(max(a.Shown().Scale, b.Shown().Scale)), max(carriedA, carriedB))
}

// mergeFloat returns the type in which a floating-point number meets another number.
func mergeFloat(a, b types.Type) types.Type {
	fitsFloat := func(t types.Type) bool {
		return t.Kind == types.Float32 || t.IsInteger() && t.Bits < 32 && t.Kind != types.Bit
	}
	t := floatResult(a, b, 0)
	isBigAfterFloat := a.Kind == types.Float32 && b.Bits == 64 && b.Kind != types.Bit // MySQL's table is not symmetric
	if fitsFloat(a) && fitsFloat(b) || isBigAfterFloat {
		t.Kind = types.Float32
	}
	return t
}

// floatResult returns a DOUBLE. If both types have fixed decimals, it has the greater number of them, and some more.
func floatResult(a, b types.Type, more int) types.Type {
	x, fixedA := a.FixedDecimals()
	y, fixedB := b.FixedDecimals()
	if fixedA && fixedB {
		return types.Double.WithDecimals(max(x, y) + more)
	}
	return types.Double
}

func isFloat32(e *Expr) bool { return e.Type.Kind == types.Float32 }

// CommonType returns the type of a result that may be any of args, as in CASE or UNION.
func CommonType(operation string, args ...*Expr) (types.Type, error) {
	var t types.Type
	length := 0
	for _, arg := range args {
		u := arg.Type.Plain()
		if u == types.Bool && arg.Origin == Literal && slices.ContainsFunc(args, isFloat32) { // TRUE is a BIGINT
			u = types.BigInt
		}
		length = max(length, arg.Type.TextLength())
		if u.Kind == types.Bit {
			length = max(length, types.BigUint.TextLength())
		}
		switch {
		case u.Kind == types.Null || t == u && !u.IsLabelled():
		case t.Kind == types.Null && !u.IsLabelled():
			t = u
		case IsExactNumber(t) && IsExactNumber(u):
			t = mergeExact(t, u)
		case t.IsNumber() && u.IsNumber():
			t = mergeFloat(t, u)
		case t.IsTemporal() && u.IsTemporal():
			t.Scale = max(t.Scale, u.Scale)
			if t.Zone != u.Zone {
				t.Kind, t.Zone = types.Datetime, 0
			} else if t.Kind != u.Kind {
				t.Kind = types.Datetime
			}
		default:
			t = types.LongText
		}
	}
	if !t.IsString() {
		return t, nil
	}
	c, err := CommonCollation(operation, args...)
	if c == types.Binary {
		length *= utf8.UTFMax
	}
	return types.VarcharOf(length, c), err
}

// numberType returns the type that e has in arithmetic.
func (e *Expr) numberType() types.Type {
	switch t := e.Type; {
	case e.Numeric:
		return types.BigUint
	case t.IsNumber():
		return t.Plain()
	case t.IsTemporal() && t.Scale == 0:
		return types.BigInt
	case t.IsTemporal():
		whole, fraction := t.Digits()
		return types.DecimalOf(whole+fraction, fraction)
	}
	return types.Double
}

// AsNumber returns e as an integer, decimal or floating-point number.
func AsNumber(e *Expr) *Expr { return As(e, e.numberType()) }

// AsDouble returns e as a floating-point number.
func AsDouble(e *Expr) *Expr { return As(e, types.Double) }

// AsText returns e as a string under c.
func AsText(e *Expr, c *types.Collation) *Expr {
	if c == types.Binary {
		return As(e, types.LongBlob)
	}
	return As(e, types.VarcharOf(e.Type.TextLength(), c))
}

// AsString returns e as a string under its own collation.
func AsString(e *Expr) *Expr {
	c, _ := e.Collation()
	return AsText(e, c)
}

// AsCondition returns e as a condition.
func AsCondition(e *Expr) *Expr {
	if e.Type.Kind == types.Int || e.Type.Kind == types.Null {
		return e
	}
	if e.Type.Kind == types.JSON {
		return Compared(NotEqual, e, ToJSON(NewInt(0)))
	}
	e = AsNumber(e)
	return Compared(NotEqual, e, As(False, e.Type))
}

// As returns e where a value of t is needed: e itself if its values already mean the same as t's.
func As(e *Expr, t types.Type) *Expr {
	if e.Type.Alike(t) && (!t.IsNumber() || !e.Numeric) {
		return e
	}
	return Retype(e, t)
}

// Retype returns e with exactly the type t, which holds its values.
func Retype(e *Expr, t types.Type) *Expr {
	if e.Type == t {
		return e
	}
	return NewCast(e, t)
}

// preserves reports whether casting from one type to another keeps each value's bits.
func preserves(from, to types.Type) bool {
	switch {
	case from.Bare() == to.Bare() && !to.IsString():
		return from.Alike(to)
	case from.IsString() && to.IsString() && recodes(from.Collation, to.Collation):
		return false
	case from.IsString() && to.IsString():
		isLongEnough := to.Kind == types.Text || to.Collation != types.Binary && int(to.Length) >= from.TextLength()
		return to.Kind != types.Char && isLongEnough
	case !from.Alike(to):
		return false
	case IsExactNumber(to):
		return contains(to, from)
	}
	return to.Kind == types.Float64 || to.IsTemporal() && to.Kind != types.Timestamp && to.Scale >= from.Scale
}

// recodes reports whether a string has other bytes under one collation than under another.
func recodes(a, b *types.Collation) bool {
	return a == types.Binary && !b.Charset.IsUTF8() || b == types.Binary && !a.Charset.IsUTF8()
}

// Encoded returns e with the bytes that it has in its character set, if it is text.
func Encoded(e *Expr) *Expr {
	if e.Type.IsString() && !e.Type.Collation.Charset.IsUTF8() {
		return NewCast(e, types.LongBlob)
	}
	return e
}

// contains reports whether an exact numeric type has room for the whole digits of another.
func contains(outer, inner types.Type) bool {
	if outer.Kind == types.Decimal {
		room, _ := outer.Digits()
		need, _ := inner.Digits()
		return room >= need
	}
	if outer.Kind == types.Year || inner.Kind == types.Decimal {
		return false
	}
	if inner.Kind == types.Year {
		return outer.Bits >= 16
	}
	return outer.IsUnsigned() == inner.IsUnsigned() && outer.Bits >= inner.Bits ||
		inner.IsUnsigned() && outer.Bits > inner.Bits
}

// ToJSON returns e as a JSON value. A string becomes a JSON string, and a condition true or false.
func ToJSON(e *Expr) *Expr {
	from := e.Type
	if from.Kind == types.JSON {
		return e
	}
	if e.IsTruth() {
		return NewCall(&Function{Name: "to_json_boolean", Row: Infallible(func(a []types.Value) types.Value {
			return types.StringValue(strconv.FormatBool(holds(a[0])))
		})}, jsonType, e)
	}
	return NewCall(&Function{Name: "to_json", Row: Infallible(func(a []types.Value) types.Value {
		return types.StringValue(types.JSONOf(from, a[0]))
	})}, jsonType, e)
}

// today returns a TIME as a time of the statement's day.
func today(clock *Expr) *Expr {
	row := func(env *Env, v []types.Value) (types.Value, error) {
		days, _ := types.SplitDatetime(types.DatetimeOf(env.Ctx.QueryTime().In(env.Zone())))
		return types.IntValue(days*types.Day + v[0].Int()), nil
	}
	t := types.Type{Kind: types.Datetime, Scale: clock.Type.Scale}
	return NewCall(&Function{Name: "today", Volatility: Stable, Row: row}, t, clock)
}

// AllAs returns each of args As t.
func AllAs(args []*Expr, t types.Type) []*Expr {
	cast := make([]*Expr, len(args))
	for i, arg := range args {
		cast[i] = As(arg, t)
	}
	return cast
}

// AsStored is As for a value that goes through a column of type t, as those of a UNION do.
func AsStored(e *Expr, t types.Type) *Expr {
	from := e.Type
	switch {
	case from.Width > 0 && t.IsString():
		e = Retype(e, from.Plain())
	case from.Kind == types.Bit && t.Kind == types.Varchar:
		e = NewCast(e, types.BigUint)
	case from.Class() == types.Float && t.Kind == types.Text:
		e = NewCast(e, types.Double)
	case from.Class() == types.Float && t.IsString():
		return NewCall(&Function{Name: "to_varchar", Row: Infallible(func(v []types.Value) types.Value {
			text, _ := types.Convert(v[0], from, t)
			return text
		})}, t, e)
	}
	return As(e, t)
}
