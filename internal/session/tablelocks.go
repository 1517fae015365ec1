package session

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

// tableLocks is what LOCK TABLES holds. It keeps out other sessions' writes and locks. Plain reads never wait.
type tableLocks struct {
	inUse   atomic.Bool // spares writers the mutex while nothing is locked
	mu      sync.Mutex
	holds   map[*Session]*lockSet
	changed chan struct{} // closed when a session unlocks
}

// lockSet is the tables of one LOCK TABLES.
type lockSet struct {
	writes  map[uint64]bool // by table: whether the lock is WRITE
	drained bool            // the writers that were open have ended, so others must wait
}

func (h *lockSet) has(table uint64) bool {
	_, locked := h.writes[table]
	return locked
}

func (h *lockSet) conflictsWith(other *lockSet) bool {
	for id, write := range h.writes {
		if other.has(id) && (write || other.writes[id]) {
			return true
		}
	}
	return false
}

// try calls granted under the mutex, unless another session's locks conflict. Then it returns what to wait for.
func (l *tableLocks) try(s *Session, conflicts func(*lockSet) bool, granted func()) (changed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for holder, held := range l.holds {
		if holder != s && conflicts(held) {
			return l.changed
		}
	}
	granted()
	return nil
}

// await tries until it is granted.
func (l *tableLocks) await(ctx context.Context, s *Session, conflicts func(*lockSet) bool, granted func()) error {
	timeout := time.NewTimer(s.Settings.DDLLockWait)
	defer timeout.Stop()
	for {
		changed := l.try(s, conflicts, granted)
		if changed == nil {
			return nil
		}
		select {
		case <-changed:
		case <-timeout.C:
			return sqlerr.ErrLockWaitTimeout.New("Lock wait timeout exceeded; another session holds LOCK TABLES")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tableGate is the store.Gate of a session.
type tableGate Session

// Gate returns what keeps the session from the tables that LOCK TABLES holds.
func (s *Session) Gate() store.Gate { return (*tableGate)(s) }

func excludes(t *store.Table, write bool) func(*lockSet) bool {
	return func(held *lockSet) bool { return held.drained && held.has(t.ID()) && (write || held.writes[t.ID()]) }
}

// hasOnlyReadLock must be called under the mutex.
func (l *tableLocks) hasOnlyReadLock(s *Session, t *store.Table) bool {
	own := l.holds[s]
	return own != nil && own.has(t.ID()) && !own.writes[t.ID()]
}

func (g *tableGate) IsOpen(t *store.Table, write bool) (open bool) {
	s, l := (*Session)(g), &g.Instance.tableLocks
	if !l.inUse.Load() {
		return true
	}
	l.try(s, excludes(t, write), func() { open = !write || !l.hasOnlyReadLock(s, t) })
	return open
}

func (g *tableGate) Await(ctx context.Context, t *store.Table, write bool) error {
	s, l := (*Session)(g), &g.Instance.tableLocks
	l.mu.Lock()
	refused := write && l.hasOnlyReadLock(s, t)
	l.mu.Unlock()
	if refused {
		return sqlerr.ErrTableNotLockedForWrite.New(
			"Table '%s' was locked with a READ lock and can't be updated", t.Name())
	}
	return l.await(ctx, s, excludes(t, write), func() {})
}

// LocksTables reports whether the session is under LOCK TABLES.
func (s *Session) LocksTables() bool { return s.locksTables }

// LockTables locks permanent tables: those that map to true for WRITE, and the others for READ.
func (s *Session) LockTables(ctx context.Context, tables map[*store.Table]bool) error {
	l := &s.Instance.tableLocks
	wanted := &lockSet{writes: map[uint64]bool{}}
	for t, write := range tables {
		wanted.writes[t.ID()] = write
	}
	err := l.await(ctx, s, wanted.conflictsWith, func() {
		if l.holds == nil {
			l.holds = map[*Session]*lockSet{}
			l.changed = make(chan struct{})
		}
		l.holds[s] = wanted
		l.inUse.Store(true)
		s.locksTables = true
	})
	if err == nil && !s.Options.ReadOnly {
		err = s.drainWriters(ctx, wanted, tables)
	}
	if err != nil {
		s.UnlockTables()
	}
	return err
}

// drainWriters waits for the tables' open writers, as a change to their definitions does. It commits no such change.
func (s *Session) drainWriters(ctx context.Context, held *lockSet, tables map[*store.Table]bool) error {
	change := s.Instance.Store.Change(ctx, s.Settings.DDLLockWait)
	defer change.Rollback()
	for t := range tables {
		if _, err := change.AlterTable(t, t.Definition()); err != nil {
			return err
		}
	}
	l := &s.Instance.tableLocks
	l.mu.Lock()
	defer l.mu.Unlock()
	held.drained = true
	return nil
}

// UnlockTables gives up what LockTables took.
func (s *Session) UnlockTables() {
	if !s.locksTables {
		return
	}
	s.locksTables = false
	s.changePlanSettings(func(p *PlanSettings) { p.Locked = nil })
	l := &s.Instance.tableLocks
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.holds, s)
	close(l.changed)
	l.changed = make(chan struct{})
	l.inUse.Store(len(l.holds) > 0)
}

// LockedTables is what LOCK TABLES confines a session to. It never changes.
type LockedTables struct {
	writes  map[uint64]bool // by a table's id: whether it is locked for writing
	hasView bool            // which may stand for any table
}

// Confine limits the session to the tables that it has locked.
func (s *Session) Confine(tables map[*store.Table]bool, hasView bool) {
	locked := &LockedTables{writes: map[uint64]bool{}, hasView: hasView}
	for t, write := range tables {
		locked.writes[t.ID()] = write
	}
	s.changePlanSettings(func(p *PlanSettings) { p.Locked = locked })
}

// Check refuses a table that is not locked. l may be nil.
func (l *LockedTables) Check(t *schema.Table) error {
	if l == nil || l.hasView || t.Temporary {
		return nil
	}
	if _, locked := l.writes[t.Stored.ID()]; !locked {
		return sqlerr.ErrTableNotLocked.New("Table '%s' was not locked with LOCK TABLES", t.Name)
	}
	return nil
}

// CheckWritable refuses a table that is locked only for reading.
func (l *LockedTables) CheckWritable(t plan.Table) error {
	if stored, ok := t.(*store.Table); ok {
		if write, locked := l.writes[stored.ID()]; locked && !write {
			return sqlerr.ErrTableNotLockedForWrite.New(
				"Table '%s' was locked with a READ lock and can't be updated", t.Name())
		}
	}
	return nil
}
