// Command mutants breaks each rule's safety checks, one at a time, and reports any that no test notices.
//
//	go run ./mutants [rule ...]
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// mutant is a rule with one check broken. A rule that only marks the plan has its checks in another file.
type mutant struct{ rule, file, check, broken string }

var mutants = []mutant{
	{"build_side", "", " && !n.NullAware", ""},
	{"range_joins", "internal/exec/join_range", "max(r.reached[at], r.reached[at-1])", "r.reached[at]"},
	{"range_joins", "internal/exec/join_range", "case !b.OpenProbe:", "default:"},
	{"range_joins", "internal/exec/join_range", "case b.OpenBuild:", "case false:"},
	{"inequality_subqueries", "", " && j.bound == nil && ", " && "},
	{"inequality_subqueries", "", " || sort.Descending[0] != j.isBelow()", ""},
	{"inequality_subqueries", "", " || !sort.Keys[0].Equal(j.bound.Args[0])", ""},
	{"inequality_subqueries", "", " || n.Offset != nil", ""},
	{"coarser_groups", "rules/safety", "c.Distinct || c.Func > plan.BitXor", "c.Func > plan.BitXor"},
	{"coarser_groups", "", " || len(g.onRows) > 0", ""},
	{"coarser_groups", "", "case mayHaveNoRows:", "case false:"},
	{"shared_sums", "", "!isLinear || !movable(e)", "!isLinear"},
	{"shared_sums", "", " || c.Distinct", ""},
	{"window_aggregates", "", " || !endsAtLast", " || !endsAtLast && false"},
	{"window_aggregates", "", "expr.Same", "expr.Equal"},
	{"partition_limit", "", "c.Func != plan.RowNumber && c.Func != plan.Rank", "false"},
	{"partition_limit", "internal/exec/window_limit", "key > best[0]", "key >= best[0]"},
	{"or_joins", "internal/plan/join", "return keys == nil", "return false"},
	{"or_joins", "internal/plan/join", " || cond.MayFail()", ""},
	{"or_joins", "internal/exec/join_branches", "s.rows = slices.Compact(s.rows)", ""},
	{"hash_lookups", "", " && movable(inner)", ""},
	{"limit_pruning", "", "ok && len(distinct.Calls) == 0", "ok"},
	{"carry_bounds", "", "n.Kind == plan.InnerJoin || n.Kind == plan.SemiJoin", "true"},
	{"carry_bounds", "", "same || onlyCompares(fact, column)", "same || true"},
	{"choose_ctes", "", "case plan.Volatile(c.Root):", "case false:"},
	{"decorrelate", "", "kind == plan.SemiJoin || isTwoValued(test, join)", "true"},
	{"decorrelate", "", "v := call.OverNothing(); !v.IsNull()", "v := call.OverNothing(); false"},
	{"decorrelate_lift", "", "case !cond.IsEquality():", "case false:"},
	{"implied_filters", "", "if len(parts[i]) == 0 {\n\t\t\treturn nil",
		"if len(parts[i]) == 0 {\n\t\t\tparts[i] = parts[0]"},
	{"inline_ctes", "", " && !own[0].repeated", ""},
	{"join_filters", "", "!dropsProbe ||", "!dropsProbe && false ||"},
	{"join_order_graph", "", "return n.Kind == plan.InnerJoin\n",
		"if n.Kind == plan.LeftJoin {\n\t\tn.Kind = plan.InnerJoin\n\t}\n\treturn n.Kind == plan.InnerJoin\n"},
	{"metadata_constants", "", "c.Distinct || c.Func > plan.Max", "c.Func > plan.Max"},
	{"prune_columns", "", "case *plan.Aggregate:",
		"case *plan.Aggregate:\n\t\tn.Keys, n.Cols = only(n.Keys, among(n.Cols, used)), keep(n.Cols, used.Has)"},
	{"push_filters", "", "case !mayFail(cond) || !drops && len(above) == 0:", "case true:"},
	{"push_filters", "", "len(n.Keys) == 0 || !sameForGroup(e, n.Cols)", "!expr.SetOf(n.Cols...).Covers(e)"},
	{"remove_renames", "", "value.Op == expr.Column && value.Type == n.Cols[i].Type", "len(value.Args) == 0"},
	{"row_number_limit", "", "return c.Func != plan.RowNumber", "return false"},
	{"share_subqueries", "", "a.Func == b.Func && ", ""},
	{"sink_aggregates", "", " || !sameSet(g.onRows, groupings[0].onRows)", ""},
	{"sink_filters", "", "len(branches[i]) == 0 {\n\t\t\treturn nil",
		"len(branches[i]) == 0 {\n\t\t\tbranches[i] = branches[0]"},
	{"split_distinct", "", "!o.takesAnyOrder(c, n.Input) || ", ""},
	{"split_distinct", "", " || !slices.EqualFunc(c.Args, distinct[0].Args, (*expr.Expr).Equal)", ""},
	{"needless_sorts", "", "return !isRank && (", "return false && !isRank && ("},
	{"top_k", "", " || join.Kind != plan.LeftJoin && join.Kind != plan.MarkJoin", ""},
	{"top_k_pruning", "", "b.Direct = b.Direct && (n.Kind == plan.LeftJoin || n.Kind == plan.MarkJoin)", ""},
	{"top_k_pruning", "", "case *plan.Filter, *plan.JoinFilter:\n\t\tb.Direct = false",
		"case *plan.Filter, *plan.JoinFilter:"},
	{"fold_constants", "internal/expr/fold", "e.Fn.Volatility == Volatile || env == nil && (e.Fn.Volatility == Stable",
		"env == nil && (e.Fn.Volatility != Immutable"},
	{"fold_constants", "internal/expr/fold", "if err == nil {", "if true {"},
	{"fold_constants", "internal/expr/fold", "e.Cmp != Same && slices", "slices"},
	{"run_once", "", "len(s.Params) == 0", "true"},
	{"limit_pruning", "", "*plan.Union:", "*plan.Union, *plan.Aggregate:"},
	{"limit_pruning", "internal/exec/scan_reader", "err != nil && r.node.Limited && r.window > 1", "false"},
	{"partition_pruning", "internal/exec/scan_reader", "zone.Judge(s.domain) == types.All",
		"zone.Judge(s.domain) != types.None"},
	{"partition_pruning", "internal/expr/summarize", "s.within(Narrow(r, s.bounds)), unknown)",
		"s.within(Narrow(r, s.bounds)))"},
	{"partition_pruning", "internal/expr/monotonic", "return from.IsUnsigned()", "return true"},
	{"point_access", "", "rank == rankOfUniqueKey", "rank > 0"},
	{"point_access", "rules/index_order", keySides, keySides + castingKey("!column.Type.IsString()")}, // another type
	{"point_access", "rules/index_order", keySides, keySides + castingKey("column.Type.IsString()")},  // or collation
	{"point_access", "rules/index_order", " || !s.known.Covers(value)", ""},
	{"point_access", "rules/point_joins", "index.Unique && ", ""},
	{"point_access", "rules/point_joins", "== len(index.Columns) {", "> 0 {"},
	{"point_access", "rules/point_joins", "== plan.InnerJoin {", "<= plan.LeftJoin {"},
	{"point_access", "rules/point_joins", "keptWhole && isSameOrder", "isSameOrder"},
	{"point_access", "rules/point_joins", "keptWhole && isSameOrder", "keptWhole && (isSameOrder || true)"},
	{"point_access", "rules/point_joins", " && sort.Count.Equal(limitPlusOffset(p.Count, p.Offset))", ""},
	{"point_access", "internal/exec/point", " && len(a.Joins) == 0", ""},
	{"point_access", "", "(isUnique || order.Gives(len(a.Order.Keys)))", "order.Keys > 0"},
	{"point_access", "", "return atLimit, above < atLimit", "return atLimit, true"},
	{"point_access", "", "return atSort, above < atLimit", "return atSort, true"},
	{"point_access", "", " && len(n.Keys) == 0", ""},
	{"point_access", "internal/exec/point", "len(a.Residual) == 0 && ", ""},
	{"index_order", "", " || !b.Direct", ""},
	{"index_order", "", " || b.Grouped", ""},
	{"index_order", "", "plan.ScanUnder(plan.BelowProjections(b.Sort.Input)) == n", "true"},
	{"index_order", "internal/plan/key_ranges", " || directed && o.Descending != wanted.Descending[i]", ""},
	{"index_order", "internal/plan/key_ranges", " && !slices.ContainsFunc(ix.Columns, nullable)",
		" || nullable == nil"},
	{"index_order", "internal/exec/scan_walk", "return o.keys != nil", "return false"},
	{"index_order", "internal/exec/scan_walk", " && len(o.filter) == 0", ""},
	{"index_order", "internal/exec/scan_walk", " && len(k.walks) == 1", ""},
	{"index_union", "internal/exec/scan_walk", "isUnion := len(k.walks) > 1", "isUnion := false"},
	{"index_union", "internal/exec/scan_seek", "Limited() < len(domains)", "Limited() < 0*len(domains)"},
	{"index_union", "internal/types/predicate_domains", "return []Domains{nil}, false", "return []Domains{nil}, true"},
	{"index_union", "internal/plan/key_ranges", "ranges[i].start()) > 0", "ranges[i].start()) > 1"},
	{"index_extremes", "", "!neverNull(n.Input, column)", "column == nil"},
	{"index_extremes", "", "len(n.Keys) > 0 || ", ""},
	{"index_extremes", "", "len(n.Calls) != 1", "len(n.Calls) == 0"},
	{"ordered_joins", "", " && (order.Total || len(keys) == len(n.Keys))", ""},
	{"ordered_joins", "internal/plan/node", "ref != nil || n.Kind != InnerJoin", "ref != nil"},
	{"ordered_joins", "internal/exec/top_k_rounds", "!c.truncated", "true"},
	{"json_paths", "internal/extract/expression", " && e.Args[2].Value.IsNull()", ""},
	{"json_paths", "internal/extract/expression", "return number.IsInteger()", "return true"},
	{"json_paths", "internal/extract/expression", " && number.Kind == types.Uint", ""},
	{"json_paths", "internal/extract/expression", ` && e.Args[3].Value.IsNull()`, ""},
	{"json_paths", "internal/extract/view", "givesNull && !z.Min.IsNull()", "false"},
	{"json_paths", "internal/extract/view", " || d.Null && (zone.Unknown || zone.Nulls > 0)", ""},
	{"json_paths", "partitions/paths", "!c.paths[at].HasObjects", "true"},
	{"json_paths", "partitions/paths", "!hasHoles", "hasHoles || true"},
	{"json_paths", "internal/exec/aggregate_metadata", "if zone.Unknown || live", "if live"},
	{"json_paths", "", " && e.Op != expr.Case", ""},
	{"learned_pruning", "internal/exec/scan_learn", "s.f.Semantics...", `""...`},
	{"learned_pruning", "internal/exec/scan_learn", "expr.AppendValueFingerprint(dst, f.Fill)", "dst"},
	{"learned_pruning", "internal/exec/scan_summarize", " && !r.f.env.HasWarned()", ""},
	{"learned_pruning", "internal/exec/scan_summarize", "err != nil || env.HasWarned()", "err != nil"},
	{"learned_pruning", "internal/exec/scan_summarize", "NewMiss(r.set.Deleted(index))", "NewMiss(nil)"},
	{"learned_pruning", "internal/exec/scan_reader", "(testsAll || filtered > 0)", "(testsAll || true)"},
	{"learned_pruning", "internal/expr/fingerprint", "fn.Volatility != Immutable || ", ""},
	{"learned_pruning", "internal/learned/probe", "(!p.domain.Null || !s.hasNulls) && ", ""},
	{"learned_pruning", "internal/learned/probe", " && !r.Domain.Contains(types.IntValue(0))", ""},
	{"learned_pruning", "internal/learned/grams", "anyCase && !s.hasOneSpelling(r)", "anyCase && false"},
	{"learned_pruning", "internal/regex/literals", "re.Op == syntax.OpPlus || re.Min > 0", "true"},
	{"subquery_seeks", "internal/exec/point", "possible && !v.IsNull()", "possible"},
	{"read_parquet", fileStatistics, "&& t.Collation.IsRaw()", ""},
	{"read_parquet", fileStatistics, "&& t.Collation.IsRaw()", "&& t.Collation != types.Default"}, // PAD SPACE
	{"read_parquet", fileStatistics, "source.typ.Class() == types.Float && !p.file.isFirns", "false"},
	{"read_parquet", fileStatistics, "s.Nulls.Valid && (s.Nulls.V == 0", "(s.Nulls.V == 0"},
	{"read_parquet", fileStatistics, "(s.Nulls.V == 0 || p.isWholeGroup())", "true"},
	{"read_parquet", fileStatistics, "source.order == signed && lo == nil", "lo == nil"},
	{"read_parquet", fileStatistics, "source.order != signed && !followsType", "!followsType && false"},
	{"read_parquet", fileStatistics, "least == nil || most == nil", "false"},
	{"read_parquet", fileStatistics, "s.IsMinExact.V && s.IsMaxExact.V ||", "true ||"},
	{"read_parquet", fileStatistics, "most, (s.IsMinExact.V ||", "most, true || (s.IsMinExact.V ||"},
	{"read_parquet", "internal/parquetfile/table", "statErr != nil || !isSameFile(info, f.info)", "info == nil"},
	{"read_parquet", "partitions/external", "!given.Exact || !hasLo || !hasHi", "!hasLo || !hasHi"},
	{"read_parquet", "internal/exec/aggregate_metadata", "if zone.NullsUnknown {", "if false {"},
	{"read_parquet", "internal/exec/scan_top", " || r.worst.IsUnbounded()", ""},
	{"export", "parquet/parquet", "err != nil || !t.IsOf(names)", "err != nil || names == nil"},
	{"export", "cmd/firn/internal/lake/table", "add(fmt.Append(nil, deleted.ToArray()))", "add([]byte{1})"},
	{"export", "cmd/firn/internal/lake/table", "add([]byte(t.shape))", ""},
	{"export", "cmd/firn/internal/lake/table", "add(text)", ""},
	{"export", "cmd/firn/internal/lake/table", " && info.Size() == f.Bytes", ""},
	{"export", "cmd/firn/internal/lake/table", "number := t.old.NextFile", "number := 0"},
}

const fileStatistics = "internal/parquetfile/statistics"

const keySides = "value := cond.Args[1-side]"

// castingKey returns code that moves a comparison's cast from the column to the key, when a condition holds. Merely
// dropping the rule's tests of types would change nothing, since the binder casts a column whose type differs.
func castingKey(when string) string {
	return "\nif column.Op == expr.Cast && " + when + " {\n" +
		"column = column.Args[0]\nvalue = expr.NewCast(value, column.Type)\n}"
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	dir := must(os.MkdirTemp("", "firn-mutants"))
	survivors, passes := 0, map[string]bool{}
	for _, m := range mutants {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], m.rule) {
			continue
		}
		if !passes[m.tests()] {
			if out, err := runTests(m.tests()); err != nil {
				log.Fatalf("the tests fail with no check broken, so every mutant would seem caught:\n%s", out)
			}
			passes[m.tests()] = true
		}
		verdict := m.try(dir)
		fmt.Printf("%s, %.50q: %s\n", m.rule, m.check, verdict)
		if !strings.HasPrefix(verdict, "caught") {
			survivors++
		}
	}
	must(0, os.RemoveAll(dir))
	if survivors > 0 {
		os.Exit(1)
	}
}

// The tests that are to notice.
const (
	ruleTests = "TestRulesKnowWhereToStop|TestRule.*AgreesWithItsAbsence|" +
		"TestRangeJoins|TestHashLookups|TestDistinctUnderLimit|TestAccessPaths"
	summaryTests = "TestLearnedAnswersStayTrue|TestJSONPathsPruneAtOnce|TestSummariesChangeNoAnswer"
	fileTests    = "TestNoStatisticChangesAnAnswer|TestAFileThatChangesUnderAQueryFailsIt"
	exportTests  = "TestAQuerySeesItsFilesAtOneMoment|TestASecondExportRewritesOnlyWhatChanged"
)

func (m mutant) tests() string {
	switch m.rule {
	case "json_paths", "learned_pruning":
		return summaryTests
	case "read_parquet":
		return fileTests
	case "export":
		return exportTests
	}
	return ruleTests
}

func runTests(tests string, flags ...string) ([]byte, error) {
	args := []string{
		"-C", "..", "test", "-tags", "gms_pure_go", "-vet=off", "-ldflags=-s -w", "-count=1", "-failfast",
		"-run", tests,
	}
	packages := []string{"."}
	switch tests {
	case fileTests:
		packages = []string{"./internal/parquetfile"}
	case exportTests:
		packages = []string{"./parquet", "./cmd/firn"}
	}
	return exec.Command("go", slices.Concat(args, flags, packages)...).CombinedOutput()
}

// path returns the file that has the check, from the root of the repository.
func (m mutant) path() string { return cmp.Or(m.file, "rules/"+m.rule) + ".go" }

func (m mutant) try(dir string) (verdict string) {
	original := must(filepath.Abs("../" + m.path()))
	changed := filepath.Join(dir, "rule.go")
	overlay := filepath.Join(dir, "overlay.json")
	source := string(must(os.ReadFile(original)))
	if !strings.Contains(source, m.check) {
		return "THE CHECK IS NOT THERE"
	}
	must(0, os.WriteFile(changed, []byte(strings.Replace(source, m.check, m.broken, 1)), 0o600))
	replacements := map[string]map[string]string{"Replace": {original: changed}}
	must(0, os.WriteFile(overlay, must(json.Marshal(replacements)), 0o600))
	out, err := runTests(m.tests(), "-overlay", overlay)
	if err == nil {
		return "SURVIVED"
	}
	if !strings.Contains(string(out), "--- FAIL") {
		return "DID NOT RUN\n" + string(out)
	}
	return "caught"
}
