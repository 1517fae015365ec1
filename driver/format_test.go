package driver_test

import (
	"database/sql"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firndb/firn/driver"
)

// A released version's folder is never written again: a new format gets a folder of its own beside it.
const formatFolder = "testdata/format1"

var writeFormat = flag.Bool("write-format", false, "write "+formatFolder+" from its scripts, if it is missing")

// openAt opens a folder under a clock that shows the minute given.
func openAt(t *testing.T, dir string, minute *atomic.Int64) *sql.DB {
	t.Helper()
	connector, err := driver.NewConnector(driver.Config{Dir: dir, PartitionRows: 1100, Sync: driver.SyncOff,
		TimeAsText: true,
		Now:        func() time.Time { return time.Date(2030, 1, 1, 10, int(minute.Load()), 0, 0, time.UTC) }})
	check(t, err)
	db := sql.OpenDB(connector)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

// playFormat leaves the first script's work in a manifest and packs, and the second's in the log.
func playFormat(t *testing.T, dir string, minute *atomic.Int64) (db *sql.DB) {
	for _, name := range []string{"manifest", "log"} {
		if db != nil {
			check(t, db.Close())
		}
		script, err := os.ReadFile(formatFolder + "_" + name + ".sql")
		check(t, err)
		db = openAt(t, dir, minute)
		run(t, db, string(script))
		minute.Add(10)
	}
	return db
}

func TestADatabaseOfTheFirstFormatOpens(t *testing.T) {
	var minute atomic.Int64
	freshDir, keptDir := t.TempDir(), t.TempDir()
	fresh := playFormat(t, freshDir, &minute)
	if _, err := os.Stat(formatFolder); *writeFormat && errors.Is(err, fs.ErrNotExist) {
		check(t, os.CopyFS(formatFolder, os.DirFS(freshDir)))
		check(t, os.Remove(filepath.Join(formatFolder, "LOCK")))
	}
	check(t, os.CopyFS(keptDir, os.DirFS(formatFolder)))
	kept := openAt(t, keptDir, &minute)
	for _, query := range []string{
		"SHOW DATABASES", "SHOW FULL TABLES", "SHOW CREATE DATABASE other", "SHOW CREATE TABLE kinds",
		"SHOW CREATE TABLE shapes",
		"SHOW CREATE TABLE child", "SHOW CREATE VIEW totals", "SHOW CREATE TRIGGER adopt", "SHOW CREATE PROCEDURE grow",
		"SHOW CREATE FUNCTION twice",
		"SHOW CREATE TABLE details", "SHOW CREATE VIEW other.cheap",
		"INSERT INTO other.cheap (id, bare, price, up) VALUES (2, 0, 2.26, 1); SELECT *, unseen FROM details " +
			"ORDER BY id",
		"CHECK TABLE kinds, shapes, details, child, parent, copy, early", "TABLE totals",
		"SELECT * FROM kinds ORDER BY id", "SELECT * FROM shapes ORDER BY id", "SELECT * FROM copy ORDER BY id",
		"SELECT * FROM early ORDER BY id",
		"SELECT * FROM child ORDER BY id", "SELECT COUNT(*), SUM(byte) FROM shapes AS OF '2030-01-01 10:05:00'",
		// These go through indexes, Bloom filters and bitmaps.
		"SELECT id FROM kinds WHERE name = 'STRASSE 7'",
		"SELECT id FROM shapes WHERE word = 'W17' ORDER BY word, id LIMIT 2",
		"SELECT id FROM shapes WHERE hash = UPPER(MD5(77))",
		"SELECT id FROM shapes WHERE sparse = 77 * 7919 % 1100 * 1000003",
		"SELECT COUNT(*) FROM shapes WHERE flag = 'rare' AND far = 0",
		"SELECT id FROM parent WHERE MATCH (note) AGAINST ('glacier')",
		"UNDROP TABLE dropped; CALL grow('x'); SELECT p.*, d.n FROM parent p JOIN child c ON c.parent = p.id, " +
			"dropped d ORDER BY p.id DESC LIMIT 3",
	} {
		want, err := answer(t.Context(), fresh, query)
		if err != nil || want == "" {
			t.Fatalf("%s: %q, %v", query, want, err)
		}
		expect(t, kept, want, query)
	}
	expect(t, kept, "2200,24,Straße 7",
		"SELECT (SELECT COUNT(*) FROM early), COUNT(*) DIV 50, MAX(IF(id = 7, name, '')) FROM kinds")
	expect(t, kept, "[1.50000e+00,-2.00000e+00]", "SELECT VECTOR_TO_STRING(v) FROM kinds WHERE id = 7")
	refuse(t, kept, 1062, "kinds.name", "INSERT INTO kinds (name) VALUES ('strasse 8')")
	refuse(t, kept, 1062, "details.folded", "INSERT INTO details (id, bare, mail) VALUES (3, 0, ' ann')")
	refuse(t, kept, 1364, "bare", "INSERT INTO details (id) VALUES (3)")
	refuse(t, kept, 1369, "cheap", "UPDATE other.cheap SET price = 9")
	refuse(t, kept, 3819, "positive", "UPDATE child SET age = 0")
	refuse(t, kept, 1452, "child_ibfk_1", "UPDATE child SET parent = 99")
}

// The first release told a Hangul syllable from its letters, which MySQL holds equal.
func TestRowsThatHaveBecomeDuplicatesAreKeptAndNamed(t *testing.T) {
	var minute atomic.Int64
	minute.Store(20)
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(formatFolder+"_closed")))
	for range 2 {
		db := openAt(t, dir, &minute)
		for _, table := range []string{"words", "copy", "words AS OF '2030-01-01 10:05:00'"} {
			expect(t, db, "1,2", "SELECT MIN(id), MAX(id) FROM "+table+" WHERE word = '한'")
			expect(t, db, "1,2", "SELECT COUNT(DISTINCT word), COUNT(*) FROM "+table+" WHERE id < 3")
			expect(t, db, "3,1299", "SELECT MIN(id), MAX(id) FROM "+table+" WHERE word IN ('aeon', 'СЛОВО1199')")
			expect(t, db, "877", "SELECT id FROM "+table+" WHERE MATCH (note) AGAINST ('номер777')")
		}
		expect(t, db, "1103,1203",
			"SELECT COUNT(*), (SELECT COUNT(*) FROM words AS OF '2030-01-01 10:05:00') FROM words")
		refuse(t, db, 1062, "words.word", "INSERT INTO words (id, word) VALUES (4, '한')")
		if report, err := answer(t.Context(), db, "CHECK TABLE words"); !strings.Contains(report,
			"for key 'words.word'") {
			t.Errorf("CHECK TABLE says %q, %v", report, err)
		}
		check(t, db.Close())
	}
	db := openAt(t, dir, &minute)
	expect(t, db, "2", "UNDROP TABLE gone; SELECT COUNT(*) FROM gone WHERE word = '한'")
	expect(t, db, "main.words,check,status,OK", "DELETE FROM words WHERE id = 2; CHECK TABLE words")
	run(t, db, "PURGE HISTORY")
	refuse(t, db, 1210, "beyond the history", "SELECT * FROM words AS OF '2030-01-01 10:05:00'")
}
