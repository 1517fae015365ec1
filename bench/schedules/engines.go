package main

import (
	"database/sql"
	"errors"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	_ "github.com/firndb/firn/driver"
	"github.com/firndb/firn/internal/transcript/schedule"
)

// settings are those of every connection. A wait of 10 seconds is a deadlock that nobody found.
func settings(level string) map[string]string {
	return map[string]string{
		"transaction_isolation":    "'" + strings.ToUpper(strings.ReplaceAll(level, " ", "-")) + "'",
		"innodb_lock_wait_timeout": "10",
	}
}

func openFirn(level string) *sql.DB {
	var pairs []string
	for name, value := range settings(level) {
		pairs = append(pairs, name+"="+value)
	}
	return must(sql.Open("firn", ":memory:?"+strings.Join(pairs, "&")))
}

// openMySQL opens an empty database.
func openMySQL(level string) *sql.DB {
	config := must(mysql.ParseDSN(*server))
	config.MultiStatements, config.InterpolateParams, config.Params = true, true, settings(level)
	admin := sql.OpenDB(must(mysql.NewConnector(config)))
	must(admin.Exec("drop database if exists " + *database + "; create database " + *database))
	must(0, admin.Close())
	config.DBName = *database
	return sql.OpenDB(must(mysql.NewConnector(config)))
}

// A pair plays schedules on both engines at one level.
type pair struct {
	firn, mysql     schedule.Player
	firnDB, mysqlDB *sql.DB
	threads         []any // the server's numbers for our connections
	theme           theme // that of the schedule in hand
	sealed          bool  // Firn's rows start in partitions, and not among its recent writes
	level           string
}

func newPair(level string) *pair {
	p := &pair{firnDB: openFirn(level), mysqlDB: openMySQL(level), level: level}
	var hasLockTables bool
	must(0, p.mysqlDB.QueryRow("select @@performance_schema").Scan(&hasLockTables))
	if !hasLockTables {
		log.Fatal("the server has performance_schema off, so it cannot tell who waits for a lock")
	}
	must(p.mysqlDB.Exec(strings.Join(everyTable.setup(), ";")))
	p.firn.Blocked, p.mysql.Blocked = schedule.ParkedInFirn, p.blockedInMySQL
	for range maxTransactions {
		p.firn.Conns = append(p.firn.Conns, must(p.firnDB.Conn(ctx)))
		conn, thread := must(p.mysqlDB.Conn(ctx)), 0
		must(0, conn.QueryRowContext(ctx, "select ps_current_thread_id()").Scan(&thread))
		p.mysql.Conns, p.threads = append(p.mysql.Conns, conn), append(p.threads, thread)
	}
	return p
}

func (p *pair) close() {
	for _, conn := range slices.Concat(p.firn.Conns, p.mysql.Conns) {
		must(0, conn.Close())
	}
	must(0, errors.Join(p.firnDB.Close(), p.mysqlDB.Close()))
}

func (p *pair) onFirn(steps []step) schedule.Outcome {
	setup := p.theme.setup()
	if p.sealed {
		setup = append(setup, "optimize table "+strings.Join(p.theme.names(), ", "))
	}
	return must(p.firn.Play(ctx, setup, steps, p.theme.names()))
}

func (p *pair) onMySQL(steps []step) schedule.Outcome {
	return must(p.mysql.Play(ctx, []string{p.theme.refill()}, steps, p.theme.names()))
}

// blockedInMySQL counts the transactions that wait for a lock. InnoDB looks for deadlocks in the background, so a cycle
// is given time to be broken. It may last: InnoDB follows only one of the holders for whom a transaction waits.
func (p *pair) blockedInMySQL() (int, error) {
	for range 50 {
		if waits := p.waitsInMySQL(); !hasCycle(waits) {
			return len(waits), nil
		}
		time.Sleep(500 * time.Microsecond)
	}
	return len(p.waitsInMySQL()), nil
}

// waitsInMySQL maps each waiting transaction to those that it waits for.
func (p *pair) waitsInMySQL() map[uint64][]uint64 {
	edges, err := p.mysqlDB.Query("select requesting_engine_transaction_id, blocking_engine_transaction_id "+
		"from performance_schema.data_lock_waits where requesting_thread_id in (?, ?, ?)", p.threads...)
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
