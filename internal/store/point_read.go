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
func (p *PointRead) Seek(
	ctx context.Context, tx *Tx, t *Table, index int, key []types.Value, columns []int,
) (_ plan.Cursor, partitions int, err error) {
	if err := p.snapshot.startPlain(ctx, tx).openInto(&p.reader, t); err != nil {
		return nil, 0, err
	}
	p.cursor.reader = &p.reader
	p.cursor.columns = columns
	return &p.cursor, p.reader.PartitionCount(), p.cursor.open(index, plan.KeyRange{Equal: key})
}

// Close ends the read.
func (p *PointRead) Close() {
	p.snapshot.Close()
	*p = PointRead{}
}
