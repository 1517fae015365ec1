package partitions

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	gms "github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
)

// typedValues is values of one type, at the edges where go-mysql-server and MySQL differ. They serve as a column's
// values and as literals. Only those of one family are compared with each other.
type typedValues struct {
	name, family string
	t            sql.Type
	values       []any
}

var sampleDay = time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC)

func samples() []typedValues {
	texts := []any{"", "a", "A", "a ", "ss", "ß", "é", "Я", "я", "😀"}
	text := func(c sql.CollationID) sql.Type { return gms.MustCreateString(sqltypes.VarChar, 20, c) }
	return []typedValues{
		{"tiny", "number", gms.Int8, []any{int8(-128), int8(-1), int8(0), int8(1), int8(2), int8(127)}},
		{"big", "number", gms.Int64, []any{
			int64(math.MinInt64), int64(1), int64(1 << 53), int64(1<<53 + 1), int64(1<<63 - 1),
		}},
		{"ubig", "number", gms.Uint64, []any{uint64(0), uint64(1<<53 + 1), uint64(1 << 63), uint64(math.MaxUint64)}},
		{"money", "number", gms.MustCreateColumnDecimalType(5, 2), []any{apd.New(100, -2), apd.New(125, -2)}},
		{"fine", "number", gms.MustCreateColumnDecimalType(9, 3), []any{apd.New(1250, -3), apd.New(1251, -3)}},
		{"dbl", "number", gms.Float64, []any{0.0, 1.0, 1.25, float64(1 << 53)}},
		{"bin", "text", text(sql.Collation_utf8mb4_0900_bin), texts},
		{"ci", "text", text(sql.Collation_utf8mb4_0900_ai_ci), texts},
		{"padded", "text", text(sql.Collation_utf8mb4_bin), texts},
		{"bytes", "text", gms.Blob, []any{[]byte("a"), []byte("A"), []byte{0xff}}},
		{"day", "time", gms.Date, []any{sampleDay, sampleDay.AddDate(0, 0, 1)}},
		{"at", "time", gms.Datetime, []any{sampleDay, sampleDay.Add(time.Hour), sampleDay.AddDate(0, 0, 1)}},
		{"fraction", "time", gms.DatetimeMaxPrecision, []any{sampleDay, sampleDay.Add(time.Millisecond)}},
		{"spelled", "time", gms.Text, []any{"2026-01-31", "2026-01-31 01:00:00", "2026-1-31", "2026-02-01"}},
	}
}

func oneOf[T any](rng *rand.Rand, list []T) T { return list[rng.IntN(len(list))] }

func randomFilter(rng *rand.Rand, all []typedValues, depth int) sql.Expression {
	if depth > 0 {
		a := randomFilter(rng, all, depth-1)
		b := randomFilter(rng, all, depth-1)
		return oneOf(rng, []sql.Expression{expression.NewAnd(a, b), expression.NewOr(a, b), expression.NewNot(a)})
	}
	position := rng.IntN(len(all))
	column := all[position]
	literal := func() sql.Expression {
		of := oneOf(rng, all)
		for of.family != column.family {
			of = oneOf(rng, all)
		}
		return expression.NewLiteral(oneOf(rng, append(of.values, nil)), of.t)
	}
	field := expression.NewGetField(position, column.t, strings.ToUpper(column.name), true)
	a, b := sql.Expression(field), literal()
	if rng.IntN(3) == 0 {
		a, b = b, a
	}
	return oneOf(rng, []sql.Expression{
		expression.NewEquals(a, b), expression.NewLessThan(a, b), expression.NewLessThanOrEqual(a, b),
		expression.NewGreaterThan(a, b), expression.NewGreaterThanOrEqual(a, b), expression.NewIsNull(a),
		expression.NewNullSafeEquals(a, b), expression.NewBetween(a, b, literal()),
		expression.NewInTuple(a, expression.NewTuple(b, literal())),
	})
}

func sampleSet(t *testing.T, rng *rand.Rand, partitionRows int) (*Set, []sql.Row) {
	var schema sql.Schema
	rows := make([]sql.Row, 48)
	for _, c := range samples() {
		schema = append(schema, &sql.Column{Name: c.name, Type: c.t, Nullable: true})
		for i := range rows {
			rows[i] = append(rows[i], oneOf(rng, append(c.values, nil)))
		}
	}
	set, err := FromRows(schema, rows, partitionRows)
	if err != nil {
		t.Fatal(err)
	}
	return set, rows
}

func TestSurvivorsHoldEveryRowThatGMSFinds(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	ctx := sql.NewEmptyContext()
	all := samples()
	const filters = 4000
	for _, size := range []int{1, 3} {
		set, rows := sampleSet(t, rng, size)
		pruned := 0
		for range filters {
			filter := randomFilter(rng, all, rng.IntN(3))
			survivors := set.Survivors(filter)
			if len(survivors) < set.Len() {
				pruned++
			}
			for i, row := range rows {
				if slices.Contains(survivors, i/size) {
					continue
				}
				if result, _ := sql.EvaluateCondition(ctx, filter, row); sql.IsTrue(result) {
					t.Fatalf("%s excludes the partition of %v", sql.DebugString(ctx, filter), row)
				}
			}
		}
		if pruned < filters/4 {
			t.Errorf("only %d of %d filters pruned", pruned, filters)
		}
	}
}

// The analyzer turns an IN into a HashInTuple after the table has seen it, and that compares by rules of its own.
func TestSurvivorsHoldEveryRowThatAHashedListFinds(t *testing.T) {
	ctx := sql.NewEmptyContext()
	set, rows := sampleSet(t, rand.New(rand.NewPCG(8, 8)), 1)
	integers := samples()[:3]
	literals := []sql.Expression{
		expression.NewLiteral(uint8(200), gms.Uint8), expression.NewLiteral(uint64(1<<53), gms.Uint64),
		expression.NewLiteral(uint64(math.MaxUint64-1), gms.Uint64),
	}
	for _, c := range integers {
		for _, v := range c.values {
			literals = append(literals, expression.NewLiteral(v, c.t))
		}
	}
	for position, c := range integers {
		field := expression.NewGetField(position, c.t, c.name, true)
		for pair := range len(literals) * len(literals) {
			list := expression.NewTuple(literals[pair/len(literals)], literals[pair%len(literals)])
			hashed, err := expression.NewHashInTuple(ctx, field, list)
			if err != nil {
				t.Fatal(err)
			}
			survivors := set.Survivors(expression.NewInTuple(field, list))
			for i, row := range rows {
				result, _ := sql.EvaluateCondition(ctx, hashed, row)
				if sql.IsTrue(result) && !slices.Contains(survivors, i) {
					t.Fatalf("%s excludes the partition of %v", hashed, row[position])
				}
			}
		}
	}
}

func TestRowsComeBackAsTheyWentIn(t *testing.T) {
	set, want := sampleSet(t, rand.New(rand.NewPCG(9, 9)), 5)
	var got []sql.Row
	for i := range set.Len() {
		rows, err := set.ReadRows(i)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, rows...)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestFromRowsRefusesWhatItCannotHold(t *testing.T) {
	schema := sql.Schema{{Name: "n", Type: gms.Int8}}
	for _, c := range []struct {
		schema sql.Schema
		row    sql.Row
		size   int
		fault  string
	}{
		{schema, sql.Row{1}, 0, "from 1 to"},
		{nil, sql.Row{}, 1, "no columns"},
		{sql.Schema{{Name: "n"}}, sql.Row{1}, 1, "no type"},
		{schema, sql.Row{}, 1, "row 2 has 0 values"},
		{schema, sql.Row{nil}, 1, "NULL at row 2"},
		{schema, sql.Row{"1"}, 1, "at row 2: a Go string"},
		{schema, sql.Row{300}, 1, "Out of range value for column 'n' at row 2"},
	} {
		_, err := FromRows(c.schema, []sql.Row{{0}, c.row}, c.size)
		if err == nil || !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%v: got %v, want %q", c.row, err, c.fault)
		}
	}
}
