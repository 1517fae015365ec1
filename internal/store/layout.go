package store

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/wire"
	"github.com/firndb/firn/partitions"
)

// layout is the sealed part of a table: its partitions, their deleted rows, and its indexes' runs. It is changed only
// between edit and its first use.
type layout struct {
	schema  *schema
	parts   list[*partitions.Partition]
	metas   list[partitionMeta] // one for each of parts
	deleted []*roaring.Bitmap   // may be shorter than parts
	indexes []sorted.Runs

	// These find a row by its id: see tier.
	ranges  [tiers]list[partitionRange]
	locator sorted.Runs

	set         atomic.Pointer[partitions.Set]
	emptyRanges atomic.Pointer[[]emptyRange]
	scheduled   atomic.Bool // maintenance has been told of it
}

// partitionMeta is what a table knows of one of its partitions.
type partitionMeta struct {
	serial uint64
	tier   tier
	level  uint8 // how often clustering has merged its rows
	full   bool  // it took no more rows, however few it has
}

// tier says how the rows of a partition are found. Within each of the first two, no ranges of ids overlap.
type tier uint8

const (
	consecutive tier = iota // by subtraction; bulk loads always qualify
	ascending               // by binary search
	scattered               // through the locator, which maps an id to a serial and a row
	tiers
)

// partitionRange maps a range of row ids to a partition. In the scattered tier, lo and hi are its serial.
type partitionRange struct {
	lo, hi int64
	part   int
}

// rowPosition is a partition of a layout, and a row within it.
type rowPosition struct{ part, row int }

// list is a slice to which one holder can append without a copy, while others keep their shorter ones.
type list[T any] struct {
	items   []T
	claimed *atomic.Int64 // the length of the longest that shares the array
}

func (l *list[T]) add(item T) {
	n := int64(len(l.items))
	if l.claimed == nil || len(l.items) == cap(l.items) || !l.claimed.CompareAndSwap(n, n+1) {
		l.items = slices.Clip(l.items)
		l.claimed = new(atomic.Int64)
		l.claimed.Store(n + 1)
	}
	l.items = append(l.items, item)
}

// without returns a new list of the items that are not unwanted.
func (l list[T]) without(unwanted func(T) bool) list[T] {
	return list[T]{items: slices.DeleteFunc(slices.Clone(l.items), unwanted)}
}

func newLayout(s *schema) *layout {
	return &layout{schema: s, indexes: make([]sorted.Runs, len(s.indexes))}
}

// edit returns a copy to change. It costs nothing for each partition.
func (l *layout) edit() *layout {
	return &layout{
		schema: l.schema, parts: l.parts, metas: l.metas, deleted: l.deleted,
		indexes: slices.Clone(l.indexes), ranges: l.ranges, locator: l.locator,
	}
}

func (l *layout) len() int { return len(l.parts.items) }

func (l *layout) part(i int) *partitions.Partition { return l.parts.items[i] }

func bitmapAt(bitmaps []*roaring.Bitmap, i int) *roaring.Bitmap {
	if i < len(bitmaps) {
		return bitmaps[i]
	}
	return nil
}

// padded adds nil bitmaps until there are n at least.
func padded(bitmaps []*roaring.Bitmap, n int) []*roaring.Bitmap {
	return append(bitmaps, make([]*roaring.Bitmap, max(n-len(bitmaps), 0))...)
}

// live returns how many rows of a partition are not deleted.
func (l *layout) live(i int) int {
	if deleted := bitmapAt(l.deleted, i); deleted != nil {
		return l.part(i).Rows() - int(deleted.GetCardinality())
	}
	return l.part(i).Rows()
}

func (l *layout) isLive(at rowPosition) bool {
	deleted := bitmapAt(l.deleted, at.part)
	return at.row < l.part(at.part).Rows() && (deleted == nil || !deleted.ContainsInt(at.row))
}

func (l *layout) partitions() *partitions.Set {
	if l.set.Load() == nil {
		l.set.Store(partitions.NewSet(l.schema.fields, l.parts.items))
	}
	return l.set.Load()
}

func idRange(p *partitions.Partition) (lo, hi RowID, ascend bool) {
	ids := p.Stats(nil, plan.RowID)
	return ids.Min.Int(), ids.Max.Int(), ids.Sorted
}

// search returns the first range of a tier that reaches lo, and whether it starts by hi.
func (l *layout) search(t tier, lo, hi int64) (int, bool) {
	ranges := l.ranges[t].items
	i := sort.Search(len(ranges), func(i int) bool { return ranges[i].hi >= lo })
	return i, i < len(ranges) && ranges[i].lo <= hi
}

func (l *layout) tierFor(p *partitions.Partition) tier {
	lo, hi, ascend := idRange(p)
	if _, taken := l.search(consecutive, lo, hi); ascend && hi-lo == int64(p.Rows()-1) && !taken {
		return consecutive
	}
	if _, taken := l.search(ascending, lo, hi); ascend && !taken {
		return ascending
	}
	return scattered
}

func (l *layout) rangeOf(i int) partitionRange {
	s := l.metas.items[i]
	if s.tier == scattered {
		return partitionRange{int64(s.serial), int64(s.serial), i}
	}
	lo, hi, _ := idRange(l.part(i))
	return partitionRange{lo, hi, i}
}

// add appends a partition. Its rows, if scattered, are still to be put in the locator.
func (l *layout) add(p *partitions.Partition, s partitionMeta) {
	l.parts.add(p)
	l.metas.add(s)
	h := l.rangeOf(l.len() - 1)
	ranges := &l.ranges[s.tier]
	if i, _ := l.search(s.tier, h.lo, h.hi); i < len(ranges.items) {
		*ranges = list[partitionRange]{items: spliced(ranges.items, i, false, h)}
	} else {
		ranges.add(h)
	}
}

// attach appends a new partition, and adds to located whatever the locator needs for it.
func (l *layout) attach(p *partitions.Partition, s partitionMeta, located *sorted.Batch) error {
	s.tier = l.tierFor(p)
	l.add(p, s)
	if s.tier == scattered {
		return addLocations(located, p, s.serial)
	}
	return nil
}

// rearrange keeps only some partitions, in the order given.
func (l *layout) rearrange(order []int) {
	parts := make([]*partitions.Partition, len(order))
	metas := make([]partitionMeta, len(order))
	deleted := make([]*roaring.Bitmap, len(order))
	for i, old := range order {
		parts[i], metas[i], deleted[i] = l.part(old), l.metas.items[old], bitmapAt(l.deleted, old)
	}
	l.parts = list[*partitions.Partition]{items: parts}
	l.metas = list[partitionMeta]{items: metas}
	l.deleted = deleted
	l.rebuildRanges()
}

func (l *layout) rebuildRanges() {
	l.ranges = [tiers]list[partitionRange]{}
	for i, s := range l.metas.items {
		l.ranges[s.tier].items = append(l.ranges[s.tier].items, l.rangeOf(i))
	}
	for _, ranges := range l.ranges {
		slices.SortFunc(ranges.items, func(a, b partitionRange) int { return cmp.Compare(a.lo, b.lo) })
	}
}

// rowBits is how much of a locator's value is the row; the rest is the serial.
const rowBits = 24

func addLocations(b *sorted.Batch, p *partitions.Partition, serial uint64) error {
	ids, err := p.Column(nil, plan.RowID)
	if err != nil {
		return err
	}
	var key [8]byte
	b.Grow(p.Rows())
	for row := range p.Rows() {
		binary.BigEndian.PutUint64(key[:], uint64(ids.Value(row).Int()))
		b.Add(key[:], int64(serial<<rowBits)|int64(row))
	}
	return nil
}

// located returns the position for a value of the locator, unless the row has left it since.
func (l *layout) located(value int64) (rowPosition, bool) {
	i, ok := l.search(scattered, value>>rowBits, value>>rowBits)
	if !ok {
		return rowPosition{}, false
	}
	at := rowPosition{l.ranges[scattered].items[i].part, int(value & (1<<rowBits - 1))}
	return at, l.isLive(at)
}

func (l *layout) stillLocated(value int64) bool {
	_, ok := l.located(value)
	return ok
}

// locate finds the row of an id, if it is there and not deleted.
func (l *layout) locate(id RowID) (at rowPosition, found bool, err error) {
	if i, ok := l.search(consecutive, id, id); ok {
		h := l.ranges[consecutive].items[i]
		at = rowPosition{h.part, int(id - h.lo)}
		if l.isLive(at) {
			return at, true, nil
		}
	}
	if i, ok := l.search(ascending, id, id); ok {
		at.part = l.ranges[ascending].items[i].part
		if at.row, found, err = searchIDs(l.part(at.part), id); err != nil {
			return at, false, err
		}
		if found && l.isLive(at) {
			return at, true, nil
		}
	}
	var key [8]byte
	var buf [8]int64
	binary.BigEndian.PutUint64(key[:], uint64(id))
	values, _, err := l.locator.Find(wire.View(key[:]), buf[:0], math.MaxInt)
	for _, value := range values {
		if at, ok := l.located(value); ok {
			return at, true, nil
		}
	}
	return at, false, err
}

// searchIDs finds an id within the range of a partition whose ids ascend. Every other step interpolates, so that
// mostly one page is read.
func searchIDs(p *partitions.Partition, id RowID) (row int, found bool, err error) {
	first, last, _ := idRange(p)
	for lo, hi, step := 0, p.Rows()-1, 0; lo <= hi && first <= id && id <= last; step++ {
		row = (lo + hi) / 2
		if (step < 4 || step%2 == 0) && first < last {
			row = lo + int(float64(id-first)/float64(last-first)*float64(hi-lo))
		}
		v, err := p.Value(nil, plan.RowID, row)
		switch {
		case err != nil:
			return 0, false, err
		case v.Int() == id:
			return row, true, nil
		case v.Int() < id:
			lo, first = row+1, v.Int()+1
		default:
			hi, last = row-1, v.Int()-1
		}
	}
	return 0, false, nil
}

// mustLocate is locate for a row that something else says is there.
func (l *layout) mustLocate(id RowID) (rowPosition, error) {
	at, found, err := l.locate(id)
	if err == nil && !found {
		err = fmt.Errorf("the table is %w: no partition has row %d", wire.ErrDamaged, id)
	}
	return at, err
}

func (l *layout) value(at rowPosition, col int) (types.Value, error) {
	return l.part(at.part).Value(l.schema.fields, col, at.row)
}

// cowBitmaps is a list of bitmaps that copies itself, and each of them, before the first change.
type cowBitmaps struct {
	list    []*roaring.Bitmap
	private map[int]*roaring.Bitmap
}

func (b *cowBitmaps) add(at rowPosition) { b.of(at.part).Add(uint32(at.row)) }

// of returns a bitmap that may be changed.
func (b *cowBitmaps) of(part int) *roaring.Bitmap {
	bitmap := b.private[part]
	if bitmap == nil {
		if b.private == nil {
			b.list = slices.Clone(b.list)
			b.private = map[int]*roaring.Bitmap{}
		}
		b.list = padded(b.list, part+1)
		bitmap = roaring.New()
		if b.list[part] != nil {
			bitmap = b.list[part].Clone()
		}
		b.list[part], b.private[part] = bitmap, bitmap
	}
	return bitmap
}

// setDeleted takes bitmaps that began as l's, and drops the partitions that are left with no row.
func (l *layout) setDeleted(deleted cowBitmaps) {
	emptied := false
	l.deleted = deleted.list
	for i, bitmap := range deleted.private {
		bitmap.RunOptimize()
		emptied = emptied || l.live(i) == 0
	}
	if emptied {
		l.rearrange(l.where(func(i int) bool { return l.live(i) > 0 }))
	}
}

// all returns the positions of all partitions.
func (l *layout) all() []int { return l.where(func(int) bool { return true }) }

// where returns the positions of the partitions that pass a test.
func (l *layout) where(test func(i int) bool) (positions []int) {
	for i := range l.len() {
		if test(i) {
			positions = append(positions, i)
		}
	}
	return positions
}
