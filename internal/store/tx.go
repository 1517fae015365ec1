package store

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firndb/firn/internal/store/lock"
)

// Isolation is what a transaction's plain reads see.
type Isolation uint8

// The levels.
const (
	RepeatableRead Isolation = iota // one snapshot, taken at the first read
	ReadCommitted                   // a snapshot for each statement
	Serializable                    // the latest commit, which the caller must read under shared locks
)

// TxOptions are the settings of a transaction.
type TxOptions struct {
	Isolation Isolation
	ReadOnly  bool
	LockWait  time.Duration // 0 for the default
}

// Tx is a snapshot and a private set of writes. One goroutine at a time uses it.
type Tx struct {
	store   *Store
	opts    TxOptions
	owner   lock.Owner
	private *state // set for the transaction inside a Change, which sees this in place of the latest commit

	snapshotState *state
	pin           *pin
	loadPin       *pin // keeps the blocks that its loads share with a table

	sets           []*writeSet
	journal        []undo
	savepointEpoch int // counts savepoints and rollbacks to them
	savepointFloor int // no savepoint in use lies later in the journal, so a set needs one record from here on
	packWriters    []*packWriter
	memory         memoryAccount
	first          [1]*writeSet // backs sets

	gate   Gate     // may be nil
	pool   *TxPool  // nil if it is in none
	arena  *txArena // nil until it has a writer
	shared bool     // a Snapshot or a Loader may outlive it

	// Once shared, a Snapshot may lock from other goroutines. mu guards owner and claims, and is held during a wait.
	mu         sync.Mutex
	claims     []*claim
	firstClaim [1]*claim // backs claims
	ended      atomic.Bool
}

// writeSet is a transaction's changes to one table.
type writeSet struct {
	changes
	journaled int    // the length of the journal up to its last record
	claim     *claim // shows the changes to others; nil if no other transaction can use the table

	spilled      [2]spillMark
	followsMoves bool
	keyLocks     int  // those on single keys that it has taken to write them
	hasAllKeys   bool // it holds the lock that stands for all keys

	lastRead *rowRead // may be nil

	op writeOp // what it commits as
}

type changes struct {
	table *Table
	loads []*load
	own   writes
	added int64 // rows, less those deleted
	// unseen counts the rows that were updated or deleted here, but committed too late for the snapshot, less the stale
	// rows that are hidden.
	unseen int64
}

type undo struct {
	set       *writeSet
	before    changes
	journaled int // as the set had it
}

// Savepoint is a moment in a transaction. The zero value is its start.
type Savepoint struct{ journal, floor int }

// Begin starts a transaction. It takes no snapshot yet.
func (s *Store) Begin(opts TxOptions) *Tx {
	opts.LockWait = cmp.Or(opts.LockWait, defaultLockWait)
	return &Tx{store: s, opts: opts}
}

// share says that other goroutines may use the transaction from now on. They read the flag, so it is written only once.
func (tx *Tx) share() {
	if !tx.shared {
		tx.shared = true
	}
}

// SetLockWait changes how long the transaction waits for a lock from now on.
func (tx *Tx) SetLockWait(d time.Duration) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.opts.LockWait = cmp.Or(d, defaultLockWait)
}

// TakeSnapshot takes the transaction's snapshot now, if its level has one and it is not yet taken.
func (tx *Tx) TakeSnapshot() {
	if tx.snapshotState == nil && tx.opts.Isolation == RepeatableRead && !tx.ended.Load() {
		tx.pin = tx.store.pin()
		tx.snapshotState = tx.latest()
	}
}

// HasSnapshot reports whether the transaction has taken its snapshot.
func (tx *Tx) HasSnapshot() bool { return tx.snapshotState != nil }

// DropSnapshot undoes TakeSnapshot. Since then the transaction must have written nothing, and shown no row to anyone.
func (tx *Tx) DropSnapshot() {
	tx.pin.release()
	tx.pin = nil
	tx.snapshotState = nil
}

// latest returns the latest commit. Its files stay only if a pin was taken first.
func (tx *Tx) latest() *state {
	if tx.private != nil {
		return tx.private
	}
	return tx.store.visible.Load()
}

func (tx *Tx) usable() error {
	switch {
	case tx.ended.Load():
		return errFinished
	case tx.store.closed.Load():
		return errClosed
	}
	return nil
}

func (tx *Tx) setOf(t *Table) *writeSet {
	for _, set := range slices.Backward(tx.sets) {
		if set.table == t {
			return set
		}
	}
	arena := tx.acquireArena()
	set := &arena.set
	if set.table == nil {
		tx.sets = tx.first[:0]
		tx.journal = arena.journal[:0]
	} else {
		set = new(writeSet)
	}
	set.table = t
	tx.sets = append(tx.sets, set)
	return set
}

// saveUndo saves a set's state for a rollback, once after each savepoint. It is called before each change.
func (tx *Tx) saveUndo(set *writeSet) {
	if set.journaled <= tx.savepointFloor {
		tx.journal = append(tx.journal, undo{set, set.changes, set.journaled})
		set.journaled = len(tx.journal)
	}
}

func (c *changes) empty() bool { return len(c.own.entries) == 0 && len(c.loads) == 0 }

// Savepoint marks the present moment, at no cost.
func (tx *Tx) Savepoint() Savepoint {
	p := Savepoint{len(tx.journal), tx.savepointFloor}
	tx.savepointEpoch++
	tx.savepointFloor = p.journal
	return p
}

// Release gives up a savepoint and all later ones, so that one for each row takes no more memory than one in all.
func (tx *Tx) Release(p Savepoint) {
	kept := tx.journal[:p.journal]
	for _, u := range tx.journal[p.journal:] {
		switch {
		case u.journaled <= p.floor:
			kept = append(kept, u)
			u.set.journaled = len(kept)
		case u.journaled <= p.journal:
			u.set.journaled = u.journaled
		}
	}
	clear(tx.journal[len(kept):])
	tx.journal = kept
	tx.savepointFloor = p.floor
}

// RollbackTo undoes the writes since a savepoint, which stays valid, and keeps their locks. Snapshots that were
// taken since then must not be read afterwards.
func (tx *Tx) RollbackTo(p Savepoint) {
	for len(tx.journal) > p.journal {
		last := &tx.journal[len(tx.journal)-1]
		tx.releaseMemory(int64(last.set.own.bytes - last.before.own.bytes))
		last.set.changes = last.before
		last.set.journaled = last.journaled
		if c := last.set.claim; c != nil {
			c.retract(&last.set.changes)
		}
		last.set.own.rewind()
		*last = undo{}
		tx.journal = tx.journal[:len(tx.journal)-1]
	}
	tx.savepointEpoch++
	tx.savepointFloor = p.journal
}

// takeOps empties the write sets into ops.
func (tx *Tx) takeOps(ops []op) []op {
	for _, set := range tx.sets {
		if entries := set.own.net(); len(entries) > 0 || len(set.loads) > 0 {
			set.op = writeOp{table: set.table, loads: set.loads, entries: entries}
			ops = append(ops, &set.op)
		}
	}
	tx.sets, tx.journal, tx.savepointFloor = nil, nil, 0
	return ops
}

// Commit makes the writes durable and visible, and ends the transaction even if it fails.
func (tx *Tx) Commit() error { return tx.CommitContext(context.Background()) }

// CommitContext is like Commit, but a long commit fails, and changes nothing, if ctx ends before it is logged.
func (tx *Tx) CommitContext(ctx context.Context) error {
	var buf [2]op
	return tx.commit(ctx, tx.takeOps(buf[:0]))
}

func (tx *Tx) commit(ctx context.Context, ops []op) error {
	if tx.ended.Load() {
		return errFinished
	}
	defer tx.Rollback()
	if len(ops) == 0 {
		return nil
	}
	// Even a commit that fails may reach the log, so from here on its files are left to maintenance.
	packWriters := tx.packWriters
	tx.packWriters = nil
	defer func() {
		for _, f := range packWriters {
			f.keep()
		}
	}()
	return tx.store.commit(ctx, ops)
}

// Rollback ends the transaction, if it has not ended yet, and releases its locks.
func (tx *Tx) Rollback() {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.ended.Load() {
		return
	}
	for _, c := range tx.claims {
		c.close()
	}
	tx.store.locks.ReleaseAll(&tx.owner)
	tx.releaseMemory(tx.memory.used)
	tx.pin.release()
	tx.loadPin.release()
	for _, f := range tx.packWriters {
		f.discard()
	}
	tx.releaseArena()
	tx.ended.Store(true)
	tx.claims = nil
	tx.snapshotState = nil
	tx.pin = nil
	tx.loadPin = nil
	tx.sets = nil
	tx.journal = nil
	tx.packWriters = nil
}
