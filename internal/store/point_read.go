package store

import (
	"context"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// PointRead is a non-locking read of one key that allocates nothing. It must be closed before its transaction does
// anything else, and can then be used again.
type PointRead struct {
	snapshot Snapshot
	reader   reader
	cursor   cursor
}

// Seek starts the read, which must be closed even if that fails. It also returns the number of the table's partitions.
func (g *PointRead) Seek(
	ctx context.Context, tx *Tx, t *Table, index int, key []types.Value, columns []int,
) (_ plan.Cursor, partitions int, err error) {
	if err := g.snapshot.startPlain(ctx, tx).openInto(&g.reader, t); err != nil {
		return nil, 0, err
	}
	g.cursor.reader = &g.reader
	g.cursor.columns = columns
	return &g.cursor, g.reader.PartitionCount(), g.cursor.open(index, plan.KeyRange{Equal: key})
}

// Close ends the read.
func (g *PointRead) Close() {
	g.snapshot.Close()
	*g = PointRead{}
}
