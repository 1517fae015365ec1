package store

import (
	"cmp"
	"slices"
	"sort"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
)

// PartitionInfo describes a partition.
type PartitionInfo struct {
	Rows, Deleted int   // Rows counts the deleted ones
	Bytes         int64 // as stored; 0 for recent writes, which are not yet encoded
	Zones         []encoding.Zone
}

// Partitions describes the partitions that a scan of the table would meet.
func (snapshot *Snapshot) Partitions(t *Table) ([]PartitionInfo, error) {
	r, err := snapshot.open(t)
	if err != nil {
		return nil, err
	}
	set, err := r.Partitions()
	if err != nil {
		return nil, err
	}
	infos := make([]PartitionInfo, set.Len())
	for i := range infos {
		info := &infos[i]
		info.Rows = set.Rows(i)
		if i < r.layout.len() {
			for b := range r.layout.part(i).Blocks {
				info.Bytes += storedBytes(b)
			}
		}
		if deleted := set.Deleted(i); deleted != nil {
			info.Deleted = int(deleted.GetCardinality())
		}
		for col := range t.fields {
			info.Zones = append(info.Zones, set.Zone(i, col))
		}
	}
	return infos, nil
}

// Clustering says how well a table's partitions are kept apart by a column.
type Clustering struct {
	Partitions      int
	AverageOverlaps float64     // how many others a partition shares a value of its range with
	AverageDepth    float64     // a partition's depth is the most partitions that one value of its range lies in
	Depths          map[int]int // how many partitions have each depth
}

// Clustering measures a table by the first column of its cluster key, or if it has none by its first column.
func (snapshot *Snapshot) Clustering(t *Table) (Clustering, error) {
	infos, err := snapshot.Partitions(t)
	if err != nil {
		return Clustering{}, err
	}
	col := 0
	if t.clustered() {
		col = t.cluster.Columns[0]
	}
	typ := t.fields[col].Type
	order := func(a, b types.Value) int { return types.Compare(typ, a, b) }
	spans := spansOf(typ, len(infos), func(i int) *encoding.Zone { return &infos[i].Zones[col] })
	ends := make([]types.Value, len(spans))
	for i, s := range spans {
		ends[i] = s.Max
	}
	slices.SortFunc(ends, order)
	startedBy := func(v types.Value) int {
		return sort.Search(len(spans), func(i int) bool { return order(spans[i].Min, v) > 0 })
	}
	endedBefore := func(v types.Value) int {
		n, _ := slices.BinarySearchFunc(ends, v, order)
		return n
	}
	// The depth within a range is greatest where some partition starts.
	depths := make([]int, len(spans))
	for i, s := range spans {
		depths[i] = startedBy(s.Min) - endedBefore(s.Min)
	}
	c := Clustering{Partitions: len(infos), Depths: map[int]int{}}
	if onlyNulls := len(infos) - len(spans); onlyNulls > 0 {
		c.Depths[1] = onlyNulls
		c.AverageDepth = float64(onlyNulls)
	}
	for i, s := range spans {
		end := startedBy(s.Max)
		depth := slices.Max(depths[i:end])
		c.Depths[depth]++
		c.AverageDepth += float64(depth)
		c.AverageOverlaps += float64(end - endedBefore(s.Min) - 1)
	}
	c.AverageDepth /= float64(max(len(infos), 1))
	c.AverageOverlaps /= float64(max(len(infos), 1))
	return c, nil
}

// Bytes returns the size of a table's rows and of its indexes, as they are stored.
func (s *Store) Bytes(t *Table) (rows, indexes int64) {
	v := s.visible.Load().version(t.id)
	if v == nil {
		return 0, 0
	}
	for b := range v.layout.blocks {
		indexes += storedBytes(b)
	}
	for i := range v.layout.len() {
		for b := range v.layout.part(i).Blocks {
			rows += storedBytes(b)
		}
	}
	return rows + int64(v.recent.bytes), indexes - rows
}

func storedBytes(b *block.Block) int64 { return int64(cmp.Or(b.Address().Length, b.Size())) }
