package main

import (
	"fmt"
	"slices"
)

// kinds runs everyday analytics that TPC's benchmarks lack. A query with many rows is summed up, so that the time is
// the engine's and not the driver's.
func kinds(r *report) {
	p := openGenerated("kinds", fillTickets, kindsTables()...)
	defer p.close()
	p.race(r, slices.Concat(groupings(), joins(), windows(), subqueries(), documents()))
}

// summed is a query for the count and the sum of another's column v.
func summed(name, sql string) query {
	return query{name: name, sql: "SELECT COUNT(*), SUM(v) FROM (" + sql + ") q"}
}

func (q query) orInDuck(other query) query {
	q.duck = other.sql
	return q
}

func groupings() []query {
	const buckets = "SELECT FLOOR(%s(placed) / 300) AS b, SUM(amount) AS v FROM orders GROUP BY b"
	const rollup = "SELECT SUM(v1) + COUNT(*) + MAX(v2) AS v FROM facts GROUP BY "
	// Estimates differ between engines, so these are held to within 5% of the exact answer.
	near := func(exact string) string { return "SELECT SIGN(0.05 - ABS(v / (" + exact + ") - 1)) FROM (?) q" }
	return []query{
		{name: "Group by a text", sql: "SELECT id1, SUM(v1) FROM facts GROUP BY id1"},
		summed("Group by two texts", "SELECT SUM(v1) AS v FROM facts GROUP BY id1, id2"),
		summed("Group by many texts", "SELECT SUM(v1) + MAX(v3) AS v FROM facts GROUP BY id3"),
		{name: "Means", sql: "SELECT id4, AVG(v1), AVG(v2), AVG(v3) FROM facts GROUP BY id4"},
		summed("Group by many numbers", "SELECT SUM(v1) + SUM(v2) + SUM(v3) AS v FROM facts GROUP BY id6"),
		summed("Ranges", "SELECT MAX(v1) - MIN(v2) AS v FROM facts GROUP BY id3"),
		summed("Six keys", "SELECT SUM(v3) * COUNT(*) AS v FROM facts GROUP BY id1, id2, id3, id4, id5, id6"),
		summed("Millions of groups", "SELECT COUNT(*) * SUM(v1) AS v FROM facts GROUP BY id6, id4"),
		summed("Group by address", "SELECT MAX(amount) AS v FROM orders GROUP BY email"),
		summed("DISTINCT", "SELECT DISTINCT id3, v2 AS v FROM facts"),
		{name: "Two DISTINCTs",
			sql: "SELECT status, COUNT(DISTINCT person), COUNT(DISTINCT shop) FROM orders GROUP BY 1"},
		summed("ROLLUP", rollup+"id1, id2, id4 WITH ROLLUP").orInDuck(summed("", rollup+"ROLLUP (id1, id2, id4)")),
		summed("Five minutes", fmt.Sprintf(buckets, "UNIX_TIMESTAMP")).orInDuck(summed("", fmt.Sprintf(buckets,
			"epoch"))),
		summed("TIME_SLICE", "SELECT TIME_SLICE(placed, 5, 'MINUTE') AS b, MAX(amount) AS v FROM orders GROUP BY b").
			orInDuck(summed("",
				"SELECT time_bucket(INTERVAL 5 MINUTE, placed), MAX(amount) AS v FROM orders GROUP BY 1")),
		{name: "DATE_TRUNC", sql: "SELECT DATE_TRUNC('month', placed), status, SUM(amount) FROM orders GROUP BY ALL"},
		summed("MEDIAN", "SELECT MEDIAN(v3) AS v FROM facts GROUP BY id4, id5"),
		{name: "Percentiles", sql: "SELECT id1, PERCENTILE_CONT(0.75) WITHIN GROUP (ORDER BY v3), " +
			"PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY id6) FROM facts GROUP BY id1"},
		{name: "APPROX_COUNT_DISTINCT", sql: "SELECT APPROX_COUNT_DISTINCT(email) AS v FROM orders",
			check: "SELECT SIGN(v) FROM (?) q"}, // DuckDB's own estimate may be a fifth off
		{name: "APPROX_PERCENTILE", sql: "SELECT APPROX_PERCENTILE(v3, 0.9) AS v FROM facts",
			duck:  "SELECT approx_quantile(v3, 0.9) AS v FROM facts",
			check: near("SELECT PERCENTILE_DISC(0.9) WITHIN GROUP (ORDER BY v3) FROM facts")},
		summed("MAX_BY", "SELECT MAX_BY(amount, id) - MIN_BY(amount, id) AS v FROM orders GROUP BY person"),
		{name: "CORR", sql: "SELECT id2, ROUND(CORR(v1, v2), 6), COUNT_IF(v3 > 100) FROM facts GROUP BY id2"},
		{name: "TRY_CAST", sql: "SELECT SUM(TRY_CAST(code AS DECIMAL(10, 0))) FROM orders"},
		{name: "Changed rows, by state", sql: "SELECT state, COUNT(*), SUM(minutes) FROM tickets GROUP BY state"},
		{name: "Changed rows, LIKE", sql: "SELECT COUNT(*), MAX(minutes) FROM tickets WHERE subject LIKE '%кила%'"},
	}
}

func joins() []query {
	return []query{
		{name: "Join on a number",
			sql: "SELECT country, SUM(amount) FROM orders JOIN people p ON p.id = person GROUP BY 1"},
		{name: "Join on text", sql: "SELECT country, SUM(amount) FROM orders JOIN people USING (email) GROUP BY 1"},
		{name: "Join on OR",
			sql: "SELECT COUNT(*), SUM(p.id) FROM leads l JOIN people p ON l.email = p.email OR l.phone = p.phone"},
		{name: "Join of large sides",
			sql: "SELECT COUNT(*), SUM(b.amount) FROM orders a JOIN orders b ON a.placed = b.placed AND a.shop = " +
				"b.shop"},
		{name: "Outer join", sql: "SELECT COUNT(*), COUNT(o.id) FROM people p " +
			"LEFT JOIN orders o ON o.email = p.email AND o.status = 'lost'"},
		{name: "Join on a range",
			sql: "SELECT COUNT(*), SUM(price) FROM trades t JOIN quotes q ON q.symbol = t.symbol " +
				"AND quoted BETWEEN traded - INTERVAL 1 DAY AND traded"},
		{name: "Changed rows, joined",
			sql: "SELECT country, SUM(minutes) FROM tickets JOIN people p ON p.id = owner GROUP BY country"},
	}
}

func windows() []query {
	over := func(name, call string) query { return summed(name, "SELECT "+call+" AS v FROM orders") }
	return []query{
		summed("Latest of each", "SELECT amount AS v FROM (SELECT amount, ROW_NUMBER() OVER "+
			"(PARTITION BY person ORDER BY placed DESC, id) AS n FROM orders) o WHERE n = 1"),
		summed("QUALIFY", "SELECT amount AS v FROM orders "+
			"QUALIFY ROW_NUMBER() OVER (PARTITION BY email ORDER BY id DESC) = 1"),
		summed("Best two of each", "SELECT v3 AS v FROM facts "+
			"QUALIFY ROW_NUMBER() OVER (PARTITION BY id6 ORDER BY v3 DESC) <= 2"),
		over("Total of each", "SUM(amount) OVER (PARTITION BY person)"),
		over("Count of each text", "COUNT(*) OVER (PARTITION BY email)"),
		over("Total of all", "MAX(amount) OVER () - amount"),
		over("Running total", "SUM(amount) OVER (PARTITION BY shop ORDER BY id)"),
		over("Moving total", "SUM(amount) OVER (ORDER BY id ROWS 30 PRECEDING)"),
		over("LAG", "ABS(amount - LAG(amount) OVER (PARTITION BY person ORDER BY id))"),
		over("RANK", "RANK() OVER (PARTITION BY status ORDER BY amount)"),
		over("NTILE", "shop * NTILE(10) OVER (ORDER BY amount, id)"),
		{name: "NULLS LAST", sql: "SELECT id FROM orders ORDER BY NULLIF(shop, 0) NULLS LAST, id LIMIT 10"},
	}
}

func subqueries() []query {
	return []query{
		summed("Count before a date", "SELECT (SELECT COUNT(*) FROM quotes WHERE quoted < traded) AS v "+
			"FROM trades WHERE id % 10 = 0"),
		summed("Sum before, by key", "SELECT (SELECT SUM(price) FROM quotes q "+
			"WHERE q.symbol = t.symbol AND quoted <= traded) AS v FROM trades t"),
		summed("Price as of a time", "SELECT shares * (SELECT price FROM quotes q "+
			"WHERE q.symbol = t.symbol AND quoted <= traded ORDER BY quoted DESC LIMIT 1) AS v FROM trades t"),
		summed("Above the mean", "SELECT amount AS v FROM orders o "+
			"WHERE amount * 2 > (SELECT MAX(amount) FROM orders i WHERE i.person = o.person)"),
		summed("EXISTS a later one", "SELECT shares AS v FROM trades t "+
			"WHERE EXISTS (SELECT 1 FROM quotes q WHERE q.symbol = t.symbol AND quoted > traded AND price > 99)"),
		summed("NOT IN", "SELECT id AS v FROM people WHERE email NOT IN (SELECT email FROM orders WHERE shop > 100)"),
	}
}

func documents() []query {
	const items = "SELECT sku, SUM(qty) AS n FROM %s GROUP BY sku ORDER BY n DESC, sku LIMIT 10"
	return []query{
		{name: "JSON, group", sql: "SELECT doc->>'$.kind' AS k, COUNT(*) FROM docs GROUP BY k"},
		{name: "JSON, filter", sql: "SELECT COUNT(*) FROM docs WHERE (doc->>'$.user.id') = '17'"},
		{name: "JSON, three paths", sql: "SELECT doc->>'$.kind' AS k, SUM(CAST(doc->>'$.ms' AS DECIMAL(10, 0))), " +
			"COUNT(DISTINCT doc->>'$.user.name') FROM docs GROUP BY k"},
		{name: "JSON_CONTAINS", sql: `SELECT COUNT(*) FROM docs WHERE JSON_CONTAINS(doc->'$.tags', '"ma"')`},
		{name: "JSON_TABLE", sql: fmt.Sprintf(items, "docs, JSON_TABLE(doc, '$.items[*]' COLUMNS "+
			"(sku VARCHAR(40) PATH '$.sku', qty INT PATH '$.qty')) j"),
			duck: fmt.Sprintf(items, "(SELECT item->>'sku' AS sku, (item->>'qty')::INT AS qty "+
				"FROM (SELECT unnest(json_extract(doc, '$.items[*]')) AS item FROM docs))")},
	}
}
