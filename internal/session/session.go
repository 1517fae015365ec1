// Package session is the state of a connection: its variables, warnings, temporary tables and transaction. It runs no
// statement.
//
// One goroutine at a time owns a session. A query's workers may run on after the call that began them has returned,
// and reach the session only through an Adapter, which takes its mutex.
package session

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

// Options are the settings that belong to one connection.
type Options struct {
	Database        string // created if it is missing
	Threads         int    // 0 for GOMAXPROCS
	ReadOnly        bool
	FileDir         string // the only folder that SQL may reach; empty for none
	FoundRows       bool   // UPDATE counts the rows that it matched
	SingleStatement bool   // a text may not hold several
	// Variables are system variables to set. A value is SQL, or else a plain string.
	Variables map[string]string
	Client    Client
	// OpenLocal, if set, gets the file of a LOAD DATA LOCAL from the client.
	OpenLocal func(name string) (io.ReadCloser, error)
	// TableFunctions are the provider's, by their names in lower case.
	TableFunctions map[string]TableFunction
}

// TableFunction is one that the program provides.
type TableFunction func(ctx context.Context, s *Session, args []any) (partitions.Table, error)

// Profiler is a run of a query, which can tell what its operators did.
type Profiler interface{ Profile() []plan.Measured }

// Session is a connection's state.
type Session struct {
	Instance *Instance
	Options  Options
	// Settings is only to be read. The owner changes it, under mu.
	Settings Settings
	// Info is what ROW_COUNT(), FOUND_ROWS() and LAST_INSERT_ID() tell.
	Info           sql.LastQueryInfo
	InsertIDSet    bool         // the statement has called LAST_INSERT_ID(n)
	Random         *expr.Random // nil unless firn_random_seed was set
	NamedLocksHeld int64        // how often GET_LOCK has succeeded, less the releases
	LastRun        Profiler     // the last statement's query, if it had one

	Counters Counters

	id       uint32
	activity activity
	killable *killable
	transaction
	locksTables bool // by LOCK TABLES

	mu         sync.Mutex
	system     variableValues
	user       map[string]types.Typed
	warnings   []Warning
	earlier    conditionCount  // of the statement before
	namedLocks map[string]bool // those of GET_LOCK that it holds
}

// New returns a session without a current database, whose variables have their global values.
func New(in *Instance, o Options) (*Session, error) {
	o.Threads = cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	s := &Session{Instance: in, Options: o, Settings: defaultSettings()}
	s.activity.since = in.Now()
	s.system = in.copyGlobals()
	if len(s.system) > 0 {
		s.Settings.derive(s.system)
	}
	return s, in.processes.add(s)
}

// Close rolls back what is open, and drops the session's temporary tables and locks.
func (s *Session) Close() error {
	defer s.Unlist()
	s.Rollback()
	s.UnlockTables()
	s.Discard(s.Settings.Temporaries.All())
	s.SetTemporaries(nil)
	s.dropDiscarded()
	s.mu.Lock()
	holdsLocks := len(s.namedLocks) > 0
	s.mu.Unlock()
	if !holdsLocks {
		return nil
	}
	_, err := s.Instance.NamedLocks.ReleaseAll(sql.NewContext(context.Background(), sql.WithSession(NewAdapter(s))))
	return err
}

// Names returns what names mean to the session in a version of the catalog.
func (s *Session) Names(in *store.Catalog) catalog.Names {
	return catalog.Names{
		Catalog:     in,
		Current:     s.Settings.Database,
		Temporaries: s.Settings.Temporaries,
		Extensions:  s.Settings.Extensions,
	}
}

// Use sets the current database.
func (s *Session) Use(name string) error {
	db := s.Instance.Store.Catalog().Database(name)
	if db != nil {
		name = db.Name
	} else if !catalog.IsInformationSchema(name) && s.Settings.Extensions.Database(name) == nil {
		return catalog.UnknownDatabase(name)
	}
	s.Enter(name, s.Settings.Mode)
	return nil
}

// Enter sets the current database and mode, as a routine does for its duration.
func (s *Session) Enter(database string, mode catalog.SQLMode) {
	if database == s.Settings.Database && mode == s.Settings.Mode {
		return
	}
	s.changePlanSettings(func(p *PlanSettings) {
		p.Database = database
		p.Mode = mode
	})
}

// SetTemporaries replaces the session's temporary tables.
func (s *Session) SetTemporaries(t *catalog.Temporaries) {
	if t != s.Settings.Temporaries {
		s.changePlanSettings(func(p *PlanSettings) { p.Temporaries = t })
	}
}

// SetHost says who optimizes the session's next statements, and which further tables and functions they may name.
func (s *Session) SetHost(h Host) {
	if h != s.Settings.Host {
		s.changePlanSettings(func(p *PlanSettings) { p.Host = h })
	}
}

func (s *Session) changePlanSettings(change func(*PlanSettings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.Settings.PlanSettings)
	s.Settings.intern()
}

// Clock returns the time in the system's zone, as go-mysql-server's functions expect it.
func (s *Session) Clock() time.Time {
	if !s.Settings.Timestamp.IsZero() {
		return s.Settings.Timestamp
	}
	return s.Instance.Now().Local()
}

// Profile returns what query_profile() gives.
func (s *Session) Profile() []plan.Measured {
	if s.LastRun == nil {
		return nil
	}
	return s.LastRun.Profile()
}

// CheckWritable refuses a write on a connection that is readonly.
func (s *Session) CheckWritable() error {
	if s.Options.ReadOnly {
		return sqlerr.ErrOptionPreventsStatement.New(
			"The database was opened with the readonly option so it cannot execute this statement")
	}
	return nil
}
