package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

func (e engine) generate(table string, rows int) {
	e.exec("CREATE OR REPLACE TABLE %s (c1 INT) AS SELECT seq4() FROM TABLE(GENERATOR(ROWCOUNT => %d))", table, rows)
}

// bigJoins returns the narrow, shared and outer joins for a t_big of that size.
func bigJoins(rows int) []query {
	direct := fmt.Sprintf(
		"WITH cte1 AS (SELECT c1 FROM t_big WHERE c1 < 5), cte2 AS (SELECT c1 FROM t_big WHERE c1 < %d) ", rows/2)
	shared := fmt.Sprintf("WITH cte0 AS (SELECT c1 FROM t_big), cte1 AS (SELECT c1 FROM cte0 WHERE c1 < 5), "+
		"cte2 AS (SELECT c1 FROM cte0 WHERE c1 < %d) ", rows/2)
	const join = "SELECT * FROM cte1 JOIN cte2 USING (c1)"
	const count = "SELECT COUNT(*) FROM cte1 RIGHT JOIN cte2 USING (c1)"
	return []query{
		{name: "Narrow join", sql: direct + join}, {name: "Shared join", sql: shared + join},
		{name: "Outer join", sql: direct + count},
		{name: "Outer join, shared", sql: shared + count},
	}
}

// mainCases runs the queries of docs/optimizer.md's first table.
func mainCases(r *report) {
	const big = 100_000_000
	sizes := map[string]int{"t1": 1_000_000, "t_big": big}
	p := openPair("rows", func(p pair) {
		for table, rows := range sizes {
			p.duck.exec("CREATE TABLE %s AS SELECT range::INT AS c1 FROM range(%d)", table, rows)
		}
		p.duck.exec("CREATE TABLE few AS SELECT (range * 24999989)::INT AS c1 FROM range(5)")
		p.duck.exec("CALL dbgen(sf = 1)")
	}, func(p pair) {
		for table, rows := range sizes {
			p.firn.generate(table, rows)
		}
		p.copyTable("few", p.firn, "")
		p.copyTable("orders", p.firn, "")
	})
	defer p.close()
	const join, count = " SELECT * FROM cte1 JOIN cte2 USING (c1)", "SELECT COUNT(*) FROM (?) q"
	queries := []query{
		{name: "Inlined CTE", sql: "WITH cte1 AS (SELECT c1 FROM t1 WHERE c1 > 10000), cte2 AS (SELECT c1 FROM cte1) " +
			"SELECT * FROM cte2 WHERE c1 < 100000"},
		{name: "Carried bounds", sql: "WITH cte1 AS (SELECT c1 FROM t1 WHERE c1 > 10000), " +
			"cte2 AS (SELECT c1 FROM t1 WHERE c1 < 100000)" + join},
		{name: "Sunk filters", sql: "WITH cte0 AS (SELECT c1 FROM t1), " +
			"cte1 AS (SELECT c1 FROM cte0 WHERE c1 > 10000), " +
			"cte2 AS (SELECT c1 FROM cte0 WHERE c1 < 100000)" + join},
		{name: "Shared aggregate",
			sql: "WITH cte0 AS (SELECT c1 % 100 AS k, SUM(c1) AS total FROM t1 GROUP BY 1) " +
				"SELECT a.k, a.total, b.total FROM cte0 a JOIN cte0 b ON a.k = b.k + 1"},
		{name: "Metadata constant", sql: "WITH cte1 AS (SELECT MAX(c1) AS c1 FROM t1) " +
			"SELECT * FROM t1 WHERE c1 = (SELECT c1 FROM cte1)"},
		{name: "Computed constant", sql: "WITH cte1 AS (SELECT c1 FROM t1 ORDER BY RANDOM() LIMIT 1) " +
			"SELECT * FROM t1 WHERE c1 = (SELECT c1 FROM cte1)", check: count},
	}
	queries = append(append(queries, bigJoins(big)...),
		query{name: "Sparse join", sql: "SELECT * FROM t_big JOIN few USING (c1)"},
		query{name: "Limit", sql: "SELECT * FROM orders LIMIT 100", check: count},
		query{
			name:  "Top-K",
			sql:   "SELECT * FROM orders ORDER BY o_orderdate LIMIT 100",
			check: "SELECT o_orderdate FROM (?) q",
		})
	p.race(r, queries)
}

// billion builds t_big at full size in memory, and runs its joins.
func billion(r *report) {
	const rows = 1_000_000_000
	peak := watchHeap()
	firn := connect("firn", ":memory:")
	defer firn.close()
	start := time.Now()
	firn.generate("t_big", rows)
	r.printf("| Step | Time, ms | Answer |\n| --- | ---: | --- |\n| Build | %s | |", ms(time.Since(start)))
	for _, q := range bigJoins(rows) {
		answer := strings.Join(slices.Concat(firn.table(q.sql)...), ", ")
		r.printf("| %s | %s | %s |", q.name, ms(medians(firn.runner(q.sql))[0]), answer)
	}
	r.printf("\nThe Go heap peaked at %d MB.", peak()>>20)
}
