package importer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	csvFormat     = "csv"
	jsonFormat    = "json"
	parquetFormat = "parquet"
)

// file is one input, which can be read any number of times.
type file struct {
	name, path string
	temporary  bool
	size       int64
	format     string

	encoding encoding.Encoding // nil for UTF-8
	sure     bool              // of the encoding
	marked   bool              // it begins with a byte-order mark
	head     string            // its start, decoded
	whole    bool              // head is all of it

	csvLayout
}

func (f *file) remove() error {
	if !f.temporary {
		return nil
	}
	return os.Remove(f.path)
}

func (j *job) findFiles() error {
	patterns := j.Files
	if len(patterns) == 0 {
		patterns = []string{"-"}
	}
	for _, pattern := range patterns {
		paths := []string{pattern}
		if _, err := os.Stat(pattern); err != nil && pattern != "-" {
			paths, _ = filepath.Glob(pattern)
			if len(paths) == 0 { // a bad pattern matches nothing
				return fmt.Errorf("%s: %w", pattern, errors.Unwrap(err))
			}
		}
		for _, path := range paths {
			f := &file{name: path, path: path}
			j.files = append(j.files, f)
			if err := j.examine(f); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			if first := j.files[0]; first.format != f.format {
				return fmt.Errorf("%s is %s, but %s is %s: import them one after the other", first.name, first.format,
					f.name, f.format)
			}
		}
	}
	return nil
}

// keep copies a stream that can be read only once to a temporary file.
func (f *file) keep(ctx context.Context, stream io.Reader) error {
	copied, err := os.CreateTemp("", "firn-import-")
	if err != nil {
		return err
	}
	old := *f
	f.path = copied.Name()
	f.temporary = true
	done := make(chan error, 1)
	go func() {
		_, err := io.Copy(copied, stream)
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	return errors.Join(err, copied.Close(), old.remove())
}

const headBytes = 256 << 10

// examine finds a file's format and encoding.
func (j *job) examine(f *file) error {
	if err := j.makeRegular(f); err != nil {
		return err
	}
	start, err := f.start(f.openBytes)
	if err != nil {
		return err
	}
	f.format = j.Format
	switch {
	case f.format == parquetFormat || f.format == "" && bytes.HasPrefix(start, []byte("PAR1\x15")):
		f.format = parquetFormat
		return j.unzip(f)
	case bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("\xD0\xCF\x11\xE0")):
		return errors.New("it is a workbook or a ZIP archive: save the sheet as CSV, or unpack it")
	}
	if err := f.findEncoding(start, j.Encoding); err != nil {
		return err
	}
	return j.examineText(f)
}

func (j *job) makeRegular(f *file) error {
	if f.path == "-" {
		f.name = "standard input"
		if err := f.keep(j.ctx, j.Stdin); err != nil {
			return err
		}
	}
	info, err := os.Stat(f.path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder: name its files, or give a pattern such as folder/*.csv")
	case info.Mode().IsRegular():
		f.size = info.Size()
		return nil
	}
	pipe, err := os.Open(f.path)
	if err != nil {
		return err
	}
	if err := errors.Join(f.keep(j.ctx, pipe), pipe.Close()); err != nil {
		return err
	}
	return j.makeRegular(f)
}

// unzip replaces a compressed file by its content, for a format that is not read from start to end.
func (j *job) unzip(f *file) error {
	s, err := f.openBytes(noMeter{})
	if err != nil {
		return err
	}
	if s.zipped {
		err = f.keep(j.ctx, s)
	}
	return errors.Join(err, s.Close())
}

func (j *job) examineText(f *file) error {
	head, err := f.start(f.openText)
	if err != nil {
		return err
	}
	f.head, f.whole = string(head), len(head) < headBytes
	if f.format == "" {
		f.format = csvFormat
		if looksLikeJSON(f.head) || jsonName.MatchString(f.name) {
			f.format = jsonFormat
		}
	}
	if f.format == csvFormat {
		return j.findLayout(f)
	}
	return nil
}

func (f *file) start(open func(Meter) (*stream, error)) ([]byte, error) {
	s, err := open(noMeter{})
	if err != nil {
		return nil, err
	}
	start, err := io.ReadAll(io.LimitReader(s, headBytes))
	return start, errors.Join(err, s.Close())
}

func (f *file) findEncoding(start []byte, name string) (err error) {
	little := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	big := unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	first := start[:min(len(start), 200)]
	zeros := bytes.Count(first, []byte{0})
	f.sure, f.marked = true, true
	switch {
	case bytes.HasPrefix(start, []byte("\uFEFF")):
	case bytes.HasPrefix(start, []byte{0xFF, 0xFE, 0, 0}), bytes.HasPrefix(start, []byte{0, 0, 0xFE, 0xFF}):
		return errors.New("it is in UTF-32: save it as UTF-8")
	case bytes.HasPrefix(start, []byte{0xFF, 0xFE}), bytes.HasPrefix(start, []byte{0xFE, 0xFF}):
		f.encoding = little
	case name != "":
		if f.encoding, err = htmlindex.Get(name); err != nil {
			return fmt.Errorf("--encoding: %q is not known", name)
		}
		f.marked = false
		if f.encoding == unicode.UTF8 {
			f.encoding = nil
		}
	case zeros > len(first)/4 && bytes.IndexByte(first, 0)%2 == 1:
		f.encoding, f.marked = little, false
	case zeros > len(first)/4:
		f.encoding, f.marked = big, false
	default:
		f.sure, f.marked = false, false
		if len(start) == headBytes {
			start = start[:max(bytes.LastIndexAny(start, "\r\n"), 0)]
		}
		if !utf8.Valid(start) {
			return f.giveUpUTF8(string(start), 1)
		}
	}
	return nil
}

// giveUpUTF8 is for text, from some line on, that is not valid UTF-8. It takes the file for Windows-1252 if it may.
func (f *file) giveUpUTF8(text string, line int64) error {
	bad, wide := -1, false
	for i, r := range text {
		if invalid := r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD"); invalid && bad < 0 {
			bad = i
		} else if !invalid && r >= utf8.RuneSelf {
			wide = true
		}
	}
	if f.sure || wide || f.encoding != nil {
		line += int64(strings.Count(text[:bad], "\n"))
		return fmt.Errorf("line %d is not valid UTF-8, though other text in the file is: "+
			"mend it, or name the file's encoding with --encoding", line)
	}
	f.encoding, f.sure = charmap.Windows1252, true
	return nil
}

// stream is an open file's content.
type stream struct {
	io.Reader
	io.Closer
	zipped bool
}

type meteredReader struct {
	io.Reader
	meter Meter
}

func (r meteredReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	_ = r.meter.Add64(int64(n)) // a bar that cannot be drawn is no reason to stop
	return n, err
}

func (f *file) openBytes(m Meter) (*stream, error) {
	opened, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(meteredReader{opened, m}, 1<<16)
	s := &stream{Reader: buffered, Closer: opened}
	magic, _ := buffered.Peek(2) // an error comes again with the first Read
	if bytes.Equal(magic, []byte{0x1F, 0x8B}) {
		if s.Reader, err = gzip.NewReader(buffered); err != nil {
			return nil, errors.Join(err, opened.Close())
		}
		s.zipped = true
	}
	return s, nil
}

// openText returns the content as UTF-8, without a byte-order mark.
func (f *file) openText(m Meter) (*stream, error) {
	s, err := f.openBytes(m)
	switch {
	case err != nil:
		return nil, err
	case f.encoding != nil:
		s.Reader = transform.NewReader(s.Reader, f.encoding.NewDecoder())
	case f.marked:
		if _, err := io.CopyN(io.Discard, s, 3); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}
