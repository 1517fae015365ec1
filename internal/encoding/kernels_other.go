//go:build !(amd64 || arm64) || purego

package encoding

import "unsafe"

func widenFast([]int64, unsafe.Pointer, int, int64, uint64) int { return 0 }

func widenCodesFast([]uint32, unsafe.Pointer, int) int { return 0 }

func scanBetweenFast([]int32, unsafe.Pointer, int, uint64, uint64, int32) (done, found int) {
	return 0, 0
}
