package server

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

var fieldTypes = [...]byte{
	types.Null:      mysql.MYSQL_TYPE_NULL,
	types.Decimal:   mysql.MYSQL_TYPE_NEWDECIMAL,
	types.Float32:   mysql.MYSQL_TYPE_FLOAT,
	types.Float64:   mysql.MYSQL_TYPE_DOUBLE,
	types.Date:      mysql.MYSQL_TYPE_DATE,
	types.Datetime:  mysql.MYSQL_TYPE_DATETIME,
	types.Timestamp: mysql.MYSQL_TYPE_TIMESTAMP,
	types.Time:      mysql.MYSQL_TYPE_TIME,
	types.Year:      mysql.MYSQL_TYPE_YEAR,
	types.Bit:       mysql.MYSQL_TYPE_BIT,
	types.Enum:      mysql.MYSQL_TYPE_STRING,
	types.Set:       mysql.MYSQL_TYPE_STRING,
	types.Char:      mysql.MYSQL_TYPE_STRING,
	types.Varchar:   mysql.MYSQL_TYPE_VAR_STRING,
	types.Text:      mysql.MYSQL_TYPE_BLOB,
	types.JSON:      mysql.MYSQL_TYPE_JSON,
	types.Geometry:  mysql.MYSQL_TYPE_GEOMETRY,
	types.Vector:    mysql.MYSQL_TYPE_VECTOR,
}

func fieldType(t *types.Type) byte {
	if t.Kind != types.Int && t.Kind != types.Uint {
		return fieldTypes[t.Kind]
	}
	switch t.Bits {
	case 8:
		return mysql.MYSQL_TYPE_TINY
	case 16:
		return mysql.MYSQL_TYPE_SHORT
	case 24:
		return mysql.MYSQL_TYPE_INT24
	case 32:
		return mysql.MYSQL_TYPE_LONG
	}
	return mysql.MYSQL_TYPE_LONGLONG
}

// field is the definition of a result's column.
type field struct {
	database, table, column string // where its values come from, if they are a table's
	collation               uint16
	length                  uint32
	flags                   uint16
	decimals                byte
}

// anyDecimals stands for the digits after the point of a type that fixes none.
const anyDecimals = 31

func (c *conn) appendColumn(packet []byte, column *plan.Output) []byte {
	t := &column.Type
	f := field{collation: uint16(types.Binary.ID), length: displayLength(t), flags: typeFlags(t), decimals: decimals(t)}
	if isText(t) {
		id := types.Default.ID
		if set := c.state().Settings.ResultsCharset; set != nil {
			id = c.state().ResultsCollation()
		}
		f.collation = uint16(id)
		f.length = uint32(min(int64(f.length)*id.CharacterSet().MaxLength(), math.MaxUint32))
	}
	if column.NotNull {
		f.flags |= mysql.NOT_NULL_FLAG
	}
	f.describeOrigin(column.Origin)
	for _, name := range [...]string{"def", f.database, column.Table, f.table, column.Name, f.column} {
		packet = appendString(packet, name)
	}
	const fixedFields = 12 // their length
	packet = appendUint32(appendUint16(append(packet, fixedFields), f.collation), f.length)
	packet = appendUint16(append(packet, fieldType(t)), f.flags)
	return append(packet, f.decimals, 0, 0)
}

func isText(t *types.Type) bool {
	return (t.IsString() || t.IsLabelled()) && t.Collation != types.Binary
}

// displayLength is in characters for text, and else in bytes.
func displayLength(t *types.Type) uint32 {
	switch t.Kind {
	case types.Char, types.Varchar, types.Text:
		return t.Length
	case types.JSON, types.Geometry:
		return math.MaxUint32
	case types.Bit:
		return uint32(t.Bits)
	case types.Vector:
		return 4 * t.Length
	case types.Decimal: // clients take the sign and the point off again to find the precision
		return uint32(t.Precision) + 1 + uint32(min(t.Scale, 1))
	}
	return cmp.Or(uint32(t.Width), uint32(t.TextLength()))
}

func decimals(t *types.Type) byte {
	if t.Class() != types.Float {
		return t.Scale - t.Hidden
	}
	if n, isFixed := t.FixedDecimals(); isFixed {
		return byte(n)
	}
	return anyDecimals
}

func typeFlags(t *types.Type) (flags uint16) {
	if t.IsUnsigned() {
		flags |= mysql.UNSIGNED_FLAG
	}
	if t.Width > 0 || t.Kind == types.Year {
		flags |= mysql.ZEROFILL_FLAG
	}
	if !isText(t) && !t.IsNumber() {
		flags |= mysql.BINARY_FLAG
	}
	switch t.Kind {
	case types.Enum:
		flags |= mysql.ENUM_FLAG
	case types.Set:
		flags |= mysql.SET_FLAG
	case types.Text, types.JSON, types.Geometry:
		flags |= mysql.BLOB_FLAG
	}
	return flags
}

// describeOrigin adds what only the definition of a table tells.
func (f *field) describeOrigin(origin plan.Origin) {
	stored, ok := origin.Table.(*store.Table)
	if !ok {
		return
	}
	t, err := schema.Of(stored)
	if err != nil {
		return
	}
	column := &t.Columns[origin.Position]
	f.database, f.table, f.column = t.Database, t.Name, column.Name
	if column.Declared == "tinyint(1)" { // which connectors read as a boolean
		f.length = 1
	}
	if column.AutoIncrement {
		f.flags |= mysql.AUTO_INCREMENT_FLAG
	}
	isColumn := func(k schema.Key) bool { return k.Column == column.Name }
	for i := range t.Indexes {
		if index := &t.Indexes[i]; index.Kind == "primary" && slices.ContainsFunc(index.Keys, isColumn) {
			f.flags |= mysql.PRI_KEY_FLAG
		}
	}
}
