package store

import (
	"context"
	"time"

	"github.com/firndb/firn/internal/store/lock"
)

// The spaces of a table's locks. Those from keySpace on are the keys of the index of that ID.
const (
	tableSpace = iota
	rowSpace
	allKeysSpace // intended by whoever locks a key, and taken whole by a bulk load
	claimSpace   // held by a transaction whose claim others wait for
	keySpace
)

func (t *Table) lockName(space, key uint64) lock.Name {
	return lock.Name{Table: t.id, Space: space, Key: key}
}

// Gate keeps transactions from tables for a reason that the store does not know: LOCK TABLES.
// A gate must close only while a Change has locked the table.
type Gate interface {
	// IsOpen reports whether a table may be locked now, to write it or only to read it.
	IsOpen(t *Table, write bool) bool
	// Await waits until the gate has been open, or says why it will not be.
	Await(ctx context.Context, t *Table, write bool) error
}

// SetGate makes the transaction pass a gate whenever it locks a table.
func (tx *Tx) SetGate(g Gate) { tx.gate = g }

// lock returns the rights that the transaction had before, or an error of package lock.
func (tx *Tx) lock(
	ctx context.Context, t *Table, space, key uint64, mode lock.Mode, waits bool,
) (had lock.Mode, err error) {
	if t.temporary || tx.private != nil && space != tableSpace { // a Change writes only rows that nobody else sees
		return lock.Exclusive, nil
	}
	if tx.shared {
		tx.mu.Lock()
		defer tx.mu.Unlock()
	}
	if tx.ended.Load() {
		return 0, errFinished
	}
	var timeout time.Duration
	if waits {
		timeout = tx.opts.LockWait
	}
	return tx.store.locks.Acquire(ctx, &tx.owner, t.lockName(space, key), mode, timeout)
}

// restore undoes a call of lock.
func (tx *Tx) restore(t *Table, space, key uint64, had lock.Mode) {
	if tx.shared {
		tx.mu.Lock()
		defer tx.mu.Unlock()
	}
	tx.store.locks.Restore(&tx.owner, t.lockName(space, key), had)
}

func (tx *Tx) lockTable(ctx context.Context, t *Table, mode lock.Mode) error {
	write := mode != lock.IntendShared
	for {
		had, err := tx.lock(ctx, t, tableSpace, 0, mode, true)
		if err != nil || tx.gate == nil || t.temporary || tx.gate.IsOpen(t, write) {
			return lockError(err)
		}
		// Whoever has closed the gate may want to alter the table, so we must not hold it while we wait.
		tx.restore(t, tableSpace, 0, had)
		if err := tx.gate.Await(ctx, t, write); err != nil {
			return err
		}
	}
}

// intend takes an intention on a table, which from then on cannot be altered until the transaction ends.
func (tx *Tx) intend(ctx context.Context, t *Table, write bool) error {
	if err := tx.usable(); err != nil {
		return err
	}
	if t.past != nil {
		return errPast
	}
	mode := lock.IntendShared
	if write {
		mode = lock.IntendExclusive
	}
	if err := tx.lockTable(ctx, t, mode); err != nil {
		return err
	}
	if v := tx.latest().version(t.id); v == nil || v.table != t {
		return ErrSchemaChanged
	}
	return nil
}

// claimOn returns the transaction's claim on a table, or nil if it needs none. A new one is made in spare, unless that
// is nil or in use.
func (tx *Tx) claimOn(t *Table, spare *claim) *claim {
	if t.temporary || tx.private != nil {
		return nil
	}
	if tx.shared {
		tx.mu.Lock()
		defer tx.mu.Unlock()
	}
	for _, c := range tx.claims {
		if c.table == t {
			return c
		}
	}
	c := spare
	if c == nil || c.tx != nil {
		c = new(claim)
	}
	c.tx = tx
	c.table = t
	c.closed = tx.ended.Load()
	if tx.claims == nil {
		tx.claims = tx.firstClaim[:0]
	}
	tx.claims = append(tx.claims, c)
	return c
}
