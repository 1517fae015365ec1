package exec

import (
	"hash/maphash"
	"math"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/simd"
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

// keyPool numbers the different texts of a type from 0. It keeps the first spelling of each, and makes no sort key.
type keyPool struct {
	t     types.Type // without a collation, texts are equal if their bytes are
	texts []string
	slots []uint64 // the tag, and the number plus one
	arena []byte   // for the keys of numbers
	bytes int      // of those
}

func newKeyPool(t types.Type) keyPool {
	if t.Class() != types.Bytes {
		return keyPool{}
	}
	return keyPool{t: t}
}

func (p *keyPool) size() int { return p.bytes + 16*cap(p.texts) + 8*len(p.slots) }

// findKey is find for the key of a number, which it copies if it adds it.
func (p *keyPool) findKey(key []byte, add bool) int {
	tag := maphash.Bytes(poolSeed, key) >> 32
	if id := p.find(expr.UnsafeString(key), tag, false); id >= 0 || !add {
		return id
	}
	if cap(p.arena) < len(key) {
		p.arena = make([]byte, 0, len(key)+min(p.bytes, 1<<16))
	}
	kept := p.arena[:len(key)]
	copy(kept, key)
	p.arena = kept[len(kept):]
	p.bytes += len(key)
	return p.find(expr.UnsafeString(kept), tag, true)
}

// guess sets ids to the numbers of the first texts that have some tags, or -1, and loads those texts. It takes one step
// for all of them before the next, so that the misses of the cache overlap.
func (p *keyPool) guess(tags []uint64, ids []int64) (sum uint64) {
	slots, mask := p.slots, uint64(len(p.slots)-1)
	for i, tag := range tags {
		ids[i] = int64(slots[tag&mask])
	}
	for i, tag := range tags {
		slot := uint64(ids[i])
		for at := tag + 1; bit(slot != 0)&bit(slot>>32 != tag) != 0; at++ {
			slot = slots[at&mask]
		}
		ids[i] = int64(uint32(slot)) - 1
	}
	for _, id := range ids[:len(tags)] {
		sum += uint64(len(p.texts[max(id, 0)]))
	}
	for _, id := range ids[:len(tags)] {
		if text := p.texts[max(id, 0)]; text != "" {
			sum += uint64(text[0] + text[len(text)-1])
		}
	}
	return sum
}

// find returns the number of a text, whose hash has a tag as its high half. If it has none, it gets the next if add is
// set, and else the result is -1.
func (p *keyPool) find(text string, tag uint64, add bool) int {
	if add && 2*len(p.texts) >= len(p.slots) {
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
			p.texts = append(vector.Reserved(p.texts, len(p.texts)+1), text)
			p.slots[at] = tag<<32 | uint64(len(p.texts))
			return len(p.texts) - 1
		case slot>>32 == tag:
			id := int(uint32(slot)) - 1
			if known := p.texts[id]; known == text || p.t.CompareStrings(known, text) == 0 {
				return id
			}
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

	hasher types.TextHasher
	tags   []uint64
	found  []int64
	texts  []string // entries of dict that are to be looked up
	codes  []uint32 // and their codes
	warmed uint64   // keeps the compiler from dropping the loads that warm the cache

	dict     *vector.Dict
	byCode   []int32 // the number of each entry of dict plus one; 0 if not yet known, -1 if absent
	lookedUp int     // how many of the entries have been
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
		c.codeTexts(c.words, v.Strs, add)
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
	return pooledWords + int64(c.pool.findKey(c.key, add))
}

// warmedKeys is how many texts are looked up together.
const warmedKeys = 128

func (c *wordCoder) codeTexts(words []int64, texts []string, add bool) {
	if c.tags == nil {
		c.hasher = types.NewTextHasher(c.t, maphash.Comparable(poolSeed, 0))
	}
	for ; len(texts) > 0; words, texts = words[len(c.tags):], texts[len(c.tags):] {
		c.tags = vector.Resize(c.tags, min(len(texts), warmedKeys))
		vector.WarmTexts(texts[:len(c.tags)])
		for i := range c.tags {
			c.tags[i] = c.hasher.Hash(texts[i]) >> 32
		}
		isLarge := len(c.pool.slots) > cachedSlots/4
		if isLarge {
			c.warmed += c.pool.guess(c.tags, words)
		}
		for i, tag := range c.tags {
			if isLarge && words[i] >= 0 && c.pool.texts[words[i]] == texts[i] {
				continue
			}
			words[i] = int64(c.pool.find(texts[i], tag, add))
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
		c.lookedUp = 0
	}
	words, byCode := c.words[:len(v.Codes)], c.byCode
	if simd.Translate(words, byCode, v.Codes) > 0 {
		return
	}
	c.lookUpEntries(v, add)
	if simd.Translate(words, byCode, v.Codes) > 0 {
		return
	}
	for i, word := range words {
		if word < 0 {
			words[i] = absentWord
		}
	}
}

// lookUpEntries sets byCode for all of v's codes.
func (c *wordCoder) lookUpEntries(v *vector.Vector, add bool) {
	c.texts, c.codes = c.texts[:0], c.codes[:0]
	want := func(code uint32) {
		if known := c.byCode[code]; known == 0 || known < 0 && add {
			c.byCode[code] = 1
			c.texts = append(c.texts, v.Dict.Strs[code])
			c.codes = append(c.codes, code)
		}
	}
	// Where most entries will be needed, it is far quicker to read them in order.
	if len(v.Codes) >= vector.BatchRows/2 && c.lookedUp >= len(c.byCode)/16 && c.lookedUp < len(c.byCode) {
		for code := range c.byCode {
			want(uint32(code))
		}
	} else {
		for _, code := range v.Codes {
			want(code)
		}
	}
	c.lookedUp += len(c.codes)
	c.found = vector.Resize(c.found, len(c.texts))
	c.codeTexts(c.found, c.texts, add)
	for i, code := range c.codes {
		c.byCode[code] = int32(max(c.found[i], -2) + 1)
	}
}
