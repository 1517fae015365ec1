package types

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
	"strings"
)

func isDigit(c byte) bool { return c-'0' <= 9 }

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

func trimSpace(s string) string {
	for len(s) > 0 && isSpace(s[0]) {
		s = s[1:]
	}
	for len(s) > 0 && isSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

func leadingDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

// numeral is the number at the start of some text.
type numeral struct {
	text            string // all of it
	negative        bool
	whole, fraction string
	exponent        int
	fault           Fault // Invalid if there is no number, Truncated if other text follows
}

func scanNumeral(s string) (n numeral) {
	s = trimSpace(s)
	rest := s
	if rest != "" && (rest[0] == '-' || rest[0] == '+') {
		n.negative, rest = rest[0] == '-', rest[1:]
	}
	n.whole, rest = leadingDigits(rest)
	if rest != "" && rest[0] == '.' {
		n.fraction, rest = leadingDigits(rest[1:])
	}
	if n.whole == "" && n.fraction == "" {
		return numeral{text: "0", fault: Invalid}
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' {
		signed := 1
		if rest[1] == '-' || rest[1] == '+' {
			signed++
		}
		if digits, after := leadingDigits(rest[signed:]); digits != "" {
			e, _ := strconv.ParseInt(rest[1:signed+len(digits)], 10, 20) // out of range gives the nearest bound
			n.exponent, rest = int(e), after
		}
	}
	n.text = s[:len(s)-len(rest)]
	if rest != "" {
		n.fault = Truncated
	}
	return n
}

// ParseFloat reads the number at the start of s, as MySQL does where it needs a number and has text.
func ParseFloat(s string) (float64, Fault) {
	n := scanNumeral(s)
	f, _ := strconv.ParseFloat(n.text, 64) // the syntax is known to be right
	if math.IsInf(f, 0) {
		return math.Copysign(math.MaxFloat64, f), OutOfRange
	}
	return f, n.fault
}

// parsePlain reads [-]digits[.digits] that fit in an int64 at the scale without rounding: nearly all input.
func parsePlain(s string, scale int) (n int64, ok bool) {
	negative := s != "" && s[0] == '-'
	if negative {
		s = s[1:]
	}
	if s == "" || len(s)+scale > 19 || scale > 18 || s == "." {
		return 0, false
	}
	point, digits := false, uint64(0) // 19 digits fit
	for i := range len(s) {
		switch c := s[i]; {
		case isDigit(c):
			digits = 10*digits + uint64(c-'0')
		case c != '.' || point || len(s)-i-1 > scale:
			return 0, false
		default:
			point = true
			scale -= len(s) - i - 1
		}
	}
	digits *= uint64(Pow10[scale])
	n = int64(digits)
	if negative {
		n = -n
	}
	return n, digits <= math.MaxInt64
}

// PlainParser is a shortcut of ParseText for many texts of one type: those that are plain numbers within its range.
type PlainParser struct {
	isExact bool
	scale   int
	lo, hi  int64
}

// NewPlainParser returns the parser of a type. Unless that is an integer or a decimal, it takes no text.
func NewPlainParser(t Type) PlainParser {
	if t.Kind != Int && t.Kind != Uint && t.Kind != Decimal {
		return PlainParser{}
	}
	lo, hi := t.IntBounds()
	return PlainParser{true, int(t.Scale), lo, hi}
}

// Parse returns the unscaled value that ParseText would, if it takes the text.
func (p *PlainParser) Parse(s string) (n int64, ok bool) {
	if p.isExact {
		n, ok = parsePlain(s, p.scale)
	}
	return n, ok && n >= p.lo && n <= p.hi
}

// parseExact reads the number at the start of s, rounded to scale digits. One too large for a Wide comes back as 10^76.
func parseExact(s string, scale int) (Value, Fault) {
	if n, ok := parsePlain(s, scale); ok {
		return IntValue(n), OK
	}
	n := scanNumeral(s)
	digits := strings.TrimLeft(n.whole+n.fraction, "0")
	keep := len(digits) - len(n.fraction) + n.exponent + scale
	if digits == "" || keep < 0 {
		return IntValue(0), n.fault
	}
	if keep >= WideDigits {
		return WideValue(widePow10[WideDigits].negIf(n.negative)), n.fault
	}
	var w Wide
	for i := range keep {
		w, _ = w.Mul(Wide{10})
		if i < len(digits) {
			w = w.Add(Wide{uint64(digits[i] - '0')})
		}
	}
	if keep < len(digits) && digits[keep] >= '5' {
		w = w.Add(Wide{1})
	}
	return WideValue(w.negIf(n.negative)), n.fault
}

// ParseDecimal reads a decimal literal and gives it the narrowest type that holds it.
func ParseDecimal(s string) (Value, Type, Fault) {
	n := scanNumeral(s)
	scale := min(max(len(n.fraction)-n.exponent, 0), MaxScale)
	whole := max(len(strings.TrimLeft(n.whole, "0"))+n.exponent, 1)
	t := DecimalOf(whole+scale, max(min(scale, MaxPrecision-whole), 0))
	v, fault := ParseText(s, t)
	return v, t, fault
}

// ExactToFloat returns the double nearest to v / 10^scale.
func ExactToFloat(v Value, scale int) float64 {
	dividesExactly := scale < len(Pow10) && v.n < 1<<53 && v.n > -1<<53 // both are doubles as they stand
	if !v.IsWide() && (scale == 0 || dividesExactly) {
		return float64(v.n) / float64(Pow10[scale])
	}
	var buf [48]byte
	f, _ := strconv.ParseFloat(string(AppendDecimal(buf[:0], v, scale)), 64)
	return f
}

// floatToExact rounds f to scale digits: a whole number half to even, a decimal by its shortest digits.
func floatToExact(f float64, to Type) Value {
	if to.Kind == Decimal {
		v, _ := parseExact(strconv.FormatFloat(f, 'e', -1, 64), int(to.Scale))
		return v
	}
	f = math.RoundToEven(f)
	if math.Abs(f) < 1<<63 {
		return IntValue(int64(f))
	}
	n, _ := big.NewFloat(max(min(f, 1e70), -1e70)).Int(nil)
	w, _ := WideFromBig(n)
	return WideValue(w)
}

// Rescale moves v's point by digits, rounding half away from zero. An overflow comes back as ±10^76.
func Rescale(v Value, digits int) Value {
	if digits == 0 {
		return v
	}
	w, ok := v.Wide().Rescale(digits)
	if !ok {
		w = widePow10[WideDigits].negIf(v.Wide().Negative())
	}
	return WideValue(w)
}

// Bounds returns the least and the greatest value of an integer or decimal type.
func (t Type) Bounds() (lo, hi Value) {
	switch t.Kind {
	case Int:
		return IntValue(-1 << (t.Bits - 1)), IntValue(1<<(t.Bits-1) - 1)
	case Uint, Bit:
		return IntValue(0), UintValue(math.MaxUint64 >> (64 - t.Bits))
	}
	if digits := int(t.Precision + t.Hidden); digits < len(Pow10) {
		return IntValue(1 - Pow10[digits]), IntValue(Pow10[digits] - 1)
	}
	top := widePow10[min(t.Precision+t.Hidden, WideDigits)].Sub(Wide{1})
	return WideValue(top.Neg()), WideValue(top)
}

// IntBounds returns the part of Bounds that lies within int64.
func (t Type) IntBounds() (lo, hi int64) {
	switch {
	case t.Kind == Int:
		return -1 << (t.Bits - 1), 1<<(t.Bits-1) - 1
	case t.Kind == Uint || t.Kind == Bit:
		return 0, math.MaxInt64 >> (63 - min(t.Bits, 63))
	case int(t.Precision+t.Hidden) < len(Pow10):
		return 1 - Pow10[t.Precision+t.Hidden], Pow10[t.Precision+t.Hidden] - 1
	}
	return math.MinInt64, math.MaxInt64
}

// clamp brings an exact number into t's range.
func clamp(v Value, t Type) (Value, Fault) {
	if lo, hi := t.IntBounds(); !v.IsWide() && v.n >= lo && v.n <= hi {
		return v, OK
	}
	switch lo, hi := t.Bounds(); {
	case Compare(t, v, lo) < 0:
		return lo, OutOfRange
	case Compare(t, v, hi) > 0:
		return hi, OutOfRange
	}
	return v, OK
}

// AppendDecimal appends v / 10^scale, with scale digits after the point.
func AppendDecimal(dst []byte, v Value, scale int) []byte {
	var buf [24]byte
	digits := strconv.AppendInt(buf[:0], v.n, 10)
	if v.IsWide() {
		digits = v.Wide().Big().Append(nil, 10)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := len(digits) - scale
	if scale == 0 {
		return append(dst, digits...)
	}
	if whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, '0', '.')
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// AppendFloat appends a DOUBLE as MySQL prints it, or a FLOAT, of which it prints six digits.
func AppendFloat(dst []byte, f float64, single bool) []byte {
	var buf [32]byte
	if single {
		f, _ = strconv.ParseFloat(string(strconv.AppendFloat(buf[:0], f, 'e', 5, 64)), 64)
	}
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buf[:0], f, 'e', -1, 64), []byte{'e'})
	e, _ := strconv.Atoi(string(exponent))
	digits := len(bytes.TrimPrefix(mantissa, []byte{'-'})) - 1
	if e >= -15 && (e < 15 || digits > e+1) {
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	return strconv.AppendInt(append(append(dst, mantissa...), 'e'), int64(e), 10)
}
