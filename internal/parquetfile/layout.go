package parquetfile

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/firndb/firn/internal/types"
)

// layout is how a type is written.
type layout struct {
	node    parquet.Node
	readsAs string // the type that a reader finds without Firn's metadata
	// value returns what stands for v, and whether the file can hold it. It may append its bytes to buffer.
	value func(v types.Value, buffer *[]byte) (parquet.Value, bool)
}

// The most digits of a decimal in each physical type. Other engines read none with more than the last.
const (
	int32Digits  = 9
	int64Digits  = 18
	int128Digits = 38
)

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

func layoutOf(t types.Type) layout {
	bits := int8(t.Bits)
	if bits == 24 {
		bits = 32
	}
	switch t.Kind {
	case types.Int:
		return integerLayout(parquet.Int(int(bits)), integerNames[bits], t)
	case types.Uint:
		return integerLayout(parquet.Uint(int(bits)), integerNames[bits]+" UNSIGNED", t)
	case types.Year:
		return integerLayout(parquet.Int(16), "SMALLINT", types.Type{Kind: types.Int, Bits: 16})
	case types.Bit:
		return integerLayout(parquet.Uint(64), "BIGINT UNSIGNED", types.BigUint)
	case types.Float32:
		return layout{parquet.Leaf(parquet.FloatType), "FLOAT", func(v types.Value, _ *[]byte) (parquet.Value, bool) {
			return parquet.FloatValue(float32(v.Float())), true
		}}
	case types.Float64:
		return layout{parquet.Leaf(parquet.DoubleType), "DOUBLE", func(v types.Value, _ *[]byte) (parquet.Value, bool) {
			return parquet.DoubleValue(v.Float()), true
		}}
	case types.Decimal:
		return decimalLayout(t)
	case types.Date:
		return layout{parquet.Date(), "DATE", func(v types.Value, _ *[]byte) (parquet.Value, bool) {
			return parquet.Int32Value(int32(v.Int())), v.Int() >= types.ZeroDate
		}}
	case types.Datetime, types.Timestamp:
		return timestampLayout(t)
	case types.JSON:
		return textLayout(parquet.JSON(), "JSON", t)
	}
	if t.Class() == types.Bytes && (!t.IsString() || t.Collation == types.Binary) {
		return textLayout(parquet.Leaf(parquet.ByteArrayType), "LONGBLOB", types.LongBlob)
	}
	// TIME is among these: Parquet's is a time of day, where MySQL's reaches 838 hours either way.
	return textLayout(parquet.String(), "LONGTEXT", t)
}

func textLayout(node parquet.Node, readsAs string, t types.Type) layout {
	return layout{node, readsAs, func(v types.Value, buffer *[]byte) (parquet.Value, bool) {
		start := len(*buffer)
		*buffer = types.AppendText(*buffer, t, v)
		return parquet.ByteArrayValue((*buffer)[start:]), true
	}}
}

// timestampLayout writes a TIMESTAMP as its instant, whatever zone it is shown in, and a DATETIME as it reads.
func timestampLayout(t types.Type) layout {
	node := parquet.TimestampAdjusted(parquet.Microsecond, t.Kind == types.Timestamp)
	return layout{node, "DATETIME(6)", func(v types.Value, _ *[]byte) (parquet.Value, bool) {
		micros := v.Int()
		if t.Kind == types.Datetime {
			micros = t.Zone.Reading(micros)
		}
		return parquet.Int64Value(micros), micros >= types.ZeroDate*types.Day
	}}
}

func decimalLayout(t types.Type) layout {
	shown := t.Shown()
	shown = types.DecimalOf(int(shown.Precision), int(shown.Scale))
	physical := parquet.FixedLenByteArrayType(16)
	switch {
	case shown.Precision > int128Digits:
		return textLayout(parquet.String(), "LONGTEXT", t.Plain())
	case shown.Precision <= int32Digits:
		physical = parquet.Int32Type
	case shown.Precision <= int64Digits:
		physical = parquet.Int64Type
	}
	name := fmt.Sprintf("DECIMAL(%d,%d)", shown.Precision, shown.Scale)
	l := integerLayout(parquet.Decimal(int(shown.Scale), int(shown.Precision), physical), name, shown)
	if whole := l.value; t.Hidden > 0 {
		l.value = func(v types.Value, buffer *[]byte) (parquet.Value, bool) {
			return whole(types.Rescale(v, -int(t.Hidden)), buffer)
		}
	}
	return l
}

// integerLayout is that of a type that Firn and Parquet hold as the same integer.
func integerLayout(node parquet.Node, readsAs string, t types.Type) layout {
	kind := node.Type().Kind()
	least, most := t.Bounds()
	return layout{node, readsAs, func(v types.Value, buffer *[]byte) (parquet.Value, bool) {
		fits := types.Compare(t, v, least) >= 0 && types.Compare(t, v, most) <= 0
		switch kind {
		case parquet.Int32:
			return parquet.Int32Value(int32(v.Int())), fits
		case parquet.Int64:
			return parquet.Int64Value(int64(v.Uint())), fits
		}
		words, start := v.Wide(), len(*buffer)
		*buffer = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(*buffer, words[1]), words[0])
		return parquet.FixedLenByteArrayValue((*buffer)[start:]), fits
	}}
}
