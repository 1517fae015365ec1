package session

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Adapter is a Session as go-mysql-server's functions, and users' functions and tables, see it. They run within a
// statement, perhaps on one of its workers, so they may read everything but cannot change the session's settings.
//
// It does not build on sql.BaseSession, which copies some hundred variables from the process's globals when it is made.
type Adapter struct {
	session *Session
	extras  adapterExtras
}

var _ sql.Session = (*Adapter)(nil)

// NewAdapter returns an adapter for s.
func NewAdapter(s *Session) *Adapter { return &Adapter{session: s} }

// lock takes the session's mutex, and returns it for the unlock.
func (a *Adapter) lock() *sync.Mutex {
	a.session.mu.Lock()
	return &a.session.mu
}

// Now is SYSDATE's clock.
func (a *Adapter) Now() time.Time { return a.session.Instance.Now() }

// Zone is how Firn's own functions learn time_zone.
func (a *Adapter) Zone() *time.Location {
	defer a.lock().Unlock()
	return a.session.Settings.Zone.Location()
}

// Leniency says which dates sql_mode allows.
func (a *Adapter) Leniency() types.Leniency {
	defer a.lock().Unlock()
	return a.session.Settings.Mode.Leniency
}

// TakesWarnings reports whether another would be kept.
func (a *Adapter) TakesWarnings() bool { return a.session.TakesWarnings() }

func (a *Adapter) GetLastQueryInfo() *sql.LastQueryInfo { return &a.session.Info }

func (a *Adapter) GetCharacterSet() sql.CharacterSetID { return a.GetCollation().CharacterSet() }

func (a *Adapter) GetCharacterSetResults() sql.CharacterSetID { return sql.CharacterSet_utf8mb4 }

func (a *Adapter) GetCollation() sql.CollationID {
	defer a.lock().Unlock()
	return a.session.Settings.Collation.ID
}

func (a *Adapter) GetCurrentDatabase() string {
	defer a.lock().Unlock()
	return a.session.Settings.Database
}

var errWithinStatement = sqlerr.Unsupported("changing the session's settings from within a statement")

// SetCurrentDatabase leaves a warning, as it has no error to return.
func (a *Adapter) SetCurrentDatabase(string) { a.session.Warn(LevelWarning, errWithinStatement) }

func (a *Adapter) UseDatabase(*sql.Context, sql.Database) error { return errWithinStatement }

func (a *Adapter) SetSessionVariable(*sql.Context, string, any) error { return errWithinStatement }

func (a *Adapter) InitSessionVariable(*sql.Context, string, any) error { return errWithinStatement }

func (a *Adapter) InitSessionVariableDefault(*sql.Context, string, any) error {
	return sqlerr.Unsupported("changing the default of a system variable")
}

func (a *Adapter) GetSessionVariable(_ *sql.Context, name string) (any, error) {
	defer a.lock().Unlock()
	return lookUp(a.session.system, name)
}

func (a *Adapter) GetSessionVariableDefault(_ *sql.Context, name string) (any, error) {
	return lookUp(a.session.Instance.copyGlobals(), name)
}

func lookUp(values variableValues, name string) (any, error) {
	name = strings.ToLower(name)
	v, ok := values.boxed(cmp.Or(variableSynonyms[name], name))
	if !ok {
		return nil, sqlerr.UnknownVariable(name)
	}
	return v, nil
}

func (a *Adapter) GetAllSessionVariables() map[string]any {
	defer a.lock().Unlock()
	return maps.Clone(defaults).updated(a.session.system)
}

func (a *Adapter) GetUserVariable(_ *sql.Context, name string) (sql.Type, any, error) {
	v := a.session.UserVariable(strings.ToLower(name))
	boxed, err := types.ToGo(v.Type, v.Value)
	return v.Type.SQL(), boxed, err
}

func (a *Adapter) SetUserVariable(_ *sql.Context, name string, value any, _ sql.Type) error {
	v, t, err := types.Infer(value)
	if err != nil {
		return err
	}
	a.session.SetUserVariable(strings.ToLower(name), v.As(t))
	return nil
}

func (a *Adapter) Warn(w *sql.Warning) {
	if code := sqlerr.Code(w.Code); a.takes(code) {
		a.session.Warn(cmp.Or(Level(w.Level), LevelWarning), code.New("%s", w.Message))
	}
}

func (a *Adapter) takes(warning sqlerr.Code) bool {
	defer a.lock().Unlock()
	silenced := warning == sqlerr.ErrDivisionByZero && !a.session.Settings.Mode.DivisionByZero
	return !silenced && len(a.session.warnings) < maxWarnings
}

// Warnings returns the newest first, as go-mysql-server's sessions do.
func (a *Adapter) Warnings() (all []*sql.Warning) {
	for _, w := range slices.Backward(a.session.Warnings()) {
		all = append(all, &sql.Warning{Level: string(w.Level), Code: int(w.Code), Message: w.Message})
	}
	return all
}

func (a *Adapter) WarningCount() uint16 { return uint16(a.session.WarningCount()) }

// Each statement decides for itself whether it clears the warnings, so these do nothing.

func (a *Adapter) ClearWarnings()     {}
func (a *Adapter) ClearWarningCount() {}
func (a *Adapter) LockWarnings()      {}
func (a *Adapter) UnlockWarnings()    {}

func (a *Adapter) AddLock(name string) error {
	defer a.lock().Unlock()
	put(&a.session.namedLocks, name, true)
	return nil
}

func (a *Adapter) DelLock(name string) error {
	defer a.lock().Unlock()
	delete(a.session.namedLocks, name)
	return nil
}

func (a *Adapter) IterLocks(f func(string) error) error {
	mu := a.lock()
	names := slices.Sorted(maps.Keys(a.session.namedLocks))
	mu.Unlock()
	for _, name := range names {
		if err := f(name); err != nil {
			return err
		}
	}
	return nil
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
