package store

import (
	"context"

	"github.com/firndb/firn/internal/plan"
)

// PointRead is a non-locking read through an index, which for one key allocates nothing. It must be closed before its
// transaction does anything else, and can then be used again. It implements plan.IndexReader, one cursor at a time.
type PointRead struct {
	reader
	snapshot Snapshot
	cursor   cursor
}

// Open starts the read, which must be closed even if that fails.
func (p *PointRead) Open(ctx context.Context, tx *Tx, t *Table) error {
	return p.snapshot.startPlain(ctx, tx).openInto(&p.reader, t)
}

// Seek implements plan.IndexReader.
func (p *PointRead) Seek(index int, keys plan.KeyRange, _ plan.Cursor) (plan.Cursor, error) {
	p.cursor.reader = &p.reader
	return &p.cursor, p.cursor.open(index, keys)
}

// OpenAlso reads another table as of the same moment.
func (p *PointRead) OpenAlso(t plan.Table) (plan.Reader, error) { return p.snapshot.Open(t) }

// Close ends the read.
func (p *PointRead) Close() {
	p.snapshot.Close()
	p.cursor.release()
	p.reader, p.snapshot = reader{}, Snapshot{}
}
