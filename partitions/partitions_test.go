package partitions

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

const (
	colSerial = iota
	colCountry
	colCity
	colKey
	colUUID
	colScore
	colAdded
)

var fields = []Field{
	{ID: 1, Type: types.BigInt},
	{ID: 2, Type: types.LongText},
	{ID: 3, Type: types.BigInt},
	{ID: 4, Type: types.BigUint},
	{ID: 5, Type: types.LongText},
	{ID: 6, Type: types.Double},
	{ID: 9, Type: types.BigInt, Fill: types.IntValue(5)},
}

// newRow ties each city to one country, so that most pairs of them never occur together.
func newRow(rng *rand.Rand, serial int, nulls bool) []types.Value {
	city := rng.IntN(12)
	row := []types.Value{
		types.IntValue(int64(serial)),
		types.StringValue([]string{"de", "DE", "fr", "it"}[city/3]),
		types.IntValue(int64(2 * city)),
		types.UintValue(rng.Uint64() >> (serial / 1000 % 2)),
		types.StringValue(fmt.Sprintf("%016x", rng.Uint64())),
		types.FloatValue(rng.Float64()),
		fields[colAdded].Fill,
	}
	if nulls && rng.IntN(4) == 0 {
		row[rng.IntN(colAdded)] = types.Value{}
	}
	return row
}

func columnOf(rows [][]types.Value, col int) *vector.Vector {
	v := vector.New(fields[col].Type)
	for _, row := range rows {
		v.Append(row[col])
	}
	return v
}

func build(rows [][]types.Value, firstID int64) *Partition {
	vectors := make([]*vector.Vector, colAdded)
	for col := range vectors {
		vectors[col] = columnOf(rows, col)
	}
	return Build(fields[:colAdded], vectors, nil, firstID)
}

func newTable(rng *rand.Rand, count, size int, nulls bool) (rows [][][]types.Value, parts []*Partition) {
	for i := range count {
		var part [][]types.Value
		for k := range size {
			part = append(part, newRow(rng, i*size+k, nulls))
		}
		rows = append(rows, part)
		parts = append(parts, build(part, int64(i*size)))
	}
	return rows, parts
}

func within(col int, values ...types.Value) *types.Predicate {
	ranges := make([]types.Range, len(values))
	for i, v := range values {
		ranges[i] = types.Point(v)
	}
	return &types.Predicate{Op: types.Within, Column: col, Domain: types.NewDomain(fields[col].Type, false, ranges...)}
}

func join(op types.PredicateOp, args ...*types.Predicate) *types.Predicate {
	return &types.Predicate{Op: op, Args: args}
}

func not(p *types.Predicate) *types.Predicate {
	return &types.Predicate{Op: types.Within, Column: p.Column, Domain: p.Domain.Complement(false)}
}

func randomPredicate(rng *rand.Rand, rows [][]types.Value, depth int) *types.Predicate {
	if depth > 0 && rng.IntN(4) > 0 {
		p := join(types.And + types.PredicateOp(rng.IntN(2)))
		for range rng.IntN(4) {
			p.Args = append(p.Args, randomPredicate(rng, rows, depth-1))
		}
		return p
	}
	if rng.IntN(12) == 0 {
		return &types.Predicate{}
	}
	col := []int{rng.IntN(len(fields)), colCountry, colCity}[rng.IntN(3)]
	ranges := make([]types.Range, rng.IntN(4))
	for i := range ranges {
		ranges[i] = types.Point(rows[rng.IntN(len(rows))][col])
		if rng.IntN(3) == 0 {
			ranges[i].Hi = rows[rng.IntN(len(rows))][col]
		}
	}
	p := &types.Predicate{
		Op: types.Within, Column: col, Domain: types.NewDomain(fields[col].Type, rng.IntN(4) == 0, ranges...),
	}
	if rng.IntN(3) == 0 {
		return not(p)
	}
	return p
}

func holds(p *types.Predicate, row []types.Value, unknown bool) bool {
	switch p.Op {
	case types.Within:
		return p.Domain.Contains(row[p.Column])
	case types.And:
		return !slices.ContainsFunc(p.Args, func(arg *types.Predicate) bool { return !holds(arg, row, unknown) })
	case types.Or:
		return slices.ContainsFunc(p.Args, func(arg *types.Predicate) bool { return holds(arg, row, unknown) })
	}
	return unknown
}

func TestNoneAndAllAgreeWithTheRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var counts [3]int
	for _, size := range []int{1, 4, 60, 260, 1000} {
		for _, nulls := range []bool{false, true} {
			rows, parts := newTable(rng, 4, size, nulls)
			recent := Defer(size, len(fields), func(col int) *vector.Vector { return columnOf(rows[3], col) })
			set := NewSet(fields, parts[:3]).With([]*Partition{recent}, nil)
			all := slices.Concat(rows...)
			for range 300 {
				p := randomPredicate(rng, all, rng.IntN(3))
				for i, verdict := range set.Prune(p, nil) {
					counts[verdict]++
					for _, row := range rows[i] {
						if verdict == types.None && holds(p, row, true) ||
							verdict == types.All && !holds(p, row, false) {
							t.Fatalf("%d rows, partition %d: verdict %d is wrong for %v", size, i, verdict, row)
						}
					}
				}
			}
		}
	}
	if slices.Min(counts[:]) < 1000 {
		t.Errorf("the verdicts are too one-sided to prove much: %v", counts)
	}
}

func TestPruningReadsTheLeast(t *testing.T) {
	const count, size = 20, 1000
	rows, parts := newTable(rand.New(rand.NewPCG(2, 2)), count, size, false)
	set := NewSet(fields, parts)
	n := types.IntValue
	text := types.StringValue
	upper := text(fmt.Sprintf("%X", []byte(rows[7][3][colUUID].Str())))
	for _, c := range []struct {
		name      string
		p         *types.Predicate
		some, all int
	}{
		{"zone", within(colSerial, n(1500)), 1, 0},
		{"zone, negated", not(within(colSerial, n(1500))), 1, count - 1},
		{"listed value", within(colCity, n(4)), count, 0},
		{"gap between listed values", within(colCity, n(5)), 0, 0},
		{"every listed value", within(colCountry, text("De"), text("FR"), text("it")), 0, count},
		{"pair that occurs", join(types.And, within(colCountry, text("de")), within(colCity, n(6))), count, 0},
		{"pair that does not",
			join(types.And, within(colCountry, text("fr")), within(colCity, n(0)), &types.Predicate{}), 0, 0},
		{"pair that covers", join(types.Or, within(colCountry, text("de")), not(within(colCity, n(0)))), 0, count},
		{"keys", within(colKey, rows[3][9][colKey], rows[8][9][colKey]), 2, 0},
		{"uuid", within(colUUID, rows[7][3][colUUID]), 1, 0},
		{"absent uuid", within(colUUID, upper), 0, 0},
		{"added column", within(colAdded, n(5)), 0, count},
	} {
		var got [3]int
		for _, v := range set.Prune(c.p, nil) {
			got[v]++
		}
		if got[types.Some] != c.some || got[types.All] != c.all {
			t.Errorf("%s: %d some and %d all, want %d and %d", c.name, got[types.Some], got[types.All], c.some, c.all)
		}
	}
	for col, want := range []int64{count * size, 4, 12, count * size, count * size, count * size, 1} {
		if got := set.Distinct(col); got != want {
			t.Errorf("column %d has %d distinct values, want %d", col, got, want)
		}
	}
}

func TestBloomFiltersFollowTheCollation(t *testing.T) {
	rows, _ := newTable(rand.New(rand.NewPCG(3, 3)), 1, 500, false)
	rows[0][77][colUUID] = types.StringValue("8Straße")
	set := NewSet(fields, []*Partition{build(rows[0], 0)})
	for s, want := range map[string]types.Verdict{"8STRASSE": types.Some, "8strasze": types.None} {
		if got := set.Prune(within(colUUID, types.StringValue(s)), nil)[0]; got != want {
			t.Errorf("%s: verdict %d, want %d", s, got, want)
		}
	}
}

func TestRowIDsWithARepeatAndAGapAreNotTakenForASeries(t *testing.T) {
	ids := []int64{4, 6, 7, 7}
	p := Defer(len(ids), 0, func(int) *vector.Vector { return &vector.Vector{Ints: slices.Clone(ids)} })
	if c, err := p.Column(nil, -1); err != nil || c.Value(1).Int() != 6 {
		t.Errorf("%T, %v", c, err)
	}
}

// marshalInline puts the blocks themselves where references would go.
func marshalInline(t testing.TB, p *Partition) []byte {
	var w wire.Writer
	p.Marshal(&w, func(b *block.Block) {
		data, err := b.Read()
		if err != nil {
			t.Fatal(err)
		}
		w.Bytes(data)
	})
	return w.Buf
}

func unmarshalInline(data []byte) (*Partition, error) {
	r := wire.NewReader(string(data))
	p := Unmarshal(r, wire.Version, func() *block.Block { return block.New(r.Bytes()) })
	return p, r.Finish()
}

func TestPartitionSurvivesMarshalling(t *testing.T) {
	rows, parts := newTable(rand.New(rand.NewPCG(4, 4)), 2, 300, true)
	p, err := unmarshalInline(marshalInline(t, parts[1]))
	if err != nil {
		t.Fatal(err)
	}
	for col := -1; col < len(fields); col++ {
		c, err := p.Column(fields, col)
		if err != nil {
			t.Fatal(err)
		}
		if *p.Stats(fields, col) != *parts[1].Stats(fields, col) {
			t.Errorf("the stats of column %d changed", col)
		}
		for i, row := range rows[1] {
			want := types.IntValue(int64(300 + i))
			if col >= 0 {
				want = row[col]
			}
			if c.Value(i) != want {
				t.Fatalf("column %d, row %d: %v, want %v", col, i, c.Value(i), want)
			}
		}
	}
}

func FuzzPartition(f *testing.F) {
	var rows [][][]types.Value
	for _, size := range []int{3, 300} {
		var parts []*Partition
		rows, parts = newTable(rand.New(rand.NewPCG(5, 5)), 1, size, true)
		f.Add(marshalInline(f, parts[0]), uint64(size))
	}
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) {
		p, err := unmarshalInline(data)
		if err != nil {
			return
		}
		set := NewSet(fields, []*Partition{p})
		set.Prune(randomPredicate(rand.New(rand.NewPCG(seed, 0)), rows[0], 2), nil)
		for col := -1; col < len(fields); col++ {
			if c, err := set.Column(0, col); err == nil {
				var v vector.Vector
				n := min(p.Rows(), vector.BatchRows)
				c.Decode(&v, 0, n, nil)
				if v.Len() != n {
					t.Fatalf("decoded %d of %d rows", v.Len(), n)
				}
			}
		}
	})
}

func BenchmarkPrune15000(b *testing.B) {
	_, parts := newTable(rand.New(rand.NewPCG(6, 6)), 15_000, 2, false)
	set := NewSet(fields, parts)
	p := &types.Predicate{
		Op: types.Within, Domain: types.NewDomain(types.BigInt, false, types.Range{Hi: types.IntValue(99)}),
	}
	var verdicts []types.Verdict
	for b.Loop() {
		verdicts = set.Prune(p, verdicts)
	}
}

func TestBloomFiltersLetFewAbsentValuesThrough(t *testing.T) {
	const n = 65536
	v := &vector.Vector{Ints: make([]int64, n)}
	for i := range v.Ints {
		v.Ints[i] = 10 * int64(i)
	}
	b := buildBloom(types.BigInt, encoding.Sequence(0), v, n)
	h := encoding.Hasher{Type: types.BigInt}
	passed := 0
	for i := range int64(10 * n) {
		if has := b.mayHave(h.Hash(types.IntValue(i))); !has && i%10 == 0 {
			t.Fatalf("%d is missing", i)
		} else if has {
			passed++
		}
	}
	if wrong := passed - n; wrong > 9*n/600 {
		t.Errorf("one absent value in %d got through", 9*n/wrong)
	}
}

func BenchmarkPruneByBitmaps(b *testing.B) {
	_, parts := newTable(rand.New(rand.NewPCG(7, 7)), 1, 65536, false)
	set := NewSet(fields, parts)
	p := join(types.And, within(colCountry, types.StringValue("fr")), within(colCity, types.IntValue(0)))
	for b.Loop() {
		if set.Prune(p, nil)[0] != types.None {
			b.Fatal("the partition was not skipped")
		}
	}
}
