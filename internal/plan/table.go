package plan

import (
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// RowID stands where a column's position is expected, for the hidden id of each row: a BIGINT.
const RowID = -1

// Table is a stored table's definition. It never changes, and holds no data, so a cached plan may keep it.
// Tables compare with ==.
type Table interface {
	Name() string
	Columns() []Column
	Indexes() []Index
}

// Column is a column of a Table.
type Column struct {
	Name    string
	Type    types.Type
	NotNull bool
}

// Index is an index of a Table. Its keys ascend as types.Compare orders the values, NULL first.
type Index struct {
	Name    string
	Columns []int // positions in the table; none if the planner may not use the index, as with a key on a prefix
	Unique  bool
}

// Source is what a statement reads: a snapshot, and its transaction's earlier writes.
type Source interface {
	Open(Table) (Reader, error)
}

// Reader reads one table of a Source. It is safe for concurrent use, and later writes do not change what it sees.
type Reader interface {
	// Partitions returns all rows, those not yet sealed included.
	Partitions() (*partitions.Set, error)
	// PartitionCount counts the partitions at no cost. The rows that are not yet sealed count as one.
	PartitionCount() int
	// Rows returns the exact number of rows.
	Rows() int64
	IndexReader
}

// IndexReader finds rows through a table's indexes.
type IndexReader interface {
	// Seek finds the rows whose key in Indexes()[index] is in the range, in key order. spent is nil, or a cursor that
	// the caller has done with, whose memory may be used again.
	Seek(index int, keys KeyRange, spent Cursor) (Cursor, error)
	// Fetch appends to dst some columns of the rows whose ids a cursor has given. It appends to touched a number for
	// each partition that they are in, perhaps more than once.
	Fetch(dst *vector.Batch, ids []int64, columns, touched []int) ([]int, error)
}

// Cursor yields the rows of a Seek. It holds no lock, and need not be closed.
type Cursor interface {
	// NextIDs appends the ids of up to limit rows to dst: fewer only at the end.
	NextIDs(dst []int64, limit int) ([]int64, error)
}

// BatchOf returns rows as a batch.
func BatchOf(columns []Column, rows [][]types.Value) *vector.Batch {
	b := &vector.Batch{}
	for _, c := range columns {
		b.Cols = append(b.Cols, vector.New(c.Type))
	}
	for _, row := range rows {
		b.AppendRow(row)
	}
	return b
}
