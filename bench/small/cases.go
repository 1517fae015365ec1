package main

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
)

const create = "CREATE TABLE t (id INTEGER PRIMARY KEY, k INTEGER, name VARCHAR(20), n INTEGER); " +
	"CREATE INDEX by_k ON t (k)"

// keyOf scatters the index's keys, and gives each to one row.
func keyOf(id int) int { return id * 7919 % 1_000_000_007 * 31 % 1_000_000_007 }

// table returns the engine's database in memory, which it fills first.
func (e *engine) table() *sql.DB {
	if e.db == nil {
		e.db = e.open(":memory:")
		e.lastID = *tableRows
		fill(e.db, keyOf)
	}
	return e.db
}

func fill(db *sql.DB, key func(id int) int) {
	must(db.Exec(create))
	for from := 0; from < *tableRows; from += 1000 {
		var values []string
		for id := from; id < min(from+1000, *tableRows); id++ {
			values = append(values, fmt.Sprintf("(%d, %d, 'name %d', 0)", id, key(id), id))
		}
		must(db.Exec("INSERT INTO t VALUES " + strings.Join(values, ",")))
	}
}

type benchmark struct {
	name  string
	calls int
	start func(*engine) func()
}

var cases = []benchmark{
	{"Point select, prepared", 10000, selecting("id", true)},
	{"Point select, ad hoc", 10000, selecting("id", false)},
	{"Index select, prepared", 10000, selecting("k", true)},
	{"Index select, ad hoc", 10000, selecting("k", false)},
	{"Sum of 8 rows by an index", 10000, summing},
	{"Insert, prepared", 10000, inserting(true)},
	{"Insert, ad hoc", 10000, inserting(false)},
	{"Update, prepared", 10000, updating(true)},
	{"Update, ad hoc", 10000, updating(false)},
	{"Open and close", 200, func(e *engine) func() { return func() { check(e.open(":memory:").Close()) } }},
	{"Fixture of 20 tables", 20, func(e *engine) func() {
		return func() {
			db := e.open(":memory:")
			fixture(db, 5)
			check(db.Close())
		}
	}},
	{"Durable insert", 100, durable},
}

// An ad hoc statement has its values in its text, so no two are the same.
func selecting(column string, prepared bool) func(*engine) func() {
	return func(e *engine) func() {
		db := e.table()
		random := rand.New(rand.NewPCG(1, 2))
		text := "SELECT name, n FROM t WHERE " + column + " = "
		st := must(db.Prepare(text + "?"))
		var name string
		var n int64
		return func() {
			key := random.IntN(*tableRows)
			if column == "k" {
				key = keyOf(key)
			}
			if prepared {
				check(st.QueryRow(key).Scan(&name, &n))
			} else {
				check(db.QueryRow(fmt.Sprint(text, key)).Scan(&name, &n))
			}
			e.read += int64(name[len(name)-1]) + n
		}
	}
}

// summing has a table of its own, in which the rows of a key lie far apart.
func summing(e *engine) func() {
	db, random := e.open(":memory:"), rand.New(rand.NewPCG(5, 6))
	keys := max(*tableRows/8, 1)
	fill(db, func(id int) int { return keyOf(id % keys) })
	st := must(db.Prepare("SELECT COUNT(*), SUM(id) FROM t WHERE k = ?"))
	var count, sum int64
	return func() {
		check(st.QueryRow(keyOf(random.IntN(keys))).Scan(&count, &sum))
		e.read += count + sum
	}
}

func inserting(prepared bool) func(*engine) func() {
	return func(e *engine) func() { return insertInto(e.table(), prepared, &e.lastID) }
}

func insertInto(db *sql.DB, prepared bool, id *int) func() {
	st := must(db.Prepare("INSERT INTO t VALUES (?, ?, ?, 1)"))
	return func() {
		*id++
		if prepared {
			must(st.Exec(*id, keyOf(*id), "new"))
		} else {
			must(db.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d, %d, 'new', 1)", *id, keyOf(*id))))
		}
	}
}

func updating(prepared bool) func(*engine) func() {
	return func(e *engine) func() {
		const text = "UPDATE t SET n = n + 1 WHERE id = "
		db, random := e.table(), rand.New(rand.NewPCG(3, 4))
		st := must(db.Prepare(text + "?"))
		return func() {
			id := random.IntN(*tableRows)
			if prepared {
				must(st.Exec(id))
			} else {
				must(db.Exec(fmt.Sprint(text, id)))
			}
		}
	}
}

func durable(e *engine) func() {
	db := e.open(filepath.Join(e.dir, e.driver))
	if e.driver != "firn" {
		must(db.Exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL"))
	}
	must(db.Exec("DROP TABLE IF EXISTS t; " + create))
	return insertInto(db, true, &e.lastID)
}

// fixture creates 20 tables, each with two keys and some rows.
func fixture(db *sql.DB, rows int) {
	for table := range 20 {
		const columns = "id INTEGER PRIMARY KEY, name VARCHAR(40) NOT NULL UNIQUE, price DECIMAL(8,2), added DATETIME"
		must(db.Exec(fmt.Sprintf("CREATE TABLE t%d (%s)", table, columns)))
		values := make([]string, rows)
		for id := range values {
			values[id] = fmt.Sprintf("(%d, 'name %[1]d', 9.99, '2024-01-01 10:00:00')", id)
		}
		must(db.Exec(fmt.Sprintf("INSERT INTO t%d VALUES %s", table, strings.Join(values, ","))))
	}
}
