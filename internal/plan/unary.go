package plan

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
)

// Filter keeps the rows for which all of Conds are true. One that may fail sees only rows that passed those before it.
type Filter struct {
	node
	Input Node
	Conds []*expr.Expr
}

// Where returns n under a filter, or n itself if there are no conditions.
func Where(n Node, conds ...*expr.Expr) Node {
	if len(conds) == 0 {
		return n
	}
	return &Filter{Input: n, Conds: conds}
}

func (n *Filter) Inputs() []*Node      { return []*Node{&n.Input} }
func (n *Filter) Exprs() []**expr.Expr { return refsOf(n.Conds) }
func (n *Filter) clone() Node          { return &Filter{Input: n.Input, Conds: slices.Clone(n.Conds)} }

// Project adds computed columns to those of its input.
type Project struct {
	node
	Input        Node
	Cols, Values []*expr.Expr
}

func (n *Project) Inputs() []*Node      { return []*Node{&n.Input} }
func (n *Project) Exprs() []**expr.Expr { return refsOf(n.Values) }
func (n *Project) Makes() []**expr.Expr { return refsOf(n.Cols) }

func (n *Project) clone() Node {
	return &Project{Input: n.Input, Cols: slices.Clone(n.Cols), Values: slices.Clone(n.Values)}
}

// Compute returns a column for each expression, and n with a Project for those that are not columns yet.
func (q *Query) Compute(n Node, list []*expr.Expr) (Node, []*expr.Expr) {
	p := &Project{Input: n}
	columns := slices.Clone(list)
	for i, e := range list {
		if e.Op != expr.Column {
			columns[i] = q.ColumnFor("", e)
			p.Cols = append(p.Cols, columns[i])
			p.Values = append(p.Values, e)
		}
	}
	if len(p.Cols) == 0 {
		return n, columns
	}
	return p, columns
}

// Definitions maps each of columns to the expression at its position in values.
func Definitions(columns, values []*expr.Expr) map[expr.ID]*expr.Expr {
	with := make(map[expr.ID]*expr.Expr, len(columns))
	for i, column := range columns {
		with[column.ID] = values[i]
	}
	return with
}

// Order is a list of sort keys. NULL is the least value.
type Order struct {
	Keys       []*expr.Expr
	Descending []bool
}

// Add appends a key.
func (o *Order) Add(key *expr.Expr, descending bool) {
	o.Keys = append(o.Keys, key)
	o.Descending = append(o.Descending, descending)
}

func (o Order) clone() Order { return Order{slices.Clone(o.Keys), slices.Clone(o.Descending)} }

// Sort orders rows by columns. Rows that tie keep their order. With a Count it is a Top-K.
type Sort struct {
	node
	Input Node
	Order
	Count, Offset *expr.Expr

	// A Sort with a Spare is tentative: the Top-K that Widens it begins with that many times its own count, and asks
	// for more until it has its rows. Without that Top-K, it gives all its input.
	Spare  int64
	Widens *Sort
}

func (n *Sort) Inputs() []*Node      { return []*Node{&n.Input} }
func (n *Sort) Exprs() []**expr.Expr { return refs([][]*expr.Expr{n.Keys}, &n.Count, &n.Offset) }

func (n *Sort) clone() Node {
	return &Sort{Input: n.Input, Order: n.Order.clone(), Count: n.Count, Offset: n.Offset, Spare: n.Spare}
}

// Limit skips Offset rows, if that is set, and keeps Count.
type Limit struct {
	node
	Input         Node
	Count, Offset *expr.Expr
}

func (n *Limit) Inputs() []*Node      { return []*Node{&n.Input} }
func (n *Limit) Exprs() []**expr.Expr { return refs(nil, &n.Count, &n.Offset) }
func (n *Limit) clone() Node          { return &Limit{Input: n.Input, Count: n.Count, Offset: n.Offset} }

// Union is the rows of each of Arms in turn. Values[i] gives Cols for the rows of Arms[i].
type Union struct {
	node
	Arms   []Node
	Values [][]*expr.Expr
	Cols   []*expr.Expr
}

func (n *Union) Inputs() []*Node {
	inputs := make([]*Node, len(n.Arms))
	for i := range n.Arms {
		inputs[i] = &n.Arms[i]
	}
	return inputs
}

func (n *Union) Exprs() []**expr.Expr { return refsOf(n.Values...) }
func (n *Union) Makes() []**expr.Expr { return refsOf(n.Cols) }

func (n *Union) clone() Node {
	return &Union{Arms: slices.Clone(n.Arms), Values: cloneRows(n.Values), Cols: slices.Clone(n.Cols)}
}

// Recursive is the rows of Anchor, and then those of Step, run on the last rows until it adds none.
type Recursive struct {
	node
	Work                           *Work
	Anchor, Step                   Node
	AnchorValues, StepValues, Cols []*expr.Expr
	Distinct                       bool
	Count, Offset                  *expr.Expr // if set, it ends once it has Offset + Count rows
}

func (n *Recursive) Inputs() []*Node      { return []*Node{&n.Anchor, &n.Step} }
func (n *Recursive) Makes() []**expr.Expr { return refsOf(n.Cols) }

func (n *Recursive) Exprs() []**expr.Expr {
	return refs([][]*expr.Expr{n.AnchorValues, n.StepValues}, &n.Count, &n.Offset)
}

func (n *Recursive) clone() Node {
	c := *n
	c.AnchorValues, c.StepValues, c.Cols = slices.Clone(n.AnchorValues), slices.Clone(n.StepValues),
		slices.Clone(n.Cols)
	return &c
}
