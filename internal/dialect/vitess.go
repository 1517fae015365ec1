package dialect

import (
	"context"
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"

	"github.com/firndb/firn/internal/sqlerr"
)

// attempt is one run of vitess's parser.
type attempt struct {
	respelled
	query  *Query
	tokens []token // the query's, of which some keywords may have become names
	tree   sqlparser.Statement
	failed int // the token at which the grammar failed, or -1
	err    error
}

// maxKeywordNames bounds how often a query is parsed again.
const maxKeywordNames = 32

// parse returns the attempt that gets furthest. vitess keeps for itself some words that MySQL lets be names.
func (q *Query) parse(ctx context.Context) *attempt {
	a := q.try(ctx, q.tokens)
	for tries := 0; a.failed >= 0 && tries < maxKeywordNames; tries++ {
		further := a.withKeywordAsName(ctx)
		if further == nil {
			break
		}
		a = further
	}
	return a
}

// withKeywordAsName quotes a word at or just before the failure, and returns the attempt if that gets further.
func (a *attempt) withKeywordAsName(ctx context.Context) *attempt {
	for i := a.failed; i >= max(a.failed-1, 0); i-- {
		if t := a.tokens[i]; t.kind != tWord || t.isReserved() {
			continue
		}
		tokens := slices.Clone(a.tokens)
		tokens[i].kind = tName
		if next := a.query.try(ctx, tokens); next.err == nil || next.failed > a.failed+1 {
			return next
		}
	}
	return nil
}

func (q *Query) try(ctx context.Context, tokens []token) *attempt {
	a := &attempt{query: q, tokens: tokens, failed: -1}
	a.respelled, a.err = q.respell(ctx, tokens)
	if a.err != nil {
		return a
	}
	a.tree, a.err = runVitess(ctx, a.text, q.mode)
	if a.err == nil {
		return a
	}
	syntax, isSyntax := vterrors.AsSyntaxError(a.err)
	switch {
	case ctx.Err() != nil:
		a.err = ctx.Err()
	case isRecoveredPanic(a.err):
		a.err = sqlerr.ErrInternal.New("Internal error while parsing: %v", a.err)
	case isSyntax:
		a.failed = a.tokenAt(syntax.Position - 2)
		a.err = syntaxError(q.src, int(tokens[a.failed].pos))
	default:
		a.err = sqlerr.ErrSyntax.New("You have an error in your SQL syntax: %v", a.err)
	}
	return a
}

// isRecoveredPanic has only the text to go by: vitess gives a panic in its parser the type of a syntax error.
func isRecoveredPanic(err error) bool { return strings.HasPrefix(err.Error(), "handler caught panic") }

// tokenAt returns the token whose new spelling holds the byte at offset, or the last before it.
func (a *attempt) tokenAt(offset int) int { return max(sort.SearchInts(a.starts, offset+1)-1, 0) }

// written returns the source of a span of the text that vitess parsed. Of a string it returns the value.
func (a *attempt) written(from, to int) string {
	q, text := a.query, a.text
	from += len(text[from:]) - len(strings.TrimLeft(text[from:], " "))
	first := a.tokenAt(from)
	if q.tokens[first].is(",") && first+1 < len(q.tokens) { // vitess's spans are loose at the front
		first++
	}
	for first > 0 && a.starts[first-1] == a.starts[first] { // dropped, like the ROW of ROW(1, 2)
		first--
	}
	last := a.tokenAt(len(strings.TrimRight(text[:min(to, len(text))], " ")) - 1)
	if last > first && q.tokens[last].isAny("for", "lock") { // the parser had to look that far ahead
		last--
	}
	if first == last && q.tokens[first].kind == tString {
		return unquoteString(q.tokens[first].text, q.mode)
	}
	return q.textOf(q.tokens[first:max(first, last+1)])
}

// runVitess runs vitess's parser. That heeds no context, so it gets a long text through a reader which does.
func runVitess(ctx context.Context, text string, mode Mode) (sqlparser.Statement, error) {
	if len(text) <= cancelCheckBytes {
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
