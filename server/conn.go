package server

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/packet"
	protocol "github.com/go-mysql-org/go-mysql/server"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
)

// conn is a client's connection. One goroutine serves it, and others may only call disconnect.
type conn struct {
	server  *Server
	gate    *gate
	socket  *watchedSocket
	wire    *protocol.Conn
	session *engine.Session
	running atomic.Pointer[session.Session] // the state of session, for other goroutines

	statements    map[uint32]*statement
	lastStatement uint32
	described     map[string]description
	out           []byte // memory for the packet that is being written
	broken        error  // why nothing more can be sent or received
}

func newConn(s *Server, g *gate, socket net.Conn) *conn {
	c := &conn{server: s, gate: g, statements: map[uint32]*statement{}, described: map[string]description{}}
	c.socket = newWatchedSocket(socket, c.disconnect)
	return c
}

func (c *conn) state() *session.Session { return c.session.State() }

// disconnect ends the connection, and whatever it is running.
func (c *conn) disconnect() {
	if s := c.running.Load(); s != nil {
		s.Interrupt(true)
	}
	_ = c.socket.Close() // it may be closed already
}

// refuse tells a client why it is not served, in place of the greeting.
func (c *conn) refuse(cause error) {
	e := session.AsSQLError(cause)
	reply := binary.LittleEndian.AppendUint16(c.begin(mysql.ERR_HEADER), uint16(e.Code))
	_ = c.socket.SetDeadline(time.Now().Add(time.Second))
	_ = packet.NewTLSConn(c.socket).WritePacket(append(reply, e.Message...))
	_ = c.socket.Close() // whether or not the client has heard
}

// serve answers commands until the client leaves.
func (c *conn) serve() (err error) {
	defer sqlerr.Guard(&err)
	defer c.close()
	if err := c.logIn(); err != nil {
		return err
	}
	for c.broken == nil {
		request, err := c.awaitRequest()
		if errors.Is(err, packet.ErrPacketTooLarge) {
			c.refusePacket()
		}
		if err != nil || len(request) == 0 || request[0] == mysql.COM_QUIT {
			return err
		}
		c.socket.watch()
		err = c.answer(request[0], request[1:])
		c.socket.unwatch()
		if err != nil {
			c.sendError(err)
		}
	}
	return c.broken
}

// awaitRequest gives up on a client that stays idle for its wait_timeout, so that its transaction ends with it.
func (c *conn) awaitRequest() ([]byte, error) {
	timeouts := &c.state().Settings.Net
	c.socket.writeTimeout = timeouts.Write
	c.socket.expectWithin(timeouts.Idle)
	c.wire.ResetSequence()
	return c.wire.ReadPacket()
}

func (c *conn) close() {
	c.socket.unwatch()
	_ = c.socket.Close() // it may be closed already
	if c.session != nil {
		_ = c.session.Close() // there is nobody left to tell
	}
}

// refusePacket answers a packet that is too large. It takes in the rest first, or else a client that is still writing
// would see only a broken pipe.
func (c *conn) refusePacket() {
	const patience = 200 * time.Millisecond
	deadline := time.Now().Add(c.server.options.LoginTimeout)
	c.sendError(sqlerr.ErrNetPacketTooLarge.New(
		"Got a packet bigger than 'max_allowed_packet' bytes (%d)", c.wire.MaxAllowedPacket))
	err := c.wire.Flush()
	for unwanted := make([]byte, 64<<10); err == nil && time.Now().Before(deadline); {
		_ = c.socket.SetReadDeadline(time.Now().Add(patience)) // if that fails, so does the read
		_, err = c.socket.Read(unwanted)
	}
}

// answer runs a command and sends its reply, unless that is an error.
func (c *conn) answer(command byte, body []byte) (err error) {
	defer sqlerr.Guard(&err)
	switch command {
	case mysql.COM_QUERY:
		return c.query(string(body))
	case mysql.COM_STMT_PREPARE:
		return c.prepare(string(body))
	case mysql.COM_STMT_EXECUTE:
		return c.execute(&fieldReader{rest: body})
	case mysql.COM_STMT_CLOSE:
		c.closeStatement(&fieldReader{rest: body})
		return nil
	case mysql.COM_STMT_SEND_LONG_DATA:
		c.addLongData(&fieldReader{rest: body})
		return nil
	case mysql.COM_STMT_RESET:
		return c.resetStatement(&fieldReader{rest: body})
	case mysql.COM_INIT_DB:
		return c.query("USE " + dialect.QuoteName(string(body)))
	case mysql.COM_PING:
		c.sendOK(&engine.Result{}, false)
		return nil
	case mysql.COM_RESET_CONNECTION:
		return c.reset()
	case mysql.COM_SET_OPTION:
		return c.setOption(&fieldReader{rest: body})
	case mysql.COM_STATISTICS:
		c.sendStatistics()
		return nil
	}
	return sqlerr.ErrUnknownCommand.New("Unknown command")
}

func (c *conn) query(text string) error {
	return c.session.RunEach(context.Background(), text, func(r *engine.Result, more bool) error {
		return c.sendResults(r, textRows, more)
	})
}

// reset gives the client a new session in the same database, as a pool asks for between two users.
func (c *conn) reset() error {
	database := c.session.Database()
	clear(c.statements)
	if err := errors.Join(c.session.Close(), c.openSession(database)); err != nil {
		c.sendError(err)
		c.broken = errors.Join(err, c.wire.Flush())
		return nil
	}
	c.sendOK(&engine.Result{}, false)
	return nil
}

func (c *conn) setOption(body *fieldReader) error {
	option := body.uint(2)
	if body.isShort || option > mysql.MYSQL_OPTION_MULTI_STATEMENTS_OFF {
		return errMalformed
	}
	c.state().Options.SingleStatement = option == mysql.MYSQL_OPTION_MULTI_STATEMENTS_OFF
	c.sendEndOfRows(false)
	return nil
}

func (c *conn) sendStatistics() {
	status := c.state().Status(true)
	c.send(fmt.Appendf(c.begin(), "Uptime: %d  Threads: %d  Questions: %d",
		status["Uptime"], status["Threads_connected"], status["Questions"]))
}
