package firn_test

import (
	"strings"
	"testing"
)

func TestACTEKeepsItsOwnHint(t *testing.T) {
	const (
		materialized = "is materialized: a hint asks for it"
		inlined      = "c is inlined: a hint asks for it"
		twice        = "SELECT COUNT(*) n FROM c a JOIN c b USING (k)"
	)
	s := connect(t, ":memory:")
	s.exec("CREATE TABLE t AS SELECT seq4() k FROM TABLE(GENERATOR(ROWCOUNT => 10))",
		"CREATE VIEW kept AS WITH c AS MATERIALIZED (SELECT * FROM t) SELECT COUNT(*) n FROM c",
		"CREATE VIEW hinted AS WITH c AS (SELECT k FROM t) SELECT /*+ NO_MERGE(c) */ COUNT(*) n FROM c",
		"CREATE VIEW plain AS WITH c AS (SELECT k FROM t) SELECT COUNT(*) n FROM c")
	for _, c := range []struct {
		query                 string
		materialized, inlined int
	}{
		{"SELECT n FROM kept", 1, 0},
		{"SELECT n FROM hinted", 1, 0},
		{"SELECT /*+ NO_MERGE(c) */ n FROM plain", 0, 0},
		{"WITH c AS MATERIALIZED (SELECT k FROM t) SELECT MAX(n) FROM c, " +
			"(WITH c AS NOT MATERIALIZED (SELECT k FROM t) " + twice + ") d", 1, 1},
		{"WITH c AS MATERIALIZED (SELECT k FROM t) SELECT MAX(n) FROM c, " +
			"(WITH c AS (SELECT k FROM t) SELECT COUNT(*) n FROM c) d", 1, 0},
	} {
		s.expect(c.query, "10")
		plan := strings.Join(s.query("EXPLAIN "+c.query), "\n")
		if strings.Count(plan, materialized) != c.materialized || strings.Count(plan, inlined) != c.inlined {
			t.Errorf("%s\n%s", c.query, plan)
		}
	}
}
