package exec

import (
	"math"
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// partitionLimiter is one worker's part in dropping the rows that enough others of their partition come before. It
// keeps the best first keys of each partition, and spools a row if it is not beyond those so far. A last column then
// holds the row's key, and one before that its worker and partition, so that it can be tested again at the end.
type partitionLimiter struct {
	*window
	*spoolWriter
	number  int64
	keys    *keyReader
	best    []int64 // Keeps for each partition, the worst first
	memory  *account
	charged int
	full    bool // there is no room for more partitions

	picked          []*vector.Vector
	places, ordinal vector.Vector
	sel             []int32
}

// collectFirstRows is collect for a window that Keeps only the first rows of each partition. It may give more.
func (w *window) collectFirstRows() (*spool, error) {
	f, c, columns := w.f, w.f.counter(w.Window), expr.Types(w.values)
	kept := f.newSpool(columns, c)
	kept.loads = true
	defer f.release(f.mark())
	all, memory := f.newSpool(append(slices.Clip(columns), types.BigInt, types.BigInt), c), f.newAccount()
	src, err := f.openValues(c, w.Input, w.values)
	if err != nil {
		return nil, err
	}
	workers := int64(0)
	limiters, err := drain(f, src, drainPlan{workers: f.workersFor(src), counter: c}, func() *partitionLimiter {
		workers++
		keys := newKeyTable(w.order.types[:len(w.Partition)]).reader()
		return &partitionLimiter{window: w, spoolWriter: all.writer(), number: workers - 1, keys: keys, memory: memory}
	})
	if err != nil {
		return nil, err
	}
	all.sortChunks(0)
	return kept, kept.fill(mapped(all.all(), func() transform {
		return selecting(&firstRows{limiters: limiters}, len(columns))
	}))
}

func (l *partitionLimiter) add(b *vector.Batch, morsel int) error {
	partitions := l.partitionsOf(b)
	l.setOrdinals(b)
	l.places.Reset(vector.Ints, b.Len)
	l.sel = vector.Resize(l.sel, b.Len)
	n, keeps := 0, l.Keeps
	for row, id := range partitions {
		l.places.Ints[row] = int64(id)<<32 | l.number
		if id >= 0 {
			best, key := l.best[int(id)*keeps:][:keeps], l.ordinal.Ints[row]
			if key > best[0] {
				continue
			}
			at := 0
			for ; at+1 < keeps && key < best[at+1]; at++ {
				best[at] = best[at+1]
			}
			best[at] = key
		}
		l.sel[n] = int32(row)
		n++
	}
	l.picked = append(append(l.picked[:0], b.Cols...), &l.places, &l.ordinal)
	if n == b.Len {
		return l.addRows(&vector.Batch{Cols: l.picked, Len: b.Len}, nil, morsel)
	}
	return l.addRows(&vector.Batch{Cols: l.picked, Len: b.Len}, l.sel[:n], morsel)
}

// partitionsOf numbers the rows' partitions, or gives -1 for those that there is no room for.
func (l *partitionLimiter) partitionsOf(b *vector.Batch) []int32 {
	l.picked = pick(l.picked, b.Cols, l.order.positions[:len(l.Partition)])
	if l.full {
		return l.keys.lookup(l.picked, b.Len)
	}
	ids, _ := l.keys.assign(l.picked, b.Len)
	had := len(l.best)
	l.best = vector.Extended(l.best, l.keys.groups*l.Keeps)
	for i := had; i < len(l.best); i++ {
		l.best[i] = math.MaxInt64
	}
	if size := l.keys.size() + 8*cap(l.best); size > l.charged {
		l.full = !l.memory.tryGrow(int64(size - l.charged))
		l.charged = size
	}
	return ids
}

// setOrdinals gives each row a number that is less for no row that comes later in the window's order.
func (l *partitionLimiter) setOrdinals(b *vector.Batch) {
	first := len(l.Partition)
	v := b.Cols[l.order.positions[first]]
	l.ordinal.Reset(vector.Ints, b.Len)
	ordinals := l.ordinal.Ints
	roughOrdinals(ordinals, v, l.order.types[first])
	setWhereNull(ordinals, v, math.MinInt64)
	if l.order.descending[first] {
		for i, n := range ordinals {
			ordinals[i] = ^n
		}
	}
}

func setWhereNull(dst []int64, v *vector.Vector, n int64) {
	for i, null := range v.Nulls {
		if null {
			dst[i] = n
		}
	}
}

// firstRows selects the spooled rows that are not beyond the best keys that their worker has ended with.
type firstRows struct {
	limiters []*partitionLimiter
	out      []int32
}

func (s *firstRows) Select(b *vector.Batch, sel []int32) ([]int32, error) {
	places, ordinals := b.Cols[len(b.Cols)-2].Ints, b.Cols[len(b.Cols)-1].Ints
	s.out = vector.Resize(s.out, len(sel))
	n, keeps := 0, s.limiters[0].Keeps
	for _, row := range sel {
		id, best := int(places[row]>>32), s.limiters[uint32(places[row])].best
		s.out[n] = row
		n += bit(id < 0 || ordinals[row] <= best[id*keeps])
	}
	return s.out[:n], nil
}
