package dialect

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// A respelling is a query's tokens, each with the text that go-mysql-server's parser is to see in its place.
type respelling struct {
	tokens  []token
	mode    Mode
	texts   []string
	partner []int // of a parenthesis
}

// respell returns q in go-mysql-server's subset of MySQL, and where each token starts in that text.
func respell(ctx context.Context, q *Query) (text string, starts []int, err error) {
	n := len(q.tokens)
	r := respelling{tokens: q.tokens, mode: q.mode, texts: make([]string, n), partner: make([]int, n)}
	var open []int
	for i, t := range q.tokens {
		if err := interrupted(ctx, i); err != nil {
			return "", nil, err
		}
		r.texts[i] = r.spell(t)
		switch {
		case t.kind == tWord && (r.at(i-1).is(".") || r.at(i+1).is(".")):
			r.texts[i] = QuoteName(t.text)
		case t.is("("):
			open = append(open, i)
		case t.is(")") && len(open) == 0:
			return "", nil, syntaxError(q.src, int(t.pos))
		case t.is(")"):
			r.partner[i], r.partner[open[len(open)-1]] = open[len(open)-1], i
			open = open[:len(open)-1]
		case t.is(":=") && (r.at(i-1).kind != tVariable || variableOf(r.at(i-1).text).Scope != User), t.is(":"),
			t.is("binary") && r.at(i-1).is("collate"):
			return "", nil, syntaxError(q.src, int(t.pos))
		}
	}
	if len(open) > 0 {
		return "", nil, syntaxError(q.src, q.tokens[n-1].end())
	}
	for i, t := range q.tokens {
		if err := interrupted(ctx, i); err != nil {
			return "", nil, err
		}
		if t.kind == tWord && (i == 0 || !q.tokens[i-1].is(".")) {
			r.phrase(i)
		}
	}
	r.encloseTests()
	for i, t := range q.tokens {
		if t.is(":=") {
			r.replace(i-1, "firn_assign("+QuoteString(variableOf(q.tokens[i-1].text).Name), ",")
			r.texts[r.expressionEnd(i+1)] += ")"
		}
	}
	var out strings.Builder
	if q.scalar {
		out.WriteString("SELECT (")
	} else {
		r.unwrap()
	}
	starts = make([]int, n)
	for i, s := range r.texts {
		if err := interrupted(ctx, i); err != nil {
			return "", nil, err
		}
		if s != "" && i > 0 && !q.tokens[i].is(".") && !q.tokens[i-1].is(".") {
			out.WriteByte(' ')
		}
		starts[i] = out.Len()
		if s == "" && i > 0 {
			starts[i]++
		}
		out.WriteString(s)
	}
	if q.scalar {
		out.WriteByte(')')
	}
	return out.String(), starts, nil
}

func (r *respelling) spell(t token) string {
	switch t.kind {
	case tWord:
		if isDigit(t.text[0]) || strings.ContainsFunc(t.text, func(c rune) bool { return c == '$' || c >= 0x80 }) {
			return QuoteName(t.text)
		}
	case tName:
		return QuoteName(unquoteName(t.text))
	case tString:
		return QuoteString(unquoteString(t.text, r.mode))
	case tParam:
		return ":v" + strconv.Itoa(int(t.param)+1)
	case tVariable:
		return QuoteName(t.text)
	case tBits:
		if t.text[0] == '0' {
			return "b'" + t.text[2:] + "'"
		}
	}
	return t.text
}

func (r *respelling) at(i int) token {
	if i < 0 || i >= len(r.tokens) {
		return token{}
	}
	return r.tokens[i]
}

// replace respells the tokens from i on.
func (r *respelling) replace(i int, texts ...string) { copy(r.texts[i:], texts) }

// Dual is what a tree calls the keyword DUAL, so that it differs from a table of that name.
const Dual = "firn_dual"

// The parser takes a fraction or a parameter as a frame's bound only within an interval. So an argument stands there,
// named by offsetMark and the token's number, until the tree is mended. No statement can spell such a name itself.
const offsetMark = ":offset"

var compoundUnits = strings.Fields(`year_month day_hour day_minute day_second day_microsecond hour_minute hour_second
	hour_microsecond minute_second minute_microsecond second_microsecond`)

// phrase respells the construct that begins with the word at i, if it is one that the parser lacks.
func (r *respelling) phrase(i int) {
	t := r.tokens[i]
	before := r.at(i - 1)
	after := r.at(i + 1)
	rest := r.tokens[i:]
	switch {
	case startsWith(rest, "as", "materialized", "("):
		r.replace(i+1, "")
	case startsWith(rest, "as", "not", "materialized", "("):
		r.replace(i+1, "", "")
	case startsWith(rest, "table", "(", "generator", "(", "rowcount", "=>"):
		r.replace(i, "", "", "generator", "(", "", "")
		r.replace(r.partner[i+1], "")
	case t.isAny("preceding", "following") &&
		(before.kind == tParam || before.kind == tNumber && strings.Contains(before.text, ".")):
		r.replace(i-1, "INTERVAL "+offsetMark+strconv.Itoa(i-1)+" DAY")
	case startsWith(rest, "with", "rollup"):
		r.replace(i, ",", "firn_rollup()")
	case startsWith(rest, "group", "by", "rollup", "("):
		r.replace(i+2, "", "")
		r.replace(r.partner[i+3], ", firn_rollup()")
	case t.isAny("all", "any", "some") && after.is("(") && before.isAny(comparisonSymbols...) && !before.is("<=>"):
		name := "firn_any"
		if t.is("all") {
			name = "firn_all"
		}
		r.replace(i, name+"(")
		r.texts[r.partner[i+1]] += ")"
	case t.is("unknown") && (before.is("is") || before.is("not") && r.at(i-2).is("is")):
		r.replace(i, "NULL")
	case startsWith(rest, "for", "share"):
		r.replace(i+1, "UPDATE")
	case startsWith(rest, "lock", "in", "share", "mode"):
		r.replace(i, "FOR", "UPDATE", "", "")
	case startsWith(rest, "row", "(") && !r.inValues(i):
		r.replace(i, "")
	case startsWith(rest, "match", "(") && r.at(r.partner[i+1]+1).is("against") && r.at(r.partner[i+1]+2).is("("):
		r.match(i)
	case startsWith(rest, "sounds", "like"):
		r.replace(i, "=", "firn_sounds() |")
	case startsWith(rest, "interval", "(") && r.within(i+1, ",") != nil:
		r.replace(i, "firn_interval")
	case startsWith(rest, "member", "of", "("):
		r.replace(i, "=", "firn_members")
	case startsWith(rest, "json_value", "("):
		for _, k := range r.within(i+1, "returning") {
			r.texts[i], r.texts[k] = "CAST(json_value", ") AS"
		}
	case startsWith(rest, "values", "row", "("):
		r.values(i)
	case !before.is("(") && t.isAny(compoundUnits...) && !after.isAny("preceding", "following"):
		r.replace(i, QuoteName(t.text))
	case t.isAny("use", "force", "ignore") && after.isAny("index", "key"): // the planner needs no hint
		for k := i; k < len(r.tokens); k++ {
			r.texts[k] = ""
			if r.tokens[k].is(")") {
				break
			}
		}
		// of a multi-valued index
	case t.is("array") && after.is(")") &&
		(before.is(")") || before.isAny("signed", "unsigned", "date", "datetime", "time")):
		r.replace(i, "")
	case t.isAny("substring", "substr") && after.is("("):
		for _, k := range r.within(i+1, "from", "for") {
			r.replace(k, ",")
		}
	case t.isAny("leading", "trailing", "both") && after.is("from"):
		r.replace(i+1, "' ' FROM")
	case before.is("(") && r.at(i-2).isAny("timestampadd", "timestampdiff"):
		r.replace(i, strings.TrimPrefix(strings.ToLower(t.text), "sql_tsi_"))
	case before.is(")") && startsWith(rest, "respect", "nulls", "over"):
		r.replace(i, "", "")
	case t.isAny("from", "join", "union", "intersect", "except") ||
		t.isAny("all", "distinct") && before.isAny("union", "intersect", "except"):
		// one pair will do
		for k := i + 1; r.at(k).is("(") && r.at(k+1).is("(") && r.partner[k] == r.partner[k+1]+1; k++ {
			r.texts[k], r.texts[r.partner[k]] = "", ""
		}
	case t.is("dual"):
		r.replace(i, Dual)
	case t.is("distinctrow"):
		r.replace(i, "DISTINCT")
	case t.isAny("high_priority", "sql_buffer_result", "sql_small_result", "sql_big_result"),
		t.is("int") && before.isAny("signed", "unsigned"),
		t.is("n") && after.kind == tString && int(after.pos) == t.end():
		r.replace(i, "")
	case t.isAny("date", "time", "timestamp") && after.kind == tString:
		r.replace(i, "CAST(", r.texts[i+1]+" AS "+temporalType(t, after.text)+")")
	}
}

// match makes one call of MATCH (columns) AGAINST (search and mode).
func (r *respelling) match(i int) {
	between := r.partner[i+1]
	end, mode := r.partner[between+2], "natural"
	r.replace(i, "firn_match")
	r.replace(between, ",", "", "")
	last := end
	drop := func(words ...string) bool {
		found := startsWith(r.tokens[last-len(words):], words...)
		if found {
			last -= len(words)
			clear(r.texts[last:end])
		}
		return found
	}
	if drop("with", "query", "expansion") {
		mode = "expanded"
	} else if drop("in", "boolean", "mode") {
		mode = "boolean"
	}
	drop("in", "natural", "language", "mode")
	r.replace(end, ", '"+mode+"')")
}

// within returns where some words stand in the parenthesis at i, but not deeper, and not in a query.
func (r *respelling) within(i int, words ...string) (places []int) {
	for k := i + 1; k < r.partner[i] && !r.tokens[k].isAny("select", "with"); k++ {
		if r.tokens[k].is("(") {
			k = r.partner[k]
		} else if r.tokens[k].isAny(words...) {
			places = append(places, k)
		}
	}
	return places
}

var afterExpression = strings.Fields(
	`, ) as from where group having window order limit union except intersect for lock asc desc
	on join inner cross left right natural straight_join when then else end separator with`)

// expressionEnd returns the last token of the longest expression that begins at i.
func (r *respelling) expressionEnd(i int) int {
	cases, units, complete := 0, 0, false // complete: an operand has just ended
	for ; i < len(r.tokens); i++ {
		t := r.tokens[i]
		isOperand := t.kind != tSymbol &&
			(!t.isReserved() || t.isAny("null", "true", "false", "current_date", "current_time", "current_timestamp"))
		switch {
		case t.is("("):
			i, isOperand = r.partner[i], true
		case t.is("case"):
			cases++
		case cases > 0 && t.is("end"):
			cases--
		case cases > 0 && !t.is(")"), r.at(i - 1).is("."):
		case t.is("interval") && r.texts[i] != "firn_interval":
			units++
		case complete && t.isAny(afterExpression...):
			return i - 1
		case complete && units > 0 && t.kind == tWord:
			units, isOperand = units-1, true
		case complete && t.isAny("escape", "sounds", "member", "against"):
			isOperand = false
		case complete && t.isName() && isOperand: // an alias
			return i - 1
		}
		complete = isOperand
	}
	return len(r.tokens) - 1
}

// values makes a query of VALUES ROW(...), ROW(...), unless it is a table with an alias.
func (r *respelling) values(i int) {
	end := r.partner[i+2]
	for startsWith(r.tokens[end+1:], ",", "row", "(") {
		end = r.partner[end+3]
	}
	if alias := r.at(end + 2); !r.at(i-1).is("(") || !r.at(end+1).is(")") ||
		!alias.is("as") && (!alias.isName() || alias.isReserved()) {
		r.texts[i], r.texts[end] = "SELECT * FROM (VALUES", ")) AS firn_rows"
	}
}

// temporalType returns the type of a literal such as TIMESTAMP '2024-01-31 10:00:00.5'.
func temporalType(keyword token, quoted string) string {
	if keyword.is("date") {
		return "DATE"
	}
	name := "DATETIME"
	if keyword.is("time") {
		name = "TIME"
	}
	if point := strings.LastIndexByte(quoted, '.'); point >= 0 {
		return fmt.Sprintf("%s(%d)", name, min(len(quoted)-point-2, 6))
	}
	return name
}

// inValues reports whether the ROW at i belongs to VALUES ROW(...), ROW(...). Earlier ones are respelled already.
func (r *respelling) inValues(i int) bool {
	if r.at(i-1).is(",") && r.at(i-2).is(")") {
		previous := r.partner[i-2] - 1
		return r.at(previous).is("row") && r.texts[previous] != ""
	}
	return r.at(i - 1).is("values")
}

// unwrap deals with a whole query in parentheses.
func (r *respelling) unwrap() {
	for first, last := 0, len(r.tokens)-1; r.at(first).is("("); first, last = first+1, last-1 {
		end := r.partner[first]
		if end != last {
			if r.at(end+1).isAny("order", "limit") {
				r.texts[first], r.texts[end] = "SELECT * FROM (", ") AS firn_rows"
			}
			return
		}
		r.texts[first], r.texts[last] = "", ""
	}
}
