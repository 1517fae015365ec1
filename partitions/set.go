package partitions

import (
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Set is the partitions of a table as one reader sees them, numbered from 0, with their deleted rows. It never changes,
// and is safe for concurrent use.
type Set struct {
	fields  []Field
	sealed  []*Partition
	zones   []atomic.Pointer[zoneMap] // of sealed, by column; shared by the sets that With derives
	recent  []*Partition
	deleted []*roaring.Bitmap // may be shorter than the partitions
}

// NewSet returns the set of some partitions, with no row deleted.
//
// For the engine.
func NewSet(fields []Field, sealed []*Partition) *Set {
	return &Set{fields: fields, sealed: sealed, zones: make([]atomic.Pointer[zoneMap], len(fields)+1)}
}

// With returns the set of s's sealed partitions followed by recent, with the deleted rows of each.
//
// For the engine.
func (s *Set) With(recent []*Partition, deleted []*roaring.Bitmap) *Set {
	return &Set{fields: s.fields, sealed: s.sealed, zones: s.zones, recent: recent, deleted: deleted}
}

// Len returns the number of partitions.
func (s *Set) Len() int { return len(s.sealed) + len(s.recent) }

// Partition returns partition i.
//
// For the engine.
func (s *Set) Partition(i int) *Partition {
	if i < len(s.sealed) {
		return s.sealed[i]
	}
	return s.recent[i-len(s.sealed)]
}

// Stamp is that of partition i, or 0 if it is not sealed.
//
// For the engine.
func (s *Set) Stamp(i int) uint64 { return s.Partition(i).stamp }

// Field returns the field at a position, only to be read.
//
// For the engine.
func (s *Set) Field(col int) *Field { return fieldAt(s.fields, col) }

// Rows returns the number of rows in partition i, the deleted ones included.
func (s *Set) Rows(i int) int { return s.Partition(i).rows }

// Deleted returns the deleted rows of partition i, only to be read, or nil if it has none.
func (s *Set) Deleted(i int) *roaring.Bitmap {
	if i < len(s.deleted) {
		return s.deleted[i]
	}
	return nil
}

// Zone bounds a column of partition i. It counts deleted rows.
//
// For the engine.
func (s *Set) Zone(i, col int) encoding.Zone { return s.Partition(i).Stats(s.fields, col).Zone }

// Sum returns the total of an Exact column of partition i, unless it has only NULLs. It counts deleted rows.
//
// For the engine.
func (s *Set) Sum(i, col int) (sum types.Value, ok bool) {
	sum = s.Partition(i).Stats(s.fields, col).Sum
	return sum, !sum.IsNull()
}

// Column returns a column of partition i, still encoded.
//
// For the engine.
func (s *Set) Column(i, col int) (encoding.Column, error) {
	return s.Partition(i).Column(s.fields, col)
}

// Distinct estimates how many different values the column at a position has.
func (s *Set) Distinct(col int) int64 {
	z, recent := s.zoneMap(col), 0
	for _, p := range s.recent {
		recent += p.Rows()
	}
	if int64(recent) <= z.rows {
		return z.distinct
	}
	return max(z.distinct, newZoneMap(s.fields, col, s.recent).distinct)
}

func (s *Set) zoneMap(col int) *zoneMap {
	slot := &s.zones[col+1]
	if slot.Load() == nil {
		slot.Store(newZoneMap(s.fields, col, s.sealed))
	}
	return slot.Load()
}

// Value returns one row of a column of partition i.
//
// For the engine.
func (s *Set) Value(i, col, row int) (types.Value, error) {
	return s.Partition(i).Value(s.fields, col, row)
}

// bytesPerGathered is how many bytes of a column can be loaded in the time that one value is read by itself.
const bytesPerGathered = 4 << 10

// StoredBytes returns the memory that a column takes once it has been read from a file, or 0 if it is in none.
//
// For the engine.
func (s *Set) StoredBytes(i, col int) int {
	p := s.Partition(i)
	if p.source != nil {
		return 0
	}
	c := p.find(fieldAt(s.fields, col), col)
	if c == nil || c.data == nil || c.data.Address().Pack == nil {
		return 0
	}
	return c.size()
}

// Gather is a column's Decode for so few rows that it is quicker to read only their pages, if they are.
//
// For the engine.
func (s *Set) Gather(dst *vector.Vector, i, col, from int, sel []int32) (done bool, err error) {
	p, f := s.Partition(i), fieldAt(s.fields, col)
	c := p.find(f, col)
	if c == nil || c.data == nil || c.data.Address().Directory == 0 && c.paths == nil {
		return false, nil
	}
	// As many may be wanted of each later batch.
	expected := len(sel) * (1 + p.rows/(4*vector.BatchRows))
	_, isCached := block.Cached[encoding.Column](c.data)
	if isCached && c.paths == nil || expected*(1+len(c.paths))*bytesPerGathered > c.size()/4 {
		return false, nil
	}
	dst.Reset(vector.FormOf(f.Type), len(sel))
	for k, row := range sel {
		v, err := p.Value(s.fields, col, from+int(row))
		if err != nil {
			return false, err
		}
		dst.Set(k, v)
	}
	return true, nil
}
