package store

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/sorted"
)

// A change builds an index of a large table, or rewrites it, while writers go on. It works on one version, then catches
// up with the rows that commits have written since, and locks the table only for the last round of that.

// watcher collects what commits write to a table. Store.mu guards it.
type watcher struct {
	table *Table
	ids   *roaring64.Bitmap
	loads []*load
}

// Catching up goes on without the lock for at most maxRounds, until a round has had at most lastRoundRows.
const (
	maxRounds     = 8
	lastRoundRows = 1024
)

// notifyWatchers is called under mu, for each commit.
func (s *Store) notifyWatchers(ops []op) {
	for _, w := range s.watchers {
		for _, o := range ops {
			if write, ok := o.(*writeOp); ok && write.table == w.table {
				w.loads = append(w.loads, write.loads...)
				for i := range write.entries {
					w.ids.Add(uint64(write.entries[i].id))
				}
			}
		}
	}
}

// isOnline reports whether work on all rows of a table is worth doing without its lock.
func (c *Change) isOnline(t *Table) bool {
	v := c.store.visible.Load().version(t.id)
	isUntouched := v != nil && v.table == t && len(c.tx.sets) == 0
	return isUntouched && !t.temporary && !c.store.opts.ReadOnly && v.rows >= int64(c.store.longBuffer())
}

// online calls build with the latest version of a table, and then catchUp with each later one that it takes, and the
// ids of the rows that may differ from the one before. It returns with the table locked, and no commit left out.
func (c *Change) online(
	t *Table, build func(*version) error, catchUp func(latest *version, ids *roaring64.Bitmap) error,
) error {
	s, w := c.store, &watcher{table: t, ids: roaring64.New()}
	s.mu.Lock()
	s.watchers = append(s.watchers, w)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.watchers = slices.DeleteFunc(s.watchers, func(other *watcher) bool { return other == w })
	}()
	v, _, err := s.takeWatched(w)
	if err != nil {
		return err
	}
	if err := build(v); err != nil {
		return err
	}
	for round, locked := 1, false; ; round++ {
		v, ids, err := s.takeWatched(w)
		if err == nil {
			err = catchUp(v, ids)
		}
		if err != nil || locked {
			return err
		}
		locked = round == maxRounds || ids.GetCardinality() <= lastRoundRows
		if locked {
			s.flushAhead(c.ctx, t)
			if err := c.lockTables(t); err != nil {
				return err
			}
		}
	}
}

// takeWatched returns the latest version, and empties w into the ids that were written up to it.
func (s *Store) takeWatched(w *watcher) (v *version, ids *roaring64.Bitmap, err error) {
	var loads []*load
	err = s.reorganize(w.table, func(st *state) (err error) {
		ids, loads = w.ids, w.loads
		w.ids, w.loads = roaring64.New(), nil
		v, err = st.current(w.table)
		return err
	})
	if err != nil {
		return v, nil, err
	}
	for _, l := range loads {
		if l.clears {
			ids.AddRange(1, w.table.counters.lastRow.Load()+1)
		}
		for _, e := range l.edits {
			ids.Or(e.ids)
		}
		for _, p := range l.parts {
			column, err := p.Decode(nil, plan.RowID)
			if err != nil {
				return nil, nil, err
			}
			for _, id := range column.Ints {
				ids.Add(uint64(id))
			}
		}
	}
	return v, ids, nil
}

// indexBuilder builds the indexes that a new definition of a table adds.
type indexBuilder struct {
	change *Change
	table  *Table // the new definition
	added  []int  // positions of the indexes
	out    *packWriter
	runs   []sorted.Runs
	last   reader // of the version that runs agree with
}

func (c *Change) newIndexBuilder(old, t *Table) *indexBuilder {
	b := &indexBuilder{change: c, table: t, out: c.tx.newPackWriter(t), runs: make([]sorted.Runs, len(t.indexes))}
	for i := range t.indexes {
		if t.indexes[i].ID > old.lastIndex {
			b.added = append(b.added, i)
		}
	}
	return b
}

func (b *indexBuilder) build(v *version) error {
	adapted, err := b.change.store.adapt(v, b.table)
	if err != nil {
		return err
	}
	b.last = adapted.reader()
	for _, i := range b.added {
		ix := &b.table.indexes[i]
		run, err := buildIndex(b.change.ctx, &b.last, ix, buildHooks(b.table, ix, b.out, b.last.row))
		if err != nil {
			return err
		}
		b.runs[i] = b.runs[i].With(run)
	}
	return b.out.finish()
}

func (b *indexBuilder) catchUp(to *version, ids *roaring64.Bitmap) error {
	if ids.IsEmpty() {
		return nil
	}
	adapted, err := b.change.store.adapt(to, b.table)
	if err != nil {
		return err
	}
	before := b.last
	keys := b.change.store.newKeyChanges(b.table.schema, b.out.put)
	b.last = adapted.reader()
	for id := range roaring64.Values(ids) {
		if err := cmp.Or(b.compare(&keys, &before, RowID(id)), keys.cutIfFull(), b.change.ctx.Err()); err != nil {
			return err
		}
	}
	changes, err := keys.finish(b.change.ctx)
	for k := 0; k < len(b.added) && err == nil; k++ {
		i := b.added[k]
		b.runs[i] = b.runs[i].WithAll(changes[i])
		err = b.checkUnique(i, changes[i])
	}
	return cmp.Or(err, b.out.finish())
}

func (b *indexBuilder) compare(keys *keyChanges, before *reader, id RowID) error {
	for _, i := range b.added {
		old, errBefore := before.keyOf(id, &b.table.indexes[i])
		key, errNow := b.last.keyOf(id, &b.table.indexes[i])
		if err := cmp.Or(errBefore, errNow); err != nil {
			return err
		}
		if bytes.Equal(old, key) {
			continue
		}
		if old != nil {
			keys.removeKey(i, old, id)
		}
		if key != nil {
			keys.addKey(i, key, id)
		}
	}
	return nil
}

// checkUnique refuses the keys that have been added to a unique index, if another row has one of them.
func (b *indexBuilder) checkUnique(index int, added sorted.Runs) error {
	ix := &b.table.indexes[index]
	repeat := buildHooks(b.table, ix, nil, b.last.row).Repeat
	if repeat == nil {
		return nil
	}
	it := added.All()
	for it.Next() {
		holders := b.runs[index].Range(string(it.Key), string(it.Key)+sorted.End, false)
		for n := 1; holders.Next(); n++ {
			if n == 2 {
				if err := repeat(it.Key, it.Value); err != nil {
					return err
				}
				break
			}
		}
		if err := cmp.Or(holders.Err(), b.change.ctx.Err()); err != nil {
			return err
		}
	}
	return it.Err()
}
