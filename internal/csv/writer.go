package csv

import "strings"

// AppendRecord appends a line. Field i is put in quotes if quoted[i] is set and the format has a quote.
func (f Format) AppendRecord(dst []byte, fields []Field, quoted []bool) []byte {
	dst = append(dst, f.LineStart...)
	for i, field := range fields {
		if i > 0 {
			dst = append(dst, f.FieldEnd...)
		}
		switch {
		case field.Null && f.normal().Escape == "":
			dst = append(dst, "NULL"...)
		case field.Null:
			dst = append(dst, f.Escape[0], 'N')
		case quoted[i] && f.Quote != "":
			dst = append(f.appendEscaped(append(dst, f.Quote...), field.Text, f.Quote), f.Quote...)
		default:
			dst = f.appendEscaped(dst, field.Text, f.FieldEnd[:1]+f.LineEnd[:1]+f.Quote)
		}
	}
	return append(dst, f.LineEnd...)
}

func (f Format) appendEscaped(dst []byte, text, special string) []byte {
	if f.Escape == "" {
		return append(dst, text...)
	}
	for _, c := range []byte(text) {
		switch {
		case c == f.Escape[0] || strings.IndexByte(special, c) >= 0:
			dst = append(dst, f.Escape[0], c)
		case c == 0 && f.Escape != f.Quote:
			dst = append(dst, f.Escape[0], '0')
		case c == '\r' && f.Escape != f.Quote: // or it would pass for half of a line end
			dst = append(dst, f.Escape[0], 'r')
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
