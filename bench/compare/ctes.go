package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"
)

// cteGrid times queries that use a CTE several times under each firn_cte, and compares auto with the better other.
func cteGrid(r *report) {
	p, _ := openTPCH(1)
	defer p.close()
	// Each body has a key k, which follows the order of the table from 1 to 6,000,000, and a value v.
	bodies := []struct{ name, sql string }{
		{"scan", "SELECT o_orderkey AS k, o_totalprice AS v FROM orders"},
		{"LIKE", "SELECT o_orderkey AS k, o_totalprice AS v FROM orders WHERE o_comment LIKE '%final%deposits%'"},
		{"join", "SELECT o_orderkey AS k, o_totalprice + c_acctbal AS v " +
			"FROM orders JOIN customer ON o_custkey = c_custkey WHERE c_mktsegment = 'BUILDING'"},
		{"GROUP BY", "SELECT l_orderkey AS k, SUM(l_extendedprice) AS v FROM lineitem GROUP BY l_orderkey"},
	}
	filters := []struct {
		name string
		of   func(i int) string
	}{
		{"selective", func(i int) string { return fmt.Sprintf("k BETWEEN %d AND %d", i*700_000, i*700_000+20_000) }},
		{"overlapping", func(i int) string {
			return fmt.Sprintf("k BETWEEN %d AND %d", i*200_000, i*200_000+4_000_000)
		}},
		{"nested", func(i int) string { return fmt.Sprintf("k < %d", 6_000_000>>(2*i)) }},
		{"on the value", func(i int) string { return fmt.Sprintf("v > %d", 50_000*(i+1)) }},
	}
	var modes []engine
	for _, mode := range []string{"auto", "inline", "materialize"} {
		e := connect("firn", firnDSN(p.dir, "&firn_cte=%27"+mode+"%27"))
		defer e.close()
		modes = append(modes, e)
	}
	r.printf("| Body | Filters | 2 references | 4 | 8 |\n| --- | --- | ---: | ---: | ---: |")
	var sum ratios
	for _, body := range bodies {
		for _, filter := range filters {
			line := fmt.Sprintf("| %s | %s |", body.name, filter.name)
			for _, references := range []int{2, 4, 8} {
				arms := make([]string, references)
				for i := range arms {
					arms[i] = fmt.Sprintf("SELECT %d, SUM(v), SUM(k %% 7) FROM c WHERE %s", i, filter.of(i))
				}
				query := "WITH c AS (" + body.sql + ") " + strings.Join(arms, " UNION ALL ")
				var contenders []func()
				var answers [][][]string
				for _, mode := range modes {
					contenders = append(contenders, mode.runner(query))
					answers = append(answers, mode.table(query))
				}
				note := difference(answers[0], answers[1]) + difference(answers[1], answers[2])
				r.wrong += min(len(note), 1)
				t := closeMedians(contenders)
				ratio := sum.add(fmt.Sprintf("%s, %s, %d", body.name, filter.name, references), t[0], min(t[1], t[2]))
				line += fmt.Sprintf(" %.2f (%s, %s)%s |", ratio, ms(t[1]), ms(t[2]), note)
			}
			r.printf("%s", line)
		}
	}
	r.printf("\n%v", sum)
}

// leastTurns is enough for a median of times that collections and page faults make vary by half.
const leastTurns = 21

// closeMedians is for contenders that may differ by little. Each call is timed alone, they take turns call by call
// in changing order, and quick ones get many turns.
func closeMedians(contenders []func()) []time.Duration {
	times := make([][]time.Duration, len(contenders))
	runtime.GC()
	for turn, start := 0, time.Now(); turn < max(*rounds, leastTurns) || time.Since(start) < time.Second/2; turn++ {
		for _, i := range rand.Perm(len(contenders)) {
			before := time.Now()
			contenders[i]()
			times[i] = append(times[i], time.Since(before))
		}
	}
	medians := make([]time.Duration, len(times))
	for i, all := range times {
		medians[i] = slices.Sorted(slices.Values(all))[len(all)/2]
	}
	return medians
}
