package importer

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// numeral is a number as it was written.
type numeral struct {
	plain           string // with a decimal point, and no other separator
	whole, fraction int    // digits, once any exponent is applied
	exponent        bool
	grouped         bool // its thousands are set apart
	padded          bool // with leading zeros, or a plus as a telephone number has: as a number it would lose something
}

func digitsAt(s string) int {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}

// readNumber reads s, whose decimal mark is '.' or ','. The other, a space or an apostrophe may group the digits.
func readNumber(s string, mark byte) (n numeral, ok bool) {
	rest, negative, changed := s, false, false
	switch last := len(s) - 1; {
	case last > 1 && s[0] == '(' && s[last] == ')': // as accountants write it
		rest, negative, changed = s[1:last], true, true
	case last > 1 && s[last] == '-' && strings.IndexByte(s, mark) >= 0:
		rest, negative, changed = s[:last], true, true
	case strings.HasPrefix(s, "-"):
		rest, negative = s[1:], true
	case strings.HasPrefix(s, "+"):
		rest, changed = s[1:], true
	case strings.HasPrefix(s, "−"):
		rest, negative, changed = s[len("−"):], true, true
	}
	n.whole = digitsAt(rest)
	whole := rest[:n.whole]
	rest = rest[n.whole:]
	mayBeGroup := n.whole > 0 && n.whole <= 3 && whole[0] != '0'
	if mayBeGroup && len(rest) > 3 && rest[0] != mark {
		if more, after := readGroups(rest); more != "" {
			whole += more
			n.whole += len(more)
			rest = after
			changed, n.grouped = true, true
		}
	}
	var fraction string
	if len(rest) > 1 && rest[0] == mark {
		n.fraction = digitsAt(rest[1:])
		fraction, rest = rest[1:1+n.fraction], rest[1+n.fraction:]
		changed = changed || mark != '.'
		if n.fraction == 0 {
			return n, false
		}
	}
	n.exponent = len(rest) > 1 && rest[0]|0x20 == 'e'
	if n.exponent {
		power := rest[1:]
		if power[0] == '-' || power[0] == '+' {
			power = power[1:]
		}
		if len(power) == 0 || len(power) > 3 || digitsAt(power) != len(power) {
			return n, false
		}
	}
	if n.whole+n.fraction == 0 || rest != "" && !n.exponent {
		return n, false
	}
	hasLeadingZero := n.whole > 1 && whole[0] == '0'
	isTelephone := s[0] == '+' && n.whole >= 7 && n.fraction == 0
	// 12E345 is more often a code than a number: programs write a fraction or a sign.
	isCode := n.exponent && n.fraction == 0 && n.whole > 1 && digitsAt(rest[1:]) > 0
	n.padded = hasLeadingZero || isTelephone || isCode
	n.plain = s
	if changed {
		n.plain = whole
		if n.fraction > 0 {
			n.plain += "." + fraction
		}
		n.plain += rest
		if negative {
			n.plain = "-" + n.plain
		}
	}
	if n.exponent {
		power := number(rest[1:])
		n.whole, n.fraction = max(n.whole+power, 0), max(n.fraction-power, 0)
		_, err := strconv.ParseFloat(n.plain, 64)
		return n, err == nil
	}
	return n, true
}

// significant returns a number's digits from the first to the last that is not 0.
func significant(plain string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(plain), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}

// survivesAsDouble reports whether a DOUBLE gives all of n's digits back.
func (n *numeral) survivesAsDouble() bool {
	const sureDigits = 15
	if n.whole+n.fraction <= sureDigits {
		return true
	}
	digits := significant(n.plain)
	x, err := strconv.ParseFloat(n.plain, 64)
	prints := func(precision int) bool { return significant(strconv.FormatFloat(x, 'e', precision, 64)) == digits }
	return err == nil && (prints(-1) || prints(len(digits)-1))
}

// codeSyntax matches what is spelled as a number with thousands may be, but is more often an IP address or a telephone
// number.
var codeSyntax = regexp.MustCompile(
	`^((1\d\d|2[0-4]\d|25[0-5]|\d\d?)(\.([01]\d\d|2[0-4]\d|25[0-5])){3}|\d{3}( \d{3}){2,})$`)

// readGroups reads groups of digits after one separator: of three, or as in India of two and then three.
func readGroups(s string) (digits, rest string) {
	separator, size := utf8.DecodeRuneInString(s)
	if !strings.ContainsRune(",.' \u00a0\u202f\u2009\u2019", separator) {
		return "", s
	}
	var last int
	for rest = s; strings.HasPrefix(rest, s[:size]); rest = rest[size+last:] {
		previous := last
		last = digitsAt(rest[size:])
		if last != 3 && (last != 2 || previous == 3 || separator != ',') {
			return "", s
		}
		digits += rest[size : size+last]
	}
	if last != 3 {
		return "", s
	}
	return digits, rest
}

func readBool(s string) (value, ok bool) {
	return strings.EqualFold(s, "true"), strings.EqualFold(s, "true") || strings.EqualFold(s, "false")
}
