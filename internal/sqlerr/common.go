package sqlerr

import (
	"fmt"
	"runtime"
	"strings"
)

// Unsupported is the error for valid SQL that Firn refuses.
func Unsupported(format string, args ...any) error {
	return ErrNotSupported.New("Firn does not support %s", fmt.Sprintf(format, args...))
}

// UnknownColumn is the error for a name that means nothing in a clause.
func UnknownColumn(name, clause string) error {
	return ErrUnknownColumn.New("Unknown column '%s' in '%s'", name, clause)
}

// NoDefault is the error for a column that needs a value and was given none.
func NoDefault(column string) error {
	return ErrNoDefault.New("Field '%s' doesn't have a default value", column)
}

// UnknownVariable is the error for a system variable that does not exist.
func UnknownVariable(name string) error {
	return ErrUnknownSystemVariable.New("Unknown system variable '%s'", name)
}

// WrongValueForVariable is the error for a value that a variable cannot take. The hint is appended as it is.
func WrongValueForVariable(name, value, hint string) error {
	return ErrWrongValueForVar.New("Variable '%s' can't be set to the value of '%s'%s", name, value, hint)
}

// Guard turns a panic into an error. Each way into the engine defers it, and so does each goroutine.
func Guard(err *error) {
	if r := recover(); r != nil {
		*err = FromPanic(r)
	}
}

// FromPanic describes a panic that is under way, with the line where it began. The deferred function must call it.
func FromPanic(r any) error {
	const ownFrames = 3 // runtime.Callers, FromPanic and the deferred function
	var pcs [16]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(ownFrames, pcs[:])])
	frame, more := frames.Next()
	for more && strings.HasPrefix(frame.Function, "runtime.") {
		frame, more = frames.Next()
	}
	return ErrInternal.New("Internal error: %v (in %s, line %d)", r, frame.Function, frame.Line)
}
