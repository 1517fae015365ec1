package parquet_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	library "github.com/parquet-go/parquet-go"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/parquet"
	"github.com/firndb/firn/partitions"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type event struct {
	ID    int64  `parquet:"id"`
	Name  string `parquet:"name"`
	Price int64  `parquet:"price,decimal(2:10)"`
}

func write[Row any](path string, rows ...Row) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, library.WriteFile(path, rows, library.MaxRowsPerRowGroup(100)))
}

// lake returns a folder with ten row groups of events for each of two days, and a connection that may read it.
func lake(t *testing.T) (string, *sql.Conn) {
	dir := t.TempDir()
	for day := range 2 {
		var rows []event
		for id := int64(day) * 1000; id < int64(day+1)*1000; id++ {
			rows = append(rows, event{id, fmt.Sprintf("n%04d", id), id * 5})
		}
		write(filepath.Join(dir, "events", fmt.Sprint("day=2026-01-0", day+1), "part.parquet"), rows...)
	}
	return dir, connect(t, dir)
}

func connect(t *testing.T, dir string) *sql.Conn { return connectWith(t, dir, parquet.Function()) }

func connectWith(t *testing.T, dir string, function backend.TableFunction) *sql.Conn {
	db := sql.OpenDB(must(driver.NewConnector(driver.Config{
		FileDir: dir, TableFunctions: []backend.TableFunction{function}, TimeAsText: true,
	})))
	conn := must(db.Conn(context.Background()))
	t.Cleanup(func() { _, _ = conn.Close(), db.Close() })
	return conn
}

// answer returns the rows of a query, in which EVENTS stands for the files, or its error.
func answer(conn *sql.Conn, query string, args ...any) string {
	query = strings.ReplaceAll(query, "EVENTS", "read_parquet('events/**/*.parquet')")
	rows, err := conn.QueryContext(context.Background(), query, args...)
	if err != nil {
		return err.Error()
	}
	defer rows.Close()
	var texts []string
	row := make([]any, len(must(rows.Columns())))
	for rows.Next() {
		for i := range row {
			row[i] = new(sql.NullString)
		}
		must(0, rows.Scan(row...))
		for _, v := range row {
			texts = append(texts, v.(*sql.NullString).String)
		}
	}
	if err := rows.Err(); err != nil {
		return err.Error()
	}
	return strings.Join(texts, " ")
}

func expect(t *testing.T, conn *sql.Conn, query, want string, args ...any) {
	t.Helper()
	if got := answer(conn, query, args...); got != want {
		t.Errorf("%s:\n got %s\nwant %s", query, got, want)
	}
}

func expectError(t *testing.T, conn *sql.Conn, query, want string) {
	t.Helper()
	if got := answer(conn, query); !strings.HasPrefix(got, "Error") || !strings.Contains(got, want) {
		t.Errorf("%s:\n got %s\nwant an error with %s", query, got, want)
	}
}

func TestRowGroupsAreSkipped(t *testing.T) {
	_, conn := lake(t)
	expect(t, conn, "CREATE TABLE wanted AS SELECT 150 id UNION SELECT 1950; SET @@time_zone = '+00:00'", "")
	for _, c := range []struct{ query, want, fates string }{
		{"SELECT name FROM EVENTS WHERE id = 250", "n0250", "ffrfffffffffffffffff"},
		{"SELECT id FROM EVENTS WHERE price > 99.90", "1999", "fffffffffffffffffffr"},
		{"SELECT SUM(id) FROM EVENTS WHERE day = '2026-01-02'", "1499500", "ffffffffffrrrrrrrrrr"},
		{"SELECT name FROM EVENTS ORDER BY id DESC LIMIT 1", "n1999", "tttttttttttttttttttr"},
		{"SELECT name FROM EVENTS JOIN wanted USING (id) ORDER BY 1", "n0150 n1950", "jrjjjjjjjjjjjjjjjjjr"},
		{"SELECT COUNT(*), MIN(id), MAX(price) FROM EVENTS", "2000 0 99.95", strings.Repeat("m", 20)},
		{"SELECT day, COUNT(*) FROM EVENTS GROUP BY 1 ORDER BY 1", "2026-01-01 1000 2026-01-02 1000",
			strings.Repeat("m", 20)},
		{"SELECT name FROM EVENTS WHERE id = (SELECT MAX(id) FROM EVENTS)", "n1999", "fffffffffffffffffffr"},
		// Statistics compare bytes, by which N0250 is in no row group.
		{"SELECT id FROM EVENTS WHERE name = 'N0250'", "250", strings.Repeat("r", 20)},
		{"SELECT id FROM read_parquet('events', 'utf8mb4_0900_bin') WHERE name = 'n0250'", "250",
			"ffrfffffffffffffffff"},
	} {
		expect(t, conn, c.query, c.want)
		expect(t, conn, "SELECT partition_map, vectorized FROM query_profile() WHERE detail LIKE 'read_parquet(%'",
			c.fates+" 1")
	}
}

func TestPathsObeyFileDir(t *testing.T) {
	dir, conn := lake(t)
	outside, _ := lake(t)
	expect(t, conn, "SELECT COUNT(*) FROM read_parquet(?)", "2000", filepath.Join(dir, "events"))
	expectError(t, connect(t, ""), "SELECT * FROM EVENTS", "set file_dir")
	expectError(t, conn, "SELECT * FROM read_parquet('../*/events/*/*')", "not within file_dir")
	expectError(t, conn, "SELECT * FROM read_parquet('"+filepath.ToSlash(outside)+"/events')", "not within file_dir")
	if err := os.Symlink(filepath.Join(outside, "events"), filepath.Join(dir, "link")); err != nil {
		t.Skip(err)
	}
	file := filepath.Join(outside, "events", "day=2026-01-01", "part.parquet")
	must(0, os.Symlink(file, filepath.Join(dir, "x.parquet")))
	for _, path := range []string{"link", "link/*/*.parquet", "x.parquet", "*.parquet", "l*/*/*", "{..,link}/*/*"} {
		expectError(t, conn, "SELECT * FROM read_parquet('"+path+"')", "read_parquet")
	}
}

func TestBadCallsNameTheirCause(t *testing.T) {
	dir, conn := lake(t)
	must(0, os.WriteFile(filepath.Join(dir, "notes.parquet"), []byte("not Parquet at all"), 0o600))
	write(filepath.Join(dir, "events", "other.parquet"), struct {
		ID string `parquet:"id"`
	}{"x"})
	for args, want := range map[string]string{
		"":                          "it takes a path",
		"1":                         "it takes a path",
		"'events/day*/*', 'a; b'":   "it takes a path",
		"'events/day*/*', 'nordic'": "Unknown collation",
		"'absent.parquet'":          "absent.parquet: ",
		"'events/*.pq'":             "no file matches",
		"'notes.parquet'":           "notes.parquet cannot be read as Parquet",
		"'events'":                  "id is LONGTEXT here, but BIGINT",
	} {
		expectError(t, conn, "SELECT * FROM read_parquet("+args+")", want)
	}
}

func TestColumnsAreMatchedByName(t *testing.T) {
	dir, conn := lake(t)
	type later struct {
		Extra bool  `parquet:"extra"`
		Price int32 `parquet:"price"`
		ID    int32 `parquet:"ID"`
	}
	write(filepath.Join(dir, "events", "day=__HIVE_DEFAULT_PARTITION__", "to=a%2Fb", "x.parquet"), later{true, 700, -1})
	write(filepath.Join(dir, "events", "_temporary", "x.parquet"), later{})
	write(filepath.Join(dir, "events", ".x.parquet"), later{})
	expect(t, conn, "SELECT * FROM EVENTS WHERE id < 1 ORDER BY id", "-1  700.00 1  a/b 0 n0000 0.00  2026-01-01 ")
	expect(t, conn, "SELECT MAX(price), COUNT(extra), COUNT(day) FROM EVENTS", "700.00 1 2000")
}

func TestFilesJoinInWritesAndViews(t *testing.T) {
	dir, conn := lake(t)
	for _, statement := range []string{
		"CREATE TABLE t (PRIMARY KEY (id)) SELECT id, price FROM EVENTS WHERE id < 10",
		"CREATE VIEW v AS SELECT * FROM EVENTS",
		"SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE", "BEGIN",
		"INSERT INTO t SELECT id, price FROM v WHERE id = 1500",
		"UPDATE t JOIN EVENTS e ON e.id = t.id + 100 SET t.price = e.price",
		"DELETE FROM t WHERE id IN (SELECT id FROM v WHERE id < 9)",
		"SELECT 1 FROM t JOIN v USING (id) WHERE id < 0 FOR UPDATE", "SELECT 1 FROM v WHERE id < 0 LIMIT 1 FOR SHARE",
		"COMMIT",
	} {
		expect(t, conn, statement, "")
	}
	expect(t, conn, "SELECT * FROM t ORDER BY id", "9 5.45 1500 80.00")
	expectError(t, conn, "DELETE FROM v", "not updatable")
	expect(t, conn, "SELECT COUNT(*) FROM v", "2000")
	write(filepath.Join(dir, "events", "new.parquet"), event{})
	expect(t, conn, "SELECT COUNT(*) FROM v", "2001")
}

func TestAQueryKeepsItsFilesAndThenClosesThem(t *testing.T) {
	dir, conn := lake(t)
	openFiles := func() (count int) {
		links, _ := filepath.Glob("/proc/self/fd/*")
		for _, link := range links {
			if target, _ := os.Readlink(link); strings.HasPrefix(target, dir) {
				count++
			}
		}
		return count
	}
	for _, query := range []string{"EXPLAIN SELECT * FROM EVENTS", "SELECT nothing FROM EVENTS",
		"SELECT * FROM EVENTS LIMIT 1", "PREPARE p FROM \"SELECT * FROM EVENTS\"", "EXECUTE p",
		"CREATE PROCEDURE c() SELECT 1 FROM EVENTS", "CALL c()", "SELECT ~0 + id FROM EVENTS"} {
		answer(conn, query)
		if n := openFiles(); n > 0 {
			t.Fatalf("%d files are open after %s", n, query)
		}
	}
	rows := must(conn.QueryContext(t.Context(), "SELECT id, REPEAT(name, 1000) FROM read_parquet('events')"))
	if err := os.RemoveAll(filepath.Join(dir, "events")); err != nil {
		t.Log(err) // Windows keeps an open file
	}
	count := 0
	for rows.Next() {
		count++
	}
	if err := rows.Err(); err != nil || count != 2000 || openFiles() > 0 {
		t.Errorf("%d rows, %v; %d files are open", count, err, openFiles())
	}
}

func TestAQuerySeesItsFilesAtOneMoment(t *testing.T) {
	dir := t.TempDir()
	replace := func(id int64) {
		for _, table := range []string{"a", "b"} {
			must(0, os.RemoveAll(filepath.Join(dir, table)))
			write(filepath.Join(dir, table, fmt.Sprint(id, ".parquet")), event{ID: id})
		}
	}
	replace(1)
	function, calls := parquet.Function(), 0
	open := function.Open
	function.Open = func(ctx context.Context, call backend.Call) (partitions.Table, error) {
		calls++
		if calls == 2 {
			replace(2)
		}
		return open(ctx, call)
	}
	expect(t, connectWith(t, dir, function), "SELECT a.id, b.id FROM read_parquet('a') a, read_parquet('b') b", "2 2")
}
