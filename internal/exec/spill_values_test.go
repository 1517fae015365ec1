package exec

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSpilledIntegersComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for bits := range 65 {
		values, base := make([]int64, random.IntN(40)), random.Uint64()
		for i := range values {
			values[i] = int64(base + random.Uint64()>>(64-bits))
		}
		data := append(appendInts([]byte("before"), values), "after"...)
		got := make([]int64, len(values))
		if rest := readInts(got, data[len("before"):]); !slices.Equal(got, values) || string(rest) != "after" {
			t.Errorf("%v came back as %v, before %q", values, got, rest)
		}
	}
}
