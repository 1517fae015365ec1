package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"

	"github.com/firndb/firn/backend"
)

// showEngines shows what go-mysql-server's engines make of the tables that the driver has filled.
func showEngines(ctx context.Context, out io.Writer, provider *backend.Provider) (err error) {
	session, err := provider.NewSession(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	overrides := sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: backend.Parser{}}}
	const constant = "EXPLAIN ANALYZE SELECT * FROM t1 WHERE c1 = (SELECT MAX(c1) FROM t1)"
	for _, stop := range []struct {
		title, query string
		engine       *sqle.Engine
	}{
		{"A go-mysql-server engine without rules.Install reads everything twice", constant,
			sqle.New(analyzer.NewBuilder(provider).AddOverrides(overrides).Build(), nil)},
		{"That of provider.NewEngine has the rules in its analyzer", constant, provider.NewEngine()},
		{"A plain sqle.NewDefault prunes by the zone maps too", "EXPLAIN PLAN SELECT * FROM t1 WHERE c1 = 7",
			sqle.NewDefault(provider)},
	} {
		plan, err := queryLines(sql.NewContext(ctx, sql.WithSession(session)), stop.engine, stop.query)
		if err != nil {
			return fmt.Errorf("%s: %w", stop.title, err)
		}
		if _, err := fmt.Fprintf(out, "\n-- %s\n%s\n\n%s", stop.title, stop.query, plan); err != nil {
			return err
		}
	}
	return nil
}

func queryLines(ctx *sql.Context, engine *sqle.Engine, query string) (text string, err error) {
	_, result, _, err := engine.Query(ctx, query)
	if err != nil {
		return "", err
	}
	rows, err := sql.RowIterToRows(ctx, result)
	for _, row := range rows {
		text += fmt.Sprintln(row[0])
	}
	return text, err
}
