package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const bulkLimitMB = 256

// loadBulk makes two tables of the same size. Half of the keys in incoming are also in t.
func loadBulk(s *session, d Dataset) {
	const columns = "(id INTEGER PRIMARY KEY, a INT NOT NULL, b INT NOT NULL, name VARCHAR(20) NOT NULL)"
	numbers := fmt.Sprintf(s.either("(SELECT seq8() AS n FROM TABLE(GENERATOR(ROWCOUNT => %d))) g",
		"(WITH RECURSIVE g(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM g WHERE n + 1 < %d) SELECT n FROM g)"), d.Rows)
	for i, table := range []string{"t", "incoming"} {
		s.script("CREATE TABLE " + table + columns)
		s.script(fmt.Sprintf(
			"INSERT INTO %s SELECT n + %d, n * 7919 %% 1000, n * n %% 10007, CONCAT('user', n) FROM %s",
			table, i*d.Rows/2, numbers))
	}
	s.script("CREATE TABLE other " + columns)
}

type bulkStatement struct {
	name, sql string
	sqlite    string // SQLite's spelling, if it differs
	beside    string // the table that takes inserts meanwhile, if not "other"
}

var bulkStatements = []bulkStatement{
	{name: "UPDATE", sql: "UPDATE t SET a = a + 1"},
	{name: "DELETE with a filter", sql: "DELETE FROM t WHERE b > 0"},
	{name: "DELETE of all", sql: "DELETE FROM t"},
	{
		name:   "Upsert",
		sql:    "INSERT INTO t SELECT * FROM incoming i ON DUPLICATE KEY UPDATE a = t.a + i.a",
		sqlite: "INSERT INTO t SELECT * FROM incoming WHERE true ON CONFLICT (id) DO UPDATE SET a = a + excluded.a",
	},
	{
		name:   "INSERT IGNORE",
		sql:    "INSERT IGNORE INTO t SELECT * FROM incoming",
		sqlite: "INSERT OR IGNORE INTO t SELECT * FROM incoming",
	},
	{name: "REPLACE", sql: "REPLACE INTO t SELECT * FROM incoming"},
	{name: "CREATE INDEX", sql: "CREATE INDEX by_b ON t (b)", beside: "t"},
}

// runBulk runs one large statement. In Firn a second connection inserts rows meanwhile, which SQLite would not allow.
func (w *worker) runBulk(job Job) (o Outcome, err error) {
	st := bulkStatements[slices.IndexFunc(bulkStatements, func(st bulkStatement) bool { return st.name == job.Name })]
	s := w.connect(job.Connections)
	var done atomic.Bool
	var writers sync.WaitGroup
	for _, writer := range w.sessions[1:] {
		writers.Go(func() {
			for id := -1; !done.Load(); id-- {
				start := time.Now()
				writer.exec("INSERT INTO "+cmp.Or(st.beside, "other")+" VALUES (?, 0, 0, 'beside')", id)
				o.Longest = max(o.Longest, time.Since(start))
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	start := w.clock()
	s.script(s.either(st.sql, st.sqlite))
	o.Time = w.clock() - start
	done.Store(true)
	writers.Wait()
	s.query(nil, "SELECT COUNT(*), "+s.sum("a")+", "+s.sum("b")+", "+s.sum("LENGTH(name)")+" FROM t WHERE id >= 0")
	o.Answer, err = s.finish()
	return o, cmp.Or(err, w.sessions[len(w.sessions)-1].err)
}

func bulkPart(r *report) {
	data := Dataset{"bulk", scaled(10_000_000)}
	r.header("Statement", "Firn, ms", "SQLite, ms", "Ratio", "Longest insert beside it, ms", "Peak memory, MB",
		"SQLite's")
	for _, st := range bulkStatements {
		if !wanted(st.name) {
			continue
		}
		runOn := func(engine string, connections int) Outcome {
			p := startOnCopy(engine, data, bulkLimitMB, strings.ReplaceAll(st.name, " ", "_"))
			defer p.discard()
			return p.do(Job{Kind: "bulk", Name: st.name, Connections: connections})
		}
		ours, theirs := runOn(firn, 2), runOn(sqlite, 1)
		r.printf("| %s | %v | %s | %d | %d |",
			st.name, timing{ours.Time, theirs.Time}, ms(ours.Longest), ours.PeakMB, theirs.PeakMB)
		r.compare(st.name, ours, theirs)
	}
	r.printf("\nThe table has %d rows. With `memory_limit=%dMB` the process is allowed %d MB.",
		data.Rows, bulkLimitMB, memoryBound(bulkLimitMB))
}
