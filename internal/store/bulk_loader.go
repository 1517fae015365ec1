package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// Loader writes many rows straight into partitions. Batches have all of the table's columns, converted and checked
// already, and are copied.
//
// Feed it either by Append, or by Add and Done from many goroutines. Then call Finish or Abort; until then the
// transaction must not end.
type Loader struct {
	w      *Writer
	hasIDs bool

	mu      sync.Mutex
	turn    sync.Cond // head has moved, or err is set
	builder *partitionBuilder
	head    int                  // the part whose rows go to the builder
	waiting map[int]*pendingPart // later parts
	held    int                  // bytes in waiting
	spare   []*vector.Batch
	err     error
}

// pendingPart is the rows of a part that came before its turn.
type pendingPart struct {
	batches []*vector.Batch
	bytes   int
	done    bool
}

const (
	// maxPendingBytes is how many bytes of later parts are held before their writers are made to wait.
	maxPendingBytes = 32 << 20
	// A load of less than both of these, and of less than a partition, goes to the buffer like any small write.
	smallLoadRows  = 1024
	smallLoadBytes = 1 << 20
)

var errLoadEnded = errors.New("the bulk load has ended")

// Load starts a bulk load.
func (w *Writer) Load() (*Loader, error) { return w.load(false) }

// load starts a bulk load whose batches may end with a column of the ids that the rows are to keep.
func (w *Writer) load(hasIDs bool) (*Loader, error) {
	if err := w.writable(); err != nil {
		return nil, err
	}
	w.tx.share()
	// The rows of a clustered table are partitioned twice: as they come, and then in order.
	builder := w.tx.store.newPartitionBuilder(w.table, !w.table.clustered(), hasIDs)
	l := &Loader{w: w, hasIDs: hasIDs, builder: builder, waiting: map[int]*pendingPart{}}
	l.turn.L = &l.mu
	return l, nil
}

// Append adds rows after all earlier ones.
func (l *Loader) Append(b *vector.Batch) error { return l.Add(0, b) }

func (l *Loader) check(b *vector.Batch) error {
	fields := l.w.table.fields
	if len(b.Cols) != len(fields) && !l.hasIDs {
		return fmt.Errorf("a batch of %d columns for a table of %d", len(b.Cols), len(fields))
	}
	for i, v := range b.Cols[:len(fields)] {
		if err := l.w.table.checkVector(i, v, b.Len); err != nil {
			return err
		}
	}
	return l.w.ctx.Err()
}

// fail keeps the first error, and returns it. The caller holds mu.
func (l *Loader) fail(err error) error {
	if l.err == nil && err != nil {
		l.err = err
		l.turn.Broadcast()
	}
	return l.err
}

// Add adds rows to a part. Parts are numbered from 0 in the order of their rows, and must be started in that order,
// because Add may wait until the earlier ones are done.
func (l *Loader) Add(part int, b *vector.Batch) error {
	err := l.check(b)
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.fail(err) == nil && part != l.head && l.held > min(maxPendingBytes, 2*l.w.tx.store.opts.PartitionBytes) {
		l.turn.Wait()
	}
	switch {
	case l.err != nil:
		return l.err
	case part < l.head:
		return l.fail(fmt.Errorf("part %d of the bulk load is already done", part))
	case part == l.head:
		return l.fail(l.builder.add(b))
	}
	var copied *vector.Batch
	if n := len(l.spare); n > 0 {
		copied, l.spare = l.spare[n-1], l.spare[:n-1]
	} else {
		copied = vector.NewBatch(l.w.table.typesOf(l.w.table.all))
	}
	copied.AppendBatch(b, nil)
	a, size := l.pendingPart(part), copied.Size()
	a.batches = append(a.batches, copied)
	a.bytes += size
	l.held += size
	return nil
}

func (l *Loader) pendingPart(part int) *pendingPart {
	if l.waiting[part] == nil {
		l.waiting[part] = new(pendingPart)
	}
	return l.waiting[part]
}

// Done ends a part, which may have no rows.
func (l *Loader) Done(part int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.turn.Broadcast()
	if part >= l.head {
		l.pendingPart(part).done = true
	}
	for a := l.waiting[l.head]; a != nil && l.err == nil; a = l.waiting[l.head] {
		for _, b := range a.batches {
			if err := l.fail(l.builder.add(b)); err != nil {
				return err
			}
			b.Clear()
		}
		l.spare = append(l.spare, a.batches...)
		l.held -= a.bytes
		delete(l.waiting, l.head)
		if !a.done {
			break
		}
		l.head++
	}
	return l.err
}

// Abort drops the rows, unless Finish has succeeded, and makes every call that is waiting return.
func (l *Loader) Abort() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.fail(errLoadEnded) // an earlier error serves as well
	if l.builder != nil {
		l.builder.discard()
	}
	l.builder = nil
	l.waiting = map[int]*pendingPart{}
	l.spare = nil
}

// Finish adds the rows to the transaction, all or none, and returns how many there are.
func (l *Loader) Finish() (rows int64, err error) {
	defer l.Abort()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return 0, l.err
	}
	if len(l.waiting) > 0 {
		return 0, fmt.Errorf("part %d of the bulk load is not done", l.head)
	}
	if c := l.builder; len(c.built) == 0 && !l.hasIDs && c.pending.Len < smallLoadRows && c.bytes < smallLoadBytes {
		return l.insertAll(c.pending)
	}
	parts, err := l.builder.finish()
	if err == nil && l.w.table.clustered() {
		parts, err = l.rebuildClustered(parts)
	}
	if err != nil {
		return 0, err
	}
	result := &load{parts: parts, inBulk: true}
	for _, p := range parts {
		result.added += int64(p.Rows())
	}
	keys, err := l.admit(result)
	if err != nil {
		if c := l.w.claim; c != nil {
			c.retract(&l.w.set.changes)
		}
		return 0, err
	}
	l.w.tx.packWriters = append(l.w.tx.packWriters, l.builder.dataPacks, l.builder.keyPacks)
	l.builder = nil
	l.w.addLoad(result)
	l.w.set.added += result.added
	return result.added, l.w.hideStaleRows(keys)
}

// admit does all that can keep a load from joining the transaction. It returns the load's own keys.
func (l *Loader) admit(result *load) ([]*sorted.Run, error) {
	if err := l.w.claimLoad(result); err != nil {
		return nil, err
	}
	keys, err := l.index(result)
	if err == nil {
		err = l.builder.keyPacks.finishIfStarted()
	}
	for i := 0; i < len(keys) && err == nil; i++ {
		result.runs = append(result.runs, sorted.Runs(nil).With(keys[i]))
		err = l.builder.dataPacks.putAll(result.runs[i].Blocks)
	}
	if err != nil {
		return nil, err
	}
	return keys, l.w.saveLoad(result, l.builder.dataPacks)
}

func (l *Loader) insertAll(b *vector.Batch) (int64, error) {
	var order sorted.Batch
	cluster := &l.w.table.cluster
	columns := cluster.pick(b.Cols)
	for i := range b.Len {
		order.Add(cluster.appendKeyAt(nil, columns, i), int64(i))
	}
	rows, err := order.Values(l.w.ctx)
	if err != nil {
		return 0, err
	}
	start := l.w.tx.Savepoint()
	defer l.w.tx.Release(start)
	for _, i := range rows {
		if _, err := l.w.Insert(rowAt(b, int(i))); err != nil {
			l.w.tx.RollbackTo(start)
			return 0, err
		}
	}
	return int64(b.Len), nil
}

// standaloneLayout returns a layout of just some partitions.
func standaloneLayout(t *Table, parts []*partitions.Partition) (*layout, error) {
	return applyLoads([]*load{{parts: parts}}, newLayout(t.schema), t)
}

// rebuildClustered replaces the builder with one that has been fed the same rows in the order of the cluster key.
func (l *Loader) rebuildClustered(parts []*partitions.Partition) ([]*partitions.Partition, error) {
	t, first := l.w.table, l.builder
	defer first.discard()
	l.builder = l.w.tx.store.newPartitionBuilder(t, true, l.hasIDs)
	unordered := &layout{schema: t.schema, parts: list[*partitions.Partition]{items: parts}}
	add := func(b *vector.Batch) error {
		return l.builder.add(&vector.Batch{Cols: b.Cols[:len(l.builder.view.Cols)], Len: b.Len})
	}
	if err := l.w.tx.store.reorder(l.w.ctx, unordered, unordered.all(), first.keyPacks, add); err != nil {
		return nil, err
	}
	return l.builder.finish()
}

// index returns a load's run for each index, and checks its unique keys.
func (l *Loader) index(result *load) ([]*sorted.Run, error) {
	w, t := l.w, l.w.table
	loaded := sync.OnceValues(func() (*layout, error) { return standaloneLayout(t, result.parts) })
	rowOf := func(id RowID) ([]types.Value, error) {
		rows, err := loaded()
		if err != nil {
			return nil, err
		}
		return (&reader{layout: rows}).row(id)
	}
	keys := make([]*sorted.Run, len(t.indexes))
	errs := make([]error, len(t.indexes))
	var merging sync.WaitGroup
	for i := range t.indexes {
		runs := make(sorted.Runs, len(l.builder.built))
		for k, p := range l.builder.built {
			runs[k], p.runs[i] = p.runs[i], nil
		}
		merge := func() (err error) {
			keys[i], err = mergeAll(w.ctx, runs, buildHooks(t, &t.indexes[i], l.builder.keyPacks, rowOf))
			return err
		}
		if runs.Len() < minParallelValues {
			errs[i] = merge()
		} else {
			merging.Go(func() { errs[i] = catchPanic(merge) })
		}
	}
	merging.Wait()
	if err := cmp.Or(errs...); err != nil || len(result.parts) == 0 {
		return keys, err
	}
	if !slices.ContainsFunc(t.indexes, func(ix index) bool { return ix.Unique }) {
		return keys, nil
	}
	if err := w.lockAllKeys(Block); err != nil {
		return nil, err
	}
	defer w.tx.store.pin().release()
	r, _, err := w.view()
	for i := 0; i < len(t.indexes) && err == nil; i++ {
		if t.indexes[i].Unique {
			err = checkNewKeys(w.ctx, &r, t, i, keys[i], rowOf)
		}
	}
	return keys, err
}
