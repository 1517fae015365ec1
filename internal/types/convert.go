package types

import (
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/firndb/firn/internal/charset"
)

// Assign converts v for a column of type to, as strict mode does. Rows count from 1.
func Assign(v Value, from, to Type, column string, row int64) (Value, error) {
	converted, fault := Convert(v, from, to)
	if fault != OK {
		return converted, fault.Error(to, ToText(from, v), column, row)
	}
	return converted, nil
}

// Convert converts v for a column of type to. With a fault, the value is the one that a lenient mode stores.
func Convert(v Value, from, to Type) (Value, Fault) {
	switch {
	case v.IsNull() || from == to && from.Class() != Bytes:
		return v, OK
	case to.Kind == JSON && from.Kind != JSON && !from.IsString():
		return StringValue(JSONOf(from, v)), OK
	case from.Kind == JSON && to.Kind == JSON:
		return v, OK
	case from.Kind == JSON && to.Class() != Bytes:
		return ParseText(jsonScalar(v.s), to)
	case from.Class() == Bytes:
		return ParseText(v.s, to)
	case from.Kind == Bit && to.IsString():
		return fitString(ToText(from, v), to)
	case to.Class() == Bytes || from.IsLabelled() && (to.IsLabelled() || to.IsTemporal()):
		return ParseText(ToText(from, v), to)
	case from.IsTemporal() && to.IsTemporal():
		return fitTemporal(moveTemporal(v.n, from, to), to)
	case from.HasDate() && to.Kind == Year:
		days, _ := SplitDatetime(moveTemporal(v.n, from, from))
		year, _, _ := Civil(days)
		return yearOfNumber(IntValue(int64(year)))
	case from.IsTemporal():
		return convertExact(temporalNumber(v, from), 6, to)
	case from.Class() == Exact:
		return convertExact(v, int(from.Scale), to)
	case to.Class() == Float:
		return fitFloat(v.Float(), to)
	case to.IsTemporal():
		return temporalOfNumber(floatToExact(v.Float(), DecimalOf(MaxPrecision, 6)), to)
	}
	return convertExact(floatToExact(v.Float(), to), int(to.Scale), to)
}

// moveTemporal returns a value of from in microseconds: since midnight if to is TIME, else since 1970.
func moveTemporal(n int64, from, to Type) int64 {
	if from.Kind == Date {
		n *= Day
	}
	if from.Kind == Time && to.Kind != Time {
		today, _ := SplitDatetime(DatetimeOf(time.Now()))
		n += today * Day
	} else if from.Kind != Time && to.Kind == Time {
		_, n = SplitDatetime(n)
	}
	return n
}

func convertExact(v Value, scale int, to Type) (Value, Fault) {
	switch {
	case to.Class() == Float:
		return fitFloat(ExactToFloat(v, scale), to)
	case to.IsTemporal():
		return temporalOfNumber(Rescale(v, 6-scale), to)
	case to.Kind == Year:
		return yearOfNumber(Rescale(v, -scale))
	case to.IsLabelled():
		return labelsOfNumber(Rescale(v, -scale), to)
	case to.Kind == Null:
		return Value{}, Invalid
	}
	return clamp(Rescale(v, int(to.Scale)-scale), to)
}

func fitFloat(f float64, to Type) (Value, Fault) {
	if to.Kind == Float64 {
		return FloatValue(f), OK
	}
	if math.Abs(f) > math.MaxFloat32 {
		return FloatValue(math.Copysign(math.MaxFloat32, f)), OutOfRange
	}
	return FloatValue(float64(float32(f))), OK
}

// ParseText is Convert for a string. A Bytes result may share s's memory.
func ParseText(s string, to Type) (Value, Fault) {
	switch to.Kind {
	case Int, Uint, Decimal:
		v, fault := parseExact(s, int(to.Scale))
		v, misfit := clamp(v, to)
		return v, max(fault, misfit)
	case Float32, Float64:
		f, fault := ParseFloat(s)
		v, misfit := fitFloat(f, to)
		return v, max(fault, misfit)
	case Date, Datetime, Timestamp, Time:
		return parseTemporal(s, to)
	case Year:
		v, fault := parseExact(s, 0)
		if fault == OK && v == IntValue(0) && len(trimSpace(s)) != 4 {
			return IntValue(2000), OK
		}
		v, misfit := yearOfNumber(v)
		return v, max(fault, misfit)
	case Bit:
		var w Wide
		for _, b := range []byte(s) {
			w = Wide{w[0]<<8 | uint64(b), w[1] | w[0]>>56}
		}
		return clamp(WideValue(w), to)
	case Enum, Set:
		return parseLabels(s, to)
	case JSON:
		return parseJSON(s)
	case Geometry:
		if _, err := ToGo(to, StringValue(s)); err != nil {
			return Value{}, Invalid
		}
		return StringValue(s), OK
	case Vector:
		if len(s)%4 != 0 {
			return Value{}, Invalid
		}
		if len(s) > 4*int(to.Length) {
			return Value{}, TooLong
		}
		return StringValue(s), OK
	case Null:
		return Value{}, Invalid
	}
	return fitString(s, to)
}

// Prefix returns the first n characters of s.
func Prefix(s string, n int) string {
	for i := range s {
		n--
		if n < 0 {
			return s[:i]
		}
	}
	return s
}

// IsASCII reports whether s has no byte above 127.
func IsASCII(s string) bool {
	var all byte
	for ; len(s) >= 8; s = s[8:] {
		all |= s[0] | s[1] | s[2] | s[3] | s[4] | s[5] | s[6] | s[7]
	}
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}

func fitString(s string, to Type) (Value, Fault) {
	fault, limit := OK, int(min(to.Length, math.MaxInt32))
	if to.Collation == Binary {
		if len(s) > limit {
			s, fault = s[:limit], TooLong
		} else if to.Kind == Char {
			s += strings.Repeat("\x00", limit-len(s))
		}
		return StringValue(s), fault
	}
	if !IsASCII(s) {
		s, fault = fitCharset(s, to.Collation.Charset)
	}
	if len(s) > limit {
		kept := Prefix(s, limit)
		if to.Kind == Text {
			kept = strings.ToValidUTF8(s[:limit], "")
		}
		if strings.TrimLeft(s[len(kept):], " ") != "" {
			fault = max(fault, TooLong)
		}
		s = kept
	}
	if to.Kind == Char {
		s = strings.TrimRight(s, " ")
	}
	return StringValue(s), fault
}

// fitCharset replaces what a character set cannot hold by question marks. Text is held as UTF-8 in all of them.
func fitCharset(s string, set *charset.Set) (string, Fault) {
	s, wellFormed := Default.Charset.Decode(s) // MySQL keeps what comes before the first bad byte
	s, whole := set.Fit(s)
	if !wellFormed || !whole {
		return s, Invalid
	}
	return s, OK
}

// Cast converts v as CAST does, and as an operator does with its operands: nothing is an error,
// integers wrap between signed and unsigned, and what is no date is NULL.
func Cast(v Value, from, to Type) Value {
	switch {
	case v.IsNull():
		return v
	case to.Kind == Int || to.Kind == Uint:
		return castInteger(v, from, to)
	case to.IsString():
		s := ToText(from, v)
		if to.Collation != Binary {
			return StringValue(Prefix(s, int(min(to.Length, math.MaxInt32))))
		}
		v, _ = fitString(s, to)
		return v
	}
	v, fault := Convert(v, from, to)
	if fault >= Zero && !to.IsNumber() || to.Kind == Year && fault >= OutOfRange {
		return Value{}
	}
	return v
}

func castInteger(v Value, from, to Type) Value {
	switch {
	case from.Class() == Bytes:
		s := v.s
		if from.Kind == JSON {
			return castInteger(Cast(v, from, DecimalOf(MaxPrecision, 0)), DecimalOf(MaxPrecision, 0), to)
		}
		s = strings.TrimLeft(s, " \t")
		if s != "" && s[0] < ' ' { // here MySQL skips no other blanks
			s = ""
		}
		n := scanNumeral(s)
		v, _ = parseExact(n.whole, 0)
		if n.negative {
			v, _ = clamp(WideValue(v.Wide().Neg()), BigInt)
		} else {
			v, _ = clamp(v, BigUint)
		}
	case from.Class() == Float:
		v, _ = Convert(v, from, BigInt)
	case !from.IsInteger():
		v, _ = Convert(v, from, DecimalOf(MaxPrecision, 0))
		if to.Kind == Int || v.Wide().Negative() {
			v, _ = clamp(v, BigInt)
		} else {
			v, _ = clamp(v, BigUint)
		}
	}
	if to.Kind == Uint {
		return UintValue(v.Uint())
	}
	return IntValue(int64(v.Uint()))
}
