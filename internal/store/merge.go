package store

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// A merge works on a version while commits go on, and then puts its result into the latest one. Its caller holds
// maintenance.merging and a pin.

// errMergeConflict means that what a merge started from is no longer there.
var errMergeConflict = errors.New("the merge was overtaken")

// install saves a merge's files, and has change edit the latest layout of its table. It waits for a seal that is under
// way, which would otherwise have to start again.
func (s *Store) install(
	ctx context.Context, from *version, f *packWriter, change func(*layout) error,
) (installed bool, err error) {
	if err := f.finishIfStarted(); err != nil {
		return false, err
	}
	err = s.maintain(ctx, func() error {
		return s.reorganize(from.table, func(st *state) error {
			v := st.version(from.table.id)
			if v == nil || v.table.counters != from.table.counters || v.layout.schema != from.layout.schema {
				return errMergeConflict
			}
			l := v.layout.edit()
			l.scheduled.Store(true)
			st.set(v.table.id, v.withLayout(l))
			st.obsoletions++
			return change(l)
		})
	})
	switch {
	case errors.Is(err, errMergeConflict):
		return false, nil
	case err != nil:
		return false, err
	}
	f.keep()
	return true, nil
}

func (s *Store) mergeRuns(ctx context.Context, v *version, inputs sorted.Runs) (bool, error) {
	f := s.newPackWriter(v.table)
	defer f.discard()
	hooks := sorted.Hooks{Store: f.put}
	index := slices.IndexFunc(v.layout.indexes, func(runs sorted.Runs) bool { return slices.Contains(runs, inputs[0]) })
	if index < 0 {
		hooks.Keep = v.layout.stillLocated
	}
	merged, err := sorted.Merge(ctx, inputs, hooks)
	if err != nil {
		return false, err
	}
	return s.install(ctx, v, f, func(l *layout) error {
		var ok bool
		runs := &l.locator
		if index >= 0 {
			runs = &l.indexes[index]
		}
		if *runs, ok = runs.Replace(inputs, merged); !ok {
			return errMergeConflict
		}
		return nil
	})
}

// purgeTombstones does a purge of an index.
func (s *Store) purgeTombstones(ctx context.Context, v *version, index int, p *sorted.Purge) (bool, error) {
	f := s.newPackWriter(v.table)
	defer f.discard()
	inputs, outputs, err := p.Run(ctx, sorted.Hooks{Store: f.put})
	if inputs == nil {
		return false, err
	}
	return s.install(ctx, v, f, func(l *layout) error {
		var ok bool
		if l.indexes[index], ok = l.indexes[index].Replace(inputs, outputs...); !ok {
			return errMergeConflict
		}
		return nil
	})
}

// rewrite is the live rows of some partitions in new ones.
type rewrite struct {
	from    *layout
	inputs  []int
	parts   []*partitions.Partition
	metas   []partitionMeta // those that are scattered already have their rows in located
	located *sorted.Run     // made beforehand, so that commits do not wait for it
}

func (s *Store) mergePartitions(ctx context.Context, v *version, inputs []int, level uint8) (bool, error) {
	f := s.newPackWriter(v.table)
	defer f.discard()
	r := rewrite{from: v.layout, inputs: inputs}
	fields := v.layout.schema.fields
	var locations sorted.Runs
	var batch sorted.Batch
	spill := s.newPackWriter(v.table)
	defer spill.discard()
	err := s.reorder(ctx, v.layout, inputs, spill, func(b *vector.Batch) error {
		p := partitions.Build(fields, b.Cols, b.Cols[len(fields)], 0)
		meta := partitionMeta{serial: v.table.counters.lastSerial.Add(1), level: level}
		if _, _, ascend := idRange(p); !ascend {
			if err := addLocations(&batch, p, meta.serial); err != nil {
				return err
			}
			run, err := batch.Run(sorted.Hooks{Store: f.put})
			if err != nil {
				return err
			}
			locations = append(locations, run)
			meta.tier = scattered
		}
		if n := len(r.metas); n > 0 {
			r.metas[n-1].full = true
		}
		r.parts = append(r.parts, p)
		r.metas = append(r.metas, meta)
		return errors.Join(f.putAll(p.Blocks), ctx.Err())
	})
	if err == nil {
		r.located, err = mergeAll(ctx, locations, sorted.Hooks{Store: f.put})
	}
	if err != nil {
		return false, err
	}
	return s.install(ctx, v, f, r.apply)
}

// apply puts the new partitions where the first of the old ones is.
func (r *rewrite) apply(l *layout) error {
	now := make(map[uint64]int, len(r.inputs)) // by serial: an input's position in l, or -1
	for _, i := range r.inputs {
		now[r.from.metas.items[i].serial] = -1
	}
	at := l.len()
	others := l.where(func(i int) bool {
		_, input := now[l.metas.items[i].serial]
		if input {
			now[l.metas.items[i].serial] = i
			at = min(at, i)
		}
		return !input
	})
	for _, i := range r.inputs {
		if k := now[r.from.metas.items[i].serial]; k >= 0 && l.part(k) != r.from.part(i) {
			return errMergeConflict // it has been patched
		}
	}
	gone, err := r.deletedSince(l, now)
	if err != nil {
		return err
	}
	l.rearrange(others)
	var located sorted.Batch
	var removed []rowPosition
	for k, p := range r.parts {
		if r.metas[k].tier == scattered {
			l.add(p, r.metas[k])
		} else if err := l.attach(p, r.metas[k], &located); err != nil {
			return err
		}
		if len(gone) > 0 {
			ids, err := p.Column(nil, plan.RowID)
			if err != nil {
				return err
			}
			for row := range p.Rows() {
				if gone[ids.Value(row).Int()] {
					removed = append(removed, rowPosition{at + k, row})
				}
			}
		}
	}
	order := l.all()
	l.rearrange(slices.Concat(order[:at], order[len(others):], order[at:len(others)]))
	deleted := cowBitmaps{list: l.deleted}
	for _, at := range removed {
		deleted.add(at)
	}
	l.setDeleted(deleted)
	l.locator = l.locator.With(r.located)
	return l.locateAll(&located)
}

// deletedSince returns the ids of the rows that were copied, and have since been deleted from the inputs.
func (r *rewrite) deletedSince(l *layout, now map[uint64]int) (map[RowID]bool, error) {
	gone := map[RowID]bool{}
	for _, i := range r.inputs {
		before, since := bitmapAt(r.from.deleted, i), roaring.New()
		if k := now[r.from.metas.items[i].serial]; k < 0 {
			since.AddRange(0, uint64(r.from.part(i).Rows()))
		} else {
			since = bitmapAt(l.deleted, k)
			if since == before {
				continue
			}
		}
		for it := since.Iterator(); it.HasNext(); {
			if row := it.Next(); before == nil || !before.Contains(row) {
				id, err := r.from.value(rowPosition{i, int(row)}, plan.RowID)
				if err != nil {
					return nil, err
				}
				gone[id.Int()] = true
			}
		}
	}
	return gone, nil
}
