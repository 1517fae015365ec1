package driver_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

// These tests hold the counts that must be zero. bench/schedules compares the share of deadlocks with MySQL's.

const racers = 8

func openAtLevel(t *testing.T, level isolation) *sql.DB {
	db := open(t, "?partition_rows=64&transaction_isolation='"+string(level)+"'")
	db.SetMaxIdleConns(racers)
	return db
}

// readThenWrite reads a number in a transaction, lets others run, and runs the statement that is made from it.
func readThenWrite(db *sql.DB, query string, write func(n int) string) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	var n int
	err = tx.QueryRow(query).Scan(&n)
	if err == nil {
		runtime.Gosched()
		_, err = tx.Exec(write(n))
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func TestNoSlotIsBookedTwice(t *testing.T) {
	const slots = 60
	ways := map[string]func(db *sql.DB, slot int) error{
		"where not exists": func(db *sql.DB, slot int) error {
			_, err := db.Exec("INSERT INTO booking (slot) SELECT ? FROM dual "+
				"WHERE NOT EXISTS (SELECT 1 FROM booking WHERE slot = ?)", slot, slot)
			return err
		},
		"for update": func(db *sql.DB, slot int) error {
			query := fmt.Sprintf("SELECT COUNT(*) FROM booking WHERE slot = %d FOR UPDATE", slot)
			return readThenWrite(db, query, func(taken int) string {
				if taken > 0 {
					return "DO 0"
				}
				return fmt.Sprintf("INSERT INTO booking (slot) VALUES (%d)", slot)
			})
		},
	}
	for _, level := range []isolation{repeatableRead, serializable} {
		for name, book := range ways {
			t.Run(string(level)+"/"+name, func(t *testing.T) {
				db := openAtLevel(t, level)
				run(t, db, "CREATE TABLE booking (id INT AUTO_INCREMENT PRIMARY KEY, slot INT, KEY (slot))")
				for slot := range slots {
					together(t, racers, func(int) error {
						if err := book(db, slot); number(err) != 1213 {
							return err
						}
						return nil
					})
				}
				expect(t, db, fmt.Sprint(slots, ",", slots), "SELECT COUNT(*), COUNT(DISTINCT slot) FROM booking")
			})
		}
	}
}

// createCounters inserts its keys in random order, so that the order of storage is not that of the key.
func createCounters(t *testing.T, db *sql.DB, n int) {
	var values []string
	for _, id := range rand.New(rand.NewPCG(0, 0)).Perm(n) {
		values = append(values, fmt.Sprintf("(%d, 0)", id))
	}
	run(t, db, "CREATE TABLE counter (id INT PRIMARY KEY, n INT)")
	run(t, db, "INSERT INTO counter VALUES "+strings.Join(values, ","))
}

func TestUpdatesOfOverlappingRangesNeverDeadlock(t *testing.T) {
	const rows, width, rounds = 1000, 400, 10
	for _, level := range []isolation{readCommitted, repeatableRead, serializable} {
		t.Run(string(level), func(t *testing.T) {
			db := openAtLevel(t, level)
			createCounters(t, db, rows)
			together(t, racers, func(worker int) (err error) {
				r := rand.New(rand.NewPCG(1, uint64(worker)))
				for i := 0; i < rounds && err == nil; i++ {
					from := r.IntN(rows - width)
					_, err = db.Exec("UPDATE counter SET n = n + 1 WHERE id >= ? AND id < ?", from, from+width)
				}
				return err
			})
			expect(t, db, fmt.Sprint(racers*rounds*width), "SELECT SUM(n) FROM counter")
		})
	}
}

func TestSerializableWritersOfDifferentRowsNeverDeadlock(t *testing.T) {
	const rows = 400
	db := openAtLevel(t, serializable)
	createCounters(t, db, rows)
	together(t, racers, func(worker int) (err error) {
		for id := worker; id < rows && err == nil; id += racers {
			err = readThenWrite(db, fmt.Sprint("SELECT n FROM counter WHERE id = ", id), func(n int) string {
				return fmt.Sprintf("UPDATE counter SET n = %d WHERE id = %d", n+1, id)
			})
		}
		return err
	})
	expect(t, db, fmt.Sprint(rows), "SELECT SUM(n) FROM counter")
}
