package storage

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"
)

var tpchTables = []string{"region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"}

// BenchmarkTPCHOnDisk loads scale 1 from the same CSV files into Firn and DuckDB.
func BenchmarkTPCHOnDisk(b *testing.B) {
	files := b.TempDir()
	folder := b.TempDir()
	file := filepath.Join(b.TempDir(), "db")
	source := open(b, "duckdb", "")
	firn := open(b, "firn", folder+"?file_dir="+files)
	duck := open(b, "duckdb", file)
	exec(b, source, "CALL dbgen(sf=1)")
	var firnTime, duckTime time.Duration
	for _, table := range tpchTables {
		var columns string
		check(b, source.QueryRow(
			`SELECT string_agg(column_name || ' ' || replace(data_type, 'VARCHAR', 'VARCHAR(200)') || ' NOT NULL', ', '
			ORDER BY column_index) FROM duckdb_columns() WHERE table_name = ?`, table).Scan(&columns))
		path := filepath.Join(files, table)
		create := fmt.Sprintf("CREATE TABLE %s (%s)", table, columns)
		exec(b, source, fmt.Sprintf("COPY %s TO '%s' (FORMAT csv, DELIMITER '|', HEADER false, QUOTE '')", table, path))
		firnTime += timed(func() {
			exec(b, firn, create,
				fmt.Sprintf("LOAD DATA INFILE '%s' INTO TABLE %s FIELDS TERMINATED BY '|'", path, table))
		})
		duckTime += timed(func() {
			exec(b, duck, create,
				fmt.Sprintf("COPY %s FROM '%s' (FORMAT csv, DELIMITER '|', HEADER false)", table, path))
		})
	}
	firnTime += timed(func() { check(b, firn.Close()) })
	duckTime += timed(func() { check(b, duck.Close()) })
	b.ReportMetric(megabytes(b, folder), "firn-MB")
	b.ReportMetric(megabytes(b, file), "duckdb-MB")
	report(b, firnTime, time.Second, "firn-load-s")
	report(b, duckTime, time.Second, "duckdb-load-s")

	// The first query after an open finds its files in the system's cache, and nothing in the engine's.
	const first = "SELECT SUM(l_partkey + l_suppkey + LENGTH(l_comment)) FROM lineitem WHERE l_shipdate > '1995-01-01'"
	var want int64
	check(b, source.QueryRow(first).Scan(&want))
	cold := func(driver, dsn string) func() {
		return func() {
			db := open(b, driver, dsn)
			expect(b, db.QueryRow(first), want)
			check(b, db.Close())
		}
	}
	times := inTurns(3, 1, cold("firn", folder), cold("duckdb", file))
	report(b, times[0], time.Millisecond, "firn-first-scan-ms")
	report(b, times[1], time.Millisecond, "duckdb-first-scan-ms")
}
