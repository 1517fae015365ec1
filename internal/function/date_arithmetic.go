package function

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// units has the units of INTERVAL: microseconds, or months as a negative number.
var units = map[string]int64{
	"microsecond": 1, "second": types.Second, "minute": types.Minute, "hour": types.Hour, "day": types.Day,
	"week": 7 * types.Day, "month": -1, "quarter": -3, "year": -12,
}

// NewDateAdd returns at + INTERVAL amount unit, or minus for sign -1. It returns nil for an unknown unit.
func NewDateAdd(at, amount *expr.Expr, unit string, sign int64) *expr.Expr {
	unit = strings.ToLower(unit)
	hasDays := strings.HasPrefix(unit, "day_")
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
		amount = expr.NewArithmetic("*", asSeconds(amount), expr.NewInt(types.Second))
		step = 1
	} else if step == 1 {
		t.Scale = 6
	}
	if amount.Type.IsString() {
		amount = expr.NewCast(amount, types.BigInt)
	}
	wholeDays := step < 0 || step%types.Day == 0
	fn := &expr.Function{Name: fmt.Sprintf("date_%s_%s", map[int64]string{1: "add", -1: "sub"}[sign], unit)}
	if from.Kind == types.Time && !wholeDays && !hasDays {
		t.Kind = types.Time
		return lossy(fn.Name, t, func(v []types.Value) (types.Value, error) {
			micros, ok := shift(v[0].Int(), sign, v[1].Int(), step)
			return shifted(micros, ok && expr.AbsUint(micros) <= uint64(types.MaxTime))
		}, at, asCount(amount))
	}
	if !from.IsTemporal() {
		return lossyInEnv(fn.Name, types.VarcharOf(29, types.Default),
			func(env *expr.Env, v []types.Value) (types.Value, error) {
				return shiftText(env, v[0].Str(), sign, v[1].Int(), step, wholeDays)
			}, asDateText(at), asCount(amount))
	}
	unitOf := int64(1)
	if from.Kind == types.Date && wholeDays {
		t, unitOf = dateType, types.Day
	} else {
		at = asDatetime(at)
	}
	if step > 0 || from.Kind == types.Date { // adding months to the 30th at noon and the 31st at dawn can swap them
		fn.Trend = rising
	} else {
		fn.Daily = func(args []*expr.Expr) *expr.Expr { return NewDateAdd(asDate(args[0]), args[1], unit, sign) }
	}
	fn.Warns = true
	fn.Row = func(_ *expr.Env, v []types.Value) (types.Value, error) {
		if v[0].Int()*unitOf < types.MinDate*types.Day {
			return types.Value{}, nil
		}
		micros, ok := shift(v[0].Int()*unitOf, sign, v[1].Int(), step)
		return shifted(micros/unitOf, ok)
	}
	amount = asCount(amount)
	if amount.Op == expr.Const && !amount.Value.IsNull() {
		fn.Vector = expr.UnaryIntKernel(func(n int64) (int64, bool) {
			micros, ok := shift(n*unitOf, sign, amount.Value.Int(), step)
			return micros / unitOf, ok
		})
	}
	return expr.NewCall(fn, t, at, amount)
}

// shift moves a DATETIME by some steps, one of units, and reports whether the result is a date.
func shift(micros, sign, amount, step int64) (int64, bool) {
	const calendarSpan = 11000 * 366 * types.Day // more than lies between any two dates
	shortestStep := max(step, -min(step, 0)*28*types.Day)
	if micros < types.MinDate*types.Day || expr.AbsUint(amount) > uint64(calendarSpan/shortestStep) {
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

// shifted returns the result of date arithmetic, which is NULL unless it is in range.
func shifted(n int64, inRange bool) (types.Value, error) {
	if !inRange {
		return types.Value{}, expr.Warn(sqlerr.ErrDatetimeOverflow, "Datetime function: datetime field overflow")
	}
	return types.IntValue(n), nil
}

// asDateText returns the text in which a function is to look for a date.
func asDateText(e *expr.Expr) *expr.Expr {
	from := e.Type
	switch {
	case from.Kind == types.JSON:
		return expr.AsString(asDatetime(e))
	case !from.IsNumber():
		return expr.AsString(e)
	}
	return scalar("date_digits", types.LongText, func(v []types.Value) types.Value {
		return types.StringValue(types.DateDigits(v[0], from))
	}, e)
}

// localized moves a text that ends in an offset to the session's zone.
func localized(env *expr.Env, text string) (string, error) {
	switch {
	case !types.EndsInOffset(text):
		return text, nil
	case env == nil:
		return "", expr.ErrNeedsEnv
	}
	return types.Localized(text, env.Zone()), nil
}

// shiftText is date arithmetic on a string, which gives a string as long as it needs to be.
func shiftText(env *expr.Env, s string, sign, amount, step int64, wholeDays bool) (types.Value, error) {
	s, err := localized(env, s)
	micros, hasClock, fault := types.ParseDatetime(s)
	if fault >= types.Zero {
		return types.Value{}, cmp.Or(err, expr.NoDate(s))
	}
	v, err := shifted(shift(micros, sign, amount, step))
	if err != nil {
		return v, err
	}
	t := types.Datetime6
	if !hasClock && wholeDays {
		v, t = types.Cast(v, t, dateType), dateType
	} else if v.Int()%types.Second == 0 {
		t.Scale = 0
	}
	if fault != types.OK {
		err = expr.Truncated("date", s)
	}
	return types.StringValue(types.ToText(t, v)), err
}

// NewDateDiff returns TIMESTAMPDIFF(unit, from, to), or nil for an unknown unit.
func NewDateDiff(unit string, from, to *expr.Expr) *expr.Expr {
	unit = strings.TrimPrefix(strings.ToLower(unit), "sql_tsi_")
	step, ok := units[unit]
	if !ok {
		return nil
	}
	var kernel expr.VectorFunc
	if step > 0 {
		kernel = expr.BinaryIntKernel(func(a, b int64) (int64, bool) {
			return (b - a) / step, min(a, b) >= types.MinDate*types.Day
		})
	}
	fn := &expr.Function{Name: "timestampdiff_" + unit, Vector: kernel}
	fn.Row = expr.Infallible(func(v []types.Value) types.Value {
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
	})
	return expr.NewCall(fn, types.BigInt, asDatetime(from), asDatetime(to))
}
