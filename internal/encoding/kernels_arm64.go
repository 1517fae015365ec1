//go:build !purego

package encoding

import (
	"unsafe"

	"github.com/firndb/firn/internal/simd"
)

// Each function here does a whole number of vectors from the start of its input, and returns how many rows that was.

var hasNEON = true

func widenFast(dst []int64, data unsafe.Pointer, width int, base int64, step uint64) int {
	n := len(dst) &^ 7
	if !hasNEON || n == 0 || width > 4 || step != 1 {
		return 0
	}
	widenNEON(&dst[0], data, n, width, base)
	return n
}

func widenCodesFast(dst []uint32, codes unsafe.Pointer, width int) int {
	n := len(dst) &^ 7
	if !hasNEON || n == 0 || width > 2 {
		return 0
	}
	widenCodesNEON(&dst[0], codes, n, width)
	return n
}

func scanBetweenFast(out []int32, data unsafe.Pointer, width int, lo, span uint64, first int32) (done, found int) {
	n := len(out) &^ 7
	if !hasNEON || n == 0 || width > 4 {
		return 0, 0
	}
	return n, scanBetweenNEON(&out[0], data, n, width, uint32(lo), uint32(span), first, &simd.ClearBits)
}

//go:noescape
func widenNEON(dst *int64, data unsafe.Pointer, n, width int, base int64)

//go:noescape
func widenCodesNEON(dst *uint32, codes unsafe.Pointer, n, width int)

//go:noescape
func scanBetweenNEON(
	out *int32, data unsafe.Pointer, n, width int, lo, span uint32, first int32, table *[256][8]uint8,
) int
