package partitions

import (
	"github.com/cespare/xxhash/v2"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// bloom is a split-block Bloom filter: a value sets one bit in each word of one bucket, so a probe reads one cache line.
type bloom []uint32

const (
	bloomWords = 8
	// bloomBits for each value let about one absent value in 750 through.
	bloomBits = 16
)

func (b bloom) bucket(hash uint64) *[bloomWords]uint32 {
	return (*[bloomWords]uint32)(b[(hash>>32)*uint64(len(b)/bloomWords)>>32*bloomWords:])
}

func (b bloom) add(hash uint64) {
	bucket, choice := b.bucket(hash), encoding.Mix(hash)
	for i := range bucket {
		bucket[i] |= 1 << (choice & 31)
		choice >>= 5
	}
}

func (b bloom) mayHave(hash uint64) bool {
	choice := encoding.Mix(hash)
	for _, word := range b.bucket(hash) {
		if word>>(choice&31)&1 == 0 {
			return false
		}
		choice >>= 5
	}
	return true
}

// hasher gives values that are equal under a type the same hash.
type hasher struct {
	typ types.Type
	key []byte
}

func (h *hasher) hash(v types.Value) uint64 {
	if v.Class() == types.Exact && !v.IsWide() {
		return encoding.Mix(uint64(v.Int()))
	}
	h.key = types.AppendKey(h.key[:0], h.typ, v)
	return xxhash.Sum64(h.key)
}

// buildBloom returns the filter of v, whose encoded form is c, sized for about that many distinct values.
func buildBloom(t types.Type, c encoding.Column, v *vector.Vector, distinct int) bloom {
	var first vector.Vector
	if c.Decode(&first, 0, 1, nil); first.Form == vector.Codes {
		v, distinct = &vector.Vector{Form: vector.Strs, Strs: first.Dict.Strs}, len(first.Dict.Strs)
	}
	b, h := make(bloom, (distinct*bloomBits/(32*bloomWords)+1)*bloomWords), hasher{typ: t}
	if v.Form == vector.Ints {
		for _, n := range v.Ints {
			b.add(h.hash(types.IntValue(n)))
		}
		return b
	}
	for i := range v.Len() {
		if !v.IsNull(i) {
			b.add(h.hash(v.Value(i)))
		}
	}
	return b
}
