package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	warmCalls    = 300 // in a round
	roundBudget  = 100 * time.Millisecond
	warmUpCalls  = 10_000
	warmUpBudget = 500 * time.Millisecond
	lineBudget   = 3 * time.Second // after which a slow statement gets no more rounds
)

// timing is one call's time in Firn and in SQLite.
type timing struct{ firn, sqlite time.Duration }

func (t timing) ratio() float64 { return float64(t.firn) / float64(t.sqlite) }

func (t timing) String() string {
	return fmt.Sprintf("%s | %s | %.2f", ms(t.firn), ms(t.sqlite), t.ratio())
}

// ratios sums up a column.
type ratios struct {
	logs, worst float64
	count       int
}

func (r *ratios) add(ratio float64) {
	r.logs += math.Log(ratio)
	r.worst = max(r.worst, ratio)
	r.count++
}

func (r ratios) String() string {
	return fmt.Sprintf("**%.2f**, at worst %.2f", math.Exp(r.logs/float64(r.count)), r.worst)
}

// duel is the two engines on the same data.
type duel struct {
	firn, sqlite *process
	report       *report
	calls        int // so far
}

// turns gives the engines the same calls in turn, and returns the medians of a call and of opening.
func (d *duel) turns(job Job) (call, opening timing) {
	var calls, openings [2][]time.Duration
	start := time.Now()
	for round := 0; round < *rounds && time.Since(start) < lineBudget; round++ {
		job.First = d.calls
		ours := d.firn.do(job)
		theirs := d.sqlite.do(Job{Kind: job.Kind, Name: job.Name, First: job.First, Calls: ours.Calls})
		d.calls += ours.Calls
		d.report.compare(job.Name, ours, theirs)
		for i, o := range []Outcome{ours, theirs} {
			calls[i] = append(calls[i], o.Time/time.Duration(o.Calls))
			openings[i] = append(openings[i], o.Opening)
		}
	}
	return timing{median(calls[0]), median(calls[1])}, timing{median(openings[0]), median(openings[1])}
}

// warmUp gives both engines the same untimed calls, so that their caches hold what they do in a running application.
func (d *duel) warmUp(name string) {
	job := Job{Kind: "warm", Name: name, First: d.calls, Calls: warmUpCalls, Budget: warmUpBudget}
	job.Calls, job.Budget = d.firn.do(job).Calls, 0
	d.sqlite.do(job)
	d.calls += job.Calls
}

// statementsTable prints the table for one dataset, and returns Firn's warm times.
func statementsTable(r *report, kind string, size int) map[string]time.Duration {
	data := Dataset{kind, size * *limitMB << 20 / (bodyBytes[kind] + keyBytes)}
	label := fmt.Sprint(kind, size)
	d := duel{firn: startOnCopy(firn, data, *limitMB, label), report: r}
	defer d.firn.discard()
	d.sqlite = startOnCopy(sqlite, data, *limitMB, label)
	defer d.sqlite.discard()

	r.printf("%d %s rows, %d× `memory_limit=%dMB`:\n", data.Rows, kind, size, *limitMB)
	r.header("Statement", "Firn, ms", "SQLite, ms", "Ratio", "After an open: Firn", "SQLite", "Ratio")
	var warmRatios, coldRatios ratios
	var opening timing
	times := map[string]time.Duration{}
	for _, st := range statements {
		if !wanted(st.name) {
			continue
		}
		var cold timing
		cold, opening = d.turns(Job{Kind: "cold", Name: st.name, Calls: 1})
		if !st.writes {
			d.warmUp(st.name)
		}
		warm, _ := d.turns(Job{Kind: "warm", Name: st.name, Calls: warmCalls, Budget: roundBudget})
		r.printf("| %s | %v | %v |", st.name, warm, cold)
		warmRatios.add(warm.ratio())
		coldRatios.add(cold.ratio())
		times[st.name] = warm.firn
	}
	r.printf("| Geometric mean | | | %v | | | %v |\n", warmRatios, coldRatios)
	r.compare("the table's contents", d.firn.do(Job{Kind: "contents"}), d.sqlite.do(Job{Kind: "contents"}))
	r.printf("Opening takes %s ms (SQLite: %s), and the folder %.0f MB (%.0f). "+
		"The process peaks at %d MB (%d), of %d allowed.\n", ms(opening.firn), ms(opening.sqlite),
		folderMB(d.firn.dir), folderMB(d.sqlite.dir), d.firn.peakMB, d.sqlite.peakMB, memoryBound(*limitMB))
	return times
}

func statementsPart(r *report) {
	var kinds []string
	var growth []map[string]float64
	for kind := range strings.SplitSeq(*shapes, ",") {
		if bodyBytes[kind] == 0 {
			check(fmt.Errorf("-rows takes wide and narrow, not %q", kind))
		}
		bySize := map[int]map[string]time.Duration{}
		for text := range strings.SplitSeq(*sizes, ",") {
			size := must(strconv.Atoi(text))
			bySize[size] = statementsTable(r, kind, size)
			if tenth := bySize[size/10]; tenth != nil && size%10 == 0 {
				kinds = append(kinds, fmt.Sprintf("%s, %d× over %d×", kind, size, size/10))
				growth = append(growth, quotients(bySize[size], tenth))
			}
		}
	}
	if len(growth) == 0 {
		return
	}
	r.printf("Firn's warm time with ten times the data:\n")
	r.header(append([]string{"Statement"}, kinds...)...)
	for _, st := range statements {
		if !wanted(st.name) {
			continue
		}
		line := "| " + st.name + " |"
		for _, column := range growth {
			line += fmt.Sprintf(" %.2f |", column[st.name])
		}
		r.printf("%s", line)
	}
}

func quotients(a, b map[string]time.Duration) map[string]float64 {
	result := map[string]float64{}
	for name := range a {
		result[name] = float64(a[name]) / float64(b[name])
	}
	return result
}
