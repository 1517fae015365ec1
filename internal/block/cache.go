package block

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Cache bounds the memory that blocks read from packs hold, and the descriptors of the packs. It evicts by the clock
// algorithm, so a hit takes no lock.
type Cache struct {
	pages pageCache

	mu     sync.Mutex
	limit  int64
	bytes  atomic.Int64 // changes under mu
	ring   []cacheEntry
	hand   int
	opened []*Pack // the latest, oldest first
}

type cacheEntry struct {
	slot   *atomic.Pointer[parsed]
	parsed *parsed
	pack   *Pack
	bytes  int64
}

// overhead is about what the bookkeeping of one block takes.
const overhead = 256

// NewCache returns a cache of at most limit bytes, or of one block that is larger.
func NewCache(limit int64) *Cache {
	pages := min(limit/4, maxSlots*2*bytesPerSlot)
	return &Cache{limit: limit - pages, pages: pageCache{limit: pages}}
}

// Bytes returns the size of the blocks and directories that are held.
func (c *Cache) Bytes() int64 { return c.bytes.Load() }

// hasRoom reports whether a block fits in, with a share to spare for the directories of others.
func (c *Cache) hasRoom(size int) bool { return c.Bytes()+int64(size) <= c.limit-c.limit/8 }

func (c *Cache) add(r cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes.Add(r.bytes)
	// Readers may mark blocks as fast as the hand clears them, so second chances are limited to one round.
	for chances := len(c.ring); c.Bytes() > c.limit && len(c.ring) > 0; chances-- {
		c.hand %= len(c.ring)
		if victim := c.ring[c.hand]; !victim.parsed.used.Swap(false) || chances <= 0 {
			c.evict(victim)
			last := len(c.ring) - 1
			c.ring[c.hand], c.ring[last] = c.ring[last], cacheEntry{}
			c.ring = c.ring[:last]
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
	r.slot.CompareAndSwap(r.parsed, nil)
	c.bytes.Add(-r.bytes)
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
