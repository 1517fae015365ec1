package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestCachedPlansFollowDDLAndSettings(t *testing.T) {
	c := connect(t, open(t, ""))
	run(t, c, "CREATE TABLE t (a INT PRIMARY KEY); INSERT INTO t VALUES (1); CREATE DATABASE other; CREATE TABLE other.t (a INT); INSERT INTO other.t VALUES (1), (1)")
	const text = "SELECT * FROM t WHERE a = ?"
	for _, step := range [][2]string{
		{"DO 0", "1"},
		{"ALTER TABLE t ADD b INT DEFAULT 2", "1,2"},
		{"CREATE TEMPORARY TABLE t SELECT 1 a, 'temporary' b", "1,temporary"},
		{"DROP TABLE t", "1,2"},
		{"USE other", "1 1"},
		{"DROP TABLE t; CREATE VIEW t AS SELECT 1 a, 'view'", "1,view"},
	} {
		run(t, c, step[0])
		for _, arg := range []any{1, "1", 1.0, uint64(1)} {
			expect(t, c, step[1], text, arg)
		}
		expect(t, c, step[1], strings.Replace(text, "?", "1", 1))
		expect(t, c, "", text, nil)
	}
	expect(t, c, "1", "SELECT 'a' = 'A'")
	run(t, c, "SET collation_connection = utf8mb4_bin")
	expect(t, c, "0", "SELECT 'a' = 'A'")
}

func TestPrepare(t *testing.T) {
	db := open(t, "")
	run(t, db, "CREATE TABLE t (a INT)")
	for text, want := range map[string]uint16{"SELECT b FROM t WHERE a = ?": 1054, "INSERT INTO u VALUES (?)": 1146, "SELECT ? +": 1064, "DO 1; DO 2": 1064} {
		if _, err := db.Prepare(text); number(err) != want {
			t.Errorf("%s: got %v, want error %d", text, err, want)
		}
	}
	insert, err := db.Prepare("INSERT INTO t (a) VALUES (? * 2)")
	check(t, err)
	defer insert.Close()
	for i := range 3 {
		_, err := insert.Exec(i)
		check(t, err)
		run(t, db, fmt.Sprintf("ALTER TABLE t ADD c%d INT FIRST", i))
	}
	expect(t, db, "0 2 4", "SELECT a FROM t")
	refuse(t, db, 1210, "1 placeholders", "SELECT ?")
}

func TestBytesNeverAliasStorage(t *testing.T) {
	db := open(t, "")
	given := []byte("abc")
	run(t, db, "CREATE TABLE t (b BLOB); INSERT INTO t VALUES (?)", given)
	given[0] = 'x'
	rows, err := db.Query("SELECT b FROM t")
	check(t, err)
	for rows.Next() {
		var raw sql.RawBytes
		check(t, rows.Scan(&raw))
		raw[1] = 'y'
	}
	check(t, rows.Err())
	expect(t, db, "abc", "SELECT b FROM t")
}

func TestGeneratedRows(t *testing.T) {
	c := connect(t, open(t, "?partition_rows=1000&threads=4"))
	run(t, c, "CREATE OR REPLACE TABLE t (c1 INT) AS SELECT seq4() FROM TABLE(GENERATOR(ROWCOUNT => 10500))")
	expect(t, c, "11,500,1000", "SELECT COUNT(*), MIN(row_count), MAX(row_count) FROM table_partitions('t')")
	expect(t, c, `{"c1": {"max": 3999, "min": 3000, "nulls": 0}}`, "SELECT bounds FROM table_partitions(?) WHERE partition_id = 3", "main.t")
	expect(t, c, "5000", "SELECT c1 FROM t WHERE c1 = 5000")
	for range 2 {
		expect(t, c, "11,1", "SELECT partitions_total, partitions_scanned FROM query_profile() WHERE operator = 'TableScan'")
	}
	for text, mention := range map[string]string{"EXPLAIN": "TableScan", "EXPLAIN ANALYZE": "partitions=1/11"} {
		if got, err := answer(t.Context(), c, text+" SELECT c1 FROM t WHERE c1 < 5"); !strings.Contains(got, mention) {
			t.Errorf("%s gave %s, %v", text, got, err)
		}
	}
	refuse(t, c, 1264, "row 129", "CREATE OR REPLACE TABLE t (c1 TINYINT) AS SELECT c1 FROM t")
	refuse(t, c, 1136, "count", "CREATE OR REPLACE TABLE t (c1 INT) AS SELECT 1, 2")
	run(t, c, "CREATE OR REPLACE TABLE t (n BIGINT) AS SELECT c1 + 1 FROM t; INSERT INTO t SELECT -n FROM t")
	expect(t, c, "21000,0,10500", "SELECT COUNT(*), SUM(n), MAX(n) FROM t")
}

func TestEndlessStatementsStopAndAreUndone(t *testing.T) {
	c := connect(t, open(t, ""))
	const endless = "SELECT seq8() FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000))"
	run(t, c, "CREATE TABLE t (n BIGINT); CREATE PROCEDURE spin() LOOP BEGIN END; END LOOP")
	run(t, c, "CREATE FUNCTION stuck() RETURNS INT BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION DO 0; INSERT INTO t VALUES (1); LOOP DO 1; END LOOP; RETURN 1; END")
	for _, text := range []string{endless, "INSERT INTO t " + endless, "CREATE TABLE u AS " + endless, "CALL spin()", "SELECT stuck()", "DO SLEEP(1000)"} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := c.ExecContext(ctx, text); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v", text, err)
		}
		cancel()
		run(t, c, "SET max_execution_time = 20")
		refuse(t, c, 3024, "execution time", text)
		run(t, c, "SET max_execution_time = 0")
	}
	expect(t, c, "0", "SELECT COUNT(*) FROM t")
	expect(t, c, "t", "SHOW TABLES")
	var first int
	check(t, c.QueryRowContext(t.Context(), endless).Scan(&first)) // closing the rows ends the query
}
