package rules

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	gms "github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/firndb/firn/internal/plan"
)

// pruneTables is the one rule that works on go-mysql-server's own nodes. It hands each filter to the table of Firn's
// below it, once joins have been planned. Without it, a plain engine prunes only the tables that are not joined.
//
//	HashJoin ← Filter c1 < 5 ← Table t   →   the same, and t yields only the partitions that may have a c1 < 5
//
// The filter stays. It would be wrong to look through any node but an alias: below a LIMIT, say, other rows would
// take the place of those that are skipped.
func pruneTables(
	ctx *sql.Context, _ *analyzer.Analyzer, root sql.Node, _ *gms.Scope, _ analyzer.RuleSelector, _ *sql.QueryFlags,
) (sql.Node, transform.TreeIdentity, error) {
	return transform.NodeWithOpaque(ctx, root,
		func(ctx *sql.Context, n sql.Node) (sql.Node, transform.TreeIdentity, error) {
			filter, ok := n.(*gms.Filter)
			if !ok {
				return n, transform.SameTree, nil
			}
			pruned, err := withPruning(ctx, filter.Child, expression.SplitConjunction(ctx, filter.Expression))
			if pruned == nil || err != nil {
				return n, transform.SameTree, err
			}
			n, err = filter.WithChildren(ctx, pruned)
			return n, transform.NewTree, err
		})
}

// withPruning returns nil if n is no table of Firn's.
func withPruning(ctx *sql.Context, n sql.Node, filters []sql.Expression) (sql.Node, error) {
	switch n := n.(type) {
	case *gms.TableAlias:
		pruned, err := withPruning(ctx, n.Child, filters)
		if pruned == nil || err != nil {
			return nil, err
		}
		return n.WithChildren(ctx, pruned)
	case *gms.ResolvedTable:
		if table, ok := n.Table.(plan.PruningTable); ok {
			return n.WithTable(ctx, table.WithPruning(ctx, filters))
		}
	}
	return nil, nil
}
