package function

import (
	"slices"
	"strings"
	"unicode"

	"github.com/firndb/firn/internal/charset"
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
	return lossyInEnv(c.name, t, func(env *expr.Env, v []types.Value) (types.Value, error) {
		p := dateParser{text: v[0].Str(), afternoon: -1}
		clock, ok := p.parse(formatShorthand.Replace(v[1].Str()))
		days, isDate := types.Leniency{}.DaysOfParts(p.year, p.month, p.day)
		switch {
		case t.Kind == types.Time:
			days, isDate = 0, true
		case ok && !isDate && env == nil:
			return types.Value{}, expr.ErrNeedsEnv
		case ok && !isDate:
			days, isDate = env.Leniency().DaysOfParts(p.year, p.month, p.day)
		}
		if !ok || !isDate {
			return types.Value{}, expr.Warn(sqlerr.ErrWrongValueForFunction,
				"Incorrect datetime value: '%.128s' for function str_to_date", v[0].Str())
		}
		var warning error
		if strings.TrimSpace(p.text) != "" {
			warning = expr.Truncated("date", v[0].Str())
		}
		if t.Kind == types.Date {
			return types.IntValue(days), warning
		}
		return types.IntValue(days*types.Day + clock), warning
	}, c.args...), nil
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

// word reads letters that are one of some names, or begin only one of them, and returns its number.
func (p *dateParser) word(names ...string) int {
	rest := strings.TrimLeftFunc(p.text, unicode.IsLetter)
	word := strings.ToLower(p.text[:len(p.text)-len(rest)])
	begins := func(name string) bool { return strings.HasPrefix(strings.ToLower(name), word) }
	i := slices.IndexFunc(names, begins)
	p.text = rest
	p.failed = p.failed || i < 0 || slices.ContainsFunc(names[i+1:], begins)
	return max(i, 0)
}

// accept reads one of some words in any case, and returns its number.
func (p *dateParser) accept(words ...string) int {
	for i, word := range words {
		if len(p.text) >= len(word) && strings.EqualFold(p.text[:len(word)], word) {
			p.text = p.text[len(word):]
			return i
		}
	}
	p.failed = true
	return 0
}

func (p *dateParser) part(letter byte) {
	months, days := charset.English.Months, charset.English.Days
	if letter == 'b' || letter == 'a' {
		months = charset.English.ShortMonths
		days = charset.English.ShortDays
	}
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
		p.month = 1 + p.word(months...)
	case 'd', 'e', 'D':
		p.day, _ = p.number(2)
		if letter == 'D' {
			p.text = p.text[min(2, len(p.text)):]
		}
	case 'j':
		p.dayOfYear, _ = p.number(3)
	case 'W', 'a':
		p.weekday = 1 + (p.word(days...)+1)%7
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
		p.afternoon = p.accept("AM", "PM")
		p.failed = p.failed || !p.twelveHours
	case '%':
		p.accept("%")
	default:
		p.failed = true
	}
}

// parse returns the time of day, and leaves the date in p. Parts for which the text is too short are zero.
func (p *dateParser) parse(format string) (micros int64, ok bool) {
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
	return micros, !p.failed && p.hour < 24 && p.minute < 60 && p.second < 60
}
