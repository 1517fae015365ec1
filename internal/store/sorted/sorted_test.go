package sorted

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

type pair struct {
	key   string
	value int64
}

func (a pair) compare(b pair) int {
	return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func drain(it *Iterator) (pairs []pair) {
	for it.Next() {
		pairs = append(pairs, pair{string(it.Key), it.Value})
	}
	return must(pairs, it.Err())
}

var keyShapes = []func(*rand.Rand) string{
	func(r *rand.Rand) string { return fmt.Sprintf("%d%012d%012d", r.IntN(2), r.IntN(3), r.IntN(999)) },
	func(r *rand.Rand) string { return fmt.Sprintf("shared/%06d", r.IntN(50_000)) },
	func(r *rand.Rand) string { return fmt.Sprint(r.IntN(3), ";") },
	func(r *rand.Rand) string {
		return fmt.Sprint(r.IntN(2), strings.Repeat("x", r.IntN(60)), r.IntN(99), ";")
	},
}

func TestRunsAgreeWithASortedList(t *testing.T) {
	for seed, newKey := range keyShapes {
		rng := rand.New(rand.NewPCG(1, uint64(seed)))
		present := map[pair]bool{}
		var runs Runs
		var batch Batch
		for range 10 {
			for range 1 << rng.IntN(14) {
				p := pair{newKey(rng), rng.Int64N(3) << rng.IntN(62)}
				if present[p] {
					batch.Remove([]byte(p.key), p.value)
					delete(present, p)
				} else {
					batch.Add([]byte(p.key), p.value)
					present[p] = true
				}
			}
			runs = runs.With(must(batch.Run(Hooks{})))
			if len(runs) > 2 {
				inputs := Runs{runs[0], runs[1+rng.IntN(len(runs)-1)]}
				runs, _ = runs.Replace(inputs, must(Merge(t.Context(), inputs, Hooks{})))
			}
			if purge := runs.PurgeDue(); purge != nil && rng.IntN(2) == 0 {
				inputs, outputs, err := purge.Run(t.Context(), Hooks{})
				runs, _ = runs.Replace(must(inputs, err), outputs...)
			}
			if seed%2 == 0 || rng.IntN(2) == 0 {
				moveToPack(runs)
			}
			all := slices.SortedFunc(maps.Keys(present), pair.compare)
			for range 5 {
				checkRange(t, runs, all, newKey(rng), newKey(rng))
			}
			checkRange(t, runs, all, "", End)
		}
	}
}

// moveToPack puts the runs where their leaves are read one by one.
func moveToPack(runs Runs) {
	pack := block.OpenPack(vfs.NewFake(), "p", 1, 0, block.NewCache(0))
	must(0, pack.Create())
	for b := range runs.Blocks {
		stored := must(b.Stored())
		at := stored.Address()
		at.Pack, at.Offset = pack, pack.Size()
		must(0, pack.Append(stored.Data))
		b.Move(at)
	}
}

func checkRange(t *testing.T, runs Runs, all []pair, lo, hi string) {
	t.Helper()
	want := slices.DeleteFunc(slices.Clone(all), func(p pair) bool { return p.key < lo || p.key >= hi })
	down := drain(runs.Range(lo, hi, true))
	slices.Reverse(down)
	if !slices.Equal(down, want) || !slices.Equal(drain(runs.Range(lo, hi, false)), want) {
		t.Fatalf("wrong entries from %q to %q", lo, hi)
	}
	var values []int64
	for _, p := range all {
		if p.key == lo {
			values = append(values, p.value)
		}
	}
	if found, complete, err := runs.Find(lo, nil, math.MaxInt); err != nil || !complete ||
		!slices.Equal(found, values) {
		t.Fatalf("%q has %v (%v), want %v", lo, found, err, values)
	}
	some, _, err := runs.FindFirst(lo, nil, math.MaxInt)
	isAbsent := func(value int64) bool { return !slices.Contains(values, value) }
	if err != nil || (len(some) == 0) != (len(values) == 0) || slices.ContainsFunc(some, isAbsent) {
		t.Fatalf("%q has first %v (%v), of %v", lo, some, err, values)
	}
}

func ascendingRun(from, to int) *Run {
	var b Batch
	for i := from; i < to; i++ {
		b.Add(fmt.Appendf(nil, "%08d", i), int64(i))
	}
	return must(b.Run(Hooks{}))
}

func TestMergingKeysThatCameInOrderWritesNothing(t *testing.T) {
	const n = 2 * sectionEntries
	merged := must(Merge(t.Context(), Runs{ascendingRun(n, 2*n), ascendingRun(0, n)},
		Hooks{Store: func(*block.Block) error {
			return errors.New("a section was written")
		}}))
	if got := drain(Runs{merged}.All()); len(got) != 2*n || !slices.IsSortedFunc(got, pair.compare) {
		t.Errorf("%d entries", len(got))
	}
}

func TestCountingKeysAreFoundWithoutBeingRead(t *testing.T) {
	keyOf := func(n int) string { return string(binary.BigEndian.AppendUint32([]byte("k"), uint32(n))) }
	for _, first := range []int{0, 250, 65530, 1<<24 - 3} {
		// none; a repeat beside a gap; a gap
		for _, flaw := range []struct{ at, by int }{{0, 0}, {5, -1}, {5, 1}, {9, 1}} {
			var b Batch
			var all []pair
			for i := range 10 {
				p := pair{keyOf(first + i), int64(i)}
				if i == flaw.at {
					p.key = keyOf(first + i + flaw.by)
				}
				b.Add([]byte(p.key), p.value)
				all = append(all, p)
			}
			run := must(b.Run(Hooks{}))
			if dense := must(run.sections[0].open()).leaves[0].dense; dense != (flaw.by == 0) {
				t.Errorf("from %d with flaw %v: dense is %v", first, flaw, dense)
			}
			for n := max(first-2, 0); n < first+13; n++ {
				for _, key := range []string{keyOf(n), keyOf(n) + "\x00", keyOf(n)[:4]} {
					checkRange(t, Runs{run}, all, key, End)
					checkRange(t, Runs{run}, all, "", key)
				}
			}
		}
	}
}

func FuzzRun(f *testing.F) {
	var w wire.Writer
	var divided Batch
	for i := range 70 {
		divided.Add(fmt.Appendf(nil, "0%d%0100d", i, i), int64(i))
	}
	for _, run := range []*Run{ascendingRun(95, 105), must(divided.Run(Hooks{}))} {
		w.Buf = nil
		run.Marshal(&w, func(b *block.Block) { w.Bytes(must(b.Read())) })
		f.Add(w.Buf)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := wire.NewReader(string(data))
		run := Unmarshal(r, wire.Version, func() *block.Block { return block.New(r.Bytes()) })
		if r.Finish() != nil {
			return
		}
		for _, descending := range []bool{false, true} {
			for it, n := (Runs{run}).Range("0", "1", descending), int64(0); it.Next(); n++ {
				if n > run.Len() {
					t.Fatal("more entries than the run has")
				}
			}
		}
		_, _, _ = Runs{run}.Find("00000100", nil, math.MaxInt)
		_, _ = Merge(t.Context(), Runs{run, run}, Hooks{})
	})
}
