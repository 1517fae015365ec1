package store

import (
	"cmp"
	"encoding/binary"
	"fmt"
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
	slots   list[slot]        // one for each of parts
	deleted []*roaring.Bitmap // may be shorter than parts
	indexes []sorted.Runs

	// A row is found by its id through the home of its partition: see tier.
	homes   [tiers]list[home]
	locator sorted.Runs

	set      atomic.Pointer[partitions.Set]
	reviewed atomic.Bool // upkeep has been told of it
}

// slot is what a table knows of one of its partitions.
type slot struct {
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

// home gives the partition for a range of ids, or in the scattered tier for a serial.
type home struct {
	lo, hi int64
	part   int
}

// place is where a row lies.
type place struct{ part, row int }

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

func newLayout(s *schema) *layout {
	return &layout{schema: s, indexes: make([]sorted.Runs, len(s.indexes))}
}

// edit returns a copy to change. It costs nothing for each partition.
func (l *layout) edit() *layout {
	return &layout{
		schema: l.schema, parts: l.parts, slots: l.slots, deleted: l.deleted,
		indexes: slices.Clone(l.indexes), homes: l.homes, locator: l.locator,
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

func (l *layout) live(i int) int {
	if deleted := bitmapAt(l.deleted, i); deleted != nil {
		return l.part(i).Rows() - int(deleted.GetCardinality())
	}
	return l.part(i).Rows()
}

func (l *layout) isLive(at place) bool {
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

// search returns the first home of a tier that reaches lo, and whether it starts by hi.
func (l *layout) search(t tier, lo, hi int64) (int, bool) {
	homes := l.homes[t].items
	i := sort.Search(len(homes), func(i int) bool { return homes[i].hi >= lo })
	return i, i < len(homes) && homes[i].lo <= hi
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

func (l *layout) homeOf(i int) home {
	s := l.slots.items[i]
	if s.tier == scattered {
		return home{int64(s.serial), int64(s.serial), i}
	}
	lo, hi, _ := idRange(l.part(i))
	return home{lo, hi, i}
}

// add appends a partition. Its rows, if scattered, are still to be put in the locator.
func (l *layout) add(p *partitions.Partition, s slot) {
	l.parts.add(p)
	l.slots.add(s)
	h, homes := l.homeOf(l.len()-1), &l.homes[s.tier]
	if i, _ := l.search(s.tier, h.lo, h.hi); i < len(homes.items) {
		*homes = list[home]{items: edited(homes.items, i, false, h)}
	} else {
		homes.add(h)
	}
}

// attach appends a new partition, and adds to located whatever the locator needs for it.
func (l *layout) attach(p *partitions.Partition, s slot, located *sorted.Batch) error {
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
	slots := make([]slot, len(order))
	deleted := make([]*roaring.Bitmap, len(order))
	for i, old := range order {
		parts[i], slots[i], deleted[i] = l.part(old), l.slots.items[old], bitmapAt(l.deleted, old)
	}
	l.parts = list[*partitions.Partition]{items: parts}
	l.slots = list[slot]{items: slots}
	l.deleted = deleted
	l.findHomes()
}

func (l *layout) findHomes() {
	l.homes = [tiers]list[home]{}
	for i, s := range l.slots.items {
		l.homes[s.tier].items = append(l.homes[s.tier].items, l.homeOf(i))
	}
	for _, homes := range l.homes {
		slices.SortFunc(homes.items, func(a, b home) int { return cmp.Compare(a.lo, b.lo) })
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

// located returns the place for a value of the locator, unless the row has left it since.
func (l *layout) located(value int64) (place, bool) {
	i, ok := l.search(scattered, value>>rowBits, value>>rowBits)
	if !ok {
		return place{}, false
	}
	at := place{l.homes[scattered].items[i].part, int(value & (1<<rowBits - 1))}
	return at, l.isLive(at)
}

func (l *layout) stillLocated(value int64) bool {
	_, ok := l.located(value)
	return ok
}

// locate finds the row of an id, if it is there and not deleted.
func (l *layout) locate(id RowID) (at place, found bool, err error) {
	if i, ok := l.search(consecutive, id, id); ok {
		h := l.homes[consecutive].items[i]
		at = place{h.part, int(id - h.lo)}
		if l.isLive(at) {
			return at, true, nil
		}
	}
	if i, ok := l.search(ascending, id, id); ok {
		at.part = l.homes[ascending].items[i].part
		ids, err := l.part(at.part).Column(nil, plan.RowID)
		if err != nil {
			return at, false, err
		}
		at.row, found = sort.Find(l.part(at.part).Rows(), func(row int) int {
			return cmp.Compare(id, ids.Value(row).Int())
		})
		if found && l.isLive(at) {
			return at, true, nil
		}
	}
	var key [8]byte
	var room [8]int64
	binary.BigEndian.PutUint64(key[:], uint64(id))
	values, _, err := l.locator.Find(wire.View(key[:]), room[:0], -1)
	for _, value := range values {
		if at, ok := l.located(value); ok {
			return at, true, nil
		}
	}
	return at, false, err
}

// mustLocate is locate for a row that something else says is there.
func (l *layout) mustLocate(id RowID) (place, error) {
	at, found, err := l.locate(id)
	if err == nil && !found {
		err = fmt.Errorf("the table is %w: no partition has row %d", wire.ErrDamaged, id)
	}
	return at, err
}

func (l *layout) value(at place, col int) (types.Value, error) {
	return l.part(at.part).Value(l.schema.fields, col, at.row)
}

// bitmaps is a list of bitmaps that copies itself, and each of them, before the first change.
type bitmaps struct {
	list    []*roaring.Bitmap
	private map[int]*roaring.Bitmap
}

func (b *bitmaps) add(at place) {
	bitmap := b.private[at.part]
	if bitmap == nil {
		if b.private == nil {
			b.list = slices.Clone(b.list)
			b.private = map[int]*roaring.Bitmap{}
		}
		b.list = append(b.list, make([]*roaring.Bitmap, max(at.part+1-len(b.list), 0))...)
		bitmap = roaring.New()
		if b.list[at.part] != nil {
			bitmap = b.list[at.part].Clone()
		}
		b.list[at.part], b.private[at.part] = bitmap, bitmap
	}
	bitmap.Add(uint32(at.row))
}

// setDeleted takes bitmaps that began as l's, and drops the partitions that are left with no row. It reports whether
// there were any such.
func (l *layout) setDeleted(deleted bitmaps) (shed bool) {
	l.deleted = deleted.list
	for i, bitmap := range deleted.private {
		bitmap.RunOptimize()
		shed = shed || l.live(i) == 0
	}
	if shed {
		l.rearrange(l.where(func(i int) bool { return l.live(i) > 0 }))
	}
	return shed
}

// where returns the positions of the partitions that pass a test.
func (l *layout) where(test func(i int) bool) (positions []int) {
	for i := range l.len() {
		if test(i) {
			positions = append(positions, i)
		}
	}
	return positions
}
