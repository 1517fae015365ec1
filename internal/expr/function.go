package expr

import (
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

// VectorFunc is a Function's Vector.
type VectorFunc func(dst *vector.Vector, args []*vector.Vector) bool

// AppendFunc is a Function's Append.
type AppendFunc func(dst []byte, args []types.Value) ([]byte, bool)

// Function is a scalar function, made for the types of its arguments.
type Function struct {
	Name       string // two functions of one name and the same types do the same
	Infix      bool
	Volatility Volatility
	SeesNulls  bool // otherwise a NULL argument gives NULL, and Row is not called
	Fails      bool // it raises an error for some arguments
	Warns      bool // it returns a Warning for some arguments, which in a strict write is an error
	External   bool // go-mysql-server's or a user's code computes it: it needs an Env, and its cost is unknown
	Serial     bool // its results depend on the order of the rows, so one worker must see them all
	Stateful   bool // it uses a variable that the statement changes, so each row must be finished before the next
	Searches   bool // it is a MATCH: see NewSearch

	// Row computes one row. It defines the function: what follows are optional short cuts to the same results.
	Row RowFunc
	// Prepare, if set, is used in place of Row: it makes a RowFunc for one worker, which may keep state,
	// and may rely on the arguments that are constants.
	Prepare func(args []*Expr) RowFunc
	// Vector, if set, tries to compute all rows at once into dst. The slots of NULLs hold anything, and the caller
	// sets dst's NULLs. It returns false to leave the rows to Row.
	Vector VectorFunc
	// Append, if set, tries to add the string that Row would give for short arguments to dst,
	// which saves an allocation for each row.
	Append AppendFunc
	// Period, if set, is a number of microseconds, such as a day's. The result is the same for all values of a
	// DATETIME argument that lie in one period.
	Period int64
	// Trend, if set, returns 1 if the result never falls as argument i rises, -1 if it never rises, and else 0.
	// The other arguments are constants. Between two values that give results, none may give NULL or an error.
	Trend func(args []*Expr, i int) int
	// Daily, if set, returns the date of a call's result as an expression that has a Trend. It lets a call that is not
	// monotonic, such as a DATETIME plus a month, prune by whole days.
	Daily func(args []*Expr) *Expr
}

// NewCall returns fn of args, which have the types that fn was made for.
func NewCall(fn *Function, t types.Type, args ...*Expr) *Expr {
	return &Expr{Op: Call, Fn: fn, Type: t, Args: args, Origin: StrongestOrigin(args)}
}

func (e *Expr) rowFunc() RowFunc {
	if e.Fn.Prepare != nil {
		return e.Fn.Prepare(e.Args)
	}
	return e.Fn.Row
}

// Infallible makes a RowFunc of a function that needs no Env and cannot fail.
func Infallible(f func(args []types.Value) types.Value) RowFunc {
	return func(_ *Env, args []types.Value) (types.Value, error) { return f(args), nil }
}

// IntFunction returns a function from one Exact value of 64 bits to another.
func IntFunction(name string, f func(int64) int64) *Function {
	return &Function{
		Name: name,
		Row:  Infallible(func(a []types.Value) types.Value { return types.IntValue(f(a[0].Int())) }),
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

// RowByRowName names the call that computes expressions with variables that change, a row at a time.
const RowByRowName = "row_by_row"
