package sqlgen

import (
	"fmt"
	"strings"
)

// scope is the columns that an expression may read.
type scope []value

func (s scope) of(k kind) (some scope) {
	for _, v := range s {
		if v.kind == k {
			some = append(some, v)
		}
	}
	return some
}

func (v value) with(format string, args ...any) value {
	v.sql = fmt.Sprintf(format, args...)
	return v
}

// constant returns a literal of v's type.
func (g *Generator) constant(v value) value {
	switch literal := g.literal(v.kind); v.kind {
	case date:
		return v.with("DATE %s", literal)
	case datetime:
		return v.with("TIMESTAMP %s", literal)
	case small, decimal, double, extreme:
		return v.with("(%s)", literal)
	default:
		return v.with("%s", literal)
	}
}

// like returns a column or constant that can stand beside v.
func (g *Generator) like(v value, s scope) value {
	if options := s.of(v.kind); len(options) > 0 && g.chance(70) {
		return pick(g, options...)
	}
	return g.constant(v)
}

// expression returns a value that reads some column of s.
func (g *Generator) expression(s scope, depth int) value {
	v := pick(g, s...)
	if depth == 0 || g.chance(55) || v.kind == enum {
		return v
	}
	if g.chance(25) && v.kind != extreme {
		other := g.like(v, s)
		v.blurred = v.blurred || other.blurred
		return pick(g, v.with("COALESCE(%s, %s)", v.sql, other.sql),
			v.with("CASE WHEN %s THEN %s ELSE %s END", g.condition(s, depth-1), v.sql, other.sql),
			v.with("IF(%s, %s, NULL)", g.simpleCondition(s), v.sql))
	}
	number := value{kind: small}
	switch v.kind {
	case small:
		return pick(g, v.with("(%s %s %s)", v.sql, pick(g, "+", "-"), g.like(v, s).sql),
			v.with("(%s * %d)", v.sql, g.IntN(5)-2),
			v.with("(%s %s %d)", v.sql, pick(g, "%", "DIV"), 2+g.IntN(3)),
			v.with("ABS(%s)", v.sql), v.with("(-%s)", v.sql),
			v.with("NULLIF(%s, %s)", v.sql, g.literal(small)), v.with("GREATEST(%s, %s)", v.sql, g.like(v, s).sql),
			value{kind: decimal}.with("(%s / 4)", v.sql), number.with("(%s)", g.condition(s, depth-1)))
	case decimal:
		return pick(g, v.with("(%s %s %s)", v.sql, pick(g, "+", "-"), g.like(v, s).sql), v.with("(%s * 2)", v.sql),
			v.with("ROUND(%s)", v.sql), v.with("FLOOR(%s)", v.sql), number.with("CAST(%s AS SIGNED)", v.sql))
	case double:
		return pick(g, v.with("(%s + %s)", v.sql, g.like(v, s).sql), v.with("(%s * 2)", v.sql),
			v.with("CEIL(%s)", v.sql))
	case date, datetime:
		return pick(g, number.with("YEAR(%s)", v.sql), number.with("MONTH(%s)", v.sql),
			value{kind: date}.with("DATE(%s)", v.sql),
			v.with("(%s + INTERVAL %d %s)", v.sql, g.IntN(40)-20, pick(g, "DAY", "MONTH")),
			number.with("DATEDIFF(%s, '2024-01-01')", v.sql))
	case text:
		if !v.blurred {
			return pick(g, number.with("CHAR_LENGTH(%s)", v.sql), v.with("LEFT(%s, 1)", v.sql),
				v.with("UPPER(%s)", v.sql),
				v.with("CONCAT(%s, %s)", v.sql, g.literal(text)), v.with("SUBSTRING(%s, 2)", v.sql))
		}
	}
	return v
}

var comparisons = []string{"=", "=", "<>", "<", "<=", ">", ">="}

// bound returns a literal to compare v with, at times of another type.
func (g *Generator) bound(v value) string {
	switch {
	case g.chance(3):
		return "NULL"
	case v.kind <= double && g.chance(25):
		return g.literal(pick(g, small, decimal, extreme))
	case (v.kind == date || v.kind == datetime) && g.chance(30):
		return g.literal(pick(g, date, datetime))
	}
	return g.literal(v.kind)
}

func (g *Generator) simpleCondition(s scope) string { return g.test(pick(g, s...)) }

// test returns a comparison of v with constants.
func (g *Generator) test(v value) string {
	not := pick(g, "", "", "NOT ")
	switch g.IntN(10) {
	case 0:
		return fmt.Sprintf("%s IS %sNULL", v.sql, not)
	case 1:
		return fmt.Sprintf("%s %sBETWEEN %s AND %s", v.sql, not, g.literal(v.kind), g.literal(v.kind))
	case 2:
		return fmt.Sprintf("%s %sIN (%s, %s, %s)", v.sql, not, g.literal(v.kind), g.literal(v.kind),
			pick(g, g.literal(v.kind), g.literal(v.kind), "NULL"))
	case 3:
		if v.kind == text && !v.blurred {
			return fmt.Sprintf("%s %sLIKE '%s'", v.sql, not, pick(g, "a%", "%b", "_", "A_", "%e%", `b\_`, "a", "%"))
		}
		return fmt.Sprintf("%s <=> %s", v.sql, g.bound(v))
	}
	return fmt.Sprintf("%s %s %s", v.sql, pick(g, comparisons...), g.bound(v))
}

func (g *Generator) condition(s scope, depth int) string {
	switch choice := g.IntN(20); {
	case depth > 0 && choice < 5:
		parts := make([]string, 2+g.IntN(2))
		for i := range parts {
			parts[i] = g.condition(s, depth-1)
		}
		return fmt.Sprintf(pick(g, "(%s)", "(%s)", "(%s)", "(NOT (%s))"),
			strings.Join(parts, pick(g, " AND ", " OR ", " OR ")))
	case depth > 0 && choice < 9 && g.budget > 0:
		return g.subqueryCondition(s)
	case choice < 12:
		v := g.expression(s, depth)
		return fmt.Sprintf("%s %s %s", v.sql, pick(g, comparisons...), g.like(v, s).sql)
	}
	return g.test(g.expression(s, depth))
}

// equality returns a condition that ties two scopes together.
func (g *Generator) equality(a, b scope) string {
	for range 8 {
		left := g.expression(a, pick(g, 0, 0, 0, 1))
		options := b.of(left.kind)
		if left.kind <= double && g.chance(15) {
			options = b.of(pick(g, small, decimal, extreme))
		}
		if len(options) > 0 {
			return fmt.Sprintf("/*(*/%s %s %s/*)*/", left.sql, pick(g, "=", "=", "=", "=", "=", "=", "<=>", "<"),
				pick(g, options...).sql)
		}
	}
	return g.simpleCondition(b)
}

// inner returns the FROM and WHERE of a subquery, and its columns.
func (g *Generator) inner(outer scope) (string, scope) {
	from, s := g.source(0)
	var conds []string
	if g.chance(65) {
		conds = append(conds, g.equality(outer, s))
	}
	if g.chance(50) {
		conds = append(conds, g.condition(pick(g, s, s, append(s[:len(s):len(s)], outer...)), 1))
	}
	return "FROM " + from + where(conds), s
}

func where(conds []string) string {
	if len(conds) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conds, " AND ")
}

func (g *Generator) subqueryCondition(s scope) string {
	not := pick(g, "", "NOT ")
	if g.chance(25) {
		v := g.scalarSubquery(s)
		return fmt.Sprintf("%s %s %s", g.like(v, s).sql, pick(g, comparisons...), v.sql)
	}
	body, inner := g.inner(s)
	v, other := g.expression(inner, 1), pick(g, inner...)
	switch choice := g.IntN(8); {
	case choice < 3 || v.kind == enum:
		return fmt.Sprintf("%sEXISTS (SELECT 1 %s)", not, body)
	case choice < 6:
		return fmt.Sprintf("%s %sIN (SELECT %s %s)", g.like(v, s).sql, not, v.sql, body)
	case choice < 7 && other.kind != enum:
		return fmt.Sprintf("(%s, %s) %sIN (SELECT %s, %s %s)", g.like(v, s).sql, g.like(other, s).sql, not, v.sql,
			other.sql, body)
	}
	return fmt.Sprintf("/*(*/%s %s %s (SELECT %s %s)/*)*/", g.like(v, s).sql, pick(g, comparisons...),
		pick(g, "ANY", "ALL"), v.sql, body)
}

func (g *Generator) scalarSubquery(s scope) value {
	body, inner := g.inner(s)
	if v := pick(g, inner...); g.chance(25) && v.kind != enum {
		v.blurred = true
		return v.with("(SELECT %s %s ORDER BY %s %s LIMIT 1)", v.sql, body, v.sql, pick(g, "", "DESC"))
	}
	v := g.aggregate(inner)
	return v.with("(SELECT %s %s)", v.sql, body)
}

func (g *Generator) aggregate(s scope) value {
	v := g.expression(s, pick(g, 0, 0, 1))
	switch choice := g.IntN(10); {
	case choice < 2 || v.kind == enum:
		return value{}.with("COUNT(%s)", pick(g, "*", v.sql, "DISTINCT "+v.sql))
	case choice < 5 && v.kind == double:
		return v.with("SUM(%s%s)", pick(g, "", "", "DISTINCT "), v.sql)
	case choice < 5 && (v.kind == small || v.kind == decimal):
		return value{kind: decimal}.with(pick(g, "SUM(%s)", "SUM(%s)", "SUM(DISTINCT %s)", "ROUND(AVG(%s), 2)"), v.sql)
	}
	v.blurred = true
	return v.with("%s(%s)", pick(g, "MIN", "MAX"), v.sql)
}
