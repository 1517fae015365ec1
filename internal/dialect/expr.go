package dialect

import (
	"context"
	"slices"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// Expr is an expression. Its tree follows the rules of Query.
type Expr struct{ query Query }

// ParseExpr reads text as an expression.
func ParseExpr(text string, mode Mode) (*Expr, error) {
	p := newParser(text, mode)
	e := p.expr()
	if p.peek().kind != tEnd {
		p.fail()
	}
	return e, p.err
}

// Text returns the expression as it was written.
func (e *Expr) Text() string { return e.query.Text() }

// Mode returns the mode in which Text is to be read.
func (e *Expr) Mode() Mode { return e.query.mode }

// Tree parses e. The tree is new each time.
func (e *Expr) Tree(ctx context.Context) (sqlparser.Expr, error) {
	tree, err := e.query.Tree(ctx)
	if err != nil {
		return nil, err
	}
	if s, ok := tree.(*sqlparser.Select); ok && len(s.SelectExprs) == 1 {
		if item, ok := s.SelectExprs[0].(*sqlparser.AliasedExpr); ok {
			if enclosed, ok := item.Expr.(*sqlparser.ParenExpr); ok {
				return enclosed.Expr, nil
			}
			return item.Expr, nil
		}
	}
	return nil, syntaxError(e.query.src, int(e.query.tokens[0].pos))
}

// IsDefault reports whether e is the keyword DEFAULT.
func (e *Expr) IsDefault() bool { return len(e.query.tokens) == 1 && e.query.tokens[0].is("default") }

// Assigns reports whether e has :=.
func (e *Expr) Assigns() bool {
	return slices.ContainsFunc(e.query.tokens, func(t token) bool { return t.is(":=") })
}

// Variable returns what e names, if it is nothing but a name that could be assigned.
func (e *Expr) Variable() (Variable, bool) {
	switch tokens := e.query.tokens; {
	case len(tokens) == 1 && tokens[0].kind == tVariable:
		return variableOf(tokens[0].text), true
	case len(tokens) == 1 && tokens[0].isName() && !tokens[0].isAny("null", "true", "false", "default"):
		return Variable{Bare, tokens[0].lowerName()}, true
	case len(tokens) == 3 && startsWith(tokens, "new", "."):
		return Variable{NewRow, tokens[2].lowerName()}, true
	}
	return Variable{}, false
}

// Literal returns e's value if it is a constant or a parameter, which needs no binder.
func (e *Expr) Literal() (Literal, bool) {
	switch tokens := e.query.tokens; {
	case len(tokens) == 1:
		return literalOf(tokens[0], e.query.mode)
	case len(tokens) != 2:
	case tokens[0].is("-") && tokens[1].kind == tNumber:
		return Literal{Kind: Number, Text: "-" + tokens[1].text}, true
	case tokens[0].is("_binary") && tokens[1].kind == tString:
		return Literal{Kind: Binary, Text: unquoteString(tokens[1].text, e.query.mode)}, true
	}
	return Literal{}, false
}
