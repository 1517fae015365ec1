package dialect

import (
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// CheckNames refuses a reserved word that stands for a name without quotes, as some may in vitess's grammar. tree is
// that of q.
func (q *Query) CheckNames(tree sqlparser.SQLNode) error {
	unquoted := map[string]int{} // how often each word is a name in the tree, less how often it is quoted
	add := func(name string) { unquoted[strings.ToLower(name)]++ }
	Walk(tree, func(node sqlparser.SQLNode) bool {
		switch n := node.(type) {
		case *sqlparser.ColName:
			if n.Qualifier.IsEmpty() {
				add(n.Name.String())
			}
		case *sqlparser.AliasedExpr:
			add(n.As.String())
		case *sqlparser.AliasedTableExpr:
			add(n.As.String())
			if name, ok := n.Expr.(sqlparser.TableName); ok && name.DbQualifier.IsEmpty() {
				add(name.Name.String())
			}
		}
		return true
	})
	for _, t := range q.tokens {
		if t.kind == tName || t.kind == tString {
			unquoted[strings.ToLower(unquoteName(t.text))]--
		}
	}
	for i, t := range q.tokens {
		isReserved := t.isReserved() && !t.is("dual") || t.isReservedIn84()
		if isReserved && unquoted[strings.ToLower(t.text)] > 0 || isBadBareAlias(q.tokens, i) {
			return syntaxError(q.src, int(t.pos))
		}
	}
	return nil
}

// isBadBareAlias reports whether token i follows a value without AS, and MySQL would not take it for an alias there.
func isBadBareAlias(tokens []token, i int) bool {
	if i == 0 || i+1 == len(tokens) || !tokens[i+1].isAny(",", "from") {
		return false
	}
	before := tokens[i-1]
	endsValue := before.isNumeric() || before.kind == tString || before.is(")")
	return endsValue && tokens[i].isAny("member", "sounds", "high_priority", "sql_big_result", "sql_small_result")
}

// HasMaterialized reports whether a CTE of q has AS MATERIALIZED or AS NOT MATERIALIZED.
func (q *Query) HasMaterialized() bool {
	for i := range q.tokens {
		rest := q.tokens[i:]
		isHint := startsWith(rest, "as", "materialized", "(") && len(rest) > 3 &&
			rest[3].isAny("select", "with", "table", "values", "(") // or else it is an alias, with its columns
		if isHint || startsWith(rest, "as", "not", "materialized", "(") {
			return true
		}
	}
	return false
}
