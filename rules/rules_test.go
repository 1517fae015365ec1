package rules

import (
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/exec"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// outcome is what a query gave, and how.
type outcome struct {
	rows       []string // sorted
	operators  string   // one to a line
	partitions int64    // read
}

func (d *database) run(t *testing.T, query string, settings plan.Settings) (o outcome) {
	t.Helper()
	ctx, a := sql.NewContext(t.Context()), &analyzer.Analyzer{}
	Install(a)
	statement, err := ast.Parse(query)
	if err != nil {
		t.Fatal(err)
	}
	q, err := bind.Query(ctx, statement.(ast.SelectStatement), bind.Options{Catalog: d})
	if err != nil {
		t.Fatal(err)
	}
	node := plan.NewQueryNode(q, d, settings)
	if _, err := a.Analyze(ctx, node, nil, nil); err != nil {
		t.Fatal(err)
	}
	node.Finish()
	result, err := exec.Start(q, exec.Env{Ctx: ctx, Source: d})
	if err != nil {
		t.Fatal(err)
	}
	for {
		b, err := result.Next()
		if err != nil {
			t.Fatal(err)
		}
		if b == nil {
			break
		}
		for r := range b.Len {
			var row []string
			for i, c := range q.Columns {
				row = append(row, types.ToText(c.Type, b.Cols[i].Value(r)))
			}
			o.rows = append(o.rows, strings.Join(row, "|"))
		}
	}
	for _, m := range result.Profile() {
		o.operators += m.Operator + " " + m.Detail + "\n"
		o.partitions += m.PartitionsScanned
	}
	slices.Sort(o.rows)
	return o
}

// readsLess is the sign of a rule that spares partitions.
const readsLess = "fewer partitions"

// ruleCases has a query for each rule that works without an index, and a part of the profile that only the rule gives.
var ruleCases = []struct{ rule, query, sign string }{
	{"build_side", "SELECT s.id, b.id FROM small s LEFT JOIN big b ON s.v = b.v", "builds the left side"},
	{"carry_bounds", "SELECT m.v, b.v FROM mid m JOIN big b ON m.id = b.id WHERE m.id < 50", "Filter b.id < 50"},
	{"choose_ctes", "WITH c AS (SELECT * FROM big) SELECT x.v, y.v FROM c x, c y WHERE x.id = 1 AND y.id = 1999",
		"c is inlined"},
	{"decorrelate", "SELECT id FROM mid m WHERE EXISTS (SELECT 1 FROM small s WHERE s.k = m.k)", "Join semi"},
	{"fold_constants", "SELECT id FROM big WHERE id < 2 + 3", "Filter id < 5"},
	{"hash_lookups",
		"SELECT (SELECT MAX(b.id) FROM mid b WHERE b.v = a.v AND b.id <> a.id) FROM mid a WHERE a.id >= 300",
		readsLess},
	{"implied_filters", "SELECT m.id, b.id FROM mid m, big b WHERE m.id = 1 AND b.id = 2 OR m.id = 3 AND b.id = 4",
		"Filter b.id = 2 OR b.id = 4"},
	{"inline_ctes", "WITH c AS (SELECT * FROM big) SELECT v FROM c WHERE id = 7", "c is inlined"},
	{"join_filters", "SELECT b.v FROM big b JOIN small s ON b.id = s.id", readsLess},
	{"join_order", "SELECT b.v FROM big b, small s, mid m WHERE b.id = m.id AND m.v = s.v", "Join inner ON s.v = m.v;"},
	{"limit_pruning", "SELECT id >= 150 FROM big WHERE id >= 150 LIMIT 80", readsLess},
	{"metadata_constants", "SELECT MAX(v), COUNT(*) FROM big", readsLess},
	{"partition_pruning", "SELECT v FROM big WHERE id BETWEEN 250 AND 350", readsLess},
	{"prune_columns", "SELECT v FROM big", "TableScan big (v)"},
	{"push_filters", "SELECT s.v FROM big b, small s WHERE b.k = s.k AND b.id < 50", "Filter b.id < 50\nTableScan big"},
	{"range_joins", "SELECT s.id, m.id FROM mid m JOIN mid s ON m.id BETWEEN s.v AND s.v + 2", "searches ranges"},
	{"remove_renames", "WITH c AS (SELECT id FROM big) SELECT SUM(id) FROM c", readsLess},
	{"row_number_limit", "SELECT id FROM (SELECT id, ROW_NUMBER() OVER (ORDER BY v, id) n FROM big) w WHERE n <= 3",
		"SortWithLimit"},
	{"run_once", "SELECT v FROM big WHERE id = (SELECT SUM(v * 2) FROM small)", "Subquery(Step 1)"},
	{"share_subqueries", "SELECT x.k, y.k FROM (SELECT k, SUM(v) s FROM big GROUP BY k) x " +
		"JOIN (SELECT k, SUM(v) s FROM big GROUP BY k) y ON x.s < y.s", "WithClause repeated subquery"},
	{"sink_aggregates", "WITH c AS (SELECT b.k, m.v FROM big b JOIN mid m ON b.v = m.v) " +
		"SELECT SUM(v) FROM c GROUP BY k UNION ALL SELECT MAX(v) FROM c GROUP BY k", "Aggregate SUM(m.v), MAX(m.v)"},
	{"sink_filters", "WITH c AS (SELECT b.id, COUNT(*) n FROM big b JOIN mid m ON b.k = m.k GROUP BY b.id) " +
		"SELECT x.n, y.n FROM c x JOIN c y ON x.n = y.n WHERE x.id < 90 AND y.id < 80", readsLess},
	{"split_distinct", "SELECT k, COUNT(DISTINCT v) FROM big GROUP BY k", "Aggregate GROUP BY k, v"},
	{"top_k", "SELECT id FROM big ORDER BY v, id LIMIT 5", "SortWithLimit"},
	{"top_k_pruning", "SELECT v FROM big ORDER BY id DESC LIMIT 5", readsLess},
}

func TestEachRuleLeavesItsMark(t *testing.T) {
	d := newDatabase(t)
	for _, c := range ruleCases {
		with := d.run(t, c.query, plan.Settings{})
		without := d.run(t, c.query, plan.Settings{Disabled: []string{c.rule}})
		shows := strings.Contains(with.operators, c.sign) && !strings.Contains(without.operators, c.sign)
		if c.sign == readsLess {
			shows = with.partitions < without.partitions
		}
		if !shows {
			t.Errorf("%s: no sign of %q. With it, %d partitions are read by\n%sand without it %d by\n%s",
				c.rule, c.sign, with.partitions, with.operators, without.partitions, without.operators)
		}
	}
}

func TestNoRuleChangesAnAnswer(t *testing.T) {
	d := newDatabase(t)
	for _, c := range ruleCases {
		want := d.run(t, c.query, plan.Settings{Disabled: []string{"all"}}).rows
		if len(want) == 0 {
			t.Errorf("%s has no rows to compare", c.query)
		}
		allBut := slices.DeleteFunc(Names(), func(name string) bool { return name == c.rule })
		for _, settings := range []plan.Settings{
			{}, {Disabled: []string{c.rule}}, {Disabled: allBut}, {CTE: plan.CTEInline}, {CTE: plan.CTEMaterialize},
		} {
			if got := d.run(t, c.query, settings).rows; !slices.Equal(got, want) {
				t.Errorf("%s, with %+v: %d rows differ from the %d without rules", c.query, settings, len(got),
					len(want))
			}
		}
	}
}
