package exec

import (
	"sort"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// merged returns the first columns of the rows of sorted runs, in order. Of rows that tie, the earlier run's come
// first.
func merged(runs []*spool, order sortOrder, columns int) source {
	src := source{morsels: 1, isSlow: true, reader: func(*worker) reader {
		return &merger{runs: runs, order: order, rows: vector.NewBatch(runs[0].types), out: emptyBatch(columns)}
	}}
	for _, run := range runs {
		src.rows += run.rows
	}
	return src
}

// merger works in rounds, a column at a time. Of the batches that it has of each run, one ends first. No row that is
// still on disk comes before that end, so the rows up to it are put together and sorted.
type merger struct {
	runs  []*spool
	order sortOrder
	heads []*head

	rows, out *vector.Batch
	left      []int32 // of the round's rows, in order
}

// head is what is left of a run's current batch.
type head struct {
	spoolReader
	batch *vector.Batch
	row   int
}

func (m *merger) start(int) error {
	for _, run := range m.runs {
		reader := spoolReader{spool: run, columns: firstPositions(len(run.types)), left: run.chunks}
		m.heads = append(m.heads, &head{spoolReader: reader, batch: &vector.Batch{}})
	}
	return nil
}

// refill gives each run a batch that has rows left, or drops the run.
func (m *merger) refill() (err error) {
	kept := m.heads[:0]
	for _, h := range m.heads {
		if h.row == h.batch.Len {
			h.row = 0
			if h.batch, err = h.next(); err != nil {
				return err
			}
		}
		if h.batch != nil {
			kept = append(kept, h)
		}
	}
	m.heads = kept
	return nil
}

// compareAcross orders a row of one batch and a row of another.
func (o sortOrder) compareAcross(a *vector.Batch, i int, b *vector.Batch, j int) int {
	for k, position := range o.positions {
		order := types.Compare(o.types[k], a.Cols[position].Value(i), b.Cols[position].Value(j))
		if order != 0 && o.descending[k] {
			return -order
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// take adds to the round's rows those up to the end of the batch that ends first.
func (m *merger) take() {
	first, end := 0, m.heads[0].batch
	for i, h := range m.heads {
		if m.order.compareAcross(h.batch, h.batch.Len-1, end, end.Len-1) < 0 {
			first, end = i, h.batch
		}
	}
	part := emptyBatch(len(m.rows.Cols))
	for i, h := range m.heads {
		n := sort.Search(h.batch.Len-h.row, func(k int) bool {
			order := m.order.compareAcross(h.batch, h.row+k, end, end.Len-1)
			return order > 0 || order == 0 && i > first // that run's next batch may have more that tie
		})
		part.View(h.batch, h.row, h.row+n)
		m.rows.AppendBatch(part, nil)
		h.row += n
	}
}

func (m *merger) next() (*vector.Batch, error) {
	if len(m.left) == 0 {
		if err := m.refill(); err != nil || len(m.heads) == 0 {
			return nil, err
		}
		m.rows.Clear()
		m.take()
		m.left = m.order.sort(m.rows)
	}
	n := min(len(m.left), vector.BatchRows)
	m.out.Gather(m.rows, m.left[:n])
	m.left = m.left[n:]
	return m.out, nil
}
