package backend

import (
	"sync"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"

	"github.com/firndb/firn/rules"
)

// newEngines is held while an engine is made, as sqle.New writes to globals without a lock.
var newEngines sync.Mutex

// NewEngine returns a go-mysql-server engine that reads statements with [Parser], and whose analyzer has the rules of
// rules.Install. Its statements need a session from [Provider.NewSession].
//
// Functions that are registered with its catalog can be called. If its accounts are enabled, only one with the SUPER
// privilege may run statements, because Firn has no finer privileges. A CALL gives its first result set.
func (p *Provider) NewEngine() *sqle.Engine {
	overrides := sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: Parser{}}}
	a := analyzer.NewBuilder(p).AddOverrides(overrides).Build()
	rules.Install(a)
	newEngines.Lock()
	defer newEngines.Unlock()
	return sqle.New(a, nil)
}
