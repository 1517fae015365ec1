package firn_test

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func wideRows(t *testing.T, keys string) *session {
	s := connect(t, ":memory:?parseTime=false&partition_rows=5000&threads=3&"+keys)
	s.exec(`CREATE OR REPLACE TABLE t (id INT, k BIGINT, name VARCHAR(40), x DOUBLE, wide DECIMAL(40,2)) AS
		SELECT n, IF(n % 97 = 0, NULL, n * 7919 % 20011 * 1000003), CONCAT(IF(n % 3, 'Name ', 'name '), n * 31 % 9973),
		n % 64 / 4e0,
			n % 5000 * 100000000000000000000.25
		FROM (SELECT seq4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 40000))) g`)
	return s
}

// TestLargeOperators runs each operator on several batches and workers, in memory and spilled, beside one worker
// without rules.
func TestLargeOperators(t *testing.T) {
	spillDir := t.TempDir()
	t.Setenv("TMPDIR", spillDir)
	plain := wideRows(t, "threads=1&firn_disabled_rules=%27all%27")
	roomy := wideRows(t, "")
	tight := wideRows(t, "memory_limit=1MB")
	for _, c := range []struct{ query, plain string }{
		{query: "SELECT * FROM t ORDER BY name DESC, k, id"},
		{query: "SELECT id FROM t ORDER BY wide, x DESC"},
		{query: "SELECT k, COUNT(*), SUM(wide), AVG(id), LOWER(MAX(name)), SUM(x), BIT_XOR(id) FROM t GROUP BY k"},
		{query: "SELECT LOWER(name), x, COUNT(DISTINCT id % 3), MIN(id) FROM t GROUP BY name, x"},
		{query: "SELECT k, GROUP_CONCAT(wide ORDER BY id) FROM t GROUP BY k"},
		{query: "SELECT COUNT(DISTINCT k), SUM(DISTINCT k) FROM t"},
		{query: "SELECT a.id, b.name FROM t a JOIN t b USING (k)"},
		{query: "SELECT a.id, b.id FROM t a LEFT JOIN t b ON a.name = b.name AND a.id > b.id + 20000"},
		{query: "SELECT a.id, b.id FROM (SELECT * FROM t WHERE id < 30000) a LEFT JOIN t b ON a.k <=> b.k AND a.x = " +
			"b.x AND a.id < b.id"},
		{query: "SELECT id FROM t a WHERE id < 30000 AND NOT EXISTS (SELECT 1 FROM t b WHERE b.k = a.k AND b.id " +
			"> a.id)",
			plain: "SELECT a.id FROM t a LEFT JOIN t b ON b.k = a.k AND b.id > a.id WHERE a.id < 30000 AND b.id " +
				"IS NULL"},
		{query: "WITH c AS MATERIALIZED (SELECT id, name FROM t) SELECT * FROM c WHERE id % 2 = 0 UNION ALL SELECT " +
			"* FROM c"},
		{query: "SELECT id, SUM(id) OVER w, MIN(k) OVER w FROM t WINDOW w AS (PARTITION BY x ORDER BY id ROWS " +
			"BETWEEN 40 PRECEDING AND 5 FOLLOWING)"},
	} {
		answer := func(s *session, query string) []string {
			lines := s.query(query)
			if !strings.Contains(query, "FROM t ORDER BY") {
				slices.Sort(lines)
			}
			return lines
		}
		if c.plain == "" {
			c.plain = c.query
		}
		want := answer(plain, c.plain)
		for _, s := range []*session{roomy, tight} {
			got := answer(s, c.query)
			if spilled := s.profile().spilled(); !slices.Equal(got, want) || (spilled > 0) != (s == tight) {
				t.Errorf("%s: %d rows for %d, equal: %v; spilled %d bytes", c.query, len(got), len(want),
					slices.Equal(got, want), spilled)
			}
		}
	}
	if left, err := os.ReadDir(spillDir); len(left) > 0 || err != nil {
		t.Errorf("spill files are left: %v %v", left, err)
	}
	_, err := tight.lines("SELECT name, RANK() OVER (ORDER BY id) FROM t")
	if errorNumber(err) != 1038 || !strings.Contains(err.Error(), "memory_limit") {
		t.Errorf("what cannot spill gave %v", err)
	}
	tight.expect("SELECT COUNT(*) FROM t", "40000")
}

// TestKilledProcessLeavesNoSpillFile runs itself as the process, which waits amid the rows of a spilled sort.
func TestKilledProcessLeavesNoSpillFile(t *testing.T) {
	const victim, query = "FIRN_TEST_SPILLER", "SELECT * FROM t ORDER BY name, k"
	if os.Getenv(victim) != "" {
		s := wideRows(t, "memory_limit=1MB")
		s.query(query)
		spilled := s.profile().spilled() > 0
		rows, err := s.QueryContext(t.Context(), query)
		if err != nil {
			t.Fatal(err)
		}
		defer rows.Close()
		fmt.Println(spilled && rows.Next(), rows.Err())
		time.Sleep(time.Minute)
		return
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ".firn-spill-of-an-earlier-crash"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), victim+"=1", "TMPDIR="+dir, "TMP="+dir)
	out, err := child.StdoutPipe()
	if err = cmp.Or(err, child.Start()); err != nil {
		t.Fatal(err)
	}
	said, err := bufio.NewReader(out).ReadString('\n')
	if err = cmp.Or(err, child.Process.Kill()); child.Wait() == nil || err != nil || said != "true <nil>\n" {
		t.Fatalf("the process was not killed while it spilled: %q, %v", said, err)
	}
	if left, err := os.ReadDir(dir); len(left) > 0 || err != nil {
		t.Errorf("spill files are left: %v %v", left, err)
	}
}

func TestSlidingFramesAgreeWithSubqueries(t *testing.T) {
	s := connect(t, ":memory:")
	s.exec("CREATE OR REPLACE TABLE t (id INT, v INT) AS SELECT seq4(), NULLIF(seq4() * 37 % 101, 5) FROM " +
		"TABLE(GENERATOR(ROWCOUNT => 500))")
	for frame, between := range map[string]string{
		"ROWS BETWEEN 50 PRECEDING AND 20 FOLLOWING":       "a.id - 50 AND a.id + 20",
		"ROWS BETWEEN 90 PRECEDING AND 30 PRECEDING":       "a.id - 90 AND a.id - 30",
		"RANGE BETWEEN 10 FOLLOWING AND 70 FOLLOWING":      "a.id + 10 AND a.id + 70",
		"ROWS UNBOUNDED PRECEDING":                         "0 AND a.id",
		"ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING": "a.id AND 500",
	} {
		for _, f := range []string{"SUM(v)", "MIN(v)", "COUNT(v)", "AVG(v)"} {
			s.expect("SELECT "+f+" OVER (PARTITION BY id DIV 300 ORDER BY id "+frame+") FROM t ORDER BY id",
				s.query("SELECT (SELECT "+f+" FROM t WHERE id DIV 300 = a.id DIV 300 AND id BETWEEN "+between+
					") FROM t a ORDER BY id")...)
		}
	}
}
