// Command small times small statements on Firn and on two SQLite drivers, through database/sql in one run.
package main

import (
	"database/sql"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	_ "github.com/mattn/go-sqlite3"
	_ "modernc.org/sqlite"

	_ "github.com/firndb/firn/driver"
)

var (
	tableRows = flag.Int("rows", 1_000_000, "rows in the table")
	rounds    = flag.Int("rounds", 7, "timings of each case, of which the median counts")
	only      = flag.String("only", "", "a regular expression for the cases to run")
	profile   = flag.String("cpuprofile", "", "write a CPU profile of Firn alone")
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// race returns the median time of one call of each function. They take turns, so that noise meets all alike.
func race(calls int, contenders ...func()) []time.Duration {
	times := make([][]time.Duration, len(contenders))
	for range *rounds {
		for i, f := range contenders {
			start := time.Now()
			for range calls {
				f()
			}
			times[i] = append(times[i], time.Since(start)/time.Duration(calls))
		}
	}
	medians := make([]time.Duration, len(times))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][*rounds/2]
	}
	return medians
}

func main() {
	flag.Parse()
	dir := must(os.MkdirTemp("", "firn-small"))
	defer func() { check(os.RemoveAll(dir)) }()
	engines := []*engine{{driver: "firn", dir: dir}, {driver: "sqlite3", dir: dir}, {driver: "sqlite", dir: dir}}
	if *profile != "" {
		engines = []*engine{engines[0], engines[0], engines[0]}
		engines[0].table()
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	wanted := regexp.MustCompile(*only).MatchString
	fmt.Printf("%d cores, %d rows\n\n", runtime.NumCPU(), *tableRows)
	fmt.Print("| Case | Firn | mattn | modernc | Firn ÷ mattn |\n| --- | --- | --- | --- | --- |\n")
	logs, n := 0.0, 0.0
	for _, c := range cases {
		if !wanted(c.name) {
			continue
		}
		t := race(c.calls, c.start(engines[0]), c.start(engines[1]), c.start(engines[2]))
		ratio := float64(t[0]) / float64(t[1])
		fmt.Printf("| %s | %v | %v | %v | %.2f |\n", c.name, micros(t[0]), micros(t[1]), micros(t[2]), ratio)
		logs += math.Log(ratio)
		n++
	}
	fmt.Printf("| Geometric mean | | | | %.2f |\n\n", math.Exp(logs/n))
	for _, e := range engines {
		if e.db != nil && e.summary() != engines[0].summary() {
			log.Panicf("%s ends with %s, but Firn with %s", e.driver, e.summary(), engines[0].summary())
		}
	}
	if wanted("template") {
		fmt.Printf("Copying a template of 20 tables and 100,000 rows, one query and closing take %v.\n",
			micros(cloneTemplate()))
	}
	if wanted("appender") {
		t := appenders()
		fmt.Printf("Appending %d rows takes %d ms, and with DuckDB's Appender %d ms: %.2f×.\n", *tableRows,
			t[0].Milliseconds(), t[1].Milliseconds(), float64(t[0])/float64(t[1]))
	}
}

func micros(d time.Duration) string { return fmt.Sprintf("%.1f µs", d.Seconds()*1e6) }

type engine struct {
	driver, dir string
	db          *sql.DB
	lastID      int
	read        int64 // a checksum of what the selects gave
}

func (e *engine) open(dsn string) *sql.DB {
	db := must(sql.Open(e.driver, dsn))
	db.SetMaxOpenConns(1)
	check(db.Ping())
	return db
}

func (e *engine) summary() string {
	var count, sum int64
	check(e.db.QueryRow("SELECT COUNT(*), SUM(n) FROM t").Scan(&count, &sum))
	return fmt.Sprint(count, sum, e.read)
}
