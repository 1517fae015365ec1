package types

import (
	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/firndb/firn/internal/sqlerr"
)

var plainTypes = map[query.Type]Type{
	query.Type_NULL_TYPE: {},
	query.Type_INT8:      {Kind: Int, Bits: 8},
	query.Type_INT16:     {Kind: Int, Bits: 16},
	query.Type_INT24:     {Kind: Int, Bits: 24},
	query.Type_INT32:     {Kind: Int, Bits: 32},
	query.Type_INT64:     BigInt,
	query.Type_UINT8:     {Kind: Uint, Bits: 8},
	query.Type_UINT16:    {Kind: Uint, Bits: 16},
	query.Type_UINT24:    {Kind: Uint, Bits: 24},
	query.Type_UINT32:    {Kind: Uint, Bits: 32},
	query.Type_UINT64:    BigUint,
	query.Type_FLOAT32:   {Kind: Float32},
	query.Type_FLOAT64:   Double,
	query.Type_DATE:      {Kind: Date},
	query.Type_TIME:      {Kind: Time, Scale: 6},
	query.Type_YEAR:      {Kind: Year},
	query.Type_JSON:      {Kind: JSON},
	query.Type_GEOMETRY:  {Kind: Geometry},
}

// FromSQL converts one of go-mysql-server's types. Its TIME has no precision, so that comes back as TIME(6).
func FromSQL(t sql.Type) (Type, error) {
	if variable, ok := t.(sql.SystemVariableType); ok {
		t = variable.UnderlyingType()
	}
	switch s := t.(type) {
	case nil:
		return Type{}, nil
	case sql.EnumType:
		return Type{Kind: Enum, Collation: CollationOf(s.Collation()), Labels: &Labels{s.Values()}}, nil
	case sql.SetType:
		return Type{Kind: Set, Collation: CollationOf(s.Collation()), Labels: &Labels{s.Values()}}, nil
	case sql.DecimalType:
		return DecimalOf(int(s.Precision()), int(s.Scale())), nil
	case gms.BitType:
		return Type{Kind: Bit, Bits: s.NumberOfBits()}, nil
	case gms.VectorType:
		return Type{Kind: Vector, Length: uint32(s.Dimensions)}, nil
	case sql.DatetimeType:
		if t.Type() == query.Type_TIMESTAMP {
			return Type{Kind: Timestamp, Scale: uint8(s.Precision())}, nil
		}
		if t.Type() == query.Type_DATETIME {
			return Type{Kind: Datetime, Scale: uint8(s.Precision())}, nil
		}
	case sql.StringType:
		c := CollationOf(s.Collation())
		switch t.Type() {
		case query.Type_CHAR, query.Type_BINARY:
			return Type{Kind: Char, Length: uint32(s.MaxCharacterLength()), Collation: c}, nil
		case query.Type_VARCHAR, query.Type_VARBINARY:
			return Type{Kind: Varchar, Length: uint32(s.MaxCharacterLength()), Collation: c}, nil
		}
		return Type{Kind: Text, Length: uint32(s.MaxByteLength()), Collation: c}, nil
	}
	if plain, ok := plainTypes[t.Type()]; ok {
		return plain, nil
	}
	if gms.IsTuple(t) {
		return Type{}, sqlerr.ErrOperandColumns.New("Operand should contain 1 column(s)")
	}
	return Type{}, sqlerr.ErrNotSupported.New("Firn has no type %s", t)
}

var (
	signedTypes   = [...]sql.Type{1: gms.Int8, 2: gms.Int16, 3: gms.Int24, 4: gms.Int32, 8: gms.Int64}
	unsignedTypes = [...]sql.Type{1: gms.Uint8, 2: gms.Uint16, 3: gms.Uint24, 4: gms.Uint32, 8: gms.Uint64}
)

// SQL returns t as a type of go-mysql-server. A type that it refuses comes back as its LONGTEXT.
func (t Type) SQL() sql.Type {
	s, err := t.toSQL()
	if err != nil {
		return gms.LongText
	}
	return s
}

func (t Type) toSQL() (sql.Type, error) {
	switch t.Kind {
	case Int:
		return signedTypes[t.Bits/8], nil
	case Uint:
		return unsignedTypes[t.Bits/8], nil
	case Decimal:
		return gms.CreateColumnDecimalType(t.Precision, t.Shown().Scale)
	case Float32:
		return gms.Float32, nil
	case Float64:
		return gms.Float64, nil
	case Date:
		return gms.Date, nil
	case Datetime:
		return gms.CreateDatetimeType(query.Type_DATETIME, int(t.Scale))
	case Timestamp:
		return gms.CreateDatetimeType(query.Type_TIMESTAMP, int(t.Scale))
	case Time:
		return gms.Time, nil
	case Year:
		return gms.Year, nil
	case Bit:
		return gms.CreateBitType(t.Bits)
	case Enum:
		return gms.CreateEnumType(append([]string(nil), t.Labels.Names...), t.Collation.ID)
	case Set:
		return gms.CreateSetType(append([]string(nil), t.Labels.Names...), t.Collation.ID)
	case Char:
		return gms.CreateString(query.Type_CHAR, int64(t.Length), t.Collation.ID)
	case Varchar:
		return gms.CreateString(query.Type_VARCHAR, int64(t.Length), t.Collation.ID)
	case Text:
		return gms.CreateString(query.Type_TEXT, int64(t.Length), t.Collation.ID)
	case JSON:
		return gms.JSON, nil
	case Geometry:
		return gms.GeometryType{}, nil
	case Vector:
		return gms.CreateVectorType(int(t.Length))
	}
	return gms.Null, nil
}
