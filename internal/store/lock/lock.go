// Package lock grants locks on tables, rows and keys in the order in which they were asked for, and refuses a
// request that would close a cycle of waits.
package lock

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// The ways in which Acquire fails, besides the context's.
var (
	ErrDeadlock = errors.New("deadlock")
	ErrTimeout  = errors.New("lock wait timeout")
)

// Name identifies what is locked. The numbers mean nothing to this package.
type Name struct{ Table, Space, Key uint64 }

// Mode is a set of rights.
type Mode uint8

// The rights. An intention is held on a whole while its parts are locked.
const (
	IntendShared Mode = 1 << iota
	IntendExclusive
	Shared
	Exclusive
)

// excludes returns the rights that nobody else may have beside m.
func (m Mode) excludes() (others Mode) {
	if m&Exclusive != 0 {
		return IntendShared | IntendExclusive | Shared | Exclusive
	}
	if m&Shared != 0 {
		others |= IntendExclusive
	}
	if m&IntendExclusive != 0 {
		others |= Shared
	}
	return others | Exclusive
}

// Owner holds locks. One goroutine at a time uses it. The zero value holds none.
type Owner struct {
	held    []*lock
	first   [4]*lock // room for a small transaction
	waiting *request
	visited uint64
}

// Manager is a table of locks. The zero value is ready for use.
type Manager struct {
	mu     sync.Mutex
	locks  map[Name]*lock
	free   []*lock
	peak   int
	search uint64
}

type lock struct {
	name    Name
	holders []claim
	queue   []*request
	first   [1]claim
}

type claim struct {
	owner *Owner
	mode  Mode
}

type request struct {
	claim
	lock    *lock
	upgrade bool // the owner holds the lock already, and so goes before those who wait for it
	granted chan struct{}
}

// spare is how many unused locks are kept, and the size beyond which an emptied table is dropped.
const spare = 1024

// Acquire adds rights to what o has on a name, waiting for at most patience. fresh means that it had none before.
func (m *Manager) Acquire(ctx context.Context, o *Owner, name Name, mode Mode, patience time.Duration) (fresh bool, err error) {
	m.mu.Lock()
	l := m.find(name)
	i := l.holder(o)
	fresh = i < 0
	if !fresh && l.holders[i].mode&mode == mode || l.admits(claim{o, mode}, !fresh, l.queue) {
		l.grant(claim{o, mode})
		m.mu.Unlock()
		return fresh, nil
	}
	if patience <= 0 {
		m.mu.Unlock()
		return false, ErrTimeout
	}
	r := &request{claim: claim{o, mode}, lock: l, upgrade: !fresh, granted: make(chan struct{})}
	if o.waiting = r; fresh {
		l.queue = append(l.queue, r)
	} else {
		l.queue = slices.Insert(l.queue, 0, r)
	}
	if m.search++; m.waitsFor(o, o) {
		err = ErrDeadlock
	} else {
		m.mu.Unlock()
		err = r.wait(ctx, patience)
		m.mu.Lock()
	}
	defer m.mu.Unlock()
	if o.waiting == nil {
		return fresh, nil
	}
	o.waiting = nil
	l.queue = slices.DeleteFunc(l.queue, func(other *request) bool { return other == r })
	m.wake(l)
	return false, err
}

func (r *request) wait(ctx context.Context, patience time.Duration) error {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-r.granted:
		return nil
	case <-timer.C:
		return ErrTimeout
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *Manager) find(name Name) *lock {
	l := m.locks[name]
	if l != nil {
		return l
	}
	if n := len(m.free); n > 0 {
		l, m.free = m.free[n-1], m.free[:n-1]
	} else {
		l = new(lock)
		l.holders = l.first[:0]
	}
	if m.locks == nil {
		m.locks = map[Name]*lock{}
	}
	l.name, m.locks[name] = name, l
	m.peak = max(m.peak, len(m.locks))
	return l
}

func (l *lock) holder(o *Owner) int {
	return slices.IndexFunc(l.holders, func(c claim) bool { return c.owner == o })
}

func (l *lock) admits(c claim, upgrade bool, ahead []*request) bool {
	excluded := c.mode.excludes()
	return !slices.ContainsFunc(l.holders, func(h claim) bool { return h.owner != c.owner && h.mode&excluded != 0 }) &&
		(upgrade || !slices.ContainsFunc(ahead, func(r *request) bool { return r.mode&excluded != 0 }))
}

func (l *lock) grant(c claim) {
	if i := l.holder(c.owner); i >= 0 {
		l.holders[i].mode |= c.mode
		return
	}
	if c.owner.held == nil {
		c.owner.held = c.owner.first[:0]
	}
	l.holders, c.owner.held = append(l.holders, c), append(c.owner.held, l)
}

// waitsFor reports whether o waits for target, directly or not.
func (m *Manager) waitsFor(o, target *Owner) bool {
	r := o.waiting
	if r == nil || o.visited == m.search {
		return false
	}
	o.visited = m.search
	// Those ahead in the queue wait for nothing but this lock, so it is enough to collect what they exclude.
	excluded := r.mode.excludes()
	if !r.upgrade {
		for _, ahead := range slices.Backward(r.lock.queue[:slices.Index(r.lock.queue, r)]) {
			if ahead.mode&excluded == 0 {
				continue
			}
			if ahead.owner == target {
				return true
			}
			excluded |= ahead.mode.excludes()
		}
	}
	return slices.ContainsFunc(r.lock.holders, func(h claim) bool {
		return h.owner != o && h.mode&excluded != 0 && (h.owner == target || m.waitsFor(h.owner, target))
	})
}

// wake grants what has become possible, and forgets a lock that nobody wants.
func (m *Manager) wake(l *lock) {
	waiting := l.queue[:0]
	for _, r := range l.queue {
		if !l.admits(r.claim, r.upgrade, waiting) {
			waiting = append(waiting, r)
			continue
		}
		l.grant(r.claim)
		r.owner.waiting = nil
		close(r.granted)
	}
	clear(l.queue[len(waiting):])
	if l.queue = waiting; len(l.holders) > 0 {
		return
	}
	delete(m.locks, l.name)
	if len(m.free) < spare {
		m.free = append(m.free, l)
	}
	if m.peak > spare && len(m.locks) < m.peak/64 {
		// A map never gives memory back.
		locks := make(map[Name]*lock, len(m.locks))
		for name, l := range m.locks {
			locks[name] = l
		}
		m.locks, m.peak = locks, len(locks)
	}
}

func (m *Manager) release(o *Owner, l *lock) {
	i := l.holder(o)
	l.holders = slices.Delete(l.holders, i, i+1)
	m.wake(l)
}

// Release gives up all of o's rights on a name. It is quickest for the name that was acquired last.
func (m *Manager) Release(o *Owner, name Name) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, l := range slices.Backward(o.held) {
		if l.name == name {
			o.held = slices.Delete(o.held, i, i+1)
			m.release(o, l)
			return
		}
	}
}

// ReleaseAll gives up everything that o holds, the latest first.
func (m *Manager) ReleaseAll(o *Owner) {
	for len(o.held) > 0 {
		rest := max(len(o.held)-spare, 0)
		m.mu.Lock()
		for _, l := range slices.Backward(o.held[rest:]) {
			m.release(o, l)
		}
		m.mu.Unlock()
		o.held = o.held[:rest]
	}
	o.held = nil
}
