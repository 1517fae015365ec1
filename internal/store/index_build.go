package store

import (
	"bytes"
	"context"
	"slices"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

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
func buildIndex(ctx context.Context, r *reader, ix *index, hooks sorted.Hooks) (*sorted.Run, error) {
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
		if collected < sortBytes {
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
