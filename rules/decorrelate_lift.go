package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// subqueryBody is a copy of a subquery, from which the conditions on the outer row are being lifted.
type subqueryBody struct {
	q      *plan.Query
	root   plan.Node
	values []*expr.Expr // what the subquery gives, from root's columns
	conds  []*expr.Expr // lifted so far
	args   definitions  // the outer query's value for each parameter
}

// open copies a subquery, without the operators at its top that make no difference to values.
func (o *optimizer) open(sub *plan.Subquery, args, values []*expr.Expr) (*subqueryBody, bool) {
	if sub.IsVolatile || sub.Seeks || slices.ContainsFunc(args, (*expr.Expr).Volatile) {
		return nil, false
	}
	renamed := definitions{}
	b := &subqueryBody{q: o.q, root: o.q.Clone(sub.Root, renamed), args: plan.Definitions(sub.Params, args)}
	b.values = substituteAll(values, renamed)
	exists := isExists(sub)
	for {
		switch n := b.root.(type) {
		case *plan.Project:
			with := plan.Definitions(n.Cols, n.Values)
			if slices.ContainsFunc(b.values, func(e *expr.Expr) bool { return expand(e, with) == nil }) {
				return b, true
			}
			b.values = substituteAll(b.values, with)
		case *plan.Limit:
			if !exists || n.Offset != nil || n.Count.Op != expr.Const || !n.Count.IsTrue() {
				return b, true
			}
		case *plan.Sort:
			if sub.Test == nil {
				return b, true
			}
		default:
			return b, true
		}
		b.root = *b.root.Inputs()[0]
	}
}

// lift takes the conditions on the outer row out of a tree, and reports whether it is then free of that row.
func (b *subqueryBody) lift(ref *plan.Node) bool {
	if !plan.HasExpr(*ref, hasOuter) {
		return true
	}
	own := slices.ContainsFunc(valuesAt((*ref).Exprs()), hasOuter)
	switch n := (*ref).(type) {
	case *plan.Filter:
		before := len(b.conds)
		if !b.lift(&n.Input) {
			return false
		}
		*ref = plan.Where(n.Input, b.take(n.Conds, len(b.conds) > before)...)
		return true
	case *plan.Join:
		if n.Kind != plan.InnerJoin {
			return n.Kind != plan.FullJoin && !own && !plan.HasExpr(n.Right, hasOuter) && b.lift(&n.Left)
		}
		ok := b.lift(&n.Left) && b.lift(&n.Right)
		n.Conds = b.take(n.Conds, false)
		return ok
	case *plan.Project:
		return !own && !slices.ContainsFunc(n.Values, mayFail) && b.lift(&n.Input)
	case *plan.Sort:
		return b.lift(&n.Input)
	case *plan.Aggregate:
		return len(n.Keys) > 0 && b.liftAggregate(n)
	case *plan.Window:
		return !own && b.liftKeys(&n.Input, func(key *expr.Expr) *expr.Expr {
			n.Partition = append(n.Partition, key)
			return key
		})
	case *plan.Limit:
		return !own && b.liftLimit(n, ref)
	}
	return false
}

// take lifts the conditions that read the outer row, and those that may fail on rows that these would have dropped.
// It returns the others.
func (b *subqueryBody) take(conds []*expr.Expr, lifted bool) (rest []*expr.Expr) {
	for _, cond := range conds {
		switch {
		case hasOuter(cond):
			b.conds = append(b.conds, cond)
			lifted = true
		case lifted && mayFail(cond):
			b.conds = append(b.conds, cond)
			if !correlated(cond) {
				rest = append(rest, expr.NewGuard(cond))
			}
		default:
			rest = append(rest, cond)
		}
	}
	return rest
}

// liftKeys lifts from the input of an operator that works on groups. Each condition must equate an inner value with
// an outer one; group makes the operator keep the inner values apart, and returns the value as it comes out.
func (b *subqueryBody) liftKeys(input *plan.Node, group func(*expr.Expr) *expr.Expr) bool {
	before := len(b.conds)
	if !b.lift(input) {
		return false
	}
	lifted := slices.Clone(b.conds[before:])
	b.conds = b.conds[:before]
	for _, cond := range lifted {
		switch {
		case !hasOuter(cond): // it was lifted only because it may fail, but it must filter rows before they are grouped
			*input = plan.Where(*input, cond)
			continue
		case !cond.HasOp(expr.Column):
			b.conds = append(b.conds, cond)
			continue
		case !cond.IsEquality():
			return false
		}
		inner, outer := outerLast(cond)
		if hasOuter(inner) || outer.HasOp(expr.Column) {
			return false
		}
		b.conds = append(b.conds, cond.WithArgs(group(inner), outer))
	}
	return true
}

func (b *subqueryBody) liftAggregate(n *plan.Aggregate) bool {
	return !slices.ContainsFunc(valuesAt(n.Exprs()), hasOuter) &&
		b.liftKeys(&n.Input, func(key *expr.Expr) *expr.Expr { return n.AddKey(b.q, key) })
}

// liftLimit numbers the rows for each outer value, and keeps the first of each.
func (b *subqueryBody) liftLimit(n *plan.Limit, ref *plan.Node) bool {
	number := b.q.NewColumn("row number", types.BigInt)
	w := &plan.Window{Input: n.Input, Calls: []plan.Call{{Func: plan.RowNumber, Col: number}}}
	if sort, ok := n.Input.(*plan.Sort); ok {
		w.Input, w.Order = sort.Input, sort.Order
	}
	if !n.Count.Type.IsInteger() || n.Offset != nil && !n.Offset.Type.IsInteger() {
		return false
	}
	conds := []*expr.Expr{expr.Compared(expr.LessOrEqual, number, limitPlusOffset(n.Count, n.Offset))}
	if n.Offset != nil {
		conds = append(conds, expr.Compared(expr.Greater, number, n.Offset))
	}
	*ref = plan.Where(w, conds...)
	return b.liftKeys(&w.Input, func(key *expr.Expr) *expr.Expr {
		w.Partition = append(w.Partition, key)
		return key
	})
}

// limitPlusOffset returns how many rows a LIMIT reads.
func limitPlusOffset(count, offset *expr.Expr) *expr.Expr {
	if offset == nil {
		return count
	}
	wide := types.DecimalOf(21, 0)
	return expr.Fold(expr.NewArithmetic("+", expr.NewCast(count, wide), expr.NewCast(offset, wide)), nil)
}
