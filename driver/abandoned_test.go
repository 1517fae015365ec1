package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"
)

// interrupt runs a text that reaches GET_LOCK('reached') and then sleeps, and ends its context in that sleep.
func interrupt(t *testing.T, dsn string, call func(context.Context) error) {
	t.Helper()
	watcher, err := sql.Open("firn", dsn)
	check(t, err)
	defer func() { check(t, watcher.Close()) }()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- call(ctx) }()
	for free := "1"; free == "1" && len(ended) == 0; time.Sleep(time.Millisecond) {
		free, err = answer(t.Context(), watcher, "SELECT IS_FREE_LOCK('reached')")
		check(t, err)
	}
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Fatalf("the call ended with %v", err)
	}
}

func execOn(db runner, text string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := db.ExecContext(ctx, text)
		return err
	}
}

const (
	stall          = "DO GET_LOCK('reached', 0); DO SLEEP(600)"
	abandonedSetup = "CREATE TABLE t (id INT PRIMARY KEY); " +
		"CREATE PROCEDURE p() BEGIN START TRANSACTION; INSERT INTO t VALUES (1); " + stall + "; COMMIT; END"
)

func TestInterruptedCallsLeaveNoTransaction(t *testing.T) {
	for name, call := range map[string]func(*sql.DB) func(context.Context) error{
		"script": func(db *sql.DB) func(context.Context) error {
			return execOn(db, "BEGIN; INSERT INTO t VALUES (1); "+stall+"; COMMIT")
		},
		"autocommit off": func(db *sql.DB) func(context.Context) error {
			return execOn(db, "SET autocommit = 0; INSERT INTO t VALUES (1); "+stall+"; SET autocommit = 1")
		},
		"procedure": func(db *sql.DB) func(context.Context) error { return execOn(db, "CALL p()") },
		"prepared": func(db *sql.DB) func(context.Context) error {
			st, err := db.Prepare("CALL p()")
			check(t, err)
			return func(ctx context.Context) error {
				_, err := st.ExecContext(ctx)
				return err
			}
		},
		"begun on the pool": func(db *sql.DB) func(context.Context) error {
			run(t, db, "BEGIN; INSERT INTO t VALUES (1)")
			return execOn(db, stall)
		},
		"unread rows": func(db *sql.DB) func(context.Context) error {
			return func(ctx context.Context) error {
				rows, err := db.QueryContext(ctx, "BEGIN; INSERT INTO t VALUES (1); DO GET_LOCK('reached', 0); "+
					"SELECT seq8() FROM TABLE(GENERATOR(ROWCOUNT => 1000000))")
				if err != nil {
					return err
				}
				defer rows.Close()
				<-ctx.Done()
				return errors.Join(ctx.Err(), rows.Err())
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			db := open(t, dir)
			db.SetMaxOpenConns(1)
			run(t, db, abandonedSetup)
			interrupt(t, dir, call(db))
			run(t, db, "INSERT INTO t VALUES (2)")
			run(t, db, "BEGIN; INSERT INTO t VALUES (3); COMMIT")
			run(t, db, "INSERT INTO t VALUES (4)")
			check(t, db.Close())
			expect(t, open(t, dir), "2 3 4", "SELECT id FROM t ORDER BY id")
		})
	}
}

func TestInterruptedScriptOnHeldConnection(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	run(t, db, abandonedSetup)
	c := connect(t, db)
	interrupt(t, dir, execOn(c, "CALL p()"))
	run(t, c, "INSERT INTO t VALUES (2)")
	expect(t, db, "2", "SELECT id FROM t")
}

func TestTxOutlivesInterruptedStatement(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	run(t, db, abandonedSetup)
	tx, err := db.Begin()
	check(t, err)
	run(t, tx, "INSERT INTO t VALUES (1)")
	interrupt(t, dir, execOn(tx, stall))
	run(t, tx, "INSERT INTO t VALUES (2)")
	check(t, tx.Commit())
	expect(t, db, "1 2", "SELECT id FROM t ORDER BY id")
}
