package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
)

const (
	mixLimitMB  = 128
	mixRounds   = 10
	mixBudget   = 3 * time.Second // of a round
	errDeadlock = 1213
)

// runMix shares a run of transactions among the connections.
func (w *worker) runMix(job Job) (o Outcome, err error) {
	w.connect(job.Connections)
	var next atomic.Int64
	var group sync.WaitGroup
	longest := make([]time.Duration, len(w.sessions))
	start, deadline := w.clock(), time.Now().Add(job.Budget)
	for i, s := range w.sessions {
		group.Go(func() {
			for s.err == nil && (job.Budget == 0 || time.Now().Before(deadline)) {
				n := int(next.Add(1)) - 1
				if n >= job.Calls {
					return
				}
				began := time.Now()
				runWithRetries(s, w.Data, job.First+n)
				longest[i] = max(longest[i], time.Since(began))
			}
		})
	}
	group.Wait()
	o = Outcome{Calls: min(int(next.Load()), job.Calls), Time: w.clock() - start, Longest: slices.Max(longest)}
	for _, s := range w.sessions {
		answer, failure := s.finish()
		err = errors.Join(err, failure)
		if len(w.sessions) == 1 { // with more, what a transaction reads depends on the schedule
			o.Answer = answer
		}
	}
	if w.Engine == firn {
		var name string
		var micros int64
		row := w.sessions[0].conn.QueryRowContext(context.Background(), "SHOW STATUS LIKE 'Firn_stall_time_max'")
		err = errors.Join(err, row.Scan(&name, &micros))
		o.Stall = time.Duration(micros) * time.Microsecond
	}
	return o, err
}

func runWithRetries(s *session, d Dataset, number int) {
	for {
		runTransaction(s, d, number)
		failure := s.err
		if failure == nil {
			return
		}
		s.err = nil
		s.exec("ROLLBACK")
		if e, ok := errors.AsType[*mysql.MySQLError](failure); !ok || e.Number != errDeadlock {
			s.err = failure
			return
		}
	}
}

func mixPart(r *report) {
	data := Dataset{"mix", scaled(100_000)}
	r.header("Connections", "Transactions", "Firn, ms each", "SQLite", "Ratio", "Firn's longest, ms", "SQLite's",
		"Longest stall, ms", "Peak memory, MB", "SQLite's")
	for _, connections := range []int{1, 16} {
		if wanted(fmt.Sprint(connections)) {
			mixLine(r, data, connections)
		}
	}
	r.printf("\nThere are %d warehouses of %d products. With `memory_limit=%dMB` the process is allowed %d MB.",
		warehouses, data.Rows, mixLimitMB, memoryBound(mixLimitMB))
}

// mixLine reports the mean over all rounds, so that the maintenance that falls in some of them counts.
func mixLine(r *report, data Dataset, connections int) {
	label := fmt.Sprint("mix", connections)
	ours := startOnCopy(firn, data, mixLimitMB, label)
	theirs := startOnCopy(sqlite, data, mixLimitMB, label)
	defer ours.discard()
	defer theirs.discard()
	var total, longest timing
	var stall time.Duration
	calls := 0
	for range mixRounds {
		job := Job{Kind: "mix", First: calls, Calls: scaled(1000), Connections: connections, Budget: mixBudget}
		a := ours.do(job)
		job.Calls, job.Budget = a.Calls, 0
		b := theirs.do(job)
		r.compare("the transactions", a, b)
		calls += a.Calls
		stall = a.Stall
		total = timing{total.firn + a.Time, total.sqlite + b.Time}
		longest = timing{max(longest.firn, a.Longest), max(longest.sqlite, b.Longest)}
	}
	r.compare("the consistency conditions", ours.do(Job{Kind: "audit"}), theirs.do(Job{Kind: "audit"}))
	each := timing{total.firn / time.Duration(calls), total.sqlite / time.Duration(calls)}
	r.printf("| %d | %d | %v | %s | %s | %s | %d | %d |",
		connections, calls, each, ms(longest.firn), ms(longest.sqlite), ms(stall), ours.peakMB, theirs.peakMB)
}
