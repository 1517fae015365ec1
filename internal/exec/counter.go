package exec

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/vector"
)

// counter is one operator's line of the profile, while workers add to it.
type counter struct {
	rowsOut, rowsScanned, time, spilled atomic.Int64
	partitions, scanned, summarized     atomic.Int64

	fates  atomic.Pointer[[]plan.Fate] // each is written by the worker that takes its partition
	path   atomic.Pointer[accessPath]
	handed atomic.Pointer[string] // the filters that a user's table took

	rowByRow expr.RowByRow
}

func (r *run) counter(n interface{ Number() int }) *counter { return &r.counts[n.Number()] }

// Counts implements plan.Run.
func (r *run) Counts(number int) (plan.Counts, string) {
	c, note := &r.counts[number], ""
	if path := c.path.Load(); path != nil {
		note = path.String()
	} else if n := c.summarized.Load(); n > 0 {
		note = fmt.Sprintf("%d partitions from metadata", n)
	} else if filters := c.handed.Load(); filters != nil && *filters != "" {
		note = "took " + *filters
	}
	var fates []plan.Fate
	if known := c.fates.Load(); known != nil && r.closed.Load() {
		fates = *known
	}
	return plan.Counts{
		RowsOut:           c.rowsOut.Load(),
		PartitionsTotal:   c.partitions.Load(),
		PartitionsScanned: c.scanned.Load(),
		RowsScanned:       c.rowsScanned.Load(),
		TimeNS:            c.time.Load(),
		BytesSpilled:      c.spilled.Load(),
		PartitionMap:      string(fates),
		RowByRow:          c.rowByRow.Cause(),
	}, note
}

var epoch = time.Now()

// now reads only the monotonic clock, which takes half the time of time.Now.
func now() int64 { return int64(time.Since(epoch)) }

// since adds the time from start. It is meant to be deferred.
func (c *counter) since(start int64) { c.time.Add(now() - start) }

// metered counts the rows that src gives, and the time that it takes beyond that of its inputs.
func metered(src source, c *counter) source {
	inner := src.reader
	src.reader = func(w *worker) reader { return &meter{inner(w), w, c} }
	return src
}

type meter struct {
	reader
	w *worker
	c *counter
}

func (m *meter) next() (*vector.Batch, error) {
	start, accounted := now(), m.w.accounted
	b, err := m.reader.next()
	m.w.charge(m.c, start, accounted)
	if b != nil {
		m.c.rowsOut.Add(int64(b.Len))
	}
	return b, err
}

// charge gives c the time from start that no other operator has been given since w.accounted was at before.
func (w *worker) charge(c *counter, start, before int64) {
	own := now() - start - (w.accounted - before)
	w.accounted += own
	c.time.Add(own)
}
