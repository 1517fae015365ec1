package expr

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Origin is MySQL's coercibility: where two collations meet, that of the lower Origin wins.
type Origin int8

// The origins.
const (
	Explicit  Origin = iota - 1 // COLLATE
	Implicit                    // a column
	System                      // USER() and the like
	Literal                     // also a parameter
	Converted                   // the text of a number or date
)

func (o Origin) String() string {
	return [...]string{"EXPLICIT", "IMPLICIT", "SYSCONST", "COERCIBLE", "NUMERIC"}[o+1]
}

func (e *Expr) collation() (*types.Collation, Origin) {
	switch {
	case e.Type.Collation != nil:
		return e.Type.Collation, e.Origin
	case e.Type.Kind == types.JSON:
		return types.CollationOf(sql.Collation_utf8mb4_bin), Implicit
	case e.Type.Class() == types.Bytes || e.Type.Kind == types.Bit:
		return types.Binary, Implicit
	}
	return types.Default, Converted
}

func strongest(args []*Expr) Origin {
	best := Converted
	for _, arg := range args {
		_, origin := arg.collation()
		best = min(best, origin)
	}
	return min(best, Literal)
}

// withoutComparing holds the operations that only put texts together or choose one, and so allow any collations to
// meet.
var withoutComparing = []string{"concat", "concat_ws", "group_concat", "case", "coalesce", "lead"}

// CommonCollation returns the collation under which the text of args meets.
func CommonCollation(operation string, args ...*Expr) (*types.Collation, error) {
	c, origin := types.Default, Converted+1
	for _, arg := range args {
		other, its := arg.collation()
		if its < origin {
			c, origin = other, its
		} else if its == origin && other != c {
			winner := tieBreak(c, other)
			if winner == nil && slices.Contains(withoutComparing, operation) &&
				c.ID.CharacterSet() == other.ID.CharacterSet() {
				winner = types.CollationOf(c.ID.CharacterSet().BinaryCollation())
			}
			if winner == nil || origin == Explicit {
				return nil, sqlerr.ErrCollationMix.New(
					"Illegal mix of collations (%s,%s) and (%s,%s) for operation '%s'",
					c, origin, other, its, operation)
			}
			c = winner
		}
	}
	return c, nil
}

func tieBreak(a, b *types.Collation) *types.Collation {
	rank := func(c *types.Collation) int64 {
		charset := c.ID.CharacterSet()
		switch {
		case c == types.Binary:
			return 100
		case strings.HasPrefix(charset.Name(), "utf") || charset == sql.CharacterSet_ascii:
			return 2 * (charset.MaxLength() - 1)
		}
		return 1
	}
	x, y := rank(a), rank(b)
	if a.ID.CharacterSet() == b.ID.CharacterSet() {
		x = types.BoolValue(strings.HasSuffix(a.String(), "_bin")).Int()
		y = types.BoolValue(strings.HasSuffix(b.String(), "_bin")).Int()
	}
	if x > y {
		return a
	}
	if y > x {
		return b
	}
	return nil
}

func isTextual(t types.Type) bool { return t.Class() == types.Bytes || t.IsLabelled() }

func isExactNumber(t types.Type) bool { return t.IsInteger() || t.Kind == types.Decimal }

// decimalType returns a DECIMAL that shows some of its fractional digits, and carries more.
func decimalType(whole, shown, carried int) types.Type {
	t := types.DecimalOf(whole+min(shown, types.MaxScale), shown)
	t.Hidden = uint8(max(min(carried, types.MaxScale)-int(t.Scale), 0))
	t.Scale += t.Hidden
	return t
}

// mergeExact returns a type that holds the values of two exact numeric types.
func mergeExact(a, b types.Type) types.Type {
	if a.IsInteger() && b.IsInteger() {
		bits := func(t types.Type) uint8 {
			if t.Kind == types.Year || t.Kind == types.Bit {
				return 64
			}
			return t.Bits
		}
		if a.IsUnsigned() && b.IsUnsigned() {
			return types.Type{Kind: types.Uint, Bits: max(bits(a), bits(b))}
		}
		if a.IsUnsigned() == b.IsUnsigned() {
			return types.Type{Kind: types.Int, Bits: max(a.Bits, b.Bits)}
		}
		if !(a.IsUnsigned() && a.Bits == 64 || b.IsUnsigned() && b.Bits == 64) {
			return types.BigInt
		}
	}
	wholeA, carriedA := a.Digits()
	wholeB, carriedB := b.Digits()
	return decimalType(max(wholeA, wholeB), int(max(a.Shown().Scale, b.Shown().Scale)), max(carriedA, carriedB))
}

// CommonType returns the type of a result that may be any of args, as in CASE or UNION.
func CommonType(operation string, args ...*Expr) (types.Type, error) {
	var t types.Type
	length := 0
	for _, arg := range args {
		u := arg.Type
		length = max(length, u.TextLength())
		switch {
		case u.Kind == types.Null || t == u && !u.IsLabelled():
		case t.Kind == types.Null && !u.IsLabelled():
			t = u
		case isExactNumber(t) && isExactNumber(u):
			t = mergeExact(t, u)
		case t.IsNumber() && u.IsNumber():
			t = types.Double
		case t.IsTemporal() && u.IsTemporal():
			t.Scale = max(t.Scale, u.Scale)
			if t.Kind != u.Kind {
				t.Kind = types.Datetime
			}
		default:
			t = types.LongText
		}
	}
	if !t.IsString() {
		return t, nil
	}
	c, err := CommonCollation(operation, args...)
	return types.VarcharOf(length, c), err
}

// numberType returns the type that e has in arithmetic.
func (e *Expr) numberType() types.Type {
	switch t := e.Type; {
	case e.Numeric:
		return types.BigUint
	case t.IsNumber():
		return t
	case t.IsTemporal() && t.Scale == 0:
		return types.BigInt
	case t.IsTemporal():
		whole, fraction := t.Digits()
		return types.DecimalOf(whole+fraction, fraction)
	}
	return types.Double
}

// AsNumber returns e as an integer, decimal or floating-point number.
func AsNumber(e *Expr) *Expr { return As(e, e.numberType()) }

// AsDouble returns e as a floating-point number.
func AsDouble(e *Expr) *Expr { return As(e, types.Double) }

// AsText returns e as a string under c.
func AsText(e *Expr, c *types.Collation) *Expr {
	if c == types.Binary {
		return As(e, types.LongBlob)
	}
	return As(e, types.VarcharOf(e.Type.TextLength(), c))
}

// AsString returns e as a string under its own collation.
func AsString(e *Expr) *Expr {
	c, _ := e.collation()
	return AsText(e, c)
}

// asCount returns e as a BIGINT, for an argument that counts something: what is too large stays large.
func asCount(e *Expr) *Expr {
	if e.Type.Kind == types.Int {
		return e
	}
	if e.Type.IsString() { // the text is read as an integer, so a fraction is cut off
		return NewCast(e, types.BigInt)
	}
	e = AsNumber(e)
	from := e.Type
	return NewCall(&Function{Name: "to_bigint", Row: total(func(a []types.Value) types.Value {
		v, _ := types.Convert(a[0], from, types.BigInt)
		return v
	})}, types.BigInt, e)
}

// AsCondition returns e as a condition.
func AsCondition(e *Expr) *Expr {
	if e.Type.Kind == types.Int || e.Type.Kind == types.Null {
		return e
	}
	e = AsNumber(e)
	return Compared(NotEqual, e, As(False, e.Type))
}

// As returns e where a value of t is needed: e itself if its values already mean the same as t's.
func As(e *Expr, t types.Type) *Expr {
	if e.Type.Alike(t) && (!t.IsNumber() || !e.Numeric) {
		return e
	}
	return Retype(e, t)
}

// Retype returns e with exactly the type t, which holds its values.
func Retype(e *Expr, t types.Type) *Expr {
	if e.Type == t {
		return e
	}
	return NewCast(e, t)
}

// NewCast returns CAST(e AS t).
func NewCast(e *Expr, t types.Type) *Expr {
	if e.Numeric && t.IsNumber() {
		v, _ := types.ParseText(e.Value.Str(), types.Type{Kind: types.Bit, Bits: 64})
		e = NewConst(v, types.BigUint)
	}
	if e.Type.Kind == types.Time && t.HasDate() {
		e = today(e)
	}
	cast := &Expr{Op: Cast, Type: t, Args: []*Expr{e}}
	_, cast.Origin = e.collation()
	if e.Op == Const {
		return folded(cast, types.Cast(e.Value, e.Type, t))
	}
	return cast
}

// NewCollate returns e COLLATE c.
func NewCollate(e *Expr, c *types.Collation) *Expr {
	collated := *AsText(e, c)
	collated.Origin = Explicit
	return &collated
}

// preserves reports whether casting from one type to another keeps each value's bits.
func preserves(from, to types.Type) bool {
	switch {
	case from == to && !to.IsString():
		return true
	case from.IsString() && to.IsString():
		return to.Kind != types.Char &&
			(to.Kind == types.Text || to.Collation != types.Binary && int(to.Length) >= from.TextLength())
	case !from.Alike(to):
		return false
	case isExactNumber(to):
		return contains(to, from)
	}
	return to.Kind == types.Float64 || to.IsTemporal() && to.Kind != types.Timestamp && to.Scale >= from.Scale
}

// contains reports whether an exact numeric type has room for the whole digits of another.
func contains(outer, inner types.Type) bool {
	if outer.Kind == types.Decimal {
		room, _ := outer.Digits()
		need, _ := inner.Digits()
		return room >= need
	}
	if outer.Kind == types.Year || inner.Kind == types.Decimal {
		return false
	}
	if inner.Kind == types.Year {
		return outer.Bits >= 16
	}
	return outer.IsUnsigned() == inner.IsUnsigned() && outer.Bits >= inner.Bits ||
		inner.IsUnsigned() && outer.Bits > inner.Bits
}
