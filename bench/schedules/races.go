package main

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/internal/sqlerr"
)

const connections = 8

// A race is a workload that all connections run at once.
type race struct {
	name    string
	setup   []string
	attempt func(db *sql.DB, r *rand.Rand, n int) error // the nth transaction of the race
	doubles string                                      // a query that counts what was done twice
	onlyAt  string                                      // the one level at which it runs, if any

	needsGaps bool // READ COMMITTED does not keep it from booking twice, in InnoDB either
}

type score struct {
	doubles, deadlocks int
	took               time.Duration
}

func (s score) String() string {
	return fmt.Sprintf("%7d %8.2f%% %6.2fs", s.doubles, 100*float64(s.deadlocks)/float64(*attempts), s.took.Seconds())
}

// noise is the number of deadlocks that is too few to compare.
const noise = 5

// raceLevel runs the races at one level, prints their scores, and reports whether Firn booked nothing twice and had at
// most twice MySQL's deadlocks.
func raceLevel(level string) bool {
	passed := true
	fmt.Printf("%-36s %25s   %25s\n", level, "Firn: twice, 1213, time", "MySQL: twice, 1213, time")
	for _, w := range workloads {
		if w.onlyAt != "" && w.onlyAt != level {
			continue
		}
		ours := w.run(openFirn(level))
		theirs := w.run(openMySQL(*database, level))
		mayDouble := w.needsGaps && level == "read committed"
		verdict := ""
		if ours.doubles > 0 && !mayDouble || ours.deadlocks > max(2*theirs.deadlocks, noise) {
			verdict, passed = "  MISSED", false
		}
		fmt.Printf("  %-34s %v   %v%s\n", w.name, ours, theirs, verdict)
	}
	return passed
}

// run runs a race on an empty database, and closes it. A transaction that meets a deadlock is not tried again.
func (w race) run(db *sql.DB) (s score) {
	db.SetMaxIdleConns(connections)
	for _, text := range w.setup {
		must(db.Exec(text))
	}
	var started, deadlocks atomic.Int64
	var workers sync.WaitGroup
	start := time.Now()
	for worker := range uint64(connections) {
		workers.Go(func() {
			r := rand.New(rand.NewPCG(*first, worker))
			for n := int(started.Add(1)); n <= *attempts; n = int(started.Add(1)) {
				err := w.attempt(db, r, n-1)
				if e, ok := errors.AsType[*mysql.MySQLError](err); ok && e.Number == uint16(sqlerr.ErrDeadlock) {
					deadlocks.Add(1)
					continue
				}
				must(0, err)
			}
		})
	}
	workers.Wait()
	s.took, s.deadlocks = time.Since(start), int(deadlocks.Load())
	if w.doubles != "" {
		must(0, db.QueryRow(w.doubles).Scan(&s.doubles))
	}
	return must(s, db.Close())
}
