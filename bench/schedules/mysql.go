package main

import (
	"database/sql"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/firndb/firn/internal/transcript/schedule"
)

// A mysqlPlayer plays schedules in one database of the server.
type mysqlPlayer struct {
	schedule.Player
	db      *sql.DB
	threads []any // the server's numbers for the player's connections
}

func newMySQLPlayer(db *sql.DB) *mysqlPlayer {
	var hasLockTables bool
	must(0, db.QueryRow("select @@performance_schema").Scan(&hasLockTables))
	if !hasLockTables {
		log.Fatal("the server has performance_schema off, so it cannot tell who waits for a lock")
	}
	must(db.Exec(strings.Join(everyTable.setup(), ";")))
	m := &mysqlPlayer{db: db}
	m.Blocked = m.blocked
	for range maxTransactions {
		conn, thread := must(db.Conn(ctx)), 0
		must(0, conn.QueryRowContext(ctx, "select ps_current_thread_id()").Scan(&thread))
		m.Conns = append(m.Conns, conn)
		m.threads = append(m.threads, thread)
	}
	return m
}

func (m *mysqlPlayer) play(th theme, steps []step) schedule.Outcome {
	return must(m.Play(ctx, []string{th.refill()}, steps, th.names()))
}

// blocked counts the transactions that wait for a lock. InnoDB looks for deadlocks in the background, so a cycle
// is given time to be broken. It may last: InnoDB follows only one of the holders for whom a transaction waits.
func (m *mysqlPlayer) blocked() (int, error) {
	for range 50 {
		if waits := m.waits(); !hasCycle(waits) {
			return len(waits), nil
		}
		time.Sleep(500 * time.Microsecond)
	}
	return len(m.waits()), nil
}

// waits maps each waiting transaction to those that it waits for.
func (m *mysqlPlayer) waits() map[uint64][]uint64 {
	edges, err := m.db.Query("select requesting_engine_transaction_id, blocking_engine_transaction_id "+
		"from performance_schema.data_lock_waits where requesting_thread_id in (?, ?, ?)", m.threads...)
	must(0, err)
	defer edges.Close()
	waits := map[uint64][]uint64{}
	for edges.Next() {
		var waiter, holder uint64
		must(0, edges.Scan(&waiter, &holder))
		waits[waiter] = append(waits[waiter], holder)
	}
	return must(waits, edges.Err())
}

func hasCycle(waits map[uint64][]uint64) bool {
	var isEndless func(from uint64, depth int) bool
	isEndless = func(from uint64, depth int) bool {
		return depth > len(waits) || slices.ContainsFunc(waits[from], func(to uint64) bool {
			return isEndless(to, depth+1)
		})
	}
	for waiter := range waits {
		if isEndless(waiter, 0) {
			return true
		}
	}
	return false
}
