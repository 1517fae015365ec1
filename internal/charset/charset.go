package charset

import (
	"encoding/binary"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Set is a character set. Firn holds text as UTF-8 in all of them, and encodes it only where its bytes are asked for.
type Set struct {
	Name    string
	unit    int  // the bytes of a code unit if it spells Unicode, and else 0
	highest rune // of one that spells Unicode
	order   binary.ByteOrder

	codes, characters func() *Table
}

var unicodeSets = map[string]Set{
	"binary":  {unit: 1, highest: unicode.MaxRune},
	"utf8mb4": {unit: 1, highest: unicode.MaxRune},
	"utf8mb3": {unit: 1, highest: 0xFFFF},
	"ucs2":    {unit: 2, highest: 0xFFFF, order: binary.BigEndian},
	"utf16":   {unit: 2, highest: unicode.MaxRune, order: binary.BigEndian},
	"utf16le": {unit: 2, highest: unicode.MaxRune, order: binary.LittleEndian},
	"utf32":   {unit: 4, highest: unicode.MaxRune, order: binary.BigEndian},
}

// Named returns the character set of a name.
func Named(name string) *Set {
	s := unicodeSets[name]
	s.Name = name
	s.codes = sync.OnceValue(func() *Table { return lookup(name + ".codes") })
	s.characters = sync.OnceValue(func() *Table { return lookup(name + ".characters") })
	return &s
}

// IsUnicode reports whether s spells Unicode, or its first plane.
func (s *Set) IsUnicode() bool { return s.unit > 0 }

// IsUTF8 reports whether text has the same bytes in s as in Firn.
func (s *Set) IsUTF8() bool { return s.unit == 1 }

// Unit returns the least bytes that a character takes.
func (s *Set) Unit() int { return max(s.unit, 1) }

// Has reports whether s can spell r.
func (s *Set) Has(r rune) bool {
	if s.IsUnicode() {
		return r <= s.highest
	}
	var code [1]uint16
	_, found := s.codes().Append(code[:0], r)
	return found
}

// Fit returns text with a question mark for each character that s lacks, and whether there was none.
func (s *Set) Fit(text string) (fitted string, whole bool) {
	if s.highest == unicode.MaxRune {
		return text, true
	}
	whole = true
	return strings.Map(func(r rune) rune {
		if !s.Has(r) {
			r, whole = '?', false
		}
		return r
	}, text), whole
}

// Encode returns the bytes that text has in s.
func (s *Set) Encode(text string) string {
	if s.IsUTF8() {
		return text
	}
	out := make([]byte, 0, len(text)*s.Unit())
	var units [2]uint16
	for _, r := range text {
		if !s.Has(r) {
			r = '?'
		}
		switch s.unit {
		case 4:
			out = binary.BigEndian.AppendUint32(out, uint32(r))
		case 2:
			for _, unit := range utf16.AppendRune(units[:0], r) {
				out = append(out, 0, 0)
				s.order.PutUint16(out[len(out)-2:], unit)
			}
		default:
			code, _ := s.codes().Append(units[:0], r)
			if code[0] > 0xFF {
				out = append(out, byte(code[0]>>8))
			}
			out = append(out, byte(code[0]))
		}
	}
	return string(out)
}

// Decode returns the text that some bytes spell in s. If they are malformed, it is the text before the fault.
func (s *Set) Decode(data string) (text string, wellFormed bool) {
	if s.IsUTF8() && s.highest == unicode.MaxRune && utf8.ValidString(data) {
		return data, true
	}
	out := make([]byte, 0, len(data))
	for data != "" {
		r, size := s.decodeRune(data)
		if size == 0 || s.IsUnicode() && (r > s.highest || !utf8.ValidRune(r)) {
			return string(out), false
		}
		out = utf8.AppendRune(out, r)
		data = data[size:]
	}
	return string(out), true
}

// decodeRune returns the first character of data and its size, which is 0 if there is none.
func (s *Set) decodeRune(data string) (r rune, size int) {
	switch {
	case len(data) < s.unit:
		return 0, 0
	case s.unit == 4:
		return rune(s.order.Uint32([]byte(data[:4]))), 4
	case s.unit == 2:
		r = rune(s.order.Uint16([]byte(data[:2])))
		if utf16.IsSurrogate(r) && len(data) >= 4 {
			if pair := utf16.DecodeRune(r, rune(s.order.Uint16([]byte(data[2:4])))); pair != unicode.ReplacementChar {
				return pair, 4
			}
		}
		return r, 2
	case s.unit == 1:
		r, size = utf8.DecodeRuneInString(data)
		if r == utf8.RuneError && size == 1 {
			return 0, 0
		}
		return r, size
	}
	var room [1]uint16
	code := rune(0)
	for i := range min(len(data), 2) {
		code = code<<8 | rune(data[i])
		if character, found := s.characters().Append(room[:0], code); found {
			return rune(character[0]), i + 1
		}
	}
	return 0, 0
}
