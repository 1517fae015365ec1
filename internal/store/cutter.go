package store

import (
	"runtime"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// cutter cuts a stream of rows into full partitions with new row ids, and encodes them on other goroutines.
// One goroutine at a time feeds it.
type cutter struct {
	table       *Table
	rows        int  // in a full partition
	final       bool // the rows will not be cut again
	files, keys *filer

	fill   *vector.Batch
	bytes  int // of fill's strings
	view   *vector.Batch
	pieces []*piece
	idle   chan *workspace // holds one token for each goroutine that may encode
	busy   sync.WaitGroup

	mu  sync.Mutex
	err error
}

// piece is a partition, and its keys for each index.
type piece struct {
	part *partitions.Partition
	runs []*sorted.Run
}

type workspace struct {
	batch *vector.Batch
	keys  sorted.Batch
}

const (
	// maxPartitionBytes cuts a partition of very long strings short.
	maxPartitionBytes = 1 << 30
	// fewValues is the size of a partition that is not worth a goroutine.
	fewValues = 4096
)

func (s *Store) newCutter(t *Table, final bool) *cutter {
	c := &cutter{
		table: t, rows: s.opts.PartitionRows, final: final, files: s.newFiler(t), keys: s.newFiler(t),
		fill: vector.NewBatch(t.typesOf(t.all)), view: vector.NewBatch(t.typesOf(t.all)),
		idle: make(chan *workspace, runtime.GOMAXPROCS(0)),
	}
	for range cap(c.idle) {
		c.idle <- new(workspace)
	}
	return c
}

func (c *cutter) failure(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = err
	}
	return c.err
}

func stringBytes(b *vector.Batch) (n int) {
	for _, v := range b.Cols {
		for i := 0; v.Form >= vector.Strs && i < b.Len; i++ {
			n += len(v.Str(i))
		}
	}
	return n
}

// add copies a batch.
func (c *cutter) add(b *vector.Batch) error {
	for from := 0; from < b.Len; from += c.view.Len {
		c.view.View(b, from, min(b.Len, from+c.rows-c.fill.Len))
		size := stringBytes(c.view)
		for size > maxPartitionBytes && c.view.Len > 1 {
			c.view.View(b, from, from+c.view.Len/2)
			size = stringBytes(c.view)
		}
		c.fill.AppendBatch(c.view, nil)
		if c.bytes += size; c.fill.Len == c.rows || c.bytes >= maxPartitionBytes {
			if err := c.cut(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *cutter) cut() error {
	w, p, firstID := <-c.idle, new(piece), c.table.counters.takeRows(c.fill.Len)
	w.batch, c.fill, c.bytes, c.pieces = c.fill, w.batch, 0, append(c.pieces, p)
	if c.fill == nil {
		c.fill = vector.NewBatch(c.table.typesOf(c.table.all))
	}
	work := func() {
		_ = c.failure(guard(func() error { return c.encode(w, p, firstID) })) // the feeder asks for it
		w.batch.Clear()
		c.idle <- w
	}
	if w.batch.Len*len(w.batch.Cols) < fewValues {
		work()
	} else {
		c.busy.Go(work)
	}
	return c.failure(nil)
}

func (c *cutter) encode(w *workspace, p *piece, firstID RowID) error {
	t, b := c.table, w.batch
	if !c.final {
		p.part = partitions.Draft(t.fields, b.Cols, nil, firstID)
		return c.files.putAll(p.part.Blocks)
	}
	for i := range t.indexes {
		run, err := c.index(w, &t.indexes[i], firstID)
		if err != nil {
			return err
		}
		p.runs = append(p.runs, run)
	}
	p.part = partitions.Build(t.fields, b.Cols, nil, firstID)
	return c.files.putAll(p.part.Blocks)
}

func (c *cutter) index(w *workspace, ix *index, firstID RowID) (*sorted.Run, error) {
	b := w.batch
	columns := ix.pick(b.Cols)
	hooks := buildHooks(c.table, ix, c.keys, func(id RowID) ([]types.Value, error) { return rowAt(b, int(id-firstID)), nil })
	appendKey := func(key []byte, row int) []byte { return ix.appendKeyAt(key, columns, row) }
	if rises(columns[0]) {
		return sorted.Rising(b.Len, appendKey, firstID, hooks.Store)
	}
	var key []byte
	w.keys.Grow(b.Len)
	for row := range b.Len {
		key = appendKey(key[:0], row)
		w.keys.Add(key, firstID+RowID(row))
	}
	return w.keys.Run(hooks)
}

// rises reports whether v holds integers that are each greater than the last.
func rises(v *vector.Vector) bool {
	if v.Form != vector.Ints || slices.Contains(v.Nulls, true) {
		return false
	}
	for i, n := range v.Ints[1:] {
		if n <= v.Ints[i] {
			return false
		}
	}
	return true
}

func rowAt(b *vector.Batch, i int) []types.Value {
	row := make([]types.Value, len(b.Cols))
	for col, v := range b.Cols {
		row[col] = v.Value(i)
	}
	return row
}

// finish cuts the last partition, and returns them all.
func (c *cutter) finish() ([]*partitions.Partition, error) {
	if c.fill.Len > 0 {
		_ = c.cut() // its failure is kept
	}
	c.busy.Wait()
	parts := make([]*partitions.Partition, len(c.pieces))
	for i, p := range c.pieces {
		parts[i] = p.part
	}
	return parts, c.failure(nil)
}

// discard removes the files that were written.
func (c *cutter) discard() {
	c.busy.Wait()
	c.files.discard()
	c.keys.discard()
}
