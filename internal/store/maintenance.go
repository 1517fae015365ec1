package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/firndb/firn/internal/store/sorted"
)

// maintenance is the background work. Commits depend on one worker, which seals, checkpoints and removes files. So
// merges, which may take seconds, have another.
type maintenance struct {
	merging cancellableMutex // held by whoever merges
	work    cancellableMutex // held by whoever seals, installs a merge, checkpoints or removes files

	mu              sync.Mutex
	flusher, merger worker
	started         bool
	stopped         bool
	timer           *time.Timer
	due             time.Time // of timer
	exited          sync.WaitGroup
	fault           error // the last panic, for Close to report
}

// worker has a goroutine only while there is something to do. maintenance.mu guards it.
type worker struct {
	tables  map[uint64]bool // may need its work
	cancel  context.CancelFunc
	running bool
	again   bool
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

// scheduleMaintenance tells maintenance of the layouts that a commit has made, and the buffers that it has filled. It
// notes in c what maintenance may have fallen behind with.
func (s *Store) scheduleMaintenance(c *staged, ops []op, obsoleted bool) {
	for _, o := range ops {
		t := tableOfOp(o)
		if t == nil {
			continue
		}
		v := c.state.version(t.id)
		if v == nil {
			continue
		}
		fullness, isNew := s.fullness(&v.recent), !v.layout.scheduled.Load()
		c.hasSealed = c.hasSealed || isNew
		if fullness > 0 || isNew {
			s.scheduleMerge(v)
		}
		if fullness > 1 {
			c.behind = t
		}
	}
	if obsoleted && s.folder != nil {
		s.wake()
	}
}

func (s *Store) scheduleMerge(v *version) {
	m := &s.maintenance
	if s.isFull(&v.recent) {
		m.add(&m.flusher, v.table.id)
		s.wake()
	}
	if !v.layout.scheduled.Swap(true) && v.layout.mayNeedMerging() {
		m.add(&m.merger, v.table.id)
		s.wakeWorker(&m.merger, s.mergeStep)
	}
}

func (l *layout) mayNeedMerging() bool {
	return l.len() > 1 || len(l.deleted) > 0 || len(l.locator) > 1 || slices.ContainsFunc(l.indexes, hasSeveral) ||
		l.lackingTerms() != nil
}

func hasSeveral(runs sorted.Runs) bool { return len(runs) > 1 }

func (m *maintenance) add(w *worker, table uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if w.tables == nil {
		w.tables = map[uint64]bool{}
	}
	w.tables[table] = true
}

// take returns a table that may need a worker, or 0.
func (m *maintenance) take(w *worker) uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	for table := range w.tables {
		delete(w.tables, table)
		return table
	}
	return 0
}

// step does one piece of a worker's work, and reports whether there may be more.
type step func(context.Context) (more bool, err error)

// wake has the flusher look for work soon.
func (s *Store) wake() { s.wakeWorker(&s.maintenance.flusher, s.flushStep) }

func (s *Store) wakeWorker(w *worker, next step) {
	m := &s.maintenance
	m.mu.Lock()
	defer m.mu.Unlock()
	w.again = true
	if w.running || !m.started || m.stopped || s.opts.manual || s.opts.ReadOnly {
		return
	}
	var ctx context.Context
	ctx, w.cancel = context.WithCancel(context.Background())
	w.running = true
	m.exited.Go(func() {
		for m.wasWoken(w) {
			err := catchPanic(func() error {
				_ = runSteps(ctx, next) // what failed is tried again, and a commit that needs it gets the error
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

// start lets the workers run, once the store has a state.
func (m *maintenance) start() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.started = true
}

// wasWoken reports whether a worker's goroutine has been woken again. If not, it must end.
func (m *maintenance) wasWoken(w *worker) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	w.running = w.again && !m.stopped
	w.again = false
	if !w.running {
		w.cancel()
	}
	return w.running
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
	for _, w := range [...]*worker{&m.flusher, &m.merger} {
		if w.cancel != nil {
			w.cancel()
		}
	}
	m.mu.Unlock()
	m.exited.Wait()
	return m.fault
}

// runSteps goes on after a step that fails, and returns the first error.
func runSteps(ctx context.Context, next step) (failed error) {
	for more := true; more && ctx.Err() == nil; {
		var err error
		more, err = next(ctx)
		if failed == nil {
			failed = err
		}
	}
	return failed
}

// flushStep seals one table at most, so that checkpoints are not kept waiting.
func (s *Store) flushStep(ctx context.Context) (more bool, err error) {
	m := &s.maintenance
	m.work.Lock()
	defer m.work.Unlock()
	if s.folder != nil {
		err = errors.Join(s.checkpointIfDue(ctx), s.collectGarbage(s.horizon()))
		s.scheduleExpiry()
		if s.folder.broken.Load() {
			return false, err
		}
		err = errors.Join(err, s.boundBuffers(ctx))
	}
	table := m.take(&m.flusher)
	if table == 0 {
		return false, err
	}
	return true, errors.Join(err, s.sealLatest(ctx, table, false, s.isFull))
}

// mergeStep does one merge at most.
func (s *Store) mergeStep(ctx context.Context) (more bool, err error) {
	m := &s.maintenance
	m.merging.Lock()
	defer m.merging.Unlock()
	table := m.take(&m.merger)
	if table == 0 || s.folder != nil && s.folder.broken.Load() {
		return false, nil
	}
	defer s.pin().release()
	v := s.latestVersion(table)
	if v == nil {
		return true, nil
	}
	merged, err := s.mergeNext(ctx, v)
	if merged {
		m.add(&m.merger, table)
		s.wake()
	}
	return true, err
}
