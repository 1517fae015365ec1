package types

import (
	"math"
	"math/bits"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/firndb/firn/internal/charset"
	"github.com/firndb/firn/internal/geometry"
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
	case to.Kind == JSON && from.Kind != JSON && from.Collation == nil:
		return StringValue(JSONOf(from, v)), OK
	case from.Kind == JSON:
		return convertJSON(v.s, to)
	case from.IsString() && to.Collation != nil && (from.Collation == Binary) != (to.Collation == Binary):
		text, fault := recode(v.s, from.Collation, to.Collation)
		v, misfit := ParseText(text, to)
		return v, max(fault, misfit)
	case from.IsString() && to.Kind == Bit:
		return ParseText(from.Collation.Charset.Encode(v.s), to)
	case from.Class() == Bytes:
		return ParseText(v.s, to)
	case from.Width > 0 && to.IsString() && to.Kind != Text:
		return Convert(v, from.Plain(), to)
	case from.Kind == Bit && to.IsString() && to.Kind != Text:
		return fitString(ToText(BigUint, v), to)
	case from.Class() == Float && to.IsString() && to.Kind != Text:
		text, fault := floatWithin(v.Float(), int(to.Length))
		v, misfit := fitString(text, to)
		return v, max(fault, misfit)
	case to.Class() == Bytes || from.IsTemporal() && to.IsLabelled() ||
		from.IsLabelled() && (to.IsLabelled() || to.IsTemporal()):
		return ParseText(ToText(from, v), to)
	case from.IsTemporal():
		return convertTemporal(v, from, to)
	case from.Kind == Decimal && to.Kind == Uint && v.Wide().Negative():
		return IntValue(0), OutOfRange
	case from.Class() == Exact:
		return convertExact(v, int(from.Scale), to)
	case to.Class() == Float:
		return fitFloat(v.Float(), to)
	case to.IsTemporal():
		return temporalOfNumber(floatToExact(v.Float(), DecimalOf(MaxPrecision, 6)), to)
	case to.Kind == Bit || to.Kind == Year || to.IsLabelled():
		whole, _ := clamp(floatToExact(math.Trunc(v.Float()), BigInt), BigInt)
		return convertExact(whole, 0, to)
	}
	return convertExact(floatToExact(v.Float(), to), int(to.Scale), to)
}

// recode returns a binary string as the text that it spells under a collation, or a text as its bytes.
func recode(s string, from, to *Collation) (string, Fault) {
	switch {
	case to == Binary && from != nil:
		return from.Charset.Encode(s), OK
	case from != Binary || to.Charset.IsUTF8():
		return s, OK
	}
	unit := to.Charset.Unit()
	text, wellFormed := to.Charset.Decode(strings.Repeat("\x00", (unit-len(s)%unit)%unit) + s)
	if !wellFormed {
		return text, Invalid
	}
	return text, OK
}

func convertJSON(doc string, to Type) (Value, Fault) {
	if to.Kind == JSON {
		return StringValue(doc), OK
	}
	if to.Class() == Bytes || to.IsLabelled() || to.Kind == Bit {
		return ParseText(PrintJSON(doc), to)
	}
	scalar := FromJSON(doc)
	if to.IsTemporal() && scalar.Type.IsNumber() || to.IsNumber() && scalar.Type.IsTemporal() {
		return ParseText("", to)
	}
	return Convert(scalar.Value, scalar.Type, to)
}

func convertTemporal(v Value, from, to Type) (Value, Fault) {
	if from.Zone != 0 && (to.Zone != 0 || to.Kind == Timestamp) { // an instant stays one
		to.Zone = 0
		return fitTemporal(v.n, to)
	}
	if from.Kind == Timestamp && from.Zone == 0 {
		to.Zone = 0
	}
	v.n = from.Zone.Reading(v.n)
	from.Zone = 0
	switch {
	case to.IsTemporal():
		return fitTemporal(moveTemporal(v.n, from, to), to)
	case from.HasDate() && to.Kind == Year:
		days, _ := SplitDatetime(moveTemporal(v.n, from, from))
		year, _, _ := Civil(days)
		return yearOfNumber(IntValue(int64(year)))
	case to.Kind == Bit:
		return convertExact(Rescale(temporalNumber(v, from), -6), 0, to)
	case to.IsInteger() && from.Scale > 0: // half a second carries into the minute
		if from.Kind == Timestamp {
			from.Kind = Datetime
		}
		if rounded, fault := fitTemporal(v.n, Type{Kind: from.Kind}); fault == OK {
			v = rounded
		}
	}
	return convertExact(temporalNumber(v, from), 6, to)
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
		whole, _ := v.Wide().QuoRem(widePow10[scale])
		return labelsOfNumber(WideValue(whole), to)
	case to.Kind == Bit && scale == 0 && !v.IsWide():
		return clamp(UintValue(uint64(v.n)), to)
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
		if fault != Invalid && v == IntValue(0) && len(s) != 4 {
			return IntValue(2000), fault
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
		if _, ok := geometry.Decode(s); !ok {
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
	var all uint64
	for ; len(s) >= 8; s = s[8:] {
		all |= wordAt(s, 0)
	}
	for i := range len(s) {
		all |= uint64(s[i])
	}
	return all&tops == 0
}

// CountCharacters is utf8.RuneCountInString, and quicker for characters of one or two bytes.
func CountCharacters(s string) int {
	count, i, open := 0, 0, uint64(0) // open has the first byte's top bit if that must continue a character
	for ; i+8 <= len(s); i += 8 {
		word := wordAt(s, i)
		leads, follows := word&(word<<1)&tops, word&^(word<<1)&tops
		isShort := word<<2&leads == 0 && (word&(0x1E*ones)+0x7E*ones)&leads == leads
		if !isShort || leads<<8|open != follows {
			break
		}
		count += 8 - bits.OnesCount64(follows)
		open = leads >> 56
	}
	if open != 0 {
		count, i = count-1, i-1
	}
	return count + utf8.RuneCountInString(s[i:])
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
	v, _ = CastWithFault(v, from, to)
	return v
}

// CastWithFault is Cast, and says what was lost.
func CastWithFault(v Value, from, to Type) (Value, Fault) {
	switch {
	case v.IsNull():
		return v, OK
	case to.Kind == Int || to.Kind == Uint:
		return castInteger(v, from, to)
	case to.IsString():
		s, fault := recode(ToText(from, v), from.Collation, to.Collation)
		if to.Collation == Binary {
			return fitString(s, to)
		}
		if len(s) > int(min(to.Length, math.MaxInt32)) {
			if kept := Prefix(s, int(to.Length)); kept != s {
				return StringValue(kept), TooLong
			}
		}
		return StringValue(s), fault
	case to.Kind == Year && from.Class() == Float:
		return CastWithFault(Cast(v, from, BigInt), BigInt, to)
	case to.Kind == Year && from.Kind == JSON:
		n, fault := castInteger(v, from, BigInt)
		year, misfit := CastWithFault(n, BigInt, to)
		return year, max(fault, misfit)
	case to.Kind == Year && from.IsString():
		n := scanNumeral(v.s)
		if n.whole == "" || n.negative {
			return Value{}, Invalid
		}
		year, fault := ParseText(n.whole, to)
		if fault != OK {
			return Value{}, fault
		}
		if n.text != n.whole {
			return year, Truncated
		}
		return year, n.fault
	}
	v, fault := Convert(v, from, to)
	isNoTime := to.Kind == Time && fault == OutOfRange
	if fault >= Zero && !to.IsNumber() || to.Kind == Year && fault >= OutOfRange || isNoTime {
		return Value{}, fault
	}
	return v, fault
}

func castInteger(v Value, from, to Type) (_ Value, fault Fault) {
	switch {
	case from.Kind == JSON:
		scalar := FromJSON(v.s)
		if scalar.Type.IsTemporal() {
			return IntValue(0), Invalid
		}
		return castInteger(scalar.Value, scalar.Type, to)
	case from.Class() == Bytes:
		v, fault = parseInteger(v.s)
	case from.Class() == Float:
		v, fault = Convert(v, from, BigInt)
	case from.Kind == Decimal && to.Kind == Uint && !v.Wide().Negative():
		v, fault = Convert(v, from, BigUint)
	case from.IsLabelled():
	case !from.IsInteger():
		v, fault = Convert(v, from, BigInt)
	}
	if to.Kind == Uint {
		return UintValue(v.Uint()), fault
	}
	return IntValue(int64(v.Uint())), fault
}

// parseInteger reads the signed or unsigned BIGINT at the start of s.
func parseInteger(s string) (Value, Fault) {
	s = strings.TrimLeft(s, " \t")
	if s != "" && s[0] < ' ' { // here MySQL skips no other blanks
		s = ""
	}
	n := scanNumeral(s)
	v, fault := parseExact(n.whole, 0)
	bounds := BigUint
	if n.negative {
		v = WideValue(v.Wide().Neg())
		bounds = BigInt
	}
	v, misfit := clamp(v, bounds)
	if !strings.HasSuffix(n.text, n.whole) || len(n.text) > len(n.whole)+1 {
		fault = max(fault, Truncated)
	}
	return v, max(fault, misfit, n.fault)
}
