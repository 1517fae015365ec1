//go:build !purego

package sieve

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasVectors = cpu.X86.HasAVX2

const vectorBytes = 32

// skip passes over the places from at on that cannot be finds. The text has at least a vector's worth of places.
func (s *Sieve) skip(text string, at int) int {
	places := len(text) - s.probes[1]
	if !hasVectors || at >= places {
		return at
	}
	return skipAVX2(unsafe.StringData(text), at, places, &s.sets, s.probes[0], s.probes[1])
}

//go:noescape
func skipAVX2(text *byte, at, places int, sets *[4]byteSet, second, third int) int
