package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

const (
	// maxBufferBytes is the size at which a buffer is sealed, however few its rows.
	maxBufferBytes = 64 << 20
	// minWaste is the fewest replaced and deleted rows for which a buffer is rebuilt, if partitions are larger.
	minWaste = 4096
	// longBuffer is the number of entries from which sealing takes milliseconds.
	longBuffer = 8192
	// shortRun is the length up to which runs are merged by the commit that adds one, and not in the background.
	shortRun = 4096
	// sealStep is how many rows' keys are sorted into one run.
	sealStep = 1 << 17
)

// fullness returns 1 or more for a buffer that has filled a partition, or holds mostly waste.
func (s *Store) fullness(w *writes) int {
	full := s.opts.PartitionRows
	return max(w.live/full, (len(w.entries)-w.live)/min(full, max(minWaste, w.live)))
}

// sealIfDue seals a version to which a commit has just added some entries. A small commit leaves a long buffer to
// maintenance, so that no commit waits for the sealing, unless maintenance has fallen behind.
func (s *Store) sealIfDue(v *version, added int) (_ *version, obsoleted bool, err error) {
	w, due := &v.recent, 1
	if long := cmp.Or(s.opts.longBuffer, longBuffer); len(w.entries) >= long && added < long {
		due = 2
	}
	if s.fullness(w) < due && w.bytes < maxBufferBytes {
		return v, false, nil
	}
	return s.seal(context.Background(), v, nil, w.bytes >= maxBufferBytes && w.live < s.opts.PartitionRows)
}

// sealInBackground seals a version while commits go on, and then lays what they have added over the result.
func (s *Store) sealInBackground(ctx context.Context, from *version) (bool, error) {
	sealed, obsoleted, err := s.seal(ctx, from, nil, false)
	if err != nil {
		return false, err
	}
	err = s.reorganize(func(st *state) error {
		v, n := st.version(from.table.id), len(from.recent.entries)
		if v == nil || v.layout != from.layout || v.recent.buf != from.recent.buf {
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
		sealed.layout.scheduled.Store(true)
		st.set(v.table.id, sealed)
		if obsoleted {
			st.obsoletions++
		}
		return nil
	})
	return err == nil, err
}

// flush returns the version with an empty buffer.
func (s *Store) flush(v *version) (*version, error) {
	if len(v.recent.entries) == 0 {
		return v, nil
	}
	flushed, _, err := s.seal(context.Background(), v, nil, true)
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

// sealer holds the state of moving a buffer into a layout.
type sealer struct {
	*layout
	keys     []sorted.Batch // for each index
	located  sorted.Batch
	replaced cowBitmaps
	key      []byte
	old, row []types.Value // as far as the last column that is in an index
}

// seal moves a version's recent writes, and some newer ones, into its layout. Unless all is set, the rows that do not
// fill a partition start the next buffer. obsoleted means that some partition lost its last row.
func (s *Store) seal(ctx context.Context, v *version, newer []entry, all bool) (_ *version, obsoleted bool, err error) {
	z := sealer{
		layout:   v.layout.edit(),
		keys:     make([]sorted.Batch, len(v.layout.indexes)),
		replaced: cowBitmaps{list: v.layout.deleted},
	}
	written, err := overlaid(ctx, v.recent.net(), newer)
	if err != nil {
		return nil, false, err
	}
	n := 0
	for _, e := range written {
		if !e.deleted() {
			n++
		}
	}
	rows := written
	if n < len(written) {
		rows = make([]*entry, 0, n)
		for _, e := range written {
			if !e.deleted() {
				rows = append(rows, e)
			}
		}
	}
	if !all {
		n -= n % s.opts.PartitionRows
	}
	if err := z.reindexAll(ctx, written, rows[:n]); err != nil {
		return nil, false, err
	}
	obsoleted = z.setDeleted(z.replaced)
	ordered, err := z.schema.inClusterOrder(ctx, rows[:n])
	if err != nil {
		return nil, false, err
	}
	for part := range slices.Chunk(ordered, s.opts.PartitionRows) {
		p := partitions.Build(z.schema.fields, z.schema.decodeRows(part), idsOf(part), 0)
		err := cmp.Or(z.attach(p, partitionMeta{serial: v.table.counters.lastSerial.Add(1)}, &z.located), ctx.Err())
		if err == nil && z.located.Len() >= sealStep {
			err = z.locateAll(&z.located)
		}
		if err != nil {
			return nil, false, err
		}
	}
	if err := z.locateAll(&z.located); err != nil {
		return nil, false, err
	}
	sealed := &version{table: v.table, layout: z.layout, rows: v.rows}
	for _, e := range rows[n:] {
		sealed.recent = sealed.recent.append(v.table, entry{id: e.id, row: e.row, inserted: true})
	}
	return sealed, obsoleted, nil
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
			e = &entry{id: e.id, row: e.row, inserted: below[0].inserted}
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

// reindexAll brings the indexes up to date with what was written, and notes the rows that it replaces. sealed is
// those of the entries that go into partitions.
func (z *sealer) reindexAll(ctx context.Context, written, sealed []*entry) error {
	width := 0
	for i := range z.keys {
		z.keys[i].Grow(min(len(written), sealStep))
		width = max(width, slices.Max(z.schema.indexes[i].Columns)+1)
	}
	z.old = make([]types.Value, width)
	z.row = make([]types.Value, width)
	for step := range slices.Chunk(written, sealStep) {
		for _, e := range step {
			isSealed := !e.deleted() && len(sealed) > 0 && e.id <= sealed[len(sealed)-1].id
			at, err := z.reindex(e, isSealed)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if !e.inserted {
				z.replaced.add(at)
			}
		}
		for i := range z.keys {
			var err error
			z.indexes[i], err = withBatch(z.indexes[i], &z.keys[i], sorted.Hooks{})
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

// reindex removes the keys of the row that e replaces, and returns its position. If e is being sealed it adds e's
// keys. A key that stays as it was is left alone.
func (z *sealer) reindex(e *entry, sealed bool) (at rowPosition, err error) {
	if !e.inserted {
		if at, err = z.mustLocate(e.id); err != nil {
			return at, err
		}
	}
	if sealed {
		decodeRow(z.row, e.row)
	}
	for i := range z.keys {
		ix := &z.schema.indexes[i]
		same := sealed && !e.inserted
		for k := 0; k < len(ix.Columns) && !e.inserted; k++ {
			col := ix.Columns[k]
			if z.old[col], err = z.value(at, col); err != nil {
				return at, err
			}
			same = same && z.old[col] == z.row[col]
		}
		if !same && !e.inserted {
			z.key = ix.appendKey(z.key[:0], z.old)
			z.keys[i].Remove(z.key, e.id)
		}
		if !same && sealed {
			z.key = ix.appendKey(z.key[:0], z.row)
			z.keys[i].Add(z.key, e.id)
		}
	}
	return at, nil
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
	return withRun(runs, run, hooks)
}

// withRun adds a run to an index, and merges its short runs if they are due.
func withRun(runs sorted.Runs, run *sorted.Run, hooks sorted.Hooks) (sorted.Runs, error) {
	runs = runs.With(run)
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
	if !old.schema.sameKeys(&old.schema.cluster, t.schema, &t.cluster) {
		l.metas = list[partitionMeta]{items: slices.Clone(l.metas.items)}
		for i := range l.metas.items {
			l.metas.items[i].level = 0
		}
	}
	return &version{table: t, layout: l, rows: v.rows}, nil
}
