package function

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// Param is what a function takes in one position. The argument is converted to it before the function sees it.
type Param uint8

// The kinds of parameter.
const (
	Any Param = iota // as it is: the function converts it, if at all

	Number // an integer, a decimal or a float
	Double
	Count   // a BIGINT; what is too large stays large
	Int32   // a whole number, clamped to 32 bits
	Bits    // an integer whose low 64 bits count
	Seconds // a number of seconds, to the microsecond

	Date
	Datetime
	DateParts // a DATE whose month or day may be 0
	DatetimeParts
	Time

	String        // a string under its own collation
	Text          // a string under the collation that all Text arguments share
	Padding       // a string that takes that collation, and has no say in it
	Bytes         // a string as its character set spells it
	BytesOrNumber // Bytes, unless it is a number

	Shape        // the bytes of a geometry
	Doc          // a JSON document, or its text
	DocOrNull    // a Doc whose NULL does not make the result NULL
	StringOrNull // likewise a String
	JSONValue    // a value to put in a document, in which NULL becomes null
)

// Signature lists a function's parameters: all of Args, then the first few of Optional, then all of Repeated any number
// of times.
type Signature struct {
	Args, Optional, Repeated []Param
	// InGrammar says that MySQL's parser counts the arguments, so that a wrong number is a syntax error.
	InGrammar bool
}

// unchecked is the signature of a function whose arguments the table never sees.
var unchecked = takes().repeated(Any)

func takes(args ...Param) Signature { return Signature{Args: args} }

func (s Signature) optional(params ...Param) Signature {
	s.Optional = params
	return s
}

func (s Signature) repeated(params ...Param) Signature {
	s.Repeated = params
	return s
}

func (s Signature) inGrammar() Signature {
	s.InGrammar = true
	return s
}

// Accepts reports whether a call may have n arguments.
func (s Signature) Accepts(n int) bool {
	extra := n - len(s.Args) - len(s.Optional)
	if extra <= 0 {
		return n >= len(s.Args)
	}
	return len(s.Repeated) > 0 && extra%len(s.Repeated) == 0
}

// Param returns the parameter for argument i of a call that s accepts.
func (s Signature) Param(i int) Param {
	if i < len(s.Args) {
		return s.Args[i]
	}
	i -= len(s.Args)
	if i < len(s.Optional) {
		return s.Optional[i]
	}
	return s.Repeated[(i-len(s.Optional))%len(s.Repeated)]
}

// texts returns the arguments that decide the call's collation.
func (c *call) texts() (texts []*expr.Expr) {
	for i, arg := range c.given {
		if c.signature.Param(i) == Text {
			texts = append(texts, arg)
		}
	}
	return texts
}

// converted returns argument i as its parameter wants it.
func (c *call) converted(i int) *expr.Expr {
	arg := c.given[i]
	switch c.signature.Param(i) {
	case Number:
		return expr.AsNumber(arg)
	case Double:
		return expr.AsDouble(arg)
	case Count:
		return asCount(arg)
	case Int32:
		return asInt32(arg)
	case Bits:
		return expr.AsBits(arg)
	case Seconds:
		return asSeconds(arg)
	case Date:
		return asDate(arg)
	case Datetime:
		return asDatetime(arg)
	case DateParts:
		return expr.AsDateParts(arg, dateType)
	case DatetimeParts:
		return expr.AsDateParts(arg, types.Datetime6)
	case Time:
		return expr.As(arg, time6)
	case String, StringOrNull:
		return expr.AsString(arg)
	case Text, Padding:
		return expr.AsText(arg, c.collation)
	case Bytes, Shape:
		return asBytes(arg)
	case BytesOrNumber:
		if !arg.Type.IsNumber() {
			return asBytes(arg)
		}
	case Doc:
		if i == 0 { // the kernel reads a later one, and only if none before it is NULL
			return asDocument(c.name, i, arg)
		}
	case DocOrNull:
		return asDocument(c.name, i, arg)
	case JSONValue:
		return expr.ToJSON(arg)
	}
	return arg
}

var (
	int32Type = types.Type{Kind: types.Int, Bits: 32}
	dateType  = types.Type{Kind: types.Date}
	time6     = types.Type{Kind: types.Time, Scale: 6}
	jsonType  = types.Type{Kind: types.JSON}
)

func asDate(e *expr.Expr) *expr.Expr { return expr.As(e, dateType) }

func asDatetime(e *expr.Expr) *expr.Expr { return expr.As(e, types.Datetime6) }

func asBytes(e *expr.Expr) *expr.Expr { return expr.Encoded(expr.AsString(e)) }

// asCount returns e as a BIGINT, for an argument that counts something: what is too large stays large.
func asCount(e *expr.Expr) *expr.Expr {
	if e.Type.Kind == types.Int {
		return e
	}
	if e.Type.Class() == types.Bytes && !e.Numeric || e.Type.IsTemporal() { // a text's fraction is cut off
		return expr.NewCast(e, types.BigInt)
	}
	number := expr.AsNumber(e)
	mayOverflow := !number.Type.IsInteger()
	return lossy("to_bigint", types.BigInt, func(v []types.Value) (types.Value, error) {
		count, fault := types.Convert(v[0], number.Type, types.BigInt)
		if fault == types.OutOfRange && mayOverflow {
			return count, expr.Truncated("INTEGER", types.ToText(number.Type, v[0]))
		}
		return count, nil
	}, number)
}

func asInt32(e *expr.Expr) *expr.Expr {
	return exact("clamp", types.BigInt, func(v []types.Value) (int64, bool) {
		return min(max(v[0].Int(), -1<<31), 1<<31), true
	}, asCount(e))
}

// asSeconds returns e with six decimals. What is too large stays large.
func asSeconds(e *expr.Expr) *expr.Expr {
	t := types.DecimalOf(18, 6)
	if e.Type.Class() == types.Bytes && !e.Numeric {
		e = expr.NewCast(e, types.DecimalOf(types.MaxPrecision, 9))
	}
	number := expr.AsNumber(e)
	seconds := lossy("to_seconds_number", t, func(v []types.Value) (types.Value, error) {
		if _, fault := types.Convert(v[0], number.Type, types.BigInt); fault != types.OK && !number.Type.IsInteger() {
			return types.Cast(v[0], number.Type, t), expr.Truncated("DECIMAL", types.ToText(number.Type, v[0]))
		}
		return types.Cast(v[0], number.Type, t), nil
	}, number)
	if number.Type.IsInteger() {
		seconds.Fn.Vector = expr.UnaryIntKernel(func(n int64) (int64, bool) {
			return n * types.Second, expr.AbsUint(n) < 1e12
		})
	}
	return seconds
}
