package expr

import (
	"math"
	"math/bits"

	"github.com/firndb/firn/internal/simd"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// intKernel returns the kernel for op on narrow values with the scales x and y. It gives up on any batch in which
// something might overflow or be divided by zero.
func intKernel(op string, x, y int, t types.Type) VectorFunc {
	var loop func(dst, a, b []int64) bool
	switch digits := int(t.Scale) - x + y; {
	case op == "+":
		loop = simd.Add
	case op == "-":
		loop = simd.Subtract
	case op == "*" && x+y == int(t.Scale):
		loop = simd.Multiply
	case op == "%":
		loop = remainders
	case op == "div" && x == y:
		loop = wholeQuotients
	case op == "/" && digits >= 0 && digits < len(types.Pow10):
		loop = func(dst, a, b []int64) bool { return roundedQuotients(dst, a, b, uint64(types.Pow10[digits])) }
	default:
		return nil
	}
	return func(dst *vector.Vector, args []*vector.Vector) bool {
		a, b := args[0], args[1]
		if a.Form != vector.Ints || b.Form != vector.Ints {
			return false
		}
		dst.Reset(vector.Ints, len(a.Ints))
		return loop(dst.Ints, a.Ints, b.Ints) && (t.Kind != types.Uint || bitwiseOr(dst.Ints) >= 0)
	}
}

// bitwiseOr is negative if any of values is.
func bitwiseOr(values []int64) (all int64) {
	for _, n := range values {
		all |= n
	}
	return all
}

func remainders(dst, a, b []int64) bool {
	for i, y := range b[:len(dst)] {
		if y == 0 {
			return false
		}
		dst[i] = a[i] % y
	}
	return true
}

func wholeQuotients(dst, a, b []int64) bool {
	for i, y := range b[:len(dst)] {
		if y == 0 || a[i] == math.MinInt64 {
			return false
		}
		dst[i] = a[i] / y
	}
	return true
}

// AbsUint returns the absolute value of n, which for the least int64 is no int64.
func AbsUint(n int64) uint64 { return uint64(n ^ n>>63 - n>>63) }

func roundedQuotients(dst, a, b []int64, factor uint64) bool {
	for i, y := range b[:len(dst)] {
		hi, lo := bits.Mul64(AbsUint(a[i]), factor)
		divisor := AbsUint(y)
		if hi >= divisor/4 && (hi > 0 || divisor == 0 || lo >= 1<<62) {
			return false
		}
		q, r := bits.Div64(hi, lo, divisor)
		if r >= divisor-r {
			q++
		}
		negative := (a[i] ^ y) >> 63
		dst[i] = int64(q) ^ negative - negative
	}
	return true
}

func floatKernel(op string) VectorFunc {
	if op == "%" {
		return nil
	}
	return func(dst *vector.Vector, args []*vector.Vector) bool {
		a := args[0].Floats
		dst.Reset(vector.Floats, len(a))
		out, b := dst.Floats[:len(a)], args[1].Floats[:len(a)]
		switch op {
		case "+":
			for i := range a {
				out[i] = a[i] + b[i]
			}
		case "-":
			for i := range a {
				out[i] = a[i] - b[i]
			}
		case "*":
			for i := range a {
				out[i] = a[i] * b[i]
			}
		default:
			for i := range a {
				out[i] = a[i] / b[i]
			}
		}
		var carry uint64 // an exponent of all ones, as infinities and NaN have, carries into the top bit
		for _, f := range out {
			carry |= math.Float64bits(f)&(1<<63-1) + 1<<52
		}
		return carry>>63 == 0
	}
}

// UnaryIntKernel returns the kernel for a function of one Exact value of 64 bits. It gives up on a batch that has
// wider values, or in which f has no result.
func UnaryIntKernel(f func(int64) (int64, bool)) VectorFunc {
	return func(dst *vector.Vector, args []*vector.Vector) bool {
		src := args[0]
		if src.Form != vector.Ints {
			return false
		}
		dst.Reset(vector.Ints, len(src.Ints))
		for i, n := range src.Ints {
			var ok bool
			dst.Ints[i], ok = f(n)
			if !ok && !src.IsNull(i) {
				return false
			}
		}
		return true
	}
}

// BinaryIntKernel is UnaryIntKernel for two values.
func BinaryIntKernel(f func(x, y int64) (int64, bool)) VectorFunc {
	return func(dst *vector.Vector, args []*vector.Vector) bool {
		xs, ys := args[0], args[1]
		if xs.Form != vector.Ints || ys.Form != vector.Ints {
			return false
		}
		dst.Reset(vector.Ints, len(xs.Ints))
		for i, x := range xs.Ints {
			var ok bool
			dst.Ints[i], ok = f(x, ys.Ints[i])
			if !ok && !xs.IsNull(i) && !ys.IsNull(i) {
				return false
			}
		}
		return true
	}
}
