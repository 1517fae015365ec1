package plan

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
)

// This file has the nodes by which Firn's statements pass through a go-mysql-server analyzer.

// QueryNode is a bound query as a leaf of go-mysql-server's tree. The rules optimize it in place.
type QueryNode struct {
	Query    *Query
	Source   Source // gives the sizes of tables
	Settings Settings
	// RuleState is what the rules keep from one to the next.
	RuleState any
}

// NewQueryNode returns the node of a query that has just been bound.
func NewQueryNode(q *Query, source Source, settings Settings) *QueryNode {
	return &QueryNode{Query: q, Source: source, Settings: settings}
}

// Finish makes the query ready to run, whichever rules have seen it.
func (n *QueryNode) Finish() {
	for _, c := range n.Query.CTEs {
		c.Reason = cmp.Or(c.Reason, "the rules that would inline it are off")
	}
	n.Query.Finish()
}

func (*QueryNode) Resolved() bool       { return true }
func (*QueryNode) IsReadOnly() bool     { return true }
func (*QueryNode) Children() []sql.Node { return nil }
func (n *QueryNode) String() string     { return strings.Join(Explain(n.Query), "\n") }

func (n *QueryNode) Schema(*sql.Context) sql.Schema { return SchemaOf(n.Query.Columns) }

func (n *QueryNode) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	if len(children) > 0 {
		return nil, sql.ErrInvalidChildrenNumber.New(n, len(children), 0)
	}
	return n, nil
}

// SchemaOf describes a result's columns to go-mysql-server.
func SchemaOf(columns []Output) sql.Schema {
	schema := make(sql.Schema, len(columns))
	for i, c := range columns {
		schema[i] = &sql.Column{Name: c.Name, Source: c.Table, Type: c.Type.SQL(), Nullable: !c.NotNull}
	}
	return schema
}

// StatementNode is a whole statement of Firn's in go-mysql-server's tree. It may hold any number of queries, some of
// them in routines that are found only as it runs, and their plans are cached. So the rules do not optimize it: they
// give it their analyzer, to which it hands each query that it binds as a QueryNode.
type StatementNode interface {
	sql.Node
	UseAnalyzer(*analyzer.Analyzer)
}

// PruningTable is a stored table as go-mysql-server's own executor reads it.
type PruningTable interface {
	sql.Table
	// WithPruning returns the table without the partitions in which no row passes all filters.
	WithPruning(ctx *sql.Context, filters []sql.Expression) sql.Table
}
