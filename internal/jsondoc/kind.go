package jsondoc

import (
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/types"
)

// Kind is a way to hold a value that has been taken out of a document. Files depend on the order.
type Kind uint8

// The kinds.
const (
	Integer Kind = iota
	Double
	Text
	Other // the document's own text: null, a boolean, an array, or a scalar with a tag
	Kinds
)

var kindTypes = [Kinds]types.Type{
	types.BigInt, types.Double, types.TextOf(types.CollationOf(sql.Collation_utf8mb4_bin)), {Kind: types.JSON},
}

// Type returns the type of the kind's values. That of Text is the type of JSON_UNQUOTE.
func (k Kind) Type() types.Type { return kindTypes[k] }

// Classify returns a value from which Append makes the very same document.
func Classify(doc string) (Kind, types.Value) {
	var buffer [128]byte
	switch first := doc[0]; {
	case first == '"' && doc[len(doc)-1] == '"':
		text := types.UnquoteJSON(doc)
		if len(text)+len(`""`) == len(doc) || string(types.AppendJSONString(buffer[:0], text)) == doc {
			return Text, types.StringValue(text)
		}
	case first == '-' || first >= '0' && first <= '9':
		if n, ok := types.JSONInteger(doc); ok {
			return Integer, types.IntValue(n)
		}
		if !strings.ContainsAny(doc, ".e") {
			break
		}
		if f, err := strconv.ParseFloat(doc, 64); err == nil && string(types.AppendJSONDouble(buffer[:0], f)) == doc {
			return Double, types.FloatValue(f)
		}
	}
	return Other, types.StringValue(doc)
}

// Append appends the document of a value of the kind.
func (k Kind) Append(dst []byte, v types.Value) []byte {
	switch k {
	case Integer:
		return strconv.AppendInt(dst, v.Int(), 10)
	case Double:
		return types.AppendJSONDouble(dst, v.Float())
	case Text:
		return types.AppendJSONString(dst, v.Str())
	}
	return append(dst, v.Str()...)
}
