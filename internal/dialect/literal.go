package dialect

import (
	"encoding/hex"
	"math/big"
	"strings"
)

// LiteralKind says how a Literal was written.
type LiteralKind uint8

// The kinds of literal.
const (
	Null   LiteralKind = iota
	Number             // Text is its digits, with a sign, a point and an exponent if it has them
	String             // Text is its value
	Binary             // Text is its bytes
	Hex                // Text is its bytes, which a numeric column reads as a number
	Param              // Index says which ?, from 0
)

// Literal is a constant or a parameter. Its text may share the statement's memory.
type Literal struct {
	Text  string
	Index int32
	Kind  LiteralKind
}

func literalOf(t token, mode Mode) (Literal, bool) {
	switch {
	case t.kind == tNumber:
		return Literal{Kind: Number, Text: t.text}, true
	case t.kind == tString:
		return Literal{Kind: String, Text: unquoteString(t.text, mode)}, true
	case t.kind == tParam:
		return Literal{Kind: Param, Index: t.param}, true
	case t.kind == tHex && hasWholeBytes(t.text) && hexBytes(t.text) != "":
		return Literal{Kind: Hex, Text: hexBytes(t.text)}, true
	case t.kind == tBits:
		digits := strings.TrimSuffix(t.text[2:], "'")
		if n, ok := new(big.Int).SetString(digits, 2); ok && n.Sign() >= 0 {
			return Literal{Kind: Hex, Text: string(n.FillBytes(make([]byte, (len(digits)+7)/8)))}, true
		}
	case t.is("true"):
		return Literal{Kind: Number, Text: "1"}, true
	case t.is("false"):
		return Literal{Kind: Number, Text: "0"}, true
	}
	return Literal{}, t.is("null")
}

// hasWholeBytes refuses X'…' with an odd number of digits. 0x… gets a leading zero.
func hasWholeBytes(text string) bool { return text[0] == '0' || len(text)%2 == 1 }

func hexBytes(text string) string {
	digits := strings.TrimSuffix(text[2:], "'")
	if len(digits)%2 == 1 {
		digits = "0" + digits
	}
	decoded, err := hex.DecodeString(digits)
	if err != nil {
		return ""
	}
	return string(decoded)
}
