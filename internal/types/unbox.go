package types

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/types"

	"github.com/firndb/firn/internal/sqlerr"
)

// Unbox converts a Go value that a user's code gave for a column of type t. Unlike FromGo it is strict: a value of
// another kind, or one that the type cannot hold, is an error that names the column and the row. Rows count from 1.
func Unbox(ctx context.Context, t Type, x any, column string, row int64) (Value, error) {
	x, err := sql.UnwrapAny(ctx, x)
	if x == nil || err != nil {
		return Value{}, err
	}
	if t.Kind == JSON {
		return unboxJSON(ctx, x, column, row)
	}
	switch special := x.(type) {
	case time.Time:
		x = special.UTC() // go-mysql-server compares instants, whatever their location
	case *apd.Decimal:
		if special == nil || special.Form != apd.Finite {
			return Value{}, Invalid.Error(t, fmt.Sprint(special), column, row)
		}
	}
	v, from, err := Infer(x)
	if err != nil && sqlerr.CodeOf(err) != 0 {
		return Value{}, Invalid.Error(t, fmt.Sprint(x), column, row)
	}
	if err != nil || !unboxesAs(from, t) {
		return Value{}, wrongGoType(t, x, column, row)
	}
	if t.Kind == Timestamp {
		t.Kind = Datetime // a user's TIMESTAMP need not end in 2038
	}
	converted, fault := Convert(v, from, t)
	if fault != OK && fault != Zero {
		return Value{}, fault.Error(t, ToText(from, v), column, row)
	}
	return converted, nil
}

func wrongGoType(t Type, x any, column string, row int64) error {
	return sqlerr.ErrWrongValueForColumn.New("Incorrect value for column '%s' at row %d: a Go %T is no %s",
		column, row, x, t)
}

// unboxJSON goes by way of text, since go-mysql-server holds every number that it has parsed as a float64, and only its
// printing tells 1 from 1.0.
func unboxJSON(ctx context.Context, x any, column string, row int64) (Value, error) {
	t := Type{Kind: JSON}
	var text string
	switch x := x.(type) {
	case string:
		text = x
	case []byte:
		text = string(x)
	case sql.JSONWrapper:
		printed, err := gms.JsonToMySqlString(ctx, x)
		if err != nil {
			return Value{}, err
		}
		text = printed
	default:
		marshalled, err := json.Marshal(x)
		if err != nil {
			return Value{}, wrongGoType(t, x, column, row)
		}
		text = string(marshalled)
	}
	v, fault := parseJSON(text)
	return v, fault.Error(t, text, column, row)
}

// unboxesAs reports whether a Go value whose inferred type is from may stand for a value of the type to.
func unboxesAs(from, to Type) bool {
	switch {
	case to.IsLabelled():
		return from.IsInteger() || from.IsString()
	case to.IsInteger():
		return from.IsInteger()
	case to.IsNumber():
		return from.IsNumber()
	case to.HasDate():
		return from.HasDate()
	case to.IsString() || to.Kind == Vector:
		return from.IsString()
	}
	return from.Kind == to.Kind
}

// ComparesAlikeInGMS reports whether go-mysql-server orders two values of t exactly as Compare does. It does not for
// most collations, under PAD SPACE, or for ENUM and SET. A CHAR loses its padding here, and a FLOAT is held widened.
func (t Type) ComparesAlikeInGMS() bool {
	switch t.Kind {
	case Int, Uint, Decimal, Float64, Date, Datetime, Timestamp, Time:
		return true
	case Varchar, Text:
		return t.Collation == Binary || t.Collation.ID == sql.Collation_utf8mb4_0900_bin
	}
	return false
}
