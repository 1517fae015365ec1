package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

// Snapshot is what one statement reads: a commit, and the writes that its transaction had made before it.
// It implements plan.Source, is safe for concurrent use, and may outlive the transaction's commit.
type Snapshot struct {
	ctx        context.Context
	tx         *Tx
	state      *state
	latest     *state // when it was taken; temporary tables and locking scans never read an earlier one
	repeatable bool   // state is the one that the transaction keeps for all of its plain reads
	changes    []changes
	pin        atomic.Pointer[pin]

	mu   sync.Mutex
	read []tableRead // by locking scans
}

// Read returns the snapshot for a plain read, which sees what the isolation level says.
func (tx *Tx) Read(ctx context.Context) *Snapshot {
	tx.share()
	return new(Snapshot).startPlain(ctx, tx)
}

// ReadLatest returns a snapshot of the latest commit, for choosing the rows to change or to lock.
func (tx *Tx) ReadLatest(ctx context.Context) *Snapshot {
	tx.share()
	return new(Snapshot).start(ctx, tx, tx.store.pin())
}

func (s *Snapshot) startPlain(ctx context.Context, tx *Tx) *Snapshot {
	tx.TakeSnapshot()
	if tx.snapshotState == nil {
		return s.start(ctx, tx, tx.store.pin())
	}
	s.start(ctx, tx, tx.pin.hold())
	s.state = tx.snapshotState
	s.repeatable = true
	return s
}

func (s *Snapshot) start(ctx context.Context, tx *Tx, p *pin) *Snapshot {
	s.ctx = ctx
	s.tx = tx
	s.state = tx.latest()
	s.latest = s.state
	s.pin.Store(p)
	for _, set := range tx.sets {
		if !set.empty() {
			s.changes = append(s.changes, set.changes)
		}
	}
	return s
}

// Close lets go of the files that the snapshot reads.
func (s *Snapshot) Close() { s.pin.Swap(nil).release() }

// Open implements plan.Source.
func (s *Snapshot) Open(table plan.Table) (plan.Reader, error) {
	if own, ok := table.(*plan.Columnar); ok {
		return own, nil
	}
	t, ok := table.(*Table)
	if !ok {
		return nil, fmt.Errorf("table %s is not stored here", table.Name())
	}
	r, err := s.open(t)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (s *Snapshot) open(t *Table) (*reader, error) {
	r := new(reader)
	return r, s.openInto(r, t)
}

func (s *Snapshot) openInto(r *reader, t *Table) error {
	if t.temporary {
		return s.openFrom(r, t, s.latest, s.repeatable)
	}
	return s.openFrom(r, t, s.state, s.repeatable)
}

// openFrom lays the transaction's writes over a table in some state. repeatable says that this is its snapshot.
func (s *Snapshot) openFrom(r *reader, t *Table, from *state, repeatable bool) (err error) {
	if s.tx.store.closed.Load() {
		return errClosed
	}
	switch v := from.version(t.id); {
	case t.past != nil:
		if v, err = s.tx.store.pastVersion(s.ctx, t); err == nil {
			*r = v.reader()
		}
		return err
	case v != nil && v.table == t:
		*r = v.reader()
	case !repeatable:
		return ErrSchemaChanged
	default:
		if *r, err = s.openOlder(v, t); err != nil {
			return err
		}
	}
	for i := range s.changes {
		if c := &s.changes[i]; c.table == t {
			if err := c.overlay(r); err != nil {
				return err
			}
			r.set = new(atomic.Pointer[partitions.Set])
			if repeatable {
				r.rows += c.unseen
			}
		}
	}
	return nil
}

func (s *Snapshot) changesTo(t *Table) changes {
	if i := slices.IndexFunc(s.changes, func(c changes) bool { return c.table == t }); i >= 0 {
		return s.changes[i]
	}
	return changes{table: t}
}

// openOlder reads a version in the transaction's snapshot that has another definition than t, or is nil.
func (s *Snapshot) openOlder(v *version, t *Table) (reader, error) {
	if now := s.tx.store.visible.Load().version(t.id); now == nil || now.table != t {
		return reader{}, ErrSchemaChanged
	}
	if v == nil || v.table.counters != t.counters {
		return reader{}, errSnapshotTooOld
	}
	adapted, err := s.tx.store.under(v, t)
	if err != nil {
		return reader{}, err
	}
	r := adapted.reader()
	r.lastIndex = v.table.lastIndex
	return r, nil
}

// under returns a version's rows under the same or a later definition of its table.
func (s *Store) under(v *version, t *Table) (_ *version, err error) {
	if v.table == t {
		return v, nil
	}
	adapted := v.adapted.Load()
	if adapted == nil || adapted.table != t {
		if adapted, err = s.adapt(v, t); err != nil {
			return nil, err
		}
		v.adapted.Store(adapted)
	}
	return adapted, nil
}

// overlay makes r see the changes. Its cached partitions no longer apply.
func (c *changes) overlay(r *reader) (err error) {
	if len(c.loads) > 0 {
		if r.layout, err = applyLoads(c.loads, r.layout, c.table); err != nil {
			return err
		}
		if c.loads[0].clears {
			r.layers[committed] = writes{}
		}
	}
	r.layers[own] = c.own
	r.rows += c.added
	r.set = nil
	r.loaded = len(c.loads) > 0
	return nil
}

// Scan calls each with some columns of every row, or with all of them if columns is nil. The slice is reused.
func (s *Snapshot) Scan(t *Table, columns []int, each func(RowID, []types.Value) error) error {
	r, err := s.open(t)
	if err != nil {
		return err
	}
	if columns == nil {
		columns = t.all
	}
	return r.eachRow(s.ctx, columns, each)
}

// IsOutdated reports whether a commit has changed a table since the state that plain reads see in s.
func (s *Snapshot) IsOutdated(t *Table) bool {
	return s.state.version(t.id) != s.tx.latest().version(t.id)
}
