package store

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// A scan sees buffers as small partitions. Each full chunk of a buffer is encoded once, for all versions; only the
// entries after the last full chunk are encoded again for each version that is scanned.
var chunkRows = 1024

// deletionMask is the rows that a prefix of a buffer leaves deleted, in it and in the layers below.
type deletionMask struct {
	maskBase
	entries int
	sealed  []*roaring.Bitmap         // by partition
	chunks  [layers][]*roaring.Bitmap // by chunk
}

// maskBase identifies what a buffer lies over.
type maskBase struct {
	layout *layout
	below  *buffer
	prefix int
}

// Partitions implements plan.Reader.
func (r *reader) Partitions() (*partitions.Set, error) {
	if set := r.set.Load(); set != nil {
		return set, nil
	}
	m := &deletionMask{sealed: r.layout.deleted}
	for layer := range layers {
		var err error
		if m, err = r.maskDeletions(layer, m); err != nil {
			return nil, err
		}
	}
	var recent []*partitions.Partition
	var tail []*entry
	hasMoved := false
	deleted := slices.Clip(m.sealed)
	for layer := range layers {
		w := &r.layers[layer]
		add := func(first, rows int, dead *roaring.Bitmap) {
			if dead != nil && int(dead.GetCardinality()) == rows {
				return
			}
			if dead != nil {
				deleted = append(padded(deleted, r.layout.len()+len(recent)), dead)
			}
			recent = append(recent, w.chunk(chunkSpan{first, rows}))
		}
		full := len(w.entries) / chunkRows
		for chunk := range full {
			add(chunk*chunkRows, chunkRows, bitmapAt(m.chunks[layer], chunk))
		}
		dead := bitmapAt(m.chunks[layer], full)
		rest := full * chunkRows
		for ; w.hasPieceAt(rest); rest += pieceRows {
			add(rest, pieceRows, bitmapPart(dead, rest%chunkRows, pieceRows))
		}
		for i := rest; i < len(w.entries); i++ {
			hasMoved = hasMoved || w.entries[i].moved
			if dead == nil || !dead.ContainsInt(i%chunkRows) {
				tail = append(tail, &w.entries[i])
			}
		}
	}
	if len(tail) > 0 {
		r.layout.schema.sortTail(tail, hasMoved)
		recent = append(recent, r.layout.schema.deferred(tail))
	}
	r.set.CompareAndSwap(nil, r.layout.partitions().With(recent, deleted))
	return r.set.Load(), nil
}

// sortTail keeps an updated row of a small table in its position. A row with a new key has lost that with its id, so
// then the rows go by key, as InnoDB's would.
func (s *schema) sortTail(tail []*entry, hasMoved bool) {
	index := -1
	if hasMoved {
		index = s.clusteredKey()
	}
	if index < 0 {
		slices.SortFunc(tail, func(a, b *entry) int { return cmp.Compare(a.id, b.id) })
		return
	}
	keys := make(map[*entry][]byte, len(tail))
	for _, e := range tail {
		keys[e] = s.indexes[index].appendEntryKey(nil, e)
	}
	slices.SortStableFunc(tail, func(a, b *entry) int { return bytes.Compare(keys[a], keys[b]) })
}

// maskDeletions adds a layer's deletions to those of the layers below. It goes on from the last prefix that was marked.
func (r *reader) maskDeletions(layer int, below *deletionMask) (*deletionMask, error) {
	w := &r.layers[layer]
	if len(w.entries) == 0 {
		return below, nil
	}
	on := maskBase{layout: r.layout}
	if layer == own {
		on.below = r.layers[committed].buf
		on.prefix = len(r.layers[committed].entries)
	}
	from := deletionMask{sealed: below.sealed, chunks: below.chunks}
	last := w.buf.mask.Load()
	if last != nil && last.maskBase == on && last.entries <= len(w.entries) {
		from = *last
	}
	sealed := cowBitmaps{list: from.sealed}
	chunks := [layers]cowBitmaps{{list: from.chunks[committed]}, {list: from.chunks[own]}}
	inChunk := func(i int) rowPosition { return rowPosition{i / chunkRows, i % chunkRows} }
	for i := from.entries; i < len(w.entries); i++ {
		e := &w.entries[i]
		if e.deleted() {
			chunks[layer].add(inChunk(i))
		}
		if e.prev >= 0 {
			chunks[layer].add(inChunk(int(e.prev)))
		}
		if e.prev >= 0 || e.inserted {
			continue
		}
		if lower := r.layers[committed].position(e.id); layer == own && lower >= 0 {
			chunks[committed].add(inChunk(int(lower)))
			continue
		}
		at, found, err := r.layout.locate(e.id)
		if err != nil {
			return nil, err
		}
		if found {
			sealed.add(at)
		}
	}
	m := &deletionMask{
		maskBase: on,
		entries:  len(w.entries),
		sealed:   sealed.list,
		chunks:   [layers][]*roaring.Bitmap{chunks[committed].list, chunks[own].list},
	}
	if last == nil || last.entries <= m.entries {
		w.buf.mask.Store(m)
	}
	return m, nil
}

// chunkSpan is the entries of a chunk or a piece.
type chunkSpan struct{ first, rows int }

// Long rows take so long to encode, and to cut into words, that those after the last chunk are kept in pieces too.
const (
	pieceRows     = 32
	minPieceBytes = 16 << 10
)

func (w *writes) hasPieceAt(first int) bool {
	if first+pieceRows > len(w.entries) {
		return false
	}
	bytes := 0
	for _, e := range w.entries[first:][:pieceRows] {
		bytes += len(e.row)
	}
	return bytes >= minPieceBytes
}

// bitmapPart returns some bits of a bitmap, moved to the start, or nil if none is set.
func bitmapPart(all *roaring.Bitmap, first, n int) (part *roaring.Bitmap) {
	for i := 0; all != nil && i < n; i++ {
		if all.ContainsInt(first + i) {
			part = cmp.Or(part, roaring.New())
			part.AddInt(i)
		}
	}
	return part
}

// chunk returns some entries as a partition. One of them at least is not a deletion.
func (w *writes) chunk(span chunkSpan) *partitions.Partition {
	b := w.buf
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.chunks[span]; p != nil {
		return p
	}
	// A copy, lest each chunk keep alive an array that the buffer has outgrown.
	entries := slices.Clone(w.entries[span.first:][:span.rows])
	// A deletion stands as a second copy of some row, which widens no zone.
	filler := &entries[slices.IndexFunc(entries, func(e entry) bool { return !e.deleted() })]
	rows := make([]*entry, span.rows)
	for i := range entries {
		rows[i] = &entries[i]
		if rows[i].deleted() {
			rows[i].row = filler.row
		}
	}
	if b.chunks == nil {
		b.chunks = map[chunkSpan]*partitions.Partition{}
	}
	for at := 0; at+pieceRows <= span.rows; at += pieceRows {
		delete(b.chunks, chunkSpan{span.first + at, pieceRows})
	}
	b.chunks[span] = b.schema.deferred(rows)
	return b.chunks[span]
}

// nearColumns is how far into a row it is cheap to skip for the sake of one column.
const nearColumns = 16

// deferred returns rows as a partition whose columns are encoded when first read.
func (s *schema) deferred(rows []*entry) *partitions.Partition {
	var mu sync.Mutex
	var decoded []*vector.Vector
	return partitions.Defer(len(rows), len(s.fields), func(col int) (v *vector.Vector) {
		if col == plan.RowID {
			return idsOf(rows)
		}
		if col >= nearColumns {
			mu.Lock()
			if decoded == nil {
				decoded = s.decodeRows(rows)
			}
			v, decoded[col] = decoded[col], nil
			mu.Unlock()
		}
		if v == nil {
			v = vector.New(s.fields[col].Type)
			v.Reset(v.Form, len(rows))
			for i, e := range rows {
				v.Set(i, valueAt(e.row, col))
			}
		}
		return v
	})
}
