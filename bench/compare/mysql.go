package main

import (
	"embed"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	_ "github.com/go-sql-driver/mysql"
)

// recorded holds MySQL's answers to the queries for which its decimal division gives other digits than DuckDB's.
//
//go:embed mysql
var recorded embed.FS

var record = flag.String("record", "",
	"the DSN of an empty MySQL database, with allowAllFiles=true: "+
		"where DuckDB disagrees, ask it and write its answer to compare/mysql")

func joined(table [][]string) string {
	lines := make([]string, len(table))
	for i, row := range table {
		lines[i] = strings.Join(row, "|") + "\n"
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

// mysqlAgrees reports whether an answer is MySQL's.
func (p pair) mysqlAgrees(q query, answer [][]string) bool {
	name := "mysql/" + filepath.Base(p.dir) + "-" + q.name + ".txt"
	want, err := recorded.ReadFile(name)
	if *record != "" {
		want = []byte(joined(p.askMySQL(q)))
		err = nil
		check(os.WriteFile(filepath.Join("compare", name), want, 0o644))
	}
	var table [][]string
	for line := range strings.Lines(string(want)) {
		table = append(table, strings.Split(strings.TrimSuffix(line, "\n"), "|"))
	}
	return err == nil && differenceBy(answer, table, sameFloat) == ""
}

func (p pair) askMySQL(q query) [][]string {
	mysql := connect("mysql", *record)
	defer mysql.close()
	mysql.exec("SET default_storage_engine = MyISAM, join_buffer_size = 1 << 28, tmp_table_size = 1 << 30")
	for _, row := range p.duck.table("SELECT table_name FROM duckdb_tables()") {
		table := row[0]
		isRead := regexp.MustCompile(`\b` + table + `\b`).MatchString(q.sql)
		if isRead && len(mysql.table("SHOW TABLES LIKE '"+table+"'")) == 0 {
			p.copyTable(table, mysql, "LOCAL")
		}
	}
	return mysql.table(q.sql)
}
