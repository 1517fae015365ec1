package partitions

import (
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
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
