package foreign

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Function returns a call of a user's scalar function. collation is that of the connection.
//
// The function is taken to give one result for the same arguments throughout a statement, unless it is a
// sql.NonDeterministicExpression that says otherwise: then it is computed for each row.
func Function(ctx *sql.Context, f sql.Function, collation *types.Collation, args []*expr.Expr) (*expr.Expr, error) {
	if f == nil {
		return nil, errors.New("a function is nil")
	}
	u := &function{source: f, name: f.FunctionName(), args: slices.Clone(args)}
	for i, arg := range u.args {
		if arg.Type.IsLabelled() {
			arg = expr.AsString(arg)
		}
		u.args[i] = expr.Fold(arg, nil)
	}
	volatility, err := u.describe(ctx, collation)
	if err != nil {
		return nil, err
	}
	return expr.NewCall(&expr.Function{
		Name: u.name, Volatility: volatility, SeesNulls: true, Fails: true, External: true,
		Prepare: func([]*expr.Expr) expr.RowFunc { return (&call{function: u}).eval },
	}, u.result, u.args...), nil
}

// function is a user's function, bound to its arguments.
type function struct {
	source sql.Function
	name   string
	args   []*expr.Expr
	result types.Type
}

// describe sets the type of the result, and refuses what is no scalar function.
func (f *function) describe(ctx *sql.Context, collation *types.Collation) (_ expr.Volatility, err error) {
	defer Blame("function", f.name, &err)
	sample, err := f.instantiate(ctx)
	if err != nil {
		return 0, err
	}
	if has(sample, isNotScalar) {
		return 0, sqlerr.ErrNotSupported.New("A user's aggregate, window or set-returning function is not supported")
	}
	declared, err := types.FromSQL(sample.Type(ctx))
	if err != nil {
		return 0, err
	}
	f.result = f.widened(declared, collation)
	if has(sample, isNonDeterministic) {
		return expr.Volatile, nil
	}
	return expr.Stable, nil
}

// has reports whether match holds for e or a part of it. A constructor may return a tree of other functions.
func has(e sql.Expression, match func(sql.Expression) bool) bool {
	return e != nil &&
		(match(e) || slices.ContainsFunc(e.Children(), func(child sql.Expression) bool { return has(child, match) }))
}

func isNotScalar(e sql.Expression) bool {
	_, isAggregate := e.(sql.WindowAdaptableExpression)
	rows, mayReturnRows := e.(sql.RowIterExpression)
	return isAggregate || mayReturnRows && rows.ReturnsRowIter()
}

func isNonDeterministic(e sql.Expression) bool {
	n, ok := e.(sql.NonDeterministicExpression)
	return ok && n.IsNonDeterministic()
}

// widened returns the type of the result. Functions declare theirs loosely, as go-mysql-server never checks it.
// Text that has only that package's default collation takes that of the arguments, or else the connection's.
func (f *function) widened(t types.Type, collation *types.Collation) types.Type {
	switch {
	case t.Kind == types.Int && t != types.Bool, t.Kind == types.Uint:
		t.Bits = 64
	case t.Kind == types.Null:
		return types.TextOf(collation)
	case t.IsString() && t.Collation.ID != sql.Collation_Default:
		return types.TextOf(t.Collation)
	case t.IsString():
		texts := slices.DeleteFunc(slices.Clone(f.args), func(arg *expr.Expr) bool {
			return !arg.Type.IsString() || arg.Type.Collation == types.Binary
		})
		if common, err := expr.CommonCollation(f.name, texts...); err == nil && len(texts) > 0 {
			collation = common
		}
		return types.TextOf(collation)
	}
	return t
}

// instantiate makes the function over a row that holds its arguments. Constants are literals, which some require.
func (f *function) instantiate(ctx *sql.Context) (sql.Expression, error) {
	children := make([]sql.Expression, len(f.args))
	for i, arg := range f.args {
		if arg.Op != expr.Const {
			children[i] = expression.NewGetField(i, arg.Type.SQL(), fmt.Sprintf("argument %d", i+1), true)
			continue
		}
		boxed, err := types.ToGo(arg.Type, arg.Value)
		if err != nil {
			return nil, err
		}
		children[i] = expression.NewLiteral(boxed, arg.Type.SQL())
	}
	instance, err := f.source.NewInstance(ctx, children)
	switch {
	case sql.ErrInvalidArgumentNumber.Is(err):
		return nil, sqlerr.ErrWrongArgumentCount.New("Incorrect parameter count: %w", err)
	case instance == nil && err == nil:
		return nil, errors.New("its constructor returned nil")
	}
	return instance, err
}

// call is one worker's use of a function. Each has an instance of its own, since those may keep state.
type call struct {
	*function
	instance sql.Expression
	rows     int64
}

func (c *call) eval(env *expr.Env, args []types.Value) (_ types.Value, err error) {
	defer Blame("function", c.name, &err)
	row := make(sql.Row, len(args))
	for i, v := range args {
		row[i], err = types.ToGo(c.args[i].Type, v)
		if err != nil {
			return types.Value{}, err
		}
	}
	env.Session.Lock()
	defer env.Session.Unlock()
	if c.instance == nil {
		instance, err := c.instantiate(env.Ctx)
		if err != nil {
			return types.Value{}, err
		}
		c.instance = instance
	}
	result, err := c.instance.Eval(env.Ctx, row)
	if err != nil {
		return types.Value{}, err
	}
	c.rows++
	v, err := types.Unbox(env.Ctx, c.result, result, c.name+"()", c.rows)
	if err != nil {
		return types.Value{}, err
	}
	return v, expr.CheckSize(c.name, float64(len(v.Str())))
}
