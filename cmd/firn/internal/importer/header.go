package importer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/internal/csv"
)

// typedReadings are those by which a name can be told from a value.
const typedReadings = asNumber | asDate | asTime | asBool

// isWord reports whether a field is text that is no number or date, and does not stand for a missing one.
func isWord(f csv.Field) bool {
	e := newEvidence()
	e.add(cell{text: f.Text})
	return e.values > 0 && f.Text != `\N` && e.possible&typedReadings == 0
}

func isTyped(f csv.Field) bool {
	return !isMissing(strings.TrimSpace(f.Text)) && !isWord(f) && f.Text != `\N`
}

// isFigure reports whether a field has digits and no letter, as a number in any spelling does, and a name seldom.
func isFigure(f csv.Field) bool {
	hasDigit := strings.ContainsFunc(f.Text, unicode.IsDigit)
	return isTyped(f) || hasDigit && !strings.ContainsFunc(f.Text, unicode.IsLetter)
}

func anyField(records []sampled, test func(csv.Field) bool) bool {
	return slices.ContainsFunc(records, func(r sampled) bool { return slices.ContainsFunc(r.fields, test) })
}

// valuesOf returns the fields of a column that are not empty or missing.
func valuesOf(records []sampled, column int) (values []csv.Field) {
	for _, r := range records {
		if column < len(r.fields) && (isWord(r.fields[column]) || isTyped(r.fields[column])) {
			values = append(values, r.fields[column])
		}
	}
	return values
}

// placeholder matches what programs and people write for a value that they lack: mere signs, a spreadsheet's error in
// any language, or pandas's <NA> and NaT.
var placeholder = regexp.MustCompile(`^([\p{Pd}.?*/…]+|#\p{Lu}+[/!?][\p{Lu}\d/!?]*|<NA>|NaT|(?i:n\.a\.|nil))$`)

// isName reports whether a field is a word that may name a column, and does not stand for a missing value.
func (j *job) isName(f csv.Field) bool {
	return isWord(f) && !placeholder.MatchString(strings.TrimSpace(f.Text)) && !slices.Contains(j.Nulls, f.Text)
}

// isProvenHeader reports whether the first record has only words, and more of them are names above numbers or dates
// than are like the values below them. One odd word in a row's number must not make a header of that row.
func (j *job) isProvenHeader(records []sampled) bool {
	if slices.ContainsFunc(records[0].fields, isFigure) {
		return false
	}
	proofs, doubts := 0, 0
	for column, name := range records[0].fields {
		values := valuesOf(records[1:], column)
		switch {
		case len(values) == 0:
		case j.isName(name) && !slices.ContainsFunc(values, isWord):
			proofs++
		case isLikeOneOf(name, values):
			doubts++
		}
	}
	return proofs > doubts
}

// codeSigns are what codes and addresses have, and words do not.
const codeSigns = "0123456789@/"

var (
	letterRuns = regexp.MustCompile(`\pL+`)
	digitRuns  = regexp.MustCompile(`\pN+`)
)

func shapeOf(s string) string {
	return digitRuns.ReplaceAllString(letterRuns.ReplaceAllString(s, "a"), "9")
}

// isLikeOneOf reports whether a field comes again among values, or is a code or address of the same shape as one.
func isLikeOneOf(f csv.Field, values []csv.Field) bool {
	hasSigns, shape := strings.ContainsAny(f.Text, codeSigns), shapeOf(f.Text)
	return slices.ContainsFunc(values, func(other csv.Field) bool {
		return other.Text == f.Text || hasSigns && shapeOf(other.Text) == shape
	})
}

// valueLike returns a field of the first record that is a number or a date, or is like a value of its column.
func valueLike(records []sampled) (_ string, found bool) {
	for column, first := range records[0].fields {
		if isFigure(first) || isLikeOneOf(first, valuesOf(records[1:], column)) {
			return first.Text, true
		}
	}
	return "", false
}

func beginsWith(is func(rune) bool, f csv.Field) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(f.Text))
	return is(first)
}

// isSpelledApart reports whether the words of the first record are unlike the text below them: one stands above
// nothing but codes or addresses, or all are in lower case above values that all have capitals.
func (j *job) isSpelledApart(records []sampled) bool {
	isCode := func(f csv.Field) bool {
		return strings.ContainsAny(f.Text, codeSigns) && len(strings.Fields(f.Text)) == 1
	}
	isCapitalized := func(f csv.Field) bool { return beginsWith(unicode.IsUpper, f) }
	names, lowerAboveUpper := records[0].fields[:records[0].extent], 0
	for column, name := range names {
		values := valuesOf(records[1:], column)
		if !strings.ContainsAny(name.Text, codeSigns) && j.isName(name) && len(values) > 2 && allOf(values, isCode) {
			return true
		}
		if beginsWith(unicode.IsLower, name) && len(values) > 0 && allOf(values, isCapitalized) {
			lowerAboveUpper++
		}
	}
	return len(names) > 1 && lowerAboveUpper == len(names)
}

// hasUnnamedIndex reports whether the first column has no name and numbers the rows, as pandas and R write it.
func hasUnnamedIndex(records []sampled) bool {
	index := valuesOf(records[1:], 0)
	if records[0].fields[0].Text != "" || len(index) == 0 || len(index) != len(records)-1 {
		return false
	}
	start := 0
	if index[0].Text == "1" {
		start = 1
	}
	for i, f := range index {
		if f.Text != strconv.Itoa(start+i) {
			return false
		}
	}
	return true
}

func allOf(fields []csv.Field, test func(csv.Field) bool) bool {
	return !slices.ContainsFunc(fields, func(f csv.Field) bool { return !test(f) })
}

// skipTitles returns the records from the header on. A title is narrower than the table, or fills little of its line.
// It is passed over only if what follows is clearly the header, or is set apart from it.
func (j *job) skipTitles(f *file, records []sampled) ([]sampled, error) {
	start, width := max(tableStart(records), 0), 0
	for _, r := range records[start:] {
		width = max(width, r.extent)
	}
	isTitle := func(r sampled) bool {
		isSparse, isNarrow := 2*r.filled < width || r.extent == 1, r.line < records[start].line
		return r.filled <= 2 && r.filled < width && (isSparse || isNarrow)
	}
	titles := slices.IndexFunc(records, func(r sampled) bool { return !isTitle(r) })
	if titles <= 0 {
		return records, nil
	}
	last, header := records[titles-1], records[titles]
	isApart := header.line > last.end && !slices.ContainsFunc(header.fields, isFigure)
	if !isApart && !j.isProvenHeader(records[titles:]) && !j.namesExisting(header) {
		return nil, errorAt(records[0].line, "it may be a title or the header: give --skip %d or --skip %d; "+
			"or --delimiter, if the file has one column", header.line-1, records[0].line-1)
	}
	j.warn("%s: the header is on line %d, and what stands above it was left out. --skip says otherwise.",
		f.name, header.line)
	return records[titles:], nil
}

// namesExisting reports whether a record names columns of the existing table.
func (j *job) namesExisting(r sampled) bool {
	isUnknown := func(f csv.Field) bool { return find(j.existingNames(), f.Text) < 0 }
	return !slices.ContainsFunc(r.fields[:r.extent], isUnknown)
}

// checkHeader stops unless the first record is a header. With an existing table its names decide.
func (j *job) checkHeader(f *file, records []sampled) error {
	first := records[0]
	f.header = first.fields
	if len(j.existing) > 0 || j.isProvenHeader(records) {
		return nil
	}
	if value, found := valueLike(records); found {
		return errorAt(first.line, "%.40q is like a value of its column, so the line may be a header or a row: "+
			"give --header yes or --header no", value)
	}
	if len(records) > 1 && (j.isProvenHeader(records[1:]) || records[1].line > first.end) {
		return errorAt(first.line,
			"it may be the header, or a title above one on line %d: give --header yes or --skip %d",
			records[1].line, records[1].line-1)
	}
	for column, name := range first.fields {
		// Only the first column is often left unnamed, as pandas and R do with their index.
		if !j.isName(name) && (column > 0 || name.Text != "") && len(valuesOf(records[1:], column)) > 0 {
			return errorAt(first.line, "it has no name for column %d, so it may be a header or a row: "+
				"give --header yes or --header no", column+1)
		}
	}
	if j.isSpelledApart(records) || hasUnnamedIndex(records) {
		return nil
	}
	return errorAt(first.line, "nothing tells it from the rows, so it may be a header or a row: "+
		"give --header yes or --header no")
}

// quotesAllText reports whether no word is bare, and one is in quotes that needs none.
func quotesAllText(records []sampled) bool {
	isBareWord := func(f csv.Field) bool { return !f.Quoted && isWord(f) }
	isNeedlesslyQuoted := func(f csv.Field) bool {
		return f.Quoted && isWord(f) && !strings.ContainsAny(f.Text, ",;|\t\r\n\" ")
	}
	return anyField(records, isNeedlesslyQuoted) && !anyField(records, isBareWord)
}

func (j *job) readHeader(f *file, records []sampled) error {
	first := records[0]
	header := make([]string, len(first.fields))
	f.padded = len(header) > 1 && !slices.ContainsFunc(first.fields[1:], func(field csv.Field) bool {
		return field.Quoted || field.Text != "" && strings.TrimSpace(field.Text) == field.Text
	}) && first.extent > 1
	isBare := func(field csv.Field) bool { return !field.Quoted }
	f.allQuoted = len(header) > 1 && !anyField(records, isBare) && anyField(records, isTyped)
	f.quotesText = quotesAllText(records)
	f.firstLine = first.end
	if j.Header == "no" {
		f.firstLine = first.line
		given := slices.DeleteFunc(slices.Clone(j.existing), func(c database.Column) bool { return c.Generated })
		for i := range min(len(header), len(given)) {
			header[i] = given[i].Name
		}
	} else {
		for i, field := range first.fields {
			header[i] = f.cellOf(field).text
		}
	}
	if j.Header != "no" && j.Header != "yes" {
		if err := j.checkHeader(f, records); err != nil {
			return err
		}
	}
	// Separators at the ends of the lines make no columns.
	reaches := func(r sampled) bool { return r.extent >= len(header) }
	for len(header) > 1 && header[len(header)-1] == "" && !slices.ContainsFunc(records, reaches) {
		header = header[:len(header)-1]
	}
	f.names = columnNames(header)
	return nil
}
