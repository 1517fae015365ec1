// Command schedules plays random schedules of two and three transactions on Firn and on a real MySQL. Firn may wait
// less, or choose another victim of a deadlock, but must not commit an outcome that InnoDB prevents.
//
//	FIRN_MYSQL='root@unix(/path/to.sock)/' go run -tags gms_pure_go ./schedules
//
// With -races, it instead runs workloads on 8 connections, and counts double bookings and deadlocks.
//
// It drops and creates the databases firn_schedules and firn_schedules_indexed on that server, which is quickest with
// --innodb-flush-log-at-trx-commit=0 --sync-binlog=0. It must have performance_schema and the binary log on, as they
// are by default. Without the log, InnoDB writes a row that an UPDATE leaves as it was, and later plain reads show it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/firndb/firn/internal/transcript/schedule"
)

var (
	server   = flag.String("mysql", os.Getenv("FIRN_MYSQL"), "the DSN of a MySQL server")
	database = flag.String("database", "firn_schedules", "the database to drop and create there")
	count    = flag.Int("schedules", 5000, "how many schedules to play at each level")
	first    = flag.Uint64("seed", 0, "the first seed; each makes one schedule")
	levels   = flag.String("levels", "read committed,repeatable read,serializable", "the isolation levels")
	budget   = flag.Int("budget", 400, "how many interleavings to try in the search for a witness")
	shown    = flag.Int("show", 5, "how many schedules of each kind to shrink and print, at each level")
	verbose  = flag.Bool("v", false, "also print schedules in which only Firn waits, or that have no single witness")
	races    = flag.Bool("races", false, "run the races instead")
	attempts = flag.Int("attempts", 2000, "how many transactions each race runs")
)

var ctx = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	flag.Parse()
	if *server == "" {
		log.Fatal("-mysql names no server")
	}
	run := playLevel
	if *races {
		run = raceLevel
	} else {
		fmt.Printf("%s\n\n", strings.Join(everyTable.setup(), "\n"))
	}
	passed := true
	for level := range strings.SplitSeq(*levels, ",") {
		ok := run(level)
		passed = passed && ok
	}
	if !passed {
		os.Exit(1)
	}
}

// playLevel plays the schedules at one level, prints its counts, and reports whether all were explained.
func playLevel(level string) bool {
	p := newPair(level)
	defer p.close()
	counts := map[finding]int{}
	for i := range uint64(*count) {
		seed := *first + i
		th, steps := generate(seed)
		p.theme, p.sealed = th, seed%2 == 1
		t := p.play(steps)
		for _, f := range []finding{p.judge(t), t.extraWait(), t.extraDeadlock()} {
			counts[f]++
			isWanted := f == unexplained || *verbose && f != same && f != witnessed && f != nothing
			if isWanted && counts[f] <= *shown {
				show(fmt.Sprintf("seed %d: %s", seed, f), level, p.shrink(t, f))
			}
		}
	}
	fmt.Printf("%s, %d schedules\n", level, *count)
	for _, f := range findings {
		fmt.Printf("%7d %s\n", counts[f], f)
	}
	fmt.Println()
	return counts[unexplained] == 0
}

// show prints a trial as a record of driver/testdata/schedules.txt, with Firn's outcome below MySQL's.
func show(name, level string, t trial) {
	fmt.Println("#", name)
	for _, step := range t.steps {
		fmt.Println(step)
	}
	fmt.Printf("%s: %v\n%*s: %v\n\n", level, t.mysql, len(level), "Firn", t.firn)
}

type step = schedule.Step
