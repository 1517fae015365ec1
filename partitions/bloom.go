package partitions

import (
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// bloom is a split-block Bloom filter: a value sets two bits in each word of one bucket, so a probe reads one cache
// line.
type bloom []uint64

const (
	bloomWords = 4
	// bloomBits for each value let about one absent value in 750 through.
	bloomBits = 16
)

func newBloom(values int) bloom { return make(bloom, (values*bloomBits/(64*bloomWords)+1)*bloomWords) }

// bitPairs has the words with one bit set in each half.
var bitPairs = func() (pairs [1024]uint64) {
	for i := range pairs {
		pairs[i] = 1<<(i%32) | 1<<(32+i/32)
	}
	return pairs
}()

// locate returns the bucket of a hash, and the bits that it has in each word.
func (b bloom) locate(hash uint64) (bucket *[bloomWords]uint64, w0, w1, w2, w3 uint64) {
	bucket = (*[bloomWords]uint64)(b[(hash>>32)*uint64(len(b)/bloomWords)>>32*bloomWords:])
	return bucket, bitPairs[hash%1024], bitPairs[hash>>10%1024], bitPairs[hash>>20%1024], bitPairs[hash>>30%1024]
}

func (b bloom) add(hash uint64) {
	bucket, w0, w1, w2, w3 := b.locate(hash)
	bucket[0] |= w0
	bucket[1] |= w1
	bucket[2] |= w2
	bucket[3] |= w3
}

func (b bloom) mayHave(hash uint64) bool {
	bucket, w0, w1, w2, w3 := b.locate(hash)
	return w0&^bucket[0]|w1&^bucket[1]|w2&^bucket[2]|w3&^bucket[3] == 0
}

// buildBloom returns the filter of v, whose encoded form is c, sized for about that many distinct values.
func buildBloom(t types.Type, c encoding.Column, v *vector.Vector, distinct int) bloom {
	var first vector.Vector
	c.Decode(&first, 0, 1, nil)
	if first.Form == vector.Codes {
		v = &vector.Vector{Form: vector.Strs, Strs: first.Dict.Strs}
		distinct = len(first.Dict.Strs)
	}
	b := newBloom(distinct)
	h := encoding.Hasher{Type: t}
	if v.Form == vector.Ints {
		for _, n := range v.Ints {
			b.add(encoding.Mix(uint64(n)))
		}
		return b
	}
	for i := range v.Len() {
		if !v.IsNull(i) {
			b.add(h.Hash(v.Value(i)))
		}
	}
	return b
}
