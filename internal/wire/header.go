package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"

	"github.com/firndb/firn/internal/sqlerr"
)

// Version is the format that this code writes, and the newest that it reads.
const Version = 2

// HeaderSize is the length of the header that starts every file.
const HeaderSize = 24

// ErrDamaged is in the chain of every error that reports a file's content to be wrong.
var ErrDamaged = errors.New("damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum returns the CRC-32C of data.
func Checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// Damaged returns the error for a fault at an offset of a file.
func Damaged(file string, offset int64, why string) error {
	return sqlerr.ErrBadDefinition.New("file %s is %w at offset %d: %s", file, ErrDamaged, offset, why)
}

// Unreadable returns the error for a file that the system failed to read.
func Unreadable(file string, cause error) error {
	if e, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = e.Err
	}
	return sqlerr.ErrOnRead.New("cannot read file %s: %w", file, cause)
}

// Header starts a file: a magic of eight bytes, the format version, the number in the file's name, and a checksum.
func (w *Writer) Header(magic string, number uint64) {
	start := len(w.Buf)
	w.Buf = append(w.Buf, magic...)
	w.Fixed32(Version)
	w.Fixed64(number)
	w.Fixed32(Checksum(w.Buf[start:]))
}

// CheckHeader verifies that data starts with the header of that magic and number.
func CheckHeader(file string, data []byte, magic string, number uint64) error {
	r := NewReader(View(data))
	foundMagic := r.Take(len(magic))
	version := r.Fixed32()
	foundNumber := r.Fixed64()
	sum := r.Fixed32()
	switch {
	case r.Err() != nil || foundMagic != magic:
		return Damaged(file, 0, "it does not start with "+magic)
	case version > Version:
		return sqlerr.ErrBadDefinition.New("file %s has format version %d, which is newer than this Firn reads (%d)",
			file, version, Version)
	case sum != Checksum(data[:HeaderSize-4]):
		return Damaged(file, 0, "wrong header checksum")
	case foundNumber != number:
		return Damaged(file, 0, fmt.Sprintf("it was written as file %d", foundNumber))
	}
	return nil
}

// VersionOf returns the format of a file whose header has been checked.
func VersionOf(data []byte) int { return int(binary.LittleEndian.Uint32(data[magicSize:])) }

const magicSize = 8
