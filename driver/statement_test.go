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
	run(t, c, "CREATE TABLE t (a INT PRIMARY KEY); INSERT INTO t VALUES (1); CREATE DATABASE other; CREATE TABLE "+
		"other.t (a INT); INSERT INTO other.t VALUES (1), (1)")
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
	for text, want := range map[string]uint16{"SELECT b FROM t WHERE a = ?": 1054, "INSERT INTO u VALUES (?)": 1146,
		"SELECT ? +": 1064, "DO 1; DO 2": 1064} {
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
	refuse(t, db, 1064, "1 placeholders", "SELECT ?") // MySQL does not parse a ? in a statement that is not prepared
}

// The answers are those of a MySQL that has loaded its tables of zones.
func TestNamedZonesWhereTheClocksChange(t *testing.T) {
	db := open(t, "")
	for _, c := range [][4]string{
		{"2024-03-10 02:30:00", "UTC", "America/New_York", "2024-03-09 21:30:00"},
		{"2024-03-10 02:30:00", "America/New_York", "UTC", "2024-03-10 07:00:00"},
		{"2024-03-31 02:30:00", "Europe/Berlin", "utc", "2024-03-31 01:00:00"},
		{"2024-11-03 01:30:00", "America/New_York", "UTC", "2024-11-03 05:30:00"},
		{"2024-10-27 02:30:00", "Europe/Berlin", "UTC", "2024-10-27 00:30:00"},
	} {
		expect(t, db, c[3], "SELECT DATE_FORMAT(CONVERT_TZ(?, ?, ?), '%Y-%m-%d %T')", c[0], c[1], c[2])
	}
}

func TestWhatIsNotSupportedSaysSo(t *testing.T) {
	db := open(t, "")
	run(t, db, "CREATE TABLE t (n INT) PARTITION BY HASH (n) PARTITIONS 2; INSERT INTO t VALUES (1), (2)")
	for text, mention := range map[string]string{
		"SELECT n FROM t PARTITION (p0)":          "partitions",
		"DELETE FROM t PARTITION (p0)":            "partitions",
		"UPDATE t PARTITION (p0) SET n = 0":       "partitions",
		"INSERT INTO t PARTITION (p0) VALUES (3)": "partitions",
		"ALTER TABLE t TRUNCATE PARTITION p0":     "partitions",
		"SHOW EXTENDED COLUMNS FROM t":            "EXTENDED",
		"SELECT JSON_STORAGE_SIZE('{}')":          "JSON_STORAGE_SIZE",
		"SELECT ST_Buffer(POINT(0, 0), 1)":        "ST_BUFFER",
		"SET sql_auto_is_null = 1":                "sql_auto_is_null",
	} {
		refuse(t, db, 1235, mention, text)
	}
	expect(t, db, "1 2", "SELECT n FROM t")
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
	expect(t, c, `{"c1": {"max": 3999, "min": 3000, "nulls": 0}}`,
		"SELECT bounds FROM table_partitions(?) WHERE partition_id = 3", "main.t")
	expect(t, c, "5000", "SELECT c1 FROM t WHERE c1 = 5000")
	for range 2 {
		expect(t, c, "11,1",
			"SELECT partitions_total, partitions_scanned FROM query_profile() WHERE operator = 'TableScan'")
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
	run(t, c, "CREATE FUNCTION stuck() RETURNS INT BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION DO 0; INSERT "+
		"INTO t VALUES (1); LOOP DO 1; END LOOP; RETURN 1; END")
	for _, text := range []string{endless, "INSERT INTO t " + endless, "CREATE TABLE u AS " + endless, "CALL spin()",
		"SELECT stuck()", "DO SLEEP(1000)"} {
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

// TestKeyedReadsAgreeWithScans repeats each query, as only its later runs go straight to the index.
func TestKeyedReadsAgreeWithScans(t *testing.T) {
	db := open(t, "?partition_rows=16")
	quick, slow := connect(t, db), connect(t, db)
	run(t, quick,
		`CREATE TABLE t (id TINYINT PRIMARY KEY, s VARCHAR(5), d DATE, n DECIMAL(4,1), KEY (s), UNIQUE (d, n)) AS
		SELECT seq4() id, ELT(LEAST(seq4() DIV 3, 4), 'a', 'B', 'c', 'many') s, '2024-01-01' + INTERVAL seq4() DAY d,
		seq4() / 2 n FROM TABLE(GENERATOR(ROWCOUNT => 60))`)
	run(t, quick, "UPDATE t SET n = NULL WHERE id = 5; DELETE FROM t WHERE id = 7")
	run(t, slow, "SET firn_disabled_rules = 'all'")
	for _, text := range []string{
		"SELECT s, id, s FROM t WHERE id = ?", "SELECT * FROM t WHERE ? = id AND n IS NULL ORDER BY n LIMIT 1",
		"SELECT id FROM t WHERE id = ? LIMIT 0",
		"SELECT id FROM t WHERE s = ?", "SELECT id FROM t WHERE s = ? AND id <> 4 LIMIT 2",
		"SELECT id FROM t WHERE s = ? AND id < 5",
		"SELECT id FROM t WHERE s = ? ORDER BY id DESC LIMIT 1", "SELECT id FROM t WHERE s = ? LIMIT 1, 1",
		"SELECT id FROM t WHERE d = ? AND n = 1.5",
	} {
		for _, arg := range []any{3, 5, 7, 260, uint64(1 << 63), 3.0, 3.5, "3", "A", "b", "a ", "many", "2024-01-04",
			"2024-01-04 00:00:01", nil} {
			want, err := answer(t.Context(), slow, text, arg)
			for i := 0; i < 2 && err == nil; i++ {
				expect(t, quick, want, text, arg)
			}
		}
	}
	const byID = "SELECT s FROM t WHERE id = ?"
	run(t, quick, "BEGIN; UPDATE t SET s = 'mine' WHERE id = 1")
	expect(t, quick, "mine", byID, 1)
	run(t, slow, "DELETE FROM t WHERE id = 3")
	expect(t, quick, "a", byID, 3)
	expect(t, quick, "1,1",
		"SELECT rows_out, partitions_scanned FROM query_profile() WHERE detail LIKE '%index PRIMARY'")
	held, err := quick.QueryContext(t.Context(), byID, 6)
	check(t, err)
	defer held.Close()
	expect(t, quick, "c", byID, 9)
	var s string
	if !held.Next() || held.Scan(&s) != nil || s != "B" || held.Err() != nil {
		t.Errorf("rows that were left open gave %q", s)
	}
}
