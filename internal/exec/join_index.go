package exec

import (
	"math/bits"
	"runtime"
	"sync/atomic"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// rowIndex is a hash table of the first row with each key, for a large build side. The workers make it together: each
// fills its own ranges of the slots.
type rowIndex struct {
	types     []types.Type
	keys      []*vector.Vector
	slots     []uint64 // the hash's low half, and the row plus one
	rangeMask uint64   // a search wraps around within its range
	groups    []int32  // of each row; nil if each is its own
}

// indexedRows is the least build side for which workers share the building.
const indexedRows = 1 << 16

// newRowIndex returns each row's group too. It returns nil if the hashes are so uneven that a range fills up.
func (f *frame) newRowIndex(keys *vector.Batch, kinds []types.Type) (_ *rowIndex, ids []int32, groups int, err error) {
	x := &rowIndex{types: kinds, keys: keys.Cols, slots: make([]uint64, 1<<bits.Len(uint(2*keys.Len)))}
	ranges := 1 << bits.Len(uint(min(f.threads, 16)-1))
	x.rangeMask = uint64(len(x.slots)/ranges - 1)
	hashes, ids := make([]uint64, keys.Len), make([]int32, keys.Len)
	err = f.inParallel((keys.Len+morselRows-1)/morselRows, keys.Len, func(morsel int) {
		hasher, part := newRowHasher(kinds), emptyBatch(len(kinds))
		for from := morsel * morselRows; from < min((morsel+1)*morselRows, keys.Len); from += vector.BatchRows {
			part.View(keys, from, min(from+vector.BatchRows, keys.Len))
			copy(hashes[from:], hasher.hash(part.Cols, part.Len))
		}
	})
	if err != nil {
		return nil, nil, 0, err
	}
	var isFull atomic.Bool
	err = f.inParallel(ranges, keys.Len, func(i int) {
		if !x.fill(f.run, uint64(i)*(x.rangeMask+1), hashes, ids) {
			isFull.Store(true)
		}
	})
	if err != nil || isFull.Load() {
		return nil, nil, 0, err
	}
	for row, first := range ids {
		ids[row] = ids[first]
		if int(first) == row {
			ids[row] = int32(groups)
			groups++
		}
	}
	if groups < keys.Len {
		x.groups = ids
	}
	return x, ids, groups, nil
}

func (x *rowIndex) after(at uint64) uint64 { return at&^x.rangeMask | (at+1)&x.rangeMask }

// fill adds the rows that belong in the range that starts at a slot, and sets firsts to the first row with each's key.
func (x *rowIndex) fill(r *run, start uint64, hashes []uint64, firsts []int32) bool {
	var own [vector.BatchRows]int32
	var warmed uint64
	free := int(x.rangeMask)
	for from := 0; from < len(hashes) && free >= len(own); from += len(own) {
		r.checkCancelNow()
		n := 0
		for row := from; row < min(from+len(own), len(hashes)); row++ {
			own[n] = int32(row)
			n += bit(home(hashes[row], len(x.slots))&^x.rangeMask == start)
		}
		for _, row := range own[:n] {
			warmed += x.slots[home(hashes[row], len(x.slots))]
		}
		for _, row := range own[:n] {
			at := x.search(hashes[row], x.keys, int(row))
			if x.slots[at] == 0 {
				x.slots[at] = hashes[row]<<32 | uint64(row+1)
				free--
			}
			firsts[row] = int32(x.slots[at]) - 1
		}
	}
	runtime.KeepAlive(warmed)
	return free >= len(own)
}

// candidate returns the first slot from one on that is empty or has a hash's tag.
func (x *rowIndex) candidate(hash, at uint64) uint64 {
	for bit(x.slots[at] != 0)&bit(uint32(x.slots[at]>>32) != uint32(hash)) != 0 {
		at = x.after(at)
	}
	return at
}

// search returns the slot that has the keys of a row of some columns, or else an empty one.
func (x *rowIndex) search(hash uint64, keys []*vector.Vector, row int) uint64 {
	at := x.candidate(hash, home(hash, len(x.slots)))
	for x.slots[at] != 0 && !x.hasKeys(int(int32(x.slots[at]))-1, keys, row) {
		at = x.candidate(hash, x.after(at))
	}
	return at
}

func (x *rowIndex) hasKeys(own int, keys []*vector.Vector, row int) bool {
	for c, t := range x.types {
		if !equalValues(t, x.keys[c].Value(own), keys[c].Value(row)) {
			return false
		}
	}
	return true
}

// rowIndexReader looks keys up for one worker.
type rowIndexReader struct {
	*rowIndex
	hasher            rowHasher
	ids, hits, firsts []int32
	found             vector.Vector
}

// lookup returns the group of each of n rows' keys, or -1.
func (r *rowIndexReader) lookup(keys []*vector.Vector, n int) []int32 {
	hashes := r.hasher.hash(keys, n)
	ids, hits, firsts := vector.Resize(r.ids, n), vector.Resize(r.hits, n), vector.Resize(r.firsts, n)
	r.ids, r.hits, r.firsts = ids, hits, firsts
	for i, hash := range hashes { // without branches, the misses of many rows overlap
		ids[i] = int32(r.slots[home(hash, len(r.slots))])
	}
	found := 0
	for i, hash := range hashes {
		ids[i] = int32(r.slots[r.candidate(hash, home(hash, len(r.slots)))]) - 1
		hits[found], firsts[found] = int32(i), ids[i]
		found += bit(ids[i] >= 0)
	}
	if !r.allHaveKeys(keys, hits[:found], firsts[:found]) {
		for _, i := range hits[:found] {
			ids[i] = int32(r.slots[r.search(hashes[i], keys, int(i))]) - 1
		}
	}
	for i := 0; i < n && r.groups != nil; i++ {
		ids[i] = r.groups[max(ids[i], 0)] | ids[i]>>31
	}
	return ids
}

func (r *rowIndexReader) allHaveKeys(keys []*vector.Vector, rows, firsts []int32) bool {
	for c, t := range r.types {
		r.found.Gather(keys[c], rows)
		r.found.Flatten()
		if !equalAt(t, &r.found, r.keys[c], firsts) {
			return false
		}
	}
	return true
}
