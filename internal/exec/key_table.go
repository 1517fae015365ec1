package exec

import (
	"math"
	"math/bits"

	"github.com/firndb/firn/internal/simd"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// keyTable numbers the different values of some columns from 0, in the order in which it first sees them. NULL equals
// NULL. While the keys' words lie close together they index an array; otherwise they are hashed. If it is told to
// expect that, one column's words need neither for as long as they ascend: see key_runs.go.
//
// One reader may add keys, or any number look them up.
type keyTable struct {
	types     []types.Type
	pools     []keyPool
	groups    int
	wanted    int     // groups that it has been told to expect
	words     []int64 // of each group, side by side
	ascending bool    // they do, and nothing indexes them

	spans  []span  // of each column, while direct is in use
	direct []int32 // a group's number plus one
	slots  []uint64
}

// span is the words that a column may have in the array. NULL takes the cell before them.
type span struct {
	lo    int64
	width uint64
}

func newKeyTable(columns []types.Type) *keyTable {
	t := &keyTable{types: columns, pools: make([]keyPool, len(columns))}
	for i, column := range columns {
		t.pools[i] = newKeyPool(column)
	}
	return t
}

func (t *keyTable) size() int {
	size := 8*cap(t.words) + 4*len(t.direct) + 8*len(t.slots)
	for i := range t.pools {
		size += t.pools[i].size()
	}
	return size
}

// clear forgets the keys, and keeps the memory.
func (r *keyReader) clear() {
	r.groups, r.words = 0, r.words[:0]
	clear(r.direct)
	clear(r.slots)
	for i, t := range r.types {
		r.pools[i], r.coders[i].dict = newKeyPool(t), nil
	}
}

// keyReader uses a keyTable for one worker.
type keyReader struct {
	*keyTable
	coders    []wordCoder
	columns   [][]int64 // the words of the current rows
	hashes    []uint64
	ids       []int32
	added     []int32
	manyAdded bool   // the last rows had many new keys
	warmed    uint64 // keeps the compiler from dropping the loads that warm the cache
}

func (t *keyTable) reader() *keyReader {
	r := &keyReader{keyTable: t, coders: make([]wordCoder, len(t.types)), columns: make([][]int64, len(t.types))}
	for i := range r.coders {
		r.coders[i] = wordCoder{t: t.types[i], pool: &t.pools[i]}
	}
	return r
}

func (r *keyReader) prepare(keys []*vector.Vector, n int, add bool) {
	for i := range r.coders {
		r.columns[i] = r.coders[i].code(keys[i], add)
	}
	r.ids = vector.Resize(r.ids, n)
	r.added = r.added[:0]
}

// assign returns the number of each of n rows' keys, and the rows whose keys are new.
func (r *keyReader) assign(keys []*vector.Vector, n int) (ids, added []int32) {
	r.prepare(keys, n, true)
	if r.ascending && r.numberRuns() {
		return r.ids, r.added
	}
	var fits bool
	if r.direct != nil {
		fits = r.locate()
	} else {
		fits = 2*max(r.groups+n, r.wanted) <= len(r.slots)
	}
	if !fits {
		r.rebuild(n)
		if r.direct != nil {
			r.locate()
		}
	}
	if r.direct == nil {
		r.probe(true)
		return r.ids, r.added
	}
	if r.manyAdded {
		r.numberOften()
	} else {
		r.numberSeldom()
	}
	width, start := len(r.columns), len(r.words)
	r.words = vector.Extended(r.words, start+width*len(r.added))
	for c, column := range r.columns {
		words := r.words[start:]
		for k, row := range r.added {
			words[k*width+c] = column[row]
		}
	}
	r.groups += len(r.added)
	r.manyAdded = len(r.added) > max(n/16, 32)
	return r.ids, r.added
}

// numberSeldom replaces cells in the array by their keys' numbers, and lists the rows whose keys are new.
func (r *keyReader) numberSeldom() {
	direct, ids := r.direct, r.ids
	for i, at := range ids {
		id := direct[at]
		if id == 0 {
			r.added = append(r.added, int32(i))
			id = int32(r.groups + len(r.added))
			direct[at] = id
		}
		ids[i] = id - 1
	}
}

// numberOften does the same without a branch, which new keys would make hard to foresee.
func (r *keyReader) numberOften() {
	direct, ids, added := r.direct, r.ids, vector.Resize(r.added, len(r.ids))
	found, next := int32(0), int32(r.groups)+1
	for i, at := range ids {
		id := direct[at]
		isNew := (id - 1) >> 31 // all ones, or 0
		id |= (next + found) & isNew
		direct[at], ids[i], added[found] = id, id-1, int32(i)
		found -= isNew
	}
	r.added = added[:found]
}

// lookup returns the number of each of n rows' keys, or -1.
func (r *keyReader) lookup(keys []*vector.Vector, n int) []int32 {
	r.prepare(keys, n, false)
	switch {
	case r.groups == 0:
		for i := range r.ids {
			r.ids[i] = -1
		}
	case r.ascending:
		r.search()
	case r.direct == nil:
		r.probe(false)
	default:
		r.locate()
		for i, at := range r.ids {
			r.ids[i] = (r.direct[max(at, 0)] - 1) | at>>31
		}
	}
	return r.ids
}

// locate sets ids to the rows' cells in the array, or a negative number, and reports whether all have one.
func (r *keyReader) locate() (all bool) {
	clear(r.ids)
	stride, all := int32(1), true
	for c, column := range r.columns {
		s := r.spans[c]
		all = simd.Axis{Lo: s.lo, Null: nullWord, Width: s.width, Stride: stride}.Locate(r.ids, column) && all
		stride *= int32(s.width + 1)
	}
	return all
}

const (
	maxDirect = 1 << 28
	// cellsPerKey is how many cells the array may have for each key.
	cellsPerKey = 24
)

// neededSpans returns those of an array for the known keys and the current rows, and its size.
func (r *keyReader) neededSpans() (spans []span, cells float64) {
	width := len(r.columns)
	spans, cells = make([]span, width), 1.0
	for c, column := range r.columns {
		lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
		widen := func(word int64) {
			if word != nullWord {
				lo, hi = min(lo, word), max(hi, word)
			}
		}
		for _, word := range column {
			widen(word)
		}
		if r.direct != nil && r.spans[c].width > 0 {
			// The span doubles towards the side that was outgrown, so ascending keys rebuild it only a few times.
			old := r.spans[c]
			more := int64(old.width)
			if width == 1 && r.wanted > r.groups {
				more = max(more*int64(r.wanted-r.groups)/int64(r.groups+1), more/2)
			}
			// Keys in no order outgrow it by a little, and have then almost reached their bounds.
			beyond := func(by int64) int64 {
				return max(int64(old.width)/8, min(more, int64(min(uint64(by), maxDirect))<<10))
			}
			if last := old.lo + int64(old.width-1); hi > last && last < math.MaxInt64/2 {
				widen(last + beyond(hi-last))
			}
			if lo < old.lo && old.lo > math.MinInt64/2 {
				widen(old.lo - beyond(old.lo-lo))
			}
			widen(old.lo)
			widen(old.lo + int64(old.width-1))
		} else {
			for at := c; at < len(r.words); at += width {
				widen(r.words[at])
			}
		}
		if lo <= hi {
			spans[c] = span{lo, uint64(hi-lo) + 1}
		}
		cells *= float64(spans[c].width) + 1
	}
	return spans, cells
}

// rebuild makes room for the current n rows: in an array if the keys lie close enough, else in a hash table.
func (r *keyReader) rebuild(n int) {
	width := len(r.columns)
	spans, cells := r.neededSpans()
	if keys := max(r.groups+n, r.wanted); cells > min(maxDirect, float64(cellsPerKey*keys)) {
		r.rehash(keys)
		return
	}
	oldSpans, old := r.spans, r.direct
	r.spans = spans
	r.slots = nil
	r.direct = make([]int32, int(cells))
	if width == 1 && len(old) > 1 {
		r.direct[0] = old[0]
		copy(r.direct[1+oldSpans[0].lo-spans[0].lo:], old[1:])
		return
	}
	for id := range r.groups {
		at, stride := uint64(0), uint64(1)
		for c, word := range r.words[id*width : (id+1)*width] {
			if word != nullWord {
				at += (uint64(word-spans[c].lo) + 1) * stride
			}
			stride *= spans[c].width + 1
		}
		r.direct[at] = int32(id + 1)
	}
}

func mix(hash uint64, word int64) uint64 {
	hi, lo := bits.Mul64(hash^uint64(word)^0x2545F4914F6CDD1D, 0x9E3779B97F4A7C15)
	return hi ^ lo
}

// home returns the first slot for a hash. The high bits choose it, so that growing keeps the slots' order.
func home(hash uint64, slots int) uint64 { return hash >> 32 * uint64(slots) >> 32 }

// rehash makes a hash table with room for that many keys.
func (t *keyTable) rehash(keys int) {
	old := t.slots
	t.spans, t.direct, t.slots = nil, nil, make([]uint64, 2<<bits.Len(uint(keys)))
	slots, mask := t.slots, uint64(len(t.slots)-1)
	insert := func(slot uint64) {
		at := home(slot, len(slots))
		for slots[at] != 0 {
			at = (at + 1) & mask
		}
		slots[at] = slot
	}
	for _, slot := range old {
		if slot != 0 {
			insert(slot)
		}
	}
	for id, width := 0, len(t.types); old == nil && id < t.groups; id++ {
		var hash uint64
		for _, word := range t.words[id*width : (id+1)*width] {
			hash = mix(hash, word)
		}
		insert(hash>>32<<32 | uint64(id+1))
	}
}

// reserve expects that many keys, so that adding them seldom grows the table. The next to be added makes the room,
// which for so many may be an array.
func (t *keyTable) reserve(keys int) {
	t.wanted, t.words = keys, vector.Reserved(t.words, keys*len(t.types))
}

// cachedSlots is the size up to which a hash table is taken to be in the cache.
const cachedSlots = 1 << 15

func (r *keyReader) probe(add bool) {
	r.hashes = vector.Resize(r.hashes, len(r.ids))
	hashes, slots, mask := r.hashes, r.slots, uint64(len(r.slots)-1)
	clear(hashes)
	for _, column := range r.columns {
		for i, word := range column[:len(hashes)] {
			hashes[i] = mix(hashes[i], word)
		}
	}
	if len(slots) > cachedSlots { // without branches, the misses of many rows overlap
		warmed := r.warmed
		for _, hash := range hashes {
			warmed += slots[home(hash, len(slots))]
		}
		r.warmed = warmed
	}
	width := len(r.columns)
	if add {
		r.words = vector.Extended(r.words, (r.groups+len(hashes))*width)
		defer func() { r.words = r.words[:r.groups*width] }()
	}
	if width == 1 {
		r.probeOneWord(add)
		return
	}
	for i, hash := range hashes {
		id := int32(-1)
	search:
		for at := home(hash, len(slots)); ; at = (at + 1) & mask {
			slot := slots[at]
			if slot == 0 {
				if add {
					id = int32(r.groups)
					r.groups++
					r.added = append(r.added, int32(i))
					slots[at] = hash>>32<<32 | uint64(id+1)
					for c, column := range r.columns {
						r.words[int(id)*width+c] = column[i]
					}
				}
				break
			}
			if slot>>32 != hash>>32 {
				continue
			}
			words := r.words[(int(uint32(slot))-1)*width:]
			for c, column := range r.columns {
				if words[c] != column[i] {
					continue search
				}
			}
			id = int32(slot) - 1
			break
		}
		r.ids[i] = id
	}
}

// probeOneWord is the end of probe for one column. It takes a branch only where another key has a row's first slot.
func (r *keyReader) probeOneWord(add bool) {
	slots, mask, known := r.slots, uint64(len(r.slots)-1), r.words
	column, ids := r.columns[0][:len(r.hashes)], r.ids[:len(r.hashes)]
	added, groups := vector.Resize(r.added, len(ids)), int32(r.groups)
	for i, hash := range r.hashes {
		at, word := home(hash, len(slots)), column[i]
		slot := slots[at]
		for bit(slot != 0)&bit(slot>>32 != hash>>32) != 0 ||
			bit(slot != 0)&bit(known[max(int32(slot), 1)-1] != word) != 0 {
			at = (at + 1) & mask
			slot = slots[at]
		}
		id := int32(slot)
		if add {
			isNew := (id - 1) >> 31 // all ones, or 0
			known[groups], added[int(groups)-r.groups] = word, int32(i)
			groups -= isNew
			id |= groups & isNew
			slots[at] = hash>>32<<32 | uint64(id)
		}
		ids[i] = id - 1
	}
	r.added = added[:int(groups)-r.groups]
	if add { // workers that only look up share the table
		r.groups = int(groups)
	}
}
