package storage

import (
	"database/sql"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"
	_ "github.com/mattn/go-sqlite3"

	_ "github.com/firndb/firn/driver"
)

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func open(b *testing.B, driver, dsn string) *sql.DB {
	b.Helper()
	db, err := sql.Open(driver, dsn)
	check(b, err)
	b.Cleanup(func() { check(b, db.Close()) })
	return db
}

func exec(b *testing.B, db *sql.DB, statements ...string) {
	b.Helper()
	for _, s := range statements {
		if _, err := db.Exec(s); err != nil {
			b.Fatalf("%s: %v", s, err)
		}
	}
}

func prepare(b *testing.B, db *sql.DB, query string) *sql.Stmt {
	b.Helper()
	s, err := db.Prepare(query)
	check(b, err)
	b.Cleanup(func() { check(b, s.Close()) })
	return s
}

// expect fails unless a row holds that number.
func expect(b *testing.B, row *sql.Row, want int64) {
	var got int64
	if err := row.Scan(&got); err != nil || got != want {
		b.Helper()
		b.Fatalf("got %d (%v), want %d", got, err, want)
	}
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// inTurns runs each step n times a round, so that a noisy machine treats them alike. It returns the time of one step
// in the median round.
func inTurns(rounds, n int, steps ...func()) []time.Duration {
	times := make([][]time.Duration, len(steps))
	for range rounds {
		for i, step := range steps {
			times[i] = append(times[i], timed(func() {
				for range n {
					step()
				}
			}))
		}
	}
	medians := make([]time.Duration, len(steps))
	for i := range medians {
		medians[i] = median(times[i]) / time.Duration(n)
	}
	return medians
}

func report(b *testing.B, d, unit time.Duration, name string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(d)/float64(unit), name)
}

// megabytes returns the size of a file, or of a folder whose files may be coming and going.
func megabytes(b *testing.B, path string) float64 {
	b.Helper()
	var size int64
	check(b, filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		return nil
	}))
	return float64(size) / 1e6
}
