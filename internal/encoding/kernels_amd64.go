//go:build !purego

package encoding

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Each function here does a whole number of vectors from the start of its input, and returns how many rows that was.

var (
	hasAVX2   = cpu.X86.HasAVX2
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

func scanBetweenFast(out []int32, data unsafe.Pointer, width int, lo, span uint32, first int32) (done, found int) {
	n := len(out) &^ 15
	if !hasAVX512 || n == 0 || width > 4 {
		return 0, 0
	}
	return n, scanBetweenAVX512(&out[0], data, n, width, lo, span, first)
}

func scanAcceptedFast(out []int32, codes unsafe.Pointer, accepts []uint8) (done, found int) {
	n := len(out) &^ 15
	if !hasAVX512 || n < len(accepts) || n == 0 {
		return 0, 0
	}
	var set [16]uint32
	for code, yes := range accepts {
		set[code/32] |= uint32(yes) << (code % 32)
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
func scanBetweenAVX512(out *int32, data unsafe.Pointer, n, width int, lo, span uint32, first int32) int

//go:noescape
func scanAcceptedAVX512(out *int32, codes unsafe.Pointer, n int, set *[16]uint32) int
