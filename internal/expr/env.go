package expr

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/types"
)

// Env is what expressions see of one run of a statement.
type Env struct {
	Ctx      *sql.Context
	Params   []types.Value
	Strict   bool // division by zero is an error, as it is in a strict INSERT or UPDATE
	Scope    Scope
	Random   *Random
	Searcher Searcher // nil unless the statement has a MATCH
	// MaxGrowth is how many bytes a function may add to its arguments in one batch; 0 for no limit.
	MaxGrowth int64

	// Session is held while a function uses Ctx, which is not safe for several workers.
	Session *sync.Mutex

	muted  bool
	warned uint32 // atomic; an Env that no worker uses may be copied
}

// Muted returns an Env for folded expressions whose warnings are not to reach the session.
func (env *Env) Muted() *Env { return &Env{Ctx: env.Ctx, MaxGrowth: env.MaxGrowth, muted: true} }

// HasWarned reports whether an expression has had a warning.
func (env *Env) HasWarned() bool { return atomic.LoadUint32(&env.warned) != 0 }

// noteWarning reports whether the session is to hear of it.
func (env *Env) noteWarning() bool {
	if !env.HasWarned() {
		atomic.StoreUint32(&env.warned, 1)
	}
	return !env.muted
}

// Scope gives expressions the results of subqueries, and the arguments of the subquery that they are in.
type Scope interface {
	Outer(id ID) types.Value
	// Known reports whether q, which has no arguments, may be run ahead of the rows that need it.
	Known(q Query) bool
	// Subquery returns q's one row.
	Subquery(q Query, args []types.Value) ([]types.Value, error)
}

// sessionFacts is what Firn's own sessions tell expressions.
type sessionFacts interface {
	Zone() *time.Location
	Leniency() types.Leniency
	TakesWarnings() bool
}

// session returns nil under any other session.
func (env *Env) session() sessionFacts {
	if env.Ctx == nil {
		return nil
	}
	s, _ := env.Ctx.Session.(sessionFacts)
	return s
}

// Zone returns the session's time zone.
func (env *Env) Zone() *time.Location {
	if s := env.session(); s != nil {
		return s.Zone()
	}
	return time.UTC
}

// Leniency says which dates the session's sql_mode allows.
func (env *Env) Leniency() types.Leniency {
	if s := env.session(); s != nil {
		return s.Leniency()
	}
	return types.Leniency{}
}
