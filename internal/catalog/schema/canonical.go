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
		switch name := strings.ToLower(n.Type.Type); name {
		case "signed", "unsigned", "date", "json":
			return "cast(" + p.print(n.Expr) + " as " + name + ")"
		}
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
		return cmp.Or(functionSynonyms[n.Name.Lowered()], n.Name.Lowered()) + "(" + p.list(args) + ")"
	}
	p.failed = true
	return "?"
}

// Listed is Shown for information_schema, in which MySQL escapes the quotes.
func (t *Table) Listed(e *Expression) string { return strings.ReplaceAll(t.Shown(e), "'", `\'`) }
