package parquetfile

import (
	"database/sql"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/wire"
)

// layout is how a column of a result is written.
type layout struct {
	node     parquet.Node
	sqlType  string
	fromText func([]byte) (parquet.Value, error)
}

// The most digits of a decimal in each physical type. Other engines read none with more than the last.
const (
	int32Digits  = 9
	int64Digits  = 18
	int128Digits = 38
)

var integerBits = map[string]int{"TINYINT": 8, "SMALLINT": 16, "YEAR": 16, "MEDIUMINT": 32, "INT": 32, "BIGINT": 64}

// plain is a type without what the library adds needlessly: a length in bits, and on an integer of full width an
// annotation. Spark skips no row group by a column that has either.
type plain struct{ parquet.Type }

func (t plain) Length() int {
	if t.Kind() == parquet.FixedLenByteArray {
		return t.Type.Length()
	}
	return 0
}

func (t plain) LogicalType() *format.LogicalType {
	logical := t.Type.LogicalType()
	if logical != nil {
		if n, ok := logical.Value.(*format.IntType); ok && n.IsSigned && n.BitWidth >= 32 {
			return nil
		}
	}
	return logical
}

func (t plain) ConvertedType() *deprecated.ConvertedType {
	if t.LogicalType() == nil {
		return nil
	}
	return t.Type.ConvertedType()
}

func asBytes(text []byte) (parquet.Value, error) { return parquet.ByteArrayValue(text), nil }

func layoutOf(c *sql.ColumnType) layout {
	name := c.DatabaseTypeName()
	precision, scale, _ := c.DecimalSize()
	length, _ := c.Length()
	if base, unsigned := strings.CutPrefix(name, "UNSIGNED "); unsigned {
		return layout{parquet.Uint(integerBits[base]), base + " UNSIGNED", func(text []byte) (parquet.Value, error) {
			n, err := strconv.ParseUint(wire.View(text), 10, 64)
			return parquet.Int64Value(int64(n)), err
		}}
	}
	switch name {
	case "TINYINT", "SMALLINT", "YEAR", "MEDIUMINT", "INT", "BIGINT":
		return parsed(parquet.Int(integerBits[name]), name, types.BigInt)
	case "FLOAT":
		return layout{parquet.Leaf(parquet.FloatType), name, nil}
	case "DOUBLE":
		return layout{parquet.Leaf(parquet.DoubleType), name, nil}
	case "DECIMAL":
		return decimalLayout(int(max(precision, scale, 1)), int(scale))
	case "DATE":
		return parsed(parquet.Date(), name, types.Type{Kind: types.Date})
	case "DATETIME", "TIMESTAMP":
		node := parquet.TimestampAdjusted(parquet.Microsecond, name == "TIMESTAMP")
		return parsed(node, fmt.Sprintf("%s(%d)", name, scale), types.Datetime6)
	case "TIME":
		// Parquet's is a time of day, where MySQL's reaches 838 hours either way.
		return layout{parquet.String(), fmt.Sprintf("TIME(%d)", scale), asBytes}
	case "BIT":
		return layout{parquet.Uint(64), "BIT(64)", func(text []byte) (parquet.Value, error) {
			var word [8]byte
			copy(word[max(8-len(text), 0):], text)
			return parquet.Int64Value(int64(binary.BigEndian.Uint64(word[:]))), nil
		}}
	case "JSON":
		return layout{parquet.JSON(), name, asBytes}
	case "CHAR", "VARCHAR":
		return layout{parquet.String(), sized(name, length, "LONGTEXT"), asBytes}
	case "BINARY", "VARBINARY":
		return layout{parquet.Leaf(parquet.ByteArrayType), sized(name, length, "LONGBLOB"), asBytes}
	case "GEOMETRY":
		return layout{parquet.Leaf(parquet.ByteArrayType), name, asBytes}
	case "BLOB", "VECTOR":
		return layout{parquet.Leaf(parquet.ByteArrayType), "LONGBLOB", asBytes}
	}
	return layout{parquet.String(), "LONGTEXT", asBytes}
}

// sized returns a string type with its length, or if a column could not have that, the type that holds any length.
func sized(name string, length int64, unbounded string) string {
	if length > 16383 || length > 255 && !strings.HasPrefix(name, "VAR") {
		return unbounded
	}
	return fmt.Sprintf("%s(%d)", name, length)
}

func decimalLayout(precision, scale int) layout {
	name := fmt.Sprintf("DECIMAL(%d,%d)", precision, scale)
	physical := parquet.FixedLenByteArrayType(16)
	switch {
	case precision > int128Digits:
		return layout{parquet.String(), name, asBytes}
	case precision <= int32Digits:
		physical = parquet.Int32Type
	case precision <= int64Digits:
		physical = parquet.Int64Type
	}
	return parsed(parquet.Decimal(scale, precision, physical), name, types.DecimalOf(precision, scale))
}

// parsed is the layout of a type that Firn and Parquet hold as the same integer.
func parsed(node parquet.Node, name string, t types.Type) layout {
	kind := node.Type().Kind()
	return layout{node, name, func(text []byte) (parquet.Value, error) {
		v, fault := types.ParseText(wire.View(text), t)
		switch {
		case fault != types.OK && (!t.HasDate() || !strings.HasPrefix(wire.View(text), "0000-00-00")):
			return parquet.Value{}, fmt.Errorf("%s does not fit %s", text, name)
		case kind == parquet.FixedLenByteArray:
			words := v.Wide()
			high := binary.BigEndian.AppendUint64(nil, words[1])
			return parquet.FixedLenByteArrayValue(binary.BigEndian.AppendUint64(high, words[0])), nil
		}
		return integerValue(kind, v.Int()), nil
	}}
}

func integerValue(kind parquet.Kind, n int64) parquet.Value {
	if kind == parquet.Int32 {
		return parquet.Int32Value(int32(n))
	}
	return parquet.Int64Value(n)
}

func (l *layout) fromNumber(src any) (parquet.Value, error) {
	switch v := src.(type) {
	case int64:
		return integerValue(l.node.Type().Kind(), v), nil
	case float32:
		return parquet.FloatValue(v), nil
	case float64:
		return parquet.DoubleValue(v), nil
	}
	return parquet.Value{}, fmt.Errorf("a %T cannot be written as %s; open the database with parseTime=false", src,
		l.sqlType)
}
