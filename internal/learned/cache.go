package learned

import (
	"sync"
	"sync/atomic"
)

// Cache holds a database's summaries, within a limit. It is safe for concurrent use.
type Cache struct {
	limit int64
	bytes atomic.Int64 // changes under mu

	mu     sync.Mutex
	clock  int64 // counts the calls of Topic
	topics map[string]*Topic
}

const (
	maxTopics = 1024
	// idleAfter is how many calls of Topic must have passed a topic by before its memory goes to another. Two that do
	// not both fit would otherwise be built by turns, and never used.
	idleAfter = 256
)

// NewCache returns a cache of at most so many bytes.
func NewCache(limit int64) *Cache { return &Cache{limit: limit} }

// Bytes returns how much memory is in use.
func (c *Cache) Bytes() int64 { return c.bytes.Load() }

// Topic is one kind of summary of one expression: those that there are, and whether more would pay.
//
// It is first only watched. Once a quarter of the partitions that were read for it were read in vain, the next run
// builds summaries. It stops if they would not have spared that very run its reads, and waits twice as long each time.
type Topic struct {
	cache *Cache
	key   string

	used      int64
	bytes     int64
	summaries map[uint64]*Summary // by the partition's stamp
	isEvicted bool

	read, inVain   int
	helped, failed int
	isBuilding     bool
	wait, delay    int // in runs
}

// Topic returns the topic of a key, for one run of a scan.
func (c *Cache) Topic(key []byte) *Topic {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clock++
	t := c.topics[string(key)]
	if t == nil {
		t = c.add(string(key))
	}
	t.used = c.clock
	switch {
	case t.wait > 0:
		t.wait--
	case !t.isBuilding:
		t.isBuilding = t.inVain > 0 && 4*t.inVain >= t.read
		t.read, t.inVain = t.read/2, t.inVain/2
	}
	return t
}

func (c *Cache) add(key string) *Topic {
	const overhead = 256
	t := &Topic{cache: c, key: key, isEvicted: true}
	size := int64(overhead + len(key))
	if len(c.topics) >= maxTopics {
		c.dropIdle()
	}
	if !c.makeRoom(size) {
		return t
	}
	if c.topics == nil {
		c.topics = map[string]*Topic{}
	}
	c.topics[key] = t
	t.isEvicted = false
	t.grow(size)
	return t
}

func (t *Topic) grow(bytes int64) {
	t.bytes += bytes
	t.cache.bytes.Add(bytes)
}

// dropIdle makes room for many new topics at once. It spares those that have helped for longer: most others are
// filters whose constants never come again.
func (c *Cache) dropIdle() {
	for _, t := range c.topics {
		idle := c.clock - t.used
		if t.helped == 0 && idle >= maxTopics/2 || idle >= maxTopics*maxTopics {
			c.evict(t)
		}
	}
	for len(c.topics) > maxTopics*7/8 {
		c.evict(c.oldest())
	}
}

func (c *Cache) oldest() (oldest *Topic) {
	for _, t := range c.topics {
		if oldest == nil || t.used < oldest.used {
			oldest = t
		}
	}
	return oldest
}

func (c *Cache) makeRoom(bytes int64) bool {
	for c.Bytes()+bytes > c.limit {
		t := c.oldest()
		if t == nil || c.clock-t.used < idleAfter {
			return false
		}
		c.evict(t)
	}
	return true
}

func (c *Cache) evict(t *Topic) {
	delete(c.topics, t.key)
	t.grow(-t.bytes)
	t.summaries, t.isEvicted, t.isBuilding = nil, true, false
}

// Stamps are those of a table's partitions. One that is not sealed has 0.
type Stamps interface {
	Len() int
	Stamp(partition int) uint64
}

// Summaries returns the summary of each partition, or nil for it; and nil if t has none at all.
func (t *Topic) Summaries(table Stamps) []*Summary {
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	if len(t.summaries) == 0 {
		return nil
	}
	found := make([]*Summary, table.Len())
	for i := range found {
		found[i] = t.summaries[table.Stamp(i)]
	}
	const spare = 16
	if len(t.summaries) > 2*len(found)+spare { // most are of partitions that have been replaced
		t.keepOnly(table, found)
	}
	return found
}

func (t *Topic) keepOnly(table Stamps, found []*Summary) {
	for _, s := range t.summaries {
		t.grow(-s.size())
	}
	t.summaries = map[uint64]*Summary{}
	for i, s := range found {
		if s != nil {
			t.put(table.Stamp(i), s)
		}
	}
}

func (t *Topic) put(stamp uint64, s *Summary) {
	if old := t.summaries[stamp]; old != nil {
		t.grow(-old.size())
	}
	t.summaries[stamp] = s
	t.grow(s.size())
}

// Keep stores a partition's summary if there is room, and else stops the building.
func (t *Topic) Keep(stamp uint64, s *Summary) {
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	if !t.cache.makeRoom(s.size()) || t.isEvicted {
		t.pause()
		return
	}
	if t.summaries == nil {
		t.summaries = map[uint64]*Summary{}
	}
	t.put(stamp, s)
}

func (t *Topic) pause() {
	if t.isBuilding {
		const firstDelay, longestDelay = 16, 4096
		t.delay = min(max(2*t.delay, firstDelay), longestDelay)
		t.isBuilding, t.wait, t.failed = false, t.delay, 0
		t.helped = min(t.helped, 1)
	}
}

// Watch counts the partitions that a run has read, and those among them that it did not need.
func (t *Topic) Watch(read, inVain int) {
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	t.read += read
	t.inVain += inVain
}

// IsBuilding reports whether a partition that is read in vain should get a summary.
func (t *Topic) IsBuilding() bool {
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	return t.isBuilding
}

// Score tells whether a new summary would have spared its partition from being read in vain.
func (t *Topic) Score(helped bool) {
	t.cache.mu.Lock()
	defer t.cache.mu.Unlock()
	if helped {
		t.helped++
		return
	}
	t.failed++
	if t.failed >= 2+2*t.helped {
		t.pause()
	}
}
