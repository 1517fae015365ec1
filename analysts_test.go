package firn_test

import (
	"strings"
	"testing"
)

// DuckDB checks the answers of these additions in bench/compare. Here is what it cannot say.

func TestNamesOfAdditionsStayFree(t *testing.T) {
	s := connect(t, ":memory:")
	s.exec("CREATE TABLE qualify (qualify INT, nulls INT, median INT, corr INT, `within` INT, try_cast INT)",
		"INSERT INTO qualify VALUES (1, 2, 3, 4, 5, 6)")
	s.expect("SELECT qualify - 1, nulls first, median, corr within, try_cast FROM qualify qualify", "0|2|3|4|6")
	s.expect("SELECT nulls qualify FROM qualify qualify WHERE qualify.qualify = 1 ORDER BY nulls", "2")
	s.expect("SELECT a FROM (SELECT 1) qualify (a) LEFT JOIN qualify q ON qualify = 1", "1")
	s.expect("SELECT qualify FROM qualify QUALIFY (qualify) = COUNT(*) OVER () ORDER BY nulls NULLS LAST", "1")
	s.expect("SELECT MEDIAN(median), SPLIT_PART('a,b', ',', 0) FROM qualify", "3.000|a")
	s.exec("CREATE FUNCTION median(a INT) RETURNS INT RETURN a + 100",
		"CREATE FUNCTION try_cast(a INT) RETURNS INT RETURN a + 200",
		"CREATE FUNCTION split_part(a TEXT, b TEXT, c INT) RETURNS TEXT RETURN 'mine'")
	s.expect("SELECT MEDIAN(median), SPLIT_PART('a,b', ',', 0) FROM qualify", "103|mine")
	s.expect("SELECT try_cast(1), TRY_CAST('x' AS SIGNED), MEDIAN(1) OVER ()", "201|NULL|1.000")
	s.exec("SET firn_mysql_only = 1")
	s.expect("SELECT median(median) FROM `qualify`", "103")
}

func TestAdditionsAreRefusedUnderMySQLOnly(t *testing.T) {
	s := connect(t, ":memory:")
	s.exec("CREATE TABLE t (a INT, d DATE)")
	for query, number := range map[string]uint16{
		"SELECT a FROM t QUALIFY RANK() OVER () = 1": 1064, "SELECT a FROM t ORDER BY a NULLS FIRST": 1064,
		"SELECT a FROM t GROUP BY ALL": 1064, "SELECT TRY_CAST(a AS DATE) FROM t": 1064,
		"SELECT PERCENTILE_CONT(1) WITHIN GROUP (ORDER BY a) FROM t": 1064, "SELECT MEDIAN(a) OVER () FROM t": 1064,
		"SELECT RANK() OVER (ORDER BY a NULLS LAST) FROM t": 1064, "SELECT MAX_BY(a, d) FROM t": 1305,
		"SELECT DATE_TRUNC('day', d) FROM t": 1305, "SELECT COUNT_IF(a) FROM t": 1305,
	} {
		s.exec("SET firn_mysql_only = 0", query, "SET firn_mysql_only = 1")
		if _, err := s.lines(query); errorNumber(err) != number {
			t.Errorf("%s: %v", query, err)
		}
	}
}

func TestMisusedAdditionsNameTheCause(t *testing.T) {
	s := connect(t, ":memory:")
	s.exec("CREATE TABLE t (a INT, d DATE)", "INSERT INTO t VALUES (1, '2024-01-01')")
	for query, cause := range map[string]string{
		"SELECT a FROM t QUALIFY a = 1":                                "needs a window function",
		"SELECT RANK() OVER () r FROM t QUALIFY SUM(r) OVER () = 1":    "alias of a window function",
		"SELECT COUNT(*) FROM t GROUP BY d QUALIFY RANK() OVER () = a": "not in GROUP BY",
		"SELECT PERCENTILE_CONT(1.5) WITHIN GROUP (ORDER BY a) FROM t": "from 0 to 1",
		"SELECT PERCENTILE_CONT(a) WITHIN GROUP (ORDER BY a) FROM t":   "must be a constant",
		"SELECT PERCENTILE_CONT(0.5, a) FROM t":                        "syntax",
		"SELECT MAX_BY(a) WITHIN GROUP (ORDER BY a) FROM t":            "syntax",
		"SELECT MEDIAN(DISTINCT a) FROM t":                             "syntax",
		"SELECT MEDIAN() FROM t":                                       "parameter count",
		"SELECT MEDIAN(d) FROM t":                                      "PERCENTILE_DISC takes them",
		"SELECT MEDIAN(a) OVER (ORDER BY a) FROM t":                    "ORDER BY or a frame",
		"SELECT DATE_TRUNC('eon', d) FROM t":                           "the unit must be",
		"SELECT TIME_SLICE(d, 0, 'day') FROM t":                        "must be a positive",
		"SELECT TIME_SLICE(d, 9223372036854775807, 'year') FROM t":     "must be a positive",
		"SELECT TIME_SLICE(d, 1, 'day', 'middle') FROM t":              "'START' or 'END'",
	} {
		if _, err := s.lines(query); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", query, err)
		}
	}
}

func TestTimeBucketsPrune(t *testing.T) {
	s := connect(t, ":memory:?partition_rows=1440&parseTime=false")
	s.exec("CREATE OR REPLACE TABLE t (at DATETIME, n INT) AS SELECT TIMESTAMP'2024-01-01 00:00:00' + " +
		"INTERVAL seq4() MINUTE, seq4() % 7 FROM TABLE(GENERATOR(ROWCOUNT => 14400))")
	for cond, want := range map[string]string{
		"DATE_TRUNC('hour', at) = '2024-01-03 05:00:00'":             "60",
		"TIME_SLICE(at, 5, 'MINUTE', 'END') = '2024-01-03 05:05:00'": "5",
	} {
		s.expect("SELECT COUNT(n + 1) FROM t WHERE "+cond, want)
		if read := s.profile().partitionsRead(); read != 1 {
			t.Errorf("%s reads %d partitions", cond, read)
		}
	}
}

func TestPercentilesSpill(t *testing.T) {
	s, plain := mixedRows(t, 70000, "memory_limit=1MB&partition_rows=4096"), mixedRows(t, 70000, "")
	for _, query := range []string{
		"SELECT MEDIAN(x), MEDIAN(wide), PERCENTILE_DISC(0.3) WITHIN GROUP (ORDER BY day DESC) FROM t",
		"SELECT k % 5, MEDIAN(id), COUNT(*) FROM t GROUP BY 1 ORDER BY 1",
		"SELECT id % 30000, MEDIAN(k), MAX_BY(name, id), APPROX_COUNT_DISTINCT(name) FROM t GROUP BY 1 ORDER BY 1",
	} {
		expectSame(t, s, plain, query)
		if s.profile().spilled() == 0 {
			t.Errorf("%s spills nothing", query)
		}
	}
}
