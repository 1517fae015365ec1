package function

import (
	"slices"
	"sync"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// tabledDays is how many days from 1970 on have their results in a table.
const tabledDays = 1 << 15

// dayKernel returns the kernel for a function of a day number.
func dayKernel(f func(days int64) int64, zeroIsNull bool) expr.VectorFunc {
	table := sync.OnceValue(func() []int32 {
		results := make([]int32, tabledDays)
		for days := range results {
			results[days] = int32(f(int64(days)))
		}
		return results
	})
	return func(dst *vector.Vector, args []*vector.Vector) bool {
		var known []int32
		dst.Reset(vector.Ints, len(args[0].Ints))
		if len(dst.Ints) >= expr.MemoRows {
			known = table()
		}
		for i, days := range args[0].Ints {
			if uint64(days) < uint64(len(known)) {
				dst.Ints[i] = int64(known[days])
			} else if zeroIsNull && days < types.MinDate {
				dst.Ints[i] = 0
				dst.SetNull(i)
			} else {
				dst.Ints[i] = f(days)
			}
		}
		return true
	}
}

// datePart returns a part of a date, such as its year. That of the zero date, and so of the number 0, is 0.
func datePart(name string, trend trendFunc, part func(year, month, day int) int) func(*expr.Expr) *expr.Expr {
	ofDay := func(days int64) int64 { return int64(part(types.Civil(days))) }
	vectorized := dayKernel(ofDay, false)
	return func(arg *expr.Expr) *expr.Expr {
		fn := expr.IntFunction(name, ofDay)
		fn.Trend, fn.Vector = trend, vectorized
		return expr.NewCall(fn, int32Type, expr.AsDateParts(arg, dateType))
	}
}

// ofRealDate returns a function of a day number that is NULL for the zero date.
func ofRealDate(name string, t types.Type, trend trendFunc, f func(days int64) int64) func(*expr.Expr) *expr.Expr {
	vectorized := dayKernel(f, true)
	return func(arg *expr.Expr) *expr.Expr {
		e := scalar(name, t, func(v []types.Value) types.Value {
			if v[0].Int() < types.MinDate {
				return types.Value{}
			}
			return types.IntValue(f(v[0].Int()))
		}, asDate(arg))
		e.Fn.Trend, e.Fn.Vector = trend, vectorized
		return e
	}
}

func endOfMonth(days int64) int64 {
	year, month, _ := types.Civil(days)
	return types.DaysOf(year, month, types.DaysIn(year, month))
}

var endsOfMonths = dayKernel(endOfMonth, true)

// lastDay needs no day, but a month.
func lastDay(c *call) (*expr.Expr, error) {
	e := lossy(c.name, dateType, func(v []types.Value) (types.Value, error) {
		if _, month, _ := types.Civil(v[0].Int()); month == 0 {
			return types.Value{}, expr.NoDate(types.ToText(dateType, v[0]))
		}
		return types.IntValue(endOfMonth(v[0].Int())), nil
	}, c.args...)
	e.Fn.Trend = rising
	e.Fn.Vector = func(dst *vector.Vector, args []*vector.Vector) bool {
		return len(args[0].Ints) > 0 && slices.Min(args[0].Ints) >= types.MinDate && endsOfMonths(dst, args)
	}
	return e, nil
}

// clockPart returns HOUR or the like: the number of units in a time, modulo wrap.
func clockPart(name string, unit, wrap int64) func(*expr.Expr) *expr.Expr {
	return func(arg *expr.Expr) *expr.Expr {
		hasDate, t := arg.Type.HasDate(), time6
		if hasDate {
			t = types.Datetime6
		}
		return expr.NewCall(expr.IntFunction(name, func(micros int64) int64 {
			if hasDate {
				_, micros = types.SplitDatetime(micros)
			}
			return int64(expr.AbsUint(micros)) / unit % wrap
		}), int32Type, expr.As(arg, t))
	}
}

// weekday returns 0 for Monday.
func weekday(days int64) int64 { return ((days+3)%7 + 7) % 7 }

// The parts of dates and times, which EXTRACT and DATEDIFF use too.
var (
	yearOf      = datePart("year", rising, func(year, _, _ int) int { return year })
	yearMonthOf = datePart("year_month", rising, func(year, month, _ int) int { return 100*year + month })
	quarterOf   = datePart("quarter", nil, func(_, month, _ int) int { return (month + 2) / 3 })
	monthOf     = datePart("month", nil, func(_, month, _ int) int { return month })
	dayOf       = datePart("day", nil, func(_, _, day int) int { return day })

	weekdayOf = ofRealDate("weekday", types.BigInt, nil, weekday)
	dayOfWeek = ofRealDate("dayofweek", types.BigInt, nil, func(days int64) int64 { return weekday(days+1) + 1 })
	toDays    = ofRealDate("to_days", types.BigInt, rising, func(days int64) int64 { return days - types.MinDate })
	dayOfYear = ofRealDate("dayofyear", types.BigInt, nil, func(days int64) int64 {
		year, _, _ := types.Civil(days)
		return days - types.DaysOf(year, 1, 0)
	})

	hourOf        = clockPart("hour", types.Hour, 1000)
	minuteOf      = clockPart("minute", types.Minute, 60)
	secondOf      = clockPart("second", types.Second, 60)
	microsecondOf = clockPart("microsecond", 1, types.Second)
)

func fromDays(c *call) (*expr.Expr, error) {
	const lastDayNumber = types.MaxDate - types.MinDate
	return exact(c.name, dateType, func(v []types.Value) (int64, bool) {
		n := v[0].Int()
		if n <= 365 || n > lastDayNumber+365 { // MySQL counts neither year 0 nor any after 10000
			return types.ZeroDate, true
		}
		return n + types.MinDate, n <= lastDayNumber
	}, c.args...), nil
}

func dateDiff(c *call) (*expr.Expr, error) {
	return expr.NewArithmetic("-", toDays(c.args[0]), toDays(c.args[1])), nil
}
