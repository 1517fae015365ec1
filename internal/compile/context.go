// Package compile turns queries and expressions into programs, caches those, and runs them.
//
// It keeps two things apart. A [Context] is what compiling may depend on: the catalog, the session's settings and the
// types of the arguments. What is made from one, an [Action], is shared by all sessions and keeps nothing of a run.
// A [Run] is one run of one statement, with its rows, its routine's variables and its profile.
//
// Each family of statements is compiled by a package above this one, which a [Dispatcher] finds.
package compile

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// An Action runs a compiled statement. A nil result is one without rows or counts.
type Action func(*Run) (*Result, error)

// Compiled is a statement that is ready to run.
type Compiled struct {
	Action Action
	Query  *Query // by which it gets its rows, if there is one; EXPLAIN shows it
}

// Dispatcher leads back to the packages above this one, since routines hold statements and expressions call routines.
type Dispatcher interface {
	// Compile compiles any statement.
	Compile(c *Context, command dialect.Command, in *bind.Namespace) (Compiled, error)
	// StoredFunction binds a call of a stored function.
	StoredFunction(c *Context, name dialect.Name, args []*expr.Expr) (*expr.Expr, error)
	// SystemTable returns a table of information_schema, or with args, a table function that describes the database.
	SystemTable(c *Context, name string, isFunction bool, args []types.Typed) (*plan.Foreign, error)
}

// Context is what a statement is compiled in.
type Context struct {
	Ctx      *sql.Context
	Session  *session.Session
	Settings *session.Settings // the session's
	Store    *store.Store
	Catalog  *store.Catalog
	// Args give their types to a program. Their values may guide it only through an assumption, or its estimates.
	Args []types.Typed
	// Strict is set while it writes a row or a routine's value, in a strict mode and without IGNORE.
	Strict bool

	// run computes the few values that go into a program, such as the time of AS OF. Such a program is not kept.
	run *Run
}

// key is what a compiled statement or program is good for.
type key struct {
	catalog  *store.Catalog
	settings session.PlanKey
}

func (c *Context) key() key { return key{c.Catalog, c.Settings.PlanKey} }

// Names returns what the statement's names mean.
func (c *Context) Names() catalog.Names { return c.Session.Names(c.Catalog) }

// In returns the same context with another version of the catalog.
func (c *Context) In(catalog *store.Catalog) *Context {
	other := *c
	other.Catalog = catalog
	return &other
}

// SetStrict makes errors of what a query only warns of, unless the mode is not strict or they are to be ignored.
func (c *Context) SetStrict(ignore bool) {
	c.Strict = c.Settings.Mode.Strict && !ignore
	c.run.env.Strict = c.Strict && c.Settings.Mode.DivisionByZero
}

// Compile compiles any statement.
func (c *Context) Compile(command dialect.Command, in *bind.Namespace) (Compiled, error) {
	return c.run.runner.Dispatcher.Compile(c, command, in)
}

// CatalogAsOf returns the catalog of a past time, whose tables stay readable until the statement is over.
func (c *Context) CatalogAsOf(when *Scalar) (*store.Catalog, error) {
	v, err := when.Eval(c.run)
	if err != nil {
		return nil, err
	}
	micros, fault := types.Convert(v.Value, v.Type, types.Datetime6)
	if fault != types.OK || micros.IsNull() {
		return nil, sqlerr.ErrTruncatedWrongValue.New("Incorrect datetime value: '%s' for AS OF", v.Text())
	}
	// The last nanosecond of that microsecond, so that a time read after a commit never lies before it.
	past, err := c.Store.AsOf(c.Ctx, types.InstantOf(micros.Int(), c.Settings.Zone.Location()).Add(time.Microsecond-1))
	if err != nil {
		return nil, err
	}
	c.run.histories = append(c.run.histories, past)
	return past.Catalog(), nil
}
