package store

import "github.com/firndb/firn/internal/sqlerr"

// budget is what one transaction holds of Options.WriteBytes. It books that with the store a step at a time, so small
// transactions never meet the limit, or each other.
type budget struct{ held, booked int64 }

const (
	bookingStep = 1 << 20
	// lockOverhead is about what it takes to hold a lock that shares no group, and to find a new row by its key.
	lockOverhead = 192
)

// hold accounts for more memory, or fails if the open transactions have too much together.
func (tx *Tx) hold(bytes int) error {
	b, s := &tx.budget, tx.store
	if more := b.held + int64(bytes) - b.booked; more > bookingStep {
		if s.booked.Add(more) > s.opts.WriteBytes {
			s.booked.Add(-more)
			return sqlerr.ErrOutOfMemory.New(
				"Out of memory: the rows that open transactions have changed or locked need more than %d bytes. "+
					"Change fewer rows in one transaction, or raise memory_limit", s.opts.WriteBytes)
		}
		b.booked += more
	}
	b.held += int64(bytes)
	return nil
}

func (tx *Tx) letGo(bytes int64) {
	b := &tx.budget
	b.held -= bytes
	if b.held < b.booked {
		tx.store.booked.Add(b.held - b.booked)
		b.booked = b.held
	}
}
