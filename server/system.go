package server

import (
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/catalog"
)

// systemDatabase is an empty database named mysql. Tools connect to it in order to create others, and without it
// mysqldump --all-databases dumps nothing, and succeeds.
type systemDatabase struct{}

const systemName = "mysql"

func (systemDatabase) Name() string { return systemName }

func (systemDatabase) GetTableInsensitive(*sql.Context, string) (sql.Table, bool, error) {
	return nil, false, nil
}

func (systemDatabase) GetTableNames(*sql.Context) ([]string, error) { return nil, nil }

// extensions are the same for all sessions, which can then share their plans.
var extensions = sync.OnceValues(func() (catalog.Extensions, error) {
	return catalog.NewExtensions([]sql.Database{systemDatabase{}}, nil, nil)
})
