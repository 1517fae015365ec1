package expr

import (
	"context"
	"errors"

	"github.com/firndb/firn/internal/types"
)

// CancelCheckBytes is about how many bytes a function works through between two calls of CheckCancel. It is also
// the longest value that is made or read while a query is planned, when there is no context to check.
const CancelCheckBytes = 32 << 10

// errTooLongToPlan leaves an expression to be folded when the query runs.
var errTooLongToPlan = errors.New("the value is too long to compute while planning")

// CheckCancel returns why long work must stop, if it must. env may be nil.
func (env *Env) CheckCancel() error {
	if env == nil {
		return errTooLongToPlan
	}
	if env.Ctx == nil {
		return nil
	}
	return env.Ctx.Err()
}

// context returns the statement's context. env may be nil.
func (env *Env) context() context.Context {
	if env == nil || env.Ctx == nil {
		return context.Background()
	}
	return env.Ctx
}

// Meter counts work that goes in small steps, and checks for cancellation after each CancelCheckBytes of it.
type Meter struct {
	Env   *Env
	spent int
	Err   error // why the work must stop
}

// Spend counts some work, and reports whether it may go on.
func (m *Meter) Spend(bytes int) bool {
	m.spent += bytes
	if m.spent >= CancelCheckBytes {
		m.spent = 0
		m.Err = m.Env.CheckCancel()
	}
	return m.Err == nil
}

func isLong(v types.Value) bool { return len(v.Str()) > CancelCheckBytes }
