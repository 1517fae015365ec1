package store

import (
	"context"
	"errors"
	"sync"
	"time"
)

// upkeep is the background work: merges, checkpoints and the removal of files. It has a goroutine only while there is
// something to do.
type upkeep struct {
	work turn // held by whoever merges, checkpoints or removes files

	mu      sync.Mutex
	tables  map[uint64]bool // may need merging
	cancel  context.CancelFunc
	running bool
	again   bool
	stopped bool
	timer   *time.Timer
	due     time.Time // of timer
	exited  sync.WaitGroup
	fault   error // the last panic, for Close to report
}

// turn is a mutex for which a statement can cease to wait.
type turn chan struct{}

func (t turn) Lock()   { t <- struct{}{} }
func (t turn) Unlock() { <-t }

func (t turn) await(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// review tells upkeep of the layouts that a commit has made, and the buffers that it has filled.
func (s *Store) review(st *state, ops []op, shed bool) {
	for _, o := range ops {
		var t *Table
		switch o := o.(type) {
		case *writeOp:
			t = o.table
		case *tableOp:
			t = o.table
		default:
			continue
		}
		if v := st.version(t.id); v != nil && (!v.layout.reviewed.Load() || s.fullness(&v.recent) > 0) {
			s.reviewVersion(v)
		}
	}
	if shed && s.folder != nil {
		s.wake()
	}
}

func (s *Store) reviewVersion(v *version) {
	v.layout.reviewed.Store(true)
	if l := v.layout; l.len() > 1 || len(l.deleted) > 0 || len(l.locator) > 1 || l.longRunsDue() ||
		s.fullness(&v.recent) > 0 {
		s.upkeep.add(v.table.id)
		s.wake()
	}
}

func (u *upkeep) add(table uint64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.tables == nil {
		u.tables = map[uint64]bool{}
	}
	u.tables[table] = true
}

// take returns a table that may need merging, or 0.
func (u *upkeep) take() uint64 {
	u.mu.Lock()
	defer u.mu.Unlock()
	for table := range u.tables {
		delete(u.tables, table)
		return table
	}
	return 0
}

// wake has upkeep look for work soon.
func (s *Store) wake() {
	u := &s.upkeep
	u.mu.Lock()
	defer u.mu.Unlock()
	u.again = true
	if u.running || u.stopped || s.opts.manual || s.opts.ReadOnly {
		return
	}
	var ctx context.Context
	ctx, u.cancel = context.WithCancel(context.Background())
	u.running = true
	u.exited.Go(func() {
		for u.proceed() {
			err := guard(func() error {
				_ = s.tidy(ctx) // what failed is tried again, and a commit that needs it gets the error
				return nil
			})
			if err != nil {
				u.mu.Lock()
				u.fault = err
				u.mu.Unlock()
			}
		}
	})
}

func (u *upkeep) proceed() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.running, u.again = u.again && !u.stopped, false
	if !u.running {
		u.cancel()
	}
	return u.running
}

// wakeAfter is wake after a while, unless it is to happen sooner already.
func (s *Store) wakeAfter(d time.Duration) {
	u, now := &s.upkeep, time.Now()
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.stopped || s.opts.manual || s.opts.ReadOnly || u.due.After(now) && u.due.Before(now.Add(d)) {
		return
	}
	u.due = now.Add(d)
	if u.timer == nil {
		u.timer = time.AfterFunc(d, s.wake)
	} else {
		u.timer.Reset(d)
	}
}

func (u *upkeep) stop() (fault error) {
	u.mu.Lock()
	u.stopped = true
	if u.timer != nil {
		u.timer.Stop()
	}
	if u.cancel != nil {
		u.cancel()
	}
	u.mu.Unlock()
	u.exited.Wait()
	return u.fault
}

// tidy does all the upkeep that is due.
func (s *Store) tidy(ctx context.Context) (failed error) {
	for more := true; more && ctx.Err() == nil; {
		var err error
		more, err = s.tidyStep(ctx)
		if failed == nil {
			failed = err
		}
	}
	return failed
}

// tidyStep does one merge at most, so that checkpoints are not kept waiting.
func (s *Store) tidyStep(ctx context.Context) (more bool, err error) {
	s.upkeep.work.Lock()
	defer s.upkeep.work.Unlock()
	if s.folder != nil {
		err = errors.Join(s.checkpointIfDue(ctx), s.collect())
		s.scheduleExpiry()
		if s.folder.broken.Load() {
			return false, err
		}
	}
	table := s.upkeep.take()
	if table == 0 {
		return false, err
	}
	defer s.pin().release()
	// The commit that asked for this may still be waiting for the log.
	s.mu.Lock()
	v := s.head.version(table)
	s.mu.Unlock()
	if v == nil {
		return true, err
	}
	merged, mergeErr := s.mergeNext(ctx, v)
	if merged {
		s.upkeep.add(table)
	}
	return true, errors.Join(err, mergeErr)
}
