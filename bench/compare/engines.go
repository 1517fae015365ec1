package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2"

	_ "github.com/firndb/firn/driver"
)

var ctx = context.Background()

// engine is one connection to a database.
type engine struct {
	*sql.Conn
	db *sql.DB
}

func connect(driver, dsn string) engine {
	db := must(sql.Open(driver, dsn))
	return engine{must(db.Conn(ctx)), db}
}

func (e engine) close() { check(errors.Join(e.Close(), e.db.Close())) }

func (e engine) exec(format string, args ...any) {
	if len(args) > 0 {
		format = fmt.Sprintf(format, args...)
	}
	if _, err := e.ExecContext(ctx, format); err != nil {
		log.Fatalf("%s: %v", format, err)
	}
}

// read passes each row of a query to use, which may be nil.
func (e engine) read(query string, use func([]any)) {
	rows, err := e.QueryContext(ctx, query)
	if err != nil {
		log.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	row := make([]any, len(must(rows.Columns())))
	targets := make([]any, len(row))
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		check(rows.Scan(targets...))
		if use != nil {
			use(row)
		}
	}
	check(rows.Err())
}

func (e engine) table(query string) (table [][]string) {
	e.read(query, func(row []any) {
		texts := make([]string, len(row))
		for i, v := range row {
			texts[i] = textOf(v)
		}
		table = append(table, texts)
	})
	return table
}

// pair is the same data in both engines.
type pair struct {
	firn, duck engine
	dir        string
}

func firnDSN(dir, keys string) string {
	path := filepath.Join(dir, "firn")
	if *inMemory {
		path = ":memory:"
	}
	// A repeated query would otherwise be answered by what its first run has learned.
	return path + "?firn_disabled_rules=%27learned_pruning%27&file_dir=" + url.QueryEscape(dir) + keys
}

// openPair opens the databases of that name, and fills each that is not complete: DuckDB's first.
func openPair(name string, fillDuck, fillFirn func(pair)) pair {
	p := pair{dir: filepath.Join(*dataDir, name)}
	check(os.MkdirAll(p.dir, 0o700))
	prepare := func(file string, open func(path string), fill func(pair)) {
		path := filepath.Join(p.dir, file)
		if *inMemory {
			open("")
			fill(p)
		} else if _, err := os.Stat(path + ".ready"); err == nil {
			open(path)
		} else {
			check(os.RemoveAll(path))
			open(path)
			fill(p)
			check(os.WriteFile(path+".ready", nil, 0o600))
		}
	}
	prepare("duck.db", func(path string) { p.duck = connect("duckdb", path) }, fillDuck)
	p.duck.exec("SET default_null_order = 'nulls_first_on_asc_last_on_desc'; CHECKPOINT")
	prepare("firn", func(string) { p.firn = connect("firn", firnDSN(p.dir, "")) }, fillFirn)
	debug.FreeOSMemory()
	return p
}

func (p pair) close() {
	p.firn.close()
	p.duck.close()
}

func (p pair) copyTables() {
	for _, row := range p.duck.table("SELECT table_name FROM duckdb_tables()") {
		p.copyTable(row[0], p.firn, "")
	}
}

// copyTable gives another engine one of DuckDB's tables through a CSV file, with the same column types, and no keys.
func (p pair) copyTable(table string, to engine, local string) {
	toMySQL := strings.NewReplacer("VARCHAR", "VARCHAR(255)", "TIMESTAMP", "DATETIME")
	var columns []string
	const describe = "SELECT column_name, data_type FROM duckdb_columns() WHERE table_name = '%s' ORDER BY column_index"
	for _, c := range p.duck.table(fmt.Sprintf(describe, table)) {
		columns = append(columns, "`"+c[0]+"` "+toMySQL.Replace(c[1]))
	}
	file := must(filepath.Abs(filepath.Join(p.dir, "rows.csv")))
	quoted := strings.ReplaceAll(file, "'", "''")
	p.duck.exec(`COPY %s TO '%s' (FORMAT csv, HEADER false, NULLSTR '\N')`, table, quoted)
	to.exec("CREATE TABLE %s (%s)", table, strings.Join(columns, ", "))
	to.exec(`LOAD DATA %s INFILE '%s' INTO TABLE %s FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"'`,
		local, quoted, table)
	check(os.Remove(file))
}
