package driver_test

import (
	"database/sql"
	"log/slog"
	"testing"
	"time"

	"github.com/firndb/firn/driver"
)

// TestExamplesOfTheDSNPage has the lines of docs/dsn.md.
func TestExamplesOfTheDSNPage(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx := t.Context()
	db, err := sql.Open("firn", "./data?database=shop&sync=off")
	check(t, err)
	run(t, db, "CREATE TABLE events (id SERIAL, at DATETIME, device TEXT)")
	a, err := driver.NewAppender(ctx, db, "events", "at", "device")
	check(t, err)
	defer a.Abort()
	err = a.Append(time.Now(), "d-17")
	check(t, err)
	err = a.Close()
	check(t, err)
	err = driver.Backup(ctx, db, "./copy")
	check(t, err)
	check(t, db.Close())
	expect(t, open(t, "./copy"), "1,d-17", "SELECT id, device FROM shop.events")
}

func TestSlowLogOfTheDSNPage(t *testing.T) {
	connector, err := driver.NewConnector(driver.Config{Observe: driver.LogSlow(slog.Default(), 100*time.Millisecond)})
	check(t, err)
	db := sql.OpenDB(connector)
	defer func() { check(t, db.Close()) }()
	expect(t, db, "1", "SELECT 1")
}
