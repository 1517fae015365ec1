package backend

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

// tableLocks is what LOCK TABLES holds. It keeps out other sessions' writes and locks. Plain reads never wait.
type tableLocks struct {
	inUse   atomic.Bool // spares writers the mutex while nothing is locked
	mu      sync.Mutex
	holds   map[*session]*hold
	changed chan struct{} // closed when a hold ends
}

type hold struct {
	writes  map[uint64]bool // by table: whether the lock is WRITE
	drained bool            // the writers that were open have ended, so others must wait
}

// await waits until no other session's hold is in the way, and then calls granted under the mutex.
func (l *tableLocks) await(x *execution, inTheWay func(*hold) bool, granted func()) error {
	var timeout <-chan time.Time
	for {
		l.mu.Lock()
		blocked, changed := false, l.changed
		for s, h := range l.holds {
			blocked = blocked || s != x.session && inTheWay(h)
		}
		if !blocked {
			granted()
		}
		l.mu.Unlock()
		if !blocked {
			return nil
		}
		if timeout == nil {
			timeout = time.After(x.settings.lockWait)
		}
		select {
		case <-changed:
		case <-timeout:
			return sqlerr.ErrLockWaitTimeout.New("Lock wait timeout exceeded; another session holds LOCK TABLES")
		case <-x.ctx.Done():
			return x.ctx.Err()
		}
	}
}

// mayWrite waits until the session may write a table.
func (l *tableLocks) mayWrite(x *execution, t *schema.Table) (err error) {
	if !l.inUse.Load() {
		return nil
	}
	id, readOnly := t.Stored.ID(), false
	err = l.await(x, func(h *hold) bool { return h.drained && h.has(id) }, func() {
		own := l.holds[x.session]
		readOnly = own != nil && own.has(id) && !own.writes[id]
	})
	if readOnly {
		return sqlerr.ErrTableNotLockedForWrite.New("Table '%s' was locked with a READ lock and can't be updated",
			t.Name)
	}
	return err
}

func (h *hold) has(table uint64) bool {
	_, locked := h.writes[table]
	return locked
}

func (l *tableLocks) release(s *session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.holds, s)
	close(l.changed)
	l.changed = make(chan struct{})
	l.inUse.Store(len(l.holds) > 0)
}

// lockTables is LOCK TABLES and UNLOCK TABLES.
func (x *execution) lockTables(c *dialect.LockTables) error {
	l := &x.engine.tableLocks
	if len(c.Tables) == 0 {
		if x.locksTables {
			defer x.unlockTables()
			return x.commitImplicitly()
		}
		return nil
	}
	if err := x.commitImplicitly(); err != nil {
		return err
	}
	x.unlockTables()
	wanted, tables := &hold{writes: map[uint64]bool{}}, map[uint64]*schema.Table{}
	for i, name := range c.Tables {
		t, isView, err := x.tableOrView(name)
		if err != nil {
			return err
		}
		if !isView && !t.Temporary {
			id := t.Stored.ID()
			tables[id] = t
			wanted.writes[id] = wanted.writes[id] || c.Write[i]
		}
	}
	err := l.await(x, func(h *hold) bool {
		for id, write := range wanted.writes {
			if h.has(id) && (write || h.writes[id]) {
				return true
			}
		}
		return false
	}, func() {
		if l.holds == nil {
			l.holds = map[*session]*hold{}
			l.changed = make(chan struct{})
		}
		l.holds[x.session], x.locksTables = wanted, true
		l.inUse.Store(true)
	})
	if err == nil && !x.options.ReadOnly {
		err = x.drainWriters(wanted, slices.Collect(maps.Values(tables)))
	}
	if err != nil {
		x.unlockTables()
	}
	return err
}

// drainWriters waits for the tables' open writers, as a change to their definitions does. It commits no such change.
func (x *execution) drainWriters(h *hold, tables []*schema.Table) error {
	change := x.engine.store.Change(x.ctx, x.settings.lockWait)
	defer change.Rollback()
	for _, t := range tables {
		if _, err := change.AlterTable(t.Stored, t.Stored.Definition()); err != nil {
			return err
		}
	}
	x.engine.tableLocks.mu.Lock()
	defer x.engine.tableLocks.mu.Unlock()
	h.drained = true
	return nil
}

func (s *session) unlockTables() {
	if s.locksTables {
		s.engine.tableLocks.release(s)
		s.locksTables = false
	}
}
