package outside

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/rules"
)

func countPartitions(t testing.TB, ctx *sql.Context, table sql.Table) (n int) {
	t.Helper()
	all, err := table.Partitions(ctx)
	check(t, err)
	defer func() { check(t, all.Close(ctx)) }()
	for ; ; n++ {
		_, err := all.Next(ctx)
		if errors.Is(err, io.EOF) {
			return n
		}
		check(t, err)
	}
}

// planOf returns how many partitions each table of a plain engine's plan yields, and the plan's joins.
func (c client) planOf(query string) (yields []int, joins []plan.JoinType) {
	c.t.Helper()
	ctx := c.context()
	root, err := c.engine.AnalyzeQuery(ctx, query)
	check(c.t, err)
	transform.Inspect(root, func(n sql.Node) bool {
		switch n := n.(type) {
		case *plan.JoinNode:
			joins = append(joins, n.Op)
		case *plan.IndexedTableAccess:
			yields = append(yields, countPartitions(c.t, ctx, n.Table))
		case *plan.ResolvedTable:
			yields = append(yields, countPartitions(c.t, ctx, n.Table))
		}
		return true
	})
	return yields, joins
}

func sixteenPartitions(t *testing.T) (*backend.Provider, client) {
	p := open(t, backend.Options{PartitionRows: 100})
	c := connect(t, p, firnEngine(p))
	c.exec(`CREATE OR REPLACE TABLE t (c1 INT, name VARCHAR(20), hidden INT INVISIBLE) AS
		SELECT seq4(), CONCAT('имя ', seq4()), 0 FROM TABLE(GENERATOR(ROWCOUNT => 1600))`)
	return p, c
}

func TestPartitionsYieldsOnlySurvivors(t *testing.T) {
	p, _ := sixteenPartitions(t)
	ctx := sql.NewContext(t.Context()) // any session will do
	db, err := p.Database(ctx, "MAIN")
	check(t, err)
	table, _, err := db.GetTableInsensitive(ctx, "T")
	check(t, err)
	c1 := expression.NewGetField(5, types.Int32, "C1", true)
	filters := []sql.Expression{
		expression.NewGreaterThan(c1, expression.NewLiteral(int32(198), types.Int32)),
		expression.NewLessThan(c1, expression.NewLiteral(int32(201), types.Int32)),
	}
	filtered := table.(sql.FilteredTable).WithFilters(ctx, filters)
	all := countPartitions(t, ctx, table)
	left := countPartitions(t, ctx, filtered)
	if all != 16 || left != 2 {
		t.Errorf("%d of %d partitions are left", left, all)
	}
	projected, err := filtered.(sql.ProjectedTable).WithProjections(ctx, []string{"name"})
	check(t, err)
	survivors, err := projected.Partitions(ctx)
	check(t, err)
	rows, err := sql.RowIterToRows(ctx, sql.NewTableRowIter(ctx, projected, survivors))
	if got := fmt.Sprint(rows); err != nil || got != "[[имя 199] [имя 200]]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestPlainEnginePrunes(t *testing.T) {
	p, c := sixteenPartitions(t)
	c.exec("DELETE FROM t WHERE c1 = 8")
	c = c.on(plainEngine(p))
	for query, want := range map[string]int{
		"SELECT * FROM t WHERE c1 = 7":                                1,
		"SELECT x.name FROM t x WHERE x.c1 IN (7, 1500) ORDER BY c1":  2,
		"SELECT COUNT(*) FROM t WHERE c1 >= 1400 AND name LIKE '%5%'": 2,
		"SELECT * FROM t WHERE c1 IS NULL":                            0,
		"SELECT * FROM t WHERE c1 + 1 = 8":                            16,
	} {
		if yields, _ := c.planOf(query); !slices.Equal(yields, []int{want}) {
			t.Errorf("%s reads %v partitions, want %d", query, yields, want)
		}
	}
	c.expect("SELECT * FROM t WHERE c1 BETWEEN 7 AND 9", "7|имя 7", "9|имя 9")
	c.expect("SELECT COUNT(*) FROM t", "1599")
	// The same name in an outer table must not prune the inner one.
	c.expect("SELECT (SELECT COUNT(*) FROM t b WHERE t.c1 = 7) FROM t WHERE c1 = 7", "1599")
	c.expect("SELECT (SELECT COUNT(*) FROM t WHERE a.c1 = 7 OR c1 = 9) FROM t a WHERE c1 = 7", "1599")
	c.expect("SELECT (SELECT COUNT(*) FROM t b WHERE t.c1 = 7) FROM (SELECT 7 c1) t", "1599")
	for _, write := range []string{"INSERT INTO t (c1) VALUES (1)", "UPDATE t SET c1 = 0", "DELETE FROM t",
		"DROP TABLE t"} {
		if _, err := c.lines(write); err == nil {
			t.Errorf("a plain engine ran %s", write)
		}
	}
}

func TestPruningCostsAPlainEnginesJoinsNothing(t *testing.T) {
	p, c := sixteenPartitions(t)
	const query = "SELECT COUNT(*) FROM t a JOIN t b ON a.c1 = b.c1 WHERE a.c1 < 1500 AND b.c1 >= 1300"
	installed := plainEngine(p)
	rules.Install(installed.Analyzer)
	for e, want := range map[*sqle.Engine][]int{plainEngine(p): {16, 16}, installed: {3, 15}} {
		yields, joins := c.on(e).planOf(query)
		slices.Sort(yields)
		if !slices.Equal(yields, want) || len(joins) != 1 || !joins[0].IsHash() {
			t.Errorf("%v partitions are joined by %v, want %v by a hash join", yields, joins, want)
		}
		c.on(e).expect(query, "200")
	}
}

func TestPlainEngineReadsOneSnapshot(t *testing.T) {
	p, writer := sixteenPartitions(t)
	c := connect(t, p, plainEngine(p))
	ctx := c.context()
	_, rows, _, err := c.engine.Query(ctx,
		"SELECT (SELECT COUNT(*) FROM t b WHERE b.c1 >= a.c1) + a.c1 FROM t a WHERE c1 < 3")
	check(t, err)
	for range 3 {
		row, err := rows.Next(ctx)
		if err != nil || fmt.Sprint(row) != "[1600]" {
			t.Errorf("got %v, %v", row, err)
		}
		writer.exec("INSERT INTO t (c1) VALUES (5000)")
	}
	check(t, rows.Close(ctx))
	c.expect("SELECT COUNT(*) FROM t", "1603")

	c.exec("BEGIN")
	c.expect("SELECT COUNT(*) FROM t", "1603")
	writer.exec("DELETE FROM t WHERE c1 = 5000")
	c.on(writer.engine).exec("INSERT INTO t (c1) VALUES (-1)")
	c.expect("SELECT COUNT(*), MIN(c1) FROM t", "1604|-1")
	writer.expect("SELECT COUNT(*), MIN(c1) FROM t", "1600|0")
	c.exec("COMMIT")
	writer.expect("SELECT COUNT(*), MIN(c1) FROM t", "1601|-1")
}
