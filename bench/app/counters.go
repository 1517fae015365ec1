package main

import (
	"fmt"
	"time"
)

const countersLimitMB = 128

func loadCounters(s *session, d Dataset) {
	s.script("CREATE TABLE pages (id INTEGER PRIMARY KEY, views INT NOT NULL, body TEXT NOT NULL)")
	s.fill("pages", d.Rows, func(n int) []any { return []any{n, 0, prose(n, 10_000)} })
}

// updateCounters also checks that Firn can still read the table as it was half way.
func (w *worker) updateCounters(job Job) (o Outcome, err error) {
	s, random := w.connect(1), randomFor(forCall, 0)
	var halfWay time.Time
	start := w.clock()
	for n := range job.Calls {
		if n == job.Calls/2 {
			time.Sleep(time.Millisecond)
			halfWay = time.Now()
			time.Sleep(time.Millisecond)
		}
		s.exec("UPDATE pages SET views = views + 1 WHERE id = ?", random.IntN(w.Data.Rows))
	}
	o.Time = w.clock() - start
	s.query(nil, "SELECT * FROM pages ORDER BY id")
	o.Answer, err = s.finish()
	if err != nil || w.Engine != firn {
		return o, err
	}
	moment := halfWay.UTC().Format("2006-01-02 15:04:05.000000")
	s.script("SET time_zone = '+00:00'")
	views := s.number("SELECT " + s.sum("views") + " FROM pages AS OF '" + moment + "'")
	if s.err == nil && views != int64(job.Calls/2) {
		return o, fmt.Errorf("the history has %d views half way, not %d", views, job.Calls/2)
	}
	return o, s.err
}

func countersPart(r *report) {
	data := Dataset{"counters", scaled(2600)}
	job := Job{Kind: "counters", Calls: scaled(50_000)}
	r.header("Engine", "An update, ms", "Folder before, MB", "After", "Closed", "Peak memory, MB")
	var outcomes []Outcome
	for _, e := range []struct{ name, engine string }{{"Firn", firn}, {"SQLite", sqlite}} {
		p := startOnCopy(e.engine, data, countersLimitMB, "counters")
		before := folderMB(p.dir)
		o := p.do(job)
		after := folderMB(p.dir)
		p.stop()
		r.printf("| %s | %s | %.1f | %.1f | %.1f | %d |",
			e.name, ms(o.Time/time.Duration(job.Calls)), before, after, folderMB(p.dir), o.PeakMB)
		p.remove()
		outcomes = append(outcomes, o)
	}
	r.compare("the counters", outcomes[0], outcomes[1])
}
