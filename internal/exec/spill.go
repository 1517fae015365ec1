package exec

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/firndb/firn/internal/vector"
)

// spillFile holds batches for the length of a run. It has no name from the moment it is made, so no crash leaves it
// behind, and only this process reads it, so values stand in the machine's own byte order.
type spillFile struct {
	file *os.File
	size atomic.Int64
}

// extent is where a batch lies in a spillFile.
type extent struct {
	offset, length int64
	sum            uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// spillPrefix begins with a dot, so that the store passes over such a file in its folder.
const spillPrefix = ".firn-spill-"

// sweep removes the empty files of processes that died between making one and removing its name.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir) // making the file reports a folder that cannot be used
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), spillPrefix) {
			_ = os.Remove(filepath.Join(dir, e.Name())) // it may be another user's
		}
	}
}

func (r *run) newSpillFile() (*spillFile, error) {
	dir := cmp.Or(r.TempDir, os.TempDir())
	if r.Memory != nil {
		r.Memory.swept.Do(func() { sweep(dir) })
	}
	flags := os.O_RDWR | os.O_CREATE | os.O_EXCL
	if runtime.GOOS == "windows" {
		flags |= 0x04000000 // FILE_FLAG_DELETE_ON_CLOSE
	}
	file, err := os.OpenFile(filepath.Join(dir, spillPrefix+rand.Text()), flags, 0o600)
	if err == nil && runtime.GOOS != "windows" {
		err = os.Remove(file.Name())
		if errors.Is(err, os.ErrNotExist) {
			err = nil // another process swept it
		} else if err != nil {
			_ = file.Close() // the first error is the cause
		}
	}
	if err != nil {
		return nil, fmt.Errorf("making a file to spill rows beyond memory_limit: %w", err)
	}
	return &spillFile{file: file}, nil
}

func (s *spillFile) close() {
	_ = s.file.Close() // nothing will read it again
}

// write stores b, using the memory of buffer.
func (s *spillFile) write(b *vector.Batch, buffer *[]byte) (extent, error) {
	data := (*buffer)[:0]
	for _, v := range b.Cols {
		data = append(data, byte(min(v.Form, vector.Strs)), byte(min(len(v.Nulls), 1)))
		data = append(data, bytesOf(v.Nulls)...)
		switch v.Form {
		case vector.Ints:
			data = appendInts(data, v.Ints)
		case vector.Wides:
			data = append(data, bytesOf(v.Wides)...)
		case vector.Floats:
			data = append(data, bytesOf(v.Floats)...)
		default:
			data = appendStrings(data, v)
		}
	}
	*buffer = data
	e := extent{length: int64(len(data)), sum: crc32.Checksum(data, castagnoli)}
	e.offset = s.size.Add(e.length) - e.length
	if _, err := s.file.WriteAt(data, e.offset); err != nil {
		return e, fmt.Errorf("spilling rows beyond memory_limit: %w", err)
	}
	return e, nil
}

// read makes dst hold the batch of that many rows at e.
func (s *spillFile) read(dst *vector.Batch, e extent, rows int, buffer *[]byte) error {
	*buffer = vector.Resize(*buffer, int(e.length))
	data := *buffer
	if _, err := s.file.ReadAt(data, e.offset); err != nil {
		return fmt.Errorf("reading spilled rows: %w", err)
	}
	if crc32.Checksum(data, castagnoli) != e.sum {
		return fmt.Errorf("reading spilled rows: %s is damaged at offset %d", s.file.Name(), e.offset)
	}
	for _, v := range dst.Cols {
		v.Reset(vector.Form(data[0]), rows)
		hasNulls := data[1] == 1
		data = data[2:]
		if hasNulls {
			data = data[copy(bytesOf(v.EnsureNulls()), data):]
		}
		switch v.Form {
		case vector.Ints:
			data = readInts(v.Ints, data)
		case vector.Wides:
			data = data[copy(bytesOf(v.Wides), data):]
		case vector.Floats:
			data = data[copy(bytesOf(v.Floats), data):]
		default:
			data = readStrings(v.Strs, data)
		}
	}
	dst.Len = rows
	return nil
}
