package expr

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firndb/firn/internal/types"
)

// firstWeek returns the day on which a year's week 1 begins, under one of WEEK's modes.
func firstWeek(year int, mode int64) int64 {
	newYear := types.DaysOf(year, 1, 1)
	if year <= 0 { // MySQL's year 0 has no leap day, and so begins a day later
		newYear++
	}
	into := weekday(newYear + 1 - mode&1) // odd modes begin a week on Monday
	if fourDaysDo := mode&1 != mode>>2&1; into > 3 || into > 0 && !fourDaysDo {
		into -= 7
	}
	return newYear - into
}

// weekOf returns a day's week, and the year that it counts in.
func weekOf(days, mode int64) (year, week int) {
	mayBeZero := mode&2 == 0
	days = max(days, types.MinDate+1)
	year, _, _ = types.Civil(days)
	switch early := days < firstWeek(year, mode); {
	case early && mayBeZero:
		return year, 0
	case early:
		year--
	case !mayBeZero && days >= firstWeek(year+1, mode):
		year++
	}
	return year, int(days-firstWeek(year, mode))/7 + 1
}

func defineWeek(name string, most int, mode int64, f func(days, mode int64) int) {
	define(1, most, func(a []*Expr) (*Expr, error) {
		chosen := NewInt(mode)
		if len(a) > 1 {
			chosen = asCount(a[1])
		}
		e := compute(name, types.BigInt, func(v []types.Value) (int64, bool) {
			return int64(f(v[0].Int(), v[1].Int())), !v[0].IsNull() && v[0].Int() >= types.MinDate
		}, asDate(a[0]), chosen)
		e.Fn.SeesNulls = true // a mode of NULL is 0
		return e, nil
	}, name)
}

func appendPadded(text []byte, n, width int) []byte {
	for digits := width - 1; digits > 0 && int64(n) < types.Pow10[digits]; digits-- {
		text = append(text, '0')
	}
	return strconv.AppendInt(text, int64(n), 10)
}

// appendClockPart appends what a specifier shows of a time, which may exceed a day.
func appendClockPart(text []byte, letter byte, clock int64) []byte {
	hour := int(clock / types.Hour)
	switch letter {
	case 'H':
		return appendPadded(text, hour, 2)
	case 'k':
		return appendPadded(text, hour, 1)
	case 'h', 'I':
		return appendPadded(text, (hour+11)%12+1, 2)
	case 'l':
		return appendPadded(text, (hour+11)%12+1, 1)
	case 'i':
		return appendPadded(text, int(clock/types.Minute%60), 2)
	case 's', 'S':
		return appendPadded(text, int(clock/types.Second%60), 2)
	case 'f':
		return appendPadded(text, int(clock%types.Second), 6)
	case 'p':
		return append(text, "AP"[hour%24/12], 'M')
	case 'T':
		return appendFormatted(text, "%H:%i:%s", types.ZeroDate, clock)
	case 'r':
		return appendFormatted(text, "%h:%i:%s %p", types.ZeroDate, clock)
	}
	return append(text, letter)
}

// ofRealDate has the specifiers that make the result NULL for the zero date, and so for a time.
const ofRealDate = "MbWawDjUuVvXx"

func appendFormatted(text []byte, format string, days, clock int64) []byte {
	year, month, day := types.Civil(days)
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i == len(format)-1 {
			text = append(text, format[i])
			continue
		}
		i++
		if days < types.MinDate && strings.IndexByte(ofRealDate, format[i]) >= 0 {
			return nil
		}
		switch letter := format[i]; letter {
		case 'Y':
			text = appendPadded(text, year, 4)
		case 'y':
			text = appendPadded(text, year%100, 2)
		case 'm':
			text = appendPadded(text, month, 2)
		case 'c':
			text = appendPadded(text, month, 1)
		case 'M':
			text = append(text, time.Month(month).String()...)
		case 'b':
			text = append(text, time.Month(month).String()[:3]...)
		case 'd':
			text = appendPadded(text, day, 2)
		case 'e':
			text = appendPadded(text, day, 1)
		case 'D':
			text = append(appendPadded(text, day, 1), ordinalSuffix(day)...)
		case 'j':
			text = appendPadded(text, int(days-types.DaysOf(year, 1, 0)), 3)
		case 'w':
			text = appendPadded(text, int(weekday(days+1)), 1)
		case 'W':
			text = append(text, time.Weekday(weekday(days+1)).String()...)
		case 'a':
			text = append(text, time.Weekday(weekday(days + 1)).String()[:3]...)
		case 'U', 'u', 'V', 'v':
			_, week := weekOf(days, int64(strings.IndexByte("UuVv", letter)))
			text = appendPadded(text, week, 2)
		case 'X', 'x':
			counted, _ := weekOf(days, 2+int64(strings.IndexByte("Xx", letter)))
			text = appendPadded(text, counted, 4)
		default:
			text = appendClockPart(text, letter, clock)
		}
	}
	return text
}

func ordinalSuffix(day int) string {
	if last := day % 10; last >= 1 && last <= 3 && day/10 != 1 {
		return [...]string{"st", "nd", "rd"}[last-1]
	}
	return "th"
}

// formatted returns a DATETIME or a TIME in a format.
func formatted(name string, at, format *Expr) *Expr {
	format = AsString(format)
	isTime := at.Type.Kind == types.Time
	fn := &Function{Name: name, Fails: format.Op != Const, Row: func(_ *Env, v []types.Value) (types.Value, error) {
		const mostPerByte = 6
		if err := CheckSize(name, mostPerByte*float64(len(v[1].Str()))); err != nil {
			return types.Value{}, err
		}
		days, clock := types.SplitDatetime(v[0].Int())
		text := make([]byte, 0, 32)
		if isTime {
			days = types.ZeroDate
			clock = int64(size(v[0].Int()))
			if v[0].Int() < 0 {
				text = append(text, '-')
			}
		}
		text = appendFormatted(text, v[1].Str(), days, clock)
		if text == nil || v[1].Str() == "" {
			return types.Value{}, nil
		}
		return types.StringValue(string(text)), nil
	}}
	if !isTime && format.Op == Const {
		fn.Trend, fn.Grain = traitsOf(format.Value.Str())
	}
	c := format.Type.Collation
	if c == types.Binary {
		c = types.Default
	}
	return NewCall(fn, types.VarcharOf(6*format.Type.TextLength(), c), at, format)
}

// traitsOf returns the Trend and the Grain of a format. One with parts of fixed widths, from the year down, keeps the
// order.
func traitsOf(format string) (trend func([]*Expr, int) int, grain int64) {
	var specifiers []byte
	for i := 0; i < len(format)-1; i++ {
		if format[i] == '%' {
			i++
			specifiers = append(specifiers, format[i])
		}
	}
	if slices.Contains([]string{"Y", "Ym", "Ymd", "YmdH", "YmdHi", "YmdHis", "YmdT"}, string(specifiers)) {
		trend = rising
	}
	switch shows := func(letters string) bool { return strings.ContainsAny(string(specifiers), letters) }; {
	case shows("f"):
		return trend, 0
	case shows("sSTr"):
		return trend, types.Second
	case shows("i"):
		return trend, types.Minute
	case shows("HhIklp"):
		return trend, types.Hour
	}
	return trend, types.Day
}

func dateFormat(at, format *Expr) *Expr { return formatted("date_format", asDatetime(at), format) }

func init() {
	define(2, 2, func(a []*Expr) (*Expr, error) { return dateFormat(a[0], a[1]), nil }, "date_format")
	define(2, 2, func(a []*Expr) (*Expr, error) { return formatted("time_format", As(a[0], time6), a[1]), nil },
		"time_format")
	for name, format := range map[string]string{"dayname": "%W", "monthname": "%M"} {
		define(1, 1, func(a []*Expr) (*Expr, error) {
			return NewCall(&Function{Name: name, Row: total(func(v []types.Value) types.Value {
				if text := appendFormatted(nil, format, v[0].Int(), 0); text != nil {
					return types.StringValue(string(text))
				}
				return types.Value{}
			})}, types.VarcharOf(len("September"), types.Default), asDate(a[0])), nil
		}, name)
	}
	week := func(days, mode int64) int {
		_, n := weekOf(days, mode)
		return n
	}
	defineWeek("week", 2, 0, week)
	defineWeek("weekofyear", 1, 3, week)
	defineWeek("yearweek", 2, 0, func(days, mode int64) int {
		year, n := weekOf(days, mode|2)
		return 100*year + n
	})
}
