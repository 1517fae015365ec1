package rules

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
)

// pointAccess answers a statement or subquery that needs one short run of an index by one probe of that index. Setting
// up operators would cost several times what the rows do.
//
//	Filter id = ? AND n > 0 ← TableScan t   →   the same, by point access through the index PRIMARY
//
// It would be wrong for `id = name`, which is no constant, and for `code = 7` on a text, which '7', '07' and '7.0' all
// pass. A SELECT may join further tables by a whole unique key each, as no row can then have two partners. A write or
// a locking read takes it only with a whole unique key, since the probe locks one row.
func (o *optimizer) pointAccess() {
	switch o.settings.Purpose {
	case plan.ForReading:
		o.q.Point = pointRead(o.q.Root, o.q.Results, needsSession, plan.MaxPointJoins)
	case plan.ForLocking:
		o.q.Point = pointLock(o.q.Root, o.q.Results[:len(o.q.Columns)], needsSession)
	case plan.ForWriting:
		o.q.Point = pointLock(belowConstants(o.q.Root), nil, needsExecutor)
		if a := o.q.Point; a != nil && a.Count != nil {
			o.q.Point = nil
		}
	}
	_, subqueries := o.q.Trees()
	for _, sub := range keep(subqueries, func(s *plan.Subquery) bool { return len(s.Params) > 0 }) {
		root, results := sub.Root, sub.Results
		if sub.Test != nil {
			results = []*expr.Expr{sub.Test}
		}
		if _, isFilter := plan.BelowProjections(root).(*plan.Filter); isFilter && isExists(sub) && sub.Test.IsTrue() {
			root = &plan.Limit{Input: root, Count: expr.NewInt(1)}
		}
		sub.Point = pointRead(root, results, needsExecutor, 0)
	}
}

// belowConstants returns the input of a projection of constants, or else n.
func belowConstants(n plan.Node) plan.Node {
	p, ok := n.(*plan.Project)
	if ok && !slices.ContainsFunc(p.Values, func(e *expr.Expr) bool { return e.Op != expr.Const }) {
		return p.Input
	}
	return n
}

// needsExecutor reports whether e has a subquery, or would give other values if it were computed for fewer rows.
func needsExecutor(e *expr.Expr) bool {
	return e.HasOp(expr.Subquery) || e.Volatile() || dependsOnOrder(e)
}

// needsSession reports whether e cannot be computed from a row and the parameters alone.
func needsSession(e *expr.Expr) bool {
	return e.Has(func(x *expr.Expr) bool {
		return x.Op == expr.Subquery || x.Op == expr.Call && (x.Fn.Volatility != expr.Immutable || x.Fn.External)
	})
}

// pointQuery is a tree that a point access could run, if it has an index.
type pointQuery struct {
	plan.PointAccess
	scan filteredScan
}

// The steps of a point access, from the top of a tree down.
const (
	atAggregate = iota + 1
	atLimit
	atSort
)

// pointQueries returns the ways to run a tree. There is none if it has other operators, or an expression that is
// refused.
func pointQueries(root plan.Node, results []*expr.Expr, refused func(*expr.Expr) bool) (ways []*pointQuery) {
	top := pointQuery{PointAccess: plan.PointAccess{Results: slices.Clone(results)}}
	n := root
	for step := 0; !readsTables(n); n = *n.Inputs()[0] {
		var ok bool
		if step, ok = top.add(n, step); !ok {
			return nil
		}
	}
	isNoCount := func(e *expr.Expr) bool { return e != nil && !e.Type.IsInteger() }
	if isNoCount(top.Count) || isNoCount(top.Offset) {
		return nil
	}
	chains := top.lookupChains(n, true)
	if len(chains) == 0 || readsPaths(root) || plan.HasExpr(root, refused) ||
		slices.ContainsFunc(top.Results, refused) {
		return nil
	}
	for _, chain := range chains {
		p := top
		p.scan, p.Scan = chain.scan, chain.scan.Scan
		p.Top, p.Joins = chain.top, chain.joins
		if !slices.ContainsFunc(p.Order.Keys, func(key *expr.Expr) bool { return !p.isRead(key) }) {
			ways = append(ways, &p)
		}
	}
	return ways
}

func readsPaths(root plan.Node) (found bool) {
	visit(&root, func(n *plan.Scan, _ *plan.Node) { found = found || n.Paths != nil })
	return found
}

func readsTables(n plan.Node) bool {
	_, isScan := filteredScanOf(n)
	_, isJoin := n.(*plan.Join)
	return isScan || isJoin
}

// add takes in an operator below those of a step, and returns the step that it is.
func (p *pointQuery) add(n plan.Node, above int) (step int, ok bool) {
	switch n := n.(type) {
	case *plan.Project:
		return above, p.substitute(plan.Definitions(n.Cols, n.Values))
	case *plan.Aggregate:
		p.Aggregate = n
		for _, call := range n.Calls {
			p.Calls = append(p.Calls, call.Clone())
		}
		collects := func(c plan.Call) bool { return c.Func >= plan.ApproxCountDistinct || c.Func == plan.AnyValue }
		return atAggregate, above < atAggregate && len(n.Keys) == 0 && !slices.ContainsFunc(n.Calls, collects)
	case *plan.Limit:
		p.Count, p.Offset = n.Count, n.Offset
		return atLimit, above < atLimit
	case *plan.Sort:
		p.Order = plan.Order{Keys: slices.Clone(n.Keys), Descending: n.Descending}
		if n.Count == nil {
			return atSort, above < atSort
		}
		p.Count, p.Offset = n.Count, n.Offset
		return atSort, above < atLimit
	}
	return 0, false
}

// substitute puts a projection's values in place of its columns, unless that would make them too large.
func (p *pointQuery) substitute(with definitions) bool {
	lists := [][]*expr.Expr{p.Results, p.Order.Keys}
	for _, call := range p.Calls {
		lists = append(lists, call.Args)
	}
	for _, list := range lists {
		for i := range list {
			list[i] = expand(list[i], with)
			if list[i] == nil {
				return false
			}
		}
	}
	return true
}

func pointRead(root plan.Node, results []*expr.Expr, refused func(*expr.Expr) bool, joins int) *plan.PointAccess {
	var best *plan.PointAccess
	bestRank := 0
	for _, p := range pointQueries(root, results, refused) {
		if p.Scan.Lock.Mode != plan.Unlocked || len(p.Joins) > joins {
			continue
		}
		for i := range p.Scan.Table.Indexes() { // unique ones come first
			if access, rank := p.through(i); rank > bestRank {
				best, bestRank = access, rank
			}
		}
	}
	return best
}

func pointLock(root plan.Node, results []*expr.Expr, refused func(*expr.Expr) bool) *plan.PointAccess {
	ways := pointQueries(root, results, refused)
	if len(ways) == 0 {
		return nil
	}
	p := ways[0]
	if len(p.Joins) > 0 || p.Scan.Lock.Mode == plan.Unlocked || p.Scan.Lock.Wait != plan.Block {
		return nil
	}
	computes := has[*plan.Project](root) || slices.ContainsFunc(p.Results, func(e *expr.Expr) bool {
		return !p.scan.Has(e)
	})
	if computes || p.Aggregate != nil || p.Offset != nil {
		return nil
	}
	for i := range p.Scan.Table.Indexes() {
		if access, rank := p.through(i); rank == rankOfUniqueKey {
			return access
		}
	}
	return nil
}

const rankOfUniqueKey = 1000

// through returns the access by one index, and a rank that is higher for fewer rows. It is 0 if they may well be many.
func (p *pointQuery) through(i int) (_ *plan.PointAccess, rank int) {
	a, index := p.PointAccess, p.Scan.Table.Indexes()[i]
	a.Probe = p.scan.probe(i, p.Top)
	fixed := len(a.Key)
	if fixed < len(index.Columns) {
		p.takeBounds(&a, index.Columns[fixed])
	}
	isUnique := index.Unique && fixed > 0 && fixed == len(index.Columns)
	order := p.scan.orderIn(index, a.Order)
	inOrder := len(a.Order.Keys) > 0 && (isUnique || order.Gives(len(a.Order.Keys)))
	isShortRange := a.Lo != nil && a.Hi != nil && (a.Aggregate != nil || len(a.Order.Keys) > 0)
	if inOrder {
		a.Order, a.Descending = plan.Order{}, order.Descending
	}
	chooseColumns(&a)

	// The operators can seek by an OR or a list, where this would only test it row by row.
	narrowsFurther := func(cond *expr.Expr) bool { return p.narrows(index, cond) }
	switch {
	case isUnique:
		return &a, rankOfUniqueKey
	case slices.ContainsFunc(a.Residual, narrowsFurther),
		fixed == 0 && !isShortRange && (!inOrder || !mayBeShortPage(&a)):
		return nil, 0
	case inOrder:
		rank += 2
	}
	if a.Lo != nil || a.Hi != nil {
		rank++
	}
	return &a, rank + 4*fixed
}

func mayBeShortPage(a *plan.PointAccess) bool {
	isLarge := func(e *expr.Expr) bool {
		return e != nil && e.Op == expr.Const && (e.Value.IsWide() || e.Value.Int() > plan.MaxPointPage)
	}
	return a.Count != nil && !isLarge(a.Count) && !isLarge(a.Offset)
}

// narrows reports whether a condition is an OR or a list on a column of an index, or of any that begins with one.
func (p *pointQuery) narrows(chosen plan.Index, cond *expr.Expr) bool {
	isKey := func(column *expr.Expr) bool {
		position := p.Scan.Position(column)
		leads := func(index plan.Index) bool { return slices.Index(index.Columns, position) == 0 }
		return slices.Contains(chosen.Columns, position) || slices.ContainsFunc(p.Scan.Table.Indexes(), leads)
	}
	return (cond.Op == expr.Or || cond.Op == expr.In) && slices.ContainsFunc(expr.AppendColumns(nil, cond), isKey)
}

// probe searches an index for as many columns as the conditions fix.
func (s filteredScan) probe(i int, top plan.Node) plan.Probe {
	probe := plan.Probe{Scan: s.Scan, Top: top, Index: i, Residual: slices.Clone(s.conds)}
	index := s.Table.Indexes()[i]
	for _, position := range index.Columns[:s.fixedColumns(index)] {
		value, _ := s.take(&probe, position, func(cmp expr.Cmp) bool { return cmp == expr.Equal })
		probe.Key = append(probe.Key, value)
	}
	return probe
}

// take removes from the residual a comparison of a column that is wanted, and returns it; or nil.
func (s filteredScan) take(a *plan.Probe, position int, wanted func(expr.Cmp) bool) (*expr.Expr, expr.Cmp) {
	for i, cond := range a.Residual {
		if value, cmp := s.comparison(position, cond); value != nil && wanted(cmp) {
			a.Residual = slices.Delete(a.Residual, i, i+1)
			return value, cmp
		}
	}
	return nil, 0
}

func (p *pointQuery) takeBounds(a *plan.PointAccess, position int) {
	lo, above := p.scan.take(&a.Probe, position, func(cmp expr.Cmp) bool { return cmp&^expr.Equal == expr.Greater })
	hi, below := p.scan.take(&a.Probe, position, func(cmp expr.Cmp) bool { return cmp&^expr.Equal == expr.Less })
	a.Lo, a.LoOpen = lo, above == expr.Greater
	a.Hi, a.HiOpen = hi, below == expr.Less
}

// usedColumns returns the columns that must be fetched.
func usedColumns(a *plan.PointAccess) expr.Set {
	used := slices.Concat(a.Residual, a.Order.Keys, a.Results)
	for _, call := range a.Calls {
		used = append(used, call.Args...)
	}
	for _, join := range a.Joins {
		used = slices.Concat(used, join.Key, join.Residual)
	}
	return expr.SetOf(used...)
}

// chooseColumns sets Columns, and the Positions of each table.
func chooseColumns(a *plan.PointAccess) {
	used := usedColumns(a)
	choose := func(probe *plan.Probe) {
		columns := keep(probe.Scan.Cols, used.Has)
		probe.Positions = columnOrder(probe.Scan, columns, nil).Positions
		a.Columns = append(a.Columns, columns...)
	}
	choose(&a.Probe)
	a.Joins = slices.Clone(a.Joins)
	for i := range a.Joins {
		choose(&a.Joins[i].Probe)
	}
}
