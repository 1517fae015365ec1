package store

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/partitions"
)

// entry is one write to one row.
type entry struct {
	id       RowID
	row      string // empty for a deletion
	prev     int32  // the entry for the same id that this one replaces, or -1
	inserted bool   // the layer below has no row of this id
}

func (e *entry) deleted() bool { return e.row == "" }

// buffer is a log of writes that lie over a lower layer: a table's recent commits over its partitions, or a
// transaction's own writes over a snapshot. It is only appended to, so each prefix of it is a version. It names rows by
// id alone, and so stays valid when the partitions below are merged.
type buffer struct {
	schema *schema
	owner  *counters // identifies the table that may append; its clones only read

	mu      sync.RWMutex
	entries []entry
	latest  map[RowID]int32 // nil while there are few entries
	trees   []*keyTree      // by index; each is brought up to date when it is used
	chunks  []*partitions.Partition
	marks   atomic.Pointer[marks]
}

// fewEntries is the most that are searched one by one.
const fewEntries = 8

// writes is a prefix of a buffer. The zero value is empty.
type writes struct {
	buf     *buffer
	entries []entry
	live    int // the rows that the entries leave
	bytes   int
}

// entryOverhead is about what an entry takes besides its row.
const entryOverhead = 64

// last returns the latest entry of an id, or -1. The caller holds mu.
func (b *buffer) last(id RowID) int32 {
	if b.latest != nil {
		if i, ok := b.latest[id]; ok {
			return i
		}
		return -1
	}
	i := len(b.entries) - 1
	for i >= 0 && b.entries[i].id != id {
		i--
	}
	return int32(i)
}

// position returns the latest entry of an id within w, or -1.
func (w *writes) position(id RowID) int32 {
	if len(w.entries) == 0 {
		return -1
	}
	w.buf.mu.RLock()
	defer w.buf.mu.RUnlock()
	return w.positionLocked(id)
}

func (w *writes) positionLocked(id RowID) int32 {
	i := w.buf.last(id)
	for int(i) >= len(w.entries) {
		i = w.buf.entries[i].prev
	}
	return i
}

// find returns the latest entry of an id within w, or nil.
func (w *writes) find(id RowID) *entry {
	if i := w.position(id); i >= 0 {
		return &w.entries[i]
	}
	return nil
}

// appendStep is how many entries are appended before readers get a turn.
const appendStep = 256

// append returns w with more entries, whose prev it ignores. Only one goroutine at a time appends for a table.
func (w writes) append(t *Table, entries ...entry) writes {
	if w.buf == nil || w.buf.owner != t.counters || len(w.buf.entries) != len(w.entries) {
		// The buffer is a clone's, or has the entries of a commit that failed.
		return writes{buf: &buffer{schema: t.schema, owner: t.counters}}.extend(w.entries).extend(entries)
	}
	return w.extend(entries)
}

func (w writes) extend(entries []entry) writes {
	b := w.buf
	for step := range slices.Chunk(entries, appendStep) {
		b.mu.Lock()
		for _, e := range step {
			if e.prev = b.last(e.id); e.prev >= 0 {
				e.inserted = b.entries[e.prev].inserted
				if !b.entries[e.prev].deleted() {
					w.live--
				}
			}
			if !e.deleted() {
				w.live++
			}
			w.bytes += len(e.row) + entryOverhead
			b.add(e)
		}
		w.entries = b.entries
		b.mu.Unlock()
	}
	return w
}

func (b *buffer) add(e entry) {
	if b.latest == nil && len(b.entries) == fewEntries {
		b.latest = map[RowID]int32{}
		for i := range b.entries {
			b.latest[b.entries[i].id] = int32(i)
		}
	}
	if b.latest != nil {
		b.latest[e.id] = int32(len(b.entries))
	}
	b.entries = append(b.entries, e)
}

// rewind takes w's buffer back to w. Longer prefixes of it must not be used again.
func (w *writes) rewind() {
	b, n := w.buf, len(w.entries)
	if b == nil || len(b.entries) == n {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := len(b.entries) - 1; i >= n && b.latest != nil; i-- {
		if e := &b.entries[i]; e.prev >= 0 {
			b.latest[e.id] = e.prev
		} else {
			delete(b.latest, e.id)
		}
	}
	b.entries, b.chunks = b.entries[:n], b.chunks[:min(len(b.chunks), n/chunkRows)]
	for _, tree := range b.trees {
		if tree != nil {
			tree.keys = tree.keys[:min(len(tree.keys), n)]
		}
	}
	if m := b.marks.Load(); m != nil && m.entries > n {
		b.marks.Store(nil)
	}
}

// net returns the last entry of each id, without the rows that were both inserted and deleted. It is only to be read.
func (w *writes) net() []entry {
	if !slices.ContainsFunc(w.entries, func(e entry) bool { return e.prev >= 0 }) {
		return w.entries
	}
	replaced := make([]bool, len(w.entries))
	for _, e := range w.entries {
		if e.prev >= 0 {
			replaced[e.prev] = true
		}
	}
	var net []entry
	for i, e := range w.entries {
		if !replaced[i] && (!e.inserted || !e.deleted()) {
			net = append(net, e)
		}
	}
	return net
}
