// Package sqlerr is the error that every layer returns when MySQL has a number for the fault.
package sqlerr

import (
	"errors"
	"fmt"
)

// Code is one of MySQL's error numbers.
type Code uint16

// Error is a fault with MySQL's number and SQLSTATE.
type Error struct {
	Code    Code
	State   string
	Message string
	cause   error
}

// New returns an error with this number. A %w in format keeps the cause for errors.Is and errors.As.
func (c Code) New(format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: c, State: c.State(), Message: err.Error(), cause: errors.Unwrap(err)}
}

// Is reports whether err has this number.
func (c Code) Is(err error) bool { return CodeOf(err) == c }

// CodeOf returns the first number in err's chain, or 0.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return 0
}

func (e *Error) Error() string {
	return fmt.Sprintf("Error %d (%s): %s", e.Code, e.State, e.Message)
}

func (e *Error) Unwrap() error { return e.cause }
