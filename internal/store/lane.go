package store

import "github.com/firndb/firn/internal/types"

// Lane is where one goroutine runs transactions one after another, so that a small one can use the memory of the last.
// Once a transaction of a lane has ended, neither it nor its writers may be used. The zero value is ready for use.
type Lane struct {
	tx   *Tx
	room *room
}

// room holds a transaction's first write set and writer.
type room struct {
	set     writeSet
	buffer  buffer
	writer  Writer
	journal [1]undo
	values  [8]types.Value
}

// Begin is Store.Begin.
func (l *Lane) Begin(s *Store, opts TxOptions) *Tx {
	switch {
	case l.tx != nil && !l.tx.ended:
		return s.Begin(opts)
	case l.tx == nil || l.tx.shared:
		l.tx = new(Tx)
	}
	*l.tx = Tx{}
	l.tx.store, l.tx.opts, l.tx.lane = s, opts, l
	l.tx.SetLockWait(opts.LockWait)
	return l.tx
}

func (tx *Tx) takeRoom() *room {
	if l := tx.lane; tx.room == nil && l != nil && l.room != nil {
		tx.room, l.room = l.room, nil
	} else if tx.room == nil {
		tx.room = new(room)
	}
	return tx.room
}

// leaveRoom hands the room on, unless a statement may still read what is in it.
func (tx *Tx) leaveRoom() {
	if tx.room != nil && tx.lane != nil && !tx.shared {
		*tx.room = room{}
		tx.lane.room = tx.room
	}
	tx.room = nil
}
