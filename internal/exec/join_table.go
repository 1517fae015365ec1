package exec

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// joinTable is a join's build side, indexed by its keys. Each different key is a group of rows.
type joinTable struct {
	*join
	rows     *vector.Batch // followed by a row of NULLs, if the probe side is kept
	count    int
	keySets  []*keySet
	withNull []int32 // the rows with a NULL in some key, for NOT IN

	// One integer key whose values lie close is numbered by counting bits, and so is one of several that tells the rows
	// apart by itself. Any others are numbered by a keyTable or, if there are many rows, a rowIndex.
	dense    *keyBits
	denseKey int
	ranks    []int32 // the bits set before each of dense's words
	hashed   *keyTable
	indexed  *rowIndex

	starts   []int32 // where each group begins in order; nil if each has one row
	order    []int32 // the rows by group; nil if they are in that order already
	ranges   *joinRanges
	byBranch []*joinTable

	states []atomic.Uint32 // of each row, if the join needs them
}

func (j *join) newTable(rows *spool) (*joinTable, error) {
	defer rows.counter.since(now())
	all, err := rows.load(rows.chunks)
	if err != nil {
		return nil, err
	}
	t := &joinTable{join: j, rows: all, count: all.Len}
	j.f.interruptibly(all.Len, func() { t.index(rows.types) })
	return t, nil
}

func (t *joinTable) indexKeys(columns []types.Type) {
	for _, position := range t.build.keys {
		t.rows.Cols[position].Narrow()
		values := t.rows.Cols[position].Slice(0, t.count)
		t.keySets = append(t.keySets, &keySet{t: columns[position], values: &values})
	}
	t.arrange(t.number())
}

func (t *joinTable) index(columns []types.Type) {
	t.indexKeys(columns)
	for i := 0; i < len(t.branches) && !t.unique(); i++ {
		t.byBranch = append(t.byBranch, &joinTable{join: t.branches[i], rows: t.rows, count: t.count})
		t.byBranch[i].indexKeys(columns)
	}
	for _, v := range t.rows.Cols {
		if t.probe.kept {
			v.Append(types.Value{})
		}
		// With the row's number as its code, what follows the join can work once for each row of the build side.
		if v.Form == vector.Strs && len(v.Strs) > 0 {
			v.Form = vector.Codes
			v.Dict = &vector.Dict{Strs: v.Strs}
			v.Codes = make([]uint32, len(v.Strs))
			for i := range v.Codes {
				v.Codes[i] = uint32(i)
			}
		}
	}
}

// number returns each row's group, or -1 for a row that nothing can match.
func (t *joinTable) number() (ids []int32, groups int) {
	ids = make([]int32, t.count)
	if len(t.keySets) == 0 {
		return ids, 1
	}
	for row := 0; t.NullAware && row < t.count; row++ {
		t.f.checkCancel(row)
		if slices.ContainsFunc(t.keySets, func(k *keySet) bool { return k.values.IsNull(row) }) {
			t.withNull = append(t.withNull, int32(row))
		}
	}
	if key, ok := t.findDenseKey(); ok {
		set := t.keySets[key]
		t.denseKey, t.dense, t.ranks = key, set.bits(), make([]int32, len(set.bits().words))
		for i, word := range t.dense.words {
			t.ranks[i], groups = int32(groups), groups+bits.OnesCount64(word)
		}
		for from := 0; from < t.count; from += morselRows {
			t.f.checkCancelNow()
			t.rank(ids[from:min(from+morselRows, t.count)], set.values.Ints[from:])
		}
		dropNulls(ids, set.values)
		return ids, groups
	}
	keys := emptyBatch(len(t.keySets))
	whole := &vector.Batch{}
	var kinds []types.Type
	for _, set := range t.keySets {
		whole.Cols = append(whole.Cols, set.values)
		kinds = append(kinds, set.t)
	}
	whole.Len = t.count
	if t.count >= indexedRows && !suitsKeyTable(whole, kinds) {
		index, ids, groups, err := t.f.newRowIndex(whole, kinds)
		if err != nil {
			panic(interruption{err})
		}
		if index != nil {
			t.indexed = index
			return ids, groups
		}
	}
	t.hashed = newKeyTable(kinds)
	r := t.hashed.reader()
	for from := 0; from < t.count; from += vector.BatchRows {
		t.f.checkCancelNow()
		keys.View(whole, from, min(from+vector.BatchRows, t.count))
		assigned, _ := r.assign(keys.Cols, keys.Len)
		copy(ids[from:], assigned)
		if from == 0 && 2*r.groups > keys.Len {
			r.reserve(t.count + vector.BatchRows)
		}
	}
	return ids, r.groups
}

func (t *joinTable) findDenseKey() (key int, found bool) {
	isDense := func(s *keySet) bool { return s.bits() != nil && s.bits().exact() }
	if only := t.keySets[0]; len(t.keySets) == 1 {
		matchesNull := t.Keys[0].NullSafe && slices.Contains(only.values.Nulls, true)
		return 0, !matchesNull && isDense(only)
	}
	isOdd := func(s *keySet) bool { return s.values.Form != vector.Ints || slices.Contains(s.values.Nulls, true) }
	if t.NullAware || t.count >= indexedRows || slices.ContainsFunc(t.keySets, isOdd) {
		return 0, false
	}
	key = slices.IndexFunc(t.keySets, func(s *keySet) bool { return isDense(s) && s.bits().count() == t.count })
	return key, key >= 0
}

// suitsKeyTable reports whether the keys lie close enough for an array, or are few enough for the cache.
func suitsKeyTable(keys *vector.Batch, kinds []types.Type) bool {
	rows, stride := make([]int32, vector.BatchRows), keys.Len/vector.BatchRows
	for i := range rows {
		rows[i] = int32(i*stride + int(mix(0, int64(i))%uint64(stride)))
	}
	sample, seen := emptyBatch(len(kinds)), newKeyTable(kinds).reader()
	sample.Gather(keys, rows)
	seen.assign(sample.Cols, sample.Len)
	isText := func(t types.Type) bool { return t.Class() == types.Bytes }
	if _, cells := seen.neededSpans(); cells <= float64(cellsPerKey*keys.Len) && !slices.ContainsFunc(kinds, isText) {
		return true
	}
	repeats := sample.Len - seen.groups // about the square of the sample, over twice the number of keys
	return repeats > sample.Len*sample.Len/indexedRows
}

func (t *joinTable) rank(ids []int32, keys []int64) {
	words, ranks, lo, cells := t.dense.words, t.ranks[:len(t.dense.words)], t.dense.lo, t.dense.cells
	for i, key := range keys[:len(ids)] {
		cell := min(uint64(key-lo), cells)
		upTo := words[cell/64] << (63 - cell%64) // the key's own bit is on top
		ids[i] = (ranks[cell/64]+int32(bits.OnesCount64(upTo)))&int32(int64(upTo)>>63) - 1
	}
}

func dropNulls(ids []int32, key *vector.Vector) {
	for i, null := range key.Nulls {
		if null {
			ids[i] = -1
		}
	}
}

func (t *joinTable) arrange(ids []int32, groups int) {
	valid, ascending := 0, true
	for i, id := range ids {
		if id >= 0 {
			valid++
		}
		ascending = ascending && id >= 0 && (i == 0 || id >= ids[i-1])
	}
	if !ascending {
		t.order = make([]int32, valid)
	}
	if valid == groups {
		for row := 0; row < len(ids) && !ascending; row++ {
			t.f.checkCancel(row)
			if id := ids[row]; id >= 0 {
				t.order[id] = int32(row)
			}
		}
		return
	}
	t.starts = make([]int32, groups+2)
	for row, id := range ids {
		t.f.checkCancel(row)
		t.starts[id+2]++
	}
	t.starts[1] = 0
	for i := 2; i < len(t.starts); i++ {
		t.starts[i] += t.starts[i-1]
	}
	if ascending {
		t.starts = t.starts[1:]
		return
	}
	for row, id := range ids {
		t.f.checkCancel(row)
		if id >= 0 {
			t.order[t.starts[id+1]] = int32(row)
			t.starts[id+1]++
		}
	}
}

func (t *joinTable) unique() bool { return t.starts == nil }

// group returns the offsets in order between which a group's rows lie.
func (t *joinTable) group(id int32) (from, to int32) {
	if t.starts == nil {
		return id, id + 1
	}
	return t.starts[id], t.starts[id+1]
}

// toRows replaces offsets in order by their rows.
func (t *joinTable) toRows(offsets []int32) {
	if t.order != nil {
		for i, at := range offsets {
			offsets[i] = t.order[at]
		}
	}
}

// finder looks keys up in a joinTable, for one worker.
type finder struct {
	*joinTable
	reader    *keyReader
	rowReader *rowIndexReader
	keys      []*vector.Vector
	narrow    vector.Vector
	ids       []int32
}

// find returns the group of each row of the probe side, or -1.
func (f *finder) find(b *vector.Batch) []int32 {
	f.keys = pick(f.keys, b.Cols, f.probe.keys)
	switch {
	case f.hashed != nil:
		if f.reader == nil {
			f.reader = f.hashed.reader()
		}
		f.ids = f.reader.lookup(f.keys, b.Len)
	case f.indexed != nil:
		if f.rowReader == nil {
			f.rowReader = &rowIndexReader{rowIndex: f.indexed, hasher: newRowHasher(f.indexed.types)}
		}
		f.ids = f.rowReader.lookup(f.keys, b.Len)
	case f.dense != nil:
		f.findDense(b.Len)
		return f.ids
	default:
		f.ids = vector.Resize(f.ids, b.Len)
		clear(f.ids)
	}
	for i, key := range f.keys {
		if !f.Keys[i].NullSafe {
			dropNulls(f.ids, key)
		}
	}
	return f.ids
}

// findDense finds the rows by the dense key, and then checks any others.
func (f *finder) findDense(n int) {
	f.ids = vector.Resize(f.ids, n)
	key := f.narrowed(f.keys[f.denseKey])
	f.rank(f.ids, key.Ints)
	dropNulls(f.ids, key)
	for k, set := range f.keySets {
		if k == f.denseKey || f.count == 0 {
			continue
		}
		key := f.narrowed(f.keys[k])
		for i, id := range f.ids {
			row := max(id, 0)
			if f.order != nil {
				row = f.order[row]
			}
			f.ids[i] = id | -int32(bit(set.values.Ints[row] != key.Ints[i]))
		}
		dropNulls(f.ids, key)
	}
}

// narrowed makes any wide values NULL: they equal no key of a dense table.
func (f *finder) narrowed(v *vector.Vector) *vector.Vector {
	if v.Form != vector.Wides {
		return v
	}
	f.narrow.Reset(vector.Ints, len(v.Wides))
	for i, w := range v.Wides {
		n, ok := w.Int64()
		f.narrow.Ints[i] = n
		if !ok || v.IsNull(i) {
			f.narrow.SetNull(i)
		}
	}
	return &f.narrow
}
