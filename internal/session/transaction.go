package session

import (
	"context"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// transaction is the part of a session that says what it has open.
type transaction struct {
	tx        *store.Tx // nil until a statement needs one
	pool      store.TxPool
	ended     int  // counts the transactions, which their addresses do not tell apart
	explicit  bool // begun by START TRANSACTION
	txOptions store.TxOptions
	next      *store.TxOptions // what SET TRANSACTION said of the next one
	discarded []*store.Table   // temporary tables to drop when it ends

	savepoints    []savepoint
	usedSavepoint bool // the statement has set or used one, which must outlast the statement's own
	depth         int  // of statements under way, not counting CALL: above 1 we are in a trigger or function
}

type savepoint struct {
	name string
	at   store.Savepoint
}

// OpenTx returns the transaction, or nil if there is none.
func (s *Session) OpenTx() *store.Tx { return s.tx }

// Tx returns the transaction, which it begins if there is none.
func (s *Session) Tx() *store.Tx {
	if s.tx == nil {
		s.txOptions = s.nextOptions()
		s.next = nil
		s.tx = s.pool.Begin(s.Instance.Store, s.txOptions)
		s.tx.SetGate(s.Gate())
	}
	return s.tx
}

// Isolation returns the level of the open transaction.
func (s *Session) Isolation() store.Isolation { return s.txOptions.Isolation }

// InTransaction reports whether a transaction is open that outlasts its statements.
func (s *Session) InTransaction() bool { return s.tx != nil && (s.explicit || !s.Settings.Autocommit) }

// InReadOnlyTx reports whether a READ ONLY transaction is open.
func (s *Session) InReadOnlyTx() bool { return s.tx != nil && s.txOptions.ReadOnly }

// InStatement reports whether a statement is under way, apart from a CALL.
func (s *Session) InStatement() bool { return s.depth > 0 }

// TxForPointRead returns the transaction in which a read that takes no lock can run, without being a statement of its
// own. The caller must roll it back if it is private. It is nil if the read would begin a lasting one, or need locks.
func (s *Session) TxForPointRead() (tx *store.Tx, private bool) {
	switch {
	case s.tx != nil && s.txOptions.Isolation != store.Serializable:
		return s.tx, false
	case s.tx != nil, s.next != nil, !s.Settings.Autocommit:
		return nil, false
	}
	return s.pool.Begin(s.Instance.Store, store.TxOptions{Isolation: store.ReadCommitted}), true
}

func (s *Session) nextOptions() store.TxOptions {
	if s.next != nil {
		return *s.next
	}
	return s.Settings.TxOptions
}

func (s *Session) detach() *store.Tx {
	tx := s.tx
	s.tx = nil
	s.explicit = false
	s.savepoints = nil
	s.ended++
	return tx
}

// Commit commits the transaction, if there is one.
func (s *Session) Commit() error { return s.commitUnless(context.Background()) }

// commitUnless gives up a long commit, and rolls back, if ctx ends.
func (s *Session) commitUnless(ctx context.Context) error {
	tx := s.detach()
	if tx == nil {
		return nil
	}
	defer s.dropDiscarded()
	return tx.CommitContext(ctx)
}

// Rollback rolls the transaction back, if there is one.
func (s *Session) Rollback() {
	if tx := s.detach(); tx != nil {
		tx.Rollback()
		s.dropDiscarded()
	}
}

// TxID identifies one of a session's transactions.
type TxID int

// NoTx is the TxID of none.
const NoTx TxID = -1

// TxID returns the id of the open transaction.
func (s *Session) TxID() TxID {
	if s.tx == nil {
		return NoTx
	}
	return TxID(s.ended)
}

// Discard drops temporary tables once the transaction, which may have writes for them, has ended.
func (s *Session) Discard(tables []*store.Table) { s.discarded = append(s.discarded, tables...) }

// dropDiscarded frees temporary tables. It can fail only if the store is closed, which has freed them.
func (s *Session) dropDiscarded() {
	for _, t := range s.discarded {
		change := s.Instance.Store.Change(context.Background(), s.Settings.DDLLockWait)
		if change.DropTable(t) == nil {
			_ = change.Commit()
		}
		change.Rollback()
	}
	s.discarded = nil
}

// ErrCommitInRoutine refuses to end the transaction of the statement that has called a function or fired a trigger.
var ErrCommitInRoutine = sqlerr.ErrCommitInRoutine.New(
	"Explicit or implicit commit is not allowed in stored function or trigger.")

func (s *Session) inFunctionOrTrigger() bool { return s.depth > 1 }

// CommitImplicitly commits as DDL and its like do.
func (s *Session) CommitImplicitly() error {
	if s.inFunctionOrTrigger() {
		return ErrCommitInRoutine
	}
	return s.Commit()
}

func (s *Session) setNextTransaction(variable string, v types.Typed) error {
	if s.explicit {
		return sqlerr.ErrCannotChangeTxCharacteristics.New(
			"Transaction characteristics can't be changed while a transaction is in progress")
	}
	next := s.nextOptions()
	if variable == "transaction_isolation" {
		next.Isolation = isolationLevels[v.Text()]
	} else {
		next.ReadOnly = v.Value.Int() != 0
	}
	s.next = &next
	return nil
}

// Begin is START TRANSACTION.
func (s *Session) Begin(c *dialect.Begin) error {
	if err := s.CommitImplicitly(); err != nil {
		return err
	}
	s.UnlockTables()
	next := s.nextOptions()
	next.ReadOnly = c.ReadOnly || next.ReadOnly && !c.ReadWrite
	s.next = &next
	s.explicit = true
	tx := s.Tx()
	if c.Snapshot {
		tx.TakeSnapshot()
	}
	return nil
}

// End is COMMIT or ROLLBACK.
func (s *Session) End(c *dialect.End) error {
	if s.inFunctionOrTrigger() {
		return ErrCommitInRoutine
	}
	options, wasOpen := s.txOptions, s.tx != nil
	if !c.Commit {
		s.Rollback()
	}
	if err := s.Commit(); err != nil || !c.Chain {
		return err
	}
	if wasOpen {
		s.next = new(options)
	}
	return s.Begin(&dialect.Begin{})
}

// Savepoint is SAVEPOINT, ROLLBACK TO or RELEASE SAVEPOINT.
func (s *Session) Savepoint(c *dialect.Savepoint) error {
	if s.inFunctionOrTrigger() {
		return sqlerr.Unsupported("savepoints in a trigger or function")
	}
	s.usedSavepoint = true
	i := slices.IndexFunc(s.savepoints, func(p savepoint) bool { return strings.EqualFold(p.name, c.Name) })
	switch {
	case c.Verb == "savepoint":
		if i >= 0 {
			s.savepoints = slices.Delete(s.savepoints, i, i+1)
		}
		s.savepoints = append(s.savepoints, savepoint{c.Name, s.Tx().Savepoint()})
	case i < 0:
		return sqlerr.ErrNoSuchRoutine.New("SAVEPOINT %s does not exist", c.Name) // MySQL's number for it
	case c.Verb == "rollback":
		s.tx.RollbackTo(s.savepoints[i].at)
		s.savepoints = s.savepoints[:i+1]
	default:
		s.savepoints = s.savepoints[:i]
	}
	return nil
}

// StatementStart is the state to which a statement that fails goes back.
type StatementStart struct {
	hadTx bool
	ended int
	at    store.Savepoint
}

// BeginStatement starts a statement. EndStatement must follow.
func (s *Session) BeginStatement() StatementStart {
	start := StatementStart{hadTx: s.tx != nil, ended: s.ended}
	if start.hadTx {
		start.at = s.tx.Savepoint()
	}
	s.depth++
	return start
}

// EndStatement ends a statement that gave err, and commits under autocommit. A statement that fails is undone alone,
// unless it lost a deadlock. It returns err, or the error of the commit.
func (s *Session) EndStatement(ctx context.Context, start StatementStart, err error) error {
	s.depth--
	outermost := s.depth == 0
	ownsTx := outermost && !start.hadTx || s.ended != start.ended
	switch {
	case err == nil && outermost && !s.explicit && s.Settings.Autocommit:
		err = s.commitUnless(ctx)
	case err == nil || s.tx == nil:
	case !ownsTx && !sqlerr.ErrDeadlock.Is(err):
		s.tx.RollbackTo(start.at)
	case outermost:
		s.Rollback()
	}
	if s.tx != nil && s.ended == start.ended && !s.usedSavepoint {
		s.tx.Release(start.at)
	}
	s.usedSavepoint = false
	return err
}
