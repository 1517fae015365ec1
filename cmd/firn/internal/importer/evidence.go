package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/types"
)

// readings is a set of ways to read a value.
type readings uint16

const (
	withPoint readings = 1 << iota // 1,234.5
	withComma                      // 1.234,5
	dayFirst
	monthFirst
	yearFirst
	asTime
	asBool
	asJSON
	asCode // see codeSyntax

	asNumber = withPoint | withComma
	asDate   = dayFirst | monthFirst | yearFirst
)

var dateOrders = [...]readings{dayFirst, monthFirst, yearFirst}

// first returns the lowest of some readings.
func (r readings) first() readings { return r & -r }

// mark returns the decimal mark of withPoint or withComma.
func (r readings) mark() byte {
	if r == withComma {
		return ','
	}
	return '.'
}

// evidence is what a column's values have shown.
type evidence struct {
	possible readings // those that fit every value
	values   int64    // that are not missing
	words    int64    // those that are no number or date; counted only until there are many
	bytes    int      // of the longest

	whole, fraction [2]int // the most digits, with a point and with a comma
	seen            traits
	clockDigits     int

	examples []example // the first value of each kind

	byFile []*evidence // what each file has shown, if this is of all files together
}

// traits is a set of things that some value has had.
type traits uint16

const (
	hasExponent traits = 1 << iota
	isPadded
	exceedsBigint
	exceedsDouble
	hasBothMarks // as 1.234,5 does
	hasClock
	hasDottedDate
	isNested
)

// example is a value that makes a reading doubtful. Either two readings take it differently, or it can be a number
// only with a decimal comma, or it has no reading but as text.
type example struct {
	text, where string
	among       readings
}

func newEvidence() *evidence { return &evidence{possible: ^readings(0)} }

func (e *evidence) has(t traits) bool { return e.seen&t != 0 }

func (e *evidence) noteIf(condition bool, t traits) {
	if condition {
		e.seen |= t
	}
}

func (e *evidence) example(among readings) *example {
	if i := slices.IndexFunc(e.examples, func(x example) bool { return x.among == among }); i >= 0 {
		return &e.examples[i]
	}
	return nil
}

func (e *evidence) addExample(x example) {
	if e.example(x.among) == nil {
		e.examples = append(e.examples, x)
	}
}

// isMissing reports whether text means that there is no number or date. In a column of text it is text.
func isMissing(s string) bool {
	if s == "" {
		return true
	}
	if len(s) > len("-infinity") || s[len(s)-1]-'0' <= 9 {
		return false
	}
	return isNotFinite(s) || slices.Contains([]string{"na", "n/a", "#n/a", "null", "none", "-"}, strings.ToLower(s))
}

func isNotFinite(s string) bool {
	return slices.Contains([]string{"nan", "inf", "infinity"}, strings.ToLower(strings.TrimLeft(s, "+-")))
}

// fewWords is how many values may make text of a column of numbers or dates, for that to deserve a warning.
const fewWords = 3

// oddWord returns the first of those, such as a unit or #DIV/0!, or nil.
func (e *evidence) oddWord() *example {
	if e.words > fewWords || e.values <= 2*e.words || e.has(isNested) {
		return nil
	}
	return e.example(0)
}

func (e *evidence) add(c cell) {
	if c.kind == nullCell {
		return
	}
	e.bytes = max(e.bytes, len(c.text))
	s := strings.TrimSpace(c.text)
	if isMissing(s) {
		return
	}
	e.values++
	var fits readings
	sought := e.possible
	if e.words <= fewWords {
		sought |= typedReadings
	}
	switch c.kind {
	case nestedCell:
		e.seen |= isNested
	case fieldCell, literalCell:
		if sought&asNumber != 0 {
			fits = e.addNumber(s, c.kind == literalCell)
		}
		if _, ok := readBool(s); ok {
			fits = asBool
		}
	}
	if fits == 0 && c.kind != nestedCell && sought&(asDate|asTime) != 0 {
		fits = e.addDate(s)
	}
	if fits == 0 {
		e.words++
		e.addExample(example{text: s})
	}
	if c.kind != fieldCell {
		fits |= asJSON
	}
	e.possible &= fits
}

func (e *evidence) addNumber(s string, literal bool) (fits readings) {
	var read [2]numeral
	for i, reading := range []readings{withPoint, withComma} {
		n, ok := readNumber(s, reading.mark())
		if !ok || literal && reading == withComma {
			continue
		}
		read[i] = n
		fits |= reading
		e.whole[i] = max(e.whole[i], n.whole)
		e.fraction[i] = max(e.fraction[i], n.fraction)
		e.noteIf(n.exponent, hasExponent)
		e.noteIf(n.padded && !literal, isPadded)
		e.noteIf(n.grouped && n.fraction > 0, hasBothMarks)
		e.noteIf(!e.has(exceedsDouble) && !n.survivesAsDouble(), exceedsDouble)
		if n.whole > 18 {
			_, fault := types.ParseText(n.plain, types.BigInt)
			e.noteIf(fault != types.OK, exceedsBigint)
		}
	}
	if fits == withComma || fits == asNumber && read[0].plain != read[1].plain {
		e.addExample(example{text: s, among: fits})
	}
	if fits != 0 && e.possible&asCode != 0 && codeSyntax.MatchString(s) {
		fits |= asCode
	}
	return fits
}

func (e *evidence) addDate(s string) (fits readings) {
	note := func(m dateTime) {
		e.noteIf(m.hasClock, hasClock)
		e.clockDigits = max(e.clockDigits, m.digits)
	}
	if m, ok := readTime(s); ok {
		note(m)
		return asTime
	}
	if digitsAt(s) == 4 { // the year is first, whatever the order
		if m, ok := readDate(s, dayFirst); ok {
			note(m)
			return asDate
		}
		return 0
	}
	e.noteIf(hasDots(s), hasDottedDate)
	var read [len(dateOrders)]dateTime
	for i, order := range dateOrders {
		m, ok := readDate(s, order)
		if !ok {
			continue
		}
		note(m)
		for k, other := range dateOrders[:i] {
			if fits&other != 0 && read[k] != m {
				e.addExample(example{text: s, among: order | other})
			}
		}
		read[i] = m
		fits |= order
	}
	return fits
}

func (e *evidence) merge(other *evidence) {
	e.possible &= other.possible
	e.seen |= other.seen
	e.values += other.values
	e.words += other.words
	e.bytes = max(e.bytes, other.bytes)
	e.clockDigits = max(e.clockDigits, other.clockDigits)
	for i := range e.whole {
		e.whole[i] = max(e.whole[i], other.whole[i])
		e.fraction[i] = max(e.fraction[i], other.fraction[i])
	}
	for _, x := range other.examples {
		e.addExample(x)
	}
}

// numberType returns the type that holds all the values as numbers, or "". marks is withPoint or withComma.
func (e *evidence) numberType(marks readings) string {
	whole, fraction := e.whole[marks>>1], e.fraction[marks>>1]
	fitsDecimal := fraction <= types.MaxScale && whole+fraction <= types.MaxPrecision
	switch {
	case e.possible&marks == 0 || e.has(isPadded):
		return ""
	case (e.has(hasExponent) || !fitsDecimal) && !e.has(exceedsDouble):
		return "DOUBLE"
	case fraction == 0 && !e.has(exceedsBigint):
		return "BIGINT"
	case !fitsDecimal:
		return ""
	}
	// Room to spare costs nothing, and saves reading the files again.
	digits := []int{18, 38, types.MaxPrecision}
	precision := digits[slices.IndexFunc(digits, func(n int) bool { return n >= whole+fraction })]
	return fmt.Sprintf("DECIMAL(%d,%d)", precision, fraction)
}

// sqlType returns the type that holds all the values, read in one of some ways.
func (e *evidence) sqlType(allowed readings) string {
	possible := e.possible & allowed
	switch {
	case e.values == 0, possible&asCode != 0:
	case possible&asJSON != 0 && e.has(isNested):
		return "JSON"
	case possible&asBool != 0:
		return "BOOLEAN"
	case possible&asNumber != 0 && e.numberType((possible&asNumber).first()) != "":
		return e.numberType((possible & asNumber).first())
	case possible&asTime != 0:
		return fmt.Sprintf("TIME(%d)", e.clockDigits)
	case possible&asDate != 0 && e.has(hasClock):
		return fmt.Sprintf("DATETIME(%d)", e.clockDigits)
	case possible&asDate != 0:
		return "DATE"
	}
	if e.bytes > 255 {
		return "LONGTEXT"
	}
	return "VARCHAR(255)"
}
