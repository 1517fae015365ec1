package firntest_test

import (
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/firntest"
)

var numbered = firntest.FromFS(fstest.MapFS{
	"1_a.sql":     {Data: []byte("CREATE TABLE steps (n SERIAL, name TEXT)")},
	"2_b.sql":     {Data: []byte("INSERT INTO steps (name) VALUES ('2')")},
	"10_c.sql":    {Data: []byte("INSERT INTO steps (name) VALUES ('10')")},
	"003_d.sql":   {Data: []byte("INSERT INTO steps (name) VALUES ('3')")},
	"V1.1__e.sql": {Data: []byte("INSERT INTO steps (name) VALUES ('V1.1')")},
	"V1__f.sql":   {Data: []byte("INSERT INTO steps (name) VALUES ('V1')")},
}, "*.sql")

func steps(dsn, added string) (names string, err error) {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return "", err
	}
	defer db.Close() //nolint:errcheck // as a program would write it
	if _, err := db.Exec("INSERT INTO steps (name) VALUES (?)", added); err != nil {
		return "", err
	}
	return names, db.QueryRow("SELECT GROUP_CONCAT(name ORDER BY n) FROM steps").Scan(&names)
}

func TestEachServerHasItsOwnCopy(t *testing.T) {
	var tests sync.WaitGroup
	for i := range 200 {
		tests.Go(func() {
			own := strconv.Itoa(i)
			if got, err := steps(numbered.Serve(t).DSN, own); got != "2,3,10,V1,V1.1,"+own {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	tests.Wait()
}

func TestServersRefuseWhatMySQLWould(t *testing.T) {
	for keys, isRefused := range map[string]bool{"": true, "firn_mysql_only=0": false} {
		db, err := sql.Open("mysql", firntest.Serve(t, firntest.DSN(keys)).DSN)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close() //nolint:errcheck // as a program would write it
		_, err = db.Exec("CREATE OR REPLACE TABLE t (a INT)")
		if _, refused := errors.AsType[*mysql.MySQLError](err); refused != isRefused {
			t.Errorf("with %q: %v", keys, err)
		}
	}
}

// BenchmarkServe times a copy behind a DSN, with its first query and its end.
func BenchmarkServe(b *testing.B) {
	var untilAnswer time.Duration
	for b.Loop() {
		one, start := &shortTest{TB: b}, time.Now()
		db, err := sql.Open("mysql", numbered.Serve(one).DSN)
		if err == nil {
			var n int
			err = db.QueryRow("SELECT COUNT(*) FROM steps").Scan(&n)
			untilAnswer += time.Since(start)
			err = errors.Join(err, db.Close())
		}
		if err != nil {
			b.Fatal(err)
		}
		one.end()
	}
	b.ReportMetric(float64(untilAnswer)/float64(b.N), "ns/answer")
}

// shortTest is a test that ends before the benchmark does.
type shortTest struct {
	testing.TB
	cleanups []func()
}

func (s *shortTest) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }

func (s *shortTest) end() {
	for _, f := range slices.Backward(s.cleanups) {
		f()
	}
}
