package types

import (
	"math/bits"
	"unsafe"
)

// TextHasher hashes values of a Bytes type, alike for those that are equal. It belongs to one goroutine.
type TextHasher struct {
	t    Type
	seed uint64

	isRaw  bool
	folder *folder // if set, printable ASCII is hashed where it lies
	folded []byte
}

// NewTextHasher returns a hasher whose hashes depend only on the seed, and on the collation.
func NewTextHasher(t Type, seed uint64) TextHasher {
	c := t.Collation
	h := TextHasher{t: t, seed: seed, isRaw: t.Kind != JSON && (c == nil || c.raw)}
	if t.Kind != JSON && !h.isRaw {
		c.once.Do(c.init)
		if c.folder.usable && c.finer == nil { // else texts that differ in accents or case would all collide
			h.folder = &c.folder
		}
	}
	return h
}

// Hash returns the hash of s.
func (h *TextHasher) Hash(s string) uint64 {
	if h.folder != nil && (s == "" || s[0] < 0x80 && s[len(s)-1] != ' ') {
		if hash, isPrintable := hashWords(s, h.seed, h.folder.cases); isPrintable {
			return hash
		}
	}
	if !h.isRaw {
		h.folded = h.appendFolded(h.folded[:0], s)
		s = unsafe.String(unsafe.SliceData(h.folded), len(h.folded))
	}
	hash, _ := hashWords(s, h.seed, 0)
	return hash
}

func foldedProduct(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// hashWords hashes the bytes of s, 16 at a time, and reports whether they are printable ASCII. cases is as in a folder.
func hashWords(s string, seed, cases uint64) (hash uint64, isPrintable bool) {
	const odd, other = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93
	var a, b, rest uint64
	n := len(s)
	hash, seed = seed+uint64(n)*odd+other, seed^odd
	for i := 0; i+16 < n; i += 16 {
		a, b = wordAt(s, i), wordAt(s, i+8)
		rest |= unprintable(a) | unprintable(b)
		hash = foldedProduct(lowerWord(a, cases)^seed, lowerWord(b, cases)^hash)
	}
	switch {
	case n >= 8:
		a, b = wordAt(s, max(n-16, 0)), wordAt(s, n-8)
	case n >= 4:
		a, b = halfWordAt(s, 0)|halfWordAt(s, n-4)<<32, ' '*ones
	case n > 0:
		a, b = uint64(s[0])|uint64(s[n/2])<<8|uint64(s[n-1])<<16|' '*ones&^0xFFFFFF, ' '*ones
	default:
		return foldedProduct(hash, other), true
	}
	hash = foldedProduct(lowerWord(a, cases)^seed, lowerWord(b, cases)^hash)
	return foldedProduct(hash, other), rest|unprintable(a)|unprintable(b) == 0
}

func halfWordAt(s string, i int) uint64 {
	s = s[i : i+4]
	return uint64(uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24)
}
