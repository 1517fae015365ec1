package importer

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"

	"github.com/firndb/firn/internal/csv"
)

var (
	jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*["}]`)
	jsonName  = regexp.MustCompile(`(?i)\.(json|jsonl|ndjson)(\.(gz|zst|bz2))?$`)
)

// jsonSplitter cuts a stream of objects, which may stand in arrays and span lines, into chunks of whole objects.
type jsonSplitter struct {
	decoder *jsontext.Decoder
	seen    bytes.Buffer // what it has read beyond the last chunk
	offset  int64        // of that in the stream
	line    int64
}

func newJSONSplitter(source io.Reader, notFinite *atomic.Int64) *jsonSplitter {
	s := &jsonSplitter{line: 1}
	source = transform.NewReader(source, &nullForNaN{count: notFinite})
	// What these allow is refused when the chunk is read, with a better message.
	s.decoder = jsontext.NewDecoder(io.TeeReader(source, &s.seen),
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return s
}

func (s *jsonSplitter) next() (_ csv.Chunk, err error) {
	d := s.decoder
	for err == nil && d.InputOffset()-s.offset < chunkBytes {
		switch kind := d.PeekKind(); {
		case kind == '{':
			_, err = d.ReadValue()
		case kind == '[' && d.StackDepth() == 0, kind == ']', kind == 0:
			_, err = d.ReadToken()
		default:
			if _, err = d.ReadValue(); err == nil {
				return csv.Chunk{}, errorAt(s.lineAt(d.InputOffset()), "it is no JSON object")
			}
		}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return csv.Chunk{}, errorAt(s.lineAt(syntax.ByteOffset), "it is not valid JSON: %w", syntax.Err)
	}
	if err != nil && (!errors.Is(err, io.EOF) || d.InputOffset() == s.offset) {
		return csv.Chunk{}, err
	}
	chunk := csv.Chunk{Text: string(s.seen.Next(int(d.InputOffset() - s.offset))), Line: s.line}
	s.offset = d.InputOffset()
	s.line += int64(strings.Count(chunk.Text, "\n"))
	return chunk, nil
}

func (s *jsonSplitter) lineAt(offset int64) int64 {
	before := s.seen.Bytes()[:min(max(int(offset-s.offset), 0), s.seen.Len())]
	return s.line + int64(bytes.Count(before, []byte("\n")))
}

// nullForNaN replaces the words that Python writes for NaN and the infinities, which are no JSON, and counts them.
type nullForNaN struct {
	transform.NopResetter
	count               *atomic.Int64
	inString, isEscaped bool
}

var notFiniteWords = []string{"NaN", "Infinity", "-Infinity"}

// Transform implements transform.Transformer.
func (t *nullForNaN) Transform(dst, src []byte, atEOF bool) (written, read int, _ error) {
	const longest = len("-Infinity")
next:
	for read < len(src) {
		if len(dst)-written < len("null") {
			return written, read, transform.ErrShortDst
		}
		switch c := src[read]; {
		case t.isEscaped:
			t.isEscaped = false
		case c == '\\':
			t.isEscaped = true
		case c == '"':
			t.inString = !t.inString
		case t.inString || c != 'N' && c != 'I' && c != '-':
		case len(src)-read < longest && !atEOF:
			return written, read, transform.ErrShortSrc
		default:
			for _, word := range notFiniteWords {
				if bytes.HasPrefix(src[read:], []byte(word)) {
					t.count.Add(1)
					written += copy(dst[written:], "null")
					read += len(word)
					continue next
				}
			}
		}
		dst[written] = src[read]
		written++
		read++
	}
	return written, read, nil
}

// jsonRows passes the objects of a chunk to use.
func (f *file) jsonRows(chunk csv.Chunk, use rowUser) error {
	rest, d := bytes.NewBufferString(chunk.Text), new(jsontext.Decoder)
	all, start := rest.Bytes(), 0
	lineAt := func(offset int) int64 { return chunk.Line + int64(strings.Count(chunk.Text[:offset], "\n")) }
	row := record{line: func() int64 { return lineAt(start) }}
	for {
		start = len(all) - len(strings.TrimLeft(chunk.Text[start:], " \t\r\n,[]"))
		if start == len(all) {
			return nil
		}
		*rest = *bytes.NewBuffer(all[start:])
		d.Reset(rest)
		if err := row.readObject(d); err != nil {
			if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				return errorAt(lineAt(start+int(syntax.ByteOffset)), "%w, at %s", syntax.Err, syntax.JSONPointer)
			}
			return errorAt(row.line(), "%w", err)
		}
		if err := use(&row); err != nil {
			return err
		}
		start += int(d.InputOffset())
	}
}

// readObject makes r the members of the next object.
func (r *record) readObject(d *jsontext.Decoder) error {
	earlier := r.names
	r.names, r.cells = r.names[:0], r.cells[:0]
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	for i := 0; d.PeekKind() != '}'; i++ {
		name, err := d.ReadValue()
		if err != nil {
			return err
		}
		// Most objects have the keys of the one before.
		if i < len(earlier) && string(name[1:len(name)-1]) == earlier[i] && !strings.Contains(earlier[i], `\`) {
			r.names = append(r.names, earlier[i])
		} else {
			r.names = append(r.names, unquoted(name))
		}
		value, err := d.ReadValue()
		if err != nil {
			return err
		}
		switch value.Kind() {
		case 'n':
			r.cells = append(r.cells, cell{kind: nullCell})
		case '{', '[':
			r.cells = append(r.cells, cell{string(value), nestedCell})
		case '"':
			r.cells = append(r.cells, cell{unquoted(value), stringCell})
		default:
			r.cells = append(r.cells, cell{string(value), literalCell})
		}
	}
	_, err := d.ReadToken()
	return err
}

func unquoted(quoted jsontext.Value) string {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // the decoder has checked it
	return string(text)
}
