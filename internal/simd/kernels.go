//go:build (amd64 || arm64) && !purego

package simd

import "math"

// Both amd64 and arm64 have kernels for these.

// vectorRows returns how many of some rows a kernel takes.
func vectorRows(rows int) int {
	if !hasVectors {
		return 0
	}
	return rows &^ 7
}

func addFast(dst, a, b []int64) (done int, overflow int64) {
	n := vectorRows(len(dst))
	if n == 0 {
		return 0, 0
	}
	return n, addKernel(&dst[0], &a[0], &b[0], n)
}

func subtractFast(dst, a, b []int64) (done int, overflow int64) {
	n := vectorRows(len(dst))
	if n == 0 {
		return 0, 0
	}
	return n, subtractKernel(&dst[0], &a[0], &b[0], n)
}

// maskedGroups is the most groups for which it pays to pass over all rows for each four of them.
const maskedGroups = 8

func sumFast(sums *[FewGroups][lanes]int64, count int, groups []int32, values []int64) (done int, bits int64) {
	n := vectorRows(len(groups))
	if n == 0 || count > maskedGroups {
		return 0, 0
	}
	for first := 0; first < count; first += 4 {
		bits = sumKernel(&sums[first], &groups[0], &values[0], n, first)
	}
	return n, bits
}

func countFast(counts []int64, groups []int32) (done int) {
	n := vectorRows(min(len(groups), math.MaxInt32))
	if n < 64 || len(counts) > 2*maskedGroups {
		return 0
	}
	for first := 0; first < len(counts); first += 4 {
		var found [4][8]int32
		countKernel(&found, &groups[0], n, first)
		for g := first; g < min(first+4, len(counts)); g++ {
			for _, rows := range found[g-first] {
				counts[g] += int64(rows)
			}
		}
	}
	return n
}

//go:noescape
func addKernel(dst, a, b *int64, n int) int64

//go:noescape
func subtractKernel(dst, a, b *int64, n int) int64

//go:noescape
func countKernel(counts *[4][8]int32, groups *int32, n, first int)
