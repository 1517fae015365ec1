package dialect

import (
	"cmp"
	"context"
	"encoding/hex"
	"io"
	"math/big"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"

	"github.com/firndb/firn/internal/sqlerr"
)

// Query is a SELECT.
//
// In its tree the n-th ? of the statement is the argument :vn, a variable is a column whose name begins with @,
// and Firn's syntax has become calls: generator(n), firn_rollup(), firn_all(subquery), firn_any(subquery)
// firn_match(columns, search, mode), firn_assign('name', value) and firn_interval(n, …); x MEMBER OF (a) is
// firn_member_of(x, a).
type Query struct {
	// Materialize says, by the lower-case name of a CTE, whether it was asked to be computed once or inlined.
	Materialize map[string]bool
	// Timeout comes from the hint MAX_EXECUTION_TIME.
	Timeout time.Duration

	src    string
	mode   Mode
	tokens []token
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
		isSecond := i >= 3 && q.tokens[i-3].is("limit") && q.tokens[i-1].isAny(",", "offset")
		if t.isName() && (isSecond || i >= 1 && q.tokens[i-1].is("limit")) {
			names = append(names, unquoteName(t.text))
		}
	}
	return names
}

// Tree parses q. The tree is new each time, because binding changes it.
func (q *Query) Tree(ctx context.Context) (sqlparser.Statement, error) {
	longest, err := checkDepth(ctx, q.tokens)
	if err != nil {
		return nil, err
	}
	a := q.parse(ctx, q.tokens)
	for tries := 0; a.failed >= 0 && tries < maxKeywordNames; tries++ {
		further := a.withKeywordAsName(ctx, q)
		if further == nil {
			break
		}
		a = further
	}
	if err := cmp.Or(ctx.Err(), a.err); err != nil {
		return nil, err
	}
	tree, text, starts, tokenAt := a.tree, a.text, a.starts, a.tokenAt
	mend(ctx, tree, q.tokens, longest, func(from, to int) string {
		from += len(text[from:]) - len(strings.TrimLeft(text[from:], " "))
		first := tokenAt(from)
		if q.tokens[first].is(",") && first+1 < len(q.tokens) { // the parser's spans are loose at the front
			first++
		}
		for first > 0 && starts[first-1] == starts[first] { // dropped, like the ROW of ROW(1, 2)
			first--
		}
		last := tokenAt(len(strings.TrimRight(text[:min(to, len(text))], " ")) - 1)
		if first == last && q.tokens[first].kind == tString {
			return unquoteString(q.tokens[first].text, q.mode)
		}
		return q.textOf(q.tokens[first:max(first, last+1)])
	})
	return tree, ctx.Err()
}

// attempt is one run of go-mysql-server's parser.
type attempt struct {
	tokens []token
	text   string
	starts []int // of each token in text
	tree   sqlparser.Statement
	failed int // the token at which the grammar failed, or -1
	err    error
}

// tokenAt returns the token whose new spelling holds the byte at offset, or the last before it.
func (a *attempt) tokenAt(offset int) int { return max(sort.SearchInts(a.starts, offset+1)-1, 0) }

func (q *Query) parse(ctx context.Context, tokens []token) *attempt {
	a := &attempt{tokens: tokens, failed: -1}
	a.text, a.starts, a.err = respell(ctx, &Query{src: q.src, mode: q.mode, tokens: tokens, scalar: q.scalar})
	if a.err != nil {
		return a
	}
	a.tree, a.err = parseStock(ctx, a.text, q.mode)
	if ctx.Err() != nil {
		a.err = ctx.Err()
	} else if a.err != nil && strings.HasPrefix(a.err.Error(), "handler caught panic") {
		a.err = sqlerr.ErrInternal.New("Internal error while parsing: %v", a.err)
	} else if syntax, ok := vterrors.AsSyntaxError(a.err); ok {
		a.failed = a.tokenAt(syntax.Position - 2)
		a.err = syntaxError(q.src, int(tokens[a.failed].pos))
	} else if a.err != nil {
		a.err = sqlerr.ErrSyntax.New("You have an error in your SQL syntax: %v", a.err)
	}
	return a
}

// parseStock runs go-mysql-server's parser. That heeds no context, so it gets a long text through a reader which does.
func parseStock(ctx context.Context, text string, mode Mode) (sqlparser.Statement, error) {
	if len(text) <= askBytes {
		return sqlparser.ParseWithOptions(ctx, text, sqlparser.ParserOptions{PipesAsConcat: mode.PipesAsConcat})
	}
	tokenizer := sqlparser.NewTokenizer(interruptible{ctx, strings.NewReader(text)})
	tokenizer.PipesAsConcat = mode.PipesAsConcat
	return sqlparser.ParseNext(tokenizer)
}

// interruptible is a text that ends when its context does.
type interruptible struct {
	ctx  context.Context
	text *strings.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, io.EOF
	}
	return r.text.Read(p)
}

// maxKeywordNames bounds how often a query is parsed again.
const maxKeywordNames = 32

// withKeywordAsName quotes a word at or just before the failure, and returns the attempt if that gets further.
// The parser keeps for itself some words that MySQL lets be names.
func (a *attempt) withKeywordAsName(ctx context.Context, q *Query) *attempt {
	for i := a.failed; i >= max(a.failed-1, 0); i-- {
		if t := a.tokens[i]; t.kind == tWord && !t.isReserved() {
			tokens := slices.Clone(a.tokens)
			tokens[i].kind = tName
			if next := q.parse(ctx, tokens); next.err == nil || next.failed > a.failed+1 {
				return next
			}
		}
	}
	return nil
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

func (q *Query) setMaterialize(name token, on bool) {
	if q.Materialize == nil {
		q.Materialize = map[string]bool{}
	}
	q.Materialize[strings.ToLower(unquoteName(name.text))] = on
}

// readHint takes what Firn knows from an optimizer hint. As in MySQL, a hint that makes no sense is no error.
func (q *Query) readHint(text string) {
	l := lexer{src: text, mode: q.mode}
	var hint token
	inside := false
	for t := l.next(); t.kind != tEnd; t = l.next() {
		switch {
		case t.isAny("(", ")"):
			inside = t.is("(")
		case !inside:
			hint = t
		case t.isName() && hint.isAny("merge", "no_merge"):
			q.setMaterialize(t, hint.is("no_merge"))
		case hint.is("max_execution_time"):
			milliseconds, _ := strconv.ParseUint(t.text, 10, 32)
			q.Timeout = time.Duration(milliseconds) * time.Millisecond
		}
	}
}

func (q *Query) readMaterialized() {
	for i := 1; i < len(q.tokens); i++ {
		on := startsWith(q.tokens[i:], "as", "materialized", "(")
		if !on && !startsWith(q.tokens[i:], "as", "not", "materialized", "(") {
			continue
		}
		name := i - 1
		if q.tokens[name].is(")") {
			for name > 1 && !q.tokens[name].is("(") {
				name--
			}
			name = max(name-1, 0)
		}
		q.setMaterialize(q.tokens[name], on)
	}
}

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

// Variable returns what e names, if it is nothing but a name that could be assigned.
func (e *Expr) Variable() (Variable, bool) {
	switch tokens := e.query.tokens; {
	case len(tokens) == 1 && tokens[0].kind == tVariable:
		return variableOf(tokens[0].text), true
	case len(tokens) == 1 && tokens[0].isName() && !tokens[0].isAny("null", "true", "false", "default"):
		return Variable{Bare, strings.ToLower(unquoteName(tokens[0].text))}, true
	case len(tokens) == 3 && startsWith(tokens, "new", "."):
		return Variable{NewRow, strings.ToLower(unquoteName(tokens[2].text))}, true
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

// LiteralKind says how a Literal was written.
type LiteralKind uint8

// The kinds of literal.
const (
	Null   LiteralKind = iota
	Number             // Text is its digits, with a sign, a point and an exponent if it has them
	String             // Text is its value
	Binary             // Text is its bytes
	Hex                // Text is its bytes, which a numeric column reads as a number
	Param              // Index says which ?, from 0
)

// Literal is a constant or a parameter. Its text may share the statement's memory.
type Literal struct {
	Text  string
	Index int32
	Kind  LiteralKind
}

func literalOf(t token, mode Mode) (Literal, bool) {
	switch {
	case t.kind == tNumber:
		return Literal{Kind: Number, Text: t.text}, true
	case t.kind == tString:
		return Literal{Kind: String, Text: unquoteString(t.text, mode)}, true
	case t.kind == tParam:
		return Literal{Kind: Param, Index: t.param}, true
	case t.kind == tHex && hexBytes(t.text) != "" && (t.text[0] == '0' || len(t.text)%2 == 1):
		return Literal{Kind: Hex, Text: hexBytes(t.text)}, true
	case t.kind == tBits:
		digits := strings.TrimSuffix(t.text[2:], "'")
		if n, ok := new(big.Int).SetString(digits, 2); ok && n.Sign() >= 0 {
			return Literal{Kind: Hex, Text: string(n.FillBytes(make([]byte, (len(digits)+7)/8)))}, true
		}
	case t.is("true"):
		return Literal{Kind: Number, Text: "1"}, true
	case t.is("false"):
		return Literal{Kind: Number, Text: "0"}, true
	}
	return Literal{}, t.is("null")
}

func hexBytes(text string) string {
	digits := strings.TrimSuffix(text[2:], "'")
	if len(digits)%2 == 1 {
		digits = "0" + digits
	}
	decoded, err := hex.DecodeString(digits)
	if err != nil {
		return ""
	}
	return string(decoded)
}
