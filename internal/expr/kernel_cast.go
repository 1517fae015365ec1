package expr

import (
	"math/bits"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// castKernel returns the kernel for the casts that are common on many rows, or nil.
func castKernel(from, to types.Type) vectorFunc {
	factor := int64(0)
	switch digits := int(to.Scale) - int(from.Scale); {
	case isExactNumber(from) && to.Kind == types.Float64 && int(from.Scale) < len(types.Pow10):
		unit := float64(types.Pow10[from.Scale])
		return func(dst *vector.Vector, args []*vector.Vector) bool {
			src := args[0]
			if src.Form != vector.Ints || unit != 1 && magnitude(src.Ints) > 53 {
				return false
			}
			dst.Reset(vector.Floats, len(src.Ints))
			for i, n := range src.Ints {
				dst.Floats[i] = float64(n) / unit
			}
			return true
		}
	case from.HasDate() && from.Kind != types.Date && to.Kind == types.Date:
		return intFunction("", func(micros int64) int64 {
			days, _ := types.SplitDatetime(micros)
			return days
		}).Vector
	case from.Kind == types.Date && to.Kind == types.Datetime:
		factor = types.Day
	case from.IsInteger() && (to.Kind == types.Int || to.Kind == types.Uint):
		return func(dst *vector.Vector, args []*vector.Vector) bool {
			src := args[0]
			if src.Form != vector.Ints || to.Kind == types.Uint && allOf(src.Ints) < 0 {
				return false
			}
			dst.Reset(vector.Ints, 0)
			dst.Ints = append(dst.Ints, src.Ints...)
			return true
		}
	case from.Kind == types.Decimal &&
		(to.Kind == types.Int || to.Kind == types.Decimal && contains(to, from) && to.Precision > 18) && digits < 0:
		return roundKernel(-digits, 0, nearest)
	case isExactNumber(from) && isExactNumber(to) && digits >= 0 && digits < len(types.Pow10) && contains(to, from):
		factor = types.Pow10[digits]
	default:
		return nil
	}
	return func(dst *vector.Vector, args []*vector.Vector) bool {
		src := args[0]
		if src.Form != vector.Ints || magnitude(src.Ints)+bits.Len64(uint64(factor)) > 62 {
			return false
		}
		dst.Reset(vector.Ints, len(src.Ints))
		for i, n := range src.Ints {
			dst.Ints[i] = n * factor
		}
		return true
	}
}

// castAppender returns the Function.Append of a number or a time that is cast to text, or nil.
func castAppender(from, to types.Type) appendFunc {
	if !from.IsNumber() && !from.IsTemporal() || from.Kind == types.Bit || !to.IsString() ||
		to.Collation == types.Binary {
		return nil
	}
	return func(dst []byte, args []types.Value) ([]byte, bool) {
		text := types.AppendText(dst, from, args[0])
		return text, int64(len(text)-len(dst)) <= int64(to.Length)
	}
}

// roundKernel returns the kernel that drops the last digits of narrow values and then appends some zeros, or nil.
func roundKernel(dropped, zeros int, mode rounding) vectorFunc {
	if dropped < 0 || dropped >= len(types.Pow10)-1 || zeros < 0 || zeros > dropped {
		return nil
	}
	unit, factor := types.Pow10[dropped], types.Pow10[zeros]
	// What is added to a value above zero, and taken from one below, before the digits are cut.
	above := [...]int64{unit / 2, 0, 0, unit - 1}[mode]
	below := [...]int64{unit / 2, 0, unit - 1, 0}[mode]
	return func(dst *vector.Vector, args []*vector.Vector) bool {
		src := args[0]
		if src.Form != vector.Ints || magnitude(src.Ints) > 61 {
			return false
		}
		dst.Reset(vector.Ints, len(src.Ints))
		for i, n := range src.Ints {
			dst.Ints[i] = (n + above&^(n>>63) - below&(n>>63)) / unit * factor
		}
		return true
	}
}

// partialKernel returns the kernel for a function of one narrow value. It gives up on a batch in which f has no result.
func partialKernel(f func(int64) (int64, bool)) vectorFunc {
	return func(dst *vector.Vector, args []*vector.Vector) bool {
		src := args[0]
		if src.Form != vector.Ints {
			return false
		}
		dst.Reset(vector.Ints, len(src.Ints))
		for i, n := range src.Ints {
			var ok bool
			if dst.Ints[i], ok = f(n); !ok && !src.IsNull(i) {
				return false
			}
		}
		return true
	}
}

// pairKernel is partialKernel for two values.
func pairKernel(f func(x, y int64) (int64, bool)) vectorFunc {
	return func(dst *vector.Vector, args []*vector.Vector) bool {
		xs, ys := args[0], args[1]
		if xs.Form != vector.Ints || ys.Form != vector.Ints {
			return false
		}
		dst.Reset(vector.Ints, len(xs.Ints))
		for i, x := range xs.Ints {
			var ok bool
			if dst.Ints[i], ok = f(x, ys.Ints[i]); !ok && !xs.IsNull(i) && !ys.IsNull(i) {
				return false
			}
		}
		return true
	}
}
