package driver_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/sqlerr"
)

// A name that the table leaves to the binder or the session must have been taken up there.
func TestEveryFunctionOfTheTableIsBound(t *testing.T) {
	db := open(t, ":memory:")
	notCalledSo := []string{"datetime", "first", "get_format", "last", "year_month"} // with numbers, or at all
	for f := range function.All() {
		if f.Kind == function.Keyword || slices.Contains(notCalledSo, f.Name) {
			continue
		}
		args := slices.Repeat([]string{"1"}, len(f.Args))
		if len(args) == 0 && (f.Name == "count" || len(f.Repeated) == 1) {
			args = []string{"1"}
		}
		call := f.Name + "(" + strings.Join(args, ", ") + ")"
		if strings.HasPrefix(f.Name, "percentile_") {
			call = f.Name + "(1) WITHIN GROUP (ORDER BY 1)"
		}
		if f.Kind == function.Window {
			call += " OVER ()"
		}
		_, err := db.ExecContext(t.Context(), "SELECT "+call+" FROM TABLE(GENERATOR(ROWCOUNT => 0))")
		var code sqlerr.Code
		if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
			code = sqlerr.Code(e.Number)
		}
		isUnknown := code == sqlerr.ErrSyntax || code == sqlerr.ErrNoSuchRoutine || code == sqlerr.ErrInternal
		if isUnknown || (code == sqlerr.ErrNotSupported) != (f.Kind == function.Refused) {
			t.Errorf("%s, of the kind %s, gave the error %v", call, f.Kind, err)
		}
	}
}
