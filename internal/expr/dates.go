package expr

import (
	"fmt"
	"strings"
	"sync"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

func asDate(e *Expr) *Expr { return As(e, date) }

func asDatetime(e *Expr) *Expr { return As(e, types.Datetime6) }

// tabledDays is how many days from 1970 on have their results in a table.
const tabledDays = 1 << 15

// dayKernel returns the kernel for a function of a day number.
func dayKernel(f func(days int64) int64, zeroIsNull bool) vectorFunc {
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
		if len(dst.Ints) >= memoRows {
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

// datePart defines a function of a date's day number.
func datePart(f func(days int64) int64, trend func([]*Expr, int) int, names ...string) {
	kernel := dayKernel(f, false)
	define(1, 1, func(a []*Expr) (*Expr, error) {
		fn := intFunction(names[0], f)
		fn.Trend, fn.Vector = trend, kernel
		of := asDate(a[0])
		if zero := Fold(a[0], nil); zero.Op == Const && zero.Type.IsNumber() && zero.Value == types.IntValue(0) {
			of = NewConst(types.IntValue(types.ZeroDate), date)
		}
		return NewCall(fn, types.Type{Kind: types.Int, Bits: 32}, of), nil
	}, names...)
}

func civilPart(f func(year, month, day int) int) func(int64) int64 {
	return func(days int64) int64 { return int64(f(types.Civil(days))) }
}

// realDate defines a function that is NULL for the zero date.
func realDate(name string, t types.Type, trend func([]*Expr, int) int, f func(days int64) int64) {
	kernel := dayKernel(f, true)
	define(1, 1, func(a []*Expr) (*Expr, error) {
		return NewCall(&Function{Name: name, Trend: trend, Vector: kernel,
			Row: total(func(v []types.Value) types.Value {
				if v[0].Int() < types.MinDate {
					return types.Value{}
				}
				return types.IntValue(f(v[0].Int()))
			})}, t, asDate(a[0])), nil
	}, name)
}

// clockPart defines HOUR and the like.
func clockPart(name string, unit, wrap int64) {
	define(1, 1, func(a []*Expr) (*Expr, error) {
		e, dated := a[0], a[0].Type.HasDate()
		if dated {
			e = asDatetime(e)
		} else {
			e = As(e, time6)
		}
		return NewCall(intFunction(name, func(micros int64) int64 {
			if dated {
				_, micros = types.SplitDatetime(micros)
			}
			return int64(size(micros)) / unit % wrap
		}), types.Type{Kind: types.Int, Bits: 32}, e), nil
	}, name)
}

// weekday returns 0 for Monday.
func weekday(days int64) int64 { return ((days+3)%7 + 7) % 7 }

// Units of INTERVAL: microseconds, or months as a negative number.
var units = map[string]int64{
	"microsecond": 1, "second": types.Second, "minute": types.Minute, "hour": types.Hour, "day": types.Day,
	"week": 7 * types.Day, "month": -1, "quarter": -3, "year": -12,
}

// NewDateAdd returns at + INTERVAL amount unit, or minus for sign -1. It returns nil for an unknown unit.
func NewDateAdd(at, amount *Expr, unit string, sign int64) *Expr {
	unit = strings.ToLower(unit)
	if parts := partsOf(unit); parts != nil {
		amount, unit = compoundAmount(amount, parts), parts[len(parts)-1]
	}
	step, ok := units[unit]
	if !ok {
		return nil
	}
	from := at.Type
	t := types.Type{Kind: types.Datetime, Scale: from.Scale}
	if unit == "second" && !amount.Type.IsInteger() {
		if amount.Type.Kind == types.Decimal {
			t.Scale = min(max(t.Scale, amount.Type.Scale), 6)
		} else {
			t.Scale = 6
		}
		amount = NewArithmetic("*", NewCast(amount, types.DecimalOf(30, 6)), NewInt(types.Second))
		step = 1
	} else if step == 1 {
		t.Scale = 6
	}
	if amount.Type.IsString() {
		amount = NewCast(amount, types.BigInt)
	}
	wholeDays := step < 0 || step%types.Day == 0
	fn := &Function{Name: fmt.Sprintf("date_%s_%s", map[int64]string{1: "add", -1: "sub"}[sign], unit)}
	if from.Kind == types.Time && !wholeDays {
		t.Kind = types.Time
		return compute(fn.Name, t, func(v []types.Value) (int64, bool) {
			micros, ok := shift(v[0].Int(), sign, v[1].Int(), step)
			return micros, ok && size(micros) <= uint64(types.MaxTime)
		}, at, asCount(amount))
	}
	if !from.IsTemporal() {
		fn.Row = total(func(v []types.Value) types.Value {
			return shiftText(v[0].Str(), sign, v[1].Int(), step, wholeDays)
		})
		return NewCall(fn, types.VarcharOf(29, types.Default), AsString(at), asCount(amount))
	}
	unitOf := int64(1)
	if from.Kind == types.Date && wholeDays {
		t, unitOf = date, types.Day
	} else {
		at = asDatetime(at)
	}
	if step > 0 || from.Kind == types.Date { // adding months to the 30th at noon and the 31st at dawn can swap them
		fn.Trend = rising
	} else {
		fn.Daily = func(args []*Expr) *Expr { return NewDateAdd(asDate(args[0]), args[1], unit, sign) }
	}
	fn.Row = total(func(v []types.Value) types.Value {
		if micros, ok := shift(v[0].Int()*unitOf, sign, v[1].Int(), step); ok {
			return types.IntValue(micros / unitOf)
		}
		return types.Value{}
	})
	amount = asCount(amount)
	if amount.Op == Const && !amount.Value.IsNull() {
		fn.Vector = partialKernel(func(n int64) (int64, bool) {
			micros, ok := shift(n*unitOf, sign, amount.Value.Int(), step)
			return micros / unitOf, ok
		})
	}
	return NewCall(fn, t, at, amount)
}

func shift(micros, sign, amount, step int64) (int64, bool) {
	if micros < types.MinDate*types.Day ||
		size(amount) > uint64(11000*366*types.Day/max(step, -min(step, 0)*28*types.Day)) {
		return 0, false
	}
	amount *= sign
	if step > 0 {
		micros += amount * step
	} else {
		days, clock := types.SplitDatetime(micros)
		year, month, day := types.Civil(days)
		months := 12*year + month - 1 + int(amount*-step)
		if months < 0 {
			return 0, false
		}
		year, month = months/12, months%12+1
		micros = types.DaysOf(year, month, min(day, types.DaysIn(year, month)))*types.Day + clock
	}
	return micros, micros >= types.MinDate*types.Day && micros < (types.MaxDate+1)*types.Day
}

// shiftText is date arithmetic on a string, which gives a string as long as it needs to be.
func shiftText(s string, sign, amount, step int64, wholeDays bool) types.Value {
	micros, hasClock, fault := types.ParseDatetime(s)
	micros, ok := shift(micros, sign, amount, step)
	if fault >= types.Zero || !ok {
		return types.Value{}
	}
	v, t := types.IntValue(micros), types.Datetime6
	if !hasClock && wholeDays {
		v, t = types.Cast(v, t, date), date
	} else if micros%types.Second == 0 {
		t.Scale = 0
	}
	return types.StringValue(types.ToText(t, v))
}

// NewDateDiff returns TIMESTAMPDIFF(unit, from, to), or nil for an unknown unit.
func NewDateDiff(unit string, from, to *Expr) *Expr {
	unit = strings.TrimPrefix(strings.ToLower(unit), "sql_tsi_")
	step, ok := units[unit]
	if !ok {
		return nil
	}
	var kernel vectorFunc
	if step > 0 {
		kernel = pairKernel(func(a, b int64) (int64, bool) {
			return (b - a) / step, min(a, b) >= types.MinDate*types.Day
		})
	}
	return NewCall(&Function{Name: "timestampdiff_" + unit, Vector: kernel,
		Row: total(func(v []types.Value) types.Value {
			a, b := v[0].Int(), v[1].Int()
			if min(a, b) < types.MinDate*types.Day {
				return types.Value{}
			}
			if step > 0 {
				return types.IntValue((b - a) / step)
			}
			// Months of 32 days make a clock on which whole months can be counted by division.
			stretch := func(micros int64) int64 {
				days, clock := types.SplitDatetime(micros)
				year, month, day := types.Civil(days)
				return int64((12*year+month)*32+day)*types.Day + clock
			}
			return types.IntValue((stretch(b) - stretch(a)) / (32 * types.Day) / -step)
		})}, types.BigInt, asDatetime(from), asDatetime(to))
}

func init() {
	datePart(civilPart(func(year, _, _ int) int { return year }), rising, "year")
	datePart(civilPart(func(year, month, _ int) int { return 100*year + month }), rising, "year_month")
	datePart(civilPart(func(_, month, _ int) int { return (month + 2) / 3 }), nil, "quarter")
	datePart(civilPart(func(_, month, _ int) int { return month }), nil, "month")
	datePart(civilPart(func(_, _, day int) int { return day }), nil, "day", "dayofmonth")
	realDate("weekday", types.BigInt, nil, weekday)
	realDate("dayofweek", types.BigInt, nil, func(days int64) int64 { return weekday(days+1) + 1 })
	realDate("to_days", types.BigInt, rising, func(days int64) int64 { return days - types.MinDate })
	realDate("dayofyear", types.BigInt, nil, func(days int64) int64 {
		year, _, _ := types.Civil(days)
		return days - types.DaysOf(year, 1, 0)
	})
	realDate("last_day", date, rising, func(days int64) int64 {
		year, month, _ := types.Civil(days)
		return types.DaysOf(year, month, types.DaysIn(year, month))
	})
	clockPart("hour", types.Hour, 1000)
	clockPart("minute", types.Minute, 60)
	clockPart("second", types.Second, 60)
	clockPart("microsecond", 1, types.Second)
	define(1, 1, func(a []*Expr) (*Expr, error) { return asDate(a[0]), nil }, "date")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		return compute("from_days", date, func(v []types.Value) (int64, bool) {
			// MySQL counts neither year 0 nor any after 10000
			if v[0].Int() <= 365 || v[0].Int() > types.MaxDate-types.MinDate+365 {
				return types.ZeroDate, true
			}
			return v[0].Int() + types.MinDate, v[0].Int() <= types.MaxDate-types.MinDate
		}, asCount(a[0])), nil
	}, "from_days")
	define(2, 2, func(a []*Expr) (*Expr, error) {
		to, _ := NewFunction("to_days", a[0])
		from, _ := NewFunction("to_days", a[1])
		return NewArithmetic("-", to, from), nil
	}, "datediff")
}
