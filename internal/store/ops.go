package store

import (
	"context"
	"time"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store/sorted"
)

// op is one step of a commit. The same ops are applied when a Change is checked, when it commits and when the log is
// replayed, so those cannot disagree.
type op interface {
	// apply changes a state that is being made.
	apply(s *Store, st *state) error
	// marshal writes the op's part of a log record, which for a temporary table is nothing.
	marshal(e *encoder)
}

// current returns the version of a table, provided that t is still its definition.
func (st *state) current(t *Table) (*version, error) {
	if v := st.version(t.id); v != nil && v.table == t {
		return v, nil
	}
	return nil, ErrSchemaChanged
}

// writeOp adds bulk loads to a table, and then changes rows.
type writeOp struct {
	table   *Table
	loads   []*load
	entries []entry // one at most for each id

	prepared *preparedWrite
	replayed bool // it was read from the log, and no maintenance will follow
}

// preparedWrite is the version that results from a large write. It is computed before the commit takes Store.mu, so
// that it holds up no other commit and can be cancelled. Only a checkpoint can change the table meanwhile,
// and then it is computed again.
type preparedWrite struct {
	ctx       context.Context
	from, to  *version
	obsoleted bool
}

// isLarge reports whether applying a write may take long.
func (s *Store) isLarge(o *writeOp) bool { return len(o.loads) > 0 || len(o.entries) >= s.longBuffer() }

func (o *writeOp) prepare(ctx context.Context, s *Store) (err error) {
	defer s.pin().release()
	r := &preparedWrite{ctx: ctx}
	if v := s.latestVersion(o.table.id); v != nil && v.table == o.table {
		r.from = v
		r.to, r.obsoleted, err = o.applyTo(ctx, s, v)
	}
	o.prepared = r
	return err
}

func (o *writeOp) apply(s *Store, st *state) error {
	v, err := st.current(o.table)
	if err != nil {
		return err
	}
	var obsoleted bool
	switch r := o.prepared; {
	case r == nil:
		v, obsoleted, err = o.applyTo(context.Background(), s, v)
	case r.from == v:
		v, obsoleted = r.to, r.obsoleted
	default:
		r.to = nil
		v, obsoleted, err = o.applyTo(r.ctx, s, v)
	}
	if err != nil {
		return err
	}
	st.set(o.table.id, v)
	if obsoleted {
		st.obsoletions++
	}
	return nil
}

// applyTo returns a version with the write applied. obsoleted means that stored data is no longer used.
func (o *writeOp) applyTo(ctx context.Context, s *Store, v *version) (_ *version, obsoleted bool, err error) {
	next := v.withLayout(v.layout)
	if len(o.loads) > 0 {
		if next, obsoleted, err = o.applyLoads(s, next); err != nil {
			return nil, false, err
		}
	}
	for i := 0; o.replayed && i < len(o.entries); i++ {
		if e := &o.entries[i]; e.partial {
			if err := new(next.reader()).complete(e); err != nil {
				return nil, false, err
			}
		}
	}
	next.rows += rowsAdded(o.entries)
	isLong, newer := len(o.entries) >= s.longBuffer(), o.entries
	if !isLong || len(o.entries) < s.opts.PartitionRows {
		next.recent = next.recent.append(o.table, o.entries...)
		newer = nil
		fullness := s.fullness(&next.recent)
		if fullness == 0 || !isLong && !s.isQuickToSeal(&next.recent) && (!o.replayed || fullness == 1) {
			return next, obsoleted, nil
		}
	}
	if !isLong && !o.replayed { // it does maintenance's work, while a long write seals its own rows
		defer s.stalls.addSince(time.Now())
	}
	next, alsoObsoleted, err := s.seal(ctx, next, newer, false, nil)
	return next, obsoleted || alsoObsoleted, err
}

// applyLoads first empties the buffer, so that no entry hides a row of theirs, and a scan meets the rows in the order
// in which they came.
func (o *writeOp) applyLoads(s *Store, v *version) (_ *version, obsoleted bool, err error) {
	if o.loads[0].clears {
		v.recent, v.rows, obsoleted = writes{}, 0, true
	}
	if v, err = s.flush(v); err != nil {
		return nil, false, err
	}
	if v.layout, err = applyLoads(o.loads, v.layout, o.table); err != nil {
		return nil, false, err
	}
	for _, l := range o.loads {
		v.rows += l.added
		obsoleted = obsoleted || len(l.edits) > 0
	}
	return v, obsoleted, nil
}

// tableOp creates a table, or gives one a new definition.
type tableOp struct {
	table    *Table
	replaces *Table // its former definition, if it had one

	// Its rows are those of source, or of image, or none.
	source *Table
	image  *version
	runs   []sorted.Runs // with source: the content of each new index, and nil for the others
	empty  *layout       // of no rows; the same each time, so that the loads over it are applied once

	revives uint64 // the id of the dropped table that this one brings back
}

func (o *tableOp) apply(s *Store, st *state) (err error) {
	t, catalog := o.table, st.catalog
	v, err := o.content(s, st)
	if err != nil {
		return err
	}
	if o.replaces != nil {
		if _, err := st.current(o.replaces); err != nil {
			return err
		}
		if o.source == nil || len(o.replaces.indexes) > 0 {
			st.obsoletions++
		}
	}
	st.set(t.id, v)
	if t.temporary {
		return nil
	}
	if o.replaces != nil {
		if catalog, err = catalog.withoutTable(o.replaces); err != nil {
			return err
		}
	}
	if st.catalog, err = catalog.withTable(t); err != nil {
		return err
	}
	if o.revives != 0 {
		st.catalog.dropped = catalog.dropped.without(func(d droppedTable) bool { return d.id == o.revives })
	}
	return nil
}

func (o *tableOp) content(s *Store, st *state) (v *version, err error) {
	t := o.table
	switch {
	case o.image != nil:
		return s.adapt(o.image, t)
	case o.source == nil:
		if o.empty == nil {
			o.empty = newLayout(t.schema)
		}
		return &version{table: t, layout: o.empty}, nil
	}
	if v, err = st.current(o.source); err != nil {
		return nil, err
	}
	if v, err = s.adapt(v, t); err != nil {
		return nil, err
	}
	if o.source.id != t.id {
		t.counters.advanceTo(o.source.counters)
	}
	if len(o.runs) > 0 {
		v = v.withLayout(v.layout.edit())
		for i, runs := range o.runs {
			v.layout.indexes[i] = v.layout.indexes[i].WithAll(runs)
		}
	}
	return v, nil
}

type dropTableOp struct{ table *Table }

func (o *dropTableOp) apply(s *Store, st *state) (err error) {
	if _, err := st.current(o.table); err != nil {
		return err
	}
	if o.table.temporary {
		st.set(o.table.id, nil)
		return nil
	}
	if st.catalog, err = st.catalog.withoutTable(o.table); err == nil {
		s.recordDropped(st, o.table)
	}
	return err
}

// recordDropped removes the content of tables that have just left st's new catalog, and remembers them for UNDROP.
func (s *Store) recordDropped(st *state, tables ...*Table) {
	horizon := st.time - s.opts.Retention.Microseconds()
	dropped := st.catalog.dropped
	if len(dropped.items) > 0 && dropped.items[0].time < horizon {
		dropped = dropped.without(func(d droppedTable) bool { return d.time < horizon })
	}
	for _, t := range tables {
		st.set(t.id, nil)
		if s.opts.Retention > 0 {
			dropped.add(droppedTable{t.database, t.name, t.id, st.seq, st.time})
		}
	}
	st.catalog.dropped = dropped
	st.obsoletions++
}

// databaseOp creates a database, or changes its Meta.
type databaseOp struct {
	name   string
	meta   []byte
	create bool
}

func (o *databaseOp) apply(_ *Store, st *state) (err error) {
	switch {
	case !o.create:
		st.catalog, err = st.catalog.edit(o.name, func(d *Database) error {
			d.Meta = o.meta
			return nil
		})
	case st.catalog.Database(o.name) != nil:
		err = sqlerr.ErrDBExists.New("Can't create database '%s'; database exists", o.name)
	default:
		st.catalog = st.catalog.with(o.name, &Database{Name: o.name, Meta: o.meta, key: keyOf(o.name)})
	}
	return err
}

type dropDatabaseOp struct{ name string }

func (o *dropDatabaseOp) apply(s *Store, st *state) error {
	d := st.catalog.Database(o.name)
	if d == nil {
		return sqlerr.ErrDBDropMissing.New("Can't drop database '%s'; database doesn't exist", o.name)
	}
	st.catalog = st.catalog.with(o.name)
	s.recordDropped(st, d.Tables()...)
	return nil
}

// objectOp adds an object or replaces the one of its kind and name, or else removes that one.
type objectOp struct {
	database string
	object   Object
	drop     bool
}

func (o *objectOp) apply(_ *Store, st *state) (err error) {
	st.catalog, err = st.catalog.edit(o.database, func(d *Database) error {
		i, found := d.findObject(o.object.Kind, o.object.Name)
		if o.drop {
			d.objects = spliced(d.objects, i, found)
		} else {
			d.objects = spliced(d.objects, i, found, o.object)
		}
		return nil
	})
	return err
}
