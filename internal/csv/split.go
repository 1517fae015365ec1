package csv

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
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
			const advice = "look for an unclosed quote, and check LINES TERMINATED BY"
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
		case next == last || strings.HasSuffix(plain, f.FieldEnd):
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

// Decode returns source as UTF-8. A byte-order mark is dropped, and decides the encoding unless charset is binary.
func Decode(source io.Reader, charset string) (io.Reader, error) {
	if charset == "binary" {
		return source, nil
	}
	buffered := bufio.NewReader(source)
	start, _ := buffered.Peek(3) // an error comes again with the first Read
	switch {
	case bytes.Equal(start, []byte("\uFEFF")):
		_, err := buffered.Discard(3)
		return buffered, err
	case bytes.HasPrefix(start, []byte{0xFF, 0xFE}), charset == "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(buffered), nil
	case bytes.HasPrefix(start, []byte{0xFE, 0xFF}), charset == "utf16":
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(buffered), nil
	}
	switch charset {
	case "", "utf8", "utf8mb3", "utf8mb4", "ascii":
		return buffered, nil
	case "latin1":
		return charmap.Windows1252.NewDecoder().Reader(buffered), nil
	case "latin2":
		return charmap.ISO8859_2.NewDecoder().Reader(buffered), nil
	case "cp1250":
		return charmap.Windows1250.NewDecoder().Reader(buffered), nil
	case "cp1251":
		return charmap.Windows1251.NewDecoder().Reader(buffered), nil
	}
	return nil, fmt.Errorf("files in the character set %s cannot be read: convert this one to UTF-8", charset)
}
