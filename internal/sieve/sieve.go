// Package sieve finds the places in UTF-8 text where a word may stand, in any of its spellings, without decoding the
// text. It never misses one, and its caller checks those that it finds.
package sieve

import (
	"slices"
	"unicode/utf8"
)

// MaxLetters is how many of a word's letters a Sieve looks at.
const MaxLetters = 12

// Sieve tests the last byte of each letter, where that lies if every letter has one of its shortest spellings. Any
// byte that begins a longer spelling is a find too. It is safe for concurrent use.
type Sieve struct {
	roles   [256]uint16 // of a byte: bit i if it may end letter i, and beginsLonger
	offsets []int       // of each letter's last byte, from the first letter's

	// For the vector kernels, the same of three letters and of beginsLonger:
	sets   [4]byteSet
	probes [2]int // the offsets of the second and third
}

const beginsLonger = 1 << 15

// byteSet has byte b if low[b&15] & high[b>>4] is not 0, which a vector shuffle can look up. That is exact for bytes
// that all lie in one half.
type byteSet struct{ low, high [16]uint8 }

// New takes the spellings of each letter of a word. It returns nil if it could not serve.
func New(letters [][]rune) *Sieve {
	if len(letters) == 0 {
		return nil
	}
	s, offset := &Sieve{}, 0
	for i, spellings := range letters[:min(len(letters), MaxLetters)] {
		if len(spellings) == 0 || slices.Contains(spellings, utf8.RuneError) { // any invalid byte reads as that
			return nil
		}
		shortest := len(string(slices.Min(spellings)))
		for _, r := range spellings {
			if text := string(r); len(text) == shortest {
				s.roles[text[shortest-1]] |= 1 << i
			} else {
				s.roles[text[0]] |= beginsLonger
			}
		}
		if i > 0 {
			offset += shortest
		}
		s.offsets = append(s.offsets, offset)
	}
	last := len(s.offsets) - 1
	s.probes = [2]int{s.offsets[last/2], s.offsets[last]}
	for k, role := range [...]uint16{1, 1 << (last / 2), 1 << last, beginsLonger} {
		for b, roles := range s.roles {
			if roles&role != 0 {
				s.sets[k].low[b&15] |= 1 << (b >> 4 & 7)
				s.sets[k].high[b>>4] = 1 << (b >> 4 & 7)
			}
		}
	}
	return s
}

// Find returns a place from at on, or the text's length. If the word stands there or later, the place lies before its
// end.
func (s *Sieve) Find(text string, at int) int {
	for ; at < len(text); at++ {
		if len(text)-s.probes[1] >= vectorBytes {
			at = s.skip(text, at)
		}
		for at < len(text) && s.roles[text[at]]&(1|beginsLonger) == 0 {
			at++
		}
		if at < len(text) && s.isFind(text[at:]) {
			return at
		}
	}
	return len(text)
}

func (s *Sieve) isFind(text string) bool {
	if s.roles[text[0]]&beginsLonger != 0 {
		return true
	}
	for i, offset := range s.offsets {
		if offset >= len(text) || s.roles[text[offset]]>>i&1 == 0 {
			return false
		}
	}
	return true
}
