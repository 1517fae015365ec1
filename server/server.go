// Package server serves a Firn database over MySQL's protocol, to any MySQL client.
//
//	s := server.New(provider, server.Options{})
//	defer s.Close()
//	err := s.ListenSocket("/run/app/firn.sock")
//
// go-mysql-org/go-mysql does the login, TLS and the framing of packets. The commands are answered here, since both it
// and vitess would read a prepared statement or its arguments by rules of their own.
package server

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/internal/sqlerr"
)

// Options are the settings of a Server. Zero values stand for the defaults.
type Options struct {
	// Session has the settings that each connection starts with. Its Database serves the clients that name none.
	Session backend.SessionOptions
	// User and Password are the account for TCP. The user is "root" by default. There is no default password.
	User, Password string
	// TLS lets clients encrypt. Those that come over TCP from beyond loopback must.
	TLS *tls.Config
	// MaxConnections is how many clients may be connected at once: 2,000 by default.
	MaxConnections int
	// LoginTimeout is how long a client may take to log in: 10 seconds by default.
	LoginTimeout time.Duration
}

const (
	defaultMaxConnections = 2000
	defaultLoginTimeout   = 10 * time.Second
	rootUser              = "root"
)

// Server serves one provider on any number of sockets and addresses. It is safe for concurrent use.
type Server struct {
	provider *backend.Provider
	options  Options
	running  sync.WaitGroup

	mu        sync.Mutex
	listeners []net.Listener
	conns     map[*conn]bool
	closed    bool
}

// New returns a server that does not listen yet. The caller closes the provider, after the server.
func New(p *backend.Provider, o Options) *Server {
	o.User = cmp.Or(o.User, rootUser)
	o.MaxConnections = cmp.Or(o.MaxConnections, defaultMaxConnections)
	o.LoginTimeout = cmp.Or(o.LoginTimeout, defaultLoginTimeout)
	return &Server{provider: p, options: o, conns: map[*conn]bool{}}
}

// Close stops listening, removes the sockets, and ends each connection. Their open transactions are rolled back by the
// time that it returns.
func (s *Server) Close() error {
	s.mu.Lock()
	s.closed = true
	var errs []error
	for _, l := range s.listeners {
		errs = append(errs, l.Close())
	}
	s.listeners = nil
	for c := range s.conns {
		c.disconnect()
	}
	s.mu.Unlock()
	s.running.Wait()
	return errors.Join(errs...)
}

var errClosed = errors.New("firn: the server is closed")

// serve accepts the clients of a listener in the background.
func (s *Server) serve(l net.Listener, g *gate) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.Join(errClosed, l.Close())
	}
	s.listeners = append(s.listeners, l)
	s.running.Go(func() { s.accept(l, g) })
	return nil
}

func (s *Server) accept(l net.Listener, g *gate) {
	const pause = 50 * time.Millisecond // for a lack of file descriptors, say, to pass
	for {
		socket, err := l.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(pause)
			continue
		}
		c := newConn(s, g, socket)
		if err := s.admit(c); err != nil {
			c.refuse(err)
		}
	}
}

// admit starts to serve a connection, if there is room for it.
func (s *Server) admit(c *conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return sqlerr.ErrServerShutdown.New("Server shutdown in progress")
	case len(s.conns) >= s.options.MaxConnections:
		return sqlerr.ErrTooManyConnections.New("Too many connections: the limit is %d", s.options.MaxConnections)
	}
	s.conns[c] = true
	s.running.Go(func() {
		_ = c.serve() // the client has been told, if it could be
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c)
	})
	return nil
}
