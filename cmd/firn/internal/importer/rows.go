package importer

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/firndb/firn/internal/csv"
	"github.com/firndb/firn/internal/textfile"
)

// cell is one value as a file has it.
type cell struct {
	text string
	kind cellKind
}

type cellKind uint8

const (
	fieldCell cellKind = iota // of CSV, which may be anything
	nullCell
	formulaCell // of CSV, marked as text for a spreadsheet
	stringCell  // a JSON string, which may be a date
	literalCell // a JSON number, true or false
	nestedCell  // a JSON object or array
)

// record is one row. It is valid until the next is read.
type record struct {
	names []string
	cells []cell
	line  func() int64
}

type rowUser func(*record) error

// passState is what one pass over a file has met so far.
type passState struct {
	quotedAt, bareQuoteAt atomic.Int64 // a line with a quoted field, and one with a quote in a bare field
	emptyRows             atomic.Int64
	notFinite             atomic.Int64 // in JSON
}

// lineError is a fault at some place in a file.
type lineError struct {
	line   int64
	column string // may be empty
	cause  error
}

func errorAt(line int64, format string, args ...any) error {
	return &lineError{line: line, cause: fmt.Errorf(format, args...)}
}

func (e *lineError) Unwrap() error { return e.cause }

func (e *lineError) Error() string {
	if e.column == "" {
		return fmt.Sprintf("line %d: %v", e.line, e.cause)
	}
	return fmt.Sprintf("line %d, column %s: %v", e.line, e.column, e.cause)
}

// named adds the file's name to an error.
func (f *file) named(err error) error {
	if _, ok := errors.AsType[*lineError](err); ok {
		return fmt.Errorf("%s, %w", f.name, err)
	}
	return fmt.Errorf("%s: %w", f.name, err)
}

// checkEncoding refuses text, from some line on, that had bytes which mean nothing in the file's encoding. The decoder
// of any but UTF-8 has replaced those.
func (f *file) checkEncoding(text string, line int64) error {
	isUTF8 := f.encoding == textfile.UTF8 || f.marked
	if isUTF8 && utf8.ValidString(text) {
		return nil
	}
	for i, r := range text {
		if r != utf8.RuneError || isUTF8 && strings.HasPrefix(text[i:], "\uFFFD") {
			continue
		}
		line += int64(strings.Count(text[:i], f.syntax.LineEnd))
		if !isUTF8 {
			return errorAt(line, "it has bytes that mean nothing in the encoding that --encoding names")
		}
		return errorAt(line, "it is not valid UTF-8. Name the file's encoding, as in --encoding windows-1252")
	}
	return nil
}

func (f *file) rows(chunk csv.Chunk, use rowUser) error {
	if f.format == jsonFormat {
		return f.jsonRows(chunk, use)
	}
	return f.csvRows(chunk, use)
}

const chunkBytes = 1 << 20

// eachChunk runs work on a file's chunks side by side, and gives the results to take in the file's order, until it
// returns false.
func eachChunk[T any](
	j *job, f *file, m Meter, work func(csv.Chunk) (T, error), take func(csv.Chunk, T) (bool, error),
) (err error) {
	s, err := f.openText(m)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, s.Close()); err != nil {
			err = f.named(err)
		}
	}()
	f.pass = passState{}
	next := csv.NewSplitter(s, f.syntax, chunkBytes).Next
	if f.format == jsonFormat {
		next = newJSONSplitter(s, &f.pass.notFinite).next
	}
	type task struct {
		csv.Chunk
		result T
		err    error
		done   sync.WaitGroup
	}
	var queue []*task
	defer func() {
		for _, t := range queue {
			t.done.Wait()
		}
	}()
	for ended := false; (!ended || len(queue) > 0) && j.ctx.Err() == nil; {
		if !ended && len(queue) <= runtime.GOMAXPROCS(0) {
			t := &task{}
			t.Chunk, t.err = next()
			ended = t.err != nil
			if !errors.Is(t.err, io.EOF) {
				queue = append(queue, t)
			}
			if !ended {
				t.done.Go(func() {
					if t.err = f.checkEncoding(t.Text, t.Line); t.err == nil {
						t.result, t.err = work(t.Chunk)
					}
				})
			}
			continue
		}
		t := queue[0]
		t.done.Wait()
		queue = queue[1:]
		if t.err != nil {
			return t.err
		}
		if more, err := take(t.Chunk, t.result); !more || err != nil {
			return err
		}
	}
	return j.ctx.Err()
}
