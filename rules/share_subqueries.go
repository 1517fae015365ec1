package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// shareSubqueries makes a CTE of a subquery or view that stands several times in a query, so that chooseCTEs can
// compute it once.
//
//	Join (SUM(v) GROUP BY k ← t, SUM(v) GROUP BY k ← t)   →   Join (WithReference s, WithReference s)
//
// Two volatile subqueries are not equal, however they are spelled.
func (o *optimizer) shareSubqueries() {
	if o.settings.CTE == plan.CTEInline || !o.enabled(inlineCTEsName) || !o.enabled("choose_ctes") {
		return
	}
	for range maxShared {
		if !o.shareLargest() {
			return
		}
	}
}

const (
	maxShared     = 32
	maxCandidates = 256
)

type candidate struct {
	ref  *plan.Node
	size int
}

// candidates returns the parts of the query that do enough work to be worth sharing, the largest first.
func (o *optimizer) candidates() (all []candidate) {
	var walk func(ref *plan.Node, parent plan.Node) (size int, free bool)
	walk = func(ref *plan.Node, parent plan.Node) (size int, free bool) {
		n := *ref
		size = 1
		free = !slices.ContainsFunc(n.Exprs(), func(e **expr.Expr) bool { return hasOuter(*e) || (*e).Volatile() })
		for _, input := range n.Inputs() {
			inputSize, inputFree := walk(input, n)
			size += inputSize
			free = free && inputFree
		}
		worthy := false
		switch n := n.(type) {
		case *plan.WorkScan:
			free = false
		case *plan.Aggregate, *plan.Window:
			worthy = true
		case *plan.Filter:
			_, worthy = n.Input.(*plan.Join)
		case *plan.Join:
			_, inner := parent.(*plan.Join)
			worthy = len(n.Conds) > 0 && !inner
		}
		if worthy && free && len(all) < maxCandidates {
			all = append(all, candidate{ref, size})
		}
		return size, free
	}
	for _, t := range o.trees() {
		walk(&t.Root, nil)
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.size, a.size) })
	return all
}

func (o *optimizer) shareLargest() bool {
	all := o.candidates()
	for i, first := range all {
		refs := []*plan.Node{first.ref}
		for _, other := range all[i+1:] {
			if other.size == first.size && sameTree(*first.ref, *other.ref, definitions{}) {
				refs = append(refs, other.ref)
			}
		}
		if len(refs) == 1 {
			continue
		}
		body := o.q.Clone(*first.ref, definitions{})
		c := o.share(fmt.Sprintf("repeated subquery %d", len(o.implicit)+1), body, plan.Columns(body))
		for _, ref := range refs {
			*ref = &plan.Reference{CTE: c, Cols: plan.Columns(*ref), Of: slices.Clone(c.Results)}
		}
		return true
	}
	return false
}

// sameTree reports whether a and b give the same rows. It records a's column for each of b's.
func sameTree(a, b plan.Node, renamed definitions) bool {
	sameInput := func(x, y *plan.Node) bool { return sameTree(*x, *y, renamed) }
	pairColumns := func(x, y **expr.Expr) bool {
		renamed[(*y).ID] = *x
		return (*x).Type == (*y).Type
	}
	sameExpr := func(x, y **expr.Expr) bool { return (*x).Equal((*y).Substitute(renamed)) }
	return sameOperator(a, b) &&
		slices.EqualFunc(a.Inputs(), b.Inputs(), sameInput) &&
		slices.EqualFunc(a.Makes(), b.Makes(), pairColumns) &&
		slices.EqualFunc(a.Exprs(), b.Exprs(), sameExpr)
}

// sameOperator compares all but the inputs and expressions.
func sameOperator(a, b plan.Node) bool {
	switch a := a.(type) {
	case *plan.Scan:
		b, ok := b.(*plan.Scan)
		return ok && a.Table == b.Table && a.Lock == b.Lock && slices.Equal(a.Positions, b.Positions)
	case *plan.Reference:
		b, ok := b.(*plan.Reference)
		return ok && a.CTE == b.CTE && slices.EqualFunc(a.Of, b.Of, (*expr.Expr).Equal)
	case *plan.Join:
		b, ok := b.(*plan.Join)
		return ok && a.Kind == b.Kind && len(a.Conds) == len(b.Conds)
	case *plan.Aggregate:
		b, ok := b.(*plan.Aggregate)
		return ok && slices.EqualFunc(a.Calls, b.Calls, sameFunction)
	case *plan.Window:
		b, ok := b.(*plan.Window)
		return ok && slices.Equal(a.Order.Descending, b.Order.Descending) &&
			slices.EqualFunc(a.Calls, b.Calls, sameFunction)
	case *plan.Sort:
		b, ok := b.(*plan.Sort)
		return ok && slices.Equal(a.Descending, b.Descending)
	case *plan.Filter:
		return is[*plan.Filter](b)
	case *plan.Project:
		return is[*plan.Project](b)
	case *plan.Limit:
		return is[*plan.Limit](b)
	case *plan.Union:
		return is[*plan.Union](b)
	}
	return false
}

func is[N plan.Node](n plan.Node) bool {
	_, ok := n.(N)
	return ok
}

func sameFunction(a, b plan.Call) bool {
	sameBound := func(x, y plan.FrameBound) bool { return x.Side == y.Side && x.Unbounded() == y.Unbounded() }
	sameCall := a.Func == b.Func && a.Distinct == b.Distinct && a.Separator == b.Separator && len(a.Args) == len(b.Args)
	sameFrame := a.Frame.Range == b.Frame.Range &&
		sameBound(a.Frame.Start, b.Frame.Start) && sameBound(a.Frame.End, b.Frame.End)
	return sameCall && sameFrame && slices.Equal(a.Order.Descending, b.Order.Descending)
}
