package function

import (
	"cmp"
	"math"
	"regexp"
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// clampTime returns a TIME, or the nearest that there is.
func clampTime(micros int64) (types.Value, error) {
	v := types.IntValue(min(max(micros, -types.MaxTime), types.MaxTime))
	if v.Int() != micros {
		return v, expr.Truncated("time", types.ToText(types.DecimalOf(18, 6), types.IntValue(micros)))
	}
	return v, nil
}

// fullYear reads a year of two digits as one from 1970 to 2069.
func fullYear(year int64) int64 {
	if year < 100 {
		return 1970 + (year+30)%100
	}
	return year
}

// periodMonths returns the months since year 0 of a period such as 2401 or 202401.
func periodMonths(period int64) int64 { return 12*fullYear(period/100) + period%100 - 1 }

func isPeriod(v types.Value) bool {
	return v.Int() > 0 && v.Int() < math.MaxInt64 && v.Int()%100 >= 1 && v.Int()%100 <= 12
}

func timestamp(c *call) (*expr.Expr, error) {
	at := expr.NewCast(c.args[0], types.Type{Kind: types.Datetime, Scale: scaleOf(c.args[0])})
	if len(c.args) == 1 {
		return at, nil
	}
	return shiftByTime("addtime", 1, at, c.args[1]), nil
}

// timeTypeOf returns the TIME that has e's fractional digits.
func timeTypeOf(e *expr.Expr) types.Type { return types.Type{Kind: types.Time, Scale: scaleOf(e)} }

func timeOf(e *expr.Expr) *expr.Expr { return expr.NewCast(e, timeTypeOf(e)) }

func addTime(c *call) (*expr.Expr, error) { return shiftByTime(c.name, 1, c.args[0], c.args[1]), nil }

func subTime(c *call) (*expr.Expr, error) { return shiftByTime(c.name, -1, c.args[0], c.args[1]), nil }

func timeToSec(c *call) (*expr.Expr, error) {
	return exact(c.name, types.BigInt, func(v []types.Value) (int64, bool) {
		return v[0].Int() / types.Second, true
	}, c.args...), nil
}

func secToTime(c *call) (*expr.Expr, error) {
	return lossy(c.name, secondsType(c.given[0]), func(v []types.Value) (types.Value, error) {
		return clampTime(v[0].Int())
	}, c.args...), nil
}

// secondsType returns the TIME that has the decimals of a number of seconds.
func secondsType(seconds *expr.Expr) types.Type { return timeTypeOf(expr.AsNumber(seconds)) }

func toSeconds(c *call) (*expr.Expr, error) {
	return exact(c.name, types.BigInt, func(v []types.Value) (int64, bool) {
		micros := v[0].Int() - types.MinDate*types.Day
		return micros / types.Second, micros >= 0
	}, c.args...), nil
}

func makeDate(c *call) (*expr.Expr, error) {
	return exact(c.name, dateType, func(v []types.Value) (int64, bool) {
		year, dayOfYear := v[0].Int(), v[1].Int()
		days := types.DaysOf(int(fullYear(year)), 1, 1) + dayOfYear - 1
		return days, year >= 0 && year <= 9999 && dayOfYear > 0 && days <= types.MaxDate
	}, c.args...), nil
}

func makeTime(c *call) (*expr.Expr, error) {
	wholeSeconds := asCount(floorOf(expr.AsDouble(c.given[2]))) // before any rounding
	return lossy(c.name, secondsType(c.given[2]), func(v []types.Value) (types.Value, error) {
		hours := min(max(v[0].Int(), -1000), 1000)
		minutes, micros := v[1].Int(), v[2].Int()
		if v[3].Int() == math.MinInt64 {
			return types.Value{}, expr.Truncated("INTEGER", "-9223372036854775808")
		}
		if minutes < 0 || minutes > 59 || micros < 0 || v[3].Int() >= 60 {
			return types.Value{}, nil
		}
		if hours < 0 {
			minutes, micros = -minutes, -micros
		}
		return clampTime(hours*types.Hour + minutes*types.Minute + micros)
	}, append(c.args, wholeSeconds)...), nil
}

// periodFunction builds a function whose first arguments, as many as periods, must be periods.
func periodFunction(periods int, f func(v []types.Value) int64) builder {
	return func(c *call) (*expr.Expr, error) {
		row := func(_ *expr.Env, v []types.Value) (types.Value, error) {
			if !isPeriod(v[0]) || !isPeriod(v[periods-1]) {
				return types.Value{}, sqlerr.ErrWrongArguments.New("Incorrect arguments to %s", c.name)
			}
			return types.IntValue(f(v)), nil
		}
		return expr.NewCall(&expr.Function{Name: c.name, Fails: true, Row: row}, types.BigInt, c.args...), nil
	}
}

var periodAdd = periodFunction(1, func(v []types.Value) int64 {
	month := uint64(periodMonths(v[0].Int()) + v[1].Int())
	if month == 0 {
		return 0
	}
	return fullYear(int64(month/12))*100 + int64(month%12) + 1
})

var periodDiff = periodFunction(2, func(v []types.Value) int64 {
	return periodMonths(v[0].Int()) - periodMonths(v[1].Int())
})

// moment is a time, or a date with a time.
type moment struct {
	micros int64
	kind   types.Kind // Date, Datetime or Time; Null for none
}

// readMoment reads the text of a value of type t. A text that begins with a whole date is one, and any other a time.
func readMoment(env *expr.Env, text string, t types.Type) (moment, error) {
	if t.Class() == types.Float && strings.Contains(text, "e") {
		return moment{}, expr.Truncated("time", text)
	}
	text, err := localized(env, text)
	micros, hasClock, fault := types.ParseDatetime(text)
	isDatetime := hasClock && !strings.Contains(text[:4], ":") && (len(text) >= 12 || strings.Contains(text, " "))
	isDate := dashedDate.MatchString(text) || t.IsInteger() && len(text) == len("20240305")
	if isDate && fault >= types.Zero {
		parts := types.Leniency{ZeroParts: true}
		if at, ok := parts.Read(types.StringValue(text), types.LongText, types.Datetime6); ok {
			return moment{at.Int(), types.Datetime}, err
		}
	}
	switch {
	case err != nil:
		return moment{}, err
	case t.Kind == types.Date:
		return moment{micros, types.Date}, nil
	case fault == types.OK && (isDatetime || isDate), fault == types.Truncated && isDate && !hasClock:
		return moment{micros, types.Datetime}, nil
	case fault == types.Truncated && isDatetime:
		return moment{micros, types.Datetime}, expr.Truncated("datetime", text)
	}
	clock, fault := types.CastWithFault(types.StringValue(text), types.LongText, time6)
	if fault != types.OK {
		err = expr.Truncated("time", text)
	}
	if clock.IsNull() {
		return moment{}, err
	}
	return moment{clock.Int(), types.Time}, err
}

var dashedDate = regexp.MustCompile(`^\s*\d+-\d+-\d+`)

var errTimeOfJSON = sqlerr.Unsupported("JSON in TIMEDIFF or TIME_FORMAT: unquote it with ->>")

// formatTime is TIME_FORMAT, for which a date has the time 00:00:00.
func formatTime(c *call) (*expr.Expr, error) {
	given := c.given[0]
	if given.IsJSON() {
		return nil, errTimeOfJSON
	}
	if given.Type.IsString() && !given.Numeric || given.Type.Kind == types.Int {
		c.args[0] = lossyInEnv("time_of", time6, func(env *expr.Env, v []types.Value) (types.Value, error) {
			m, err := readMoment(env, v[0].Str(), given.Type)
			if m.kind == types.Null {
				return types.Value{}, err
			}
			if m.kind != types.Time {
				_, m.micros = types.SplitDatetime(m.micros)
			}
			return types.IntValue(m.micros), err
		}, expr.AsString(given))
	}
	return formatTemporal(c)
}

// timeDiff is TIMEDIFF, which is NULL unless both are times or both are dates.
func timeDiff(c *call) (*expr.Expr, error) {
	a, b := c.given[0], c.given[1]
	if a.IsJSON() || b.IsJSON() {
		return nil, errTimeOfJSON
	}
	warnsOfMix := c.setting("firn_mysql_only") == "1"
	t := types.Type{Kind: types.Time, Scale: max(scaleOf(a), scaleOf(b))}
	if a.Type.Kind == types.Time || b.Type.Kind == types.Time && !a.Type.HasDate() { // both are then read as times
		return lossy(c.name, t, func(v []types.Value) (types.Value, error) {
			return clampTime(v[0].Int() - v[1].Int())
		}, expr.As(a, time6), expr.As(b, time6)), nil
	}
	read := func(env *expr.Env, text string, t types.Type) (moment, error) {
		m, err := readMoment(env, text, t)
		if m.kind == types.Datetime && !strings.Contains(text, ":") && len(text) < len("240305101112") {
			m.kind = types.Date
		}
		return m, err
	}
	return lossyInEnv(c.name, t, func(env *expr.Env, v []types.Value) (types.Value, error) {
		to, errTo := read(env, v[0].Str(), a.Type)
		from, errFrom := read(env, v[1].Str(), b.Type)
		if to.kind != from.kind && warnsOfMix {
			errTo = cmp.Or(errTo, expr.Truncated("time", v[1].Str()))
		}
		if to.kind == types.Time && from.kind != types.Time && from.kind != types.Null {
			clock := types.Cast(types.StringValue(v[1].Str()), types.LongText, time6)
			if b.Type.Kind == types.Date || clock.IsNull() {
				clock = types.IntValue(0)
			}
			from = moment{clock.Int(), types.Time}
		}
		if to.kind != from.kind || to.kind == types.Null {
			return types.Value{}, cmp.Or(errTo, errFrom)
		}
		result, err := clampTime(to.micros - from.micros)
		return result, cmp.Or(errTo, errFrom, err)
	}, c.args...), nil
}

// shiftByTime is ADDTIME or SUBTIME. A string gives a string, which is a datetime or a time as it was itself.
func shiftByTime(name string, sign int64, at, amount *expr.Expr) *expr.Expr {
	t, from := types.Type{Kind: types.Datetime, Scale: max(scaleOf(at), scaleOf(amount))}, at.Type
	amount = expr.As(amount, time6)
	switch {
	case from.HasDate():
		return lossy(name, t, func(v []types.Value) (types.Value, error) {
			return shifted(shift(v[0].Int(), sign, v[1].Int(), 1))
		}, asDatetime(at), amount)
	case from.Kind == types.Time:
		t.Kind = types.Time
		return lossy(name, t, func(v []types.Value) (types.Value, error) {
			return clampTime(v[0].Int() + sign*v[1].Int())
		}, at, amount)
	}
	return lossyInEnv(name, types.VarcharOf(29, types.Default),
		func(env *expr.Env, v []types.Value) (types.Value, error) {
			m, warning := readMoment(env, v[0].Str(), from)
			result, err := clampTime(m.micros + sign*v[1].Int())
			if m.kind == types.Datetime {
				result, err = shifted(shift(m.micros, sign, v[1].Int(), 1))
			}
			if m.kind == types.Null || result.IsNull() {
				return types.Value{}, cmp.Or(warning, err)
			}
			shown := types.Type{Kind: m.kind}
			if result.Int()%types.Second != 0 {
				shown.Scale = 6
			}
			return types.StringValue(types.ToText(shown, result)), cmp.Or(warning, err)
		}, expr.AsString(at), amount)
}

func floorOf(x *expr.Expr) *expr.Expr {
	return scalar("floor", types.Double, func(v []types.Value) types.Value {
		return types.FloatValue(math.Floor(v[0].Float()))
	}, x)
}
