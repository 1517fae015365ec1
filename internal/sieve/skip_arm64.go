//go:build !purego

package sieve

import "unsafe"

var hasVectors = true

const vectorBytes = 16

// skip passes over the places from at on that cannot be finds, but for the last few.
func (s *Sieve) skip(text string, at int) int {
	if !hasVectors {
		return at
	}
	return skipNEON(unsafe.StringData(text), at, len(text)-s.probes[1], &s.sets, s.probes[0], s.probes[1])
}

//go:noescape
func skipNEON(text *byte, at, places int, sets *[4]byteSet, second, third int) int
