// Package engine is an open database: it reads statements, caches them, and dispatches each to the package of its
// family. Package backend gives it its public face, and the driver and the command reach it through that.
package engine

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

// Options are the settings that belong to a database as a whole, with nothing left to a default but MemoryLimit.
type Options struct {
	Dir           string // empty for a database in memory
	PartitionRows int
	MemoryLimit   int64 // 0 for half of what the process may use
	NoSync        bool
	ReadOnly      bool
	Retention     time.Duration
	Now           func() time.Time
}

// MaxPartitionRows bounds Options.PartitionRows.
const MaxPartitionRows = 1 << 24

// Engine is an open database. It is safe for concurrent use.
type Engine struct {
	instance   *session.Instance
	statements statementCache
}

// Open opens a database, and creates it if it is missing.
func Open(o Options) (_ *Engine, err error) {
	defer sqlerr.Guard(&err)
	limit := cmp.Or(o.MemoryLimit, defaultMemoryLimit())
	s, err := store.Open(store.Options{
		Dir:            o.Dir,
		PartitionRows:  o.PartitionRows,
		PartitionBytes: int(min(max(limit/16, 2<<20), store.MaxPartitionBytes)),
		CacheBytes:     limit / 4,
		WriteBytes:     session.MaxHeld(limit),
		Redefine:       schema.Redefine,
		NoSync:         o.NoSync,
		ReadOnly:       o.ReadOnly,
		Retention:      o.Retention,
		Now:            o.Now,
	})
	if err != nil {
		return nil, err
	}
	instance := session.NewInstance(s, limit, o.Now)
	if !o.ReadOnly { // the system's temporary folder is often memory
		instance.SpillDir = o.Dir
	}
	return &Engine{instance: instance}, nil
}

// Store returns the database's tables.
func (e *Engine) Store() *store.Store { return e.instance.Store }

// Clone returns an independent copy of a database in memory, which tells the time by now. It copies no rows.
func (e *Engine) Clone(now func() time.Time) (_ *Engine, err error) {
	defer sqlerr.Guard(&err)
	instance, err := e.instance.Clone(now)
	if err != nil {
		return nil, err
	}
	return &Engine{instance: instance}, nil
}

// Backup writes a consistent copy of the database to a new folder.
func (e *Engine) Backup(ctx context.Context, dir string) (err error) {
	defer sqlerr.Guard(&err)
	return e.Store().Backup(ctx, dir)
}

// Close closes the database.
func (e *Engine) Close() (err error) {
	defer sqlerr.Guard(&err)
	return e.Store().Close()
}

// Provider is a *backend.Provider, which this package cannot name. That type has the unexported method by embedding a
// Handle, and so shows its users nothing that is internal.
type Provider interface {
	sql.DatabaseProvider
	handle() *Handle
}

// Handle is one user's hold on an engine, of which those on the same folder share one.
type Handle struct {
	engine         *Engine
	readOnly       bool
	tableFunctions map[string]session.TableFunction
	closed         atomic.Bool
}

func (h *Handle) handle() *Handle { return h } //nolint:unused // it makes a *backend.Provider a Provider

// Attach gives a new provider its engine. With readOnly, none of its sessions may write.
func Attach(p Provider, e *Engine, readOnly bool, tableFunctions map[string]session.TableFunction) {
	h := p.handle()
	h.engine = e
	h.readOnly = readOnly
	h.tableFunctions = tableFunctions
}

// Detach ends a provider's hold, and reports whether it still had one.
func Detach(p Provider) bool { return !p.handle().closed.Swap(true) }

// Of returns a provider's engine, unless the provider is closed.
func Of(p Provider) (*Engine, error) {
	h := p.handle()
	if h.engine == nil || h.closed.Load() {
		return nil, sqlerr.ErrServerShutdown.New("The database is closed")
	}
	return h.engine, nil
}
