package importer

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"

	"github.com/firndb/firn/internal/fileset"
	"github.com/firndb/firn/internal/textfile"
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

	encoding encoding.Encoding // unless it has a byte-order mark
	marked   bool              // it has that of UTF-8, as the spreadsheet form does
	head     string            // its start, decoded
	whole    bool              // head is all of it

	csvLayout
	pass passState
}

func (f *file) remove() error {
	if !f.temporary {
		return nil
	}
	return os.Remove(f.path)
}

// expand returns the files that a name, a folder or a pattern stands for.
func expand(pattern string) ([]string, error) {
	info, err := os.Stat(pattern)
	if pattern == "-" || err == nil && !info.IsDir() {
		return []string{pattern}, nil
	}
	base, rest := pattern, "."
	if err != nil {
		base, rest = doublestar.SplitPattern(filepath.ToSlash(pattern))
	}
	paths, err := fileset.Find(os.DirFS(base), rest, "*")
	for i, path := range paths {
		paths[i] = filepath.Join(base, path)
	}
	return paths, err
}

func (j *job) findFiles() error {
	patterns := j.Files
	if len(patterns) == 0 {
		patterns = []string{"-"}
	}
	encoding, err := textfile.Encoding(j.Encoding)
	if err != nil {
		return fmt.Errorf("--encoding: %w", err)
	}
	for _, pattern := range patterns {
		paths, err := expand(pattern)
		if err != nil {
			return fmt.Errorf("%s: %w", pattern, err)
		}
		for _, path := range paths {
			f := &file{name: path, path: path, encoding: encoding}
			j.files = append(j.files, f)
			if err := j.examine(f); err != nil {
				return f.named(err)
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
	old := file{path: f.path, temporary: f.temporary}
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

// examine finds a file's format, and of CSV its layout.
func (j *job) examine(f *file) error {
	if err := j.makeRegular(f); err != nil {
		return err
	}
	start, err := f.start(f.openBytes)
	if err != nil {
		return err
	}
	f.format, f.marked = j.Format, strings.HasPrefix(start, "\uFEFF")
	switch {
	case f.format == parquetFormat || f.format == "" && strings.HasPrefix(start, "PAR1\x15"):
		f.format = parquetFormat
		return j.decompress(f)
	case strings.HasPrefix(start, "PK\x03\x04") || strings.HasPrefix(start, "\xD0\xCF\x11\xE0"):
		return errors.New("it is a workbook or a ZIP archive: save the sheet as CSV, or unpack it")
	case strings.HasPrefix(start, "\xFD7zXZ"):
		return errors.New("it is compressed with xz: unpack it")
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
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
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

// decompress replaces a compressed file by its content, for a format that is not read from start to end.
func (j *job) decompress(f *file) error {
	s, err := f.openBytes(noMeter{})
	if err != nil {
		return err
	}
	if s.decompressor != nil {
		err = f.keep(j.ctx, s)
	}
	return errors.Join(err, s.Close())
}

func (j *job) examineText(f *file) (err error) {
	if f.head, err = f.start(f.openText); err != nil {
		return err
	}
	f.whole = len(f.head) < headBytes
	if !f.whole {
		f.head = f.head[:strings.LastIndexAny(f.head, "\r\n {")+1]
	}
	if strings.Contains(f.head[:min(len(f.head), 8)], "\x00") {
		return errors.New("it has NUL bytes. If it is UTF-16 without a byte-order mark, give --encoding utf-16le " +
			"or utf-16be; if it is UTF-32, save it as UTF-8")
	}
	f.syntax.LineEnd = lineEndOf(f.head)
	if err := f.checkEncoding(f.head, 1); err != nil {
		return err
	}
	if f.format == "" {
		f.format = csvFormat
		if jsonStart.MatchString(f.head) || jsonName.MatchString(f.name) {
			f.format = jsonFormat
		}
	}
	if f.format == csvFormat {
		return j.findLayout(f)
	}
	return nil
}

func (f *file) start(open func(Meter) (*stream, error)) (string, error) {
	s, err := open(noMeter{})
	if err != nil {
		return "", err
	}
	start, err := io.ReadAll(io.LimitReader(s, headBytes))
	return string(start), errors.Join(err, s.Close())
}

// stream is an open file's content.
type stream struct {
	io.Reader
	file         *os.File
	decompressor io.ReadCloser // may be nil
}

func (s *stream) Close() error {
	if s.decompressor != nil {
		_ = s.decompressor.Close() // its errors have come with a Read
	}
	return s.file.Close()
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
	s := &stream{Reader: buffered, file: opened}
	if s.decompressor, err = decompressorOf(buffered); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	if s.decompressor != nil {
		s.Reader = s.decompressor
	}
	return s, nil
}

// decompressorOf returns nil for a stream that does not begin as a compressed one does.
func decompressorOf(r *bufio.Reader) (io.ReadCloser, error) {
	switch magic, _ := r.Peek(10); { // an error comes again with the first Read
	case bytes.HasPrefix(magic, []byte("\x1F\x8B")):
		return gzip.NewReader(r)
	case bytes.HasPrefix(magic, []byte("BZh")) && bytes.HasSuffix(magic, []byte("1AY&SY")):
		return io.NopCloser(bzip2.NewReader(r)), nil
	case bytes.HasPrefix(magic, []byte("\x28\xB5\x2F\xFD")):
		d, err := zstd.NewReader(r)
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	}
	return nil, nil
}

// openText returns the content as UTF-8, without a byte-order mark.
func (f *file) openText(m Meter) (*stream, error) {
	s, err := f.openBytes(m)
	if err == nil {
		s.Reader = textfile.Decode(s.Reader, f.encoding)
	}
	return s, err
}
