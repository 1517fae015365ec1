package session

import (
	"maps"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/exec"
	"github.com/firndb/firn/internal/store"
)

// Instance is what all sessions of an open database share. It is safe for concurrent use.
type Instance struct {
	Store      *store.Store
	Memory     *exec.Memory
	Now        func() time.Time
	NamedLocks *sql.LockSubsystem // of GET_LOCK
	SpillDir   string             // where operators spill; empty for the system's temporary folder

	memoryLimit int64
	tableLocks  tableLocks
	processes   processList
	opened      time.Time

	mu      sync.Mutex
	globals variableValues // those that SET GLOBAL has changed
}

// NewInstance returns the shared state of a store that has just been opened.
func NewInstance(s *store.Store, memoryLimit int64, now func() time.Time) *Instance {
	return &Instance{
		Store:       s,
		Memory:      exec.NewMemory(memoryLimit),
		Now:         now,
		NamedLocks:  sql.NewLockSubsystem(),
		memoryLimit: memoryLimit,
		opened:      time.Now(),
	}
}

// Clone returns an independent copy of a database in memory, with its global variables. It copies no rows.
func (in *Instance) Clone(now func() time.Time) (*Instance, error) {
	s, err := in.Store.Clone()
	if err != nil {
		return nil, err
	}
	clone := NewInstance(s, in.memoryLimit, now)
	clone.globals = in.copyGlobals()
	return clone, nil
}

func (in *Instance) copyGlobals() variableValues {
	in.mu.Lock()
	defer in.mu.Unlock()
	return maps.Clone(in.globals)
}

func (in *Instance) setGlobals(changes variableValues) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.globals = in.globals.updated(changes)
}

// MaxHeld returns how much may be kept of what cannot spill, apart from the operators' own: the rows that transactions
// have changed, or those that one statement must have all at once. Go's heap grows to twice that.
func MaxHeld(memoryLimit int64) int64 { return max(memoryLimit/2, 256<<20) }

// MaxHeld is MaxHeld of the instance's limit.
func (in *Instance) MaxHeld() int64 { return MaxHeld(in.memoryLimit) }
