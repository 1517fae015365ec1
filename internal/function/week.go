package function

import (
	"strconv"

	"github.com/firndb/firn/internal/expr"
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

func weekNumber(days, mode int64) int {
	_, week := weekOf(days, mode)
	return week
}

func yearWeek(days, mode int64) int {
	year, week := weekOf(days, mode|2)
	return 100*year + week
}

// weekFunction builds a function of a date and one of WEEK's modes, which is usualMode if it is left out.
func weekFunction(f func(days, mode int64) int, usualMode int64) builder {
	return func(c *call) (*expr.Expr, error) {
		mode := expr.NewInt(usualMode)
		if format, err := strconv.ParseInt(c.setting("default_week_format"), 10, 8); err == nil && c.name == "week" {
			mode = expr.NewInt(format)
		}
		if len(c.args) > 1 {
			mode = c.args[1]
		}
		return weekCall(c.name, f, c.args[0], mode), nil
	}
}

func weekCall(name string, f func(days, mode int64) int, day, mode *expr.Expr) *expr.Expr {
	e := exact(name, types.BigInt, func(v []types.Value) (int64, bool) {
		return int64(f(v[0].Int(), v[1].Int())), !v[0].IsNull() && v[0].Int() >= types.MinDate
	}, day, mode)
	e.Fn.SeesNulls = true // a mode of NULL is 0
	return e
}
