//go:build !(amd64 || arm64) || purego

package simd

func addFast(_, _, _ []int64) (done int, overflow int64) { return 0, 0 }

func subtractFast(_, _, _ []int64) (done int, overflow int64) { return 0, 0 }

func sumFast(*[FewGroups][lanes]int64, int, []int32, []int64) (done int, bits int64) { return 0, 0 }

func countFast([]int64, []int32) (done int) { return 0 }
