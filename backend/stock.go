package backend

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"

	"github.com/firndb/firn/internal/sqlerr"
)

// stockSession is a Session as go-mysql-server's functions see it. Their own kind of session copies some hundred
// variables when it is made, so this one has only the methods that they call.
type stockSession struct {
	sql.Session
	session *session
	info    sql.LastQueryInfo
	locks   map[string]bool // named locks that are held
}

func (s *stockSession) ID() uint32                           { return s.session.id }
func (s *stockSession) Client() sql.Client                   { return sql.Client{User: "root", Address: "localhost"} }
func (s *stockSession) GetLastQueryInfo() *sql.LastQueryInfo { return &s.info }
func (s *stockSession) GetCharacterSet() sql.CharacterSetID  { return s.GetCollation().CharacterSet() }

func (s *stockSession) GetCharacterSetResults() sql.CharacterSetID { return sql.CharacterSet_utf8mb4 }

func (s *stockSession) GetCollation() sql.CollationID {
	s.session.mu.Lock()
	defer s.session.mu.Unlock()
	return s.session.settings.collation.ID
}

// Now is SYSDATE's clock.
func (s *stockSession) Now() time.Time { return s.session.engine.options.Now() }

// Zone is how Firn's own functions learn time_zone.
func (s *stockSession) Zone() *time.Location {
	s.session.mu.Lock()
	defer s.session.mu.Unlock()
	return s.session.settings.zone
}

func (s *stockSession) GetCurrentDatabase() string {
	s.session.mu.Lock()
	defer s.session.mu.Unlock()
	return s.session.settings.database
}

func (s *stockSession) GetSessionVariable(_ *sql.Context, name string) (any, error) {
	s.session.mu.Lock()
	defer s.session.mu.Unlock()
	if v, ok := s.session.variables.boxed(name); ok {
		return v, nil
	}
	return nil, unknownVariable(name)
}

func (s *stockSession) Warn(w *sql.Warning) {
	s.session.mu.Lock()
	unwanted := len(s.session.warnings) >= maxWarnings ||
		sqlerr.Code(w.Code) == sqlerr.ErrDivisionByZero && !s.session.settings.mode.zeroDivisor
	s.session.mu.Unlock()
	if unwanted {
		return
	}
	s.session.warn("Warning", sqlerr.Code(w.Code).New("%s", w.Message))
}

func (s *stockSession) AddLock(name string) error {
	if s.locks == nil {
		s.locks = map[string]bool{}
	}
	s.locks[name] = true
	return nil
}

func (s *stockSession) DelLock(name string) error {
	delete(s.locks, name)
	return nil
}

func (s *stockSession) IterLocks(f func(string) error) error {
	for _, name := range slices.Sorted(maps.Keys(s.locks)) {
		if err := f(name); err != nil {
			return err
		}
	}
	return nil
}

var stockFunctions = sync.OnceValue(function.NewRegistry)

// Function implements bind.Catalog.
func (b *binder) Function(name string) (sql.Function, bool) {
	switch name {
	case "get_lock", "is_free_lock", "is_used_lock", "release_all_locks", "release_lock":
		b.program.eager, b.program.once = true, true
		all := function.GetLockingFuncs(b.x.ctx, b.x.engine.locks)
		return all[slices.IndexFunc(all, func(f sql.Function) bool { return f.FunctionName() == name })], true
	case "last_insert_uuid", // not MySQL's
		"json_schema_valid", "json_schema_validation_report", "json_storage_free", "json_storage_size": // stubs
		return nil, false
	case "row_count", "found_rows", "last_insert_id":
		b.program.eager = true
	}
	f, ok := stockFunctions()[name]
	return f, ok
}
