package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/internal/transcript/schedule"
)

// twoConnections gives the second no patience: whatever it would wait for fails after a second.
func twoConnections(t *testing.T, setup string) (first, second *sql.Conn) {
	db := open(t, "?partition_rows=1000")
	first = connect(t, db)
	second = connect(t, db)
	run(t, first, setup)
	run(t, second, "SET innodb_lock_wait_timeout = 1, lock_wait_timeout = 1")
	return first, second
}

const manyRows = `CREATE TABLE t (id INT PRIMARY KEY, k INT, KEY (k));
	INSERT INTO t SELECT seq4(), seq4() % 100 FROM TABLE(GENERATOR(ROWCOUNT => 5000))`

func TestReadersDoNotHoldOffDDL(t *testing.T) {
	first, second := twoConnections(t, "CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2)")
	run(t, first, "START TRANSACTION WITH CONSISTENT SNAPSHOT; SELECT * FROM t")
	run(t, second, "UPDATE t SET n = 0; ALTER TABLE t ADD m INT DEFAULT 7")
	expect(t, first, "17", "SELECT SUM(n + m) FROM t")
}

func TestLockTablesKeepsOut(t *testing.T) {
	for _, statement := range []string{
		"TRUNCATE t", "DROP TABLE t", "ALTER TABLE t ADD m INT", "RENAME TABLE t TO u", "DROP DATABASE main",
		"CREATE OR REPLACE TABLE t (m INT)", "DELETE FROM t", "SELECT * FROM t FOR SHARE",
	} {
		t.Run(statement, func(t *testing.T) {
			t.Parallel()
			first, second := twoConnections(t, "CREATE TABLE t (n INT); INSERT INTO t VALUES (1); LOCK TABLES t WRITE")
			refuse(t, second, 1205, "LOCK TABLES", statement)
			expect(t, first, "1", "SELECT * FROM t")
			run(t, first, "UNLOCK TABLES")
			run(t, second, statement)
		})
	}
}

func TestTheHolderOfLockTablesMayAlterWhileOthersWait(t *testing.T) {
	db := open(t, "")
	holder := connect(t, db)
	run(t, holder, "CREATE TABLE t (n INT); INSERT INTO t VALUES (1); SET lock_wait_timeout = 5; LOCK TABLES t WRITE")
	inserted := make(chan error)
	go func() { inserted <- execOn(db, "INSERT INTO t VALUES (2)")(t.Context()) }()
	run(t, holder, "DO SLEEP(0.02); TRUNCATE t; UNLOCK TABLES")
	check(t, <-inserted)
	expect(t, db, "2", "SELECT * FROM t")
	run(t, holder, "LOCK TABLES t READ")
	refuse(t, holder, 1099, "READ lock", "TRUNCATE t")
}

func TestPredicatesMeetBulkLoads(t *testing.T) {
	const load = "INSERT INTO t SELECT seq4() + 10000, 100 + seq4() % 50 FROM TABLE(GENERATOR(ROWCOUNT => 3000))"
	t.Run("a load waits", func(t *testing.T) {
		t.Parallel()
		first, second := twoConnections(t, manyRows)
		run(t, first, "BEGIN; SELECT * FROM t WHERE k = 149 FOR UPDATE")
		refuse(t, second, 1205, "", load)
		run(t, first, "ROLLBACK; BEGIN; SELECT * FROM t WHERE k = 150 FOR UPDATE")
		run(t, second, load)
	})
	t.Run("a load is waited for", func(t *testing.T) {
		t.Parallel()
		first, second := twoConnections(t, manyRows)
		run(t, first, "BEGIN; SAVEPOINT s; "+load)
		refuse(t, second, 3572, "", "SELECT * FROM t WHERE k = 149 FOR UPDATE NOWAIT")
		expect(t, second, "50", "SELECT COUNT(*) FROM t WHERE k = 99 FOR UPDATE NOWAIT")
		run(t, first, "ROLLBACK TO s")
		expect(t, second, "0", "SELECT COUNT(*) FROM t WHERE k = 149 FOR UPDATE NOWAIT")
	})
}

func TestALoadHidesTheSnapshotsRowsWithItsKeys(t *testing.T) {
	first, second := twoConnections(t, manyRows)
	run(t, first, "START TRANSACTION WITH CONSISTENT SNAPSHOT")
	run(t, second, "DELETE FROM t WHERE id >= 3000")
	run(t, first, "INSERT INTO t SELECT seq4() + 4000, -1 FROM TABLE(GENERATOR(ROWCOUNT => 2000))")
	expect(t, first, "6000,6000,2000", "SELECT COUNT(*), COUNT(DISTINCT id), SUM(k = -1) FROM t")
	expect(t, first, "-1", "SELECT k FROM t WHERE id = 4500")
	run(t, first, "COMMIT")
	expect(t, second, "5000,2000", "SELECT COUNT(*), SUM(k = -1) FROM t")
	expect(t, second, "main.t,check,status,OK", "CHECK TABLE t")
}

func TestVeryManyPredicatesBecomeOneOnTheTable(t *testing.T) {
	first, second := twoConnections(t, manyRows)
	run(t, first, "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN")
	for k := range 4096 {
		run(t, first, "SELECT * FROM t WHERE k = ?", 1000+k)
	}
	expect(t, second, "1", "SELECT k FROM t WHERE id = 1 FOR UPDATE NOWAIT")
	run(t, first, "SELECT * FROM t WHERE k = 999")
	refuse(t, second, 3572, "", "SELECT k FROM t WHERE id = 1 FOR UPDATE NOWAIT")
}

func TestSkipLockedIsRefusedWhereItWouldWait(t *testing.T) {
	db := open(t, "")
	run(t, db, "CREATE TABLE t (id INT PRIMARY KEY)")
	refuse(t, db, 1235, "SKIP LOCKED", `WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL
		(SELECT t.id FROM c JOIN t ON t.id = c.n + 1 FOR UPDATE SKIP LOCKED)) SELECT * FROM c`)
	refuse(t, db, 1235, "SKIP LOCKED",
		"SELECT (SELECT id FROM t u WHERE u.id > t.id LIMIT 1 FOR UPDATE SKIP LOCKED) FROM t")
}

func TestExplainTakesNoLock(t *testing.T) {
	first, second := twoConnections(t, manyRows)
	run(t, first, `BEGIN;
		EXPLAIN UPDATE t JOIN (SELECT id FROM t ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) x USING (id) SET k = 0`)
	expect(t, second, "5000", "SELECT COUNT(*) FROM t FOR UPDATE NOWAIT")
}

// The test must not be parallel, as it counts the process's goroutines that wait for a lock.
func TestClosingADatabaseEndsWaitsForLocks(t *testing.T) {
	provider, err := backend.Open(backend.Options{})
	check(t, err)
	db := openConfig(t, driver.Config{Provider: provider})
	run(t, connect(t, db), "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1); BEGIN; DELETE FROM t")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	deleted := make(chan error)
	go func() { deleted <- execOn(db, "DELETE FROM t WHERE id = 1")(ctx) }()
	for waiting := 0; waiting == 0; time.Sleep(time.Millisecond) {
		waiting, err = schedule.ParkedInFirn()
		check(t, errors.Join(err, ctx.Err()))
	}
	check(t, provider.Close())
	if err := <-deleted; number(err) != 1053 {
		t.Errorf("the waiting statement gives %v", err)
	}
}

// A scan that opens late locks from a worker, while the transaction's own goroutine writes.
func TestScansLockWhileTheirTransactionWrites(t *testing.T) {
	first, second := twoConnections(t, manyRows+"; CREATE TABLE u (id INT PRIMARY KEY, k INT)")
	tx, err := first.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelSerializable})
	check(t, err)
	const query = "SELECT id, (SELECT k FROM t x WHERE x.id = t.id + 1 ORDER BY k LIMIT 1) FROM t"
	rows, err := tx.QueryContext(t.Context(), query)
	check(t, err)
	n := 0
	for ; rows.Next(); n++ {
		if n%100 == 0 {
			run(t, tx, "INSERT INTO u VALUES (?, 0)", -1-n)
		}
	}
	check(t, errors.Join(rows.Err(), rows.Close()))
	run(t, tx, "INSERT INTO u "+query+" ON DUPLICATE KEY UPDATE k = 0")
	refuse(t, second, 3572, "", "SELECT * FROM t WHERE id = 7 FOR UPDATE NOWAIT")
	check(t, tx.Commit())
	expect(t, second, fmt.Sprint(n+50), "SELECT COUNT(*) FROM u")
}

func TestACursorTakesNoLock(t *testing.T) {
	first, second := twoConnections(t, manyRows)
	run(t, first, "CREATE PROCEDURE p() BEGIN DECLARE c CURSOR FOR SELECT k FROM t; OPEN c; CLOSE c; END")
	run(t, first, "BEGIN; CALL p()")
	expect(t, second, "5000", "SELECT COUNT(*) FROM t FOR UPDATE NOWAIT")
}

func TestRowsThatWereLockedAheadAreNotDrawnAgain(t *testing.T) {
	first, _ := twoConnections(t, manyRows)
	expect(t, first, "100", "SELECT COUNT(*) FROM (SELECT id FROM t WHERE RAND() < 0.5 LIMIT 100 FOR UPDATE) x")
}

func TestAKeyIsNotUpdatedUnderOneOfTwoAliases(t *testing.T) {
	first, _ := twoConnections(t, manyRows)
	refuse(t, first, 1706, "both as 'a' and 'b'", "UPDATE t a JOIN t b USING (id) SET a.id = a.id + 10000, b.k = 0")
	run(t, first, "UPDATE t a JOIN t b USING (id) SET a.id = a.id + 10000")
}
