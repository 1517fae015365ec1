package session

import (
	"context"
	"errors"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/types"

	"github.com/firndb/firn/internal/sqlerr"
)

// gmsErrorKinds gives MySQL's numbers to those errors of go-mysql-server for which it has none.
var gmsErrorKinds = []struct {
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

// gmsErrorTexts does the same for those that have no kind, or one that depends on the build. Only their text tells.
var gmsErrorTexts = map[string]sqlerr.Code{
	"value is out of range":         sqlerr.ErrOutOfRange,
	"regular expression is invalid": sqlerr.ErrRegexpRuleSyntax,
	"has not been implemented":      sqlerr.ErrNotSupported,
}

// Numbered returns err as a *sqlerr.Error, unless it is the end of the caller's context.
func Numbered(ctx context.Context, err error) error {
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
	for _, known := range gmsErrorKinds {
		if known.kind.Is(err) {
			return known.number.New("%w", err)
		}
	}
	for text, number := range gmsErrorTexts {
		if strings.Contains(err.Error(), text) {
			return number.New("%w", err)
		}
	}
	return sqlerr.Code(sql.CastSQLError(err).Num).New("%w", err)
}

// AsSQLError returns the number, state and message of any error.
func AsSQLError(err error) *sqlerr.Error {
	e, _ := errors.AsType[*sqlerr.Error](Numbered(context.Background(), err))
	return e
}
