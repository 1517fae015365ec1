package firn_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// mainCaseTables makes t1 and t_big, which count from 0 in order, and orders, whose dates are in order too.
func mainCaseTables(t *testing.T, keys string) *session {
	s := connect(t, ":memory:?parseTime=false&"+keys)
	s.exec("CREATE OR REPLACE TABLE t1 (c1 INT) AS SELECT seq4() FROM TABLE(GENERATOR(ROWCOUNT => 1000000))",
		"CREATE OR REPLACE TABLE t_big (c1 INT) AS SELECT seq4() FROM TABLE(GENERATOR(ROWCOUNT => 4000000))",
		`CREATE OR REPLACE TABLE orders (o_orderkey INT, o_orderdate DATE) AS
			SELECT seq4(), DATE '1992-01-01' + INTERVAL seq4() DIV 50 DAY FROM TABLE(GENERATOR(ROWCOUNT => 400000))`,
		`CREATE OR REPLACE TABLE shuffled (o_orderkey INT, o_orderdate DATE) AS
			SELECT seq4(), DATE '1992-01-01' + INTERVAL seq4() * 7919 % 400 DAY
			FROM TABLE(GENERATOR(ROWCOUNT => 400000))`,
		"CREATE TABLE few (c1 INT)", "INSERT INTO few VALUES (7), (1500000), (3999999)")
	return s
}

func numbers(from, to int) (lines []string) {
	for n := from; n < to; n++ {
		lines = append(lines, fmt.Sprint(n))
	}
	return lines
}

// TestMainCases checks the answer, the plan and the partitions read for the main cases of docs/optimizer.md.
func TestMainCases(t *testing.T) {
	const (
		join  = " SELECT * FROM cte1 JOIN cte2 USING (c1)"
		count = " SELECT COUNT(*) FROM cte1 RIGHT JOIN cte2 USING (c1)"
		twice = "WITH cte0 AS (SELECT c1 FROM t1), cte1 AS (SELECT c1 FROM cte0 WHERE c1 > 10000), cte2 AS " +
			"(SELECT c1 FROM cte0 WHERE c1 < 100000)"
		direct  = "WITH cte1 AS (SELECT c1 FROM t_big WHERE c1 < 5), cte2 AS (SELECT c1 FROM t_big WHERE c1 < 2000000)"
		through = "WITH cte0 AS (SELECT c1 FROM t_big), cte1 AS (SELECT c1 FROM cte0 WHERE c1 < 5), cte2 AS (SELECT " +
			"c1 FROM cte0 WHERE c1 < 2000000)"

		scan      = "Filter(TableScan)"
		twoScans  = "Join(JoinFilter(" + scan + ") " + scan + ")"
		oneShared = "Join(JoinFilter(Filter(WithReference(WithClause(" + scan + ")))) Filter(WithReference))"
		outer     = "Aggregate(Join(" + scan + " " + scan + "))"
	)
	middle := numbers(10001, 100000)
	cases := []struct {
		name, cte, query, shape string
		want                    []string
		read                    int
	}{
		{"Inlined CTE", "auto",
			"WITH cte1 AS (SELECT c1 FROM t1 WHERE c1 > 10000), cte2 AS (SELECT c1 FROM cte1) SELECT * FROM cte2 " +
				"WHERE c1 < 100000", scan, middle, 2},
		{"Carried bounds", "auto",
			"WITH cte1 AS (SELECT c1 FROM t1 WHERE c1 > 10000), cte2 AS (SELECT c1 FROM t1 WHERE c1 < 100000)" + join,
			twoScans, middle, 4},
		{"Sunk filters", "materialize", twice + join, oneShared, middle, 2},
		{"Sunk filters, inlined", "inline", twice + join, twoScans, middle, 4},
		{"Sunk filters, with aggregates", "materialize", `WITH cte0 AS (SELECT c1 % 2 AS k, c1 FROM t1)
			SELECT * FROM (SELECT k, MIN(c1) FROM cte0 GROUP BY k) a
			JOIN (SELECT k, MAX(c1) FROM cte0 GROUP BY k) b USING (k)`,
			"Join(JoinFilter(WithReference(WithClause(Aggregate(TableScan)))) WithReference)",
			[]string{"0|0|999998", "1|1|999999"}, 16},
		{"Shared aggregate", "auto",
			"WITH cte0 AS (SELECT c1 % 2 AS k, SUM(c1) AS total FROM t1 GROUP BY 1) SELECT a.total - b.total FROM " +
				"cte0 a JOIN cte0 b ON a.k > b.k",
			"Join(WithReference(WithClause(Aggregate(TableScan))) WithReference)", []string{"500000"}, 16},
		{"Metadata constant", "auto",
			"WITH cte1 AS (SELECT MAX(c1) AS c1 FROM t1) SELECT * FROM t1 WHERE c1 = (SELECT c1 FROM cte1)",
			scan, []string{"999999"}, 1},
		{"Metadata constant, as a subquery", "auto", "SELECT * FROM t1 WHERE c1 = (SELECT MAX(c1) FROM t1)", scan,
			[]string{"999999"}, 1},
		{"Computed constant", "auto",
			"WITH cte1 AS (SELECT c1 FROM t1 ORDER BY RANDOM() LIMIT 1) SELECT c1 - c1 FROM t1 WHERE c1 = (SELECT " +
				"c1 FROM cte1)",
			"SortWithLimit(TableScan); " + scan, []string{"0"}, 16 + 1},
		{"Computed constant, as a subquery", "auto",
			"SELECT c1 - c1 FROM t1 WHERE c1 = (SELECT c1 FROM t1 ORDER BY RANDOM() LIMIT 1)",
			"SortWithLimit(TableScan); " + scan, []string{"0"}, 16 + 1},
		{"Narrow join", "auto", direct + join, twoScans, numbers(0, 5), 2},
		{"Sparse join", "auto", "SELECT * FROM t_big JOIN few USING (c1)", "Join(JoinFilter(TableScan) TableScan)",
			[]string{"7", "1500000", "3999999"}, 3 + 1},
		{"Shared join", "materialize", through + join, oneShared, numbers(0, 5), 1},
		{"Shared join, inlined", "inline", through + join, twoScans, numbers(0, 5), 2},
		{"Outer join", "auto", direct + count, outer, []string{"2000000"}, 2},
		{"Outer join, shared", "auto", through + count, outer, []string{"2000000"}, 2},
		{"Limit", "auto", "SELECT * FROM t_big LIMIT 100", "Limit(TableScan)", numbers(0, 100), 1},
		{"Top-K", "auto", "SELECT o_orderkey FROM orders ORDER BY o_orderdate LIMIT 100", "SortWithLimit(TableScan)",
			numbers(0, 100), 1},
		{"Top-K, out of order", "auto", "SELECT o_orderdate FROM shuffled ORDER BY o_orderdate LIMIT 100",
			"SortWithLimit(TableScan)",
			slices.Repeat([]string{"1992-01-01"}, 100), 1},
	}
	for _, threads := range []int{1, 8} {
		s := mainCaseTables(t, fmt.Sprint("threads=", threads))
		for _, c := range cases {
			t.Run(fmt.Sprintf("%s on %d threads", c.name, threads), func(t *testing.T) {
				s := s.in(t)
				s.exec("SET firn_cte = '" + c.cte + "'")
				s.expect(c.query, c.want...)
				if p := s.profile(); p.shape() != c.shape || p.partitionsRead() != c.read {
					t.Errorf("read %d partitions by %s\nwant %d by %s", p.partitionsRead(), p.shape(), c.read, c.shape)
				}
			})
		}
	}
}

func TestExplainGivesReasons(t *testing.T) {
	s := mainCaseTables(t, "")
	const twice = "WITH c AS %s (SELECT c1 FROM t1) SELECT %s COUNT(*) FROM c a JOIN c b USING (c1)"
	for query, want := range map[string]string{
		"WITH c AS (SELECT c1 FROM t1) SELECT * FROM c": "c is inlined: it is used once",
		fmt.Sprintf(twice, "",
			""): "c is inlined: 2 copies would cost",
		fmt.Sprintf(twice, "MATERIALIZED",
			""): "is materialized: a hint asks for it",
		fmt.Sprintf(twice, "NOT MATERIALIZED",
			""): "c is inlined: a hint asks for it",
		fmt.Sprintf(twice, "",
			"/*+ NO_MERGE(c) */"): "is materialized: a hint asks for it",
		"WITH c AS NOT MATERIALIZED (SELECT RAND() r FROM few) SELECT * FROM c a, c b": "is materialized: " +
			"it has a volatile function",
		"SELECT * FROM t1 WHERE c1 = (SELECT c1 FROM few ORDER BY RANDOM() LIMIT 1)": "c1 = Subquery(Step 1)",
		"ANALYZE SELECT * FROM t1 WHERE c1 = (SELECT MAX(c1) FROM t1)":               "c1 = 999999",
		"ANALYZE SELECT * FROM t1 WHERE c1 < 5":                                      "partitions=1/16",
	} {
		if got := strings.Join(s.query("EXPLAIN "+query), "\n"); !strings.Contains(got, want) {
			t.Errorf("EXPLAIN %s lacks %q:\n%s", query, want, got)
		}
	}
}

func TestClosingRowsStopsTheWorkers(t *testing.T) {
	s := mainCaseTables(t, "threads=4")
	before := runtime.NumGoroutine()
	rows, err := s.QueryContext(t.Context(), "SELECT a.c1 FROM t_big a, t1 b")
	if err != nil || !rows.Next() {
		t.Fatal(err)
	}
	if err := errors.Join(rows.Err(), rows.Close()); err != nil {
		t.Fatal(err)
	}
	if read := s.profile().named("TableScan"); read[0].read+read[1].read > 16+4 {
		t.Errorf("it read on: %+v", read)
	}
	for patience := 1000; runtime.NumGoroutine() > before; patience-- {
		time.Sleep(10 * time.Millisecond)
		if patience == 0 {
			t.Fatalf("%d goroutines are left, of %d before", runtime.NumGoroutine(), before)
		}
	}
}

func TestCancellationEndsEachOperator(t *testing.T) {
	s := mainCaseTables(t, "threads=4")
	for _, query := range []string{
		"SELECT COUNT(*) FROM t_big a JOIN t1 b ON a.c1 + b.c1 < 0",
		"SELECT * FROM t1 a WHERE NOT EXISTS (SELECT 1 FROM t1 b WHERE a.c1 + b.c1 < 0)",
		"SELECT * FROM t1 a WHERE (SELECT SUM(a.c1 ^ b.c1) FROM t1 b) < 0",
		"SELECT seq8() FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000000)) ORDER BY RAND() LIMIT 1",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := s.table(ctx, query); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v", query, err)
		}
		cancel()
		s.expect("SELECT COUNT(*) FROM few", "3")
	}
}

func TestLimitsAreClamped(t *testing.T) {
	s := connect(t, ":memory:")
	const both = "SELECT @@max_execution_time, @@max_sp_recursion_depth"
	s.exec("SET max_execution_time = -5, max_sp_recursion_depth = -5")
	s.expect(both, "0|0")
	s.exec("SET max_execution_time = 99999999999999, max_sp_recursion_depth = 999")
	s.expect(both, "4294967295|255")
}

func TestBadInputChangesNothing(t *testing.T) {
	if _, err := sql.Open("firn", ":memory:?partition_rows=0"); err == nil ||
		!strings.Contains(err.Error(), "partition_rows") {
		t.Errorf("a bad DSN gave %v", err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "rows.csv"), []byte("2\n3\nfour\n5\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := connect(t, ":memory:?file_dir="+dir)
	s.exec("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1)")
	for statement, want := range map[string]string{
		"SELEC 1":                                  "SELEC",
		"SELECT m FROM t":                          "Unknown column 'm'",
		"INSERT INTO t VALUES (2), ('x')":          "'x'",
		"UPDATE t SET n = n + 9223372036854775807": "out of range",
		"LOAD DATA INFILE 'rows.csv' INTO TABLE t": "line 3",
	} {
		if _, err := s.ExecContext(t.Context(), statement); errorNumber(err) == 0 ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want a MySQL error with %q", statement, err, want)
		}
		s.expect("SELECT * FROM t", "1")
	}
}
