package driver_test

import (
	"bytes"
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/driver"
)

// inProcessAndServed runs a test on the driver, and again over the wire.
func inProcessAndServed(t *testing.T, test func(*testing.T, *sql.DB)) {
	t.Run("driver", func(t *testing.T) { test(t, open(t, "")) })
	t.Run("wire", func(t *testing.T) { test(t, openServed(t, "")) })
}

func one(t *testing.T, db runner, text string) string {
	t.Helper()
	got, err := answer(t.Context(), db, text)
	check(t, err)
	return got
}

func TestKill(t *testing.T) {
	inProcessAndServed(t, func(t *testing.T, db *sql.DB) {
		run(t, db, "CREATE TABLE t (id INT PRIMARY KEY)")
		victim, err := db.Conn(t.Context())
		check(t, err)
		defer victim.Close() //nolint:errcheck // it is killed
		id := one(t, victim, "SELECT CONNECTION_ID()")
		run(t, victim, "BEGIN; INSERT INTO t VALUES (1)")
		run(t, db, "KILL QUERY "+id) // it is idle, so nothing happens
		ended := make(chan error)
		go func() {
			_, err := victim.ExecContext(context.Background(), "DO SLEEP(1000)")
			ended <- err
		}()
		for !strings.Contains(one(t, db, "SHOW FULL PROCESSLIST"), "executing,DO SLEEP(1000)") {
			time.Sleep(time.Millisecond)
		}
		run(t, db, "KILL QUERY "+id)
		if err := <-ended; number(err) != 1317 {
			t.Errorf("got %v", err)
		}
		expect(t, victim, "1", "SELECT * FROM t")
		run(t, db, "KILL "+id)
		run(t, db, "INSERT INTO t VALUES (1)") // which waits for the rollback
		if _, err := victim.ExecContext(t.Context(), "COMMIT"); err == nil {
			t.Error("the killed connection has committed")
		}
	})
}

func TestStatusCountsStatements(t *testing.T) {
	inProcessAndServed(t, func(t *testing.T, db *sql.DB) {
		const count = "SHOW GLOBAL STATUS LIKE 'Prepared_stmt_count'"
		db.SetMaxOpenConns(1)
		prepared, err := db.Prepare("SELECT ?")
		check(t, err)
		expect(t, db, "Prepared_stmt_count,1", count)
		check(t, prepared.Close())
		expect(t, db, "Prepared_stmt_count,0", count)
	})
}

func TestStatusCountsStalls(t *testing.T) {
	const counted = "SHOW STATUS WHERE Variable_name LIKE 'Firn_stall%' AND Value > 0"
	db := open(t, "")
	run(t, db, "CREATE TABLE t (n INT); INSERT INTO t VALUES (1)")
	expect(t, db, "", counted)
	run(t, db, "OPTIMIZE TABLE t")
	if got := one(t, db, counted); !strings.HasPrefix(got, "Firn_stall") {
		t.Errorf("sealing was counted as %q", got)
	}
}

func TestChecksumFollowsTheRows(t *testing.T) {
	c := connect(t, open(t, "?partition_rows=2"))
	checksum := func() string { return one(t, c, "CHECKSUM TABLE t") }
	run(t, c, "CREATE TABLE t (a TEXT, b TEXT INVISIBLE, at TIMESTAMP DEFAULT '2020-01-01')")
	seen := map[string]bool{}
	for _, rows := range []string{"('', '')", "('', NULL)", "(NULL, '')", "('ab', '')", "('a', 'b')", "('a', 'B')",
		"('a', 'b'), ('a', 'b')", "('東', 'x'), ('京', 'y'), ('a', 'b')"} {
		run(t, c, "DELETE FROM t; INSERT INTO t (a, b) VALUES "+rows)
		if seen[checksum()] {
			t.Errorf("%s has the checksum of other rows", rows)
		}
		seen[checksum()] = true
	}
	before := checksum()
	run(t, c, "DELETE FROM t; INSERT INTO t (a, b) VALUES ('a', 'b'), ('京', 'y'), ('東', 'x')")
	run(t, c, "SET time_zone = '+05:00', sql_select_limit = 1")
	if after := checksum(); after != before {
		t.Errorf("the same rows have %s and %s", before, after)
	}
}

func TestSizesAreThoseOfTheFiles(t *testing.T) {
	dir, db := t.TempDir(), open(t, t.TempDir())
	run(t, db, "CREATE TABLE t (a INT, b CHAR(32), KEY (b)) SELECT seq4() a, MD5(seq4()) b "+
		"FROM TABLE(GENERATOR(ROWCOUNT => 70000))")
	check(t, driver.Backup(t.Context(), db, dir)) // which leaves out what is no longer needed
	packs, err := filepath.Glob(filepath.Join(dir, "*.pack"))
	check(t, err)
	var size int64
	for _, name := range packs {
		info, err := os.Stat(name)
		check(t, err)
		size += info.Size()
	}
	expect(t, db, "1,1,1", "SELECT (data_length + index_length) / ? BETWEEN 0.9 AND 1.2, index_length > 70000 * 16, "+
		"avg_row_length BETWEEN 16 AND 40 FROM information_schema.tables WHERE table_name = 't'", size)
}

func TestLoadsWhatIsRegistered(t *testing.T) {
	db := open(t, "")
	run(t, db, "CREATE TABLE t (id INT PRIMARY KEY, name TEXT)")
	load := func(name string) string { return "LOAD DATA LOCAL INFILE '" + name + "' INTO TABLE t" }
	lines := strings.Repeat("1\tжук\n", 100_000)
	for name, handler := range map[string]func() io.Reader{
		"whole":  func() io.Reader { return strings.NewReader(lines) },
		"empty":  func() io.Reader { return strings.NewReader("") },
		"panics": func() io.Reader { panic("no reader today") },
		"fails": func() io.Reader {
			return io.MultiReader(strings.NewReader(lines), iotest.ErrReader(errors.New("the line went dead")))
		},
	} {
		mysql.RegisterReaderHandler(name, handler)
		defer mysql.DeregisterReaderHandler(name)
	}
	refuse(t, db, 1024, "the line went dead", load("Reader::fails"))
	refuse(t, db, 1290, "no reader today", load("Reader::panics"))
	refuse(t, db, 1290, "not registered", load("Reader::none"))
	run(t, db, load("Reader::empty"))
	expect(t, db, "", "SELECT * FROM t")
	run(t, db, load("Reader::whole"))

	file := filepath.Join(t.TempDir(), "more.tsv")
	check(t, os.WriteFile(file, []byte("2\t東京\n"), 0o600))
	refuse(t, db, 1290, "not registered", load(file))
	mysql.RegisterLocalFile(file)
	defer mysql.DeregisterLocalFile(file)
	run(t, db, load(file))
	expect(t, db, "1,жук 2,東京", "SELECT * FROM t")
}

func TestObserve(t *testing.T) {
	var seen []driver.Statement
	var logged bytes.Buffer
	logSlow := driver.LogSlow(slog.New(slog.NewTextHandler(&logged, nil)), time.Hour)
	connector, err := driver.NewConnector(driver.Config{
		PartitionRows: 10,
		Observe:       func(_ context.Context, s driver.Statement) { seen = append(seen, s) },
	})
	check(t, err)
	db := sql.OpenDB(connector)
	defer func() { check(t, db.Close()) }()
	run(t, db, "CREATE TABLE t AS SELECT seq4() a FROM TABLE(GENERATOR(ROWCOUNT => 100))")
	expect(t, db, "19 20", "SELECT a FROM t WHERE a IN (?, ?) ORDER BY a", 19, 20)
	refuse(t, db, 1054, "none", "SELECT none FROM t")
	if len(seen) != 3 || seen[0].Rows != 100 || number(seen[2].Err) != 1054 {
		t.Fatalf("%+v", seen)
	}
	if s := seen[1]; s.Rows != 2 || s.PartitionsRead != 2 || s.Duration <= 0 || s.Err != nil {
		t.Errorf("%+v", s)
	}
	logSlow(t.Context(), seen[0])
	seen[1].Duration = time.Hour
	logSlow(t.Context(), seen[1])
	const want = `sql="SELECT a FROM t WHERE a IN (?, ?) ORDER BY a" duration=1h0m0s rows=2 partitions_read=2`
	if _, got, _ := strings.Cut(logged.String(), `msg="slow statement" `); got != want+"\n" {
		t.Errorf("the log has %s", logged.String())
	}
}

// wrapping hides the connections of another connector, and lets only prepared statements through.
type wrapping struct{ sqldriver.Connector }

func (w wrapping) Connect(ctx context.Context) (sqldriver.Conn, error) {
	inner, err := w.Connector.Connect(ctx)
	return struct{ sqldriver.Conn }{inner}, err
}

func TestBehindAWrappingDriver(t *testing.T) {
	connector, err := driver.NewConnector(driver.Config{})
	check(t, err)
	db := sql.OpenDB(wrapping{connector})
	defer func() { check(t, db.Close()) }()
	run(t, db, "CREATE TABLE t (a INT)")
	appender, err := driver.NewAppender(t.Context(), db, "t")
	check(t, err)
	check(t, errors.Join(appender.Append(7), appender.Close()))
	copied := t.TempDir()
	check(t, driver.Backup(t.Context(), db, copied))
	expect(t, open(t, copied), "7", "SELECT * FROM t")
}

// TestReadonlyFollowsAWriter opens the reader first, so that the two share nothing but the folder.
func TestReadonlyFollowsAWriter(t *testing.T) {
	dir := t.TempDir()
	writer := open(t, dir)
	run(t, writer, "CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'α')")
	check(t, writer.Close())
	reader := open(t, dir+"?readonly=true")
	steady := connect(t, reader)
	run(t, steady, "BEGIN")
	expect(t, steady, "α", "SELECT v FROM t WHERE id = 1")
	writer = open(t, dir+"?retention=0s")
	for _, v := range []string{"β", "γ", "δ"} {
		run(t, writer, "UPDATE t SET v = ?", v)
		expect(t, reader, v, "SELECT v FROM t WHERE id = ?", 1)
		run(t, writer, "CREATE TABLE "+v+" AS SELECT * FROM t; OPTIMIZE TABLE t; PURGE HISTORY")
		expect(t, reader, v, "SELECT v FROM "+v)
		expect(t, steady, "α", "SELECT v FROM t WHERE id = 1")
	}
	run(t, writer, "DELETE FROM t")
	copied := t.TempDir()
	check(t, driver.Backup(t.Context(), reader, copied))
	expect(t, open(t, copied), "0,δ", "SELECT (SELECT COUNT(*) FROM t), v FROM δ")
}
