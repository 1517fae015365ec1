package function

import (
	"slices"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/expr"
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
	return exact(parts[0]+"_"+parts[len(parts)-1], types.BigInt, func(v []types.Value) (sum int64, ok bool) {
		text, negative := strings.CutPrefix(strings.TrimSpace(v[0].Str()), "-")
		numbers := strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
		if len(numbers) > len(parts) {
			return 0, false
		}
		for i, digits := range numbers {
			unit := units[parts[len(parts)-len(numbers)+i]]
			if unit == 1 { // a fraction
				digits += "000000"[min(len(digits), 6):]
			}
			n, err := strconv.ParseInt(digits, 10, 64)
			if err != nil || n > 1<<60/(unit/smallest) {
				return 0, false
			}
			sum += n * (unit / smallest)
		}
		if negative {
			sum = -sum
		}
		return sum, true
	}, expr.AsString(text))
}

// extractors has the units of EXTRACT that are functions by themselves.
var extractors = map[string]func(*expr.Expr) *expr.Expr{
	"year": yearOf, "year_month": yearMonthOf, "quarter": quarterOf, "month": monthOf, "day": dayOf,
	"hour": hourOf, "minute": minuteOf, "second": secondOf, "microsecond": microsecondOf,
	"week": func(e *expr.Expr) *expr.Expr { return weekCall("week", weekNumber, asDate(e), expr.NewInt(0)) },
}

// NewExtract returns EXTRACT(unit FROM e), or nil for an unknown unit.
func NewExtract(unit string, e *expr.Expr) *expr.Expr {
	if extract, ok := extractors[unit]; ok {
		return extract(e)
	}
	parts := partsOf(unit)
	if parts == nil {
		return nil
	}
	day := expr.NewInt(0)
	if parts[0] == "day" && e.Type.Kind != types.Time {
		dated := e
		if e.Type.IsString() { // no Cast, which a strict statement would refuse for a text that is only a time
			dated = scalar("to_date", dateType, func(v []types.Value) types.Value {
				return types.Cast(v[0], e.Type, dateType)
			}, e)
		}
		day = dayOf(dated)
	}
	extract := exact("extract_"+unit, types.BigInt, func(v []types.Value) (digits int64, ok bool) {
		clock := int64(expr.AbsUint(v[0].Int()))
		for _, part := range parts {
			switch part {
			case "day":
				digits = v[1].Int()
			case "hour":
				digits = 100*digits + clock/types.Hour
			case "microsecond":
				digits = types.Second*digits + clock%types.Second
			default:
				digits = 100*digits + clock/units[part]%60
			}
		}
		if v[0].Int() < 0 {
			digits = -digits
		}
		return digits, !v[0].IsNull()
	}, expr.As(e, time6), day)
	extract.Fn.SeesNulls = true // a text that is only a time has no day
	return extract
}
