package driver

import (
	"database/sql"
	"math"
	"reflect"
	"time"

	"github.com/firndb/firn/internal/types"
)

var typeNames = [...]string{
	types.Null: "NULL", types.Decimal: "DECIMAL", types.Float32: "FLOAT", types.Float64: "DOUBLE", types.Date: "DATE",
	types.Datetime: "DATETIME", types.Timestamp: "TIMESTAMP", types.Time: "TIME", types.Year: "YEAR", types.Bit: "BIT",
	types.Enum: "ENUM", types.Set: "SET", types.Char: "CHAR", types.Varchar: "VARCHAR", types.Text: "TEXT",
	types.JSON:     "JSON",
	types.Geometry: "GEOMETRY", types.Vector: "VECTOR",
}

var integerNames = map[uint8]string{8: "TINYINT", 16: "SMALLINT", 24: "MEDIUMINT", 32: "INT", 64: "BIGINT"}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	t := r.result.Columns[i].Type
	switch {
	case t.Kind == types.Int:
		return integerNames[t.Bits]
	case t.Kind == types.Uint:
		return "UNSIGNED " + integerNames[t.Bits]
	case t.IsString() && t.Collation == types.Binary:
		return [...]string{"BINARY", "VARBINARY", "BLOB"}[t.Kind-types.Char]
	}
	return typeNames[t.Kind]
}

func (r *rows) ColumnTypeNullable(i int) (nullable, ok bool) {
	return !r.result.Columns[i].NotNull, true
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	if t := r.result.Columns[i].Type; t.IsString() {
		return int64(t.Length), true
	}
	return 0, false
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	switch t := r.result.Columns[i].Type; t.Kind {
	case types.Decimal:
		return int64(t.Precision), int64(t.Scale), true
	case types.Datetime, types.Timestamp, types.Time:
		return int64(t.Scale), int64(t.Scale), true
	case types.Float32, types.Float64:
		return math.MaxInt64, math.MaxInt64, true
	}
	return 0, 0, false
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	c := r.result.Columns[i]
	notNull, nullable := scanTypes(c.Type)
	if c.NotNull && notNull != reflect.TypeFor[time.Time]() { // go-sql-driver/mysql gives NullTime for any time
		return notNull
	}
	return nullable
}

func pair[NotNull, Nullable any]() (_, _ reflect.Type) {
	return reflect.TypeFor[NotNull](), reflect.TypeFor[Nullable]()
}

func scanTypes(t types.Type) (notNull, nullable reflect.Type) {
	switch signed, unsigned := t.Kind == types.Int, t.Kind == types.Uint; {
	case signed && t.Bits == 8:
		return pair[int8, sql.NullInt64]()
	case signed && t.Bits == 16:
		return pair[int16, sql.NullInt64]()
	case signed && t.Bits < 64:
		return pair[int32, sql.NullInt64]()
	case signed:
		return pair[int64, sql.NullInt64]()
	case unsigned && t.Bits == 8:
		return pair[uint8, sql.NullInt64]()
	case unsigned && t.Bits == 16, t.Kind == types.Year:
		return pair[uint16, sql.NullInt64]()
	case unsigned && t.Bits < 64:
		return pair[uint32, sql.NullInt64]()
	case unsigned:
		return pair[uint64, sql.Null[uint64]]()
	case t.Kind == types.Float32:
		return pair[float32, sql.NullFloat64]()
	case t.Kind == types.Float64:
		return pair[float64, sql.NullFloat64]()
	case t.HasDate():
		return pair[time.Time, sql.NullTime]()
	case t.Kind == types.Null:
		return pair[*any, *any]()
	case t.Kind == types.Bit || t.Kind > types.JSON || t.Collation == types.Binary:
		return pair[[]byte, []byte]()
	}
	return pair[string, sql.NullString]()
}
