package driver_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firndb/firn/firntest"
	"github.com/firndb/firn/internal/transcript"
)

// TestTranscripts replays sessions that were recorded from MySQL through go-sql-driver/mysql, by bench/mysql.
func TestTranscripts(t *testing.T) {
	names, err := filepath.Glob("testdata/mysql/*.txt")
	if err != nil || len(names) == 0 {
		t.Fatal("no transcripts", err)
	}
	for _, name := range names {
		keys := "database=firn_test"
		if strings.HasPrefix(filepath.Base(name), "only_mysql") {
			keys += "&firn_mysql_only=1"
		}
		if filepath.Base(name) == "schema.txt" { // it has REFERENCES in a column, which 9.6 heeds and 8.4 ignores
			keys += "&firn_mysql_only=0"
		}
		for mode, connect := range map[string]func(*testing.T) *sql.DB{
			"memory": func(t *testing.T) *sql.DB { return open(t, ":memory:?"+keys) },
			"folder": func(t *testing.T) *sql.DB { return open(t, t.TempDir()+"?partition_rows=2&sync=off&"+keys) },
			"wire":   func(t *testing.T) *sql.DB { return openServed(t, keys) },
		} {
			t.Run(filepath.Base(name)+"/"+mode, func(t *testing.T) {
				t.Parallel()
				text, err := os.ReadFile(name)
				check(t, err)
				steps, err := transcript.Replay(t.Context(), connect(t), string(text))
				check(t, err)
				for _, step := range steps {
					if step.Got != step.Want {
						t.Errorf("line %d: %sFirn:\n%sMySQL:\n%s", step.Line, step.Text, step.Got, step.Want)
					}
				}
			})
		}
	}
}

// TestMysqldumpLoads runs what mysqldump 9.6 wrote with --routines --databases, and expects MySQL's answers.
func TestMysqldumpLoads(t *testing.T) {
	dump, err := os.ReadFile("testdata/mysqldump.sql")
	check(t, err)
	c := connect(t, open(t, ""))
	for range 2 {
		run(t, c, string(dump))
		expect(t, c, "Zoë O'Neil,gold,a,b,5,00FF275C0A1A,Oslo,café back\\slash; 🙂,basic,NULL,5,,NULL,NULL",
			"SELECT name, tier, tags, flags + 0, HEX(photo), city, note FROM customer ORDER BY id")
		expect(t, c, "Zoë O'Neil", "SELECT * FROM best")
		run(t, c, "CALL buy(2, 100)")
		expect(t, c, "2,125.50 2,129.99", "SELECT baskets, total FROM spending ORDER BY total")
		expect(t, c, "large; 1 large; 4", "SELECT * FROM audit")
		refuse(t, c, 1452, "basket_ibfk_1", "CALL buy(3, 1)")
	}
}

// openServed opens a database in memory through go-sql-driver/mysql, as bench/mysql opens the real one.
func openServed(t *testing.T, keys string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", firntest.Serve(t, firntest.DSN(keys)).DSN+"&collation=utf8mb4_0900_ai_ci")
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}
