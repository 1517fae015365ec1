package function

import (
	"strings"
	"time"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

var formatShorthand = strings.NewReplacer("%%", "%%", "%T", "%H:%i:%s", "%r", "%I:%i:%s %p")

// parsedType returns the type of STR_TO_DATE: a DATE, a TIME or a DATETIME, as a constant format has parts of the one,
// the other or both.
func parsedType(format *expr.Expr) types.Type {
	t := types.Datetime6
	format = expr.Fold(format, nil)
	if format.Op != expr.Const || !format.Type.IsString() {
		return t
	}
	letters := specifiersOf(format.Value.Str())
	if !strings.Contains(letters, "f") {
		t.Scale = 0
	}
	if !strings.ContainsAny(letters, "HhIiklpSsfrT") {
		return dateType
	}
	if !strings.ContainsAny(letters, "YymcdDejbMaWwUuVvXx") {
		t.Kind = types.Time
	}
	return t
}

func strToDate(c *call) (*expr.Expr, error) {
	t := parsedType(c.given[1])
	row := func(env *expr.Env, v []types.Value) (types.Value, error) {
		p := dateParser{text: v[0].Str(), afternoon: -1}
		micros, ok := p.parse(formatShorthand.Replace(v[1].Str()), t.Kind != types.Time)
		switch {
		case ok && t.Kind == types.Date:
			return types.IntValue(micros / types.Day), nil
		case ok:
			return types.IntValue(micros), nil
		case env != nil && env.Strict:
			return types.Value{}, sqlerr.ErrWrongValueForFunction.New(
				"Incorrect datetime value: '%.128s' for function str_to_date", v[0].Str())
		}
		return types.Value{}, nil
	}
	return expr.NewCall(&expr.Function{Name: c.name, Fails: true, Row: row}, t, c.args...), nil
}

// dateParser reads the front of text. Its first failure sticks.
type dateParser struct {
	text                                   string
	year, month, day, dayOfYear            int
	hour, minute, second, micro, afternoon int
	week, weekday                          int  // the day counts from 1 for Sunday
	weekLetter, yearLetter                 byte // how the week was asked for, and the year if it is the week's
	twelveHours, failed                    bool
}

func (p *dateParser) number(most int) (n, digits int) {
	for ; digits < min(most, len(p.text)) && p.text[digits]-'0' < 10; digits++ {
		n = 10*n + int(p.text[digits]-'0')
	}
	p.text = p.text[digits:]
	p.failed = p.failed || digits == 0
	return n, digits
}

// word reads one of n names, cut to length if that is not 0, and returns its number.
func (p *dateParser) word(n, length int, name func(int) string) int {
	for i := range n {
		s := name(i)
		if length > 0 {
			s = s[:length]
		}
		if len(p.text) >= len(s) && strings.EqualFold(p.text[:len(s)], s) {
			p.text = p.text[len(s):]
			return i
		}
	}
	p.failed = true
	return 0
}

func (p *dateParser) part(letter byte) {
	abbreviated := map[byte]int{'b': 3, 'a': 3}[letter]
	var digits int
	switch letter {
	case 'Y', 'y':
		p.year, digits = p.number(map[byte]int{'Y': 4, 'y': 2}[letter])
		if digits <= 2 {
			p.year = int(fullYear(int64(p.year)))
		}
	case 'm', 'c':
		p.month, _ = p.number(2)
	case 'M', 'b':
		p.month = 1 + p.word(12, abbreviated, func(i int) string { return time.Month(i + 1).String() })
	case 'd', 'e', 'D':
		p.day, _ = p.number(2)
		if letter == 'D' {
			p.text = p.text[min(2, len(p.text)):]
		}
	case 'j':
		p.dayOfYear, _ = p.number(3)
	case 'W', 'a':
		p.weekday = 1 + p.word(7, abbreviated, func(i int) string { return time.Weekday(i).String() })
	case 'w':
		p.weekday, _ = p.number(1)
		p.failed = p.failed || p.weekday > 6
		p.weekday++
	case 'U', 'u', 'V', 'v':
		p.week, _ = p.number(2)
		p.weekLetter = letter
		p.failed = p.failed || p.week > 53 || p.week == 0 && (letter == 'V' || letter == 'v')
	case 'X', 'x':
		p.year, _ = p.number(4)
		p.yearLetter = letter
	case 'H', 'k', 'h', 'I', 'l':
		p.hour, _ = p.number(2)
		p.twelveHours = letter != 'H' && letter != 'k'
	case 'i':
		p.minute, _ = p.number(2)
	case 'S', 's':
		p.second, _ = p.number(2)
	case 'f':
		p.micro, digits = p.number(6)
		p.micro *= int(types.Pow10[6-digits])
	case 'p':
		p.afternoon = p.word(2, 0, func(i int) string { return [...]string{"AM", "PM"}[i] })
		p.failed = p.failed || !p.twelveHours
	case '%':
		p.word(1, 0, func(int) string { return "%" })
	default:
		p.failed = true
	}
}

// parse returns a DATETIME, or a TIME if no date is wanted. Parts for which the text is too short are zero.
func (p *dateParser) parse(format string, wantsDate bool) (micros int64, ok bool) {
	for i := 0; i < len(format) && !p.failed; i++ {
		p.text = strings.TrimLeft(p.text, " \t\r\n")
		switch {
		case p.text == "" || format[i] == ' ':
		case format[i] == '%' && i+1 < len(format):
			i++
			p.part(format[i])
		default:
			p.failed = p.text[0] != format[i]
			p.text = p.text[1:]
		}
	}
	if p.twelveHours {
		p.failed = p.failed || p.hour < 1 || p.hour > 12
		p.hour = p.hour%12 + 12*max(p.afternoon, 0)
	}
	if p.dayOfYear > 0 {
		p.year, p.month, p.day = types.Civil(types.DaysOf(p.year, 1, 1) + int64(p.dayOfYear) - 1)
	}
	if p.weekLetter != 0 && p.weekday > 0 {
		mode := int64(strings.IndexByte("UuVv", p.weekLetter))
		p.failed = p.failed || p.yearLetter != "\x00\x00Xx"[mode]
		p.year, p.month, p.day = types.Civil(firstWeek(p.year, mode) + 7*int64(p.week-1) +
			(int64(p.weekday)+6-mode&1)%7)
	}
	micros = int64(p.hour)*types.Hour + int64(p.minute)*types.Minute + int64(p.second)*types.Second + int64(p.micro)
	ok = !p.failed && p.hour < 24 && p.minute < 60 && p.second < 60
	if !wantsDate || !ok {
		return micros, ok
	}
	if p.month < 1 || p.month > 12 || p.day < 1 || p.day > types.DaysIn(p.year, p.month) || p.year > 9999 {
		return 0, false
	}
	return micros + types.DaysOf(p.year, p.month, p.day)*types.Day, true
}
