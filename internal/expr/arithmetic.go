package expr

import (
	"math"
	"math/big"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// DivisionDigits is the default of div_precision_increment.
const DivisionDigits = 4

// OutOfRange returns the error for a result that t cannot hold.
func OutOfRange(t types.Type, operation string) error {
	name := "DOUBLE"
	switch t.Kind {
	case types.Int:
		name = "BIGINT"
	case types.Uint:
		name = "BIGINT UNSIGNED"
	case types.Decimal:
		name = "DECIMAL"
	}
	return sqlerr.ErrOutOfRange.New("%s value is out of range in '%s'", name, operation)
}

// Checked returns w as a value of t, an integer or decimal type, and whether it fits.
func Checked(w types.Wide, t types.Type) (types.Value, bool) {
	v := types.WideValue(w)
	switch t.Kind {
	case types.Int:
		return v, !v.IsWide()
	case types.Uint:
		return v, w[1]|w[2]|w[3] == 0
	}
	return v, !v.IsWide() || w.FitsDigits(min(types.MaxPrecision+int(t.Scale), types.WideDigits-1))
}

var zeroDivisor = &sql.Warning{Level: "Warning", Code: int(sqlerr.ErrDivisionByZero), Message: "Division by 0"}

func divisionByZero(env *Env) error {
	if env != nil && env.Strict {
		return sqlerr.ErrDivisionByZero.New("Division by 0")
	}
	if env != nil && env.noteWarning() && env.Ctx != nil && env.Ctx.Session != nil {
		env.Ctx.Session.Warn(zeroDivisor)
	}
	return nil
}

// Quotient returns a × 10^digits / b, rounded half away from zero or else cut, and whether it fits. b is not zero.
func Quotient(a, b types.Wide, digits int, round bool) (types.Wide, bool) {
	if round {
		digits++
	}
	scaled, ok := a.Rescale(max(digits, 0))
	if digits < 0 {
		b, ok = b.Rescale(-digits)
		if !ok {
			return types.Wide{}, true
		}
	}
	var q types.Wide
	if ok {
		q, _ = scaled.QuoRem(b)
	} else {
		n := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
		q, ok = types.WideFromBig(n.Quo(n.Mul(n, a.Big()), b.Big()))
	}
	if round {
		q, _ = q.Rescale(-1)
	}
	return q, ok
}

// NewMean returns what AVG gives, as a t, for values that have a sum and a count.
func NewMean(sum, count *Expr, t types.Type) *Expr {
	digits := int(t.Scale) - int(sum.Type.Scale)
	return NewCall(&Function{Name: "mean", Row: func(_ *Env, a []types.Value) (types.Value, error) {
		if t.Class() == types.Float {
			return types.FloatValue(a[0].Float() / float64(a[1].Int())), nil
		}
		mean, ok := Quotient(a[0].Wide(), a[1].Wide(), digits, t.Hidden == 0)
		if v, fits := Checked(mean, t); ok && fits {
			return v, nil
		}
		return types.Value{}, OutOfRange(t, "AVG")
	}}, t, sum, count)
}

// NewArithmetic returns a op b, where op is one of + - * / div %.
func NewArithmetic(op string, a, b *Expr) *Expr { return newArithmetic(op, a, b, DivisionDigits) }

// NewQuotient returns a / b, with some more decimals than a has.
func NewQuotient(a, b *Expr, digits int) *Expr { return newArithmetic("/", a, b, digits) }

func newArithmetic(op string, a, b *Expr, divisionDigits int) *Expr {
	isUnsignedQuotient := op == "div" && (a.numberType().IsUnsigned() || b.numberType().IsUnsigned())
	if op == "div" && (a.Type.IsString() || b.Type.IsString()) {
		a = textAsNumeral(a)
		b = textAsNumeral(b)
	}
	a, b = AsNumber(a), AsNumber(b)
	if a.Type.Class() == types.Float || b.Type.Class() == types.Float {
		if op != "div" {
			if op != "/" {
				divisionDigits = 0
			}
			return floatArithmetic(op, AsDouble(a), AsDouble(b), floatResult(a.Type, b.Type, divisionDigits))
		}
		a, b = As(a, numeral), As(b, numeral)
	}
	t := exactResult(op, a, b, divisionDigits)
	if isUnsignedQuotient {
		t = types.BigUint
	}
	if op == "+" || op == "-" || op == "%" {
		a = withScale(a, t.Scale)
		b = withScale(b, t.Scale)
	}
	x, y := int(a.Type.Scale), int(b.Type.Scale)
	fn := &Function{Name: op, Infix: true, Fails: op != "%" && mayOverflow(op, a, b, t)}
	var compute func(a, b types.Wide) (types.Wide, bool)
	switch op {
	case "+":
		compute = func(a, b types.Wide) (types.Wide, bool) { return a.Add(b), true }
	case "-":
		compute = func(a, b types.Wide) (types.Wide, bool) { return a.Sub(b), true }
	case "*":
		compute = func(a, b types.Wide) (types.Wide, bool) { return product(a, b, x+y-int(t.Scale)) }
	case "%":
		compute = func(a, b types.Wide) (types.Wide, bool) {
			_, r := a.QuoRem(b)
			return r, true
		}
	default:
		compute = func(a, b types.Wide) (types.Wide, bool) { return Quotient(a, b, int(t.Scale)-x+y, op == "/") }
	}
	e := NewCall(fn, t, a, b)
	divides := op == "/" || op == "div" || op == "%"
	sign := int64(0) // of b in a sum of signed integers
	if t == types.BigInt && op == "+" {
		sign = 1
	} else if t == types.BigInt && op == "-" {
		sign = -1
	}
	small := func(v *types.Value) bool { return !v.IsWide() && v.Int() > -1<<62 && v.Int() < 1<<62 }
	fn.Row = func(env *Env, args []types.Value) (types.Value, error) {
		if sign != 0 && small(&args[0]) && small(&args[1]) {
			return types.IntValue(args[0].Int() + sign*args[1].Int()), nil
		}
		if divides && args[1] == types.IntValue(0) {
			return types.Value{}, divisionByZero(env)
		}
		w, ok := compute(args[0].Wide(), args[1].Wide())
		if v, fits := Checked(w, t); ok && fits {
			return v, nil
		}
		return types.Value{}, OutOfRange(t, e.String())
	}
	fn.Vector, fn.Trend = intKernel(op, x, y, t), arithmeticTrend(op)
	return e
}

func textAsNumeral(e *Expr) *Expr {
	if e.Type.IsString() && !e.Numeric {
		return NewCast(e, numeral)
	}
	return e
}

// product returns a × b, rounded to drop some digits.
func product(a, b types.Wide, drop int) (types.Wide, bool) {
	if p, ok := a.Mul(b); ok || drop == 0 {
		p, _ = p.Rescale(-drop)
		return p, ok
	}
	n := new(big.Int).Mul(a.Big(), b.Big())
	p, ok := types.WideFromBig(n.Quo(n, types.WidePow10(drop-1).Big()))
	p, _ = p.Rescale(-1)
	return p, ok
}

func withScale(e *Expr, scale uint8) *Expr {
	whole, _ := e.digits()
	return As(e, types.DecimalOf(whole+int(scale), int(scale)))
}

func exactResult(op string, left, right *Expr, divisionDigits int) types.Type {
	a, b := left.Type, right.Type
	if op == "div" || a.IsInteger() && b.IsInteger() && op != "/" {
		if a.IsUnsigned() || b.IsUnsigned() && op != "%" {
			return types.BigUint
		}
		return types.BigInt
	}
	wholeA, carriedA := left.digits()
	wholeB, carriedB := right.digits()
	shownA, shownB := int(a.Shown().Scale), int(b.Shown().Scale)
	switch op {
	case "*":
		return decimalType(wholeA+wholeB, shownA+shownB, carriedA+carriedB)
	case "/":
		return decimalType(wholeA+shownB, shownA+divisionDigits, 0)
	}
	return decimalType(max(wholeA, wholeB)+1, max(shownA, shownB), max(carriedA, carriedB))
}

// digits is Type.Digits, but an integer constant has only those that it needs.
func (e *Expr) digits() (whole, fraction int) {
	if e.Op == Const && e.Type.IsInteger() {
		return len(strings.TrimPrefix(types.ToText(types.BigInt, e.Value), "-")), 0
	}
	return e.Type.Digits()
}

// SumType returns the type of SUM of a number.
func SumType(t types.Type) types.Type {
	if t.Class() == types.Float {
		return floatResult(t, t, 0)
	}
	whole, carried := t.Digits()
	return decimalType(whole+22, int(t.Shown().Scale), carried)
}

// AverageType returns the type of AVG of a number. MySQL divides in words of nine digits, and keeps them all until
// the value is shown or stored.
func AverageType(t types.Type, divisionDigits int) types.Type {
	if t.Class() == types.Float {
		return floatResult(t, t, divisionDigits)
	}
	whole, carried := t.Digits()
	return decimalType(whole, int(t.Shown().Scale)+divisionDigits, (carried+divisionDigits+8)/9*9)
}

// mayOverflow reports whether a op b can leave the range of t, its type.
func mayOverflow(op string, a, b *Expr, t types.Type) bool {
	if t.Kind == types.Decimal {
		return t.Precision == types.MaxPrecision
	}
	if op == "div" && b.Type.Scale > 9 { // dividing by so small a fraction takes 32 bits beyond 63
		return true
	}
	narrow := func(e *Expr) bool {
		if e.Op == Const {
			return !e.Value.IsWide() && e.Value.Int() == int64(int32(e.Value.Int()))
		}
		return e.Type.IsInteger() && e.Type.Bits <= 32
	}
	mayBeNegative := op == "-" || !a.Type.IsUnsigned() || !b.Type.IsUnsigned()
	return !narrow(a) || !narrow(b) || t.Kind == types.Uint && mayBeNegative
}

func sign(e *Expr) int {
	if e.Value.IsNull() {
		return 0
	}
	return types.Compare(e.Type, e.Value, types.Cast(False.Value, False.Type, e.Type))
}

func arithmeticTrend(op string) func([]*Expr, int) int {
	return func(args []*Expr, i int) int {
		switch {
		case op == "+" || op == "-" && i == 0:
			return 1
		case op == "-":
			return -1
		case op == "*" || op != "%" && i == 0:
			return sign(args[1-i])
		}
		return 0
	}
}

func floatArithmetic(op string, a, b *Expr, t types.Type) *Expr {
	fn := &Function{Name: op, Infix: true, Fails: true, Vector: floatKernel(op), Trend: arithmeticTrend(op)}
	e := NewCall(fn, t, a, b)
	fn.Row = func(env *Env, args []types.Value) (types.Value, error) {
		x, y := args[0].Float(), args[1].Float()
		switch {
		case op == "+":
			x += y
		case op == "-":
			x -= y
		case op == "*":
			x *= y
		case y == 0:
			return types.Value{}, divisionByZero(env)
		case op == "/":
			x /= y
		default:
			x = math.Mod(x, y)
		}
		if math.IsInf(x, 0) {
			return types.Value{}, OutOfRange(types.Double, e.String())
		}
		return types.FloatValue(x), nil
	}
	return e
}

// NewNegation returns -e.
func NewNegation(e *Expr) *Expr {
	if e.Type.IsTemporal() {
		e = AsTemporalFloat(e)
	}
	e = AsNumber(e)
	t := e.Type.Plain()
	if t.Kind == types.Float32 {
		t.Kind = types.Float64
	}
	if t.IsInteger() {
		t = types.BigInt
		if e.Op == Const {
			if _, fits := Checked(e.Value.Wide().Neg(), t); !fits {
				t = types.DecimalOf(20, 0)
			}
		}
	}
	fn := &Function{Name: "-", Fails: t.IsInteger() && e.Type.Bits == 64, Trend: func([]*Expr, int) int { return -1 }}
	fn.Row = func(_ *Env, args []types.Value) (types.Value, error) {
		if t.Class() == types.Float {
			return types.FloatValue(-args[0].Float()), nil
		}
		if v, fits := Checked(args[0].Wide().Neg(), t); fits {
			return v, nil
		}
		return types.Value{}, OutOfRange(t, "-("+e.String()+")")
	}
	fn.Vector = UnaryIntKernel(func(n int64) (int64, bool) { return -n, n != math.MinInt64 })
	if e.Op == Const {
		return Fold(NewCall(fn, t, e), nil)
	}
	return NewCall(fn, t, e)
}

// NewSignedDifference returns a - b, which is signed whatever they are.
func NewSignedDifference(a, b *Expr) *Expr {
	a, b = AsNumber(a), AsNumber(b)
	if !a.Type.IsInteger() || !b.Type.IsInteger() {
		return NewArithmetic("-", a, b)
	}
	fn := &Function{Name: "signed", Fails: true, Row: func(_ *Env, v []types.Value) (types.Value, error) {
		if v[0].IsWide() {
			return types.Value{}, OutOfRange(types.BigInt, a.String()+" - "+b.String())
		}
		return v[0], nil
	}}
	return NewCall(fn, types.BigInt, NewArithmetic("-", NewCast(a, types.DecimalOf(20, 0)), b))
}

// NewArgumentQuotient returns a / b, where a is an argument as a DECIMAL with all the decimals that there can be.
// MySQL divides in words of nine digits, and stops when it has enough for the decimals that the argument was given
// with.
func NewArgumentQuotient(given, a, b *Expr, digits int) *Expr {
	quotient := NewQuotient(a, b, digits)
	words := func(digits int) int { return (digits + 8) / 9 }
	row := Infallible(func(v []types.Value) types.Value {
		_, own, _ := types.ParseDecimal(types.ToText(given.Type, v[1]))
		x, y := int(own.Scale), int(b.Type.Shown().Scale)
		dropped := max(types.MaxScale-9*max(words(x)+words(y), words(x+y+digits)), 0)
		_, rest := v[0].Wide().QuoRem(types.WidePow10(dropped))
		return types.WideValue(v[0].Wide().Sub(rest))
	})
	if quotient.Type.Kind != types.Decimal {
		return quotient
	}
	return NewCall(&Function{Name: "cut_quotient", Row: row}, quotient.Type, quotient, given)
}

// AsTemporalFloat returns a date or a time as negation and ABS take it: as a float with its decimals.
func AsTemporalFloat(e *Expr) *Expr { return NewCast(e, types.Double.WithDecimals(int(e.Type.Scale))) }
