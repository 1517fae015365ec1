package compile

import (
	"context"
	"time"

	"github.com/firndb/firn/internal/exec"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// pointProfile is what a point access did.
type pointProfile struct {
	query  *plan.Query
	counts exec.PointCounts
	total  int64        // partitions
	store  *store.Store // if set, total is still to be counted there: a write need not know it
	time   time.Duration

	joinedTotals [plan.MaxPointJoins]int32
}

var processStart = time.Now()

// pointClock stands still unless the run is timed. Reading the clock would take a twentieth of a point access.
func (r *Run) pointClock() time.Duration {
	if r.untimed {
		return 0
	}
	return time.Since(processStart)
}

// Profile implements session.Profiler.
func (p *pointProfile) Profile() []plan.Measured {
	if p.store != nil {
		p.total = max(p.counts.Partitions, countPartitions(p.store, p.query.Point.Scan.Table))
	}
	return plan.Profile(p.query, p)
}

// countPartitions returns 0 for a table that is gone.
func countPartitions(s *store.Store, t plan.Table) int64 {
	tx := s.Begin(store.TxOptions{Isolation: store.ReadCommitted})
	defer tx.Rollback()
	snapshot := tx.ReadLatest(context.Background())
	defer snapshot.Close()
	reader, err := snapshot.Open(t)
	if err != nil {
		return 0
	}
	return int64(reader.PartitionCount())
}

// Counts implements plan.Run.
func (p *pointProfile) Counts(number int) (plan.Counts, string) {
	access := p.query.Point
	rows := p.counts.RowsOut(access, number)
	for i, join := range access.Joins {
		if number == join.Scan.Number() {
			total, scanned := int64(p.joinedTotals[i]), int64(p.counts.Joins[i].Partitions)
			counts := plan.Counts{RowsOut: rows, RowsScanned: rows, PartitionsTotal: total, PartitionsScanned: scanned}
			return counts, join.String()
		}
	}
	if number != access.Scan.Number() {
		return plan.Counts{RowsOut: rows}, ""
	}
	return plan.Counts{
		RowsOut:           rows,
		RowsScanned:       rows,
		PartitionsTotal:   p.total,
		PartitionsScanned: p.counts.Partitions,
		TimeNS:            int64(p.time),
	}, access.String()
}

// Step implements plan.Run. A point access has no subquery.
func (*pointProfile) Step(*plan.Subquery) ([]types.Value, bool) { return nil, false }
