package backend

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/dialect"
)

// An engine keeps a sql.Transaction in the session, asks for one before each statement that finds none, and commits it
// after the statement unless GetIgnoreAutoCommit. The real transaction is Firn's session's, so that is only a token,
// and GetIgnoreAutoCommit tells whether a real one must outlast the statement. A COMMIT or ROLLBACK then ends the same
// transaction, whichever engine it is given to.

type transaction struct{ readOnly bool }

func (transaction) String() string     { return "Firn transaction" }
func (t transaction) IsReadOnly() bool { return t.readOnly }

// StartTransaction implements sql.TransactionSession.
func (s *Session) StartTransaction(_ *sql.Context, c sql.TransactionCharacteristic) (sql.Transaction, error) {
	return transaction{readOnly: c == sql.ReadOnly}, nil
}

// GetIgnoreAutoCommit implements sql.Session. It reports whether a transaction is open.
func (s *Session) GetIgnoreAutoCommit() bool { return s.state().InTransaction() }

// SetIgnoreAutoCommit implements sql.Session. A plain engine calls it with true for START TRANSACTION.
func (s *Session) SetIgnoreAutoCommit(ignore bool) {
	if !ignore || s.state().InTransaction() {
		return
	}
	token := s.GetTransaction()
	_ = s.state().Begin(&dialect.Begin{ReadOnly: token != nil && token.IsReadOnly()}) // it has nothing to commit
}

// SetTransaction implements sql.Session.
func (s *Session) SetTransaction(tx sql.Transaction) {
	if tx == nil {
		s.endStatement()
	}
	s.adapter.SetTransaction(tx)
}

// CommitTransaction implements sql.TransactionSession.
func (s *Session) CommitTransaction(*sql.Context, sql.Transaction) error {
	s.endStatement()
	return withNumber(s.state().Commit())
}

// Rollback implements sql.TransactionSession.
func (s *Session) Rollback(*sql.Context, sql.Transaction) error {
	s.endStatement()
	s.state().Rollback()
	return nil
}

// CreateSavepoint implements sql.TransactionSession.
func (s *Session) CreateSavepoint(ctx *sql.Context, _ sql.Transaction, name string) error {
	return s.savepoint(ctx, "SAVEPOINT ", name)
}

// RollbackToSavepoint implements sql.TransactionSession.
func (s *Session) RollbackToSavepoint(ctx *sql.Context, _ sql.Transaction, name string) error {
	return s.savepoint(ctx, "ROLLBACK TO ", name)
}

// ReleaseSavepoint implements sql.TransactionSession.
func (s *Session) ReleaseSavepoint(ctx *sql.Context, _ sql.Transaction, name string) error {
	return s.savepoint(ctx, "RELEASE SAVEPOINT ", name)
}

func (s *Session) savepoint(ctx context.Context, verb, name string) error {
	_, err := s.conn.Run(ctx, verb+dialect.QuoteName(name), nil)
	return withNumber(err)
}
