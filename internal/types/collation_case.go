package types

import (
	"encoding/binary"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// recaser changes the case of text, by tables that are made as their characters are first met.
type recaser struct {
	mapping func() func(rune) rune
	pages   func() []atomic.Pointer[casePage]
}

// casePage has, for some consecutive characters, the bytes of the other case, and in the top byte their number.
type casePage [pageRunes]uint64

func newRecaser(mapping func() func(rune) rune) recaser {
	return recaser{sync.OnceValue(mapping), sync.OnceValue(func() []atomic.Pointer[casePage] {
		return make([]atomic.Pointer[casePage], (unicode.MaxRune+1)/pageRunes)
	})}
}

func (c *recaser) makePage(number rune) *casePage {
	page, mapping := new(casePage), c.mapping()
	for i := range page {
		var word [8]byte
		word[7] = byte(utf8.EncodeRune(word[:], mapping(number*pageRunes+rune(i))))
		page[i] = binary.LittleEndian.Uint64(word[:])
	}
	c.pages()[number].Store(page)
	return page
}

func (c *recaser) append(dst []byte, s string) []byte {
	pages := c.pages()
	for i := 0; i < len(s); {
		r, size := rune(s[i]), 1
		if s[i]-0xC2 < 0xE0-0xC2 && i+1 < len(s) && s[i+1]&0xC0 == 0x80 {
			r, size = r&0x1F<<6|rune(s[i+1]&0x3F), 2
		} else if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(s[i:])
		}
		page := pages[uint32(r)/pageRunes].Load()
		if page == nil {
			page = c.makePage(r / pageRunes)
		}
		e := page[uint8(r)]
		dst = binary.LittleEndian.AppendUint64(dst, e)[:len(dst)+int(e>>lengthShift)]
		i += size
	}
	return dst
}

// AppendUpper appends s in capitals.
func (c *Collation) AppendUpper(dst []byte, s string) []byte { return c.upper.append(dst, s) }

// AppendLower appends s in small letters.
func (c *Collation) AppendLower(dst []byte, s string) []byte { return c.lower.append(dst, s) }

// Upper returns s in capitals.
func (c *Collation) Upper(s string) string {
	return string(c.AppendUpper(make([]byte, 0, len(s)+8), s))
}

// Lower returns s in small letters.
func (c *Collation) Lower(s string) string {
	return string(c.AppendLower(make([]byte, 0, len(s)+8), s))
}
