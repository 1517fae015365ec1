package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func together(t *testing.T, n int, f func(worker int) error) {
	var all sync.WaitGroup
	for worker := range n {
		all.Go(func() {
			if err := f(worker); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func inTx(db *sql.DB, statements ...string) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	for _, text := range statements {
		if _, err := tx.Exec(text); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}

func TestIncrementsLoseNothing(t *testing.T) {
	db := open(t, "?partition_rows=8")
	run(t, db, "CREATE TABLE t (id INT PRIMARY KEY, tag INT, n INT); INSERT INTO t VALUES (1, 1, 0)")
	spellings := []string{
		"UPDATE t SET n = n + 1 WHERE id = 1", "UPDATE t SET n = n + 1 WHERE tag > 0",
		"UPDATE t JOIN (SELECT 1 one) u ON id = one SET n = n + one",
		"INSERT INTO t VALUES (1, 1, 0) ON DUPLICATE KEY UPDATE n = n + 1",
		"BEGIN; SELECT n INTO @n FROM t FOR UPDATE; UPDATE t SET n = @n + 1; COMMIT",
	}
	together(t, 10, func(worker int) (err error) {
		for i := 0; i < 100 && err == nil; i++ {
			_, err = db.Exec(spellings[worker%len(spellings)])
		}
		return err
	})
	expect(t, db, "1000", "SELECT n FROM t")
}

func TestTransfersKeepTheTotal(t *testing.T) {
	db := open(t, t.TempDir()+"?partition_rows=16&sync=off")
	run(t, db, "CREATE TABLE account (id INT PRIMARY KEY, money INT) AS SELECT seq4() id, 100 money FROM "+
		"TABLE(GENERATOR(ROWCOUNT => 40))")
	together(t, 20, func(worker int) (err error) {
		for i := 0; i < 60 && err == nil; i++ {
			switch move := "UPDATE account SET money = money + %d WHERE id = %d"; {
			case worker < 16:
				if err = inTx(db, fmt.Sprintf(move, -i, rand.N(40)),
					fmt.Sprintf(move, i, rand.N(40))); number(err) == 1213 {
					err = nil
				}
			case worker == 16 && i%2 == 0:
				_, err = db.Exec("OPTIMIZE TABLE account; ALTER TABLE account ADD note INT")
			case worker == 16:
				_, err = db.Exec("ALTER TABLE account DROP note")
			default:
				expect(t, db, "40,4000", "SELECT COUNT(*), SUM(money) FROM account")
			}
		}
		return err
	})
	expect(t, db, "main.account,check,status,OK", "CHECK TABLE account")
}

func TestSkipLockedHandsOutEachJobOnce(t *testing.T) {
	db := open(t, "")
	run(t, db, "CREATE TABLE job (id INT PRIMARY KEY, runs INT) AS SELECT seq4() id, 0 runs FROM "+
		"TABLE(GENERATOR(ROWCOUNT => 200))")
	together(t, 8, func(int) (err error) {
		for i := 0; i < 25 && err == nil; i++ {
			err = inTx(db, "SELECT id INTO @id FROM job WHERE runs = 0 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED",
				"UPDATE job SET runs = runs + 1 WHERE id = @id")
		}
		return err
	})
	expect(t, db, "1,1", "SELECT MIN(runs), MAX(runs) FROM job")
}

func TestKeysHoldBetweenTransactions(t *testing.T) {
	db := open(t, "")
	run(t, db, "CREATE TABLE p (id INT PRIMARY KEY); CREATE TABLE c (p INT UNIQUE, FOREIGN KEY (p) REFERENCES p (id))")
	run(t, db, "INSERT INTO p SELECT seq4() FROM TABLE(GENERATOR(ROWCOUNT => 200))")
	var won atomic.Int64
	together(t, 4, func(worker int) error {
		for id := range 200 {
			result, err := db.Exec([]string{"INSERT INTO c VALUES (?)", "DELETE FROM p WHERE id = ?"}[worker%2], id)
			n := number(err)
			if err == nil {
				changed, _ := result.RowsAffected()
				won.Add(changed)
			} else if n != 1062 && n != 1451 && n != 1452 && n != 1213 {
				return err
			}
		}
		return nil
	})
	expect(t, db, fmt.Sprint("0,", won.Load()),
		"SELECT (SELECT COUNT(*) FROM c WHERE p NOT IN (SELECT id FROM p)), (SELECT COUNT(DISTINCT p) FROM c) + 200 "+
			"- COUNT(*) FROM p")
}

func TestDeadlockRollsOneBack(t *testing.T) {
	db := open(t, "")
	run(t, db, "CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (0, 0), (1, 0)")
	sides := []*sql.Conn{connect(t, db), connect(t, db)}
	for id, c := range sides {
		run(t, c, "BEGIN; UPDATE t SET n = n + 1 WHERE id = ?", id)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := db.ExecContext(ctx, "DELETE FROM t"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a wait for a lock ended with %v", err)
	}
	var victims atomic.Int64
	together(t, 2, func(id int) error {
		_, err := sides[id].ExecContext(t.Context(), "UPDATE t SET n = n + 1 WHERE id = ?; COMMIT", 1-id)
		if number(err) == 1213 {
			victims.Add(1)
			return nil
		}
		return err
	})
	expect(t, db, "1 1", "SELECT n FROM t")
	if victims.Load() != 1 {
		t.Errorf("%d victims", victims.Load())
	}
}

func TestBeginTx(t *testing.T) {
	db := open(t, "")
	run(t, db, "CREATE TABLE t (n INT)")
	for level, want := range map[sql.IsolationLevel]string{sql.LevelDefault: "0", sql.LevelRepeatableRead: "0",
		sql.LevelReadCommitted: "1"} {
		run(t, db, "DELETE FROM t")
		tx, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: level, ReadOnly: true})
		check(t, err)
		expect(t, tx, "0", "SELECT COUNT(*) FROM t")
		run(t, db, "INSERT INTO t VALUES (1)")
		expect(t, tx, want, "SELECT COUNT(*) FROM t")
		refuse(t, tx, 1792, "READ ONLY", "DELETE FROM t")
		check(t, tx.Commit())
	}
	if _, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelLinearizable}); err == nil {
		t.Error("a level that MySQL lacks was accepted")
	}
}

func TestSessionsMayRaceToCreateAndDrop(t *testing.T) {
	for range 20 {
		db := open(t, "")
		together(t, 8, func(int) error {
			_, err := db.Exec(
				`CREATE TABLE IF NOT EXISTS t (n INT); INSERT INTO t VALUES (1);
				CREATE OR REPLACE TABLE u AS SELECT 1 n;
				CREATE TABLE IF NOT EXISTS w (n INT); DROP TABLE IF EXISTS w; CREATE DATABASE IF NOT EXISTS d;
				DROP DATABASE IF EXISTS d`)
			return err
		})
		expect(t, db, "8", "SELECT COUNT(*) FROM t, u")
	}
}

func TestLockTablesExcludesWriters(t *testing.T) {
	db := open(t, "")
	run(t, db, "CREATE TABLE t (n INT); INSERT INTO t VALUES (0)")
	together(t, 6, func(worker int) (err error) {
		for i := 0; i < 100 && err == nil; i++ {
			if worker%2 == 0 {
				_, err = db.Exec("LOCK TABLES t WRITE; SELECT n INTO @n FROM t; UPDATE t SET n = @n + 1; UNLOCK TABLES")
			} else {
				err = inTx(db, "UPDATE t SET n = n + 2", "UPDATE t SET n = n - 1")
			}
		}
		return err
	})
	expect(t, db, "600", "SELECT n FROM t")
}

func TestAHandledFailureInAFunctionIsUndone(t *testing.T) {
	c := connect(t, open(t, ""))
	run(t, c, `CREATE TABLE parent (k INT PRIMARY KEY);
		CREATE TABLE child (k INT, FOREIGN KEY (k) REFERENCES parent (k));
		CREATE FUNCTION adopt() RETURNS INT BEGIN
			DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; INSERT INTO child VALUES (1);
			INSERT INTO child VALUES (NULL); RETURN 1;
		END`)
	for _, text := range []string{"DO adopt()", "SET @n = adopt()", "SELECT adopt()", "BEGIN; DO adopt(); COMMIT"} {
		run(t, c, "DELETE FROM child")
		run(t, c, text)
		expect(t, c, "1,0", "SELECT COUNT(*), COUNT(k) FROM child")
	}
}

func TestSavepointsReachPastTriggers(t *testing.T) {
	c := connect(t, open(t, ""))
	const counts = "SELECT COUNT(*), (SELECT COUNT(*) FROM log) FROM t"
	run(t, c, `CREATE TABLE t (k INT PRIMARY KEY); CREATE TABLE log (k INT);
		CREATE TRIGGER note BEFORE INSERT ON t FOR EACH ROW INSERT INTO log VALUES (NEW.k);
		CREATE PROCEDURE mark() BEGIN INSERT INTO t VALUES (3); SAVEPOINT b; INSERT INTO t VALUES (4); END;
		BEGIN; INSERT INTO t VALUES (1); SAVEPOINT a; INSERT INTO t VALUES (2); CALL mark()`)
	refuse(t, c, 1062, "Duplicate", "INSERT INTO t VALUES (5), (6), (1)")
	expect(t, c, "4,4", counts)
	run(t, c, "ROLLBACK TO b")
	expect(t, c, "3,3", counts)
	for range 2 {
		run(t, c, "INSERT INTO t VALUES (7), (8); ROLLBACK TO a")
		expect(t, c, "1,1", counts)
	}
}
