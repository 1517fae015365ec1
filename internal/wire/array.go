package wire

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// Word is an element of an array that is used where it lies.
type Word interface {
	uint8 | uint16 | uint32 | uint64 | int64 | float64
}

var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

func bytesOf[T Word](a []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(a))), len(a)*int(unsafe.Sizeof(a[0])))
}

func swap(b []byte, width int) {
	for word := range slices.Chunk(b, width) {
		slices.Reverse(word)
	}
}

// PutArray appends a's elements, little-endian, after a counted padding that aligns them within the buffer.
func PutArray[T Word](w *Writer, a []T) {
	width := int(unsafe.Sizeof(a[0]))
	pad := -(len(w.Buf) + 1) & (width - 1)
	w.Buf = append(append(w.Buf, byte(pad)), make([]byte, pad)...)
	w.Buf = append(w.Buf, bytesOf(a)...)
	if !littleEndian {
		swap(w.Buf[len(w.Buf)-len(a)*width:], width)
	}
}

// Array reads n elements that PutArray wrote. They share the input's memory where the machine allows, and are only
// to be read.
func Array[T Word](r *Reader, n int) []T {
	var zero T
	width := int(unsafe.Sizeof(zero))
	r.Take(int(r.Byte()))
	if !r.Require(n >= 0 && n <= r.Left()/width) || n == 0 {
		return nil
	}
	s := r.Take(n * width)
	if p := unsafe.Pointer(unsafe.StringData(s)); littleEndian && uintptr(p)%uintptr(width) == 0 {
		return unsafe.Slice((*T)(p), n)
	}
	a := make([]T, n)
	copy(bytesOf(a), s)
	if !littleEndian {
		swap(bytesOf(a), width)
	}
	return a
}
