package backend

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
	tx          *store.Tx // nil until a statement needs one
	lane        store.Lane
	ended       int  // counts the transactions, which their addresses do not tell apart
	locksTables bool // by LOCK TABLES
	explicit    bool // begun by START TRANSACTION
	txOptions   store.TxOptions
	next        *store.TxOptions // what SET TRANSACTION said of the next one
	savepoints  []savepoint
	discarded   []*store.Table // temporary tables to drop when it ends
}

type savepoint struct {
	name string
	at   store.Savepoint
}

func (s *session) nextOptions() store.TxOptions {
	if s.next != nil {
		return *s.next
	}
	return s.settings.txOptions
}

// begun returns the transaction, which it begins if there is none.
func (s *session) begun() *store.Tx {
	if s.tx == nil {
		s.txOptions = s.nextOptions()
		s.next = nil
		s.tx = s.lane.Begin(s.engine.store, s.txOptions)
	}
	return s.tx
}

func (s *session) detach() *store.Tx {
	tx := s.tx
	s.tx = nil
	s.explicit = false
	s.savepoints = nil
	s.ended = s.ended + 1
	return tx
}

func (s *session) commit() error { return s.commitUnless(context.Background()) }

// commitUnless gives up a long commit, and rolls back, if ctx ends.
func (s *session) commitUnless(ctx context.Context) error {
	if tx := s.detach(); tx != nil {
		defer s.dropDiscarded()
		return tx.CommitUnless(ctx)
	}
	return nil
}

func (s *session) rollback() {
	if tx := s.detach(); tx != nil {
		tx.Rollback()
		s.dropDiscarded()
	}
}

// callerTransaction identifies the transaction that is open as a call from the client begins, or is -1.
func (s *session) callerTransaction() int {
	if s.tx == nil {
		return -1
	}
	return s.ended
}

// abandonIfInterrupted rolls back a transaction that a call began, if its context ended it. The client cannot know
// that the script or procedure got so far, and would take its own later statements for committed.
func (s *session) abandonIfInterrupted(ctx context.Context, before int, err *error) {
	if *err != nil && ctx.Err() != nil && s.ended != before {
		s.rollback()
	}
}

// dropDiscarded frees temporary tables. It can fail only if the store is closed, which has freed them.
func (s *session) dropDiscarded() {
	for _, t := range s.discarded {
		change := s.engine.store.Change(context.Background(), s.settings.lockWait)
		if change.DropTable(t) == nil {
			_ = change.Commit()
		}
		change.Rollback()
	}
	s.discarded = nil
}

var errCommitInTrigger = sqlerr.ErrCommitInRoutine.New(
	"Explicit or implicit commit is not allowed in stored function or trigger.")

func (s *session) checkMayEnd() error {
	if s.depth > 1 {
		return errCommitInTrigger
	}
	return nil
}

func (s *session) commitImplicitly() error {
	if err := s.checkMayEnd(); err != nil {
		return err
	}
	return s.commit()
}

func (s *session) checkWritable() error {
	if s.options.ReadOnly {
		return sqlerr.ErrOptionPreventsStatement.New(
			"The database was opened with the readonly option so it cannot execute this statement")
	}
	return nil
}

func (s *session) setNextTransaction(variable string, v types.Typed) error {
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

func (x *execution) begin(c *dialect.Begin) error {
	if err := x.commitImplicitly(); err != nil {
		return err
	}
	x.unlockTables()
	next := x.nextOptions()
	next.ReadOnly = c.ReadOnly || next.ReadOnly && !c.ReadWrite
	x.next, x.explicit = &next, true
	tx := x.begun()
	if c.Snapshot {
		tx.Snapshot()
	}
	return nil
}

func (x *execution) end(c *dialect.End) error {
	if err := x.checkMayEnd(); err != nil {
		return err
	}
	options, open := x.txOptions, x.tx != nil
	if !c.Commit {
		x.rollback()
	}
	if err := x.commit(); err != nil || !c.Chain {
		return err
	}
	if open {
		x.next = &options
	}
	return x.begin(&dialect.Begin{})
}

func (x *execution) savepoint(c *dialect.Savepoint) error {
	if x.depth > 1 {
		return unsupported("savepoints in a trigger or function")
	}
	x.marks = true
	i := slices.IndexFunc(x.savepoints, func(p savepoint) bool { return strings.EqualFold(p.name, c.Name) })
	switch {
	case c.Verb == "savepoint":
		if i >= 0 {
			x.savepoints = slices.Delete(x.savepoints, i, i+1)
		}
		x.savepoints = append(x.savepoints, savepoint{c.Name, x.begun().Savepoint()})
	case i < 0:
		return sqlerr.ErrNoSuchRoutine.New("SAVEPOINT %s does not exist", c.Name)
	case c.Verb == "rollback":
		x.tx.RollbackTo(x.savepoints[i].at)
		x.savepoints = x.savepoints[:i+1]
	default:
		x.savepoints = x.savepoints[:i]
	}
	return nil
}

// atomically runs one statement. If it fails, it alone is undone, unless it lost a deadlock.
func (x *execution) atomically(act action) (result *outcome, err error) {
	before, ended := x.tx, x.ended
	var mark store.Savepoint
	if before != nil {
		mark = before.Savepoint()
	}
	x.depth++
	defer func() {
		if r := recover(); r != nil {
			err = panicError(r)
		}
		x.depth--
		switch {
		case err == nil && x.depth == 0 && !x.explicit && x.settings.autocommit:
			err = x.commitUnless(x.ctx)
		case err == nil || x.tx == nil:
		case sqlerr.CodeOf(err) == sqlerr.ErrDeadlock || before == nil && x.depth == 0 || x.ended != ended:
			if x.depth == 0 {
				x.rollback()
			}
		default:
			x.tx.RollbackTo(mark)
		}
		if x.tx != nil && x.ended == ended && !x.marks {
			x.tx.Release(mark)
		}
		if err != nil && result != nil {
			result.Close()
			result = nil
		}
	}()
	return act(x)
}
