package firn_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// logs makes 100 partitions of 100 rows. A tenant has 250 rows. All else is scattered, or rare.
func logs(t *testing.T, keys string) *session {
	s := connect(t, ":memory:?parseTime=false&partition_rows=100&"+keys)
	s.exec(`CREATE TABLE l (id INT, doc JSON, email VARCHAR(40), msg TEXT, x INT, y INT) AS
		SELECT n AS id, JSON_OBJECT('tenant', CONCAT('t', n DIV 250), 'seq', n, 'price', IF(n % 3, n + 0.5e0, n),
				'user', JSON_OBJECT('name', CONCAT('u', h), 'left', IF(n % 7, h, NULL)), 'tags', JSON_ARRAY(n DIV 100),
				IF(n % 2500 = 77, 'fault', 'ok'), n % 2 = 1) AS doc,
			CONCAT('User', h, '@Example.org') AS email,
			CONCAT(CASE n WHEN 1234 THEN 'Quota exhausted' WHEN 4321 THEN 'quota exceeded' WHEN 5555
				THEN 'Диск ПЕРЕПОЛНЕН'
				WHEN 7777 THEN '磁盘已满' WHEN 8888 THEN 'Café fermé'
				ELSE ELT(1 + n % 5, 'quota checked', 'pool exhausted', 'limit exceeded', 'диск проверен', '磁盘正常') END,
				' for ', MD5(n)) AS msg,
			h AS x, n * 40503 % 999983 AS y
		FROM (SELECT seq4() AS n, seq4() * 2654435761 % 1000003 AS h FROM TABLE(GENERATOR(ROWCOUNT => 10000))) g`,
		"CREATE TABLE tenants (name VARCHAR(8) COLLATE utf8mb4_bin, seq INT)",
		"INSERT INTO tenants VALUES ('t17', 5), ('t18', 9000)")
	return s
}

// checkReads runs a query, and holds it to the answer of plain and to a number of partitions.
func (s *session) checkReads(plain *session, most int, query string, args ...any) {
	s.t.Helper()
	got := s.query(query, args...)
	if read := s.profile().partitionsRead(); read > most {
		s.t.Errorf("%s %v: read %d partitions, want at most %d", query, args, read, most)
	}
	want := plain.query(query, args...)
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		s.t.Errorf("%s %v\n got %.10q\nwant %.10q", query, args, got, want)
	}
}

func TestJSONPathsPruneAtOnce(t *testing.T) {
	const from = "SELECT id FROM l WHERE "
	s, plain := logs(t, "threads=1&firn_disabled_rules=%27learned_pruning%27"), logs(t, "firn_disabled_rules=%27all%27")
	for query, most := range map[string]int{
		from + "doc->>'$.tenant' = 't17'":                                    3,
		from + `doc->'$."tenant"' = 't17'`:                                   3,
		from + "JSON_UNQUOTE(JSON_EXTRACT(doc, '$.tenant')) IN ('t1', 'T2')": 3,
		from + "JSON_VALUE(doc, '$.tenant') = 't17'":                         3,
		from + "doc->>'$.tenant' LIKE 't17%'":                                5,
		// A default breaks the order of the values.
		from + "JSON_VALUE(doc, '$.seq' RETURNING DECIMAL(3,2) DEFAULT 1 ON ERROR) = 7": 100,
		// The text 7.5 is cut, where the number would be rounded.
		from + "CAST(doc->>'$.price' AS SIGNED) = 7":                                      100,
		from + "doc->'$.seq' = 5":                                                         1,
		from + "doc->>'$.seq' = 5":                                                        1,
		from + "doc->>'$.seq' = '5'":                                                      1,
		from + "doc->'$.seq' BETWEEN 150 AND 250":                                         2,
		from + "CAST(doc->>'$.seq' AS UNSIGNED) * 2 > 19900":                              1,
		from + "JSON_VALUE(doc, '$.seq' RETURNING SIGNED) < 7":                            1,
		from + "JSON_VALUE(doc, '$.price' RETURNING DECIMAL(8,1)) < 7":                    1,
		from + "doc->'$.price' > 9990":                                                    1,
		from + "doc->>'$.price' > 9990":                                                   1,
		from + "doc->>'$.user.name' = 'u0'":                                               2,
		from + "JSON_EXTRACT(doc->'$.user', '$.left') = 2654435761 % 1000003":             2,
		from + "doc->'$.tags[0]' = 42":                                                    1,
		from + "doc->'$.fault' IS NOT NULL":                                               4,
		from + "doc->'$.nothing' = 1 OR doc->'$.seq' IS NULL":                             0,
		"SELECT id FROM l ORDER BY CAST(doc->>'$.seq' AS SIGNED) DESC LIMIT 3":            1,
		"SELECT id FROM l ORDER BY doc->'$.price' DESC LIMIT 3":                           1,
		"SELECT id FROM l JOIN tenants ON doc->>'$.tenant' = name":                        1 + 6,
		"SELECT id FROM l JOIN tenants ON CAST(doc->'$.seq' AS SIGNED) = seq":             1 + 2,
		"SELECT MAX(doc->>'$.tenant'), SUM(CAST(doc->>'$.seq' AS SIGNED)) FROM l":         0,
		"SELECT doc->>'$.tenant', COUNT(doc->'$.user.left') FROM l GROUP BY 1":            20,
		from + "doc->'$.seq' = (SELECT MAX(CAST(doc->'$.seq' AS SIGNED)) FROM l) LIMIT 1": 1,
	} {
		s.checkReads(plain, most, query)
	}
	s.checkReads(plain, 3, from+"JSON_UNQUOTE(JSON_EXTRACT(doc, ?)) = ?", "$.tenant", "t17")
}

func TestScansLearn(t *testing.T) {
	const from = "SELECT id FROM l WHERE "
	plain := logs(t, "firn_disabled_rules=%27all%27")
	of := func(value string, id int) any {
		return plain.query(fmt.Sprint("SELECT ", value, " FROM l WHERE id = ", id))[0]
	}
	three := func(value string) [3]any { return [3]any{of(value, 9100), of(value, 9500), of(value, 333)} }
	for query, args := range map[string][3]any{
		from + "LOWER(email) = ?":               three("LOWER(email)"),
		from + "SUBSTRING(msg, -32) = ?":        three("UPPER(RIGHT(msg, 32))"),
		from + "x + y = ?":                      three("x + y"),
		from + "msg = ?":                        three("msg"),
		from + "id = 5 OR x + y = ?":            three("x + y"),
		from + "UPPER(doc->>'$.user.name') = ?": three("UPPER(doc->>'$.user.name')"),
		from + "x * y > ?":                      {999e9, 998e9, 980e9},
		from + "msg LIKE ?": {"%quota exhausted%", "%nothing%",
			"%QUOTA_exceeded%quota exc%"},
		from + "msg LIKE CONCAT('%', ?, '%')":              {"磁盘已满", "переполнен", of("MID(MD5(id), 5, 16)", 10)},
		from + "INSTR(msg, ?)":                             {"cafe ferme", "quota exhausted", "переполнен"},
		from + "LOCATE(?, msg) > 0":                        {"quota exceeded", "Cafe", "已满"},
		from + "msg REGEXP ?":                              {"fermé", "^диск п[её]ре", "quota (exhausted|exceeded)"},
		"SELECT id FROM l ORDER BY x * y DESC LIMIT ?":     {3, 2, 3},
		"SELECT id FROM l ORDER BY REVERSE(email) LIMIT ?": {1, 2, 2},
	} {
		s := logs(t, "threads=1")
		s.checkReads(plain, 100, query, args[0])
		s.checkReads(plain, 100, query, args[1])
		s.checkReads(plain, 4, query, args[2])
	}
}

func TestScansRememberMisses(t *testing.T) {
	const query = "SELECT id FROM l WHERE x % 1000 + 1 = y % 1000 AND x < y AND x % 2 = id DIV 3 % 2"
	s, plain := logs(t, ""), logs(t, "firn_disabled_rules=%27all%27")
	matches := len(s.query(query))
	s.checkReads(plain, matches+8, query) // a few are read to try summaries of its parts
	s.checkReads(plain, matches, query)
	if fates := s.query(query + " LIMIT 100"); len(fates) != matches {
		t.Fatal(fates)
	}
	fates := s.query("SELECT partition_map FROM query_profile() WHERE operator = 'TableScan'")[0]
	if learned := strings.Count(fates, "l"); learned < 100-matches {
		t.Errorf("the profile has %s", fates)
	}
	s.exec("SET firn_disabled_rules = 'learned_pruning'")
	s.query(query)
	if read := s.profile().partitionsRead(); read != 100 {
		t.Errorf("without the rule, it read %d partitions", read)
	}
}

// TestLearnedAnswersStayTrue has the cases in which what was learned must not be used.
func TestLearnedAnswersStayTrue(t *testing.T) {
	s := connect(t, ":memory:?parseTime=false&partition_rows=4")
	s.exec(`CREATE TABLE t (n INT, at TIMESTAMP, s VARCHAR(40)) AS SELECT seq4() AS n,
		TIMESTAMP '2024-01-01 00:00:00' + INTERVAL seq4() DAY AS at, CONCAT(seq4(), IF(seq4() = 9, 'x', '')) AS s
		FROM TABLE(GENERATOR(ROWCOUNT => 40))`)
	learn := func(query string, want ...string) {
		t.Helper()
		for range 3 {
			s.expect(query, want...)
		}
	}

	// Deleted rows are there in a clone.
	s.exec("CREATE TABLE whole CLONE t", "DELETE FROM t WHERE n = 5", "RENAME TABLE t TO less")
	for _, step := range [][]string{{"less"}, {"whole", "5"}} {
		s.exec("RENAME TABLE " + step[0] + " TO t")
		learn("SELECT n FROM t WHERE n * n + 25 = 10 * n", step[1:]...)
		s.exec("RENAME TABLE t TO " + step[0])
	}

	// Clones give one id to columns of different defaults.
	for _, fill := range []string{"1", "2"} {
		s.exec("CREATE OR REPLACE TABLE t CLONE whole", "ALTER TABLE t ADD k INT DEFAULT "+fill)
		learn("SELECT n * k FROM t WHERE n * k = 30", "30")
	}

	// A Top-K keeps the filter from seeing the matches of all partitions but one.
	s.exec(`CREATE TABLE ranked AS SELECT n, CASE WHEN n = 36 THEN 500 WHEN n % 4 = 0 THEN n ELSE 1000 + n END AS k
		FROM whole ORDER BY n`)
	learn("SELECT n FROM ranked WHERE n % 4 = n DIV 99 ORDER BY k DESC LIMIT 1", "36")
	s.expect("SELECT SUM(k) FROM ranked WHERE n % 4 = n DIV 99", "644")

	// Settings change what an expression gives.
	for zone, want := range map[string]string{"+00:00": "13", "+12:00": "1"} {
		s.exec("SET time_zone = '" + zone + "'")
		learn("SELECT n FROM t WHERE n < 20 AND "+
			"HOUR(CAST(CONCAT('2024-01-01 ', LPAD(n % 20, 2, 0), ':00:00+00:00') AS DATETIME)) = 13", want)
	}
	for locale, want := range map[string]string{"en_US": "0", "de_DE": "9"} {
		s.exec("SET time_zone = '+00:00', lc_time_names = '" + locale + "'")
		learn("SELECT COUNT(*) FROM t WHERE CONCAT(MONTHNAME(at), LEFT(s, 0)) = 'Februar'", want)
	}

	// Each row is drawn, sooner or later.
	drawn := map[string]bool{}
	for range 100 {
		for _, n := range s.query("SELECT n FROM t WHERE RAND() + n * 0 < 0.25") {
			drawn[n] = true
		}
	}
	if len(drawn) != 40 {
		t.Errorf("only %d rows were drawn", len(drawn))
	}

	// A Top-K does not test the rows that cannot enter it.
	s.exec("CREATE TABLE u (n INT, k INT) AS SELECT n, n % 4 * 10 + n DIV 4 AS k FROM t")
	learn("SELECT n FROM u WHERE n * n + 1 = 2 * n OR n * n = 39 * n ORDER BY k DESC LIMIT 1", "39")
	learn("SELECT n FROM u WHERE n * n + 1 = 2 * n OR n * n = 39 * n ORDER BY n", "0", "1", "39")

	// Only the rows that reach a cast warn.
	s.exec("CREATE TABLE j AS SELECT JSON_OBJECT('s', s) AS doc, n FROM t")
	s.expect("SELECT SUM(IF(n <> 9, CAST(doc->>'$.s' AS SIGNED), 0)) FROM j", "771")
	s.expect("SHOW WARNINGS")

	// A row that warns does so in each run, and one that fails too.
	for run := range 4 {
		s.expect("SELECT n FROM t WHERE CAST(s AS SIGNED) + n = 6", "3")
		if warnings := s.query("SHOW WARNINGS"); len(warnings) != 1 {
			t.Errorf("run %d left the warnings %q", run, warnings)
		}
		if _, err := s.lines("SELECT n FROM t WHERE CAST(s AS JSON) = n + 50"); errorNumber(err) != 3141 {
			t.Errorf("run %d gave %v", run, err)
		}
	}
}

func TestInterleavedClustering(t *testing.T) {
	plain := logs(t, "firn_disabled_rules=%27all%27")
	s := logs(t, "firn_disabled_rules=%27learned_pruning%27")
	const ofX, ofY = "SELECT id FROM l WHERE x BETWEEN 301000 AND 302000",
		"SELECT id FROM l WHERE y BETWEEN 70100 AND 71000"
	s.exec("ALTER TABLE l CLUSTER BY (x, y)", "OPTIMIZE TABLE l")
	s.checkReads(plain, 2, ofX)
	s.exec("ALTER TABLE l CLUSTER BY INTERLEAVED (x, y)", "OPTIMIZE TABLE l")
	s.checkReads(plain, 20, ofX)
	s.checkReads(plain, 20, ofY)
	s.checkReads(plain, 4, ofX+" AND y BETWEEN 70100 AND 71000")

	s.exec("ALTER TABLE l CLUSTER BY INTERLEAVED (doc->'$.user.left', CAST(doc->>'$.seq' AS SIGNED))",
		"OPTIMIZE TABLE l")
	s.checkReads(plain, 30, "SELECT * FROM l WHERE doc->'$.user.left' BETWEEN 301000 AND 302000")
	s.checkReads(plain, 20, "SELECT * FROM l WHERE doc->>'$.seq' = 7777")

	_, definition, _ := strings.Cut(s.query("SHOW CREATE TABLE l")[0], "|")
	s.exec("RENAME TABLE l TO old", definition, "INSERT INTO l SELECT * FROM old")
	s.checkReads(plain, 20, "SELECT * FROM l WHERE doc->>'$.seq' = 7777")
	if _, err := s.lines("ALTER TABLE l DROP doc"); errorNumber(err) != 3837 {
		t.Errorf("dropping the key's column gave %v", err)
	}
	s.exec("ALTER TABLE l DROP CLUSTERING KEY", "ALTER TABLE l DROP doc")
}

func TestFullTextSearchesPrune(t *testing.T) {
	for parser, searches := range map[string]map[string]string{
		"":                  {"+quota +exhausted": "1234", "переполнен": "5555", `"quota exceeded"`: "4321"},
		"WITH PARSER ngram": {"已满": "7777"},
	} {
		s := logs(t, "firn_disabled_rules=%27learned_pruning%27")
		s.exec("ALTER TABLE l ADD FULLTEXT (msg) "+parser, "OPTIMIZE TABLE l")
		for search, id := range searches {
			s.expect("SELECT id FROM l WHERE MATCH (msg) AGAINST ('"+search+"' IN BOOLEAN MODE)", id)
			if read := s.profile().partitionsRead(); read != 1 {
				t.Errorf("%s reads %d partitions", search, read)
			}
		}
	}
}
