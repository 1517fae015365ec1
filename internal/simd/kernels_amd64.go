//go:build !purego

package simd

import (
	"math"

	"golang.org/x/sys/cpu"
)

var (
	hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT
	hasAVX512  = cpu.X86.HasAVX512F
)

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

// flaggedRows returns how much of a selection a kernel takes. It reads 32 bytes from the word of a row's bit on.
func flaggedRows(f Flags, from int, sel []int32) int {
	n := vectorRows(len(sel))
	for n > 0 && (from+int(sel[n-1]))/8+32 > len(f) {
		n -= 8
	}
	return n
}

func gatherFlagsFast(dst []bool, f Flags, from int, sel []int32) (done int) {
	n := flaggedRows(f, from, sel)
	if n > 0 {
		gatherFlagsAVX2(&dst[0], &sel[0], &f[0], n, from)
	}
	return n
}

func dropFlaggedFast(f Flags, from int, sel []int32) (done, kept int) {
	n := flaggedRows(f, from, sel)
	if n == 0 {
		return 0, 0
	}
	return n, dropFlaggedAVX2(&sel[0], &f[0], n, from, &ClearBits)
}

func sumKernel(sums *[lanes]int64, groups *int32, values *int64, n, first int) int64 {
	if hasAVX512 {
		return sumAVX512(sums, groups, values, n, first)
	}
	return sumAVX2(sums, groups, values, n, first)
}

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
func gatherFlagsAVX2(dst *bool, sel *int32, flags *byte, n, from int)

//go:noescape
func dropFlaggedAVX2(sel *int32, flags *byte, n, from int, table *[256][8]uint8) int
