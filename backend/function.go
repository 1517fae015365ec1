package backend

import (
	"regexp"
	"strings"
	"time"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// lacking matches the functions of MySQL's that Firn has not.
var lacking = regexp.MustCompile(`^(st_|mbr|gtid_|json_schema_|json_storage_|statement_digest)|` +
	`^(benchmark|current_role|extractvalue|format_bytes|format_pico_time|icu_version|updatexml|weight_string)$`)

// call binds the functions that need the session or the catalog. It returns nil for any other.
func (b *binder) call(database, name string, args []*expr.Expr) (*expr.Expr, error) {
	switch {
	case database != "":
	case name == "version" && len(args) == 0:
		return expr.NewConst(types.StringValue(version), types.VarcharOf(len(version), b.x.settings.collation)), nil
	case name == "last_insert_id" && len(args) == 1:
		return b.sessionCall(name, types.BigUint, setInsertID, expr.NewCast(args[0], types.BigUint)), nil
	case name == "get_lock" && len(args) == 2:
		return b.sessionCall(name, types.BigInt, getLock, expr.AsString(args[0]),
			expr.NewCast(args[1], types.Double)), nil
	case name == "load_file" && len(args) == 1:
		return b.sessionCall(name, types.LongBlob, loadFile, expr.AsString(args[0])), nil
	case name == "validate_password_strength" && len(args) == 1: // as in a MySQL without that component
		return expr.NewCase(expr.NewIsNull(args[0]), expr.Null, expr.NewInt(0))
	case (name == "session_user" || name == "system_user") && len(args) == 0:
		return expr.NewConst(str("root@localhost"), types.VarcharOf(288, types.Default)), nil
	}
	if _, builtIn := b.Function(name); database == "" && (builtIn || expr.IsFunction(name)) {
		return nil, nil
	}
	if b.scope != nil && b.scope.noRoutines != 0 {
		return nil, b.scope.noRoutines.New(
			"An expression in a table's definition contains a disallowed function: `%s` is not built in.", name)
	}
	r, err := b.x.findRoutine(functionKind, dialect.Name{Database: database, Name: name})
	if sqlerr.ErrNoSuchRoutine.Is(err) && database == "" && lacking.MatchString(name) {
		return nil, unsupported("the function %s", strings.ToUpper(name))
	}
	if err != nil {
		return nil, err
	}
	if len(args) != len(r.params) {
		return nil, r.wrongCount(len(args))
	}
	from := expr.Types(args)
	return b.sessionCall(r.database+"."+r.name, r.returns,
		func(x *execution, values []types.Value) (types.Value, error) {
			return r.evaluate(x, values, from)
		}, args...), nil
}

// sessionCall returns a call of f, which is run for each row in turn while the statement still has the session.
func (b *binder) sessionCall(
	name string, t types.Type, f func(*execution, []types.Value) (types.Value, error), args ...*expr.Expr,
) *expr.Expr {
	b.program.eager = true
	return expr.NewCall(&expr.Function{
		Name: name, Volatility: expr.Volatile, SeesNulls: true, Fails: true, Serial: true,
		Row: func(env *expr.Env, values []types.Value) (types.Value, error) {
			x := env.Ctx.Session.(*stockSession).session.newExecution(env.Ctx.Context)
			x.ctx.SetQueryTime(env.Ctx.QueryTime())
			return f(x, values)
		},
	}, t, args...)
}

func setInsertID(x *execution, args []types.Value) (types.Value, error) {
	x.insertIDSet = true
	x.stock.info.LastInsertId.Store(int64(args[0].Uint()))
	return args[0], nil
}

// getLock is GET_LOCK. go-mysql-server's wait heeds no context, so this tries again and again.
func getLock(x *execution, args []types.Value) (types.Value, error) {
	const pause = time.Millisecond
	if args[0].IsNull() || args[1].IsNull() {
		return null, nil
	}
	for start, seconds := time.Now(), args[1].Float(); ; time.Sleep(pause) {
		switch acquired, err := x.engine.locks.TryLock(x.ctx, args[0].Str()); {
		case acquired || err != nil:
			return types.IntValue(1), err
		case x.ctx.Err() != nil || seconds >= 0 && time.Since(start).Seconds() >= seconds:
			return types.IntValue(0), x.ctx.Err()
		}
	}
}

// evaluate runs a stored function.
func (r *routine) evaluate(x *execution, args []types.Value, from []types.Type) (_ types.Value, err error) {
	f := &frame{locals: make([]types.Value, r.locals)}
	for i, p := range r.params {
		if f.locals[i], err = x.convert(args[i].As(from[i]), p.typ, p.variable.Name, 1, r.mode.strict); err != nil {
			return types.Value{}, err
		}
	}
	if err := r.run(x, f); err != nil {
		return types.Value{}, err
	}
	if f.returned == nil {
		return types.Value{}, sqlerr.ErrSPEndedWithoutReturn.New("FUNCTION %s ended without RETURN", r.name)
	}
	return x.convert(*f.returned, r.returns, r.name, 1, r.mode.strict)
}
