package firn_test

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	gms "github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/rules"
)

var update = flag.Bool("update", false, "rewrite the plans in docs/optimizer.md")

func TestOptimizerManual(t *testing.T) {
	const name = "docs/optimizer.md"
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	s, manual := connect(t, ":memory:?partition_rows=100&threads=1"), string(data)
	example, times := regexp.MustCompile("(?s)```sql\n(.*?)```\n(```text\n.*?```\n)?"), regexp.MustCompile(` time=[^\]]*`)
	current := example.ReplaceAllStringFunc(manual, func(block string) string {
		parts := example.FindStringSubmatch(block)
		if parts[2] == "" {
			s.exec(parts[1])
			return block
		}
		lines := times.ReplaceAllString(strings.Join(s.query("EXPLAIN ANALYZE "+parts[1]), "\n"), "")
		plan := "```text\n" + lines + "\n```\n"
		if plan != parts[2] && !*update {
			t.Errorf("%sgives\n%s", parts[1], plan)
		}
		return strings.TrimSuffix(block, parts[2]) + plan
	})
	if *update {
		if err := os.WriteFile(name, []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, rule := range rules.Names() {
		if !regexp.MustCompile(`(?m)^### .*\b` + rule + `\b`).MatchString(manual) {
			t.Errorf("the rule %s has no section", rule)
		}
	}
}

func TestInstalledRulesRunInAStockAnalyzer(t *testing.T) {
	ctx := gms.NewEmptyContext()
	statement, err := ast.Parse("WITH c AS (SELECT 1 + 1 AS a UNION ALL SELECT 5) SELECT a FROM c WHERE a > 2 ORDER BY a LIMIT 1")
	if err != nil {
		t.Fatal(err)
	}
	q, err := bind.Query(ctx, statement.(ast.SelectStatement), bind.Options{})
	if err != nil {
		t.Fatal(err)
	}
	a := analyzer.NewDefault(gms.NewDatabaseProvider())
	rules.Install(a)
	if _, err := a.Analyze(ctx, rules.Node(q, nil, plan.Settings{}), nil, nil); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(plan.Explain(q), "\n"); !strings.Contains(got, "c is inlined") || !strings.Contains(got, "SortWithLimit") {
		t.Errorf("the analyzer gives %s", got)
	}
}
