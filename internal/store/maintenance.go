package store

import (
	"context"
	"errors"
	"sync"
	"time"
)

// maintenance is the background work: merges, checkpoints and the removal of files. It has a goroutine only while
// there is something to do.
type maintenance struct {
	work cancellableMutex // held by whoever merges, checkpoints or removes files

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

// cancellableMutex is a mutex whose waiters can be cancelled.
type cancellableMutex chan struct{}

func (t cancellableMutex) Lock()   { t <- struct{}{} }
func (t cancellableMutex) Unlock() { <-t }

func (t cancellableMutex) LockContext(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// scheduleMerges tells maintenance of the layouts that a commit has made, and the buffers that it has filled.
func (s *Store) scheduleMerges(st *state, ops []op, obsoleted bool) {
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
		if v := st.version(t.id); v != nil && (!v.layout.scheduled.Load() || s.fullness(&v.recent) > 0) {
			s.scheduleMerge(v)
		}
	}
	if obsoleted && s.folder != nil {
		s.wake()
	}
}

func (s *Store) scheduleMerge(v *version) {
	v.layout.scheduled.Store(true)
	if v.layout.mayNeedMerging() || s.fullness(&v.recent) > 0 {
		s.maintenance.add(v.table.id)
		s.wake()
	}
}

func (l *layout) mayNeedMerging() bool {
	return l.len() > 1 || len(l.deleted) > 0 || len(l.locator) > 1 || l.longRunsDue()
}

func (m *maintenance) add(table uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tables == nil {
		m.tables = map[uint64]bool{}
	}
	m.tables[table] = true
}

// take returns a table that may need merging, or 0.
func (m *maintenance) take() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	for table := range m.tables {
		delete(m.tables, table)
		return table
	}
	return 0
}

// wake has maintenance look for work soon.
func (s *Store) wake() {
	m := &s.maintenance
	m.mu.Lock()
	defer m.mu.Unlock()
	m.again = true
	if m.running || m.stopped || s.opts.manual || s.opts.ReadOnly {
		return
	}
	var ctx context.Context
	ctx, m.cancel = context.WithCancel(context.Background())
	m.running = true
	m.exited.Go(func() {
		for m.wasWoken() {
			err := catchPanic(func() error {
				_ = s.runMaintenance(ctx) // what failed is tried again, and a commit that needs it gets the error
				return nil
			})
			if err != nil {
				m.mu.Lock()
				m.fault = err
				m.mu.Unlock()
			}
		}
	})
}

// wasWoken reports whether the goroutine has been woken again. If not, it must end.
func (m *maintenance) wasWoken() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running = m.again && !m.stopped
	m.again = false
	if !m.running {
		m.cancel()
	}
	return m.running
}

// wakeAfter calls wake after a while, unless it is to happen sooner already.
func (s *Store) wakeAfter(d time.Duration) {
	m, now := &s.maintenance, time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	dueSooner := m.due.After(now) && m.due.Before(now.Add(d))
	if dueSooner || m.stopped || s.opts.manual || s.opts.ReadOnly {
		return
	}
	m.due = now.Add(d)
	if m.timer == nil {
		m.timer = time.AfterFunc(d, s.wake)
	} else {
		m.timer.Reset(d)
	}
}

func (m *maintenance) stop() (fault error) {
	m.mu.Lock()
	m.stopped = true
	if m.timer != nil {
		m.timer.Stop()
	}
	if m.cancel != nil {
		m.cancel()
	}
	m.mu.Unlock()
	m.exited.Wait()
	return m.fault
}

// runMaintenance does all the maintenance that is due.
func (s *Store) runMaintenance(ctx context.Context) (failed error) {
	for more := true; more && ctx.Err() == nil; {
		var err error
		more, err = s.maintenanceStep(ctx)
		if failed == nil {
			failed = err
		}
	}
	return failed
}

// maintenanceStep does one merge at most, so that checkpoints are not kept waiting.
func (s *Store) maintenanceStep(ctx context.Context) (more bool, err error) {
	s.maintenance.work.Lock()
	defer s.maintenance.work.Unlock()
	if s.folder != nil {
		err = errors.Join(s.checkpointIfDue(ctx), s.collectGarbage())
		s.scheduleExpiry()
		if s.folder.broken.Load() {
			return false, err
		}
	}
	table := s.maintenance.take()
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
		s.maintenance.add(table)
	}
	return true, errors.Join(err, mergeErr)
}
