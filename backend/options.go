package backend

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/store"
)

// Options are the settings that belong to a database as a whole. Zero values stand for the defaults.
//
// A folder that is already open in this process is shared. A later open may leave its settings zero, but is refused if
// it contradicts them.
type Options struct {
	// Dir is the database's folder, which is created if it is missing. Without it the database is in memory.
	Dir string
	// PartitionRows is the number of rows in a full micro-partition: 65,536 by default.
	PartitionRows int
	// MemoryLimit is how many bytes queries may hold before they spill: by default half of what the process may use.
	MemoryLimit int64
	// Sync says what a commit that has returned survives: SyncFull by default.
	Sync Sync
	// ReadOnly refuses all writes. It needs Dir, which another process may be writing.
	ReadOnly bool
	// Retention is how far back AS OF and UNDROP reach: by default an hour in a folder, and not at all in memory.
	Retention *time.Duration
	// Now is the clock of NOW() and AS OF: time.Now by default. It must be safe for concurrent use.
	Now func() time.Time
	// TableFunctions may be called by this provider's sessions. Providers of one folder each have their own.
	TableFunctions []TableFunction
}

// Sync says what a commit that has returned survives.
type Sync string

// The values of Sync.
const (
	SyncFull Sync = "full" // the loss of power
	SyncOff  Sync = "off"  // the death of the process
)

// Validate reports a setting that no database can have. Its messages use the names of the DSN's keys.
func (o Options) Validate() error {
	switch {
	case o.Sync != "" && o.Sync != SyncFull && o.Sync != SyncOff:
		return fmt.Errorf("firn: sync is %q, but must be full or off", o.Sync)
	case o.PartitionRows < 0 || o.PartitionRows > engine.MaxPartitionRows:
		return fmt.Errorf("firn: partition_rows must be from 1 to %d", engine.MaxPartitionRows)
	case o.MemoryLimit < 0 || o.Retention != nil && *o.Retention < 0:
		return errors.New("firn: memory_limit and retention cannot be negative")
	case o.ReadOnly && o.Dir == "":
		return errors.New("firn: readonly needs a folder, as a database in memory starts empty")
	}
	_, err := byName(o.TableFunctions)
	return err
}

// withDefaults returns the settings that a database gets if o is the first to open it.
func (o Options) withDefaults() engine.Options {
	full := engine.Options{
		Dir:           o.Dir,
		PartitionRows: cmp.Or(o.PartitionRows, store.DefaultPartitionRows),
		MemoryLimit:   o.MemoryLimit,
		NoSync:        o.Sync == SyncOff,
		ReadOnly:      o.ReadOnly,
		Now:           o.Now,
	}
	if o.Now == nil {
		full.Now = time.Now
	}
	if o.Retention != nil {
		full.Retention = *o.Retention
	} else if o.Dir != "" {
		full.Retention = time.Hour
	}
	return full
}

// contradiction returns the name of a setting that o gives and an open database has otherwise, or "".
func (o Options) contradiction(has engine.Options) string {
	switch wants := o.withDefaults(); {
	case o.PartitionRows != 0 && wants.PartitionRows != has.PartitionRows:
		return "partition_rows"
	case o.MemoryLimit != 0 && wants.MemoryLimit != has.MemoryLimit:
		return "memory_limit"
	case o.Sync != "" && wants.NoSync != has.NoSync:
		return "sync"
	case o.Retention != nil && wants.Retention != has.Retention:
		return "retention"
	case o.Now != nil:
		return "the clock"
	}
	return ""
}

// SessionOptions are the settings that belong to one session. Zero values stand for the defaults.
type SessionOptions struct {
	// Database is the current one: "main" by default. It is created if it is missing.
	Database string
	// Threads is the number of workers for one query: GOMAXPROCS by default.
	Threads int
	// ReadOnly refuses the session's writes.
	ReadOnly bool
	// FileDir is the one folder that SQL and table functions may read and write files in. Without it they reach none.
	FileDir string
	// Variables are system variables to set. A value is SQL, or else a plain string.
	Variables map[string]string
}
