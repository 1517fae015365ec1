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
	return sqlerr.ErrInternal.New("Internal error: %v (in %s, line %d)", r, frame.Function, frame.Line)
}

// stockNumbers gives MySQL's numbers to those errors of go-mysql-server for which it has none.
var stockNumbers = []struct {
	kind   interface{ Is(error) bool }
	number sqlerr.Code
}{
	{sql.ErrSyntaxError, sqlerr.ErrSyntax},
	{sql.ErrUnsupportedFeature, sqlerr.ErrNotSupported},
	{sql.ErrUnsupportedSyntax, sqlerr.ErrNotSupported},
	{sql.ErrInvalidSystemVariableValue, sqlerr.ErrWrongValueForVar},
	{sql.ErrInvalidTimeZone, sqlerr.ErrUnknownTimeZone},
	{sql.ErrColumnNotFound, sqlerr.ErrUnknownColumn},
	{sql.ErrFunctionNotFound, sqlerr.ErrNoSuchRoutine},
	{sql.ErrInvalidArgumentNumber, sqlerr.ErrWrongArgumentCount},
	{sql.ErrInvalidArgument, sqlerr.ErrWrongArguments},
	{sql.ErrInvalidArgumentType, sqlerr.ErrWrongArguments},
	{sql.ErrInvalidArgumentDetails, sqlerr.ErrWrongArguments},
	{sql.ErrInvalidJSONArgument, sqlerr.ErrInvalidTypeForJSON},
	{sql.ErrInvalidJson, sqlerr.ErrInvalidJSONTextInParam},
	{sql.ErrJSONObjectAggNullKey, sqlerr.ErrJSONDocumentNullKey},
	{sql.ErrUuidUnableToParse, sqlerr.ErrWrongValueForFunction},
	{sql.ErrValueOutOfRange, sqlerr.ErrOutOfRange},
	{sql.ErrTruncatedIncorrect, sqlerr.ErrTruncatedWrongValue},
	{sql.ErrCollationUnknown, sqlerr.ErrUnknownCollation},
	{sql.ErrCollationIllegalMix, sqlerr.ErrCollationMix},
	{sql.ErrCollationInvalidForCharSet, sqlerr.ErrCollationCharsetMismatch},
	{sql.ErrCharSetUnknown, sqlerr.ErrUnknownCharacterSet},
	{sql.ErrInvalidGISData, sqlerr.ErrGISInvalidData},
	{sql.ErrDiffSRIDs, sqlerr.ErrGISDifferentSRIDs},
	{sql.ErrNoSRID, sqlerr.ErrSRSNotFound},
	{gms.ErrConvertingToTime, sqlerr.ErrTruncatedWrongValue},
}

// stockMessages does the same for those that have no kind, or one that depends on the build.
var stockMessages = map[string]sqlerr.Code{
	"value is out of range": sqlerr.ErrOutOfRange, "regular expression is invalid": sqlerr.ErrRegexpRuleSyntax,
	"has not been implemented": sqlerr.ErrNotSupported,
}

// numbered returns err as a *sqlerr.Error, unless it is the end of the caller's context.
func numbered(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ended := ctx.Err(); ended != nil && (errors.Is(err, ended) || errors.Is(err, context.Canceled)) {
		if cause := context.Cause(ctx); sqlerr.CodeOf(cause) != 0 {
			return cause
		}
		return ended
	}
	if sqlerr.CodeOf(err) != 0 {
		return err
	}
	for _, stock := range stockNumbers {
		if stock.kind.Is(err) {
			return stock.number.New("%w", err)
		}
	}
	for text, number := range stockMessages {
		if strings.Contains(err.Error(), text) {
			return number.New("%w", err)
		}
	}
	return sqlerr.Code(sql.CastSQLError(err).Num).New("%w", err)
}

func unsupported(format string, args ...any) error {
	return sqlerr.ErrNotSupported.New("Firn does not support %s", fmt.Sprintf(format, args...))
}

func noSuchTable(database, name string) error {
	return sqlerr.ErrNoSuchTable.New("Table '%s.%s' doesn't exist", database, name)
}

func unknownColumn(name, where string) error {
	return sqlerr.ErrUnknownColumn.New("Unknown column '%s' in '%s'", name, where)
}

// asSQLError returns the number, state and message of any error.
func asSQLError(err error) *sqlerr.Error {
	e, _ := errors.AsType[*sqlerr.Error](numbered(context.Background(), err))
	return e
}
