package store

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// cursor yields the rows of a range of an index. It implements plan.Cursor.
type cursor struct {
	reader  *reader
	found   []hit // all that is left of a short range
	merging bool  // the range is longer, and merger has it

	// What one range leaves for the next:
	merger      *merger
	room        []hit // backs found
	key, lo, hi []byte

	roomBuf [2]hit
	keyBuf  [24]byte
}

// Seek implements plan.Reader.
func (r *reader) Seek(index int, keys plan.KeyRange, spent plan.Cursor) (plan.Cursor, error) {
	c, ok := spent.(*cursor)
	if !ok {
		c = &cursor{}
	}
	c.reader = r
	if err := c.open(index, keys); err != nil {
		return nil, err
	}
	return c, nil
}

// release lets go of all that c has read, and keeps its memory.
func (c *cursor) release() {
	clear(c.room)
	if c.merging {
		c.merger.release()
	}
	c.found, c.merging = nil, false
}

// afterNull is the least key of a column that is not NULL.
const afterNull = "\x01"

func (ix *index) hasColumnsFor(keys plan.KeyRange) bool {
	if keys.Range != nil {
		return len(keys.Equal) < len(ix.Columns)
	}
	return len(keys.Equal) <= len(ix.Columns)
}

func (c *cursor) open(index int, keys plan.KeyRange) error {
	indexes := c.reader.layout.schema.indexes
	if index < 0 || index >= len(indexes) || !indexes[index].hasColumnsFor(keys) {
		return fmt.Errorf("the table has no index %d with that many columns", index)
	}
	ix := &indexes[index]
	if ix.ID > c.reader.lastIndex {
		return errSnapshotTooOld
	}
	c.release()
	if c.key == nil {
		c.key, c.room = c.keyBuf[:0], c.roomBuf[:0]
	}
	c.key = c.key[:0]
	for k, v := range keys.Equal {
		c.key = ix.appendKeyPart(c.key, k, v)
	}
	if len(keys.Equal) == len(ix.Columns) {
		unique := ix.isDistinct() && !slices.ContainsFunc(keys.Equal, types.Value.IsNull)
		found, complete, err := c.reader.lookup(c.room[:0], index, c.key, unique)
		if err != nil {
			return err
		}
		if complete {
			if keys.Descending {
				slices.Reverse(found)
			}
			c.found, c.room = found, found
			return nil
		}
		clear(c.room[:cap(c.room)])
	}
	c.setBounds(ix, keys)
	if c.merger == nil {
		c.merger = &merger{}
	}
	c.merging = true
	c.merger.start(c.reader, index, wire.View(c.lo), wire.View(c.hi), keys.Descending)
	return nil
}

// setBounds sets lo and hi. No column's key is the start of another, so appending End gives a bound just above all
// keys that start so.
func (c *cursor) setBounds(ix *index, keys plan.KeyRange) {
	var r types.Range
	c.lo, c.hi = append(c.lo[:0], c.key...), append(c.hi[:0], c.key...)
	if keys.Range != nil {
		r = *keys.Range
	}
	switch {
	case keys.Range == nil:
	case r.Lo.IsNull():
		c.lo = append(c.lo, afterNull...)
	case r.LoOpen:
		c.lo = append(ix.appendKeyPart(c.lo, len(keys.Equal), r.Lo), sorted.End...)
	default:
		c.lo = ix.appendKeyPart(c.lo, len(keys.Equal), r.Lo)
	}
	if !r.Hi.IsNull() {
		c.hi = ix.appendKeyPart(c.hi, len(keys.Equal), r.Hi)
	}
	if r.Hi.IsNull() || !r.HiOpen {
		c.hi = append(c.hi, sorted.End...)
	}
}

func (c *cursor) next() (h hit, ok bool, err error) {
	if c.merging {
		return c.merger.next()
	}
	if len(c.found) == 0 {
		return hit{}, false, nil
	}
	h, c.found = c.found[0], c.found[1:]
	return h, true, nil
}

// fewHits is the most rows of one key that lookup collects from a layer.
const fewHits = 32

// lookup appends the rows of a whole key in the order of their ids, unless there are too many. The hits have no key.
func (r *reader) lookup(hits []hit, index int, key []byte, unique bool) (_ []hit, complete bool, err error) {
	var idBuf [fewHits + 1]int64
	sole := unique && !r.loaded
	ids, complete, err := r.sealedIDs(idBuf[:0], index, key, sole)
	if !complete {
		return nil, false, err
	}
	// No two committed rows have one unique key. So if a sealed row still has it, the buffer's keys need no search,
	// and are never even indexed for a table whose rows are only updated.
	first := committed
	for _, id := range ids {
		e := r.layers[committed].find(id)
		if e != nil && (!sole || !r.layout.schema.indexes[index].isKeyOf(key, e)) {
			continue
		}
		if sole {
			first = own
		}
		if r.layers[own].position(id) < 0 {
			hits = append(hits, hit{keyItem{id: id}, e})
		}
	}
	for layer := first; layer < layers; layer++ {
		if len(r.layers[layer].entries) == 0 {
			continue
		}
		var buf [fewHits]hit
		found, complete := r.layers[layer].lookup(buf[:0], index, key, unique)
		if !complete {
			return nil, false, nil
		}
		for _, h := range found {
			at, again := slices.BinarySearchFunc(hits, h.id, func(h hit, id RowID) int { return cmp.Compare(h.id, id) })
			if !again && (layer == own || r.layers[own].position(h.id) < 0) {
				hits = slices.Insert(hits, at, h)
			}
		}
	}
	return hits, true, nil
}

// sealedIDs appends the ids that an index's runs have for a key. If only one committed row can have that, the search
// ends at a row that still does.
func (r *reader) sealedIDs(ids []int64, index int, key []byte, sole bool) (_ []int64, complete bool, err error) {
	runs := r.layout.indexes[index]
	if !sole || len(runs) < 2 {
		return runs.Find(wire.View(key), ids, fewHits)
	}
	found, complete, err := runs.FindFirst(wire.View(key), ids, fewHits)
	if !complete || len(found) == 0 {
		return found, complete, err
	}
	if e := r.layers[committed].find(found[0]); e == nil || r.layout.schema.indexes[index].isKeyOf(key, e) {
		return found, true, nil
	}
	return runs.Find(wire.View(key), ids, fewHits)
}

// merger walks a range of an index's runs and of its trees in the buffers together.
type merger struct {
	reader     *reader
	index      int
	lo, hi     string
	descending bool

	runs     sorted.Iterator
	sealed   bool // runs stands on an entry that has not been returned
	finished bool // runs has no more
	trees    [layers]treeWalk

	skipped int // dead keys before the first committed row, or -1 once that has been met
}

// treeWalk takes hits from a tree a few at a time, so that no lock is held in between.
type treeWalk struct {
	hits []hit
	room []hit // backs hits
	from keyItem
	step int // 0 after the last hit was taken
}

func newMerger(r *reader, index int, lo, hi string, descending bool) *merger {
	m := &merger{}
	m.start(r, index, lo, hi, descending)
	return m
}

// release makes m ready for another start.
func (m *merger) release() {
	m.runs.Release()
	for layer := range layers {
		room := m.trees[layer].room
		clear(room)
		m.trees[layer] = treeWalk{room: room[:0]}
	}
	m.reader, m.sealed, m.finished = nil, false, false
}

func (m *merger) start(r *reader, index int, lo, hi string, descending bool) {
	m.reader, m.index, m.descending = r, index, descending
	m.lo, m.hi, m.skipped = lo, hi, -1
	m.startWalk(own, lo, hi)
	if !r.loaded {
		var narrowed bool
		m.skipped = 0
		if lo, hi, narrowed = r.narrow(index, lo, hi, descending); narrowed {
			m.skipped = minSkipped
		}
	}
	m.startWalk(committed, lo, hi)
	m.runs.Seek(r.layout.indexes[index], lo, hi, descending)
}

func (m *merger) startWalk(layer int, lo, hi string) {
	if len(m.reader.layers[layer].entries) > 0 {
		m.trees[layer] = treeWalk{room: m.trees[layer].room, from: keyItem{lo, math.MinInt64}, step: 4}
		if m.descending {
			m.trees[layer].from.key = hi
		}
	}
}

// meet is told of each committed row's key, and of the end. The way to the first may be worth remembering.
func (m *merger) meet(key string, isEnd bool) {
	switch {
	case m.skipped < minSkipped:
	case isEnd:
		m.reader.rememberEmpty(m.index, strings.Clone(m.lo), strings.Clone(m.hi))
	case m.descending:
		m.reader.rememberEmpty(m.index, justAbove(key), strings.Clone(m.hi))
	default:
		m.reader.rememberEmpty(m.index, strings.Clone(m.lo), strings.Clone(key))
	}
	m.skipped = -1
}

func (m *merger) skip(n int) {
	if m.skipped >= 0 {
		m.skipped += n
	}
}

func (m *merger) refill(layer int) {
	t := &m.trees[layer]
	var skipped int
	clear(t.room)
	room := slices.Grow(t.room[:0], t.step)[:0:t.step]
	t.hits, skipped = m.reader.layers[layer].seek(room, m.index, t.from, m.lo, m.hi, m.descending)
	t.room = t.hits
	if layer == committed {
		m.skip(skipped)
	}
	if len(t.hits) < t.step {
		t.step = 0
		return
	}
	t.from = t.hits[t.step-1].next(m.descending)
	t.step = min(4*t.step, vector.BatchRows)
}

// next returns the next row. The key of the hit is not to be kept.
func (m *merger) next() (hit, bool, error) {
	for {
		if !m.sealed && !m.finished {
			m.sealed = m.runs.Next()
			m.finished = !m.sealed
			m.skip(m.runs.Skipped)
		}
		if err := m.runs.Err(); err != nil {
			return hit{}, false, err
		}
		best := hit{keyItem: keyItem{wire.View(m.runs.Key), m.runs.Value}}
		from := -1
		for layer := range layers {
			t := &m.trees[layer]
			if len(t.hits) == 0 && t.step > 0 {
				m.refill(layer)
			}
			if len(t.hits) > 0 && (!m.sealed && from < 0 || t.hits[0].less(best.keyItem) != m.descending) {
				best, from = t.hits[0], layer
			}
		}
		switch {
		case from == own:
			m.trees[own].hits = m.trees[own].hits[1:]
			return best, true, nil
		case from == committed:
			m.trees[committed].hits = m.trees[committed].hits[1:]
		case !m.sealed:
			m.meet("", true)
			return hit{}, false, nil
		default:
			m.sealed = false
			if m.reader.layers[committed].position(best.id) >= 0 {
				m.skip(1)
				continue
			}
		}
		m.meet(best.key, false)
		if m.reader.layers[own].position(best.id) < 0 {
			return best, true, nil
		}
	}
}
