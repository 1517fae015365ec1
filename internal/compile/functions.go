package compile

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/expression/function"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/foreign"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// sessionFunction binds the built-in functions that the table in package function leaves to the session.
func (b *binder) sessionFunction(f function.Entry, args []*expr.Expr) (*expr.Expr, error) {
	collation := b.c.Settings.Collation
	if f.Name == "version" {
		return expr.NewConst(types.StringValue(session.Version), types.VarcharOf(len(session.Version), collation)), nil
	}
	b.program.usesSession = true
	locks := b.c.Session.Instance.NamedLocks
	if strings.HasSuffix(f.Name, "_lock") && f.Name != "get_lock" {
		args = []*expr.Expr{lockName(args[0])}
	}
	switch f.Name {
	case "get_lock":
		timeout := expr.NewCast(args[1], types.Double)
		return SessionCall(f.Name, types.BigInt, getLock, expr.AsString(args[0]), timeout), nil
	case "is_free_lock":
		return b.lockFunction(f, sql.Function1{Fn: gms.NewIsFreeLock(locks)}, args)
	case "is_used_lock":
		return b.lockFunction(f, sql.Function1{Fn: gms.NewIsUsedLock(locks)}, args)
	case "release_lock":
		return SessionCall(f.Name, types.BigInt, releaseLock, expr.AsString(args[0])), nil
	case "release_all_locks":
		return SessionCall(f.Name, types.BigInt, releaseAllLocks), nil
	case "load_file":
		return SessionCall(f.Name, types.LongBlob, loadFile, expr.AsString(args[0])), nil
	case "last_insert_id":
		if len(args) > 0 {
			id := expr.NewCast(expr.AsBits(args[0]), types.BigUint)
			return SessionCall(f.Name, types.BigUint, setInsertID, id), nil
		}
	}
	return f.Bind(b.c.Ctx, collation, args...) // go-mysql-server's function reads the session
}

// lockName returns a text, which may be neither NULL nor empty.
func lockName(e *expr.Expr) *expr.Expr {
	name := expr.AsString(e)
	fn := &expr.Function{Name: "lock_name", Fails: true, SeesNulls: true}
	fn.Row = func(_ *expr.Env, v []types.Value) (types.Value, error) {
		if v[0].Str() == "" {
			return v[0], sqlerr.ErrUserLockWrongName.New("Incorrect user-level lock name ''.")
		}
		return v[0], nil
	}
	return expr.NewCall(fn, name.Type, name)
}

// lockFunction binds one of go-mysql-server's functions on named locks, which holds those of this instance.
func (b *binder) lockFunction(f function.Entry, borrowed sql.Function, args []*expr.Expr) (*expr.Expr, error) {
	b.program.singleUse = true
	return f.Borrow(b.c.Ctx, b.c.Settings.Collation, borrowed, args...)
}

// call binds a function that is not built in: a user's, or else a stored one.
func (b *binder) call(database, name string, args []*expr.Expr) (*expr.Expr, error) {
	if b.in != nil && b.in.OnlyBuiltIns != 0 {
		return nil, b.in.OnlyBuiltIns.New(
			"An expression in a table's definition contains a disallowed function: `%s` is not built in.", name)
	}
	if f := b.c.Settings.Extensions.Function(b.c.Ctx, name); f != nil && database == "" {
		return foreign.Function(b.c.Ctx, f, b.c.Settings.Collation, args)
	}
	e, err := b.c.run.runner.Dispatcher.StoredFunction(b.c, dialect.Name{Database: database, Name: name}, args)
	if sqlerr.ErrNoSuchRoutine.Is(err) && database == "" && isRefused(name) {
		return nil, sqlerr.Unsupported("the function %s", strings.ToUpper(name))
	}
	b.program.usesSession = true
	if e == nil {
		return nil, err
	}
	b.protectTablesFrom(e.Fn)
	if e.Type.Kind == types.Timestamp {
		e = b.stored(e)
	}
	return e, err
}

func (b *binder) hasFunction(name string) bool {
	takesOnlyBuiltIns := b.in != nil && b.in.OnlyBuiltIns != 0
	return !takesOnlyBuiltIns && b.c.Names().HasFunction(b.c.Ctx, name)
}

// protectTablesFrom keeps a stored function from writing a table that the statement reads or writes.
func (b *binder) protectTablesFrom(fn *expr.Function) {
	p, row := b.program, fn.Row
	var written []tableSize
	if b.in != nil && b.in.Row != nil {
		if t, ok := b.in.Row.Table.(*store.Table); ok && t != nil {
			written = append(written, tableSize{table: t})
		}
	}
	fn.Row = func(env *expr.Env, args []types.Value) (types.Value, error) {
		defer runnerOf(env.Ctx).protect(slices.Concat(written, p.tables))()
		return row(env, args)
	}
}

func isRefused(name string) bool {
	f, known := function.Lookup(name)
	return known && f.Kind == function.Refused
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
		if acquired {
			r.Session.NamedLocksHeld++
		}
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

// releaseLock is RELEASE_LOCK: NULL if nobody holds the lock, and 0 if another session does.
func releaseLock(r *Run, args []types.Value) (types.Value, error) {
	locks := r.Session.Instance.NamedLocks
	if state, _ := locks.GetLockState(args[0].Str()); args[0].IsNull() || state != sql.LockInUse {
		return types.Value{}, nil
	}
	err := locks.Unlock(r.Ctx, args[0].Str())
	if sql.ErrLockNotOwned.Is(err) {
		return types.IntValue(0), nil
	}
	r.Session.NamedLocksHeld--
	return types.IntValue(1), err
}

func releaseAllLocks(r *Run, _ []types.Value) (types.Value, error) {
	_, err := r.Session.Instance.NamedLocks.ReleaseAll(r.Ctx)
	held := r.Session.NamedLocksHeld
	r.Session.NamedLocksHeld = 0
	return types.IntValue(held), err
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
