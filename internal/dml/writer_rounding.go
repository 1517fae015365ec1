package dml

import (
	"math"
	"strings"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/types"
)

// roundingFault returns the fault of a value that would fit a column only once it is rounded, and that MySQL refuses
// in a strict write.
func roundingFault(v types.Typed, c *schema.Column) types.Fault {
	from, to, text := v.Type, c.Type, v.Value.Str()
	if v.Value.IsNull() || from.Kind == types.JSON || from.IsInteger() && c.Digits == nil {
		return types.OK
	}
	isUnsigned := to.IsUnsigned() || c.Unsigned
	switch {
	case to.Kind == types.Bit && from.IsTemporal():
		return types.TooLong
	case from.Class() == types.Float && to.IsString():
		if f := math.Abs(v.Value.Float()); f != 0 && f < 1e-3 && to.Length < 6 {
			return types.TooLong
		}
	case from.Class() == types.Float && to.Kind == types.Uint: // here alone, MySQL rounds first
	case from.IsString() && to.Kind != types.Bit && c.Digits == nil && !strings.Contains(text, "-"):
		// It is neither negative nor tiny, and need not be parsed twice.
	case isUnsigned || c.Digits != nil || to.Kind == types.Decimal && strings.Contains(text, "e-"):
		return numberFault(v, c, isUnsigned)
	}
	return types.OK
}

func numberFault(v types.Typed, c *schema.Column, isUnsigned bool) types.Fault {
	from, to := v.Type, c.Type
	number, fault := types.Convert(v.Value, from, types.Double)
	f, isNumber := number.Float(), fault == types.OK && !from.IsTemporal()
	switch {
	case to.Kind == types.Bit && from.IsString() && fault == types.OutOfRange,
		isNumber && f < 0 && isUnsigned,
		isNumber && to.Class() == types.Float && c.Digits != nil && roundsBeyond(f, c.Digits[0], c.Digits[1]):
		return types.OutOfRange
	case to.Kind == types.Decimal && f == 0 && strings.Contains(strings.Trim(v.Value.Str(), "+-0."), "e-"):
		return types.Invalid
	}
	return types.OK
}

// roundsBeyond reports whether f lies about half a unit or more beyond the greatest FLOAT(digits, decimals).
func roundsBeyond(f float64, digits, decimals int) bool {
	return math.Abs(f)*math.Pow10(decimals) > math.Pow10(digits)-0.501
}
