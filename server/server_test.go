package server_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/server"
)

func TestPreparedByFirnsGrammar(t *testing.T) {
	db := openSocket(t, serve(t, server.Options{}), "")
	run(t, db, "CREATE TABLE t AS SELECT 1 a")
	expect(t, db, "1", "SELECT SUM(a) FROM t WHERE a = ? GROUP BY a WITH ROLLUP", 1)
	expect(t, db, "1", "SELECT a FROM t WHERE a = ? FOR SHARE", 1)
	expect(t, db, "1", "WITH c AS MATERIALIZED (SELECT ?) SELECT * FROM c", 1)
	expect(t, db, "1", "SELECT 1 UNION SELECT 2 LIMIT ?", 1)
	expect(t, db, ":value1", "SELECT CONCAT(':value', ?)", 1)
	expect(t, db, "-838:59:59", "SELECT CAST(? AS TIME)", "-838:59:59")
}

func TestValuesOfSeveralPackets(t *testing.T) {
	db := openSocket(t, serve(t, server.Options{}), "")
	for _, size := range []int{250, 251, 1 << 16, 1<<24 - 5, 1 << 24} {
		long := strings.Repeat("x", size)
		expect(t, db, long, "SELECT ?", long)
	}
	long := strings.Repeat("ж", 1<<20)
	expect(t, openSocket(t, serve(t, server.Options{}), "maxAllowedPacket=100000"), long, "SELECT ?", long)
}

func TestResultsBeforeAnError(t *testing.T) {
	socket := serve(t, server.Options{})
	rows, err := openSocket(t, socket, "multiStatements=true").Query("SELECT 1; DO 2; SELECT 3; SELECT none")
	check(t, err)
	defer rows.Close()
	var got []int
	for more := true; more; more = rows.NextResultSet() {
		for n := 0; rows.Next(); got = append(got, n) {
			check(t, rows.Scan(&n))
		}
	}
	if !slices.Equal(got, []int{1, 3}) {
		t.Errorf("got %v", got)
	}
	wantNumber(t, rows.Err(), 1054)
	_, err = openSocket(t, socket, "").Exec("DO 1; DO 2")
	wantNumber(t, err, 1064)
}

const endless = "SELECT seq8() FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000))"

func TestAClientThatLeavesEndsItsWork(t *testing.T) {
	socket := serve(t, server.Options{})
	db := openSocket(t, socket, "")
	run(t, db, "CREATE TABLE t (id INT PRIMARY KEY)")
	for _, text := range []string{"DO SLEEP(1000)", endless} {
		c := logIn(t, socket)
		for _, first := range []string{"BEGIN", "INSERT INTO t VALUES (1)"} {
			c.send(0, "\x03"+first)
			c.receive()
		}
		c.send(0, "\x03"+text)
		if text == endless {
			c.receive() // so it streams
		}
		await(t, db, "2", "SELECT COUNT(*) FROM information_schema.processlist WHERE command = 'Query'")
		check(t, c.Close())
		await(t, db, "1", "SELECT COUNT(*) FROM information_schema.processlist")
		expect(t, db, "0", "SELECT COUNT(*) FROM t FOR UPDATE")
	}
}

func TestLoadDataLocal(t *testing.T) {
	db := openSocket(t, serve(t, server.Options{}), "")
	run(t, db, "CREATE TABLE t (id INT PRIMARY KEY, name TEXT)")
	mysql.RegisterReaderHandler("names", func() io.Reader {
		return strings.NewReader("1\t東京\n" + strings.Repeat("2\tжук\n", 100_000))
	})
	defer mysql.DeregisterReaderHandler("names")
	run(t, db, "LOAD DATA LOCAL INFILE 'Reader::names' INTO TABLE t")
	expect(t, db, "東京,жук", "SELECT GROUP_CONCAT(name ORDER BY id) FROM t")
	run(t, db, "CREATE TRIGGER refuse BEFORE INSERT ON t FOR EACH ROW SIGNAL SQLSTATE '45000'")
	_, err := db.Exec("LOAD DATA LOCAL INFILE 'Reader::names' INTO TABLE t")
	wantNumber(t, err, 1644)
	_, err = db.Exec("LOAD DATA INFILE 'names' INTO TABLE t")
	wantNumber(t, err, 1290)
}

func TestASlowFileIsNotIdle(t *testing.T) {
	t.Parallel()
	db := openSocket(t, serve(t, server.Options{}), "wait_timeout=1")
	run(t, db, "CREATE TABLE t (n INT)")
	file, writer := io.Pipe()
	time.AfterFunc(1300*time.Millisecond, func() {
		_, err := writer.Write([]byte("7\n"))
		writer.CloseWithError(err)
	})
	mysql.RegisterReaderHandler("slow", func() io.Reader { return file })
	defer mysql.DeregisterReaderHandler("slow")
	run(t, db, "LOAD DATA LOCAL INFILE 'Reader::slow' INTO TABLE t")
	expect(t, db, "7", "SELECT n FROM t")
}

func TestResetConnection(t *testing.T) {
	c := logIn(t, serve(t, server.Options{}))
	for _, step := range []struct{ command, reply string }{
		{"\x03CREATE TEMPORARY TABLE t (a INT)", "\x00"},
		{"\x1f", "\x00"},
		{"\x03DELETE FROM t", "\xff\x7a\x04#42S02"},
		{"\x02none", "\xff\x19\x04#42000"},
		{"\x63", "\xff\x17\x04#08S01"},
		{"\x09", "Uptime"},
	} {
		c.send(0, step.command)
		if reply := c.receive(); !strings.HasPrefix(reply, step.reply) {
			t.Errorf("%q gave %q", step.command, reply)
		}
	}
}

func TestCloseEndsStatements(t *testing.T) {
	s, socket := newServer(t, server.Options{}), socketPath(t)
	check(t, s.ListenSocket(socket))
	db := openSocket(t, socket, "")
	ended := make(chan error)
	go func() {
		_, err := db.ExecContext(context.Background(), "DO SLEEP(1000)")
		ended <- err
	}()
	await(t, db, "1", "SELECT COUNT(*) FROM information_schema.processlist WHERE info = 'DO SLEEP(1000)'")
	check(t, s.Close())
	if <-ended == nil {
		t.Error("the statement succeeded")
	}
}
