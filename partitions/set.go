package partitions

import (
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/micro"
	"github.com/firndb/firn/internal/types"
)

// set is a micro.Set.
type set struct {
	fields  []micro.Field
	sealed  []micro.Partition
	zones   []atomic.Pointer[zoneMap] // of sealed, by column; shared by the sets that With derives
	recent  []micro.Partition
	deleted []*roaring.Bitmap // may be shorter than the partitions
}

// NewSet returns the set of some partitions, with no row deleted.
func NewSet(fields []micro.Field, sealed []micro.Partition) micro.Set {
	return &set{fields: fields, sealed: sealed, zones: make([]atomic.Pointer[zoneMap], len(fields)+1)}
}

func (s *set) With(recent []micro.Partition, deleted []*roaring.Bitmap) micro.Set {
	return &set{fields: s.fields, sealed: s.sealed, zones: s.zones, recent: recent, deleted: deleted}
}

func (s *set) Len() int { return len(s.sealed) + len(s.recent) }

func (s *set) at(i int) *partition {
	if i < len(s.sealed) {
		return s.sealed[i].(*partition)
	}
	return s.recent[i-len(s.sealed)].(*partition)
}

func (s *set) Rows(i int) int { return s.at(i).rows }

func (s *set) Deleted(i int) *roaring.Bitmap {
	if i < len(s.deleted) {
		return s.deleted[i]
	}
	return nil
}

func (s *set) Zone(i, col int) encoding.Zone { return s.at(i).Stats(s.fields, col).Zone }

func (s *set) Sum(i, col int) (sum types.Value, ok bool) {
	sum = s.at(i).Stats(s.fields, col).Sum
	return sum, !sum.IsNull()
}

func (s *set) Column(i, col int) (encoding.Column, error) { return s.at(i).Column(s.fields, col) }

func (s *set) Distinct(col int) int64 {
	z, recent := s.zoneMap(col), 0
	for _, p := range s.recent {
		recent += p.Rows()
	}
	if int64(recent) <= z.rows {
		return z.distinct
	}
	return max(z.distinct, newZoneMap(s.fields, col, s.recent).distinct)
}

func (s *set) zoneMap(col int) *zoneMap {
	slot := &s.zones[col+1]
	if slot.Load() == nil {
		slot.Store(newZoneMap(s.fields, col, s.sealed))
	}
	return slot.Load()
}
