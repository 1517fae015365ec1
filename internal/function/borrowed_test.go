package function

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/expression/function"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

func text(s string) *expr.Expr { return expr.NewConst(types.StringValue(s), types.LongText) }

func evaluate(ctx *sql.Context, name string, args ...*expr.Expr) (types.Value, error) {
	f, _ := Lookup(name)
	e, err := f.Bind(ctx, types.Default, args...)
	if err != nil {
		return types.Value{}, err
	}
	return e.Eval(&expr.Env{Ctx: ctx, Session: new(sync.Mutex)}, nil)
}

// answers calls each function that should give the same result every time, in a few ways.
func answers(t *testing.T, ctx *sql.Context) map[string]string {
	t.Helper()
	makePoint, _ := Lookup("point")
	point, err := makePoint.Bind(ctx, types.Default, expr.NewInt(1), expr.NewInt(2))
	if err != nil {
		t.Fatal(err)
	}
	varies := []string{"last_insert_id", "rand", "random", "random_bytes", "uuid", "uuid_short"}
	all := map[string]string{}
	for e := range All() {
		if e.kernel == nil && e.borrowed == nil || e.volatile || slices.Contains(varies, e.Name) {
			continue
		}
		for n := range mostArguments {
			for _, arg := range []*expr.Expr{expr.NewInt(1), text("Long-enough-1"), text("2024-02-29"), point} {
				if e.Accepts(n) {
					v, err := evaluate(ctx, e.Name, slices.Repeat([]*expr.Expr{arg}, n)...)
					all[fmt.Sprintf("%s of %d times %s", e.Name, n, arg)] = fmt.Sprint(v, err)
				}
			}
		}
	}
	return all
}

// watchedVariables stands in for go-mysql-server's global variables, and notes those that are read.
type watchedVariables struct {
	sql.SystemVariableRegistry
	read map[string]bool
}

func (w watchedVariables) GetGlobal(name string) (sql.SystemVariable, any, bool) {
	w.read[name] = true
	return nil, uint64(7), true
}

func TestGlobalsOfGoMySQLServerChangeNothing(t *testing.T) {
	ctx := sql.NewContext(t.Context())
	want := answers(t, ctx)

	variables, builtIns := sql.SystemVariables, gms.BuiltIns
	t.Cleanup(func() { sql.SystemVariables, gms.BuiltIns = variables, builtIns })
	watched := watchedVariables{variables, map[string]bool{}}
	sql.SystemVariables = watched
	gms.BuiltIns = []sql.Function{sql.Function1{Name: "md5", Fn: gms.NewUpper}, sql.Function1{Name: "added"}}

	err := sql.RunWithNowFunc(func() time.Time { return time.Unix(0, 0) }, func() error {
		for call, got := range answers(t, ctx) {
			if got != want[call] {
				t.Errorf("%s changed from %s to %s", call, want[call], got)
			}
		}
		for _, name := range []string{"uuid", "uuid_short"} {
			if _, err := evaluate(ctx, name); err != nil {
				return err
			}
		}
		_, err := evaluate(ctx, "random_bytes", expr.NewInt(1))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(watched.read) > 0 {
		t.Errorf("functions read the global variables %v", slices.Sorted(maps.Keys(watched.read)))
	}
	if Exists("added") {
		t.Error("a function that the host added is built in")
	}
}

func TestShortUUIDsCountUpOnServerOne(t *testing.T) {
	ctx := sql.NewContext(t.Context())
	first, _ := evaluate(ctx, "uuid_short")
	second, err := evaluate(ctx, "uuid_short")
	if err != nil || first.Uint()>>56 != 1 || second.Uint() != first.Uint()+1 {
		t.Errorf("got %d, then %d and the error %v", first.Uint(), second.Uint(), err)
	}
}
