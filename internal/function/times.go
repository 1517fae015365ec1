package function

import (
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

func clampTime(micros int64) (int64, bool) {
	return min(max(micros, -types.MaxTime), types.MaxTime), true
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

func isPeriod(v types.Value) bool { return v.Int() > 0 && v.Int()%100 >= 1 && v.Int()%100 <= 12 }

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
	return exact(c.name, timeTypeOf(c.given[0]), func(v []types.Value) (int64, bool) {
		return clampTime(v[0].Int())
	}, c.args...), nil
}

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
	return exact(c.name, timeTypeOf(c.given[2]), func(v []types.Value) (int64, bool) {
		hours := min(max(v[0].Int(), -1000), 1000)
		minutes, micros := v[1].Int(), v[2].Int()
		if minutes < 0 || minutes > 59 || micros < 0 || micros >= types.Minute {
			return 0, false
		}
		if hours < 0 {
			minutes, micros = -minutes, -micros
		}
		return clampTime(hours*types.Hour + minutes*types.Minute + micros)
	}, c.args...), nil
}

func periodAdd(c *call) (*expr.Expr, error) {
	return exact(c.name, types.BigInt, func(v []types.Value) (int64, bool) {
		month := periodMonths(v[0].Int()) + v[1].Int()
		return month/12*100 + month%12 + 1, isPeriod(v[0]) && month >= 0
	}, c.args...), nil
}

func periodDiff(c *call) (*expr.Expr, error) {
	return exact(c.name, types.BigInt, func(v []types.Value) (int64, bool) {
		return periodMonths(v[0].Int()) - periodMonths(v[1].Int()), isPeriod(v[0]) && isPeriod(v[1])
	}, c.args...), nil
}

// wholeDatetime reads a date, and reports whether a time follows it. 10:11:12.005 has as many parts, but is a time.
func wholeDatetime(text string) (micros int64, ok bool) {
	micros, hasClock, fault := types.ParseDatetime(text)
	return micros, hasClock && fault == types.OK && !strings.Contains(text[:4], ":")
}

// timeDiff is TIMEDIFF, which is NULL unless both are times, both dates, or both datetimes.
func timeDiff(c *call) (*expr.Expr, error) {
	read := func(i int, text types.Value) (micros int64, kind types.Kind) {
		at, ok := wholeDatetime(text.Str())
		if c.given[i].Type.Kind == types.Date {
			return at, types.Date
		}
		if ok {
			return at, types.Datetime
		}
		if clock := types.Cast(text, types.LongText, time6); !clock.IsNull() {
			return clock.Int(), types.Time
		}
		return 0, types.Null
	}
	t := types.Type{Kind: types.Time, Scale: max(scaleOf(c.given[0]), scaleOf(c.given[1]))}
	return exact(c.name, t, func(v []types.Value) (int64, bool) {
		to, kind := read(0, v[0])
		from, otherKind := read(1, v[1])
		micros, _ := clampTime(to - from)
		return micros, kind == otherKind && kind != types.Null
	}, c.args...), nil
}

// shiftByTime is ADDTIME or SUBTIME. A string gives a string, which is a datetime or a time as it was itself.
func shiftByTime(name string, sign int64, at, amount *expr.Expr) *expr.Expr {
	t := types.Type{Kind: types.Datetime, Scale: max(scaleOf(at), scaleOf(amount))}
	amount = expr.As(amount, time6)
	switch {
	case at.Type.HasDate():
		return exact(name, t, func(v []types.Value) (int64, bool) {
			return shift(v[0].Int(), sign, v[1].Int(), 1)
		}, asDatetime(at), amount)
	case at.Type.Kind == types.Time:
		t.Kind = types.Time
		return exact(name, t, func(v []types.Value) (int64, bool) {
			return clampTime(v[0].Int() + sign*v[1].Int())
		}, at, amount)
	}
	return scalar(name, types.VarcharOf(29, types.Default), func(v []types.Value) types.Value {
		if _, ok := wholeDatetime(v[0].Str()); ok {
			return shiftText(v[0].Str(), sign, v[1].Int(), 1, false)
		}
		clock := types.Cast(v[0], types.LongText, time6)
		if clock.IsNull() {
			return clock
		}
		micros, _ := clampTime(clock.Int() + sign*v[1].Int())
		shown := types.Type{Kind: types.Time}
		if micros%types.Second != 0 {
			shown = time6
		}
		return types.StringValue(types.ToText(shown, types.IntValue(micros)))
	}, expr.AsString(at), amount)
}
