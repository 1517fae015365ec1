package block

import (
	"slices"
	"sync"
)

// Cache bounds the memory that blocks read from packs hold, and the descriptors of the packs. It evicts by the clock
// algorithm, so a hit takes no lock.
type Cache struct {
	mu     sync.Mutex
	limit  int64
	bytes  int64
	ring   []cacheEntry
	hand   int
	opened []*Pack // the latest, oldest first
	kept   *Group  // the last that gained a block
}

// Group is blocks that are read in turn, again and again: the columns of a partition, read row by row. The cache
// keeps the latest group even beyond its limit, or else each block would push out the next.
type Group struct {
	bytes int64 // of its blocks in the cache; under the cache's lock
}

type cacheEntry struct {
	block  *Block
	parsed *parsed
	pack   *Pack
	group  *Group // may be nil
}

func (r cacheEntry) bytes() int64 { return int64(r.block.size) + overhead }

// overhead is about what the bookkeeping of one block takes.
const overhead = 256

// NewCache returns a cache of at most limit bytes, but see Group.
func NewCache(limit int64) *Cache { return &Cache{limit: limit, kept: new(Group)} }

// Bytes returns the size of the blocks held.
func (c *Cache) Bytes() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}

func (c *Cache) add(r cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes += r.bytes()
	if r.group != nil {
		c.kept = r.group
		c.kept.bytes += r.bytes()
	}
	limit := max(c.limit, c.kept.bytes+c.limit/4) // the rest is for the pages of indexes
	// Readers may mark blocks as fast as the hand clears them, so second chances are limited to one round.
	for chances, spared := len(c.ring), 0; c.bytes > limit && spared < len(c.ring); chances-- {
		c.hand %= len(c.ring)
		if victim := c.ring[c.hand]; victim.group == c.kept {
			spared++
		} else {
			spared = 0
			if !victim.parsed.used.Swap(false) || chances <= 0 {
				c.evict(victim)
				last := len(c.ring) - 1
				c.ring[c.hand], c.ring[last] = c.ring[last], cacheEntry{}
				c.ring = c.ring[:last]
			}
		}
		c.hand++
	}
	c.ring = append(c.ring, r)
	r.pack.cached = true
}

// MaxOpen is the most packs that are open for reading.
const MaxOpen = 128

// noteOpen closes the pack that was opened longest ago, if p is one too many.
func (c *Cache) noteOpen(p *Pack) {
	var oldest *Pack
	c.mu.Lock()
	c.opened = append(c.opened, p)
	if len(c.opened) > MaxOpen {
		oldest = c.opened[0]
		c.opened = slices.Delete(c.opened, 0, 1)
	}
	c.mu.Unlock()
	if oldest != nil {
		_ = oldest.closeFile() // it was only read
	}
}

func (c *Cache) evict(r cacheEntry) {
	r.block.parsed.CompareAndSwap(r.parsed, nil)
	c.bytes -= r.bytes()
	if r.group != nil {
		r.group.bytes -= r.bytes()
	}
}

func (c *Cache) forget(p *Pack) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !p.cached {
		return
	}
	p.cached = false
	c.ring = slices.DeleteFunc(c.ring, func(r cacheEntry) bool {
		if r.pack == p {
			c.evict(r)
		}
		return r.pack == p
	})
}
