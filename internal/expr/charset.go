package expr

import (
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/types"
)

// Text is held as UTF-8 in every character set. It is encoded only where its bytes are asked for.

// hasOwnBytes reports whether a collation's character set spells text otherwise than UTF-8 does.
func hasOwnBytes(c *types.Collation) bool {
	charset := c.ID.CharacterSet()
	return c != types.Binary && !strings.HasPrefix(charset.Name(), "utf8") && charset.Encoder() != nil
}

// encode returns the bytes that text has in c's character set.
func encode(c *types.Collation, text string) string {
	if hasOwnBytes(c) && utf8.ValidString(text) {
		return string(c.ID.CharacterSet().Encoder().EncodeReplaceUnknown([]byte(text)))
	}
	return text
}

// Encoded returns e with the bytes that it has in its character set, if it is text.
func Encoded(e *Expr) *Expr {
	c := e.Type.Collation
	if !e.Type.IsString() || !hasOwnBytes(c) {
		return e
	}
	return NewCall(&Function{Name: "encode", Row: total(func(a []types.Value) types.Value {
		return types.StringValue(encode(c, a[0].Str()))
	})}, types.LongBlob, e)
}

// InCharset returns a string as a cast to c's character set leaves it: bytes that are no text become NULL, and
// characters that it lacks become question marks.
func InCharset(e *Expr, c *types.Collation) *Expr {
	from, charset := e.Type.Collation, c.ID.CharacterSet()
	switch {
	case c == types.Binary:
		return Encoded(e)
	case !e.Type.IsString() || from.ID.CharacterSet() == charset,
		from != types.Binary && charset == sql.CharacterSet_utf8mb4:
		return e
	}
	to := types.TextOf(c)
	decodes := from == types.Binary && hasOwnBytes(c)
	return NewCall(&Function{Name: "in_" + charset.Name(), Row: total(func(a []types.Value) types.Value {
		text, ok := []byte(a[0].Str()), utf8.ValidString(a[0].Str())
		if decodes {
			text, ok = charset.Encoder().Decode(text)
		}
		if !ok {
			return types.Value{}
		}
		v, _ := types.ParseText(string(text), to)
		return v
	})}, to, e)
}

// defineCollationPart defines a function that tells something of its argument's collation, whatever the value is.
func defineCollationPart(name string, t types.Type, part func(*types.Collation, Origin) types.Value) {
	define(1, 1, func(a []*Expr) (*Expr, error) {
		c, origin := a[0].collation()
		if a[0].Type.Kind == types.Null {
			c, origin = types.Binary, Converted+1
		} else if origin == Converted && a[0].Type.Collation == nil {
			c = types.Binary
		}
		v := part(c, origin)
		return NewCall(&Function{Name: name + "_" + types.ToText(t, v), SeesNulls: true,
			Row: total(func([]types.Value) types.Value { return v })}, t, a[0]), nil
	}, name)
}

func init() {
	name := types.VarcharOf(64, types.Default)
	defineCollationPart("charset", name, func(c *types.Collation, _ Origin) types.Value {
		return types.StringValue(c.ID.CharacterSet().Name())
	})
	defineCollationPart("collation", name, func(c *types.Collation, _ Origin) types.Value {
		return types.StringValue(c.ID.Name())
	})
	defineCollationPart("coercibility", types.BigInt, func(_ *types.Collation, origin Origin) types.Value {
		if origin == Explicit {
			return types.IntValue(0)
		}
		return types.IntValue(int64(origin) + 2)
	})
}
