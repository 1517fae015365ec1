package function

import (
	"math"
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// period is a length of time: some months, or else some microseconds.
type period struct {
	months, micros int64
	origin         int64 // where one begins, in microseconds since 1970
}

// periods has the units of DATE_TRUNC and TIME_SLICE. Weeks begin on Monday.
var periods = map[string]period{
	"year": {months: 12}, "quarter": {months: 3}, "month": {months: 1},
	"week": {micros: 7 * types.Day, origin: -3 * types.Day}, "day": {micros: types.Day},
	"hour": {micros: types.Hour}, "minute": {micros: types.Minute}, "second": {micros: types.Second},
	"millisecond": {micros: 1000}, "microsecond": {micros: 1},
}

func roundDown(n, unit int64) int64 {
	rest := n % unit
	return n - rest - unit&(rest>>63)
}

// bound returns the start of the period that holds a DATETIME, or of the one that lies so many later.
func (p period) bound(micros, later int64) int64 {
	if p.months == 0 {
		return roundDown(micros-p.origin, p.micros) + p.origin + later*p.micros
	}
	days, _ := types.SplitDatetime(micros)
	year, month, _ := types.Civil(days)
	months := min(max(roundDown(int64(12*(year-1970)+month-1), p.months)+later*p.months+12*1970, 0), 12*10000)
	return types.DaysOf(int(months/12), int(months%12)+1, 1) * types.Day
}

// word returns argument i, a constant text, in lower case.
func (c *call) word(i int) string {
	if arg := expr.Fold(c.args[i], nil); arg.Op == expr.Const {
		return strings.ToLower(arg.Value.Str())
	}
	return ""
}

func (c *call) period(i int) (period, error) {
	p, ok := periods[strings.TrimSuffix(c.word(i), "s")]
	if !ok {
		return p, sqlerr.ErrWrongArguments.New("Incorrect arguments to %s: the unit must be one of 'year', 'quarter', "+
			"'month', 'week', 'day', 'hour', 'minute', 'second', 'millisecond' and 'microsecond'", c.name)
	}
	return p, nil
}

func dateTrunc(c *call) (*expr.Expr, error) {
	p, err := c.period(0)
	if err != nil {
		return nil, err
	}
	return sliced(c, p, 0, 1)
}

func timeSlice(c *call) (*expr.Expr, error) {
	p, err := c.period(2)
	if err != nil {
		return nil, err
	}
	const longest = 10000 * 366 * types.Day
	count := expr.Fold(c.args[1], nil)
	n := count.Value.Int()
	if count.Op != expr.Const || n < 1 || n > longest/max(p.micros, 31*types.Day*p.months) {
		return nil, sqlerr.ErrWrongArguments.New(
			"Incorrect arguments to time_slice: the length must be a positive literal, of at most 10,000 years")
	}
	p.months, p.micros = n*p.months, n*p.micros
	switch {
	case len(c.args) < 4 || c.word(3) == "start":
		return sliced(c, p, 0, 0)
	case c.word(3) == "end":
		return sliced(c, p, 1, 0)
	}
	return nil, sqlerr.ErrWrongArguments.New("Incorrect arguments to time_slice: the last must be 'START' or 'END'")
}

// sliced returns a bound of the period around the argument at a position. The zero date and its like stay as they are.
func sliced(c *call, p period, later int64, at int) (*expr.Expr, error) {
	t, unit := types.Type{Kind: types.Datetime, Scale: scaleOf(c.args[at])}, int64(1)
	switch kind := c.args[at].Type.Kind; {
	case kind == types.Time:
		return nil, sqlerr.ErrWrongArguments.New("Incorrect arguments to %s: a TIME has no date", c.name)
	case kind == types.Date && (p.micros%types.Day == 0 || at == 1):
		t, unit = dateType, types.Day
	case p.micros%types.Second != 0 && at == 0:
		t.Scale = 6
	}
	bound := func(n int64) (int64, bool) {
		if n*unit < types.MinDate*types.Day {
			return n, true
		}
		micros := max(p.bound(n*unit, later), types.MinDate*types.Day)
		if unit == 1 {
			return micros, micros < (types.MaxDate+1)*types.Day
		}
		return micros / types.Day, micros < (types.MaxDate+1)*types.Day
	}
	c.args[at] = expr.As(c.args[at], t)
	for i, arg := range c.args {
		if i != at {
			c.args[i] = expr.Fold(arg, nil)
		}
	}
	e := exact(c.name, t, func(v []types.Value) (int64, bool) { return bound(v[at].Int()) }, c.args...)
	e.Fn.Trend = func([]*expr.Expr, int) int { return 1 }
	if p.months == 0 || unit != 1 {
		e.Fn.Vector = ofArgument(at, expr.UnaryIntKernel(bound))
	} else {
		e.Fn.Period = types.Day
	}
	return e, nil
}

var splitPart = shortened(firstLength, func(_ alphabet, s string, v []types.Value) string {
	delimiter, number := v[1].Str(), v[2].Int()
	if delimiter == "" {
		return s
	}
	if number < 0 {
		number += int64(strings.Count(s, delimiter)) + 2
		if number < 1 {
			return ""
		}
	}
	for ; number > 1 && s != ""; number-- {
		_, s, _ = strings.Cut(s, delimiter)
	}
	part, _, _ := strings.Cut(s, delimiter)
	return part
})

// NewTryCast returns e as a value of t, or NULL where a strict write to a column of that type would fail.
func NewTryCast(e *expr.Expr, t types.Type) *expr.Expr {
	from := e.Type
	fn := &expr.Function{Name: "try_cast"}
	readsZone := from.IsString() && t.IsTemporal()
	if readsZone || from.Kind == types.Time {
		fn.Volatility = expr.Stable
	}
	fn.Row = func(env *expr.Env, v []types.Value) (types.Value, error) {
		given := v[0]
		if readsZone {
			given = types.StringValue(types.Localized(given.Str(), env.Zone()))
		}
		if converted, fault := types.Convert(given, from, t); fault == types.OK {
			return converted, nil
		}
		return types.Value{}, nil
	}
	call := expr.NewCall(fn, t, e)
	call.Origin = expr.Implicit
	return call
}

// FractionType holds a percentile. Its digits are few enough for a DOUBLE to give them as they were written.
var FractionType = types.DecimalOf(16, 15)

// NewFraction returns the percentile of a call of a function, and fails unless that lies from 0 to 1.
func NewFraction(function string, e *expr.Expr) *expr.Expr {
	fn := &expr.Function{Name: "fraction", Fails: true, SeesNulls: true}
	fn.Row = func(_ *expr.Env, v []types.Value) (types.Value, error) {
		if v[0].IsNull() || v[0].Float() < 0 || v[0].Float() > 1 {
			return types.Value{}, sqlerr.ErrWrongArguments.New(
				"Incorrect arguments to %s: the percentile must lie from 0 to 1", function)
		}
		return types.IntValue(int64(math.Round(v[0].Float() * float64(types.Pow10[FractionType.Scale])))), nil
	}
	return expr.NewCall(fn, FractionType, expr.AsDouble(e))
}
