package function

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// textFunction describes a function of strings and counts.
type textFunction struct {
	length    func(args []*expr.Expr) int // the most characters of the result; nil if that is a number
	seesNulls bool
	row       func(a alphabet, v []types.Value) (types.Value, error)
	append    expr.AppendFunc // optional, and used only for text that is not binary
}

func (f textFunction) build(c *call) (*expr.Expr, error) {
	collation := c.collation
	fn := &expr.Function{Name: c.name, SeesNulls: f.seesNulls}
	fn.Row = func(env *expr.Env, v []types.Value) (types.Value, error) { return f.row(alphabet{collation, env}, v) }
	if collation != types.Binary {
		fn.Append = f.append
	}
	t := types.BigInt
	if f.length != nil {
		t = types.VarcharOf(f.length(c.given), collation)
	}
	e := expr.NewCall(fn, t, c.args...)
	e.Origin = expr.StrongestOrigin(c.texts())
	return e, nil
}

// shortened builds a function whose result is no longer than s, its first argument.
func shortened(length func([]*expr.Expr) int, f func(a alphabet, s string, v []types.Value) string) builder {
	return textFunction{length: length, row: func(a alphabet, v []types.Value) (types.Value, error) {
		return types.StringValue(f(a, v[0].Str(), v)), nil
	}}.build
}

// measured builds a function whose result is a number.
func measured(f func(a alphabet, v []types.Value) int) builder {
	return textFunction{row: func(a alphabet, v []types.Value) (types.Value, error) {
		return types.IntValue(int64(f(a, v))), nil
	}}.build
}

func firstLength(args []*expr.Expr) int { return args[0].Type.TextLength() }

func totalLength(args []*expr.Expr) (n int) {
	for _, arg := range args {
		n += arg.Type.TextLength()
	}
	return n
}

func anyLength([]*expr.Expr) int { return math.MaxInt32 }

// counted returns a length that is at most the argument at, where that is a constant.
func counted(at int, otherwise func([]*expr.Expr) int) func([]*expr.Expr) int {
	return func(args []*expr.Expr) int {
		most := otherwise(args)
		if at < len(args) && args[at].Op == expr.Const && args[at].Type.Kind == types.Int && !args[at].Value.IsNull() {
			return int(min(max(args[at].Value.Int(), 0), int64(most)))
		}
		return most
	}
}

// alphabet counts, cuts and compares the characters of a call's strings: bytes, if they are binary.
type alphabet struct {
	collation *types.Collation
	env       *expr.Env // for long work to check for cancellation
}

func (a alphabet) isBinary() bool { return a.collation == types.Binary }

// index returns the first place in s from which its weights begin with those of needle, or -1.
func (a alphabet) index(s, needle string) (int, error) {
	const slack = 8 // characters for each byte of the needle, as some are ignored
	c, work := a.collation, expr.Meter{Env: a.env}
	wanted := c.AppendLetters(nil, needle)
	var key []byte
	for at, first := range s {
		key = c.AppendLetters(key[:0], string(first))
		shared := min(len(key), len(wanted))
		if !c.HasContractions() && string(key[:shared]) != string(wanted[:shared]) {
			continue
		}
		piece := types.Prefix(s[at:], slack*len(needle))
		if !work.Spend(len(piece)) {
			return -1, work.Err
		}
		key = c.AppendLetters(key[:0], piece)
		if bytes.HasPrefix(key, wanted) && c.HasPrefix(piece, needle) && (c != german2 || a.beginsWith(piece, needle)) {
			return at, nil
		}
	}
	if needle == "" {
		return 0, nil
	}
	return -1, nil
}

// german2 sorts ä as ae, but finds a text letter by letter.
var german2 = types.CollationOf(sql.Collation_latin1_german2_ci)

func (a alphabet) beginsWith(s, prefix string) bool {
	letters, wanted := []rune(s), []rune(prefix)
	return len(letters) >= len(wanted) && slices.EqualFunc(letters[:len(wanted)], wanted, a.collation.SameLetter)
}

func (a alphabet) count(s string) int {
	if a.isBinary() {
		return len(s)
	}
	return types.CountCharacters(s)
}

// offset returns the bytes that s's first n characters take.
func (a alphabet) offset(s string, n int64) int {
	n = min(max(n, 0), int64(len(s)))
	if a.isBinary() || types.IsASCII(s[:n]) {
		return int(n)
	}
	return len(types.Prefix(s, int(n)))
}

func (a alphabet) repeat(name, s string, times int64) (types.Value, error) {
	if err := expr.CheckSize(name, float64(len(s))*float64(times)); err != nil || times <= 0 || s == "" {
		return types.StringValue(""), err
	}
	if len(s)*int(times) > expr.CancelCheckBytes {
		if err := a.env.CheckCancel(); err != nil {
			return types.Value{}, err
		}
	}
	return types.StringValue(strings.Repeat(s, int(times))), nil
}
