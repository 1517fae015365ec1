package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firndb/firn/internal/sqlerr"
)

// Client describes who is connected to a session, for SHOW PROCESSLIST and KILL.
type Client struct {
	ID         uint32 // 0 for the next that is free
	User, Host string // root at localhost, if empty
	// Disconnect has the owner close the session soon. Any goroutine may call it, and it must not wait. A session
	// without it is not listed to others.
	Disconnect func()
}

// Process is a row of SHOW PROCESSLIST.
type Process struct {
	ID                   uint32
	User, Host, Database string
	Statement            string        // empty between statements
	Age                  time.Duration // since the last statement began
}

// Counters are what SHOW STATUS counts for each session.
type Counters struct{ Questions, Prepares, Closes atomic.Int64 }

func (c *Counters) add(other *Counters) {
	c.Questions.Add(other.Questions.Load())
	c.Prepares.Add(other.Prepares.Load())
	c.Closes.Add(other.Closes.Load())
}

// activity is what a session is doing, as other sessions see it.
type activity struct {
	mu        sync.Mutex
	statement string
	since     time.Time
	cancel    context.CancelCauseFunc // of the last statement
	killed    bool
}

// processList has the sessions of an instance that can be listed and killed.
type processList struct {
	mu          sync.Mutex
	open        map[uint32]*Session
	lastID      uint32
	connections int64
	closed      Counters // of the sessions that have ended
}

var (
	errInterrupted = sqlerr.ErrQueryInterrupted.New("Query execution was interrupted")
	errIDInUse     = sqlerr.ErrTooManyConnections.New("The number of this connection is in use: connect again")
)

// add gives a new session its id.
func (l *processList) add(s *Session) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	s.id = s.Options.Client.ID
	if l.open[s.id] != nil {
		return errIDInUse
	}
	for s.id == 0 || l.open[s.id] != nil {
		l.lastID++
		s.id = l.lastID
	}
	l.connections++
	if s.Options.Client.Disconnect == nil {
		return nil
	}
	if l.open == nil {
		l.open = map[uint32]*Session{}
	}
	l.open[s.id] = s
	return nil
}

func (l *processList) remove(s *Session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[s.id] == s {
		delete(l.open, s.id)
		l.closed.add(&s.Counters)
	}
}

// visible returns the sessions that s sees, itself among them, by id.
func (s *Session) visible() []*Session {
	l := &s.Instance.processes
	l.mu.Lock()
	defer l.mu.Unlock()
	all := slices.Collect(maps.Values(l.open))
	if l.open[s.id] != s {
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b *Session) int { return cmp.Compare(a.id, b.id) })
	return all
}

// Unlist hides the session from SHOW PROCESSLIST and KILL.
func (s *Session) Unlist() { s.Instance.processes.remove(s) }

// BeginActivity lists a statement as running, and returns the context in which KILL can end it. The caller calls end
// once the statement has given its last row.
func (s *Session) BeginActivity(ctx context.Context, text string, now time.Time) (_ context.Context, end func()) {
	k := s.killable
	if k == nil || ctx != context.Background() || k.Context.Err() != nil {
		k = s.newKillable(ctx)
	}
	if ctx == context.Background() {
		s.killable = k
	}
	a := &s.activity
	a.mu.Lock()
	a.statement, a.since, a.cancel = text, now, k.cancel
	isKilled := a.killed
	a.mu.Unlock()
	if isKilled {
		k.cancel(errInterrupted)
	}
	return k, k.end
}

// killable is a statement's context. One that derives from context.Background serves statement after statement.
type killable struct {
	context.Context
	parent context.Context
	cancel context.CancelCauseFunc
	end    func()
}

// Err asks the parent too, whose end reaches k only later. It hands the cause down at once, so that whoever sees the
// error can learn why.
func (k *killable) Err() error {
	if err := k.parent.Err(); err != nil {
		k.cancel(context.Cause(k.parent))
		return err
	}
	return k.Context.Err()
}

func (s *Session) newKillable(parent context.Context) *killable {
	k := &killable{parent: parent}
	k.Context, k.cancel = context.WithCancelCause(parent)
	k.end = func() {
		if parent != context.Background() {
			k.cancel(nil)
		}
		s.activity.mu.Lock()
		s.activity.statement = ""
		s.activity.mu.Unlock()
	}
	return k
}

// Interrupt ends the statement that is running, and with forGood each later one too. Any goroutine may call it.
func (s *Session) Interrupt(forGood bool) {
	a := &s.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	a.killed = a.killed || forGood
	if a.cancel != nil && (a.statement != "" || forGood) {
		a.cancel(errInterrupted)
	}
}

// Kill is KILL QUERY, or else KILL CONNECTION.
func (s *Session) Kill(id uint64, onlyQuery bool) error {
	all := s.visible()
	i := slices.IndexFunc(all, func(other *Session) bool { return uint64(other.id) == id })
	if i < 0 {
		return sqlerr.ErrNoSuchThread.New("Unknown thread id: %d", id)
	}
	victim := all[i]
	disconnect := victim.Options.Client.Disconnect
	switch {
	case onlyQuery:
		victim.Interrupt(false)
	case disconnect == nil:
		return sqlerr.ErrKillDenied.New("You are not owner of thread %d", id)
	default:
		victim.Interrupt(true)
		disconnect()
	}
	if victim == s {
		return errInterrupted
	}
	return nil
}

// Processes returns what the sessions of the database are doing.
func (s *Session) Processes() (list []Process) {
	now := s.Instance.Now()
	for _, other := range s.visible() {
		client := &other.Options.Client
		p := Process{ID: other.id, User: cmp.Or(client.User, "root"), Host: cmp.Or(client.Host, "localhost")}
		other.mu.Lock()
		p.Database = other.Settings.Database
		other.mu.Unlock()
		other.activity.mu.Lock()
		p.Statement = other.activity.statement
		p.Age = max(now.Sub(other.activity.since), 0)
		other.activity.mu.Unlock()
		list = append(list, p)
	}
	return list
}

// Status returns the variables of SHOW STATUS.
func (s *Session) Status(global bool) map[string]int64 {
	l, all := &s.Instance.processes, s.visible()
	var total Counters
	l.mu.Lock()
	total.add(&l.closed)
	status := map[string]int64{"Connections": l.connections}
	l.mu.Unlock()
	for _, other := range all {
		total.add(&other.Counters)
		status["Prepared_stmt_count"] += other.Counters.Prepares.Load() - other.Counters.Closes.Load()
	}
	for _, p := range s.Processes() {
		status["Threads_connected"]++
		if p.Statement != "" {
			status["Threads_running"]++
		}
	}
	counted := &s.Counters
	if global {
		counted = &total
	}
	status["Com_stmt_prepare"] = counted.Prepares.Load()
	status["Com_stmt_close"] = counted.Closes.Load()
	status["Questions"] = counted.Questions.Load()
	status["Queries"] = total.Questions.Load()
	status["Uptime"] = int64(time.Since(s.Instance.opened).Seconds())
	stalls := s.Instance.Store.Stalls()
	status["Firn_stalls"] = stalls.Count
	status["Firn_stall_time"] = stalls.Total.Microseconds()
	status["Firn_stall_time_max"] = stalls.Longest.Microseconds()
	return status
}
