package function

import (
	"slices"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

var unitsInOrder = []string{"year", "month", "day", "hour", "minute", "second", "microsecond"}

// partsOf returns the units that one such as DAY_MINUTE spans, the largest first, or nil for any other word.
func partsOf(unit string) []string {
	largest, smallest, _ := strings.Cut(unit, "_")
	from := slices.Index(unitsInOrder, largest)
	to := slices.Index(unitsInOrder, smallest)
	const firstOfFixedLength = 2 // a month is no number of days, so no unit spans both
	if from < 0 || to <= from || from < firstOfFixedLength && to >= firstOfFixedLength {
		return nil
	}
	return unitsInOrder[from : to+1]
}

// compoundAmount reads a text such as '1 2:30' as a number of the smallest of some units. Missing parts are the
// largest.
func compoundAmount(text *expr.Expr, parts []string) *expr.Expr {
	smallest := units[parts[len(parts)-1]]
	return lossy(parts[0]+"_"+parts[len(parts)-1], types.BigInt, func(v []types.Value) (types.Value, error) {
		var sum int64
		text, negative := strings.CutPrefix(strings.TrimSpace(v[0].Str()), "-")
		numbers := strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
		if len(numbers) > len(parts) {
			return shifted(0, false)
		}
		for i, digits := range numbers {
			unit := units[parts[len(parts)-len(numbers)+i]]
			if unit == 1 { // a fraction
				digits += "000000"[min(len(digits), 6):]
			}
			n, err := strconv.ParseInt(digits, 10, 64)
			if err != nil || n > 1<<60/(unit/smallest) {
				return shifted(0, false)
			}
			sum += n * (unit / smallest)
		}
		if negative {
			sum = -sum
		}
		return types.IntValue(sum), nil
	}, expr.AsString(text))
}

// extractors has the units of EXTRACT that are functions by themselves.
var extractors = map[string]func(*expr.Expr) *expr.Expr{
	"year": yearOf, "year_month": yearMonthOf, "quarter": quarterOf, "month": monthOf, "day": dayOf,
	"week": func(e *expr.Expr) *expr.Expr { return weekCall("week", weekNumber, asDate(e), expr.NewInt(0)) },
}

// NewExtract returns EXTRACT(unit FROM e), or nil for an unknown unit.
func NewExtract(unit string, e *expr.Expr) *expr.Expr {
	parts := partsOf(unit)
	if slices.Contains(unitsInOrder[3:], unit) {
		parts = []string{unit}
	} else if extract, ok := extractors[unit]; ok {
		return extract(e)
	}
	if parts == nil {
		return nil
	}
	if e.Type.Kind == types.JSON {
		e = expr.As(e, time6)
	}
	if e.Type.Width > 0 {
		return &expr.Expr{Op: expr.Fail, Type: types.BigInt, Err: sqlerr.Unsupported("EXTRACT of a time from ZEROFILL")}
	}
	from := e.Type
	digitsOf := func(m moment) (digits int64) {
		day, clock := 0, int64(expr.AbsUint(m.micros))
		if m.kind != types.Time {
			var days int64
			days, clock = types.SplitDatetime(m.micros)
			_, _, day = types.Civil(days)
		}
		for _, part := range parts {
			switch part {
			case "day":
				digits = int64(day)
			case "hour":
				digits = 100*digits + clock/types.Hour
			case "microsecond":
				digits = types.Second*digits + clock%types.Second
			default:
				digits = 100*digits + clock/units[part]%60
			}
		}
		if m.kind == types.Time && m.micros < 0 {
			return -digits
		}
		return digits
	}
	if from.IsTemporal() {
		if from.HasDate() {
			e = asDatetime(e)
		}
		fn := expr.IntFunction("extract_"+unit, func(micros int64) int64 { return digitsOf(moment{micros, from.Kind}) })
		return expr.NewCall(fn, types.BigInt, e)
	}
	return lossyInEnv("extract_"+unit, types.BigInt, func(env *expr.Env, v []types.Value) (types.Value, error) {
		m, err := readMoment(env, v[0].Str(), from)
		switch micros, hasClock, fault := types.ParseDatetime(v[0].Str()); {
		case from.IsNumber() && fault == types.OK:
			m, err = moment{micros, types.Datetime}, nil
		case fault == types.Truncated && !hasClock: // its year is read as a time
			clock, _ := types.ParseText(v[0].Str(), time6)
			m, err = moment{clock.Int(), types.Time}, expr.Truncated("time", v[0].Str())
		}
		if m.kind == types.Null {
			return types.Value{}, err
		}
		return types.IntValue(digitsOf(m)), err
	}, expr.AsString(e))
}
