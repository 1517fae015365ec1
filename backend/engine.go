// Package backend runs SQL statements on a database. It is what package driver is built on, and programs should
// use that.
//
// A statement is parsed once and kept in a cache that all sessions share. Its queries and expressions are compiled
// for each catalog, set of settings and list of argument types that they meet. DDL, DML, triggers and procedures
// are run here; rows are always chosen, and expressions always computed, by Firn's own operators.
package backend

import (
	"cmp"
	"context"
	"maps"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/api"
	"github.com/firndb/firn/internal/exec"
	"github.com/firndb/firn/internal/store"
)

// engine is an api.Engine.
type engine struct {
	options    api.Options
	store      *store.Store
	memory     *exec.Memory
	statements statementCache
	locks      *sql.LockSubsystem // of GET_LOCK
	tableLocks tableLocks
	sessions   atomic.Uint32

	mu      sync.Mutex
	globals variableValues // those that SET GLOBAL has changed
}

// Open opens a database, and creates it if it is missing. Its parameter and result are internal types, which may
// change.
func Open(o api.Options) (_ api.Engine, err error) {
	defer guard(&err)
	o.MemoryLimit = cmp.Or(o.MemoryLimit, defaultMemoryLimit())
	if o.Now == nil {
		o.Now = time.Now
	}
	s, err := store.Open(store.Options{
		Dir: o.Dir, PartitionRows: o.PartitionRows, CacheBytes: o.MemoryLimit / 4, WriteBytes: maxHeld(o.MemoryLimit),
		NoSync: o.NoSync, ReadOnly: o.ReadOnly, Retention: o.Retention, Now: o.Now,
	})
	if err != nil {
		return nil, err
	}
	return newEngine(o, s), nil
}

func newEngine(o api.Options, s *store.Store) *engine {
	return &engine{options: o, store: s, memory: exec.NewMemory(o.MemoryLimit), locks: sql.NewLockSubsystem()}
}

func (e *engine) Clone(now func() time.Time) (_ api.Engine, err error) {
	defer guard(&err)
	o := e.options
	if now != nil {
		o.Now = now
	}
	s, err := e.store.Clone()
	if err != nil {
		return nil, err
	}
	clone := newEngine(o, s)
	clone.globals = e.copyGlobals()
	return clone, nil
}

func (e *engine) Backup(ctx context.Context, dir string) (err error) {
	defer guard(&err)
	return e.store.Backup(ctx, dir)
}

func (e *engine) Close() (err error) {
	defer guard(&err)
	return e.store.Close()
}

func (e *engine) copyGlobals() variableValues {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.globals)
}

// tempDir returns where operators spill.
func (e *engine) tempDir() string { return os.TempDir() }
