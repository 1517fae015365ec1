package backend

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/types"
)

// Session is a connection to a provider: its variables, temporary tables and transaction. It is a sql.Session, for an
// engine from [Provider.NewEngine], for a plain one, or for both in turn. It serves one statement at a time.
type Session struct {
	*adapter
	provider *Provider
	conn     *engine.Session

	// info is a copy for the engine, which overwrites it by its own idea of what a statement did.
	info           sql.LastQueryInfo
	inOwnStatement bool // Parser has read the statement in hand
	isServed       bool // its rows go to a client of go-mysql-server's server
	isClosed       atomic.Bool

	mu       sync.Mutex
	snapshot *snapshot // of a plain engine's statement
}

type adapter = session.Adapter

var _ interface {
	sql.TransactionSession
	sql.LifecycleAwareSession
} = (*Session)(nil)

// NewSession opens a session with the default options. It must be closed.
func (p *Provider) NewSession(ctx context.Context) (*Session, error) {
	return p.NewSessionWith(ctx, SessionOptions{})
}

// NewSessionWith is NewSession with options.
func (p *Provider) NewSessionWith(ctx context.Context, o SessionOptions) (*Session, error) {
	conn, err := engine.Connect(ctx, p, session.Options{
		Database:        o.Database,
		Threads:         o.Threads,
		ReadOnly:        o.ReadOnly,
		FileDir:         o.FileDir,
		Variables:       o.Variables,
		SingleStatement: true,
	}, catalog.Extensions{})
	if err != nil {
		return nil, withNumber(err)
	}
	return &Session{adapter: session.NewAdapter(conn.State()), provider: p, conn: conn}, nil
}

// NewServerSession is the session builder for go-mysql-server's server.NewServer, which closes the sessions. Each has
// its connection's account and capabilities; one from NewSession has the account root.
func (p *Provider) NewServerSession(ctx context.Context, conn *mysql.Conn, _ string) (sql.Session, error) {
	s, err := p.NewSession(ctx)
	if err != nil {
		return nil, err
	}
	account, _ := conn.UserData.(sql.MysqlConnectionUser) // without one it has no privileges
	s.SetClient(sql.Client{User: account.User, Address: account.Host, Capabilities: conn.Capabilities})
	s.SetConnectionId(conn.ConnectionID)
	s.state().Options.FoundRows = conn.Capabilities&mysql.CapabilityClientFoundRows != 0
	s.isServed = true
	return s, nil
}

// sessionOf returns ctx's session, if it is one on p's database.
func (p *Provider) sessionOf(ctx *sql.Context) *Session {
	if s, ok := ctx.Session.(*Session); ok && s.provider.instance == p.instance {
		return s
	}
	return nil
}

func (s *Session) state() *session.Session { return s.conn.State() }

// Close rolls back what is open, and drops the session's temporary tables and locks. Later statements fail.
func (s *Session) Close() error {
	s.isClosed.Store(true)
	s.endStatement()
	return withNumber(s.conn.Close())
}

// SessionEnd implements sql.LifecycleAwareSession: it closes the session.
func (s *Session) SessionEnd() { _ = s.Close() } // nobody is left to be told

// CommandBegin implements sql.LifecycleAwareSession.
func (s *Session) CommandBegin() error { return nil }

// CommandEnd implements sql.LifecycleAwareSession.
func (s *Session) CommandEnd() { s.endStatement() }

var errSessionClosed = errors.New("firn: the session is closed")

// ValidateSession implements sql.Session. An engine calls it as each statement begins.
func (s *Session) ValidateSession(*sql.Context) error {
	if s.isClosed.Load() {
		return errSessionClosed
	}
	s.endStatement()
	s.inOwnStatement = false
	_, err := engine.Of(s.provider)
	return withNumber(err)
}

// GetLastQueryInfo implements sql.Session.
func (s *Session) GetLastQueryInfo() *sql.LastQueryInfo { return &s.info }

func (s *Session) copyLastQueryInfo() {
	own := &s.state().Info
	s.info.RowCount.Store(own.RowCount.Load())
	s.info.FoundRows.Store(own.FoundRows.Load())
	s.info.LastInsertId.Store(own.LastInsertId.Load())
}

// SetCurrentDatabase implements sql.Session.
func (s *Session) SetCurrentDatabase(name string) { s.state().Enter(name, s.state().Settings.Mode) }

// UseDatabase implements sql.Session.
func (s *Session) UseDatabase(_ *sql.Context, db sql.Database) error {
	s.SetCurrentDatabase(db.Name())
	return nil
}

// GetSessionVariable implements sql.Session.
func (s *Session) GetSessionVariable(ctx *sql.Context, name string) (any, error) {
	v, err := s.adapter.GetSessionVariable(ctx, name)
	definition, global, isEngines := sql.SystemVariables.GetGlobal(name)
	switch {
	case !isEngines:
	case err != nil: // a variable that the program has added for go-mysql-server, and Firn knows nothing of
		return global, nil
	case strings.EqualFold(name, "sql_select_limit") && v == uint64(math.MaxUint64):
		return definition.GetDefault(), nil // a plain engine takes only that for no limit
	}
	return v, withNumber(err)
}

// ClearWarnings implements sql.Session. An engine calls it once it has bound a statement. One of Firn's decides for
// itself, since the engine cannot see whether it is SHOW WARNINGS.
func (s *Session) ClearWarnings() {
	if !s.inOwnStatement {
		s.state().ClearWarnings()
	}
}

// SetSessionVariable implements sql.Session. It does what SET SESSION does.
func (s *Session) SetSessionVariable(_ *sql.Context, name string, value any) error {
	v, t, err := types.Infer(value)
	if err != nil {
		return withNumber(err)
	}
	variable := dialect.Variable{Scope: dialect.Session, Name: strings.ToLower(name)}
	return withNumber(s.state().SetVariable(variable, new(v.As(t))))
}

// InitSessionVariable implements sql.Session.
func (s *Session) InitSessionVariable(ctx *sql.Context, name string, value any) error {
	return s.SetSessionVariable(ctx, name, value)
}
