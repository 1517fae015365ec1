//go:build !purego

package encoding

import (
	"testing"
)

func TestAssemblyAgreesWithGo(t *testing.T) {
	avx2, avx512 := hasAVX2, hasAVX512
	if !avx2 {
		t.Skip("this processor runs none of the assembly")
	}
	defer func() { hasAVX2, hasAVX512 = avx2, avx512 }()
	checkAgainstGo(t, func(on bool) { hasAVX2, hasAVX512 = on, false })
	checkAgainstGo(t, func(on bool) { hasAVX2, hasAVX512 = on, on && avx512 })
}
