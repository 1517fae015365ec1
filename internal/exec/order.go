package exec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// sortOrder is sort keys among the columns of batches.
type sortOrder struct {
	positions  []int
	types      []types.Type
	descending []bool
	onlyGroups bool // among many rows, equal first keys need only stand together
	run        *run // if set, sorting stops when it does
}

func (o *sortOrder) add(position int, t types.Type, descending bool) {
	o.positions = append(o.positions, position)
	o.types = append(o.types, t)
	o.descending = append(o.descending, descending)
}

func (o sortOrder) compare(b *vector.Batch, i, j int32) int {
	return o.compareAcross(b, int(i), b, int(j))
}

// fewToSort is the most rows that are sorted by comparing them.
const fewToSort = 48

// sort returns the positions of b's rows in order. Rows that tie keep theirs.
func (o sortOrder) sort(b *vector.Batch) []int32 {
	var rows []int32
	o.run.interruptibly(b.Len, func() { rows = o.sortByWords(b) })
	return rows
}

// sortByWords makes each key a small unsigned number. As many as fit are packed into a word, and a radix sort orders
// the rows by each word in turn, the last keys first.
func (o sortOrder) sortByWords(b *vector.Batch) []int32 {
	rows := make([]int32, b.Len)
	for i := range rows {
		o.run.checkCancel(i)
		rows[i] = int32(i)
	}
	if b.Len <= fewToSort {
		slices.SortStableFunc(rows, func(i, j int32) int { return o.compare(b, i, j) })
		return rows
	}
	s := radixSorter{run: o.run, rows: rows, words: make([]uint64, b.Len)}
	field := make([]uint64, b.Len)
	for k, position := range slices.Backward(o.positions) {
		v := b.Cols[position]
		o.run.ordinals(field, v, o.types[k])
		s.pack(field, v.Nulls, o.descending[k])
		if v.HasNulls() {
			for i, null := range v.Nulls {
				field[i] = 1
				if null {
					field[i] = 0
				}
			}
			s.pack(field, nil, o.descending[k])
		}
	}
	s.sort()
	return s.rows
}

// ordinals sets dst to numbers that sort as v's values do.
func (r *run) ordinals(dst []uint64, v *vector.Vector, t types.Type) {
	switch v.Form {
	case vector.Ints:
		for i, n := range v.Ints {
			r.checkCancel(i)
			dst[i] = uint64(n) ^ 1<<63
		}
	case vector.Floats:
		for i, x := range v.Floats {
			r.checkCancel(i)
			dst[i] = types.FloatKey(x)
		}
	case vector.Wides:
		var pool keyPool
		var key []byte
		for i, w := range v.Wides {
			r.checkCancel(i)
			key = types.AppendKey(key[:0], t, types.WideValue(w))
			dst[i] = uint64(pool.findKey(key, true))
		}
		pool.rank(r, dst)
	default:
		if v.Form == vector.Strs && len(dst) <= fewTexts && t.IsString() {
			rankFew(dst, v.Strs, t)
		} else {
			r.numberTexts(dst, v, t).rank(r, dst)
		}
	}
}

// fewTexts is the most that are quicker to compare than to hash and give sort keys.
const fewTexts = 256

// rankFew sets dst to the texts' ranks.
func rankFew(dst []uint64, texts []string, t types.Type) {
	order := slices.Clone(vector.All(len(dst)))
	compare := func(i, j int32) int { return t.CompareStrings(texts[i], texts[j]) }
	slices.SortFunc(order, compare)
	rank := 0
	for k, i := range order {
		rank += bit(k > 0 && compare(order[k-1], i) != 0)
		dst[i] = uint64(rank)
	}
}

// numberTexts sets dst to numbers that are equal where v's values are, and returns the pool that gave them.
func (r *run) numberTexts(dst []uint64, v *vector.Vector, t types.Type) *keyPool {
	coder := wordCoder{t: t, pool: new(newKeyPool(t))}
	for from := 0; from < len(dst); from += vector.BatchRows {
		r.checkCancelNow()
		part := v.Slice(from, min(from+vector.BatchRows, len(dst)))
		for i, word := range coder.code(&part, true) {
			dst[from+i] = uint64(max(word, 0))
		}
	}
	return coder.pool
}

// rank replaces each key's number by its rank in the keys' order.
func (p *keyPool) rank(r *run, ids []uint64) {
	all, keys := slices.Clone(vector.All(len(p.texts))), sortKeys{ends: make([]int, 1, len(p.texts)+1)}
	for i, text := range p.texts {
		r.checkCancel(i)
		keys.text = p.t.AppendStringKey(vector.Reserved(keys.text, len(keys.text)+2*len(text)), text)
		keys.ends = append(keys.ends, len(keys.text))
	}
	keys.sortFrom(r, all, make([]uint64, len(all)), 0)
	ranks := make([]int32, len(all))
	for rank, id := range all {
		r.checkCancel(rank)
		ranks[id] = int32(rank)
	}
	for i, id := range ids {
		r.checkCancel(i)
		ids[i] = uint64(ranks[id])
	}
}

// sortKeys is numbered keys, end to end.
type sortKeys struct {
	text []byte
	ends []int // from that of no key
}

func (p *sortKeys) key(id int) []byte { return p.text[p.ends[id]:p.ends[id+1]] }

// sortFrom orders keys that are the same before an offset, eight bytes at a time. No key is the start of another.
func (p *sortKeys) sortFrom(r *run, ids []int32, words []uint64, offset int) {
	if len(ids) <= 4*fewToSort || offset > 256 {
		slices.SortFunc(ids, func(a, b int32) int {
			return bytes.Compare(p.key(int(a))[offset:], p.key(int(b))[offset:])
		})
		return
	}
	for i, id := range ids {
		r.checkCancel(i)
		var word [8]byte
		copy(word[:], p.key(int(id))[offset:])
		words[i] = binary.BigEndian.Uint64(word[:])
	}
	sortedWords, sortedIDs := r.radixSort(words, ids, 64)
	copy(words, sortedWords)
	copy(ids, sortedIDs)
	for start, end := 0, 0; start < len(ids); start = end {
		for end < len(ids) && words[end] == words[start] {
			end++
		}
		r.checkCancel(end)
		if end-start > 1 {
			r.checkCancelNow()
			p.sortFrom(r, ids[start:end], words[start:end], offset+8)
		}
	}
}

type radixSorter struct {
	*run
	rows  []int32
	words []uint64 // for each of rows
	used  int      // bits of them
}

// pack puts a field, given in the rows' first order, ahead of those packed before.
func (s *radixSorter) pack(field []uint64, nulls []bool, descending bool) {
	lo, hi := uint64(math.MaxUint64), uint64(0)
	for i, n := range field {
		if len(nulls) == 0 || !nulls[i] {
			lo, hi = min(lo, n), max(hi, n)
		}
	}
	if lo >= hi {
		return
	}
	for i, null := range nulls {
		if null {
			field[i] = lo
		}
	}
	width := bits.Len64(hi - lo)
	if s.used+width > 64 {
		s.sort()
		clear(s.words)
		s.used = 0
	}
	for i, row := range s.rows {
		s.checkCancel(i)
		n := field[row] - lo
		if descending {
			n = hi - field[row]
		}
		s.words[i] |= n << (s.used & 63)
	}
	s.used += width
}

func (s *radixSorter) sort() { s.words, s.rows = s.radixSort(s.words, s.rows, s.used) }

// radixSort orders rows by words of that many bits, and keeps the order of ties. It may return other slices.
func (r *run) radixSort(words []uint64, rows []int32, width int) ([]uint64, []int32) {
	if slices.IsSortedFunc(words, cmp.Compare) {
		return words, rows
	}
	const mostBits = 11
	most := min(bits.Len(uint(len(words))), mostBits)
	passes := (width + most - 1) / most
	digit := (width + passes - 1) / passes
	mask := uint64(1)<<digit - 1
	otherWords, otherRows := make([]uint64, len(words)), make([]int32, len(rows))
	var starts [1 << mostBits]int32
	for shift := 0; shift < width; shift += digit {
		clear(starts[:mask+1])
		for _, word := range words {
			starts[word>>(shift&63)&mask%(1<<mostBits)]++
		}
		if int(starts[words[0]>>shift&mask]) == len(words) {
			continue
		}
		at := int32(0)
		for i, count := range starts[:mask+1] {
			starts[i], at = at, at+count
		}
		for i, word := range words {
			r.checkCancel(i)
			start := &starts[word>>(shift&63)&mask%(1<<mostBits)]
			otherWords[*start], otherRows[*start] = word, rows[i]
			*start++
		}
		words, otherWords, rows, otherRows = otherWords, words, otherRows, rows
	}
	return words, rows
}
