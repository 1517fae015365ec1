package rules

import (
	"context"
	"math"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// Costs are rough nanoseconds for one row or value.
const (
	decodeCost = 0.4
	storeCost  = 4.0 // keeping a value of a shared CTE
	rereadCost = 0.3
	buildCost  = 10.0
	probeCost  = 2.0
	pairCost   = 3.0
	groupCost  = 25.0
	sortCost   = 40.0
	unboxCost  = 40.0 // taking a value from a foreign table

	sharingCost  = 2000.0 // for a WithClause, however small
	operatorCost = 1000.0 // for opening any operator
)

// singleWorkerPenalty is for a costly filter on a single partition, whose work no second worker can share.
const singleWorkerPenalty = 1.5

// estimate is what an operator is expected to give, and to cost with all below it.
type estimate struct {
	rows, cost float64
	base       float64 // the rows that it would give if nothing were filtered
}

// estimator guesses from zone maps and distinct counts. It reads no column data.
type estimator struct {
	ctx     context.Context
	source  plan.Source
	params  []types.Value
	tables  map[plan.Table]*tableStats
	columns map[expr.ID]columnStats
	known   map[plan.Node]estimate
	frozen  map[*plan.CTE]estimate // zero until it is made; clearCache keeps these
}

// reestimate clears the cache and estimates n, for a tree that may have changed.
func (s *estimator) reestimate(n plan.Node) estimate {
	s.clearCache()
	return s.of(n)
}

// freeze promises that the bodies of some CTEs will not change after their next estimate, which is then kept until they
// leave frozen. Each link of a chain would otherwise estimate all the links below it again.
func (s *estimator) freeze(ctes []*plan.CTE) {
	s.frozen = make(map[*plan.CTE]estimate, len(ctes))
	for _, c := range ctes {
		s.frozen[c] = estimate{}
	}
}

func (s *estimator) clearCache() {
	if s.known == nil {
		s.tables = map[plan.Table]*tableStats{}
		s.columns = map[expr.ID]columnStats{}
	}
	s.known = map[plan.Node]estimate{}
}

func (s *estimator) of(n plan.Node) estimate {
	e, ok := s.known[n]
	if !ok {
		e = s.compute(n)
		e.rows = min(max(e.rows, 1), 1e30)
		e.base = max(e.base, e.rows)
		s.known[n] = e
	}
	return e
}

func (s *estimator) compute(n plan.Node) (e estimate) {
	if inputs := n.Inputs(); len(inputs) > 0 {
		e = s.of(*inputs[0])
	}
	work := exprsCost(valuesAt(n.Exprs()))
	switch n := n.(type) {
	case *plan.Scan:
		table := s.table(n.Table)
		for i, column := range n.Cols {
			if n.Positions[i] == n.StoredPosition(column) {
				s.columns[column.ID] = columnStats{table: table, position: n.Positions[i]}
			}
		}
		return estimate{rows: table.rows, cost: table.rows * decodeCost * width(n.Cols)}
	case *plan.Values:
		return estimate{rows: float64(len(n.Rows))}
	case *plan.Generator:
		return estimate{rows: s.number(n.Count), cost: s.number(n.Count)}
	case *plan.Reference:
		return s.reference(n)
	case *plan.Filter:
		return s.filter(n, e, work)
	case *plan.Project:
		s.inherit(n.Cols, n.Values)
		e.cost += e.rows * work
	case *plan.Join:
		return s.join(n)
	case *plan.Aggregate:
		return s.aggregate(n, e, work)
	case *plan.Sort:
		if n.Count == nil {
			e.cost += e.rows * sortCost
		} else {
			e.rows = min(e.rows, s.number(n.Count))
		}
	case *plan.Limit:
		e.rows = min(e.rows, s.number(n.Count))
	case *plan.Window:
		e.cost += e.rows * (2*sortCost + work)
	case *plan.Union:
		for _, arm := range n.Arms[1:] {
			each := s.of(arm)
			e = estimate{e.rows + each.rows, e.cost + each.cost, e.base + each.base}
		}
		s.inherit(n.Cols, n.Values[0])
	case *plan.Recursive:
		const rounds = 10
		step := s.of(n.Step)
		return estimate{rows: e.rows + rounds*step.rows, cost: e.cost + rounds*(step.cost+sharingCost)}
	case *plan.Lateral:
		each := s.of(n.Query.Root)
		return estimate{rows: e.rows * each.rows, cost: e.cost + e.rows*(each.cost+sharingCost)}
	case *plan.ForeignScan:
		rows := float64(n.Table.EstimatedRows())
		return estimate{rows: rows, cost: rows * unboxCost * max(float64(len(n.Cols)), 1)}
	case *plan.WorkScan:
		return estimate{rows: 100, cost: 100 * sortCost}
	}
	return e
}

// number returns the likely value of a count.
func (s *estimator) number(e *expr.Expr) float64 {
	e = s.likely(e)
	if e.Op == expr.Const && !e.Value.IsNull() {
		return types.Cast(e.Value, e.Type, types.Double).Float()
	}
	return 1000
}

// likely returns e with the likely arguments in place of parameters.
func (s *estimator) likely(e *expr.Expr) *expr.Expr {
	return expr.Fold(e.Replace(func(x *expr.Expr) *expr.Expr {
		if x.Op == expr.Param && int(x.ID) < len(s.params) {
			return expr.NewConst(s.params[x.ID], x.Type)
		}
		return nil
	}), nil)
}

func (s *estimator) inherit(columns, values []*expr.Expr) {
	for i, value := range values {
		if value.Op == expr.Column {
			s.columns[columns[i].ID] = s.columns[value.ID]
		} else {
			s.columns[columns[i].ID] = columnStats{most: s.distinct(value)}
		}
	}
}

func (s *estimator) reference(n *plan.Reference) estimate {
	body, isFrozen := s.frozen[n.CTE]
	if body.rows == 0 {
		body = s.of(n.CTE.Root)
		if isFrozen {
			s.frozen[n.CTE] = body
		}
	}
	s.inherit(n.Cols, n.Of)
	return estimate{body.rows, body.rows * rereadCost * width(n.Cols), body.base}
}

func (s *estimator) filter(n *plan.Filter, e estimate, work float64) estimate {
	conds := make([]*expr.Expr, len(n.Conds))
	for i, cond := range n.Conds {
		conds[i] = s.likely(cond)
	}
	tested, kept := e.rows, e.rows*s.selectivity(conds, true)
	if scan, ok := n.Input.(*plan.Scan); ok {
		var parts int
		tested, parts = s.table(scan.Table).rowsToRead(s.ctx, scan, conds)
		if parts == 1 && work > buildCost {
			work *= singleWorkerPenalty
		}
		kept = min(kept, tested)
		e.cost = kept * decodeCost * width(scan.Cols) * min(tested/max(kept, 1), 3) // scattered rows cost more
	}
	return estimate{kept, e.cost + tested*work, e.base}
}

func (s *estimator) aggregate(n *plan.Aggregate, e estimate, work float64) estimate {
	if len(n.Keys) == 0 && answersFromMetadata(n) && is[*plan.Scan](n.Input) {
		return estimate{rows: 1}
	}
	groups := 1.0
	for _, key := range n.Keys {
		groups = min(groups*s.distinct(key), 1e30)
	}
	base := min(groups, e.base)
	groups *= -math.Expm1(-e.rows / groups) // the values that so many rows are expected to hit
	s.inherit(n.Cols, n.Keys)
	perRow := work + 2*width(n.Keys) + 1.5*float64(len(n.Calls))
	cost := e.cost + e.rows*perRow + groups*groupCost*max(width(n.Keys), 1)
	return estimate{groups, cost, base}
}

func (s *estimator) join(n *plan.Join) estimate {
	left, right := s.of(n.Left), s.of(n.Right)
	n.Split()
	values, widest, matched := 1.0, 1.0, 1.0
	for _, key := range n.Keys {
		a, b := s.distinct(key.Left), s.distinct(key.Right)
		each := max(min(a, b, left.base, right.base), min(a, left.rows), min(b, right.rows))
		values *= each
		widest = max(widest, each)
		matched = min(matched, min(b, right.rows)/each)
	}
	pairs := left.rows * right.rows / min(values, max(widest, min(left.base, right.base)))
	e := estimate{rows: pairs * s.selectivity(n.Residual, false), base: max(left.base, right.base)}
	e.cost = left.cost + right.cost + joinCost(left.rows, right.rows, pairs)
	switch n.Kind {
	case plan.LeftJoin:
		e.rows = max(e.rows, left.rows)
	case plan.FullJoin:
		e.rows = max(e.rows, left.rows, right.rows)
	case plan.SemiJoin:
		e.rows, e.base = left.rows*matched, left.base
	case plan.AntiJoin:
		e.rows = left.rows * max(1-matched, 0.2)
		e.base = left.base
	case plan.MarkJoin:
		e.rows, e.base = left.rows, left.base
	}
	return e
}

func joinCost(a, b, pairs float64) float64 {
	return min(a, b)*buildCost + max(a, b)*probeCost + pairs*pairCost
}

// width counts columns, and text as several.
func width(columns []*expr.Expr) (total float64) {
	for _, column := range columns {
		total++
		if column.Type.Class() == types.Bytes {
			total += 2
		}
	}
	return total
}

func exprsCost(list []*expr.Expr) (cost float64) {
	for _, e := range list {
		switch {
		case e.Op <= expr.Outer || !e.HasOp(expr.Column):
			continue
		case e.Op == expr.Or && e.SoleColumn() != nil && onlyCompares(e, e.SoleColumn()):
			cost += 0.5 // any number of ranges of one column are one test
			continue
		case e.Op == expr.Subquery:
			cost += sharingCost
		case e.Op == expr.Call && e.Fn.External:
			cost += 300
		case e.Op == expr.Call && e.Fn.Vector == nil:
			cost += 40
		case e.Op == expr.Call || e.Op == expr.Case:
			cost += 2
		default:
			cost += 0.2
		}
		cost += exprsCost(e.Args)
	}
	return cost
}
