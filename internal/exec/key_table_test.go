package exec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// keyTableTwin numbers keys of up to two columns with a map, and checks a keyTable against that.
type keyTableTwin struct {
	kinds []keyKind
	table *keyReader
	ids   map[[2]types.Value]int32
}

func newKeyTableTwin(kinds ...keyKind) *keyTableTwin {
	var columns []types.Type
	for _, kind := range kinds {
		columns = append(columns, kind.t)
	}
	return &keyTableTwin{kinds: kinds, table: newKeyTable(columns).reader(), ids: map[[2]types.Value]int32{}}
}

// check looks the rows up, and then adds them.
func (k *keyTableTwin) check(t *testing.T, rows []row) {
	t.Helper()
	var vectors []*vector.Vector
	keys := make([][2]types.Value, len(rows))
	for column, kind := range k.kinds {
		vectors = append(vectors, kind.vector(rows, column))
		for i, r := range rows {
			keys[i][column] = canonical(r[column])
		}
	}
	for i, got := range k.table.lookup(vectors, len(rows)) {
		if want, known := k.ids[keys[i]]; known && got != want || !known && got != -1 {
			t.Fatalf("%v is looked up as %d, but the map has %d, %v", rows[i], got, want, known)
		}
	}
	var wantIDs, wantAdded []int32
	for i, key := range keys {
		if _, known := k.ids[key]; !known {
			k.ids[key] = int32(len(k.ids))
			wantAdded = append(wantAdded, int32(i))
		}
		wantIDs = append(wantIDs, k.ids[key])
	}
	ids, added := k.table.assign(vectors, len(rows))
	if !slices.Equal(ids, wantIDs) || !slices.Equal(added, wantAdded) {
		t.Fatalf("with %d keys in the table, its numbers differ from the map's", len(k.ids))
	}
}

func TestKeyTableNumbersKeysAsAMapDoes(t *testing.T) {
	eachKind(t, func(t *testing.T, rng *rand.Rand, kind keyKind) {
		for _, kinds := range [][]keyKind{{kind}, {denseInts, kind}, {kind, plainText}} {
			for _, distinct := range []int{3, 200, 100_000} {
				twin := newKeyTableTwin(kinds...)
				for range 3 + distinct/4000 { // the most keys outgrow cachedSlots
					rows := make([]row, 1+rng.IntN(vector.BatchRows))
					for i := range rows {
						for _, k := range kinds {
							rows[i] = append(rows[i], k.random(rng, distinct))
						}
					}
					twin.check(t, rows)
				}
			}
		}
	})
}

func TestKeyTableKeepsItsNumbersBetweenArrayAndHashTable(t *testing.T) {
	twin := newKeyTableTwin(denseInts)
	for _, c := range []struct {
		name        string
		from, step  int64
		batches     int
		wantsDirect bool
	}{
		{"ascending", 0, 1, 4, true},
		{"descending", -1, -2, 4, true},
		{"far away", 2_000_000, 1, 1, false},
		{"filling the gap", 10_000, 3, 80, true},
	} {
		next := c.from
		for range c.batches {
			rows := []row{{types.Value{}}, {types.IntValue(7)}}
			for ; len(rows) < vector.BatchRows; next += c.step {
				rows = append(rows, row{types.IntValue(next)})
			}
			twin.check(t, rows)
		}
		if isDirect := twin.table.direct != nil; isDirect != c.wantsDirect {
			t.Errorf("%s: it uses an array: %v", c.name, isDirect)
		}
	}
}

func TestAscendingKeysNeedNoIndexUntilOneFalls(t *testing.T) {
	rng, twin := rand.New(rand.NewPCG(3, 4)), newKeyTableTwin(denseInts)
	twin.table.ascending = true
	next, all := int64(-50), []row{{types.Value{}}}
	twin.check(t, all)
	for range 20 {
		var rows []row
		for range rng.IntN(100) + 1 {
			next += rng.Int64N(2) * rng.Int64N(4)
			rows = append(rows, row{types.IntValue(next)})
		}
		twin.check(t, rows)
		all = append(all, rows...)
	}
	if !twin.table.ascending || twin.table.direct != nil || twin.table.slots != nil {
		t.Error("the keys were indexed")
	}
	for n := range next + 60 {
		all = append(all, row{types.IntValue(n - 55)})
	}
	twin.check(t, all)
	rng.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	twin.check(t, all)
}
