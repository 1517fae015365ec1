package sorted

import (
	"bytes"
	"slices"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/wire"
)

// cursor stands on an entry of a run. On the first entry of a section it may not have read the section yet.
type cursor struct {
	run      *Run
	at, j, i int // the section, the leaf within it, and the entry within that
	section  *section
	leaf     *leaf
	cold     *leafBuffer
	key      []byte
	head     uint64 // of key, after what the keys of all runs share
	value    int64
}

// Iterator walks the union of some runs.
type Iterator struct {
	// Key and Value are the current entry's. Key is overwritten by Next.
	Key   []byte
	Value int64
	// Skipped counts the removed entries that the last Next has passed.
	Skipped int

	cursors    []cursor // one for each run
	heap       []*cursor
	shared     int
	lo, hi     string
	descending bool
	bulk       bool // keeps sections out of the cache
	err        error
}

// End is above every key.
const End = "\xff"

// Range returns an iterator over the entries with keys from lo up to, but without, hi. It keeps lo and hi.
func (rs Runs) Range(lo, hi string, descending bool) *Iterator {
	it := &Iterator{}
	it.Seek(rs, lo, hi, descending)
	return it
}

// Seek is Range for an iterator that is new or has been released.
func (it *Iterator) Seek(rs Runs, lo, hi string, descending bool) {
	it.lo, it.hi, it.descending = lo, hi, descending
	it.start(rs)
}

// Release lets go of the runs, and keeps the iterator's own memory.
func (it *Iterator) Release() {
	for i, c := range it.cursors {
		it.cursors[i] = cursor{cold: c.cold, key: c.key}
	}
	*it = Iterator{Key: it.Key[:0], cursors: it.cursors[:0], heap: it.heap[:0]}
}

// All returns an iterator over every entry, which adds nothing to the cache.
func (rs Runs) All() *Iterator {
	it := &Iterator{hi: End, bulk: true}
	it.start(rs)
	return it
}

func (it *Iterator) start(rs Runs) {
	it.cursors = slices.Grow(it.cursors, len(rs))[:len(rs)]
	it.heap = slices.Grow(it.heap, len(rs))
	if len(rs) > 0 {
		prefix := rs[0].prefix
		for _, r := range rs {
			prefix = prefix[:commonPrefix(prefix, r.prefix)]
		}
		it.shared = len(prefix)
	}
	for i, r := range rs {
		c := &it.cursors[i]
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
	sections, bound := c.run.sections, it.lo
	if it.descending {
		bound = it.hi
	}
	if sections[0].first >= it.hi || sections[len(sections)-1].last < it.lo {
		return false
	}
	c.at = c.run.sectionFor(bound)
	if c.at < len(sections) && sections[c.at].first < bound {
		if !it.openSection(c) {
			return false
		}
		c.j = c.section.leafFor(bound)
		if !it.load(c) {
			return false
		}
		c.i = c.leaf.search(bound)
	}
	if it.descending {
		c.i--
	}
	return it.readEntry(c)
}

func (it *Iterator) openSection(c *cursor) bool {
	ref := &c.run.sections[c.at]
	switch {
	case c.section != nil || it.err != nil:
	case it.bulk:
		c.section, it.err = block.Peek(ref.block, ref.parse)
	default:
		c.section, it.err = ref.open()
	}
	return it.err == nil
}

// load reads the leaf that c stands in.
func (it *Iterator) load(c *cursor) bool {
	if c.leaf == nil && it.openSection(c) {
		if c.section.leaves == nil && c.cold == nil {
			c.cold = new(leafBuffer)
		}
		c.leaf, it.err = c.section.leaf(c.j, c.cold)
	}
	return it.err == nil
}

// previousLeaf moves to the last entry of the leaf before, and reports whether there is one.
func (it *Iterator) previousLeaf(c *cursor) bool {
	c.j, c.leaf = c.j-1, nil
	if c.j < 0 {
		c.at, c.section = c.at-1, nil
		if c.at < 0 || !it.openSection(c) {
			return false
		}
		c.j = c.section.leafCount() - 1
	}
	if !it.load(c) {
		return false
	}
	c.i = c.leaf.count - 1
	return true
}

// nextLeaf moves to the first entry of the next leaf, and reports whether there is one.
func (it *Iterator) nextLeaf(c *cursor) bool {
	c.j, c.i, c.leaf = c.j+1, 0, nil
	if c.j < c.section.leafCount() {
		return it.load(c)
	}
	return c.nextSection()
}

func (c *cursor) nextSection() bool {
	c.at, c.j, c.i = c.at+1, 0, 0
	c.section, c.leaf = nil, nil
	return c.at < len(c.run.sections)
}

// readEntry crosses to another leaf if c.i has left this one, and reads the entry. It reports whether there is one.
func (it *Iterator) readEntry(c *cursor) bool {
	if c.i < 0 && !it.previousLeaf(c) || c.leaf != nil && c.i == c.leaf.count && !it.nextLeaf(c) {
		return false
	}
	if c.leaf == nil {
		c.key = append(c.key[:0], c.run.sections[c.at].first...)
		c.value = c.run.sections[c.at].firstValue
	} else {
		c.key = c.leaf.appendKey(c.key[:0], c.i)
		c.value = c.leaf.value(c.i)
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

// advance moves the first cursor to its next entry.
func (it *Iterator) advance() {
	c := it.heap[0]
	if it.descending {
		c.i--
	} else {
		c.i++
	}
	it.settle(it.readEntry(c))
}

// skipSection moves the first cursor of an ascending iterator past its section.
func (it *Iterator) skipSection() {
	c := it.heap[0]
	it.settle(c.nextSection() && it.readEntry(c))
}

// settle restores the heap after its first cursor has moved.
func (it *Iterator) settle(hasEntry bool) {
	if !hasEntry {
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
		weight += c.leaf.weight(c.i)
		it.advance()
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
	for it.Skipped = 0; it.err == nil && len(it.heap) > 0; it.Skipped++ {
		if it.step() > 0 {
			return it.err == nil
		}
	}
	return false
}

// Err returns what stopped the iterator early.
func (it *Iterator) Err() error { return it.err }

// wholeSection returns the section that comes next, if no other run has a key within it.
func (it *Iterator) wholeSection() *sectionRef {
	c := it.heap[0]
	if c.j != 0 || c.i != 0 {
		return nil
	}
	ref := &c.run.sections[c.at]
	children := it.heap[1:min(3, len(it.heap))] // one of them has the next least key
	if slices.ContainsFunc(children, func(o *cursor) bool { return string(o.key) <= ref.last }) {
		return nil
	}
	return ref
}
