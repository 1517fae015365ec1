package dialect

import (
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// This file has the nodes that a tree may hold besides vitess's own. Only [Walk] sees below them; vitess's does not.

// vitess seals its interfaces with unexported methods, which a node of ours gets by embedding one of these.
type (
	exprNode  struct{ sqlparser.NullVal }
	tableNode struct{ sqlparser.ParenTableExpr }
)

// VariableExpr is @name or @@name.
type VariableExpr struct {
	exprNode
	Variable Variable
	Text     string // as it was written
}

// Format implements sqlparser.SQLNode.
func (e *VariableExpr) Format(buf *sqlparser.TrackedBuffer) { buf.Myprintf("%s", e.Text) }

// AssignExpr is @name := Value.
type AssignExpr struct {
	exprNode
	Name  string // in lower case, without the @
	Value sqlparser.Expr
}

// Format implements sqlparser.SQLNode.
func (e *AssignExpr) Format(buf *sqlparser.TrackedBuffer) {
	buf.Myprintf("(@%s := %v)", QuoteName(e.Name), e.Value)
}

// QuantifiedExpr is Left Operator ANY (Subquery), or the same with ALL. SOME is ANY.
type QuantifiedExpr struct {
	exprNode
	Left     sqlparser.Expr
	Operator string // that of a sqlparser.ComparisonExpr
	All      bool
	Subquery *sqlparser.Subquery
}

// Format implements sqlparser.SQLNode.
func (e *QuantifiedExpr) Format(buf *sqlparser.TrackedBuffer) {
	quantifier := "any"
	if e.All {
		quantifier = "all"
	}
	buf.Myprintf("%v %s %s %v", e.Left, e.Operator, quantifier, e.Subquery)
}

// MemberOfExpr is Value MEMBER OF (Array).
type MemberOfExpr struct {
	exprNode
	Value, Array sqlparser.Expr
}

// Format implements sqlparser.SQLNode.
func (e *MemberOfExpr) Format(buf *sqlparser.TrackedBuffer) {
	buf.Myprintf("%v member of (%v)", e.Value, e.Array)
}

// IntervalFuncExpr is the function INTERVAL(n, bound, …). A span of time is a sqlparser.IntervalExpr.
type IntervalFuncExpr struct {
	exprNode
	Args sqlparser.Exprs // two or more
}

// Format implements sqlparser.SQLNode.
func (e *IntervalFuncExpr) Format(buf *sqlparser.TrackedBuffer) { buf.Myprintf("interval(%v)", e.Args) }

// SearchMode says how a full-text search reads its text.
type SearchMode string

// The modes of a search.
const (
	NaturalSearch  SearchMode = "natural"
	BooleanSearch  SearchMode = "boolean"
	ExpandedSearch SearchMode = "expanded"
)

// searchModifiers has the words that ask for each mode.
var searchModifiers = map[SearchMode][]string{
	NaturalSearch:  {"in", "natural", "language", "mode"},
	BooleanSearch:  {"in", "boolean", "mode"},
	ExpandedSearch: {"with", "query", "expansion"},
}

// MatchExpr is MATCH (Columns) AGAINST (Search Mode).
type MatchExpr struct {
	exprNode
	Columns sqlparser.Exprs // one or more
	Search  sqlparser.Expr
	Mode    SearchMode
}

// Format implements sqlparser.SQLNode.
func (e *MatchExpr) Format(buf *sqlparser.TrackedBuffer) {
	buf.Myprintf("match (%v) against (%v %s)", e.Columns, e.Search, strings.Join(searchModifiers[e.Mode], " "))
}

// RollupExpr is GROUP BY Keys WITH ROLLUP, or GROUP BY ROLLUP (Keys). It is the only item of its GROUP BY.
type RollupExpr struct {
	exprNode
	Keys sqlparser.Exprs
}

// Format implements sqlparser.SQLNode.
func (e *RollupExpr) Format(buf *sqlparser.TrackedBuffer) { buf.Myprintf("%v with rollup", e.Keys) }

// GeneratorTable is TABLE(GENERATOR(ROWCOUNT => Rows)).
type GeneratorTable struct {
	tableNode
	Rows sqlparser.Expr
	As   sqlparser.TableIdent // may be empty
}

// Format implements sqlparser.SQLNode.
func (t *GeneratorTable) Format(buf *sqlparser.TrackedBuffer) {
	buf.Myprintf("table(generator(rowcount => %v))", t.Rows)
	if !t.As.IsEmpty() {
		buf.Myprintf(" as %v", t.As)
	}
}

// UnnamedTable is a derived table that no name reaches. vitess has no query that is VALUES, nor one in parentheses with
// an ORDER BY or LIMIT of its own, so a tree has SELECT * FROM an UnnamedTable for these.
type UnnamedTable struct {
	tableNode
	Table *sqlparser.AliasedTableExpr // a subquery or VALUES, with no alias
}

// Format implements sqlparser.SQLNode.
func (t *UnnamedTable) Format(buf *sqlparser.TrackedBuffer) { buf.Myprintf("%v", t.Table) }

// HintedQuery is the body of a CTE that AS [NOT] MATERIALIZED, MERGE or NO_MERGE decides for.
type HintedQuery struct {
	sqlparser.SelectStatement
	Materialize bool // or else inline it
}

// Format implements sqlparser.SQLNode.
func (q *HintedQuery) Format(buf *sqlparser.TrackedBuffer) {
	hint := "not materialized"
	if q.Materialize {
		hint = "materialized"
	}
	buf.Myprintf("/* %s */ %v", hint, q.SelectStatement)
}

// DefaultExpr is DEFAULT(Column).
type DefaultExpr struct {
	exprNode
	Column *sqlparser.ColName
}

// Format implements sqlparser.SQLNode.
func (e *DefaultExpr) Format(buf *sqlparser.TrackedBuffer) { buf.Myprintf("default(%v)", e.Column) }

// AtTimeZoneExpr is Value AT TIME ZONE 'Zone', within a CAST.
type AtTimeZoneExpr struct {
	exprNode
	Value sqlparser.Expr
	Zone  string
}

// Format implements sqlparser.SQLNode.
func (e *AtTimeZoneExpr) Format(buf *sqlparser.TrackedBuffer) {
	buf.Myprintf("%v at time zone %s", e.Value, QuoteString(e.Zone))
}

// JSONOutcome is NULL, ERROR or DEFAULT value, before ON EMPTY or ON ERROR.
type JSONOutcome struct {
	Fails   bool
	Default sqlparser.Expr // nil for NULL
}

// JSONValueExpr is JSON_VALUE(Doc, Path RETURNING type … ON EMPTY … ON ERROR).
type JSONValueExpr struct {
	exprNode
	Doc, Path        sqlparser.Expr
	Returning        *sqlparser.ConvertType // may be nil
	OnEmpty, OnError JSONOutcome

	operands []*sqlparser.Expr // where the arguments of its marker go
	returns  bool
}

// Format implements sqlparser.SQLNode.
func (e *JSONValueExpr) Format(buf *sqlparser.TrackedBuffer) {
	buf.Myprintf("json_value(%v, %v", e.Doc, e.Path)
	if e.Returning != nil {
		buf.Myprintf(" returning %v", e.Returning)
	}
	for i, outcome := range [...]JSONOutcome{e.OnEmpty, e.OnError} {
		when := [...]string{"empty", "error"}[i]
		if outcome.Fails {
			buf.Myprintf(" error on %s", when)
		} else if outcome.Default != nil {
			buf.Myprintf(" default %v on %s", outcome.Default, when)
		}
	}
	buf.Myprintf(")")
}
