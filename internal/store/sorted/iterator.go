package sorted

import (
	"bytes"
	"slices"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/wire"
)

// cursor stands on an entry of a run. On the first entry of a page it may not have read the page yet.
type cursor struct {
	run   *Run
	at, i int
	page  *page
	key   []byte
	head  uint64 // of key, after what the keys of all runs share
	value int64
}

// Iterator walks the union of some runs.
type Iterator struct {
	// Key and Value are the current entry's. Key is overwritten by Next.
	Key   []byte
	Value int64

	heap       []*cursor
	shared     int
	lo, hi     string
	descending bool
	bulk       bool // keeps pages out of the cache
	err        error
}

// End is above every key.
const End = "\xff"

// Range returns an iterator over the entries with keys from lo up to, but without, hi. It keeps lo and hi.
func (rs Runs) Range(lo, hi string, descending bool) *Iterator {
	it := &Iterator{lo: lo, hi: hi, descending: descending}
	it.start(rs)
	return it
}

// All returns an iterator over every entry, which adds nothing to the cache.
func (rs Runs) All() *Iterator {
	it := &Iterator{hi: End, bulk: true}
	it.start(rs)
	return it
}

func (it *Iterator) start(rs Runs) {
	cursors := make([]cursor, len(rs))
	it.heap = make([]*cursor, 0, len(rs))
	if len(rs) > 0 {
		prefix := rs[0].prefix
		for _, r := range rs {
			prefix = prefix[:commonPrefix(prefix, r.prefix)]
		}
		it.shared = len(prefix)
	}
	for i, r := range rs {
		c := &cursors[i]
		c.run = r
		if it.seek(c) {
			it.heap = append(it.heap, c)
		}
	}
	for i := len(it.heap)/2 - 1; i >= 0; i-- {
		it.siftDown(i)
	}
}

func (it *Iterator) seek(c *cursor) bool {
	pages, bound := c.run.pages, it.lo
	if it.descending {
		bound = it.hi
	}
	if pages[0].first >= it.hi || pages[len(pages)-1].last < it.lo {
		return false
	}
	c.at = c.run.pageFor(bound)
	if c.at < len(pages) && pages[c.at].first < bound {
		if !it.load(c) {
			return false
		}
		c.i = c.page.search(bound)
	}
	if it.descending {
		c.i--
	}
	return it.readEntry(c)
}

func (it *Iterator) load(c *cursor) bool {
	ref := &c.run.pages[c.at]
	if c.page == nil && it.err == nil {
		if it.bulk {
			c.page, it.err = block.Peek(ref.block, ref.parse)
		} else {
			c.page, it.err = ref.load()
		}
	}
	return it.err == nil
}

// readEntry crosses to the next page if c.i has left this one, and reads the entry. It reports whether there is one.
func (it *Iterator) readEntry(c *cursor) bool {
	pages := c.run.pages
	if c.i < 0 {
		c.at, c.page = c.at-1, nil
		if c.at < 0 || !it.load(c) {
			return false
		}
		c.i = pages[c.at].count - 1
	} else if c.i == pages[c.at].count {
		c.at, c.i, c.page = c.at+1, 0, nil
		if c.at == len(pages) {
			return false
		}
	}
	if c.page == nil {
		c.key = append(c.key[:0], pages[c.at].first...)
		c.value = pages[c.at].firstValue
	} else {
		c.key = append(append(c.key[:0], c.page.prefix...), c.page.suffix(c.i)...)
		c.value = c.page.value(c.i)
	}
	c.head = headOf(wire.View(c.key[min(it.shared, len(c.key)):]))
	if it.descending {
		return string(c.key) >= it.lo
	}
	return it.bulk || string(c.key) < it.hi
}

func (it *Iterator) before(a, b *cursor) bool {
	if a.head != b.head {
		return a.head < b.head != it.descending
	}
	return it.breakTie(a, b)
}

func (it *Iterator) breakTie(a, b *cursor) bool {
	if c := bytes.Compare(a.key, b.key); c != 0 {
		return c < 0 != it.descending
	}
	return a.value < b.value != it.descending
}

func (it *Iterator) siftDown(i int) {
	for h := it.heap; 2*i+1 < len(h); {
		child := 2*i + 1
		if child+1 < len(h) && it.before(h[child+1], h[child]) {
			child++
		}
		if !it.before(h[child], h[i]) {
			return
		}
		h[i], h[child] = h[child], h[i]
		i = child
	}
}

// advance moves the first cursor by some entries, within its page or just beyond.
func (it *Iterator) advance(by int) {
	c := it.heap[0]
	if it.descending {
		by = -by
	}
	c.i += by
	if !it.readEntry(c) {
		last := len(it.heap) - 1
		it.heap[0] = it.heap[last]
		it.heap = it.heap[:last]
	}
	it.siftDown(0)
}

// step moves to the next pair of key and value, and returns its entries less its tombstones.
func (it *Iterator) step() (weight int) {
	c := it.heap[0]
	it.Key = append(it.Key[:0], c.key...)
	it.Value = c.value
	for it.load(c) {
		weight += c.page.weight(c.i)
		it.advance(1)
		if len(it.heap) == 0 {
			break
		}
		c = it.heap[0]
		if c.value != it.Value || !bytes.Equal(c.key, it.Key) {
			break
		}
	}
	return weight
}

// Next moves to the next entry. If there is none, Err says whether that is the end.
func (it *Iterator) Next() bool {
	for it.err == nil && len(it.heap) > 0 {
		if it.step() > 0 {
			return it.err == nil
		}
	}
	return false
}

// Err returns what stopped the iterator early.
func (it *Iterator) Err() error { return it.err }

// wholePage returns the page that comes next, if no other run has a key within it.
func (it *Iterator) wholePage() *pageRef {
	c := it.heap[0]
	if c.i != 0 {
		return nil
	}
	ref := &c.run.pages[c.at]
	children := it.heap[1:min(3, len(it.heap))] // one of them has the next least key
	if slices.ContainsFunc(children, func(o *cursor) bool { return string(o.key) <= ref.last }) {
		return nil
	}
	return ref
}
