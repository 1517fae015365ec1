// Package micro is what package partitions offers to the store and the executor. It is internal so that it can change.
//
// A column is named by its position among a table's fields; -1 is the row id.
package micro

import (
	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/wire"
)

// Field is a table's column, as partitions know it.
type Field struct {
	ID   uint32 // stable while the table is altered; 0 is the row id
	Type types.Type
	Fill types.Value // what it reads as in a partition that was written without it
}

// Partition is an immutable group of rows. Only package partitions makes one.
type Partition interface {
	// Rows returns the number of rows, deleted or not.
	Rows() int
	// Stats describes a column. The result is only to be read.
	Stats(fields []Field, col int) *encoding.Stats
	Column(fields []Field, col int) (encoding.Column, error)
	// Value returns one row of a column.
	Value(fields []Field, col, row int) (types.Value, error)
	// Blocks yields the blocks that hold it.
	Blocks(yield func(*block.Block) bool)
	// Marshal writes its metadata, and has refer write a reference to each block.
	Marshal(w *wire.Writer, refer func(*block.Block))
}

// Set is the partitions that one reader sees, with their deleted rows. It never changes, and is safe for concurrent
// use.
type Set interface {
	// With returns the set of its sealed partitions followed by recent, with the deleted rows of each.
	With(recent []Partition, deleted []*roaring.Bitmap) Set
	// Len returns the number of partitions.
	Len() int
	// Rows returns the number of rows in partition i, the deleted ones included.
	Rows(i int) int
	// Deleted returns the deleted rows of partition i, only to be read, or nil if it has none.
	Deleted(i int) *roaring.Bitmap
	// Zone bounds a column of partition i. It counts deleted rows.
	Zone(i, col int) encoding.Zone
	// Sum returns the total of an Exact column of partition i, unless it has only NULLs. It counts deleted rows.
	Sum(i, col int) (sum types.Value, ok bool)
	// Column returns a column of partition i.
	Column(i, col int) (encoding.Column, error)
	// Distinct estimates how many different values a column has.
	Distinct(col int) int64
	// Prune returns, for each partition, for how many of its rows p is true. It uses the memory of verdicts. Deleted
	// rows count, so All and None hold for the others too. Metadata that cannot be read leaves the verdict at Some.
	Prune(p *types.Predicate, verdicts []types.Verdict) []types.Verdict
}
