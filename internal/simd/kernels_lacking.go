//go:build !amd64 || purego

package simd

// Only amd64 has kernels for these.

func multiplyFast(_, _, _ []int64) (done int, allA, allB int64) { return 0, 0, 0 }

func selectFast(_ Comparison, _, _ []int64, _, _ []int32) (done, found int) { return 0, 0 }

func keepFast(_ Bitmap, _ []int64, _, _ []int32) (done, found int) { return 0, 0 }

func translateFast([]int64, []int32, []uint32) (done int, least int32) { return 0, 1 }

func locateFast(Axis, []int32, []int64) (done int, all bool) { return 0, true }

func gatherFlagsFast([]bool, Flags, int, []int32) (done int) { return 0 }

func dropFlaggedFast(Flags, int, []int32) (done, kept int) { return 0, 0 }
