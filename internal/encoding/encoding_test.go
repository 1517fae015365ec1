package encoding

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

type shape struct {
	name     string
	typ      types.Type
	encoding string // of 5,000 rows without NULLs
	value    func(rng *rand.Rand, row int) types.Value
}

func ints(name, encoding string, f func(rng *rand.Rand, row int64) int64) shape {
	return shape{
		name, types.BigInt, encoding, func(rng *rand.Rand, row int) types.Value {
			return types.IntValue(f(rng, int64(row)))
		},
	}
}

func texts(name, encoding string, t types.Type, f func(rng *rand.Rand) string) shape {
	return shape{name, t, encoding, func(rng *rand.Rand, _ int) types.Value { return types.StringValue(f(rng)) }}
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

var padded = types.TextOf(types.CollationOf(sql.Collation_utf8mb4_general_ci))

var shapes = []shape{
	ints("constant", "constant", func(*rand.Rand, int64) int64 { return -7 }),
	ints("counting", "sequence", func(_ *rand.Rand, i int64) int64 { return 3*i - 100 }),
	ints("descending", "sequence", func(_ *rand.Rand, i int64) int64 { return math.MaxInt64 - 5*i }),
	ints("wrapping", "packed[uint64]", func(_ *rand.Rand, i int64) int64 { return math.MaxInt64 - 1000 + i }),
	ints("byte", "packed[uint8]", func(r *rand.Rand, _ int64) int64 { return r.Int64N(256) - 50 }),
	ints("short", "packed[uint16]", func(r *rand.Rand, _ int64) int64 { return math.MinInt64 + r.Int64N(65536) }),
	ints("seconds", "packed[uint32]", func(r *rand.Rand, _ int64) int64 { return r.Int64N(1e9) * 1e6 }),
	ints("days", "packed[uint16]", func(r *rand.Rand, _ int64) int64 { return r.Int64N(3000) * 864e8 }),
	ints("long", "packed[uint64]", func(r *rand.Rand, _ int64) int64 { return int64(r.Uint64()) }),
	ints("drifting", "frames[uint16]", func(r *rand.Rand, i int64) int64 { return 100*i + r.Int64N(1000) }),
	ints("runs", "runs", func(_ *rand.Rand, i int64) int64 { return i / 300 * 7919 % 13 }),
	ints("extremes", "lookup", func(r *rand.Rand, _ int64) int64 {
		return pick[int64](r, math.MinInt64, -1, 0, 9, math.MaxInt64)
	}),
	{"unsigned", types.BigUint, "wides", func(r *rand.Rand, _ int) types.Value { return types.UintValue(r.Uint64()) }},
	{"decimal", types.DecimalOf(65, 0), "wides", func(r *rand.Rand, _ int) types.Value {
		w, _ := types.WideOf(r.Int64N(200) - 100).Mul(types.WidePow10(r.IntN(60)))
		return types.WideValue(w)
	}},
	{"double", types.Double, "floats", func(r *rand.Rand, _ int) types.Value {
		return types.FloatValue(pick(r, 0, math.Copysign(0, -1), math.MaxFloat64, r.NormFloat64(), r.NormFloat64()))
	}},
	texts("flags", "dictionary[uint8]", types.LongText, func(r *rand.Rand) string {
		return pick(r, "", "a", "A", "á", "b", "ss", "ß", "a ")
	}),
	texts("padded", "dictionary[uint8]", padded, func(r *rand.Rand) string {
		return pick(r, "ox", "ox ", "ox\t", "OX", "oy")
	}),
	texts("names", "dictionary[uint16]", types.LongText, func(r *rand.Rand) string {
		return fmt.Sprint(pick(r, "n", "N"), r.IntN(400))
	}),
	texts("uuids", "strs", types.LongText, func(r *rand.Rand) string { return fmt.Sprintf("%016x", r.Uint64()) }),
	texts("blobs", "strs", types.LongBlob, func(r *rand.Rand) string {
		return strings.Repeat(pick(r, "\x00", "\xff", "a"), r.IntN(200)) + fmt.Sprint(r.Uint32())
	}),
	texts("prose", "strs", padded, func(r *rand.Rand) string {
		return strings.Repeat(pick(r, "é", "z", "😀", " "), r.IntN(200)) + pick(r, "\t", "") + fmt.Sprint(r.Uint32())
	}),
	texts("json", "dictionary[uint8]", types.Type{Kind: types.JSON}, func(r *rand.Rand) string {
		return pick(r, "null", "true", "false", "1", `"a"`, "[1]", `{"a": 1}`)
	}),
}

func (s shape) generate(rng *rand.Rand, rows int, nulls float64) []types.Value {
	values := make([]types.Value, rows)
	for i := range values {
		if rng.Float64() >= nulls {
			values[i] = s.value(rng, i)
		}
	}
	return values
}

func vectorOf(t types.Type, values []types.Value) *vector.Vector {
	v := vector.New(t)
	for _, x := range values {
		v.Append(x)
	}
	return v
}

func encode(t testing.TB, e *Encoder, typ types.Type, values []types.Value) (Column, Stats) {
	t.Helper()
	data, stats := e.Encode(typ, vectorOf(typ, values))
	r := wire.NewReader(wire.View(data))
	c := Parse(r, typ, len(values))
	if err := r.Finish(); err != nil {
		t.Fatal(err)
	}
	return c, stats
}

func randomDomain(rng *rand.Rand, s shape, rows int) *types.Domain {
	ranges := make([]types.Range, pick(rng, 0, 1, 1, 1, 2, 3, 40))
	points := rng.IntN(2) == 0
	bound := func() types.Value {
		v := s.value(rng, rng.IntN(rows+2))
		if s.typ == types.BigInt && rng.IntN(3) == 0 {
			return types.WideValue(v.Wide().Add(types.WideOf(rng.Int64N(3) - 1)))
		}
		return v
	}
	for i := range ranges {
		ranges[i] = types.Point(bound())
		if !points {
			ranges[i] = types.Range{
				Lo: pick(rng, types.Value{}, bound(), bound(), bound()), LoOpen: rng.IntN(2) == 0,
				Hi: pick(rng, types.Value{}, bound(), bound(), bound()), HiOpen: rng.IntN(2) == 0,
			}
		}
	}
	d := types.NewDomain(s.typ, rng.IntN(4) == 0, ranges...)
	if rng.IntN(4) == 0 {
		return d.Complement(d.Null)
	}
	return d
}

func TestEachShapeGetsItsEncoding(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range shapes {
		c, _ := encode(t, new(Encoder), s.typ, s.generate(rand.New(rand.NewPCG(1, 1)), 5000, 0))
		got := strings.TrimPrefix(fmt.Sprintf("%T", c), "*encoding.")
		if got != s.encoding {
			t.Errorf("%s is encoded as %s, want %s", s.name, got, s.encoding)
		}
		seen[strings.Split(got, "[")[0]] = true
	}
	if len(seen) != int(kindDictionary)+1 {
		t.Errorf("the shapes cover only %v", slices.Sorted(maps.Keys(seen)))
	}
}

func TestColumnsAgreeWithTheirValues(t *testing.T) {
	var e Encoder
	for seed, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(2, uint64(seed)))
			for _, rows := range []int{1, 2, 5, 100, 2500} {
				for _, nulls := range []float64{0, 0.2, 1} {
					values := s.generate(rng, rows, nulls)
					c, stats := encode(t, &e, s.typ, values)
					checkStats(t, s.typ, values, stats)
					checkGroups(t, c, values)
					for range 12 {
						d := randomDomain(rng, s, rows)
						f := NewFilter(d)
						checkWindow(t, rng, c, values, f, false)
						checkWindow(t, rng, c, values, f, true)
					}
				}
			}
		})
	}
}

func checkWindow(t *testing.T, rng *rand.Rand, c Column, values []types.Value, f *Filter, sparse bool) {
	t.Helper()
	from := pick(rng, 0, rng.IntN(len(values)))
	to := from + rng.IntN(min(len(values)-from, 700)+1)
	var sel, want []int32
	positions := vector.All(to - from)
	if sparse {
		sel = slices.DeleteFunc(append([]int32{}, positions...), func(int32) bool { return rng.IntN(2) == 0 })
		positions = slices.Clone(sel)
	}
	var decoded vector.Vector
	c.Decode(&decoded, from, to, sel)
	if decoded.Len() != len(positions) {
		t.Fatalf("%T decoded %d values, want %d", c, decoded.Len(), len(positions))
	}
	for k, i := range positions {
		v := values[from+int(i)]
		if decoded.Value(k) != v || c.Value(from+int(i)) != v {
			t.Fatalf("%T row %d: decoded %v, read %v, want %v", c, from+int(i), decoded.Value(k), c.Value(from+int(i)),
				v)
		}
		if f.domain.Contains(v) {
			want = append(want, i)
		}
	}
	if got := c.Select(f, from, to, sel, sel); got == nil || !slices.Equal(got, want) {
		t.Fatalf("%T rows %d..%d in %+v: selected %v, want %v", c, from, to, f.domain, got, want)
	}
}

func checkStats(t *testing.T, typ types.Type, values []types.Value, s Stats) {
	t.Helper()
	present := slices.DeleteFunc(slices.Clone(values), types.Value.IsNull)
	if s.Nulls != len(values)-len(present) || s.Min.IsNull() != (len(present) == 0) {
		t.Fatalf("%+v for %d values and %d NULLs", s, len(present), len(values)-len(present))
	}
	if len(present) == 0 {
		return
	}
	order := func(a, b types.Value) int { return types.Compare(typ, a, b) }
	lo := order(s.Min, slices.MinFunc(present, order))
	hi := order(s.Max, slices.MaxFunc(present, order))
	if lo > 0 || hi < 0 || !s.Loose && (lo != 0 || hi != 0) {
		t.Fatalf("wrong bounds %+v", s.Zone)
	}
	// Nothing short lies above a long run of the highest character.
	highest := strings.HasPrefix(s.Max.Str(), "\xff") || strings.HasPrefix(s.Max.Str(), "😀")
	if len(s.Min.Str()) > 2*boundBytes || len(s.Max.Str()) > 2*boundBytes && !highest {
		t.Fatalf("long bounds %+v", s.Zone)
	}
	if s.Sorted && !slices.IsSortedFunc(present, order) {
		t.Fatal("said to be sorted")
	}
	if typ.Class() == types.Exact {
		var sum types.Wide
		for _, v := range present {
			sum = sum.Add(v.Wide())
		}
		if s.Sum != types.WideValue(sum) {
			t.Fatalf("sum %v, want %v", s.Sum, sum)
		}
	}
}

func checkGroups(t *testing.T, c Column, values []types.Value) {
	t.Helper()
	groups, codes := Groups(c, len(values), 64)
	for row, code := range codes {
		if groups[code] != values[row] {
			t.Fatalf("%T: row %d is in the group of %v, want %v", c, row, groups[code], values[row])
		}
	}
}

func TestEdgesRuleOutNoEqualString(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	word := func() (s string) {
		for range rng.IntN(4) {
			s += pick(rng, "s", "S", "ß", "e", "é", " ", "\x01", "\u0301", "7")
		}
		return s
	}
	accented := types.TextOf(types.CollationOf(sql.Collation_utf8mb4_0900_as_ci))
	ruledOut := 0
	for _, typ := range []types.Type{types.LongText, types.LongBlob, padded, accented} {
		for range 100 {
			d := types.NewDomain(typ, false, types.Point(types.StringValue(word())),
				types.Point(types.StringValue(word())))
			edges := NewFilter(d).endBytesFor(vector.BatchRows)
			for range 300 {
				if s := word(); !edges.admit(s) {
					ruledOut++
					if d.Contains(types.StringValue(s)) {
						t.Fatalf("%s: %q is ruled out of %v", typ, s, d.Ranges)
					}
				}
			}
		}
	}
	if ruledOut == 0 {
		t.Error("nothing was ruled out")
	}
}

func TestDistinctGaugesThePopulation(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, size := range []int64{5, 300, 20_000, 100_000} {
		s := ints("", "", func(r *rand.Rand, _ int64) int64 { return int64(Mix(r.Uint64N(uint64(size)))) })
		if _, stats := encode(t, new(Encoder), s.typ, s.generate(rng, 30_000, 0)); stats.Distinct < size/2 ||
			stats.Distinct > 2*size {
			t.Errorf("estimated %d for %d", stats.Distinct, size)
		}
	}
}

func FuzzParse(f *testing.F) {
	const rows = 40
	for i, s := range shapes {
		data, _ := new(Encoder).Encode(s.typ,
			vectorOf(s.typ, s.generate(rand.New(rand.NewPCG(4, 4)), rows, float64(i%2)/4)))
		f.Add(data, uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, which uint8) {
		s := shapes[int(which)%len(shapes)]
		r := wire.NewReader(string(data))
		c := Parse(r, s.typ, rows)
		if r.Finish() != nil {
			return
		}
		var v vector.Vector
		c.Decode(&v, 0, rows, nil)
		for row := range rows {
			if v.Value(row) != c.Value(row) {
				t.Fatalf("row %d reads as %v and as %v", row, v.Value(row), c.Value(row))
			}
		}
		c.Select(NewFilter(randomDomain(rand.New(rand.NewPCG(5, uint64(which))), s, rows)), 0, rows, nil, nil)
	})
}

func BenchmarkColumn(b *testing.B) {
	const rows = 65536
	for _, s := range shapes {
		rng := rand.New(rand.NewPCG(6, 6))
		values := s.generate(rng, rows, 0)
		var e Encoder
		c, _ := encode(b, &e, s.typ, values)
		run := func(name string, step func()) {
			b.Run(s.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					step()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
			})
		}
		v := vectorOf(s.typ, values)
		out := make([]int32, vector.BatchRows)
		f := NewFilter(types.NewDomain(s.typ, false, types.Range{Lo: values[rows/2]}))
		run("encode", func() { e.Encode(s.typ, v) })
		run("decode", func() {
			for from := 0; from < rows; from += vector.BatchRows {
				c.Decode(v, from, from+vector.BatchRows, nil)
			}
		})
		most := slices.DeleteFunc(slices.Clone(vector.All(vector.BatchRows)), func(int32) bool {
			return rng.IntN(10) == 0
		})
		run("decode most", func() {
			for from := 0; from < rows; from += vector.BatchRows {
				c.Decode(v, from, from+vector.BatchRows, most)
			}
		})
		run("select most", func() {
			for from := 0; from < rows; from += vector.BatchRows {
				c.Select(f, from, from+vector.BatchRows, most, out)
			}
		})
		point := NewFilter(types.NewDomain(s.typ, false, types.Point(values[rows/2])))
		run("find", func() {
			for from := 0; from < rows; from += vector.BatchRows {
				c.Select(point, from, from+vector.BatchRows, nil, out)
			}
		})
		run("select", func() {
			for from := 0; from < rows; from += vector.BatchRows {
				c.Select(f, from, from+vector.BatchRows, nil, out)
			}
		})
	}
}
