// Package api is what package backend offers to the driver and the command. It is internal so that it can change.
package api

import (
	"context"
	"time"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Options are the settings that belong to a database as a whole.
type Options struct {
	Dir           string // empty for a database in memory
	PartitionRows int
	MemoryLimit   int64 // 0 for half of what the process may use
	NoSync        bool
	ReadOnly      bool
	Retention     time.Duration
	Now           func() time.Time // nil for time.Now
}

// SessionOptions are the settings that belong to one connection.
type SessionOptions struct {
	Database        string // created if it is missing
	Threads         int    // 0 for GOMAXPROCS
	ReadOnly        bool
	FileDir         string // the only folder that SQL may reach; empty for none
	FoundRows       bool   // UPDATE counts the rows that it matched
	SingleStatement bool   // a text may not hold several
	// Variables are system variables to set. A value is SQL, or else a plain string.
	Variables map[string]string
}

// Engine is an open database. It is safe for concurrent use.
type Engine interface {
	Connect(context.Context, SessionOptions) (Session, error)
	// Clone returns an independent copy of a database in memory. It copies no rows. The copy tells the time by now.
	Clone(now func() time.Time) (Engine, error)
	// Backup writes a consistent copy of the database to a new folder.
	Backup(ctx context.Context, dir string) error
	Close() error
}

// Session is a connection's state. It serves one goroutine at a time.
type Session interface {
	// Run runs the statements in text, which take their arguments from args in turn, and stops at the first error.
	// Only the last result streams. Run may change args.
	Run(ctx context.Context, text string, args []types.Typed) (Result, error)
	// Prepare parses one statement, and reports the tables and columns that it names in vain.
	Prepare(ctx context.Context, text string) (Statement, error)
	// Append starts to append to some columns of a table, or to all. Closing the session drops what was not committed.
	Append(ctx context.Context, table string, columns []string) (Appender, error)
	// Database returns the name of the current database.
	Database() string
	// Mode returns how sql_mode has statements read.
	Mode() dialect.Mode
	// Profile returns what query_profile() would.
	Profile() []plan.Measured
	// Close rolls back what is open, and drops the session's temporary tables and named locks.
	Close() error
}

// Statement is a prepared statement of one session.
type Statement interface {
	// Params returns how many arguments it takes.
	Params() int
	// Run may change args.
	Run(ctx context.Context, args []types.Typed) (Result, error)
}

// Result is what a statement gave. One that has columns must be closed.
type Result interface {
	// Columns returns nil if the statement gives no rows.
	Columns() []plan.Output
	Counts() (affected, insertID int64)
	// Next returns some rows, valid until the next call, or nil at the end. A batch may have more vectors than
	// there are columns, and its vectors more than Len values.
	Next() (*vector.Batch, error)
	// Following returns the result of the next statement, if several were run, or nil.
	Following() Result
	// Close stops the query, and lets go of its snapshot.
	Close()
}

// Appender adds rows to a table in a transaction of its own. Its session is to be used for nothing else.
// After an error only Abort may be called.
type Appender interface {
	// Types returns the types of the columns that it appends to.
	Types() []types.Type
	// TakesDate reports whether value i of a row goes to a DATE, DATETIME or TIMESTAMP column.
	TakesDate(i int) bool
	Add(row []types.Typed) error
	// AddColumns adds rows whose values are valid for Types.
	AddColumns(rows *vector.Batch) error
	// Rows returns how many rows it has taken. After an error that is the row at fault, if one is.
	Rows() int64
	// Commit stores all rows, or none.
	Commit() error
	// Abort stops the work on rows that were not committed.
	Abort()
}
