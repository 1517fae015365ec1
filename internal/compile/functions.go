package compile

import (
	"errors"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/foreign"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// lacking matches the functions of MySQL's that Firn has not.
var lacking = regexp.MustCompile(`^(st_|mbr|gtid_|json_schema_|json_storage_|statement_digest)|` +
	`^(benchmark|current_role|extractvalue|format_bytes|format_pico_time|icu_version|updatexml|weight_string)$`)

var stockFunctions = function.NewRegistry()

// IsBuiltIn reports whether a lower-case name is that of a function of Firn's or of go-mysql-server's.
func IsBuiltIn(name string) bool {
	_, isStock := stockFunctions[name]
	return isStock || expr.IsFunction(name) || slices.Contains(lockFunctions, name)
}

var lockFunctions = []string{"get_lock", "is_free_lock", "is_used_lock", "release_all_locks", "release_lock"}

// Function implements bind.Catalog.
func (b *binder) Function(name string) (sql.Function, bool) {
	if slices.Contains(lockFunctions, name) {
		b.program.usesSession = true
		b.program.singleUse = true
		all := function.GetLockingFuncs(b.c.Ctx, b.c.Session.Instance.NamedLocks)
		return all[slices.IndexFunc(all, func(f sql.Function) bool { return f.FunctionName() == name })], true
	}
	switch name {
	case "last_insert_uuid", // not MySQL's
		"json_schema_valid", "json_schema_validation_report", "json_storage_free", "json_storage_size": // stubs
		return nil, false
	case "row_count", "found_rows", "last_insert_id":
		b.program.usesSession = true
	}
	f, ok := stockFunctions[name]
	return f, ok
}

// call binds the functions that need the session or the catalog. It returns nil for any other.
func (b *binder) call(database, name string, args []*expr.Expr) (*expr.Expr, error) {
	collation := b.c.Settings.Collation
	switch {
	case database != "":
	case name == "version" && len(args) == 0:
		return expr.NewConst(types.StringValue(session.Version), types.VarcharOf(len(session.Version), collation)), nil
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
		return expr.NewConst(types.StringValue("root@localhost"), types.VarcharOf(288, types.Default)), nil
	}
	if _, builtIn := b.Function(name); database == "" && (builtIn || expr.IsFunction(name)) {
		return nil, nil
	}
	if b.in != nil && b.in.OnlyBuiltIns != 0 {
		return nil, b.in.OnlyBuiltIns.New(
			"An expression in a table's definition contains a disallowed function: `%s` is not built in.", name)
	}
	if f := b.c.Settings.Extensions.Function(b.c.Ctx, name); f != nil && database == "" && !IsBuiltIn(name) {
		return foreign.Function(b.c.Ctx, f, collation, args)
	}
	e, err := b.c.run.runner.Dispatcher.StoredFunction(b.c, dialect.Name{Database: database, Name: name}, args)
	if sqlerr.ErrNoSuchRoutine.Is(err) && database == "" && lacking.MatchString(name) {
		return nil, sqlerr.Unsupported("the function %s", strings.ToUpper(name))
	}
	b.program.usesSession = true
	return e, err
}

// SessionFunc computes a function for one row, in a run of its own.
type SessionFunc func(*Run, []types.Value) (types.Value, error)

// SessionCall returns a call of f, which is run for each row in turn while the statement still has the session.
func SessionCall(name string, t types.Type, f SessionFunc, args ...*expr.Expr) *expr.Expr {
	return expr.NewCall(&expr.Function{
		Name:       name,
		Volatility: expr.Volatile,
		SeesNulls:  true,
		Fails:      true,
		Serial:     true,
		Row: func(env *expr.Env, values []types.Value) (types.Value, error) {
			r := runnerOf(env.Ctx).NewRun(env.Ctx.Context)
			defer r.Close()
			r.Ctx.SetQueryTime(env.Ctx.QueryTime())
			return f(r, values)
		},
	}, t, args...)
}

func (b *binder) sessionCall(name string, t types.Type, f SessionFunc, args ...*expr.Expr) *expr.Expr {
	b.program.usesSession = true
	return SessionCall(name, t, f, args...)
}

func setInsertID(r *Run, args []types.Value) (types.Value, error) {
	r.Session.InsertIDSet = true
	r.Session.Info.LastInsertId.Store(int64(args[0].Uint()))
	return args[0], nil
}

// getLock is GET_LOCK. go-mysql-server's wait heeds no context, so this tries again and again.
func getLock(r *Run, args []types.Value) (types.Value, error) {
	const pause = time.Millisecond
	if args[0].IsNull() || args[1].IsNull() {
		return types.Value{}, nil
	}
	start, seconds := time.Now(), args[1].Float()
	for {
		acquired, err := r.Session.Instance.NamedLocks.TryLock(r.Ctx, args[0].Str())
		if acquired || err != nil {
			return types.IntValue(1), err
		}
		timedOut := seconds >= 0 && time.Since(start).Seconds() >= seconds
		if timedOut || r.Ctx.Err() != nil {
			return types.IntValue(0), r.Ctx.Err()
		}
		time.Sleep(pause)
	}
}

// loadFile is LOAD_FILE.
func loadFile(r *Run, args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return types.Value{}, nil
	}
	f, size, err := r.Session.OpenFile(args[0].Str())
	if errors.Is(err, fs.ErrNotExist) {
		return types.Value{}, nil
	}
	if err != nil {
		return types.Value{}, err
	}
	defer f.Close() //nolint:errcheck // it was only read
	if err := expr.CheckSize("load_file", float64(size)); err != nil {
		return types.Value{}, err
	}
	data, err := io.ReadAll(io.LimitReader(f, size))
	return types.StringValue(string(data)), err
}
