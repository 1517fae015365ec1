// Command compare times Firn beside DuckDB and SQLite, through database/sql in one run, and compares their answers.
// It prints a table for each suite.
//
//	go run -tags gms_pure_go ./compare [-dir DATA] [-write ../docs/benchmarks.md] [suite ...]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/firndb/firn/bench/internal/markdown"
)

var (
	dataDir  = flag.String("dir", "", "keep the databases in this folder, and use those that are there")
	inMemory = flag.Bool("memory", false, "keep both databases in memory")
	rounds   = flag.Int("rounds", 5, "timings of each query, of which the median counts")
	size     = flag.Float64("size", 1, "the share of their rows that the suites hits, load and kinds have")
	cpuTime  = flag.Bool("cputime", false, "measure the process's CPU time, which other programs disturb less")
	only     = flag.String("only", "", "a regular expression for the queries to run")
	explain  = flag.Bool("explain", false, "show Firn's plans")
	profile  = flag.String("cpuprofile", "", "write a CPU profile of Firn alone, tagged by query")
	write    = flag.String("write", "", "put each table between its suite's markers in this Markdown file")
)

type suite struct {
	name string
	run  func(*report)
	work string // the first cell of its row in the table of targets, if it has one
}

var suites = []suite{
	{"rows", mainCases, "The optimizer's main cases"},
	{"events", eventLog, "An event log"},
	{"hits", webHits, "Web hits"},
	{"load", loadHits, "Loading the web hits"},
	{"kinds", kinds, "Group-bys, windows, JSON and subqueries"},
	{"logs", logWorkload, "A log with JSON and text"},
	{"tpch", tpch, "TPC-H, scale 1"},
	{"parquet", inPlace, "TPC-H from Parquet in place"},
	{"tpcds", tpcds, "TPC-DS, scale 1"},
	{"threads", threads, "TPC-H, two threads against one"},
	{"disk", disk, "TPC-H on disk"},
	{"small", small, "Small statements"},
	{"ctes", cteGrid, ""},
	{"spill", spill, ""},
	{"import", importing, ""},
	{"billion", billion, ""},
	{"cancel", cancelling, ""},
	{"scale", scale, "TPC-H, scale 10 against scale 1"},
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// report is a suite's text.
type report struct {
	strings.Builder
	reached string // for the table of targets
	wrong   int    // answers that differ
}

func (r *report) printf(format string, args ...any) {
	text := fmt.Sprintf(format+"\n", args...)
	r.WriteString(text)
	fmt.Print(text)
}

func wanted(name string) bool {
	return regexp.MustCompile("^("+*only+")$").MatchString(name) || *only == ""
}

func main() {
	flag.Parse()
	if run(flag.Args()) > 0 {
		os.Exit(1)
	}
}

func run(names []string) (wrong int) {
	for _, name := range names {
		if !slices.ContainsFunc(suites, func(s suite) bool { return s.name == name }) {
			log.Fatalf("there is no suite %q", name)
		}
	}
	if *dataDir == "" {
		*dataDir = must(os.MkdirTemp("", "firn-bench"))
		defer func() { check(os.RemoveAll(*dataDir)) }()
	}
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	for _, s := range suites {
		if len(names) > 0 && !slices.Contains(names, s.name) {
			continue
		}
		fmt.Printf("\n## %s\n\n", s.name)
		var r report
		s.run(&r)
		if *write != "" && r.wrong == 0 {
			check(markdown.ReplaceSection(*write, s.name, r.String()))
			if s.work != "" {
				check(markdown.ReplaceBetween(*write, "\n| "+s.work+" | ", " |", r.reached))
			}
		}
		wrong += r.wrong
	}
	return wrong
}
