package types

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"
)

// Compare orders two values of t as ORDER BY does: NULL first, text by its collation, ENUM by position.
func Compare(t Type, a, b Value) int {
	switch {
	case a.tag == tagInt && b.tag == tagInt:
		return cmp.Compare(a.n, b.n)
	case a.tag == tagNull || b.tag == tagNull:
		return order(b.tag == tagNull, a.tag == tagNull)
	case a.tag == tagFloat:
		return cmp.Compare(a.Float(), b.Float())
	case a.tag == tagBytes && a.n != b.n: // see AboveAllStrings
		return cmp.Compare(a.n, b.n)
	case a.tag == tagBytes:
		return t.CompareStrings(a.s, b.s)
	}
	return a.Wide().Cmp(b.Wide())
}

// CompareStrings orders two values of a Bytes type.
func (t Type) CompareStrings(a, b string) int {
	switch {
	case t.Kind == JSON:
		return compareJSON(a, b)
	case t.Collation == nil:
		return strings.Compare(a, b)
	}
	return t.Collation.Compare(a, b)
}

// The first byte of a key.
const (
	keyNull = iota
	keyWideNegative
	keyValue
	keyWidePositive
)

// AppendKey appends bytes that sort as Compare sorts v. No key is the start of another, so keys can be joined into
// a composite key, and inverted for a descending one. Types that are Alike give the same keys.
func AppendKey(dst []byte, t Type, v Value) []byte {
	switch v.tag {
	case tagInt:
		return AppendIntKey(dst, v.n)
	case tagFloat:
		return binary.BigEndian.AppendUint64(append(dst, keyValue), FloatKey(v.Float()))
	case tagBytes:
		return t.AppendStringKey(dst, v.s)
	case tagWide:
		w := v.Wide()
		if w.Negative() {
			dst = append(dst, keyWideNegative)
		} else {
			dst = append(dst, keyWidePositive)
		}
		for i := 3; i >= 0; i-- {
			dst = binary.BigEndian.AppendUint64(dst, w[i])
		}
		return dst
	}
	return append(dst, keyNull)
}

// AppendIntKey is AppendKey for a narrow Exact value.
func AppendIntKey(dst []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, keyValue), uint64(n)^1<<63)
}

// AppendStringKey is AppendKey for a value of a Bytes type.
func (t Type) AppendStringKey(dst []byte, s string) []byte {
	dst = append(dst, keyValue)
	switch {
	case t.Kind == JSON:
		return appendJSONKey(dst, s)
	case t.Collation == nil:
		return appendRawKey(dst, s)
	}
	return t.Collation.AppendKey(dst, s)
}

// FloatKey returns a number that sorts as f does. The two zeros have one key.
func FloatKey(f float64) uint64 {
	if f == 0 {
		return 1 << 63
	}
	b := math.Float64bits(f)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// appendRawKey escapes each zero byte as 00 FF, and ends with 00 01.
func appendRawKey(dst []byte, s string) []byte {
	for {
		i := strings.IndexByte(s, 0)
		if i < 0 {
			return append(append(dst, s...), 0, 1)
		}
		dst = append(append(dst, s[:i]...), 0, 0xFF)
		s = s[i+1:]
	}
}
