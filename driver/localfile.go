package driver

import (
	"bufio"
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
)

// go-sql-driver/mysql shows the readers and files that a program has registered to nobody but a server. So this file
// plays one, over a pipe, for as long as it takes to ask for a file.

// greeting offers protocol 4.1 and local files, and takes any password.
const greeting = "\x0a8.4.0\x00" + // the versions of the protocol and the server
	"\x00\x00\x00\x00" + "12345678\x00" + // the connection's id, and a salt
	"\x80\x02" // CLIENT_LOCAL_FILES and CLIENT_PROTOCOL_41

const (
	okPacket    = "\x00\x00\x00\x00\x00\x00\x00"
	fileRequest = "\xfb"
)

// localFile reads what go-sql-driver/mysql sends for LOAD DATA LOCAL.
type localFile struct {
	pipe     net.Conn
	sequence byte
	packet   io.LimitedReader // the rest of the one in hand
	outcome  chan error       // the client's
	end      error            // what Read returns once the file has ended
}

// openLocal opens a registered reader or file, or with allowAll any file.
func openLocal(name string, allowAll bool) (io.ReadCloser, error) {
	ours, theirs := net.Pipe()
	f := &localFile{pipe: ours, packet: io.LimitedReader{R: ours}, outcome: make(chan error, 1)}
	go func() { f.outcome <- sendFile(theirs, allowAll) }()
	for _, reply := range []string{greeting, okPacket} {
		f.send(reply)
		f.nextPacket()
		_, _ = io.Copy(io.Discard, &f.packet) // the login, and then the statement; a failure shows in the next step
	}
	f.send(fileRequest + name)
	content := bufio.NewReader(f)
	if _, err := content.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nil, &session.NoLocalFileError{Cause: errors.Join(err, f.Close())}
	}
	return struct {
		io.Reader
		io.Closer
	}{content, f}, nil
}

// sendFile is the client's part. It runs the program's handler, which may panic.
func sendFile(pipe net.Conn, allowAll bool) (err error) {
	defer pipe.Close() //nolint:errcheck // a pipe closes without fail
	defer sqlerr.Guard(&err)
	config := mysql.NewConfig()
	config.AllowAllFiles = allowAll
	config.Logger = &mysql.NopLogger{}
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return pipe, nil }
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	client, err := connector.Connect(context.Background())
	if err != nil {
		return err
	}
	_, err = client.(driver.ExecerContext).ExecContext(context.Background(), "LOAD DATA LOCAL", nil)
	return err
}

func (f *localFile) send(payload string) {
	n := len(payload)
	_, _ = f.pipe.Write(append([]byte{byte(n), byte(n >> 8), byte(n >> 16), f.sequence}, payload...)) // as in openLocal
}

// nextPacket reads a header. A pipe that has closed reads as an empty packet.
func (f *localFile) nextPacket() {
	var header [4]byte
	_, _ = io.ReadFull(f.pipe, header[:]) // the outcome has the cause
	f.packet.N = int64(header[0]) | int64(header[1])<<8 | int64(header[2])<<16
	f.sequence = header[3] + 1
}

func (f *localFile) Read(p []byte) (int, error) {
	if f.packet.N == 0 && f.end == nil {
		f.nextPacket()
	}
	if f.packet.N > 0 {
		return f.packet.Read(p)
	}
	if f.end == nil { // a reader that fails ends the file just as early, so only the client can tell
		f.send(okPacket)
		f.end = cmp.Or(<-f.outcome, io.EOF)
	}
	return 0, f.end
}

func (f *localFile) Close() error { return f.pipe.Close() }
