package store

import (
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/firndb/firn/internal/types"
)

// keyTree is an index's entries for a buffer. It holds each key that a row has ever had there, so it serves every
// prefix of the buffer: a reader keeps an item if that is the key of the entry that it sees for the row.
type keyTree struct {
	keys  []string // of the buffer's first entries; empty for a deletion
	items *btree.BTreeG[keyItem]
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

// lockTree returns the tree of an index, complete for w, with the buffer locked for reading. Commits leave the
// trees alone, so an index that nobody reads costs them nothing.
func (w *writes) lockTree(index int) *keyTree {
	b := w.buf
	for {
		b.mu.RLock()
		if b.trees != nil && b.trees[index] != nil && len(b.trees[index].keys) >= min(len(w.entries), len(b.entries)) {
			return b.trees[index]
		}
		b.mu.RUnlock()
		b.growTree(index)
	}
}

func (b *buffer) growTree(index int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.trees == nil {
		b.trees = make([]*keyTree, len(b.schema.indexes))
	}
	if b.trees[index] == nil {
		b.trees[index] = &keyTree{items: btree.NewBTreeGOptions(keyItem.less, btree.Options{NoLocks: true})}
	}
	tree, ix := b.trees[index], &b.schema.indexes[index]
	var keyRoom [64]byte
	var rowRoom [8]types.Value
	width := slices.Max(ix.Columns) + 1
	key, row := keyRoom[:0], slices.Grow(rowRoom[:0], width)[:width]
	for _, e := range b.entries[len(tree.keys):min(len(b.entries), len(tree.keys)+appendStep)] {
		item := keyItem{id: e.id}
		if !e.deleted() {
			decodeRow(row, e.row)
			if key = ix.appendKey(key[:0], row); e.prev >= 0 && tree.keys[e.prev] == string(key) {
				item.key = tree.keys[e.prev]
			} else {
				item.key = string(key)
				tree.items.Load(item)
			}
		}
		tree.keys = append(tree.keys, item.key)
	}
}

// hit is an index entry that a reader sees.
type hit struct {
	keyItem
	entry *entry // nil for a row in a partition
}

// seek appends to hits, as far as its capacity allows, the rows of w from one item on, with keys from lo up to hi.
func (w *writes) seek(hits []hit, index int, from keyItem, lo, hi string, descending bool) []hit {
	tree := w.lockTree(index)
	defer w.buf.mu.RUnlock()
	visit := func(item keyItem) bool {
		if item.key < lo || item.key >= hi {
			return false
		}
		if i := w.positionLocked(item.id); i >= 0 && tree.keys[i] == item.key {
			hits = append(hits, hit{item, &w.entries[i]})
		}
		return len(hits) < cap(hits)
	}
	if descending {
		tree.items.Descend(from, visit)
	} else {
		tree.items.Ascend(from, visit)
	}
	return hits
}
