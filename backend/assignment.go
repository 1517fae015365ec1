package backend

import (
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// A user variable is mostly a parameter of the program. One that the statement sets with := is read anew for each row,
// as a type that holds all its values. That type is known only once the statement is bound, so it is bound again.

// settle calls bind until the types of the variables that change are final.
func (b *binder) settle(bind func() error) error {
	const maxRounds = 3
	for round := 1; ; round++ {
		b.widened, b.views = false, 0
		if err := bind(); err != nil || !b.widened || round > maxRounds {
			return err
		}
		for name, t := range b.changing {
			if round == maxRounds && t.Kind == types.Decimal { // it gains digits with each row
				b.changing[name] = types.Double
			}
		}
	}
}

// assignment binds @name := value.
func (b *binder) assignment(name string, value *expr.Expr) (*expr.Expr, error) {
	value = expr.Retype(value, value.Type.Shown())
	was, known := b.changing[name]
	if !known {
		was = b.x.user[name].Type
	}
	t, err := expr.CommonType("case", expr.NewParam(0, was),
		expr.NewColumn(0, name, forUserVariable(types.Typed{Type: value.Type}).Type))
	if t.Kind == types.Decimal {
		t.Precision = types.MaxPrecision
	} else if t.IsString() {
		t = types.TextOf(t.Collation)
	}
	if b.changing == nil {
		b.changing = map[string]types.Type{}
	}
	b.changing[name] = t
	b.widened = b.widened || !known || t != was
	b.program.eager, b.program.once = true, true
	return statefulCall(":=", value.Type, func(s *session, args []types.Value) (types.Value, error) {
		v := args[0].As(value.Type)
		return args[0], s.setVariable(dialect.Variable{Scope: dialect.User, Name: name}, &v)
	}, value), err
}

func changingVariable(name string, t types.Type) *expr.Expr {
	e := statefulCall("@"+name, t, func(s *session, _ []types.Value) (types.Value, error) {
		v := s.user[name]
		return types.Cast(v.Value, v.Type, t), nil
	})
	e.Origin = expr.Implicit
	return e
}

func statefulCall(
	name string, t types.Type, f func(*session, []types.Value) (types.Value, error), args ...*expr.Expr,
) *expr.Expr {
	return expr.NewCall(&expr.Function{
		Name: name, Volatility: expr.Volatile, SeesNulls: true, Serial: true, Stateful: true,
		Row: func(env *expr.Env, values []types.Value) (types.Value, error) {
			return f(env.Ctx.Session.(*stockSession).session, values)
		},
	}, t, args...)
}
