package types

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/firndb/firn/internal/charset"
)

// level turns text into the bytes of a sort key, for one level of a collation.
//
// A weight's key is one even byte if a printable ASCII character has it, or else the odd byte between its
// neighbours' and then the weight. The space takes three bytes' room: under PAD SPACE, where text goes on with
// spaces for ever, they stand for a space before a lower character, the end, and a space before a higher one.
type level struct {
	weights *charset.Table
	anchors []uint16  // the weights of printable ASCII, ascending
	space   int       // the space's position among anchors
	ascii   [256]byte // the key of a printable ASCII character, if that is one byte wherever it stands; else 0
	pages   []atomic.Pointer[keyPage]

	contractions map[string]string // their keys
	starters     map[rune]bool     // their first characters
	longest      int               // their most bytes
}

const pageRunes = 256

// keyPage has the keys of some consecutive characters. It is made when one of them is first met.
type keyPage struct {
	entries [pageRunes]keyEntry
	long    []string
}

// keyEntry has up to seven bytes of a key from its low end, and in its top byte their number and two flags.
type keyEntry uint64

const (
	lengthShift                = 56
	isLong            keyEntry = 1 << 62 // the low bits are the key's place in the page's list instead
	startsContraction keyEntry = 1 << 63
)

func (l *level) init(weights *charset.Table) {
	l.weights = weights
	l.pages = make([]atomic.Pointer[keyPage], (unicode.MaxRune+1)/pageRunes)
	for r := ' '; r <= '~'; r++ {
		if list, _ := weights.Append(nil, r); len(list) > 0 {
			l.anchors = append(l.anchors, list[0])
		}
	}
	slices.Sort(l.anchors)
	l.anchors = slices.Compact(l.anchors)
	if list, _ := weights.Append(nil, ' '); len(list) > 0 {
		l.space, _ = slices.BinarySearch(l.anchors, list[0])
	}
	l.contractions = map[string]string{}
	l.starters = map[rune]bool{}
	for text, list := range weights.Sequences {
		first, _ := utf8.DecodeRuneInString(text)
		l.contractions[text] = string(l.appendWeights(nil, list))
		l.starters[first] = true
		l.longest = max(l.longest, len(text))
	}
	for r := ' '; r <= '~'; r++ {
		if e := l.pageOf(r).entries[r]; e>>lengthShift == 1 {
			l.ascii[r] = byte(e)
		}
	}
}

func (l *level) appendWeights(dst []byte, weights []uint16) []byte {
	for _, w := range weights {
		i, anchored := slices.BinarySearch(l.anchors, w)
		code := byte(2*i + 1)
		if i > l.space || anchored && i == l.space {
			code += 2
		}
		if anchored {
			dst = append(dst, code+1)
		} else {
			dst = append(dst, code, byte(w>>8), byte(w))
		}
	}
	return dst
}

func (l *level) pageOf(r rune) *keyPage {
	if page := l.pages[r/pageRunes].Load(); page != nil {
		return page
	}
	return l.makePage(r / pageRunes)
}

func (l *level) makePage(number rune) *keyPage {
	page := new(keyPage)
	var list []uint16
	var key []byte
	for i := range page.entries {
		r := number*pageRunes + rune(i)
		var known bool
		list, known = l.weights.Append(list[:0], r)
		if !known { // it is not in the character set
			list = append(list, 0xFFFF, 0xFF00|uint16(r>>14), 0x8000|uint16(r&0x3FFF))
		}
		key = l.appendWeights(key[:0], list)
		var e keyEntry
		if len(key) < 8 {
			var word [8]byte
			copy(word[:], key)
			e = keyEntry(binary.LittleEndian.Uint64(word[:])) | keyEntry(len(key))<<lengthShift
		} else {
			e = isLong | keyEntry(len(page.long))
			page.long = append(page.long, string(key))
		}
		if l.starters[r] {
			e |= startsContraction
		}
		page.entries[i] = e
	}
	l.pages[number].Store(page)
	return page
}

// append appends the key of s, without an end.
func (l *level) append(dst []byte, s string) []byte {
	start := len(dst)
	dst = slices.Grow(dst, len(s)+1)
	key, i := dst[start:start+len(s)], 0
	for ; i < len(s) && l.ascii[s[i]] != 0; i++ {
		key[i] = l.ascii[s[i]]
	}
	dst = dst[:start+i]
	for i < len(s) {
		if code := l.ascii[s[i]]; code != 0 {
			dst = append(dst, code)
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		page := l.pageOf(r)
		e := page.entries[r%pageRunes]
		if e&startsContraction != 0 {
			if contracted, n := l.contraction(s[i:], size); n > 0 {
				dst = append(dst, contracted...)
				i += n
				continue
			}
		}
		if e&isLong != 0 {
			dst = append(dst, page.long[uint8(e)]...)
		} else {
			end := len(dst) + int(e>>lengthShift&7)
			dst = binary.LittleEndian.AppendUint64(dst, uint64(e))[:end]
		}
		i += size
	}
	return dst
}

// first returns the entry and the size of the character with which s begins.
func (l *level) first(s string) (keyEntry, int) {
	r, size := utf8.DecodeRuneInString(s)
	return l.pageOf(r).entries[uint8(r)], size
}

// compare orders two texts character by character, for as long as their keys keep step.
func (l *level) compare(a, b string, padded bool) (order int, known bool) {
	const irregular = isLong | startsContraction
	for a != "" && b != "" {
		if x, y := l.ascii[a[0]], l.ascii[b[0]]; x != 0 && y != 0 && x != y {
			return cmp.Compare(x, y), true
		}
		x, xSize := l.first(a)
		y, ySize := l.first(b)
		if (x|y)&irregular != 0 {
			return 0, false
		}
		if x != y {
			at := bits.TrailingZeros64(uint64(x^y)) &^ 7
			return cmp.Compare(byte(x>>at), byte(y>>at)), at < 8*int(min(x, y)>>lengthShift)
		}
		a, b = a[xSize:], b[ySize:]
	}
	order = 1
	if a == "" {
		a, order = b, -1
	}
	if a == "" {
		return 0, true
	}
	e, _ := l.first(a)
	if padded {
		order *= cmp.Compare(byte(e), l.ascii[' '])
	}
	return order, order != 0 && e&irregular == 0 && e != 0
}

// contraction returns the key and the size of the longest contraction with which s begins.
func (l *level) contraction(s string, firstSize int) (key string, size int) {
	for size = min(len(s), l.longest); size > firstSize; size-- {
		if key, found := l.contractions[s[:size]]; found {
			return key, size
		}
	}
	return "", 0
}

// same reports whether two characters have the same weights when they stand alone.
func (l *level) same(a, b rune) bool {
	p, q := l.pageOf(a), l.pageOf(b)
	x := p.entries[a%pageRunes] &^ startsContraction
	y := q.entries[b%pageRunes] &^ startsContraction
	if x&y&isLong != 0 {
		return p.long[uint8(x)] == q.long[uint8(y)]
	}
	return x == y
}

// pad ends the key that begins at start, for PAD SPACE.
func (l *level) pad(key []byte, start int) []byte {
	high := l.ascii[' ']
	run := -1 // where the current run of spaces began
	for i := start; i < len(key); i++ {
		code := key[i]
		if code == high {
			if run < 0 {
				run = i
			}
			continue
		}
		for ; run >= 0 && run < i && code < high; run++ {
			key[run] = high - 2
		}
		run = -1
		i += 2 * int(code&1)
	}
	if run >= 0 {
		key = key[:run]
	}
	return append(key, high-1)
}
