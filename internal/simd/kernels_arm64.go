//go:build !purego

package simd

const hasVectors = true

//go:noescape
func sumKernel(sums *[lanes]int64, groups *int32, values *int64, n, first int) int64
