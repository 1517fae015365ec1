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

// partitionBuilder turns a stream of rows into full partitions with new row ids, and encodes them on other
// goroutines. One goroutine at a time feeds it.
type partitionBuilder struct {
	table               *Table
	rows                int  // in a full partition
	final               bool // the partitions are not drafts that will be sorted and built again
	dataPacks, keyPacks *packWriter

	pending *vector.Batch
	bytes   int // of fill's values
	view    *vector.Batch
	built   []*builtPartition
	idle    chan *workspace // holds one token for each goroutine that may encode
	busy    sync.WaitGroup

	mu  sync.Mutex
	err error
}

// builtPartition is a partition, and its keys for each index.
type builtPartition struct {
	part *partitions.Partition
	runs []*sorted.Run
}

type workspace struct {
	batch *vector.Batch
	keys  sorted.Batch
}

// minParallelValues is the size of a partition that is not worth a goroutine.
const minParallelValues = 4096

// partitionBytes is the size of values at which a partition of very wide rows is cut short.
var partitionBytes = func(rows int) int { return int(min(max(4096*int64(rows), 256<<20), 1<<30)) }

// maxParallelBytes is the size of a partition that is too large to be encoded while the next is filled.
const maxParallelBytes = 96 << 20

func (s *Store) newPartitionBuilder(t *Table, final bool) *partitionBuilder {
	c := &partitionBuilder{
		table: t, rows: s.opts.PartitionRows, final: final, dataPacks: s.newPackWriter(t), keyPacks: s.newPackWriter(t),
		pending: vector.NewBatch(t.typesOf(t.all)), view: vector.NewBatch(t.typesOf(t.all)),
		idle: make(chan *workspace, runtime.GOMAXPROCS(0)),
	}
	for range cap(c.idle) {
		c.idle <- new(workspace)
	}
	return c
}

// failure keeps the first error that it is given, and returns it.
func (c *partitionBuilder) failure(err error) error {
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
func (c *partitionBuilder) add(b *vector.Batch) error {
	for from, limit := 0, partitionBytes(c.rows); from < b.Len; from += c.view.Len {
		c.view.View(b, from, min(b.Len, from+c.rows-c.pending.Len))
		size := valueBytes(c.view)
		for size > limit-c.bytes && c.view.Len > 1 {
			c.view.View(b, from, from+c.view.Len/2)
			size = valueBytes(c.view)
		}
		c.pending.AppendBatch(c.view, nil)
		c.bytes += size
		if c.pending.Len == c.rows || c.bytes >= limit {
			if err := c.endPartition(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *partitionBuilder) endPartition() error {
	w := <-c.idle
	p := new(builtPartition)
	firstID := c.table.counters.allocateRowIDs(c.pending.Len)
	encode := func(b *vector.Batch) {
		_ = c.failure(catchPanic(func() error { return c.encode(b, &w.keys, p, firstID) })) // the caller of add gets it
		b.Clear()
		c.idle <- w
	}
	if c.pending.Len*len(c.pending.Cols) < minParallelValues || c.bytes > maxParallelBytes {
		encode(c.pending)
	} else {
		w.batch, c.pending = c.pending, w.batch
		if c.pending == nil {
			c.pending = vector.NewBatch(c.table.typesOf(c.table.all))
		}
		c.busy.Go(func() { encode(w.batch) })
	}
	c.bytes = 0
	c.built = append(c.built, p)
	return c.failure(nil)
}

func (c *partitionBuilder) encode(b *vector.Batch, keys *sorted.Batch, p *builtPartition, firstID RowID) error {
	t := c.table
	if !c.final {
		p.part = partitions.Draft(t.fields, b.Cols, nil, firstID)
		return c.dataPacks.putAll(p.part.Blocks)
	}
	for i := range t.indexes {
		run, err := c.index(b, keys, &t.indexes[i], firstID)
		if err != nil {
			return err
		}
		p.runs = append(p.runs, run)
	}
	p.part = partitions.Build(t.fields, b.Cols, nil, firstID)
	return c.dataPacks.putAll(p.part.Blocks)
}

func (c *partitionBuilder) index(b *vector.Batch, keys *sorted.Batch, ix *index, firstID RowID) (*sorted.Run, error) {
	columns := ix.pick(b.Cols)
	hooks := buildHooks(c.table, ix, c.keyPacks, func(id RowID) ([]types.Value, error) {
		return rowAt(b, int(id-firstID)), nil
	})
	appendKey := func(key []byte, row int) []byte { return ix.appendKeyAt(key, columns, row) }
	if isStrictlyAscending(columns[0]) {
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

// isStrictlyAscending reports whether v holds integers that are each greater than the last.
func isStrictlyAscending(v *vector.Vector) bool {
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

// finish builds the last partition, and returns them all.
func (c *partitionBuilder) finish() ([]*partitions.Partition, error) {
	if c.pending.Len > 0 {
		_ = c.endPartition() // its failure is kept
	}
	c.busy.Wait()
	parts := make([]*partitions.Partition, len(c.built))
	for i, p := range c.built {
		parts[i] = p.part
	}
	return parts, c.failure(nil)
}

// discard removes the files that were written.
func (c *partitionBuilder) discard() {
	c.busy.Wait()
	c.dataPacks.discard()
	c.keyPacks.discard()
}
