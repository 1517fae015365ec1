package plan

import (
	"github.com/firndb/firn/internal/expr"
)

// Purpose says what a query's rows are wanted for, as far as that allows a short cut.
type Purpose uint8

// The purposes.
const (
	ForAnything Purpose = iota
	ForReading          // they are a SELECT's result
	ForLocking          // they are the result of a SELECT that locks them
	ForWriting          // they are to be updated or deleted, and only their row ids are needed
)

// PointAccess says that a query is answered by one probe of an index, with no operator set up.
// The query's tree stays valid, for the runs that turn out to be less simple.
type PointAccess struct {
	Scan     *Scan
	Filter   *Filter
	Index    int          // in the table's Indexes
	Key      []*expr.Expr // for each column of the index; they read no column
	Residual []*expr.Expr // the rest of the filter

	// For reading:
	Results []int      // the positions in Scan.Cols of the query's results
	Count   *expr.Expr // of LIMIT, if there is one
	MaxRows int        // a key with more is left to the executor
}

func (p *PointAccess) String() string {
	return "point access through the index " + p.Scan.Table.Indexes()[p.Index].Name
}
