package firn_test

import (
	"slices"
	"strings"
	"testing"
)

// events makes 100 partitions of 100 rows. id counts them; at is an hour later in each row; a device has 50 rows.
func events(t *testing.T, keys string) *session {
	s := connect(t, ":memory:?parseTime=false&partition_rows=100&"+keys)
	s.exec(`CREATE OR REPLACE TABLE e (id INT, at DATETIME, device INT, name VARCHAR(20), price DECIMAL(8,2), late INT,
			colour VARCHAR(8), shape VARCHAR(8), scattered BIGINT) AS
		SELECT n, TIMESTAMP '2024-01-01 00:00:00' + INTERVAL n HOUR, n DIV 50,
		CONCAT(IF(n % 2, 'name-', 'NAME-'), LPAD(n, 5, '0')),
			n / 4, IF(n DIV 100 = 40, NULL, n), IF(n % 2, 'red', 'blue'), IF(n % 2 = 1 OR n = 7000, 'round', 'square'),
			n * 2654435761 % 1000003
		FROM (SELECT seq4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 10000))) g`,
		"CREATE TABLE k (id INT, device INT, name VARCHAR(20))",
		"INSERT INTO k VALUES (10, 0, 'Name-00010'), (9000, 180, 'Náme-09000')")
	return s
}

// TestPruning checks how many of e's partitions each technique reads, and that the answer is that of no rules at all.
func TestPruning(t *testing.T) {
	const from = "SELECT id FROM e WHERE "
	s := events(t, "threads=4")
	plain := events(t, "firn_disabled_rules=%27all%27")
	for _, c := range []struct {
		query string
		most  int
	}{
		// Filters
		{from + "id * 2 + 1 BETWEEN 1001 AND 1011", 1},
		{from + "-id > -50", 1},
		{from + "CAST(price AS SIGNED) = 510", 1},
		{from + "ROUND(price / 10) = 101", 1},
		{from + "DATE(at) = '2024-01-02'", 1},
		{from + "YEAR(at) = 2023", 0},
		{from + "YEAR(at) = 2024 AND MONTH(at) = 3 AND DAY(at) = 12", 1},
		{from + "device % 100 = 7", 2},
		{from + "DATE_FORMAT(at, '%Y-%m-%d') = '2024-01-02'", 1},
		{from + "DATE_FORMAT(at, '%Y-%m') LIKE '2023%'", 0},
		{from + "at + INTERVAL 3 DAY < '2024-01-05'", 1},
		{from + "at - INTERVAL 1 MONTH < '2023-12-02'", 1},
		{from + "IF(colour = 'red', id, 0) > 9950", 1},
		{from + "CASE WHEN id < 5000 THEN id ELSE 1 END = 4500", 1},
		{from + "COALESCE(late, id) = 4010", 1},
		{from + "name LIKE 'name-0501%'", 1},
		{from + "(device, id) IN ((0, 3), (100, 5001))", 2},
		{from + "(device, id) > (198, 9910)", 1},
		{from + "NOT (id >= 30 AND id <= 9990)", 2},
		{from + "id = 5 OR name = 'NAME-07777'", 2},
		{from + "late IS NULL", 1},
		{from + "at > NOW() + INTERVAL 100 YEAR", 0},
		{from + "id = (SELECT MAX(id) + 1 FROM k)", 1},
		{from + "colour = 'blue' AND shape = 'round'", 1},
		{from + "NOT (colour = 'red' OR shape = 'square')", 1},
		{from + "scattered = 2654435761 * 777 % 1000003", 4},
		// Metadata
		{"SELECT COUNT(*), COUNT(late), MIN(at), MAX(name), SUM(price), AVG(id) FROM e", 0},
		{"SELECT COUNT(*), SUM(price) FROM e WHERE id BETWEEN 150 AND 8049", 2},
		{"SELECT id DIV 1000, COUNT(*), MAX(price) FROM e GROUP BY 1", 0},
		{"SELECT YEAR(at), SUM(id) FROM e GROUP BY 1", 1},
		{from + "(SELECT MIN(id) FROM e) > 0 AND id % 7 = 0 UNION ALL " + from + "id < 3", 1},
		// LIMIT and Top-K
		{"SELECT COUNT(*) FROM (" + from + "id > 98 LIMIT 10) q", 1},
		{"SELECT id FROM e ORDER BY device DESC, scattered LIMIT 10", 1},
		{"SELECT late FROM e ORDER BY late DESC LIMIT 10", 1},
		{"SELECT late FROM e ORDER BY late LIMIT 10", 1},
		{"SELECT id FROM e ORDER BY id LIMIT 10 OFFSET 150", 2},
		{"SELECT id FROM e ORDER BY 1000 - id * 2 LIMIT 10", 1},
		{"SELECT name FROM e ORDER BY name DESC LIMIT 10", 1},
		{from + "scattered % 2 = 0 ORDER BY at DESC LIMIT 10", 1},
		{"WITH c AS (SELECT id + 1 AS n, name FROM e) SELECT * FROM c ORDER BY n DESC LIMIT 10", 1},
		{"SELECT id FROM e UNION ALL SELECT id + 5000 FROM e ORDER BY id LIMIT 10", 1},
		{"SELECT e.id FROM e LEFT JOIN k USING (device) ORDER BY e.id DESC LIMIT 10", 1},
		{"SELECT e.id FROM e JOIN k ON e.id % 2 = k.id % 10 ORDER BY e.id DESC LIMIT 10", 1},
		{"SELECT device, SUM(scattered % 5) FROM e GROUP BY device ORDER BY device DESC LIMIT 3", 2},
		{"SELECT * FROM (SELECT id, ROW_NUMBER() OVER (ORDER BY at DESC) n FROM e) q WHERE n <= 5", 1},
		// Join filters
		{"SELECT e.id FROM e JOIN k ON e.device = k.device AND e.id = k.id", 2},
		{"SELECT e.id FROM e JOIN k USING (name)", 2},
		{"SELECT e.id FROM e JOIN k ON e.id + 1 = k.id", 2},
		{"SELECT * FROM (SELECT device, SUM(scattered % 5) FROM e GROUP BY device) g JOIN k USING (device)", 2},
		{"SELECT * FROM (SELECT id FROM e UNION ALL SELECT late FROM e) u JOIN k USING (id)", 4},
		{"SELECT b.id FROM k JOIN e a USING (id) JOIN e b ON b.device = a.device", 4},
		{from + "id IN (SELECT id FROM k)", 2},
		{"SELECT k.id, (SELECT MAX(scattered) FROM e WHERE e.device = k.device) FROM k", 2},
		{"WITH c AS MATERIALIZED (SELECT id, price FROM e) SELECT * FROM k JOIN (SELECT * FROM c UNION ALL SELECT * " +
			"FROM c) u USING (id)", 2},
		// Sharing
		{"SELECT * FROM (SELECT scattered % 3 m, SUM(id) FROM e GROUP BY 1) a JOIN (SELECT scattered % 3 m, SUM(id) " +
			"FROM e GROUP BY 1) b USING (m)", 100},
	} {
		got := s.query(c.query)
		p, want := s.profile(), plain.query(c.query)
		if !strings.Contains(c.query, "ORDER BY") || strings.Contains(c.query, "OVER") {
			slices.Sort(got)
			slices.Sort(want)
		}
		read := 0
		for _, scan := range p.named("TableScan") {
			if strings.HasPrefix(scan.detail, "e ") {
				read += scan.read
			}
		}
		if !slices.Equal(got, want) || read > c.most {
			t.Errorf("%s\nread %d partitions, want at most %d\n got %.200q\nwant %.200q\n%s", c.query, read, c.most,
				strings.Join(got, " "), strings.Join(want, " "), p.shape())
		}
	}
}

func TestParametersPruneInACachedPlan(t *testing.T) {
	s := events(t, "")
	for _, id := range []int{5, 5000, 9999} {
		if got := s.query("SELECT id - ? FROM e WHERE id + 1 = ? + 1", id, id); !slices.Equal(got, []string{"0"}) ||
			s.profile().partitionsRead() != 1 {
			t.Errorf("%d gave %q", id, got)
		}
	}
}

func TestMetadataAnswersFollowWrites(t *testing.T) {
	s := events(t, "")
	const totals = "SELECT COUNT(*), MIN(id), MAX(id), SUM(id) FROM e"
	s.exec("DELETE FROM e WHERE id = 9999")
	s.expect(totals, "9999|0|9998|49985001")
	if s.profile().partitionsRead() != 1 {
		t.Error("only the partition with a deleted row needs reading")
	}
	s.exec("BEGIN", "UPDATE e SET id = -1 WHERE id = 0")
	s.expect(totals, "9999|-1|9998|49985000")
	s.exec("ROLLBACK")
	s.expect(totals, "9999|0|9998|49985001")
}

func TestJoinFilterSwitchesItselfOff(t *testing.T) {
	s := connect(t, ":memory:?threads=1")
	// Only one key in 100 has no match, so a filter that stayed on would drop 10,000 rows.
	s.exec("CREATE OR REPLACE TABLE big (k INT) AS SELECT seq4() % 1000 FROM TABLE(GENERATOR(ROWCOUNT => 1000000))",
		"CREATE OR REPLACE TABLE small (k INT) AS SELECT seq4() FROM TABLE(GENERATOR(ROWCOUNT => 1000)) WHERE "+
			"seq4() % 100 > 0")
	s.expect("SELECT COUNT(*) FROM big JOIN small USING (k)", "990000")
	if passed := s.profile().named("JoinFilter")[0].rows; passed < 998000 {
		t.Errorf("the filter passed only %d rows", passed)
	}
}

func TestEachReferenceIsChosenOnItsOwn(t *testing.T) {
	s := events(t, "")
	s.query(`WITH c AS (SELECT device, MD5(GROUP_CONCAT(name)) AS digest, SUM(price) AS total FROM e GROUP BY device)
		SELECT digest FROM c WHERE device = 7 UNION ALL SELECT MAX(total) FROM c UNION ALL SELECT device FROM c
		WHERE total < 500`)
	if p := s.profile(); len(p.named("WithReference")) != 2 || p.partitionsRead() != 100+1 {
		t.Errorf("read %d partitions by %s", p.partitionsRead(), p.shape())
	}
}

func TestRepeatedViewIsShared(t *testing.T) {
	s := events(t, "")
	s.exec("CREATE VIEW totals AS SELECT scattered % 10 AS k, SUM(price) AS total FROM e GROUP BY 1")
	s.expect("SELECT COUNT(*) FROM totals WHERE total < (SELECT MAX(total) FROM totals)", "9")
	if p := s.profile(); len(p.named("WithClause")) != 1 || p.partitionsRead() != 100 {
		t.Errorf("read %d partitions by %s", p.partitionsRead(), p.shape())
	}
}

func TestTopKDecodesOnlyTheWinners(t *testing.T) {
	s := connect(t, ":memory:?threads=1")
	s.exec("CREATE TABLE scattered AS SELECT seq4() id, seq4() * 7919 % 10000 k, MD5(seq4()) digest FROM " +
		"TABLE(GENERATOR(ROWCOUNT => 10000))")
	s.expect("SELECT k, digest = MD5(id) FROM scattered WHERE id % 2 = 0 ORDER BY k LIMIT 3", "0|1", "2|1", "4|1")
	if given := s.profile().named("Filter")[0].rows; given != 3 {
		t.Errorf("the scan gave %d whole rows", given)
	}
}

func TestConsumersReadOneCopy(t *testing.T) {
	s := wideRows(t, "memory_limit=1MB")
	spilledBy := func(references int) int64 {
		s.expect("WITH c AS MATERIALIZED (SELECT name FROM t) "+
			strings.Repeat(" UNION ALL SELECT SUM(name > 'a') FROM c", references)[len(" UNION ALL "):],
			slices.Repeat([]string{"40000"}, references)...)
		return s.profile().spilled()
	}
	two, eight := spilledBy(2), spilledBy(8)
	if two == 0 || eight >= 2*two {
		t.Errorf("two references spilled %d bytes, and eight %d", two, eight)
	}
}

func TestWritesChooseTheirRowsOnVectorizedOperators(t *testing.T) {
	s := connect(t, ":memory:?partition_rows=100")
	s.exec("CREATE OR REPLACE TABLE t (a INT) AS SELECT seq4() FROM TABLE(GENERATOR(ROWCOUNT => 1000))")
	s.expect("SELECT COUNT(*) FROM table_partitions('t') WHERE bytes BETWEEN 1 AND 4 * row_count", "10")
	for _, write := range []string{"UPDATE t SET a = a + 1 WHERE a = 150", "DELETE FROM t WHERE a = 450",
		"INSERT INTO t SELECT -a FROM t WHERE a = 750"} {
		s.exec(write)
		if p := s.profile(); p.partitionsRead() != 1 ||
			slices.ContainsFunc(p, func(o operator) bool { return !o.vectorized }) {
			t.Errorf("%s: %+v", write, p)
		}
	}
}
