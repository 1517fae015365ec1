package block

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/wire"
)

// Text is compressed with a static symbol table, after FSST (Boncz, Neumann and Leis, 2020): each byte of the output
// names a string of one to eight bytes. Unlike a window of earlier text, the table lets any page be expanded alone.

const (
	// escape is the code before a byte that no symbol starts with. All lower codes can be symbols.
	escape    = 255
	maxSymbol = 8
)

type symbolTable struct {
	words   [256]uint64 // each symbol's bytes, little-endian
	lengths [256]uint8
	count   int
}

func (t *symbolTable) marshal(w *wire.Writer) {
	w.Len(t.count)
	for code := range t.count {
		w.Byte(t.lengths[code])
		w.Fixed64(t.words[code])
		w.Buf = w.Buf[:len(w.Buf)-maxSymbol+int(t.lengths[code])]
	}
}

func parseSymbolTable(r *wire.Reader) *symbolTable {
	t := &symbolTable{count: r.UpTo(escape)}
	for code := range t.count {
		var word [maxSymbol]byte
		t.lengths[code] = uint8(copy(word[:], r.Take(r.UpTo(maxSymbol))))
		t.words[code] = binary.LittleEndian.Uint64(word[:])
	}
	t.lengths[escape] = 1
	return t
}

// expand appends the bytes from..to of the text that some codes stand for. It reports whether the text is that long.
func (t *symbolTable) expand(dst []byte, codes string, from, to int) ([]byte, bool) {
	skipped, i := t.skip(codes, from)
	start, wanted := len(dst), to-skipped
	dst = slices.Grow(dst, wanted+maxSymbol)
	out, n := dst[start:start+wanted+maxSymbol], 0
	for ; n < wanted && i < len(codes); i++ {
		code := codes[i]
		word := t.words[code]
		if code == escape && i+1 < len(codes) {
			i++
			word = uint64(codes[i])
		}
		binary.LittleEndian.PutUint64(out[n:], word)
		n += int(t.lengths[code])
	}
	if from > skipped {
		copy(out, out[from-skipped:wanted])
	}
	return dst[:start+to-from], n >= wanted
}

// skip passes over the codes of nearly the first n bytes. It returns how many bytes and codes those were.
func (t *symbolTable) skip(codes string, n int) (skipped, i int) {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for i < len(codes) && skipped+maxSymbol <= n {
		if i+8 <= len(codes) && skipped+8*maxSymbol <= n {
			w := binary.LittleEndian.Uint64([]byte(codes[i : i+8]))
			if hasEscape := (^w-ones)&w&highBits != 0; !hasEscape {
				l := &t.lengths
				skipped += int(l[byte(w)] + l[byte(w>>8)] + l[byte(w>>16)] + l[byte(w>>24)] +
					l[byte(w>>32)] + l[byte(w>>40)] + l[byte(w>>48)] + l[w>>56])
				i += 8
				continue
			}
		}
		skipped += int(t.lengths[codes[i]])
		if codes[i] == escape {
			i++
		}
		i++
	}
	return skipped, i
}

// A match is a code, with the length of its symbol above it.
type match uint16

const escaped match = 1<<8 | escape

// codeBytes is 1, or 2 for an escape, which keeps the byte after it.
func (m match) codeBytes() int { return 1 + (int(byte(m))+1)>>8 }

// symbolEncoder finds the longest symbol at a position without a search.
type symbolEncoder struct {
	symbolTable
	short [1 << 16]match        // by two bytes: the symbol of both, or else of the first
	bytes [256]match            // by one byte
	long  [longSlots]longSymbol // by a hash of three bytes

	// While the table is trained, a token is a code, or 256 plus an escaped byte.
	singles    [tokens]int32
	pairs      [tokens * tokens]uint16
	seen       []int32 // the pairs that are not 0
	candidates []candidate
}

const (
	longSlots = 4096
	tokens    = 512
)

// longSymbol is a symbol of three bytes or more. In a free slot, no text has the word.
type longSymbol struct {
	word, mask uint64
	match      match
}

func longSlot(word uint64) uint32 { return uint32(word) << 8 * 0x9E3779B1 >> 20 }

var symbolEncoders = sync.Pool{New: func() any { return new(symbolEncoder) }}

// longest returns the symbol for a text that goes on for at least eight bytes.
func (e *symbolEncoder) longest(word uint64) match {
	s, m := &e.long[longSlot(word)], e.short[uint16(word)]
	// A branch here would be mispredicted often, and the compiler makes one of any choice that leads to an address.
	difference := word&s.mask ^ s.word
	differs := match(int64(difference|-difference) >> 63)
	return m&differs | s.match&^differs
}

// compress appends the codes of a text.
func (e *symbolEncoder) compress(dst, text []byte) []byte {
	n := len(dst)
	dst = slices.Grow(dst, 2*len(text))[:n+2*len(text)]
	for len(text) > 0 {
		var m match
		if len(text) >= maxSymbol {
			m = e.longest(binary.LittleEndian.Uint64(text))
		} else {
			m = e.nearEnd(text)
		}
		dst[n], dst[n+1] = byte(m), text[0]
		n += m.codeBytes()
		text = text[m>>8:]
	}
	return dst[:n]
}

// compressTwo is compress for two texts. Each step waits for the one before, so two take little longer than one.
func (e *symbolEncoder) compressTwo(dstA, a, dstB, b []byte) (_, _ []byte) {
	i, j := len(dstA), len(dstB)
	dstA = slices.Grow(dstA, 2*len(a))[:i+2*len(a)]
	dstB = slices.Grow(dstB, 2*len(b))[:j+2*len(b)]
	x, y := 0, 0
	for x+maxSymbol <= len(a) && y+maxSymbol <= len(b) {
		wordA, wordB := binary.LittleEndian.Uint64(a[x:]), binary.LittleEndian.Uint64(b[y:])
		mA, mB := e.longest(wordA), e.longest(wordB)
		binary.LittleEndian.PutUint16(dstA[i:], uint16(byte(mA))|uint16(wordA)<<8)
		binary.LittleEndian.PutUint16(dstB[j:], uint16(byte(mB))|uint16(wordB)<<8)
		i += mA.codeBytes()
		j += mB.codeBytes()
		x += int(mA >> 8)
		y += int(mB >> 8)
	}
	return e.compress(dstA[:i], a[x:]), e.compress(dstB[:j], b[y:])
}

func (e *symbolEncoder) nearEnd(text []byte) match {
	var word [maxSymbol]byte
	copy(word[:], text)
	if m := e.longest(binary.LittleEndian.Uint64(word[:])); int(m>>8) <= len(text) {
		return m
	}
	return e.bytes[text[0]]
}

// candidate is a string that may become a symbol.
type candidate struct {
	word   uint64
	length uint8
	gain   int32
}

// The table is trained on evenly spaced pieces of the text.
const (
	samplePiece  = 256
	samplePieces = 48
	generations  = 5
)

// train makes the table for a text of at least one piece. Each generation compresses the sample, and keeps the symbols
// and the joined pairs of neighbours that covered the most bytes. It returns the sample's size before and after.
func (e *symbolEncoder) train(text []byte) (before, after int) {
	pieces := min(samplePieces, len(text)/samplePiece)
	e.choose(nil)
	for generation := 1; generation <= generations; generation++ {
		used := pieces
		if generation < generations-1 {
			used = (pieces + 1) / 2
		}
		after = 0
		for k := range used {
			after += e.countTokens(text[k*(len(text)/used):][:samplePiece])
		}
		e.choose(e.rank(generation < generations))
	}
	return pieces * (samplePiece - maxSymbol), after
}

// countTokens returns the compressed size of all but the last bytes of a piece.
func (e *symbolEncoder) countTokens(piece []byte) (size int) {
	for previous := -1; len(piece) > maxSymbol; size++ {
		m := e.longest(binary.LittleEndian.Uint64(piece))
		token := int(byte(m))
		if m == escaped {
			size++
			token = 256 + int(piece[0])
		} else if m>>8 > 1 {
			e.singles[256+int(piece[0])]++ // so that a byte stays at hand for where the longer symbol does not fit
		}
		e.singles[token]++
		pair := previous*tokens + token
		if previous >= 0 {
			if e.pairs[pair] == 0 {
				e.seen = append(e.seen, int32(pair))
			}
			e.pairs[pair]++
		}
		previous, piece = token, piece[m>>8:]
	}
	return size
}

func (e *symbolEncoder) symbolOf(token int) candidate {
	if token >= 256 {
		return candidate{word: uint64(token - 256), length: 1}
	}
	return candidate{word: e.words[token], length: e.lengths[token]}
}

// rank empties the counts into candidates, the best first.
func (e *symbolEncoder) rank(joins bool) []candidate {
	// A byte without a symbol takes two, and so is worth more than its length.
	const minCount, byteWeight = 2, 4
	all := e.candidates[:0]
	for token, count := range e.singles {
		if count == 0 {
			continue
		}
		c := e.symbolOf(token)
		c.gain = count * int32(c.length)
		if c.length == 1 {
			c.gain *= byteWeight
		}
		all = append(all, c)
	}
	for _, pair := range e.seen {
		count := int32(e.pairs[pair])
		e.pairs[pair] = 0
		c := e.symbolOf(int(pair / tokens))
		next := e.symbolOf(int(pair % tokens))
		if joins && count >= minCount && c.length < maxSymbol {
			c.word |= next.word << (8 * c.length)
			c.length = min(c.length+next.length, maxSymbol)
			c.gain = count * int32(c.length)
			all = append(all, c)
		}
	}
	clear(e.singles[:])
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Compare(b.gain, a.gain) })
	e.seen, e.candidates = e.seen[:0], all
	return all
}

// choose makes a table of the first candidates that repeat no other, and whose slots are free.
func (e *symbolEncoder) choose(candidates []candidate) {
	e.symbolTable = symbolTable{}
	for i := range e.long {
		e.long[i] = longSymbol{word: 1}
	}
	for i := range e.bytes {
		e.bytes[i] = escaped
	}
	var twoBytes []uint64
	for _, c := range candidates {
		if e.count == escape {
			break
		}
		m := match(c.length)<<8 | match(e.count)
		slot := &e.long[longSlot(c.word)]
		switch {
		case c.length == 1 && e.bytes[c.word] == escaped:
			e.bytes[c.word] = m
		case c.length == 2 && !slices.Contains(twoBytes, c.word):
			twoBytes = append(twoBytes, c.word)
		case c.length > 2 && slot.mask == 0:
			*slot = longSymbol{c.word, 1<<(8*uint(c.length)) - 1, m}
		default:
			continue
		}
		e.words[e.count], e.lengths[e.count] = c.word, c.length
		e.count++
	}
	for second := range 256 {
		copy(e.short[second<<8:], e.bytes[:])
	}
	for code, length := range e.lengths {
		if length == 2 {
			e.short[e.words[code]] = 2<<8 | match(code)
		}
	}
}
