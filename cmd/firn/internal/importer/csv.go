package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/internal/csv"
)

// csvLayout is where a CSV file's columns and rows are.
type csvLayout struct {
	syntax    csv.Format
	names     []string
	firstLine int64 // of the rows
	allQuoted bool  // so "" is its only way to write NULL
	padded    bool  // spaces around a field are not part of it
}

// sampled is a record from the start of a file.
type sampled struct {
	fields    []csv.Field
	line, end int64 // its first line, and the one after its last
	filled    int   // fields that are not empty
}

const sampledRecords = 200

func isBlank(f csv.Field) bool { return !f.Quoted && strings.TrimSpace(f.Text) == "" }

// sample returns the first records that are not empty, from some line on.
func (f *file) sample(syntax csv.Format, from int64) (records []sampled) {
	text := f.head
	if !f.whole {
		text = text[:strings.LastIndex(text, syntax.LineEnd)+1]
	}
	for line := int64(1); line < from; line++ {
		_, text, _ = strings.Cut(text, syntax.LineEnd)
	}
	r := csv.NewReader(syntax, csv.Chunk{Text: text, Line: from})
	for len(records) < sampledRecords {
		fields, err := r.Next()
		if fields == nil || err != nil {
			break
		}
		s := sampled{fields: slices.Clone(fields), line: r.Line(), end: r.Line() + 1}
		for _, field := range fields {
			s.end += int64(strings.Count(field.Text, syntax.LineEnd))
			if !isBlank(field) {
				s.filled++
			}
		}
		if s.filled > 0 {
			records = append(records, s)
		}
	}
	return records
}

// usualWidth returns the number of fields that most records have, and the index of the header: the first record of
// that width that is no title. Titles are narrower, or have few of their fields filled.
func usualWidth(records []sampled) (width, header int, share float64) {
	counts, most := map[int]int{}, 0
	for _, r := range records {
		counts[len(r.fields)]++
		if counts[len(r.fields)] >= counts[width] {
			width = len(r.fields)
		}
	}
	for _, r := range records {
		if len(r.fields) == width {
			most = max(most, r.filled)
		}
	}
	header = slices.IndexFunc(records, func(r sampled) bool {
		isNearlyFull := r.filled >= most-1 && r.filled > 1 || r.filled >= most
		isHalfFull := r.filled > 2 && 2*r.filled > most
		return len(r.fields) >= width-1 && isNearlyFull || len(r.fields) == width && isHalfFull
	})
	return width, header, float64(counts[width]) / float64(len(records))
}

var separatorLine = regexp.MustCompile(`^"?sep=(.)"?[,;\t]*\r?[\r\n]`)

func (j *job) findLayout(f *file) error {
	f.syntax = csv.Format{
		Quote: `"`, LineEnd: "\n", FieldEnd: strings.NewReplacer("tab", "\t", `\t`, "\t").Replace(j.Delimiter),
	}
	if strings.Count(f.head, "\r")-strings.Count(f.head, "\r\n") > strings.Count(f.head, "\n") {
		f.syntax.LineEnd = "\r"
	}
	from := int64(1)
	if declared := separatorLine.FindStringSubmatch(f.head); declared != nil {
		from = 2
		if f.syntax.FieldEnd == "" {
			f.syntax.FieldEnd = declared[1]
		}
	}
	if j.Skip != nil {
		from = int64(*j.Skip) + 1
	}
	if f.syntax.FieldEnd == "" {
		f.syntax.FieldEnd = f.likeliestDelimiter(from)
	}
	records := f.sample(f.syntax, from)
	if len(records) == 0 && strings.Contains(f.head, `"`) {
		return fmt.Errorf("line %d: %w", from, csv.ErrOpenQuote)
	}
	if len(records) == 0 {
		return errors.New("it has no rows")
	}
	if j.Skip == nil && j.Header != "no" {
		_, header, _ := usualWidth(records)
		// A title fills one or two fields. Anything wider may be the header, above rows that are wrong.
		isNoTitle := func(r sampled) bool { return r.filled > 2 }
		if !slices.ContainsFunc(records[:max(header, 1)], isNoTitle) {
			records = records[header:]
		}
	}
	return j.readHeader(f, records)
}

// likeliestDelimiter prefers the one that gives the header and the rows one width. A comma comes last, since the
// others seldom stand within a value.
func (f *file) likeliestDelimiter(from int64) string {
	best, bestScore := ",", 0.0
	for _, delimiter := range []string{"\t", ";", "|", ","} {
		syntax := f.syntax
		syntax.FieldEnd = delimiter
		records := f.sample(syntax, from)
		if len(records) == 0 {
			continue
		}
		width, header, share := usualWidth(records)
		// A first line without the delimiter, and then only numbers, is one column with decimal commas.
		startsNarrow := width == 2 && header == 1 && len(records[0].fields) == 1
		if delimiter == "," && startsNarrow && !slices.ContainsFunc(records[1].fields, isWord) {
			return ";"
		}
		if score := share - float64(header)/sampledRecords/10; width > 1 && share > 0.3 && score > bestScore {
			best, bestScore = delimiter, score
		}
	}
	return best
}

// isWord reports whether a field is text that is no number or date.
func isWord(f csv.Field) bool {
	e := newEvidence()
	e.add(cell{text: f.Text})
	return e.values > 0 && e.possible&(asNumber|asDate|asTime) == 0
}

func anyField(records []sampled, test func(csv.Field) bool) bool {
	return slices.ContainsFunc(records, func(r sampled) bool { return slices.ContainsFunc(r.fields, test) })
}

func hasValues(records []sampled, column int) bool {
	return slices.ContainsFunc(records, func(r sampled) bool {
		return column < len(r.fields) && !isBlank(r.fields[column])
	})
}

func (j *job) readHeader(f *file, records []sampled) error {
	first := records[0]
	header := make([]string, len(first.fields))
	f.padded = len(header) > 1 && !slices.ContainsFunc(first.fields[1:], func(field csv.Field) bool {
		return field.Quoted || field.Text != "" && strings.TrimSpace(field.Text) == field.Text
	})
	isBare := func(field csv.Field) bool { return !field.Quoted }
	isNumberOrDate := func(field csv.Field) bool { return field.Text != "" && !isWord(field) }
	f.allQuoted = len(header) > 1 && !anyField(records, isBare) && anyField(records[1:], isNumberOrDate)
	f.firstLine = first.end
	switch {
	case j.Header == "no":
		f.firstLine = first.line
		given := slices.DeleteFunc(slices.Clone(j.existing), func(c database.Column) bool { return c.Generated })
		for i := range min(len(header), len(given)) {
			header[i] = given[i].Name
		}
	case j.Header != "yes" && len(j.existing) == 0 && !slices.ContainsFunc(first.fields, isWord):
		return fmt.Errorf(
			"line %d has only numbers or dates, so it may be a header or a row: give --header yes or --header no",
			first.line)
	default:
		for i, field := range first.fields {
			header[i] = f.cellOf(field).text
		}
	}
	// Separators at the ends of the lines make no columns.
	for last := len(header) - 1; last > 0 && header[last] == "" && !hasValues(records, last); last-- {
		header = header[:last]
	}
	f.names = columnNames(header)
	return nil
}

// textFormula is how text is written for a spreadsheet to read it as text.
var textFormula = regexp.MustCompile(`^="(?:[^"]|"")*"(?:&(?:CHAR\(1[03]\)&)?"(?:[^"]|"")*")*$`)

var formulaText = strings.NewReplacer(`""`, `"`, `"&"`, "", `"&CHAR(10)&"`, "\n", `"&CHAR(13)&"`, "\r")

func (f *file) cellOf(field csv.Field) cell {
	c := cell{text: field.Text}
	if f.padded && !field.Quoted {
		c.text = strings.TrimSpace(c.text)
	}
	isBareNull := !field.Quoted && (c.text == "" || c.text == `\N`)
	switch {
	case field.Null || isBareNull || f.allQuoted && c.text == "":
		c.kind = nullCell
	case f.marked && strings.HasPrefix(c.text, `="`) && textFormula.MatchString(c.text):
		c = cell{formulaText.Replace(c.text[2 : len(c.text)-1]), formulaCell}
	}
	return c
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
	for {
		fields, err := r.Next()
		if err != nil {
			return f.errorAt(r.Line(), err)
		}
		if fields == nil {
			return nil
		}
		filled := len(fields)
		for filled > 0 && isBlank(fields[filled-1]) {
			filled--
		}
		if filled == 0 {
			continue
		}
		if filled > len(f.names) || len(fields) < len(f.names) {
			const format = "%d: the row has %d fields, and the header %d. " +
				"Look for a stray %q or quote, or give --delimiter or --skip"
			return f.errorAtColumn(r.Line(), format,
				min(len(fields), len(f.names))+1, len(fields), len(f.names), f.syntax.FieldEnd)
		}
		for i := range row.cells {
			row.cells[i] = f.cellOf(fields[i])
		}
		if err := use(&row); err != nil {
			return err
		}
	}
}
