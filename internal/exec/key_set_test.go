package exec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// newKeySetTwin returns the set of some random keys, and a map of the same.
func newKeySetTwin(rng *rand.Rand, kind keyKind, rows, distinct int) (*keySet, map[types.Value]bool) {
	built := newTable(rng, kind, rows, distinct)
	present := map[types.Value]bool{}
	for _, r := range built.rows {
		if !r[colKey].IsNull() {
			present[canonical(r[colKey])] = true
		}
	}
	return &keySet{t: kind.t, values: kind.vector(built.rows, colKey)}, present
}

func TestKeySetDomainHoldsExactlyTheKeys(t *testing.T) {
	eachKind(t, func(t *testing.T, rng *rand.Rand, kind keyKind) {
		for _, rows := range []int{0, 1, 10, 3000} {
			set, present := newKeySetTwin(rng, kind, rows, 2*rows)
			for range 1000 {
				v := kind.random(rng, 2*rows+1)
				if got := set.domain().Contains(v); got != present[canonical(v)] {
					t.Fatalf("%d rows: the domain has %v: %v", rows, v, got)
				}
			}
		}
		if set, _ := newKeySetTwin(rng, kind, 2*maxPoints, 100*maxPoints); set.domain() != nil {
			t.Error("more than maxPoints keys were listed")
		}
	})
}

func TestKeyBitsDropNoKeyAndMostOtherValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, kind := range keyKinds[:2] {
		set, present := newKeySetTwin(rng, kind, 500, 5000)
		if exact := set.bits().exact(); exact != (kind.name == denseInts.name) {
			t.Fatalf("%s: exact is %v", kind.name, exact)
		}
		probes := make([]int64, 6000)
		for i := range probes {
			probes[i] = kind.value(rng, i).Int()
		}
		kept := set.bits().keep(probes, vector.All(len(probes)), make([]int32, len(probes)))
		for i, n := range probes {
			if _, found := slices.BinarySearch(kept, int32(i)); present[types.IntValue(n)] && !found {
				t.Fatalf("%s: the key %d was dropped", kind.name, n)
			}
		}
		if others := len(kept) - len(present); others > len(probes)/10 || set.bits().exact() && others > 0 {
			t.Errorf("%s: %d other values were kept", kind.name, others)
		}
	}
}

func TestKeySetMeetsTheRangesThatHoldAKey(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, step := range []int64{1, 1 << 40} {
		keys := make([]int64, 60)
		for i := range keys {
			keys[i] = (rng.Int64N(6000) - 3000) * step
		}
		set := &keySet{t: types.BigInt, values: &vector.Vector{Ints: keys}}
		for range 20_000 {
			lo := rng.Int64N(7000) - 3500
			lo, hi := lo*step, (lo+rng.Int64N(200))*step
			want := slices.ContainsFunc(keys, func(key int64) bool { return lo <= key && key <= hi })
			if got := set.meets(lo, hi); got != want {
				t.Fatalf("from %d to %d: %v, want %v", lo, hi, got, want)
			}
		}
	}
}
