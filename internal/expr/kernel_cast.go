package expr

import (
	"math/bits"

	"github.com/firndb/firn/internal/simd"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// castKernel returns the kernel for the casts that are common on many rows, or nil.
func castKernel(from, to types.Type) VectorFunc {
	factor := int64(0)
	switch digits := int(to.Scale) - int(from.Scale); {
	case from.Zone != 0 || to.Zone != 0:
		return nil
	case IsExactNumber(from) && to.Kind == types.Float64 && int(from.Scale) < len(types.Pow10):
		unit := float64(types.Pow10[from.Scale])
		return func(dst *vector.Vector, args []*vector.Vector) bool {
			src := args[0]
			if src.Form != vector.Ints || unit != 1 && simd.MaxBits(src.Ints) > 53 {
				return false
			}
			dst.Reset(vector.Floats, len(src.Ints))
			for i, n := range src.Ints {
				dst.Floats[i] = float64(n) / unit
			}
			return true
		}
	case from.HasDate() && from.Kind != types.Date && to.Kind == types.Date:
		return IntFunction("", func(micros int64) int64 {
			days, _ := types.SplitDatetime(micros)
			return days
		}).Vector
	case from.Kind == types.Date && to.Kind == types.Datetime:
		factor = types.Day
	case from.IsInteger() && (to.Kind == types.Int || to.Kind == types.Uint):
		return func(dst *vector.Vector, args []*vector.Vector) bool {
			src := args[0]
			if src.Form != vector.Ints || to.Kind == types.Uint && bitwiseOr(src.Ints) < 0 {
				return false
			}
			dst.Reset(vector.Ints, 0)
			dst.Ints = append(dst.Ints, src.Ints...)
			return true
		}
	case from.Kind == types.Decimal && digits < 0 && holdsRounded(to, from):
		return RoundKernel(-digits, 0, Nearest)
	case IsExactNumber(from) && IsExactNumber(to) && digits >= 0 && digits < len(types.Pow10) && contains(to, from):
		factor = types.Pow10[digits]
	default:
		return nil
	}
	return func(dst *vector.Vector, args []*vector.Vector) bool {
		src := args[0]
		if src.Form != vector.Ints || simd.MaxBits(src.Ints)+bits.Len64(uint64(factor)) > 62 {
			return false
		}
		dst.Reset(vector.Ints, len(src.Ints))
		for i, n := range src.Ints {
			dst.Ints[i] = n * factor
		}
		return true
	}
}

// holdsRounded reports whether a type has room for any 64-bit value of a DECIMAL, once digits are rounded off it.
func holdsRounded(to, from types.Type) bool {
	return to.Kind == types.Int || to.Kind == types.Decimal && contains(to, from) && to.Precision > 18
}

// castAppender returns the Function.Append of a number or a time that is cast to text, or nil.
func castAppender(from, to types.Type) AppendFunc {
	printsAsASCII := from.IsNumber() && from.Kind != types.Bit || from.IsTemporal()
	isText := to.IsString() && to.Collation != types.Binary
	if !printsAsASCII || !isText {
		return nil
	}
	return func(dst []byte, args []types.Value) ([]byte, bool) {
		text := types.AppendText(dst, from, args[0])
		return text, int64(len(text)-len(dst)) <= int64(to.Length)
	}
}

// RoundKernel returns the kernel that drops the last digits of narrow values and then appends some zeros, or nil.
func RoundKernel(dropped, zeros int, mode Rounding) VectorFunc {
	if dropped < 0 || dropped >= len(types.Pow10)-1 || zeros < 0 || zeros > dropped {
		return nil
	}
	unit, factor := types.Pow10[dropped], types.Pow10[zeros]
	// What is added to a value above zero, and taken from one below, before the digits are cut.
	above := [...]int64{unit / 2, 0, 0, unit - 1}[mode]
	below := [...]int64{unit / 2, 0, unit - 1, 0}[mode]
	return func(dst *vector.Vector, args []*vector.Vector) bool {
		src := args[0]
		if src.Form != vector.Ints || simd.MaxBits(src.Ints) > 61 {
			return false
		}
		dst.Reset(vector.Ints, len(src.Ints))
		for i, n := range src.Ints {
			dst.Ints[i] = (n + above&^(n>>63) - below&(n>>63)) / unit * factor
		}
		return true
	}
}

// Rounding says which way dropped digits take a number.
type Rounding uint8

// The roundings.
const (
	Nearest Rounding = iota
	TowardZero
	Down
	Up
)
