package engine

import (
	"context"
	"sync"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
)

// A statement is kept if it is short, and the cache forgets at random when it is full.
const (
	maxCachedStatements = 2048
	maxCachedText       = 16 << 10
)

// statementCache holds parsed statements, and through them their plans. All sessions share it.
type statementCache struct {
	mu         sync.RWMutex
	statements map[statementKey]*compile.Statement
}

// statementKey has the settings too, so that sessions in different databases, say, do not undo each other's plans.
type statementKey struct {
	text     string
	settings session.PlanKey
}

func (c *statementCache) get(key statementKey) *compile.Statement {
	if len(key.text) > maxCachedText {
		return nil
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.statements[key]
}

func (c *statementCache) put(key statementKey, st *compile.Statement) {
	if len(key.text) > maxCachedText || !isWorthCaching(st.Command) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.statements == nil {
		c.statements = map[statementKey]*compile.Statement{}
	}
	makeRoom(c.statements, maxCachedStatements)
	c.statements[key] = st
}

func isWorthCaching(command dialect.Command) bool {
	switch command.(type) {
	case *dialect.Select, *dialect.Insert, *dialect.Update, *dialect.Delete,
		*dialect.Set, *dialect.Call, *dialect.Begin, *dialect.End:
		return true
	}
	return false
}

// clear lets go of the plans, and so of the tables, of an old catalog.
func (c *statementCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.statements) > 8 { // a small map is cheaper to keep than to make again
		c.statements = nil
	}
	clear(c.statements)
}

func (s *Session) keyOf(text string) statementKey {
	return statementKey{text, s.state.Settings.PlanKey}
}

// parse returns one statement, from the cache if it is there. If checked, the grammar of all its parts is known to be
// right.
func (s *Session) parse(ctx context.Context, text string, checked bool) (*compile.Statement, error) {
	key := s.keyOf(text)
	if st := s.engine.statements.get(key); st != nil && (!checked || st.HasRun()) {
		return st, nil
	}
	parsed, err := parseShared(ctx, text, s.Mode(), checked)
	if err != nil {
		return nil, err
	}
	st := &compile.Statement{Command: parsed.Command, Params: parsed.Params}
	st.SetVars = dialect.SetVars(text, st.Command, s.Mode())
	s.engine.statements.put(key, st)
	return st, nil
}

// parseOne parses and checks a text that must hold exactly one statement.
func (s *Session) parseOne(ctx context.Context, text string) (*compile.Statement, error) {
	if st := s.engine.statements.get(s.keyOf(text)); st != nil && st.HasRun() {
		return st, nil
	}
	script := dialect.NewScript(text)
	first := script.Next(ctx, s.Mode())
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case first == "":
		return nil, errEmptyQuery
	case !script.Done(s.Mode()):
		return nil, severalStatements(script.Next(ctx, s.Mode()))
	}
	return s.parse(ctx, first, true)
}

var errEmptyQuery = sqlerr.ErrEmptyQuery.New("Query was empty")

func severalStatements(second string) error {
	return sqlerr.ErrSyntax.New(
		"You have an error in your SQL syntax near '%.80s': only one statement is allowed here", second)
}
