package main

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	counterRows = 4000
	rangeRows   = 400

	doubleBookings = "select count(*) from (select slot from booking group by slot having count(*) > 1) twice"
	doubleClaims   = "select count(*) - count(distinct job) from done"
)

var (
	bookings = []string{"create table booking (id int auto_increment primary key, slot int, key (slot))", evenSlots()}
	counters = []string{"create table counter (id int primary key, n int)", shuffledCounters()}
	jobs     = []string{
		"create table job (id int auto_increment primary key, n int)",
		"create table done (id int auto_increment primary key, job int)",
		"insert into job (n) values (0)" + strings.Repeat(",(0)", 19),
	}
)

var workloads = []race{
	{name: "INSERT if NOT EXISTS", setup: bookings, attempt: bookAtOnce, doubles: doubleBookings, needsGaps: true},
	{name: "FOR UPDATE, then INSERT", setup: bookings, attempt: lookThenBook, doubles: doubleBookings, needsGaps: true},
	{name: "updates of overlapping ranges", setup: counters, attempt: updateRange},
	{name: "read, then update, a random row", setup: counters, attempt: readThenUpdate, onlyAt: "serializable"},
	{name: "job queue, FOR UPDATE", setup: jobs, attempt: useQueue("for update"), doubles: doubleClaims},
	{name: "job queue, SKIP LOCKED", setup: jobs, attempt: useQueue("for update skip locked"), doubles: doubleClaims},
}

// evenSlots books every other slot beforehand. With all free slots in one gap, nearly every attempt would deadlock on
// InnoDB, and twice its share would be no target.
func evenSlots() string {
	var values []string
	for i := range 1000 {
		values = append(values, fmt.Sprintf("(%d)", 2*i))
	}
	return "insert into booking (slot) values " + strings.Join(values, ",")
}

// oddSlot gives as many attempts in a row the same free slot as there are connections.
func oddSlot(attempt int) int { return attempt/connections*2 + 1 }

// shuffledCounters inserts keys in random order, so that the order of storage is not that of the key.
func shuffledCounters() string {
	var values []string
	for _, id := range rand.New(rand.NewPCG(0, 0)).Perm(counterRows) {
		values = append(values, fmt.Sprintf("(%d,0)", id))
	}
	return "insert into counter values " + strings.Join(values, ",")
}

// think stands for an application's work between two statements. Without it, an embedded database's transactions would
// seldom overlap on a machine with few cores.
func think() { time.Sleep(100 * time.Microsecond) }

func inTx(db *sql.DB, body func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := body(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func bookAtOnce(db *sql.DB, _ *rand.Rand, n int) error {
	slot := oddSlot(n)
	_, err := db.Exec("insert into booking (slot) select ? from dual "+
		"where not exists (select 1 from booking where slot = ?)", slot, slot)
	return err
}

func lookThenBook(db *sql.DB, _ *rand.Rand, n int) error {
	return inTx(db, func(tx *sql.Tx) error {
		slot, taken := oddSlot(n), 0
		err := tx.QueryRow("select count(*) from booking where slot = ? for update", slot).Scan(&taken)
		if err != nil || taken > 0 {
			return err
		}
		think()
		_, err = tx.Exec("insert into booking (slot) values (?)", slot)
		return err
	})
}

func updateRange(db *sql.DB, r *rand.Rand, _ int) error {
	from := r.IntN(counterRows - rangeRows)
	_, err := db.Exec("update counter set n = n + 1 where id >= ? and id < ?", from, from+rangeRows)
	return err
}

func readThenUpdate(db *sql.DB, r *rand.Rand, _ int) error {
	return inTx(db, func(tx *sql.Tx) error {
		id, n := r.IntN(counterRows), 0
		if err := tx.QueryRow("select n from counter where id = ?", id).Scan(&n); err != nil {
			return err
		}
		think()
		_, err := tx.Exec("update counter set n = ? where id = ?", n+1, id)
		return err
	})
}

// useQueue adds a job and takes one by turns.
func useQueue(lock string) func(*sql.DB, *rand.Rand, int) error {
	return func(db *sql.DB, _ *rand.Rand, n int) error {
		if n%2 == 0 {
			_, err := db.Exec("insert into job (n) values (?)", n)
			return err
		}
		return inTx(db, func(tx *sql.Tx) error {
			var id int
			err := tx.QueryRow("select id from job order by id limit 1 " + lock).Scan(&id)
			if errors.Is(err, sql.ErrNoRows) {
				return nil
			}
			if err != nil {
				return err
			}
			think()
			_, err = tx.Exec("delete from job where id = ?; insert into done (job) values (?)", id, id)
			return err
		})
	}
}
