package server

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"errors"
	"math/big"
	"net"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/go-mysql-org/go-mysql/mysql"
	protocol "github.com/go-mysql-org/go-mysql/server"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// maxLoginPacket bounds what a client may send before it has logged in.
const maxLoginPacket = 64 << 10

// gate is how the clients of a listener log in.
type gate struct {
	protocol       *protocol.Server
	user, password string
}

func newGate(p *protocol.Server, user, password string) *gate {
	p.MaxAllowedPacket = maxLoginPacket
	// These fail only for flags that the library does not know.
	_ = p.SetCapability(mysql.CLIENT_FOUND_ROWS | mysql.CLIENT_LOCAL_FILES | mysql.CLIENT_MULTI_STATEMENTS)
	_ = p.SetInitialStatus(mysql.SERVER_STATUS_AUTOCOMMIT)
	return &gate{p, user, password}
}

// socketGate greets with the method of the account, which saves a round trip. The library wants an RSA key for that,
// which takes 100 ms to make. Without a password it is never used, and so a stand-in does.
var socketGate = sync.OnceValue(func() *gate {
	unused := &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: big.NewInt(1), E: 1}}
	p := protocol.NewServerWithAuth(
		session.Version, uint8(types.Default.ID), mysql.AUTH_CACHING_SHA2_PASSWORD, unused, nil, &withoutPassword{})
	return newGate(p, rootUser, "")
})

type withoutPassword struct {
	protocol.DefaultAuthenticationProvider
}

func (*withoutPassword) Authenticate(_ *protocol.Conn, _ string, reply []byte) error {
	if len(reply) > 1 { // some clients send one zero
		return protocol.ErrAccessDenied
	}
	return nil
}

// tcpGate has an RSA key, under which a client without TLS sends its password.
func tcpGate(o Options) (*gate, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	p := protocol.NewServerWithAuth(
		session.Version, uint8(types.Default.ID), mysql.AUTH_CACHING_SHA2_PASSWORD, key, o.TLS, &withPassword{})
	return newGate(p, o.User, o.Password), nil
}

type withPassword struct {
	protocol.DefaultAuthenticationProvider
}

func (p *withPassword) Authenticate(c *protocol.Conn, method string, reply []byte) error {
	_, isEncrypted := c.Conn.Conn.(*tls.Conn)
	if from, ok := c.RemoteAddr().(*net.TCPAddr); !isEncrypted && (!ok || !from.IP.IsLoopback()) {
		return asLoginError(sqlerr.ErrSecureTransportRequired.New(
			"Connections using insecure transport are prohibited from other machines: connect with TLS"))
	}
	return p.DefaultAuthenticationProvider.Authenticate(c, method, reply)
}

func asLoginError(err error) error {
	if err == nil {
		return nil
	}
	e := session.AsSQLError(err)
	return &mysql.MyError{Code: uint16(e.Code), State: e.State, Message: e.Message}
}

// login takes the library's calls while a client logs in.
type login struct {
	protocol.EmptyHandler
	conn     *conn
	database string
}

func (l *login) GetCredential(user string) (protocol.Credential, bool, error) {
	g := l.conn.gate
	account := protocol.Credential{Passwords: []string{g.password}, AuthPluginName: mysql.AUTH_CACHING_SHA2_PASSWORD}
	return account, user == g.user, nil
}

func (l *login) UseDB(name string) error {
	l.database = name
	return nil
}

func (l *login) OnAuthSuccess(wire *protocol.Conn) error {
	l.conn.wire = wire
	return asLoginError(l.conn.openSession(l.database))
}

func (l *login) OnAuthFailure(*protocol.Conn, error) {}

func (c *conn) logIn() error {
	if err := c.socket.SetDeadline(time.Now().Add(c.server.options.LoginTimeout)); err != nil {
		return err
	}
	l := &login{conn: c}
	if _, err := c.gate.protocol.NewCustomizedConn(c.socket, l, l); err != nil {
		return err
	}
	c.wire.MaxAllowedPacket = c.maxPacket()
	return c.socket.SetDeadline(time.Time{})
}

func (c *conn) maxPacket() int {
	return int(c.state().SystemVariable("max_allowed_packet").Value.Int())
}

// openSession gives the client a new session. Unlike a DSN of the driver, a client cannot create a database by naming
// it.
func (c *conn) openSession(database string) error {
	e, err := engine.Of(c.server.provider)
	if err != nil {
		return err
	}
	provided, err := extensions()
	if err != nil {
		return err
	}
	defaults := c.server.options.Session
	first := defaults.Database // which is created if it is missing
	if e.Store().Catalog().Database(database) != nil {
		first = database
	}
	client := session.Client{ID: c.wire.ConnectionID(), User: c.wire.GetUser(), Disconnect: c.disconnect}
	if from, ok := c.socket.RemoteAddr().(*net.TCPAddr); ok {
		client.Host = from.String()
	}
	opened, err := engine.Connect(context.Background(), c.server.provider, session.Options{
		Database:        first,
		Threads:         defaults.Threads,
		ReadOnly:        defaults.ReadOnly,
		FileDir:         defaults.FileDir,
		Variables:       defaults.Variables,
		FoundRows:       c.wire.HasCapability(mysql.CLIENT_FOUND_ROWS),
		SingleStatement: !c.wire.HasCapability(mysql.CLIENT_MULTI_STATEMENTS),
		Client:          client,
		OpenLocal:       c.requestFile,
	}, provided)
	if err != nil {
		return err
	}
	err = setNames(opened.State(), sql.CollationID(c.wire.CollationID()))
	if err == nil && database != "" {
		err = opened.State().Use(database)
	}
	if err != nil {
		return errors.Join(err, opened.Close())
	}
	c.session = opened
	c.running.Store(opened.State())
	return nil
}

// setNames adopts the collation with which a client has logged in.
func setNames(s *session.Session, id sql.CollationID) error {
	if id == types.Default.ID || id == sql.Collation_Unspecified {
		return nil
	}
	if !types.HasCollation(id) {
		return sqlerr.ErrUnknownCollation.New("Unknown collation: number %d; connect with utf8mb4", id)
	}
	set := func(name, value string) error {
		return s.SetVariable(dialect.Variable{Scope: dialect.Session, Name: name}, new(session.Text(value)))
	}
	err := set("collation_connection", id.Name())
	if charset := id.CharacterSet(); charset != sql.CharacterSet_utf8mb4 {
		err = errors.Join(err,
			set("character_set_client", charset.Name()), set("character_set_results", charset.Name()))
	}
	return err
}
