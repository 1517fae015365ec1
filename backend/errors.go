package backend

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/types"

	"github.com/firndb/firn/internal/sqlerr"
)

// guard, deferred by each way into the package, turns a panic into an error.
func guard(err *error) {
	if r := recover(); r != nil {
		*err = panicError(r)
	}
}

// panicError describes a panic that is under way, with the place where it began.
func panicError(r any) error {
	var pcs [16]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs[:])])
	frame, more := frames.Next()
	for more && strings.HasPrefix(frame.Function, "runtime.") {
		frame, more = frames.Next()
	}
	return sqlerr.New(1815, "Internal error: %v (in %s, line %d)", r, frame.Function, frame.Line)
}

// stockNumbers gives MySQL's numbers to those errors of go-mysql-server for which it has none.
var stockNumbers = []struct {
	kind   interface{ Is(error) bool }
	number uint16
}{
	{sql.ErrSyntaxError, 1064},
	{sql.ErrUnsupportedFeature, 1235},
	{sql.ErrUnsupportedSyntax, 1235},
	{sql.ErrInvalidSystemVariableValue, 1231},
	{sql.ErrInvalidTimeZone, 1298},
	{sql.ErrColumnNotFound, 1054},
	{sql.ErrFunctionNotFound, 1305},
	{sql.ErrInvalidArgumentNumber, 1582},
	{sql.ErrInvalidArgument, 1210},
	{sql.ErrInvalidArgumentType, 1210},
	{sql.ErrInvalidArgumentDetails, 1210},
	{sql.ErrInvalidJSONArgument, 3146},
	{sql.ErrInvalidJson, 3141},
	{sql.ErrJSONObjectAggNullKey, 3158},
	{sql.ErrUuidUnableToParse, 1411},
	{sql.ErrValueOutOfRange, 1690},
	{sql.ErrTruncatedIncorrect, 1292},
	{sql.ErrCollationUnknown, 1273},
	{sql.ErrCollationIllegalMix, 1267},
	{sql.ErrCollationInvalidForCharSet, 1253},
	{sql.ErrCharSetUnknown, 1115},
	{sql.ErrInvalidGISData, 3037},
	{sql.ErrDiffSRIDs, 3033},
	{sql.ErrNoSRID, 3548},
	{gms.ErrConvertingToTime, 1292},
}

// stockMessages does the same for those that have no kind, or one that depends on the build.
var stockMessages = map[string]uint16{"value is out of range": 1690, "regular expression is invalid": 3688, "has not been implemented": 1235}

// numbered returns err as a *sqlerr.Error, unless it is the end of the caller's context.
func numbered(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ended := ctx.Err(); ended != nil && (errors.Is(err, ended) || errors.Is(err, context.Canceled)) {
		if cause := context.Cause(ctx); sqlerr.Number(cause) != 0 {
			return cause
		}
		return ended
	}
	if sqlerr.Number(err) != 0 {
		return err
	}
	for _, stock := range stockNumbers {
		if stock.kind.Is(err) {
			return sqlerr.New(stock.number, "%w", err)
		}
	}
	for text, number := range stockMessages {
		if strings.Contains(err.Error(), text) {
			return sqlerr.New(number, "%w", err)
		}
	}
	return sqlerr.New(uint16(sql.CastSQLError(err).Num), "%w", err)
}

func unsupported(format string, args ...any) error {
	return sqlerr.New(1235, "Firn does not support %s", fmt.Sprintf(format, args...))
}

func noSuchTable(database, name string) error {
	return sqlerr.New(1146, "Table '%s.%s' doesn't exist", database, name)
}

func unknownColumn(name, where string) error {
	return sqlerr.New(1054, "Unknown column '%s' in '%s'", name, where)
}

// asSQLError returns the number, state and message of any error.
func asSQLError(err error) *sqlerr.Error {
	e, _ := errors.AsType[*sqlerr.Error](numbered(context.Background(), err))
	return e
}
