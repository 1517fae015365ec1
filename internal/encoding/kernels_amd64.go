//go:build !purego

package encoding

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/firndb/firn/internal/simd"
)

// Each function here does a whole number of vectors from the start of its input, and returns how many rows that was.

var (
	hasAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT
	hasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasPOPCNT
)

func widenFast(dst []int64, data unsafe.Pointer, width int, base int64, step uint64) int {
	n := len(dst) &^ 7
	if !hasAVX2 || n == 0 || width > 4 || step > math.MaxUint32 {
		return 0
	}
	widenAVX2(&dst[0], data, n, width, base, step)
	return n
}

func widenCodesFast(dst []uint32, codes unsafe.Pointer, width int) int {
	n := len(dst) &^ 15
	if !hasAVX2 || n == 0 || width > 2 {
		return 0
	}
	widenCodesAVX2(&dst[0], codes, n, width)
	return n
}

func progressFast(dst []int64, first, step int64) int {
	n := len(dst) &^ 7
	if !hasAVX2 || n == 0 {
		return 0
	}
	progressAVX2(&dst[0], n, &[4]int64{first, first + step, first + 2*step, first + 3*step}, 4*step)
	return n
}

func ascendFast(dst []int32, first int32) int {
	n := len(dst) &^ 7
	if !hasAVX2 || n == 0 {
		return 0
	}
	ascendAVX2(&dst[0], n, first)
	return n
}

func scanBetweenFast(out []int32, data unsafe.Pointer, width int, lo, span uint64, first int32) (done, found int) {
	n := len(out) &^ 15
	switch {
	case !hasAVX2 || n == 0:
		return 0, 0
	case !hasAVX512 && width == 8:
		return n, scanWordsAVX2(&out[0], data, n, lo, span, first, &simd.ClearBits)
	case !hasAVX512:
		return n, scanBetweenAVX2(&out[0], data, n, width, uint32(lo), uint32(span), first, &simd.ClearBits)
	case width == 8:
		return n, scanWordsAVX512(&out[0], data, n, lo, span, first)
	}
	return n, scanBetweenAVX512(&out[0], data, n, width, uint32(lo), uint32(span), first)
}

func scanFloatsFast(out []int32, data []float64, lo, hi float64) (done, found int) {
	n := len(data) &^ 15
	switch {
	case !hasAVX2 || n == 0:
		return 0, 0
	case !hasAVX512:
		return n, scanFloatsAVX2(&out[0], &data[0], n, lo, hi, &simd.ClearBits)
	}
	return n, scanFloatsAVX512(&out[0], &data[0], n, lo, hi)
}

// pickable returns how much of a selection is safe to hand to a kernel, or 0 if it is too sparse to gain by that.
func pickable(length, width int, sel []int32) int {
	const window = 128
	n, averageGap := len(sel)&^15, 3 // in bytes
	if hasAVX512 {
		averageGap = 6
	}
	if !hasAVX2 || n == 0 || width > 4 || int(sel[n-1]-sel[0])*width > averageGap*n {
		return 0
	}
	for n > 0 && int(sel[n-1])*width+window > length*width {
		n -= 16
	}
	return n
}

func pickFast(dst []int64, data unsafe.Pointer, length, width int, sel []int32, base int64, step uint64) int {
	n := pickable(length, width, sel)
	if n == 0 || step > math.MaxUint32 {
		return 0
	}
	if hasAVX512 {
		pickAVX512(&dst[0], data, &sel[0], n, width/2, base, step)
	} else {
		pickAVX2(&dst[0], data, &sel[0], n, width/2, base, step)
	}
	return n
}

func pickCodesFast(dst []uint32, data unsafe.Pointer, length, width int, sel []int32) int {
	n := pickable(length, width, sel)
	if n > 0 && hasAVX512 {
		pickCodesAVX512(&dst[0], data, &sel[0], n, width/2)
	} else if n > 0 {
		pickCodesAVX2(&dst[0], data, &sel[0], n, width/2)
	}
	return n
}

func pickBetweenFast(
	out []int32, data unsafe.Pointer, length, width int, sel []int32, lo, span uint32,
) (done, found int) {
	n := pickable(length, width, sel)
	switch {
	case n == 0:
		return 0, 0
	case !hasAVX512:
		return n, pickBetweenAVX2(&out[0], data, &sel[0], n, width/2, lo, span, &simd.ClearBits)
	}
	return n, pickBetweenAVX512(&out[0], data, &sel[0], n, width/2, lo, span)
}

func scanAcceptedFast(out []int32, codes unsafe.Pointer, accepts []uint8) (done, found int) {
	n := len(out) &^ 15
	if !hasAVX2 || n < len(accepts) || n == 0 {
		return 0, 0
	}
	var set [16]uint32
	for code, yes := range accepts {
		set[code/32] |= uint32(yes) << (code % 32)
	}
	if !hasAVX512 {
		return n, scanAcceptedAVX2(&out[0], codes, n, &set, &simd.ClearBits)
	}
	return n, scanAcceptedAVX512(&out[0], codes, n, &set)
}

//go:noescape
func widenAVX2(dst *int64, data unsafe.Pointer, n, width int, base int64, step uint64)

//go:noescape
func widenCodesAVX2(dst *uint32, codes unsafe.Pointer, n, width int)

//go:noescape
func progressAVX2(dst *int64, n int, first *[4]int64, stride int64)

//go:noescape
func ascendAVX2(dst *int32, n int, first int32)

//go:noescape
func scanBetweenAVX2(
	out *int32, data unsafe.Pointer, n, width int, lo, span uint32, first int32, table *[256][8]uint8,
) int

//go:noescape
func scanAcceptedAVX2(out *int32, codes unsafe.Pointer, n int, set *[16]uint32, table *[256][8]uint8) int

//go:noescape
func scanWordsAVX2(out *int32, data unsafe.Pointer, n int, lo, span uint64, first int32, table *[256][8]uint8) int

//go:noescape
func scanFloatsAVX2(out *int32, data *float64, n int, lo, hi float64, table *[256][8]uint8) int

//go:noescape
func pickAVX2(dst *int64, data unsafe.Pointer, sel *int32, n, logWidth int, base int64, step uint64)

//go:noescape
func pickCodesAVX2(dst *uint32, data unsafe.Pointer, sel *int32, n, logWidth int)

//go:noescape
func pickBetweenAVX2(
	out *int32, data unsafe.Pointer, sel *int32, n, logWidth int, lo, span uint32, table *[256][8]uint8,
) int

//go:noescape
func scanBetweenAVX512(out *int32, data unsafe.Pointer, n, width int, lo, span uint32, first int32) int

//go:noescape
func scanAcceptedAVX512(out *int32, codes unsafe.Pointer, n int, set *[16]uint32) int

//go:noescape
func scanWordsAVX512(out *int32, data unsafe.Pointer, n int, lo, span uint64, first int32) int

//go:noescape
func scanFloatsAVX512(out *int32, data *float64, n int, lo, hi float64) int

//go:noescape
func pickAVX512(dst *int64, data unsafe.Pointer, sel *int32, n, logWidth int, base int64, step uint64)

//go:noescape
func pickCodesAVX512(dst *uint32, data unsafe.Pointer, sel *int32, n, logWidth int)

//go:noescape
func pickBetweenAVX512(out *int32, data unsafe.Pointer, sel *int32, n, logWidth int, lo, span uint32) int
