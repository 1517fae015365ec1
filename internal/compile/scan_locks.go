package compile

import (
	"sync"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// Sources says when a statement takes shared locks on the tables that it reads without a locking clause. The choices
// are InnoDB's.
type Sources uint8

// The choices.
const (
	PlainSources            Sources = iota // SELECT: only in a SERIALIZABLE transaction
	SourcesOfTransaction                   // SET, DO and a procedure's conditions: in any transaction
	SourcesOfRepeatableRead                // INSERT … SELECT and UPDATE of one table: unless under READ COMMITTED
	LockedSources                          // other writes: always
)

// sourcesOf returns the choice for a statement. outer is that of the statement whose function or trigger runs it.
func (r *Run) sourcesOf(command dialect.Command, outer Sources) Sources {
	switch c := command.(type) {
	case *dialect.Insert:
		if c.Source != nil {
			return SourcesOfRepeatableRead
		}
		return LockedSources
	case *dialect.Update, *dialect.Delete, *dialect.LoadData:
		return LockedSources
	case *dialect.Set, *dialect.Do, *dialect.Call:
		if r.Session.InStatement() {
			return outer
		}
		return SourcesOfTransaction
	}
	return PlainSources
}

// SetSources changes the choice for the rest of the statement.
func (r *Run) SetSources(s Sources) { r.runner.sources = s }

// locksSources applies the choice. A statement that writes nothing and commits at once needs no lock, since it might as
// well have run at the moment of its snapshot.
func (r *Run) locksSources() bool {
	s := r.Session
	s.Tx()
	switch r.runner.sources {
	case PlainSources:
		return s.InTransaction() && s.Isolation() == store.Serializable
	case SourcesOfTransaction:
		return s.InTransaction()
	case SourcesOfRepeatableRead:
		return s.Isolation() != store.ReadCommitted
	}
	return true
}

// scanLocker is the plan.Locker of one run of a query.
type scanLocker struct {
	snapshot      *store.Snapshot
	sources       bool // scans without a clause take shared locks
	readCommitted bool // nothing locks gaps

	// For a LockingQuery, which locks the rows that it gets:
	chooses        func(*plan.Scan) bool // nil for any other query
	semiConsistent bool                  // it is an UPDATE of one table
	coversRows     bool                  // it locks no row by itself
	limited        *limitedScan          // may be nil

	mu    sync.Mutex
	later []laterLock
}

// laterLock is the predicate of a scan that has run without it.
type laterLock struct {
	scan  *plan.Scan
	asked *types.Predicate
}

// Locks implements plan.Locker.
func (l *scanLocker) Locks(scan *plan.Scan) bool {
	return scan.IsStored() && (l.sources || scan.Lock.Mode != plan.Unlocked)
}

// Open implements plan.Locker.
func (l *scanLocker) Open(scan *plan.Scan, asked *types.Predicate) (plan.Reader, error) {
	t := scan.Table.(*store.Table)
	if scan.Lock.Mode == plan.LockedAlready {
		return l.snapshot.OpenLatest(t)
	}
	isLimited := l.limited != nil && l.limited.scan == scan && t.CountUniqueKeys(asked) != 1
	if scan.Lock.Wait == plan.SkipLocked || isLimited && l.limited.stopsEarly(asked) {
		l.mu.Lock()
		l.later = append(l.later, laterLock{scan, asked})
		l.mu.Unlock()
		return l.snapshot.OpenLatest(t)
	}
	req, needed := l.request(scan, asked)
	if isLimited { // InnoDB keeps the locks of all rows that it sorts
		req.Cover |= store.CoverRows
	} else if !needed {
		return l.snapshot.OpenLatest(t)
	}
	return l.snapshot.OpenLocked(t, req)
}

func lockMode(mode plan.LockMode) store.LockMode {
	if mode == plan.ForUpdate {
		return store.Exclusive
	}
	return store.Shared
}

// request says how a scan's predicate is to be locked, if at all.
func (l *scanLocker) request(scan *plan.Scan, asked *types.Predicate) (_ store.Request, needed bool) {
	req := store.Request{Predicate: asked, Mode: lockMode(scan.Lock.Mode), Wait: scan.Lock.Wait}
	t := scan.Table.(*store.Table)
	switch {
	case req.Wait == plan.SkipLocked:
		req.Cover = store.CoverGaps
		return req, !l.readCommitted
	case !l.readCommitted:
		req.Cover = store.CoverRows | store.CoverGaps
	case l.coversRows || l.chooses == nil || !l.chooses(scan):
		req.Cover = store.CoverRows
		req.Passes = true
	case l.semiConsistent:
		// InnoDB's UPDATE passes over an uncommitted row here, unless a unique key or a secondary index leads to it.
		return req, t.CountUniqueKeys(asked) > 0 || t.RestrictsSecondaryIndex(asked)
	default:
		req.Passes = true
	}
	return req, true
}
