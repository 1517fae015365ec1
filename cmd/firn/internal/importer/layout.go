package importer

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/csv"
)

// csvLayout is where a CSV file's columns and rows are.
type csvLayout struct {
	syntax    csv.Format
	names     []string
	header    []csv.Field // nil if there is none, or the user has said that there is
	firstLine int64       // of the rows
	allQuoted bool        // so "" is its only way to write NULL
	padded    bool        // spaces around a field are not part of it
	fillsRows bool        // a short row ends in NULLs
	// quotesText is set where all text is in quotes, as R writes it, so that a bare NA is no text.
	quotesText bool
	// mayNotQuote is set where programs often write fields as they are, so that a quote may be text.
	mayNotQuote bool
	mayEscape   bool // no flag has said whether a backslash escapes
}

// sampled is a record from the start of a file.
type sampled struct {
	fields    []csv.Field
	line, end int64 // its first line, and the one after its last
	filled    int   // fields that are not empty
	extent    int   // fields up to the last of those
}

const (
	sampledRecords = 200
	maxTitles      = 20
)

func isBlank(f csv.Field) bool { return !f.Quoted && strings.TrimSpace(f.Text) == "" }

// lineEndOf returns how the first line ends. A line break between quotes ends none.
func lineEndOf(text string) string {
	quoted := false
	for i := range len(text) {
		switch {
		case text[i] == '"' && (quoted || i == 0 || strings.IndexByte(",;|\t \"", text[i-1]) >= 0):
			quoted = !quoted
		case quoted:
		case text[i] == '\r' && !strings.HasPrefix(strings.TrimLeft(text[i:], "\r"), "\n"):
			return "\r"
		case text[i] == '\n':
			return "\n"
		}
	}
	return "\n"
}

// sample returns the first records that are not empty, from some line on, up to any that cannot be read.
func (f *file) sample(delimiter string, from int64) (records []sampled, _ error) {
	syntax, text := f.syntax, f.head
	syntax.FieldEnd = delimiter
	if end := strings.LastIndex(text, syntax.LineEnd); !f.whole && end >= 0 {
		text = text[:end+1]
	}
	for line := int64(1); line < from; line++ {
		_, text, _ = strings.Cut(text, syntax.LineEnd)
	}
	r := csv.NewReader(syntax, csv.Chunk{Text: text, Line: from})
	for len(records) < sampledRecords {
		fields, err := r.Next()
		if err != nil && (f.whole || !errors.Is(err, csv.ErrOpenQuote) || len(records) == 0) {
			return records, syntaxError(r.Line(), err)
		}
		if fields == nil {
			break
		}
		s := sampled{fields: slices.Clone(fields), line: r.Line(), end: r.Line() + 1}
		for i, field := range fields {
			s.end += int64(strings.Count(field.Text, syntax.LineEnd))
			if strings.TrimSpace(field.Text) != "" {
				s.filled++
				s.extent = i + 1
			}
		}
		if s.filled > 0 {
			records = append(records, s)
		}
	}
	return records, nil
}

var separatorLine = regexp.MustCompile(`^"?sep=(.)"?[,;\t]*\r*[\r\n]`)

func (j *job) findLayout(f *file) (err error) {
	f.syntax.Strict, f.fillsRows = true, j.Pad
	if j.Quote != "none" {
		f.syntax.Quote = `"`
	}
	if j.Quote == "backslash" {
		f.syntax.Escape = `\`
	}
	delimiter, from := strings.NewReplacer("tab", "\t", `\t`, "\t").Replace(j.Delimiter), int64(1)
	if declared := separatorLine.FindStringSubmatch(f.head); declared != nil {
		from = 2
		if delimiter == "" {
			delimiter = declared[1]
		}
	}
	if j.Skip != nil {
		from = int64(*j.Skip) + 1
	}
	if delimiter == "" {
		if delimiter, err = f.findDelimiter(from); err != nil {
			return err
		}
	}
	f.syntax.FieldEnd = delimiter
	f.mayEscape = j.Quote == ""
	f.mayNotQuote = j.Quote == "" && (delimiter == "\t" || delimiter == "|")
	records, err := f.sample(delimiter, from)
	switch {
	case err != nil:
		return err
	case len(records) == 0:
		return errors.New("it has no rows")
	case j.Skip == nil && j.Header != "no":
		if records, err = j.skipTitles(f, records); err != nil {
			return err
		}
	}
	return j.readHeader(f, records)
}

// tableStart returns the first record of several fields under which all the rest fit, or -1.
func tableStart(records []sampled) int {
	for i, top := range records[:min(len(records), maxTitles)] {
		misfits := func(r sampled) bool { return r.extent > len(top.fields) || len(r.fields) < max(top.extent, 2) }
		hasRows := i == 0 || i+1 < len(records)
		if len(top.fields) > 1 && hasRows && !slices.ContainsFunc(records[i+1:], misfits) {
			return i
		}
	}
	return -1
}

var delimiters = []string{"\t", ";", "|", ","}

// findDelimiter returns the one that makes a table of the most lines. Where none makes one it returns the one that
// most lines have, so that the row at fault is named.
func (f *file) findDelimiter(from int64) (string, error) {
	var best []string
	var bestLine int64
	commonest, mostSplit, isOneColumn := ",", 0, false
	for _, delimiter := range delimiters {
		records, err := f.sample(delimiter, from)
		split := len(slices.DeleteFunc(slices.Clone(records), func(r sampled) bool { return len(r.fields) == 1 }))
		if split > mostSplit && (2*split > len(records) || len(records[0].fields) > 1) {
			commonest, mostSplit = delimiter, split
		}
		if delimiter == "," {
			isOneColumn = err == nil && hasOnlyDecimalCommas(records)
		}
		switch start := tableStart(records); {
		case start < 0 || err != nil:
		case best == nil || records[start].line < bestLine:
			best, bestLine = []string{delimiter}, records[start].line
		case records[start].line == bestLine && best[0] != "\t": // a tab seldom stands within a value
			best = append(best, delimiter)
		}
	}
	switch {
	case len(best) > 1:
		return "", errorAt(bestLine, "both %q and %q may separate the fields: give --delimiter", best[0], best[1])
	case isOneColumn && (best == nil && commonest == "," || slices.Equal(best, []string{","})):
		return "\t", nil // which none of its lines has
	case best == nil && mostSplit == 0:
		return commonest, f.checkOneColumn(from)
	case best == nil:
		return commonest, nil
	}
	return best[0], nil
}

// rareDelimiters stand within values too often to be chosen: a space, and the commas and semicolons of other scripts.
var rareDelimiters = []string{" ", "，", "；", "،", "؛"}

// checkOneColumn stops if a rare delimiter would make a table with a column of numbers, as in "x y" above "1 200".
func (f *file) checkOneColumn(from int64) error {
	isNumber := func(field csv.Field) bool {
		_, ok := readNumber(field.Text, '.')
		return ok
	}
	for _, delimiter := range rareDelimiters {
		records, err := f.sample(delimiter, from)
		if err != nil || len(records) < 2 || records[0].filled < 2 || tableStart(records) != 0 {
			continue
		}
		for column := range records[0].fields {
			if values := valuesOf(records[1:], column); len(values) > 0 && allOf(values, isNumber) {
				return errorAt(records[0].line, "%q may separate the fields: give --delimiter %[1]q, "+
					"or --delimiter tab if the file has one column", delimiter)
			}
		}
	}
	return nil
}

// hasOnlyDecimalCommas reports whether records that were split at commas are one name above numbers such as 1,5.
func hasOnlyDecimalCommas(records []sampled) bool {
	if len(records) < 2 || len(records[0].fields) > 1 || !isWord(records[0].fields[0]) {
		return false
	}
	hasComma := false
	for _, r := range records[1:] {
		var parts []string
		for _, field := range r.fields {
			parts = append(parts, field.Text)
		}
		if _, ok := readNumber(strings.Join(parts, ","), ','); !ok {
			return false
		}
		hasComma = hasComma || len(parts) > 1
	}
	return hasComma
}
