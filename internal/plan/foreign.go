package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Foreign is a table that is not stored in partitions. It has either Read or Stream.
type Foreign struct {
	Name    string
	Columns []Column
	// Read returns all rows, as information_schema and the table functions do. It is called at each run.
	Read func(ctx *sql.Context, args []types.Value) (*vector.Batch, error)
	// Append, if set, does the same for a function of one argument that needs no session: it adds the rows to dst. row
	// has a NULL for each column, before and after the call. Several workers may call it at once.
	Append func(dst *vector.Batch, arg types.Value, row []types.Value) error
	// Stream gives the rows of a user's table as they are needed.
	Stream Stream
	// Rows estimates how many rows it has. It is 0 if nothing is known.
	Rows int64
}

// EstimatedRows returns Rows, or a guess if that is not known.
func (t *Foreign) EstimatedRows() int64 {
	switch {
	case t.Rows > 0:
		return t.Rows
	case t.Stream != nil:
		return 10_000 // more than a small stored table, so that a join would rather hash that one
	}
	return 100
}

// Stream is the rows of a Foreign table, read on demand. Any number of cursors may be open, but the executor makes one
// call at a time, since they share the session.
type Stream interface {
	// CanCompare reports whether comparisons of a column can be handed down. A test for NULL always can.
	CanCompare(position int) bool
	Open(ctx *sql.Context, request StreamRequest) (StreamCursor, error)
}

// StreamRequest is what one run of a scan asks of a Stream.
type StreamRequest struct {
	Positions []int // of the columns to give
	// Filters are folded with this run's values. The stream may drop rows for which one is not true, or ignore them.
	Filters []*expr.Expr
	// Position returns the position in the table of a column that Filters read.
	Position func(column *expr.Expr) int
}

// StreamCursor yields the rows of a Stream. It must be closed, once.
type StreamCursor interface {
	// Next fills row with the requested columns, or reports false at the end.
	Next(ctx *sql.Context, row []types.Value) (bool, error)
	// Filters describes the filters that the table took, for the profile.
	Filters() (string, error)
	Close(ctx *sql.Context) error
}

// ForeignScan reads a Foreign table.
type ForeignScan struct {
	node
	Table      *Foreign
	Args, Cols []*expr.Expr
	Positions  []int // of Cols in the table; nil while they are all of its columns

	// Offered repeats those conditions of the Filter above that the table's Stream may use. The Filter applies them
	// all the same. Only the last rule sets it, so no other has to keep the two alike.
	Offered []*expr.Expr
}

func (n *ForeignScan) Exprs() []**expr.Expr { return refsOf(n.Args) }
func (n *ForeignScan) Makes() []**expr.Expr { return refsOf(n.Cols) }

func (n *ForeignScan) clone() Node {
	return &ForeignScan{
		Table: n.Table, Args: slices.Clone(n.Args), Cols: slices.Clone(n.Cols), Positions: slices.Clone(n.Positions),
	}
}

// Position returns a column's position in the table.
func (n *ForeignScan) Position(column *expr.Expr) int {
	i := expr.Position(n.Cols, column.ID)
	if n.Positions == nil {
		return i
	}
	return n.Positions[i]
}

// PositionsOf returns the position in the table of each of some columns.
func (n *ForeignScan) PositionsOf(columns []*expr.Expr) []int {
	positions := make([]int, len(columns))
	for i, column := range columns {
		positions[i] = n.Position(column)
	}
	return positions
}
