// Package rules holds Firn's analyzer rules, one in each file. [Install] puts them in a go-mysql-server analyzer, as
// backend.Provider.NewEngine and the driver do. Each has a name, listed by [Names], by which the variable
// firn_disabled_rules turns it off. No rule changes an answer, and a plan runs with any of them off.
// docs/optimizer.md shows each with a query and its plan.
//
// # CTE materialization
//
//   - choose_ctes.go decides, by cost, which references to a CTE share its rows and which get a copy of its query.
//   - inline_ctes.go inlines a CTE that is used once.
//   - share_subqueries.go makes a CTE of a subquery or view that stands several times.
//   - sink_filters.go and sink_aggregates.go make a shared CTE compute only what its references need.
//
// # Constant substitution
//
//   - fold_constants.go computes what is the same in every run.
//   - metadata_constants.go answers COUNT, MIN, MAX, SUM and AVG from the partitions' metadata.
//   - run_once.go runs an uncorrelated subquery first, so that its value prunes like a literal.
//
// # Pruning
//
//   - partition_pruning.go, join_filters.go, top_k_pruning.go and limit_pruning.go let scans skip partitions.
//   - index_seeks.go and point_access.go lead them through an index.
//   - table_pruning.go hands filters to Firn's tables in go-mysql-server's own plans.
//
// The other files move filters, turn subqueries into joins and order joins. rules.go lists the rules in the order in
// which they run.
package rules
