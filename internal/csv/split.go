package csv

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// MaxRecordBytes bounds a record, so that a stray quote or a wrong line end does not draw a whole file into memory.
const MaxRecordBytes = 128 << 20

// Chunk is some whole records.
type Chunk struct {
	Text string
	Line int64 // the number of its first line, from 1
}

// Splitter cuts a file into chunks.
type Splitter struct {
	format Format
	source io.Reader
	size   int
	rest   string // read, but not yet in a chunk
	line   int64
	ended  bool
}

// NewSplitter returns a splitter whose chunks have about size bytes.
func NewSplitter(source io.Reader, format Format, size int) *Splitter {
	return &Splitter{format: format.normal(), source: source, size: size, line: 1}
}

// Next returns the next chunk, or io.EOF.
func (s *Splitter) Next() (Chunk, error) {
	text, end := s.rest, 0
	for end == 0 && !s.ended {
		if len(text) > MaxRecordBytes {
			const advice = "look for an unclosed quote, and check how its lines end"
			return Chunk{}, fmt.Errorf("the record at line %d is longer than %d bytes: %s",
				s.line, MaxRecordBytes, advice)
		}
		var more strings.Builder
		want := max(s.size, len(text))
		more.Grow(len(text) + want)
		more.WriteString(text)
		if _, err := io.CopyN(&more, s.source, int64(want)); errors.Is(err, io.EOF) {
			s.ended = true
		} else if err != nil {
			return Chunk{}, err
		}
		text = more.String()
		end = s.format.lastRecordEnd(text)
	}
	if s.ended {
		end = len(text)
	}
	if end == 0 {
		return Chunk{}, io.EOF
	}
	chunk := Chunk{Text: text[:end], Line: s.line}
	s.rest = text[end:]
	s.line += int64(strings.Count(chunk.Text, s.format.LineEnd))
	return chunk, nil
}

// lastRecordEnd returns where the last whole record of text ends, or 0. It runs on one core, so it looks only at
// quotes and escapes where the format allows.
func (f *Format) lastRecordEnd(text string) (last int) {
	if f.LineStart != "" || len(f.FieldEnd) > 1 || len(f.LineEnd) > 1 && f.LineEnd != "\r\n" {
		r := NewReader(*f, Chunk{Text: text})
		for record, _ := r.Next(); record != nil && r.pos < len(text); record, _ = r.Next() {
			last = r.pos
		}
		return last
	}
	quote, escape := -1, -1
	find := func(found, from int, s string) int {
		if found >= from {
			return found
		}
		if n := strings.Index(text[from:], s); s != "" && n >= 0 {
			return from + n
		}
		return len(text)
	}
	for i := 0; i < len(text); {
		quote = find(quote, i, f.Quote)
		escape = find(escape, i, f.Escape)
		next := min(quote, escape)
		plain := text[i:next]
		if n := strings.LastIndex(plain, f.LineEnd); n >= 0 {
			last = i + n + len(f.LineEnd)
		}
		switch {
		case next == escape:
			i = next + 2
		case f.startsField(text[last:next], plain):
			end, _ := f.closingQuote(text, next+1)
			if end < 0 {
				return last
			}
			i = end + 1
		default:
			i = next + 1
		}
	}
	return last
}

// startsField reports whether a field begins after the start of a record, of which plain is the end.
func (f *Format) startsField(record, plain string) bool {
	if f.Strict && f.FieldEnd != " " {
		record, plain = strings.TrimRight(record, " "), strings.TrimRight(plain, " ")
	}
	return record == "" || strings.HasSuffix(plain, f.FieldEnd)
}
