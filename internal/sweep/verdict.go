package sweep

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/sqlerr"
)

// Verdict says how Firn's outcome stands to MySQL's.
type Verdict string

// The verdicts.
const (
	Same          Verdict = "same"
	LastDigit     Verdict = "a float's last digit"
	OtherWarnings Verdict = "same value, other warnings"
	OtherError    Verdict = "both refuse, with other numbers"
	Unsupported   Verdict = "Firn refuses with 1235"
	FirnRefuses   Verdict = "Firn refuses, MySQL accepts"
	FirnAccepts   Verdict = "Firn accepts, MySQL refuses"
	Newer         Verdict = "MySQL 9.6 refuses, and 8.4 does not"
	MySQLFault    Verdict = "a documented fault of MySQL's"
	OtherValue    Verdict = "ANOTHER VALUE"
	Internal      Verdict = "AN INTERNAL ERROR"
)

// IsFailure reports whether the verdict must never be given.
func (v Verdict) IsFailure() bool { return v == OtherValue || v == Internal }

// advice matches the warnings that say that something is deprecated or unwise, and not that something was lost.
var advice = regexp.MustCompile(`(1235|1287|1681|3986|4095|4096),`)

// Judge compares the outcomes of a statement.
func Judge(s Statement, firn, mysql Outcome) Verdict {
	mysql.Warnings = strings.Trim(advice.ReplaceAllString(mysql.Warnings+",", ""), ",")
	switch {
	case firn == mysql:
		return Same
	case sqlerr.Code(firn.Error) == sqlerr.ErrInternal:
		return Internal
	case firn.Error != 0 && mysql.Error != 0:
		return OtherError
	case sqlerr.Code(firn.Error) == sqlerr.ErrNotSupported:
		return Unsupported
	case firn.Error != 0:
		return FirnRefuses
	case mysql.Error != 0 && since84.MatchString(s.SQL):
		return Newer
	case mysql.Error != 0:
		return FirnAccepts
	case firn.Rows == mysql.Rows:
		return OtherWarnings
	case differsInLastDigit(firn.Rows, mysql.Rows, lastPlaces(s)):
		return LastDigit
	case FaultOf(s, firn, mysql) != "":
		return MySQLFault
	}
	return OtherValue
}

var numeral = regexp.MustCompile(`\d+(\.\d+)?(e[-+]?\d+)?`)

// lastPlaces returns the part of a double that counts as its last digit: a few units of the last place. The tangent of
// a huge angle and a length on the globe magnify that of their inputs.
func lastPlaces(s Statement) float64 {
	if strings.Contains(s.SQL, " TAN(") || strings.Contains(s.SQL, "ST_LENGTH(") {
		return 3e-14
	}
	return 2e-15
}

// differsInLastDigit reports whether two texts differ only in numbers of the length of a double, and in those by no
// more than a part.
func differsInLastDigit(a, b string, part float64) bool {
	isClose := func(p, q string) bool {
		x, _ := strconv.ParseFloat(p, 64)
		y, _ := strconv.ParseFloat(q, 64)
		isDouble := func(text string, f float64) bool {
			return text == strconv.FormatFloat(f, 'g', -1, 64) ||
				text == strconv.FormatFloat(f, 'f', -1, 64) && f < 1e15
		}
		// MySQL's text protocol gives six digits of a FLOAT.
		isFloat := p == strconv.FormatFloat(float64(float32(x)), 'g', -1, 32) &&
			strconv.FormatFloat(x, 'e', 5, 32) == strconv.FormatFloat(y, 'e', -1, 64)
		return p == q || isFloat ||
			isDouble(p, x) && isDouble(q, y) && math.Abs(x-y) <= max(part*max(x, y), 1e-16*min(1, 100*x))
	}
	return numeral.ReplaceAllString(a, "0") == numeral.ReplaceAllString(b, "0") &&
		slices.EqualFunc(numeral.FindAllString(a, -1), numeral.FindAllString(b, -1), isClose)
}
