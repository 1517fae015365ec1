package plan

import "github.com/firndb/firn/internal/types"

// LockMode says how a scan's rows are locked.
type LockMode uint8

// The modes.
const (
	Unlocked      LockMode = iota // by no clause of its own; the statement may still lock what it reads
	ForShare                      // FOR SHARE
	ForUpdate                     // FOR UPDATE, or a table that an UPDATE or DELETE changes
	LockedAlready                 // it gives only rows that were locked before the query began
)

// Wait says what to do about a row that another transaction has locked.
type Wait uint8

// The choices.
const (
	Block Wait = iota
	NoWait
	SkipLocked
)

// Lock is what a locking clause asks of a scan.
type Lock struct {
	Mode LockMode
	Wait Wait
}

// Locker opens the tables of the scans that lock, in place of a Source. It is safe for concurrent use.
type Locker interface {
	// Locks reports whether a scan is to be opened by Open.
	Locks(*Scan) bool
	// Open opens a scan's table. asked holds for each row that the scan can give, whatever rows the table has.
	Open(scan *Scan, asked *types.Predicate) (Reader, error)
}
