package backend

import (
	"context"
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/types"
)

// Parser is the sql.Parser that hands an engine's statements to Firn. Firn then binds them, the engine's analyzer runs
// Firn's rules on their queries if it has those, and Firn's executor runs them. It is for programs that build an engine
// themselves; [Provider.NewEngine] uses it too.
//
// It only finds where a statement ends. Any error comes when the statement is bound or run, since go-mysql-server would
// drop the number of one that came from here.
type Parser struct{}

var _ sql.Parser = Parser{}

// ParseSimple implements sql.Parser.
func (p Parser) ParseSimple(query string) (sqlparser.Statement, error) {
	return inject(context.Background(), query), nil
}

// Parse implements sql.Parser.
func (p Parser) Parse(ctx *sql.Context, query string, multi bool) (_ sqlparser.Statement, first, rest string, _ error) {
	return p.ParseWithOptions(ctx, query, ';', multi, sqlparser.ParserOptions{})
}

// ParseWithOptions implements sql.Parser. The session's sql_mode takes the place of the options.
func (Parser) ParseWithOptions(
	ctx context.Context, query string, _ rune, multi bool, _ sqlparser.ParserOptions,
) (_ sqlparser.Statement, first, rest string, _ error) {
	first = query
	if multi {
		first, rest = dialect.Cut(ctx, query, modeOf(ctx))
	}
	return inject(ctx, first), first, rest, nil
}

// ParseOneWithOptions implements sql.Parser.
func (Parser) ParseOneWithOptions(
	ctx context.Context, query string, _ sqlparser.ParserOptions,
) (sqlparser.Statement, int, error) {
	first, rest := dialect.Cut(ctx, query, modeOf(ctx))
	return inject(ctx, first), len(query) - len(rest), nil
}

func modeOf(ctx context.Context) dialect.Mode {
	if c, ok := ctx.(*sql.Context); ok {
		if s, ok := c.Session.(*Session); ok {
			return s.conn.Mode()
		}
	}
	return dialect.Mode{}
}

// inject returns a statement as go-mysql-server's binder takes it. That binds the children, which are the arguments.
func inject(ctx context.Context, text string) sqlparser.Statement {
	st := sqlparser.InjectedStatement{
		Statement: injected(text),
		Auth: sqlparser.AuthInformation{
			AuthType: sqlparser.AuthType_SUPER, TargetType: sqlparser.AuthTargetType_Global,
		},
	}
	for i := range dialect.CountParams(ctx, text, modeOf(ctx)) {
		st.Children = append(st.Children, bind.Argument(i))
	}
	return st
}

// injected is the text of a statement.
type injected string

var errForeignSession = errors.New(
	"firn: the statement's context needs a session from NewSession of the engine's provider, given by sql.WithSession")

// WithResolvedChildren implements sqlparser.Injectable.
func (text injected) WithResolvedChildren(c context.Context, children []any) (_ any, err error) {
	ctx, ok := c.(*sql.Context)
	if !ok {
		return nil, errForeignSession
	}
	s, ok := ctx.Session.(*Session)
	if !ok {
		return nil, errForeignSession
	}
	s.inOwnStatement = true
	n := &statementNode{session: s, ctx: ctx, text: string(text)}
	for _, child := range children {
		if _, isPlaceholder := child.(*expression.BindVar); isPlaceholder { // it is only being prepared
			n.args, n.isPrepared = nil, true
			break
		}
		arg, err := argumentOf(ctx, child.(sql.Expression))
		if err != nil {
			return nil, withNumber(err)
		}
		n.args = append(n.args, arg)
	}
	return n, nil
}

func argumentOf(ctx *sql.Context, e sql.Expression) (types.Typed, error) {
	boxed, err := e.Eval(ctx, nil)
	if err != nil {
		return types.Typed{}, err
	}
	v, t, err := types.Infer(boxed)
	return v.As(t), err
}
