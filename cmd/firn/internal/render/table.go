package render

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/types"
)

// pageRows is how many rows are aligned together, so that a large result is not held in memory.
const pageRows = 10_000

// Printable spells out the control characters in s, other than line ends, so that no text gives the terminal orders.
func Printable(s string) string {
	var out strings.Builder
	for _, r := range s {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func writeTable(w io.Writer, result *engine.Result) (rows int64, err error) {
	t := table.NewWriter()
	t.SetStyle(table.StyleLight)
	t.Style().Format.Header = text.FormatDefault
	var header table.Row
	var configs []table.ColumnConfig
	for i, c := range result.Columns {
		header = append(header, Printable(c.Name))
		if c.Type.IsNumber() {
			configs = append(configs, table.ColumnConfig{
				Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight,
			})
		}
	}
	t.AppendHeader(header)
	t.SetColumnConfigs(configs)
	flush := func() error {
		defer t.ResetRows()
		_, err := fmt.Fprintln(w, t.Render())
		return err
	}
	err = database.Each(result, func(row []types.Value) error {
		if t.Length() == pageRows {
			if err := flush(); err != nil {
				return err
			}
		}
		cells := make(table.Row, len(row))
		for i, v := range row {
			cells[i] = "NULL"
			if !v.IsNull() {
				cells[i] = Printable(string(AppendText(nil, result.Columns[i].Type, v)))
			}
		}
		t.AppendRow(cells)
		rows++
		return nil
	})
	if err != nil {
		return rows, err
	}
	return rows, flush()
}
