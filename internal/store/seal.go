package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

const (
	// maxBufferBytes is the size at which a buffer is sealed, however few its rows.
	maxBufferBytes = 64 << 20
	// minWaste is the fewest replaced and deleted rows for which a buffer is rebuilt, if partitions are larger.
	minWaste = 4096
	// shortRun is the length up to which runs are merged by the commit that adds one, and not in the background.
	shortRun = 4096
)

// sealIfDue seals a version whose buffer has filled a partition, or holds mostly waste.
func (s *Store) sealIfDue(st *state, v *version) (*version, error) {
	w, full := &v.recent, s.opts.PartitionRows
	if w.live < full && w.bytes < maxBufferBytes && len(w.entries)-w.live < min(full, max(minWaste, w.live)) {
		return v, nil
	}
	sealed, shed, err := s.seal(v, w.bytes >= maxBufferBytes && w.live < full)
	if shed {
		st.sheds++
	}
	return sealed, err
}

// flush returns the version with an empty buffer.
func (s *Store) flush(v *version) (*version, error) {
	if len(v.recent.entries) == 0 {
		return v, nil
	}
	flushed, _, err := s.seal(v, true)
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

// sealing is the work of moving a buffer into a layout.
type sealing struct {
	*layout
	keys    []sorted.Batch // for each index
	located sorted.Batch
	key     []byte
}

// seal moves a version's recent writes into its layout. Unless all is set, the rows that do not fill a partition
// start the next buffer. shed means that some partition lost its last row.
func (s *Store) seal(v *version, all bool) (_ *version, shed bool, err error) {
	z := sealing{layout: v.layout.edit(), keys: make([]sorted.Batch, len(v.layout.indexes))}
	var rows []*entry
	var replaced []place
	net := v.recent.net()
	for i := range net {
		if !net[i].deleted() {
			rows = append(rows, &net[i])
		}
		if !net[i].inserted {
			at, err := z.mustLocate(net[i].id)
			if err != nil {
				return nil, false, err
			}
			replaced = append(replaced, at)
		}
	}
	if err := z.unindex(replaced); err != nil {
		return nil, false, err
	}
	shed = z.remove(replaced)

	slices.SortFunc(rows, func(a, b *entry) int { return cmp.Compare(a.id, b.id) })
	n := len(rows)
	if !all {
		n -= n % s.opts.PartitionRows
	}
	for part := range slices.Chunk(z.schema.inClusterOrder(rows[:n]), s.opts.PartitionRows) {
		if err := z.build(part, v.table.counters.lastSerial.Add(1)); err != nil {
			return nil, false, err
		}
	}
	if err := z.finish(); err != nil {
		return nil, false, err
	}
	sealed := &version{table: v.table, layout: z.layout, rows: v.rows}
	for _, e := range rows[n:] {
		sealed.recent = sealed.recent.append(v.table, entry{id: e.id, row: e.row, inserted: true})
	}
	return sealed, shed, nil
}

// unindex adds the tombstones for the keys of some rows.
func (z *sealing) unindex(places []place) error {
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(a.part, b.part), cmp.Compare(a.row, b.row)) })
	for i := range z.keys {
		ix := &z.schema.indexes[i]
		for _, at := range places {
			z.key = z.key[:0]
			for k, col := range ix.Columns {
				v, err := z.value(at, col)
				if err != nil {
					return err
				}
				z.key = ix.appendPart(z.key, k, v)
			}
			id, err := z.value(at, -1)
			if err != nil {
				return err
			}
			z.keys[i].Remove(z.key, id.Int())
		}
	}
	return nil
}

func (z *sealing) build(rows []*entry, serial uint64) error {
	columns := z.schema.decodeRows(rows)
	for i := range z.keys {
		ix := &z.schema.indexes[i]
		parts := ix.pick(columns)
		for row, e := range rows {
			z.key = ix.appendKeyAt(z.key[:0], parts, row)
			z.keys[i].Add(z.key, e.id)
		}
	}
	return z.attach(partitions.Build(z.schema.fields, columns, idsOf(rows), 0), slot{serial: serial}, &z.located)
}

func (z *sealing) finish() (err error) {
	for i := range z.keys {
		if z.indexes[i], err = withBatch(z.indexes[i], &z.keys[i], sorted.Hooks{}); err != nil {
			return err
		}
	}
	return z.locateAll(&z.located)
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
func (s *schema) inClusterOrder(rows []*entry) []*entry {
	if !s.clustered() {
		return rows
	}
	var b sorted.Batch
	var key []byte
	row := make([]types.Value, slices.Max(s.cluster.Columns)+1)
	for i, e := range rows {
		decodeRow(row, e.row)
		key = s.cluster.appendKey(key[:0], row)
		b.Add(key, int64(i))
	}
	ordered := make([]*entry, len(rows))
	for k, i := range b.Values() {
		ordered[k] = rows[i]
	}
	return ordered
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
	l.schema, l.indexes = t.schema, make([]sorted.Runs, len(t.indexes))
	for i := range t.indexes {
		if k := old.schema.indexOf(t.indexes[i].ID); k >= 0 {
			l.indexes[i] = old.indexes[k]
		}
	}
	if !old.schema.sameKeys(&old.schema.cluster, t.schema, &t.cluster) {
		l.slots = list[slot]{items: slices.Clone(l.slots.items)}
		for i := range l.slots.items {
			l.slots.items[i].level = 0
		}
	}
	return &version{table: t, layout: l, rows: v.rows}, nil
}
