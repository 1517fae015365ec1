// Package csv reads and writes delimited text as LOAD DATA and INTO OUTFILE define it, which encoding/csv cannot:
// separators of any length, an escape character, and NULL. A file is cut into chunks that are parsed in parallel.
package csv

import (
	"errors"
	"strings"
)

// Format describes a file. FieldEnd and LineEnd are not empty; Quote and Escape are one byte, or empty for none.
// A LineEnd of LF also takes a CR before it.
type Format struct {
	FieldEnd, Quote, Escape string
	LineStart, LineEnd      string
	// Strict is for files of unknown origin. A field ends at its first lone quote, where LOAD DATA looks on for one
	// that a separator follows. Spaces may stand around the quotes, and any number of CRs before an LF.
	Strict bool
}

// Field is one value. Its text may share the chunk's memory.
type Field struct {
	Text   string
	Null   bool
	Quoted bool // set by Reader
}

// The ways in which a record can be wrong. Only a strict format has the last two.
var (
	ErrOpenQuote  = errors.New("a quoted field is never closed")
	ErrStrayQuote = errors.New("a field goes on after its closing quote")
	ErrLineEnds   = errors.New("the line ends otherwise than the first does")
)

// Reader parses the records of one chunk.
type Reader struct {
	format     Format
	chunk      Chunk
	start, pos int       // of the last record, and of the next
	special    [256]bool // the bytes that may end or interrupt a bare field
	fields     []Field
}

// NewReader returns a reader at the start of chunk.
func NewReader(format Format, chunk Chunk) *Reader {
	r := &Reader{format: format.normal(), chunk: chunk}
	for _, s := range []string{format.FieldEnd, format.LineEnd, r.format.Escape} {
		if s != "" {
			r.special[s[0]] = true
		}
	}
	r.special['\r'] = true
	r.special['\n'] = true
	return r
}

// normal drops an escape character that is the quote: doubling a quote escapes it in any case.
func (f Format) normal() Format {
	if f.Escape == f.Quote {
		f.Escape = ""
	}
	return f
}

// lineEndAt returns the length of the line end with which s begins, or 0.
func (f *Format) lineEndAt(s string) int {
	if strings.HasPrefix(s, f.LineEnd) {
		return len(f.LineEnd)
	}
	if f.LineEnd == "\n" && strings.HasPrefix(s, "\r\n") {
		return 2
	}
	if f.LineEnd == "\n" && f.Strict {
		if rest := strings.TrimLeft(s, "\r"); strings.HasPrefix(rest, "\n") || rest == "" {
			return min(len(s)-len(rest)+1, len(s))
		}
	}
	return 0
}

// Line returns the number, in the file, of the line on which the last record began.
func (r *Reader) Line() int64 {
	return r.chunk.Line + int64(strings.Count(r.chunk.Text[:r.start], r.format.LineEnd))
}

// Next returns the next record, valid until the call after, or nil at the end of the chunk.
func (r *Reader) Next() ([]Field, error) {
	f, text := &r.format, r.chunk.Text
	if f.LineStart != "" {
		i := strings.Index(text[r.pos:], f.LineStart)
		if i < 0 {
			return nil, nil
		}
		r.pos += i + len(f.LineStart)
	} else if r.pos == len(text) {
		return nil, nil
	}
	r.start = r.pos
	r.fields = r.fields[:0]
	for {
		start := f.skipSpaces(text, r.pos)
		quoted := f.Quote != "" && start < len(text) && text[start] == f.Quote[0]
		if quoted {
			end, plain := f.closingQuote(text, start+1)
			if end < 0 {
				return nil, ErrOpenQuote
			}
			r.add(text[start+1:end], plain, true)
			r.pos = f.skipSpaces(text, end+1)
		} else {
			end, plain := r.bareEnd()
			r.add(text[r.pos:end], plain, false)
			r.pos = end
		}
		if r.pos == len(text) {
			return r.fields, nil
		}
		if c := text[r.pos]; len(f.FieldEnd) == 1 && c == f.FieldEnd[0] && c != f.LineEnd[0] && c != '\r' {
			r.pos++
			continue
		}
		switch n := f.lineEndAt(text[r.pos:]); {
		case n > 0:
			r.pos += n
			return r.fields, nil
		case strings.HasPrefix(text[r.pos:], f.FieldEnd):
			r.pos += len(f.FieldEnd)
		case text[r.pos] == '\r' || text[r.pos] == '\n':
			return nil, ErrLineEnds
		default:
			return nil, ErrStrayQuote
		}
	}
}

// skipSpaces passes over the spaces that may stand beside a quote.
func (f *Format) skipSpaces(text string, i int) int {
	for f.Strict && i < len(text) && text[i] == ' ' && f.FieldEnd[0] != ' ' {
		i++
	}
	return i
}

// bareEnd returns where the unquoted field at r.pos ends, and whether it is free of escapes.
func (r *Reader) bareEnd() (end int, plain bool) {
	f, text := &r.format, r.chunk.Text
	plain = true
	for i := r.pos; i < len(text); i++ {
		switch c := text[i]; {
		case !r.special[c]:
		case len(f.FieldEnd) == 1 && c == f.FieldEnd[0]:
			return i, plain
		case f.Escape != "" && c == f.Escape[0]:
			i, plain = i+1, false
		case strings.HasPrefix(text[i:], f.FieldEnd) || f.lineEndAt(text[i:]) > 0:
			return i, plain
		case f.Strict && (c == '\r' || c == '\n'):
			return i, plain
		}
	}
	return len(text), plain
}

// closingQuote returns the position of the quote that ends a field whose inside begins at i, or -1.
// Unless the format is strict, a quote closes a field only if a separator follows it.
func (f *Format) closingQuote(text string, i int) (end int, plain bool) {
	plain = true
	for i < len(text) {
		n := strings.IndexByte(text[i:], f.Quote[0])
		if n < 0 {
			break
		}
		if f.Escape != "" {
			if e := strings.IndexByte(text[i:i+n], f.Escape[0]); e >= 0 {
				i, plain = i+e+2, false
				continue
			}
		}
		i += n + 1
		if rest := text[i:]; strings.HasPrefix(rest, f.Quote) {
			i, plain = i+1, false
		} else if f.Strict || rest == "" || strings.HasPrefix(rest, f.FieldEnd) || f.lineEndAt(rest) > 0 {
			return i - 1, plain
		}
	}
	return -1, false
}

func (r *Reader) add(text string, plain, quoted bool) {
	f := &r.format
	field := Field{Text: text, Quoted: quoted}
	switch {
	case plain:
		field.Null = text == "NULL" && !quoted && f.Quote != ""
	case len(text) == 2 && text[:1] == f.Escape && text[1] == 'N':
		field.Null = true
	default:
		field.Text = f.unescape(text, quoted)
	}
	r.fields = append(r.fields, field)
}

func (f *Format) unescape(text string, quoted bool) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if last := i+1 == len(text); !last && text[i:i+1] == f.Escape {
			i++
			c = text[i]
			if k := strings.IndexByte("0bnrtZ", c); k >= 0 {
				c = "\x00\b\n\r\t\x1a"[k]
			}
		} else if !last && quoted && c == f.Quote[0] && text[i+1] == c {
			i++
		}
		out = append(out, c)
	}
	return string(out)
}
