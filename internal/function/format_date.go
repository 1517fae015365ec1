package function

import (
	"slices"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/charset"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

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
		return appendFormatted(text, nil, "%H:%i:%s", types.ZeroDate, clock)
	case 'r':
		return appendFormatted(text, nil, "%h:%i:%s %p", types.ZeroDate, clock)
	}
	return append(text, letter)
}

// needRealDate has the specifiers that make the result NULL for the zero date, and so for a time.
const needRealDate = "WawjUuVvXx"

func appendFormatted(text []byte, locale *charset.Locale, format string, days, clock int64) []byte {
	year, month, day := types.Civil(days)
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i == len(format)-1 {
			text = append(text, format[i])
			continue
		}
		i++
		needsMonth := format[i] == 'M' || format[i] == 'b'
		if days < types.MinDate && strings.IndexByte(needRealDate, format[i]) >= 0 || month == 0 && needsMonth {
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
			text = append(text, locale.Months[month-1]...)
		case 'b':
			text = append(text, locale.ShortMonths[month-1]...)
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
			text = append(text, locale.Days[weekday(days)]...)
		case 'a':
			text = append(text, locale.ShortDays[weekday(days)]...)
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
func formatted(name string, locale *charset.Locale, at, format *expr.Expr) *expr.Expr {
	isTime := at.Type.Kind == types.Time
	fn := &expr.Function{Name: name, Fails: format.Op != expr.Const}
	fn.Row = func(_ *expr.Env, v []types.Value) (types.Value, error) {
		const mostPerByte = 16
		if err := expr.CheckSize(name, mostPerByte*float64(len(v[1].Str()))); err != nil {
			return types.Value{}, err
		}
		days, clock := types.SplitDatetime(v[0].Int())
		text := make([]byte, 0, 32)
		if isTime {
			days = types.ZeroDate
			clock = int64(expr.AbsUint(v[0].Int()))
			if v[0].Int() < 0 {
				text = append(text, '-')
			}
		}
		text = appendFormatted(text, locale, v[1].Str(), days, clock)
		showsDay := isTime && strings.Contains(specifiersOf(v[1].Str()), "D")
		if text == nil || showsDay || v[1].Str() == "" {
			return types.Value{}, nil
		}
		return types.StringValue(string(text)), nil
	}
	if !isTime && format.Op == expr.Const {
		fn.Trend, fn.Period = trendAndPeriod(format.Value.Str())
	}
	c := format.Type.Collation
	if c == types.Binary {
		c = types.Default
	}
	return expr.NewCall(fn, types.VarcharOf(10*format.Type.TextLength(), c), at, format)
}

// specifiersOf returns the letters that follow a % in a format.
func specifiersOf(format string) string {
	var letters []byte
	for i := 0; i < len(format)-1; i++ {
		if format[i] == '%' {
			i++
			letters = append(letters, format[i])
		}
	}
	return string(letters)
}

// trendAndPeriod returns the Trend and the Period of a format. One with parts of fixed widths, from the year
// down, keeps the order.
func trendAndPeriod(format string) (trend trendFunc, period int64) {
	specifiers := specifiersOf(format)
	if slices.Contains([]string{"Y", "Ym", "Ymd", "YmdH", "YmdHi", "YmdHis", "YmdT"}, specifiers) {
		trend = rising
	}
	shows := func(letters string) bool { return strings.ContainsAny(specifiers, letters) }
	switch {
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

// formatTemporal is DATE_FORMAT and TIME_FORMAT.
func formatTemporal(c *call) (*expr.Expr, error) {
	return formatted(c.name, c.locale(), c.args[0], c.args[1]), nil
}

// calendarName builds DAYNAME or MONTHNAME, given its specifier.
func calendarName(format string) builder {
	return func(c *call) (*expr.Expr, error) {
		const longestName = 20
		locale := c.locale()
		return scalar(c.name, types.VarcharOf(longestName, c.literals), func(v []types.Value) types.Value {
			text := appendFormatted(nil, locale, format, v[0].Int(), 0)
			return stringIf(string(text), text != nil)
		}, c.args...), nil
	}
}

// standardFormats has the formats of GET_FORMAT: of a date, and of a time.
var standardFormats = map[string][2]string{
	"usa": {"%m.%d.%Y", "%h:%i:%s %p"}, "jis": {"%Y-%m-%d", "%H:%i:%s"}, "iso": {"%Y-%m-%d", "%H:%i:%s"},
	"eur": {"%d.%m.%Y", "%H.%i.%s"}, "internal": {"%Y%m%d", "%H%i%s"},
}

func getFormat(c *call) (*expr.Expr, error) {
	return scalar(c.name, types.VarcharOf(17, c.literals), func(v []types.Value) types.Value {
		standard := strings.ToLower(v[1].Str())
		formats, known := standardFormats[standard]
		switch kind := strings.ToLower(v[0].Str()); {
		case kind == "date":
			return stringIf(formats[0], known)
		case kind == "time":
			return stringIf(formats[1], known)
		case standard == "internal":
			return types.StringValue(formats[0] + formats[1])
		case standard == "usa" || standard == "eur":
			return types.StringValue("%Y-%m-%d %H.%i.%s")
		}
		return stringIf(formats[0]+" "+formats[1], known)
	}, c.args...), nil
}
