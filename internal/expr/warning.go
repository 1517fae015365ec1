package expr

import (
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Warning is what a function returns as its error, beside its result, when it has lost something. A query leaves it as
// a warning and goes on, and a strict write fails with it. It is worded only if it is kept.
type Warning struct { //nolint:errname // it is an error only in a strict write
	code   sqlerr.Code
	format string
	args   []any
}

// Warn returns a Warning.
func Warn(code sqlerr.Code, format string, args ...any) error { return &Warning{code, format, args} }

func (w *Warning) Error() string { return w.worded().Error() }

func (w *Warning) worded() *sqlerr.Error { return w.code.New(w.format, w.args...) }

// Truncated is the warning for a text that is not wholly a value of some kind.
func Truncated(kind, text string) error {
	return Warn(sqlerr.ErrTruncatedWrongValue, "Truncated incorrect %s value: '%.128s'", kind, text)
}

// NoDate is the warning for a text that is no date.
func NoDate(text string) error {
	return Warn(sqlerr.ErrTruncatedWrongValue, "Incorrect datetime value: '%.128s'", text)
}

// ErrNeedsEnv leaves an expression to be folded when the query runs, as its value depends on the session.
var ErrNeedsEnv = errors.New("the value cannot be computed while planning")

// mildWarnings stop not even a strict write.
var mildWarnings = []sqlerr.Code{sqlerr.ErrWrongValue, sqlerr.ErrZlibData, sqlerr.ErrTooBigForUncompress}

// Settle returns the error that remains of err once a Warning has been left, or if strict, raised.
// Without an env a Warning remains, so that a constant which has one is not folded while a query is planned.
func (env *Env) Settle(err error, strict bool) error {
	w, ok := err.(*Warning) //nolint:errorlint // it is never wrapped
	switch {
	case !ok || env == nil:
		return err
	case strict && !slices.Contains(mildWarnings, w.code):
		return w.worded()
	}
	if s := env.session(); env.noteWarning() && s != nil && s.TakesWarnings() {
		worded := w.worded()
		env.Ctx.Session.Warn(&sql.Warning{Level: "Warning", Code: int(worded.Code), Message: worded.Message})
	}
	return nil
}

// Strictly returns e as a strict INSERT, UPDATE or DELETE computes it: what a query warns of is an error.
// stored reports whether an expression is simply a table's column.
func Strictly(e *Expr, stored func(*Expr) bool) *Expr {
	e = e.MapArgs(func(arg *Expr) *Expr { return Strictly(arg, stored) })
	if !(e.Op == Cast && e.mayLose() || e.Op == Call && e.Fn.Warns) {
		return e
	}
	if e.Op == Cast && e.Args[0].Type.Kind == types.Text && e.readsFloat() && stored(e.Args[0]) {
		return e // MySQL finds no fault in a TEXT or BLOB column that it reads as a float
	}
	checked := *e
	checked.checked = true
	return &checked
}
