package store

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/partitions"
)

// load is a write in the form of a layout: partitions of new rows, edits of old partitions, and keys. It is how a
// transaction holds millions of rows, and how they commit without passing through the log. A Loader makes one of new
// rows, a Rewriter of changed ones, and a sealer of a buffer.
//
// A load lies under the table's buffer. So it must be about no row that the buffer has an entry for, in any version
// that it is laid over.
type load struct {
	clears bool // it first deletes all rows, those of the buffer too. Only a transaction's first load does
	edits  []edit
	parts  []*partitions.Partition
	inBulk bool          // parts were filled one after the other, in the order of any cluster key
	runs   []sorted.Runs // by index. In a transaction, those of all its loads up to this one
	added  int64         // rows, less those deleted

	applied [2]atomic.Pointer[appliedLoad] // a snapshot's and the latest version's, the newer first
}

// appliedLoad is a layout before and after a transaction's loads up to one.
type appliedLoad struct{ base, result *layout }

func (l *load) addEdit(e edit) {
	if !e.rows.IsEmpty() {
		e.rows.RunOptimize()
		e.ids.RunOptimize()
		l.edits = append(l.edits, e)
	}
}

// blocks yields all that a log record of l refers to.
func (l *load) blocks(yield func(*block.Block) bool) {
	written := layout{parts: list[*partitions.Partition]{items: l.writtenParts()}, indexes: l.runs}
	written.blocks(yield)
}

func (l *load) writtenParts() []*partitions.Partition {
	parts := slices.Clip(l.parts)
	for _, e := range l.edits {
		if e.to != nil {
			parts = append(parts, e.to)
		}
	}
	return parts
}

// rows returns the rows that l inserts or updates.
func (l *load) rows(s *schema) *partitions.Set {
	deleted := make([]*roaring.Bitmap, len(l.parts))
	for _, e := range l.edits {
		if e.to != nil {
			deleted = append(deleted, e.others())
		}
	}
	return partitions.NewSet(s.fields, l.writtenParts()).With(nil, deleted)
}

// levelOf returns the level of clustering that a sorted series of that many partitions has reached.
func levelOf(parts int) uint8 { return uint8(bits.Len(uint(parts)) / 2) }

func (l *load) resultOver(base *layout) *layout {
	for i := range l.applied {
		if a := l.applied[i].Load(); a != nil && a.base == base {
			return a.result
		}
	}
	return nil
}

// applyLoads returns a layout with a transaction's loads. It goes on from the last answer for the same layout.
func applyLoads(loads []*load, base *layout, t *Table) (*layout, error) {
	last := loads[len(loads)-1]
	if result := last.resultOver(base); result != nil {
		return result, nil
	}
	start := base
	if loads[0].clears {
		start = newLayout(base.schema)
	}
	result, rest := start.edit(), loads
	for i, l := range slices.Backward(loads) {
		if earlier := l.resultOver(base); earlier != nil {
			result = earlier.edit()
			rest = loads[i+1:]
			break
		}
	}
	for _, l := range rest {
		if err := l.applyRows(result, t); err != nil {
			return nil, err
		}
	}
	result.indexes = slices.Clone(start.indexes)
	if err := last.applyKeys(result); err != nil {
		return nil, err
	}
	last.applied[1].Store(last.applied[0].Swap(&appliedLoad{base, result}))
	if n := len(loads); n > 1 { // or a long transaction would keep a layout for each of its loads
		loads[n-2].applied[1].Store(nil)
	}
	return result, nil
}

func (l *load) applyKeys(to *layout) (err error) {
	if to.len() == 0 { // every entry has its tombstone
		clear(to.indexes)
		to.locator = nil
		return nil
	}
	for i, runs := range l.runs {
		if to.indexes[i], err = withRuns(to.indexes[i], runs, sorted.Hooks{}); err != nil {
			return err
		}
	}
	return nil
}

// applyRows changes the partitions of a layout that is being edited.
func (l *load) applyRows(to *layout, t *Table) error {
	homeless, err := l.applyEdits(to)
	if err != nil {
		return err
	}
	var located sorted.Batch
	attach := func(p *partitions.Partition, meta partitionMeta) error {
		meta.serial = t.counters.lastSerial.Add(1)
		if err := to.attach(p, meta, &located); err != nil || located.Len() < sealStep {
			return err
		}
		return to.locateAll(&located)
	}
	for _, e := range homeless {
		if others := e.others(); others != nil {
			to.deleted = append(padded(slices.Clip(to.deleted), to.len()), others)
		}
		if err := attach(e.to, partitionMeta{}); err != nil {
			return err
		}
	}
	for i, p := range l.parts {
		meta := partitionMeta{full: i < len(l.parts)-1}
		if l.inBulk && t.clustered() {
			meta.level = levelOf(len(l.parts))
		}
		if err := attach(p, meta); err != nil {
			return err
		}
	}
	return to.locateAll(&located)
}

// applyEdits returns the patches whose rows have left their partitions. It has deleted those rows where they are now.
func (l *load) applyEdits(to *layout) (homeless []edit, err error) {
	if len(l.edits) == 0 {
		return nil, nil
	}
	byStamp := make(map[uint64]int, to.len())
	for i, p := range to.parts.items {
		byStamp[p.Stamp()] = i
	}
	parts := slices.Clone(to.parts.items)
	deleted := cowBitmaps{list: to.deleted}
	for _, e := range l.edits {
		i, found := byStamp[e.of]
		switch inPlace := found && parts[i] == to.part(i) && to.allLive(i, e.rows); {
		case inPlace && e.to == nil:
			deleted.of(i).Or(e.rows)
			continue
		case inPlace && e.to.Rows() == parts[i].Rows():
			parts[i] = e.to
			continue
		case e.to != nil:
			homeless = append(homeless, e)
		}
		for id := range roaring64.Values(e.ids) {
			at, err := to.mustLocate(RowID(id))
			if err != nil {
				return nil, err
			}
			deleted.add(at)
		}
	}
	to.parts = list[*partitions.Partition]{items: parts}
	to.setDeleted(deleted)
	return homeless, nil
}

// allLive reports whether a partition has all of some rows, which are not none.
func (l *layout) allLive(part int, rows *roaring.Bitmap) bool {
	deleted := bitmapAt(l.deleted, part)
	return int(rows.Maximum()) < l.part(part).Rows() && (deleted == nil || !deleted.Intersects(rows))
}
