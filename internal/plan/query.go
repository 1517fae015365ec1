package plan

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// Tree is a root operator, and the columns that are taken from it.
type Tree struct {
	Root    Node
	Results []*expr.Expr
}

// Query is a whole SELECT. It holds no argument's value, snapshot or substituted constant: those bind at each run.
type Query struct {
	Tree
	Columns []Output // the first of Results
	RowIDs  []RowIDs // the rest
	CTEs    []*CTE   // each after those that it reads

	Point *PointAccess // set by the rule point_access

	// Set by Finish:
	Subqueries []*Subquery // each after those that it contains
	Nodes      int
	Locks      bool // some scan has a Lock
	ReadsPlain bool // some scan has none
	Serial     bool // one worker must see all rows, in order

	lastID expr.ID
}

// Output describes a column of a query's result.
type Output struct {
	Name, Table string
	Type        types.Type
	NotNull     bool
	Computed    bool // not copied from a stored column

	// For CREATE TABLE … AS:
	Origin       Origin
	ShortInteger bool // it is a literal for which MySQL makes an INT
}

// Origin is the column of a stored table that a result's column copies. Table is nil if there is none.
type Origin struct {
	Table    Table
	Position int
	Merged   bool // it comes through a view, CTE or derived table that MySQL merges into the query around it
}

// RowIDs says whose row ids a trailing column of the result holds.
type RowIDs struct {
	Alias     string
	Table     Table
	ScanAlias string // differs from Alias behind a view
	Lock      Lock
}

// CTEMode is the value of firn_cte, or what a hint asks for one CTE.
type CTEMode uint8

// The modes.
const (
	CTEAuto CTEMode = iota
	CTEMaterialize
	CTEInline
)

// Settings are the variables that a plan depends on.
type Settings struct {
	CTE      CTEMode
	Purpose  Purpose
	RowOrder RowOrder
	Disabled []string // names of rules, "pruning" or "all"
	// Params are likely arguments. They guide estimates, and the plan is right for any others.
	Params []types.Value
}

// RowOrder says what depends on the order of a query's rows, where it asks for none.
type RowOrder uint8

// The uses of an order.
const (
	AnyOrder     RowOrder = iota
	OrderShows            // the client gets the rows
	OrderDecides          // they are numbered, or their keys changed, one after the other
)

// CTE is a named subquery. Unless it is Inlined, it is computed once, for the first Reference that is read.
type CTE struct {
	node
	Tree
	Name    string
	Hint    CTEMode
	Inlined bool
	Reason  string
}

// Subquery is a query within an expression, or the right side of a Lateral. It sees the outer query only through
// Params. It gives one row, or with a Test, one value: true if Test is for some row, else NULL if it is for some row.
type Subquery struct {
	Tree
	Params []*expr.Expr
	Test   *expr.Expr

	RunOnce bool // it has no Params, and runs as a step ahead of the operator that needs it, so its value can prune
	Number  int  // its index in Query.Subqueries

	IsVolatile bool
	Seeks      bool         // it is to run for each outer row, rather than become a join
	Point      *PointAccess // set by the rule point_access
}

// Volatile reports whether two runs with the same arguments may differ.
func (s *Subquery) Volatile() bool { return s.IsVolatile }

// SubqueryOf returns the plan of an expression of the kind Subquery.
func SubqueryOf(e *expr.Expr) *Subquery { return e.Query.(*Subquery) }

// NewColumn returns a column that no other in q is.
func (q *Query) NewColumn(name string, t types.Type) *expr.Expr {
	q.lastID++
	return expr.NewColumn(q.lastID, name, t)
}

// ColumnFor returns a new column to hold e's values. Without a name it is called after e.
func (q *Query) ColumnFor(name string, e *expr.Expr) *expr.Expr {
	if name == "" {
		name = e.Label()
	}
	column := q.NewColumn(name, e.Type)
	column.Origin = e.Origin
	return column
}

// Uses calls visit for each subquery that an operator's own expressions run.
func Uses(n Node, visit func(*Subquery)) {
	if lateral, ok := n.(*Lateral); ok {
		visit(lateral.Query)
	}
	for _, e := range n.Exprs() {
		usedBy(*e, visit)
	}
}

func usedBy(e *expr.Expr, visit func(*Subquery)) {
	e.Walk(func(x *expr.Expr) {
		if x.Op == expr.Subquery {
			visit(SubqueryOf(x))
		}
	})
}

// Trees returns the trees that q can run, and the subqueries among them. Each comes after those that it needs.
func (q *Query) Trees() (trees []*Tree, subqueries []*Subquery) {
	seen := map[*Tree]bool{}
	var add func(*Tree)
	var addSubquery func(*Subquery)
	addSubquery = func(s *Subquery) {
		if !seen[&s.Tree] {
			if s.Test != nil {
				usedBy(s.Test, addSubquery)
			}
			add(&s.Tree)
			subqueries = append(subqueries, s)
		}
	}
	add = func(t *Tree) {
		seen[t] = true
		Walk(&t.Root, func(ref *Node) {
			if r, ok := (*ref).(*Reference); ok && !seen[&r.CTE.Tree] {
				add(&r.CTE.Tree)
			}
			Uses(*ref, addSubquery)
		})
		trees = append(trees, t)
	}
	add(&q.Tree)
	return trees, subqueries
}

// Finish makes q ready to run. Nothing changes it afterwards.
func (q *Query) Finish() {
	var trees []*Tree
	trees, q.Subqueries = q.Trees()
	for i, s := range q.Subqueries {
		s.Number = i
	}
	q.CTEs = slices.DeleteFunc(q.CTEs, func(c *CTE) bool { return !c.Inlined && !slices.Contains(trees, &c.Tree) })
	for q.Nodes = 0; q.Nodes < len(q.CTEs); q.Nodes++ {
		q.CTEs[q.Nodes].setNumber(q.Nodes)
	}
	for _, t := range trees {
		Walk(&t.Root, func(ref *Node) {
			(*ref).setNumber(q.Nodes)
			q.Nodes++
			switch n := (*ref).(type) {
			case *Join:
				n.Split()
			case *Scan:
				q.Locks = q.Locks || n.Lock.Mode != Unlocked
				q.ReadsPlain = q.ReadsPlain || n.Lock.Mode == Unlocked
			}
		})
		q.Serial = q.Serial || HasExpr(t.Root, func(e *expr.Expr) bool {
			return e.Has(func(x *expr.Expr) bool { return x.Op == expr.Call && x.Fn.Serial })
		})
	}
}
