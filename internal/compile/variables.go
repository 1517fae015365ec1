package compile

import (
	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/types"
)

// A variable is mostly a parameter of the program. A user variable that the statement sets with := is read anew for
// each row, as a type that holds all its values. That type is known only once the statement is bound, so it is bound
// again.

// untilTypesSettle calls bind until the types of the variables that change are final.
func (b *binder) untilTypesSettle(bind func() error) error {
	const maxRounds = 3
	for round := 1; ; round++ {
		b.widened = false
		b.views = 0
		if err := bind(); err != nil || !b.widened || round > maxRounds {
			return err
		}
		for name, t := range b.assigned {
			if round == maxRounds && t.Kind == types.Decimal { // it gains digits with each row
				b.assigned[name] = types.Double
			}
		}
	}
}

// sessionVariable binds @name or @@name.
func (b *binder) sessionVariable(v dialect.Variable) (*expr.Expr, error) {
	if t, ok := b.assigned[v.Name]; ok && v.Scope == dialect.User {
		return changingVariable(v.Name, t), nil
	}
	current, err := b.c.Session.Variable(v)
	if err != nil {
		return nil, err
	}
	return b.slot(bind.Slot{Kind: bind.InSession, Type: current.Type, Variable: v}), nil
}

// assignment binds @name := value.
func (b *binder) assignment(name string, value *expr.Expr) (*expr.Expr, error) {
	value = expr.Retype(value, value.Type.Shown())
	was, known := b.assigned[name]
	if !known {
		was = b.c.Session.UserVariable(name).Type
	}
	t, err := expr.CommonType("case", expr.NewParam(0, was),
		expr.NewColumn(0, name, session.UserVariableType(value.Type)))
	if t.Kind == types.Decimal {
		t.Precision = types.MaxPrecision
	} else if t.IsString() {
		t = types.TextOf(t.Collation)
	}
	if b.assigned == nil {
		b.assigned = map[string]types.Type{}
	}
	b.assigned[name] = t
	b.widened = b.widened || !known || t != was
	b.program.usesSession = true
	b.program.singleUse = true
	return statefulCall(":=", value.Type, func(s *session.Session, args []types.Value) types.Value {
		s.SetUserVariable(name, args[0].As(value.Type))
		return args[0]
	}, value), err
}

func changingVariable(name string, t types.Type) *expr.Expr {
	e := statefulCall("@"+name, t, func(s *session.Session, _ []types.Value) types.Value {
		v := s.UserVariable(name)
		return types.Cast(v.Value, v.Type, t)
	})
	e.Origin = expr.Implicit
	return e
}

func statefulCall(
	name string, t types.Type, f func(*session.Session, []types.Value) types.Value, args ...*expr.Expr,
) *expr.Expr {
	return expr.NewCall(&expr.Function{
		Name:       name,
		Volatility: expr.Volatile,
		SeesNulls:  true,
		Serial:     true,
		Stateful:   true,
		Row: func(env *expr.Env, values []types.Value) (types.Value, error) {
			return f(runnerOf(env.Ctx).Session, values), nil
		},
	}, t, args...)
}
