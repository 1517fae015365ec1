// Package firntest gives each test a database of its own, in memory.
//
//	var shop = firntest.FromFiles("testdata/*.sql")
//
//	func TestCheckout(t *testing.T) {
//		t.Parallel()
//		db := shop.New(t)
//		…
//	}
package firntest

import (
	"database/sql"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/firndb/firn/driver"
)

// An Option adjusts a test's database.
type Option func(*settings)

type settings struct {
	dsn []string
	now func() time.Time
}

// DSN adds the options of a DSN, as in "database=shop&sql_mode=ANSI".
func DSN(options string) Option { return func(s *settings) { s.dsn = append(s.dsn, options) } }

// Clock makes NOW(), CURRENT_TIMESTAMP and their kin tell the time by now, which must be safe for concurrent use.
func Clock(now func() time.Time) Option { return func(s *settings) { s.now = now } }

// At stops the clock at t.
func At(t time.Time) Option { return Clock(func() time.Time { return t }) }

// Seed makes RAND() and RANDOM() give the same numbers in each run. Each connection starts from the seed.
func Seed(seed int64) Option { return DSN("threads=1&firn_random_seed=" + strconv.FormatInt(seed, 10)) }

func configure(options []Option) (driver.Config, error) {
	var s settings
	for _, option := range options {
		option(&s)
	}
	config, err := driver.ParseDSN(":memory:?" + strings.Join(s.dsn, "&"))
	config.Now = s.now
	return config, err
}

// New returns an empty database, which is closed when the test ends.
func New(t testing.TB, options ...Option) *sql.DB {
	t.Helper()
	config, err := configure(options)
	if err != nil {
		t.Fatal(err)
	}
	return open(t, config)
}

func open(t testing.TB, config driver.Config) *sql.DB {
	t.Helper()
	connector, err := driver.NewConnector(config)
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	closeAtEnd(t, db, "database")
	if err := db.Ping(); err != nil {
		t.Fatalf("opening the test's database: %v", err)
	}
	return db
}

func closeAtEnd(t testing.TB, c io.Closer, what string) {
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Errorf("closing the test's %s: %v", what, err)
		}
	})
}
