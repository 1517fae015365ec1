//go:build !amd64 || purego

package encoding

import "unsafe"

// Only amd64 has kernels for these.

func progressFast([]int64, int64, int64) int { return 0 }

func ascendFast([]int32, int32) int { return 0 }

func scanAcceptedFast([]int32, unsafe.Pointer, []uint8) (done, found int) { return 0, 0 }

func scanFloatsFast([]int32, []float64, float64, float64) (done, found int) { return 0, 0 }

func pickFast([]int64, unsafe.Pointer, int, int, []int32, int64, uint64) int { return 0 }

func pickCodesFast([]uint32, unsafe.Pointer, int, int, []int32) int { return 0 }

func pickBetweenFast([]int32, unsafe.Pointer, int, int, []int32, uint32, uint32) (done, found int) {
	return 0, 0
}
