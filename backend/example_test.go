package backend_test

import (
	"context"
	"fmt"
	"log"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/firndb/firn/backend"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func query(ctx *sql.Context, engine *sqle.Engine, text string) []sql.Row {
	_, rows, _, err := engine.Query(ctx, text)
	if err != nil {
		log.Fatal(err)
	}
	return must(sql.RowIterToRows(ctx, rows))
}

// sixteenPartitions returns a provider with a table t, and a context with a session on it.
func sixteenPartitions() (*backend.Provider, *sql.Context) {
	p := must(backend.Open(backend.Options{PartitionRows: 100}))
	ctx := sql.NewContext(context.Background(), sql.WithSession(must(p.NewSession(context.Background()))))
	query(ctx, p.NewEngine(), "CREATE TABLE t AS SELECT seq4() AS c1 FROM TABLE(GENERATOR(ROWCOUNT => 1600))")
	return p, ctx
}

// An engine with all of Firn: its analyzer substitutes the subquery's value, which then prunes the scan.
func Example() {
	p, err := backend.Open(backend.Options{PartitionRows: 100}) // with Dir, it is kept in that folder
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close() //nolint:errcheck // it is in memory

	engine := p.NewEngine()
	session, err := p.NewSession(context.Background())
	if err != nil {
		log.Print(err)
		return
	}
	defer session.Close() //nolint:errcheck // it holds no transaction
	ctx := sql.NewContext(context.Background(), sql.WithSession(session))

	query(ctx, engine, "CREATE TABLE t AS SELECT seq4() AS c1 FROM TABLE(GENERATOR(ROWCOUNT => 1600))")
	query(ctx, engine, "BEGIN")
	query(ctx, engine, "DELETE FROM t")
	query(ctx, engine, "ROLLBACK")
	fmt.Println(query(ctx, engine, "SELECT c1 FROM t WHERE c1 = (SELECT MAX(c1) FROM t)"))
	fmt.Println(query(ctx, engine,
		"SELECT partitions_scanned, partitions_total FROM query_profile() WHERE operator = 'TableScan'"))
	// Output:
	// [[1599]]
	// [[1 16]]
}

// A plain engine reads the tables with go-mysql-server's own executor.
func Example_plainEngine() {
	p, ctx := sixteenPartitions()
	defer p.Close() //nolint:errcheck // it is in memory

	plain := sqle.NewDefault(p)
	fmt.Println(query(ctx, plain, "SELECT c1 FROM t WHERE c1 IN (7, 1500)"))
	// Output: [[7] [1500]]
}

func ExampleTable_WithFilters() {
	p, ctx := sixteenPartitions()
	defer p.Close() //nolint:errcheck // it is in memory

	table, _, err := must(p.Database(ctx, "main")).GetTableInsensitive(ctx, "t")
	if err != nil {
		log.Print(err)
		return
	}
	c1 := expression.NewGetField(0, types.Int32, "c1", true)
	filter := expression.NewGreaterThan(c1, expression.NewLiteral(int32(1450), types.Int32))
	survivors, err := table.(sql.FilteredTable).WithFilters(ctx, []sql.Expression{filter}).Partitions(ctx)
	if err != nil {
		log.Print(err)
		return
	}
	defer survivors.Close(ctx) //nolint:errcheck // it cannot fail
	for next, err := survivors.Next(ctx); err == nil; next, err = survivors.Next(ctx) {
		partition := next.(backend.Partition)
		fmt.Printf("%d %+v\n", partition.Number(), partition.ZoneMaps())
	}
	// Output:
	// 14 [{Column:c1 Min:1400 Max:1499 Nulls:0}]
	// 15 [{Column:c1 Min:1500 Max:1599 Nulls:0}]
}
