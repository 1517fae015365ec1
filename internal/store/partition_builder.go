package store

import (
	"runtime"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// partitionBuilder turns a stream of rows into full partitions with new row ids, and encodes them on other
// goroutines. One goroutine at a time feeds it.
type partitionBuilder struct {
	table               *Table
	rows, maxBytes      int  // in a full partition
	hasIDs              bool // a last column has the ids that the rows are to keep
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

// bytesPerEncoder makes a store with little memory, and so small partitions, also encode few of them at once.
const bytesPerEncoder = 4 << 20

func (pb *partitionBuilder) newBatch() *vector.Batch {
	columns := pb.table.all
	if pb.hasIDs {
		columns = append(slices.Clip(columns), plan.RowID)
	}
	return vector.NewBatch(pb.table.typesOf(columns))
}

func (s *Store) newPartitionBuilder(t *Table, final, hasIDs bool) *partitionBuilder {
	c := &partitionBuilder{
		table: t, rows: s.opts.PartitionRows, maxBytes: s.partitionBytes(), final: final, hasIDs: hasIDs,
		dataPacks: s.newPackWriter(t), keyPacks: s.newPackWriter(t),
		idle: make(chan *workspace, min(runtime.GOMAXPROCS(0), max(s.opts.PartitionBytes/bytesPerEncoder, 1))),
	}
	c.pending, c.view = c.newBatch(), c.newBatch()
	for range cap(c.idle) {
		c.idle <- new(workspace)
	}
	return c
}

// failure keeps the first error that it is given, and returns it.
func (pb *partitionBuilder) failure(err error) error {
	pb.mu.Lock()
	defer pb.mu.Unlock()
	if pb.err == nil {
		pb.err = err
	}
	return pb.err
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
func (pb *partitionBuilder) add(b *vector.Batch) error {
	for from, limit := 0, pb.maxBytes; from < b.Len; from += pb.view.Len {
		pb.view.View(b, from, min(b.Len, from+pb.rows-pb.pending.Len))
		size := valueBytes(pb.view)
		for size > limit-pb.bytes && pb.view.Len > 1 {
			pb.view.View(b, from, from+pb.view.Len/2)
			size = valueBytes(pb.view)
		}
		pb.pending.AppendBatch(pb.view, nil)
		pb.bytes += size
		if pb.pending.Len == pb.rows || pb.bytes >= limit {
			if err := pb.endPartition(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (pb *partitionBuilder) endPartition() error {
	w := <-pb.idle
	p := new(builtPartition)
	var firstID RowID
	if !pb.hasIDs {
		firstID = pb.table.counters.allocateRowIDs(pb.pending.Len)
	}
	encode := func(b *vector.Batch) {
		err := catchPanic(func() error { return pb.encode(b, &w.keys, p, firstID) })
		_ = pb.failure(err) // the caller of add gets it
		b.Clear()
		pb.idle <- w
	}
	if pb.pending.Len*len(pb.pending.Cols) < minParallelValues || pb.bytes > 2*MaxPartitionBytes {
		encode(pb.pending)
	} else {
		w.batch, pb.pending = pb.pending, w.batch
		if pb.pending == nil {
			pb.pending = pb.newBatch()
		}
		pb.busy.Go(func() { encode(w.batch) })
	}
	pb.bytes = 0
	pb.built = append(pb.built, p)
	return pb.failure(nil)
}

func (pb *partitionBuilder) encode(b *vector.Batch, keys *sorted.Batch, p *builtPartition, firstID RowID) error {
	t := pb.table
	var ids *vector.Vector
	if pb.hasIDs {
		ids = b.Cols[len(t.fields)]
	}
	if !pb.final {
		p.part = partitions.Draft(t.fields, b.Cols, ids, firstID)
		return pb.dataPacks.putAll(p.part.Blocks)
	}
	for i := range t.indexes {
		run, err := pb.index(b, keys, &t.indexes[i], firstID)
		if err != nil {
			return err
		}
		p.runs = append(p.runs, run)
	}
	p.part = partitions.Build(t.fields, b.Cols, ids, firstID)
	return pb.dataPacks.putAll(p.part.Blocks)
}

func (pb *partitionBuilder) index(b *vector.Batch, keys *sorted.Batch, ix *index, firstID RowID) (*sorted.Run, error) {
	columns := ix.pick(b.Cols)
	idOf := func(row int) RowID { return firstID + RowID(row) }
	rowOf := func(id RowID) int { return int(id - firstID) }
	if pb.hasIDs {
		ids := b.Cols[len(b.Cols)-1].Ints
		idOf = func(row int) RowID { return ids[row] }
		rowOf = func(id RowID) int { return slices.Index(ids, id) }
	}
	hooks := buildHooks(pb.table, ix, pb.keyPacks, func(id RowID) ([]types.Value, error) {
		return rowAt(b, rowOf(id)), nil
	})
	appendKey := func(key []byte, row int) []byte { return ix.appendKeyAt(key, columns, row) }
	if !pb.hasIDs && isStrictlyAscending(columns[0]) {
		return sorted.Rising(b.Len, appendKey, firstID, hooks.Store)
	}
	var key []byte
	keys.Grow(b.Len)
	for row := range b.Len {
		key = appendKey(key[:0], row)
		keys.Add(key, idOf(row))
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
func (pb *partitionBuilder) finish() ([]*partitions.Partition, error) {
	if pb.pending.Len > 0 {
		_ = pb.endPartition() // its failure is kept
	}
	pb.busy.Wait()
	parts := make([]*partitions.Partition, len(pb.built))
	for i, p := range pb.built {
		parts[i] = p.part
	}
	return parts, pb.failure(nil)
}

// discard removes the files that were written.
func (pb *partitionBuilder) discard() {
	pb.busy.Wait()
	pb.dataPacks.discard()
	pb.keyPacks.discard()
}
