package store

import (
	"cmp"

	"github.com/firndb/firn/internal/types"
)

// TxPool lets the transactions that one goroutine runs in turn reuse each other's memory. Once one of them has ended,
// neither it nor its writers may be used. The zero value is ready for use.
type TxPool struct {
	tx    *Tx
	arena *txArena
}

// txArena holds a transaction's first write set and writer, so that a small transaction allocates once at most.
type txArena struct {
	set     writeSet
	buffer  buffer
	writer  Writer
	claim   claim
	journal [1]undo
	values  [8]types.Value
}

// Begin starts a transaction as Store.Begin does, in the memory of the last one if that is free.
func (pool *TxPool) Begin(s *Store, opts TxOptions) *Tx {
	switch {
	case pool.tx != nil && !pool.tx.ended.Load():
		return s.Begin(opts)
	case pool.tx == nil || pool.tx.shared:
		pool.tx = new(Tx)
	}
	*pool.tx = Tx{}
	pool.tx.store = s
	pool.tx.opts = opts
	pool.tx.pool = pool
	pool.tx.opts.LockWait = cmp.Or(opts.LockWait, defaultLockWait)
	return pool.tx
}

func (tx *Tx) acquireArena() *txArena {
	if pool := tx.pool; tx.arena == nil && pool != nil && pool.arena != nil {
		tx.arena, pool.arena = pool.arena, nil
	} else if tx.arena == nil {
		tx.arena = new(txArena)
	}
	return tx.arena
}

// releaseArena returns the arena to the pool, unless a snapshot may still read what is in it.
func (tx *Tx) releaseArena() {
	if tx.arena != nil && tx.pool != nil && !tx.shared {
		*tx.arena = txArena{}
		tx.pool.arena = tx.arena
	}
	tx.arena = nil
}
