package plan

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// JoinKind says what a join makes of the pairs that match. A RIGHT JOIN is a LeftJoin with its sides exchanged.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	FullJoin
	SemiJoin // the left rows that have a match
	AntiJoin // the left rows that have none
	MarkJoin // all left rows, with a column that says whether they have one
)

func (k JoinKind) String() string {
	return [...]string{"inner", "left outer", "full outer", "semi", "anti", "mark"}[k]
}

// Filters reports whether the join gives only columns of its left side.
func (k JoinKind) Filters() bool { return k >= SemiJoin }

// Join pairs the rows for which all of Conds are true.
type Join struct {
	node
	Kind        JoinKind
	Left, Right Node
	Conds       []*expr.Expr
	// Test is the comparison of IN, ANY or ALL, for a mark or anti join. The mark is true if it is for some pair,
	// else NULL if it is for some pair, else false. An anti join keeps the rows whose mark would be false.
	Test *expr.Expr
	Mark *expr.Expr

	BuildLeft bool // the hash table holds the left side
	Ranged    bool // the rows of each key are sorted, and searched for the Bounds
	Branched  bool // the rows are hashed by the keys of each of the Branches

	// Set by Split:
	Keys      []JoinKey
	Residual  []*expr.Expr // the conditions that are not keys
	NullAware bool         // the equalities of Test have become the only keys
}

// JoinKey is an equality between the two sides, whose types are Alike.
type JoinKey struct {
	Left, Right *expr.Expr
	NullSafe    bool
}

func (n *Join) Inputs() []*Node      { return []*Node{&n.Left, &n.Right} }
func (n *Join) Exprs() []**expr.Expr { return refs([][]*expr.Expr{n.Conds}, &n.Test) }
func (n *Join) Makes() []**expr.Expr { return refs(nil, &n.Mark) }

func (n *Join) clone() Node {
	c := *n
	c.Conds = slices.Clone(n.Conds)
	return &c
}

// KeyOf returns cond as a key, if it equates a value of the left columns with one of the right.
func KeyOf(cond *expr.Expr, left, right expr.Set) (JoinKey, bool) {
	if !cond.IsEquality() || cond.Volatile() {
		return JoinKey{}, false
	}
	a, b := cond.Args[0], cond.Args[1]
	if !left.Covers(a) {
		a, b = b, a
	}
	return JoinKey{a, b, cond.Cmp == expr.Same}, left.Covers(a) && right.Covers(b) && left.Touches(a) &&
		right.Touches(b)
}

// Split sorts the conditions into keys and the rest.
func (n *Join) Split() {
	left, right := ColumnSet(n.Left), ColumnSet(n.Right)
	n.Keys, n.Residual, n.NullAware = nil, nil, false
	for _, cond := range n.Conds {
		if key, ok := KeyOf(cond, left, right); ok {
			n.Keys = append(n.Keys, key)
		} else {
			n.Residual = append(n.Residual, cond)
		}
	}
	if n.Test == nil || len(n.Conds) > 0 {
		return
	}
	var keys []JoinKey
	for _, cond := range expr.Conjuncts(nil, n.Test) {
		key, ok := KeyOf(cond, left, right)
		keys = append(keys, key)
		if !ok || key.NullSafe {
			return
		}
	}
	n.Keys, n.NullAware = keys, len(keys) > 0
}

// JoinBound is an inequality between the two sides, whose types are Alike.
type JoinBound struct {
	Build, Probe *expr.Expr
	Above        bool // Probe is not below Build; otherwise it is not above
	// A NULL of that side is no bound, as in "ended IS NULL OR ended > t".
	OpenBuild, OpenProbe bool
}

// Bounds returns the inequalities among some of the join's conditions.
func (n *Join) Bounds(conds []*expr.Expr) (bounds []JoinBound) {
	var candidates []JoinBound
	for _, cond := range conds {
		if cond.Op == expr.Guard {
			cond = cond.Args[0]
		}
		cond, open := withoutOpenEnd(cond)
		if cond.IsInequality() && !cond.Volatile() && !cond.HasOp(expr.Subquery) {
			a, b := cond.Args[0], cond.Args[1]
			candidates = append(candidates, JoinBound{a, b, cond.Cmp&expr.Less != 0, open == a, open == b})
		}
	}
	if candidates == nil {
		return nil
	}
	buildSide, probeSide := n.Sides()
	build, probe := ColumnSet(*buildSide), ColumnSet(*probeSide)
	for _, b := range candidates {
		if !build.Covers(b.Build) {
			b = JoinBound{b.Probe, b.Build, !b.Above, b.OpenProbe, b.OpenBuild}
		}
		spansSides := build.Covers(b.Build) && build.Touches(b.Build) && probe.Covers(b.Probe) && probe.Touches(b.Probe)
		isOrdered := b.Build.Type.Class() != types.Bytes || b.Build.Type.IsString()
		if spansSides && isOrdered {
			bounds = append(bounds, b)
		}
	}
	return bounds
}

// withoutOpenEnd returns the inequality of "x IS NULL OR x > y" and its x, and any other condition as it is.
func withoutOpenEnd(cond *expr.Expr) (_, open *expr.Expr) {
	if cond.Op != expr.Or || len(cond.Args) != 2 {
		return cond, nil
	}
	for side, test := range cond.Args {
		if other := cond.Args[1-side]; test.Op == expr.IsNull && other.IsInequality() {
			if i := expr.Index(other.Args, test.Args[0]); i >= 0 {
				return other, other.Args[i]
			}
		}
	}
	return cond, nil
}

// maxBranches is the most hash tables that one join makes.
const maxBranches = 8

// Branches returns the keys of each branch of some OR or IN among the conditions, if every branch has one; or nil.
func (n *Join) Branches() [][]JoinKey {
	for _, cond := range n.Conds {
		if cond.Op == expr.Guard {
			cond = cond.Args[0]
		}
		var branches [][]JoinKey
		for i := 0; i < len(cond.Args) && len(cond.Args) <= maxBranches; i++ {
			if cond.Op == expr.Or {
				branches = append(branches, n.keysIn(cond.Args[i]))
			} else if cond.Op == expr.In && i > 0 {
				branches = append(branches, n.keysIn(expr.Compared(expr.Equal, cond.Args[0], cond.Args[i])))
			}
		}
		if branches != nil && !slices.ContainsFunc(branches, func(keys []JoinKey) bool { return keys == nil }) {
			return branches
		}
	}
	return nil
}

// keysIn returns the keys of a branch that may be computed for all rows.
func (n *Join) keysIn(branch *expr.Expr) (keys []JoinKey) {
	for _, cond := range expr.Conjuncts(nil, branch) {
		if !cond.IsEquality() || cond.MayFail() || cond.HasOp(expr.Subquery) {
			continue
		}
		if key, ok := KeyOf(cond, ColumnSet(n.Left), ColumnSet(n.Right)); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// Sides returns the side that is hashed and the side that probes it.
func (n *Join) Sides() (build, probe *Node) {
	if n.BuildLeft {
		return &n.Left, &n.Right
	}
	return &n.Right, &n.Left
}

// Key returns the build side's and the probe side's value of key i.
func (n *Join) Key(i int) (build, probe *expr.Expr) {
	if n.BuildLeft {
		return n.Keys[i].Left, n.Keys[i].Right
	}
	return n.Keys[i].Right, n.Keys[i].Left
}

// JoinFilter drops rows that a join above it would drop, using the keys that the join has built.
// It may let any row through.
type JoinFilter struct {
	node
	Input   Node
	Filters []KeyFilter
}

// KeyFilter says that Value must be among the build side's values of a join's key.
type KeyFilter struct {
	Join  *Join
	Key   int
	Value *expr.Expr
}

func (n *JoinFilter) Inputs() []*Node { return []*Node{&n.Input} }
func (n *JoinFilter) clone() Node     { return &Filter{Input: n.Input} } // a copy lies under other joins

// Lateral joins each left row with the rows of a subquery that takes Args from it.
type Lateral struct {
	node
	Outer bool // left rows without a match are kept
	Left  Node
	Query *Subquery
	Args  []*expr.Expr
	Cols  []*expr.Expr // the subquery's results
	Conds []*expr.Expr
}

func (n *Lateral) Inputs() []*Node      { return []*Node{&n.Left} }
func (n *Lateral) Exprs() []**expr.Expr { return refsOf(n.Args, n.Conds) }
func (n *Lateral) Makes() []**expr.Expr { return refsOf(n.Cols) }

func (n *Lateral) clone() Node {
	c := *n
	c.Args, c.Cols, c.Conds = slices.Clone(n.Args), slices.Clone(n.Cols), slices.Clone(n.Conds)
	return &c
}
