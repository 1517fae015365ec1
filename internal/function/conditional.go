package function

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// This file has the functions that choose among their arguments, or compare them.

func ifElse(c *call) (*expr.Expr, error) {
	if c.args[0].Type.Kind == types.JSON {
		c.args[0] = expr.AsNumber(c.args[0])
	}
	return expr.NewCase(c.args...)
}

func coalesce(c *call) (*expr.Expr, error) { return expr.NewCoalesce(c.args...) }

func isNull(c *call) (*expr.Expr, error) { return expr.NewIsNull(c.args[0]), nil }

func nullIf(c *call) (*expr.Expr, error) {
	equal, err := expr.NewCompare(expr.Equal, c.args[0], c.args[1])
	if err != nil {
		return nil, err
	}
	return expr.NewCase(equal, expr.Null, c.args[0])
}

func greatest(c *call) (*expr.Expr, error) { return extreme(c.name, 1, c.args) }

func least(c *call) (*expr.Expr, error) { return extreme(c.name, -1, c.args) }

// extreme returns GREATEST (sign 1) or LEAST (sign -1).
func extreme(name string, sign int, args []*expr.Expr) (*expr.Expr, error) {
	among, err := expr.CommonType(name, args...)
	if err != nil {
		return nil, err
	}
	if among.Kind == types.JSON {
		among = jsonText
	}
	hasDate := slices.ContainsFunc(args, func(e *expr.Expr) bool { return e.Type.HasDate() })
	args = slices.Clone(args)
	for i, arg := range args {
		if arg.Type.Kind == types.JSON && hasDate {
			return nil, sqlerr.Unsupported("%s of JSON and a date", strings.ToUpper(name))
		}
		if hasDate && arg.Type.IsNumber() && arg.Type.Width > 0 {
			return nil, sqlerr.Unsupported("%s of a date and a number that is ZEROFILL", strings.ToUpper(name))
		}
		if arg.Type.Kind == types.JSON {
			args[i] = expr.AsString(arg)
		}
	}
	if !among.HasDate() && hasDate {
		return extremeDate(name, sign, among, args), nil
	}
	var kernel expr.VectorFunc
	if len(args) == 2 && among.Class() == types.Exact {
		kernel = expr.BinaryIntKernel(func(x, y int64) (int64, bool) {
			if sign > 0 {
				return max(x, y), true
			}
			return min(x, y), true
		})
	}
	e := scalar(name, among, func(v []types.Value) types.Value {
		return slices.MaxFunc(v, func(x, y types.Value) int { return sign * types.Compare(among, x, y) })
	}, expr.AllAs(args, among)...)
	e.Fn.Vector = kernel
	e.Fn.Trend = func([]*expr.Expr, int) int { return 1 }
	return e, nil
}

// extremeDate is extreme for dates among other things. What is no date counts as the least, and if that wins, the
// arguments are compared as the text that they are.
func extremeDate(name string, sign int, text types.Type, args []*expr.Expr) *expr.Expr {
	shown, dates := dateType, make([]*expr.Expr, len(args))
	for i, arg := range args {
		if arg.Type.HasDate() && arg.Type.Kind != types.Date {
			shown.Kind = types.Datetime
		}
		shown.Scale = max(shown.Scale, dateScaleOf(arg))
		dates[i] = expr.AsDateOrZero(arg, types.Datetime6)
	}
	text = types.VarcharOf(max(text.TextLength(), types.Datetime6.TextLength()), text.Collation)
	return scalar(name, text, func(v []types.Value) types.Value {
		best := slices.MaxFunc(v[:len(args)], func(x, y types.Value) int {
			return sign * cmp.Compare(x.Int(), y.Int())
		})
		if best.Int() == types.ZeroDate*types.Day {
			return slices.MaxFunc(v[len(args):], func(x, y types.Value) int { return sign * types.Compare(text, x, y) })
		}
		if shown.Kind == types.Date {
			best = types.Cast(best, types.Datetime6, shown)
		}
		return types.StringValue(types.ToText(shown, best))
	}, append(dates, expr.AllAs(args, text)...)...)
}

// fieldType returns the one type in which FIELD compares all its arguments.
func fieldType(args []*expr.Expr) (types.Type, error) {
	all := func(is func(types.Type) bool) bool {
		return !slices.ContainsFunc(args, func(e *expr.Expr) bool { return e.Type.Kind != types.Null && !is(e.Type) })
	}
	if all(func(t types.Type) bool { return !t.IsNumber() }) {
		hasNoSay := func(e *expr.Expr) bool {
			return e != args[0] && (e.Type.Collation == nil || e.Type.Collation == types.Binary)
		}
		collation, err := expr.CommonCollation("field", slices.DeleteFunc(slices.Clone(args), hasNoSay)...)
		return types.TextOf(collation), err
	}
	if all(expr.IsExactNumber) {
		return expr.CommonType("field", args...)
	}
	return types.Double, nil
}

// field gives the position of its first argument among the others, or 0.
func field(c *call) (*expr.Expr, error) {
	t, err := fieldType(c.args)
	if err != nil {
		return nil, err
	}
	e := scalar(c.name, types.BigInt, func(v []types.Value) types.Value {
		at := slices.IndexFunc(v[1:], func(item types.Value) bool {
			return !v[0].IsNull() && !item.IsNull() && types.Compare(t, v[0], item) == 0
		})
		return types.IntValue(int64(at + 1))
	}, expr.AllAs(c.args, t)...)
	e.Fn.SeesNulls = true
	return e, nil
}

// NewInterval returns INTERVAL(n, bounds…): how many of the ascending bounds are not above n, or -1 if n is NULL.
func NewInterval(args []*expr.Expr) *expr.Expr {
	cases := []*expr.Expr{expr.NewIsNull(args[0]), expr.NewInt(-1)}
	for i, bound := range args[1:] {
		below, _ := expr.NewCompare(expr.Less, expr.AsNumber(args[0]), expr.AsNumber(bound)) // numbers always compare
		cases = append(cases, below, expr.NewInt(int64(i)))
	}
	e, _ := expr.NewCase(append(cases, expr.NewInt(int64(len(args)-1)))...)
	return e
}
