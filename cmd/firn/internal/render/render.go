// Package render writes a query's rows as text.
package render

import (
	"bufio"
	"cmp"
	"encoding/hex"
	"io"
	"strconv"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// Format is a way to write rows.
type Format string

// The formats.
const (
	Table       Format = "table"
	CSV         Format = "csv"
	TSV         Format = "tsv"         // CSV with tabs
	Spreadsheet Format = "spreadsheet" // CSV in which a spreadsheet reads text as text
	JSON        Format = "json"        // an object on each line
)

// Write writes a result's rows, closes it, and returns how many there were.
func Write(w io.Writer, format Format, result *engine.Result) (rows int64, err error) {
	if format == Table {
		return writeTable(w, result)
	}
	var line []byte
	appendRow := jsonRows(result.Columns)
	if format != JSON {
		c := csvWriter{columns: result.Columns, delimiter: ',', spreadsheet: format == Spreadsheet}
		if format == TSV {
			c.delimiter = '\t'
		}
		line, appendRow = c.header(), c.appendRow
	}
	out := bufio.NewWriterSize(w, 1<<16)
	_, _ = out.Write(line) // the writer keeps its error for the next call
	err = database.Each(result, func(row []types.Value) error {
		line = appendRow(line[:0], row)
		rows++
		_, err := out.Write(line)
		return err
	})
	return rows, cmp.Or(err, out.Flush())
}

// IsBinary reports whether a type's values are bytes, which text formats hold as 0x and hexadecimal digits.
func IsBinary(t types.Type) bool {
	return t.Collation == types.Binary && t.IsString() || t.Kind == types.Geometry || t.Kind == types.Vector
}

// AppendText appends a value that is not NULL.
func AppendText(dst []byte, t types.Type, v types.Value) []byte {
	switch {
	case IsBinary(t):
		return hex.AppendEncode(append(dst, "0x"...), []byte(v.Str()))
	case t.Kind == types.Bit:
		t = types.BigUint
	case t.Kind == types.Float32: // MySQL shows six digits, which do not give the value back
		return strconv.AppendFloat(dst, v.Float(), 'g', -1, 32)
	}
	return types.AppendText(dst, t, v)
}

func jsonRows(columns []plan.Output) func([]byte, []types.Value) []byte {
	var text []byte
	return func(dst []byte, row []types.Value) []byte {
		dst = append(dst, '{')
		for i, v := range row {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = append(types.AppendJSONString(dst, columns[i].Name), ':')
			switch t := columns[i].Type; {
			case v.IsNull():
				dst = append(dst, "null"...)
			case t.IsNumber() && t.Kind != types.Year || t.Kind == types.JSON:
				dst = AppendText(dst, t, v)
			default:
				text = AppendText(text[:0], t, v)
				dst = types.AppendJSONString(dst, string(text))
			}
		}
		return append(dst, '}', '\n')
	}
}
