package function

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Borrow returns a call of f, which is go-mysql-server's implementation of e: Bind passes the one in the table, and
// the compiler of statements those that need a database's named locks. It is computed for the rows that reach it, and
// counts as Stable at best, because it may read the session. literals is the collation of the connection.
func (e Entry) Borrow(
	ctx *sql.Context, literals *types.Collation, f sql.Function, given ...*expr.Expr,
) (*expr.Expr, error) {
	if err := e.CheckCount(len(given)); err != nil {
		return nil, err
	}
	args := e.borrowedArguments(given)
	sample, err := instantiate(ctx, f, args)
	if err != nil {
		return nil, err
	}
	declared, err := types.FromSQL(sample.Type(ctx))
	if err != nil {
		return nil, err
	}
	t := borrowedType(e.Name, declared, literals, args)
	fn := &expr.Function{Name: e.Name, Volatility: expr.Stable, SeesNulls: true, Fails: true, External: true}
	if e.volatile {
		fn.Volatility = expr.Volatile
	}
	fn.Prepare = func([]*expr.Expr) expr.RowFunc {
		return (&borrowedCall{name: e.Name, source: f, args: args, t: t}).eval
	}
	return expr.NewCall(fn, t, args...), nil
}

// borrowedArguments converts arguments by the signature. go-mysql-server would do so by other rules than MySQL's: a
// date to its Unix time, and an ENUM to its number.
func (e Entry) borrowedArguments(given []*expr.Expr) []*expr.Expr {
	c := call{name: e.Name, signature: e.Signature, given: given}
	args := make([]*expr.Expr, len(given))
	for i, arg := range given {
		param := e.Param(i)
		if arg.Type.Kind != types.Null || param == Bytes || param == BytesOrNumber {
			arg = c.converted(i)
		}
		if arg.Type.IsLabelled() {
			arg = expr.AsString(arg)
		}
		args[i] = expr.Fold(arg, nil)
	}
	return args
}

// borrowedType mends the loose types that go-mysql-server declares.
func borrowedType(name string, t types.Type, c *types.Collation, args []*expr.Expr) types.Type {
	switch {
	case t.Kind == types.Int && t != types.Bool || t.Kind == types.Uint:
		t.Bits = 64
	case t.Kind == types.Null:
		t = types.TextOf(c)
	case t.IsString() && t.Collation != types.Binary:
		texts := slices.DeleteFunc(slices.Clone(args), func(e *expr.Expr) bool {
			return !e.Type.IsString() || e.Type.Collation == types.Binary
		})
		if common, err := expr.CommonCollation(name, texts...); err == nil && len(texts) > 0 {
			c = common
		}
		t = types.TextOf(c)
	}
	return t
}

// instantiate makes the function over a row that holds its arguments. Some functions need constants to be literals.
func instantiate(ctx *sql.Context, f sql.Function, args []*expr.Expr) (sql.Expression, error) {
	children := make([]sql.Expression, len(args))
	for i, arg := range args {
		children[i] = expression.NewGetField(i, arg.Type.SQL(), "argument", true)
		if arg.Op == expr.Const {
			boxed, err := box(arg, arg.Value)
			if err != nil {
				return nil, err
			}
			children[i] = expression.NewLiteral(boxed, arg.Type.SQL())
		}
	}
	return f.NewInstance(ctx, children)
}

func box(arg *expr.Expr, v types.Value) (any, error) {
	if !v.IsNull() && arg.IsTruth() && arg.Origin == expr.Literal {
		return v.Int() != 0, nil // some functions tell TRUE from 1
	}
	return types.ToGo(arg.Type, v)
}

// borrowedCall is one worker's instance of a function: they keep state.
type borrowedCall struct {
	name     string
	source   sql.Function
	args     []*expr.Expr
	t        types.Type
	instance sql.Expression
}

func (c *borrowedCall) eval(env *expr.Env, values []types.Value) (_ types.Value, err error) {
	row := make(sql.Row, len(values))
	for i, v := range values {
		row[i], err = box(c.args[i], v)
		if err != nil {
			return types.Value{}, err
		}
	}
	env.Session.Lock()
	defer env.Session.Unlock()
	defer func() {
		if r := recover(); r != nil {
			err = sqlerr.ErrWrongArguments.New("Incorrect arguments to %s: %s", c.name, fmt.Sprint(r))
		}
	}()
	if c.instance == nil {
		c.instance, err = instantiate(env.Ctx, c.source, c.args)
		if err != nil {
			return types.Value{}, err
		}
	}
	result, err := c.instance.Eval(env.Ctx, row)
	if err != nil {
		return types.Value{}, err
	}
	if b, ok := result.(bool); ok && c.t.IsNumber() {
		return types.Cast(types.BoolValue(b), types.Bool, c.t), nil
	}
	v, err := types.FromGo(c.t, result)
	return v, cmp.Or(err, expr.CheckSize(c.name, float64(len(v.Str()))))
}
