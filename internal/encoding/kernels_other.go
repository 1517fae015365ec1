//go:build !amd64 || purego

package encoding

import "unsafe"

func widenFast([]int64, unsafe.Pointer, int, int64, uint64) int { return 0 }

func widenCodesFast([]uint32, unsafe.Pointer, int) int { return 0 }

func progressFast([]int64, int64, int64) int { return 0 }

func ascendFast([]int32, int32) int { return 0 }

func scanBetweenFast([]int32, unsafe.Pointer, int, uint32, uint32, int32) (done, found int) {
	return 0, 0
}

func scanAcceptedFast([]int32, unsafe.Pointer, []uint8) (done, found int) { return 0, 0 }
