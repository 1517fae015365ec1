package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

// Format 1 has no pages, and its collations had other weights. So the keys, bounds and Bloom filters of its text are
// wrong today, and no state that was read from it is shown before those have been made again.

// upgrader brings the tables of a state of format 1 up to date.
type upgrader struct {
	ctx   context.Context
	store *Store
	out   *packWriter // if set, all columns are written again with pages; otherwise they stay as they are
	done  map[*partitions.Partition]upgradedPartition
}

// upgradedPartition lets clones go on sharing a partition.
type upgradedPartition struct {
	fields []partitions.Field
	to     *partitions.Partition
}

func (s *Store) newUpgrader(ctx context.Context, out *packWriter) *upgrader {
	return &upgrader{ctx: ctx, store: s, out: out, done: map[*partitions.Partition]upgradedPartition{}}
}

// migrate returns the upgraded form of the latest state. Unless the store is read-only, it makes that the start of a
// generation of format 2. The older generations stay, as history; until the new manifest is there, they are the
// database.
func (s *Store) migrate(st *state) (_ *state, err error) {
	var out *packWriter
	if !s.opts.ReadOnly {
		out = &packWriter{folder: s.folder}
		defer out.discard()
	}
	u, next := s.newUpgrader(context.Background(), out), *st
	next.format1 = false
	next.catalog = st.catalog.mapTables(func(t *Table) *Table {
		if err != nil {
			return t
		}
		var v *version
		if v, err = u.version(st.version(t.id)); err != nil {
			err = fmt.Errorf("cannot bring table %s.%s from format 1 to format 2: %w", t.database, t.name, err)
			return t
		}
		next.set(t.id, v)
		return v.table
	})
	next.catalog.dropped = st.catalog.dropped
	if err = cmp.Or(err, out.finish()); err != nil || out == nil {
		return &next, err
	}
	out.keep()
	s.head = &next
	s.visible.Store(&next)
	s.maintenance.work.Lock()
	defer s.maintenance.work.Unlock()
	err = s.checkpoint(context.Background(), closingBuffers)
	return s.head, err
}

// upgraded returns a version of format 1 as it is to be read, and remembers that.
func (s *Store) upgraded(ctx context.Context, v *version) (*version, error) {
	if done := v.upgraded.Load(); done != nil {
		return done, nil
	}
	done, err := s.newUpgrader(ctx, nil).version(v)
	if err == nil {
		v.upgraded.Store(done)
	}
	return done, err
}

func isCollated(t types.Type) bool { return t.IsString() && t.Collation != types.Binary }

func (ix *index) isCollated() bool { return slices.ContainsFunc(ix.types, isCollated) }

func (u *upgrader) version(v *version) (_ *version, err error) {
	t, err := u.table(v.table)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(t.indexes, func(ix index) bool { return ix.isCollated() }) {
		if v, err = u.store.flush(v); err != nil {
			return nil, err
		}
	}
	l, parts := v.layout.edit(), slices.Clone(v.layout.parts.items)
	for i, p := range parts {
		if parts[i], err = u.partition(p, t.fields); err != nil {
			return nil, err
		}
	}
	l.parts = list[*partitions.Partition]{items: parts}
	upgraded := v.withLayout(l)
	r, repeated := upgraded.reader(), map[int]bool{}
	for i := range t.indexes {
		ix := &t.indexes[i]
		if !ix.isCollated() {
			continue
		}
		hooks := buildHooks(t, ix, u.out, r.row)
		if refuse := hooks.Repeat; refuse != nil {
			hooks.Repeat = func(key []byte, id int64) error {
				repeated[i] = repeated[i] || refuse(key, id) != nil
				return nil
			}
		}
		run, err := buildIndex(u.ctx, &r, ix, hooks)
		if err != nil {
			return nil, err
		}
		l.indexes[i] = sorted.Runs(nil).With(run)
	}
	t.schema = t.withDuplicates(func(i int) bool { return repeated[i] })
	upgraded.table, l.schema = t, t.schema
	return upgraded, nil
}

// table returns a copy of a table, which knows its searched columns if their postings can be stored.
func (u *upgrader) table(old *Table) (*Table, error) {
	t := old.derive(old.counters)
	if u.out == nil || u.store.opts.Redefine == nil {
		return t, nil
	}
	today, err := u.store.opts.Redefine(old)
	if err != nil {
		return nil, err
	}
	d := old.Definition()
	for i := range d.Columns {
		d.Columns[i].Searched = today.Columns[i].Searched
	}
	t.schema, err = newSchema(&d, old.lastColumn, old.lastIndex)
	return t, err
}

// withDuplicates returns the schema in which some unique indexes may have a key twice.
func (s *schema) withDuplicates(mayRepeat func(index int) bool) *schema {
	marked := *s
	marked.indexes, marked.planIndexes = slices.Clone(s.indexes), slices.Clone(s.planIndexes)
	for i := range marked.indexes {
		if marked.indexes[i].Unique && mayRepeat(i) {
			marked.indexes[i].HasDuplicates = true
			marked.planIndexes[i].Unique = false
		}
	}
	return &marked
}

func (u *upgrader) partition(p *partitions.Partition, fields []partitions.Field) (*partitions.Partition, error) {
	if done, ok := u.done[p]; ok && slices.Equal(done.fields, fields) {
		return done.to, nil
	}
	revision := p.Revise(fields)
	for col := plan.RowID; col < len(fields); col++ {
		isText := col != plan.RowID && isCollated(fields[col].Type)
		if p.ColumnBytes(fields, col) == 0 || u.out == nil && !isText {
			continue
		}
		values, err := p.Decode(fields, col)
		if err = cmp.Or(err, u.ctx.Err()); err != nil {
			return nil, err
		}
		if u.out == nil {
			revision.Describe(col, values)
		} else {
			revision.Replace(col, values)
		}
	}
	to, blocks := revision.Finish()
	u.done[p] = upgradedPartition{fields, to}
	return to, u.out.putAll(slices.Values(blocks))
}
