package function

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// Text is held as UTF-8 in every character set. It is encoded only where its bytes are asked for.

// encoded returns e with the bytes that it has in its character set, if it is text.
func encoded(e *expr.Expr) *expr.Expr {
	c := e.Type.Collation
	if !e.Type.IsString() || c.Charset.IsUTF8() {
		return e
	}
	return scalar("encode_"+c.Charset.Name, types.LongBlob, func(a []types.Value) types.Value {
		return types.StringValue(c.Charset.Encode(a[0].Str()))
	}, e)
}

// InCharset returns a string as a cast to c's character set leaves it: bytes that are no text become NULL, and
// characters that it lacks become question marks.
func InCharset(e *expr.Expr, c *types.Collation) *expr.Expr {
	from, charset := e.Type.Collation, c.ID.CharacterSet()
	switch {
	case c == types.Binary:
		return encoded(e)
	case !e.Type.IsString() || from.ID.CharacterSet() == charset,
		from != types.Binary && charset == sql.CharacterSet_utf8mb4:
		return e
	}
	to := types.TextOf(c)
	return scalar("in_"+charset.Name(), to, func(a []types.Value) types.Value {
		text, ok := a[0].Str(), true
		if from == types.Binary {
			unit := c.Charset.Unit()
			text, ok = c.Charset.Decode(strings.Repeat("\x00", (unit-len(text)%unit)%unit) + text)
		}
		if !ok {
			return types.Value{}
		}
		v, _ := types.ParseText(text, to)
		return v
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
	if e.Type.Kind == types.Null {
		return types.Binary, expr.Converted + 1
	}
	if origin == expr.Converted && e.Type.Collation == nil {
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
