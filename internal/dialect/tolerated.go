package dialect

import "github.com/firndb/firn/internal/sqlerr"

// unspacedFunctions are names of built-in functions only where the parenthesis follows at once, but for IGNORE_SPACE.
var unspacedFunctions = []string{
	"adddate", "bit_and", "bit_or", "bit_xor", "cast", "count", "curdate", "curtime", "date_add", "date_sub", "extract",
	"group_concat", "json_arrayagg", "json_objectagg", "max", "mid", "min", "now", "position", "session_user", "std",
	"stddev", "stddev_pop", "stddev_samp", "subdate", "substr", "substring", "sum", "sysdate", "system_user", "trim",
	"variance", "var_pop", "var_samp",
}

// Tolerated returns MySQL's error for syntax that vitess accepts and that leaves no trace in the tree.
func (q *Query) Tolerated(ignoresSpace bool) error {
	for i := range q.tokens {
		rest := q.tokens[i:]
		isRowless := rest[0].isAny("from", "join", "as") && startsWith(rest[1:], "(", "values", "(")
		switch {
		case isRowless:
			return syntaxError(q.src, int(rest[3].pos))
		case startsWith(rest, "select", "sql_cache"): // which is now a column's name
			return sqlerr.UnknownColumn(rest[1].text, "field list")
		case !ignoresSpace && isSpacedCall(q.tokens, i):
			return q.spacedCallError(rest)
		}
	}
	return nil
}

func isSpacedCall(tokens []token, i int) bool {
	if i+2 >= len(tokens) || !tokens[i+1].is("(") || tokens[i].end() == int(tokens[i+1].pos) {
		return false
	}
	isAlias := i > 0 && tokens[i-1].isAny(".", ")", "as", "with", "recursive") // with its columns
	return !isAlias && tokens[i].isAny(unspacedFunctions...)
}

// spacedCallError is what comes of taking a call for one of a stored function, whose arguments are a plain list.
func (q *Query) spacedCallError(call []token) error {
	if call[2].isAny("*", "distinct") || call[0].isAny("cast", "extract", "date_add", "date_sub", "position") {
		return syntaxError(q.src, int(call[2].pos))
	}
	return sqlerr.ErrFunctionNameCollision.New("FUNCTION %s does not exist. Remove the space before its parenthesis",
		call[0].text)
}
