//go:build !purego

package encoding

import "testing"

func TestAssemblyAgreesWithGo(t *testing.T) {
	checkAgainstGo(t, func(on bool) { hasNEON = on })
}
