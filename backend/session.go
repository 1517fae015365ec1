package backend

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/api"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// session is an api.Session.
type session struct {
	engine  *engine
	options api.SessionOptions
	id      uint32
	stock   stockSession
	base    *sql.Context // copied for each statement

	// mu guards what functions reach from a query's workers, which may run on after the call that began them.
	mu        sync.Mutex
	variables variableValues
	warnings  []warning
	settings  settings // changed under mu, and only by the session's goroutine
	random    *expr.Random

	user     map[string]types.Typed
	prepared map[string]*statement
	template dialect.Template
	literals []types.Typed // room for the template's arguments
	profile  profiled      // the last statement, if it had a query
	spare    *execution
	keyed    keyedRun

	transaction

	depth       int        // of statements under way, not counting CALL: above 1 we are in a trigger or function
	writing     []uint64   // the tables whose triggers are firing
	calls       []*routine // under way
	insertIDSet bool       // the statement has called LAST_INSERT_ID(n)
}

type profiled interface{ Profile() []plan.Measured }

type warning struct {
	level string
	*sqlerr.Error
}

const maxWarnings = 1024

func (e *engine) Connect(ctx context.Context, o api.SessionOptions) (_ api.Session, err error) {
	defer guard(&err)
	o.Threads = cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	o.ReadOnly = o.ReadOnly || e.options.ReadOnly
	s := &session{engine: e, options: o, id: e.sessions.Add(1), variables: e.copyGlobals(), settings: defaultSettings()}
	s.stock.session = s
	s.base = sql.NewContext(context.Background(), sql.WithSession(&s.stock))
	if len(s.variables) > 0 {
		s.refresh()
	}
	if o.Database != "" {
		if e.store.Catalog().Database(o.Database) == nil && !isInformationSchema(o.Database) && !o.ReadOnly {
			if err := s.do(ctx, "CREATE DATABASE IF NOT EXISTS "+dialect.QuoteName(o.Database)); err != nil {
				return nil, err
			}
		}
		if err := s.use(o.Database); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Variables)) {
		if err := s.initVariable(ctx, strings.ToLower(name), o.Variables[name]); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *session) Database() string { return s.settings.database }

func (s *session) Mode() dialect.Mode { return s.settings.mode.Mode }

func (s *session) Profile() []plan.Measured {
	if s.profile == nil {
		return nil
	}
	return s.profile.Profile()
}

func (s *session) do(ctx context.Context, text string) error {
	_, err := s.Run(ctx, text, nil)
	return err
}

func (s *session) initVariable(ctx context.Context, name, text string) error {
	value := textValue(text)
	if e, err := dialect.ParseExpr(text, dialect.Mode{}); err == nil {
		if v, err := newScalar(e, nil).eval(s.newExecution(ctx)); err == nil {
			value = v
		}
	}
	return numbered(ctx, s.setVariable(dialect.Variable{Scope: dialect.Session, Name: name}, &value))
}

func (s *session) Close() (err error) {
	defer guard(&err)
	s.rollback()
	s.unlockTables()
	if s.settings.temporaries != nil {
		s.discarded = slices.Collect(maps.Values(s.settings.temporaries.tables))
		s.settings.temporaries = nil
		s.dropDiscarded()
	}
	_, err = s.engine.locks.ReleaseAll(s.base)
	return err
}

func (s *session) use(name string) error {
	if db := s.engine.store.Catalog().Database(name); db != nil {
		name = db.Name
	} else if !isInformationSchema(name) {
		return sqlerr.ErrUnknownDB.New("Unknown database '%s'", name)
	}
	s.enter(name, s.settings.mode)
	return nil
}

// enter sets the current database and mode, as a routine does for its duration.
func (s *session) enter(database string, mode sqlMode) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings.database, s.settings.mode = database, mode
}

func (s *session) warn(level string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.warnings) < maxWarnings {
		s.warnings = append(s.warnings, warning{level, asSQLError(err)})
	}
}

func (s *session) copyWarnings() []warning {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.warnings)
}

func (s *session) warningCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.warnings)
}

func (s *session) clearWarnings() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = s.warnings[:0]
}

// temporaries is a session's temporary tables. A change makes a new one, so its address can key plans.
type temporaries struct{ tables map[dialect.Name]*store.Table }

func lowerName(name dialect.Name) dialect.Name {
	return dialect.Name{Database: strings.ToLower(name.Database), Name: strings.ToLower(name.Name)}
}

func (t *temporaries) find(name dialect.Name) *store.Table {
	if t == nil {
		return nil
	}
	return t.tables[lowerName(name)]
}

// with returns the set in which name means table, or nothing if table is nil.
func (t *temporaries) with(name dialect.Name, table *store.Table) *temporaries {
	tables := map[dialect.Name]*store.Table{}
	if t != nil {
		maps.Copy(tables, t.tables)
	}
	tables[lowerName(name)] = table
	if table == nil {
		delete(tables, lowerName(name))
	}
	if len(tables) == 0 {
		return nil
	}
	return &temporaries{tables}
}

func textValue(s string) types.Typed { return types.StringValue(s).As(types.LongText) }

func intValue(n int64) types.Typed { return types.IntValue(n).As(types.BigInt) }
