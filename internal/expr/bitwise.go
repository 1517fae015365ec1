package expr

import (
	"math/big"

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

// IsByteString reports whether bit operations take e byte by byte: it is a binary string, and no hexadecimal literal.
func (e *Expr) IsByteString() bool { return isBinary(e) && !e.Numeric }

// NewBitwise returns a op b, where op is one of & | ^ << >>. Binary strings, unless they are bare literals, give one.
func NewBitwise(op string, a, b *Expr) *Expr {
	switch shifts := op == "<<" || op == ">>"; {
	case shifts && a.IsByteString():
		return shiftBytes(op, a, AsBits(b))
	case !shifts && isBinary(a) && isBinary(b) && !(a.Numeric && b.Numeric):
		return combineBytes(op, a, b)
	}
	compute := bitOperators[op]
	kernel := BinaryIntKernel(func(x, y int64) (int64, bool) {
		n := int64(compute(uint64(x), uint64(y)))
		return n, n >= 0
	})
	return NewCall(&Function{Name: op, Infix: true, Vector: kernel, Row: Infallible(func(v []types.Value) types.Value {
		return types.UintValue(compute(v[0].Uint(), v[1].Uint()))
	})}, types.BigUint, AsBits(a), AsBits(b))
}

// NewComplement returns ~e.
func NewComplement(e *Expr) *Expr {
	if e.IsByteString() {
		return combineBytes("~", e)
	}
	return NewBitwise("^", e, NewInt(-1))
}

func combineBytes(op string, args ...*Expr) *Expr {
	compute := bitOperators[op]
	fn := &Function{Name: op, Infix: len(args) > 1, Fails: true}
	fn.Row = func(_ *Env, v []types.Value) (types.Value, error) {
		result, other := []byte(v[0].Str()), v[len(v)-1].Str()
		if len(result) != len(other) {
			return types.Value{}, sqlerr.ErrInvalidBitwiseOperandsSize.New(
				"Binary operands of bitwise operators must be of equal length")
		}
		for i := range result {
			result[i] = byte(compute(uint64(result[i]), uint64(other[i])))
		}
		return types.StringValue(string(result)), nil
	}
	return NewCall(fn, types.VarcharOf(args[0].Type.TextLength(), types.Binary), args...)
}

func shiftBytes(op string, bytes, count *Expr) *Expr {
	return NewCall(&Function{Name: op, Infix: true, Row: Infallible(func(v []types.Value) types.Value {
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
	if e.Type.Kind == types.Decimal {
		return NewCast(e, types.BigInt)
	}
	return NewCast(e, types.BigUint)
}
