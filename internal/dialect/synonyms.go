package dialect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// replaceSynonym respells what begins with the word at i, if vitess knows it only by other words. It needs no marker.
func (r *respelling) replaceSynonym(i int) {
	t, rest := r.tokens[i], r.tokens[i:]
	before, after := r.at(i-1), r.at(i+1)
	switch {
	case t.is("unknown") && r.followsIs(i):
		r.replace(i, "NULL")
	case startsWith(rest, "row", "(") && !r.inValues(i):
		r.replace(i, "")
	case t.is("not") && r.mode.HighNot && !before.is("is") && !after.isAny(predicateWords...):
		r.replace(i, "!")
	case t.is("inner") && before.is("natural"):
		r.replace(i, "")
	case t.is("straight_join") && r.followsTable(i):
		r.replace(i, "JOIN")
	case before.is(")") && startsWith(rest, "from", "first") && r.at(i+2).isAny("over", "respect"):
		r.drop(i, i+1)
	case t.is("separator") && after.kind == tHex:
		if literal, ok := literalOf(after, r.mode); ok {
			r.replace(i+1, QuoteString(literal.Text))
		}
	case t.is("get_format") && after.is("(") && r.at(i+2).kind == tWord:
		r.replace(i, QuoteName(t.text), "(", QuoteString(r.tokens[i+2].text))
	case t.isAny("cast", "convert") && after.is("("):
		r.replaceCastType(i + 1)
	case t.isAny(compoundUnits...) && !before.is("(") && !after.isAny("preceding", "following"):
		r.replace(i, QuoteName(t.text))
	case t.isAny("use", "force", "ignore") && after.isAny("index", "key"):
		r.replaceIndexHints(i)
	case t.isAny("substring", "substr") && after.is("("):
		for _, k := range r.within(i+1, "from", "for") {
			r.replace(k, ",")
		}
	case t.isAny("leading", "trailing", "both") && after.is("from"):
		r.replace(i+1, "' ' FROM")
	case before.is("(") && r.at(i-2).isAny("timestampadd", "timestampdiff"):
		r.replace(i, strings.TrimPrefix(strings.ToLower(t.text), "sql_tsi_"))
	case before.isAny(")", "first") && startsWith(rest, "respect", "nulls", "over"):
		r.replace(i, "", "")
	case precedesTableOrQuery(before, t):
		r.dropDoubledParentheses(i + 1)
	case t.is("distinctrow"):
		r.replace(i, "DISTINCT")
	case isNoiseWord(before, t, after):
		r.replace(i, "")
	case t.isAny("date", "time", "timestamp") && after.kind == tString:
		r.replace(i, "CAST(", r.texts[i+1]+" AS "+temporalType(t, after.text)+")")
	}
}

var compoundUnits = strings.Fields(`year_month day_hour day_minute day_second day_microsecond hour_minute hour_second
	hour_microsecond minute_second minute_microsecond second_microsecond`)

// followsIs reports whether IS or IS NOT stands before the token at i.
func (r *respelling) followsIs(i int) bool {
	if r.at(i - 1).is("not") {
		i--
	}
	return r.at(i - 1).is("is")
}

// isNoiseWord reports whether t means nothing to Firn where it stands.
func isNoiseWord(before, t, after token) bool {
	switch {
	case t.is("array"): // in the CAST of a multi-valued index
		return after.is(")") && before.isAny(")", "signed", "unsigned", "date", "datetime", "time")
	case t.is("int"):
		return before.isAny("signed", "unsigned")
	case t.is("n"):
		return after.kind == tString && int(after.pos) == t.end()
	}
	return t.isAny("high_priority", "sql_buffer_result", "sql_small_result", "sql_big_result")
}

// replaceIndexHints makes one USE INDEX (…) of all the hints of a table. The planner needs none, but the names must
// exist.
func (r *respelling) replaceIndexHints(first int) {
	var names []string
	last := first - 1
	for r.at(last+1).isAny("use", "force", "ignore") && r.at(last+2).isAny("index", "key") {
		open := slices.IndexFunc(r.tokens[last+1:], func(t token) bool { return t.is("(") })
		if open < 0 {
			return
		}
		open += last + 1
		last = r.matching[open]
		for _, t := range r.tokens[open:last] {
			if t.isName() {
				names = append(names, QuoteName(unquoteName(t.text)))
			}
		}
	}
	r.drop(first, last)
	if names != nil {
		r.texts[first] = "USE INDEX (" + strings.Join(names, ", ") + ")"
	}
}

// followsTable tells the STRAIGHT_JOIN between two tables from the option of SELECT.
func (r *respelling) followsTable(i int) bool {
	return r.at(i-1).is(")") || r.at(i-1).canBeName() && !r.at(i-1).isAny("sql_no_cache", "sql_buffer_result")
}

// replaceCastType respells the type at the end of the parenthesis at open.
func (r *respelling) replaceCastType(open int) {
	starts := r.within(open, "as", ",")
	if starts == nil {
		return
	}
	first, last := starts[len(starts)-1]+1, r.matching[open]-1
	switch t := r.at(first); {
	case t.is("dec"):
		r.replace(first, "DECIMAL")
	case startsWith(r.tokens[first:], "double", "precision"):
		r.drop(last, last)
	case startsWith(r.tokens[first:], "float", "(") && last == first+3:
		const floatBits = 24
		if bits, _ := strconv.Atoi(r.tokens[first+2].text); bits > floatBits {
			r.replace(first, "DOUBLE")
		}
		r.drop(first+1, last)
	case t.is("char") && r.at(last).is("binary") && !r.at(last-1).isAny("set", "charset"):
		r.drop(last, last)
		r.texts[open-1] = "(" + r.texts[open-1]
		r.texts[last+1] += " COLLATE utf8mb4_bin)"
	}
}

// dropBraces respells the escapes of ODBC, such as {d '2024-01-02'} and {fn UCASE(a)}.
func (r *respelling) dropBraces(open int) {
	word, end := r.at(open+1), r.matching[open]
	if word.kind != tWord {
		return
	}
	r.drop(open, open+1)
	r.drop(end, end)
	if !word.is("oj") {
		r.texts[open], r.texts[end] = "(", ")"
	}
	keyword := map[string]string{"d": "date", "t": "time", "ts": "timestamp"}[strings.ToLower(word.text)]
	if text := r.at(open + 2); keyword != "" && text.kind == tString && end == open+3 {
		r.texts[open] = "CAST("
		r.texts[end] = "AS " + temporalType(token{text: keyword, kind: tWord}, text.text) + ")"
	}
}

func precedesTableOrQuery(before, t token) bool {
	if t.isAny("all", "distinct") {
		return before.isAny("union", "intersect", "except")
	}
	return t.isAny("from", "join", "union", "intersect", "except")
}

// dropDoubledParentheses leaves one pair of a ((…)) at i.
func (r *respelling) dropDoubledParentheses(i int) {
	for ; r.at(i).is("(") && r.at(i+1).is("(") && r.matching[i] == r.matching[i+1]+1; i++ {
		r.texts[i], r.texts[r.matching[i]] = "", ""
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
		previous := r.matching[i-2] - 1
		return r.at(previous).is("row") && r.texts[previous] != ""
	}
	return r.at(i - 1).is("values")
}
