package store

import (
	"bytes"
	"context"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// load is the result of a bulk write: partitions of new rows, and their keys.
type load struct {
	parts []*partitions.Partition
	runs  []*sorted.Run // one for each index
	last  atomic.Pointer[[2]*layout]
}

func (l *load) rows() (n int64) {
	for _, p := range l.parts {
		n += int64(p.Rows())
	}
	return n
}

func (l *load) has(id RowID) bool {
	return slices.ContainsFunc(l.parts, func(p *partitions.Partition) bool {
		lo, hi, _ := idRange(p)
		return lo <= id && id <= hi
	})
}

// levelOf returns the level of clustering that a sorted series of that many partitions has reached.
func levelOf(parts int) uint8 { return uint8(bits.Len(uint(parts)) / 2) }

// applyTo returns a layout with the load added. It remembers its last answer.
func (l *load) applyTo(base *layout, t *Table) (*layout, error) {
	if last := l.last.Load(); last != nil && last[0] == base {
		return last[1], nil
	}
	result := base.edit()
	var located sorted.Batch
	for i, p := range l.parts {
		s := partitionMeta{serial: t.counters.lastSerial.Add(1), full: i < len(l.parts)-1}
		if t.clustered() {
			s.level = levelOf(len(l.parts))
		}
		if err := result.attach(p, s, &located); err != nil {
			return nil, err
		}
	}
	err := result.locateAll(&located)
	for i := 0; i < len(l.runs) && err == nil; i++ {
		result.indexes[i], err = withRun(result.indexes[i], l.runs[i], sorted.Hooks{})
	}
	if err != nil {
		return nil, err
	}
	l.last.Store(&[2]*layout{base, result})
	return result, nil
}

// buildHooks returns the hooks that write an index's new pages to packs, and refuse a repeated unique key.
func buildHooks(t *Table, ix *index, f *packWriter, rowOf func(RowID) ([]types.Value, error)) sorted.Hooks {
	hooks := sorted.Hooks{Store: f.put}
	if !ix.Unique {
		return hooks
	}
	var free []byte // the last key that was found to have a NULL
	hooks.Repeat = func(key []byte, id int64) error {
		if bytes.Equal(key, free) {
			return nil
		}
		row, err := rowOf(id)
		if row != nil && ix.enforcesUniqueness(row) {
			return duplicateError(t, ix, row)
		}
		free = append(free[:0], key...)
		return err
	}
	return hooks
}

// buildIndex returns the run of an index for all the rows that r sees, or nil if there are none.
func buildIndex(ctx context.Context, r *reader, t *Table, ix *index, f *packWriter) (*sorted.Run, error) {
	hooks := buildHooks(t, ix, f, r.row)
	var runs sorted.Runs
	var batch sorted.Batch
	var key []byte
	collected := 0
	cut := func() error {
		run, err := batch.Run(hooks)
		collected = 0
		if run != nil {
			runs = append(runs, run)
		}
		return err
	}
	err := r.scan(ctx, append(slices.Clip(ix.Columns), plan.RowID), func(b *vector.Batch) error {
		for i, id := range b.Cols[len(ix.Columns)].Ints {
			key = ix.appendKeyAt(key[:0], b.Cols, i)
			batch.Add(key, id)
			collected += len(key) + entryOverhead
		}
		if collected < maxBufferBytes/4 {
			return nil
		}
		return cut()
	})
	if err == nil {
		err = cut()
	}
	if err != nil {
		return nil, err
	}
	return mergeAll(ctx, runs, hooks)
}

func mergeAll(ctx context.Context, runs sorted.Runs, hooks sorted.Hooks) (*sorted.Run, error) {
	if len(runs) == 1 {
		return runs[0], nil
	}
	return sorted.Merge(ctx, runs, hooks)
}

// checkNewKeys refuses a run of a unique index if a row that r sees has one of its keys.
func checkNewKeys(
	ctx context.Context, r *reader, t *Table, index int, run *sorted.Run, rowOf func(RowID) ([]types.Value, error),
) error {
	var free []byte
	for first, last := range run.Spans {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Keys that arrive in order fall where the table has none, and are passed a page at a time.
		_, taken, err := newMerger(r, index, first, last+sorted.End, false).next()
		if err != nil {
			return err
		}
		if !taken || first == last && string(free) == last {
			continue
		}
		it := sorted.Runs{run}.Range(first, last+sorted.End, false)
		for it.Next() {
			if bytes.Equal(it.Key, free) {
				continue
			}
			other, err := r.rowWithKey(index, it.Key, 0)
			if err != nil {
				return err
			}
			if other == 0 {
				continue
			}
			row, err := rowOf(it.Value)
			if err != nil {
				return err
			}
			if t.indexes[index].enforcesUniqueness(row) {
				return duplicateError(t, &t.indexes[index], row)
			}
			free = append(free[:0], it.Key...)
		}
		if it.Err() != nil {
			return it.Err()
		}
	}
	return nil
}
