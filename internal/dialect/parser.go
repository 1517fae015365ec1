package dialect

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/sqlerr"
)

// Statement is the text of one SQL statement, with the Command that it says. It is immutable.
type Statement struct {
	Text    string
	Params  int // how many ? it has
	Command Command
	queries []*Query
}

// Parse parses one statement, as Script.Next returns it. The grammar of its queries and expressions is checked
// when their trees are asked for, or by Check.
func Parse(ctx context.Context, text string, mode Mode) (*Statement, error) {
	if len(text) > MaxStatementBytes {
		return nil, errTooLong
	}
	p := newParser(text, mode)
	p.lexer.ctx = ctx
	command := p.command()
	p.accept(";")
	if p.peek().kind != tEnd {
		p.fail()
	}
	if p.err != nil {
		return nil, cmp.Or(ctx.Err(), p.err)
	}
	if p.tolerated != nil {
		command.setTolerated(p.tolerated)
	}
	return &Statement{Text: text, Params: int(p.lexer.params), Command: command, queries: p.queries}, nil
}

// Check parses every query and expression in s.
func (s *Statement) Check(ctx context.Context) error {
	return s.EachTree(ctx, func(sqlparser.SQLNode) error { return nil })
}

// EachTree calls f with the tree of every query and expression in s, until there is an error.
func (s *Statement) EachTree(ctx context.Context, f func(sqlparser.SQLNode) error) error {
	for _, q := range s.queries {
		tree, err := q.Tree(ctx)
		if err == nil {
			err = f(tree)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A parser's first error sticks, and from then on it sees only the end of the text, so every loop stops.
type parser struct {
	lexer   lexer
	tokens  []token // read so far
	at      int
	depth   int // of routine blocks
	queries []*Query
	err     error

	tolerated error // see Command
}

func newParser(text string, mode Mode) *parser {
	return &parser{lexer: lexer{src: text, mode: mode}, tokens: make([]token, 0, min(len(text)/3+8, 256))}
}

func (p *parser) ahead(n int) token {
	for p.err == nil && p.at+n >= len(p.tokens) {
		t := p.lexer.next()
		if len(p.tokens) == cap(p.tokens) { // append would grow a long list by a quarter, and copy it five times over
			p.tokens = slices.Grow(p.tokens, len(p.tokens))
		}
		p.tokens = append(p.tokens, t)
		if t.kind == tBroken {
			p.err = syntaxError(p.lexer.src, int(t.pos))
		} else if len(p.tokens) > MaxTokens {
			p.err = limitError("tokens", MaxTokens)
		}
	}
	if p.err != nil {
		return token{pos: int32(len(p.lexer.src))}
	}
	return p.tokens[p.at+n]
}

func (p *parser) peek() token {
	if p.at < len(p.tokens) && p.err == nil {
		return p.tokens[p.at]
	}
	return p.ahead(0)
}

func (p *parser) next() token {
	t := p.peek()
	if t.kind != tEnd {
		p.at++
	}
	return t
}

func (p *parser) atEnd() bool { t := p.peek(); return t.kind == tEnd || t.is(";") }

func syntaxError(src string, pos int) error {
	near := strings.ToValidUTF8(src[pos:min(pos+80, len(src))], "")
	return sqlerr.ErrSyntax.New("You have an error in your SQL syntax near '%s' at line %d", near,
		1+strings.Count(src[:pos], "\n"))
}

func (p *parser) fail() { p.failWith(syntaxError(p.lexer.src, int(p.peek().pos))) }

func (p *parser) failWith(err error) {
	if p.err == nil {
		p.err = err
	}
}

// tolerate notes that MySQL 8.4 finds a syntax error at t, where Firn reads on.
func (p *parser) tolerate(t token) {
	if p.tolerated == nil {
		p.tolerated = syntaxError(p.lexer.src, int(t.pos))
	}
}

func (p *parser) unsupported(what string) {
	p.failWith(sqlerr.ErrNotSupported.New("Firn does not support %s", what))
}

// lookingAt reports whether these words come next.
func (p *parser) lookingAt(words ...string) bool {
	if p.at < len(p.tokens) && len(p.tokens[p.at].text) != len(words[0]) { // as it mostly is
		return false
	}
	for i, word := range words {
		if !p.ahead(i).is(word) {
			return false
		}
	}
	return true
}

// accept moves past these words if they all come next.
func (p *parser) accept(words ...string) bool {
	ok := p.lookingAt(words...)
	if ok {
		p.at += len(words)
	}
	return ok
}

// acceptAny moves past one of the words, and returns it, or "".
func (p *parser) acceptAny(words ...string) string {
	t := p.peek()
	for _, word := range words {
		if t.is(word) {
			p.at++
			return word
		}
	}
	return ""
}

func (p *parser) expect(words ...string) {
	if !p.accept(words...) {
		p.fail()
	}
}

func (p *parser) expectAny(words ...string) string {
	word := p.acceptAny(words...)
	if word == "" {
		p.fail()
	}
	return word
}

func (p *parser) name() string {
	t := p.peek()
	if !t.isName() || t.isReserved() && !p.isBesidePoint() {
		p.fail()
		return ""
	}
	if t.isReservedIn84() && !p.isBesidePoint() {
		p.tolerate(t)
	}
	name := unquoteName(p.next().text)
	if utf8.RuneCountInString(name) > 64 {
		p.failWith(sqlerr.ErrTooLongIdent.New("Identifier name '%s' is too long", name))
	}
	return name
}

// isBesidePoint reports whether the next token is part of a qualified name.
func (p *parser) isBesidePoint() bool {
	return p.at > 0 && p.tokens[p.at-1].is(".") || p.ahead(1).is(".")
}

// list calls item for each element of a list separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// parenList is list within parentheses, where it may be empty.
func parenList[T any](p *parser, item func() T) []T {
	p.expect("(")
	if p.accept(")") {
		return nil
	}
	items := list(p, item)
	p.expect(")")
	return items
}

func (p *parser) objectName() Name {
	name := p.name()
	if p.accept(".") {
		return Name{Database: name, Name: p.name()}
	}
	return Name{Name: name}
}

// isIntroducer reports whether t could name the character set of a string that follows.
func (t token) isIntroducer() bool { return t.kind == tWord && (t.text[0] == '_' || t.is("n")) }

func (p *parser) string() string {
	if p.peek().isIntroducer() && p.ahead(1).kind == tString {
		p.next()
	}
	if p.peek().kind == tHex {
		return hexBytes(p.next().text)
	}
	if p.peek().kind != tString {
		p.fail()
	}
	s := ""
	for p.peek().kind == tString {
		s += unquoteString(p.next().text, p.lexer.mode)
	}
	return s
}

// word reads the value of an option: a name, a number or a string.
func (p *parser) word() string {
	switch t := p.peek(); t.kind {
	case tString:
		return p.string()
	case tWord, tName, tNumber:
		return unquoteName(p.next().text)
	}
	p.fail()
	return ""
}

func (p *parser) number() uint64 {
	n, err := strconv.ParseUint(p.peek().text, 10, 64)
	if err != nil {
		p.fail()
	}
	p.next()
	return n
}

// until moves to the first stop word that is outside parentheses and CASE, or to the end of what encloses us,
// and returns the tokens that it passed.
func (p *parser) until(stops ...string) []token {
	start, parens, cases := p.at, 0, 0
	for ; !p.atEnd(); p.at++ {
		t := p.peek()
		switch {
		case t.is("("):
			parens++
		case t.is(")") && parens > 0:
			parens--
		case parens > 0 || p.at > start && p.tokens[p.at-1].is("."):
		case t.is("case"):
			cases++
		case t.is("end") && cases > 0:
			cases--
		case t.is(")") || cases == 0 && t.isAny(stops...):
			return p.tokens[start:p.at:p.at]
		}
	}
	if p.err != nil {
		return nil
	}
	return p.tokens[start:p.at:p.at]
}

// textSince returns the source from token start to the last one read.
func (p *parser) textSince(start int) string {
	if p.err != nil || p.at <= start {
		return ""
	}
	return p.lexer.src[p.tokens[start].pos:p.tokens[p.at-1].end()]
}

// expr reads an expression, which ends at a comma or a stop word.
func (p *parser) expr(stops ...string) *Expr {
	return p.exprOf(p.until(append(stops, ",")...))
}

func (p *parser) exprOf(tokens []token) *Expr {
	e := &Expr{query: Query{src: p.lexer.src, mode: p.lexer.mode, tokens: tokens, scalar: true}}
	if len(tokens) == 0 {
		p.fail()
	} else if _, ok := e.Literal(); !ok && !e.IsDefault() {
		e.query.hints = p.hintsFrom(tokens[0])
		p.queries = append(p.queries, &e.query)
	}
	return e
}

func (p *parser) parenExpr() *Expr {
	p.expect("(")
	e := p.expr()
	p.expect(")")
	return e
}
