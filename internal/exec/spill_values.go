package exec

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/firndb/firn/internal/vector"
)

// This file has the forms in which a column's values stand in a spillFile.

func bytesOf[T any](values []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero)))
}

// appendInts appends the least value, a width in bytes, and each value's distance from the least in that width.
func appendInts(data []byte, values []int64) []byte {
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	for _, n := range values {
		lo, hi = min(lo, n), max(hi, n)
	}
	data = binary.LittleEndian.AppendUint64(data, uint64(lo))
	width := (bits.Len64(uint64(hi-lo)) + 7) / 8
	data = append(data, byte(width))
	at := len(data)
	data = slices.Grow(data, width*len(values)+8)
	room := data[:cap(data)]
	for _, n := range values {
		binary.LittleEndian.PutUint64(room[at:], uint64(n-lo))
		at += width
	}
	return binary.LittleEndian.AppendUint64(data[:at], 0) // so that the last value too can be read as a word
}

func readInts(dst []int64, data []byte) (rest []byte) {
	lo, width := int64(binary.LittleEndian.Uint64(data)), int(data[8])
	at, mask := 9, uint64(1)<<(8*width)-1
	for i := range dst {
		dst[i] = lo + int64(binary.LittleEndian.Uint64(data[at:])&mask)
		at += width
	}
	return data[at+8:]
}

// appendStrings appends the total length, all the text, and each string's length.
func appendStrings(data []byte, v *vector.Vector) []byte {
	start, n := len(data), v.Len()
	data = binary.LittleEndian.AppendUint64(data, 0)
	for i := range n {
		data = append(data, v.Str(i)...)
	}
	binary.LittleEndian.PutUint64(data[start:], uint64(len(data)-start-8))
	for i := range n {
		data = binary.AppendUvarint(data, uint64(len(v.Str(i))))
	}
	return data
}

func readStrings(dst []string, data []byte) (rest []byte) {
	end := 8 + binary.LittleEndian.Uint64(data)
	text, rest := string(data[8:end]), data[end:]
	for i := range dst {
		length, size := binary.Uvarint(rest)
		dst[i] = text[:length]
		text = text[length:]
		rest = rest[size:]
	}
	return rest
}
