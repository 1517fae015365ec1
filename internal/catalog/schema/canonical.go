package schema

import (
	"cmp"
	"context"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
)

// Shown returns an expression of t as MySQL prints it, which tools that compare schemas expect: names in quotes, and
// each operation in parentheses. One with a rarer construct comes as it was written.
func (t *Table) Shown(e *Expression) string {
	parsed, err := e.Parse()
	if err != nil {
		return e.Text
	}
	tree, err := parsed.Tree(context.Background())
	p := printer{table: t}
	if err == nil {
		text := p.print(tree)
		if !p.failed {
			return text
		}
	}
	return e.Text
}

var functionSynonyms = map[string]string{
	"current_timestamp": "now",
	"localtime":         "now",
	"localtimestamp":    "now",
	"current_date":      "curdate",
	"current_time":      "curtime",
	"lcase":             "lower",
	"ucase":             "upper",
	"substring":         "substr",
	"ceil":              "ceiling",
	"power":             "pow",
	"character_length":  "char_length",
}

type printer struct {
	table  *Table
	failed bool
}

func (p *printer) list(list []sqlparser.Expr) string {
	parts := make([]string, len(list))
	for i, e := range list {
		parts[i] = p.print(e)
	}
	return strings.Join(parts, ",")
}

func (p *printer) infix(left sqlparser.Expr, operator string, right sqlparser.Expr) string {
	l := p.print(left)
	_, afterAnd := left.(*sqlparser.AndExpr)
	if _, afterOr := left.(*sqlparser.OrExpr); afterAnd && operator == "and" || afterOr && operator == "or" {
		l = l[1 : len(l)-1] // a chain has one pair
	}
	return "(" + l + " " + operator + " " + p.print(right) + ")"
}

func (p *printer) print(e sqlparser.Expr) string {
	switch n := e.(type) {
	case *sqlparser.ParenExpr:
		return p.print(n.Expr)
	case *sqlparser.ColName:
		if i := p.table.Column(n.Name.String()); i >= 0 {
			return dialect.QuoteName(p.table.Columns[i].Name)
		}
	case *sqlparser.SQLVal:
		if n.Type == sqlparser.StrVal {
			return "_utf8mb4" + dialect.QuoteString(string(n.Val))
		}
		if digits, negative := strings.CutPrefix(sqlparser.String(n), "-"); negative {
			return "-(" + digits + ")"
		}
		return sqlparser.String(n)
	case *sqlparser.UnaryExpr:
		if text, ok := n.Expr.(*sqlparser.SQLVal); ok && n.Operator[0] == '_' {
			return strings.TrimSpace(n.Operator) + dialect.QuoteString(string(text.Val))
		}
		if n.Operator == "-" {
			return "-(" + p.print(n.Expr) + ")"
		}
	case *sqlparser.NotExpr:
		if column, ok := n.Expr.(*sqlparser.ColName); ok {
			return "(0 = " + p.print(column) + ")"
		}
	case *sqlparser.ConvertExpr:
		return "cast(" + p.print(n.Expr) + " as " + castTypeText(n.Type) + ")"
	case *sqlparser.IntervalExpr:
		return "interval " + p.print(n.Expr) + " " + strings.ToLower(n.Unit)
	case *sqlparser.CollateExpr:
		return "(" + p.print(n.Expr) + " collate " + strings.ToLower(n.Collation) + ")"
	case *sqlparser.CaseExpr:
		return p.caseText(n)
	case *sqlparser.TrimExpr:
		if pattern, ok := n.Pattern.(*sqlparser.SQLVal); ok && string(pattern.Val) == " " && n.Dir == sqlparser.Both {
			return "trim(" + p.print(n.Str) + ")"
		}
	case *sqlparser.ExtractFuncExpr:
		return "extract(" + strings.ToLower(n.Unit) + " from " + p.print(n.Expr) + ")"
	case *sqlparser.NullVal:
		return "NULL"
	case sqlparser.BoolVal:
		return sqlparser.String(n)
	case sqlparser.ValTuple:
		return "(" + p.list(n) + ")"
	case *sqlparser.AndExpr:
		return p.infix(n.Left, "and", n.Right)
	case *sqlparser.OrExpr:
		return p.infix(n.Left, "or", n.Right)
	case *sqlparser.IsExpr:
		return "(" + p.print(n.Expr) + " " + n.Operator + ")"
	case *sqlparser.RangeCond:
		return "(" + p.print(n.Left) + " " + n.Operator + " " + p.print(n.From) + " and " + p.print(n.To) + ")"
	case *sqlparser.ComparisonExpr:
		p.failed = p.failed || n.Escape != nil
		if test, negated := strings.CutPrefix(n.Operator, "not "); negated && test != "in" {
			return "(not(" + p.print(&sqlparser.ComparisonExpr{Left: n.Left, Operator: test, Right: n.Right}) + "))"
		}
		if n.Operator == sqlparser.RegexpStr {
			return "regexp_like(" + p.list([]sqlparser.Expr{n.Left, n.Right}) + ")"
		}
		return p.infix(n.Left, strings.Replace(n.Operator, "!=", "<>", 1), n.Right)
	case *sqlparser.BinaryExpr:
		if !strings.HasPrefix(n.Operator, "->") {
			return p.infix(n.Left, strings.ToUpper(n.Operator), n.Right)
		}
		text := "json_extract(" + p.list([]sqlparser.Expr{n.Left, n.Right}) + ")"
		if n.Operator == "->>" {
			return "json_unquote(" + text + ")"
		}
		return text
	case *dialect.MemberOfExpr:
		return p.print(n.Value) + " member of (" + p.print(n.Array) + ")"
	case *dialect.IntervalFuncExpr:
		return "interval(" + p.list(n.Args) + ")"
	case *sqlparser.FuncExpr:
		var args []sqlparser.Expr
		for _, arg := range n.Exprs {
			aliased, ok := arg.(*sqlparser.AliasedExpr)
			p.failed = p.failed || !ok
			if ok {
				args = append(args, aliased.Expr)
			}
		}
		if operator := operatorCalls[n.Name.Lowered()]; operator != "" && len(args) == 2 {
			if _, isInterval := args[1].(*sqlparser.IntervalExpr); !isInterval && operator != "%" {
				args[1] = &sqlparser.IntervalExpr{Expr: args[1], Unit: "day"}
			}
			return p.infix(args[0], operator, args[1])
		}
		return cmp.Or(functionSynonyms[n.Name.Lowered()], n.Name.Lowered()) + "(" + p.list(args) + ")"
	}
	p.failed = true
	return "?"
}

// Listed is Shown for information_schema, in which MySQL escapes the quotes.
func (t *Table) Listed(e *Expression) string { return strings.ReplaceAll(t.Shown(e), "'", `\'`) }

// operatorCalls has the functions that MySQL prints as operators.
var operatorCalls = map[string]string{"date_add": "+", "adddate": "+", "date_sub": "-", "subdate": "-", "mod": "%"}

func castTypeText(t *sqlparser.ConvertType) string {
	name, size := strings.ToLower(t.Type), ""
	if t.Length != nil {
		size = "(" + string(t.Length.Val) + ")"
	}
	switch name {
	case "decimal":
		precision := cmp.Or(t.Length, sqlparser.NewIntVal([]byte("10")))
		scale := cmp.Or(t.Scale, sqlparser.NewIntVal([]byte("0")))
		return "decimal(" + string(precision.Val) + "," + string(scale.Val) + ")"
	case "binary":
		return "char" + size + " charset binary"
	case "char":
		return "char" + size + " charset " + cmp.Or(strings.ToLower(t.Charset), "utf8mb4")
	}
	return name + size
}

func (p *printer) caseText(n *sqlparser.CaseExpr) string {
	text := "(case "
	if n.Expr != nil {
		text += p.print(n.Expr) + " "
	}
	for _, when := range n.Whens {
		text += "when " + p.print(when.Cond) + " then " + p.print(when.Val) + " "
	}
	if n.Else != nil {
		text += "else " + p.print(n.Else) + " "
	}
	return text + "end)"
}
