package firntest_test

import (
	"database/sql"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/firndb/firn/firntest"
)

func value(t *testing.T, db *sql.DB, text string, args ...any) (s string) {
	t.Helper()
	if err := db.QueryRow(text, args...).Scan(&s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestParallelDatabasesAreApartAndLeaveNothing(t *testing.T) {
	const create = "CREATE TABLE item (id INT AUTO_INCREMENT PRIMARY KEY, name TEXT); INSERT INTO item (name) " +
		"VALUES ('axe'), ('rope');"
	builds, before := 0, runtime.NumGoroutine()
	templates := []*firntest.Template{
		firntest.FromFiles("testdata/migrations/*.sql"),
		firntest.FromFS(os.DirFS("testdata"), "migrations/*.sql", firntest.DSN("database=shop&partition_rows=1")),
		firntest.FromFunc(func(db *sql.DB) error {
			builds++
			_, err := db.Exec(create)
			return err
		}),
	}
	t.Run("all", func(t *testing.T) {
		for i := range 200 {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				script := "DELETE FROM item WHERE id = 1; INSERT INTO item (name) VALUES (?); ALTER TABLE item ADD " +
					"n INT; SELECT GROUP_CONCAT(id, name ORDER BY id) FROM item"
				var db *sql.DB
				if i%4 == len(templates) {
					db = firntest.New(t)
					script = create + script
				} else {
					db = templates[i%4].New(t)
				}
				if got := value(t, db, script, i); got != fmt.Sprint("2rope,3", i) {
					t.Error(got)
				}
			})
		}
	})
	// database/sql's own end soon after Close
	for tries := 0; runtime.NumGoroutine() > before && tries < 1000; tries++ {
		time.Sleep(10 * time.Millisecond)
	}
	if runtime.NumGoroutine() > before || builds != 1 {
		_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
		t.Errorf("%d goroutines are left of %d, and the template was built %d times", runtime.NumGoroutine(), before,
			builds)
	}
}

func TestClockAndSeed(t *testing.T) {
	shop := firntest.FromFiles("testdata/migrations/*.sql")
	db := shop.New(t, firntest.At(time.Date(2020, 2, 29, 13, 0, 0, 0, time.FixedZone("", 3600))))
	const times = "INSERT INTO item (name) VALUES ('map'); SELECT CONCAT_WS(' ', added, NOW(), CURDATE(), " +
		"UNIX_TIMESTAMP()) FROM item WHERE id = 3"
	if got := value(t, db, times); got != "2020-02-29 12:00:00 2020-02-29 12:00:00 2020-02-29 1582977600" {
		t.Error(got)
	}
	if got := value(t, db, "SELECT CONCAT(CAST(TIME'09:00:00' AS DATETIME))"); got != "2020-02-29 09:00:00" {
		t.Error(got)
	}
	draw := func(seed int64) string {
		return value(t, shop.New(t, firntest.Seed(seed)), "SELECT GROUP_CONCAT(RAND(), RANDOM()) FROM item")
	}
	a, again, b := draw(1), draw(1), draw(2)
	if a != again || a == b {
		t.Errorf("the seeds 1, 1 and 2 gave\n%s\n%s\n%s", a, again, b)
	}
}

func TestMigrationsOnlyGoUp(t *testing.T) {
	files := fstest.MapFS{
		"0.sql":      {},
		"1.sql":      {Data: []byte("-- +goose Up\nCREATE TABLE a (n INT);\n\n-- +goose Down\nDROP TABLE a;\n")},
		"2.sql":      {Data: []byte("-- migrate:up\nINSERT INTO a VALUES (2);\n-- migrate:down\nDELETE FROM a;\n")},
		"3.down.sql": {Data: []byte("DELETE FROM a")},
		"4.sql":      {Data: []byte("-- +goose Up\n-- +goose Down\nDELETE FROM a;\n")},
	}
	if got := value(t, firntest.FromFS(files, "*.sql").New(t), "SELECT n FROM a"); got != "2" {
		t.Error(got)
	}
}

type failure struct {
	testing.TB
	message string
}

func (f *failure) Fatalf(format string, args ...any) {
	f.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestBrokenTemplateSaysWhy(t *testing.T) {
	files := fstest.MapFS{"bad.sql": {Data: []byte("CREATE TABLE t (n NUMBER)")}}
	for pattern, want := range map[string]string{"*.sql": "bad.sql: Error 1064", "*.txt": "no file matches *.txt"} {
		f, ended := &failure{TB: t}, make(chan struct{})
		go func() {
			defer close(ended)
			firntest.FromFS(files, pattern).New(f)
		}()
		<-ended
		if !strings.Contains(f.message, want) {
			t.Errorf("got %q, want %q", f.message, want)
		}
	}
}
