package server_test

import (
	"crypto/tls"
	"database/sql"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/server"
)

func TestSocketIsPrivate(t *testing.T) {
	socket := serve(t, server.Options{})
	info, err := os.Stat(socket)
	check(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the socket's mode is %v", info.Mode())
	}
	check(t, openSocket(t, socket, "").Ping())
	wantNumber(t, open(t, "guest@unix("+socket+")/").Ping(), 1045)
	wantNumber(t, open(t, "root:guess@unix("+socket+")/").Ping(), 1045)
	wantNumber(t, open(t, "root@unix("+socket+")/none").Ping(), 1049)
}

func TestSocketReplacesOnlyADeadOne(t *testing.T) {
	s, file, dead := newServer(t, server.Options{}), socketPath(t), socketPath(t)
	check(t, os.WriteFile(file, []byte("mine"), 0o600))
	for path, cause := range map[string]string{
		file:                            "no socket",
		serve(t, server.Options{}):      "another server",
		dead + strings.Repeat("x", 120): "too long",
	} {
		if err := s.ListenSocket(path); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: dead, Net: "unix"})
	check(t, err)
	l.SetUnlinkOnClose(false)
	check(t, l.Close())
	check(t, s.ListenSocket(dead))
	check(t, openSocket(t, dead, "").Ping())
	check(t, s.Close())
	if _, err := os.Stat(dead); err == nil {
		t.Error("the socket outlives the server")
	}
}

func TestTCPNeedsAPassword(t *testing.T) {
	if _, err := newServer(t, server.Options{}).ListenTCP("127.0.0.1:0"); err == nil {
		t.Error("it listens without a password")
	}
	s := newServer(t, server.Options{User: "app", Password: "pässword"})
	if _, err := s.ListenTCP(":0"); err == nil || !strings.Contains(err.Error(), "TLS") {
		t.Errorf("every address without TLS: %v", err)
	}
	address, err := s.ListenTCP("127.0.0.1:0")
	check(t, err)
	at := "@tcp(" + address.String() + ")/"
	for range 2 { // the second time, the right password is cached
		for _, account := range []string{"app", "app:password", "root", "root:pässword"} {
			wantNumber(t, open(t, account+at).Ping(), 1045)
		}
		expect(t, open(t, "app:pässword"+at), "app",
			"SELECT user FROM information_schema.processlist WHERE id = CONNECTION_ID()")
	}
}

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // only for its certificate
	donor.Close()
	s := newServer(t, server.Options{Password: "secret", TLS: &tls.Config{Certificates: donor.TLS.Certificates}})
	address, err := s.ListenTCP("127.0.0.1:0")
	check(t, err)
	at := "@tcp(" + address.String() + ")/?tls=skip-verify"
	wantNumber(t, open(t, "root:wrong"+at).Ping(), 1045)
	db := open(t, "root:secret"+at)
	expect(t, db, "0", "SELECT SLEEP(0.05)") // long enough to be watched
	expect(t, db, "жук", "SELECT ?", "жук")
}

func TestConnectionsAreLimited(t *testing.T) {
	const limit = 1000
	socket := serve(t, server.Options{MaxConnections: limit})
	db := openSocket(t, socket, "")
	for range limit - 1 {
		idle, err := db.Conn(t.Context())
		check(t, err)
		t.Cleanup(func() { check(t, idle.Close()) })
	}
	expect(t, db, "1000", "SELECT COUNT(*) FROM information_schema.processlist")
	wantNumber(t, openSocket(t, socket, "").Ping(), 1040)
}

func TestLoginIsLimited(t *testing.T) {
	silent, err := net.Dial("unix", serve(t, server.Options{LoginTimeout: 20 * time.Millisecond}))
	check(t, err)
	defer func() { check(t, silent.Close()) }()
	check(t, silent.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(silent)
	check(t, err)
}

func TestIdleConnectionEndsAfterWaitTimeout(t *testing.T) {
	t.Parallel()
	socket := serve(t, server.Options{})
	other := openSocket(t, socket, "")
	run(t, other, "CREATE TABLE t (id INT PRIMARY KEY)")
	idle, err := openSocket(t, socket, "wait_timeout=1").Begin()
	check(t, err)
	run(t, idle, "INSERT INTO t VALUES (1)")
	expect(t, idle, "0", "SELECT SLEEP(1.2)") // a statement that runs is not idle
	expect(t, idle, "1", "SELECT COUNT(*) FROM t")
	run(t, other, "INSERT INTO t VALUES (1)") // waits for the idle one's lock
	if idle.Commit() == nil {
		t.Error("a connection committed after its wait_timeout")
	}
}

func TestAClientThatStallsLosesItsLocks(t *testing.T) {
	t.Parallel()
	socket := serve(t, server.Options{})
	other := openSocket(t, socket, "")
	run(t, other, "CREATE TABLE t (id INT PRIMARY KEY)")
	holder := func(id string) *sql.Tx {
		tx, err := openSocket(t, socket, "net_read_timeout=1&net_write_timeout=1").Begin()
		check(t, err)
		run(t, tx, "INSERT INTO t VALUES ("+id+")")
		return tx
	}
	unread, err := holder("1").Query("SELECT REPEAT('x', 20000000)")
	check(t, err)
	file, writer := io.Pipe()
	mysql.RegisterReaderHandler("stalled", func() io.Reader { return file })
	defer mysql.DeregisterReaderHandler("stalled")
	loader, loaded := holder("2"), make(chan error)
	go func() {
		_, err := loader.Exec("LOAD DATA LOCAL INFILE 'Reader::stalled' INTO TABLE t")
		loaded <- err
	}()
	run(t, other, "INSERT INTO t VALUES (1), (2)") // waits for both
	check(t, writer.Close())
	if <-loaded == nil || unread.Next() || unread.Err() == nil {
		t.Error("a client that stalled was served to the end")
	}
	_ = unread.Close() // its connection is gone
}

func TestPacketsAreLimited(t *testing.T) {
	socket := serve(t, server.Options{})
	run(t, openSocket(t, socket, ""), "SET GLOBAL max_allowed_packet = 1048576")
	_, err := openSocket(t, socket, "").Exec("DO '" + strings.Repeat("x", 2<<20) + "'")
	wantNumber(t, err, 1153)
	_, err = openSocket(t, socket, "maxAllowedPacket=100000").Exec("DO ?", strings.Repeat("x", 2<<20))
	wantNumber(t, err, 1153)
}

// rawClient writes packets by hand.
type rawClient struct {
	net.Conn
	t *testing.T
}

func (c rawClient) send(sequence byte, payload string) {
	header := binary.LittleEndian.AppendUint32(nil, uint32(len(payload))|uint32(sequence)<<24)
	_, _ = c.Write(append(header, payload...)) // the server may have hung up
}

func (c rawClient) receive() string {
	var header [4]byte
	_, err := io.ReadFull(c, header[:])
	check(c.t, err)
	payload := make([]byte, binary.LittleEndian.Uint32(header[:])&0xFFFFFF)
	_, err = io.ReadFull(c, payload)
	check(c.t, err)
	return string(payload)
}

// rawLogin asks for protocol 4.1, local files and no EOF packets.
var rawLogin = "\x80\x82\x08\x01\x00\x00\x00\x00\xff" + strings.Repeat("\x00", 23) +
	"root\x00\x00caching_sha2_password\x00"

func dial(t *testing.T, socket string) rawClient {
	conn, err := net.Dial("unix", socket)
	check(t, err)
	c := rawClient{conn, t}
	t.Cleanup(func() { _ = c.Close() }) // most tests close it themselves
	c.receive()
	return c
}

func logIn(t *testing.T, socket string) rawClient {
	c := dial(t, socket)
	c.send(1, rawLogin)
	if reply := c.receive(); reply[0] != 0 {
		t.Fatalf("the login gave %q", reply)
	}
	return c
}

func TestBrokenPacketsHarmNothing(t *testing.T) {
	socket := serve(t, server.Options{})
	db := openSocket(t, socket, "")
	run(t, db, "CREATE TABLE t (a TEXT)")
	for cut := range len(rawLogin) {
		c := dial(t, socket)
		c.send(1, rawLogin[:cut])
		check(t, c.Close())
	}
	c := logIn(t, socket)
	_, err := c.Write([]byte("\x40\x00\x00\x00\x03INSERT INTO t VALUES ('half')"))
	check(t, errors.Join(err, c.Close()))

	c = logIn(t, socket)
	c.send(0, "\x03LOAD DATA LOCAL INFILE 'f' INTO TABLE t")
	c.receive()
	c.send(2, "the first of many lines\n")
	check(t, c.Close())

	c = logIn(t, socket)
	c.send(0, "\x16DO ?, ?")
	for range 3 {
		c.receive()
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		execute := []byte("\x17\x01\x00\x00\x00\x00\x01\x00\x00\x00\x00\x01")
		for range rng.IntN(24) {
			execute = append(execute, byte(rng.IntN(24)-8))
		}
		c.send(0, string(execute[:len(execute)-rng.IntN(3)]))
		if reply := c.receive(); strings.Contains(reply, "nternal") {
			t.Fatalf("%q gave %q", execute, reply)
		}
	}
	check(t, c.Close())
	await(t, db, "1", "SELECT COUNT(*) FROM information_schema.processlist")
	expect(t, db, "0", "SELECT COUNT(*) FROM t")
}
