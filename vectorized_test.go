package firn_test

import (
	"slices"
	"strings"
	"testing"
)

func TestProfileNamesTheOperatorsThatWentRowByRow(t *testing.T) {
	s := connect(t, ":memory:?partition_rows=100")
	s.exec(`CREATE TABLE t (a INT, name TEXT)
		AS SELECT seq4() AS a, CONCAT('n', seq4()) AS name FROM TABLE(GENERATOR(ROWCOUNT => 1000))`)
	s.exec("CREATE FUNCTION twice(n INT) RETURNS INT RETURN 2 * n")
	for _, c := range []struct{ statement, want string }{
		{"SELECT UPPER(name), a + 1 FROM t WHERE name LIKE '%7' ORDER BY 1", ""},
		{"SELECT IS_FREE_LOCK(name) FROM t", "Projection is_free_lock"},
		{"SELECT a FROM t WHERE IS_FREE_LOCK(name) = 1", "Filter is_free_lock"},
		{"SELECT MAX(IS_FREE_LOCK(name)) FROM t", "Aggregate is_free_lock"},
		{"SELECT y.a FROM t x LEFT JOIN t y ON x.a = y.a AND IS_FREE_LOCK(x.name) > y.a", "Join is_free_lock"},
		{"SELECT twice(a) FROM t", "Projection main.twice"},
		{"DELETE FROM t WHERE IS_FREE_LOCK(name) = 0", "Filter is_free_lock"},
		{"SELECT COUNT(*) FROM information_schema.tables", "ExternalScan"},

		// The same function, where no row needs it.
		{"SELECT IS_FREE_LOCK(name) FROM t WHERE a < 0", ""},
		{"SELECT IF(a < 0, IS_FREE_LOCK(name), name) FROM t", ""},
		{"SELECT a FROM t WHERE name > DATABASE()", ""},

		// The first subquery becomes a join, and the others cannot.
		{"SELECT a FROM t x WHERE EXISTS (SELECT 1 FROM t y WHERE y.a = x.a + 1)", ""},
		{"SELECT (SELECT y.a FROM t y WHERE y.a <> x.a ORDER BY y.a LIMIT 1) FROM t x WHERE a < 5",
			"Projection subquery"},
		{"SELECT b FROM t x, LATERAL (SELECT y.a b FROM t y WHERE y.a > x.a LIMIT 1) l WHERE a < 5", "Join subquery"},
	} {
		s.exec(c.statement)
		var got []string
		for _, o := range slices.DeleteFunc(s.profile(), func(o operator) bool { return o.vectorized }) {
			_, cause, _ := strings.Cut(o.detail, "; row by row for ")
			got = append(got, strings.TrimSpace(o.name+" "+cause))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %q went row by row, want %q", c.statement, got, c.want)
		}
	}
}
