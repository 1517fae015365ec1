package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/store/lock"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// Loader writes many rows straight into partitions. Batches have all of the table's columns, converted and checked
// already, and are copied.
//
// Feed it either by Append, or by Add and Done from many goroutines. Then call Finish or Abort; until then the
// transaction must not end.
type Loader struct {
	w *Writer

	mu      sync.Mutex
	turn    sync.Cond // head has moved, or err is set
	cutter  *cutter
	head    int            // the part whose rows go to the cutter
	waiting map[int]*ahead // later parts
	held    int            // bytes in waiting
	spare   []*vector.Batch
	err     error
}

// ahead is the rows of a part that came before its turn.
type ahead struct {
	batches []*vector.Batch
	bytes   int
	done    bool
}

const (
	// maxAhead is how many bytes of later parts are held before their writers are made to wait.
	maxAhead = 32 << 20
	// A load of less than both of these, and of less than a partition, goes to the buffer like any small write.
	smallLoadRows  = 1024
	smallLoadBytes = 1 << 20
)

var errLoadEnded = errors.New("the bulk load has ended")

// Load starts a bulk load.
func (w *Writer) Load() (*Loader, error) {
	if err := w.writable(); err != nil {
		return nil, err
	}
	w.tx.shared = true
	// The rows of a clustered table are cut twice: as they come, and then in order.
	l := &Loader{w: w, cutter: w.tx.store.newCutter(w.table, !w.table.clustered()), waiting: map[int]*ahead{}}
	l.turn.L = &l.mu
	return l, nil
}

// Append adds rows after all earlier ones.
func (l *Loader) Append(b *vector.Batch) error { return l.Add(0, b) }

func (l *Loader) check(b *vector.Batch) error {
	fields := l.w.table.fields
	if len(b.Cols) != len(fields) {
		return fmt.Errorf("a batch of %d columns for a table of %d", len(b.Cols), len(fields))
	}
	for i, v := range b.Cols {
		plain := [...]vector.Form{vector.Ints, vector.Ints, vector.Floats, vector.Strs, vector.Strs}[v.Form]
		if b.Len > 0 && (plain != vector.FormOf(fields[i].Type) || v.Len() != b.Len) {
			return fmt.Errorf("the values for column %s are not %d of %s", l.w.table.columns[i].Name, b.Len,
				fields[i].Type)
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
	for l.fail(err) == nil && part != l.head && l.held > maxAhead {
		l.turn.Wait()
	}
	switch {
	case l.err != nil:
		return l.err
	case part < l.head:
		return l.fail(fmt.Errorf("part %d of the bulk load is already done", part))
	case part == l.head:
		return l.fail(l.cutter.add(b))
	}
	var copied *vector.Batch
	if n := len(l.spare); n > 0 {
		copied, l.spare = l.spare[n-1], l.spare[:n-1]
	} else {
		copied = vector.NewBatch(l.w.table.typesOf(l.w.table.all))
	}
	copied.AppendBatch(b, nil)
	a, size := l.ahead(part), copied.Size()
	a.batches = append(a.batches, copied)
	a.bytes = a.bytes + size
	l.held = l.held + size
	return nil
}

func (l *Loader) ahead(part int) *ahead {
	if l.waiting[part] == nil {
		l.waiting[part] = new(ahead)
	}
	return l.waiting[part]
}

// Done ends a part, which may have no rows.
func (l *Loader) Done(part int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.turn.Broadcast()
	if part >= l.head {
		l.ahead(part).done = true
	}
	for a := l.waiting[l.head]; a != nil && l.err == nil; a = l.waiting[l.head] {
		for _, b := range a.batches {
			if err := l.fail(l.cutter.add(b)); err != nil {
				return err
			}
			b.Clear()
		}
		l.spare = append(l.spare, a.batches...)
		l.held = l.held - a.bytes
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
	if l.cutter != nil {
		l.cutter.discard()
	}
	l.cutter = nil
	l.waiting = map[int]*ahead{}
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
	if c := l.cutter; len(c.pieces) == 0 && c.fill.Len < smallLoadRows && c.bytes < smallLoadBytes {
		return l.insertAll(c.fill)
	}
	parts, err := l.cutter.finish()
	if err == nil && l.w.table.clustered() {
		parts, err = l.recut(parts)
	}
	if err != nil {
		return 0, err
	}
	result := &load{parts: parts}
	if err := l.index(result); err != nil {
		return 0, err
	}
	if err := l.save(result); err != nil {
		return 0, err
	}
	tx, set := l.w.tx, l.w.set
	tx.touch(set)
	tx.filers = append(tx.filers, l.cutter.files, l.cutter.keys)
	l.cutter = nil
	set.loads, set.added = append(slices.Clip(set.loads), result), set.added+result.rows()
	return result.rows(), nil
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

// bare returns a layout of just some partitions.
func bare(t *Table, parts []*partitions.Partition) (*layout, error) {
	return (&load{parts: parts}).over(newLayout(t.schema), t)
}

// recut replaces the cutter with one that has been fed the same rows in the order of the cluster key.
func (l *Loader) recut(parts []*partitions.Partition) ([]*partitions.Partition, error) {
	t, first := l.w.table, l.cutter
	defer first.discard()
	l.cutter = l.w.tx.store.newCutter(t, true)
	unordered, err := bare(t, parts)
	if err != nil {
		return nil, err
	}
	err = reorder(l.w.ctx, unordered, unordered.where(func(int) bool { return true }), l.cutter.rows, first.keys,
		func(b *vector.Batch) error {
			return l.cutter.add(&vector.Batch{Cols: b.Cols[:len(t.fields)], Len: b.Len})
		})
	if err != nil {
		return nil, err
	}
	return l.cutter.finish()
}

// index gives a load one run for each index, and checks its unique keys.
func (l *Loader) index(result *load) error {
	w, t := l.w, l.w.table
	loaded, err := bare(t, result.parts)
	if err != nil {
		return err
	}
	rowOf := (&reader{layout: loaded}).row
	result.runs = make([]*sorted.Run, len(t.indexes))
	errs := make([]error, len(t.indexes))
	var merging sync.WaitGroup
	for i := range t.indexes {
		runs := make(sorted.Runs, len(l.cutter.pieces))
		for k, p := range l.cutter.pieces {
			runs[k], p.runs[i] = p.runs[i], nil
		}
		merge := func() (err error) {
			result.runs[i], err = mergeAll(w.ctx, runs, buildHooks(t, &t.indexes[i], l.cutter.keys, rowOf))
			return err
		}
		if runs.Len() < fewValues {
			errs[i] = merge()
		} else {
			merging.Go(func() { errs[i] = guard(merge) })
		}
	}
	merging.Wait()
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	if !slices.ContainsFunc(t.indexes, func(ix index) bool { return ix.Unique }) {
		return nil
	}
	// One lock stands for all of the keys: it waits for the open inserts, and holds off new ones.
	if _, err := w.tx.lock(w.ctx, t, allKeysSpace, 0, lock.Exclusive, w.tx.opts.LockWait); err != nil {
		return lockError(err)
	}
	defer w.tx.store.pin().release()
	r, _, err := w.view()
	for i := 0; i < len(t.indexes) && err == nil; i++ {
		if t.indexes[i].Unique {
			err = checkNewKeys(w.ctx, &r, t, i, result.runs[i], rowOf)
		}
	}
	return err
}

// save makes a load durable, since the log will only refer to it.
func (l *Loader) save(result *load) error {
	if err := l.cutter.keys.finishIfStarted(); err != nil {
		return err
	}
	for _, run := range result.runs {
		if err := l.cutter.files.putAll(run.Blocks); err != nil {
			return err
		}
	}
	return l.cutter.files.finish()
}
