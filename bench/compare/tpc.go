package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"
)

func openTPCH(scale int) (pair, []query) {
	p := openPair(fmt.Sprint("tpch", scale), func(p pair) { p.duck.exec("CALL dbgen(sf = %d)", scale) },
		pair.copyTables)
	var queries []query
	for _, row := range p.duck.table("SELECT query_nr, query FROM tpch_queries() ORDER BY 1") {
		if wanted("Q" + row[0]) {
			queries = append(queries, query{name: "Q" + row[0], sql: strings.TrimRight(row[1], "; \n")})
		}
	}
	return p, queries
}

func tpch(r *report) {
	p, queries := openTPCH(1)
	defer p.close()
	p.race(r, queries)
}

func tpcds(r *report) {
	p := openPair("tpcds", func(p pair) { p.duck.exec("CALL dsdgen(sf = 1)") }, pair.copyTables)
	defer p.close()
	var queries []query
	toMySQL := strings.NewReplacer(" NULLS FIRST", "", " NULLS LAST", "", " AS int)", " AS DECIMAL(18))")
	for _, row := range p.duck.table("SELECT query_nr, query FROM tpcds_queries() ORDER BY 1") {
		queries = append(queries, query{name: "Q" + row[0], sql: strings.TrimRight(toMySQL.Replace(row[1]), "; \n")})
	}
	p.race(r, queries)
}

// beside compares the times of the same queries on two of Firn's databases.
func beside(r *report, queries []query, a, b engine) {
	var sum ratios
	for _, q := range queries {
		times := medians(a.runner(q.sql), b.runner(q.sql))
		ratio := sum.add(q.name, times[0], times[1])
		if *explain {
			fmt.Printf("%s: %s ms, %s ms, %.2f\n", q.name, ms(times[0]), ms(times[1]), ratio)
		}
	}
	r.reached = sum.brief()
	r.printf("%v", sum)
}

// threads runs TPC-H on two threads and on one.
func threads(r *report) {
	p, queries := openTPCH(1)
	defer p.close()
	two := connect("firn", firnDSN(p.dir, "&threads=2"))
	one := connect("firn", firnDSN(p.dir, "&threads=1"))
	defer two.close()
	defer one.close()
	beside(r, queries, two, one)
	defer p.duck.exec("RESET threads")
	var peer ratios
	for _, q := range queries {
		on := func(threads int) func() {
			return func() {
				p.duck.exec("SET threads = %d", threads)
				p.duck.read(q.sql, nil)
			}
		}
		if *profile == "" {
			times := medians(on(2), on(1))
			peer.add(q.name, times[0], times[1])
		}
	}
	r.printf("DuckDB's own figure is %s.", peer.brief())
}

// disk compares the bytes of TPC-H in both databases, closed.
func disk(r *report) {
	p, _ := openTPCH(1)
	p.close()
	size := func(name string) (megabytes float64) {
		check(filepath.Walk(filepath.Join(p.dir, name), func(_ string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				megabytes += float64(info.Size()) / 1e6
			}
			return err
		}))
		return megabytes
	}
	firn, duck := size("firn"), size("duck.db")
	r.reached = fmt.Sprintf("%.2f×", firn/duck)
	r.printf("On disk, Firn takes %.0f MB and DuckDB %.0f MB.", firn, duck)
}

// scale runs TPC-H at scale 10 and at scale 1.
func scale(r *report) {
	large, queries := openTPCH(10)
	large.duck.close()
	defer large.firn.close()
	small, _ := openTPCH(1)
	defer small.close()
	beside(r, queries, large.firn, small.firn)
}

// watchHeap samples the bytes of heap objects, dead ones included, until its result is called for the most.
func watchHeap() (peak func() uint64) {
	debug.FreeOSMemory()
	stop, result := make(chan struct{}), make(chan uint64)
	go func() {
		var most uint64
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for tick := time.Tick(time.Millisecond); ; {
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
			select {
			case <-tick:
			case <-stop:
				result <- most
				return
			}
		}
	}()
	return func() uint64 {
		close(stop)
		return <-result
	}
}

// spill runs TPC-H and a full sort of lineitem under a small memory_limit.
func spill(r *report) {
	p, queries := openTPCH(1)
	p.firn.close()
	p.firn = connect("firn", firnDSN(p.dir, "&memory_limit=256MB"))
	defer p.close()
	r.printf("| Work | Time, s | Spilled, MB | Peak heap, MB |\n| --- | ---: | ---: | ---: |")
	measure := func(name string, work func() int64) {
		peak, start := watchHeap(), timer()
		spilled := work()
		r.printf("| %s | %.1f | %d | %d |", name, (timer() - start).Seconds(), spilled>>20, peak()>>20)
	}
	spilled := func() (bytes int64) {
		check(p.firn.QueryRowContext(ctx, "SELECT SUM(bytes_spilled) FROM query_profile()").Scan(&bytes))
		return bytes
	}
	answers := make([][][]string, len(queries))
	measure("TPC-H", func() (bytes int64) {
		for i, q := range queries {
			answers[i] = p.firn.table(q.sql)
			bytes += spilled()
		}
		return bytes
	})
	for i, q := range queries {
		if note := difference(answers[i], p.duck.table(q.sql)); note != "" {
			r.wrong++
			r.printf("%s%s", q.name, note)
		}
	}
	sortedRows := func(e engine) (rows int) {
		var last time.Time
		e.read("SELECT l_shipdate AS day, lineitem.* FROM lineitem ORDER BY l_shipdate, l_partkey", func(row []any) {
			if day, _ := row[0].(time.Time); !day.Before(last) {
				rows, last = rows+1, day
			}
		})
		return rows
	}
	measure("Sort of `lineitem`", func() int64 {
		rows, want := sortedRows(p.firn), p.duck.table("SELECT COUNT(*) FROM lineitem")[0][0]
		if fmt.Sprint(rows) != want {
			r.wrong++
			r.printf("WRONG: %d rows came in order, of %s", rows, want)
		}
		return spilled()
	})
	if *profile == "" {
		p.duck.exec("SET memory_limit = '256MB'")
		start := timer()
		sortedRows(p.duck)
		r.printf("\nUnder the same limit, DuckDB's sort takes %.1f s.", (timer() - start).Seconds())
	}
}
