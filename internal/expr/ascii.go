package expr

import "encoding/binary"

// AppendRecased appends s with the 26 letters from first in their other case. It reports whether s is ASCII; if not,
// the result is of no use.
func AppendRecased(dst []byte, s string, first byte) ([]byte, bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	end := len(dst) + len(s)
	all := append(append(dst, s...), make([]byte, 7)...)
	var seen uint64
	for text := all[len(dst):]; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		letters := (word + ones*uint64(0x80-first)) &^ (word + ones*uint64(0x80-26-first)) & tops
		binary.LittleEndian.PutUint64(text, word^letters>>2)
		seen |= word
	}
	return all[:end], seen&tops == 0
}

// classify reports whether s has a byte above 127, and whether it has a capital letter. It reads eight at a time.
func classify(s string) (wide, capitals bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	var all, upper uint64
	for ; len(s) >= 8; s = s[8:] {
		x := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		all |= x
		upper |= (x + (0x80-'A')*ones) &^ (x + (0x7F-'Z')*ones)
	}
	for i := range len(s) {
		x := uint64(s[i])
		all |= x
		upper |= (x + 0x80 - 'A') &^ (x + 0x7F - 'Z')
	}
	return all&tops != 0, upper&tops != 0
}
