package types

import (
	"fmt"
	"unicode/utf8"

	"github.com/firndb/firn/internal/sqlerr"
)

// Fault is what a conversion lost. Rounding is no fault. Strict mode makes any fault but OK an error.
type Fault uint8

// The faults.
const (
	OK         Fault = iota
	Truncated        // a value, followed by other text; or no label of an ENUM or SET
	OutOfRange       // beyond the type's range
	TooLong          // beyond the type's length
	Zero             // the date 0000-00-00
	Invalid          // no value of the type at all
)

// RejectedTextError is the cause of an error that says that some text is no number, date or time.
type RejectedTextError string

func (t RejectedTextError) Error() string { return string(t) }

// Error returns MySQL's error for storing text, which had this fault, in a column of type to. Rows count from 1.
func (f Fault) Error(to Type, text, column string, row int64) error {
	at := fmt.Sprintf("for column '%s' at row %d", column, row)
	if len(text) > 128 {
		text = text[:128] + "..."
	}
	switch {
	case f == OK:
		return nil
	case f == TooLong || f == OutOfRange && to.Kind == Bit:
		return sqlerr.ErrDataTooLong.New("Data too long %s", at)
	case f == OutOfRange && !to.IsTemporal():
		return sqlerr.ErrColumnOutOfRange.New("Out of range value %s", at)
	case to.IsTemporal():
		name := map[Kind]string{Date: "date", Datetime: "datetime", Timestamp: "datetime", Time: "time"}[to.Kind]
		return sqlerr.ErrTruncatedWrongValue.New("Incorrect %s value: '%w' %s", name, RejectedTextError(text), at)
	case to.Kind == Decimal:
		return sqlerr.ErrWrongValueForColumn.New("Incorrect decimal value: '%w' %s", RejectedTextError(text), at)
	case to.Class() == Float:
		return sqlerr.ErrWrongValueForColumn.New("Incorrect %s value: '%w' %s", to, RejectedTextError(text), at)
	case f == Truncated:
		return sqlerr.ErrDataTruncated.New("Data truncated %s", at)
	case to.Kind == JSON:
		return sqlerr.ErrInvalidJSONText.New("Invalid JSON text: '%s' %s", text, at)
	case to.Kind == Geometry:
		return sqlerr.ErrCannotCreateGeometryObject.New(
			"Cannot get geometry object from data you send to the GEOMETRY field")
	case to.Kind == Vector:
		return sqlerr.ErrNotAVector.New("Value cannot be converted to 'vector' type %s", at)
	case to.IsString():
		return sqlerr.ErrWrongValueForColumn.New("Incorrect string value: '%s' %s", escapeBytes(text), at)
	}
	return sqlerr.ErrWrongValueForColumn.New("Incorrect integer value: '%w' %s", RejectedTextError(text), at)
}

func escapeBytes(s string) string {
	var out []byte
	for i := range len(s) {
		if s[i] < utf8.RuneSelf {
			out = append(out, s[i])
		} else {
			out = fmt.Appendf(out, `\x%02X`, s[i])
		}
	}
	return string(out)
}
