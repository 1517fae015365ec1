package main

import (
	"database/sql"
	"errors"
	"slices"
	"strings"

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
func openMySQL(name, level string) *sql.DB {
	config := must(mysql.ParseDSN(*server))
	config.MultiStatements, config.InterpolateParams, config.Params = true, true, settings(level)
	admin := sql.OpenDB(must(mysql.NewConnector(config)))
	must(admin.Exec("drop database if exists " + name + "; create database " + name))
	must(0, admin.Close())
	config.DBName = name
	return sql.OpenDB(must(mysql.NewConnector(config)))
}

// A pair plays schedules on both engines at one level.
type pair struct {
	level   string
	firnDB  *sql.DB
	firn    schedule.Player
	mysql   *mysqlPlayer
	indexed *mysqlPlayer // has moreIndexes

	theme  theme // that of the schedule in hand
	sealed bool  // Firn's rows start in partitions, and not among its recent writes
}

func newPair(level string) *pair {
	p := &pair{level: level, firnDB: openFirn(level), firn: schedule.Player{Blocked: schedule.ParkedInFirn}}
	for range maxTransactions {
		p.firn.Conns = append(p.firn.Conns, must(p.firnDB.Conn(ctx)))
	}
	p.mysql = newMySQLPlayer(openMySQL(*database, level))
	p.indexed = newMySQLPlayer(openMySQL(*database+"_indexed", level))
	must(p.indexed.db.Exec(moreIndexes))
	return p
}

func (p *pair) close() {
	for _, conn := range slices.Concat(p.firn.Conns, p.mysql.Conns, p.indexed.Conns) {
		must(0, conn.Close())
	}
	must(0, errors.Join(p.firnDB.Close(), p.mysql.db.Close(), p.indexed.db.Close()))
}

func (p *pair) onFirn(steps []step) schedule.Outcome {
	setup := p.theme.setup()
	if p.sealed {
		setup = append(setup, "optimize table "+strings.Join(p.theme.names(), ", "))
	}
	return must(p.firn.Play(ctx, setup, steps, p.theme.names()))
}
