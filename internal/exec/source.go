package exec

import (
	"github.com/firndb/firn/internal/vector"
)

// source is an opened operator's rows. Each morsel is read at most once, and they are taken in ascending order.
type source struct {
	morsels int
	rows    int64 // roughly how many rows it takes to produce them all
	reader  func(*worker) reader
	isSlow  bool // even a single morsel is worth reading ahead of a stream's caller
}

// reader reads morsels for one worker.
type reader interface {
	start(morsel int) error
	// next returns the morsel's next rows, at least one and at most vector.BatchRows, or nil at its end.
	next() (*vector.Batch, error)
}

// morselRows is the largest morsel of rows that are already in memory.
const morselRows = 16 * vector.BatchRows

// morselBatches returns how many batches make a morsel of so many rows in memory: few enough for workers to share them.
func morselBatches(rows int64) int {
	const most = morselRows / vector.BatchRows
	if rows < morselRows/2 {
		return most
	}
	return int(min(rows/(8*vector.BatchRows), most))
}

// rangeSource is n rows that a function can make any run of.
func rangeSource(n int64, maker func() func(from, to int64) *vector.Batch) source {
	size := int64(morselBatches(n)) * vector.BatchRows
	return source{morsels: int((n + size - 1) / size), rows: n, reader: func(*worker) reader {
		return &rangeReader{rows: n, size: size, make: maker()}
	}}
}

type rangeReader struct {
	rows, size, at, end int64
	make                func(from, to int64) *vector.Batch
}

func (r *rangeReader) start(morsel int) error {
	r.at = int64(morsel) * r.size
	r.end = min(r.at+r.size, r.rows)
	return nil
}

func (r *rangeReader) next() (*vector.Batch, error) {
	if r.at == r.end {
		return nil, nil
	}
	from := r.at
	r.at = min(from+vector.BatchRows, r.end)
	return r.make(from, r.at), nil
}

// blank returns a batch of that many columns, for Gather or View to fill.
func emptyBatch(columns int) *vector.Batch {
	vectors := make([]vector.Vector, columns)
	b := &vector.Batch{Cols: make([]*vector.Vector, columns)}
	for i := range vectors {
		b.Cols[i] = &vectors[i]
	}
	return b
}

// batchSource is the rows of a batch of any length.
func batchSource(rows *vector.Batch) source {
	return rangeSource(int64(rows.Len), func() func(from, to int64) *vector.Batch {
		if rows.Len <= vector.BatchRows {
			return func(_, _ int64) *vector.Batch { return rows }
		}
		view := emptyBatch(len(rows.Cols))
		return func(from, to int64) *vector.Batch {
			view.View(rows, int(from), int(to))
			return view
		}
	})
}

// gatheredSource is the rows of a batch at some positions.
func gatheredSource(rows *vector.Batch, order []int32) source {
	return rangeSource(int64(len(order)), func() func(from, to int64) *vector.Batch {
		out := emptyBatch(len(rows.Cols))
		return func(from, to int64) *vector.Batch {
			out.Gather(rows, order[from:to])
			return out
		}
	})
}

// columnsOf returns some of a batch's columns.
func columnsOf(b *vector.Batch, positions []int) *vector.Batch {
	return &vector.Batch{Cols: pick(nil, b.Cols, positions), Len: b.Len}
}

// transform makes a batch from another, or returns nil if no row is left. It belongs to one worker.
type transform func(*vector.Batch) (*vector.Batch, error)

// mapped applies a transform, made for each worker, to src's batches.
func mapped(src source, maker func() transform) source {
	inner := src.reader
	src.reader = func(w *worker) reader { return &mapper{inner(w), w, maker()} }
	return src
}

type mapper struct {
	reader
	w     *worker
	apply transform
}

func (m *mapper) next() (*vector.Batch, error) {
	for {
		b, err := m.reader.next()
		if b == nil || err != nil {
			return nil, err
		}
		if b, err = m.apply(b); b != nil || err != nil {
			return b, err
		}
		if err := m.w.interrupted(); err != nil {
			return nil, err
		}
	}
}

// concatenated is the rows of each source in turn.
func concatenated(parts ...source) source {
	if len(parts) == 1 {
		return parts[0]
	}
	var all source
	for _, part := range parts {
		all.morsels += part.morsels
		all.rows += part.rows
	}
	all.reader = func(w *worker) reader { return &concatenator{parts: parts, w: w} }
	return all
}

type concatenator struct {
	reader
	parts []source // from the one being read
	first int      // its first morsel
	w     *worker
}

func (c *concatenator) start(morsel int) error {
	for morsel-c.first >= c.parts[0].morsels {
		c.first += c.parts[0].morsels
		c.parts = c.parts[1:]
		c.reader = nil
	}
	if c.reader == nil {
		c.reader = c.parts[0].reader(c.w)
	}
	return c.reader.start(morsel - c.first)
}
