package session

import (
	"cmp"
	"io"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/sirupsen/logrus"

	"github.com/firndb/firn/internal/sqlerr"
)

// adapterExtras is what sql.Session keeps for go-mysql-server's own engine, and Firn has no use for. The session's
// mutex guards it.
type adapterExtras struct {
	connectionID     uint32
	client           *sql.Client
	logger           *logrus.Entry
	transaction      sql.Transaction
	ignoreAutocommit bool
	indexes          *sql.IndexRegistry
	views            *sql.ViewRegistry
	privileges       sql.PrivilegeSet
	privilegeCounter uint64
	prepared, cached map[string]sqlparser.Statement
	parameters       map[string]*sql.StoredProcParam
}

// silent is the logger of a session that was given none: a library does not print.
var silent = &logrus.Logger{Out: io.Discard, Formatter: new(logrus.TextFormatter), Level: logrus.PanicLevel}

func (a *Adapter) Address() string { return "" }

func (a *Adapter) ValidateSession(*sql.Context) error { return nil }

func (a *Adapter) ID() uint32 {
	defer a.lock().Unlock()
	return cmp.Or(a.extras.connectionID, a.session.id)
}

func (a *Adapter) SetConnectionId(id uint32) {
	defer a.lock().Unlock()
	a.extras.connectionID = id
}

func (a *Adapter) Client() sql.Client {
	defer a.lock().Unlock()
	if a.extras.client == nil {
		return sql.Client{User: "root", Address: "localhost"}
	}
	return *a.extras.client
}

func (a *Adapter) SetClient(c sql.Client) {
	defer a.lock().Unlock()
	a.extras.client = &c
}

func (a *Adapter) GetLogger() *logrus.Entry {
	defer a.lock().Unlock()
	if a.extras.logger == nil {
		a.extras.logger = logrus.NewEntry(silent)
	}
	return a.extras.logger
}

func (a *Adapter) SetLogger(logger *logrus.Entry) {
	defer a.lock().Unlock()
	a.extras.logger = logger
}

func (a *Adapter) GetTransaction() sql.Transaction {
	defer a.lock().Unlock()
	return a.extras.transaction
}

func (a *Adapter) SetTransaction(tx sql.Transaction) {
	defer a.lock().Unlock()
	a.extras.transaction = tx
}

func (a *Adapter) GetIgnoreAutoCommit() bool {
	defer a.lock().Unlock()
	return a.extras.ignoreAutocommit
}

func (a *Adapter) SetIgnoreAutoCommit(ignore bool) {
	defer a.lock().Unlock()
	a.extras.ignoreAutocommit = ignore
}

func (a *Adapter) GetIndexRegistry() *sql.IndexRegistry {
	defer a.lock().Unlock()
	if a.extras.indexes == nil {
		a.extras.indexes = sql.NewIndexRegistry()
	}
	return a.extras.indexes
}

func (a *Adapter) SetIndexRegistry(indexes *sql.IndexRegistry) {
	defer a.lock().Unlock()
	a.extras.indexes = indexes
}

func (a *Adapter) GetViewRegistry() *sql.ViewRegistry {
	defer a.lock().Unlock()
	if a.extras.views == nil {
		a.extras.views = sql.NewViewRegistry()
	}
	return a.extras.views
}

func (a *Adapter) SetViewRegistry(views *sql.ViewRegistry) {
	defer a.lock().Unlock()
	a.extras.views = views
}

func (a *Adapter) GetPrivilegeSet() (sql.PrivilegeSet, uint64) {
	defer a.lock().Unlock()
	return a.extras.privileges, a.extras.privilegeCounter
}

func (a *Adapter) SetPrivilegeSet(privileges sql.PrivilegeSet, counter uint64) {
	defer a.lock().Unlock()
	a.extras.privileges = privileges
	a.extras.privilegeCounter = counter
}

func (a *Adapter) PrepareQuery(query string, st sqlparser.Statement) {
	defer a.lock().Unlock()
	put(&a.extras.prepared, query, st)
}

func (a *Adapter) UnprepareQuery(query string) {
	defer a.lock().Unlock()
	delete(a.extras.prepared, query)
}

func (a *Adapter) GetPreparedQuery(query string) (sqlparser.Statement, bool) {
	defer a.lock().Unlock()
	st, ok := a.extras.prepared[query]
	return st, ok
}

func (a *Adapter) CacheQuery(query string, st sqlparser.Statement) {
	defer a.lock().Unlock()
	put(&a.extras.cached, query, st)
}

func (a *Adapter) GetCachedQuery(query string) (sqlparser.Statement, bool) {
	defer a.lock().Unlock()
	st, ok := a.extras.cached[query]
	return st, ok
}

func (a *Adapter) NewStoredProcParam(name string, param *sql.StoredProcParam) *sql.StoredProcParam {
	defer a.lock().Unlock()
	name = strings.ToLower(name)
	if a.extras.parameters[name] == nil {
		put(&a.extras.parameters, name, param)
	}
	return a.extras.parameters[name]
}

func (a *Adapter) GetStoredProcParam(name string) *sql.StoredProcParam {
	defer a.lock().Unlock()
	return a.extras.parameters[strings.ToLower(name)]
}

func (a *Adapter) SetStoredProcParam(name string, value any) error {
	param := a.GetStoredProcParam(name)
	if param == nil {
		return sqlerr.ErrSPUndeclaredVar.New("Undeclared variable: %s", name)
	}
	param.SetValue(value)
	return nil
}

// Firn keeps no status variables.

func (a *Adapter) GetStatusVariable(_ *sql.Context, name string) (any, error) {
	return nil, sqlerr.UnknownVariable(name)
}

func (a *Adapter) SetStatusVariable(_ *sql.Context, name string, _ any) error {
	return sqlerr.UnknownVariable(name)
}

func (a *Adapter) GetAllStatusVariables(*sql.Context) map[string]sql.StatusVarValue { return nil }

func (a *Adapter) IncrementStatusVariable(*sql.Context, string, int) {}
