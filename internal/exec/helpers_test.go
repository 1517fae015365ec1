package exec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

type row = []types.Value

// keyKind makes the values of a key column. Each kind leads the operators down another of their paths.
type keyKind struct {
	name  string
	t     types.Type
	coded bool // its vectors have a dictionary
	// value returns the n-th different value, perhaps in one of several spellings that are equal.
	value func(rng *rand.Rand, n int) types.Value
}

var (
	denseInts = keyKind{name: "dense integers", t: types.BigInt, value: func(_ *rand.Rand, n int) types.Value {
		return types.IntValue(int64(n - 5))
	}}
	plainText = keyKind{name: "text", t: types.LongText, value: word}

	keyKinds = []keyKind{
		denseInts,
		{name: "scattered integers", t: types.BigInt, value: func(_ *rand.Rand, n int) types.Value {
			if edges := []int64{math.MinInt64, math.MaxInt64, math.MinInt64 + 1, 0}; n < len(edges) {
				return types.IntValue(edges[n])
			}
			return types.IntValue(int64(n) * 0x2545F4914F6CDD1D)
		}},
		{name: "wide decimals", t: types.DecimalOf(40, 0), value: func(_ *rand.Rand, n int) types.Value {
			w, _ := types.WideOf(int64(n - 7)).Mul(types.WidePow10(17)) // narrow near zero, and wide further out
			return types.WideValue(w)
		}},
		{name: "floats", t: types.Double, value: func(rng *rand.Rand, n int) types.Value {
			if n == 3 {
				return types.FloatValue(math.Copysign(0, rng.NormFloat64()))
			}
			return types.FloatValue(float64(n-3) / 7)
		}},
		plainText,
		{name: "coded text", t: types.LongText, coded: true, value: word},
	}
)

// word spells n in letters of several scripts, in upper or lower case.
func word(rng *rand.Rand, n int) types.Value {
	letters := []rune("azжяδω中語")
	var text []rune
	for ; n > 0; n = (n - 1) / len(letters) {
		text = append(text, letters[(n-1)%len(letters)])
	}
	if rng.IntN(2) == 0 {
		return types.StringValue(strings.ToUpper(string(text)))
	}
	return types.StringValue(string(text))
}

// random returns one of so many different values, or now and then NULL.
func (k keyKind) random(rng *rand.Rand, distinct int) types.Value {
	if rng.IntN(20) == 0 {
		return types.Value{}
	}
	return k.value(rng, rng.IntN(distinct))
}

// canonical returns one Value for all that are equal, so that a Go map can stand for a hash table.
func canonical(v types.Value) types.Value {
	switch {
	case v.Class() == types.Bytes:
		return types.StringValue(strings.ToLower(v.Str()))
	case v.Class() == types.Float && v.Float() == 0:
		return types.FloatValue(0)
	}
	return v
}

func (k keyKind) vector(rows []row, column int) *vector.Vector {
	v := vector.New(k.t)
	for _, r := range rows {
		v.Append(r[column])
	}
	if !k.coded || len(rows) == 0 {
		return v
	}
	coded := &vector.Vector{Form: vector.Codes, Dict: &vector.Dict{}, Nulls: v.Nulls}
	codes := map[string]uint32{}
	for _, s := range v.Strs {
		if _, known := codes[s]; !known {
			codes[s] = uint32(len(codes))
			coded.Dict.Strs = append(coded.Dict.Strs, s)
		}
		coded.Codes = append(coded.Codes, codes[s])
	}
	return coded
}

// The columns of a table.
const (
	colID     = iota // the row's number
	colKey           // of the table's kind
	colAmount        // from -50 to 49, or NULL
)

type table struct {
	kind keyKind
	rows []row
}

func newTable(rng *rand.Rand, kind keyKind, rows, distinct int) table {
	t := table{kind: kind, rows: make([]row, rows)}
	for i := range t.rows {
		amount := types.IntValue(rng.Int64N(100) - 50)
		if rng.IntN(10) == 0 {
			amount = types.Value{}
		}
		t.rows[i] = row{types.IntValue(int64(i)), kind.random(rng, distinct), amount}
	}
	return t
}

func (t table) scan(q *plan.Query) *plan.ForeignScan {
	batch := &vector.Batch{Len: len(t.rows)}
	scan := &plan.ForeignScan{Table: &plan.Foreign{
		Read: func(*sql.Context, []types.Value) (*vector.Batch, error) { return batch, nil },
	}}
	for column, kind := range []keyKind{denseInts, t.kind, denseInts} {
		batch.Cols = append(batch.Cols, kind.vector(t.rows, column))
		scan.Cols = append(scan.Cols, q.NewColumn(fmt.Sprint("c", column), kind.t))
	}
	return scan
}

// mode is a way to run a plan that must not change its rows.
type mode struct {
	name    string
	threads int
	limit   int64 // of memory, or 0
}

var (
	oneWorker   = mode{name: "one worker", threads: 1}
	fourWorkers = mode{name: "four workers", threads: 4}
	spilling    = mode{name: "spilling", threads: 4, limit: 200 << 10}

	modes = []mode{oneWorker, fourWorkers, spilling}
)

// parallelRows is enough rows for several workers to share.
const parallelRows = morselRows/2 + 1000

// run returns some columns of root's rows, and whether an operator spilled.
func (m mode) run(t *testing.T, q *plan.Query, root plan.Node, columns ...*expr.Expr) (rows []row, spilled bool) {
	t.Helper()
	q.Root, q.Results = root, columns
	q.Finish()
	env := Env{Ctx: sql.NewContext(t.Context()), Threads: m.threads}
	if m.limit > 0 {
		env.Memory, env.TempDir = NewMemory(m.limit), t.TempDir()
	}
	result, err := Start(q, env)
	if err != nil {
		t.Fatalf("%s: %v", m.name, err)
	}
	for {
		b, err := result.Next()
		if err != nil {
			t.Fatalf("%s: %v", m.name, err)
		}
		if b == nil {
			break
		}
		for i := range b.Len {
			r := make(row, len(columns))
			for c := range r {
				r[c] = b.Cols[c].Value(i)
			}
			rows = append(rows, r)
		}
	}
	if env.Memory != nil && env.Memory.used.Load() != 0 {
		t.Errorf("%s: the run still holds %d bytes", m.name, env.Memory.used.Load())
	}
	return rows, slices.ContainsFunc(result.Profile(), func(o plan.Measured) bool { return o.BytesSpilled > 0 })
}

func expectRows(t *testing.T, what string, got, want []row) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d rows, want %d", what, len(got), len(want))
	}
	for i := range got {
		if !slices.Equal(got[i], want[i]) {
			t.Fatalf("%s: row %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

// byIntegers sorts rows by their first columns, which are integers, for comparing rows that have no order.
func byIntegers(rows []row, columns int) []row {
	slices.SortFunc(rows, func(a, b row) int {
		return slices.CompareFunc(a[:columns], b[:columns], func(x, y types.Value) int {
			return types.Compare(types.BigInt, x, y)
		})
	})
	return rows
}

func eachKind(t *testing.T, test func(t *testing.T, rng *rand.Rand, kind keyKind)) {
	for i, kind := range keyKinds {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			test(t, rand.New(rand.NewPCG(uint64(i), 1)), kind)
		})
	}
}
