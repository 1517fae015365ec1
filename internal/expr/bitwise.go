package expr

import (
	"math/big"
	"math/bits"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

var bitOperators = map[string]func(x, y uint64) uint64{
	"&":  func(x, y uint64) uint64 { return x & y },
	"|":  func(x, y uint64) uint64 { return x | y },
	"^":  func(x, y uint64) uint64 { return x ^ y },
	"<<": func(x, y uint64) uint64 { return x << y },
	">>": func(x, y uint64) uint64 { return x >> y },
	"~":  func(x, _ uint64) uint64 { return ^x },
}

func isBinary(e *Expr) bool { return e.Type.IsString() && e.Type.Collation == types.Binary }

// NewBitwise returns a op b, where op is one of & | ^ << >>. Binary strings, unless they are bare literals, give one.
func NewBitwise(op string, a, b *Expr) *Expr {
	switch shifts := op == "<<" || op == ">>"; {
	case shifts && isBinary(a) && !a.Numeric:
		return shiftBytes(op, a, AsBits(b))
	case !shifts && isBinary(a) && isBinary(b) && !(a.Numeric && b.Numeric):
		return combineBytes(op, a, b)
	}
	compute := bitOperators[op]
	kernel := pairKernel(func(x, y int64) (int64, bool) {
		n := int64(compute(uint64(x), uint64(y)))
		return n, n >= 0
	})
	return NewCall(&Function{Name: op, Infix: true, Vector: kernel, Row: total(func(v []types.Value) types.Value {
		return types.UintValue(compute(v[0].Uint(), v[1].Uint()))
	})}, types.BigUint, AsBits(a), AsBits(b))
}

// NewComplement returns ~e.
func NewComplement(e *Expr) *Expr {
	if isBinary(e) && !e.Numeric {
		return combineBytes("~", e)
	}
	return NewBitwise("^", e, NewInt(-1))
}

func combineBytes(op string, args ...*Expr) *Expr {
	compute := bitOperators[op]
	return NewCall(&Function{Name: op, Infix: len(args) > 1, Fails: true,
		Row: func(_ *Env, v []types.Value) (types.Value, error) {
			result, other := []byte(v[0].Str()), v[len(v)-1].Str()
			if len(result) != len(other) {
				return types.Value{},
					sqlerr.ErrInvalidBitwiseOperandsSize.New(
						"Binary operands of bitwise operators must be of equal length")
			}
			for i := range result {
				result[i] = byte(compute(uint64(result[i]), uint64(other[i])))
			}
			return types.StringValue(string(result)), nil
		}}, types.VarcharOf(args[0].Type.TextLength(), types.Binary), args...)
}

func shiftBytes(op string, bytes, count *Expr) *Expr {
	return NewCall(&Function{Name: op, Infix: true, Row: total(func(v []types.Value) types.Value {
		width := len(v[0].Str())
		n := new(big.Int).SetBytes([]byte(v[0].Str()))
		by := uint(min(v[1].Uint(), 8*uint64(width)))
		if op == "<<" {
			n.Lsh(n, by)
		} else {
			n.Rsh(n, by)
		}
		return types.StringValue(string(n.FillBytes(make([]byte, 2*width))[width:]))
	})}, types.VarcharOf(bytes.Type.TextLength(), types.Binary), bytes, count)
}

// AsBits returns e as an integer whose low 64 bits count.
func AsBits(e *Expr) *Expr {
	if e.Type.IsInteger() {
		return e
	}
	return NewCast(e, types.BigUint)
}

func init() {
	define(1, 1, func(a []*Expr) (*Expr, error) {
		if isBinary(a[0]) && !a[0].Numeric {
			return compute("bit_count", types.BigInt, func(v []types.Value) (n int64, ok bool) {
				for _, b := range []byte(v[0].Str()) {
					n += int64(bits.OnesCount8(b))
				}
				return n, true
			}, a[0]), nil
		}
		return compute("bit_count", types.BigInt,
			func(v []types.Value) (int64, bool) { return int64(bits.OnesCount64(v[0].Uint())), true },
			AsBits(a[0])), nil
	}, "bit_count")
}
