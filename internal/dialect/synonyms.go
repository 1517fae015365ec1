package dialect

import (
	"fmt"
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
	case startsWith(rest, "json_value", "("):
		for _, k := range r.within(i+1, "returning") {
			r.texts[i], r.texts[k] = "CAST(json_value", ") AS"
		}
	case t.isAny(compoundUnits...) && !before.is("(") && !after.isAny("preceding", "following"):
		r.replace(i, QuoteName(t.text))
	case t.isAny("use", "force", "ignore") && after.isAny("index", "key"):
		r.dropIndexHint(i)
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

// dropIndexHint drops USE INDEX (…) and the like, which the planner does not need.
func (r *respelling) dropIndexHint(i int) {
	for ; i < len(r.tokens); i++ {
		r.texts[i] = ""
		if r.tokens[i].is(")") {
			return
		}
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
