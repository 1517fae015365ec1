// Command tour builds a few tables, runs the queries that show Firn's optimizer, and prints each plan with the
// partitions that it read. It ends by putting go-mysql-server engines on the same database.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/driver"
)

func main() {
	rows := flag.Int("rows", 100_000_000, "rows in t_big")
	flag.Parse()
	if err := tour(context.Background(), os.Stdout, *rows); err != nil {
		log.Fatal(err)
	}
}

type stop struct{ title, cte, query string }

func stops(big int) []stop {
	const join = "SELECT * FROM cte1 JOIN cte2 USING (c1)"
	const count = "SELECT COUNT(*) FROM cte1 RIGHT JOIN cte2 USING (c1)"
	with := func(table, first, second string) string {
		return fmt.Sprintf(
			"cte1 AS (SELECT c1 FROM %[1]s WHERE %[2]s),\n     cte2 AS (SELECT c1 FROM %[1]s WHERE %[3]s)\n", table,
			first, second)
	}
	half := fmt.Sprint("c1 < ", big/2)
	direct := "WITH " + with("t_big", "c1 < 5", half)
	shared := "WITH cte0 AS (SELECT c1 FROM t_big),\n     " + with("cte0", "c1 < 5", half)
	return []stop{
		{"Inlined CTE: a CTE that is used once takes its reference's place", "auto",
			"WITH cte1 AS (SELECT c1 FROM t1 WHERE c1 > 10000)\nSELECT * FROM cte1 WHERE c1 < 100000"},
		{"Carried bounds: an equality takes both bounds to both sides", "auto",
			"WITH " + with("t1", "c1 > 10000", "c1 < 100000") + join},
		{"Sunk filters: filters move below a materialized CTE", "materialize",
			"WITH cte0 AS (SELECT c1 FROM t1),\n     " + with("cte0", "c1 > 10000", "c1 < 100000") + join},
		{"Shared aggregate: costly work is done once", "auto",
			"WITH cte0 AS (SELECT c1 % 100 AS k, SUM(c1) AS total FROM t1 GROUP BY 1)\nSELECT * FROM cte0 a JOIN " +
				"cte0 b ON a.k = b.k + 1"},
		{"Metadata constant: zone maps give the value", "auto",
			"WITH cte1 AS (SELECT MAX(c1) AS c1 FROM t1)\nSELECT * FROM t1 WHERE c1 = (SELECT c1 FROM cte1)"},
		{"Computed constant: a step's value prunes the next step", "auto",
			"WITH cte1 AS (SELECT c1 FROM t1 ORDER BY RANDOM() LIMIT 1)\nSELECT * FROM t1 WHERE c1 = (SELECT c1 " +
				"FROM cte1)"},
		{"Narrow join: two partitions are read", "auto", direct + join},
		{"Sparse join: a join filter holds the keys, not just their range", "auto",
			"SELECT * FROM t_big JOIN few USING (c1)"},
		{"Shared join: the narrow join through a shared CTE", "auto", shared + join},
		{"Outer join: only the count is needed", "auto", direct + count},
		{"Outer join, shared: the plan is the same", "auto", shared + count},
		{"Limit: the scan stops early", "auto", "SELECT * FROM orders LIMIT 100"},
		{"Top-K: partitions are skipped, though the dates are in no order", "auto",
			"SELECT * FROM orders ORDER BY o_orderdate LIMIT 100"},
	}
}

func tour(ctx context.Context, out io.Writer, big int) (err error) {
	provider, err := backend.Open(backend.Options{}) // sql.Open("firn", ":memory:") would open one by itself
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, provider.Close()) }()
	connector, err := driver.NewConnector(driver.Config{Provider: provider})
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer func() { err = errors.Join(err, db.Close()) }()
	conn, err := db.Conn(ctx) // firn_cte belongs to a connection
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	tables := fmt.Sprintf(
		`CREATE OR REPLACE TABLE t1 (c1 INT) AS SELECT seq4() FROM TABLE(GENERATOR(ROWCOUNT => 1000000));
CREATE OR REPLACE TABLE t_big (c1 INT) AS SELECT seq4() FROM TABLE(GENERATOR(ROWCOUNT => %d));
CREATE OR REPLACE TABLE few (c1 INT) AS SELECT seq4() * %d FROM TABLE(GENERATOR(ROWCOUNT => 3));
CREATE OR REPLACE TABLE orders (o_orderkey INT, o_orderdate DATE) AS
  SELECT seq4(), DATE '1992-01-01' + INTERVAL FLOOR(RAND() * 2406) DAY FROM TABLE(GENERATOR(ROWCOUNT => 1500000));
`, big, big/3)
	if _, err := io.WriteString(out, tables); err != nil {
		return err
	}
	if _, err := conn.ExecContext(ctx, tables); err != nil {
		return err
	}
	for _, s := range stops(big) {
		plan, err := explain(ctx, conn, s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.title, err)
		}
		if _, err := fmt.Fprintf(out, "\n== %s (firn_cte = '%s')\n%s\n\n%s", s.title, s.cte, s.query,
			plan); err != nil {
			return err
		}
	}
	return showEngines(ctx, out, provider)
}

func explain(ctx context.Context, conn *sql.Conn, s stop) (plan string, err error) {
	if _, err := conn.ExecContext(ctx, "SET firn_cte = ?", s.cte); err != nil {
		return "", err
	}
	rows, err := conn.QueryContext(ctx, "EXPLAIN ANALYZE "+s.query)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	for rows.Next() {
		var line string
		if err := rows.Scan(&line); err != nil {
			return "", err
		}
		plan += line + "\n"
	}
	return plan, rows.Err()
}
