package store

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/lock"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

// Snapshot is what one statement reads: a commit, and the writes that its transaction had made before it.
// It implements plan.Source, is safe for concurrent use, and may outlive the transaction's commit.
type Snapshot struct {
	ctx        context.Context
	tx         *Tx
	state      *state
	latest     *state // for temporary tables, which are always read at the latest commit
	repeatable bool   // state is the one that the transaction keeps for all of its plain reads
	changes    []changes
	pin        atomic.Pointer[pin]
}

// Read returns the snapshot for a plain read, which sees what the isolation level says.
func (tx *Tx) Read(ctx context.Context) *Snapshot {
	tx.shared = true
	return new(Snapshot).startPlain(ctx, tx)
}

// ReadLatest returns a snapshot of the latest commit, for choosing the rows to change or to lock.
func (tx *Tx) ReadLatest(ctx context.Context) *Snapshot {
	tx.shared = true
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
	if s.tx.store.closed.Load() {
		return errClosed
	}
	if t.past != nil {
		*r = t.past.reader()
		return nil
	}
	from, err := s.stateFor(t)
	if err != nil {
		return err
	}
	if v := from.version(t.id); v != nil && v.table == t {
		*r = v.reader()
	} else if *r, err = s.openOlder(v, t); err != nil {
		return err
	}
	for i := range s.changes {
		if c := &s.changes[i]; c.table == t {
			if err := c.overlay(r); err != nil {
				return err
			}
			r.set = new(atomic.Pointer[partitions.Set])
			if s.repeatable {
				r.rows += c.unseen
			}
		}
	}
	return nil
}

func (s *Snapshot) stateFor(t *Table) (*state, error) {
	tx := s.tx
	if t.temporary {
		return s.latest, nil
	}
	if tx.opts.Isolation != Serializable {
		return s.state, nil
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.ended {
		return s.state, nil
	}
	err := tx.lockTable(s.ctx, t, lock.Shared)
	return tx.latest(), err
}

// openOlder reads a version that has another definition than t, or is nil.
func (s *Snapshot) openOlder(v *version, t *Table) (reader, error) {
	if now := s.tx.store.visible.Load().version(t.id); now == nil || now.table != t || !s.repeatable {
		return reader{}, ErrSchemaChanged
	}
	if v == nil || v.table.counters != t.counters {
		return reader{}, errSnapshotTooOld
	}
	adapted := v.adapted.Load()
	if adapted == nil || adapted.table != t {
		var err error
		if adapted, err = s.tx.store.adapt(v, t); err != nil {
			return reader{}, err
		}
		v.adapted.Store(adapted)
	}
	r := adapted.reader()
	r.lastIndex = v.table.lastIndex
	return r, nil
}

// overlay makes r see the changes. Its cached partitions no longer apply.
func (c *changes) overlay(r *reader) (err error) {
	for _, l := range c.loads {
		if r.layout, err = l.applyTo(r.layout, c.table); err != nil {
			return err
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
