package render

import (
	"regexp"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// csvWriter writes RFC 4180. NULL is an empty field, and the empty string is two quotes.
type csvWriter struct {
	columns     []plan.Output
	delimiter   byte
	spreadsheet bool
}

func (c csvWriter) header() (line []byte) {
	if c.spreadsheet {
		line = append(line, "\uFEFF"...) // without it, Excel takes UTF-8 for the system's code page
	}
	for _, column := range c.columns {
		line = append(c.appendString(line, column.Name), c.delimiter)
	}
	return c.endLine(line)
}

// endLine replaces the last delimiter.
func (c csvWriter) endLine(line []byte) []byte {
	line = line[:len(line)-1]
	if c.spreadsheet {
		line = append(line, '\r')
	}
	return append(line, '\n')
}

func (c csvWriter) appendRow(line []byte, row []types.Value) []byte {
	if !slices.ContainsFunc(row, func(v types.Value) bool { return !v.IsNull() }) {
		line = append(line, `\N`...) // readers skip a row of empty fields
	}
	for i, v := range row {
		switch t := c.columns[i].Type; {
		case v.IsNull():
		case t.Class() == types.Bytes || t.IsLabelled() || c.spreadsheet && hasTooManyDigits(t, v):
			line = c.appendString(line, string(AppendText(nil, t, v)))
		default:
			line = AppendText(line, t, v)
		}
		line = append(line, c.delimiter)
	}
	return c.endLine(line)
}

// hasTooManyDigits reports whether a spreadsheet would lose digits of an exact number, such as a long id.
func hasTooManyDigits(t types.Type, v types.Value) bool {
	const kept = 15
	if !t.IsNumber() || t.Class() != types.Exact {
		return false
	}
	whole, fraction, _ := strings.Cut(string(AppendText(nil, t, v)), ".")
	return len(strings.TrimLeft(whole+strings.TrimRight(fraction, "0"), "-0")) > kept
}

// words matches text that no spreadsheet takes for a formula, number or date.
var words = regexp.MustCompile(`^\pL[^\pN]*$`)

func (c csvWriter) appendString(line []byte, s string) []byte {
	if c.spreadsheet && isMisread(s) {
		s = asFormula(s)
	}
	if !needsQuotes(s) {
		return append(line, s...)
	}
	line = append(line, '"')
	line = append(line, strings.ReplaceAll(s, `"`, `""`)...)
	return append(line, '"')
}

// isMisread reports whether a spreadsheet might take s for something other than text.
func isMisread(s string) bool {
	isBoolean := strings.EqualFold(s, "true") || strings.EqualFold(s, "false")
	return s != "" && (isBoolean || !words.MatchString(s))
}

func needsQuotes(s string) bool {
	looksNull := s == "" || s == "NULL" || s == `\N`
	return looksNull || strings.ContainsAny(s, "\",;|\t\r\n") || strings.TrimSpace(s) != s
}

// A field with a line break is not taken for a formula.
var inFormula = strings.NewReplacer(`"`, `""`, "\n", `"&CHAR(10)&"`, "\r", `"&CHAR(13)&"`)

// asFormula returns a formula whose value is s. Excel allows 255 UTF-16 units in each of its literals.
func asFormula(s string) string {
	const literalLength = 120 // in characters, of up to two units each
	var parts []string
	for s != "" {
		part := types.Prefix(s, literalLength)
		parts = append(parts, `"`+inFormula.Replace(part)+`"`)
		s = s[len(part):]
	}
	return "=" + strings.Join(parts, "&")
}
