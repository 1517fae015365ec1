package expr_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// boundsOf returns what the zone maps of some rows would say.
func boundsOf(rows []row) expr.Bounds {
	return func(c *expr.Expr) (lo, hi types.Value) {
		for _, r := range rows {
			v := r[c.ID]
			if v.IsNull() {
				continue
			}
			if lo.IsNull() || types.Compare(c.Type, v, lo) < 0 {
				lo = v
			}
			if hi.IsNull() || types.Compare(c.Type, v, hi) > 0 {
				hi = v
			}
		}
		return lo, hi
	}
}

// verdict is what pruning would conclude about a partition that has only this row.
func verdict(p *types.Predicate, r row) types.Verdict {
	switch p.Op {
	case types.Within:
		if p.Domain.Contains(r[p.Column]) {
			return types.All
		}
		return types.None
	case types.And:
		v := types.All
		for _, arg := range p.Args {
			v = min(v, verdict(arg, r))
		}
		return v
	case types.Or:
		v := types.None
		for _, arg := range p.Args {
			v = max(v, verdict(arg, r))
		}
		return v
	}
	return types.Some
}

// onOneColumn has g's expressions read a single column, as those must that pruning can see through.
func (g *generator) onOneColumn() { g.only = &columns[g.IntN(len(columns))] }

func TestSummariesNeverMisjudgeARow(t *testing.T) {
	verdicts := map[types.Verdict]int{}
	forSeeds(t, 5000, func(g *generator) error {
		if g.IntN(4) > 0 {
			g.onOneColumn()
		}
		cond := expr.Fold(g.condition(g.IntN(3)), nil)
		rows := g.rows(20)
		p := expr.Summarize(t.Context(), cond, boundsOf(rows), func(c *expr.Expr) int { return int(c.ID) })
		for _, r := range rows {
			v, err := reference(cond, r)
			if err != nil {
				continue
			}
			got := verdict(p, r)
			verdicts[got]++
			if got != types.Some && isTrue(v) != (got == types.All) {
				return fmt.Errorf("%s is %t for %s, against its summary", cond, isTrue(v), r.describe(cond))
			}
		}
		return nil
	})
	if min(verdicts[types.None], verdicts[types.All]) < 10_000 {
		t.Errorf("too few rows were judged: %v", verdicts)
	}
}

// checkRestriction holds a restriction to being true exactly where its condition is.
func checkRestriction(cond *expr.Expr, restriction expr.Restriction, rows []row) error {
	for _, r := range rows {
		if !isSafe(cond, r) {
			continue
		}
		v, _ := reference(cond, r)
		subject, _ := reference(restriction.Subject, r)
		if restriction.Domain.Contains(subject) != isTrue(v) {
			return fmt.Errorf("%s is %t for %s, against its restriction of %s",
				cond, isTrue(v), r.describe(cond), restriction.Subject)
		}
	}
	return nil
}

func TestRestrictionsAreExact(t *testing.T) {
	restricted, tabulated := 0, 0
	forSeeds(t, 4000, func(g *generator) error {
		g.onOneColumn()
		cond := expr.Fold(g.condition(g.IntN(3)), nil)
		rows := g.rows(20)
		if r, ok := expr.Restrict(t.Context(), cond, boundsOf(rows)); ok {
			restricted++
			return checkRestriction(cond, r, rows)
		}
		if r, ok := expr.Tabulate(cond, &expr.Env{}, boundsOf(rows), 500); ok {
			tabulated++
			return checkRestriction(cond, r, rows)
		}
		return nil
	})
	if restricted < 1000 || tabulated < 50 {
		t.Errorf("only %d conditions were restricted, and %d tabulated", restricted, tabulated)
	}
}

func TestTrendsHold(t *testing.T) {
	trends := 0
	forSeeds(t, 20_000, func(g *generator) error {
		g.onOneColumn()
		e := expr.Fold(g.value(1+g.IntN(2)), nil)
		c, direction := e.Trend()
		if c == nil || c == e {
			return nil
		}
		trends++
		values := slices.Clone(g.only.values[1:])
		slices.SortFunc(values, func(a, b types.Value) int { return types.Compare(c.Type, a, b) })
		var previous types.Value
		hasGap := false
		for _, v := range values {
			r := make(row, len(columns))
			r[c.ID] = v
			result, err := reference(e, r)
			if err != nil || result.IsNull() {
				hasGap = !previous.IsNull()
				continue
			}
			if hasGap {
				return fmt.Errorf("%s has results on both sides of a value that has none, below %s", e, r.describe(e))
			}
			if !previous.IsNull() && direction*types.Compare(e.Type, result, previous) < 0 {
				return fmt.Errorf("%s leaves its trend of %d at %s", e, direction, r.describe(e))
			}
			previous = result
		}
		return nil
	})
	if trends < 1000 {
		t.Errorf("only %d expressions had a trend", trends)
	}
}
