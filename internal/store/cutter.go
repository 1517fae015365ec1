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
	bytes  int // of fill's values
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

// fewValues is the size of a partition that is not worth a goroutine.
const fewValues = 4096

// partitionBytes is the size of values at which a partition of very wide rows is cut short.
var partitionBytes = func(rows int) int { return int(min(max(4096*int64(rows), 256<<20), 1<<30)) }

// crowdedBytes is the size of a partition that is too large to be encoded while the next is filled.
const crowdedBytes = 96 << 20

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

func valueBytes(b *vector.Batch) (n int) {
	for _, v := range b.Cols {
		n += 8 * b.Len
		for i := 0; v.Form >= vector.Strs && i < b.Len; i++ {
			n += len(v.Str(i))
		}
	}
	return n
}

// add copies a batch.
func (c *cutter) add(b *vector.Batch) error {
	for from, limit := 0, partitionBytes(c.rows); from < b.Len; from += c.view.Len {
		c.view.View(b, from, min(b.Len, from+c.rows-c.fill.Len))
		size := valueBytes(c.view)
		for size > limit-c.bytes && c.view.Len > 1 {
			c.view.View(b, from, from+c.view.Len/2)
			size = valueBytes(c.view)
		}
		c.fill.AppendBatch(c.view, nil)
		c.bytes += size
		if c.fill.Len == c.rows || c.bytes >= limit {
			if err := c.cut(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *cutter) cut() error {
	w := <-c.idle
	p := new(piece)
	firstID := c.table.counters.takeRows(c.fill.Len)
	encode := func(b *vector.Batch) {
		_ = c.failure(guard(func() error { return c.encode(b, &w.keys, p, firstID) })) // the feeder asks for it
		b.Clear()
		c.idle <- w
	}
	if c.fill.Len*len(c.fill.Cols) < fewValues || c.bytes > crowdedBytes {
		encode(c.fill)
	} else {
		w.batch, c.fill = c.fill, w.batch
		if c.fill == nil {
			c.fill = vector.NewBatch(c.table.typesOf(c.table.all))
		}
		c.busy.Go(func() { encode(w.batch) })
	}
	c.bytes, c.pieces = 0, append(c.pieces, p)
	return c.failure(nil)
}

func (c *cutter) encode(b *vector.Batch, keys *sorted.Batch, p *piece, firstID RowID) error {
	t := c.table
	if !c.final {
		p.part = partitions.Draft(t.fields, b.Cols, nil, firstID)
		return c.files.putAll(p.part.Blocks)
	}
	for i := range t.indexes {
		run, err := c.index(b, keys, &t.indexes[i], firstID)
		if err != nil {
			return err
		}
		p.runs = append(p.runs, run)
	}
	p.part = partitions.Build(t.fields, b.Cols, nil, firstID)
	return c.files.putAll(p.part.Blocks)
}

func (c *cutter) index(b *vector.Batch, keys *sorted.Batch, ix *index, firstID RowID) (*sorted.Run, error) {
	columns := ix.pick(b.Cols)
	hooks := buildHooks(c.table, ix, c.keys, func(id RowID) ([]types.Value, error) {
		return rowAt(b, int(id-firstID)), nil
	})
	appendKey := func(key []byte, row int) []byte { return ix.appendKeyAt(key, columns, row) }
	if rises(columns[0]) {
		return sorted.Rising(b.Len, appendKey, firstID, hooks.Store)
	}
	var key []byte
	keys.Grow(b.Len)
	for row := range b.Len {
		key = appendKey(key[:0], row)
		keys.Add(key, firstID+RowID(row))
	}
	return keys.Run(hooks)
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
