package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/types"
)

// readings is a set of ways to read a value.
type readings uint8

const (
	withPoint readings = 1 << iota // 1,234.5
	withComma                      // 1.234,5
	dayFirst
	monthFirst
	asTime
	asBool
	asJSON

	asNumber = withPoint | withComma
	asDate   = dayFirst | monthFirst
)

// evidence is what a column's values have shown.
type evidence struct {
	possible readings // those that fit every value
	favoured readings // those that fitted some value which the alternative did not
	values   int64    // that are not missing
	bytes    int      // of the longest

	whole, fraction [2]int // the most digits, with a point and with a comma
	exponent        bool
	padded          bool
	negative        bool
	beyondSigned    bool
	hasClock        bool
	clockDigits     int

	ambiguity *ambiguity // the first value that two readings took differently
}

type ambiguity struct {
	text, where string
	among       readings
}

func newEvidence() *evidence { return &evidence{possible: ^readings(0)} }

// isMissing reports whether text means that there is no number or date. In a column of text it is text.
func isMissing(s string) bool {
	return s == "" || len(s) <= 4 && s[len(s)-1]-'0' > 9 &&
		slices.Contains([]string{"na", "n/a", "#n/a", "nan", "null", "none", "-"}, strings.ToLower(s))
}

// add takes a value, and reports whether it is the first that two readings take differently.
func (e *evidence) add(c cell) (ambiguous bool) {
	if c.kind == nullCell {
		return false
	}
	e.bytes = max(e.bytes, len(c.text))
	s := strings.TrimSpace(c.text)
	if isMissing(s) {
		return false
	}
	e.values++
	var fits, differ readings
	switch c.kind {
	case nestedCell:
		e.favoured |= asJSON
	case fieldCell, literalCell:
		if e.possible&asNumber != 0 || e.values < 1000 {
			fits, differ = e.addNumber(s, c.kind == literalCell)
		}
		if _, ok := readBool(s); ok {
			fits = asBool
		}
	}
	if fits == 0 && c.kind != nestedCell && (e.possible&(asDate|asTime) != 0 || e.values < 1000) {
		fits, differ = e.addDate(s)
	}
	if fits == withPoint || fits == withComma || fits == dayFirst || fits == monthFirst {
		e.favoured |= fits
	}
	if c.kind != fieldCell {
		fits |= asJSON
	}
	e.possible &= fits
	if differ != 0 && e.ambiguity == nil {
		e.ambiguity = &ambiguity{text: s, among: differ}
		return true
	}
	return false
}

func (e *evidence) addNumber(s string, literal bool) (fits, differ readings) {
	var read [2]numeral
	for i, mark := range []byte{'.', ','} {
		n, ok := readNumber(s, mark)
		if !ok || literal && mark == ',' {
			continue
		}
		read[i] = n
		fits |= withPoint << i
		e.whole[i] = max(e.whole[i], n.whole)
		e.fraction[i] = max(e.fraction[i], n.fraction)
		e.exponent = e.exponent || n.exponent
		e.padded = e.padded || n.padded && !literal
		e.negative = e.negative || n.plain[0] == '-'
		if n.whole > 18 {
			_, fault := types.ParseText(n.plain, types.BigInt)
			e.beyondSigned = e.beyondSigned || fault != types.OK
		}
	}
	if fits == asNumber && read[0].plain != read[1].plain {
		differ = asNumber
	}
	return fits, differ
}

func (e *evidence) addDate(s string) (fits, differ readings) {
	note := func(m dateTime) {
		e.hasClock = e.hasClock || m.hasClock
		e.clockDigits = max(e.clockDigits, m.digits)
	}
	if m, ok := readTime(s); ok {
		note(m)
		return asTime, 0
	}
	var read [2]dateTime
	for i, reading := range []readings{dayFirst, monthFirst} {
		if m, ok := readDate(s, reading == dayFirst); ok {
			read[i] = m
			fits |= reading
			note(m)
		}
	}
	if fits == asDate && read[0] != read[1] {
		differ = asDate
	}
	return fits, differ
}

func (e *evidence) merge(other *evidence) {
	e.possible &= other.possible
	e.favoured |= other.favoured
	e.values += other.values
	e.bytes = max(e.bytes, other.bytes)
	e.clockDigits = max(e.clockDigits, other.clockDigits)
	for i := range e.whole {
		e.whole[i] = max(e.whole[i], other.whole[i])
		e.fraction[i] = max(e.fraction[i], other.fraction[i])
	}
	e.exponent = e.exponent || other.exponent
	e.padded = e.padded || other.padded
	e.negative = e.negative || other.negative
	e.beyondSigned = e.beyondSigned || other.beyondSigned
	e.hasClock = e.hasClock || other.hasClock
	if e.ambiguity == nil {
		e.ambiguity = other.ambiguity
	}
}

// sqlType returns the type that holds all the values. marks is withPoint or withComma.
func (e *evidence) sqlType(marks readings) string {
	whole, fraction := e.whole[marks>>1], e.fraction[marks>>1]
	numeric := e.possible&marks != 0 && !e.padded
	switch {
	case e.values == 0:
	case e.possible&e.favoured&asJSON != 0:
		return "JSON"
	case e.possible&asBool != 0:
		return "BOOLEAN"
	case numeric && e.exponent, numeric && fraction > types.MaxScale:
		return "DOUBLE"
	case numeric && fraction == 0 && !e.beyondSigned:
		return "BIGINT"
	case numeric && whole+fraction <= types.MaxPrecision:
		// Room to spare costs nothing, and saves reading the files again.
		digits := []int{18, 38, types.MaxPrecision}
		return fmt.Sprintf("DECIMAL(%d,%d)",
			digits[slices.IndexFunc(digits, func(n int) bool { return n >= whole+fraction })], fraction)
	case e.possible&asTime != 0:
		return fmt.Sprintf("TIME(%d)", e.clockDigits)
	case e.possible&asDate != 0 && e.hasClock:
		return fmt.Sprintf("DATETIME(%d)", e.clockDigits)
	case e.possible&asDate != 0:
		return "DATE"
	}
	if e.bytes > 255 {
		return "LONGTEXT"
	}
	return "VARCHAR(255)"
}
