package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// Query is a SELECT, and how to compare its answers.
type Query struct {
	SQL     string
	ordered bool
	columns []value
}

// Spellings returns the query as it is; spelled so that no optimizer sees keys in the conditions that tie its tables;
// and so that none knows either that the columns of a set operation are never NULL, or that a window's key is constant.
func (q Query) Spellings() []Query {
	keyless := q
	keyless.SQL = strings.NewReplacer("/*(*/", "((", "/*)*/", ") + 0)").Replace(q.SQL)
	opaque := keyless
	opaque.SQL = strings.NewReplacer("/*[*/", "IF(RAND() < 2, ", "/*]*/", ", NULL)").Replace(keyless.SQL)
	return []Query{q, keyless, opaque}
}

// maxWork is the most combinations of rows that a query's tables may have, so that any plan for it is quick.
const maxWork = 500_000

// Query returns the next query.
func (g *Generator) Query() Query {
	for {
		q := g.query()
		if g.work <= maxWork {
			return q
		}
	}
}

func (g *Generator) query() Query {
	g.budget = 2 + g.IntN(5)
	g.aliases = 0
	g.ctes = nil
	var with []string
	for i := range pick(g, 0, 0, 1, 1, 2) {
		g.work = 1
		body := g.selection(1)
		t := &table{name: fmt.Sprintf("w%d", i), columns: body.columns, rows: g.work}
		g.ctes = append(g.ctes, t)
		with = append(with, fmt.Sprintf("%s AS (%s)", t.name, body.SQL))
		g.budget = max(g.budget, 2)
	}
	g.work = 1
	q := g.selection(2)
	if len(with) > 0 {
		q.SQL = "WITH " + strings.Join(with, ", ") + " " + q.SQL
	}
	return q
}

func (g *Generator) aliased(from string, columns []value) (string, scope) {
	g.aliases++
	alias := fmt.Sprintf("a%d", g.aliases)
	s := make(scope, len(columns))
	for i, column := range columns {
		s[i] = column.with("%s.%s", alias, column.sql)
	}
	return from + " " + alias, s
}

// source returns a table, a CTE or a derived table.
func (g *Generator) source(depth int) (string, scope) {
	if depth > 0 && g.budget > 0 && g.chance(25) {
		q := g.selection(depth - 1)
		return g.aliased("("+q.SQL+")", q.columns)
	}
	t := pick(g, g.tables...)
	g.budget--
	if len(g.ctes) > 0 && g.chance(65) {
		t = pick(g, g.ctes...)
	}
	g.work *= max(t.rows, 1)
	return g.aliased(t.name, t.columns)
}

func (g *Generator) from(depth int) (string, scope) {
	from, s := g.source(depth)
	for joins := pick(g, 0, 0, 1, 1, 2); joins > 0 && g.budget > 0; joins-- {
		if g.chance(8) {
			body, inner := g.inner(s)
			v := pick(g, g.aggregate(inner), pick(g, inner...))
			next, columns := g.aliased(fmt.Sprintf("LATERAL (SELECT %s AS v %s)", v.sql, body), []value{v.with("v")})
			from = fmt.Sprintf("%s %s %s ON TRUE", from, pick(g, "JOIN", "LEFT JOIN"), next)
			s = append(s, columns...)
			continue
		}
		next, columns := g.source(depth)
		on := g.equality(s, columns)
		if g.chance(20) {
			on += " AND " + g.equality(s, columns)
		}
		s = append(s, columns...)
		if g.chance(25) {
			on += pick(g, " AND ", " AND ", " OR ") + g.condition(s, 1)
		}
		from = fmt.Sprintf("%s %s %s ON %s", from,
			pick(g, "JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN"), next, on)
	}
	var conds []string
	for range pick(g, 0, 1, 1, 2) {
		conds = append(conds, g.condition(s, 2))
	}
	return "FROM " + from + where(conds), s
}

// list returns a select list, and its columns.
func list(items []value, blur bool) (string, []value) {
	parts := make([]string, len(items))
	columns := slices.Clone(items)
	for i, item := range items {
		columns[i].sql = fmt.Sprintf("v%d", i)
		columns[i].blurred = item.blurred || blur
		parts[i] = item.sql + " AS " + columns[i].sql
	}
	return strings.Join(parts, ", "), columns
}

func (g *Generator) selection(depth int) (q Query) {
	from, s := g.from(depth)
	switch choice := g.IntN(20); {
	case choice < 6:
		q = g.grouped(from, s)
	case choice < 8 && g.budget > 0:
		q = g.combined(from, s)
	default:
		items := make([]value, 1+g.IntN(4))
		for i := range items {
			items[i] = g.expression(s, 2)
			if g.chance(8) && g.budget > 0 {
				items[i] = g.scalarSubquery(s)
			} else if g.chance(8) {
				items[i] = g.windowed(s)
			}
		}
		distinct := pick(g, "", "", "", "", "DISTINCT ")
		q.SQL, q.columns = list(items, distinct != "")
		q.SQL = "SELECT " + distinct + q.SQL + " " + from
	}
	q.ordered = g.chance(30)
	if !q.ordered {
		return q
	}
	var keys []string
	for _, i := range g.Perm(len(q.columns)) {
		keys = append(keys, q.columns[i].sql+pick(g, "", " DESC"))
		q.columns[i].blurred = true
	}
	q.SQL += fmt.Sprintf(" ORDER BY %s LIMIT %d%s", strings.Join(keys, ", "), pick(g, 1, 2, 3, 5, 10, 1000),
		pick(g, "", "", "", " OFFSET 2"))
	return q
}

func (g *Generator) grouped(from string, s scope) (q Query) {
	var items []value
	var keys []string
	for range pick(g, 0, 1, 1, 1, 2) {
		if key := g.expression(s, pick(g, 0, 0, 0, 1)); !strings.Contains(key.sql, "SELECT") {
			items = append(items, key)
			keys = append(keys, fmt.Sprint(len(keys)+1))
		}
	}
	for range 1 + g.IntN(2) {
		items = append(items, g.aggregate(s))
	}
	q.SQL, q.columns = list(items, true)
	q.SQL = "SELECT " + q.SQL + " " + from
	if len(keys) > 0 {
		q.SQL += " GROUP BY " + strings.Join(keys, ", ")
	}
	if g.chance(25) {
		q.SQL += " HAVING " + g.test(q.columns[len(q.columns)-1])
	}
	return q
}

func (g *Generator) combined(from string, s scope) (q Query) {
	otherFrom, other := g.from(0)
	var left, right []value
	for range 1 + g.IntN(2) {
		v := pick(g, s...)
		if options := other.of(v.kind); len(options) > 0 && v.kind != enum && v.kind != extreme {
			w := pick(g, options...)
			v.blurred = v.blurred || w.blurred
			left = append(left, v.with("/*[*/%s/*]*/", v.sql))
			right = append(right, w.with("/*[*/%s/*]*/", w.sql))
		}
	}
	if len(left) == 0 {
		left, right = []value{{sql: "1"}}, []value{{sql: "2"}}
	}
	operator := pick(g, "UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL")
	first, columns := list(left, operator != "UNION ALL")
	second, _ := list(right, false)
	return Query{
		SQL: fmt.Sprintf("SELECT %s %s %s SELECT %s %s", first, from, operator, second, otherFrom), columns: columns,
	}
}

// windowed returns a window function whose value does not depend on the order of rows that tie.
func (g *Generator) windowed(s scope) value {
	var over string
	if g.chance(50) {
		over = "PARTITION BY " + pick(g, s...).sql
	}
	key := pick(g, s...)
	if key.kind != enum && g.chance(80) {
		over += " ORDER BY " + key.sql + pick(g, "", " DESC")
		if key.kind == small && g.chance(40) {
			over = strings.Replace(over, "ORDER BY "+key.sql, "ORDER BY /*[*/"+key.sql+"/*]*/", 1)
			over += " RANGE BETWEEN " + pick(g, "2 PRECEDING AND 1 FOLLOWING", "CURRENT ROW AND UNBOUNDED FOLLOWING",
				"3 PRECEDING AND 1 PRECEDING")
		}
	}
	v := pick(g, s...)
	switch choice := g.IntN(4); {
	case choice == 0 || v.kind == enum:
		return value{}.with("CAST(%s() OVER (%s) AS SIGNED)", pick(g, "RANK", "DENSE_RANK"), over)
	case choice == 1:
		return value{}.with("COUNT(%s) OVER (%s)", pick(g, "*", v.sql), over)
	case v.kind == small || v.kind == decimal:
		return value{kind: decimal}.with("SUM(%s) OVER (%s)", v.sql, over)
	}
	v.blurred = true
	return v.with("%s(%s) OVER (%s)", pick(g, "MIN", "MAX"), v.sql, over)
}
