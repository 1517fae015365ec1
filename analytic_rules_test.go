package firn_test

import (
	"slices"
	"strings"
	"testing"
)

// ruleCheck runs queries with a rule and without it.
type ruleCheck struct {
	s, plain *session
	sign     string // in the detail of some operator, if the rule has fired
	isAbsent bool   // or else, unless it has
}

func newRuleCheck(t *testing.T, rule, sign string, rows int, keys string) ruleCheck {
	return ruleCheck{mixedRows(t, rows, keys), mixedRows(t, rows, "firn_disabled_rules=%27"+rule+"%27"), sign, false}
}

func (c ruleCheck) expect(fires bool, queries ...string) {
	c.s.t.Helper()
	for _, query := range queries {
		expectSame(c.s.t, c.s, c.plain, query)
		hasSign := func(o operator) bool { return strings.Contains(o.detail, c.sign) }
		if slices.ContainsFunc(c.s.profile(), hasSign) != (fires != c.isAbsent) {
			c.s.t.Errorf("%s: whether the rule fires is not %t", query, fires)
		}
	}
}

// crossed returns each query with each part in place of its ?.
func crossed(queries []string, parts ...string) (all []string) {
	for _, query := range queries {
		for _, part := range parts {
			all = append(all, strings.ReplaceAll(query, "?", part))
		}
	}
	return all
}

func TestRuleInequalitySubqueriesAgreesWithItsAbsence(t *testing.T) {
	c := newRuleCheck(t, "inequality_subqueries", "neighbour", 400, "partition_rows=64")
	outer := []string{"SELECT id, (?) FROM t a ORDER BY id"}
	c.expect(true, crossed(outer, crossed(
		[]string{"SELECT COUNT(*) FROM t b WHERE ?",
			"SELECT AVG(wide) + MAX(id) + BIT_OR(id) + COUNT(x) FROM t b WHERE ?"},
		"b.k < a.k", "a.id DIV 50 >= b.id DIV 50", "b.x > a.k AND b.id % 3 = 0", "b.day >= a.day AND a.id % 5 > 0",
		"b.id % 7 = a.id % 7 AND b.at <= a.at",
		"b.k % 3 <=> a.k % 3 AND LEFT(b.name, 1) = LEFT(a.name, 1) AND b.wide > a.wide",
	)...)...)
	nearest := []string{
		"SELECT b.id FROM t b WHERE b.k < a.k ORDER BY b.k DESC LIMIT 1",
		"SELECT COALESCE(b.name, a.id) FROM t b WHERE b.id % 9 = a.id % 9 AND b.x >= a.x ORDER BY b.x, b.id DESC " +
			"LIMIT 1",
		"SELECT 7 FROM t b WHERE a.day > b.day AND b.id > 100 ORDER BY b.day DESC LIMIT 1",
	}
	c.expect(true, crossed(append(outer, "SELECT id FROM t a WHERE (?) > 3 OR id = 0 ORDER BY id",
		"SELECT id, v FROM t a, LATERAL (?) q (v) ORDER BY id",
		"SELECT id, v FROM t a LEFT JOIN LATERAL (?) q (v) ON TRUE ORDER BY id"), nearest...)...)
	c.expect(false, crossed(outer,
		"SELECT COUNT(*) FROM t b WHERE b.k < a.k AND b.id > a.id", "SELECT COUNT(*) FROM t b WHERE b.k <> a.k",
		"SELECT COUNT(DISTINCT x) FROM t b WHERE b.k < a.k", "SELECT SUM(x / 3) FROM t b WHERE b.k < a.k",
		"SELECT SUM(b.id + a.id) FROM t b WHERE b.k < a.k", "SELECT COUNT(*) FROM t b WHERE b.k < a.k OR b.id = 3",
		"SELECT b.id FROM t b WHERE b.k < a.k ORDER BY b.k LIMIT 1",
		"SELECT b.id FROM t b WHERE b.k < a.k ORDER BY b.id DESC LIMIT 1",
		"SELECT b.id FROM t b WHERE b.k < a.k ORDER BY b.k DESC LIMIT 1 OFFSET 1",
		"SELECT MAX(9223372036854775400 + b.k) FROM t b WHERE b.k < a.k - 200")...)
}

func TestRuleCoarserGroupsAgreesWithItsAbsence(t *testing.T) {
	c := newRuleCheck(t, "coarser_groups", ", level 1", 3000, "partition_rows=256&firn_cte=%27materialize%27")
	c.sign = "SUM(COUNT(*))"
	const calls = "COUNT(*), COUNT(x), SUM(wide), AVG(id), AVG(id / 7), AVG(wide), MIN(day), BIT_AND(id), BIT_XOR(id)"
	const shared = "WITH c AS (SELECT id, k % 5 AS a, id % 3 AS b FROM t) SELECT a, b, COUNT(*) FROM c GROUP BY a, b "
	c.expect(true, "SELECT k % 7, LEFT(name, 1), "+calls+" FROM t GROUP BY 1, 2 WITH ROLLUP",
		"SELECT k, day, GROUPING(k), id, COUNT(*) FROM t WHERE id < 90 GROUP BY k, day WITH ROLLUP",
		"SELECT k, x, COUNT(*) FROM t GROUP BY k, x WITH ROLLUP HAVING k > 490 OR k IS NULL",
		shared+"UNION ALL SELECT 9, b, COUNT(*) FROM c WHERE b > 0 GROUP BY b "+
			"UNION ALL SELECT a, 9, SUM(id) FROM c GROUP BY a ORDER BY 1, 2",
		"WITH c AS (SELECT * FROM t WHERE id % 2 = 3) SELECT COUNT(*) FROM c GROUP BY k UNION ALL SELECT COUNT(*) "+
			"FROM c")
	c.expect(false, "SELECT k % 7, COUNT(*), COUNT(DISTINCT x) FROM t GROUP BY 1 WITH ROLLUP",
		"SELECT k % 7, COUNT(*), SUM(x / 3) FROM t GROUP BY 1 WITH ROLLUP",
		"SELECT k % 7, COUNT(*), MEDIAN(id) FROM t GROUP BY 1 WITH ROLLUP",
		shared+"UNION ALL SELECT a, 9, COUNT(*) FROM c WHERE id > 9 GROUP BY a ORDER BY 1, 2",
		shared+"UNION ALL SELECT id % 2, 9, COUNT(*) FROM c GROUP BY 1 ORDER BY 1, 2")
}

func TestRuleSharedSumsAgreesWithItsAbsence(t *testing.T) {
	c := newRuleCheck(t, "shared_sums", "SUM(id)", 500, "partition_rows=64")
	c.expect(true, crossed([]string{"SELECT ? FROM t", "SELECT ? FROM t WHERE id < 0",
		"SELECT ? FROM t GROUP BY k % 3"},
		"SUM(id + 1), SUM(7 - id), SUM(id * -3), SUM(id - 2000000000), SUM(wide + 0.5), SUM(wide * 1.25), SUM(wide "+
			"- 3)")...)
	c.expect(false, "SELECT SUM(id + 1), SUM(id + 0.1e0) FROM t",
		"SELECT SUM(DISTINCT wide + 1), SUM(wide + 2) FROM (SELECT wide FROM t UNION ALL SELECT wide FROM t) u")
	if _, err := c.s.lines("SELECT SUM(k + 1), SUM(k + 9223372036854775807) FROM t"); errorNumber(err) != 1690 {
		t.Errorf("a sum that is out of range for a row gives %v", err)
	}
}

func TestRuleWindowAggregatesAgreesWithItsAbsence(t *testing.T) {
	c := newRuleCheck(t, "window_aggregates", "left outer", 33000, "")
	over := []string{"SELECT COUNT(v), SUM(id % 1000 * v) FROM (SELECT id, ? AS v FROM t) q"}
	c.expect(true, crossed(over, "SUM(wide) OVER (PARTITION BY k)", "COUNT(x) OVER (PARTITION BY name, id % 2)",
		"MAX(id) OVER ()", "MEDIAN(id) OVER (PARTITION BY x)", "COUNT(*) OVER (PARTITION BY id % 5)",
		"AVG(k) OVER (PARTITION BY day ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)")...)
	c.expect(false, crossed(over, "SUM(k) OVER (PARTITION BY day ORDER BY id)", "RANK() OVER (PARTITION BY k)",
		"COUNT(*) OVER (PARTITION BY id ROWS UNBOUNDED PRECEDING)",
		"COUNT(*) OVER (PARTITION BY k ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)")...)
	c.s.expect("SELECT SUM(n = 1) / COUNT(*) BETWEEN 0.98 AND 1, MIN(n) FROM (SELECT COUNT(*) OVER "+
		"(PARTITION BY FLOOR(RAND() * 1e9)) AS n FROM t) q", "1|1")
}

func TestRulePartitionLimitAgreesWithItsAbsence(t *testing.T) {
	for _, keys := range []string{"partition_rows=512", "partition_rows=512&memory_limit=200KB"} {
		c := newRuleCheck(t, "partition_limit", "keeps the first", 6000, keys)
		first := []string{"SELECT id, ? AS n FROM t QUALIFY n = 1 ORDER BY id",
			"SELECT id, ? AS n FROM t QUALIFY n < 4 ORDER BY id"}
		c.expect(true, crossed(first, "ROW_NUMBER() OVER (PARTITION BY k ORDER BY at DESC)",
			"ROW_NUMBER() OVER (PARTITION BY name ORDER BY id % 3, x DESC)",
			"RANK() OVER (PARTITION BY id % 50 ORDER BY name)",
			"RANK() OVER (PARTITION BY k % 9, id % 7 ORDER BY wide DESC)", "RANK() OVER (PARTITION BY day ORDER BY x)",
			"ROW_NUMBER() OVER (PARTITION BY id % 70 ORDER BY x DESC NULLS FIRST)")...)
		c.expect(false, crossed(first, "DENSE_RANK() OVER (PARTITION BY k ORDER BY id DIV 2500)")...)
		c.expect(false, "SELECT id, LEAD(id) OVER w FROM t WINDOW w AS (PARTITION BY k ORDER BY id) "+
			"QUALIFY ROW_NUMBER() OVER w = 1 ORDER BY id",
			"SELECT id FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY id) > 5 ORDER BY id")
	}
}

func TestRuleOrJoinsAgreesWithItsAbsence(t *testing.T) {
	c := newRuleCheck(t, "or_joins", "hashes each branch", 500, "partition_rows=64")
	joins := []string{
		"SELECT COUNT(*), SUM(a.id * b.id) FROM t a JOIN t b ON ?",
		"SELECT COUNT(*), COUNT(b.id), SUM(a.id * b.id) FROM (SELECT * FROM t WHERE id < 200) a LEFT JOIN t b ON ?",
		"SELECT COUNT(*), COUNT(a.id), COUNT(b.id) FROM t a FULL OUTER JOIN (SELECT * FROM t WHERE id < 200) b ON ?",
		"SELECT COUNT(*), SUM(id) FROM t a WHERE NOT EXISTS (SELECT 1 FROM t b WHERE b.id > 300 AND (?))",
	}
	c.expect(true, crossed(joins, "a.k = b.k OR a.name = b.name", "a.id IN (b.k, b.id)",
		"a.k <=> b.id OR a.x <=> b.x AND a.id < b.id OR a.wide = b.wide AND a.day = b.day",
		"(a.id % 2 = b.id % 2 OR a.id = b.id) AND a.id > b.k")...)
	c.expect(false, crossed(joins, "a.k = b.k OR a.id < b.k", "a.k = b.k OR a.id = 3",
		"a.k = b.k OR a.id < 2 AND a.id + 9223372036854775806 = b.id")...)
}

func TestRuleNeedlessSortsAgreesWithItsAbsence(t *testing.T) {
	c := newRuleCheck(t, "needless_sorts", "at DESC", 33000, "")
	c.isAbsent = true
	const sorted = " FROM (SELECT * FROM t ORDER BY at DESC) q"
	c.expect(true, "SELECT SUM(k), MAX(day)"+sorted,
		"SELECT SUM(id * r) FROM (SELECT id, RANK() OVER (ORDER BY k) AS r"+sorted+") w")
	c.expect(false, "SELECT GROUP_CONCAT(id)"+sorted, "SELECT COUNT(*), id"+sorted, "SELECT k"+sorted+" GROUP BY k",
		"SELECT SUM(id * r) FROM (SELECT id, ROW_NUMBER() OVER (ORDER BY k) AS r"+sorted+") w",
		"SELECT SUM(k) FROM (SELECT * FROM t ORDER BY at DESC LIMIT 32999) q")
}

func TestRuleSplitDistinctAgreesWithItsAbsence(t *testing.T) {
	c := newRuleCheck(t, "split_distinct", "COUNT(*) GROUP BY k", 33000, "")
	c.expect(true, "SELECT k % 7, COUNT(DISTINCT name), AVG(wide), MIN(day), SUM(x), COUNT(*) FROM t GROUP BY 1 "+
		"ORDER BY 1",
		"SELECT COUNT(DISTINCT k), SUM(DISTINCT k), COUNT(x), AVG(k), BIT_AND(id), COUNT(*) FROM t")
	c.expect(false, "SELECT COUNT(DISTINCT k), COUNT(DISTINCT x), COUNT(*) FROM t",
		"SELECT COUNT(DISTINCT k), MEDIAN(id), COUNT(*) FROM t")
}
