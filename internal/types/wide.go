package types

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"math/bits"
)

// Wide is a signed 256-bit integer in two's complement, low word first. It holds any DECIMAL(65) and BIGINT UNSIGNED.
type Wide [4]uint64

// WideDigits is the number of decimal digits that always fit in a Wide.
const WideDigits = 76

// Pow10 holds the powers of ten that fit in an int64.
var Pow10 = func() (p [19]int64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = 10 * p[i-1]
	}
	return p
}()

var widePow10 = func() (p [WideDigits + 1]Wide) {
	p[0] = Wide{1}
	for i := 1; i < len(p); i++ {
		p[i], _ = p[i-1].Mul(Wide{10})
	}
	return p
}()

// WidePow10 returns 10^n, for n up to WideDigits.
func WidePow10(n int) Wide { return widePow10[n] }

// WideOf widens n.
func WideOf(n int64) Wide {
	sign := uint64(n >> 63)
	return Wide{uint64(n), sign, sign, sign}
}

// Int64 narrows w, and reports whether it fits.
func (w Wide) Int64() (int64, bool) {
	sign := uint64(int64(w[0]) >> 63)
	return int64(w[0]), w[1] == sign && w[2] == sign && w[3] == sign
}

// Negative reports whether w < 0.
func (w Wide) Negative() bool { return int64(w[3]) < 0 }

// Add returns w + x. It wraps, which values of up to WideDigits digits never make it do.
func (w Wide) Add(x Wide) (r Wide) {
	var carry uint64
	r[0], carry = bits.Add64(w[0], x[0], 0)
	r[1], carry = bits.Add64(w[1], x[1], carry)
	r[2], carry = bits.Add64(w[2], x[2], carry)
	r[3], _ = bits.Add64(w[3], x[3], carry)
	return r
}

// Sub returns w - x.
func (w Wide) Sub(x Wide) (r Wide) {
	var borrow uint64
	r[0], borrow = bits.Sub64(w[0], x[0], 0)
	r[1], borrow = bits.Sub64(w[1], x[1], borrow)
	r[2], borrow = bits.Sub64(w[2], x[2], borrow)
	r[3], _ = bits.Sub64(w[3], x[3], borrow)
	return r
}

// Neg returns -w.
func (w Wide) Neg() Wide { return Wide{}.Sub(w) }

// Abs returns |w|.
func (w Wide) Abs() Wide {
	if w.Negative() {
		return w.Neg()
	}
	return w
}

func (w Wide) negIf(negative bool) Wide {
	if negative {
		return w.Neg()
	}
	return w
}

// Cmp returns -1, 0 or 1 as w is less than, equal to or greater than x.
func (w Wide) Cmp(x Wide) int {
	if w[3] != x[3] {
		return cmp.Compare(int64(w[3]), int64(x[3]))
	}
	for i := 2; i > 0; i-- {
		if w[i] != x[i] {
			return cmp.Compare(w[i], x[i])
		}
	}
	return cmp.Compare(w[0], x[0])
}

// FitsDigits reports whether w has at most n decimal digits.
func (w Wide) FitsDigits(n int) bool { return n > WideDigits || w.Abs().Cmp(widePow10[n]) < 0 }

// Mul returns w × x, and false if that takes over 254 bits.
func (w Wide) Mul(x Wide) (Wide, bool) {
	a, b := w.Abs(), x.Abs()
	var p [8]uint64
	for i, ai := range a {
		if ai == 0 {
			continue
		}
		var carry uint64
		for j, bj := range b {
			hi, lo := bits.Mul64(ai, bj)
			lo, c1 := bits.Add64(lo, carry, 0)
			lo, c2 := bits.Add64(lo, p[i+j], 0)
			p[i+j], carry = lo, hi+c1+c2
		}
		p[i+4] = carry
	}
	return Wide(p[:4]).negIf(w.Negative() != x.Negative()), p[4]|p[5]|p[6]|p[7]|p[3]>>62 == 0
}

// QuoRem returns w / x, cut toward zero, and the remainder, which has w's sign. x is not zero.
func (w Wide) QuoRem(x Wide) (q, r Wide) {
	a, b := w.Abs(), x.Abs()
	if b[1]|b[2]|b[3] != 0 {
		bq, br := new(big.Int).QuoRem(w.Big(), x.Big(), new(big.Int))
		q, _ = WideFromBig(bq)
		r, _ = WideFromBig(br)
		return q, r
	}
	for i := 3; i >= 0; i-- {
		if r[0]|a[i] != 0 {
			q[i], r[0] = bits.Div64(r[0], a[i], b[0])
		}
	}
	return q.negIf(w.Negative() != x.Negative()), r.negIf(w.Negative())
}

// Rescale moves w's point by digits. Dropped digits round half away from zero. It reports false on overflow.
func (w Wide) Rescale(digits int) (Wide, bool) {
	switch {
	case digits == 0 || w == Wide{}:
		return w, true
	case digits > WideDigits:
		return Wide{}, false
	case digits > 0:
		return w.Mul(widePow10[digits])
	case digits < -WideDigits:
		return Wide{}, true
	}
	unit := widePow10[-digits]
	q, r := w.QuoRem(unit)
	r = r.Abs()
	if r.Add(r).Cmp(unit) >= 0 {
		q = q.Add(Wide{1}.negIf(w.Negative()))
	}
	return q, true
}

// Big returns w as a big.Int.
func (w Wide) Big() *big.Int {
	var b [32]byte
	for i, word := range w.Abs() {
		binary.BigEndian.PutUint64(b[24-8*i:], word)
	}
	n := new(big.Int).SetBytes(b[:])
	if w.Negative() {
		n.Neg(n)
	}
	return n
}

// WideFromBig converts n, and reports whether it fits.
func WideFromBig(n *big.Int) (w Wide, ok bool) {
	if n.BitLen() > 254 {
		return w, false
	}
	var b [32]byte
	n.FillBytes(b[:])
	for i := range w {
		w[i] = binary.BigEndian.Uint64(b[24-8*i:])
	}
	return w.negIf(n.Sign() < 0), true
}
