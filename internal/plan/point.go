package plan

import "github.com/firndb/firn/internal/expr"

// Purpose says what a query's rows are wanted for, as far as that allows a short cut.
type Purpose uint8

// The purposes.
const (
	ForAnything Purpose = iota
	ForReading          // they are a SELECT's result
	ForLocking          // they are the result of a SELECT that locks them
	ForWriting          // they are to be updated or deleted, and only their row ids are needed
)

// Beyond so many rows, operators pay for themselves, and a point access gives way to them.
const (
	MaxPointRows = 64
	MaxPointPage = 256 // further rows, if a LIMIT and OFFSET ask for them
)

// PointAccess says that a query or subquery is answered by one probe of an index, with no operator set up. The rows
// that it finds are filtered, sorted, limited and aggregated, in that order. The tree stays valid, for the runs that
// turn out to be less simple.
type PointAccess struct {
	Scan   *Scan
	Filter *Filter // may be nil

	Index      int          // in the table's Indexes
	Key        []*expr.Expr // for its leading columns; they read no column
	Lo, Hi     *expr.Expr   // bound the next column, unless they are nil
	LoOpen     bool
	HiOpen     bool
	Descending bool

	Residual      []*expr.Expr // the rest of the filter
	Order         Order        // empty unless the rows are wanted in another order than the index's
	Count, Offset *expr.Expr   // may be nil
	Aggregate     *Aggregate   // may be nil; it has no keys
	Calls         []Call       // the aggregate's, in terms of Columns
	Results       []*expr.Expr // in terms of Columns, or else of the Calls' columns

	Columns   []*expr.Expr // those of the scan that are needed
	Positions []int        // of Columns in the table
}

func (p *PointAccess) String() string {
	return "point access through the index " + p.Scan.Table.Indexes()[p.Index].Name
}
