package expr

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Maker makes one of go-mysql-server's functions.
type Maker func(*sql.Context, []sql.Expression) (sql.Expression, error)

var volatileFunctions = []string{
	"uuid", "uuid_short", "random_bytes", "sleep",
	"get_lock", "release_lock", "release_all_locks", "is_free_lock", "is_used_lock",
}

// foreignArguments says what some functions take: s for a string, n for a count, b for bits and d for a double. The
// last one repeats. go-mysql-server would convert by other rules than MySQL's, and a date to its Unix time.
var foreignArguments = map[string]string{
	"ascii": "s", "ord": "s", "unhex": "s", "find_in_set": "s", "elt": "ns", "char": "n", "make_set": "bs",
	"export_set": "bsssn", "atan": "d", "atan2": "d", "tan": "d", "cot": "d", "degrees": "d", "radians": "d",
	"log": "d",
}

var conversions = map[byte]func(*Expr) *Expr{'s': AsString, 'n': asCount, 'b': AsBits, 'd': AsDouble}

// NewForeign returns a function that has no kernel: go-mysql-server computes it for the rows that reach it.
// It counts as Stable at best, because it may read the session. c is the collation of literals.
func NewForeign(ctx *sql.Context, name string, c *types.Collation, create Maker, args ...*Expr) (*Expr, error) {
	args = slices.Clone(args)
	for i, arg := range args {
		if kinds := foreignArguments[name]; kinds != "" && arg.Type.Kind != types.Null {
			arg = conversions[kinds[min(i, len(kinds)-1)]](arg)
		} else if arg.Type.IsLabelled() {
			arg = AsString(arg)
		}
		args[i] = Fold(arg, nil)
	}
	sample, err := instantiate(ctx, create, args)
	if sql.ErrInvalidArgumentNumber.Is(err) {
		return nil, sqlerr.ErrWrongArgumentCount.New("Incorrect parameter count in the call to native function '%s'",
			name)
	}
	if err != nil {
		return nil, err
	}
	t, err := types.FromSQL(sample.Type(ctx))
	if err != nil {
		return nil, err
	}
	t = foreignType(name, t, c, args)
	fn := &Function{Name: name, Volatility: Stable, SeesNulls: true, Fails: true, Foreign: true}
	if slices.Contains(volatileFunctions, name) || name == "last_insert_id" && len(args) > 0 {
		fn.Volatility = Volatile
	}
	fn.Prepare = func([]*Expr) RowFunc {
		call := foreignCall{name: name, create: create, args: args, t: t}
		return call.eval
	}
	e := NewCall(fn, t, args...)
	if strings.HasPrefix(name, "json_") {
		e.Origin = Literal
	}
	return e, nil
}

// foreignType mends the loose types that go-mysql-server declares.
func foreignType(name string, t types.Type, c *types.Collation, args []*Expr) types.Type {
	switch {
	case t.Kind == types.Int && t != types.Bool || t.Kind == types.Uint:
		t.Bits = 64
	case t.Kind == types.Null:
		t = types.TextOf(c)
	case t.IsString() && t.Collation != types.Binary:
		texts := slices.DeleteFunc(slices.Clone(args), func(e *Expr) bool {
			return !e.Type.IsString() || e.Type.Collation == types.Binary
		})
		if common, err := CommonCollation(name, texts...); err == nil && len(texts) > 0 {
			c = common
		}
		t = types.TextOf(c)
	}
	return t
}

// instantiate makes the function over a row that holds its arguments. Some functions need constants to be literals.
func instantiate(ctx *sql.Context, create Maker, args []*Expr) (sql.Expression, error) {
	children := make([]sql.Expression, len(args))
	for i, arg := range args {
		children[i] = expression.NewGetField(i, arg.Type.SQL(), "argument", true)
		if arg.Op == Const {
			boxed, err := box(arg, arg.Value)
			if err != nil {
				return nil, err
			}
			children[i] = expression.NewLiteral(boxed, arg.Type.SQL())
		}
	}
	return create(ctx, children)
}

func box(arg *Expr, v types.Value) (any, error) {
	if !v.IsNull() && arg.IsTruth() && arg.Origin == Literal {
		return holds(v), nil // JSON functions tell TRUE from 1
	}
	return types.ToGo(arg.Type, v)
}

// foreignCall is one worker's instance of a function: they keep state.
type foreignCall struct {
	name     string
	create   Maker
	args     []*Expr
	t        types.Type
	instance sql.Expression
}

func (c *foreignCall) eval(env *Env, values []types.Value) (_ types.Value, err error) {
	if err := CheckSize(c.name, foreseenSize(c.name, values)); err != nil {
		return types.Value{}, err
	}
	row := make(sql.Row, len(values))
	for i, v := range values {
		if row[i], err = box(c.args[i], v); err != nil {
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
		if c.instance, err = instantiate(env.Ctx, c.create, c.args); err != nil {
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
	return v, cmp.Or(err, CheckSize(c.name, float64(len(v.Str()))))
}

// foreseenSize returns about the size of the result of a function that may make much more than it is given, or else 0.
func foreseenSize(name string, values []types.Value) (bytes float64) {
	size := func(i int) float64 { return float64(len(values[i].Str())) }
	switch {
	case name == "hex":
		return 2 * size(0)
	case name == "uncompress" && size(0) >= 4:
		return float64(binary.LittleEndian.Uint32([]byte(values[0].Str()[:4])))
	case name == "export_set":
		bits := 64.0
		if len(values) > 4 && uint64(values[4].Int()) < 64 {
			bits = float64(values[4].Int())
		}
		bytes = bits * max(size(1), size(2))
		if len(values) > 3 {
			bytes += (bits - 1) * size(3)
		}
	case name == "make_set":
		for i := 1; i < len(values); i++ {
			bytes += size(i) * float64(values[0].Int()>>(i-1)&1)
		}
	}
	return bytes
}
