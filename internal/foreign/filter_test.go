package foreign_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
)

// sampleColumn has values, and literals to compare them with, at the edges where go-mysql-server and MySQL differ.
type sampleColumn struct {
	name     string
	t        sql.Type
	values   []any
	literals string
}

const (
	numberLiterals = "0, 1, -1, 5, 127, 128, -129, 1.251, 1.25, 4.5, 1e0, 1e30, '5', '5x', 9007199254740993, " +
		"9223372036854775807, 9223372036854775808, 18446744073709551615, -9223372036854775808, NULL"
	textLiterals = "'', 'a', 'A', 'a ', 'ss', 'ß', 'é', 'я', '😀', 'abcdefgh', x'ff', x'61', 0, 1, NULL, " +
		"'A' COLLATE utf8mb4_0900_ai_ci, 'red', 'blue'"
	timeLiterals = "'2026-01-31', '2026-01-31 12:00:00', '2026-01-31 12:00:00.5', '2026-02-01', 20260131, " +
		"DATE '2026-01-31', '9999-12-31', '0001-01-01', '12:00:00', 120000, NULL"
)

func sampleColumns() []sampleColumn {
	day := time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC)
	noon := day.Add(12 * time.Hour)
	times := []any{day, noon, noon.In(time.FixedZone("", 13*3600)), day.AddDate(0, 0, 1), gms.ZeroTime}
	texts := []any{"", "a", "A", "a ", "ab", "ss", "ß", "e", "é", "Я", "я", "😀", "\uffff", "1"}
	text := func(c sql.CollationID) sql.Type { return gms.MustCreateString(sqltypes.VarChar, 4, c) }
	return []sampleColumn{
		{"tiny", gms.Int8, []any{int8(-128), int8(0), int8(1), int8(4), int8(5), int8(127)}, numberLiterals},
		{"big", gms.Int64, []any{
			int64(math.MinInt64), int64(-1), int64(1 << 53), int64(1<<53 + 1), int64(math.MaxInt64),
		},
			numberLiterals},
		{"ubig", gms.Uint64, []any{uint64(0), uint64(1<<63 - 1), uint64(1 << 63), uint64(math.MaxUint64)},
			numberLiterals},
		{"money", gms.MustCreateColumnDecimalType(5, 2), []any{apd.New(125, -2), apd.New(126, -2), apd.New(-99999, -2)},
			numberLiterals},
		{"dbl", gms.Float64, []any{math.Copysign(0, -1), 1.0, 1.251, float64(1 << 53), 1e30}, numberLiterals},
		{"flt", gms.Float32, []any{float32(1.251), float32(1.25), float32(1e30)}, numberLiterals},
		{"bin", text(sql.Collation_utf8mb4_0900_bin), texts, textLiterals},
		{"ci", text(sql.Collation_utf8mb4_0900_ai_ci), texts, textLiterals},
		{"padded", text(sql.Collation_utf8mb4_bin), texts, textLiterals},
		{"fixed", gms.MustCreateString(sqltypes.Char, 4, sql.Collation_Default), texts, textLiterals},
		{"bytes", gms.MustCreateBinary(sqltypes.VarBinary, 4), []any{[]byte{}, []byte("a"), []byte("A"), []byte{0xff}},
			textLiterals},
		{"color", gms.MustCreateEnumType([]string{"red", "blue"}, sql.Collation_Default), []any{uint16(1), uint16(2)},
			textLiterals},
		{"d", gms.Date, times, timeLiterals},
		{"dt", gms.Datetime, times, timeLiterals},
		{"ts", gms.TimestampMaxPrecision, append(times, noon.Add(time.Second/2)), timeLiterals},
		{"clock", gms.Time, []any{gms.Timespan(-1), gms.Timespan(0), gms.Timespan(12 * 3600e6)}, timeLiterals},
	}
}

func oneOf[T any](rng *rand.Rand, list []T) T { return list[rng.IntN(len(list))] }

func sampleTable(rng *rand.Rand) smartTable {
	schema, rows := sql.Schema{{Name: "id", Type: gms.Int64}}, make([]sql.Row, 60)
	for i := range rows {
		rows[i] = sql.Row{i}
	}
	for _, c := range sampleColumns() {
		schema = append(schema, &sql.Column{Name: c.name, Type: c.t, Nullable: true})
		for i := range rows {
			rows[i] = append(rows[i], oneOf(rng, append(c.values, nil)))
		}
	}
	return tableOf("t", schema, rows...)
}

func randomCondition(rng *rand.Rand, columns []sampleColumn, depth int) string {
	if depth > 0 {
		form := oneOf(rng, []string{"(%s AND %s)", "(%s OR %s)", "NOT (%s AND %s)", "NOT (%s OR %s)"})
		return fmt.Sprintf(form, randomCondition(rng, columns, depth-1), randomCondition(rng, columns, rng.IntN(depth)))
	}
	c := oneOf(rng, columns)
	cond := c.name + oneOf(rng, []string{
		" = #", " <> #", " < #", " <= #", " > #", " >= #", " <=> #", " IN (#, #, #)", " NOT IN (#, #)",
		" BETWEEN # AND #", " IS NULL", " IS NOT NULL", " LIKE 'a%'",
	})
	for strings.Contains(cond, "#") {
		cond = strings.Replace(cond, "#", oneOf(rng, strings.Split(c.literals, ", ")), 1)
	}
	return cond
}

func TestATableThatAppliesItsFiltersDropsNoRightRow(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	table, columns := sampleTable(rng), sampleColumns()
	filtering := newDatabase(t.Context(), table)
	ignoring := newDatabase(t.Context(), table.plainTable)
	const queries = 3000
	narrowed := 0
	for range queries {
		query := "SELECT id FROM t WHERE " + randomCondition(rng, columns, rng.IntN(5)/2)
		want, err := ignoring.query(query)
		if err != nil {
			continue // such as a mix of collations
		}
		table.rows, table.filters = 0, nil
		got, err := filtering.query(query)
		if err != nil || got != want {
			t.Fatalf("%s, with the filters %s\n got %s, %v\nwant %s", query, table.filters, got, err, want)
		}
		if table.rows > 0 && table.rows < table.count {
			narrowed++
		}
	}
	if narrowed < queries/3 {
		t.Errorf("only %d of %d queries were narrowed by their filters", narrowed, queries)
	}
}

func TestFiltersKeepThePlainShapesThatTablesLookFor(t *testing.T) {
	table := sampleTable(rand.New(rand.NewPCG(2, 2)))
	d := newDatabase(t.Context(), table)
	for cond, want := range map[string]string{
		"5 = tiny":                      "[(t.tiny = 5)]",
		"tiny <> 5":                     "[(NOT((t.tiny = 5)))]",
		"tiny > 4.5":                    "[(t.tiny >= 5)]",
		"tiny < 1000":                   "[(NOT(t.tiny IS NULL))]",
		"tiny IN (1, 2, 7)":             "[(t.tiny IN (1, 2, 7))]",
		"tiny NOT IN (1, 2)":            "[(NOT((t.tiny IN (1, 2))))]",
		"tiny BETWEEN 1 AND 3":          "[(t.tiny >= 1) (t.tiny <= 3)]",
		"tiny = 1 OR ci IS NULL":        "[((t.tiny = 1) OR t.ci IS NULL)]",
		"money < 1.251":                 "[(t.money <= 1.25)]",
		"bin = 'a'":                     "[(t.bin = 'a')]",
		"dt < '2026-02-01'":             "[(t.dt < 2026-02-01 00:00:00 +0000 UTC)]",
		"ci = 'a' AND tiny = 1":         "[(t.tiny = 1)]",
		"ci = 'a' OR tiny = 1":          "[]",
		"color > 'blue' AND tiny < big": "[]",
	} {
		table.filters = nil
		_, err := d.query("SELECT id FROM t WHERE " + cond)
		if err != nil || len(table.filters) != 1 || table.filters[0] != want {
			t.Errorf("%s gives %s, %v; want %s", cond, table.filters, err, want)
		}
	}
}

// Ranges of text are handed down for this collation alone, on the ground that both sides order it by code point.
func TestTheDefaultCollationOfGMSOrdersByCodePoint(t *testing.T) {
	weight := sql.Collation_utf8mb4_0900_bin.Sorter()
	last := weight(0)
	for r := rune(1); r <= utf8.MaxRune; r++ {
		if !utf8.ValidRune(r) {
			continue
		}
		if weight(r) <= last {
			t.Fatalf("%U does not sort after the character before it", r)
		}
		last = weight(r)
	}
}
