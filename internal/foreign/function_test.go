package foreign_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	gms "github.com/dolthub/go-mysql-server/sql/types"

	"github.com/firndb/firn/internal/sqlerr"
)

// unary is a user's function of one argument.
type unary struct {
	sql.Expression // the argument
	t              sql.Type
	volatile       bool
	compute        func(*sql.Context, any) (any, error)
}

func (u unary) Type(*sql.Context) sql.Type { return u.t }
func (u unary) IsNonDeterministic() bool   { return u.volatile }

func (u unary) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	arg, err := u.Expression.Eval(ctx, row)
	if err != nil {
		return nil, err
	}
	return u.compute(ctx, arg)
}

func (u unary) named(name string) sql.Function {
	return sql.Function1{Name: name, Fn: func(_ *sql.Context, arg sql.Expression) sql.Expression {
		instance := u
		instance.Expression = arg
		return instance
	}}
}

func TestFunctionsGetTheirArgumentsAsTheyAre(t *testing.T) {
	table := numbers("big", 20_000)
	d := newDatabase(t.Context(), table)
	describe := unary{t: gms.TinyText, compute: func(ctx *sql.Context, arg any) (any, error) {
		defer table.enter()()
		if ctx != d.ctx {
			return nil, errors.New("another context")
		}
		return fmt.Sprintf("%T %v", arg, arg), nil
	}}
	// The built-in ORD has its argument made a string. A user's function of that name does not.
	d.functions = []sql.Function{describe.named("show_it"), describe.named("show_digit")}
	d.expect(t, "SELECT show_it(id), show_digit(digit), show_it(name), show_it(NULL) FROM big WHERE id = 12",
		"int64 12|int8 2|string n12|<nil> <nil>")
	d.expect(t, "SELECT show_it(1.50) = '*APD.decimal 1.50', LENGTH(show_it(REPEAT('x', 1000)))", "1|1007")
	d.expect(t, `WITH c AS (SELECT show_it(name) s FROM big UNION ALL SELECT show_it(id) FROM big)
		SELECT COUNT(DISTINCT s) FROM c`, "40000")
	if table.overlaps.Load() {
		t.Error("two workers ran users' code at once")
	}
}

func TestANonDeterministicFunctionIsComputedForEachRow(t *testing.T) {
	for _, c := range []struct {
		query                   string
		volatile, deterministic int // calls
	}{
		{"SELECT tick(1) FROM big", 5000, 1},
		{"SELECT tick(id), tick(id) FROM big WHERE id < 10", 20, 10},
		{"SELECT wrapped() FROM big", 5000, 1},
		{"WITH c AS (SELECT tick(id) n FROM big WHERE id < 3) SELECT x.n, y.n FROM c x, c y", 3, 3},
	} {
		for volatile, want := range map[bool]int{true: c.volatile, false: c.deterministic} {
			calls := 0
			next := unary{t: gms.Int64, volatile: volatile, compute: func(*sql.Context, any) (any, error) {
				calls++
				return calls, nil
			}}
			next.Expression = expression.NewLiteral(int64(0), gms.Int64)
			d := newDatabase(t.Context(), numbers("big", 5000))
			wrapped := sql.NewFunction0("wrapped", func(*sql.Context) sql.Expression { return expression.NewNot(next) })
			d.functions = []sql.Function{next.named("tick"), wrapped}
			if _, err := d.query(c.query); err != nil || calls != want {
				t.Errorf("%s, volatile %v: %d calls, %v; want %d", c.query, volatile, calls, err, want)
			}
		}
	}
}

func TestAFaultInAFunctionIsAnErrorThatNamesIt(t *testing.T) {
	errBroken := errors.New("broken")
	returning := func(result any, err error) unary {
		return unary{t: gms.Int64, compute: func(*sql.Context, any) (any, error) { return result, err }}
	}
	table := numbers("big", 5000)
	d := newDatabase(t.Context(), table)
	d.functions = []sql.Function{
		unary{t: gms.Int64, compute: func(*sql.Context, any) (any, error) { panic("in Eval") }}.named("panics"),
		sql.NewFunction0("unmade", func(*sql.Context) sql.Expression { panic("in the constructor") }),
		sql.NewFunction0("absent", func(*sql.Context) sql.Expression { return nil }),
		sql.Function1{Name: "total", Fn: func(_ *sql.Context, e sql.Expression) sql.Expression {
			return aggregation.NewSum(e)
		}},
		returning(nil, errBroken).named("fails"),
		returning("five", nil).named("mistyped"),
	}
	for _, c := range []struct {
		name, args, fault string
		code              sqlerr.Code
	}{
		{"panics", "id", "panicked: in Eval", sqlerr.ErrUnknown},
		{"panics", "1", "panicked: in Eval", sqlerr.ErrUnknown},
		{"unmade", "", "panicked: in the constructor", sqlerr.ErrUnknown},
		{"absent", "", "returned nil", sqlerr.ErrUnknown},
		{"fails", "id", "broken", sqlerr.ErrUnknown},
		{"fails", "1, 2", "parameter count", sqlerr.ErrWrongArgumentCount},
		{"mistyped", "id", "a Go string is no BIGINT", sqlerr.ErrWrongValueForColumn},
		{"total", "id", "aggregate", sqlerr.ErrNotSupported},
	} {
		query := fmt.Sprintf("SELECT %s(%s) FROM big", c.name, c.args)
		err := d.failure(t, query, "function '"+c.name+"'", c.fault)
		if !c.code.Is(err) || c.fault == "broken" && !errors.Is(err, errBroken) || table.open != 0 {
			t.Errorf("%s: %v, with %d iterators open; want error %d", query, err, table.open, c.code)
		}
	}
	d.expect(t, "SELECT COUNT(IF(id < 0, panics(id), NULL)) FROM big", "0")
}
