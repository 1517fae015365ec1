package store

import (
	"sort"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/btree"

	"github.com/firndb/firn/internal/wire"
)

// recentKeys is an index's entries for a buffer. It holds each key that a row has ever had there, so it serves every
// prefix of the buffer: a reader keeps an item if that is the key of the entry that it sees for the row.
//
// Commits leave it alone, and readers bring it up to date. So an index that nobody reads costs nothing, and one that
// is only asked for whole keys has no tree.
type recentKeys struct {
	links  []link    // of the buffer's first entries
	text   []byte    // where the next key is put
	latest hashTable // by key: the last entry that gave it to a row

	tree   *btree.BTreeG[keyItem]
	inTree int // how many of links
}

type link struct {
	key     string // empty for a deletion
	earlier int32  // the entry that gave this key to a row before, or -1
	fresh   bool   // the row did not have this key already
}

type keyItem struct {
	key string
	id  RowID
}

func (a keyItem) less(b keyItem) bool {
	if c := strings.Compare(a.key, b.key); c != 0 {
		return c < 0
	}
	return a.id < b.id
}

// next returns the item from which a walk goes on after a.
func (a keyItem) next(descending bool) keyItem {
	if descending {
		return keyItem{a.key, a.id - 1}
	}
	return keyItem{a.key, a.id + 1}
}

// lockKeys returns the keys of an index, complete for w, with the buffer locked for reading.
func (w *writes) lockKeys(index int, ordered bool) *recentKeys {
	b := w.buf
	for {
		b.mu.RLock()
		n := min(len(w.entries), len(b.entries))
		if b.keys != nil {
			if k := &b.keys[index]; len(k.links) >= n && (!ordered || k.tree != nil && k.inTree >= n) {
				return k
			}
		}
		b.mu.RUnlock()
		b.indexKeys(index, ordered)
	}
}

func (b *buffer) indexKeys(index int, ordered bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.keys == nil {
		b.keys = make([]recentKeys, len(b.schema.indexes))
	}
	k, ix := &b.keys[index], &b.schema.indexes[index]
	var buf [64]byte
	key := buf[:0]
	for _, e := range b.entries[len(k.links):min(len(b.entries), len(k.links)+appendStep)] {
		key = ix.appendEntryKey(key[:0], &e)
		k.add(key, e.prev)
	}
	if ordered && k.tree == nil {
		k.tree = btree.NewBTreeGOptions(keyItem.less, btree.Options{NoLocks: true})
	}
	for end := min(len(k.links), k.inTree+appendStep); ordered && k.inTree < end; k.inTree++ {
		if l := &k.links[k.inTree]; l.fresh {
			k.tree.Load(keyItem{l.key, b.entries[k.inTree].id})
		}
	}
}

// maxText is the size of the largest buffer that keys share.
const maxText = 16 << 10

// add appends the link of an entry that replaces prev.
func (k *recentKeys) add(key []byte, prev int32) {
	var l link
	switch {
	case len(key) == 0:
	case prev >= 0 && k.links[prev].key == string(key):
		l.key = k.links[prev].key
	default:
		if len(key) > cap(k.text)-len(k.text) {
			k.text = make([]byte, 0, max(min(2*cap(k.text), maxText), len(key)))
		}
		k.text = append(k.text, key...)
		l.key = wire.View(k.text[len(k.text)-len(key):])
		l.fresh = true
		l.earlier = k.latest.put(xxhash.Sum64(key), int32(len(k.links)), func(i int32) bool {
			return k.links[i].key == l.key
		})
	}
	k.links = append(growIfFull(k.links), l)
}

// rewind forgets the entries from n on. What they leave in the tree does no harm.
func (k *recentKeys) rewind(n int) {
	for i := len(k.links) - 1; i >= n; i-- {
		if l := &k.links[i]; l.fresh {
			k.latest.undo(xxhash.Sum64String(l.key), int32(i), l.earlier)
		}
	}
	k.links = k.links[:min(len(k.links), n)]
	k.inTree = min(k.inTree, n)
}

// hit is an index entry that a reader sees.
type hit struct {
	keyItem
	entry *entry // nil for a row in a partition
}

// lookup appends to hits the rows of w that have a whole key, in no order and perhaps twice. It gives up, and says so,
// if more rows have had the key than hits has room for.
func (w *writes) lookup(hits []hit, index int, key []byte, unique bool) (_ []hit, complete bool) {
	if len(w.entries) <= fewEntries {
		for i := range w.entries {
			if e := &w.entries[i]; w.buf.schema.indexes[index].isKeyOf(key, e) && w.find(e.id) == e {
				hits = append(hits, hit{keyItem{id: e.id}, e})
			}
		}
		return hits, true
	}
	for unique {
		e, complete := w.rowWithKey(index, key)
		if e != nil {
			return append(hits, hit{keyItem{id: e.id}, e}), true
		}
		if complete {
			return hits, true
		}
		w.buf.indexKeys(index, false)
	}
	k := w.lockKeys(index, false)
	defer w.buf.mu.RUnlock()
	at := k.lastGiven(key, len(w.entries))
	for left := cap(hits) - len(hits); at >= 0 && left > 0; at, left = k.links[at].earlier, left-1 {
		id := w.entries[at].id
		if i := w.positionLocked(id); i == at || k.links[i].key == string(key) {
			hits = append(hits, hit{keyItem{id: id}, &w.entries[i]})
		}
	}
	return hits, at < 0
}

// rowWithKey returns the row that has a unique key, as far as the keys that are indexed tell, and whether those are all
// of w's. Only the last row to get the key can have it, and if one does, no later entry needs indexing.
func (w *writes) rowWithKey(index int, key []byte) (_ *entry, complete bool) {
	b := w.buf
	b.mu.RLock()
	defer b.mu.RUnlock()
	if b.keys == nil {
		return nil, false
	}
	k := &b.keys[index]
	if at := k.lastGiven(key, len(w.entries)); at >= 0 {
		if i := w.positionLocked(w.entries[at].id); i == at || b.schema.indexes[index].isKeyOf(key, &w.entries[i]) {
			return &w.entries[i], true
		}
	}
	return nil, len(k.links) >= min(len(w.entries), len(b.entries))
}

// lastGiven returns the last of the first n entries that gave a key to a row, or -1.
func (k *recentKeys) lastGiven(key []byte, n int) int32 {
	_, at := k.latest.find(xxhash.Sum64(key), func(i int32) bool { return k.links[i].key == string(key) })
	for int(at) >= n {
		at = k.links[at].earlier
	}
	return at
}

// seek appends to hits, as far as its capacity allows, the rows of w from one item on, with keys from lo up to hi.
// It counts the dead keys before the first of them.
func (w *writes) seek(hits []hit, index int, from keyItem, lo, hi string, descending bool) (_ []hit, skipped int) {
	k := w.lockKeys(index, true)
	defer w.buf.mu.RUnlock()
	// Items are gathered before their rows are looked up, so that the cache misses of those overlap.
	var buf [32]keyItem
	for step := min(cap(hits), len(buf)); ; step = min(2*step, len(buf)) {
		items := k.gather(buf[:0:step], from, lo, hi, descending)
		for _, item := range items {
			if i := w.positionLocked(item.id); i >= 0 && k.links[i].key == item.key {
				hits = append(hits, hit{item, &w.entries[i]})
			} else if len(hits) == 0 {
				skipped++
			}
			if len(hits) == cap(hits) {
				return hits, skipped
			}
		}
		if len(items) < step {
			return hits, skipped
		}
		from = items[step-1].next(descending)
	}
}

// gather appends to items, as far as its capacity allows, those from one on with keys from lo up to hi.
func (k *recentKeys) gather(items []keyItem, from keyItem, lo, hi string, descending bool) []keyItem {
	visit := func(item keyItem) bool {
		items = append(items, item)
		return len(items) < cap(items)
	}
	if descending {
		k.tree.Descend(from, visit)
	} else {
		k.tree.Ascend(from, visit)
	}
	isBeyond := func(i int) bool { return items[i].key < lo || items[i].key >= hi }
	if len(items) == 0 || !isBeyond(len(items)-1) {
		return items
	}
	return items[:sort.Search(len(items), isBeyond)]
}
