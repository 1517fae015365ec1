package driver

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

type conn struct {
	// mu is held while session is in use. database/sql sees to that too, but KILL comes from outside it.
	mu     sync.Mutex
	killed atomic.Bool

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
	c.mu.Lock()
	err := asMySQL(c.session.Close())
	c.mu.Unlock()
	if c.ownsConnector {
		return cmp.Or(c.connector.Close(), err)
	}
	return err
}

// disconnect frees what a connection holds once it has been killed, even if nobody uses it again.
func (c *conn) disconnect() {
	c.killed.Store(true)
	go func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.session != nil {
			_ = c.session.Close() // Close does that again, and reports a failure
		}
	}()
}

func (c *conn) Ping(ctx context.Context) error {
	if c.killed.Load() {
		return driver.ErrBadConn
	}
	return ctx.Err()
}

// ResetSession keeps variables and temporary tables, as a pooled connection to MySQL does.
func (c *conn) ResetSession(context.Context) error {
	if !c.IsValid() {
		return driver.ErrBadConn
	}
	return nil
}

// IsValid keeps an interrupted connection out of the pool, as go-sql-driver/mysql does. Nobody knows how far its
// statements got, so it may hold a transaction, locks or settings that its next user would not expect.
func (c *conn) IsValid() bool { return !c.interrupted && !c.killed.Load() }

// fail returns a statement's error as applications expect it, and notes whether the statement's context has ended.
func (c *conn) fail(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		c.interrupted = true
	}
	return asMySQL(err)
}

// request is a statement to run: some text, or one that was prepared.
type request struct {
	text     string
	prepared *engine.Prepared
	args     []driver.NamedValue
}

// run starts a statement. Unless it fails, the caller ends the observation.
func (c *conn) run(ctx context.Context, q request) (*engine.Result, *observation, error) {
	args, err := c.arguments(q.args)
	if err != nil {
		return nil, nil, err
	}
	if len(args) == 0 {
		c.identify(ctx)
	}
	o := c.observe(ctx, q.text)
	var r *engine.Result
	c.mu.Lock()
	switch {
	case c.killed.Load():
		err = driver.ErrBadConn
	case q.prepared != nil:
		r, err = q.prepared.Run(ctx, args)
	default:
		r, err = c.session.Run(ctx, q.text, args)
	}
	o.started(r)
	c.mu.Unlock()
	if err != nil {
		return nil, nil, o.end(c.fail(ctx, err))
	}
	return r, o, nil
}

// next returns the next rows of a result, or nil at its end.
func (c *conn) next(ctx context.Context, r *engine.Result, o *observation) (*vector.Batch, error) {
	c.mu.Lock()
	batch, err := r.Next()
	c.mu.Unlock()
	if err != nil {
		return nil, o.end(c.fail(ctx, err))
	}
	o.count(batch)
	return batch, nil
}

func (c *conn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	return c.exec(ctx, request{text: text, args: args})
}

func (c *conn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	return c.query(ctx, request{text: text, args: args})
}

// result holds the counts of the last statement.
type result struct{ affected, insertID int64 }

func (r result) LastInsertId() (int64, error) { return r.insertID, nil }
func (r result) RowsAffected() (int64, error) { return r.affected, nil }

// commonResults need not be allocated.
var commonResults = [...]driver.Result{result{affected: 0}, result{affected: 1}}

// exec runs a statement to its end, and drops its rows.
func (c *conn) exec(ctx context.Context, q request) (driver.Result, error) {
	r, o, err := c.run(ctx, q)
	if err != nil {
		return nil, err
	}
	for r.Following != nil {
		r = r.Following
	}
	for r.Columns != nil {
		batch, err := c.next(ctx, r, o)
		if err != nil {
			return nil, err
		}
		if batch == nil {
			r.Close()
			break
		}
	}
	_ = o.end(nil)
	if r.InsertID == 0 && uint64(r.Affected) < uint64(len(commonResults)) {
		return commonResults[r.Affected], nil
	}
	return result{r.Affected, r.InsertID}, nil
}

func (c *conn) do(ctx context.Context, text string) error {
	_, err := c.exec(ctx, request{text: text})
	return err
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
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.killed.Load() {
		return nil, driver.ErrBadConn
	}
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

func (s *stmt) Close() error {
	s.prepared.Close()
	return nil
}

func (s *stmt) NumInput() int { return s.prepared.Params() }

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.exec(ctx, request{s.prepared.Text(), s.prepared, args})
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.query(ctx, request{s.prepared.Text(), s.prepared, args})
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
