package dialect

import (
	"cmp"
	"context"
	"time"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// Query is a SELECT. Its tree has vitess's nodes and those of this package, and the n-th ? of the statement is the
// argument :vn there.
type Query struct {
	// Timeout comes from the hint MAX_EXECUTION_TIME.
	Timeout time.Duration

	src    string
	tokens []token
	hints  []token // the insides of /*+ … */
	stars  []*star // to be found in the tree; only the copy that Stars parses has any
	mode   Mode
	scalar bool // the tokens are an expression, to be put after SELECT
}

// ParseQuery reads text as a query.
func ParseQuery(text string, mode Mode) (*Query, error) {
	p := newParser(text, mode)
	q := p.queryOf(p.until())
	if !p.atEnd() {
		p.fail()
	}
	return q, p.err
}

// Text returns the query as it was written.
func (q *Query) Text() string { return q.textOf(q.tokens) }

func (q *Query) textOf(tokens []token) string {
	for len(tokens) > 0 && tokens[0].kind == tInserted {
		tokens = tokens[1:]
	}
	for len(tokens) > 0 && tokens[len(tokens)-1].kind == tInserted {
		tokens = tokens[:len(tokens)-1]
	}
	if len(tokens) == 0 {
		return ""
	}
	return q.src[tokens[0].pos:tokens[len(tokens)-1].end()]
}

// LimitNames returns the names that stand for a count in some LIMIT of q.
func (q *Query) LimitNames() (names []string) {
	for i, t := range q.tokens {
		isFirst := i >= 1 && q.tokens[i-1].is("limit")
		isSecond := i >= 3 && q.tokens[i-3].is("limit") && q.tokens[i-1].isAny(",", "offset")
		if t.isName() && (isFirst || isSecond) {
			names = append(names, unquoteName(t.text))
		}
	}
	return names
}

// Tree parses q. The tree is new each time, so the caller may change it.
func (q *Query) Tree(ctx context.Context) (sqlparser.Statement, error) {
	longestChain, err := checkDepth(ctx, q.tokens)
	if err != nil {
		return nil, err
	}
	a := q.parse(ctx)
	if err := cmp.Or(ctx.Err(), a.err); err != nil {
		return nil, err
	}
	a.repair(ctx, longestChain)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if m := a.markers.stray(); m != nil {
		return nil, syntaxError(q.src, int(q.tokens[m.token].pos))
	}
	return a.tree, nil
}

// Select is Tree with its precise type.
func (q *Query) Select(ctx context.Context) (sqlparser.SelectStatement, error) {
	tree, err := q.Tree(ctx)
	if err != nil {
		return nil, err
	}
	selected, ok := tree.(sqlparser.SelectStatement)
	if !ok {
		return nil, syntaxError(q.src, int(q.tokens[0].pos))
	}
	return selected, nil
}
