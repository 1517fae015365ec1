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

// Statement is what one statement reads: a commit, and the writes that its transaction had made before it.
// It implements plan.Source, is safe for concurrent use, and may outlive the transaction's commit.
type Statement struct {
	ctx      context.Context
	tx       *Tx
	state    *state
	latest   *state // for temporary tables, which are always read at the latest commit
	snapshot bool   // state is the one that the transaction keeps for all of its plain reads
	changes  []changes
	pin      atomic.Pointer[pin]
}

// Read returns the snapshot for a plain read, which sees what the isolation level says.
func (tx *Tx) Read(ctx context.Context) *Statement {
	tx.shared = true
	return new(Statement).startPlain(ctx, tx)
}

// ReadLatest returns a snapshot of the latest commit, for choosing the rows to change or to lock.
func (tx *Tx) ReadLatest(ctx context.Context) *Statement {
	tx.shared = true
	return new(Statement).start(ctx, tx, tx.store.pin())
}

func (st *Statement) startPlain(ctx context.Context, tx *Tx) *Statement {
	tx.Snapshot()
	if tx.snapshot == nil {
		return st.start(ctx, tx, tx.store.pin())
	}
	st.start(ctx, tx, tx.pin.hold())
	st.state = tx.snapshot
	st.snapshot = true
	return st
}

func (st *Statement) start(ctx context.Context, tx *Tx, p *pin) *Statement {
	st.ctx = ctx
	st.tx = tx
	st.state = tx.latest()
	st.latest = st.state
	st.pin.Store(p)
	for _, set := range tx.sets {
		if !set.empty() {
			st.changes = append(st.changes, set.changes)
		}
	}
	return st
}

// Close lets go of the files that the snapshot reads.
func (st *Statement) Close() { st.pin.Swap(nil).release() }

// Open implements plan.Source.
func (st *Statement) Open(table plan.Table) (plan.Reader, error) {
	t, ok := table.(*Table)
	if !ok {
		return nil, fmt.Errorf("table %s is not stored here", table.Name())
	}
	r, err := st.open(t)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (st *Statement) open(t *Table) (*reader, error) {
	r := new(reader)
	return r, st.openInto(r, t)
}

func (st *Statement) openInto(r *reader, t *Table) error {
	if st.tx.store.closed.Load() {
		return errClosed
	}
	if t.past != nil {
		*r = t.past.reader()
		return nil
	}
	from, err := st.stateFor(t)
	if err != nil {
		return err
	}
	if v := from.version(t.id); v != nil && v.table == t {
		*r = v.reader()
	} else if *r, err = st.openOlder(v, t); err != nil {
		return err
	}
	for i := range st.changes {
		if c := &st.changes[i]; c.table == t {
			if err := c.overlay(r); err != nil {
				return err
			}
			r.set = new(atomic.Pointer[partitions.Set])
			if st.snapshot {
				r.rows += c.unseen
			}
		}
	}
	return nil
}

func (st *Statement) stateFor(t *Table) (*state, error) {
	tx := st.tx
	if t.temporary {
		return st.latest, nil
	}
	if tx.opts.Isolation != Serializable {
		return st.state, nil
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.ended {
		return st.state, nil
	}
	err := tx.lockTable(st.ctx, t, lock.Shared)
	return tx.latest(), err
}

// openOlder reads a version that has another definition than t, or is nil.
func (st *Statement) openOlder(v *version, t *Table) (reader, error) {
	if now := st.tx.store.visible.Load().version(t.id); now == nil || now.table != t || !st.snapshot {
		return reader{}, ErrSchemaChanged
	}
	if v == nil || v.table.counters != t.counters {
		return reader{}, errSnapshotTooOld
	}
	adapted := v.adapted.Load()
	if adapted == nil || adapted.table != t {
		var err error
		if adapted, err = st.tx.store.adapt(v, t); err != nil {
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
func (st *Statement) Scan(t *Table, columns []int, each func(RowID, []types.Value) error) error {
	r, err := st.open(t)
	if err != nil {
		return err
	}
	if columns == nil {
		columns = t.all
	}
	return r.eachRow(st.ctx, columns, each)
}
