package block

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

// pageCache keeps the expanded pages that are asked for again and again, such as those of neighbouring rows, or of a
// few hot rows in a large column. A page gets in when it is read twice within a short time, so reads at random cost it
// no work and push nothing out. It takes no lock.
type pageCache struct {
	limit     int64
	bytes     atomic.Int64
	hand      atomic.Uint64
	lastBlock atomic.Uint64

	start  sync.Once
	tables atomic.Pointer[pageTables] // made by the first read of a page
}

type pageTables struct {
	slots []atomic.Pointer[expandedPage] // a page is in one of two neighbours
	asked []atomic.Uint32                // by the same positions, part of the hash of the page that was last read
}

type expandedPage struct {
	pageName
	data []byte
}

// pageName is a block, and the offset within it at which a page starts.
type pageName struct {
	block uint64
	from  int
}

func (n pageName) hash() uint64 {
	h := (n.block<<32 + uint64(n.from)) * 0x9E3779B97F4A7C15
	return (h ^ h>>32) * 0x9E3779B97F4A7C15 >> 8
}

const (
	bytesPerSlot = 1 << 10
	maxSlots     = 1 << 14
)

func (c *pageCache) open() *pageTables {
	c.start.Do(func() {
		n := 1 << bits.Len(uint(min(max(c.limit/bytesPerSlot, 16), maxSlots)-1))
		c.tables.Store(&pageTables{make([]atomic.Pointer[expandedPage], n), make([]atomic.Uint32, n)})
	})
	return c.tables.Load()
}

func (t *pageTables) position(hash uint64) int { return int(hash>>32) & (len(t.slots) - 1) }

func (c *pageCache) find(name pageName) []byte {
	t := c.open()
	at := t.position(name.hash())
	for _, i := range [...]int{at, at ^ 1} {
		if p := t.slots[i].Load(); p != nil && p.pageName == name {
			return p.data
		}
	}
	return nil
}

// admits notes that a page is being read, and reports whether it was a short time ago.
func (c *pageCache) admits(name pageName) bool {
	t, hash := c.open(), name.hash()
	at := t.position(hash)
	if t.asked[at].Load() == uint32(hash) || t.asked[at^1].Load() == uint32(hash) {
		return true
	}
	t.asked[at^int(c.hand.Add(1)&1)].Store(uint32(hash))
	return false
}

func (c *pageCache) add(p *expandedPage) {
	t := c.open()
	at := t.position(p.hash())
	if t.slots[at].Load() != nil && (t.slots[at^1].Load() == nil || c.hand.Add(1)&1 == 0) {
		at ^= 1
	}
	c.bytes.Add(int64(len(p.data)))
	c.replace(&t.slots[at], p)
	for i := 0; i < len(t.slots) && c.bytes.Load() > max(c.limit, minPageCache); i++ {
		c.replace(&t.slots[t.position(c.hand.Add(1)<<32)], nil)
	}
}

// minPageCache lets the columns of neighbouring rows be read in turn, however small the cache is.
const minPageCache = 64 << 10

func (c *pageCache) replace(slot *atomic.Pointer[expandedPage], p *expandedPage) {
	if old := slot.Swap(p); old != nil {
		c.bytes.Add(-int64(len(old.data)))
	}
}
