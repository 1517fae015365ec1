package plan

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
)

// Node is an operator. Columns are named by id, not by position: a node makes some, and passes on those of its inputs
// unless it groups or combines rows. The executor carries only the columns that something reads.
//
// Rules change nodes in place. After Query.Finish a node never changes, so many runs can share it.
type Node interface {
	// Inputs, Exprs and Makes return refs: pointers through which a caller may also write.
	Inputs() []*Node
	Exprs() []**expr.Expr // what it computes from its inputs
	Makes() []**expr.Expr // the columns that begin here

	// Number returns its number in the finished query.
	Number() int
	setNumber(int)
	// clone returns a copy that shares its inputs and expressions, but no slice.
	clone() Node
}

type node struct{ number int }

func (n *node) Number() int          { return n.number }
func (n *node) setNumber(number int) { n.number = number }
func (*node) Inputs() []*Node        { return nil }
func (*node) Exprs() []**expr.Expr   { return nil }
func (*node) Makes() []**expr.Expr   { return nil }

// refs returns the address of each expression that is not nil.
func refs(lists [][]*expr.Expr, single ...**expr.Expr) []**expr.Expr {
	var all []**expr.Expr
	for _, list := range lists {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	for _, ref := range single {
		if *ref != nil {
			all = append(all, ref)
		}
	}
	return all
}

func refsOf(lists ...[]*expr.Expr) []**expr.Expr { return refs(lists) }

func cloneRows(rows [][]*expr.Expr) [][]*expr.Expr {
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i] = slices.Clone(rows[i])
	}
	return rows
}

// Passed returns the inputs whose columns n passes on.
func Passed(n Node) []*Node {
	switch n := n.(type) {
	case *Aggregate, *Union, *Recursive:
		return nil
	case *Join:
		if n.Kind.Filters() {
			return []*Node{&n.Left}
		}
	}
	return n.Inputs()
}

// Columns returns the columns that n can produce.
func Columns(n Node) []*expr.Expr { return appendColumns(nil, n) }

func appendColumns(dst []*expr.Expr, n Node) []*expr.Expr {
	for _, input := range Passed(n) {
		dst = appendColumns(dst, *input)
	}
	for _, column := range n.Makes() {
		dst = append(dst, *column)
	}
	return dst
}

// ColumnSet returns the columns that n can produce.
func ColumnSet(n Node) expr.Set { return expr.SetOf(Columns(n)...) }

// Walk visits a ref to each node of a tree, inputs first. It does not enter subqueries or CTEs.
func Walk(ref *Node, visit func(*Node)) {
	for _, input := range (*ref).Inputs() {
		Walk(input, visit)
	}
	visit(ref)
}

// HasExpr reports whether match holds for some expression of a tree.
func HasExpr(n Node, match func(*expr.Expr) bool) bool {
	return slices.ContainsFunc(n.Exprs(), func(e **expr.Expr) bool { return match(*e) }) ||
		slices.ContainsFunc(n.Inputs(), func(input *Node) bool { return HasExpr(*input, match) })
}

// MapExprs replaces each expression of a tree.
func MapExprs(n Node, f func(*expr.Expr) *expr.Expr) {
	Walk(&n, func(ref *Node) {
		for _, e := range (*ref).Exprs() {
			*e = f(*e)
		}
	})
}

// Volatile reports whether two runs of a tree may give different rows.
func Volatile(n Node) bool {
	return HasExpr(n, func(e *expr.Expr) bool {
		return e.Volatile() || e.Has(func(x *expr.Expr) bool { return x.Op == expr.Subquery && x.Query.Volatile() })
	})
}

// Clone copies a tree, giving its columns new ids. It records the new column for each old id in renamed.
// Subqueries and CTEs are shared with the original.
func (q *Query) Clone(n Node, renamed map[expr.ID]*expr.Expr) Node {
	n = n.clone()
	for _, input := range n.Inputs() {
		*input = q.Clone(*input, renamed)
	}
	for _, column := range n.Makes() {
		old := *column
		*column = q.ColumnFor(old.Name, old)
		renamed[old.ID] = *column
	}
	for _, e := range n.Exprs() {
		*e = (*e).Substitute(renamed)
	}
	return n
}

// BelowProjections returns the first node from n down that is no Project.
func BelowProjections(n Node) Node {
	for {
		p, ok := n.(*Project)
		if !ok {
			return n
		}
		n = p.Input
	}
}

// ScanUnder returns the scan that n is, or that the executor fuses n with; or nil.
func ScanUnder(n Node) *Scan {
	if f, ok := n.(*JoinFilter); ok {
		n = f.Input
	}
	if f, ok := n.(*Filter); ok {
		n = f.Input
	}
	scan, _ := n.(*Scan)
	return scan
}

// Driver returns a ref to a wanted scan with its filters, such that each of a tree's rows comes from one of its rows,
// whatever its other rows are. It returns nil if there is none.
func Driver(root *Node, wanted func(*Scan) bool) *Node {
	if scan := ScanUnder(*root); scan != nil && wanted(scan) {
		return root
	}
	switch n := (*root).(type) {
	case *Project, *Filter, *JoinFilter:
		return Driver(n.Inputs()[0], wanted)
	case *Join:
		if n.Kind == FullJoin {
			return nil
		}
		if ref := Driver(&n.Left, wanted); ref != nil || n.Kind != InnerJoin {
			return ref
		}
		return Driver(&n.Right, wanted)
	}
	return nil
}
