package wal

import (
	"errors"
	"io"

	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

// Tail is a reader's place in a log that another process may be writing.
type Tail struct {
	Number uint64
	End    int64 // after the last record that it has read

	path string
	last int64  // where that record begins, or 0
	sum  uint32 // of that record
}

// ErrRewound says that the last record read is gone, since its commit has failed after all.
var ErrRewound = errors.New("the log has lost a record")

// NewTail returns the place after some content.
func NewTail(path string, number uint64, c Content) Tail {
	t := Tail{Number: number, End: c.End, path: path}
	if n := len(c.Records); n > 0 {
		t.last, t.sum = c.Records[n-1].Offset, wire.Checksum(c.Records[n-1].Data)
	}
	return t
}

// HasRecords reports whether a log of that size may have any.
func HasRecords(size int64) bool { return size > start }

// Next returns the whole records that have been written since, and moves past them.
func (t *Tail) Next(fs vfs.FS) (records []Record, err error) {
	file, err := fs.Open(t.path, false)
	if err != nil {
		return nil, wire.Unreadable(t.path, err)
	}
	defer file.Close() //nolint:errcheck // it was only read
	if t.last > 0 {
		f, ok, err := t.readFrame(file, t.last)
		if err == nil && (!ok || f.sum != t.sum) {
			err = ErrRewound
		}
		if err != nil {
			return nil, err
		}
	}
	for {
		f, ok, err := t.readFrame(file, t.End)
		if !ok || f.length > MaxRecord {
			return records, err
		}
		payload := make([]byte, f.length)
		if ok, err = t.read(file, payload, t.End+frameSize); !ok || wire.Checksum(payload) != f.sum {
			return records, err
		}
		records = append(records, Record{t.End, payload})
		t.last, t.sum = t.End, f.sum
		t.End += frameSize + int64(f.length)
	}
}

func (t *Tail) readFrame(file vfs.File, offset int64) (frame, bool, error) {
	var data [frameSize]byte
	if ok, err := t.read(file, data[:], offset); !ok {
		return frame{}, false, err
	}
	f, ok := parseFrame(data[:], t.Number, offset)
	return f, ok, nil
}

// read reports false if the file ends too soon.
func (t *Tail) read(file vfs.File, data []byte, offset int64) (bool, error) {
	n, err := file.ReadAt(data, offset)
	if n == len(data) || errors.Is(err, io.EOF) {
		return n == len(data), nil
	}
	return false, wire.Unreadable(t.path, err)
}
