package expr

import (
	"math"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

type rounding uint8

const (
	nearest rounding = iota
	towardZero
	down
	up
)

// roundExact drops the last digits of w, leaving zeros in their place.
func roundExact(w types.Wide, digits int, mode rounding) types.Wide {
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
	case nearest:
		away = r.Abs().Add(r.Abs()).Cmp(unit) >= 0
	case down:
		away = r.Negative()
	case up:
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

func roundFloat(f float64, digits int64, mode rounding) float64 {
	round := [...]func(float64) float64{math.RoundToEven, math.Trunc, math.Floor, math.Ceil}[mode]
	unit := math.Pow10(int(min(size(digits), 400)))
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

// rounded builds ROUND, TRUNCATE, FLOOR and CEIL.
func rounded(name string, mode rounding) func([]*Expr) (*Expr, error) {
	return func(a []*Expr) (*Expr, error) {
		x, places := AsNumber(a[0]), NewInt(0)
		if len(a) > 1 {
			places = Fold(asCount(a[1]), nil)
		}
		fn, t, scale := &Function{Name: name, Trend: rising}, x.Type, int(x.Type.Scale)
		whole, _ := t.Digits()
		switch {
		case t.Class() == types.Float:
			fn.Row = total(func(v []types.Value) types.Value {
				return types.FloatValue(roundFloat(v[0].Float(), v[1].Int(), mode))
			})
			return NewCall(fn, types.Double, x, places), nil
		case t.IsUnsigned():
			t = types.BigUint
		case t.IsInteger() || mode >= down && whole < 18:
			t = types.BigInt
		case places.Op == Const:
			kept := int(min(max(places.Value.Int(), 0), int64(t.Shown().Scale)))
			t = types.DecimalOf(whole+1+kept, kept)
		}
		fn.Fails = x.Type.IsInteger() && len(a) > 1
		if places.Op == Const && !places.Value.IsNull() && size(places.Value.Int()) < 100 {
			dropped := max(scale-int(places.Value.Int()), 0)
			fn.Vector = roundKernel(dropped, dropped+int(t.Scale)-scale, mode)
		}
		fn.Row = func(_ *Env, v []types.Value) (types.Value, error) {
			w := roundExact(v[0].Wide(), scale-int(max(min(v[1].Int(), 100), -100)), mode)
			w, _ = w.Rescale(int(t.Scale) - scale)
			if result, fits := Checked(w, t); fits {
				return result, nil
			}
			return types.Value{}, OutOfRange(t, name+"("+x.String()+")")
		}
		return NewCall(fn, t, x, places), nil
	}
}

func abs(a []*Expr) (*Expr, error) {
	x := AsNumber(a[0])
	t := x.Type
	if t.IsUnsigned() {
		return x, nil
	}
	if t.Kind == types.Int {
		t = types.BigInt
	}
	kernel := partialKernel(func(n int64) (int64, bool) { return max(n, -n), n != math.MinInt64 })
	return NewCall(&Function{Name: "abs", Fails: x.Type == types.BigInt, Vector: kernel,
		Row: func(_ *Env, v []types.Value) (types.Value, error) {
			if t.Class() == types.Float {
				return types.FloatValue(math.Abs(v[0].Float())), nil
			}
			if result, fits := Checked(v[0].Wide().Abs(), t); fits {
				return result, nil
			}
			return types.Value{}, OutOfRange(t, "abs("+x.String()+")")
		}}, t, x), nil
}

// floatFunction builds a function of doubles. NaN stands for NULL.
func floatFunction(name string, f func(x, y float64) float64) func([]*Expr) (*Expr, error) {
	return func(a []*Expr) (*Expr, error) {
		kernel := func(dst *vector.Vector, args []*vector.Vector) bool {
			return mapFloats(dst, args[0], args[len(args)-1], f)
		}
		return NewCall(&Function{Name: name, Fails: true, Vector: kernel,
			Row: func(_ *Env, v []types.Value) (types.Value, error) {
				switch result := f(v[0].Float(), v[len(v)-1].Float()); {
				case math.IsInf(result, 0) || math.IsNaN(result) && name == "pow":
					return types.Value{}, OutOfRange(types.Double, name)
				case math.IsNaN(result):
					return types.Value{}, nil
				default:
					return types.FloatValue(result), nil
				}
			}}, types.Double, allAs(a, types.Double)...), nil
	}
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
	if y == 2 {
		return x * x
	}
	return math.Pow(x, y)
}

// log10 is exact for the powers of ten, where math.Log10 gives 14.999999999999998 and the like.
func log10(x float64) float64 {
	result := math.Log10(x)
	if whole := math.Round(result); math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

func logarithm(log func(float64) float64) func(x, _ float64) float64 {
	return func(x, _ float64) float64 {
		if x <= 0 {
			return math.NaN()
		}
		return log(x)
	}
}

func init() {
	define(1, 2, rounded("round", nearest), "round")
	define(2, 2, rounded("truncate", towardZero), "truncate")
	define(1, 1, rounded("floor", down), "floor")
	define(1, 1, rounded("ceil", up), "ceil", "ceiling")
	define(1, 1, abs, "abs")
	define(2, 2, func(a []*Expr) (*Expr, error) { return NewArithmetic("%", a[0], a[1]), nil }, "mod")
	define(1, 1, func(a []*Expr) (*Expr, error) {
		x := AsNumber(a[0])
		zero := As(False, x.Type).Value
		return NewCall(&Function{Name: "sign", Trend: rising, Row: total(func(v []types.Value) types.Value {
			return types.IntValue(int64(types.Compare(x.Type, v[0], zero)))
		})}, types.BigInt, x), nil
	}, "sign")
	define(2, 2, floatFunction("pow", power), "pow", "power")
	define(1, 1, floatFunction("sqrt", func(x, _ float64) float64 { return math.Sqrt(x) }), "sqrt")
	define(1, 1, floatFunction("exp", func(x, _ float64) float64 { return math.Exp(x) }), "exp")
	define(1, 1, floatFunction("ln", logarithm(math.Log)), "ln")
	define(1, 1, floatFunction("log2", logarithm(math.Log2)), "log2")
	define(1, 1, floatFunction("log10", logarithm(log10)), "log10")
	define(1, 1, floatFunction("log", logarithm(math.Log)), "log")
	for name, f := range map[string]func(float64) float64{"sin": math.Sin, "cos": math.Cos, "asin": math.Asin,
		"acos": math.Acos} {
		define(1, 1, floatFunction(name, func(x, _ float64) float64 { return f(x) }), name)
	}
}

// NewInterval returns INTERVAL(n, bounds…): how many of the ascending bounds are not above n, or -1 if n is NULL.
func NewInterval(args []*Expr) *Expr {
	var cases []*Expr
	for i, bound := range args[1:] {
		below, _ := NewCompare(Less, AsNumber(args[0]), AsNumber(bound)) // numbers always compare
		cases = append(cases, below, NewInt(int64(i)))
	}
	e, _ := NewCase(append(append([]*Expr{NewIsNull(args[0]), NewInt(-1)}, cases...), NewInt(int64(len(args)-1)))...)
	return e
}
