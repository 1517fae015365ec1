package exec

import (
	"bytes"
	"hash/maphash"
	"math"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// A key's value becomes one word, equal for values that are equal. A number is its own word. Text, and the few
// numbers that have no word of their own, are numbered by a keyPool.
const (
	nullWord    = math.MinInt64
	absentWord  = nullWord + 1 // looked up, and not in the pool
	pooledWords = nullWord + 2 // the first word of a pooled number
	ownWords    = nullWord + 1<<32
)

var poolSeed = maphash.MakeSeed()

// keyPool numbers byte strings from 0.
type keyPool struct {
	text  []byte
	ends  []int
	slots []uint64 // the hash's high half, and the number plus one
}

func (p *keyPool) key(id int) []byte {
	if id == 0 {
		return p.text[:p.ends[0]]
	}
	return p.text[p.ends[id-1]:p.ends[id]]
}

func (p *keyPool) size() int { return cap(p.text) + 8*cap(p.ends) + 8*len(p.slots) }

// find returns a key's number. If it has none, it gets the next if add is set, and else the result is -1.
func (p *keyPool) find(key []byte, add bool) int { return p.findTagged(key, tagOf(key), add) }

func tagOf(key []byte) uint64 { return maphash.Bytes(poolSeed, key) >> 32 }

// warm loads what finding some keys will read. Without branches between the loads, their misses overlap.
func (p *keyPool) warm(tags []uint64, ids []int64) (sum uint64) {
	mask := uint64(len(p.slots) - 1)
	for i, tag := range tags {
		ids[i] = int64(p.slots[tag&mask])
	}
	n := 0
	for i, slot := range ids[:len(tags)] {
		ids[n] = int64(uint32(slot)) - 1
		if uint64(slot)>>32 == tags[i] && slot != 0 {
			n++
		}
	}
	for i, id := range ids[:n] {
		ids[i] = int64(p.ends[id])
	}
	for _, end := range ids[:n] {
		sum += uint64(p.text[max(end, 1)-1])
	}
	return sum
}

func (p *keyPool) findTagged(key []byte, tag uint64, add bool) int {
	if add && 2*len(p.ends) >= len(p.slots) {
		p.grow()
	} else if len(p.slots) == 0 {
		return -1
	}
	mask := uint64(len(p.slots) - 1)
	for at := tag & mask; ; at = (at + 1) & mask {
		switch slot := p.slots[at]; {
		case slot == 0 && !add:
			return -1
		case slot == 0:
			p.text = append(vector.Reserved(p.text, len(p.text)+len(key)), key...)
			p.ends = append(vector.Reserved(p.ends, len(p.ends)+1), len(p.text))
			p.slots[at] = tag<<32 | uint64(len(p.ends))
			return len(p.ends) - 1
		case slot>>32 == tag && bytes.Equal(p.key(int(uint32(slot))-1), key):
			return int(uint32(slot)) - 1
		}
	}
}

func (p *keyPool) grow() {
	old := p.slots
	p.slots = make([]uint64, max(2*len(old), 8))
	mask := uint64(len(p.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			at := slot >> 32 & mask
			for p.slots[at] != 0 {
				at = (at + 1) & mask
			}
			p.slots[at] = slot
		}
	}
}

// wordCoder turns one column's values into words, for one worker.
type wordCoder struct {
	t     types.Type
	pool  *keyPool
	words []int64
	key   []byte

	ends   []int // of several keys in key
	tags   []uint64
	warmed uint64 // keeps the compiler from dropping the loads that warm the cache

	dict   *vector.Dict
	byCode []int32 // the number of each entry of dict plus one; 0 if not yet known, -1 if absent
}

// code returns the words of v's values, only to be read. Unless add is set, it does not change the pool.
func (c *wordCoder) code(v *vector.Vector, add bool) []int64 {
	if v.Form == vector.Ints && !v.HasNulls() && allOwn(v.Ints) {
		return v.Ints
	}
	c.words = vector.Resize(c.words, v.Len())
	switch v.Form {
	case vector.Codes:
		c.codeEntries(v, add)
	case vector.Strs:
		c.codeTexts(v.Strs, add)
	case vector.Ints:
		for i, n := range v.Ints {
			c.words[i] = n
			if n < ownWords {
				c.words[i] = c.pooled(types.IntValue(n), add)
			}
		}
	case vector.Floats:
		for i, x := range v.Floats {
			c.words[i] = int64(types.FloatKey(x) ^ 1<<63)
			if c.words[i] < ownWords {
				c.words[i] = c.pooled(types.FloatValue(x), add)
			}
		}
	case vector.Wides:
		for i, w := range v.Wides {
			n, narrow := w.Int64()
			c.words[i] = n
			if !narrow || n < ownWords {
				c.words[i] = c.pooled(types.WideValue(w), add)
			}
		}
	}
	for i, null := range v.Nulls {
		if null {
			c.words[i] = nullWord
		}
	}
	return c.words
}

func allOwn(values []int64) bool {
	var signs int64
	for _, n := range values {
		signs |= n
	}
	if signs >= 0 {
		return true
	}
	for _, n := range values {
		if n < ownWords {
			return false
		}
	}
	return true
}

func (c *wordCoder) pooled(v types.Value, add bool) int64 {
	c.key = types.AppendKey(c.key[:0], c.t, v)
	return pooledWords + int64(c.pool.find(c.key, add))
}

func (c *wordCoder) text(s string, add bool) int64 {
	c.key = c.t.AppendStringKey(c.key[:0], s)
	if id := c.pool.find(c.key, add); id >= 0 {
		return int64(id)
	}
	return absentWord
}

// warmedKeys is how many keys of a large pool are looked up together.
const warmedKeys = 256

func (c *wordCoder) codeTexts(texts []string, add bool) {
	if len(c.pool.slots) <= cachedSlots {
		for i, s := range texts {
			if i > 0 && s == texts[i-1] {
				c.words[i] = c.words[i-1]
			} else {
				c.words[i] = c.text(s, add)
			}
		}
		return
	}
	for words := c.words; len(texts) > 0; words, texts = words[len(c.tags):], texts[len(c.tags):] {
		c.key = c.key[:0]
		c.ends = append(c.ends[:0], 0)
		c.tags = c.tags[:0]
		for i := 0; i < min(len(texts), warmedKeys) && len(c.key) < 256*warmedKeys; i++ {
			c.key = c.t.AppendStringKey(c.key, texts[i])
			c.tags = append(c.tags, tagOf(c.key[c.ends[i]:]))
			c.ends = append(c.ends, len(c.key))
		}
		c.warmed += c.pool.warm(c.tags, words)
		for i, tag := range c.tags {
			words[i] = int64(c.pool.findTagged(c.key[c.ends[i]:c.ends[i+1]], tag, add))
			if words[i] < 0 {
				words[i] = absentWord
			}
		}
	}
}

func (c *wordCoder) codeEntries(v *vector.Vector, add bool) {
	if v.Dict != c.dict {
		c.dict, c.byCode = v.Dict, vector.Resize(c.byCode, len(v.Dict.Strs))
		clear(c.byCode)
	}
	words, byCode := c.words[:len(v.Codes)], c.byCode
	for i, code := range v.Codes {
		if known := byCode[code]; known > 0 {
			words[i] = int64(known - 1)
		} else if known < 0 && !add {
			words[i] = absentWord
		} else {
			words[i] = c.text(v.Dict.Strs[code], add)
			byCode[code] = int32(max(words[i], -2) + 1)
		}
	}
}
