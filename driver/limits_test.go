package driver_test

import (
	"database/sql"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/firndb/firn/driver"
)

// series joins n copies of format, in which # is a number from 1 and ~ the one before it.
func series(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(strings.ReplaceAll(format, "#", strconv.Itoa(i+1)), "~", strconv.Itoa(i))
	}
	return strings.Join(parts, separator)
}

const smallTable = "CREATE TABLE t (n INT PRIMARY KEY); INSERT INTO t VALUES (0), (1), (2)"

// largeInputs are ordinary statements of a great size. Each makes the statements of size n, and their last answer.
var largeInputs = []struct {
	name string
	size int
	make func(n int) (text, want string)
}{
	{"IN", 100_000, func(n int) (_, _ string) {
		return "SELECT COUNT(*) FROM t WHERE n IN (" + series(n, "#", ",") + ")", "2"
	}},
	{"NOT_IN", 100_000, func(n int) (_, _ string) {
		return "SELECT n FROM t WHERE n NOT IN (" + series(n, "#", ",") + ")", "0"
	}},
	{"AND", 20_000, func(n int) (_, _ string) { return "SELECT n FROM t WHERE " + series(n, "n <> #", " AND "), "0" }},
	{"OR", 20_000, func(n int) (_, _ string) {
		return "SELECT COUNT(*) FROM t WHERE " + series(n, "n = #", " OR "), "2"
	}},
	{"IN_of_rows", 20_000, func(n int) (_, _ string) {
		return "SELECT COUNT(*) FROM t WHERE (n, n + 1) IN (" + series(n, "(~, #)", ",") + ")", "3"
	}},
	{"filtered_CTEs", 1000, func(n int) (_, _ string) {
		return "WITH c0 AS (SELECT n FROM t), " + series(n, "c# AS (SELECT n + 1 n FROM c~ WHERE n >= 0)", ",") +
			fmt.Sprint(" SELECT COUNT(*) FROM c", n), "3"
	}},
	{"doubled_inline_CTEs", 40, func(n int) (_, _ string) {
		return "SET firn_cte = 'inline'; WITH c0 AS (SELECT n FROM t), " +
			series(n, "c# AS (SELECT n + n n FROM c~ UNION SELECT n + n FROM c~)", ",") +
			fmt.Sprint(" SELECT COUNT(*) FROM c", n, " WHERE n >= 0"), "3"
	}},
	{"UNION", 2000, func(n int) (_, _ string) {
		return "SELECT COUNT(*) FROM (" + series(n, "SELECT n + # FROM t", " UNION ") + ") u", fmt.Sprint(n + 2)
	}},
	{"VALUES", 100_000, func(n int) (_, _ string) {
		return "INSERT INTO t VALUES " + series(n, "(-#)", ",") + "; SELECT COUNT(*) FROM t", fmt.Sprint(n + 3)
	}},
	{"computed_VALUES", 100_000, func(n int) (_, _ string) {
		return "INSERT INTO t VALUES " + series(n, "(# + 2)", ",") + "; SELECT COUNT(*) FROM t", fmt.Sprint(n + 3)
	}},
	{"joins", 63, func(n int) (_, _ string) {
		return "SELECT COUNT(*) FROM t t0 " + series(n, "JOIN t t# ON t#.n = t~.n", " "), "3"
	}},
	{"chained_CTEs", 1000, func(n int) (_, _ string) {
		return "WITH c0 AS (SELECT n FROM t), " + series(n, "c# AS (SELECT n + 1 n FROM c~)", ",") +
			fmt.Sprint(" SELECT MIN(n) FROM c", n), fmt.Sprint(n)
	}},
	{"doubled_CTEs", 40, doubledCTEs},
	{"more_doubled_CTEs", 400, doubledCTEs},
	{"subqueries", 50, func(n int) (_, _ string) {
		return "SELECT COUNT(*) FROM t t0 WHERE " + series(n, "EXISTS (SELECT 1 FROM t t# WHERE t#.n = t~.n AND ", "") +
			"TRUE" + strings.Repeat(")", n), "3"
	}},
	{"columns", 2000, func(n int) (_, _ string) {
		return "CREATE TABLE w (" + series(n, "c# INT", ",") + "); INSERT INTO w VALUES (" + series(n, "#", ",") +
			"); SELECT * FROM w", series(n, "#", ",")
	}},
	{"named_columns", 2000, func(n int) (_, _ string) {
		names := series(n, "c#", ",")
		return "CREATE TABLE w (" + series(n, "c# INT", ",") + "); INSERT INTO w (" + names + ") VALUES (" +
			series(n, "~", ",") + "); UPDATE w SET " +
			series(n, "c# = c# + 1", ",") + "; SELECT " + names + " FROM w", series(n, "#", ",")
	}},
	{"linked_tables", 5000, func(n int) (_, _ string) {
		return "CREATE TABLE t0 (n INT PRIMARY KEY);" +
			series(n, "CREATE TABLE t# (n INT PRIMARY KEY CHECK (n > 0), FOREIGN KEY (n) REFERENCES t~ (n));", "") +
			"SET foreign_key_checks = 0;" + series(n, "DROP TABLE t#;", "") + "SHOW TABLES", "t t0"
	}},
	{"tables", 5000, func(n int) (_, _ string) {
		return series(n, "CREATE TABLE t# (n INT PRIMARY KEY); INSERT INTO t# VALUES (1);", "") +
			"SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE()", fmt.Sprint(n + 1)
	}},
	{"value", 16 << 20, func(n int) (_, _ string) {
		return "CREATE TABLE b (s LONGTEXT); INSERT INTO b VALUES ('" + strings.Repeat("x", n) +
			"'); SELECT LENGTH(CONCAT(s, 'y')) FROM b", fmt.Sprint(n + 1)
	}},
}

func doubledCTEs(n int) (_, _ string) {
	return "WITH c0 AS (SELECT n FROM t), " + series(n, "c# AS (SELECT a.n FROM c~ a JOIN c~ b ON a.n = b.n)", ",") +
		fmt.Sprint(" SELECT SUM(n) FROM c", n), "3"
}

// inChild runs the body of a test in a process of its own, which a crash or more than 1 GB of memory ends.
func inChild(t *testing.T, body func()) {
	const marker, most = "FIRN_TEST_CHILD", 1 << 30
	if testing.Short() {
		t.Skip("large inputs are left out by -short")
	} else if os.Getenv(marker) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.timeout=5m",
			"-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
		child.Env = append(os.Environ(), marker+"=1")
		if out, err := child.CombinedOutput(); err != nil {
			t.Errorf("%v\n%.2000s", err, out)
		}
		return
	}
	debug.SetMemoryLimit(most * 3 / 4)
	go func() {
		for used := []metrics.Sample{{Name: "/memory/classes/total:bytes"},
			{Name: "/memory/classes/heap/released:bytes"}}; ; time.Sleep(5 * time.Millisecond) {
			metrics.Read(used)
			if used[0].Value.Uint64()-used[1].Value.Uint64() > most {
				panic("over 1 GB")
			}
		}
	}()
	body()
}

func TestLargeInputsWork(t *testing.T) {
	for _, input := range largeInputs {
		t.Run(input.name, func(t *testing.T) {
			inChild(t, func() {
				text, want := input.make(input.size)
				expect(t, open(t, ""), want, smallTable+";"+text)
			})
		})
	}
}

func TestJoinsOfEverySizeAndShape(t *testing.T) {
	inChild(t, func() {
		db := open(t, "")
		run(t, db, smallTable)
		for n := 1; n < 64; n++ {
			for _, joins := range []string{
				series(n, "JOIN t t# ON t#.n = t~.n", " "), series(n, "JOIN t t# ON t#.n = t0.n", " "), series(n,
					"LEFT JOIN t t# ON t#.n = t~.n", " "),
				series(n, "JOIN t t# USING (n)", " "), series(n, ", t t#", "") + " WHERE " +
					series(n, "t#.n = t~.n AND t#.n = t0.n", " AND "),
			} {
				expect(t, db, "3", "SELECT COUNT(*) FROM t t0 "+joins)
			}
		}
	})
}

// BenchmarkLargeInputs shows what ten times the size costs. The sizes take turns, and the smaller is run ten times in
// each, so that both meet the collector alike. The quickest turn counts.
func BenchmarkLargeInputs(b *testing.B) {
	for _, input := range largeInputs {
		b.Run(input.name, func(b *testing.B) {
			cost := func(times int) (seconds, bytes float64) {
				text, want := input.make(input.size / times)
				var before, after runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&before)
				start := time.Now()
				for range times {
					db := open(b, "")
					expect(b, db, want, smallTable+";"+text)
					check(b, db.Close())
				}
				seconds = time.Since(start).Seconds()
				runtime.ReadMemStats(&after)
				return seconds / float64(times), float64(after.TotalAlloc-before.TotalAlloc) / float64(times)
			}
			small, large := math.Inf(1), math.Inf(1)
			for b.Loop() {
				smallSeconds, smallBytes := cost(10)
				largeSeconds, largeBytes := cost(1)
				small = min(small, smallSeconds)
				large = min(large, largeSeconds)
				b.ReportMetric(largeBytes/smallBytes, "x-bytes")
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*large, "ms")
			b.ReportMetric(large/small, "x-time")
		})
	}
}

func TestLimitsAreNamed(t *testing.T) {
	inChild(t, func() {
		c := connect(t, open(t, ""))
		run(t, c, smallTable+"; CREATE VIEW v0 AS SELECT 1 n;"+series(63, "CREATE VIEW v# AS SELECT n FROM v~;", "")+`
			CREATE PROCEDURE again() CALL again(); CREATE FUNCTION f() RETURNS INT RETURN f();
			SET max_sp_recursion_depth = 255;
			CREATE VIEW a AS SELECT 1 n; CREATE VIEW b AS SELECT n FROM a; CREATE VIEW c AS SELECT n FROM b;
			DROP VIEW a; RENAME TABLE c TO a`)
		refuse(t, c, 1436, "2000 operators", "SELECT 1"+strings.Repeat("+1", 1_000_000))
		refuse(t, c, 1436, "nesting", "SELECT "+strings.Repeat("(", 100_000)+"1"+strings.Repeat(")", 100_000))
		refuse(t, c, 1436, "nesting", "CREATE PROCEDURE deep() "+strings.Repeat("BEGIN ", 100_000))
		refuse(t, c, 1436, "parts", "SELECT "+strings.Repeat("NULLIF(", 60)+"n"+strings.Repeat(", 1)", 60)+" FROM t")
		refuse(t, c, 1436, "5000",
			"WITH c0 AS (SELECT n FROM t), "+series(6000, "c# AS (SELECT n FROM c~)", ",")+" SELECT * FROM c6000")
		refuse(t, c, 1436, "5000", "SELECT (WITH c0 AS (SELECT t.n), "+
			series(40, "c# AS (SELECT a.n FROM c~ a, c~ b)", ",")+" SELECT n FROM c40) FROM t")
		refuse(t, c, 1116, "64", "SELECT 1 FROM "+series(65, "t t#", ","))
		refuse(t, c, 1473, "64", "CREATE VIEW v64 AS SELECT n FROM v63")
		refuse(t, c, 1462, "recursion", "SELECT * FROM a")
		refuse(t, c, 1436, "255", "CALL again()")
		refuse(t, c, 1424, "Recursive", "SELECT f()")
		refuse(t, c, 3636, "cte_max_recursion_depth",
			"WITH RECURSIVE r AS (SELECT 1 n UNION ALL SELECT n FROM r) SELECT COUNT(*) FROM r")
		refuse(t, c, 1301, "max_allowed_packet", "SELECT REPEAT('x', 100000000000)")
		refuse(t, c, 1117, "4096", "CREATE TABLE w ("+series(4097, "c# INT", ",")+")")
		expect(t, c, "1", "SELECT n FROM v63")

		refuse(t, c, 1436, "4000000 tokens", "DO 1 IN ("+strings.Repeat("1,", 2_000_000)+"1)")
		refuse(t, c, 1436, "10000000 values",
			"INSERT INTO t VALUES "+strings.Repeat("(1,1,1,1,1),", 2_000_000)+"(1,1,1,1,1)")
		refuse(t, c, 1436, "100000 terms", "SELECT 1"+strings.Repeat(" OR 1", 1_000_000))
		refuse(t, c, 1462, "1000 times", "SELECT 1"+strings.Repeat(" UNION SELECT n FROM v0", 1001))
		run(t, c, "SET max_sp_recursion_depth = DEFAULT")
		refuse(t, c, 1456, "max_sp_recursion_depth", "CALL again()")
		run(t, c, "CREATE TABLE f0 (n INT PRIMARY KEY);"+
			series(256, "CREATE TABLE f# (n INT PRIMARY KEY); CREATE TRIGGER g# AFTER INSERT ON f~ FOR EACH ROW "+
				"INSERT INTO f# VALUES (1);", ""))
		refuse(t, c, 1436, "255", "INSERT INTO f0 VALUES (1)")
		run(t, c, "INSERT INTO f240 VALUES (1);"+
			series(16, "ALTER TABLE f# RENAME old#; CREATE TABLE f# (n INT PRIMARY KEY);", "")+
			"DROP TRIGGER g1; INSERT INTO f0 VALUES (1);"+
			series(16, "ALTER TABLE f# ADD FOREIGN KEY (n) REFERENCES f~ (n) ON DELETE CASCADE; INSERT INTO f# "+
				"VALUES (1);", ""))
		refuse(t, c, 3008, "15", "DELETE FROM f0")
		refuse(t, c, 3157, "", "SELECT "+strings.Repeat("JSON_ARRAY(", 101)+strings.Repeat(")", 101))
		refuse(t, c, 1071, "3072", "CREATE TABLE w (s VARCHAR(769) PRIMARY KEY)")
		refuse(t, c, 1069, "64", "CREATE TABLE w (n INT, "+series(65, "KEY (n)", ",")+")")
		refuse(t, c, 1070, "16", "CREATE TABLE w ("+series(17, "c# INT", ",")+", KEY ("+series(17, "c#", ",")+"))")
	})
}

func TestAStatementHasAtMostAGigabyte(t *testing.T) {
	if testing.Short() {
		t.Skip("large inputs are left out by -short")
	}
	text := make([]byte, 1<<30+1) // pages that are only read take no memory
	copy(text, "INSERT INTO t VALUES ('")
	refuse(t, open(t, ""), 1153, "1073741824 bytes", unsafe.String(&text[0], len(text)))
}

func TestNoValueOutgrowsAPacket(t *testing.T) {
	inChild(t, func() {
		c := connect(t, open(t, ""))
		run(t, c, "SET @long = REPEAT('x', 40000000)")
		for _, value := range []string{
			"SPACE(1e11)", "LPAD('x', 1e11, 'y')", "RPAD('x', 1e11, 'y')", "CAST('x' AS BINARY(4000000000))",
			"CONCAT(@long, @long)",
			"CONCAT_WS(@long" + strings.Repeat(", 1", 100) +
				")", "REPLACE(@long, 'x', @long)", "REGEXP_REPLACE('xx', 'x', @long)",
			"REGEXP_REPLACE(LEFT(@long, 100000), '.+', REPEAT('$0', 100000))", "INSERT(@long, 1, 0, @long)",
			"EXPORT_SET(1, @long, @long, @long)", "MAKE_SET(-1" + strings.Repeat(", @long", 60) + ")", "JSON_ARRAY(" +
				strings.Repeat("@long, ", 60) + "1)",
			strings.Repeat("HEX(", 40) + "'x'" +
				strings.Repeat(")", 40), "DATE_FORMAT(NOW(), REPEAT('%M%W', 12000000))",
		} {
			refuse(t, c, 1301, "max_allowed_packet", "SELECT LENGTH("+value+")")
		}
	})
}

func TestWhatCannotSpillIsRefused(t *testing.T) {
	inChild(t, func() {
		const numbers = " FROM TABLE(GENERATOR(ROWCOUNT => %d))"
		c := connect(t, open(t, "?memory_limit=256MB"))
		run(t, c, fmt.Sprintf("CREATE TABLE t AS SELECT seq8() id, 0 n, CAST('' AS CHAR(2000)) s"+numbers, 2_000_000))
		run(t, c, "CREATE PROCEDURE chatter() LOOP SELECT REPEAT('x', 100000); END LOOP; "+
			"BEGIN; DELETE FROM t WHERE id < 5")
		for _, text := range []string{
			"SELECT CONCAT(id, REPEAT('x', 2000)) FROM t FOR UPDATE", "CALL chatter()",
			fmt.Sprintf("SELECT seq8()"+numbers+"; DO 0", int64(1e12)),
			"SELECT MAX(LENGTH(REPEAT('x', 30000000 + id))) FROM t",
		} {
			refuse(t, c, 1038, "memory_limit", text)
		}
		run(t, c, "COMMIT; UPDATE t SET n = n + 2")
		expect(t, c, "1999995,3999990", "SELECT COUNT(*), SUM(n) FROM t")
		run(t, c, "DELETE FROM t WHERE id > 5")
		expect(t, c, "5,2,", "SELECT * FROM t")
	})
}

// A long text is searched a match at a time, and must give what its short pieces do.
func TestRegularExpressionsOnLongTexts(t *testing.T) {
	db := open(t, "")
	for _, pattern := range []string{`\bw`, `(o)(x)?|é`, `\b`, `(?m)^t`, `e+|\Q.`} {
		const piece = "two. wéé wow ee\n"
		expect(t, db, "1,1",
			`SELECT REGEXP_REPLACE(REPEAT(s, 20000), p, '<$0>') = REPEAT(REGEXP_REPLACE(s, p, '<$0>'), 20000),
			REGEXP_INSTR(REPEAT(s, 20000), p, 1, 3) = REGEXP_INSTR(REPEAT(s, 3), p, 1, 3) FROM (SELECT ? s, ? p) given`,
			piece, pattern)
	}
}

func TestPanicUndoesOnlyItsStatement(t *testing.T) {
	calls := -1
	connector, err := driver.NewConnector(driver.Config{Now: func() time.Time {
		calls--
		if calls == 0 {
			panic("the clock broke")
		}
		return time.Now()
	}})
	check(t, err)
	db := sql.OpenDB(connector)
	defer func() { check(t, db.Close()) }()
	tx, err := db.Begin()
	check(t, err)
	run(t, tx, smallTable+"; CREATE TRIGGER tick AFTER UPDATE ON t FOR EACH ROW DO 0; BEGIN; INSERT INTO t VALUES (3)")
	calls = 3 // the statement reads the clock, and so does each run of the trigger
	refuse(t, tx, 1815, "the clock broke", "UPDATE t SET n = n + 10")
	check(t, tx.Commit())
	expect(t, db, "0 1 2 3", "SELECT n FROM t ORDER BY n FOR UPDATE NOWAIT")
}
