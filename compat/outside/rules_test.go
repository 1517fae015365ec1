package outside

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/rules"
)

// newEngines keeps parallel tests from making two engines at once, which go-mysql-server does not bear.
// A plain engine's queries hold it for reading, since its SHOW STATUS reads what each new engine resets.
var newEngines sync.RWMutex

func firnEngine(p *backend.Provider) *sqle.Engine {
	newEngines.Lock()
	defer newEngines.Unlock()
	return p.NewEngine()
}

func plainEngine(p *backend.Provider) *sqle.Engine {
	newEngines.Lock()
	defer newEngines.Unlock()
	return sqle.NewDefault(p)
}

// engineWithoutRules is NewEngine, less rules.Install.
func engineWithoutRules(p *backend.Provider) *sqle.Engine {
	overrides := sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: backend.Parser{}}}
	newEngines.Lock()
	defer newEngines.Unlock()
	return sqle.New(analyzer.NewBuilder(p).AddOverrides(overrides).Build(), nil)
}

// TestMainCases has those of docs/optimizer.md.
func TestMainCases(t *testing.T) {
	p := open(t, backend.Options{})
	c := connect(t, p, firnEngine(p))
	c.exec(countTo("t1", 1_000_000), countTo("t_big", 4_000_000),
		`CREATE OR REPLACE TABLE orders (o_orderkey INT, o_orderdate DATE) AS
			SELECT seq4(), DATE '1992-01-01' + INTERVAL seq4() DIV 50 DAY FROM TABLE(GENERATOR(ROWCOUNT => 400000))`,
		"CREATE TABLE few (c1 INT)", "INSERT INTO few VALUES (7), (1500000), (3999999)")
	with := func(table, first, second string) string {
		shared := "WITH "
		if from, ok := strings.CutPrefix(table, "cte0 of "); ok {
			shared = "WITH cte0 AS (SELECT c1 FROM " + from + "), "
			table = "cte0"
		}
		return fmt.Sprintf("%scte1 AS (SELECT c1 FROM %[2]s WHERE %[3]s), cte2 AS (SELECT c1 FROM %[2]s WHERE %[4]s) ",
			shared, table, first, second)
	}
	const join = "SELECT * FROM cte1 JOIN cte2 USING (c1)"
	const count = "SELECT COUNT(*) FROM cte1 RIGHT JOIN cte2 USING (c1)"
	middle := numbers(10001, 100000)
	for _, want := range []struct {
		name, cte, query string
		rows             []string
		read             int
	}{
		{"Inlined CTE", "auto",
			"WITH cte1 AS (SELECT c1 FROM t1 WHERE c1 > 10000) SELECT * FROM cte1 WHERE c1 < 100000", middle, 2},
		{"Carried bounds", "auto", with("t1", "c1 > 10000", "c1 < 100000") + join, middle, 4},
		{"Sunk filters", "materialize", with("cte0 of t1", "c1 > 10000", "c1 < 100000") + join, middle, 2},
		{"Shared aggregate", "auto", `WITH cte0 AS (SELECT c1 % 2 AS k, SUM(c1) AS total FROM t1 GROUP BY 1)
			SELECT a.total - b.total FROM cte0 a JOIN cte0 b ON a.k > b.k`, []string{"500000"}, 16},
		{"Metadata constant", "auto", "SELECT * FROM t1 WHERE c1 = (SELECT MAX(c1) FROM t1)", []string{"999999"}, 1},
		{"Computed constant", "auto", "SELECT c1 - c1 FROM t1 WHERE c1 = (SELECT c1 FROM t1 ORDER BY RANDOM() LIMIT 1)",
			[]string{"0"}, 17},
		{"Narrow join", "auto", with("t_big", "c1 < 5", "c1 < 2000000") + join, numbers(0, 5), 2},
		{"Sparse join", "auto", "SELECT * FROM t_big JOIN few USING (c1)", []string{"7", "1500000", "3999999"}, 4},
		{"Shared join", "materialize", with("cte0 of t_big", "c1 < 5", "c1 < 2000000") + join, numbers(0, 5), 1},
		{"Outer join", "auto", with("t_big", "c1 < 5", "c1 < 2000000") + count, []string{"2000000"}, 2},
		{"Outer join, shared", "auto", with("cte0 of t_big", "c1 < 5", "c1 < 2000000") + count, []string{"2000000"}, 2},
		{"Limit", "auto", "SELECT * FROM t_big LIMIT 100", numbers(0, 100), 1},
		{"Top-K", "auto", "SELECT o_orderkey FROM orders ORDER BY o_orderdate LIMIT 100", numbers(0, 100), 1},
	} {
		c.exec("SET firn_cte = '" + want.cte + "'")
		c.expect(want.query, want.rows...)
		if read := c.partitionsRead(); read != want.read {
			t.Errorf("%s read %d partitions, want %d", want.name, read, want.read)
		}
	}
}

func TestTheEnginesAnalyzerDoesTheRules(t *testing.T) {
	p := open(t, backend.Options{PartitionRows: 100})
	bare := engineWithoutRules(p)
	c := connect(t, p, bare)
	c.exec(countTo("t", 1600), "CREATE TABLE copy (c1 INT)")
	const (
		constant = "SELECT c1 FROM t WHERE c1 = (SELECT MAX(c1) FROM t)"
		cte      = "WITH c AS (SELECT c1 FROM t) SELECT c1 FROM c WHERE c1 = 7"
		shared   = "WITH c AS (SELECT c1 % 2 k, SUM(c1) s FROM t GROUP BY k) SELECT a.s - b.s FROM c a JOIN c b ON " +
			"a.k > b.k"
	)
	observe := func(c client) string {
		c.expect(constant, "1599")
		first := c.partitionsRead()
		c.exec("INSERT INTO copy " + constant)
		inWrite := c.partitionsRead()
		c.expect(cte, "7")
		second := c.partitionsRead()
		node, err := c.engine.AnalyzeQuery(c.context(), shared)
		check(t, err)
		return fmt.Sprint(first, inWrite, second,
			strings.Contains(node.String(), "is materialized: 2 copies would cost"))
	}
	const without, with = "32 32 16 false", "1 1 1 true"
	for _, step := range []struct {
		engine *sqle.Engine
		want   string
	}{{bare, without}, {firnEngine(p), with}, {bare, without}} {
		if got := observe(c.on(step.engine)); got != step.want {
			t.Errorf("got %s, want %s", got, step.want)
		}
	}
	rules.Install(bare.Analyzer)
	if got := observe(c); got != with {
		t.Errorf("after Install, got %s", got)
	}
}
