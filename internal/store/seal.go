package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/vector"
)

const (
	// minWaste is the fewest replaced and deleted rows for which a buffer is rebuilt, if partitions are larger.
	minWaste = 4096
	// longBuffer is the number of entries from which sealing takes milliseconds.
	longBuffer = 8192
	// longColdBuffer is the same in a folder, where sealing may have to read each row that is replaced.
	longColdBuffer = 1024
	// shortRun is the length up to which runs are merged by the commit that adds one, and not in the background.
	shortRun = 4096
	// sealStep is how many rows' locations are sorted into one run.
	sealStep = 1 << 17
)

func (s *Store) longBuffer() int { return cmp.Or(s.opts.longBuffer, longBuffer) }

// fullness returns 1 or more for a buffer that has filled a partition, or holds mostly waste.
func (s *Store) fullness(w *writes) int {
	full := s.opts.PartitionRows
	return max(w.live/full, (len(w.entries)-w.live)/min(full, max(minWaste, w.live)), w.bytes/s.partitionBytes())
}

// isQuickToSeal reports whether a commit may seal a buffer while others wait. Any other is left to maintenance.
func (s *Store) isQuickToSeal(w *writes) bool {
	if s.folder != nil && len(w.entries) >= longColdBuffer {
		return false
	}
	return len(w.entries) < s.longBuffer() && w.bytes < maxUnsavedBytes
}

// sealInBackground seals a version while commits go on, and then lays what they have added over the result. The caller
// holds maintenance.work and a pin.
func (s *Store) sealInBackground(ctx context.Context, from *version, all bool) error {
	out := s.newPackWriter(from.table)
	defer out.discard()
	sealed, obsoleted, err := s.seal(ctx, from, nil, all, out)
	if err == nil {
		err = out.finishIfStarted()
	}
	if err != nil {
		return err
	}
	return s.reorganize(from.table, func(st *state) error {
		v, n := st.version(from.table.id), len(from.recent.entries)
		if v == nil || v.layout != from.layout || v.recent.buf != from.recent.buf || len(v.recent.entries) < n {
			return nil
		}
		since := slices.Clone(v.recent.entries[n:])
		for i := range since {
			if e := &since[i]; e.prev >= 0 {
				e.inserted = false // unless the new buffer has the row too, and says otherwise
			}
		}
		sealed.table = v.table
		sealed.rows = v.rows
		sealed.recent = sealed.recent.append(v.table, since...)
		st.set(v.table.id, sealed)
		if obsoleted {
			st.obsoletions++
		}
		out.keep()
		s.scheduleMerge(sealed)
		return nil
	})
}

// sealLatest seals the latest version of a table in the background, if that is chosen.
func (s *Store) sealLatest(ctx context.Context, table uint64, all bool, chosen func(*writes) bool) error {
	defer s.pin().release()
	if v := s.latestVersion(table); v != nil && chosen(&v.recent) {
		return s.sealInBackground(ctx, v, all)
	}
	return nil
}

// boundBuffers seals the largest buffer, if updates of wide rows have made those of all tables take much together.
// Other writes are bounded by the size of the log.
func (s *Store) boundBuffers(ctx context.Context) error {
	if s.folder.omitted.Load() < int64(s.opts.PartitionBytes) {
		return nil
	}
	st, total := s.visible.Load(), 0
	var largest *version
	for t := range st.catalog.tables {
		v := st.version(t.id)
		total += v.recent.bytes
		if largest == nil || v.recent.bytes > largest.recent.bytes {
			largest = v
		}
	}
	if total < 2*s.opts.PartitionBytes {
		return nil
	}
	err := s.sealLatest(ctx, largest.table.id, true, hasEntries)
	if err == nil {
		s.wake()
	}
	return err
}

// latestVersion may return one whose commit is still waiting for the log.
func (s *Store) latestVersion(table uint64) *version {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head.version(table)
}

func (s *Store) isFull(w *writes) bool { return s.fullness(w) > 0 }

// flushAhead empties a table's long buffer, so that a commit that must do so has little left to do.
func (s *Store) flushAhead(ctx context.Context, t *Table) {
	isLong := func(w *writes) bool { return !s.isQuickToSeal(w) }
	if v := s.visible.Load().version(t.id); v != nil && isLong(&v.recent) && !s.opts.ReadOnly {
		_ = s.stall(ctx, func() error { return s.sealLatest(ctx, t.id, true, isLong) }) // the commit can do without
	}
}

// flush returns the version with an empty buffer.
func (s *Store) flush(v *version) (*version, error) {
	if len(v.recent.entries) == 0 {
		return v, nil
	}
	flushed, _, err := s.seal(context.Background(), v, nil, true, nil)
	return flushed, err
}

// flushBuffers flushes the tables of a state that is being made, if they are chosen.
func (s *Store) flushBuffers(st *state, chosen func(*version) bool) error {
	for t := range st.catalog.tables {
		if v := st.version(t.id); chosen(v) {
			flushed, err := s.flush(v)
			if err != nil {
				return err
			}
			st.set(t.id, flushed)
		}
	}
	return nil
}

// seal moves a version's recent writes, and some newer ones, into its layout. Unless all is set, the rows that do not
// fill a partition start the next buffer. New blocks may go to out. obsoleted means that stored data is no longer used.
func (s *Store) seal(
	ctx context.Context, v *version, newer []entry, all bool, out *packWriter,
) (_ *version, obsoleted bool, err error) {
	written, err := overlaid(ctx, v.recent.net(), newer)
	if err != nil {
		return nil, false, err
	}
	bytes := 0
	for _, e := range written {
		bytes += len(e.row) + entryOverhead
	}
	// Wide rows never fill a partition by their number.
	all = all || v.recent.live < s.opts.PartitionRows && len(newer) == 0 && bytes >= s.partitionBytes()/2
	l, left, err := s.newSealer(ctx, v.layout, out).seal(written, all)
	if err != nil {
		return nil, false, err
	}
	sealed := &version{table: v.table, layout: v.layout.edit(), rows: v.rows}
	if err := cmp.Or(l.applyRows(sealed.layout, v.table), l.applyKeys(sealed.layout)); err != nil {
		return nil, false, err
	}
	for _, e := range left {
		sealed.recent = sealed.recent.append(v.table, entry{id: e.id, row: e.row, inserted: true})
	}
	isPatch := func(e edit) bool { return e.to != nil }
	return sealed, sealed.layout.len() < v.layout.len()+len(l.parts) || slices.ContainsFunc(l.edits, isPatch), nil
}

// overlaid returns, in the order of ids, the net effect of two lists that each have one entry at most for an id.
func overlaid(ctx context.Context, older, newer []entry) ([]*entry, error) {
	below, err := byID(ctx, older)
	if err != nil || len(newer) == 0 {
		return below, err
	}
	above, err := byID(ctx, newer)
	if err != nil || len(older) == 0 {
		return above, err
	}
	net := make([]*entry, 0, len(below)+len(above))
	for _, e := range above {
		for ; len(below) > 0 && below[0].id < e.id; below = below[1:] {
			net = append(net, below[0])
		}
		if len(below) > 0 && below[0].id == e.id {
			e = &entry{id: e.id, row: e.row, kept: e.kept & below[0].kept, inserted: below[0].inserted}
			below = below[1:]
		}
		if !e.inserted || !e.deleted() {
			net = append(net, e)
		}
	}
	return append(net, below...), nil
}

func byID(ctx context.Context, entries []entry) ([]*entry, error) {
	ordered := make([]*entry, len(entries))
	for i := range entries {
		ordered[i] = &entries[i]
	}
	if slices.IsSortedFunc(ordered, func(a, b *entry) int { return cmp.Compare(a.id, b.id) }) {
		return ordered, nil
	}
	return sortedBy(ctx, ordered, func(key []byte, e *entry) []byte {
		return binary.BigEndian.AppendUint64(key, uint64(e.id))
	})
}

func sortedBy(ctx context.Context, entries []*entry, appendKey func([]byte, *entry) []byte) ([]*entry, error) {
	var b sorted.Batch
	var key []byte
	b.Grow(len(entries))
	for i, e := range entries {
		if i%vector.BatchRows == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		key = appendKey(key[:0], e)
		b.Add(key, int64(i))
	}
	order, err := b.Values(ctx)
	ordered := make([]*entry, len(order))
	for k, i := range order {
		ordered[k] = entries[i]
	}
	return ordered, err
}

// locateAll adds a batch to the locator.
func (l *layout) locateAll(located *sorted.Batch) (err error) {
	l.locator, err = withBatch(l.locator, located, sorted.Hooks{Keep: l.stillLocated})
	return err
}

func withBatch(runs sorted.Runs, b *sorted.Batch, hooks sorted.Hooks) (sorted.Runs, error) {
	run, err := b.Run(sorted.Hooks{})
	if err != nil {
		return nil, err
	}
	return withRuns(runs, sorted.Runs{run}, hooks)
}

// withRuns adds runs, which may be nil, to an index, and merges its short runs if they are due.
func withRuns(runs, more sorted.Runs, hooks sorted.Hooks) (sorted.Runs, error) {
	runs = runs.WithAll(more)
	_, short := runs.Split(shortRun)
	due := short.Due()
	if due == nil {
		return runs, nil
	}
	merged, err := sorted.Merge(context.Background(), due, hooks)
	runs, _ = runs.Replace(due, merged)
	return runs, err
}

// inClusterOrder returns rows sorted by the cluster key, if there is one.
func (s *schema) inClusterOrder(ctx context.Context, rows []*entry) ([]*entry, error) {
	if !s.clustered() {
		return rows, nil
	}
	return sortedBy(ctx, rows, s.cluster.appendEntryKey)
}

// adapt returns a version's rows under another definition. Indexes that it did not have are empty.
func (s *Store) adapt(v *version, t *Table) (*version, error) {
	if v.layout.schema.sameShape(t.schema) {
		return &version{table: t, layout: v.layout, recent: v.recent, rows: v.rows}, nil
	}
	v, err := s.flush(v)
	if err != nil {
		return nil, err
	}
	old, l := v.layout, v.layout.edit()
	l.schema = t.schema
	l.indexes = make([]sorted.Runs, len(t.indexes))
	for i := range t.indexes {
		if k := old.schema.indexOf(t.indexes[i].ID); k >= 0 {
			l.indexes[i] = old.indexes[k]
		}
	}
	if !old.schema.sameClustering(t.schema) {
		l.metas = list[partitionMeta]{items: slices.Clone(l.metas.items)}
		for i := range l.metas.items {
			l.metas.items[i].level = 0
		}
	}
	return &version{table: t, layout: l, rows: v.rows}, nil
}
