// Package foreign lets queries use the tables and functions that users write for go-mysql-server.
//
// It is the only place that calls their code. Whatever that returns is checked, and a panic in it becomes an error.
package foreign

import (
	"context"
	"errors"
	"runtime"
	"strings"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/firndb/firn/internal/sqlerr"
)

// Blame must be deferred around a call of a user's code. It turns a panic into an error, and makes any error name the
// culprit, such as the "table" called name. The cause stays in the chain, and keeps its MySQL number if it has one.
func Blame(kind, name string, err *error) {
	if cause := recover(); cause != nil {
		*err = sqlerr.ErrUnknown.New("The %s '%s' panicked: %v%s", kind, name, cause, adviceFor(cause))
		return
	}
	cause := *err
	if cause == nil || errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return
	}
	if own, ok := errors.AsType[*sqlerr.Error](cause); ok {
		named := *own
		named.Message = "In the " + kind + " '" + name + "': " + own.Message
		*err = &named
		return
	}
	code := sqlerr.ErrUnknown
	if numbered, ok := errors.AsType[*mysql.SQLError](cause); ok {
		code = sqlerr.Code(numbered.Num)
	}
	*err = code.New("In the %s '%s': %w", kind, name, cause)
}

// adviceFor explains the panic of code that takes the session to be of its own type, as most tables of
// go-mysql-server's memory package do.
func adviceFor(cause any) string {
	assertion, ok := cause.(*runtime.TypeAssertionError)
	if !ok || !strings.Contains(assertion.Error(), "sql.Session is") {
		return ""
	}
	return ". It needs a session of its own type, but runs under Firn's. " +
		"Of go-mysql-server's memory package, only the tables that NewLocalTable makes work under any session"
}
