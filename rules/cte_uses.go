package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// use is a reference to a CTE, and what stands above it.
type use struct {
	*plan.Reference
	tree     *plan.Tree
	ref      *plan.Node
	filter   *plan.Filter // just above it, or nil
	above    *plan.Node   // a ref to the operator above both, or nil
	repeated bool         // it is read for each outer row, or each round of a recursion
}

// usage finds the references to CTEs. It looks again only at the trees that it is told have changed.
type usage struct {
	ctes     []*plan.CTE // each before those that it reads
	repeated map[*plan.Tree]bool
	readers  map[*plan.CTE][]*plan.Tree
}

func (o *optimizer) usage() *usage {
	u := &usage{}
	if !slices.ContainsFunc(o.q.CTEs, func(c *plan.CTE) bool { return !c.Inlined }) {
		return u
	}
	u.repeated = map[*plan.Tree]bool{}
	u.readers = map[*plan.CTE][]*plan.Tree{}
	trees, subqueries := o.q.Trees()
	for _, s := range subqueries {
		u.repeated[&s.Tree] = len(s.Params) > 0
	}
	bodies := map[*plan.Tree]*plan.CTE{}
	for _, c := range o.q.CTEs {
		bodies[&c.Tree] = c
	}
	for _, t := range slices.Backward(trees) {
		if c := bodies[t]; c != nil {
			u.ctes = append(u.ctes, c)
		}
		u.note(t, t.Root)
	}
	return u
}

// note records that t, of which root is a part, reads some CTEs.
func (u *usage) note(t *plan.Tree, root plan.Node) {
	visit(&root, func(r *plan.Reference, _ *plan.Node) {
		if !slices.Contains(u.readers[r.CTE], t) {
			u.readers[r.CTE] = append(u.readers[r.CTE], t)
		}
	})
}

// forget records that nothing runs c's body any more.
func (u *usage) forget(c *plan.CTE) {
	visit(&c.Root, func(r *plan.Reference, _ *plan.Node) {
		u.readers[r.CTE] = slices.DeleteFunc(u.readers[r.CTE], func(t *plan.Tree) bool { return t == &c.Tree })
	})
}

// of returns the uses of c.
func (u *usage) of(c *plan.CTE) (uses []use) {
	for _, t := range u.readers[c] {
		walkUses(t, u.repeated[t], func(each use) {
			if each.CTE == c {
				uses = append(uses, each)
			}
		})
	}
	return uses
}

func walkUses(t *plan.Tree, repeated bool, found func(use)) {
	var walk func(at use)
	walk = func(at use) {
		n := *at.ref
		if r, ok := n.(*plan.Reference); ok {
			at.Reference = r
			found(at)
		}
		for i, input := range n.Inputs() {
			next := use{tree: t, ref: input, above: at.ref, repeated: at.repeated}
			switch n := n.(type) {
			case *plan.Filter:
				if at.filter == nil {
					next.filter, next.above = n, at.above
				}
			case *plan.Recursive:
				next.repeated = at.repeated || i == 1
			}
			walk(next)
		}
	}
	walk(use{tree: t, ref: &t.Root, repeated: repeated})
}

// inBody returns the columns of the CTE's body that the reference's columns are.
func (u use) inBody() definitions { return plan.Definitions(u.Cols, u.Of) }

// conds returns the conditions on the reference's rows that its CTE could test, in terms of the CTE's columns.
func (u use) conds() (conds []*expr.Expr) {
	if u.filter == nil {
		return nil
	}
	for _, cond := range u.filter.Conds {
		// A subquery that reads a CTE might read this one.
		if cond.Volatile() || hasOuter(cond) || correlated(cond) || readsCTE(cond) {
			continue
		}
		if mayFail(cond) {
			cond = expr.NewGuard(cond)
		}
		conds = appendNew(conds, cond.Substitute(u.inBody()))
	}
	return conds
}

func readsCTE(e *expr.Expr) bool {
	return e.Has(func(x *expr.Expr) bool {
		if x.Op != expr.Subquery {
			return false
		}
		root := plan.SubqueryOf(x).Root
		return has[*plan.Reference](root) || has[*plan.Lateral](root) || plan.HasExpr(root, readsCTE)
	})
}
