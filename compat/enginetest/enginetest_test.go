// Package enginetest_test runs the cases of go-mysql-server's enginetest through database/sql, ad hoc and prepared.
//
// Where a real MySQL does not give what a case expects, testdata/mysql.txt has a digest of what it gives, and that
// answer is right too. It also has the number of each of MySQL's errors, which Firn's must match. Any other case must
// be in testdata/skipped.txt, beside the words of docs/compatibility.md that list its feature, and counts as not
// passed.
//
// To record, start a server whose databases may be dropped, with --default-time-zone=+00:00 and
// --restrict-fk-on-non-standard-key=OFF (as in MySQL 8.0). Start it in a loop: it is shut down after each SET GLOBAL,
// and one case crashes 9.6. Then run:
//
//	go test -tags gms_pure_go ./enginetest -run Record -mysql 'root@unix(/tmp/scratch.sock)/'
package enginetest_test

import (
	"cmp"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/firntest"
)

var (
	mysqlDSN = flag.String("mysql", "", "a scratch MySQL to record from; all its databases are dropped")
	only     = flag.String("suite", "", "record only this suite")
	explain  = flag.Bool("explain", false, "report the cases in skipped.txt too")
)

// A wait that a case does not expect is cut short.
const variables = "innodb_lock_wait_timeout=1&lock_wait_timeout=1"

// recordedAt is when testdata/mysql.txt was recorded, to the hour. Some answers have that day's date, such as that of a
// TIME used as a DATETIME, so Firn's clock starts there. Change it with each recording.
var recordedAt = time.Date(2026, 12, 25, 15, 0, 0, 0, time.UTC)

var clientComment = regexp.MustCompile(`^/\* *client (\w+) *\*/`)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// play calls each with the outcome of every assertion, and with the first error of the setup.
func (sc script) play(t *testing.T, db *sql.DB, prepared bool, each func(int, assertion, outcome, error)) {
	clients := map[string]*sql.Conn{}
	client := func(name string) *sql.Conn {
		if clients[name] == nil {
			c, err := db.Conn(t.Context())
			check(t, err)
			clients[name] = c
			run(t.Context(), c, "USE mydb", false)
		}
		return clients[name]
	}
	var broken error
	for _, text := range sc.setup {
		if o := run(t.Context(), client(""), text, false); o.err != nil && broken == nil {
			broken = fmt.Errorf("%.300s: %w", text, o.err)
		}
	}
	name := ""
	for i, a := range sc.assertions {
		if m := clientComment.FindStringSubmatch(a.text); m != nil {
			name = m[1]
		} else if a.newSession {
			name = fmt.Sprint(i)
		}
		// database/sql itself refuses a ? without an argument
		if prepared && (a.args != nil || !a.fails || !strings.Contains(a.text, "?")) {
			each(i, a, run(t.Context(), client(name), a.withParams, true, a.args...), broken)
		} else {
			each(i, a, run(t.Context(), client(name), a.text, false), broken)
		}
	}
	for _, c := range clients {
		_ = c.Close() // MySQL's may have been ended by a case
	}
	check(t, db.Close())
}

func readList(t *testing.T, name string) map[string]string {
	text, err := os.ReadFile("testdata/" + name)
	check(t, err)
	list := map[string]string{}
	for line := range strings.Lines(string(text)) {
		id, rest, _ := strings.Cut(strings.TrimSpace(line), "\t")
		list[id] = cmp.Or(rest, id)
	}
	return list
}

func number(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

// asExpected reports whether an outcome is the suite's. An error must have MySQL's number, or else the suite's.
func (a assertion) asExpected(got outcome, ofMySQL string) bool {
	switch {
	case a.fails && strings.HasPrefix(ofMySQL, "error"):
		return got.digest() == ofMySQL
	case a.fails && a.number == 0:
		return got.err != nil && number(got.err) != 1235
	}
	return got.digest() == a.expected(got).digest()
}

func TestSuites(t *testing.T) {
	recorded := readList(t, "mysql.txt")
	skips := readList(t, "skipped.txt")
	unused, start := maps.Clone(skips), time.Now()
	clock := firntest.Clock(func() time.Time { return recordedAt.Add(time.Since(start)) })
	var total, asSuite, asMySQL, skipped int
	for _, su := range suites() {
		for _, prepared := range []bool{false, true} {
			for n, sc := range su.scripts {
				sc.play(t, firntest.New(t, firntest.DSN(variables), clock), prepared,
					func(i int, a assertion, got outcome, broken error) {
						id := fmt.Sprintf("%s/%d/%d", su.name, n, i)
						total++
						switch {
						case a.asExpected(got, recorded[id]):
							asSuite++
							if *explain && a.fails && !prepared && !strings.HasPrefix(recorded[id], "error") {
								t.Logf("%s: MySQL does not refuse %.200q: %v", id, a.text, got)
							}
						case got.digest() == recorded[id]:
							asMySQL++
						case skips[id] != "" && !*explain:
							skipped++
							delete(unused, id)
						default:
							t.Errorf("%s (prepared: %v; setup: %v; MySQL: %s)\n%.600s\n got %.3000s\nwant %.600s", id,
								prepared, broken, recorded[id], a.text, got, a.expected(got))
						}
					})
			}
		}
	}
	passed := asSuite + asMySQL
	t.Logf("of %d assertions %d pass (%.2f%%), %d of them by MySQL's answer; %d are skipped; %d fail",
		total, passed, 100*float64(passed)/float64(total), asMySQL, skipped, total-passed-skipped)
	if 100*passed < 98*total {
		t.Error("fewer than 98% pass")
	}
	if len(unused) > 0 && !*explain {
		t.Errorf("these pass, and are still in skipped.txt: %q", slices.Sorted(maps.Keys(unused)))
	}
}

// TestEachSkipIsDocumented wants each reason to be the subject of a row of the manual, or to be listed there as
// unsupported.
func TestEachSkipIsDocumented(t *testing.T) {
	text, err := os.ReadFile("../../docs/compatibility.md")
	check(t, err)
	differences, unsupported, _ := strings.Cut(string(text), "## Not supported")
	for id, reason := range readList(t, "skipped.txt") {
		if !strings.Contains(differences, "\n| "+reason+" | ") && !strings.Contains(unsupported, reason) {
			t.Errorf("%s: docs/compatibility.md does not list %q", id, reason)
		}
	}
}

func TestRecord(t *testing.T) {
	if *mysqlDSN == "" {
		t.Skip("-mysql names no server")
	}
	open := func() *sql.DB {
		db, err := sql.Open("mysql",
			*mysqlDSN+"?parseTime=true&multiStatements=true&collation=utf8mb4_0900_ai_ci"+
				"&information_schema_stats_expiry=0&"+variables)
		check(t, err)
		return db
	}
	admin := open()
	admin.SetMaxOpenConns(1)
	defer func() { check(t, admin.Close()) }()
	old, err := os.ReadFile("testdata/mysql.txt")
	check(t, err)
	var lines []string
	for _, su := range suites() {
		if *only != "" && su.name != *only {
			lines = append(lines, regexp.MustCompile("(?m)^"+su.name+"/.*\n").FindAllString(string(old), -1)...)
			continue
		}
		for n, sc := range su.scripts {
			for tries := 0; admin.Ping() != nil && tries < 60; tries++ {
				time.Sleep(time.Second)
			}
			undo, err := read(
				admin.Query("SELECT CONCAT('DROP DATABASE `', REPLACE(schema_name, '`', '``'), '`') FROM " +
					"information_schema.schemata" +
					` WHERE schema_name NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')`))
			check(t, err)
			_, err = admin.Exec(strings.Join(slices.Concat([]string{"SET foreign_key_checks = 0"}, undo,
				[]string{"CREATE DATABASE main"}), ";"))
			check(t, err)
			sc.play(t, open(), false, func(i int, a assertion, got outcome, _ error) {
				t.Logf("%s/%d/%d\t%.3000s", su.name, n, i, got)
				if got.err == nil && got.digest() != a.expected(got).digest() || number(got.err) != 0 {
					lines = append(lines, fmt.Sprintf("%s/%d/%d\t%s\n", su.name, n, i, got.digest()))
				}
			})
			if slices.ContainsFunc(sc.setup, setsGlobal.MatchString) ||
				slices.ContainsFunc(sc.assertions, func(a assertion) bool { return setsGlobal.MatchString(a.text) }) {
				_, err := admin.Exec(
					"SET GLOBAL read_only = OFF, GLOBAL transaction_read_only = OFF; RESET PERSIST; SHUTDOWN")
				for check(t, err); admin.Ping() == nil; {
					time.Sleep(100 * time.Millisecond)
				}
			}
		}
	}
	check(t, os.WriteFile("testdata/mysql.txt", []byte(strings.Join(lines, "")), 0o600))
}

// setsGlobal matches what would outlast its script on the server.
var setsGlobal = regexp.MustCompile(`(?is)^\s*set\b.*\b(global|persist)`)
