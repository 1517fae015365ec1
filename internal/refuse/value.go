package refuse

import (
	"math"
	"strings"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/types"
)

// Value returns the fault that MySQL finds, in a strict write, with a value that Firn would round or read leniently.
func Value(v types.Typed, c *schema.Column) types.Fault {
	from, to := v.Type, c.Type
	if v.Value.IsNull() || from.Kind == types.JSON {
		return types.OK
	}
	number, notNumber := types.Convert(v.Value, from, types.Double)
	f, isNumber := number.Float(), notNumber == types.OK && !from.IsTemporal()
	text := v.Value.Str()
	switch {
	case to.Kind == types.Bit && from.IsTemporal():
		return types.TooLong
	case to.Kind == types.Bit && from.IsString() && notNumber == types.OutOfRange,
		isNumber && f < 0 && !from.IsInteger() && (to.IsUnsigned() || c.Unsigned),
		isNumber && to.Class() == types.Float && c.Digits != nil && roundsBeyond(f, c.Digits[0], c.Digits[1]):
		return types.OutOfRange
	case from.Class() == types.Float && to.IsString() && f != 0 && math.Abs(f) < 1e-3 && to.Length < 6:
		return types.TooLong
	case to.Kind == types.Decimal && from.IsString() && f == 0 && strings.Contains(strings.Trim(text, "+-0."), "e-"):
		return types.Invalid
	case to.Kind == types.Year && strings.HasSuffix(text, " "):
		return types.Truncated
	}
	return types.OK
}

// roundsBeyond reports whether f lies about half a unit or more beyond the greatest FLOAT(digits, decimals).
func roundsBeyond(f float64, digits, decimals int) bool {
	return math.Abs(f)*math.Pow10(decimals) > math.Pow10(digits)-0.501
}

// Copies reports whether MySQL refuses a query's column for one of a table. It takes a date there as all 14 digits.
func Copies(from, to types.Type) bool {
	return from.IsTemporal() && to.Kind == types.Year || from.HasDate() && to.IsInteger() && to.Bits < 64
}
