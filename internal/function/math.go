package function

import (
	"math"
	"math/bits"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// roundExact drops the last digits of w, leaving zeros in their place.
func roundExact(w types.Wide, digits int, mode expr.Rounding) types.Wide {
	if digits <= 0 {
		return w
	}
	if digits > types.WideDigits {
		return types.Wide{}
	}
	unit := types.WidePow10(digits)
	_, r := w.QuoRem(unit)
	away := false
	switch mode {
	case expr.Nearest:
		away = r.Abs().Add(r.Abs()).Cmp(unit) >= 0
	case expr.Down:
		away = r.Negative()
	case expr.Up:
		away = r.Cmp(types.Wide{}) > 0
	}
	if !away {
		return w.Sub(r)
	}
	if w.Negative() {
		unit = unit.Neg()
	}
	return w.Sub(r).Add(unit)
}

func roundFloat(f float64, digits int64, mode expr.Rounding) float64 {
	round := [...]func(float64) float64{math.RoundToEven, math.Trunc, math.Floor, math.Ceil}[mode]
	unit := math.Pow10(int(min(expr.AbsUint(digits), 400)))
	switch {
	case digits < 0 && math.IsInf(unit, 0):
		return 0
	case digits < 0:
		return round(f/unit) * unit
	case math.IsInf(f*unit, 0) || math.IsInf(unit, 0):
		return f
	}
	return round(f*unit) / unit
}

// fixedPlaces returns the number of places if it is given as a constant, which does not fold if it is read with a
// warning.
func fixedPlaces(places, given *expr.Expr) (_ int64, isFixed bool) {
	if places.Op == expr.Const {
		return places.Value.Int(), true
	}
	if expr.Fold(given, nil).Op != expr.Const {
		return 0, false
	}
	v, err := places.Eval(new(expr.Env).Muted(), nil)
	return v.Int(), err == nil
}

// rounded builds ROUND, TRUNCATE, FLOOR and CEIL.
func rounded(mode expr.Rounding) builder {
	return func(c *call) (*expr.Expr, error) {
		x, places := c.args[0], expr.NewInt(0)
		if c.given[0].Type.IsTemporal() && mode < expr.Down {
			x = expr.AsDouble(x)
		}
		if len(c.args) > 1 {
			places = expr.Fold(c.args[1], nil)
		}
		fn := &expr.Function{Name: c.name, Trend: rising}
		t := x.Type.Plain()
		scale := int(x.Type.Scale)
		whole, _ := t.Digits()
		fixed, isFixed := fixedPlaces(places, c.given[len(c.given)-1])
		switch {
		case t.Class() == types.Float:
			fn.Row = expr.Infallible(func(v []types.Value) types.Value {
				return types.FloatValue(roundFloat(v[0].Float(), v[1].Int(), mode))
			})
			return expr.NewCall(fn, types.Double, x, places), nil
		case t.IsUnsigned():
			t = types.BigUint
		case t.IsInteger() || mode >= expr.Down && whole < 18:
			t = types.BigInt
		case isFixed:
			kept := int(min(max(fixed, 0), int64(t.Shown().Scale)))
			t = types.DecimalOf(whole+1+kept, kept)
		}
		fn.Fails = x.Type.IsInteger() && len(c.args) > 1
		if places.Op == expr.Const && !places.Value.IsNull() && expr.AbsUint(places.Value.Int()) < 100 {
			dropped := max(scale-int(places.Value.Int()), 0)
			fn.Vector = expr.RoundKernel(dropped, dropped+int(t.Scale)-scale, mode)
		}
		fn.Row = func(_ *expr.Env, v []types.Value) (types.Value, error) {
			w := roundExact(v[0].Wide(), scale-int(max(min(v[1].Int(), 100), -100)), mode)
			w, _ = w.Rescale(int(t.Scale) - scale)
			if result, fits := expr.Checked(w, t); fits {
				return result, nil
			}
			return types.Value{}, expr.OutOfRange(t, c.name+"("+x.String()+")")
		}
		return expr.NewCall(fn, t, x, places), nil
	}
}

func abs(c *call) (*expr.Expr, error) {
	x := c.args[0]
	if c.given[0].Type.IsTemporal() {
		x = expr.AsTemporalFloat(c.given[0])
	}
	t := x.Type.Plain()
	if t.IsUnsigned() {
		return expr.Retype(x, types.BigUint), nil
	}
	if t.Kind == types.Float32 {
		t.Kind = types.Float64
	}
	if t.Kind == types.Int {
		t = types.BigInt
	}
	kernel := expr.UnaryIntKernel(func(n int64) (int64, bool) { return max(n, -n), n != math.MinInt64 })
	fn := &expr.Function{Name: "abs", Fails: x.Type == types.BigInt, Vector: kernel}
	fn.Row = func(_ *expr.Env, v []types.Value) (types.Value, error) {
		if t.Class() == types.Float {
			return types.FloatValue(math.Abs(v[0].Float())), nil
		}
		if result, fits := expr.Checked(v[0].Wide().Abs(), t); fits {
			return result, nil
		}
		return types.Value{}, expr.OutOfRange(t, "abs("+x.String()+")")
	}
	return expr.NewCall(fn, t, x), nil
}

// floatFunction builds a function of one or two doubles; with one, y is x. NaN stands for NULL.
func floatFunction(f func(x, y float64) float64) builder {
	return func(c *call) (*expr.Expr, error) {
		nanFails := c.name == "pow"
		fn := &expr.Function{Name: c.name, Fails: true}
		fn.Vector = func(dst *vector.Vector, args []*vector.Vector) bool {
			return mapFloats(dst, args[0], args[len(args)-1], f)
		}
		fn.Row = func(_ *expr.Env, v []types.Value) (types.Value, error) {
			result := f(v[0].Float(), v[len(v)-1].Float())
			if math.IsInf(result, 0) || math.IsNaN(result) && nanFails {
				return types.Value{}, expr.OutOfRange(types.Double, c.name)
			}
			if math.IsNaN(result) {
				return types.Value{}, nil
			}
			return types.FloatValue(result), nil
		}
		return expr.NewCall(fn, types.Double, c.args...), nil
	}
}

// ofDouble builds a function of one double.
func ofDouble(f func(float64) float64) builder {
	return floatFunction(func(x, _ float64) float64 { return f(x) })
}

// mapFloats sets dst to f of each pair, and reports whether that is a finite number for all that are not NULL.
func mapFloats(dst, xs, ys *vector.Vector, f func(x, y float64) float64) bool {
	dst.Reset(vector.Floats, len(xs.Floats))
	for i, x := range xs.Floats {
		dst.Floats[i] = f(x, ys.Floats[i])
		if !(math.Abs(dst.Floats[i]) <= math.MaxFloat64) {
			dst.Floats[i] = 0
			if !xs.IsNull(i) && !ys.IsNull(i) {
				return false
			}
		}
	}
	return true
}

func power(x, y float64) float64 {
	const mostExact, mostCorrected = 4, 1 << 20
	if y == 2 {
		return x * x
	}
	result := math.Pow(x, y)
	isNormal := math.Abs(result) > 1e-280 && math.Abs(result) < 1e280
	if math.Abs(y) <= mostExact || math.Abs(y) > mostCorrected || !isNormal {
		return result
	}
	// math.Pow loses a bit with each squaring, so this squares with twice the digits.
	whole, fraction := math.Modf(math.Abs(y))
	product := doubleDouble{hi: math.Pow(x, fraction)}
	square := doubleDouble{hi: x}
	for n := int(whole); n > 0; n /= 2 {
		if n%2 == 1 {
			product = product.times(square)
		}
		square = square.times(square)
	}
	if y < 0 {
		return 1 / product.hi
	}
	return product.hi
}

// doubleDouble is the sum of two doubles.
type doubleDouble struct{ hi, lo float64 }

func (a doubleDouble) times(b doubleDouble) doubleDouble {
	hi := float64(a.hi * b.hi)
	lo := math.FMA(a.hi, b.hi, -hi) + (a.hi*b.lo + a.lo*b.hi)
	sum := hi + lo
	return doubleDouble{sum, lo - (sum - hi)}
}

// tangent is nearer the truth than math.Tan for small angles.
func tangent(x float64) float64 {
	sin, cos := math.Sincos(x)
	return sin / cos
}

// log10 is exact for the powers of ten, where math.Log10 gives 14.999999999999998 and the like.
func log10(x float64) float64 {
	result := math.Log10(x)
	if whole := math.Round(result); math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

// logarithm builds a function that is NULL unless its argument is positive. Given two, the first is the base.
func logarithm(log func(float64) float64) builder {
	return func(c *call) (*expr.Expr, error) {
		hasBase := len(c.args) > 1
		e, err := floatFunction(func(base, x float64) float64 {
			switch {
			case x <= 0 || base <= 0 || hasBase && base == 1:
				return math.NaN()
			case hasBase:
				return log(x) / log(base)
			}
			return log(x)
		})(c)
		row := e.Fn.Row
		e.Fn.Warns = true
		e.Fn.Row = func(env *expr.Env, v []types.Value) (types.Value, error) {
			result, err := row(env, v)
			if result.IsNull() && err == nil {
				err = expr.Warn(sqlerr.ErrInvalidArgumentForLogarithm, "Invalid argument for logarithm")
			}
			return result, err
		}
		return e, err
	}
}

// arcTangent is ATAN of one number, or of the quotient of two.
func arcTangent(c *call) (*expr.Expr, error) {
	if len(c.args) > 1 {
		return floatFunction(math.Atan2)(c)
	}
	return ofDouble(math.Atan)(c)
}

var (
	cotangent = ofDouble(func(x float64) float64 { return 1 / tangent(x) })
	degrees   = ofDouble(func(x float64) float64 { return x * (180 / math.Pi) })
	radians   = ofDouble(func(x float64) float64 { return x * (math.Pi / 180) })
)

func pi(*call) (*expr.Expr, error) {
	return expr.NewConst(types.FloatValue(math.Pi), types.Double.WithDecimals(6)), nil
}

// squareRoot calls math.Sqrt directly, which makes it one instruction.
var squareRoot = floatFunction(func(x, _ float64) float64 { return math.Sqrt(x) })

func mod(c *call) (*expr.Expr, error) { return expr.NewArithmetic("%", c.args[0], c.args[1]), nil }

func signum(c *call) (*expr.Expr, error) {
	x := c.args[0]
	zero := expr.As(expr.False, x.Type).Value
	e := scalar(c.name, types.BigInt, func(v []types.Value) types.Value {
		return types.IntValue(int64(types.Compare(x.Type, v[0], zero)))
	}, x)
	e.Fn.Trend = rising
	return e, nil
}

func bitCount(c *call) (*expr.Expr, error) {
	if arg := c.args[0]; arg.IsByteString() {
		return exact(c.name, types.BigInt, func(v []types.Value) (n int64, ok bool) {
			for _, b := range []byte(v[0].Str()) {
				n += int64(bits.OnesCount8(b))
			}
			return n, true
		}, arg), nil
	}
	return exact(c.name, types.BigInt, func(v []types.Value) (int64, bool) {
		return int64(bits.OnesCount64(v[0].Uint())), true
	}, expr.AsBits(c.args[0])), nil
}
