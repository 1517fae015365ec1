// Package simd has the executor's hottest loops over batches of integers. Each hands a whole number of vectors to an
// assembly kernel, where the processor has one, and does the rest in Go.
package simd

import (
	"math"
	"math/bits"
)

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Add sets dst to the sums, and reports whether none overflows.
func Add(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	done, overflow := addFast(dst, a, b)
	for i := done; i < len(dst); i++ {
		x, y := a[i], b[i]
		sum := x + y
		dst[i] = sum
		overflow |= (x ^ sum) & (y ^ sum)
	}
	return overflow >= 0
}

// Subtract sets dst to the differences, and reports whether none overflows.
func Subtract(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	done, overflow := subtractFast(dst, a, b)
	for i := done; i < len(dst); i++ {
		x, y := a[i], b[i]
		difference := x - y
		dst[i] = difference
		overflow |= (x ^ y) & (x ^ difference)
	}
	return overflow >= 0
}

// Multiply sets dst to the products, and reports whether the operands are so small that none can overflow.
func Multiply(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	done, allA, allB := multiplyFast(dst, a, b)
	for i := done; i < len(dst); i++ {
		x, y := a[i], b[i]
		dst[i] = x * y
		allA |= x
		allB |= y
	}
	return bits.Len64(uint64(allA))+bits.Len64(uint64(allB)) < 63 || MaxBits(a)+MaxBits(b) < 63
}

// MaxBits returns the bits that the largest of values needs, without its sign.
func MaxBits(values []int64) int {
	var all int64
	for _, n := range values {
		all |= n ^ n>>63
	}
	return bits.Len64(uint64(all))
}

// Comparison is a test of two integers. The others follow by exchanging the operands.
type Comparison uint8

// The comparisons. An odd one is the negation of the one before it.
const (
	Less Comparison = iota
	NotLess
	Equal
	NotEqual
)

// Select copies to out each sel[k] for which x[k] and y[k] pass a comparison. out may be sel.
func Select(c Comparison, x, y []int64, sel, out []int32) []int32 {
	x, y, out = x[:len(sel)], y[:len(sel)], out[:len(sel)]
	done, n := selectFast(c, x, y, sel, out)
	negate := int(c & 1)
	if c < Equal {
		for k := done; k < len(sel); k++ {
			out[n] = sel[k]
			n += bit(x[k] < y[k]) ^ negate
		}
		return out[:n]
	}
	for k := done; k < len(sel); k++ {
		out[n] = sel[k]
		n += bit(x[k] == y[k]) ^ negate
	}
	return out[:n]
}

// Bitmap is a set of the integers from Lo on. The bit after its last cell is clear, and stands for all outside.
type Bitmap struct {
	Lo    int64
	Cells uint64
	Words []uint64
}

// Keep copies to out each sel[k] for which values[k] is in the set. out may be sel.
func (b Bitmap) Keep(values []int64, sel, out []int32) []int32 {
	sel, out = sel[:len(values)], out[:len(values)]
	words, lo, cells := b.Words[:b.Cells/64+1], b.Lo, b.Cells
	done, n := keepFast(b, values, sel, out)
	for k := done; k < len(values); k++ {
		cell := min(uint64(values[k]-lo), cells)
		out[n] = sel[k]
		n += int(words[cell/64] >> (cell % 64) & 1)
	}
	return out[:n]
}

// Translate sets dst to the codes' entries in a table, less one, and returns the least of 1 and those entries.
func Translate(dst []int64, table []int32, codes []uint32) (least int32) {
	dst = dst[:len(codes)]
	done, least := translateFast(dst, table, codes)
	for i := done; i < len(codes); i++ {
		entry := table[codes[i]]
		dst[i] = int64(entry) - 1
		least = min(least, entry)
	}
	return least
}

// Axis is one dimension of an array. Its first position is for the word Null, and the next Width for those from Lo on.
type Axis struct {
	Lo, Null int64
	Width    uint64
	Stride   int32
}

// Locate adds the words' offsets along the axis to cells, and reports whether all have one. It sets the sign of the
// others. The array must have under 2^31 cells.
func (a Axis) Locate(cells []int32, words []int64) (all bool) {
	words = words[:len(cells)]
	done, all := locateFast(a, cells, words)
	for i := done; i < len(words); i++ {
		if offset := uint64(words[i] - a.Lo); offset < a.Width {
			cells[i] += int32(offset+1) * a.Stride
		} else if words[i] != a.Null {
			cells[i] |= math.MinInt32
			all = false
		}
	}
	return all
}

// ClearBits lists, for each byte, the positions of its bits that are 0. It stands in for an instruction
// that compresses a vector, which AVX2 and NEON lack.
var ClearBits = func() (table [256][8]uint8) {
	for mask := range table {
		list := table[mask][:0]
		for position := range uint8(8) {
			if mask>>position&1 == 0 {
				list = append(list, position)
			}
		}
	}
	return table
}()
