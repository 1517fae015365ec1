package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

type definitions = map[expr.ID]*expr.Expr

func substituteAll(list []*expr.Expr, with definitions) []*expr.Expr {
	replaced := make([]*expr.Expr, len(list))
	for i, e := range list {
		replaced[i] = e.Substitute(with)
	}
	return replaced
}

// Limits on an expression that substitution makes larger. Without them, a chain of projections would make it grow, or
// double, at every step.
const (
	maxSubstituted = 128 // parts, other than constants
	maxDepth       = 12
)

func deeperThan(e *expr.Expr, depth int) bool {
	return depth < 0 || slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return deeperThan(arg, depth-1) })
}

// expand returns e in terms of the values that define its columns, or nil if that would repeat a volatile function
// or a subquery, or make e too large.
func expand(e *expr.Expr, with definitions) *expr.Expr {
	parts, grows := 0, false
	count := func(x *expr.Expr) bool {
		if x.Op != expr.Const {
			parts++
		}
		return grows && parts > maxSubstituted
	}
	refused := e.Has(func(x *expr.Expr) bool {
		value := with[x.ID]
		if x.Op != expr.Column || value == nil || len(value.Args) == 0 && !value.Volatile() {
			return count(x)
		}
		grows = true
		return value.Has(count) || value.Volatile() || correlated(value)
	})
	if refused || grows && deeperThan(e, maxDepth) {
		return nil
	}
	return e.Substitute(with)
}

// keep returns the elements for which wanted holds, in a new slice.
func keep[T any](list []T, wanted func(T) bool) (kept []T) {
	for _, each := range list {
		if wanted(each) {
			kept = append(kept, each)
		}
	}
	return kept
}

// maxCompared is how many conditions a new one is compared with, so that long chains take linear time.
const maxCompared = 128

// appendNew appends the conditions that the list does not have yet.
func appendNew(list []*expr.Expr, conds ...*expr.Expr) []*expr.Expr {
	for _, cond := range conds {
		if expr.Index(list[:min(len(list), maxCompared)], cond) < 0 {
			list = append(list, cond)
		}
	}
	return list
}

func valuesAt(refs []**expr.Expr) []*expr.Expr {
	values := make([]*expr.Expr, len(refs))
	for i, ref := range refs {
		values[i] = *ref
	}
	return values
}

// project returns n with more columns.
func project(n plan.Node, columns, values []*expr.Expr) plan.Node {
	if len(columns) == 0 {
		return n
	}
	return &plan.Project{Input: n, Cols: slices.Clone(columns), Values: values}
}

// emptyLike returns an operator with n's columns and no rows.
func emptyLike(n plan.Node) plan.Node { return &plan.Values{Cols: plan.Columns(n)} }

// withNulls returns n with the columns of absent, all NULL.
func withNulls(n, absent plan.Node) plan.Node {
	columns := plan.Columns(absent)
	values := make([]*expr.Expr, len(columns))
	for i, column := range columns {
		values[i] = expr.NewConst(expr.Null.Value, column.Type)
	}
	return project(n, columns, values)
}

// visit calls f for each operator of a tree that is an N, inputs first.
func visit[N plan.Node](root *plan.Node, f func(n N, ref *plan.Node)) {
	plan.Walk(root, func(ref *plan.Node) {
		if n, ok := (*ref).(N); ok {
			f(n, ref)
		}
	})
}

func has[N plan.Node](root plan.Node) (found bool) {
	visit(&root, func(N, *plan.Node) { found = true })
	return found
}

func size(root plan.Node) (operators int) {
	plan.Walk(&root, func(*plan.Node) { operators++ })
	return operators
}

// keysOf returns the equalities between the two sides of a join.
func keysOf(n *plan.Join) []plan.JoinKey {
	n.Split()
	if n.NullAware {
		return nil
	}
	return n.Keys
}
