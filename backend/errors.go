package backend

import (
	"errors"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/firndb/firn/internal/sqlerr"
)

// withNumber gives an error the type by which go-mysql-server and its server know MySQL's number.
func withNumber(err error) error {
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		return mysql.NewSQLError(int(e.Code), e.State, "%s", e.Message)
	}
	return err
}

// guard, when deferred, turns a panic into an error, and applies withNumber.
func guard(err *error) {
	if r := recover(); r != nil {
		*err = sqlerr.FromPanic(r)
	}
	if *err != nil {
		*err = withNumber(*err)
	}
}
