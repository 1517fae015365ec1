package plan

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// Func is an aggregate or window function.
type Func uint8

// The functions. Those from RowNumber on need a window.
const (
	Count Func = iota // of the rows in which no argument is NULL
	Sum
	Avg
	Min
	Max
	AnyValue // the first row's value
	BitAnd
	BitOr
	BitXor
	VarPop
	VarSamp
	StddevPop
	StddevSamp
	Corr
	MaxBy // the first argument, of a row with the greatest second
	MinBy
	ApproxCountDistinct // from here on, a group's state grows with its rows
	ApproxPercentile
	PercentileCont // of its sort key; the argument is the fraction
	PercentileDisc
	GroupConcat
	JSONArrayAgg
	JSONObjectAgg

	RowNumber
	Rank
	DenseRank
	PercentRank
	CumeDist
	Ntile
	Lag
	Lead
	FirstValue
	LastValue
	NthValue
)

// FuncNames holds each Func's name in SQL.
var FuncNames = [...]string{
	"count", "sum", "avg", "min", "max", "any_value", "bit_and", "bit_or", "bit_xor", "var_pop", "var_samp",
	"stddev_pop", "stddev_samp", "corr", "max_by", "min_by", "approx_count_distinct", "approx_percentile",
	"percentile_cont", "percentile_disc", "group_concat", "json_arrayagg", "json_objectagg", "row_number", "rank",
	"dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead", "first_value", "last_value", "nth_value",
}

// IsPercentile reports whether f is PERCENTILE_CONT or PERCENTILE_DISC.
func (f Func) IsPercentile() bool { return f == PercentileCont || f == PercentileDisc }

// Call is a Func of some arguments, whose result is Col.
type Call struct {
	Func     Func
	Args     []*expr.Expr
	Distinct bool
	Col      *expr.Expr

	Order     Order // of GROUP_CONCAT or a percentile
	Strict    bool  // a GROUP_CONCAT that is cut is an error
	Separator string
	Frame     Frame // in a window
}

// Same reports whether two calls compute the same.
func (c Call) Same(d Call) bool {
	return c.Func == d.Func && c.Distinct == d.Distinct && c.Separator == d.Separator && c.Frame == d.Frame &&
		slices.EqualFunc(c.Args, d.Args, (*expr.Expr).Equal) && c.Order.Same(d.Order)
}

// Same reports whether two orders have the same keys.
func (o Order) Same(p Order) bool {
	return slices.EqualFunc(o.Keys, p.Keys, (*expr.Expr).Equal) && slices.Equal(o.Descending, p.Descending)
}

// OverNothing returns an aggregate's value for no rows.
func (c Call) OverNothing() types.Value {
	switch c.Func {
	case Count, ApproxCountDistinct, BitOr, BitXor:
		return types.IntValue(0)
	case BitAnd:
		return types.UintValue(1<<64 - 1)
	}
	return types.Value{}
}

// Clone returns a copy that shares no slice.
func (c Call) Clone() Call {
	c.Args, c.Order = slices.Clone(c.Args), c.Order.clone()
	return c
}

func cloneCalls(calls []Call) []Call {
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i] = calls[i].Clone()
	}
	return calls
}

// Exprs returns refs to what the call computes from its input.
func (c *Call) Exprs() []**expr.Expr {
	return refs([][]*expr.Expr{c.Args, c.Order.Keys}, &c.Frame.Start.Offset, &c.Frame.End.Offset)
}

func callExprs(all []**expr.Expr, calls []Call) []**expr.Expr {
	for i := range calls {
		all = append(all, calls[i].Exprs()...)
	}
	return all
}

func callColumns(all []**expr.Expr, calls []Call) []**expr.Expr {
	for i := range calls {
		all = append(all, &calls[i].Col)
	}
	return all
}

// Aggregate gives a row for each value of Keys, or exactly one row if it has none.
type Aggregate struct {
	node
	Input      Node
	Keys, Cols []*expr.Expr // Cols holds the keys' values
	Calls      []Call

	FromMetadata bool   // a partition of the scan below that matches whole is not read
	Limit        *Limit // it has no calls, and only as many groups are wanted as this reads
}

func (n *Aggregate) Inputs() []*Node      { return []*Node{&n.Input} }
func (n *Aggregate) Exprs() []**expr.Expr { return callExprs(refsOf(n.Keys), n.Calls) }
func (n *Aggregate) Makes() []**expr.Expr { return callColumns(refsOf(n.Cols), n.Calls) }

func (n *Aggregate) clone() Node {
	return &Aggregate{
		Input: n.Input, Keys: slices.Clone(n.Keys), Cols: slices.Clone(n.Cols), Calls: cloneCalls(n.Calls),
	}
}

// AddKey groups by one more value, unless it already does, and returns the value's column.
func (n *Aggregate) AddKey(q *Query, key *expr.Expr) *expr.Expr {
	if i := expr.Index(n.Keys, key); i >= 0 {
		return n.Cols[i]
	}
	n.Keys, n.Cols = append(n.Keys, key), append(n.Cols, q.ColumnFor("", key))
	return n.Cols[len(n.Cols)-1]
}

// AddCall computes a call of type t, unless it already does, and returns the call's column.
func (n *Aggregate) AddCall(q *Query, c Call, t types.Type) *expr.Expr {
	if i := slices.IndexFunc(n.Calls, c.Same); i >= 0 {
		return n.Calls[i].Col
	}
	c.Col = q.NewColumn(c.String(), t)
	n.Calls = append(n.Calls, c)
	return c.Col
}

// Window adds the results of window functions over one partitioning and order. Its rows come out in that order,
// though many partitions may come in any.
type Window struct {
	node
	Input     Node
	Partition []*expr.Expr
	Order     Order
	Calls     []Call

	Keeps int // if set, only so many first rows of each partition are wanted, and their peers
}

// Frame is the rows of its partition that a window function sees.
type Frame struct {
	Range      bool // bounds count values and take in peers; otherwise they count rows
	Start, End FrameBound
}

// FrameBound is one end of a frame.
type FrameBound struct {
	Side int // -1 for PRECEDING, 0 for CURRENT ROW, 1 for FOLLOWING
	// Offset is nil for UNBOUNDED. Under ROWS it is a count. Under RANGE it is the value of the sort key at the bound,
	// computed from the current row.
	Offset *expr.Expr
}

// Unbounded reports whether the bound is an end of the partition.
func (b FrameBound) Unbounded() bool { return b.Side != 0 && b.Offset == nil }

func (n *Window) Inputs() []*Node { return []*Node{&n.Input} }
func (n *Window) Exprs() []**expr.Expr {
	return callExprs(refsOf(n.Partition, n.Order.Keys), n.Calls)
}
func (n *Window) Makes() []**expr.Expr { return callColumns(nil, n.Calls) }

func (n *Window) clone() Node {
	return &Window{
		Input: n.Input, Partition: slices.Clone(n.Partition), Order: n.Order.clone(), Calls: cloneCalls(n.Calls),
		Keeps: n.Keeps,
	}
}
