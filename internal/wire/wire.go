// Package wire writes and reads the pieces of which all of Firn's files are made: varints, strings, values, and the
// header that names a file's kind and format version.
package wire

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"

	"github.com/firndb/firn/internal/types"
)

// ErrMalformed means that bytes do not have the shape that their reader expects.
var ErrMalformed = errors.New("malformed data")

// Writer appends to a buffer.
type Writer struct{ Buf []byte }

// Byte appends one byte.
func (w *Writer) Byte(b byte) { w.Buf = append(w.Buf, b) }

// Bool appends 1 or 0.
func (w *Writer) Bool(b bool) {
	if b {
		w.Byte(1)
	} else {
		w.Byte(0)
	}
}

// Uint appends a varint.
func (w *Writer) Uint(n uint64) { w.Buf = binary.AppendUvarint(w.Buf, n) }

// Int appends a zigzag varint.
func (w *Writer) Int(n int64) { w.Buf = binary.AppendVarint(w.Buf, n) }

// Len appends a count or a position.
func (w *Writer) Len(n int) { w.Uint(uint64(n)) }

// Fixed32 appends four bytes.
func (w *Writer) Fixed32(n uint32) { w.Buf = binary.LittleEndian.AppendUint32(w.Buf, n) }

// Fixed64 appends eight bytes.
func (w *Writer) Fixed64(n uint64) { w.Buf = binary.LittleEndian.AppendUint64(w.Buf, n) }

// String appends a length and that many bytes.
func (w *Writer) String(s string) {
	w.Len(len(s))
	w.Buf = append(w.Buf, s...)
}

// Bytes is String for a slice.
func (w *Writer) Bytes(b []byte) { w.String(View(b)) }

// The first byte of a value.
const (
	tagNull = iota
	tagInt
	tagWide
	tagFloat
	tagBytes
)

// Value appends a tag and what the tag calls for.
func (w *Writer) Value(v types.Value) {
	switch {
	case v.IsNull():
		w.Byte(tagNull)
	case v.IsWide():
		w.Byte(tagWide)
		for _, word := range v.Wide() {
			w.Fixed64(word)
		}
	case v.Class() == types.Exact:
		w.Buf = binary.AppendVarint(append(w.Buf, tagInt), v.Int())
	case v.Class() == types.Float:
		w.Byte(tagFloat)
		w.Fixed64(math.Float64bits(v.Float()))
	default:
		w.Byte(tagBytes)
		w.String(v.Str())
	}
}

// View returns b as a string without copying it. b must not change while the string is in use.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Reader takes apart what a Writer wrote. After the first fault every method returns zero, so that a caller need
// check Err only once, before it trusts what it read. Strings share the input's memory.
type Reader struct {
	rest string
	err  error
}

// NewReader returns a reader of data.
func NewReader(data string) *Reader { return &Reader{rest: data} }

// Err returns the first fault.
func (r *Reader) Err() error { return r.err }

// Finish returns the first fault, and counts bytes left over as one.
func (r *Reader) Finish() error {
	r.Require(r.rest == "")
	return r.err
}

// Fail records a fault that the caller found.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.rest, r.err = "", err
	}
}

// Require records a fault unless ok. It reports whether all is still well.
func (r *Reader) Require(ok bool) bool {
	if !ok {
		r.Fail(ErrMalformed)
	}
	return r.err == nil
}

// Left returns the number of unread bytes.
func (r *Reader) Left() int { return len(r.rest) }

// Take returns the next n bytes.
func (r *Reader) Take(n int) string {
	if uint(n) > uint(len(r.rest)) {
		r.Fail(ErrMalformed)
		return ""
	}
	s := r.rest[:n]
	r.rest = r.rest[n:]
	return s
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if s := r.Take(1); s != "" {
		return s[0]
	}
	return 0
}

// Bool reads a byte as a truth value.
func (r *Reader) Bool() bool { return r.Byte() != 0 }

// Uint reads a varint.
func (r *Reader) Uint() (n uint64) {
	for i := range min(len(r.rest), binary.MaxVarintLen64) {
		b := r.rest[i]
		n |= uint64(b&0x7F) << (7 * i)
		if b < 0x80 {
			r.rest = r.rest[i+1:]
			return n
		}
	}
	r.Fail(ErrMalformed)
	return 0
}

// Int reads a zigzag varint.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// UpTo reads a number that may not exceed limit.
func (r *Reader) UpTo(limit int) int {
	if n := r.Uint(); r.Require(limit >= 0 && n <= uint64(limit)) {
		return int(n)
	}
	return 0
}

// Count reads the number of items that follow. Each takes a byte at least, which bounds what it is safe to allocate.
func (r *Reader) Count() int { return r.UpTo(len(r.rest)) }

// Fixed32 reads four bytes.
func (r *Reader) Fixed32() uint32 {
	if s := r.Take(4); s != "" {
		return binary.LittleEndian.Uint32([]byte(s))
	}
	return 0
}

// Fixed64 reads eight bytes.
func (r *Reader) Fixed64() uint64 {
	if s := r.Take(8); s != "" {
		return binary.LittleEndian.Uint64([]byte(s))
	}
	return 0
}

// Text reads what Writer.String wrote.
func (r *Reader) Text() string { return r.Take(r.Count()) }

// Bytes is Text with a copy, which is nil if empty.
func (r *Reader) Bytes() []byte { return append([]byte(nil), r.Text()...) }

// Value reads a value.
func (r *Reader) Value() types.Value {
	switch r.Byte() {
	case tagNull:
	case tagInt:
		return types.IntValue(r.Int())
	case tagWide:
		return types.WideValue(types.Wide{r.Fixed64(), r.Fixed64(), r.Fixed64(), r.Fixed64()})
	case tagFloat:
		return types.FloatValue(math.Float64frombits(r.Fixed64()))
	case tagBytes:
		return types.StringValue(r.Text())
	default:
		r.Fail(ErrMalformed)
	}
	return types.Value{}
}
