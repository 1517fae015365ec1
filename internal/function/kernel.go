package function

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// This file has the short ways to make a kernel. One that needs more fills in an expr.Function itself.

// scalar returns a call of f, which cannot fail and sees no NULLs: any NULL argument gives NULL.
func scalar(name string, t types.Type, f func(v []types.Value) types.Value, args ...*expr.Expr) *expr.Expr {
	return expr.NewCall(&expr.Function{Name: name, Row: expr.Infallible(f)}, t, args...)
}

// exact is scalar for a result that is held in an int64, and is NULL unless it is ok.
func exact(name string, t types.Type, f func(v []types.Value) (n int64, ok bool), args ...*expr.Expr) *expr.Expr {
	return scalar(name, t, func(v []types.Value) types.Value {
		if n, ok := f(v); ok {
			return types.IntValue(n)
		}
		return types.Value{}
	}, args...)
}

// stringIf returns s if it is ok, and else NULL.
func stringIf(s string, ok bool) types.Value {
	if !ok {
		return types.Value{}
	}
	return types.StringValue(s)
}

// trendFunc is an expr.Function's Trend.
type trendFunc = func(args []*expr.Expr, i int) int

// rising is the Trend of a function that never falls as its first argument rises.
func rising(_ []*expr.Expr, i int) int {
	if i == 0 {
		return 1
	}
	return 0
}

// firstArgument is the kernel of a function that is only the conversion in its signature.
func firstArgument(c *call) (*expr.Expr, error) { return c.args[0], nil }

// unary builds a function of one argument from a constructor that others use too.
func unary(of func(*expr.Expr) *expr.Expr) builder {
	return func(c *call) (*expr.Expr, error) { return of(c.args[0]), nil }
}

// lossyFunc computes a function that may return an expr.Warning.
type lossyFunc func(v []types.Value) (types.Value, error)

// lossy is scalar for such a function.
func lossy(name string, t types.Type, f lossyFunc, args ...*expr.Expr) *expr.Expr {
	return lossyInEnv(name, t, func(_ *expr.Env, v []types.Value) (types.Value, error) { return f(v) }, args...)
}

func lossyInEnv(name string, t types.Type, row expr.RowFunc, args ...*expr.Expr) *expr.Expr {
	return expr.NewCall(&expr.Function{Name: name, Warns: true, Row: row}, t, args...)
}

// ofArgument returns a kernel of one argument as that of a function whose other arguments are constants.
func ofArgument(i int, kernel expr.VectorFunc) expr.VectorFunc {
	return func(dst *vector.Vector, args []*vector.Vector) bool { return kernel(dst, args[i:]) }
}
