package types

import (
	"math"
	"strconv"
	"strings"
)

// AppendText appends v, which is not NULL, as MySQL prints it. A BIT is its bytes.
func AppendText(dst []byte, t Type, v Value) []byte {
	if t.Width > 0 {
		digits := AppendText(nil, t.Plain(), v)
		return append(append(dst, strings.Repeat("0", max(int(t.Width)-len(digits), 0))...), digits...)
	}
	switch t.Kind {
	case JSON:
		return append(dst, PrintJSON(v.s)...)
	case Int, Uint:
		return AppendDecimal(dst, v, 0)
	case Decimal:
		return AppendDecimal(dst, Rescale(v, -int(t.Hidden)), int(t.Scale-t.Hidden))
	case Float32, Float64:
		if t.Decimals > 0 {
			return appendFixed(dst, v.Float(), int(t.Decimals)-1)
		}
		return AppendFloat(dst, v.Float(), t.Kind == Float32)
	case Date:
		return appendDate(dst, v.n)
	case Datetime, Timestamp:
		days, clock := SplitDatetime(t.Zone.Reading(v.n))
		return appendClock(append(appendDate(dst, days), ' '), clock, t.Scale)
	case Time:
		return appendClock(dst, v.n, t.Scale)
	case Year:
		return append2(append2(dst, int(v.n/100)), int(v.n%100))
	case Bit:
		for i := int(t.Bits+7)/8 - 1; i >= 0; i-- {
			dst = append(dst, byte(v.Uint()>>(8*i)))
		}
		return dst
	case Enum, Set:
		return append(dst, t.Label(v)...)
	}
	return append(dst, v.s...)
}

// ToText returns v as MySQL prints it, or "NULL".
func ToText(t Type, v Value) string {
	switch {
	case v.IsNull():
		return "NULL"
	case t.Kind == JSON:
		return PrintJSON(v.s)
	case v.tag == tagBytes:
		return v.s
	case t.IsLabelled():
		return t.Label(v)
	}
	var buf [32]byte
	return string(AppendText(buf[:0], t, v))
}

// TextLength returns the most characters that a value of t prints as.
func (t Type) TextLength() int {
	if t.Width > 0 {
		return max(int(t.Width), t.Plain().TextLength())
	}
	if t.Decimals > 0 {
		return 310 + int(t.Decimals)
	}
	whole, fraction := t.Digits()
	if fraction > 0 {
		fraction++
	}
	switch t.Kind {
	case Null:
		return 0
	case Int, Decimal:
		return 1 + whole + fraction
	case Uint, Year:
		return whole
	case Bit:
		return int(t.Bits+7) / 8
	case Float32, Float64:
		return 23
	case Date, Time:
		return 10 + fraction
	case Datetime, Timestamp:
		return 19 + fraction
	case Enum, Set:
		longest, all := 0, 0
		for _, name := range t.Labels.Names {
			longest, all = max(longest, len(name)), all+len(name)+1
		}
		if t.Kind == Enum {
			return longest
		}
		return max(all-1, 0)
	case Char, Varchar:
		return int(t.Length)
	}
	return 1 << 30
}

// appendFixed appends a float with some decimals. It shows zeros beyond the digits that tell it from its neighbours.
func appendFixed(dst []byte, f float64, decimals int) []byte {
	shortest := strconv.FormatFloat(f, 'f', -1, 64)
	whole, fraction, _ := strings.Cut(shortest, ".")
	if len(fraction) >= decimals {
		return strconv.AppendFloat(dst, f, 'f', decimals, 64)
	}
	return append(dst, whole+"."+fraction+strings.Repeat("0", decimals-len(fraction))...)
}

// ShownFloat returns a float of type t as a client reads it from its text.
func (t *Type) ShownFloat(f float64) float64 {
	if t.Decimals == 0 {
		return f
	}
	f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'f', int(t.Decimals)-1, 64), 64)
	return f
}

// floatWithin spells f in at most width characters, with as many of its digits as fit. Only decimals may be lost.
func floatWithin(f float64, width int) (string, Fault) {
	const mostDigits = 17
	if full := AppendFloat(nil, f, false); len(full) <= width {
		return string(full), OK
	}
	for digits := min(width, mostDigits); digits > 0; digits-- {
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', digits-1, 64), "e")
		rounded, _ := strconv.ParseFloat(mantissa+"e"+exponent, 64)
		power, _ := strconv.Atoi(exponent)
		if digits > 1 {
			mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
		}
		for _, text := range [...]string{strconv.FormatFloat(rounded, 'f', -1, 64),
			mantissa + "e" + strconv.Itoa(power)} {
			if len(text) <= width && rounded != f && strings.Contains(text, "e") && math.Abs(f) >= 1 {
				return text, TooLong
			}
			if len(text) <= width {
				return text, OK
			}
		}
	}
	return string(AppendFloat(nil, f, false)), TooLong
}
