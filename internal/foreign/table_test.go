package foreign_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/firndb/firn/internal/exec"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

func TestTablesWorkAnywhereInAQuery(t *testing.T) {
	cases := []struct{ query, want string }{
		{"SELECT COUNT(*) FROM big", "5000"},
		{"SELECT name, id FROM big WHERE id BETWEEN 699 AND 700", "n699|699 n700|700"},
		{"SELECT digit, SUM(id) FROM small GROUP BY digit ORDER BY 2 DESC LIMIT 2", "9|28 8|26"},
		{"SELECT b.name FROM big b JOIN small s ON b.id = s.id * 100 WHERE s.id > 17 ORDER BY 1", "n1800 n1900"},
		{"SELECT s.id, b.id FROM small s LEFT JOIN big b ON b.id = s.id AND b.id > 18 WHERE s.id > 17 ORDER BY 1",
			"18|NULL 19|19"},
		{"SELECT COUNT(*), COUNT(s.id) FROM big b LEFT JOIN small s ON b.id = s.id", "5000|20"},
		{"SELECT COUNT(*) FROM big a JOIN big b ON a.id = b.id + 1", "4999"},
		{"WITH c AS (SELECT * FROM big WHERE digit = 3) SELECT COUNT(*) FROM c x, c y WHERE x.id = y.id AND y.id < 30",
			"3"},
		{"SELECT (SELECT name FROM big b WHERE b.id > s.id ORDER BY b.id LIMIT 1) FROM small s WHERE id < 2", "n1 n2"},
		{"SELECT id FROM small s WHERE NOT EXISTS (SELECT 1 FROM big b WHERE b.id = s.id + 4982)", "18 19"},
		{"SELECT name FROM big WHERE id = (SELECT MAX(id) FROM small)", "n19"},
		{"SELECT COUNT(*), SUM(id) FROM (SELECT id FROM big UNION ALL SELECT id FROM big WHERE id > 4997 " +
			"UNION ALL SELECT id FROM big) u", "10002|25004997"},
		{"SELECT digit FROM big WHERE id < 2 UNION SELECT digit FROM small WHERE id > 18", "0 1 9"},
		{"WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT id FROM r JOIN small ON id = 2 * n) SELECT n FROM r",
			"1 2 4 8 16"},
	}
	modes := []plan.Settings{{}, {CTE: plan.CTEInline}, {CTE: plan.CTEMaterialize}, {Disabled: []string{"all"}}}
	for _, settings := range modes {
		big, small := numbers("big", 5000), numbers("small", 20)
		small.observed = big.observed
		for _, tables := range [][]sql.Table{{big, small}, {big.plainTable, small.plainTable}} {
			d := newDatabase(t.Context(), tables...)
			d.settings = settings
			for _, c := range cases {
				d.expect(t, c.query, c.want)
				if big.open != 0 || big.overlaps.Load() {
					t.Fatalf("%s: %d iterators are open; calls overlapped: %v", c.query, big.open, big.overlaps.Load())
				}
			}
		}
	}
}

func TestEachRunHandsDownItsOwnValues(t *testing.T) {
	big := numbers("big", 5000)
	d := newDatabase(t.Context(), big, numbers("small", 20))
	q, err := d.compile("SELECT name FROM big WHERE id = ? AND id + id > LENGTH(name)")
	if err != nil {
		t.Fatal(err)
	}
	const offered = "ExternalScan big (id, name); is offered id = ?"
	if text := strings.Join(plan.Explain(q), "\n"); !strings.Contains(text, offered) {
		t.Errorf("EXPLAIN gives\n%s", text)
	}
	for i, id := range []int64{7, 4000} {
		got, err := d.run(q, types.IntValue(id))
		if err != nil || got != fmt.Sprint("n", id) || big.rows != i+1 {
			t.Errorf("id %d: %q, %v, from %d rows", id, got, err, big.rows)
		}
		scan := d.profile[len(d.profile)-1]
		if !strings.HasSuffix(scan.Detail, fmt.Sprintf("; took (big.id = %d)", id)) || scan.RowsScanned != 1 {
			t.Errorf("the profile has %+v", scan)
		}
	}
	if !slices.Equal(big.projected, []string{"id", "name"}) {
		t.Errorf("the table was asked for %q", big.projected)
	}
	big.filters = nil
	d.expect(t, "SELECT COUNT(*) FROM big WHERE id < (SELECT MAX(id) FROM small)", "19")
	d.expect(t, "SELECT (SELECT id FROM big b WHERE b.id > s.id LIMIT 1) FROM small s WHERE id IN (3, 8)", "4 9")
	if want := []string{"[(big.id <= 18)]", "[(big.id >= 4)]", "[(big.id >= 9)]"}; !slices.Equal(big.filters, want) {
		t.Errorf("a step's and an outer row's values gave %q, want %q", big.filters, want)
	}
}

func TestRowCountsChooseTheSideThatIsHashed(t *testing.T) {
	d := newDatabase(t.Context(), numbers("endless", math.MaxInt), numbers("small", 20))
	for _, from := range []string{"endless e JOIN small s", "small s JOIN endless e"} {
		d.expect(t, "SELECT e.id FROM "+from+" ON e.id = s.id + 5 LIMIT 2", "5 6")
	}
}

func TestLimitStopsTheTableEarly(t *testing.T) {
	for _, limit := range []int{0, 1, 10, 3000} {
		table := numbers("endless", math.MaxInt)
		d := newDatabase(t.Context(), table)
		d.expect(t, fmt.Sprintf("SELECT COUNT(*) FROM (SELECT id FROM endless LIMIT %d) l", limit), fmt.Sprint(limit))
		if table.rows > max(2*limit-1, 0) || table.open != 0 {
			t.Errorf("LIMIT %d read %d rows, and left %d iterators open", limit, table.rows, table.open)
		}
	}
}

func TestDistinctUnderALimitStopsTheTableEarly(t *testing.T) {
	table := numbers("big", 5000)
	newDatabase(t.Context(), table).expect(t, "SELECT DISTINCT digit FROM big LIMIT 3", "0 1 2")
	if table.rows != 3 || table.open != 0 {
		t.Errorf("it read %d rows, and left %d iterators open", table.rows, table.open)
	}
}

func TestClosingEarlyClosesTheIterators(t *testing.T) {
	table := numbers("endless", math.MaxInt)
	d := newDatabase(t.Context(), table)
	for _, query := range []string{"SELECT id FROM endless",
		"SELECT id FROM endless UNION ALL SELECT id FROM endless"} {
		q, err := d.compile(query)
		if err != nil {
			t.Fatal(err)
		}
		result, err := d.start(q)
		if err != nil {
			t.Fatal(err)
		}
		b, err := result.Next()
		result.Close()
		if b == nil || err != nil || table.open != 0 {
			t.Errorf("%s: %v, and %d iterators are open", query, err, table.open)
		}
	}
}

func TestCancellingStopsAtTheNextRow(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	table := numbers("endless", math.MaxInt)
	table.before = func(string) error {
		if table.rows == 5000 {
			cancel()
		}
		return nil
	}
	_, err := newDatabase(ctx, table).query("SELECT COUNT(*) FROM endless")
	if !errors.Is(err, context.Canceled) || table.rows != 5001 || table.open != 0 {
		t.Errorf("%v after %d rows, with %d iterators open", err, table.rows, table.open)
	}
}

func TestLongRowsHeedTheMemoryLimit(t *testing.T) {
	table := tableOf("texts", sql.Schema{{Name: "body", Type: gms.LongText}})
	body := strings.Repeat("x", 100<<10)
	table.count = 5000
	table.row = func(int) sql.Row { return sql.Row{body} }
	d := newDatabase(t.Context(), table)
	d.memory = exec.NewMemory(2 << 20)
	for range 5 { // a run that kept its memory would starve the next
		d.expect(t, "SELECT SUM(LENGTH(body)) FROM (SELECT body FROM texts LIMIT 500) l", "51200000")
		body += strings.Repeat("x", 1<<20)
		d.expect(t, "SELECT LENGTH(body) FROM texts LIMIT 1", "1150976")
		body = body[:100<<10]
	}
	body = strings.Repeat("x", 3<<20)
	err := d.failure(t, "SELECT LENGTH(body) FROM texts", "memory_limit", "'texts'")
	if !sqlerr.ErrOutOfMemory.Is(err) || table.open != 0 {
		t.Errorf("%v, with %d iterators open", err, table.open)
	}
}

func TestAFaultInAnyMethodIsAnErrorThatNamesTheTable(t *testing.T) {
	fallible := []string{
		"RowCount", "WithProjections", "Partitions", "PartitionIter.Next", "PartitionIter.Close", "PartitionRows",
		"RowIter.Next", "RowIter.Close",
	}
	errBroken := errors.New("broken")
	for _, query := range []string{"SELECT SUM(id) FROM mine WHERE id > 1",
		"SELECT id FROM mine WHERE id > 1 LIMIT 1"} {
		for _, broken := range append(fallible, "Schema", "HandledFilters", "WithFilters") {
			table := numbers("mine", 1000)
			d := newDatabase(t.Context(), table)
			table.before = func(method string) error {
				if method == broken {
					panic(method)
				}
				return nil
			}
			d.expectError(t, query, "table 'mine' panicked: "+broken)
			if slices.Contains(fallible, broken) {
				table.before = func(method string) error { return map[string]error{broken: errBroken}[method] }
				if err := d.failure(t, query, "table 'mine'"); !errors.Is(err, errBroken) {
					t.Errorf("%s: %v has lost its cause", broken, err)
				}
			}
			if table.open != 0 {
				t.Errorf("%s: %d iterators are open", broken, table.open)
			}
		}
	}
}

func TestAnErrorThatWrapsEOFIsNotTheEnd(t *testing.T) {
	errCut := fmt.Errorf("reading the feed: %w", io.EOF)
	for _, broken := range []string{"PartitionIter.Next", "RowIter.Next"} {
		table := numbers("mine", 10)
		table.before = func(method string) error { return map[string]error{broken: errCut}[method] }
		newDatabase(t.Context(), table).expectError(t, "SELECT SUM(id) FROM mine", "table 'mine'", "reading the feed")
	}
}

func TestAnErrorKeepsItsNumber(t *testing.T) {
	table := numbers("mine", 1)
	table.before = func(string) error { return mysql.NewSQLError(int(sqlerr.ErrOnRead), "", "no disk") }
	err := newDatabase(t.Context(), table).failure(t, "SELECT 1 FROM mine", "no disk")
	if !sqlerr.ErrOnRead.Is(err) {
		t.Error(err)
	}
}

func TestATableThatNeedsItsOwnSessionIsExplained(t *testing.T) {
	type ownSession struct{ sql.Session }
	table := numbers("mine", 1)
	d := newDatabase(t.Context(), table)
	table.before = func(string) error { return d.ctx.Session.(*ownSession).ValidateSession(d.ctx) }
	d.expectError(t, "SELECT 1 FROM mine", "a session of its own type", "NewLocalTable")
}

func TestValuesAreConverted(t *testing.T) {
	noon := time.Date(2026, 1, 31, 12, 0, 0, 0, time.FixedZone("", 3600))
	color := gms.MustCreateEnumType([]string{"red", "blue"}, sql.Collation_Default)
	money := gms.MustCreateColumnDecimalType(5, 2)
	for _, c := range []struct {
		t           sql.Type
		value       any
		want, fault string
	}{
		{t: gms.Int32, value: int64(-5), want: "-5"},
		{t: gms.Boolean, value: true, want: "1"},
		{t: gms.Uint64, value: uint64(math.MaxUint64), want: "18446744073709551615"},
		{t: gms.Float64, value: 3, want: "3"},
		{t: money, value: apd.New(15, -1), want: "1.50"},
		{t: gms.Text, value: "Δέλτα", want: "Δέλτα"},
		{t: gms.Blob, value: []byte{0xff}, want: "\xff"},
		{t: gms.Date, value: noon, want: "2026-01-31"},
		{t: gms.Datetime, value: noon, want: "2026-01-31 11:00:00"},
		{t: gms.Datetime, value: gms.ZeroTime, want: "0000-00-00 00:00:00"},
		{t: gms.Timestamp, value: noon.AddDate(100, 0, 0), want: "2126-01-31 11:00:00"},
		{t: gms.Time, value: gms.Timespan(-1), want: "-00:00:00.000001"},
		{t: gms.Year, value: int16(2026), want: "2026"},
		{t: gms.MustCreateBitType(8), value: uint64('A'), want: "A"},
		{t: color, value: uint16(2), want: "blue"},
		{t: color, value: "red", want: "red"},
		{t: gms.JSON, value: gms.MustJSON(`{"a":[1]}`), want: `{"a": [1]}`},

		{t: gms.Int32, value: "5", fault: "a Go string is no INT"},
		{t: gms.Int32, value: 1.5, fault: "a Go float64 is no INT"},
		{t: gms.Text, value: struct{}{}, fault: "a Go struct {} is no TEXT"},
		{t: gms.Date, value: 20260131, fault: "a Go int is no DATE"},
		{t: gms.Int8, value: 128, fault: "Out of range"},
		{t: gms.Uint64, value: -1, fault: "Out of range"},
		{t: money, value: apd.New(1000, 0), fault: "Out of range"},
		{t: money, value: &apd.Decimal{Form: apd.NaN}, fault: "NaN"},
		{t: gms.Float64, value: math.Inf(1), fault: "Inf"},
		{t: gms.Text, value: "\xff", fault: "Incorrect string value"},
		{t: color, value: uint16(3), fault: "truncated"},
		{t: gms.JSON, value: "{", fault: "Invalid JSON"},
		{t: gms.JSON, value: make(chan int), fault: "a Go chan int is no JSON"},
		{t: gms.Int32, value: nil, fault: "not Nullable"},
	} {
		d := newDatabase(t.Context(), tableOf("mine", sql.Schema{{Name: "v", Type: c.t}}, sql.Row{c.value}))
		if c.fault == "" {
			d.expect(t, "SELECT v FROM mine", c.want)
		} else {
			d.expectError(t, "SELECT v FROM mine", c.fault, "table 'mine'", "'v'", "row 1")
		}
	}
}

func TestTimestampsFollowTheSessionsZoneAndFiltersStayInUTC(t *testing.T) {
	noon := time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)
	table := tableOf("mine", sql.Schema{{Name: "ts", Type: gms.Timestamp}}, sql.Row{noon}, sql.Row{noon.Add(time.Hour)})
	d := newDatabase(t.Context(), table)
	anHourAhead := &expr.Function{
		Name:  "in_time_zone",
		Trend: func([]*expr.Expr, int) int { return 1 },
		Row: func(_ *expr.Env, args []types.Value) (types.Value, error) {
			return types.IntValue(args[0].Int() + types.Hour), nil
		},
	}
	d.stored = func(column *expr.Expr) *expr.Expr { return expr.NewCall(anHourAhead, column.Type, column) }
	d.expect(t, "SELECT ts FROM mine WHERE ts = '2026-01-31 13:00:00'", "2026-01-31 13:00:00")
	if want := "[(mine.ts = 2026-01-31 12:00:00 +0000 UTC)]"; table.filters[0] != want {
		t.Errorf("the table got %s, want %s", table.filters[0], want)
	}
}

func TestAShortRowFailsOnlyWhereItIsReached(t *testing.T) {
	schema := sql.Schema{{Name: "a", Type: gms.Int64}, {Name: "b", Type: gms.Int64}}
	d := newDatabase(t.Context(), tableOf("mine", schema, sql.Row{1, 2}, sql.Row{3, 4}, sql.Row{5}).plainTable)
	d.expect(t, "SELECT b FROM mine LIMIT 2", "2 4")
	d.expectError(t, "SELECT b FROM mine", "table 'mine'", "Row 3 has 1 values, but the schema has 2 columns")
}

func TestABadSchemaIsRefused(t *testing.T) {
	for fault, schema := range map[string]sql.Schema{
		"at least 1 column":     {},
		"'a' has no type":       {{Name: "a"}},
		"Duplicate column name": {{Name: "a", Type: gms.Int64}, {Name: "A", Type: gms.Int64}},
	} {
		newDatabase(t.Context(), tableOf("mine", schema)).expectError(t, "SELECT 1 FROM mine", "table 'mine'", fault)
	}
}
