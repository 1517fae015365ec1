package expr

import (
	"strings"

	"github.com/firndb/firn/internal/types"
)

// compute returns a call of a function from narrow Exact values to one, which is NULL unless it is ok.
func compute(name string, t types.Type, f func(v []types.Value) (n int64, ok bool), args ...*Expr) *Expr {
	return NewCall(&Function{Name: name, Row: total(func(v []types.Value) types.Value {
		if n, ok := f(v); ok {
			return types.IntValue(n)
		}
		return types.Value{}
	})}, t, args...)
}

func asInt32(e *Expr) *Expr {
	return compute("clamp", types.BigInt,
		func(v []types.Value) (int64, bool) { return int64(min(max(v[0].Float(), -1<<31), 1<<31)), true },
		AsDouble(NewCast(e, types.DecimalOf(30, 0))))
}

func clampTime(micros int64) (int64, bool) {
	return min(max(micros, -types.MaxTime), types.MaxTime), true
}

// monthOf returns the months since year 0 of a period such as 2401 or 202401.
func monthOf(period int64) int64 {
	year := period / 100
	if year < 100 {
		year = 1970 + (year+30)%100
	}
	return 12*year + period%100 - 1
}

func isPeriod(v types.Value) bool { return v.Int() > 0 && v.Int()%100 >= 1 && v.Int()%100 <= 12 }

func init() {
	define(1, 2, func(a []*Expr) (*Expr, error) {
		at := NewCast(a[0], types.Type{Kind: types.Datetime, Scale: scaleOf(a[0])})
		if len(a) == 1 {
			return at, nil
		}
		return addTime("addtime", 1, at, a[1]), nil
	}, "timestamp")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		return NewCast(a[0], types.Type{Kind: types.Time, Scale: scaleOf(a[0])}), nil
	}, "time")
	define(2, 2, timeDiff, "timediff")
	define(2, 2, func(a []*Expr) (*Expr, error) { return addTime("addtime", 1, a[0], a[1]), nil }, "addtime")
	define(2, 2, func(a []*Expr) (*Expr, error) { return addTime("subtime", -1, a[0], a[1]), nil }, "subtime")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		return compute("time_to_sec", types.BigInt,
			func(v []types.Value) (int64, bool) { return v[0].Int() / types.Second, true }, As(a[0], time6)), nil
	}, "time_to_sec")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		return compute("sec_to_time", types.Type{Kind: types.Time, Scale: scaleOf(a[0])},
			func(v []types.Value) (int64, bool) { return clampTime(v[0].Int()) }, asMicros(a[0])), nil
	}, "sec_to_time")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		return compute("to_seconds", types.BigInt, func(v []types.Value) (int64, bool) {
			micros := v[0].Int() - types.MinDate*types.Day
			return micros / types.Second, micros >= 0
		}, asDatetime(a[0])), nil
	}, "to_seconds")
	define(2, 2, func(a []*Expr) (*Expr, error) {
		return compute("makedate", date, func(v []types.Value) (int64, bool) {
			days := types.DaysOf(int(monthOf(100*v[0].Int()+1)/12), 1, 1) + v[1].Int() - 1
			return days, v[0].Int() >= 0 && v[0].Int() <= 9999 && v[1].Int() > 0 && days <= types.MaxDate
		}, asInt32(a[0]), asInt32(a[1])), nil
	}, "makedate")
	define(3, 3, func(a []*Expr) (*Expr, error) {
		return compute("maketime", types.Type{Kind: types.Time, Scale: scaleOf(a[2])},
			func(v []types.Value) (int64, bool) {
				hours := min(max(v[0].Int(), -1000), 1000)
				minutes := v[1].Int()
				micros := v[2].Int()
				if minutes < 0 || minutes > 59 || micros < 0 || micros >= types.Minute {
					return 0, false
				}
				if hours < 0 {
					minutes, micros = -minutes, -micros
				}
				return clampTime(hours*types.Hour + minutes*types.Minute + micros)
			}, asInt32(a[0]), asInt32(a[1]), asMicros(a[2])), nil
	}, "maketime")
	define(2, 2, func(a []*Expr) (*Expr, error) {
		return compute("period_add", types.BigInt, func(v []types.Value) (int64, bool) {
			month := monthOf(v[0].Int()) + v[1].Int()
			return month/12*100 + month%12 + 1, isPeriod(v[0]) && month >= 0
		}, asInt32(a[0]), asInt32(a[1])), nil
	}, "period_add")
	define(2, 2, func(a []*Expr) (*Expr, error) {
		return compute("period_diff", types.BigInt, func(v []types.Value) (int64, bool) {
			return monthOf(v[0].Int()) - monthOf(v[1].Int()), isPeriod(v[0]) && isPeriod(v[1])
		}, asInt32(a[0]), asInt32(a[1])), nil
	}, "period_diff")
}

// wholeDatetime reads a date, and reports whether a time follows it. 10:11:12.005 has as many parts, but is a time.
func wholeDatetime(text string) (micros int64, ok bool) {
	micros, hasClock, fault := types.ParseDatetime(text)
	return micros, hasClock && fault == types.OK && !strings.Contains(text[:4], ":")
}

// timeDiff is TIMEDIFF, which is NULL unless both are times, both dates, or both datetimes.
func timeDiff(a []*Expr) (*Expr, error) {
	read := func(i int, text types.Value) (micros int64, kind types.Kind) {
		at, ok := wholeDatetime(text.Str())
		if a[i].Type.Kind == types.Date {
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
	return compute("timediff", types.Type{Kind: types.Time, Scale: max(scaleOf(a[0]), scaleOf(a[1]))},
		func(v []types.Value) (int64, bool) {
			to, kind := read(0, v[0])
			from, otherKind := read(1, v[1])
			micros, _ := clampTime(to - from)
			return micros, kind == otherKind && kind != types.Null
		}, AsString(a[0]), AsString(a[1])), nil
}

// addTime is ADDTIME or SUBTIME. A string gives a string, which is a datetime or a time as it was itself.
func addTime(name string, sign int64, at, amount *Expr) *Expr {
	t, amount := types.Type{Kind: types.Datetime, Scale: max(scaleOf(at), scaleOf(amount))}, As(amount, time6)
	switch {
	case at.Type.HasDate():
		return compute(name, t, func(v []types.Value) (int64, bool) { return shift(v[0].Int(), sign, v[1].Int(), 1) },
			asDatetime(at), amount)
	case at.Type.Kind == types.Time:
		t.Kind = types.Time
		return compute(name, t, func(v []types.Value) (int64, bool) { return clampTime(v[0].Int() + sign*v[1].Int()) },
			at, amount)
	}
	return NewCall(&Function{Name: name, Row: total(func(v []types.Value) types.Value {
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
	})}, types.VarcharOf(29, types.Default), AsString(at), amount)
}
