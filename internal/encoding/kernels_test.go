//go:build (amd64 || arm64) && !purego

package encoding

import (
	"math/rand/v2"
	"reflect"
	"testing"
)

type kernelResults struct {
	widened, progression []int64
	codes                []uint32
	ascending            []int32
	between, accepted    []int32
	floats, picked       []int32
	widenedAt            []int64
	codesAt              []uint32
}

// runKernels leaves a guard after each output, which the comparison covers too.
func runKernels[T unsigned](seed uint64, n int) (r kernelResults) {
	const guard = 20
	rng := rand.New(rand.NewPCG(seed, uint64(n)))
	data, accepts := make([]T, n), make([]uint8, 1+rng.IntN(256))
	codes := make([]T, n)
	for i := range data {
		data[i] = T(rng.Uint64())
		codes[i] = T(rng.IntN(len(accepts)))
	}
	for i := range accepts {
		accepts[i] = uint8(rng.IntN(2))
	}
	r.widened = make([]int64, n+guard)
	r.progression = make([]int64, n+guard)
	r.codes = make([]uint32, n+guard)
	r.ascending = make([]int32, n+guard)
	widen(r.widened, data, int64(rng.Uint64()), []uint64{1, rng.Uint64() >> rng.IntN(64)}[n%2])
	progress(r.progression[:n], int64(rng.Uint64()), int64(rng.Uint64()))
	widenCodes(r.codes, data)
	ascend(r.ascending[:n], rng.Int32N(1000))
	a, b := T(rng.Uint64()), T(rng.Uint64())
	r.between = make([]int32, n+guard)
	r.accepted = make([]int32, n+guard)
	clear(r.between[scanBetween(data, min(a, b), max(a, b), rng.Int32N(1000), r.between):n])
	clear(r.accepted[scanAccepted(codes, accepts, r.accepted):n])
	floats := make([]float64, n)
	sel := []int32{}
	density := rng.Float64()
	for i := range floats {
		floats[i] = float64(rng.IntN(9) - 4)
		if rng.Float64() < density && i/70 != 2 {
			sel = append(sel, int32(i))
		}
	}
	r.floats = make([]int32, n+guard)
	r.widenedAt = make([]int64, n+guard)
	r.codesAt = make([]uint32, n+guard)
	clear(r.floats[scanFloats(floats, float64(-rng.IntN(5)), float64(rng.IntN(5)), r.floats):n])
	widenAt(r.widenedAt, data, sel, int64(rng.Uint64()), rng.Uint64()>>rng.IntN(64))
	widenCodesAt(r.codesAt, data, sel)
	r.picked = selectBetween(data, min(a, b), max(a, b), sel, sel)
	return r
}

// checkAgainstGo compares the kernels' results with assembly switched on and off.
func checkAgainstGo(t *testing.T, useAssembly func(bool)) {
	t.Helper()
	for width, run := range []func(uint64, int) kernelResults{runKernels[uint8], runKernels[uint16], runKernels[uint32],
		runKernels[uint64]} {
		for n := range 700 {
			useAssembly(false)
			want := run(1, n)
			useAssembly(true)
			if got := run(1, n); !reflect.DeepEqual(got, want) {
				t.Fatalf("%d rows of %d bytes:\n got %v\nwant %v", n, 1<<width, got, want)
			}
		}
	}
}
