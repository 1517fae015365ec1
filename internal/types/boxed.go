package types

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/types"

	"github.com/firndb/firn/internal/sqlerr"
)

// ToGo boxes v as go-mysql-server holds values of t.SQL().
func ToGo(t Type, v Value) (any, error) {
	if v.IsNull() {
		return nil, nil
	}
	switch t.Kind {
	case Int:
		return sized[int8, int16, int32](v.n, t.Bits), nil
	case Uint:
		return sized[uint8, uint16, uint32](v.Uint(), t.Bits), nil
	case Decimal:
		v = Rescale(v, -int(t.Hidden))
		if !v.IsWide() && v.n != math.MinInt64 {
			return apd.New(v.n, -int32(t.Shown().Scale)), nil
		}
		return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(v.Wide().Big()), -int32(t.Shown().Scale)), nil
	case Float32:
		return float32(v.Float()), nil
	case Float64:
		return v.Float(), nil
	case Date:
		return time.UnixMicro(v.n * Day).UTC(), nil
	case Datetime, Timestamp:
		return time.UnixMicro(t.Zone.Reading(v.n)).UTC(), nil
	case Time:
		return gms.Timespan(v.n), nil
	case Year:
		return int16(v.n), nil
	case Bit, Set:
		return v.Uint(), nil
	case Enum:
		return uint16(v.n), nil
	case JSON:
		tree, _ := decodeJSON(v.s)
		return gms.JSONDocument{Val: tree}, nil
	case Geometry:
		return parseGeometry(v.s)
	}
	if t.Kind == Vector || t.Collation == Binary {
		return []byte(v.s), nil
	}
	return v.s, nil
}

func sized[Tiny, Small, Medium, Big int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](
	n Big, bits uint8,
) any {
	switch bits {
	case 8:
		return Tiny(n)
	case 16:
		return Small(n)
	case 24, 32:
		return Medium(n)
	}
	return n
}

func parseGeometry(s string) (shape any, err error) {
	defer func() {
		if r := recover(); r != nil { // the parser trusts the counts in its input
			err = Invalid.Error(Type{Kind: Geometry}, "", "", 0)
		}
	}()
	shape, _, err = gms.GeometryType{}.Convert(context.Background(), []byte(s))
	return shape, err
}

// Infer unboxes a Go value, with the type that it would have as a parameter.
func Infer(x any) (Value, Type, error) {
	switch x := x.(type) {
	case nil:
		return Value{}, Type{}, nil
	case int64:
		return IntValue(x), BigInt, nil
	case string:
		return StringValue(x), LongText, nil
	case bool:
		return BoolValue(x), BigInt, nil
	case int:
		return IntValue(int64(x)), BigInt, nil
	case int8:
		return IntValue(int64(x)), BigInt, nil
	case int16:
		return IntValue(int64(x)), BigInt, nil
	case int32:
		return IntValue(int64(x)), BigInt, nil
	case uint:
		return UintValue(uint64(x)), BigUint, nil
	case uint8:
		return IntValue(int64(x)), BigUint, nil
	case uint16:
		return IntValue(int64(x)), BigUint, nil
	case uint32:
		return IntValue(int64(x)), BigUint, nil
	case uint64:
		return UintValue(x), BigUint, nil
	case float32:
		v, _, err := Infer(float64(x))
		return v, Type{Kind: Float32}, err
	case float64:
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return Value{}, Double, sqlerr.ErrOutOfRange.New("DOUBLE value is out of range: %v", x)
		}
		return FloatValue(x), Double, nil
	case []byte:
		return StringValue(string(x)), LongBlob, nil
	case *apd.Decimal:
		v, t, _ := ParseDecimal(x.Text('f'))
		return v, t, nil
	case time.Time:
		if x.Year() > 9999 || x.Year() < 0 && !x.Equal(gms.ZeroTime) {
			return Value{}, Type{}, sqlerr.ErrTruncatedWrongValue.New("Incorrect datetime value: '%v'", x)
		}
		return IntValue(DatetimeOf(x)), Datetime6, nil
	case gms.Timespan:
		return IntValue(int64(x)), Type{Kind: Time, Scale: 6}, nil
	case sql.JSONWrapper:
		tree, err := x.ToInterface(context.Background())
		return StringValue(string(appendJSON(nil, tree))), Type{Kind: JSON}, err
	case gms.GeometryValue:
		return StringValue(string(x.Serialize())), Type{Kind: Geometry}, nil
	case sql.AnyWrapper:
		inner, err := x.UnwrapAny(context.Background())
		if err != nil {
			return Value{}, Type{}, err
		}
		return Infer(inner)
	}
	return Value{}, Type{}, fmt.Errorf("a Go %T is not a SQL value", x)
}

// FromGo unboxes what go-mysql-server computed or stored as a value of t. Its declared types are loose,
// so a value of another kind is converted, and a string keeps its length.
func FromGo(t Type, x any) (Value, error) {
	v, from, err := Infer(x)
	switch {
	case t.Kind == JSON && (err != nil || from.Kind != JSON && x != nil):
		if s, ok := x.(string); ok {
			if v, fault := parseJSON(s); fault == OK {
				return v, nil
			}
		}
		return StringValue(string(appendJSON(nil, x))), nil
	case err != nil || v.IsNull():
		return v, err
	case t.IsString():
		return StringValue(ToText(from, v)), nil
	case from.IsInteger() && (t.IsInteger() || t.IsLabelled()):
		return v, nil
	case t.Kind == Decimal:
		t.Precision = MaxPrecision
	case t.Kind == Timestamp:
		t.Kind = Datetime
	}
	converted, fault := Convert(v, from, t)
	if fault == OK || fault == Zero {
		return converted, nil
	}
	return Value{}, fault.Error(t, ToText(from, v), "result", 1)
}
