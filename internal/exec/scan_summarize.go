package exec

import (
	"math"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/learned"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/vector"
)

// This file watches which partitions a scan reads in vain, and summarizes them. That costs about as much as the read,
// so it waits for the second such run, and goes on only while the summaries would have spared that run its reads.

// hasMatch is added to a part's count of rejected rows, so that it never reaches the number of its rows.
const hasMatch = math.MinInt32

// watch counts a window of rows that the conditions have tested: all that are not deleted.
func (r *scanReader) watch(rows, passed int) {
	count, index := r.part.rejected, r.part.index
	if passed > 0 {
		count.Store(hasMatch)
		return
	}
	if count.Add(int64(rows)) != int64(r.set.Rows(index)) {
		return
	}
	r.learner.inVain.Add(1)
	// A run that skipped the partition would lack its warnings.
	if misses := r.learner.misses; misses != nil && r.set.Stamp(index) != 0 && !r.f.env.HasWarned() {
		misses.Keep(r.set.Stamp(index), learned.NewMiss(r.set.Deleted(index)))
	}
}

// skipsKnownMiss reports whether the partition is known to have no match. It is still in the scan to be summarized.
func (r *scanReader) skipsKnownMiss() bool {
	if r.part.rejected == nil || !r.isKnownMiss(r.part.index) {
		return false
	}
	r.part.rejected.Store(int64(r.set.Rows(r.part.index)))
	r.fates[r.part.index] = plan.ByLearning
	return true
}

// summarize builds the summaries that are due, once a partition has been read.
func (r *scanReader) summarize() error {
	index := r.part.index
	if !r.isSummaryDue || r.set.Stamp(index) == 0 {
		return nil
	}
	r.isSummaryDue = false
	inVain := r.part.rejected != nil && r.part.rejected.Load() == int64(r.set.Rows(index))
	for _, l := range r.learner.probes {
		// A partition that has a match now may have none for other constants.
		if l.summary(index) != nil || !l.IsBuilding() || !inVain && l.credit.Load() <= 0 {
			continue
		}
		summary, err := r.build(l)
		if err != nil {
			return err
		}
		helped := l.probe.Excludes(summary)
		if inVain {
			l.Score(helped)
		}
		if helped {
			l.credit.Add(1)
		} else {
			l.credit.Add(-1)
		}
	}
	return r.summarizeKey()
}

// A Top-K key is worth computing for all rows if at least one in leastPassing needs it anyway.
const leastPassing = 8

func (r *scanReader) summarizeKey() error {
	l, index := r.learner.top, r.part.index
	if l == nil || !r.topScan.zone(index).Unknown || l.summary(index) != nil {
		return nil
	}
	if r.matched*leastPassing < r.set.Rows(index) && r.topScan.Column == nil {
		l.Watch(1, 0)
		return nil
	}
	l.Watch(1, 1)
	if !l.IsBuilding() {
		return nil
	}
	summary, err := r.build(l)
	if err != nil {
		return err
	}
	if previous := l.previous.Swap(summary); previous != nil {
		l.Score(r.topScan.tellsApart(summary.Zone, previous.Zone))
	}
	return nil
}

// tellsApart reports whether a Top-K is likely to skip partitions that have such zones.
func (t *topScan) tellsApart(a, b encoding.Zone) bool {
	if a.Unknown || b.Unknown {
		return false
	}
	x, y := t.rank(a), t.rank(b)
	if 2*t.boundary.rows <= int64(t.s.set.Len()) {
		return t.compare(x.best, y.best) != 0
	}
	return t.compare(x.worst, y.best) < 0 || t.compare(y.worst, x.best) < 0
}

// build computes a lesson's subject for all rows of the partition, and keeps the summary.
func (r *scanReader) build(l *lesson) (*learned.Summary, error) {
	r.countAsRead()
	if r.builder == nil {
		r.builder = new(learned.Builder)
	}
	env, subject := r.f.env.Muted(), l.probe.Subject
	r.builder.Start(l.probe.Kind, subject.Type, r.set.Rows(r.part.index))
	err := r.evaluate(subject, env, r.builder.Add)
	summary := r.builder.Finish()
	if err := r.w.interrupted(); err != nil {
		return nil, err
	}
	if err != nil || env.HasWarned() { // a query that needs the value will say so
		summary = learned.Failed
	}
	l.Keep(r.set.Stamp(r.part.index), summary)
	return summary, nil
}

func (r *scanReader) evaluate(e *expr.Expr, env *expr.Env, take func(*vector.Vector)) (err error) {
	layout := expr.AppendColumns(nil, e)
	columns := make([]encoding.Column, len(layout))
	for i, column := range layout {
		if columns[i], err = r.set.columnIn(env, r.part.index, r.node.Position(column)); err != nil {
			return err
		}
	}
	kernel, b := expr.Compiler{Env: env, Layout: layout}.Kernel(e), emptyBatch(len(layout))
	for from, rows := 0, r.set.Rows(r.part.index); from < rows; from += b.Len {
		b.Len = min(rows-from, vector.BatchRows)
		for i, column := range columns {
			column.Decode(b.Cols[i], from, from+b.Len, nil)
			if err := errorOf(column); err != nil {
				return err
			}
		}
		values, err := kernel.Eval(b, nil)
		if err != nil {
			return err
		}
		take(values)
		if err := r.w.interrupted(); err != nil {
			return err
		}
	}
	return nil
}
