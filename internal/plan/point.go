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

// MaxPointJoins is the most tables that a point access joins to its own.
const MaxPointJoins = 4

// Probe is a search of an index for some leading columns.
type Probe struct {
	Scan *Scan
	Top  Node // the last of the operators that only filter its rows, or else Scan

	Index     int          // in the table's Indexes
	Key       []*expr.Expr // for its leading columns; they read no column of this table
	Residual  []*expr.Expr // the rest of the conditions
	Positions []int        // in the table, of the columns that are needed
}

// Filters reports whether the operator of a number is between the scan and Top.
func (p *Probe) Filters(number int) bool { return p.Scan.Number() < number && number <= p.Top.Number() }

func (p *Probe) String() string {
	return "point access through the index " + p.Scan.Table.Indexes()[p.Index].Name
}

// PointJoin is an inner or left join that probes a whole unique key for each row so far.
type PointJoin struct {
	Probe
	Join *Join
}

// PointAccess says that a query or subquery is answered by one probe of an index, with no operator set up. The rows
// that it finds are filtered, joined, sorted, limited and aggregated, in that order. The tree stays valid, for the runs
// that turn out to be less simple.
type PointAccess struct {
	Probe
	Lo, Hi     *expr.Expr // bound the next column, unless they are nil
	LoOpen     bool
	HiOpen     bool
	Descending bool

	Joins         []PointJoin
	Order         Order        // empty unless the rows are wanted in another order than the index's
	Count, Offset *expr.Expr   // may be nil
	Aggregate     *Aggregate   // may be nil; it has no keys
	Calls         []Call       // the aggregate's, in terms of Columns
	Results       []*expr.Expr // in terms of Columns, or else of the Calls' columns

	Columns []*expr.Expr // those at Positions, and then those of each join
}

// ProbeOf returns the probe that reads a scan's table, or nil. p may be nil.
func (p *PointAccess) ProbeOf(scan *Scan) *Probe {
	if p == nil {
		return nil
	}
	if p.Scan == scan {
		return &p.Probe
	}
	for i := range p.Joins {
		if p.Joins[i].Scan == scan {
			return &p.Joins[i].Probe
		}
	}
	return nil
}
