//go:build !purego

package simd

import (
	"math"

	"golang.org/x/sys/cpu"
)

var (
	hasAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT
	hasAVX512 = cpu.X86.HasAVX512F
)

// ClearBits lists, for each byte, the positions of its bits that are 0. AVX2 has no instruction to compress a vector.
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

// vectorRows returns how many of some rows a kernel takes.
func vectorRows(rows int) int {
	if !hasAVX2 {
		return 0
	}
	return rows &^ 7
}

func addFast(dst, a, b []int64) (done int, overflow int64) {
	n := vectorRows(len(dst))
	if n == 0 {
		return 0, 0
	}
	return n, addAVX2(&dst[0], &a[0], &b[0], n)
}

func subtractFast(dst, a, b []int64) (done int, overflow int64) {
	n := vectorRows(len(dst))
	if n == 0 {
		return 0, 0
	}
	return n, subtractAVX2(&dst[0], &a[0], &b[0], n)
}

func multiplyFast(dst, a, b []int64) (done int, allA, allB int64) {
	n := vectorRows(len(dst))
	if n > 0 {
		allA, allB = multiplyAVX2(&dst[0], &a[0], &b[0], n)
	}
	return n, allA, allB
}

func selectFast(c Comparison, x, y []int64, sel, out []int32) (done, found int) {
	n := vectorRows(len(sel))
	if n == 0 {
		return 0, 0
	}
	return n, selectAVX2(&out[0], &sel[0], &x[0], &y[0], n, int(c), &ClearBits)
}

func keepFast(b Bitmap, values []int64, sel, out []int32) (done, found int) {
	n := vectorRows(len(values))
	if n == 0 || b.Cells > math.MaxUint32 {
		return 0, 0
	}
	return n, keepAVX2(&out[0], &sel[0], &values[0], n, b.Lo, b.Cells, &b.Words[0], &ClearBits)
}

func translateFast(dst []int64, table []int32, codes []uint32) (done int, least int32) {
	n := vectorRows(len(codes))
	switch {
	case n == 0:
		return 0, 1
	case len(table) <= 8: // which a register holds
		var whole [8]int32
		copy(whole[:], table)
		return n, translateAVX2(&dst[0], &whole[0], &codes[0], n, 7)
	}
	return n, translateAVX2(&dst[0], &table[0], &codes[0], n, min(len(table)-1, math.MaxInt32))
}

func locateFast(a Axis, cells []int32, words []int64) (done int, all bool) {
	n := vectorRows(len(cells))
	if n == 0 {
		return 0, true
	}
	return n, locateAVX2(&cells[0], &words[0], n, a.Lo, a.Null, a.Width, a.Stride) == 0
}

// maskedGroups is the most groups for which it pays to pass over all rows for each four of them.
const maskedGroups = 8

func sumFast(sums *[FewGroups][lanes]int64, count int, groups []int32, values []int64) (done int, bits int64) {
	n := vectorRows(len(groups))
	if n == 0 || count > maskedGroups {
		return 0, 0
	}
	for first := 0; first < count; first += 4 {
		if hasAVX512 {
			bits = sumAVX512(&sums[first], &groups[0], &values[0], n, first)
		} else {
			bits = sumAVX2(&sums[first], &groups[0], &values[0], n, first)
		}
	}
	return n, bits
}

func countFast(counts []int64, groups []int32) (done int) {
	n := vectorRows(min(len(groups), math.MaxInt32))
	if n < 64 || len(counts) > 2*maskedGroups {
		return 0
	}
	for first := 0; first < len(counts); first += 4 {
		var found [4][8]int32
		countAVX2(&found, &groups[0], n, first)
		for g := first; g < min(first+4, len(counts)); g++ {
			for _, rows := range found[g-first] {
				counts[g] += int64(rows)
			}
		}
	}
	return n
}

//go:noescape
func addAVX2(dst, a, b *int64, n int) int64

//go:noescape
func subtractAVX2(dst, a, b *int64, n int) int64

//go:noescape
func multiplyAVX2(dst, a, b *int64, n int) (allA, allB int64)

//go:noescape
func selectAVX2(out, sel *int32, x, y *int64, n, comparison int, table *[256][8]uint8) int

//go:noescape
func keepAVX2(out, sel *int32, values *int64, n int, lo int64, cells uint64, words *uint64, table *[256][8]uint8) int

//go:noescape
func translateAVX2(dst *int64, table *int32, codes *uint32, n, last int) int32

//go:noescape
func locateAVX2(cells *int32, words *int64, n int, lo, null int64, width uint64, stride int32) int

//go:noescape
func sumAVX2(sums *[lanes]int64, groups *int32, values *int64, n, first int) int64

//go:noescape
func sumAVX512(sums *[lanes]int64, groups *int32, values *int64, n, first int) int64

//go:noescape
func countAVX2(counts *[4][8]int32, groups *int32, n, first int)
