package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/firndb/firn/internal/csv"
)

var jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*["}]`)

var jsonName = regexp.MustCompile(`(?i)\.(json|jsonl|ndjson)(\.gz)?$`)

func looksLikeJSON(head string) bool { return jsonStart.MatchString(head) }

// asLines returns the objects of a JSON array, or objects that span lines, each on one line. An object keeps the
// number of the line on which it ends.
func asLines(source io.Reader, array bool) io.ReadCloser {
	r, w := io.Pipe()
	go func() { w.CloseWithError(writeLines(w, source, array)) }()
	return r
}

func writeLines(w io.Writer, source io.Reader, array bool) error {
	var seen, line bytes.Buffer
	d := json.NewDecoder(io.TeeReader(source, &seen))
	if array {
		if _, err := d.Token(); err != nil {
			return err
		}
	}
	lines := 1
	for offset := int64(0); d.More(); offset = d.InputOffset() {
		var object json.RawMessage
		if err := d.Decode(&object); err != nil {
			return fmt.Errorf("after line %d: %w", lines, err)
		}
		passed := bytes.Count(seen.Next(int(d.InputOffset()-offset)), []byte("\n"))
		line.Reset()
		line.WriteString(strings.Repeat("\n", max(passed, min(int(offset), 1))))
		lines += passed
		if json.Compact(&line, object) == nil {
			if _, err := w.Write(line.Bytes()); err != nil {
				return err
			}
		}
	}
	if array {
		if _, err := d.Token(); err != nil {
			return fmt.Errorf("after line %d: the array is not closed: %w", lines, err)
		}
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("after line %d: there is more than the objects", lines)
	}
	return nil
}

// jsonRows passes the objects of a chunk to use.
func (f *file) jsonRows(chunk csv.Chunk, use rowUser) error {
	number := chunk.Line - 1
	row := record{line: func() int64 { return number }}
	for line := range strings.Lines(chunk.Text) {
		number++
		if strings.TrimSpace(line) == "" {
			continue
		}
		if column, err := row.readObject(line); err != nil {
			return f.errorAtColumn(number, "%d: %w", column, err)
		}
		if err := use(&row); err != nil {
			return err
		}
	}
	return nil
}

// readObject makes r a line's members, or else says where in the line it is wrong.
func (r *record) readObject(line string) (column int64, err error) {
	r.names, r.cells = r.names[:0], r.cells[:0]
	d := json.NewDecoder(strings.NewReader(line))
	if first, err := d.Token(); err != nil || first != json.Delim('{') {
		return 1, errors.New("the line is no JSON object")
	}
	for d.More() {
		name, err := d.Token()
		var value json.RawMessage
		if err == nil {
			err = d.Decode(&value)
		}
		if err != nil {
			return d.InputOffset() + 1, err
		}
		c := cell{string(value), literalCell}
		switch value[0] {
		case 'n':
			c.kind = nullCell
		case '{', '[':
			c.kind = nestedCell
		case '"':
			c.kind = stringCell
			err = json.Unmarshal(value, &c.text)
		}
		r.names = append(r.names, fmt.Sprint(name))
		r.cells = append(r.cells, c)
		if err != nil {
			return d.InputOffset(), err
		}
	}
	if _, err := d.Token(); err != nil {
		return d.InputOffset() + 1, errors.New("the object is not closed")
	}
	if strings.Trim(line[d.InputOffset():], ", \t\r\n") != "" {
		return d.InputOffset() + 1, errors.New("there is more after the object")
	}
	return 0, nil
}
