package rules

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	gms "github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/firndb/firn/internal/plan"
)

// BatchName is the description of the batches that Install adds to an analyzer.
const BatchName = "firn"

// afterJoinPlanning is a batch of go-mysql-server's.
const afterJoinPlanning = "post-analyzer"

// firstRuleID lies above the ids of go-mysql-server's own rules.
const firstRuleID = 10_000

// Install puts the rules in an analyzer, as its first batch. They optimize the statements that backend.Parser has read.
//
// On go-mysql-server's own plans it has one effect: Firn's tables are pruned under joins too. That rule is a second
// batch, after the planning of joins. Installing the rules again changes nothing.
func Install(a *analyzer.Analyzer) {
	if slices.ContainsFunc(a.Batches, func(b *analyzer.Batch) bool { return b.Desc == BatchName }) {
		return
	}
	batch := &analyzer.Batch{Desc: BatchName, Iterations: 1}
	add := func(f analyzer.RuleFunc) {
		batch.Rules = append(batch.Rules, analyzer.Rule{Id: analyzer.RuleId(firstRuleID + len(batch.Rules)), Apply: f})
	}
	add(onEach(func(_ *sql.Context, a *analyzer.Analyzer, n plan.StatementNode) error {
		n.UseAnalyzer(a)
		return nil
	}))
	for _, r := range all {
		add(onEach(func(ctx *sql.Context, _ *analyzer.Analyzer, n *plan.QueryNode) error {
			return optimizerOf(n).run(ctx, r)
		}))
	}
	a.Batches = slices.Insert(slices.Clone(a.Batches), 0, batch) // the slice may be go-mysql-server's own
	if i := slices.IndexFunc(a.Batches, func(b *analyzer.Batch) bool { return b.Desc == afterJoinPlanning }); i >= 0 {
		rule := analyzer.Rule{Id: analyzer.RuleId(firstRuleID + len(batch.Rules)), Apply: pruneTables}
		a.Batches = slices.Insert(a.Batches, i, &analyzer.Batch{
			Desc: BatchName, Iterations: 1, Rules: []analyzer.Rule{rule},
		})
	}
}

func optimizerOf(n *plan.QueryNode) *optimizer {
	if n.RuleState == nil {
		n.RuleState = newOptimizer(n.Query, n.Source, n.Settings)
	}
	return n.RuleState.(*optimizer)
}

// onEach returns an analyzer rule that changes each node of one type in place.
func onEach[Node sql.Node](change func(*sql.Context, *analyzer.Analyzer, Node) error) analyzer.RuleFunc {
	var visit func(*sql.Context, *analyzer.Analyzer, sql.Node) error
	visit = func(ctx *sql.Context, a *analyzer.Analyzer, n sql.Node) error {
		if own, ok := n.(Node); ok {
			return change(ctx, a, own)
		}
		for _, child := range n.Children() {
			if err := visit(ctx, a, child); err != nil {
				return err
			}
		}
		return nil
	}
	return func(
		ctx *sql.Context, a *analyzer.Analyzer, root sql.Node, _ *gms.Scope, _ analyzer.RuleSelector, _ *sql.QueryFlags,
	) (sql.Node, transform.TreeIdentity, error) {
		return root, transform.SameTree, visit(ctx, a, root)
	}
}
