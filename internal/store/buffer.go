package store

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/partitions"
)

// entry is one write to one row.
type entry struct {
	id       RowID
	row      string    // empty for a deletion
	kept     columnSet // of an update, columns that are as the layer below has them
	prev     int32     // the entry for the same id that this one replaces, or -1
	inserted bool      // the layer below has no row of this id
	moved    bool      // it is a deletion, and the next entry is the same row with another clustered key
	stale    bool      // it deletes a row that only its transaction's snapshot still has, and is not committed
	partial  bool      // it was read from the log, and has NULL in place of the columns that it kept
}

func (e *entry) deleted() bool { return e.row == "" }

// buffer is a log of writes that lie over a lower layer: a table's recent commits over its partitions, or a
// transaction's own writes over a snapshot. It is only appended to, so each prefix of it is a version. It names rows by
// id alone, and so stays valid when the partitions below are merged.
type buffer struct {
	schema *schema
	owner  *counters // identifies the table that may append; its clones only read

	mu          sync.RWMutex
	entries     []entry
	mixed       bool         // the ids do not ascend
	latest      hashTable    // by id; empty unless there are more than a few, mixed
	keys        []recentKeys // by index
	chunks      map[chunkSpan]*partitions.Partition
	mask        atomic.Pointer[deletionMask]
	emptyRanges atomic.Pointer[[]emptyRange]
	first       [1]entry // backs entries in a transaction of one row
}

func (b *buffer) start(t *Table) *buffer {
	b.schema = t.schema
	b.owner = t.counters
	b.entries = b.first[:0]
	return b
}

// fewEntries is the most that are searched one by one.
const fewEntries = 8

// writes is a prefix of a buffer. The zero value is empty.
type writes struct {
	buf     *buffer
	entries []entry
	live    int // the rows that the entries leave
	bytes   int
	least   RowID // of the entries' ids, so that one below it is ruled out without the buffer's lock
}

// entryOverhead is about what an entry takes besides its row.
const entryOverhead = 64

// hashID keeps each eight consecutive ids in one cache line of hashTable.
func hashID(id RowID) uint64 { return encoding.Mix(uint64(id>>3))&^(7<<32) | uint64(id&7)<<32 }

// last returns the latest entry of an id, or -1. The caller holds mu.
func (b *buffer) last(id RowID) int32 {
	if b.latest.cells != nil {
		_, i := b.latest.find(hashID(id), func(i int32) bool { return b.entries[i].id == id })
		return i
	}
	i := len(b.entries) - 1
	if b.mixed {
		for i >= 0 && b.entries[i].id != id {
			i--
		}
		return int32(i)
	}
	if i < 0 || id < b.entries[0].id || id > b.entries[i].id {
		return -1
	}
	// Each id is at least one more than the last, which leaves one position to look at where none is skipped.
	lo := max(int64(i)-(b.entries[i].id-id), 0)
	hi := min(id-b.entries[0].id, int64(i))
	at, found := slices.BinarySearchFunc(b.entries[lo:hi+1], id, func(e entry, id RowID) int {
		return cmp.Compare(e.id, id)
	})
	if !found {
		return -1
	}
	return int32(lo) + int32(at)
}

// position returns the latest entry of an id within w, or -1.
func (w *writes) position(id RowID) int32 {
	if len(w.entries) == 0 || id < w.least {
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

// findAll is find for several ids. It leaves the elements of entries alone for which w has none.
func (w *writes) findAll(entries []*entry, ids []RowID) {
	if len(w.entries) == 0 || slices.Max(ids) < w.least {
		return
	}
	w.buf.mu.RLock()
	defer w.buf.mu.RUnlock()
	for k, id := range ids {
		if i := w.positionLocked(id); i >= 0 {
			entries[k] = &w.entries[i]
		}
	}
}

// appendStep is how many entries are appended before readers get a turn.
const appendStep = 256

// append returns w with more entries, whose prev it ignores. Only one goroutine at a time appends for a table.
func (w writes) append(t *Table, entries ...entry) writes {
	if w.buf == nil || w.buf.owner != t.counters || len(w.buf.entries) != len(w.entries) {
		// The buffer is a clone's, or has the entries of a commit that failed.
		return writes{buf: new(buffer).start(t)}.extend(w.entries).extend(entries)
	}
	return w.extend(entries)
}

func (w writes) extend(entries []entry) writes {
	b := w.buf
	for len(entries) > 0 {
		step := entries[:min(len(entries), appendStep)]
		entries = entries[len(step):]
		b.mu.Lock()
		for _, e := range step {
			if len(b.entries) == 0 || e.id < w.least {
				w.least = e.id
			}
			if prev := b.add(e); prev >= 0 && !b.entries[prev].deleted() {
				w.live--
			}
			if !e.deleted() {
				w.live++
			}
			w.bytes += len(e.row) + entryOverhead
		}
		w.entries = b.entries
		b.mu.Unlock()
	}
	return w
}

// add returns the entry that e replaces, or -1.
func (b *buffer) add(e entry) int32 {
	n := len(b.entries)
	b.mixed = b.mixed || n > 0 && b.entries[n-1].id >= e.id
	if b.mixed && n >= fewEntries && b.latest.cells == nil {
		for i := range n {
			b.index(b.entries[i].id, i)
		}
	}
	if b.latest.cells != nil {
		e.prev = b.index(e.id, n)
	} else {
		e.prev = b.last(e.id)
	}
	if e.prev >= 0 {
		e.inserted = b.entries[e.prev].inserted
		e.kept &= b.entries[e.prev].kept
	}
	b.entries = append(growIfFull(b.entries), e)
	return e.prev
}

// reserve makes room for n more entries.
func (b *buffer) reserve(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entries = slices.Grow(b.entries, n)
}

func (b *buffer) index(id RowID, position int) int32 {
	return b.latest.put(hashID(id), int32(position), func(i int32) bool { return b.entries[i].id == id })
}

// growIfFull doubles a full slice, where append would grow a long one by a quarter and so copy it five times over.
func growIfFull[T any](s []T) []T {
	if len(s) < cap(s) {
		return s
	}
	return slices.Grow(s, max(len(s), fewEntries-len(s)))
}

// rewind takes w's buffer back to w. Longer prefixes of it must not be used again.
func (w *writes) rewind() {
	b, n := w.buf, len(w.entries)
	if b == nil || len(b.entries) == n {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.entries) > 2*n { // it is quicker to index what stays again
		b.latest, b.keys = hashTable{}, nil
		for i := 0; i < n && b.mixed; i++ {
			b.index(b.entries[i].id, i)
		}
		b.entries = b.entries[:n]
	}
	for i := len(b.entries) - 1; i >= n && b.latest.cells != nil; i-- {
		b.latest.undo(hashID(b.entries[i].id), int32(i), b.entries[i].prev)
	}
	b.entries = b.entries[:n]
	maps.DeleteFunc(b.chunks, func(span chunkSpan, _ *partitions.Partition) bool { return span.first+span.rows > n })
	for i := range b.keys {
		b.keys[i].rewind(n)
	}
	if m := b.mask.Load(); m != nil && m.entries > n {
		b.mask.Store(nil)
	}
}

// net returns the last entry of each id, without the rows that were both inserted and deleted. It is only to be read.
func (w *writes) net() []entry {
	if !slices.ContainsFunc(w.entries, func(e entry) bool { return e.prev >= 0 || e.stale }) {
		return w.entries
	}
	replaced := make([]bool, len(w.entries))
	for _, e := range w.entries {
		if e.prev >= 0 {
			replaced[e.prev] = true
		}
	}
	net := make([]entry, 0, w.live)
	for i, e := range w.entries {
		if !replaced[i] && !e.stale && (!e.inserted || !e.deleted()) {
			net = append(net, e)
		}
	}
	return net
}
