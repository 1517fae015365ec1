package exec

import (
	"hash/maphash"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// fanOut is how many parts rows that do not fit are divided into.
const fanOut = 16

// maxLevels is how often a part may be divided again.
const maxLevels = 6

// scatter divides rows among spools on disk, so that equal keys meet in one.
type scatter struct {
	parts []*spool
	keys  []int
	seed  maphash.Seed
}

func (f *frame) newScatter(columns []types.Type, keys []int, seed maphash.Seed, c *counter) (*scatter, error) {
	s := &scatter{parts: make([]*spool, fanOut), keys: keys, seed: seed}
	for i := range s.parts {
		var err error
		if s.parts[i], err = f.spooled(columns, c); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// scattered divides all of src.
func (f *frame) scattered(
	src source, columns []types.Type, keys []int, seed maphash.Seed, c *counter,
) ([]*spool, error) {
	s, err := f.newScatter(columns, keys, seed, c)
	if err != nil {
		return nil, err
	}
	writers, err := drain(f, src, drainPlan{workers: f.workersFor(src), counter: c}, s.writer)
	for _, w := range writers {
		if err := w.flush(); err != nil {
			return nil, err
		}
	}
	return s.parts, err
}

// scatterWriter adds rows to a scatter for one worker.
type scatterWriter struct {
	*scatter
	writers [fanOut]*spoolWriter
	rows    [fanOut][]int32
	hasher  rowHasher
	picked  []*vector.Vector
}

func (s *scatter) writer() *scatterWriter {
	kinds := make([]types.Type, len(s.keys))
	for i, position := range s.keys {
		kinds[i] = s.parts[0].types[position]
	}
	w := &scatterWriter{scatter: s, hasher: newRowHasher(kinds)}
	for i, part := range s.parts {
		w.writers[i] = part.writer()
	}
	return w
}

func (w *scatterWriter) add(b *vector.Batch, _ int) error { return w.addRows(b, vector.All(b.Len)) }
func (*scatterWriter) endMorsel(int) error                { return nil }

func (w *scatterWriter) addRows(b *vector.Batch, sel []int32) error {
	w.picked = pick(w.picked, b.Cols, w.keys)
	hashes, salt := w.hasher.hash(w.picked, b.Len), maphash.Comparable(w.seed, 0)
	for _, row := range sel {
		part := encoding.Mix(hashes[row]^salt) % fanOut
		w.rows[part] = append(w.rows[part], row)
	}
	for part, rows := range w.rows {
		w.rows[part] = rows[:0]
		if len(rows) > 0 {
			if err := w.writers[part].addRows(b, rows, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *scatterWriter) flush() error {
	for _, writer := range w.writers {
		if err := writer.endMorsel(0); err != nil {
			return err
		}
	}
	return nil
}
