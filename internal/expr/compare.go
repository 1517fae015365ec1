package expr

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Cmp is a comparison: the set of the outcomes Less, Equal and Greater for which it holds.
type Cmp uint8

// The comparisons.
const (
	Less Cmp = 1 << iota
	Equal
	Greater
	nullSafe

	LessOrEqual    = Less | Equal
	GreaterOrEqual = Greater | Equal
	NotEqual       = Less | Greater
	Same           = Equal | nullSafe // <=>
)

func (c Cmp) String() string {
	if c == Same {
		return "<=>"
	}
	return [...]string{Less: "<", Equal: "=", Greater: ">", LessOrEqual: "<=", GreaterOrEqual: ">=", NotEqual: "<>"}[c]
}

// Flip returns the comparison with its operands exchanged.
func (c Cmp) Flip() Cmp { return c&^NotEqual | c&Less<<2 | c&Greater>>2 }

// Negate returns the opposite of a comparison other than Same.
func (c Cmp) Negate() Cmp { return c ^ (Less | Equal | Greater) }

// holds reports whether c holds for operands in the order -1, 0 or 1.
func (c Cmp) holds(order int) bool { return c>>(order+1)&1 != 0 }

var (
	time6    = types.Type{Kind: types.Time, Scale: 6}
	dateType = types.Type{Kind: types.Date}
	jsonType = types.Type{Kind: types.JSON}
	// numeral holds a string that is compared with an exact number.
	numeral = types.DecimalOf(types.MaxPrecision, 20)
)

// comparisonType returns the type in which MySQL compares a with b.
func comparisonType(op string, a, b *Expr) (types.Type, error) {
	x, y := a.Type, b.Type
	switch {
	case x.Kind == types.Null:
		return y, nil
	case y.Kind == types.Null:
		return x, nil
	case x.Kind == types.Year && y.IsTemporal(), y.Kind == types.Year && x.IsTemporal():
		return x, sqlerr.Unsupported("comparing a YEAR with a date or a time: take YEAR() of that")
	case x.Kind == types.JSON && y.Kind == types.Time, y.Kind == types.JSON && x.Kind == types.Time:
		return x, sqlerr.Unsupported("comparing a TIME with JSON: cast one to the other")
	case x.Kind == types.JSON || y.Kind == types.JSON:
		return jsonType, nil
	case isTextual(x) && isTextual(y):
		c, err := CommonCollation(op, a, b)
		return types.TextOf(c), err
	case x.IsTemporal() && x.Alike(y):
		x.Scale = max(x.Scale, y.Scale)
		return x, nil
	case x.Kind == types.Time && a.isStored() && y.HasDate() && b.Op == Const,
		y.Kind == types.Time && b.isStored() && x.HasDate() && a.Op == Const: // a constant takes a column's type
		return time6, nil
	case x.IsTemporal() && y.IsTemporal():
		return types.Datetime6, nil
	case leads(y, x):
		return comparisonType(op, b, a)
	case x.Kind == types.Time && isTextual(y) && !(a.isStored() && readsAsTime(b)):
		c, err := CommonCollation(op, a, b)
		return types.TextOf(c), err
	case x.IsTemporal() &&
		(isTextual(y) || b.isLiteral() && (b.Op == Param || a.Op != Const) && isTemporalNumber(b, x)):
		if x.Kind == types.Time {
			return time6, nil
		}
		return types.Datetime6, nil
	case IsExactNumber(x) && !a.isLiteral() && isLiteralText(b):
		if whole, fraction := x.Digits(); whole > 45 || fraction > 20 {
			scale := min(max(fraction, types.MaxPrecision-whole), types.MaxScale)
			return types.DecimalOf(types.MaxPrecision, scale), nil
		}
		return numeral, nil
	}
	if y.IsLabelled() {
		y = types.BigUint
	} else {
		y = b.numberType()
	}
	x = a.numberType()
	if IsExactNumber(x) && IsExactNumber(y) {
		return mergeExact(x, y), nil
	}
	return types.Double, nil
}

// leads reports whether x, and not y, decides how the two are compared: a date or time does, then a YEAR, then any
// other number.
func leads(x, y types.Type) bool {
	if x.IsTemporal() {
		return true
	}
	if y.IsNumber() {
		return x.Kind == types.Year && y.Kind != types.Year
	}
	return x.IsNumber() && !y.IsTemporal()
}

// readsAsTime reports whether a text is compared with a TIME column as a time. MySQL compares any other as text.
func readsAsTime(text *Expr) bool {
	text = Fold(text, nil)
	if text.Op != Const {
		return text.isLiteral()
	}
	_, fault := types.Convert(text.Value, text.Type, time6)
	return fault == types.OK
}

func isLiteralText(e *Expr) bool { return e.Type.IsString() && !e.Numeric && e.isLiteral() }

// isTemporalNumber reports whether a number spells a date or time. A parameter is taken to.
func isTemporalNumber(e *Expr, t types.Type) bool {
	e = Fold(e, nil)
	if e.Op != Const {
		return true
	}
	if t.Kind == types.Timestamp {
		t.Kind = types.Datetime
	}
	_, fault := types.Convert(e.Value, e.Type, t)
	return fault == types.OK
}

// comparand returns e, which is compared with other, as a value of t.
func comparand(e, other *Expr, t types.Type) *Expr {
	switch {
	case t.Kind == types.JSON && e.Type.Kind != types.JSON:
		return ToJSON(e)
	case other.Type.Kind == types.Year && e.Op == Const && e.Type.Kind != types.Year && !e.Numeric:
		if year, fault := types.Convert(e.Value, e.Type, other.Type); fault == types.OK && e.Type.Scale == 0 {
			e = NewConst(year, other.Type)
		}
	case t.Kind == types.Decimal && other.Type.IsInteger() && e.Type.IsString():
		return newCast(e, t, inexact|compared)
	case t.Kind == types.Decimal && e.Type.IsString():
		return newCast(e, t, compared)
	case t.HasDate() && e.Op == Param && e.Origin == Literal && !e.Type.IsTemporal():
		return AsArgumentDate(e, t)
	case t.HasDate() && !e.Type.IsTemporal() && e.Type.Kind != types.Null:
		return newCast(e, t, compared)
	}
	return As(e, t)
}

// fixedFloatOrder returns the sign of a - b for floats with fixed decimals, which are equal if they show the same.
// It returns nil for any other operands.
func fixedFloatOrder(a, b *Expr) *Expr {
	t := floatResult(a.Type, b.Type, 0)
	sameColumns := a.Type == b.Type && a.isStored() && b.isStored() // stored values have been rounded
	if a.Type.Decimals+b.Type.Decimals == 0 || t.Decimals == 0 || sameColumns || !a.Type.IsNumber() ||
		!b.Type.IsNumber() {
		return nil
	}
	precision := 5 / math.Pow10(int(t.Decimals))
	row := Infallible(func(v []types.Value) types.Value {
		if math.Abs(v[0].Float()-v[1].Float()) < precision {
			return types.IntValue(0)
		}
		return types.IntValue(int64(cmp.Compare(v[0].Float(), v[1].Float())))
	})
	name := fmt.Sprint("compare_to_decimals_", t.Decimals-1)
	return NewCall(&Function{Name: name, Row: row}, types.BigInt, AsDouble(a), AsDouble(b))
}

// isStored reports whether e is a column, perhaps of an outer query or of a row in hand.
func (e *Expr) isStored() bool {
	return e.Op == Column || e.Op == Outer || e.Op == Param && e.Origin == Implicit
}

// NewCompare returns a cmp b.
func NewCompare(cmp Cmp, a, b *Expr) (*Expr, error) {
	if order := fixedFloatOrder(a, b); order != nil {
		if cmp == Same {
			bothNull := NewAnd(NewIsNull(a), NewIsNull(b))
			return NewOr(Compared(Same, order, False), bothNull), nil
		}
		return Compared(cmp, order, False), nil
	}
	t, err := comparisonType(cmp.String(), a, b)
	if err != nil {
		return nil, err
	}
	return Compared(cmp, comparand(a, b, t), comparand(b, a, t)), nil
}

// Compared returns a cmp b for operands that are Alike.
func Compared(cmp Cmp, a, b *Expr) *Expr {
	return &Expr{Op: Compare, Cmp: cmp, Type: types.Bool, Args: []*Expr{a, b}}
}

// NewRowCompare compares two rows of the same width, the first columns first.
func NewRowCompare(cmp Cmp, a, b []*Expr) (*Expr, error) {
	if cmp == NotEqual && len(a) > 1 {
		equal, err := NewRowCompare(Equal, a, b)
		if err != nil {
			return nil, err
		}
		return NewNot(equal), nil
	}
	last := len(a) - 1
	e, err := NewCompare(cmp, a[last], b[last])
	for i := last - 1; i >= 0 && err == nil; i-- {
		var equal *Expr
		equal, err = NewCompare(cmp&nullSafe|Equal, a[i], b[i])
		if err != nil {
			break
		}
		e = NewAnd(equal, e)
		if cmp&NotEqual != 0 { // so equal is no <=>, and is one Compare
			e = NewOr(Compared(cmp&NotEqual, equal.Args[0], equal.Args[1]), e)
		}
	}
	return e, err
}

// NewIn returns e IN (list). Items are grouped by the type in which they are compared.
func NewIn(e *Expr, list iter.Seq[*Expr]) (*Expr, error) {
	var groups []*Expr
next:
	for item := range list {
		t, err := comparisonType("IN", e, item)
		if err != nil {
			return nil, err
		}
		item = comparand(item, e, t)
		for _, g := range groups {
			if g.Args[0].Type.Alike(t) {
				g.Args = append(g.Args, item)
				continue next
			}
		}
		groups = append(groups, &Expr{Op: In, Type: types.Bool, Args: []*Expr{comparand(e, item, t), item}})
	}
	for i, g := range groups {
		if len(g.Args) == 2 {
			groups[i] = Compared(Equal, g.Args[0], g.Args[1])
		}
	}
	return NewOr(groups...), nil
}

// IsInequality reports whether e is <, <=, > or >=.
func (e *Expr) IsInequality() bool { return e.Op == Compare && !e.IsEquality() && e.Cmp != NotEqual }

// IsEquality reports whether e is a = b or a <=> b.
func (e *Expr) IsEquality() bool { return e.Op == Compare && e.Cmp&^nullSafe == Equal }

// NewBetween returns e BETWEEN lo AND hi. If numbers and strings meet in it, both comparisons are of numbers.
func NewBetween(e, lo, hi *Expr) (*Expr, error) {
	operands := []*Expr{e, lo, hi}
	isNumber := func(e *Expr) bool { return e.Type.IsNumber() || e.Type.Kind == types.Null }
	if slices.ContainsFunc(operands, (*Expr).IsJSON) && !slices.ContainsFunc(operands, isNumber) {
		return nil, sqlerr.Unsupported("BETWEEN of JSON and anything but numbers: unquote it with ->>")
	}
	operands = WithoutJSON(operands...)
	e, lo, hi = operands[0], operands[1], operands[2]
	if e.Type.IsString() && (lo.Type.IsNumber() || hi.Type.IsNumber()) && e.Op != Param {
		e = AsDouble(e)
	}
	plain := func(cmp Cmp, bound *Expr) (*Expr, error) { // it heeds no fixed decimals
		t, err := comparisonType("between", e, bound)
		if err != nil {
			return nil, err
		}
		return Compared(cmp, comparand(e, bound, t), comparand(bound, e, t)), nil
	}
	above, err := plain(GreaterOrEqual, lo)
	if err != nil {
		return nil, err
	}
	below, err := plain(LessOrEqual, hi)
	if err != nil {
		return nil, err
	}
	return NewAnd(above, below), nil
}

// WithoutJSON returns the operands of BETWEEN, CASE or GREATEST, which compare a document as a number beside a number,
// and else as its text.
func WithoutJSON(operands ...*Expr) []*Expr {
	convert := AsString
	if slices.ContainsFunc(operands, func(e *Expr) bool { return e.Type.IsNumber() }) {
		convert = AsDouble
	}
	plain := slices.Clone(operands)
	for i, e := range plain {
		if e.Type.Kind == types.JSON {
			plain[i] = convert(e)
		}
	}
	return plain
}

// IsJSON reports whether e is a document.
func (e *Expr) IsJSON() bool { return e.Type.Kind == types.JSON }

// WithoutDecimals returns e as a float that is compared exactly, if it has fixed decimals.
func WithoutDecimals(e *Expr) *Expr {
	if e.Type.Decimals == 0 {
		return e
	}
	return NewCast(e, e.Type.Bare())
}
