// Package function holds the built-in functions of SQL. table.go lists every name that Firn knows, with its signature
// and its implementation; the other files hold Firn's own kernels, by family. Operators are in package expr.
package function

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/charset"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Kind says who implements a function.
type Kind uint8

// The kinds of function.
const (
	Kernel    Kind = iota // Firn computes it
	Borrowed              // go-mysql-server computes it, a row at a time
	Aggregate             // an aggregate, which may also stand before OVER
	Window                // it must stand before OVER
	Binder                // the binder needs its syntax or its scope, as for DATE_ADD and GROUPING
	Keyword               // the parser makes a node of its own for it, so it never arrives as a plain call
	Session               // it needs the connection's state, so the compiler of statements binds it
	Refused               // MySQL has it and Firn does not: error 1235
)

func (k Kind) String() string {
	return [...]string{"kernel", "borrowed", "aggregate", "window", "binder", "keyword", "session", "refused"}[k]
}

// Entry is one line of the table.
type Entry struct {
	Name string // in lower case
	Signature
	Implementation
}

// Implementation says how a function is computed.
type Implementation struct {
	Kind Kind
	Func plan.Func // of an Aggregate or a Window
	// Added says that MySQL 8.4 lacks it, so that a stored function or a user's may have its name, and comes first.
	Added bool

	kernel   builder
	borrowed sql.Function
	volatile bool // borrowed may give another result at each call
}

// builder makes a kernel for the types of a call's arguments.
type builder func(c *call) (*expr.Expr, error)

// call is a use of a function whose arguments have been counted and converted.
type call struct {
	name      string
	signature Signature
	given     []*expr.Expr     // the arguments as they were written
	args      []*expr.Expr     // and as the signature converts them
	collation *types.Collation // of the Text arguments
	literals  *types.Collation // of the connection
	ctx       *sql.Context     // may be nil
}

// Lookup finds a function by its name in lower case.
func Lookup(name string) (Entry, bool) {
	i, found := slices.BinarySearchFunc(table, name, func(e Entry, name string) int {
		return strings.Compare(e.Name, name)
	})
	if !found {
		return Entry{}, false
	}
	return table[i], true
}

// Exists reports whether a name, in any case, is that of a built-in function of any kind. A name that is Refused or
// Added is free.
func Exists(name string) bool {
	e, found := Lookup(strings.ToLower(name))
	return found && e.Kind != Refused && !e.Added
}

// All yields every entry, in the order of their names.
func All() iter.Seq[Entry] { return slices.Values(table) }

// CheckCount returns MySQL's error if the function does not take n arguments.
func (e Entry) CheckCount(n int) error {
	if e.Accepts(n) {
		return nil
	}
	if e.InGrammar || e.Kind == Aggregate || e.Kind == Window {
		return sqlerr.ErrSyntax.New(
			"You have an error in your SQL syntax: incorrect parameter count in the call to '%s'", e.Name)
	}
	return wrongCount(e.Name)
}

func wrongCount(name string) error {
	return sqlerr.ErrWrongArgumentCount.New("Incorrect parameter count in the call to native function '%s'", name)
}

// Bind returns a call of a function that has a kernel or is borrowed. literals is the collation of the connection.
func (e Entry) Bind(ctx *sql.Context, literals *types.Collation, args ...*expr.Expr) (*expr.Expr, error) {
	if err := e.CheckCount(len(args)); err != nil {
		return nil, err
	}
	if e.kernel != nil {
		c := &call{name: e.Name, signature: e.Signature, given: args, literals: literals, ctx: ctx}
		return c.build(e.kernel)
	}
	if e.borrowed == nil {
		return nil, sqlerr.ErrNotSupported.New("Firn does not support the function %s here", strings.ToUpper(e.Name))
	}
	return e.Borrow(ctx, literals, e.borrowed, args...)
}

// build converts the arguments, and makes a kernel for them.
func (c *call) build(kernel builder) (_ *expr.Expr, err error) {
	c.collation, err = expr.CommonCollation(c.name, c.texts()...)
	if err != nil {
		return nil, err
	}
	c.args = make([]*expr.Expr, len(c.given))
	for i := range c.given {
		c.args[i] = c.converted(i)
	}
	return kernel(c)
}

// setting returns a variable of the session, or "". It must be one of those by which plans are kept apart.
func (c *call) setting(name string) string {
	if c.ctx == nil || c.ctx.Session == nil {
		return ""
	}
	v, _ := c.ctx.GetSessionVariable(c.ctx, name)
	return fmt.Sprint(cmp.Or(v, any("")))
}

func (c *call) locale() *charset.Locale {
	return cmp.Or(charset.LocaleOf(c.setting("lc_time_names")), charset.English)
}

func (c *call) zone() types.ZoneID {
	if c.ctx == nil {
		return 0
	}
	return types.ZoneIDOf((&expr.Env{Ctx: c.ctx}).Zone())
}

// What follows are the words in which the table gives an implementation.

var (
	byBinder  = Implementation{Kind: Binder}
	keyword   = Implementation{Kind: Keyword}
	bySession = Implementation{Kind: Session}
	refused   = Implementation{Kind: Refused}
)

func kernel(b builder) Implementation { return Implementation{Kind: Kernel, kernel: b} }

// alias is another name for a kernel. Calls by either name are the same expression, as GROUP BY needs.
func alias(of string, b builder) Implementation {
	return kernel(func(c *call) (*expr.Expr, error) {
		c.name = of
		return b(c)
	})
}

func aggregate(f plan.Func) Implementation { return Implementation{Kind: Aggregate, Func: f} }

func window(f plan.Func) Implementation { return Implementation{Kind: Window, Func: f} }

// The table names go-mysql-server's constructors, and never reads its registry, which a host may change.

func borrow0(f sql.CreateFunc0Args) Implementation { return borrow(sql.Function0{Fn: f}) }
func borrow1(f sql.CreateFunc1Args) Implementation { return borrow(sql.Function1{Fn: f}) }

func borrowN(f sql.CreateFuncNArgs) Implementation { return borrow(sql.FunctionN{Fn: f}) }

func borrow(f sql.Function) Implementation { return Implementation{Kind: Borrowed, borrowed: f} }

// or names the borrowed function that takes the calls which m declines.
func (m Implementation) or(fallback Implementation) Implementation {
	m.borrowed = fallback.borrowed
	return m
}

// asVolatile marks a borrowed function as one that must be computed for each row.
func (m Implementation) asVolatile() Implementation {
	m.volatile = true
	return m
}

// added marks a function that MySQL lacks.
func (m Implementation) added() Implementation {
	m.Added = true
	return m
}
