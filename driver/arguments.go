package driver

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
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
	args := c.args[:0]
	for i := range named {
		v, err := c.config.value(named[i].Value)
		if err != nil {
			return nil, fmt.Errorf("firn: converting argument %d: %w", i+1, err)
		}
		args = append(args, v)
	}
	if cap(args) <= maxKeptArguments {
		c.args = args
	}
	return args, nil
}

func integer(n int64) types.Typed {
	return types.Typed{Value: types.IntValue(n), Type: types.BigInt}
}

func text(s string) types.Typed {
	return types.Typed{Value: types.StringValue(s), Type: types.LongText}
}

// value converts an argument as go-sql-driver/mysql sends it: bytes and times are strings.
func (c *Config) value(arg any) (types.Typed, error) {
	switch v := arg.(type) {
	case nil:
		return types.Typed{}, nil
	case int:
		return integer(int64(v)), nil
	case int64:
		return integer(v), nil
	case int32:
		return integer(int64(v)), nil
	case uint64:
		return types.Typed{Value: types.UintValue(v), Type: types.BigUint}, nil
	case bool:
		return types.Typed{Value: types.BoolValue(v), Type: types.BigInt}, nil
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return types.Typed{}, fmt.Errorf("MySQL has no number for %v", v)
		}
		return types.Typed{Value: types.FloatValue(v), Type: types.Double}, nil
	case string:
		return text(v), nil
	case []byte:
		if v == nil {
			return types.Typed{}, nil
		}
		return text(string(v)), nil
	case time.Time:
		return c.timeValue(v)
	}
	plain, err := simplify(arg)
	if err != nil {
		return types.Typed{}, err
	}
	return c.value(plain)
}

// datetime is timeValue for a time that is bound for a date column, which it spares the way through text.
func (c *Config) datetime(t time.Time) (types.Typed, error) {
	if c.TimeTruncate == 0 && !t.IsZero() && t.Unix() > firstSecond && t.Unix() < lastSecond {
		micros := t.UnixMicro() + int64(t.Nanosecond()%1000/500)
		if c.Loc != time.UTC {
			_, offset := t.In(c.Loc).Zone()
			micros += int64(offset) * types.Second
		}
		return types.Typed{Value: types.IntValue(micros), Type: types.Type{Kind: types.Datetime, Scale: 6}}, nil
	}
	return c.timeValue(t)
}

// The times that lie within the years 1 to 9999 in any zone.
const firstSecond, lastSecond = (types.MinDate + 368) * 86400, (types.MaxDate - 1) * 86400

func (c *Config) timeValue(t time.Time) (types.Typed, error) {
	if t.IsZero() {
		return text("0000-00-00"), nil
	} else if t = t.In(c.Loc).Truncate(c.TimeTruncate); t.Year() < 1 || t.Year() > 9999 {
		return types.Typed{}, fmt.Errorf("the year %d is not in the range [1, 9999]", t.Year())
	} else if hour, minute, second := t.Clock(); hour|minute|second|t.Nanosecond() == 0 {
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
