package function

import (
	"strings"
	"unicode/utf8"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Text is held as UTF-8 in every character set. It is encoded only where its bytes are asked for.

// InCharset returns a string as a cast to c's character set leaves it: bytes that are no text become NULL, and
// characters that it lacks become question marks.
func InCharset(e *expr.Expr, c *types.Collation) *expr.Expr {
	if e.Type.IsLabelled() || e.Type.Class() == types.Bytes || e.Type.Kind == types.Bit {
		e = expr.AsString(e)
	}
	from, set := e.Type.Collation, c.Charset
	switch {
	case c == types.Binary:
		return expr.Encoded(e)
	case from == nil || from.Charset.Name == set.Name, from != types.Binary && set.Name == types.Default.Charset.Name:
		return e
	}
	return lossy("in_"+set.Name, types.VarcharOf(e.Type.TextLength(), c), func(a []types.Value) (types.Value, error) {
		text := a[0].Str()
		if from != types.Binary {
			text, _ = set.Fit(text)
			return types.StringValue(text), nil
		}
		text, ok := set.Decode(strings.Repeat("\x00", (set.Unit()-len(text)%set.Unit())%set.Unit()) + text)
		if !ok {
			return types.Value{}, expr.Warn(sqlerr.ErrInvalidCharacterString,
				"Invalid %s character string: '%.16X'", set.Name, a[0].Str())
		}
		return types.StringValue(text), nil
	}, e)
}

// PaddedToLength returns a CHAR with the spaces that fill its column.
func PaddedToLength(e *expr.Expr) *expr.Expr {
	length := int(e.Type.Length)
	return scalar("padded", types.VarcharOf(length, e.Type.Collation), func(v []types.Value) types.Value {
		return types.StringValue(v[0].Str() + strings.Repeat(" ", length-utf8.RuneCountInString(v[0].Str())))
	}, e)
}

var charsetNameType = types.VarcharOf(64, types.Default)

func charsetName(c *call) (*expr.Expr, error) {
	collation, _ := reportedCollation(c.args[0])
	return property(c, charsetNameType, types.StringValue(collation.ID.CharacterSet().Name())), nil
}

func collationName(c *call) (*expr.Expr, error) {
	collation, _ := reportedCollation(c.args[0])
	return property(c, charsetNameType, types.StringValue(collation.ID.Name())), nil
}

func coercibility(c *call) (*expr.Expr, error) {
	_, origin := reportedCollation(c.args[0])
	number := int64(origin) + 2 // MySQL's 1, for no collation, is no Origin
	if origin == expr.Explicit {
		number = 0
	}
	return property(c, types.BigInt, types.IntValue(number)), nil
}

// reportedCollation returns the collation that MySQL reports for e: binary, unless e is a string.
func reportedCollation(e *expr.Expr) (*types.Collation, expr.Origin) {
	collation, origin := e.Collation()
	if e.Type.Kind == types.Null && e.Op == expr.Param {
		return types.Default, expr.Literal
	}
	if e.Type.Kind == types.Null {
		return types.Binary, expr.Converted + 1
	}
	if origin == expr.Converted && e.Type.Collation == nil || e.Op == expr.Column && e.IsJSON() {
		return types.Binary, origin
	}
	return collation, origin
}

// property returns a call that gives v, a fact about its argument's type, whatever the argument's value is.
func property(c *call, t types.Type, v types.Value) *expr.Expr {
	e := scalar(c.name+"_"+types.ToText(t, v), t, func([]types.Value) types.Value { return v }, c.args...)
	e.Fn.SeesNulls = true
	return e
}
