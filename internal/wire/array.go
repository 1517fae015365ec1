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

// AppendWords appends a's elements, little-endian.
func AppendWords[T Word](dst []byte, a []T) []byte {
	start := len(dst)
	dst = append(dst, bytesOf(a)...)
	if !littleEndian {
		swap(dst[start:], int(unsafe.Sizeof(a[0])))
	}
	return dst
}

// Words returns the elements that AppendWords wrote. They share the memory of s where the machine allows, and are
// only to be read.
func Words[T Word](s string) []T {
	var zero T
	width := int(unsafe.Sizeof(zero))
	if p := unsafe.Pointer(unsafe.StringData(s)); littleEndian && uintptr(p)%uintptr(width) == 0 {
		return unsafe.Slice((*T)(p), len(s)/width)
	}
	a := make([]T, len(s)/width)
	copy(bytesOf(a), s)
	if !littleEndian {
		swap(bytesOf(a), width)
	}
	return a
}

// Span is a stretch of a buffer that is worth compressing, or reading in parts.
type Span struct {
	From, To int
	Width    int // of each of its integers, or one of the following
}

// The widths of spans that hold no integers.
const (
	Text   = 0
	Opaque = -1 // not to be compressed
)

// PutArray appends a's elements after a counted padding that aligns them within the buffer, and says where they lie.
func PutArray[T Word](w *Writer, a []T) Span {
	width := int(unsafe.Sizeof(a[0]))
	pad := -(len(w.Buf) + 1) & (width - 1)
	w.Buf = AppendWords(append(append(w.Buf, byte(pad)), make([]byte, pad)...), a)
	return Span{len(w.Buf) - len(a)*width, len(w.Buf), width}
}

// Array reads n elements that PutArray wrote, as Words does.
func Array[T Word](r *Reader, n int) []T {
	var zero T
	width := int(unsafe.Sizeof(zero))
	r.Take(int(r.Byte()))
	if !r.Require(n >= 0 && n <= r.Left()/width) || n == 0 {
		return nil
	}
	return Words[T](r.Take(n * width))
}
