package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/firndb/firn/internal/csv"
	"github.com/firndb/firn/internal/types"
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

// errorAt returns an error that names a line of the file.
func (f *file) errorAt(line int64, cause error) error {
	return fmt.Errorf("%s, line %d: %w", f.name, line, cause)
}

// errorAtColumn is like errorAt. The format goes on from the word "column".
func (f *file) errorAtColumn(line int64, format string, args ...any) error {
	return fmt.Errorf("%s, line %d, column %w", f.name, line, fmt.Errorf(format, args...))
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
	defer func() { err = errors.Join(err, s.Close()) }()
	source, syntax := io.NopCloser(s), f.syntax
	if f.format == jsonFormat {
		syntax = csv.Format{FieldEnd: "\n", LineEnd: "\n"}
		first, _, ended := strings.Cut(strings.TrimSpace(f.head), "\n")
		array := strings.HasPrefix(first, "[")
		spansLines := ended && !json.Valid([]byte(first)) && !strings.Contains(first, "}")
		if array || spansLines {
			source = asLines(s, array)
		}
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	type task struct {
		csv.Chunk
		result T
		valid  bool // as UTF-8
		err    error
		done   sync.WaitGroup
	}
	var queue []*task
	defer func() {
		for _, t := range queue {
			t.done.Wait()
		}
	}()
	chunks := csv.NewSplitter(source, syntax, chunkBytes)
	for ended := false; (!ended || len(queue) > 0) && j.ctx.Err() == nil; {
		if !ended && len(queue) <= runtime.GOMAXPROCS(0) {
			t := &task{}
			t.Chunk, err = chunks.Next()
			switch {
			case errors.Is(err, io.EOF):
				ended = true
			case err != nil:
				return fmt.Errorf("%s: %w", f.name, err)
			default:
				queue = append(queue, t)
				t.done.Go(func() {
					t.valid = utf8.ValidString(t.Text)
					if t.valid {
						t.result, t.err = work(t.Chunk)
					}
				})
			}
			continue
		}
		t := queue[0]
		t.done.Wait()
		queue = queue[1:]
		if !t.valid {
			return j.changeEncoding(f, t.Chunk)
		}
		if t.err != nil {
			return t.err
		}
		if more, err := take(t.Chunk, t.result); !more || err != nil {
			return err
		}
		f.sure = f.sure || !types.IsASCII(t.Text)
	}
	return j.ctx.Err()
}

func (j *job) changeEncoding(f *file, chunk csv.Chunk) error {
	if err := f.giveUpUTF8(chunk.Text, chunk.Line); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return errRetry
}
