package main

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/firntest"
)

// oneTest is as much of a test as firntest uses.
type oneTest struct {
	testing.TB
	cleanup func()
}

func (t *oneTest) Helper()          {}
func (t *oneTest) Cleanup(f func()) { t.cleanup = f }

func cloneTemplate() time.Duration {
	template := firntest.FromFunc(func(db *sql.DB) error {
		fixture(db, 5000)
		return nil
	})
	return race(200, func() {
		var t oneTest
		var name string
		check(template.New(&t).QueryRow("SELECT name FROM t7 WHERE id = 4321").Scan(&name))
		t.cleanup()
	})[0]
}

func appenders() []time.Duration {
	names := make([]string, 1000)
	for i := range names {
		names[i] = fmt.Sprint("name ", i)
	}
	ctx := context.Background()
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	load := func(name, dsn string, fill func(*sql.DB)) func() {
		return func() {
			db := must(sql.Open(name, dsn))
			must(db.Exec("CREATE TABLE t (id BIGINT, name VARCHAR(20), price DOUBLE, added DATETIME)"))
			fill(db)
			var count int
			check(db.QueryRow("SELECT COUNT(*) FROM t").Scan(&count))
			if count != *tableRows {
				log.Panicf("%s has %d rows", name, count)
			}
			check(db.Close())
		}
	}
	return race(1, load("firn", ":memory:", func(db *sql.DB) {
		a := must(driver.NewAppender(ctx, db, "t"))
		for i := range *tableRows {
			check(a.Append(int64(i), names[i%1000], float64(i)/4, start.Add(time.Duration(i)*time.Second)))
		}
		check(a.Close())
	}), load("duckdb", "", func(db *sql.DB) {
		c := must(db.Conn(ctx))
		check(c.Raw(func(raw any) error {
			a := must(duckdb.NewAppenderFromConn(raw.(sqldriver.Conn), "", "t"))
			for i := range *tableRows {
				check(a.AppendRow(int64(i), names[i%1000], float64(i)/4, start.Add(time.Duration(i)*time.Second)))
			}
			return a.Close()
		}))
		check(c.Close())
	}))
}
