package exec

import (
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/learned"
	"github.com/firndb/firn/internal/sqlerr"
)

// Memory is the limit that the queries of one database share.
type Memory struct {
	limit   int64
	used    atomic.Int64
	streams atomic.Int64 // what streams hold
	learned *learned.Cache
	swept   sync.Once // the folder for spill files
}

// NewMemory returns a limit of that many bytes.
func NewMemory(limit int64) *Memory {
	return &Memory{limit: limit, learned: learned.NewCache(limit / 8)}
}

// account is the memory that one operator holds. It is safe for concurrent use.
type account struct {
	memory *Memory
	held   atomic.Int64
}

func (f *frame) newAccount() *account {
	a := &account{memory: f.Memory}
	f.hold(a)
	return a
}

// minShare is what any operator may hold, however small the limit.
const minShare = 64 << 10

// budget is how much operators hold before they spill. The rest of the limit is for the garbage collector, which
// lets the heap grow to twice what is live, and for the column data in use.
func (m *Memory) budget() int64 { return max(m.limit/3, minShare) }

// grow takes more bytes, or reports that the operator should spill. Others cannot starve it of a small share.
func (a *account) tryGrow(bytes int64) bool {
	m := a.memory
	return m == nil || a.take(bytes, m.budget(), max(m.budget()/8, minShare))
}

// growOrFail takes more bytes for something that cannot spill, and fails beyond the whole limit.
func (a *account) growOrFail(bytes int64, what string) error {
	if m := a.memory; m != nil && !a.take(bytes, m.limit, 16*minShare) {
		return sqlerr.ErrOutOfMemory.New(
			"Out of memory: %s cannot spill to disk, and needs more than the memory_limit of %d bytes", what, m.limit)
	}
	return nil
}

func (a *account) take(bytes, limit, share int64) bool {
	m := a.memory
	held, used := a.held.Add(bytes), m.used.Add(bytes)
	if used+min(m.streams.Load(), m.limit/8)+m.learned.Bytes() <= limit || held <= share {
		return true
	}
	a.held.Add(-bytes)
	a.memory.used.Add(-bytes)
	return false
}

func (a *account) close() {
	if a.memory != nil {
		a.memory.used.Add(-a.held.Swap(0))
	}
}

// streamBudget is how much the streams of all open results may hold, of rows that are read ahead and of columns.
// However small the limit, one result has room to read at full speed.
func (m *Memory) streamBudget() int64 { return max(m.limit/8, 18<<20) }

// streamAccount is a part of that budget. One goroutine at a time uses it.
type streamAccount struct {
	memory *Memory // nil for no limit
	held   int64
}

// tryGrow takes more bytes, or reports that the stream should do without.
func (a *streamAccount) tryGrow(bytes int64) bool {
	m := a.memory
	if m == nil {
		return true
	}
	if m.streams.Add(bytes) > m.streamBudget() {
		m.streams.Add(-bytes)
		return false
	}
	a.held += bytes
	return true
}

func (a *streamAccount) close() {
	if a.held > 0 {
		a.memory.streams.Add(-a.held)
		a.held = 0
	}
}
