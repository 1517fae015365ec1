package types

import (
	"encoding/binary"
	"math/bits"
	"sync"
	"unicode/utf8"
)

// folder makes what a hash of a text needs, far sooner than its sort key. A weight that a printable ASCII character has
// becomes that character, in lower case if both cases have it, and any other weight its two bytes.
type folder struct {
	usable bool   // printable ASCII folds to itself, but for case, and there are no contractions
	cases  uint64 // tops if capitals become small letters, else 0
	ascii  [256]byte

	once  sync.Once
	short *[shortRunes]keyEntry
	pairs *[shortRunes]uint16 // of those that have two bytes and fold to two; else 0
}

const (
	shortRunes = 0x800 // those of one or two bytes

	ones = 0x0101010101010101
	tops = 0x8080808080808080
)

func (f *folder) init(l *level) {
	for b := byte(' '); b <= '~'; b++ {
		f.ascii[l.ascii[b]] = b
	}
	if l.ascii['A'] == l.ascii['a'] {
		f.cases = tops
	}
	f.usable = l.longest == 0
	for b := byte(' '); b <= '~'; b++ {
		f.usable = f.usable && l.ascii[b] != 0 && f.ascii[l.ascii[b]] == byte(f.lower(uint64(b)))
	}
}

// lower folds eight ASCII characters.
func (f *folder) lower(word uint64) uint64 { return lowerWord(word, f.cases) }

func lowerWord(word, cases uint64) uint64 {
	return word | (word+(0x80-'A')*ones)&^(word+(0x7F-'Z')*ones)&cases>>2
}

// appendRune appends the folding of any character.
func (f *folder) appendRune(dst []byte, l *level, r rune) []byte {
	page := l.pageOf(r)
	var short [8]byte
	e := page.entries[r%pageRunes]
	binary.LittleEndian.PutUint64(short[:], uint64(e))
	key := short[:e>>lengthShift&7]
	if e&isLong != 0 {
		key = []byte(page.long[uint8(e)])
	}
	for len(key) > 0 {
		if key[0]&1 == 0 {
			dst, key = append(dst, f.ascii[key[0]]), key[1:]
		} else {
			dst, key = append(dst, key[1], key[2]), key[3:]
		}
	}
	return dst
}

func (f *folder) tabulate(l *level) {
	f.short, f.pairs = new([shortRunes]keyEntry), new([shortRunes]uint16)
	for r := range rune(shortRunes) {
		var word [8]byte
		f.short[r] = isLong
		if folded := f.appendRune(word[:0], l, r); len(folded) < 8 {
			f.short[r] = keyEntry(binary.LittleEndian.Uint64(word[:])) | keyEntry(len(folded))<<lengthShift
		}
		if r >= utf8.RuneSelf && f.short[r]>>lengthShift == 2 {
			f.pairs[r] = uint16(f.short[r])
		}
	}
}

func wordAt(s string, i int) uint64 {
	s = s[i : i+8]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// unprintable has the top bit set in the first byte that is no printable ASCII, and in none before it.
func unprintable(word uint64) uint64 { return (word | (word + ones) | ^(word + 0x60*ones)) & tops }

// appendPrintable folds the printable ASCII from i on, and returns where that ends.
func (f *folder) appendPrintable(dst []byte, s string, i int) ([]byte, int) {
	for ; i+8 <= len(s); i += 8 {
		word := wordAt(s, i)
		dst = binary.LittleEndian.AppendUint64(dst, f.lower(word))
		if other := unprintable(word); other != 0 {
			n := bits.TrailingZeros64(other) / 8
			return dst[:len(dst)-8+n], i + n
		}
	}
	if rest := len(s) - i; len(s) >= 8 && rest > 0 {
		if word := wordAt(s, len(s)-8); unprintable(word) == 0 {
			return binary.LittleEndian.AppendUint64(dst, f.lower(word)>>(64-8*rest))[:len(dst)+rest], len(s)
		}
	}
	for ; i < len(s) && s[i]-' ' <= '~'-' '; i++ {
		dst = append(dst, byte(f.lower(uint64(s[i]))))
	}
	return dst, i
}

// appendPairs folds up to four characters of two bytes from i on, that fold to two bytes each, and returns their end.
func (f *folder) appendPairs(dst []byte, s string, i int) ([]byte, int) {
	const lanes = 0x0001000100010001
	word := wordAt(s, i)
	runes := word&(0x1F*lanes)<<6 | word>>8&(0x3F*lanes)
	pairs := f.pairs
	folded := uint64(pairs[runes%shortRunes]) | uint64(pairs[runes>>16%shortRunes])<<16 |
		uint64(pairs[runes>>32%shortRunes])<<32 | uint64(pairs[runes>>48%shortRunes])<<48
	others := word&(0xC0E0*lanes) ^ 0x80C0*lanes | (folded-lanes)&^folded&(0x8000*lanes)
	n := bits.TrailingZeros64(others) / 16 * 2
	return binary.LittleEndian.AppendUint64(dst, folded)[:len(dst)+n], i + n
}

func (f *folder) append(dst []byte, l *level, s string) []byte {
	dst, i := f.appendPrintable(dst, s, 0)
	if i == len(s) {
		return dst
	}
	f.once.Do(func() { f.tabulate(l) })
	for short := f.short; i < len(s); {
		before := i
		if s[i]&0xE0 == 0xC0 && i+8 <= len(s) { // four letters of Greek, Cyrillic, Arabic or the like
			dst, i = f.appendPairs(dst, s, i)
		} else if i+1 < len(s) && s[i]|s[i+1] < utf8.RuneSelf {
			dst, i = f.appendPrintable(dst, s, i)
		}
		if i > before {
			continue
		}
		e, size := isLong, 1
		if b := s[i]; b < utf8.RuneSelf {
			e = short[b]
		} else if b-0xC2 < 0xE0-0xC2 && i+1 < len(s) && s[i+1]&0xC0 == 0x80 {
			e, size = short[uint(b&0x1F)<<6|uint(s[i+1]&0x3F)], 2
		}
		if e&isLong == 0 {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(e))[:len(dst)+int(e>>lengthShift)]
		} else {
			var r rune
			r, size = utf8.DecodeRuneInString(s[i:])
			dst = f.appendRune(dst, l, r)
		}
		i += size
	}
	return dst
}

// appendFolded appends bytes that are the same for texts that are equal, and seldom for others.
func (h *TextHasher) appendFolded(dst []byte, s string) []byte {
	c := h.t.Collation
	if h.folder == nil {
		return h.t.AppendStringKey(dst, s)
	}
	start := len(dst)
	dst = c.folder.append(dst, &c.primary, s)
	for c.Padded && len(dst) > start && dst[len(dst)-1] == ' ' {
		dst = dst[:len(dst)-1]
	}
	return dst
}
