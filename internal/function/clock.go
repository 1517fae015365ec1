package function

import (
	"strings"
	"time"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// zoned returns a call that reads the statement's time or the session's zone.
func zoned(name string, t types.Type, f func(*expr.Env, []types.Value) types.Value, args ...*expr.Expr) *expr.Expr {
	return expr.NewCall(&expr.Function{Name: name, Volatility: expr.Stable,
		Row: func(env *expr.Env, v []types.Value) (types.Value, error) { return f(env, v), nil }}, t, args...)
}

// clock builds a function that tells the time, cut to as many fractional digits as its argument says.
func clock(kind types.Kind, read func(*expr.Env) time.Time) builder {
	return func(c *call) (*expr.Expr, error) {
		t := types.Type{Kind: kind}
		if len(c.args) > 0 {
			digits := c.args[0]
			isPrecision := digits.Op == expr.Const && digits.Type.IsInteger() && digits.Value.Uint() <= 6
			if kind == types.Date || !isPrecision {
				return nil, sqlerr.ErrTooBigPrecision.New(
					"Too-big precision %s specified for '%s'. Maximum is 6.", digits, c.name)
			}
			t.Scale = uint8(digits.Value.Int())
		}
		if kind == types.Datetime && c.name != "utc_timestamp" { // so that a TIMESTAMP stores the very instant
			t.Zone = c.zone()
		}
		return zoned(c.name, t, func(env *expr.Env, _ []types.Value) types.Value {
			at := read(env).Truncate(time.Duration(types.Pow10[9-t.Scale]))
			if t.Zone != 0 {
				at = at.UTC()
			}
			micros := types.DatetimeOf(at)
			days, timeOfDay := types.SplitDatetime(micros)
			switch kind {
			case types.Date:
				return types.IntValue(days)
			case types.Time:
				return types.IntValue(timeOfDay)
			}
			return types.IntValue(micros)
		}), nil
	}
}

// localTime returns the statement's time in the session's zone.
func localTime(env *expr.Env) time.Time { return env.Ctx.QueryTime().In(env.Zone()) }

func utcTime(env *expr.Env) time.Time { return env.Ctx.QueryTime().UTC() }

// wallTime returns the time of this moment in the session's zone.
func wallTime(env *expr.Env) time.Time {
	if s, ok := env.Ctx.Session.(interface{ Now() time.Time }); ok {
		return s.Now().In(env.Zone())
	}
	return localTime(env)
}

var (
	now     = clock(types.Datetime, localTime)
	curDate = clock(types.Date, localTime)
	curTime = clock(types.Time, localTime)
)

func sysDate(c *call) (*expr.Expr, error) {
	e, err := clock(types.Datetime, wallTime)(c)
	if err != nil {
		return nil, err
	}
	e.Fn.Volatility = expr.Volatile
	return e, nil
}

// scaleOf returns the fractional digits of a second that e can have.
func scaleOf(e *expr.Expr) uint8 {
	e = expr.Fold(e, nil)
	if e.Numeric {
		return 0
	}
	if e.Type.IsString() && e.Op == expr.Const {
		_, notTime := types.ParseText(e.Value.Str(), time6)
		if _, _, notDate := types.ParseDatetime(e.Value.Str()); notDate == types.Invalid && notTime == types.Invalid {
			return 6
		}
		_, fraction, _ := strings.Cut(e.Value.Str(), ".")
		return uint8(min(len(fraction)-len(strings.TrimLeft(fraction, "0123456789")), 6))
	}
	if decimals, fixed := e.Type.FixedDecimals(); fixed {
		return uint8(min(decimals, 6))
	}
	return 6
}

// dateScaleOf is scaleOf for what is read as a date: a text that is none has six decimals.
func dateScaleOf(e *expr.Expr) uint8 {
	e = expr.Fold(e, nil)
	if e.Op == expr.Const && e.Type.IsString() && !e.Numeric {
		if _, _, fault := types.ParseDatetime(e.Value.Str()); fault == types.Invalid {
			return 6
		}
	}
	return scaleOf(e)
}

// seconds returns the type of a number of seconds with such digits, and the microseconds in its unit.
func seconds(scale uint8) (types.Type, int64) {
	if scale == 0 {
		return types.BigInt, types.Second
	}
	return types.DecimalOf(12+int(scale), int(scale)), types.Pow10[6-scale]
}

// lastEpoch is where MySQL's seconds since 1970 end, in microseconds.
const lastEpoch = 32536771200 * types.Second

// convertZone is CONVERT_TZ, which leaves alone what is outside the seconds since 1970.
func convertZone(c *call) (*expr.Expr, error) {
	t := types.Type{Kind: types.Datetime, Scale: scaleOf(c.args[0])}
	return exact("convert_tz", t, func(v []types.Value) (int64, bool) {
		from, errFrom := types.ParseZone(v[1].Str())
		to, errTo := types.ParseZone(v[2].Str())
		micros := v[0].Int()
		if at := types.InstantOf(micros, from); at.Unix() > 0 && at.UnixMicro() < lastEpoch {
			micros = types.DatetimeOf(at.In(to))
		}
		return micros, errFrom == nil && errTo == nil && micros >= types.MinDate*types.Day
	}, expr.NewCast(c.args[0], t), c.args[1], c.args[2]), nil
}

func unixTimestamp(c *call) (*expr.Expr, error) {
	if len(c.args) == 0 {
		return zoned(c.name, types.BigInt, func(env *expr.Env, _ []types.Value) types.Value {
			return types.IntValue(env.Ctx.QueryTime().Unix())
		}), nil
	}
	t, unit := seconds(dateScaleOf(c.given[0]))
	instant := types.Type{Kind: types.Datetime, Scale: 6, Zone: c.zone()}
	at := c.args[0]
	if at.Type.Kind == types.JSON {
		at = expr.AsString(at)
	}
	if !at.Type.Alike(instant) {
		at = expr.AsDateOrZero(at, instant)
	}
	count := func(micros int64) (int64, bool) {
		switch {
		case micros < 0 || micros >= lastEpoch:
			return 0, true
		case unit == types.Second: // a constant divisor is far quicker
			return micros / types.Second, true
		}
		return micros / unit, true
	}
	e := exact(c.name, t, func(v []types.Value) (int64, bool) { return count(v[0].Int()) }, at)
	e.Fn.Vector = expr.UnaryIntKernel(count)
	return e, nil
}

func fromUnixTime(c *call) (*expr.Expr, error) {
	t := types.Type{Kind: types.Datetime, Scale: scaleOf(c.given[0]), Zone: c.zone()}
	if c.given[0].Type.Class() == types.Bytes && !c.given[0].Numeric {
		t.Scale = 6
	}
	inRange := func(micros int64) (int64, bool) { return micros, micros >= 0 && micros < lastEpoch }
	at := exact(c.name, t, func(v []types.Value) (int64, bool) { return inRange(v[0].Int()) }, c.args[0])
	at.Fn.Vector = expr.UnaryIntKernel(inRange)
	if len(c.args) == 1 {
		return at, nil
	}
	return formatted("date_format", c.locale(), asDatetime(at), c.args[1]), nil
}

// NewAtTimeZone returns a TIMESTAMP as the clocks of UTC read it, which is the only zone that AT TIME ZONE takes.
func NewAtTimeZone(e *expr.Expr, zone string) (*expr.Expr, error) {
	if zone != "+00:00" && zone != "UTC" {
		return nil, sqlerr.ErrUnknownTimeZone.New("Unknown or incorrect time zone: '%s'", zone)
	}
	if e.Type.Kind != types.Timestamp {
		return nil, sqlerr.ErrWrongArguments.New("Incorrect arguments to AT TIME ZONE: it takes a TIMESTAMP")
	}
	return scalar("at_utc", types.Type{Kind: types.Datetime, Scale: e.Type.Scale}, func(v []types.Value) types.Value {
		return v[0]
	}, e), nil
}

// CutFraction returns e as a time of type t, without rounding.
func CutFraction(e *expr.Expr, t types.Type) *expr.Expr {
	return exact("cut_fraction", t, func(v []types.Value) (int64, bool) {
		return types.CutMicros(v[0].Int(), t), true
	}, expr.NewCast(e, types.Type{Kind: t.Kind, Scale: 6}))
}
