package expr_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

func compiler() expr.Compiler { return expr.Compiler{Env: &expr.Env{}, Layout: layout()} }

// batchSize is now and then large enough for a kernel to remember its results.
func (g *generator) batchSize() int { return pick(g, 1, 7, 20, 20, 40, 40, 40, expr.MemoRows+20) }

// safeRows returns the positions of the rows for which no part of e fails: all of them, or about half.
func (g *generator) safeRows(e *expr.Expr, rows []row) (positions []int32) {
	wantsAll := g.IntN(2) == 0
	for i, r := range rows {
		if (wantsAll || g.IntN(2) == 0) && isSafe(e, r) {
			positions = append(positions, int32(i))
		}
	}
	return positions
}

func TestKernelsAgreeWithTheRowEvaluator(t *testing.T) {
	forSeeds(t, 3000, func(g *generator) error {
		e := expr.Fold(g.value(1+g.IntN(3)), nil)
		kernel := compiler().Kernel(e)
		for range 2 { // the second batch meets what the first left in the kernel
			rows := g.rows(g.batchSize())
			positions := g.safeRows(e, rows)
			if len(positions) == 0 {
				continue
			}
			sel := positions
			if len(positions) == len(rows) {
				sel = nil
			}
			got, err := kernel.Eval(g.batch(rows), sel)
			if err != nil {
				return fmt.Errorf("%s: %w", e, err)
			}
			if got.Len() != len(positions) {
				return fmt.Errorf("%s gave %d values for %d rows", e, got.Len(), len(positions))
			}
			for i, at := range positions {
				if want, _ := reference(e, rows[at]); !same(got.Value(i), want) {
					return mismatch(e, rows[at], got.Value(i), want)
				}
			}
		}
		return nil
	})
}

func TestSelectorsAgreeWithTheRowEvaluator(t *testing.T) {
	forSeeds(t, 2000, func(g *generator) error {
		cond := expr.Fold(g.condition(g.IntN(3)), nil)
		selector := compiler().Selector(cond)
		for range 2 {
			rows := g.rows(g.batchSize())
			sel := g.safeRows(cond, rows)
			if len(sel) == 0 {
				continue
			}
			passed, err := selector.Select(g.batch(rows), slices.Clone(sel))
			if err != nil {
				return fmt.Errorf("%s: %w", cond, err)
			}
			want := slices.DeleteFunc(sel, func(at int32) bool {
				v, _ := reference(cond, rows[at])
				return !isTrue(v)
			})
			if !slices.Equal(passed, want) {
				return fmt.Errorf("%s kept rows %v, not %v", cond, passed, want)
			}
		}
		return nil
	})
}

// A kernel remembers DATE_FORMAT's result for a whole day or hour, and those before 1970 are negative.
func TestRememberedResultsKeepToTheirPeriods(t *testing.T) {
	dateFormat, _ := function.Lookup("date_format")
	forSeeds(t, 20, func(g *generator) error {
		format := text(pick(g, "%Y-%m-%d", "%d %H", "%H:%i", "%T", "%f"), types.Default)
		moment := columnNamed("moment")
		e := must(dateFormat.Bind(nil, types.Default, moment, format))
		rows := g.rows(expr.MemoRows)
		for _, r := range rows {
			reach := pick[int64](g, types.Second, types.Minute, types.Hour, types.Day)
			r[moment.ID] = types.IntValue(g.Int64N(4*reach) - 2*reach)
		}
		got, err := compiler().Kernel(e).Eval(g.batch(rows), nil)
		if err != nil {
			return err
		}
		for i, r := range rows {
			if want, _ := reference(e, r); got.Value(i) != want {
				return mismatch(e, r, got.Value(i), want)
			}
		}
		return nil
	})
}

// A kernel that works on a whole batch must not wrap around where the row evaluator reports an overflow, and the
// rules must have been told that it can.
func TestKernelsFailWhereRowsDo(t *testing.T) {
	failures := 0
	forSeeds(t, 3000, func(g *generator) error {
		e := expr.Fold(g.value(1), nil)
		if e.Op != expr.Call || !e.HasOp(expr.Column) || e.HasOp(expr.Fail) {
			return nil
		}
		for _, r := range g.rows(20) {
			_, want := reference(e, r)
			if !sqlerr.ErrOutOfRange.Is(want) {
				continue
			}
			failures++
			if _, err := compiler().Kernel(e).Eval(g.batch([]row{r, r}), nil); !sqlerr.ErrOutOfRange.Is(err) {
				return fmt.Errorf("%s is out of range for %s, but its kernel gave the error %w", e, r.describe(e), err)
			}
			if !e.MayFail() {
				return fmt.Errorf("%s is out of range for %s, but MayFail is false", e, r.describe(e))
			}
		}
		return nil
	})
	if failures < 100 {
		t.Errorf("only %d rows were out of range", failures)
	}
}

func TestDividingByATinyFractionMayFail(t *testing.T) {
	tiny := expr.NewConst(types.IntValue(1), types.DecimalOf(10, 10))
	e := expr.NewArithmetic("div", columnNamed("small"), tiny)
	_, err := e.Eval(nil, func(expr.ID) types.Value { return types.IntValue(-1 << 31) })
	if !sqlerr.ErrOutOfRange.Is(err) || !e.MayFail() {
		t.Errorf("%s gave the error %v, and MayFail is %t", e, err, e.MayFail())
	}
}

func TestAnErrorArisesOnlyWhereARowReachesIt(t *testing.T) {
	big := columnNamed("big")
	square := expr.NewArithmetic("*", big, big)
	isSmall := must(expr.NewBetween(big, expr.NewInt(-100), expr.NewInt(100)))
	isPositive := expr.Compared(expr.Greater, square, expr.NewInt(0))
	zeroIfLarge := must(expr.NewCase(isSmall, expr.Null, expr.NewInt(0)))
	forSeeds(t, 20, func(g *generator) error {
		rows := g.rows(40)
		rows[0][big.ID] = types.IntValue(1 << 62)
		if _, err := compiler().Kernel(square).Eval(g.batch(rows), nil); err == nil {
			return fmt.Errorf("%s did not fail", square)
		}
		for _, e := range []*expr.Expr{
			expr.NewAnd(isSmall, isPositive),
			expr.NewOr(expr.NewNot(isSmall), isPositive),
			must(expr.NewCase(isSmall, square, expr.NewInt(0))),
			must(expr.NewCase(expr.NewNot(isSmall), big, square)),
			must(expr.NewCoalesce(zeroIfLarge, square)),
			expr.NewGuard(isPositive),
		} {
			if _, err := compiler().Kernel(e).Eval(g.batch(rows), nil); err != nil {
				return fmt.Errorf("%s: %w", e, err)
			}
		}
		return nil
	})
}

func must(e *expr.Expr, err error) *expr.Expr {
	if err != nil {
		panic(err)
	}
	return e
}
