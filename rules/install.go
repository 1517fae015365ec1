package rules

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	stock "github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/firndb/firn/internal/plan"
)

// firstRuleID lies above the ids of go-mysql-server's own rules.
const firstRuleID = 10_000

// Install puts the rules in an analyzer, as its first batch. They optimize each node that Node made, wherever it
// stands in the analyzed tree, and leave all others alone.
func Install(a *analyzer.Analyzer) {
	batch := &analyzer.Batch{Desc: "firn", Iterations: 1}
	add := func(step func(*sql.Context, *optimizer) error) {
		batch.Rules = append(batch.Rules, analyzer.Rule{
			Id: analyzer.RuleId(firstRuleID + len(batch.Rules)), Apply: onQueries(step),
		})
	}
	for _, r := range all {
		add(func(ctx *sql.Context, o *optimizer) error { return o.run(ctx, r) })
	}
	add(func(_ *sql.Context, o *optimizer) error {
		o.finish()
		return nil
	})
	a.Batches = slices.Insert(slices.Clone(a.Batches), 0, batch)
}

func onQueries(step func(*sql.Context, *optimizer) error) analyzer.RuleFunc {
	return func(ctx *sql.Context, _ *analyzer.Analyzer, root sql.Node, _ *stock.Scope, _ analyzer.RuleSelector,
		_ *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		var visit func(sql.Node) error
		visit = func(n sql.Node) error {
			if query, ok := n.(queryNode); ok && query.q.Nodes == 0 { // a finished plan never changes
				return step(ctx, query.optimizer)
			}
			for _, child := range n.Children() {
				if err := visit(child); err != nil {
					return err
				}
			}
			return nil
		}
		return root, transform.SameTree, visit(root)
	}
}

// Node returns q as a leaf for an analyzer. Analyzing it with the rules installed optimizes q in place, and leaves it
// ready to run. The source gives the sizes of tables.
func Node(q *plan.Query, source plan.Source, settings plan.Settings) sql.Node {
	return queryNode{newOptimizer(q, source, settings)}
}

type queryNode struct{ *optimizer }

func (queryNode) Resolved() bool       { return true }
func (queryNode) IsReadOnly() bool     { return true }
func (queryNode) Children() []sql.Node { return nil }
func (n queryNode) String() string     { return strings.Join(plan.Explain(n.q), "\n") }

func (n queryNode) Schema(*sql.Context) sql.Schema {
	schema := make(sql.Schema, len(n.q.Columns))
	for i, c := range n.q.Columns {
		schema[i] = &sql.Column{Name: c.Name, Source: c.Table, Type: c.Type.SQL(), Nullable: !c.NotNull}
	}
	return schema
}

func (n queryNode) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	if len(children) > 0 {
		return nil, sql.ErrInvalidChildrenNumber.New(n, len(children), 0)
	}
	return n, nil
}
