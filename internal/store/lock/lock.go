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
	ErrClosed   = errors.New("the lock manager is closed")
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
	groups  []Name        // those in the manager's table, up to fewLocks
	more    *table[group] // the rest, which can then be given up all at once
	waiting *request
	visited uint64

	// These back held and groups in a small transaction.
	first       [2]*lock
	firstGroups [4]Name
}

// Manager is a table of locks. The zero value is ready for use.
type Manager struct {
	mu     sync.Mutex
	locks  table[*lock]
	groups table[group]
	large  []*Owner // those that have more groups
	free   []*lock
	idle   *lock // the last that nobody wanted. It stays in locks, as the next transaction is likely to ask for it
	search uint64
	closed chan struct{} // made by the first wait, or by Close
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

// fewLocks is what counts as few: the unused locks that are kept, an owner's groups in the shared table, and the size
// beyond which an emptied table is dropped.
const fewLocks = 1024

// Acquire adds rights to what o has on a name, waiting for at most timeout. It returns those that o had before.
func (m *Manager) Acquire(
	ctx context.Context, o *Owner, name Name, mode Mode, timeout time.Duration,
) (had Mode, err error) {
	m.mu.Lock()
	l := m.locks.get(name)
	if l == nil {
		if granted, had := m.acquireInGroup(o, name, mode); granted {
			m.mu.Unlock()
			return had, nil
		}
		l = m.locks.get(name)
		if l == nil {
			l = m.newLock(name)
		}
	}
	if i := l.holder(o); i >= 0 {
		had = l.holders[i].mode
	}
	switch c := (claim{o, mode}); {
	case had&mode == mode || had&Exclusive != 0 || l.admits(c, had != 0, l.queue):
		l.grant(c)
	case timeout <= 0:
		err = ErrTimeout
	default:
		err = m.enqueue(ctx, &request{claim: c, lock: l, upgrade: had != 0}, timeout)
	}
	m.mu.Unlock()
	return had, err
}

// enqueue waits for a request's turn. The caller holds mu, which enqueue releases meanwhile.
func (m *Manager) enqueue(ctx context.Context, r *request, timeout time.Duration) (err error) {
	o, l := r.owner, r.lock
	r.granted = make(chan struct{})
	o.waiting = r
	if r.upgrade {
		l.queue = slices.Insert(l.queue, 0, r)
	} else {
		l.queue = append(l.queue, r)
	}
	m.search++
	if m.waitsFor(o, o) {
		err = ErrDeadlock
	} else {
		closed := m.closing()
		m.mu.Unlock()
		err = r.wait(ctx, timeout, closed)
		m.mu.Lock()
	}
	if o.waiting == nil {
		return nil
	}
	o.waiting = nil
	l.queue = slices.DeleteFunc(l.queue, func(other *request) bool { return other == r })
	m.wake(l)
	return err
}

// Give makes o the exclusive holder of a name that nobody has asked for. Any goroutine may call it, until o's own
// calls ReleaseAll.
func (m *Manager) Give(o *Owner, name Name) {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := m.locks.get(name) // it may be the idle one
	if l == nil {
		l = m.newLock(name)
	}
	l.grant(claim{o, Exclusive})
}

func (m *Manager) closing() chan struct{} {
	if m.closed == nil {
		m.closed = make(chan struct{})
	}
	return m.closed
}

// Close ends all waits, and those to come, with ErrClosed. It may be called only once.
func (m *Manager) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.closing())
}

func (r *request) wait(ctx context.Context, timeout time.Duration, closed <-chan struct{}) error {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case <-r.granted:
		return nil
	case <-timer.C:
		return ErrTimeout
	case <-closed:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *Manager) newLock(name Name) (l *lock) {
	if n := len(m.free); n > 0 {
		l, m.free = m.free[n-1], m.free[:n-1]
	} else {
		l = new(lock)
		l.holders = l.first[:0]
	}
	l.name = name
	m.locks.add(name, l)
	return l
}

func (l *lock) holder(o *Owner) int {
	return slices.IndexFunc(l.holders, func(c claim) bool { return c.owner == o })
}

// admits reports whether a claim conflicts with no holder and, unless it is an upgrade, with no request ahead of it.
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
	l.holders = append(l.holders, c)
	c.owner.held = append(c.owner.held, l)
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

// wake grants what has become possible. If nobody wants the lock, it replaces the idle one.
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
	l.queue = waiting
	if len(l.holders) > 0 || l == m.idle {
		return
	}
	l, m.idle = m.idle, l
	if l == nil || len(l.holders) > 0 {
		return
	}
	m.locks.remove(l.name)
	if len(m.free) < fewLocks {
		m.free = append(m.free, l)
	}
}

func (m *Manager) release(o *Owner, l *lock) {
	i := l.holder(o)
	l.holders = slices.Delete(l.holders, i, i+1)
	m.wake(l)
}

// Restore takes o's rights on a name back to those that Acquire said it had. It is quickest for the name that was
// acquired last.
func (m *Manager) Restore(o *Owner, name Name, had Mode) {
	m.mu.Lock()
	defer m.mu.Unlock()
	groupName, bit := name.group()
	if g, in := m.group(groupName); g.owner == o && g.mode(bit) != 0 {
		in.replace(groupName, g.with(bit, had))
		return
	}
	for i, l := range slices.Backward(o.held) {
		if l.name != name {
			continue
		}
		if had == 0 {
			o.held = slices.Delete(o.held, i, i+1)
			m.release(o, l)
		} else {
			l.holders[l.holder(o)].mode = had
			m.wake(l)
		}
		return
	}
}

// ReleaseAll gives up everything that o holds. Others get a turn now and then.
func (m *Manager) ReleaseAll(o *Owner) {
	// Only an owner with groups can have locks added behind its back.
	for len(o.groups) > 0 || len(o.held) > 0 {
		m.mu.Lock()
		if o.more != nil {
			m.large = slices.DeleteFunc(m.large, func(other *Owner) bool { return other == o })
			o.more = nil
		}
		n := 0
		for ; len(o.groups) > 0 && n < fewLocks; n++ {
			m.groups.remove(o.groups[len(o.groups)-1])
			o.groups = o.groups[:len(o.groups)-1]
		}
		for ; len(o.held) > 0 && n < fewLocks; n++ {
			m.release(o, o.held[len(o.held)-1])
			o.held = o.held[:len(o.held)-1]
		}
		m.mu.Unlock()
	}
	o.groups, o.held = nil, nil
}
