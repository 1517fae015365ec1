package store

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/firndb/firn/internal/types"
)

// The lock manager knows rows and keys by name, so it cannot tell that a row lies within a predicate. For that, each
// transaction that writes or locks in a table shows the others a claim: its predicates, the rows that it has locked,
// and the rows that it has written. Whatever is added to a claim is first tested against the other claims, under one
// mutex. So of two things that conflict, the second always sees the first, and waits for its transaction to end.
//
// Lock order: Tx.mu, then claimList.mu, then the lock manager's. Nothing waits for a lock under claimList.mu.

// claimList is the claims on one table.
type claimList struct {
	mu         sync.Mutex
	claims     []*claim
	serial     uint64
	predicates atomic.Int32 // in all claims. It changes under mu, and without any, writers have nothing to test
}

func (l *claimList) next() uint64 {
	l.serial++
	return l.serial
}

// claim is what one transaction has locked and written in one table. The table's claimList.mu guards it.
type claim struct {
	tx     *Tx
	table  *Table
	since  uint64 // orders it among claims and predicates; 0 until it is listed
	serial uint64 // names the lock that others wait on
	closed bool
	// awaited says that tx holds the lock named by serial, for others to wait on.
	awaited bool

	predicates        []*predicateLock
	waiting           *predicateLock // one that was overtaken, and now holds off newcomers
	shared, exclusive []RowID
	entries           []entry
	folded            *roaring64.Bitmap // more of exclusive, once those are many
	loads             []*load
	keyLocks          int

	first [1]RowID // backs exclusive in a transaction of one row
}

// blocker is the key, in claimSpace, of the lock that ends a conflict. The zero value is no conflict.
type blocker uint64

// enter locks the list, and puts c on it. Unless it fails, the caller must call leave.
func (c *claim) enter() error {
	l := &c.table.claims
	l.mu.Lock()
	if c.closed {
		l.mu.Unlock()
		return errFinished
	}
	if c.since == 0 {
		c.since = l.next()
		c.serial = c.since
		c.exclusive = c.first[:0]
		l.claims = append(l.claims, c)
	}
	return nil
}

func (c *claim) leave() { c.table.claims.mu.Unlock() }

// close takes c off the list. Its transaction's locks must be released only afterwards.
func (c *claim) close() {
	l := &c.table.claims
	l.mu.Lock()
	defer l.mu.Unlock()
	c.closed = true
	if i := slices.Index(l.claims, c); i >= 0 {
		l.claims = slices.Delete(l.claims, i, i+1)
	}
	if n := len(c.predicates); n > 0 {
		l.predicates.Add(int32(-n))
	}
	c.dropWaiting()
}

// isNewcomer reports whether nobody can be waiting for c.
func (c *claim) isNewcomer() bool {
	return len(c.predicates)+len(c.shared)+len(c.exclusive)+len(c.entries)+len(c.loads) == 0 && c.folded == nil
}

// blockedBy returns the first other claim with a predicate for which conflicts holds.
func (c *claim) blockedBy(conflicts func(*predicateLock) bool) blocker {
	l := &c.table.claims
	if l.predicates.Load() == 0 {
		return 0
	}
	for _, other := range l.claims {
		if other == c {
			continue
		}
		if slices.ContainsFunc(other.predicates, conflicts) || c.yieldsTo(other.waiting) && conflicts(other.waiting) {
			return other.block()
		}
	}
	return 0
}

// yieldsTo keeps a predicate from being overtaken for ever. Only newcomers yield, as it may be waiting for the rest.
func (c *claim) yieldsTo(waiting *predicateLock) bool {
	return waiting != nil && c.isNewcomer() && (c.waiting == nil || waiting.queued < c.waiting.queued)
}

// block makes c's transaction hold a lock until it ends. Most transactions block nobody, and so never take it.
func (c *claim) block() blocker {
	if !c.awaited {
		c.awaited = true
		c.tx.store.locks.Give(&c.tx.owner, c.table.lockName(claimSpace, c.serial))
	}
	return blocker(c.serial)
}

// wakeBlocked makes those who wait for c test it again.
func (c *claim) wakeBlocked() {
	if c.awaited {
		c.awaited = false
		c.tx.store.locks.Restore(&c.tx.owner, c.table.lockName(claimSpace, c.serial), 0)
		c.serial = c.table.claims.next()
	}
}

// addRow claims a row that the transaction has just locked, unless it lies within another's predicate.
func (c *claim) addRow(id RowID, mode LockMode) (b blocker, err error) {
	if err := c.enter(); err != nil {
		return 0, err
	}
	defer c.leave()
	if c.table.claims.predicates.Load() > 0 {
		b, err = c.rowBlocker(id, mode)
	}
	switch {
	case b != 0 || err != nil:
	case mode == Exclusive:
		c.exclusive = append(c.exclusive, id)
	default:
		c.shared = append(c.shared, id)
	}
	return b, err
}

func (c *claim) rowBlocker(id RowID, mode LockMode) (_ blocker, err error) {
	defer c.tx.store.pin().release()
	var row func(col int) types.Value
	sought := false
	b := c.blockedBy(func(p *predicateLock) bool {
		if !p.excludes(mode) || id > p.lastRow {
			return false
		}
		if !sought {
			sought = true
			r := c.committed()
			row = r.lazyRow(id, &err)
		}
		return row != nil && p.Predicate.MayHold(row) && err == nil
	})
	return b, err
}

// committed reads the latest commit. The caller holds a pin. The table is there, as the claim's transaction has an
// intention on it.
func (c *claim) committed() reader { return c.tx.latest().version(c.table.id).reader() }

// dropRow undoes addRow. It is quickest for the row that was added last.
func (c *claim) dropRow(id RowID, mode LockMode) {
	if c.enter() != nil {
		return
	}
	defer c.leave()
	rows := &c.shared
	if mode == Exclusive {
		rows = &c.exclusive
	}
	for i, other := range slices.Backward(*rows) {
		if other == id {
			*rows = slices.Delete(*rows, i, i+1)
			break
		}
	}
	c.wakeBlocked()
}

// entryBlocker finds a predicate that a row would enter. old is nil for a new row.
func (c *claim) entryBlocker(row, old []types.Value) blocker {
	return c.blockedBy(func(p *predicateLock) bool {
		return p.Cover&CoverGaps != 0 && p.matchesRow(row) && (old == nil || !p.matchesRow(old))
	})
}

// retract withdraws the writes that a rollback to a savepoint undoes.
func (c *claim) retract(to *changes) {
	if c.enter() != nil {
		return
	}
	defer c.leave()
	c.entries = to.own.entries
	c.loads = to.loads
	c.wakeBlocked()
}

// foldExclusive moves the locked rows to a form that takes bits for each. They can then no longer be dropped.
func (c *claim) foldExclusive() {
	if c.folded == nil {
		c.folded = roaring64.New()
	}
	for _, id := range c.exclusive {
		c.folded.Add(uint64(id))
	}
	c.exclusive = c.exclusive[:0]
}
