package learned

import (
	"math/bits"
	"slices"
)

// filter is a Bloom filter in which a hash sets up to four bits of one word. Its length is a power of two, so it can
// be filled without knowing the number of its values, and then folded in half for as long as it is sparse.
type filter []uint64

// reset makes f an empty filter of at least so many bits.
func (f *filter) reset(size int) {
	const maxWords = 1 << 24
	words := min(1<<bits.Len(uint(max(size-1, 0)/64)), maxWords)
	*f = slices.Grow((*f)[:0], words)[:words]
	clear(*f)
}

// bitPairs has the words with one bit set in each half.
var bitPairs = func() (pairs [1024]uint64) {
	for i := range pairs {
		pairs[i] = 1<<(i%32) | 1<<(32+i/32)
	}
	return pairs
}()

func (f filter) locate(hash uint64) (word *uint64, pattern uint64) {
	return &f[hash>>40&uint64(len(f)-1)], bitPairs[hash>>30%1024] | bitPairs[hash>>20%1024]
}

func (f filter) add(hash uint64) {
	word, pattern := f.locate(hash)
	*word |= pattern
}

func (f filter) mayHave(hash uint64) bool {
	word, pattern := f.locate(hash)
	return *word&pattern == pattern
}

// shrunk returns the smallest copy of f in which at most a share of the bits are set, or else of the whole.
// It overwrites f.
func (f filter) shrunk(share float64) filter {
	for len(f) > 1 {
		low, high := f[:len(f)/2], f[len(f)/2:]
		set := 0
		for i, word := range low {
			set += bits.OnesCount64(word | high[i])
		}
		if float64(set) > share*64*float64(len(low)) {
			break
		}
		for i, word := range high {
			low[i] |= word
		}
		f = low
	}
	return slices.Clone(f)
}
