package firn_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// mixedRows makes a table with NULLs, repeats, equal texts of different bytes, and decimals too wide for a word.
func mixedRows(t *testing.T, rows int, keys string) *session {
	s := connect(t, ":memory:?parseTime=false&threads=3&sql_mode=%27%27&"+keys)
	s.exec(fmt.Sprintf(
		`CREATE OR REPLACE TABLE t (id INT, k BIGINT, name VARCHAR(60), x DOUBLE, wide DECIMAL(40,2), day DATE,
		at DATETIME(3)) AS
		SELECT n, IF(n MOD 97 = 0, NULL, n * 7919 MOD 1009 - 500),
		IF(n MOD 89 = 0, NULL, CONCAT(ELT(n MOD 4 + 1, 'Ä', 'a', 'The same start ', 'z@Z['), n * 31 MOD 997)),
			NULLIF(n * 13 MOD 641 - 300, 7) / 4e0, (n * 17 MOD 500 - 250) * IF(n MOD 2, 100000000000000000000.25, 1),
			CASE n MOD 101 WHEN 0 THEN NULL WHEN 1 THEN '0000-00-00'
			ELSE DATE'1969-06-01' + INTERVAL n * 37 MOD 40000 DAY END,
			IF(n MOD 83 = 0, NULL, TIMESTAMP'1969-12-30 22:00:00' + INTERVAL n * 41700000 MICROSECOND)
		FROM (SELECT seq4() AS n FROM TABLE(GENERATOR(ROWCOUNT => %d))) g`, rows))
	return s
}

func expectSame(t *testing.T, s, plain *session, query string) {
	t.Helper()
	got, want := s.query(query), plain.query(query)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: row %d is %s, not %s", query, i, got[i], want[i])
		}
	}
	if len(got) != len(want) || len(got) == 0 {
		t.Errorf("%s: %d rows for %d", query, len(got), len(want))
	}
}

func TestRangeJoinsAgreeWithAllPairs(t *testing.T) {
	s := mixedRows(t, 700, "")
	plain := mixedRows(t, 700, "firn_disabled_rules=%27range_joins%27")
	for _, on := range []string{
		"a.k < b.k", "a.k >= b.k + 400", "a.k BETWEEN b.k AND b.k + b.id % 50", "b.x BETWEEN a.x - 1 AND a.x + 1",
		"a.name > b.name AND a.name <= CONCAT(b.name, '5')",
		"a.wide <= b.wide AND a.wide > b.wide - 9 AND a.id <> b.id",
		"a.id % 5 = b.id % 5 AND a.day >= b.day AND a.at < b.at + INTERVAL 1 HOUR", "a.k > b.x AND a.x < b.k",
		"a.k >= b.k - 9 AND (b.x IS NULL OR a.k < b.x)", "b.k < a.k AND (a.k IS NULL OR b.id > a.k)",
		"(a.day <= b.day OR a.day IS NULL) AND (b.at IS NULL OR b.at < a.at)",
		"a.id < b.id AND IF(a.id < b.id, 0, 1) + 9223372036854775807 > 0 AND b.id - 3 < a.id",
	} {
		for _, query := range []string{
			"SELECT COUNT(*), SUM(a.id * b.id) FROM t a JOIN t b ON ?",
			"SELECT COUNT(*), COUNT(b.id), SUM(a.id * b.id) FROM t a LEFT JOIN (SELECT * FROM t WHERE id < 400) b ON ?",
			"SELECT COUNT(*), COUNT(b.id), SUM(a.id * b.id) FROM (SELECT * FROM t WHERE id < 400) a LEFT JOIN t b ON ?",
			"SELECT COUNT(*), SUM(id) FROM t a WHERE NOT EXISTS (SELECT 1 FROM t b WHERE ?)",
			"SELECT id, k > ALL (SELECT b.k FROM t b WHERE ?) FROM t a ORDER BY id",
		} {
			expectSame(t, s, plain, strings.Replace(query, "?", on, 1))
			if !slices.ContainsFunc(s.profile(),
				func(o operator) bool { return strings.HasSuffix(o.detail, "searches ranges") }) {
				t.Errorf("%s with %s searches no ranges", query, on)
			}
		}
	}
}

// Under a small memory_limit, rows are sorted in runs too short to be divided into ranges.
func TestSortsInRangesAgreeWithMergedRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs many rows")
	}
	s := mixedRows(t, 140000, "")
	plain := mixedRows(t, 140000, "memory_limit=3MB")
	for _, key := range []string{"k", "k DESC", "name", "name DESC, x", "x DESC", "wide", "id DIV 1000, k"} {
		expectSame(t, s, plain, "SELECT id FROM t ORDER BY "+key)
	}
	for _, key := range []string{"k", "name", "wide, id % 2"} {
		expectSame(t, s, plain,
			`SELECT COUNT(*), SUM(id * r), SUM(id * l), SUM(id * s), SUM(id * c)
			FROM (SELECT id, RANK() OVER w r, LAG(id, 2) OVER w l,
			SUM(id) OVER (w RANGE 3 PRECEDING) s, COUNT(x) OVER (PARTITION BY `+key+
				`) c FROM t WINDOW w AS (PARTITION BY `+key+` ORDER BY x DESC)) d`)
	}
	s.expect("SELECT COUNT(*) FROM (SELECT name, LAG(name) OVER (ORDER BY name) before_it FROM t) d WHERE "+
		"before_it > name", "0")
	s.expect("SELECT COUNT(DISTINCT CONCAT(name, '-', id DIV 2 MOD 30000)) FROM t",
		plain.query(
			"SELECT COUNT(*) FROM (SELECT DISTINCT name, id DIV 2 MOD 30000 FROM t WHERE name IS NOT NULL) d")...)
}

// Partitions of a few rows make batches too short for tables and memos of results, and for sums in lanes.
func TestRememberedResultsAgreeWithComputedOnes(t *testing.T) {
	s := mixedRows(t, 20000, "")
	plain := mixedRows(t, 20000, "partition_rows=100")
	expectSame(t, s, plain,
		`SELECT YEAR(day), DAYOFYEAR(day), LAST_DAY(day), DATEDIFF(day, at), DAYNAME(at), WEEK(at, 3), MONTHNAME(day),
		DATE_FORMAT(day, '%Y-%m'), DATE_FORMAT(at, '%d'), DATE_FORMAT(at, '%d %p'), DATE_FORMAT(at, '%i'),
		DATE_FORMAT(at, '%T'),
		CAST(k AS CHAR), CAST(id AS CHAR), HEX(k), k IN (1, -2, NULL), ELT(k, 'a'), LENGTH(REPEAT('ab', k * 9)) FROM t
		ORDER BY id`)
	expectSame(t, s, plain,
		`SELECT id DIV 3000, SUM(id - 9000), AVG(id), SUM(8796093022207 + id DIV 19999), SUM(-8796093022208 + id % 2),
		SUM(id * 900000000000)
		FROM t WHERE id % 1000 <> 7 GROUP BY 1 ORDER BY 1`)
	s.expect("SELECT COUNT(*) FROM t WHERE CASE WHEN k < 300 THEN LENGTH(REPEAT('x', IF(k < 300, 1, 1e9))) END",
		plain.query("SELECT COUNT(*) FROM t WHERE k < 300")...)
}

// A batch of one row shares no memory between strings.
func TestAppendedStringsAgreeWithSingleOnes(t *testing.T) {
	expectSame(t, mixedRows(t, 600, ""), mixedRows(t, 600, "partition_rows=1"),
		`SELECT UPPER(CONCAT(name, id, '{z')), LOWER(CONCAT(id, name)),
		REPLACE(CONCAT(name, id), '1', '--'), REPLACE(name, '', id), CAST(at AS CHAR(21)), CAST(x AS CHAR),
		CAST(wide AS CHAR(9)),
		name LIKE '%THE SAME%', id & k, k >> 2, id << 60, GREATEST(k, id), LEAST(day, at), LEAST(wide, k),
		TIMESTAMPDIFF(HOUR, day, at),
		CASE WHEN k < 0 THEN 'low' WHEN x > 0 THEN NULL ELSE 'high' END, name REGEXP 'SAME.*(t )+1|^a2',
		name REGEXP 'E (START){1,2} 1' FROM t ORDER BY id`)
}

func TestHashLookupsAgreeWithScans(t *testing.T) {
	s := mixedRows(t, 3000, "partition_rows=700")
	plain := mixedRows(t, 3000, "partition_rows=700&firn_disabled_rules=%27hash_lookups%27")
	scanned := func(s *session) (rows int) {
		if err := s.QueryRowContext(t.Context(),
			"SELECT SUM(rows_scanned) FROM query_profile()").Scan(&rows); err != nil {
			t.Fatal(err)
		}
		return rows
	}
	for _, sub := range []string{
		"SELECT MAX(b.id) FROM t b WHERE b.k = a.k AND b.x <> a.x",
		"SELECT b.name FROM t b WHERE b.k <=> a.k AND b.id <> a.id ORDER BY b.day DESC, b.id LIMIT 1",
		"SELECT SUM(b.id * a.id) FROM t b WHERE b.name = UPPER(a.name)",
		"SELECT COUNT(*) FROM (SELECT id FROM t b WHERE b.wide = a.wide AND b.x = a.x UNION ALL SELECT id FROM t c " +
			"WHERE c.x = a.k) u",
	} {
		expectSame(t, s, plain, "SELECT id, ("+sub+") FROM t a WHERE id < 600 ORDER BY id")
		if scanned(s)*3 > scanned(plain) {
			t.Errorf("%s looked nothing up", sub)
		}
	}
	// The key overflows for rows that the other condition drops.
	expectSame(t, s, plain,
		`SELECT id, (SELECT COUNT(a.id + b.id) FROM t b WHERE b.k < 2 AND b.k > -2 AND b.k * 9223372036854775807 = a.k)
		FROM t a WHERE id < 600 ORDER BY id`)
}

func TestNotInOfTuplesAgreesWithSubqueries(t *testing.T) {
	s := mixedRows(t, 1500, "")
	plain := mixedRows(t, 1500, "firn_disabled_rules=%27decorrelate%27")
	for _, where := range []string{"id % 3 = 0", "id % 3 = 0 AND k IS NOT NULL AND name IS NOT NULL", "id = 0",
		"id < 0", "id = 97"} {
		expectSame(t, s, plain,
			"SELECT id, (k, UPPER(name)) IN (SELECT k, name FROM t WHERE "+where+") FROM t WHERE id < 400 ORDER BY id")
		expectSame(t, s, plain,
			"SELECT COUNT(*), SUM(id) FROM t WHERE id < 400 AND (x, k, wide) NOT IN (SELECT x, k, wide FROM t WHERE "+
				where+")")
	}
}

func TestDistinctUnderLimitStopsReading(t *testing.T) {
	s := mixedRows(t, 3000, "partition_rows=100")
	s.expect("SELECT DISTINCT id DIV 60 FROM t LIMIT 2, 2", "2", "3")
	if read := s.profile().partitionsRead(); read != 2 {
		t.Errorf("%d partitions were read", read)
	}
	s.expect("SELECT id % 2, COUNT(*) FROM t GROUP BY 1 LIMIT 1", "0|1500")
	s.expect("SELECT DISTINCT id DIV 2900 FROM t LIMIT 5", "0", "1")
}

// With little memory an aggregate spills instead, and with somewhat more it gives up dividing midway.
func TestGroupsInBucketsAgreeWithSpilledOnes(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs many rows")
	}
	const rows = 400000
	plain := mixedRows(t, rows, "memory_limit=16MB")
	roomy := mixedRows(t, rows, "partition_rows=16384")
	tight := mixedRows(t, rows, "partition_rows=16384&memory_limit=100MB&threads=1")
	for _, groups := range []string{
		"SELECT id % 250000 * 1000003, COUNT(*), SUM(wide), id - MIN(id) FROM t GROUP BY 1",
		"SELECT CONCAT(name, REPEAT('x', 60), id % 280), COUNT(x), MAX(at), id - MIN(id) FROM t GROUP BY 1",
		"SELECT CONCAT_WS('/', k, x, day), COUNT(*), AVG(id), id - MIN(id) FROM t GROUP BY k, x, day",
	} {
		from := " FROM (" + groups + ") g (a, n, v, later)"
		digest := "SELECT COUNT(*), SUM(CRC32(CONCAT_WS(' ', a, n, v)))" + from
		want := plain.query(digest)
		roomy.expect(digest, want...)
		tight.expect(digest, want...)
		roomy.expect("SELECT MAX(later)"+from, "0") // a column that is no key comes from the group's first row
	}
}

// With little memory, a join divides its rows into parts too small for workers to build together.
func TestJoinsBuiltTogetherAgreeWithDividedOnes(t *testing.T) {
	s, plain := mixedRows(t, 70000, ""), mixedRows(t, 70000, "memory_limit=4MB")
	for _, on := range []string{
		"a.id * 1000003 = b.id * 2000006", "CONCAT(a.name, a.id % 999) = UPPER(CONCAT(b.name, b.id % 998))",
		"a.at <=> b.at AND a.wide = b.wide AND a.x <=> b.x", "a.name = b.name AND a.day = b.day",
	} {
		expectSame(t, s, plain, "SELECT COUNT(*), COUNT(b.id), SUM(a.id * b.id) FROM t a LEFT JOIN t b ON "+on)
	}
}

// The first key of the dimension tells its rows apart, and is selective enough to be tested before the filter.
func TestJoinsOnADenseKeyAndOthersAgreeWithSubqueries(t *testing.T) {
	s := mixedRows(t, 20000, "")
	s.exec("CREATE TABLE d AS SELECT k + 500 AS u, MIN(id) % 3 AS m FROM t WHERE k < -400 GROUP BY k ORDER BY m")
	const paired = "CONCAT(t.k + 500, '/', NULLIF(t.id % 4, 1)) IN (SELECT CONCAT(u, '/', m) FROM d)"
	for _, on := range []string{
		"t.k + 500 = u AND NULLIF(t.id % 4, 1) = m", "NULLIF(t.id % 4, 1) <=> m AND t.k + 500 <=> u",
	} {
		want := s.query("SELECT COUNT(*), SUM(id) FROM t WHERE id % 7 < id % 5 AND IFNULL(" + paired + ", 0)")
		s.expect("SELECT COUNT(*), SUM(id) FROM t JOIN d ON "+on+" WHERE id % 7 < id % 5", want...)
		s.expect("SELECT COUNT(u), SUM(IF(u IS NULL, 0, id)) FROM t LEFT JOIN d ON "+on+" WHERE id % 7 < id % 5",
			want...)
	}
}
