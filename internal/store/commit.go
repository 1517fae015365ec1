package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store/wal"
)

// staged is a state that becomes visible once a log is flushed up to end.
type staged struct {
	state     *state
	log       *wal.Log // nil if there is nothing to wait for
	end       int64
	behind    *Table // one whose buffer has filled faster than maintenance seals it
	hasSealed bool   // it has made a layout, whose blocks wait in memory for a checkpoint
}

// commit applies ops to the latest state, and returns once the result is durable and visible. Commits are applied one
// at a time, but wait for the log together. The caller holds its locks throughout, so nobody builds on a row that
// is not yet visible.
func (s *Store) commit(ctx context.Context, ops []op) error {
	if f := s.folder; f != nil && f.broken.Load() {
		if err := s.stall(ctx, func() error { return nil }); err != nil {
			return err
		}
	}
	// A commit that is refused waits too, so that the caller can see the earlier one that it may have lost to.
	c, refusal := s.prepareAndStage(ctx, ops)
	if f := s.folder; c.log != nil {
		if err := c.log.Flush(c.end); err != nil {
			f.broken.Store(true)
			return f.writeError(err)
		}
		s.publish(c.state)
		if f.isLogLong(c.end) {
			s.wake()
		}
		if c.hasSealed && c.end > 2*f.logLimit.Load() {
			// The commit stands whatever comes of this.
			_ = s.stall(ctx, func() error { return s.checkpointIfDue(ctx) })
		}
	}
	if c.behind != nil && refusal == nil {
		// The commit stands whatever comes of this.
		_ = s.stall(ctx, func() error { return s.sealLatest(ctx, c.behind.id, false, s.isFull) })
	}
	return refusal
}

// prepareAndStage does the long work of large writes before it takes mu. Meanwhile only the commits to their own
// tables wait.
func (s *Store) prepareAndStage(ctx context.Context, ops []op) (staged, error) {
	var large []*writeOp
	for _, o := range ops {
		if write, ok := o.(*writeOp); ok && s.isLarge(write) {
			large = append(large, write)
		}
	}
	if large == nil {
		return s.stage(ops, nil)
	}
	for _, write := range large {
		if len(write.loads) > 0 && !write.loads[0].clears {
			s.flushAhead(ctx, write.table)
		}
	}
	done := make(chan struct{})
	s.lockFor(ops, nil)
	if s.preparing == nil {
		s.preparing = map[uint64]chan struct{}{}
	}
	for _, o := range ops {
		if t := tableOfOp(o); t != nil {
			s.preparing[t.id] = done
		}
	}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		maps.DeleteFunc(s.preparing, func(_ uint64, other chan struct{}) bool { return other == done })
		close(done)
	}()
	for _, write := range large {
		if err := write.prepare(ctx, s); err != nil {
			return staged{}, err
		}
	}
	return s.stage(ops, done)
}

// lockFor takes mu at a moment when no commit but own is being prepared for the tables of some ops.
func (s *Store) lockFor(ops []op, own chan struct{}) {
	s.mu.Lock()
	for i := 0; i < len(ops) && len(s.preparing) > 0; i++ {
		t := tableOfOp(ops[i])
		if t == nil {
			continue
		}
		if done := s.preparing[t.id]; done != nil && done != own {
			s.mu.Unlock()
			<-done
			s.mu.Lock()
			i = -1
		}
	}
}

// tableOfOp returns the table that an op writes or defines, or nil.
func tableOfOp(o op) *Table {
	switch o := o.(type) {
	case *writeOp:
		return o.table
	case *tableOp:
		return o.table
	case *dropTableOp:
		return o.table
	}
	return nil
}

// maxScratch is the largest buffer that is kept for the next record.
const maxScratch = 1 << 20

func (s *Store) stage(ops []op, preparing chan struct{}) (staged, error) {
	s.lockFor(ops, preparing)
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
			return staged{}, f.writeError(err)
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
	s.notifyWatchers(ops)
	s.scheduleMaintenance(&c, ops, obsoleted)
	return c, nil
}

func isLogged(o op) bool {
	t := tableOfOp(o)
	return t == nil || !t.temporary
}

func (s *Store) appendRecord(st *state, ops []op) (end int64, err error) {
	e := &s.folder.record
	defer func() {
		*e = encoder{Writer: e.Writer, row: e.row}
		if cap(e.Buf) > maxScratch {
			*e = encoder{}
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
	// The buffers hold what the log leaves out, and so may grow although no checkpoint is due.
	step := int64(s.opts.PartitionBytes)
	total := s.folder.omitted.Add(int64(e.omitted))
	if total%step < int64(e.omitted) {
		s.wake()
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

// reorganize changes how the latest state is laid out, but not what it holds, and so writes no record. If it
// is about one table, it waits for a large commit to that.
func (s *Store) reorganize(t *Table, change func(*state) error) error {
	s.lockFor([]op{&writeOp{table: t}}, nil)
	defer s.mu.Unlock()
	defer s.stalls.addSince(time.Now())
	if f := s.folder; f != nil {
		if err := f.log.Flush(f.log.End()); err != nil {
			return f.writeError(err)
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
		if err := s.checkpoint(context.Background(), f.runningBuffers()); err != nil {
			return err
		}
	}
	return work()
}
