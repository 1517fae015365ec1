package store

import (
	"context"
	"slices"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
)

const (
	// mergeWidth is how many small neighbours, or overlapping partitions of one level, start a merge.
	mergeWidth = 4
	// A merge in the background reads at most this much, counting rows in full partitions.
	maxMergeParts = 16
	maxLevel      = 12
)

// mergeNext does the merge that a table needs most, and reports whether there was one.
func (s *Store) mergeNext(ctx context.Context, v *version) (bool, error) {
	l := v.layout
	for i, runs := range l.indexes {
		if p := runs.PurgeDue(); p != nil {
			if merged, err := s.purgeTombstones(ctx, v, i, p); merged || err != nil {
				return merged, err
			}
		}
	}
	if lacking := l.lackingTerms(); lacking != nil {
		return s.addTerms(ctx, v, lacking)
	}
	for _, runs := range l.allRuns() {
		if due := longDue(runs); due != nil {
			return s.mergeRuns(ctx, v, due)
		}
	}
	if inputs := s.sparse(l, false); inputs != nil {
		return s.mergePartitions(ctx, v, inputs, l.metas.items[inputs[0]].level)
	}
	if inputs := l.overlapping(); inputs != nil {
		return s.mergePartitions(ctx, v, inputs, l.metas.items[inputs[0]].level+1)
	}
	return false, nil
}

// allRuns returns the indexes, and the locator after them.
func (l *layout) allRuns() []sorted.Runs { return append(slices.Clip(l.indexes), l.locator) }

func longDue(runs sorted.Runs) sorted.Runs {
	long, _ := runs.Split(shortRun)
	return long.Due()
}

// sparse returns neighbours that are worth merging: some that are under half full, or one that is mostly deleted.
// If thorough, any that are not full are, as soon as that saves a partition or a deleted row. Only neighbours are
// merged, because they are the likeliest to have similar zones.
func (s *Store) sparse(l *layout, thorough bool) []int {
	full := s.opts.PartitionRows
	fullBytes := int64(s.partitionBytes())
	var group []int
	var rows, bytes int64
	wasteful := false
	worthwhile := func() bool {
		switch {
		case wasteful:
			return true
		case thorough:
			merged := (rows + int64(full) - 1) / int64(full)
			return merged < int64(len(group))
		}
		return len(group) >= mergeWidth
	}
	for i := range l.len() {
		live, stored := l.live(i), l.part(i).Rows()
		waste := 2*live < stored || thorough && live < stored
		small := !l.metas.items[i].full && (2*live < full || thorough && live < full)
		if waste || small && l.bytes(i) < fullBytes/3 {
			group = append(group, i)
			rows += int64(live)
			bytes += l.bytes(i)
			wasteful = wasteful || waste
			if rows < maxMergeParts*int64(full) && bytes < 2*fullBytes {
				continue
			}
		}
		if worthwhile() {
			return group
		}
		group, rows, bytes = group[:0], 0, 0
	}
	if worthwhile() {
		return group
	}
	return nil
}

// span is a partition's zone on the first column of the cluster key.
type span struct {
	part int
	*encoding.Zone
}

// spansOf returns the zones of a column in the order of their least values, without those that have only NULLs.
func spansOf(t types.Type, parts int, zone func(i int) *encoding.Zone) []span {
	var spans []span
	for i := range parts {
		if z := zone(i); !z.Min.IsNull() {
			spans = append(spans, span{i, z})
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return types.Compare(t, a.Min, b.Min) })
	return spans
}

// overlapping returns partitions of a clustered table that are of one level and all reach across one key. Their
// merge is of the next level, so a row is rewritten at most once for each level.
func (l *layout) overlapping() []int {
	if !l.schema.clustered() {
		return nil
	}
	col, t := l.schema.cluster.Columns[0], l.schema.cluster.types[0]
	var open [maxLevel][]span
	zone := func(i int) *encoding.Zone { return &l.part(i).Stats(l.schema.fields, col).Zone }
	for _, s := range spansOf(t, l.len(), zone) {
		level := l.metas.items[s.part].level
		if level >= maxLevel || types.Compare(t, s.Min, s.Max) == 0 {
			continue
		}
		endsBefore := func(o span) bool { return types.Compare(t, o.Max, s.Min) <= 0 }
		open[level] = append(slices.DeleteFunc(open[level], endsBefore), s)
		if inputs := l.reachingAcross(open[level]); len(inputs) == mergeWidth {
			slices.Sort(inputs)
			return inputs
		}
	}
	return nil
}

// reachingAcross returns up to mergeWidth of some partitions that overlap in the first column of the cluster key: the
// last, and if the key is interleaved only others that overlap it and each other in all columns.
func (l *layout) reachingAcross(spans []span) (parts []int) {
	sc := l.schema
	overlap := func(a, b int) bool {
		for k := 1; sc.interleaved && k < len(sc.cluster.Columns); k++ {
			col, t := sc.cluster.Columns[k], sc.cluster.types[k]
			x, y := l.part(a).Stats(sc.fields, col), l.part(b).Stats(sc.fields, col)
			isFlat := x.Min == x.Max && y.Min == y.Max && x.Min == y.Min
			if !isFlat && (types.Compare(t, x.Max, y.Min) <= 0 || types.Compare(t, y.Max, x.Min) <= 0) {
				return false
			}
		}
		return true
	}
	for _, s := range slices.Backward(spans) {
		isApart := func(part int) bool { return !overlap(part, s.part) }
		if len(parts) < mergeWidth && !slices.ContainsFunc(parts, isApart) {
			parts = append(parts, s.part)
		}
	}
	return parts
}

// Optimize does now, and thoroughly, what maintenance would do in time: it seals a table's recent writes, puts a
// clustered table in order, drops deleted rows and merges each index into one run. Readers and writers carry on.
func (s *Store) Optimize(ctx context.Context, t *Table) error {
	if s.opts.ReadOnly {
		return errReadOnly
	}
	if err := s.maintenance.merging.LockContext(ctx); err != nil {
		return err
	}
	defer s.maintenance.merging.Unlock()
	defer s.wake()
	defer s.pin().release()
	if err := s.maintain(ctx, func() error { return s.sealLatest(ctx, t.id, true, hasEntries) }); err != nil {
		return err
	}
	v, err := s.visible.Load().current(t)
	if err != nil {
		return err
	}
	if n := v.layout.len(); t.clustered() && n > 0 {
		_, err = s.mergePartitions(ctx, v, v.layout.all(), levelOf(n))
	}
	// The bound on the steps keeps writers from making this endless.
	for steps := v.layout.len() + len(t.indexes) + 1; err == nil && steps > 0; steps-- {
		if v, err = s.visible.Load().current(t); err != nil {
			break
		}
		all := v.layout.allRuns()
		if inputs := s.sparse(v.layout, true); inputs != nil && !t.clustered() {
			_, err = s.mergePartitions(ctx, v, inputs, 0)
		} else if i := slices.IndexFunc(all, hasSeveral); i >= 0 {
			_, err = s.mergeRuns(ctx, v, all[i])
		} else {
			break
		}
	}
	return err
}
