package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/csv"
)

// textFormula is how text is written for a spreadsheet to read it as text.
var textFormula = regexp.MustCompile(`^="(?:[^"]|"")*"(?:&(?:CHAR\(1[03]\)&)?"(?:[^"]|"")*")*$`)

var formulaText = strings.NewReplacer(`""`, `"`, `"&"`, "", `"&CHAR(10)&"`, "\n", `"&CHAR(13)&"`, "\r")

func (f *file) cellOf(field csv.Field) cell {
	c := cell{text: field.Text}
	if f.padded && !field.Quoted {
		c.text = strings.TrimSpace(c.text)
	}
	isBareNull := !field.Quoted && (c.text == "" || c.text == `\N` || f.quotesText && c.text == "NA")
	switch {
	case field.Null || isBareNull || f.allQuoted && c.text == "":
		c.kind = nullCell
	case f.marked && strings.HasPrefix(c.text, `="`) && textFormula.MatchString(c.text):
		c = cell{formulaText.Replace(c.text[2 : len(c.text)-1]), formulaCell}
	}
	return c
}

func syntaxError(line int64, cause error) error {
	if errors.Is(cause, csv.ErrLineEnds) {
		return errorAt(line, "%w: give all lines one kind of end, and quote any field with a line break", cause)
	}
	return errorAt(line, "%w. If quotes are text like any other, give --quote none; if a backslash escapes them, "+
		"--quote backslash", cause)
}

// csvRows passes the rows of a chunk to use.
func (f *file) csvRows(chunk csv.Chunk, use rowUser) error {
	for ; chunk.Line < f.firstLine; chunk.Line++ {
		_, chunk.Text, _ = strings.Cut(chunk.Text, f.syntax.LineEnd)
		if chunk.Text == "" {
			return nil
		}
	}
	r := csv.NewReader(f.syntax, chunk)
	row := record{names: f.names, cells: make([]cell, len(f.names)), line: r.Line}
	doubtsQuotes := f.mayNotQuote && strings.Contains(chunk.Text, `"`)
	doubtsEscapes := f.mayEscape && strings.Contains(chunk.Text, `\"`)
	for {
		fields, err := r.Next()
		if err != nil {
			return syntaxError(r.Line(), err)
		}
		if fields == nil {
			return nil
		}
		filled := len(fields)
		for filled > 0 && isBlank(fields[filled-1]) {
			filled--
		}
		if filled == 0 {
			if len(fields) >= len(f.names) {
				f.pass.emptyRows.Add(1)
			}
			continue
		}
		if err := f.checkRecord(r, fields, filled, doubtsQuotes); err != nil {
			return err
		}
		if doubtsEscapes && slices.ContainsFunc(fields, hasEscapedQuotes) {
			return errorAt(r.Line(), "a backslash stands before each quote of a field, and may escape it. "+
				"Give --quote backslash or --quote double")
		}
		for i := range row.cells {
			row.cells[i] = cell{kind: nullCell}
			if i < len(fields) {
				row.cells[i] = f.cellOf(fields[i])
			}
		}
		if err := use(&row); err != nil {
			return err
		}
	}
}

// hasEscapedQuotes reports whether a bare field is like say \"no\", as Python writes it with an escape character.
func hasEscapedQuotes(field csv.Field) bool {
	escaped := strings.Count(field.Text, `\"`)
	return !field.Quoted && escaped > 0 && escaped == strings.Count(field.Text, `"`)
}

func (f *file) checkRecord(r *csv.Reader, fields []csv.Field, filled int, doubtsQuotes bool) error {
	width := len(f.names)
	if filled > width || len(fields) < width && !f.fillsRows {
		advice := "--delimiter or --skip"
		if len(fields) < width {
			advice = "--pad to fill it with NULL"
		}
		return &lineError{r.Line(), fmt.Sprint(min(len(fields), width) + 1), fmt.Errorf(
			"the row has %d fields, and the header %d. Look for a stray %q or quote, or give %s",
			len(fields), width, f.syntax.FieldEnd, advice)}
	}
	if len(f.header) > 1 && fields[0].Text == f.header[0].Text && slices.Equal(fields, f.header) {
		return errorAt(r.Line(), "it repeats the header. Remove it, or give --header yes to store it as a row")
	}
	if doubtsQuotes {
		return f.checkQuotes(r, fields)
	}
	return nil
}

// checkQuotes stops where the file may as well have been written without quoting: where one field is in quotes and
// another has a bare one, or where each line of a record that spans several would be a row by itself.
func (f *file) checkQuotes(r *csv.Reader, fields []csv.Field) error {
	const advice = "so quotes may be text like any other. Give --quote none or --quote double"
	spansLines := false
	for _, field := range fields {
		seen := &f.pass.quotedAt
		if !field.Quoted {
			seen = &f.pass.bareQuoteAt
		}
		if seen.Load() == 0 && (field.Quoted || strings.Contains(field.Text, `"`)) {
			seen.Store(r.Line())
		}
		spansLines = spansLines || field.Quoted && strings.Contains(field.Text, f.syntax.LineEnd)
	}
	if quoted, bare := f.pass.quotedAt.Load(), f.pass.bareQuoteAt.Load(); quoted > 0 && bare > 0 {
		return errorAt(quoted, "a field is in quotes, but line %d has a bare one, %s", bare, advice)
	}
	if !spansLines {
		return nil
	}
	texts := make([]string, len(fields))
	for i, field := range fields {
		texts[i] = field.Text
	}
	for line := range strings.SplitSeq(strings.Join(texts, f.syntax.FieldEnd), f.syntax.LineEnd) {
		if strings.TrimSpace(line) != "" && strings.Count(line, f.syntax.FieldEnd) != len(fields)-1 {
			return nil
		}
	}
	return errorAt(r.Line(), "a quoted field spans lines that are each a whole row, %s", advice)
}
