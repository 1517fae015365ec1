package sorted

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/firndb/firn/internal/wire"
)

// Batch collects entries in any order, to become a run. The zero value is empty.
type Batch struct {
	keys  []byte
	items []item
	spare []item
}

type item struct {
	head   uint64 // eight bytes of the key, from where it may differ from those that it is sorted among
	value  int64
	offset int
	length int32
	weight int32
}

// Grow makes room for n more entries with keys of one integer.
func (b *Batch) Grow(n int) { b.items, b.keys = slices.Grow(b.items, n), slices.Grow(b.keys, 9*n) }

// Len returns the number of entries and tombstones.
func (b *Batch) Len() int { return len(b.items) }

// Add adds an entry. It copies the key, which does not start with End.
func (b *Batch) Add(key []byte, value int64) { b.add(key, value, 1) }

// Remove adds the tombstone of an entry.
func (b *Batch) Remove(key []byte, value int64) { b.add(key, value, -1) }

func (b *Batch) add(key []byte, value int64, weight int32) {
	b.items = append(b.items, item{value: value, offset: len(b.keys), length: int32(len(key)), weight: weight})
	b.keys = append(b.keys, key...)
}

func (b *Batch) key(it *item) []byte { return b.keys[it.offset:][:it.length] }

func (b *Batch) compare(x, y item) int {
	if x.head != y.head {
		return cmp.Compare(x.head, y.head)
	}
	if c := bytes.Compare(b.key(&x), b.key(&y)); c != 0 {
		return c
	}
	return cmp.Compare(x.value, y.value)
}

// radixItems is the size from which counting beats comparing.
const radixItems = 256

// sort leaves the items in disorder if ctx ends.
func (b *Batch) sort(ctx context.Context) {
	if !slices.IsSortedFunc(b.items, b.compare) {
		b.spare = slices.Grow(b.spare[:0], len(b.items))
		b.sortFrom(ctx, b.items, 0, maxRounds)
	}
}

// maxRounds is how many heads of a key are sorted by counting.
const maxRounds = 4

// sortFrom sorts items whose keys agree up to an offset: by their next head, and then its ties likewise.
func (b *Batch) sortFrom(ctx context.Context, items []item, offset, rounds int) {
	rest := func(it *item) []byte { return b.key(it)[min(offset, int(it.length)):] }
	shared := rest(&items[0])
	for i := 0; i < len(items) && len(shared) > 0; i++ {
		shared = shared[:commonPrefix(shared, rest(&items[i]))]
	}
	offset += len(shared)
	var differing uint64
	for i := range items {
		items[i].head = headOf(wire.View(rest(&items[i])))
		differing |= items[i].head ^ items[0].head
	}
	if len(items) < radixItems || differing == 0 || rounds == 0 {
		slices.SortFunc(items, b.compare)
		return
	}
	from, to := items, b.spare[:len(items)]
	for shift := 0; shift < 64 && ctx.Err() == nil; shift += 8 {
		if byte(differing>>shift) != 0 {
			distribute(to, from, shift)
			from, to = to, from
		}
	}
	if &from[0] != &items[0] {
		copy(items, from)
	}
	for len(items) > 0 && ctx.Err() == nil {
		n := 1
		for n < len(items) && items[n].head == items[0].head {
			n++
		}
		if n > 1 && !slices.IsSortedFunc(items[:n], b.compare) {
			b.sortFrom(ctx, items[:n], offset+8, rounds-1)
		}
		items = items[n:]
	}
}

// distribute orders items by one byte of their heads, and keeps the order of ties.
func distribute(to, from []item, shift int) {
	var next [256]int
	for i := range from {
		next[byte(from[i].head>>shift)]++
	}
	sum := 0
	for digit, n := range next {
		next[digit], sum = sum, sum+n
	}
	for _, it := range from {
		digit := byte(it.head >> shift)
		to[next[digit]] = it
		next[digit]++
	}
}

func (b *Batch) reset() { b.keys, b.items = b.keys[:0], b.items[:0] }

// Values empties b, and returns its values in the order of their entries.
func (b *Batch) Values(ctx context.Context) ([]int64, error) {
	defer b.reset()
	b.sort(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	values := make([]int64, len(b.items))
	for i := range b.items {
		values[i] = b.items[i].value
	}
	return values, nil
}

// Run empties b into a run, which is nil if there is no entry that a tombstone does not cancel.
func (b *Batch) Run(hooks Hooks) (*Run, error) {
	defer b.reset()
	b.sort(context.Background())
	out, weight := builder{Hooks: hooks}, 0
	for i := range b.items {
		it := &b.items[i]
		weight += int(it.weight)
		repeats := i+1 < len(b.items) && it.value == b.items[i+1].value &&
			bytes.Equal(b.key(it), b.key(&b.items[i+1]))
		if weight == 0 || repeats {
			continue
		}
		if err := out.add(b.key(it), it.value, weight); err != nil {
			return nil, err
		}
		weight = 0
	}
	return out.finish()
}
