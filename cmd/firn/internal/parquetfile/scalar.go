package parquetfile

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/firndb/firn/internal/types"
)

// scalar is how the values of a leaf are read. Decimals and times come as text, so that no zone or rounding touches
// them.
type scalar struct {
	sqlType string
	convert func(parquet.Value) (any, error)
	asText  func(parquet.Value) (any, error) // of a date: convert, for any year
	literal bool                             // its text is JSON as it stands
}

func infallible[T any](sqlType string, convert func(parquet.Value) T) scalar {
	return scalar{sqlType: sqlType, convert: func(v parquet.Value) (any, error) { return convert(v), nil }}
}

func bytesOf(v parquet.Value) []byte {
	if b := v.ByteArray(); b != nil {
		return b
	}
	return []byte{} // nil would be NULL
}

func integerOf(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

var integerNames = map[int8]string{8: "TINYINT", 16: "SMALLINT", 32: "INT", 64: "BIGINT"}

func scalarOf(c *parquet.Column) scalar {
	switch t := logicalType(c).(type) {
	case *format.StringType, *format.EnumType, *format.NullType:
		return infallible("LONGTEXT", bytesOf)
	case *format.JsonType:
		s := infallible("JSON", bytesOf)
		s.literal = true
		return s
	case *format.UUIDType:
		return infallible("CHAR(36)", func(v parquet.Value) []byte {
			b := v.ByteArray()
			return fmt.Appendf(nil, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		})
	case *format.IntType:
		if t.IsSigned {
			return infallible(integerNames[t.BitWidth], integerOf)
		}
		mask := uint64(1)<<t.BitWidth - 1
		return infallible(integerNames[t.BitWidth]+" UNSIGNED", func(v parquet.Value) uint64 {
			return v.Uint64() & mask
		})
	case *format.DecimalType:
		return decimal(int(t.Precision), int(t.Scale))
	case *format.DateType:
		return temporal(types.Type{Kind: types.Date}, integerOf)
	case *format.TimeType:
		return inUnit(types.Time, t.Unit)
	case *format.TimestampType:
		return inUnit(types.Datetime, t.Unit)
	}
	switch c.Type().Kind() {
	case parquet.Boolean:
		return infallible("BOOLEAN", parquet.Value.Boolean)
	case parquet.Int32:
		return infallible("INT", integerOf)
	case parquet.Int64:
		return infallible("BIGINT", integerOf)
	case parquet.Int96:
		return temporal(types.Datetime6, julianMicros)
	case parquet.Float:
		return finite("FLOAT", parquet.Value.Float)
	case parquet.Double:
		return finite("DOUBLE", parquet.Value.Double)
	}
	return infallible("LONGBLOB", bytesOf)
}

// finite reads NaN and the infinities, which MySQL cannot hold, as NULL.
func finite[T float32 | float64](sqlType string, get func(parquet.Value) T) scalar {
	return infallible(sqlType, func(v parquet.Value) any {
		if x := get(v); math.Abs(float64(x)) <= math.MaxFloat64 {
			return x
		}
		return nil
	})
}

func decimal(precision, scale int) scalar {
	const maxDigits = 1000
	s := scalar{sqlType: fmt.Sprintf("DECIMAL(%d,%d)", precision, scale), literal: true}
	if precision > types.MaxPrecision || scale > types.MaxScale {
		s.sqlType = "LONGTEXT"
	}
	s.convert = func(v parquet.Value) (any, error) {
		var n big.Int
		if scale < 0 || scale > maxDigits {
			return nil, fmt.Errorf("a decimal cannot have a scale of %d", scale)
		}
		if k := v.Kind(); k == parquet.Int32 || k == parquet.Int64 {
			n.SetInt64(integerOf(v))
		} else {
			setTwosComplement(&n, v.ByteArray())
		}
		if n.IsInt64() && scale <= types.MaxScale {
			return types.AppendDecimal(nil, types.IntValue(n.Int64()), scale), nil
		}
		digits, negative := strings.CutPrefix(n.String(), "-")
		digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
		if scale > 0 {
			digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
		}
		if negative {
			digits = "-" + digits
		}
		return []byte(digits), nil
	}
	return s
}

// setTwosComplement sets n to a signed big-endian number.
func setTwosComplement(n *big.Int, b []byte) {
	n.SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
}

// saturated returns n times factor, or if that overflows a number that no time has.
func saturated(n, factor int64) int64 {
	return min(max(n, math.MinInt64/2/factor), math.MaxInt64/2/factor) * factor
}

func inUnit(kind types.Kind, unit format.TimeUnit) scalar {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return temporal(types.Type{Kind: kind, Scale: 3}, func(v parquet.Value) int64 {
			return saturated(integerOf(v), 1000)
		})
	case *format.NanoSeconds:
		return temporal(types.Type{Kind: kind, Scale: 6}, func(v parquet.Value) int64 {
			return v.Int64()/1000 + v.Int64()%1000>>63
		})
	}
	return temporal(types.Type{Kind: kind, Scale: 6}, integerOf)
}

// julianMicros reads the timestamps of Impala and Spark: nanoseconds of a day, and the day's Julian number.
// Spark's arithmetic wraps around when it writes a far date, and so does this.
func julianMicros(v parquet.Value) int64 {
	const julian1970 = 2440588
	words := v.Int96()
	return (int64(int32(words[2]))-julian1970)*types.Day + (int64(words[1])<<32|int64(words[0]))/1000
}

var errBeyondCalendar = errors.New("the time is outside the years 0 to 9999, which are all that MySQL has")

func temporal(t types.Type, get func(parquet.Value) int64) scalar {
	least, most := types.ZeroDate, types.MaxDate
	var asText func(parquet.Value) (any, error)
	switch t.Kind {
	case types.Datetime:
		least, most = least*types.Day, (most+1)*types.Day-1
		asText = func(v parquet.Value) (any, error) {
			return time.UnixMicro(get(v)).UTC().AppendFormat(nil, time.DateTime+".000000"[:1+t.Scale]), nil
		}
	case types.Date:
		asText = func(v parquet.Value) (any, error) {
			return time.Unix(get(v)*24*60*60, 0).UTC().AppendFormat(nil, time.DateOnly), nil
		}
	default:
		least, most = -types.Day, types.Day
	}
	return scalar{sqlType: t.String(), asText: asText, convert: func(v parquet.Value) (any, error) {
		n := get(v)
		if n < least || n > most {
			return nil, errBeyondCalendar
		}
		return types.AppendText(make([]byte, 0, 26), t, types.IntValue(n)), nil
	}}
}
