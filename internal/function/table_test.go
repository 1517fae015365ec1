package function

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	gms "github.com/dolthub/go-mysql-server/sql/expression/function"
	gmstypes "github.com/dolthub/go-mysql-server/sql/types"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// mostArguments is more than any signature lists.
const mostArguments = 8

func TestTableIsSortedWithoutDuplicates(t *testing.T) {
	for i, e := range table {
		if i > 0 && table[i-1].Name >= e.Name {
			t.Errorf("%s does not belong after %s", e.Name, table[i-1].Name)
		}
		if found, ok := Lookup(strings.ToLower(e.Name)); !ok || found.Name != e.Name {
			t.Errorf("%s cannot be looked up", e.Name)
		}
	}
}

func TestExists(t *testing.T) {
	for name, want := range map[string]bool{
		"abs": true, "ABS": true, "md5": true, "sum": true, "rank": true, "date_add": true, "cast": true,
		"get_lock": true, "benchmark": false, "last_insert_uuid": false, "nothing": false, "": false,
	} {
		if Exists(name) != want {
			t.Errorf("Exists(%q) is not %t", name, want)
		}
	}
}

func TestEachAggregateOfThePlanHasItsEntry(t *testing.T) {
	for i, name := range plan.FuncNames {
		f, want := plan.Func(i), Aggregate
		if f == plan.AnyValue {
			continue // only the binder and the rules make it
		}
		if f >= plan.RowNumber {
			want = Window
		}
		if e, _ := Lookup(name); e.Kind != want || e.Func != f {
			t.Errorf("%s is %s, of function %d", name, e.Kind, e.Func)
		}
	}
}

func TestBorrowedFunctionsAreThoseOfTheirNames(t *testing.T) {
	ctx, registry := sql.NewContext(t.Context()), gms.NewRegistry()
	for e := range All() {
		if e.borrowed == nil {
			continue
		}
		theirs, ok := registry[e.Name]
		if !ok {
			t.Errorf("go-mysql-server has no %s", e.Name)
			continue
		}
		for n := range mostArguments {
			args := slices.Repeat([]sql.Expression{expression.NewLiteral("1", gmstypes.LongText)}, n)
			want, err := theirs.NewInstance(ctx, args)
			if e.Accepts(n) == sql.ErrInvalidArgumentNumber.Is(err) {
				t.Errorf("the table and go-mysql-server differ on whether %s takes %d arguments", e.Name, n)
			}
			if got, _ := e.borrowed.NewInstance(ctx, args); reflect.TypeOf(got) != reflect.TypeOf(want) {
				t.Errorf("%s is a %T, and not a %T", e.Name, got, want)
			}
		}
	}
}

// A kernel relies on its signature for the number of its arguments.
func TestKernelsTakeWhatTheirSignaturesSay(t *testing.T) {
	ctx := sql.NewContext(t.Context())
	for e := range All() {
		if e.Kind != Kernel {
			continue
		}
		for n := range mostArguments {
			for _, arg := range []*expr.Expr{expr.Null, expr.NewInt(1), expr.NewColumn(0, "c", types.LongText)} {
				call, err := e.Bind(ctx, types.Default, slices.Repeat([]*expr.Expr{arg}, n)...)
				isMiscounted := sqlerr.ErrWrongArgumentCount.Is(err) || sqlerr.ErrSyntax.Is(err)
				if isMiscounted == e.Accepts(n) || call == nil && err == nil {
					t.Errorf("%s of %d times %s gave %v and the error %v", e.Name, n, arg, call, err)
				}
			}
		}
	}
}

func TestSignature(t *testing.T) {
	s := takes(Doc).optional(Count).repeated(String, JSONValue)
	for n, want := range []bool{false, true, true, false, true, false, true} {
		if s.Accepts(n) != want {
			t.Errorf("Accepts(%d) is not %t", n, want)
		}
	}
	for i, want := range []Param{Doc, Count, String, JSONValue, String, JSONValue} {
		if s.Param(i) != want {
			t.Errorf("Param(%d) is %d, not %d", i, s.Param(i), want)
		}
	}
}
