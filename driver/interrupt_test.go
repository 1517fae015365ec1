package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// tripwire is a context that calls trip when it is asked for its error the n-th time.
type tripwire struct {
	context.Context
	left atomic.Int64
	trip func()
}

func (w *tripwire) Err() error {
	if w.left.Add(-1) == 0 {
		w.trip()
	}
	return w.Context.Err()
}

// longWork is statements whose time grows with n, each in another part of the engine. They run after longWorkTables.
var longWork = []struct {
	name string
	text func(n int) string
}{
	{"script", func(n int) string { return "DO 1 IN (" + series(n, "#", ",") + "); DO 0" }},
	{"IN", func(n int) string { return "DELETE FROM child WHERE id IN (" + series(n, "#", ",") + ")" }},
	{"IN_texts", func(n int) string { return "DELETE FROM big WHERE s IN (" + series(n, "'#'", ",") + ")" }},
	{"OR", func(n int) string { return "DELETE FROM child WHERE " + series(n/50, "id = #", " OR ") }},
	{"UNION", func(n int) string { return "INSERT INTO spare " + series(n/500, "SELECT #, k FROM parent", " UNION ") }},
	{"CTEs", func(n int) string {
		return "INSERT INTO spare WITH c0 AS (SELECT k FROM parent), " +
			series(n/1000, "c# AS (SELECT k + 1 k FROM c~ WHERE k >= 0)", ",") +
			fmt.Sprint(" SELECT k, k FROM c", n/1000)
	}},
	{"VALUES", func(n int) string { return "INSERT INTO spare VALUES " + series(n, "(#, #)", ",") }},
	{"computed_VALUES", func(n int) string { return "INSERT INTO spare VALUES " + series(n/10, "(#, # + 1)", ",") }},
	{"INSERT_SELECT", fixed("INSERT INTO big SELECT -id - 1, -k, s FROM big")},
	{"INSERT_IGNORE", fixed("INSERT IGNORE INTO spare SELECT id, k FROM big")},
	{"LOAD_DATA", fixed("LOAD DATA INFILE 'rows' INTO TABLE spare")},
	{"UPDATE", fixed("UPDATE big SET k = k + 1")},
	{"DELETE", fixed("DELETE FROM big")},
	{"cascade", fixed("DELETE FROM parent")},
	{"FOR_UPDATE", fixed("SELECT id FROM big FOR UPDATE")},
	{"index", fixed("CREATE INDEX by_s ON big (s)")},
	{"rewrite", fixed("ALTER TABLE big MODIFY k VARCHAR(20)")},
	{"check", fixed("ALTER TABLE big ADD CHECK (k >= 0)")},
	{"cluster", fixed("CREATE TABLE sorted CLUSTER BY (s) AS SELECT * FROM big")},
	{"OPTIMIZE", fixed("OPTIMIZE TABLE loose")},
	{"CHECK_TABLE", fixed("CHECK TABLE big")},
	{"loop", func(n int) string { return fmt.Sprint("DO count_to(", n/10, ")") }},
	{"hashes", func(n int) string {
		return fmt.Sprint("SELECT MAX(SHA2(REPEAT(s, 30000), 512)) FROM big WHERE id < ", n/5000)
	}},
	{"LIKE", func(n int) string {
		return fmt.Sprint("SELECT REPEAT('é', ", n/10, ") LIKE CONCAT('%', REPEAT('_', 2000), 'x%')")
	}},
	{"LOCATE", func(n int) string {
		return fmt.Sprint("SELECT LOCATE(CONCAT(REPEAT('é', 2000), 'x'), REPEAT('é', ", n/10, "))")
	}},
	{"REGEXP", func(n int) string {
		return fmt.Sprint("SELECT LENGTH(REGEXP_REPLACE(REPEAT('a few words ', ", n/5,
			"), '([a-z]+|[0-9]+|[[:punct:]]+) ([a-z]+|[0-9]+|[[:punct:]]+)[[:space:]]?', '$2'))")
	}},
}

func fixed(text string) func(int) string { return func(int) string { return text } }

// longWorkTables returns a connection whose current database is a new clone of tables with n rows, once fresh is
// called.
func longWorkTables(t testing.TB, n int, options string) (c *sql.Conn, fresh func()) {
	c = connect(t,
		open(t, "?innodb_lock_wait_timeout=1&lock_wait_timeout=1&file_dir="+url.PathEscape(t.TempDir())+options))
	run(t, c, fmt.Sprintf(`CREATE TABLE big (id INT PRIMARY KEY, k BIGINT, s VARCHAR(32), KEY (k));
		INSERT INTO big SELECT seq4(), seq4() * 7919 %% 1000003, MD5(seq4()) FROM TABLE(GENERATOR(ROWCOUNT => %d));
		CREATE TABLE loose AS SELECT * FROM big; ALTER TABLE loose CLUSTER BY (s);
		CREATE TABLE parent (k INT PRIMARY KEY); INSERT INTO parent VALUES (1);
		CREATE TABLE child (id INT, k INT) AS SELECT id, 1 k FROM big;
		ALTER TABLE child ADD FOREIGN KEY (k) REFERENCES parent (k) ON DELETE CASCADE;
		CREATE TABLE spare (id INT PRIMARY KEY, k BIGINT); SELECT id, k FROM big INTO OUTFILE 'rows';
		CREATE FUNCTION count_to(n INT) RETURNS INT BEGIN INSERT INTO spare VALUES (0, 0); WHILE n > 0 DO SET n = n - 1;
		END WHILE; RETURN 0; END`, n))
	return c, func() { run(t, c, "DROP DATABASE IF EXISTS work; CREATE DATABASE work CLONE main; USE work") }
}

// atEachStage trips a wire at the statement's first look at its context, and at ever later ones until it ends
// first. Each time the statement must fail as wanted, and leave no change and no lock behind.
func atEachStage(t *testing.T, trip func(cancel func()), wanted func(error) bool) {
	const rows, state = 10_000, `SELECT (SELECT CONCAT(COUNT(*), ' ', SUM(k)) FROM big), (SELECT COUNT(*) FROM child),
		(SELECT COUNT(*) FROM spare),
		(SELECT GROUP_CONCAT(table_name, column_type, column_key) FROM information_schema.columns
		WHERE table_schema = 'work'),
		(SELECT COUNT(*) FROM information_schema.table_constraints)`
	c, fresh := longWorkTables(t, rows, "&partition_rows=2500&threads=2")
	for _, work := range longWork {
		t.Run(work.name, func(t *testing.T) {
			fresh()
			before, err := answer(t.Context(), c, state)
			check(t, err)
			text, stopped := work.text(rows), 0
			for looks := int64(1); ; looks += looks/2 + 1 {
				ctx, cancel := context.WithCancel(t.Context())
				wire := &tripwire{Context: ctx, trip: func() { trip(cancel) }}
				wire.left.Store(looks)
				_, err := c.ExecContext(wire, text)
				cancel()
				if err == nil {
					break
				}
				if !wanted(err) {
					t.Fatalf("at look %d: %v", looks, err)
				}
				stopped++
				expect(t, c, before, state)
				run(t, c, "LOCK TABLES big WRITE, child WRITE, spare WRITE, parent WRITE; UNLOCK TABLES")
			}
			if stopped < 5 {
				t.Errorf("it could be stopped at only %d points", stopped)
			}
		})
	}
}

func TestCancellationAtEachStageUndoesTheStatement(t *testing.T) {
	atEachStage(t, func(cancel func()) { cancel() }, func(err error) bool { return errors.Is(err, context.Canceled) })
}

// The context is the one piece of the host's code that parsing, binding, planning, workers and the reading of rows all
// call.
func TestAPanicAtEachStageUndoesTheStatement(t *testing.T) {
	atEachStage(t, func(func()) { panic("the wire broke") }, func(err error) bool {
		return number(err) == 1815 && strings.Contains(err.Error(), "the wire broke")
	})
}

// endless is statements that do not end by themselves while the locks of holdLocks are held.
var endless = []struct{ name, text string }{
	{"row_lock", "DELETE FROM t"}, {"key_lock", "INSERT INTO t VALUES (9)"}, {"DDL_lock", "ALTER TABLE t ADD m INT"},
	{"LOCK_TABLES", "LOCK TABLES t WRITE"}, {"locked_table", "INSERT INTO u VALUES (1)"}, {"GET_LOCK",
		"DO GET_LOCK('name', 1000)"},
	{"SLEEP", "DO SLEEP(1000)"}, {"procedure", "CALL spin()"}, {"recursion",
		"WITH RECURSIVE r AS (SELECT 1 n UNION ALL SELECT n FROM r) SELECT COUNT(*) FROM r"},
}

func holdLocks(t testing.TB) (db *sql.DB, holder *sql.Conn) {
	db = open(t, "?cte_max_recursion_depth=4294967295")
	holder = connect(t, db)
	run(t, holder, smallTable+`; CREATE TABLE u (n INT); DO GET_LOCK('name', 0);
		CREATE PROCEDURE spin() BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; LOOP DO 0; END LOOP; END;
		BEGIN; UPDATE t SET n = 9 WHERE n = 0`)
	run(t, connect(t, db), "LOCK TABLES u WRITE")
	return db, holder
}

func TestTheTimeLimitCoversReadingAndWaiting(t *testing.T) {
	db, holder := holdLocks(t)
	c := connect(t, db)
	run(t, c, "SET max_execution_time = 5")
	for _, work := range endless {
		refuse(t, c, 3024, "execution time", work.text)
	}
	// the error at its end is not reached
	refuse(t, c, 3024, "execution time", "SELECT 1 IN ("+strings.Repeat("1,", 1_000_000)+"1) is no SQL")
	run(t, holder, "ROLLBACK")
	expect(t, db, "0 1 2", "SELECT * FROM t FOR UPDATE NOWAIT")
}

// BenchmarkCancellation cancels each statement at eight moments of its run, and reports the longest that it went on.
func BenchmarkCancellation(b *testing.B) {
	const rows, moments = 1_000_000, 8
	c, fresh := longWorkTables(b, rows, "")
	for _, work := range longWork {
		b.Run(work.name, func(b *testing.B) {
			text := work.text(rows)
			var whole, worst time.Duration
			for b.Loop() {
				fresh()
				start := time.Now()
				run(b, c, text)
				whole = time.Since(start)
				fresh()
				for moment := range moments {
					deadline := time.Now().Add(whole * time.Duration(2*moment+1) / (2 * moments))
					ctx, cancel := context.WithDeadline(b.Context(), deadline)
					_, err := c.ExecContext(ctx, text)
					worst = max(worst, time.Since(deadline))
					cancel()
					if err == nil {
						fresh()
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(whole.Seconds()*1000, "ms-whole")
			b.ReportMetric(worst.Seconds()*1000, "ms-worst")
		})
	}
	db, _ := holdLocks(b)
	for _, work := range endless {
		b.Run(work.name, func(b *testing.B) {
			var worst time.Duration
			for b.Loop() {
				for moment := range moments {
					deadline := time.Now().Add(time.Duration(10*moment+5) * time.Millisecond)
					ctx, cancel := context.WithDeadline(b.Context(), deadline)
					_, err := db.ExecContext(ctx, work.text)
					worst = max(worst, time.Since(deadline))
					cancel()
					if !errors.Is(err, context.DeadlineExceeded) {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(worst.Seconds()*1000, "ms-worst")
		})
	}
}
