package exec

import (
	"sync"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/vector"
)

// fetchRows is how many rows are fetched by their ids at once. They may be wide, and share no memory.
const fetchRows = 256

// fetcher gives the rows of the ids that a seek has found, as they are asked for.
type fetcher struct {
	s         *scan
	ids       []int64
	positions []int

	mu      sync.Mutex
	touched []int // the partitions that have been counted as read
}

// fetch sets found to the rows of some ids. touched has the partitions that have been read to find them.
func (s *scan) fetch(ids []int64, touched []int) (err error) {
	positions, c := s.positionsOf(s.need), s.f.counter(s.node)
	if len(ids) <= fetchRows {
		rows := reserved(s.need, len(ids))
		touched, err = s.table.Fetch(rows, ids, positions, touched)
		c.scanned.Add(int64(len(distinctNumbers(touched))))
		s.found = batchSource(rows)
		return err
	}
	f := &fetcher{s: s, ids: ids, positions: positions, touched: distinctNumbers(touched)}
	c.scanned.Add(int64(len(f.touched)))
	s.found = source{
		morsels: (len(ids) + morselRows - 1) / morselRows,
		rows:    int64(len(ids)),
		reader:  func(w *worker) reader { return &fetchReader{fetcher: f, w: w, out: reserved(s.need, fetchRows)} },
	}
	return nil
}

// reserved returns an empty batch with room for some rows.
func reserved(columns []*expr.Expr, rows int) *vector.Batch {
	b := emptyBatch(len(columns))
	for i, v := range b.Cols {
		v.Reset(vector.FormOf(columns[i].Type), rows)
	}
	b.Clear()
	return b
}

func (f *fetcher) count(touched []int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := len(f.touched)
	f.touched = distinctNumbers(append(f.touched, touched...))
	f.s.f.counter(f.s.node).scanned.Add(int64(len(f.touched) - before))
}

type fetchReader struct {
	*fetcher
	w     *worker
	left  []int64
	out   *vector.Batch
	parts []int
}

func (r *fetchReader) start(morsel int) error {
	r.left = r.ids[morsel*morselRows : min((morsel+1)*morselRows, len(r.ids))]
	return nil
}

func (r *fetchReader) next() (_ *vector.Batch, err error) {
	if len(r.left) == 0 {
		return nil, nil
	}
	defer r.w.charge(r.s.f.counter(r.s.node), now(), r.w.accounted)
	ids := r.left[:min(len(r.left), fetchRows)]
	r.left = r.left[len(ids):]
	r.out.Clear()
	if r.parts, err = r.s.table.Fetch(r.out, ids, r.positions, r.parts[:0]); err != nil {
		return nil, err
	}
	r.count(r.parts)
	return r.out, nil
}
