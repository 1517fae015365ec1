package storage

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

func generate(table, columns string, rows int64) string {
	return fmt.Sprintf("INSERT INTO %s SELECT %s FROM (SELECT seq8() AS n FROM TABLE(GENERATOR(ROWCOUNT => %d))) g",
		table, columns, rows)
}

func BenchmarkHundredMillionRows(b *testing.B) {
	const rows = 100_000_000
	dir := b.TempDir()
	db := open(b, "firn", dir)
	exec(b, db, "CREATE TABLE t (id BIGINT PRIMARY KEY, device INT, amount INT)")
	report(b, timed(func() { exec(b, db, generate("t", "n, n * 7919 % 1000, n * n % 10007", rows)) }), time.Second,
		"build-s")
	check(b, db.Close())
	b.ReportMetric(megabytes(b, dir), "MB")

	var opens, clones []time.Duration
	for range 9 {
		opens = append(opens, timed(func() {
			db = open(b, "firn", dir)
			expect(b, db.QueryRow("SELECT device FROM t WHERE id = 77000001"), 919)
		}))
		clones = append(clones, timed(func() { exec(b, db, "CREATE TABLE copy CLONE t") }))
		expect(b, db.QueryRow("SELECT COUNT(*) FROM copy"), rows)
		exec(b, db, "DROP TABLE copy")
		check(b, db.Close())
	}
	report(b, median(opens), time.Millisecond, "open-and-lookup-ms")
	report(b, median(clones), time.Millisecond, "clone-ms")
}

// BenchmarkGrowth compares a table of ten million rows with one of a million. Syncs would hide the difference.
func BenchmarkGrowth(b *testing.B) {
	// Row n has the key n*multiplier % prime.
	const prime = 4294967291
	for _, keys := range []struct {
		name       string
		multiplier int64
	}{{"ordered", 1}, {"random", 2654435761}} {
		b.Run(keys.name, func(b *testing.B) {
			var lookups, inserts []func()
			for _, rows := range []int64{1e6, 1e7} {
				db := open(b, "firn", b.TempDir()+"?sync=off")
				rng := rand.New(rand.NewPCG(1, 1))
				next := rows
				exec(b, db, "CREATE TABLE t (id BIGINT PRIMARY KEY, n BIGINT, name VARCHAR(20))",
					generate("t", fmt.Sprintf("n * %d %% %d, n, CONCAT('user', n)", keys.multiplier, prime), rows))
				lookup := prepare(b, db, "SELECT n FROM t WHERE id = ?")
				insert := prepare(b, db, "INSERT INTO t VALUES (?, ?, 'someone')")
				lookups = append(lookups, func() {
					n := rng.Int64N(rows)
					expect(b, lookup.QueryRow(n*keys.multiplier%prime), n)
				})
				inserts = append(inserts, func() {
					_, err := insert.Exec(next*keys.multiplier%prime, next)
					check(b, err)
					next++
				})
			}
			// A round of inserts is long enough to include the sealing of a partition.
			for name, times := range map[string][]time.Duration{"lookup": inTurns(9, 30_000, lookups...),
				"insert": inTurns(5, 65_536, inserts...)} {
				report(b, times[0], time.Microsecond, name+"-1M-µs")
				report(b, times[1], time.Microsecond, name+"-10M-µs")
				report(b, times[1], times[0], name+"-ratio")
			}
		})
	}
}
