package expr_test

import (
	"fmt"
	"testing"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// Some columns become constants or parameters with a row's values. Folding must then not change that row's result.
func TestFoldingKeepsTheResult(t *testing.T) {
	forSeeds(t, 6000, func(g *generator) error {
		e, r := g.value(1+g.IntN(3)), g.rows(1)[0]
		if !isSafe(e, r) {
			return nil
		}
		known := map[expr.ID]*expr.Expr{}
		for id, c := range columns {
			known[c.ref.ID] = pick(g, c.ref, expr.NewConst(r[id], c.ref.Type), expr.NewParam(id, c.ref.Type))
		}
		env := &expr.Env{Params: r}
		planned := expr.Fold(e.Substitute(known), nil)
		want, _ := reference(e, r)
		for _, folded := range []*expr.Expr{planned, expr.Fold(planned, env)} {
			got, err := folded.Eval(env, r.value)
			if err != nil {
				return fmt.Errorf("%s, folded to %s: %w", e, folded, err)
			}
			if !same(got, want) {
				return fmt.Errorf("folded to %s, %w", folded, mismatch(e, r, got, want))
			}
		}
		if folded := expr.Fold(planned, env); !planned.HasOp(expr.Column) && folded.Op != expr.Const {
			return fmt.Errorf("%s reads no column, but was folded only to %s", planned, folded)
		}
		return nil
	})
}

func TestNegationIsTheOppositeOfACondition(t *testing.T) {
	forSeeds(t, 1500, func(g *generator) error {
		cond := g.condition(2)
		negation := expr.NewNot(cond)
		for _, r := range g.rows(5) {
			if !isSafe(cond, r) {
				continue
			}
			want, _ := reference(cond, r)
			if !want.IsNull() {
				want = types.BoolValue(!isTrue(want))
			}
			if got, _ := reference(negation, r); got != want {
				return mismatch(negation, r, got, want)
			}
		}
		return nil
	})
}

// The rules turn an outer join into an inner one on the word of RejectsNulls.
func TestClaimsAboutNullsHold(t *testing.T) {
	claims := 0
	forSeeds(t, 3000, func(g *generator) error {
		cond := g.condition(2)
		read := expr.AppendColumns(nil, cond)
		if len(read) == 0 {
			return nil
		}
		nulled := pick(g, read...)
		set := expr.SetOf(nulled)
		if cond.RejectsNulls(set) {
			claims++
		}
		for _, r := range g.rows(5) {
			r[nulled.ID] = types.Value{}
			v, _ := reference(cond, r)
			if cond.RejectsNulls(set) && isTrue(v) || cond.NullWith(set) && !v.IsNull() {
				return fmt.Errorf("%s is %s for %s", cond, expr.Quote(cond.Type, v), r.describe(cond))
			}
		}
		return nil
	})
	if claims < 500 {
		t.Errorf("only %d conditions were found to reject NULLs", claims)
	}
}
