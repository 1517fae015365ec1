package expr

import (
	"strings"
	"time"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

func init() { define(2, 2, strToDate, "str_to_date") }

var formatShorthand = strings.NewReplacer("%%", "%%", "%T", "%H:%i:%s", "%r", "%I:%i:%s %p")

// strToDate gives a DATE, a TIME or a DATETIME, as a constant format has parts of the one, the other or both.
func strToDate(a []*Expr) (*Expr, error) {
	t := types.Datetime6
	if format := Fold(a[1], nil); format.Op == Const && format.Type.IsString() {
		var letters []byte
		for s := strings.ReplaceAll(format.Value.Str(), "%%", ""); strings.Contains(s[:max(len(s)-1, 0)], "%"); {
			_, s, _ = strings.Cut(s, "%")
			letters = append(letters, s[0])
		}
		if !strings.Contains(string(letters), "f") {
			t.Scale = 0
		}
		if !strings.ContainsAny(string(letters), "HhIiklpSsfrT") {
			t = date
		} else if !strings.ContainsAny(string(letters), "YymcdDejbMaWwUuVvXx") {
			t.Kind = types.Time
		}
	}
	return NewCall(&Function{Name: "str_to_date", Fails: true,
		Row: func(env *Env, v []types.Value) (types.Value, error) {
			p := dateParser{text: v[0].Str(), afternoon: -1}
			micros, ok := p.parse(formatShorthand.Replace(v[1].Str()), t.Kind != types.Time)
			if ok && t.Kind == types.Date {
				return types.IntValue(micros / types.Day), nil
			}
			if ok {
				return types.IntValue(micros), nil
			}
			if env != nil && env.Strict {
				return types.Value{},
					sqlerr.ErrWrongValueForFunction.New("Incorrect datetime value: '%.128s' for function str_to_date",
						v[0].Str())
			}
			return types.Value{}, nil
		}}, t, AsString(a[0]), AsString(a[1])), nil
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
		if p.year, digits = p.number(map[byte]int{'Y': 4, 'y': 2}[letter]); digits <= 2 {
			p.year = 1970 + (p.year+30)%100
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
		p.weekday, p.failed = p.weekday+1, p.failed || p.weekday > 6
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
			p.text, p.failed = p.text[1:], p.text[0] != format[i]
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
	if ok = !p.failed && p.hour < 24 && p.minute < 60 && p.second < 60; !wantsDate || !ok {
		return micros, ok
	}
	if p.month < 1 || p.month > 12 || p.day < 1 || p.day > types.DaysIn(p.year, p.month) || p.year > 9999 {
		return 0, false
	}
	return micros + types.DaysOf(p.year, p.month, p.day)*types.Day, true
}
