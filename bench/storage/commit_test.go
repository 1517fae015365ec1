package storage

import (
	"database/sql"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func BenchmarkDurableCommit(b *testing.B) {
	sqlite := open(b, "sqlite3", filepath.Join(b.TempDir(), "db")+"?_journal_mode=WAL&_synchronous=FULL")
	expect(b, sqlite.QueryRow("PRAGMA synchronous"), 2)
	var commits []func()
	for _, db := range []*sql.DB{open(b, "firn", b.TempDir()), sqlite} {
		exec(b, db, "CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(40))")
		insert := prepare(b, db, "INSERT INTO t VALUES (?, 'a name of some length')")
		id := 0
		commits = append(commits, func() {
			id++
			_, err := insert.Exec(id)
			check(b, err)
		})
	}
	times := inTurns(21, 300, commits...)
	report(b, times[0], time.Microsecond, "firn-µs")
	report(b, times[1], time.Microsecond, "sqlite-µs")
	report(b, times[0], times[1], "ratio")
}

// BenchmarkMillionUpdates reports the most that memory and disk reach in each half of the run, once retention has
// passed.
func BenchmarkMillionUpdates(b *testing.B) {
	const updates, samples, retention = 1_000_000, 10, 100 * time.Millisecond
	dir := b.TempDir()
	db := open(b, "firn", dir+"?sync=off&retention="+retention.String())
	exec(b, db, "CREATE TABLE t (id INT PRIMARY KEY, n BIGINT)", "INSERT INTO t VALUES (1, 0)")
	update := prepare(b, db, "UPDATE t SET n = n + 1 WHERE id = 1")
	var spent time.Duration
	for _, half := range []string{"first-half", "second-half"} {
		var heap, disk float64
		for range samples {
			spent += timed(func() {
				for range updates / samples / 2 {
					_, err := update.Exec()
					check(b, err)
				}
			})
			time.Sleep(3 * retention)
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap = max(heap, float64(stats.HeapAlloc)/1e6)
			disk = max(disk, megabytes(b, dir))
		}
		b.ReportMetric(heap, half+"-heap-MB")
		b.ReportMetric(disk, half+"-disk-MB")
	}
	expect(b, db.QueryRow("SELECT n FROM t"), updates)
	report(b, spent/updates, time.Microsecond, "update-µs")
}
