package main

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/parquet"
)

// inPlace runs TPC-H on Parquet files that neither engine has loaded: first those that DuckDB writes, and then an
// export of Firn's. Each query opens and decodes the files anew.
func inPlace(r *report) {
	loaded, queries := openTPCH(1)
	tables := loaded.duck.table("SELECT table_name FROM duckdb_tables()")
	dir := must(filepath.Abs(loaded.dir))
	quoted := func(name string) string { return "'" + strings.ReplaceAll(filepath.Join(dir, name), "'", "''") + "'" }
	for _, table := range tables {
		folder := filepath.Join("by-duckdb", table[0])
		if _, err := os.Stat(filepath.Join(dir, folder)); err != nil {
			check(os.MkdirAll(filepath.Join(dir, folder), 0o700))
			loaded.duck.exec("COPY %s TO %s", table[0], quoted(filepath.Join(folder, "all.parquet")))
		}
	}
	loaded.close()
	if _, err := os.Stat(filepath.Join(dir, "by-firn")); err != nil {
		export := exec.Command("go", "-C", "..", "run", "-tags", "gms_pure_go", "./cmd/firn",
			"export", filepath.Join(dir, "firn"), "--format", "parquet", "-o", filepath.Join(dir, "by-firn"))
		export.Stderr = os.Stderr
		check(export.Run())
	}
	var reached []string
	for _, files := range []struct{ folder, title string }{
		{"by-duckdb", "On the files that DuckDB writes by default, with Snappy:"},
		{"by-firn", "On an export of Firn's, with zstd:"},
	} {
		db := sql.OpenDB(must(driver.NewConnector(driver.Config{
			FileDir: dir, TableFunctions: []backend.TableFunction{parquet.Function()},
		})))
		p := pair{firn: engine{must(db.Conn(ctx)), db}, duck: connect("duckdb", ""), dir: loaded.dir}
		for _, table := range tables {
			view := fmt.Sprintf("CREATE VIEW %s AS SELECT * FROM read_parquet(%s)",
				table[0], quoted(filepath.Join(files.folder, table[0], "*.parquet")))
			p.firn.exec("%s", view)
			p.duck.exec("%s", view)
		}
		r.printf("%s\n", files.title)
		p.race(r, queries)
		r.printf("")
		reached = append(reached, r.reached)
		p.close()
	}
	r.reached = strings.Join(reached, "; on Firn's files ")
}
