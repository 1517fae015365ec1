// Command app times Firn beside mattn/go-sqlite3 as an application's storage: on disk, with more data than memory.
// Each engine runs in a process of its own, whose memory is measured. They take turns, and their answers are compared.
//
//	go run -tags gms_pure_go ./app [flags] [statements] [mix] [counters] [bulk]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/firndb/firn/bench/internal/markdown"
)

var (
	dataDir = flag.String("dir", "", "keep the loaded databases in this folder, and use those that are there")
	reload  = flag.Bool("reload", false, "load Firn's databases anew, even if -dir has them")
	limitMB = flag.Int("limit", 32, "memory_limit in MB for the part statements, whose data grows with it")
	shapes  = flag.String("rows", "wide,narrow", "the kinds of row for the part statements")
	sizes   = flag.String("sizes", "1,3,10", "the sizes of its data, in multiples of -limit")
	scale   = flag.Float64("scale", 1, "scale the data and the work of the other parts")
	rounds  = flag.Int("rounds", 5, "timings of each statement, of which the median counts")
	only    = flag.String("only", "", "a regular expression for the lines of the tables to run")
	durable = flag.Bool("sync", true, "sync each commit; otherwise sync=off, and synchronous=NORMAL")
	cpuTime = flag.Bool("cpu", false, "report CPU time, which a busy machine disturbs less")
	profile = flag.String("cpuprofile", "", "write CPU profiles of Firn to this prefix, tagged by line")
	write   = flag.String("write", "", "put each part's tables between its markers in this Markdown file")
	serving = flag.Bool("worker", false, "serve the parent process; not for use by hand")
)

type part struct {
	name string
	run  func(*report)
}

var parts = []part{{"statements", statementsPart}, {"mix", mixPart}, {"counters", countersPart}, {"bulk", bulkPart}}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func main() {
	flag.Parse()
	if *serving {
		serve()
		return
	}
	if run(flag.Args()) > 0 {
		os.Exit(1)
	}
}

func run(names []string) (faults int) {
	for _, name := range names {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			log.Fatalf("there is no part %q", name)
		}
	}
	if *dataDir == "" {
		*dataDir = must(os.MkdirTemp("", "firn-app"))
		defer func() { check(os.RemoveAll(*dataDir)) }()
	}
	for _, p := range parts {
		if len(names) > 0 && !slices.Contains(names, p.name) {
			continue
		}
		fmt.Printf("\n## %s\n\n", p.name)
		var r report
		p.run(&r)
		if *write != "" && r.faults == 0 {
			check(markdown.ReplaceSection(*write, "app "+p.name, r.String()))
		}
		faults += r.faults
	}
	return faults
}

// report is a part's text.
type report struct {
	strings.Builder
	faults int // errors, and answers that differ
}

func (r *report) printf(format string, args ...any) {
	text := fmt.Sprintf(format+"\n", args...)
	r.WriteString(text)
	fmt.Print(text)
}

// header starts a table whose first column is text, and whose others are numbers.
func (r *report) header(columns ...string) {
	r.printf("| %s |\n| --- |%s", strings.Join(columns, " | "), strings.Repeat(" ---: |", len(columns)-1))
}

// compare reports an error of either engine, or answers that differ.
func (r *report) compare(name string, firn, sqlite Outcome) {
	switch {
	case firn.Err != "" || sqlite.Err != "":
		r.printf("FAILED: %s: Firn: %q, SQLite: %q", name, firn.Err, sqlite.Err)
	case firn.Answer != sqlite.Answer:
		r.printf("WRONG: %s: Firn gives %v, and SQLite %v", name, firn.Answer, sqlite.Answer)
	default:
		return
	}
	r.faults++
}

func wanted(name string) bool { return regexp.MustCompile(*only).MatchString(name) }

func scaled(n int) int { return max(int(float64(n)**scale), 1) }

func ms(d time.Duration) string {
	if d >= 100*time.Millisecond {
		return fmt.Sprintf("%.0f", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.3g", d.Seconds()*1000)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// memoryBound is what a process may hold, in MB.
func memoryBound(limitMB int) int { return 2*limitMB + 100 }
