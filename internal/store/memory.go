package store

import "github.com/firndb/firn/internal/sqlerr"

// memoryAccount is the part of Options.WriteBytes that one transaction uses. It reserves memory from the store in large
// steps, so small transactions never meet the limit or contend for the shared counter.
type memoryAccount struct{ used, reserved int64 }

const (
	reservationStep = 1 << 20
	// lockOverhead is about what it takes to hold a lock that shares no group, and to find a new row by its key.
	lockOverhead = 192
)

// reserveMemory accounts for more memory, or fails if the open transactions together exceed the limit.
func (tx *Tx) reserveMemory(bytes int) error {
	b, s := &tx.memory, tx.store
	if more := b.used + int64(bytes) - b.reserved; more > reservationStep {
		if s.reserved.Add(more) > s.opts.WriteBytes {
			s.reserved.Add(-more)
			return sqlerr.ErrOutOfMemory.New(
				"Out of memory: the rows that open transactions have changed or locked need more than %d bytes. "+
					"Change fewer rows in one transaction, or raise memory_limit", s.opts.WriteBytes)
		}
		b.reserved += more
	}
	b.used += int64(bytes)
	return nil
}

func (tx *Tx) releaseMemory(bytes int64) {
	b := &tx.memory
	b.used -= bytes
	if b.used < b.reserved {
		tx.store.reserved.Add(b.used - b.reserved)
		b.reserved = b.used
	}
}
