package expr

import (
	"strings"
	"time"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// zone returns the session's time zone.
func (env *Env) zone() *time.Location {
	if s, ok := env.Ctx.Session.(interface{ Zone() *time.Location }); ok {
		return s.Zone()
	}
	return time.UTC
}

// zoned returns a call that reads the statement's time or the session's zone.
func zoned(name string, t types.Type, f func(*Env, []types.Value) types.Value, args ...*Expr) *Expr {
	return NewCall(&Function{Name: name, Volatility: Stable,
		Row: func(env *Env, v []types.Value) (types.Value, error) { return f(env, v), nil }}, t, args...)
}

// defineClock defines a function that tells the statement's time, cut to as many fractional digits as its argument
// says.
func defineClock(kind types.Kind, utc bool, names ...string) {
	define(0, 1, func(a []*Expr) (*Expr, error) {
		t := types.Type{Kind: kind}
		if len(a) > 0 {
			if kind == types.Date || a[0].Op != Const || !a[0].Type.IsInteger() || a[0].Value.Uint() > 6 {
				return nil, sqlerr.ErrTooBigPrecision.New("Too-big precision %s specified for '%s'. Maximum is 6.",
					a[0], names[0])
			}
			t.Scale = uint8(a[0].Value.Int())
		}
		e := zoned(names[0], t, func(env *Env, _ []types.Value) types.Value {
			now := env.Ctx.QueryTime().UTC()
			if s, ok := env.Ctx.Session.(interface{ Now() time.Time }); ok && names[0] == "sysdate" {
				now = s.Now()
			}
			if !utc {
				now = now.In(env.zone())
			}
			micros := types.DatetimeOf(now.Truncate(time.Duration(types.Pow10[9-t.Scale])))
			days, clock := types.SplitDatetime(micros)
			return types.IntValue(map[types.Kind]int64{
				types.Date: days, types.Time: clock, types.Datetime: micros,
			}[kind])
		})
		if names[0] == "sysdate" {
			e.Fn.Volatility = Volatile
		}
		return e, nil
	}, names...)
}

// today returns a TIME as a time of the statement's day.
func today(clock *Expr) *Expr {
	return zoned("today", types.Type{Kind: types.Datetime, Scale: clock.Type.Scale},
		func(env *Env, v []types.Value) types.Value {
			days, _ := types.SplitDatetime(types.DatetimeOf(env.Ctx.QueryTime().In(env.zone())))
			return types.IntValue(days*types.Day + v[0].Int())
		}, clock)
}

// scaleOf returns the fractional digits of a second that e can have.
func scaleOf(e *Expr) uint8 {
	e = Fold(e, nil)
	switch {
	case e.Type.IsString() && e.Op == Const:
		_, fraction, _ := strings.Cut(e.Value.Str(), ".")
		return uint8(min(len(fraction)-len(strings.TrimLeft(fraction, "0123456789")), 6))
	case e.Type.IsString() || e.Type.Class() == types.Float:
		return 6
	}
	return min(e.Type.Scale, 6)
}

// seconds returns the type of a number of seconds with such digits, and the microseconds in its unit.
func seconds(scale uint8) (types.Type, int64) {
	if scale == 0 {
		return types.BigInt, types.Second
	}
	return types.DecimalOf(12+int(scale), int(scale)), types.Pow10[6-scale]
}

func asMicros(e *Expr) *Expr { return NewCast(e, types.DecimalOf(18, 6)) }

// lastEpoch is where MySQL's seconds since 1970 end, in microseconds.
const lastEpoch = 32536771200 * types.Second

// convertZone is CONVERT_TZ, which leaves alone what is outside the seconds since 1970.
func convertZone(a []*Expr) (*Expr, error) {
	t := types.Type{Kind: types.Datetime, Scale: scaleOf(a[0])}
	return compute("convert_tz", t, func(v []types.Value) (int64, bool) {
		from, errFrom := types.ParseZone(v[1].Str())
		to, errTo := types.ParseZone(v[2].Str())
		micros := v[0].Int()
		if at := types.InstantOf(micros, from); at.Unix() > 0 && at.UnixMicro() < lastEpoch {
			micros = types.DatetimeOf(at.In(to))
		}
		return micros, errFrom == nil && errTo == nil && micros >= types.MinDate*types.Day
	}, NewCast(a[0], t), AsString(a[1]), AsString(a[2])), nil
}

func init() {
	defineClock(types.Datetime, false, "now", "current_timestamp", "localtime", "localtimestamp")
	defineClock(types.Datetime, false, "sysdate")
	defineClock(types.Date, false, "curdate", "current_date")
	defineClock(types.Time, false, "curtime", "current_time")
	defineClock(types.Datetime, true, "utc_timestamp")
	defineClock(types.Date, true, "utc_date")
	defineClock(types.Time, true, "utc_time")
	define(0, 1, func(a []*Expr) (*Expr, error) {
		if len(a) == 0 {
			return zoned("unix_timestamp", types.BigInt, func(env *Env, _ []types.Value) types.Value {
				return types.IntValue(env.Ctx.QueryTime().Unix())
			}), nil
		}
		t, unit := seconds(scaleOf(a[0]))
		return zoned("unix_timestamp", t, func(env *Env, v []types.Value) types.Value {
			micros := types.InstantOf(v[0].Int(), env.zone()).UnixMicro()
			if micros < 0 || micros >= lastEpoch {
				micros = 0
			}
			return types.IntValue(micros / unit)
		}, asDatetime(a[0])), nil
	}, "unix_timestamp")
	define(1, 2, func(a []*Expr) (*Expr, error) {
		t := types.Type{Kind: types.Datetime, Scale: scaleOf(a[0])}
		at := zoned("from_unixtime", t, func(env *Env, v []types.Value) types.Value {
			if v[0].Int() < 0 || v[0].Int() >= lastEpoch {
				return types.Value{}
			}
			return types.IntValue(types.DatetimeOf(time.UnixMicro(v[0].Int()).In(env.zone())))
		}, asMicros(a[0]))
		if len(a) == 1 {
			return at, nil
		}
		return dateFormat(at, a[1]), nil
	}, "from_unixtime")
	define(3, 3, convertZone, "convert_tz")
}
