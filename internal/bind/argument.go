package bind

import (
	"slices"
	"unicode"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// As in MySQL, a ? takes its type from its place: from the operands beside it. So a string, as which clients send a
// DECIMAL or a time, is a number among numbers and a date among dates.

// Place is what a parameter stands beside.
type Place struct {
	Type       types.Type
	Fractional bool // its fraction counts even beside an integer, as a divisor's does
	Arithmetic bool // it is an operand of + or the like, and so a number whatever Type is
	Count      bool // it must be an integer
	AsItSpells bool // a text is a date or a DECIMAL only if it spells one
	Widens     bool // beside a DECIMAL even an integer becomes one, as its decimals count
}

func (b *binder) isArgument(e *expr.Expr) bool {
	return e.Op == expr.Param && int(e.ID) < len(b.Params) && b.Argument != nil
}

func (b *binder) isNullArgument(e *expr.Expr) bool {
	return b.isArgument(e) && e.Type.Kind == types.Null
}

// selected returns the arguments for the columns that an operand of UNION makes of them, and any others as they are.
func (b *binder) selected(columns []*expr.Expr) []*expr.Expr {
	values := slices.Clone(columns)
	for i, column := range values {
		if argument := b.selectedArguments[column.ID]; argument != nil && column.Op == expr.Column {
			values[i] = argument
		}
	}
	return values
}

// noteArguments remembers which columns of an operand of UNION are just an argument.
func (b *binder) noteArguments(n plan.Node) {
	p, ok := n.(*plan.Project)
	for i := 0; ok && i < len(p.Values); i++ {
		if !b.isArgument(p.Values[i]) {
			continue
		}
		if b.selectedArguments == nil {
			b.selectedArguments = map[expr.ID]*expr.Expr{}
		}
		b.selectedArguments[p.Cols[i].ID] = p.Values[i]
	}
}

// inPlace returns e as the value that it is in a place: itself, unless it is an argument.
func (b *binder) inPlace(e *expr.Expr, p Place) *expr.Expr {
	if !b.isArgument(e) || e.Type.Kind == types.Null {
		return e
	}
	return check(b.Argument(e, p))
}

// alike gives each argument among some operands the type of the first that is none.
func (b *binder) alike(operands ...*expr.Expr) []*expr.Expr { return b.alikeUnless(false, operands) }

// alikeUnless is alike, but with keepsText, a text that is no number stays as it is beside a DECIMAL, as in IF.
func (b *binder) alikeUnless(keepsText bool, operands []*expr.Expr) []*expr.Expr {
	first := slices.IndexFunc(operands, func(e *expr.Expr) bool {
		return !b.isArgument(e) && e.Type.Kind != types.Null
	})
	for i, e := range operands {
		if first >= 0 && !operands[first].Numeric && b.isArgument(e) { // even NULL takes the type
			operands[i] = check(b.Argument(e, Place{
				Type: operands[first].Type, AsItSpells: keepsText && operands[first].Type.Kind == types.Decimal,
			}))
		}
	}
	return operands
}

// compared returns e for a comparison with other. That reads a text as a number or a date by itself, so only one that
// is more or less than an integer needs more.
func (b *binder) compared(e, other *expr.Expr) *expr.Expr {
	if other.Type.IsString() && other.Origin < e.Origin {
		b.checkCharset(e, other.Type.Collation)
	}
	hasOwnCharset := other.Op == expr.Const && other.Type.IsString() && other.Type.Collation != b.Collation
	if !other.Type.IsInteger() && other.Type.Kind != types.Time && !hasOwnCharset || b.isArgument(other) {
		return e
	}
	typed := b.inPlace(e, Place{Type: other.Type})
	if typed.Type.Kind == types.Decimal {
		return e
	}
	return typed
}

// arithmeticOperands types the arguments among two operands. Two of them are floating-point numbers.
func (b *binder) arithmeticOperands(op string, left, right *expr.Expr) (_, _ *expr.Expr) {
	ofLeft := Place{Type: right.Type, Arithmetic: true, Widens: op == "/"}
	ofRight := Place{Type: left.Type, Arithmetic: true}
	if b.isArgument(left) && b.isArgument(right) {
		ofLeft.Type, ofRight.Type = types.Double, types.Double
	}
	ofRight.Fractional = op == "/" || op == "div"
	if op == "div" { // an integer stays exact
		keep := func(e *expr.Expr, p Place) Place {
			if e.Type.IsInteger() {
				p.Type = e.Type
			}
			return p
		}
		ofLeft = keep(left, ofLeft)
		ofRight = keep(right, ofRight)
	}
	return b.inPlace(left, ofLeft), b.inPlace(right, ofRight)
}

// choosers has the functions whose result is one of their arguments, with the place of the first that it can be.
// FIELD types its arguments as they do.
var choosers = map[string]int{"coalesce": 0, "ifnull": 0, "greatest": 0, "least": 0, "if": 1, "field": 0}

// limitCount binds a count of LIMIT, which takes no text.
func (b *binder) limitCount(e ast.Expr, s *scope) *expr.Expr {
	count := b.scalar(e, s)
	if !b.isArgument(count) || !count.Type.IsString() {
		return count
	}
	count = b.inPlace(count, Place{Type: types.BigUint, Count: true})
	if !count.Type.IsInteger() {
		fail(sqlerr.ErrWrongArguments, "Incorrect arguments to LIMIT: it takes an integer")
	}
	return count
}

// functionArgument returns e for a parameter of a built-in function.
func (b *binder) functionArgument(e *expr.Expr, f function.Entry, i int) *expr.Expr {
	switch p := f.Param(i); {
	case f.Name == "last_insert_id":
		return b.inPlace(e, Place{Type: types.BigInt})
	case f.Name == "rand":
		return b.asDouble(e)
	case p == function.Count || p == function.Int32 || p == function.Bits:
		return b.inPlace(e, Place{Type: types.BigInt})
	case p == function.Number && f.Accepts(2):
		return b.inPlace(e, Place{Type: types.DecimalOf(1, 0), Widens: f.Name == "round" || f.Name == "truncate"})
	case p == function.Number:
		return b.asDouble(e)
	case p == function.Seconds || f.Name == "unix_timestamp" && e.Type.IsInteger():
		return b.inPlace(e, Place{Type: types.DecimalOf(1, 0), Widens: true})
	case f.Name == "addtime" || f.Name == "subtime" || f.Name == "time" || f.Name == "timestamp" && i == 1:
		return b.asTimeIfNumber(e)
	case f.Name == "bit_count":
		return b.asBytes(e)
	case i == 0 && (f.Name == "timestamp" || f.Name == "convert_tz"):
		return b.inPlace(e, Place{Type: types.Datetime6, AsItSpells: true})
	}
	return e
}

func (b *binder) asDouble(e *expr.Expr) *expr.Expr { return b.inPlace(e, Place{Type: types.Double}) }

// asBytes returns a string argument as a binary string.
func (b *binder) asBytes(e *expr.Expr) *expr.Expr {
	if b.isArgument(e) && e.Type.IsString() {
		return expr.NewCast(e, types.LongBlob)
	}
	return e
}

// besideInteger returns an operand of arithmetic. ? / ? takes its type from its place too, so beside an integer it has
// no fraction.
func (b *binder) besideInteger(e, other *expr.Expr) *expr.Expr {
	if other.Type.IsInteger() && !b.isArgument(other) && slices.Contains(b.quotients, e) {
		return expr.NewArithmetic("div", e.Args[0].Args[0], e.Args[1].Args[0])
	}
	return e
}

// checkCharset refuses a text that is to be compared under a collation whose character set lacks some of it.
func (b *binder) checkCharset(e *expr.Expr, c *types.Collation) {
	if !e.Type.IsString() || e.Type.Collation == types.Binary || c.Charset.Has(unicode.MaxRune) {
		return
	}
	_, fits := c.Charset.Fit(e.Value.Str())
	if b.isArgument(e) {
		fits = b.ArgumentFits(int(e.ID), c)
	}
	if !fits && b.MySQLOnly { // as 8.4 has it
		fail(sqlerr.ErrCollationMix, "Illegal mix of collations: %s lacks some of a text", c.Charset.Name)
	}
	if !fits {
		fail(sqlerr.ErrCannotConvertString, "Cannot convert string from %s to %s", e.Type.Collation.Charset.Name,
			c.Charset.Name)
	}
}

func (b *binder) asTimeIfNumber(e *expr.Expr) *expr.Expr {
	if !e.Type.IsNumber() {
		return e
	}
	return b.inPlace(e, Place{Type: types.Type{Kind: types.Time}})
}
