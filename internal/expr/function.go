package expr

import (
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Volatility says how long a function's result for the same arguments lasts.
type Volatility uint8

// The volatilities.
const (
	Immutable Volatility = iota
	Stable               // for one run of a statement: NOW(), a variable
	Volatile             // not at all: RAND(), UUID()
)

// RowFunc computes a function for one row. It does not keep args.
type RowFunc func(env *Env, args []types.Value) (types.Value, error)

type appendFunc func(dst []byte, args []types.Value) ([]byte, bool)

// Function is a scalar function, made for the types of its arguments.
type Function struct {
	Name       string // two functions of one name and the same types do the same
	Infix      bool
	Volatility Volatility
	SeesNulls  bool // otherwise a NULL argument gives NULL, and Row is not called
	Fails      bool // it raises an error for some arguments
	Foreign    bool // go-mysql-server computes it, and needs an Env
	Serial     bool // its results depend on the order of the rows, so one worker must see them all
	// it sets or reads a variable that the statement changes, so each row must be finished before the next
	Stateful bool

	Row RowFunc
	// Prepare, if set, is used in place of Row: it makes a RowFunc for one worker, which may keep state,
	// and may rely on the arguments that are constants.
	Prepare func(args []*Expr) RowFunc
	// Vector, if set, tries to compute all rows at once into dst. The slots of NULLs hold anything, and the caller
	// sets dst's NULLs. It returns false to leave the rows to Row.
	Vector func(dst *vector.Vector, args []*vector.Vector) bool
	// Append, if set, tries to add the string that Row would give for short arguments to dst, and so spares allocating
	// it.
	Append appendFunc
	// Grain, if set, says that the result is the same for all of each such stretch of a DATETIME argument, such as a
	// day.
	Grain int64
	// Trend, if set, returns 1 if the result never falls as argument i rises, -1 if it never rises, and else 0.
	// The other arguments are constants. Between two values that give results, none may give NULL or an error.
	Trend func(args []*Expr, i int) int
	// Daily, if set, returns the date of a call's result as a function that has a Trend, where the call itself has
	// none.
	Daily func(args []*Expr) *Expr
}

func rising(_ []*Expr, i int) int {
	if i == 0 {
		return 1
	}
	return 0
}

// NewCall returns fn of args, which have the types that fn was made for.
func NewCall(fn *Function, t types.Type, args ...*Expr) *Expr {
	return &Expr{Op: Call, Fn: fn, Type: t, Args: args, Origin: strongest(args)}
}

func (e *Expr) rowFunc() RowFunc {
	if e.Fn.Prepare != nil {
		return e.Fn.Prepare(e.Args)
	}
	return e.Fn.Row
}

// Env is what expressions see of one run of a statement.
type Env struct {
	Ctx    *sql.Context
	Params []types.Value
	Strict bool // division by zero is an error, as it is in a strict INSERT or UPDATE
	Scope  Scope
	Random *Random
	// MaxGrowth is how many bytes a function may add to its arguments in one batch; 0 for no limit.
	MaxGrowth int64

	// Session is held while a function uses Ctx, which is not safe for several workers.
	Session *sync.Mutex
}

// Scope gives expressions the results of subqueries, and the arguments of the subquery that they are in.
type Scope interface {
	Outer(id ID) types.Value
	// Known reports whether q, which has no arguments, may be run ahead of the rows that need it.
	Known(q Query) bool
	// Subquery returns q's one row.
	Subquery(q Query, args []types.Value) ([]types.Value, error)
}

// builders holds the functions with kernels, by lower-case name. One returns nil to decline its arguments.
var builders = map[string]func(args []*Expr) (*Expr, error){}

// NewFunction returns the built-in function of that name, or nil if Firn has no kernel for it with such arguments.
func NewFunction(name string, args ...*Expr) (*Expr, error) {
	if build := builders[name]; build != nil {
		return build(args)
	}
	return nil, nil
}

// IsFunction reports whether Firn has a kernel of that name.
func IsFunction(name string) bool { return builders[name] != nil }

// define registers a function of between least and most arguments, under one or several names.
func define(least, most int, build func(args []*Expr) (*Expr, error), names ...string) {
	for _, name := range names {
		builders[name] = func(args []*Expr) (*Expr, error) {
			if len(args) < least || len(args) > most {
				return nil, nil
			}
			return build(args)
		}
	}
}

// total adapts a function that cannot fail.
func total(f func(args []types.Value) types.Value) RowFunc {
	return func(_ *Env, args []types.Value) (types.Value, error) { return f(args), nil }
}

// intFunction returns a function from one narrow Exact value to another.
func intFunction(name string, f func(int64) int64) *Function {
	return &Function{
		Name: name,
		Row:  total(func(a []types.Value) types.Value { return types.IntValue(f(a[0].Int())) }),
		Vector: func(dst *vector.Vector, args []*vector.Vector) bool {
			src := args[0].Ints
			dst.Reset(vector.Ints, len(src))
			for i, n := range src {
				dst.Ints[i] = f(n)
			}
			return true
		},
	}
}
