package expr

import (
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// stride is about how many bytes a function works through between two looks at the context. It is also the longest
// value that is made or read while a query is planned, when there is no context to look at.
const stride = 32 << 10

// errTooLongToPlan leaves an expression to be folded when the query runs.
var errTooLongToPlan = errors.New("the value is too long to compute while planning")

// interrupted returns why long work must stop, if it must. env may be nil.
func (env *Env) interrupted() error {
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

// meter has work that goes in small steps look at the context now and then.
type meter struct {
	env   *Env
	spent int
	err   error // why the work must stop
}

// spend counts some work, and reports whether it may go on.
func (m *meter) spend(bytes int) bool {
	m.spent += bytes
	if m.spent >= stride {
		m.spent, m.err = 0, m.env.interrupted()
	}
	return m.err == nil
}

func isLong(v types.Value) bool { return len(v.Str()) > stride }

// checkGrowth refuses a batch for which one function has made that many bytes more than it was given.
func (env *Env) checkGrowth(name string, bytes int64) error {
	if env.MaxGrowth > 0 && bytes > env.MaxGrowth {
		return sqlerr.ErrOutOfMemory.New(
			"Out of memory: the results of %s() for one batch of rows need more than %d bytes. Raise memory_limit",
			name, env.MaxGrowth)
	}
	return nil
}

// maxListBytes bounds the long values that are computed for one list of arguments or of results.
const maxListBytes = 4 * MaxValueBytes

var errListTooLong = sqlerr.ErrResultTooLarge.New(
	"The values of one list are together more than four times max_allowed_packet (%d)", MaxValueBytes)

// meteredText gives the runes of a text, which ends early if the statement does.
type meteredText struct {
	*meter
	rest string
	cost int // of a rune
}

// ReadRune implements io.RuneReader.
func (t *meteredText) ReadRune() (r rune, size int, err error) {
	if !t.spend(t.cost) || t.rest == "" {
		return 0, 0, io.EOF
	}
	r, size = utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r, size, nil
}
