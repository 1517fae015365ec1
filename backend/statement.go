package backend

import (
	"slices"
	"strings"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	gms "github.com/dolthub/go-mysql-server/sql/types"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/types"
)

// statementNode is a statement of Firn's in go-mysql-server's tree.
type statementNode struct {
	session    *Session
	ctx        *sql.Context // in which it was bound
	text       string
	args       []types.Typed
	isPrepared bool // it has placeholders in place of args

	catalog  sql.DatabaseProvider // the engine's
	analyzer *analyzer.Analyzer   // nil unless the rules have seen it
	schema   sql.Schema           // nil until it is known
}

var _ interface {
	sql.ExecSourceRel
	sql.MultiDatabaser
	plan.StatementNode
} = (*statementNode)(nil)

func (n *statementNode) UseAnalyzer(a *analyzer.Analyzer) { n.analyzer = a }

func (n *statementNode) DatabaseProvider() sql.DatabaseProvider { return n.catalog }

func (n *statementNode) WithDatabaseProvider(c sql.DatabaseProvider) (sql.Node, error) {
	if engines, ok := c.(*analyzer.Catalog); ok {
		if p, ok := engines.DbProvider.(*Provider); ok && p.instance != n.session.provider.instance {
			return nil, errForeignSession
		}
	}
	n.catalog = c
	if n.isPrepared { // only now are the engine's functions known
		if _, err := n.enter().Prepare(n.ctx, n.text); err != nil {
			return nil, withNumber(err)
		}
	}
	return n, nil
}

func (n *statementNode) Resolved() bool { return true }

func (n *statementNode) Children() []sql.Node { return nil }

func (n *statementNode) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	if len(children) > 0 {
		return nil, sql.ErrInvalidChildrenNumber.New(n, len(children), 0)
	}
	return n, nil
}

// IsReadOnly is true of a statement that does not parse, which then fails with its own error.
func (n *statementNode) IsReadOnly() bool {
	st, err := n.session.conn.Parse(n.ctx, n.text)
	if err != nil {
		return true
	}
	switch c := st.Command().(type) {
	case *dialect.Select:
		return c.Outfile == nil
	case *dialect.Show, *dialect.ShowCreate, *dialect.Explain, *dialect.Set, *dialect.Use, *dialect.Do,
		*dialect.Begin, *dialect.End, *dialect.Savepoint:
		return true
	}
	return false
}

// String returns the plan of the statement's query, or else its text.
func (n *statementNode) String() string {
	lines, err := n.enter().Explain(n.ctx, n.text, slices.Clone(n.args))
	if err != nil || lines == nil {
		return n.text
	}
	return strings.Join(lines, "\n")
}

// Schema is that of a SELECT as soon as it is asked for. Other statements tell theirs when they run.
func (n *statementNode) Schema(ctx *sql.Context) sql.Schema {
	if n.schema == nil {
		columns, _ := n.enter().Columns(ctx, n.text, slices.Clone(n.args)) // running it reports the error
		n.schema = n.session.schemaOf(columns)
	}
	return n.schema
}

// enter makes the session optimize with this engine's analyzer, and know the functions of its catalog.
func (n *statementNode) enter() *engine.Session {
	functions, _ := n.catalog.(sql.FunctionProvider)
	n.session.state().SetHost(session.Host{Analyzer: n.analyzer, Extensions: catalog.Extensions{Registry: functions}})
	return n.session.conn
}

// RowIter runs the statement.
func (n *statementNode) RowIter(ctx *sql.Context, _ sql.Row) (sql.RowIter, error) {
	if options := &n.session.state().Options; n.engineIsReadOnly() && !options.ReadOnly {
		options.ReadOnly = true // a SELECT could write through a stored function
		defer func() { options.ReadOnly = false }()
	}
	result, err := n.enter().Run(ctx, n.text, slices.Clone(n.args))
	n.session.copyLastQueryInfo()
	if err != nil {
		return nil, withNumber(err)
	}
	for result.Columns == nil && result.Following != nil {
		result = result.Following
	}
	n.schema = n.session.schemaOf(result.Columns)
	if result.Columns == nil {
		ok := gms.OkResult{RowsAffected: uint64(result.Affected), InsertID: uint64(result.InsertID)}
		return sql.RowsToRowIter(sql.Row{ok}), nil
	}
	return &resultIter{result: result}, nil
}

func (n *statementNode) engineIsReadOnly() bool {
	if n.analyzer == nil {
		return false
	}
	e, ok := n.analyzer.Runner.(*sqle.Engine)
	return ok && (e.IsReadOnly() || e.IsServerLocked)
}
