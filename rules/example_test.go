package rules_test

import (
	"context"
	"fmt"
	"log"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/rules"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// The same query, before and after the rules are put in an engine's analyzer.
func ExampleInstall() {
	p := must(backend.Open(backend.Options{}))
	defer p.Close() //nolint:errcheck // it is in memory
	ctx := sql.NewContext(context.Background(), sql.WithSession(must(p.NewSession(context.Background()))))

	overrides := sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: backend.Parser{}}}
	a := analyzer.NewBuilder(p).AddOverrides(overrides).Build()
	engine := sqle.New(a, nil)
	_, done, _, err := engine.Query(ctx, "CREATE TABLE t (c1 INT)")
	must(sql.RowIterToRows(ctx, must(done, err)))

	const query = "WITH c AS (SELECT c1 FROM t) SELECT c1 FROM c WHERE c1 = (SELECT MAX(c1) FROM t)"
	fmt.Println(must(engine.AnalyzeQuery(ctx, query)))
	rules.Install(a)
	fmt.Println(must(engine.AnalyzeQuery(ctx, query)))
	// Output:
	// Result c1
	// └─ Filter c1 = Subquery()
	//    ├─ WithReference c
	//    │  └─ WithClause c (c1) is materialized: the rules that would inline it are off
	//    │     └─ TableScan t (c1)
	//    └─ Subquery
	//       └─ Aggregate MAX(c1)
	//          └─ TableScan t (c1)
	// Result c1; c is inlined: it is used once
	// └─ Filter c1 = Metadata(MAX(c1))
	//    └─ TableScan t (c1)
}
