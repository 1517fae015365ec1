package driver

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

type conn struct {
	connector     *connector
	config        *Config
	session       *engine.Session
	args          []types.Typed // reused from one statement to the next
	spareRows     *rows         // closed, and free for the next query
	ownsConnector bool
	interrupted   bool // a context has ended one of its statements
}

var _ interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
} = (*conn)(nil)

// asMySQL gives an error that has a number the type that applications know from go-sql-driver/mysql.
func asMySQL(err error) error {
	e, ok := errors.AsType[*sqlerr.Error](err)
	if !ok {
		return err
	}
	converted := &mysql.MySQLError{Number: uint16(e.Code), Message: e.Message}
	copy(converted.SQLState[:], e.State)
	return converted
}

func (c *conn) Close() error {
	err := asMySQL(c.session.Close())
	if c.ownsConnector {
		return cmp.Or(c.connector.Close(), err)
	}
	return err
}

func (c *conn) Ping(ctx context.Context) error { return ctx.Err() }

// ResetSession keeps variables and temporary tables, as a pooled connection to MySQL does.
func (c *conn) ResetSession(context.Context) error {
	if !c.IsValid() {
		return driver.ErrBadConn
	}
	return nil
}

// IsValid keeps an interrupted connection out of the pool, as go-sql-driver/mysql does. Nobody knows how far its
// statements got, so it may hold a transaction, locks or settings that its next user would not expect.
func (c *conn) IsValid() bool { return !c.interrupted }

// fail returns a statement's error as applications expect it, and notes whether the statement's context has ended.
func (c *conn) fail(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		c.interrupted = true
	}
	return asMySQL(err)
}

func (c *conn) ExecContext(ctx context.Context, text string, named []driver.NamedValue) (driver.Result, error) {
	args, err := c.arguments(named)
	if err != nil {
		return nil, err
	}
	r, err := c.session.Run(ctx, text, args)
	return c.drain(ctx, r, err)
}

func (c *conn) QueryContext(ctx context.Context, text string, named []driver.NamedValue) (driver.Rows, error) {
	args, err := c.arguments(named)
	if err != nil {
		return nil, err
	}
	r, err := c.session.Run(ctx, text, args)
	return c.newRows(ctx, r, err)
}

// result holds the counts of the last statement.
type result struct{ affected, insertID int64 }

func (r result) LastInsertId() (int64, error) { return r.insertID, nil }
func (r result) RowsAffected() (int64, error) { return r.affected, nil }

// commonResults need not be allocated.
var commonResults = [...]driver.Result{result{affected: 0}, result{affected: 1}}

// drain runs a statement to its end, and drops its rows.
func (c *conn) drain(ctx context.Context, r *engine.Result, err error) (driver.Result, error) {
	if err != nil {
		return nil, c.fail(ctx, err)
	}
	for r.Following != nil {
		r = r.Following
	}
	for r.Columns != nil {
		batch, err := r.Next()
		if err != nil {
			return nil, c.fail(ctx, err)
		}
		if batch == nil {
			r.Close()
			break
		}
	}
	if r.InsertID == 0 && uint64(r.Affected) < uint64(len(commonResults)) {
		return commonResults[r.Affected], nil
	}
	return result{r.Affected, r.InsertID}, nil
}

func (c *conn) do(ctx context.Context, text string) error {
	_, err := c.session.Run(ctx, text, nil)
	return c.fail(ctx, err)
}

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(ctx context.Context, o driver.TxOptions) (_ driver.Tx, err error) {
	switch level := sql.IsolationLevel(o.Isolation); level {
	case sql.LevelDefault:
	case sql.LevelReadUncommitted, sql.LevelReadCommitted, sql.LevelRepeatableRead, sql.LevelSerializable:
		err = c.do(ctx, "SET TRANSACTION ISOLATION LEVEL "+strings.ToUpper(level.String()))
	default:
		err = fmt.Errorf("firn: unsupported isolation level: %v", level)
	}
	if err == nil && o.ReadOnly {
		err = c.do(ctx, "START TRANSACTION READ ONLY")
	} else if err == nil {
		err = c.do(ctx, "START TRANSACTION")
	}
	if err != nil {
		return nil, err
	}
	return tx{c}, nil
}

type tx struct{ conn *conn }

func (t tx) Commit() error   { return t.conn.do(context.Background(), "COMMIT") }
func (t tx) Rollback() error { return t.conn.do(context.Background(), "ROLLBACK") }

func (c *conn) Prepare(text string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), text)
}

func (c *conn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	prepared, err := c.session.Prepare(ctx, text)
	if err != nil {
		return nil, asMySQL(err)
	}
	return &stmt{c, prepared}, nil
}

type stmt struct {
	conn     *conn
	prepared *engine.Prepared
}

var _ interface {
	driver.StmtExecContext
	driver.StmtQueryContext
} = (*stmt)(nil)

func (s *stmt) Close() error  { return nil }
func (s *stmt) NumInput() int { return s.prepared.Params() }

func (s *stmt) run(ctx context.Context, named []driver.NamedValue) (*engine.Result, error) {
	args, err := s.conn.arguments(named)
	if err != nil {
		return nil, err
	}
	return s.prepared.Run(ctx, args)
}

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	r, err := s.run(ctx, args)
	return s.conn.drain(ctx, r, err)
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	r, err := s.run(ctx, args)
	return s.conn.newRows(ctx, r, err)
}

func (s *stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), unnamed(args))
}

func (s *stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), unnamed(args))
}

func unnamed(args []driver.Value) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return named
}
