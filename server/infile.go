package server

import (
	"io"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/firndb/firn/internal/sqlerr"
)

// requestFile asks the client for the file of a LOAD DATA LOCAL.
func (c *conn) requestFile(name string) (io.ReadCloser, error) {
	if !c.wire.HasCapability(mysql.CLIENT_LOCAL_FILES) {
		return nil, sqlerr.ErrClientLocalFilesDisabled.New(
			"Loading local data is disabled; this must be enabled on the client")
	}
	c.socket.unwatch()
	c.send(append(c.begin(mysql.LocalInFile_HEADER), name...))
	return &clientFile{conn: c}, c.broken
}

// clientFile reads the packets of a file, of which the last is empty.
type clientFile struct {
	conn    *conn
	unread  []byte
	isEnded bool
}

func (f *clientFile) Read(p []byte) (int, error) {
	c := f.conn
	for len(f.unread) == 0 {
		switch {
		case c.broken != nil:
			return 0, c.broken
		case f.isEnded:
			return 0, io.EOF
		}
		c.socket.expectWithin(c.state().Settings.Net.Read)
		f.unread, c.broken = c.wire.ReadPacket()
		f.isEnded = len(f.unread) == 0
		if f.isEnded {
			c.socket.watch()
		}
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

// Close takes in the rest, since the client does not listen until it has sent it all.
func (f *clientFile) Close() error {
	_, err := io.Copy(io.Discard, f)
	return err
}
