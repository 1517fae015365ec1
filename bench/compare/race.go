package main

import (
	"cmp"
	"fmt"
	"math"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// query is one line of a table.
type query struct {
	name, sql string
	duck      string // DuckDB's spelling, if it differs
	// check, if set, wraps the query in another whose answer is compared: the query's own may be any of several.
	check string
}

var started = time.Now()

// timer reads the clock that -cputime chooses.
func timer() time.Duration {
	if !*cpuTime {
		return time.Since(started)
	}
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// medians returns the median time of each function. They take turns, so that noise meets all alike.
func medians(contenders ...func()) []time.Duration { return mediansAfter(contenders, contenders) }

// mediansAfter first calls a warm-up for each, which also tells how many calls make a fair timing.
func mediansAfter(warmUps, contenders []func()) []time.Duration {
	timed := func(f func(), calls int) time.Duration {
		start := timer()
		for range calls {
			f()
		}
		return max((timer()-start)/time.Duration(calls), 1)
	}
	times := make([][]time.Duration, len(contenders))
	calls := make([]int, len(contenders))
	for i, f := range warmUps {
		spent := timed(f, 1)
		if spent < 50*time.Millisecond {
			spent = timed(contenders[i], 1)
		}
		calls[i] = int(min(max(5*time.Millisecond/spent, 1), 50))
	}
	for range *rounds {
		for i, f := range contenders {
			times[i] = append(times[i], timed(f, calls[i]))
		}
	}
	result := make([]time.Duration, len(times))
	for i := range times {
		result[i] = slices.Sorted(slices.Values(times[i]))[*rounds/2]
	}
	return result
}

func (e engine) runner(query string) func() { return func() { e.read(query, nil) } }

func ms(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.2f", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.0f", d.Seconds()*1000)
}

// ratios sums up a table.
type ratios struct {
	logs, worst float64
	count       int
	worstName   string
	own, peer   time.Duration // in all
}

func (r *ratios) add(name string, a, b time.Duration) float64 {
	ratio := float64(a) / float64(b)
	r.logs += math.Log(ratio)
	r.count++
	r.own += a
	r.peer += b
	if ratio > r.worst {
		r.worst, r.worstName = ratio, name
	}
	return ratio
}

func (r ratios) String() string {
	return fmt.Sprintf("Geometric mean **%.3g×**, and %.3g× of the total time; the highest is %s, at %.2f×.",
		math.Exp(r.logs/float64(r.count)), float64(r.own)/float64(r.peer), r.worstName, r.worst)
}

func (r ratios) brief() string {
	return fmt.Sprintf("%.3g×, at worst %.3g×", math.Exp(r.logs/float64(r.count)), r.worst)
}

func (e engine) partitions() (read, total int) {
	check(e.QueryRowContext(ctx, `SELECT COALESCE(SUM(partitions_scanned), 0), COALESCE(SUM(partitions_total), 0)
		FROM query_profile() WHERE operator = 'TableScan'`).Scan(&read, &total))
	return read, total
}

// race prints the table of some queries.
func (p pair) race(r *report, queries []query) {
	r.printf("| Query | Firn, ms | DuckDB, ms | Ratio | Partitions read |\n| --- | ---: | ---: | ---: | ---: |")
	var sum ratios
	var allRead, allTotal int
	var byMySQL []string
	for _, q := range queries {
		if !wanted(q.name) {
			continue
		}
		duck, note := cmp.Or(q.duck, q.sql), ""
		contenders := []func(){p.firn.runner(q.sql), p.duck.runner(duck)}
		wrap := func(sql string) string { return strings.Replace(cmp.Or(q.check, "?"), "?", sql, 1) }
		var answer, peers [][]string
		warmUps := []func(){
			func() { answer = p.firn.table(wrap(q.sql)) }, func() { peers = p.duck.table(wrap(duck)) },
		}
		if *profile != "" {
			contenders[1] = func() { time.Sleep(time.Millisecond) }
			warmUps = contenders
			pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels("query", q.name)))
		}
		times := mediansAfter(warmUps, contenders)
		read, total := p.firn.partitions()
		if *profile == "" {
			note = difference(answer, peers)
			if note != "" && p.mysqlAgrees(q, answer) {
				note = ""
				byMySQL = append(byMySQL, q.name)
			}
			r.wrong += min(len(note), 1)
		}
		allRead += read
		allTotal += total
		r.printf("| %s | %s | %s | %.3g | %d of %d |%s", q.name, ms(times[0]), ms(times[1]),
			sum.add(q.name, times[0], times[1]), read, total, note)
		if *explain {
			for _, line := range p.firn.table("EXPLAIN ANALYZE " + q.sql) {
				fmt.Println(line[0])
			}
		}
	}
	r.printf("\n%v Partitions skipped: %.2f%%.", sum, 100-100*float64(allRead)/float64(allTotal))
	r.reached = sum.brief()
	if len(byMySQL) > 0 {
		r.printf("For %s, Firn gives MySQL's answer, which differs from DuckDB's.", strings.Join(byMySQL, ", "))
	}
}

func textOf(v any) string {
	switch v := v.(type) {
	case []byte:
		return string(v)
	case time.Time:
		return v.UTC().Format(time.DateTime)
	case duckdb.Decimal:
		return v.String()
	}
	return fmt.Sprint(v)
}

func within(a, b string, slack float64) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && math.Abs(x-y) <= slack+1e-13*math.Abs(y)
}

// sameFloat allows for the last digits of a float, which depend on the order of the rows.
func sameFloat(a, b string) bool { return within(a, b, 0) }

// sameQuotient also allows for MySQL's rounding of a quotient to four more decimals than its dividend has.
func sameQuotient(a, b string) bool {
	_, decimals, _ := strings.Cut(a, ".")
	return sameFloat(a, b) || len(decimals) >= 4 && within(a, b, math.Pow10(-len(decimals)))
}

// difference describes the first of Firn's rows that DuckDB lacks. The order may differ, as the collations do.
func difference(firn, duck [][]string) string { return differenceBy(firn, duck, sameQuotient) }

func differenceBy(firn, duck [][]string, same func(a, b string) bool) string {
	if len(firn) != len(duck) {
		return fmt.Sprintf(" WRONG: %d rows, and DuckDB has %d", len(firn), len(duck))
	}
	slices.SortFunc(firn, slices.Compare)
	slices.SortFunc(duck, slices.Compare)
	for _, row := range firn {
		i := slices.IndexFunc(duck, func(other []string) bool { return slices.EqualFunc(row, other, same) })
		if i < 0 {
			return fmt.Sprintf(" WRONG: DuckDB lacks %q, and has %q", row, duck[0])
		}
		duck[i] = duck[0]
		duck = duck[1:]
	}
	return ""
}
