//go:build !purego

package simd

import "testing"

// The other tests use the widest kernels that the processor has.
func TestNarrowerKernels(t *testing.T) {
	for _, has := range []*bool{&hasAVX512, &hasVectors} {
		defer func(had bool) { *has = had }(*has)
		*has = false
		TestArithmeticIsExactOrGivesUp(t)
		TestSelect(t)
		TestBitmapKeep(t)
		TestTranslate(t)
		TestLocate(t)
		TestFlags(t)
		TestSumsAndCounts(t)
	}
}
