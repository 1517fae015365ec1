package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
)

// randomFor returns the numbers that belong to row or call n, for one purpose.
func randomFor(purpose uint64, n int) *rand.Rand { return rand.New(rand.NewPCG(purpose, uint64(n))) }

// The purposes of random numbers.
const (
	forWords = iota
	forKey
	forText
	forCall
	forRow
)

// uuid returns the key of row n.
func uuid(n int) string {
	r := randomFor(forKey, n)
	a, b := r.Uint64(), r.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>48, b&(1<<48-1))
}

// words has each word of a made-up language as often as a text would, by Zipf's law.
var words = sync.OnceValue(func() []string {
	r := randomFor(forWords, 0)
	vocabulary := make([]string, 30_000)
	for i := range vocabulary {
		var word []byte
		for range 2 + r.IntN(3) {
			word = append(word, "bcdfghklmnprstvz"[r.IntN(16)], "aeiou"[r.IntN(5)])
		}
		vocabulary[i] = string(word)
	}
	zipf := rand.NewZipf(r, 1.05, 3, uint64(len(vocabulary)-1))
	drawn := make([]string, 1<<17)
	for i := range drawn {
		drawn[i] = vocabulary[zipf.Uint64()]
	}
	return drawn
})

// prose returns text number n, which has size bytes.
func prose(n, size int) string {
	r, drawn := randomFor(forText, n), words()
	var text strings.Builder
	text.Grow(size + 16)
	for text.Len() < size {
		text.WriteString(drawn[r.IntN(len(drawn))])
		text.WriteByte(' ')
	}
	return text.String()[:size-1] + "."
}
