package backend

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

// An action runs a statement. It is shared between sessions, and so keeps nothing of a run.
// A nil result is one without rows or counts.
type action func(x *execution) (*outcome, error)

// statement is a parsed statement, with the last action that it was compiled to.
type statement struct {
	command  dialect.Command
	params   int
	scope    *scope // of the routine that it is in, if any
	compiled atomic.Pointer[compiledStatement]
	keyed    atomic.Pointer[keyedRead]
	ran      atomic.Bool // without an error, which proves its grammar
}

type compiledStatement struct {
	key planKey
	act action
}

func (st *statement) action(x *execution) (action, error) {
	if c := st.compiled.Load(); c != nil && c.key == x.key() {
		return c.act, nil
	}
	act, err := x.compile(st.command, st.scope)
	if err == nil {
		st.compiled.Store(&compiledStatement{x.key(), act})
	}
	return act, err
}

// compile does the work of a statement that does not depend on its arguments or on the data.
func (x *execution) compile(command dialect.Command, in *scope) (action, error) {
	switch c := command.(type) {
	case *dialect.Select:
		return x.compileSelect(c, in)
	case *dialect.Insert:
		return x.compileInsert(c, in)
	case *dialect.Update:
		return x.compileUpdate(c, in)
	case *dialect.Delete:
		return x.compileDelete(c, in)
	case *dialect.LoadData:
		return x.compileLoad(c, in)
	case *dialect.Set:
		return compileSet(c, in)
	case *dialect.Call:
		return x.compileCall(c, in)
	case *dialect.Explain:
		return x.compileExplain(c, in)
	case *dialect.Signal:
		return compileSignal(c, in)
	case *dialect.GetDiagnostics:
		return compileDiagnostics(c, in)
	}
	return func(x *execution) (*outcome, error) { return x.interpret(command, in) }, nil
}

// interpret runs the statements that gain nothing from being compiled.
func (x *execution) interpret(command dialect.Command, in *scope) (*outcome, error) {
	switch c := command.(type) {
	case *dialect.Begin:
		return nil, x.begin(c)
	case *dialect.End:
		return nil, x.end(c)
	case *dialect.Savepoint:
		return nil, x.savepoint(c)
	case *dialect.Use:
		return nil, x.use(c.Database)
	case *dialect.Do:
		_, err := x.evalAll(c.Values, in)
		return nil, err
	case *dialect.Prepare:
		return nil, x.prepare(c, in)
	case *dialect.Execute:
		return x.executePrepared(c, in)
	case *dialect.Show:
		return x.show(c, in)
	case *dialect.ShowCreate:
		return x.showCreate(c)
	case *dialect.Maintain:
		return x.maintain(c)
	case *dialect.LockTables:
		return nil, x.lockTables(c)
	}
	return x.define(command, in)
}

// A statement is kept if it is short, and the cache forgets at random when it is full.
const (
	maxCachedStatements = 2048
	maxCachedText       = 16 << 10
)

// statementCache is the plan cache. Statements are filed by where they were said, so that sessions in different
// databases, or with different settings for the optimizer, do not undo each other's plans.
type statementCache struct {
	mu    sync.RWMutex
	shelf map[statementKey]*statement
}

type statementKey struct {
	text, database     string
	cte, disabledRules string
	mode               dialect.Mode
}

func (c *statementCache) get(key statementKey) *statement {
	if len(key.text) > maxCachedText {
		return nil
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.shelf[key]
}

func (c *statementCache) put(key statementKey, st *statement) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shelf == nil {
		c.shelf = map[statementKey]*statement{}
	}
	for victim := range c.shelf {
		if len(c.shelf) < maxCachedStatements {
			break
		}
		delete(c.shelf, victim)
	}
	c.shelf[key] = st
}

// clear lets go of the plans, and so of the tables, of an old catalog.
func (c *statementCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shelf = nil
}

func (s *session) statementKey(text string) statementKey {
	return statementKey{text, s.settings.database, s.settings.cte, s.settings.disabledRules, s.settings.mode.Mode}
}

// parse returns one statement, from the cache if it is there. If checked, the grammar of all its parts is known to be
// right.
func (s *session) parse(ctx context.Context, text string, checked bool) (*statement, error) {
	key := s.statementKey(text)
	if st := s.engine.statements.get(key); st != nil && (!checked || st.ran.Load()) {
		return st, nil
	}
	parsed, err := dialect.Parse(ctx, text, key.mode)
	if err == nil && checked {
		err = parsed.Check(ctx)
	}
	if err != nil {
		return nil, err
	}
	st := &statement{command: parsed.Command, params: parsed.Params}
	switch parsed.Command.(type) {
	case *dialect.Select, *dialect.Insert, *dialect.Update, *dialect.Delete, *dialect.Set, *dialect.Call,
		*dialect.Begin, *dialect.End:
		if len(text) <= maxCachedText {
			s.engine.statements.put(key, st)
		}
	}
	return st, nil
}

// parseOne parses and checks a text that must hold exactly one statement.
func (s *session) parseOne(ctx context.Context, text string) (*statement, error) {
	mode, script := s.settings.mode.Mode, dialect.NewScript(text)
	text = script.Next(ctx, mode)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if text == "" {
		return nil, errEmptyQuery
	}
	if !script.Done(mode) {
		return nil, severalStatements(script.Next(ctx, mode))
	}
	return s.parse(ctx, text, true)
}

var errEmptyQuery = sqlerr.ErrEmptyQuery.New("Query was empty")

func severalStatements(second string) error {
	return sqlerr.ErrSyntax.New("You have an error in your SQL syntax near '%.80s': only one statement is allowed here",
		second)
}
