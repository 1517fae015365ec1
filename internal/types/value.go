package types

import (
	"encoding/binary"
	"math"
)

type tag uint8

const (
	tagNull tag = iota
	tagInt
	tagWide
	tagFloat
	tagBytes
)

// Value is one value, without its type. The zero Value is NULL. Two Values are == when their bits are the same;
// Compare says whether MySQL holds them equal.
type Value struct {
	s   string // Bytes, or the 32 bytes of a Wide that does not fit in n
	n   int64
	tag tag
}

// IntValue returns an Exact value.
func IntValue(n int64) Value { return Value{n: n, tag: tagInt} }

// UintValue returns an Exact value.
func UintValue(n uint64) Value { return WideValue(Wide{n}) }

// BoolValue returns 1 or 0.
func BoolValue(b bool) Value {
	if b {
		return IntValue(1)
	}
	return IntValue(0)
}

// WideValue returns an Exact value, which is narrow if it fits in an int64.
func WideValue(w Wide) Value {
	if n, ok := w.Int64(); ok {
		return IntValue(n)
	}
	var b [32]byte
	for i, word := range w {
		binary.LittleEndian.PutUint64(b[8*i:], word)
	}
	return Value{s: string(b[:]), tag: tagWide}
}

// FloatValue returns a Float value.
func FloatValue(f float64) Value { return Value{n: int64(math.Float64bits(f)), tag: tagFloat} }

// StringValue returns a Bytes value.
func StringValue(s string) Value { return Value{s: s, tag: tagBytes} }

// These two bound strings of which nothing is known, since a collation has no greatest. Only Compare tells them from
// the empty string, so they may stand only in a zone map, and must not be computed with.
var (
	BelowAllStrings = Value{n: -1, tag: tagBytes}
	AboveAllStrings = Value{n: 1, tag: tagBytes}
)

// IsUnbounded reports whether v is BelowAllStrings or AboveAllStrings.
func (v Value) IsUnbounded() bool { return v.tag == tagBytes && v.n != 0 }

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.tag == tagNull }

// IsWide reports whether v is an Exact value beyond int64.
func (v Value) IsWide() bool { return v.tag == tagWide }

// Class returns how v is held. NULL counts as Exact.
func (v Value) Class() Class {
	switch v.tag {
	case tagFloat:
		return Float
	case tagBytes:
		return Bytes
	}
	return Exact
}

// Int returns an Exact value that is not wide.
func (v Value) Int() int64 { return v.n }

// Uint returns the low 64 bits of an Exact value.
func (v Value) Uint() uint64 { return v.Wide()[0] }

// Wide returns any Exact value.
func (v Value) Wide() Wide {
	if v.tag != tagWide {
		return WideOf(v.n)
	}
	var w Wide
	for i := range w {
		w[i] = binary.LittleEndian.Uint64([]byte(v.s[8*i : 8*i+8]))
	}
	return w
}

// Float returns a Float value.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.n)) }

// Str returns a Bytes value.
func (v Value) Str() string { return v.s }

// Typed is a value with its type.
type Typed struct {
	Value Value
	Type  Type
}

// As returns v with the type t.
func (v Value) As(t Type) Typed { return Typed{v, t} }

// Text returns the value as MySQL prints it.
func (v Typed) Text() string { return ToText(v.Type, v.Value) }
