package rules

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
)

type rule struct {
	name   string
	apply  func(*optimizer)
	prunes bool // the name "pruning" turns it off
}

// The names of the rules that other rules call on.
const (
	foldConstantsName  = "fold_constants"
	pushFiltersName    = "push_filters"
	carryBoundsName    = "carry_bounds"
	inlineCTEsName     = "inline_ctes"
	sinkFiltersName    = "sink_filters"
	sinkAggregatesName = "sink_aggregates"
	pruneColumnsName   = "prune_columns"
	pointAccessName    = "point_access"
)

// all holds the rules in the order in which they run.
var all = []rule{
	{name: foldConstantsName, apply: (*optimizer).foldConstants},
	{name: keyOrderName, apply: (*optimizer).keyOrder},
	{name: "subquery_seeks", apply: (*optimizer).subquerySeeks, prunes: true},
	{name: "decorrelate", apply: (*optimizer).decorrelate},
	{name: "inequality_subqueries", apply: (*optimizer).inequalitySubqueries},
	{name: "share_subqueries", apply: (*optimizer).shareSubqueries},
	{name: inlineCTEsName, apply: (*optimizer).inlineCTEs},
	{name: "remove_renames", apply: (*optimizer).removeRenames},
	{name: "implied_filters", apply: eachTree((*optimizer).impliedFilters)},
	{name: pushFiltersName, apply: eachTree((*optimizer).pushFilters)},
	{name: carryBoundsName, apply: eachTree((*optimizer).carryBounds)},
	{name: pruneColumnsName, apply: (*optimizer).pruneColumns},
	{name: "window_aggregates", apply: eachTree((*optimizer).windowAggregates)},
	{name: "shared_sums", apply: eachTree((*optimizer).sharedSums)},
	{name: "coarser_groups", apply: (*optimizer).coarserGroups},
	{name: "choose_ctes", apply: (*optimizer).chooseCTEs},
	{name: sinkAggregatesName, apply: (*optimizer).sinkAllAggregates},
	{name: sinkFiltersName, apply: (*optimizer).sinkAllFilters},
	{name: "remove_renames", apply: (*optimizer).removeRenames},
	{name: pruneColumnsName, apply: (*optimizer).pruneColumns},
	{name: "needless_sorts", apply: eachTree((*optimizer).needlessSorts)},
	{name: "split_distinct", apply: eachTree((*optimizer).splitDistinct)},
	{name: "row_number_limit", apply: eachTree((*optimizer).rowNumberLimit)},
	{name: "partition_limit", apply: eachTree((*optimizer).partitionLimit)},
	{name: "top_k", apply: eachTree((*optimizer).topK)},
	{name: "index_extremes", apply: eachTree((*optimizer).indexExtremes), prunes: true},
	{name: "ordered_joins", apply: eachTree((*optimizer).orderedJoins), prunes: true},
	{name: "join_order", apply: (*optimizer).orderAllJoins},
	{name: "build_side", apply: eachTree((*optimizer).chooseBuildSides)},
	{name: "range_joins", apply: eachTree((*optimizer).rangeJoins)},
	{name: "or_joins", apply: eachTree((*optimizer).orJoins)},
	{name: "json_paths", apply: (*optimizer).jsonPaths},
	{name: "metadata_constants", apply: eachTree((*optimizer).metadataConstants), prunes: true},
	{name: "run_once", apply: (*optimizer).runOnce},
	{name: "join_filters", apply: (*optimizer).joinFilters, prunes: true},
	{name: "top_k_pruning", apply: eachTree((*optimizer).topKPruning), prunes: true},
	{name: "limit_pruning", apply: eachTree((*optimizer).limitPruning), prunes: true},
	{name: "index_seeks", apply: eachTree((*optimizer).indexSeeks), prunes: true},
	{name: "index_order", apply: eachTree((*optimizer).indexOrder), prunes: true},
	{name: "index_union", apply: eachTree((*optimizer).indexUnion), prunes: true},
	{name: "hash_lookups", apply: (*optimizer).hashLookups},
	{name: "partition_pruning", apply: eachTree((*optimizer).partitionPruning), prunes: true},
	{name: learnedPruningName, apply: eachTree((*optimizer).learnedPruning), prunes: true},
	{name: pointAccessName, apply: (*optimizer).pointAccess, prunes: true},
}

// Names returns the names of the rules, sorted.
func Names() []string {
	names := make([]string, len(all))
	for i, r := range all {
		names[i] = r.name
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// optimizer is one query on its way through the rules.
type optimizer struct {
	ctx      *sql.Context
	q        *plan.Query
	settings plan.Settings
	stats    estimator
	copied   int                // operators that inlining has added
	implicit map[*plan.CTE]bool // made from equal subqueries
	sunk     map[*plan.CTE]bool // have their references' filters
}

func newOptimizer(q *plan.Query, source plan.Source, settings plan.Settings) *optimizer {
	return &optimizer{q: q, settings: settings, stats: estimator{source: source, params: settings.Params}}
}

func (o *optimizer) run(ctx *sql.Context, r rule) (err error) {
	if !o.enabled(r.name) || r.prunes && !o.enabled("pruning") {
		return nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = sqlerr.ErrInternal.New("Internal error in the rule %s: %v", r.name, cause)
		}
	}()
	o.ctx, o.stats.ctx = ctx, ctx
	r.apply(o)
	return ctx.Err()
}

func (o *optimizer) enabled(name string) bool {
	isOffWithAll := name != keyOrderName && slices.Contains(o.settings.Disabled, "all")
	return !isOffWithAll && !slices.Contains(o.settings.Disabled, name)
}

// trees returns the query's trees, each after those that it needs.
func (o *optimizer) trees() []*plan.Tree {
	trees, _ := o.q.Trees()
	return trees
}

func eachTree(apply func(*optimizer, *plan.Tree)) func(*optimizer) {
	return func(o *optimizer) {
		for _, t := range o.trees() {
			if o.ctx.Err() == nil {
				apply(o, t)
			}
		}
	}
}

// repushFilters moves the filters of a tree that has changed as far down as they go.
func (o *optimizer) repushFilters(t *plan.Tree) {
	if o.enabled(pushFiltersName) {
		o.pushFilters(t)
	}
	if o.enabled(carryBoundsName) {
		o.carryBounds(t)
	}
}
