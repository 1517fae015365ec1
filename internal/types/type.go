// Package types holds MySQL's rules for values: how each type is represented, compared, converted, collated,
// printed and encoded as a key. Zone maps, kernels, indexes and hash tables all ask it, so they cannot disagree.
package types

import (
	"fmt"
	"strings"
)

// Kind names a family of MySQL types. The numbers are stored in files: add new kinds at the end.
type Kind uint8

// The kinds. BINARY, VARBINARY and BLOB are Char, Varchar and Text under the Binary collation.
const (
	Null      Kind = iota // the type of a bare NULL
	Int                   // signed, of Bits bits
	Uint                  // unsigned, of Bits bits
	Decimal               // an integer, scaled by 10^Scale
	Float32               // FLOAT, held widened
	Float64               // DOUBLE
	Date                  // days since 1970-01-01
	Datetime              // microseconds since 1970-01-01
	Timestamp             // as Datetime
	Time                  // microseconds
	Year                  // 0, or 1901 to 2155
	Bit                   // unsigned, of Bits bits
	Enum                  // the label's position, from 1
	Set                   // a bit for each label
	Char
	Varchar
	Text
	JSON     // the text that MySQL prints
	Geometry // SRID and WKB, as MySQL stores it
	Vector   // little-endian float32s
)

// Class is how the values of a type are held.
type Class uint8

// The classes.
const (
	Exact Class = iota // int64, or Wide where that does not fit
	Float              // float64
	Bytes              // string
)

// MySQL's limits for DECIMAL.
const (
	MaxPrecision = 65
	MaxScale     = 30
)

// Type is a MySQL type. Types compare with ==, except that equal Labels may have two addresses.
type Type struct {
	Kind      Kind
	Bits      uint8 // of Int, Uint and Bit
	Precision uint8 // a Decimal's digits in all
	Scale     uint8 // a Decimal's digits after the point; the fractional digits of a time
	Hidden    uint8 // the last digits of Scale, which a quotient carries but does not show; 0 in any column
	// These three change only how a value is shown and compared. A stored column has none of them.
	Width    uint8  // of a number with ZEROFILL
	Decimals uint8  // of FLOAT(M,D) and what is computed from it: D + 1
	Zone     ZoneID // if set, a DATETIME or TIMESTAMP is an instant, held in UTC and shown in this zone

	Length    uint32 // characters of Char and Varchar, bytes of Text, dimensions of Vector
	Collation *Collation
	Labels    *Labels // of Enum and Set
}

// Common types.
var (
	BigInt    = Type{Kind: Int, Bits: 64}
	BigUint   = Type{Kind: Uint, Bits: 64}
	Bool      = Type{Kind: Int, Bits: 8}
	Double    = Type{Kind: Float64}
	Datetime6 = Type{Kind: Datetime, Scale: 6}
	LongText  = TextOf(Default)
	LongBlob  = TextOf(Binary)
)

// TextOf returns the type of a string of any length.
func TextOf(c *Collation) Type { return Type{Kind: Text, Length: 1<<32 - 1, Collation: c} }

// VarcharOf returns VARCHAR(length), or a text type where that is too long for one.
func VarcharOf(length int, c *Collation) Type {
	if length > 16383 {
		return TextOf(c)
	}
	return Type{Kind: Varchar, Length: uint32(length), Collation: c}
}

// DecimalOf returns DECIMAL(precision, scale), cut to MySQL's limits.
func DecimalOf(precision, scale int) Type {
	scale = min(scale, MaxScale)
	return Type{Kind: Decimal, Precision: uint8(min(max(precision, scale, 1), MaxPrecision)), Scale: uint8(scale)}
}

// Class returns how the type's values are held.
func (t Type) Class() Class {
	switch {
	case t.Kind >= Char:
		return Bytes
	case t.Kind == Float32 || t.Kind == Float64:
		return Float
	}
	return Exact
}

// IsInteger reports whether t acts as a whole number in arithmetic and comparison.
func (t Type) IsInteger() bool {
	return t.Kind == Int || t.Kind == Uint || t.Kind == Year || t.Kind == Bit
}

// IsUnsigned reports whether t is an integer type without negative values.
func (t Type) IsUnsigned() bool { return t.Kind == Uint || t.Kind == Year || t.Kind == Bit }

// IsNumber reports whether t is an integer, decimal or floating-point type.
func (t Type) IsNumber() bool { return t.IsInteger() || t.Kind == Decimal || t.Class() == Float }

// IsString reports whether t is a character or binary string.
func (t Type) IsString() bool { return t.Kind >= Char && t.Kind <= Text }

// IsLabelled reports whether t is ENUM or SET.
func (t Type) IsLabelled() bool { return t.Kind == Enum || t.Kind == Set }

// HasDate reports whether t is DATE, DATETIME or TIMESTAMP.
func (t Type) HasDate() bool { return t.Kind >= Date && t.Kind <= Timestamp }

// IsTemporal reports whether t has a date or is TIME.
func (t Type) IsTemporal() bool { return t.Kind >= Date && t.Kind <= Time }

// Shown returns t without a quotient's hidden digits.
func (t Type) Shown() Type {
	t.Scale -= t.Hidden
	t.Hidden = 0
	return t
}

// Plain returns t without ZEROFILL.
func (t Type) Plain() Type {
	t.Width = 0
	return t
}

// Bare returns t as a table holds it.
func (t Type) Bare() Type {
	t.Width, t.Decimals, t.Zone = 0, 0, 0
	return t
}

// FixedDecimals returns how many decimals a number of the type is shown with, unless that varies.
func (t Type) FixedDecimals() (n int, fixed bool) {
	if t.Class() == Exact {
		return int(t.Shown().Scale), !t.IsLabelled()
	}
	return int(t.Decimals) - 1, t.Decimals > 0
}

// WithDecimals returns a floating-point type that is shown with n decimals.
func (t Type) WithDecimals(n int) Type {
	t.Decimals = 0
	if n <= MaxScale {
		t.Decimals = uint8(n + 1)
	}
	return t
}

// Digits returns how many decimal digits t has before and after the point when it acts as an exact number.
func (t Type) Digits() (whole, fraction int) {
	switch t.Kind {
	case Decimal:
		return max(int(t.Precision)-int(t.Scale-t.Hidden), 0), int(t.Scale)
	case Int, Uint, Bit:
		bits := int(t.Bits)
		if t.Kind == Int {
			bits--
		}
		return bits*30103/100000 + 1, 0
	case Year:
		return 4, 0
	case Date:
		return 8, 0
	case Datetime, Timestamp:
		return 14, int(t.Scale)
	case Time:
		return 7, int(t.Scale)
	case Null:
		return 0, 0
	}
	return 20, 0
}

// Alike reports whether a value of t means the same, and sorts the same, when it is read as a value of u.
func (t Type) Alike(u Type) bool {
	switch {
	case t.IsInteger() || t.Kind == Decimal:
		return (u.IsInteger() || u.Kind == Decimal) && t.Scale == u.Scale
	case t.Class() == Float:
		return u.Class() == Float
	case t.IsString():
		return u.IsString() && t.Collation == u.Collation
	case t.Kind == Datetime || t.Kind == Timestamp:
		isInstant := func(t Type) bool { return t.Zone != 0 || t.Kind == Timestamp }
		return (u.Kind == Datetime || u.Kind == Timestamp) && (t.Zone == u.Zone || isInstant(t) && isInstant(u))
	case t.IsLabelled():
		return t.Kind == u.Kind && t.Labels.equal(u.Labels)
	}
	return t.Kind == u.Kind
}

func (t Type) String() string { return strings.ToUpper(fmt.Sprint(t.SQL())) }
