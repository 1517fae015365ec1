package backend

import (
	"context"
	"math"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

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

	mu       sync.Mutex
	snapshot *snapshot // of a plain engine's statement
}

type adapter = session.Adapter

var _ interface {
	sql.TransactionSession
	sql.LifecycleAwareSession
} = (*Session)(nil)

// NewSession opens a session with the default options. It must be closed, unless go-mysql-server's server owns it.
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

// sessionOf returns ctx's session, if it is one on p's database.
func (p *Provider) sessionOf(ctx *sql.Context) *Session {
	if s, ok := ctx.Session.(*Session); ok && s.provider.instance == p.instance {
		return s
	}
	return nil
}

func (s *Session) state() *session.Session { return s.conn.State() }

// Close rolls back what is open, and drops the session's temporary tables and locks.
func (s *Session) Close() error {
	s.endStatement()
	return withNumber(s.conn.Close())
}

// SessionEnd implements sql.LifecycleAwareSession: it closes the session.
func (s *Session) SessionEnd() { _ = s.Close() } // nobody is left to be told

// CommandBegin implements sql.LifecycleAwareSession.
func (s *Session) CommandBegin() error { return nil }

// CommandEnd implements sql.LifecycleAwareSession.
func (s *Session) CommandEnd() { s.endStatement() }

// ValidateSession implements sql.Session. An engine calls it as each statement begins.
func (s *Session) ValidateSession(*sql.Context) error {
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
