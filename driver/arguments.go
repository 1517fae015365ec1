package driver

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/firndb/firn/internal/types"
)

// CheckNamedValue leaves the conversion to arguments, which spares boxing each value again.
func (c *conn) CheckNamedValue(v *driver.NamedValue) error {
	if v.Name != "" {
		return errors.New("firn: named parameters are not supported, as in MySQL; use ?")
	}
	return nil
}

// maxKeptArguments bounds the memory that a connection keeps from its last statement.
const maxKeptArguments = 256

func (c *conn) arguments(named []driver.NamedValue) ([]types.Typed, error) {
	args := slices.Grow(c.args[:0], len(named))[:len(named)]
	for i := range named {
		if err := c.config.convert(&args[i], named[i].Value); err != nil {
			return nil, fmt.Errorf("firn: converting argument %d: %w", i+1, err)
		}
	}
	if cap(args) <= maxKeptArguments {
		c.args = args
	}
	return args, nil
}

func text(s string) types.Typed {
	return types.Typed{Value: types.StringValue(s), Type: types.LongText}
}

// convert sets dst to an argument as go-sql-driver/mysql sends it: bytes and times are strings. To return so large a
// value would cost as much as all the rest.
func (c *Config) convert(dst *types.Typed, arg any) (err error) {
	switch v := arg.(type) {
	case nil:
		*dst = types.Typed{}
	case int:
		dst.Value, dst.Type = types.IntValue(int64(v)), types.BigInt
	case int64:
		dst.Value, dst.Type = types.IntValue(v), types.BigInt
	case int32:
		dst.Value, dst.Type = types.IntValue(int64(v)), types.BigInt
	case uint64:
		dst.Value, dst.Type = types.UintValue(v), types.BigUint
	case bool:
		dst.Value, dst.Type = types.BoolValue(v), types.BigInt
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Errorf("MySQL has no number for %v", v)
		}
		dst.Value, dst.Type = types.FloatValue(v), types.Double
	case string:
		dst.Value, dst.Type = types.StringValue(v), types.LongText
	case []byte:
		*dst = text(string(v))
		if v == nil {
			*dst = types.Typed{}
		}
	case time.Time:
		*dst, err = c.timeValue(v)
	default:
		if arg, err = simplify(arg); err == nil {
			err = c.convert(dst, arg)
		}
	}
	return err
}

// convertDate is convert for a time that is bound for a date column, which it spares the way through text.
func (c *Config) convertDate(dst *types.Typed, t time.Time) error {
	if c.TimeTruncate != 0 || t.IsZero() || t.Unix() <= firstSecond || t.Unix() >= lastSecond {
		return c.convert(dst, t)
	}
	micros := t.UnixMicro() + int64(t.Nanosecond()%1000/500)
	if c.Loc != time.UTC {
		_, offset := t.In(c.Loc).Zone()
		micros += int64(offset) * types.Second
	}
	dst.Value, dst.Type = types.IntValue(micros), types.Datetime6
	return nil
}

// The times that lie within the years 1 to 9999 in any zone.
const firstSecond, lastSecond = (types.MinDate + 368) * 86400, (types.MaxDate - 1) * 86400

func (c *Config) timeValue(t time.Time) (types.Typed, error) {
	if t.IsZero() {
		return text("0000-00-00"), nil
	}
	t = t.In(c.Loc).Truncate(c.TimeTruncate)
	if t.Year() < 1 || t.Year() > 9999 {
		return types.Typed{}, fmt.Errorf("the year %d is not in the range [1, 9999]", t.Year())
	}
	if hour, minute, second := t.Clock(); hour|minute|second|t.Nanosecond() == 0 {
		return text(t.Format(time.DateOnly)), nil
	}
	return text(t.Format("2006-01-02 15:04:05.999999999")), nil
}

// simplify is database/sql's conversion, but lets every uint64 through.
func simplify(arg any) (driver.Value, error) {
	v := reflect.ValueOf(arg)
	valuer, isValuer := arg.(driver.Valuer)
	switch {
	case v.Kind() == reflect.Pointer && v.IsNil():
	case isValuer:
		plain, err := valuer.Value()
		if _, unsigned := plain.(uint64); err == nil && !unsigned && !driver.IsValue(plain) {
			err = fmt.Errorf("the Value method of %T returned a %T", arg, plain)
		}
		return plain, err
	case v.Kind() == reflect.Pointer:
		return v.Elem().Interface(), nil
	case v.CanUint():
		return v.Uint(), nil
	}
	plain, err := driver.DefaultParameterConverter.ConvertValue(arg)
	if err == nil && reflect.TypeOf(plain) == v.Type() {
		err = fmt.Errorf("unsupported type %T", arg)
	}
	return plain, err
}
