package store

import (
	"context"
	"slices"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store/wal"
)

// staged is a state that becomes visible once a log is flushed up to end.
type staged struct {
	state *state
	log   *wal.Log // nil if there is nothing to wait for
	end   int64
}

// commit applies ops to the latest state, and returns once the result is durable and visible. Commits are applied one
// at a time, but wait for the log together. The caller holds its locks throughout, so nobody builds on a row that
// is not yet visible.
func (s *Store) commit(ctx context.Context, ops []op) error {
	if f := s.folder; f != nil && f.broken.Load() {
		if err := s.maintain(ctx, func() error { return nil }); err != nil {
			return err
		}
	}
	for _, o := range ops {
		if write, ok := o.(*writeOp); ok && s.isLarge(write) {
			if err := write.prepare(ctx, s); err != nil {
				return err
			}
		}
	}
	// A commit that is refused waits too, so that the caller can see the earlier one that it may have lost to.
	c, refusal := s.stage(ops)
	if c.log == nil {
		return refusal
	}
	if err := c.log.Flush(c.end); err != nil {
		s.folder.broken.Store(true)
		return writeError(err)
	}
	s.publish(c.state)
	if c.end > s.folder.logLimit.Load() {
		s.wake()
	}
	return refusal
}

// maxScratch is the largest buffer that is kept for the next record.
const maxScratch = 1 << 20

func (s *Store) stage(ops []op) (staged, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed.Load() {
		return staged{}, errClosed
	}
	logged := slices.ContainsFunc(ops, isLogged)
	next := *s.head
	next.number++
	if logged {
		next.seq++
		if s.folder != nil || s.opts.Retention > 0 {
			next.time = max(next.time, s.now())
		}
	}
	for _, o := range ops {
		if err := o.apply(s, &next); err != nil {
			if f := s.folder; f != nil && len(f.staged) > 0 {
				return f.staged[len(f.staged)-1], err
			}
			return staged{}, err
		}
	}
	c := staged{state: &next}
	if f := s.folder; f != nil && f.log != nil {
		if err := f.log.Err(); err != nil {
			f.broken.Store(true)
			return staged{}, writeError(err)
		}
		c.log, c.end = f.log, f.log.End()
		if logged {
			var err error
			if c.end, err = s.appendRecord(&next, ops); err != nil {
				return staged{}, err
			}
		}
		s.publishFlushed()
		f.staged = append(f.staged, c)
	} else {
		s.publish(&next)
		if logged {
			s.retainState(&next)
		}
	}
	obsoleted := next.obsoletions != s.head.obsoletions
	s.head = &next
	s.scheduleMerges(&next, ops, obsoleted)
	return c, nil
}

func isLogged(o op) bool {
	switch o := o.(type) {
	case *writeOp:
		return !o.table.temporary
	case *tableOp:
		return !o.table.temporary
	case *dropTableOp:
		return !o.table.temporary
	}
	return true
}

func (s *Store) appendRecord(st *state, ops []op) (end int64, err error) {
	e := &s.folder.record
	defer func() {
		*e = encoder{Writer: e.Writer}
		if cap(e.Buf) > maxScratch {
			e.Buf = nil
		}
	}()
	e.Buf = e.Buf[:0]
	e.Uint(st.seq)
	e.Int(st.time)
	for _, o := range ops {
		if isLogged(o) {
			o.marshal(e)
		}
	}
	if e.err != nil {
		return 0, e.err
	}
	if len(e.Buf) > wal.MaxRecord {
		return 0, sqlerr.ErrTransCacheFull.New("The transaction changed %d bytes of rows, and the limit is %d",
			len(e.Buf), wal.MaxRecord)
	}
	s.folder.need(e.packs, s.folder.log.Number)
	return s.folder.log.Append(e.Buf), nil
}

// publish makes a state visible, unless a later one is.
func (s *Store) publish(st *state) {
	for old := s.visible.Load(); old.number < st.number && !s.visible.CompareAndSwap(old, st); {
		old = s.visible.Load()
	}
}

// publishFlushed publishes the commits that the log has flushed, whose own goroutines may not have got that far. The
// caller holds mu.
func (s *Store) publishFlushed() {
	f, n := s.folder, 0
	for ; n < len(f.staged) && f.staged[n].end <= f.log.Flushed(); n++ {
		s.publish(f.staged[n].state)
	}
	f.staged = slices.Delete(f.staged, 0, n)
}

// reorganize changes how the latest state is laid out, but not what it holds, and so writes no record.
func (s *Store) reorganize(change func(*state) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.folder; f != nil {
		if err := f.log.Flush(f.log.End()); err != nil {
			return writeError(err)
		}
		s.publishFlushed()
	}
	return s.reorganizeLocked(change)
}

// reorganizeLocked does the work of reorganize. The caller holds mu, and no commit is staged.
func (s *Store) reorganizeLocked(change func(*state) error) error {
	next := *s.head
	next.number++
	if err := change(&next); err != nil {
		return err
	}
	s.head = &next
	s.publish(&next)
	return nil
}

// maintain runs work as the holder of maintenance.work. If the log has failed, it first makes commits possible again,
// by a checkpoint that leaves that log behind.
func (s *Store) maintain(ctx context.Context, work func() error) error {
	if err := s.maintenance.work.LockContext(ctx); err != nil {
		return err
	}
	defer s.maintenance.work.Unlock()
	if s.closed.Load() {
		return errClosed
	}
	if f := s.folder; f != nil && f.broken.Load() {
		if err := s.checkpoint(context.Background(), runningBuffers); err != nil {
			return err
		}
	}
	return work()
}
