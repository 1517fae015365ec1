package exec

import (
	"math"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

func (f *frame) openRows(n *plan.Values, need []*expr.Expr) (source, error) {
	rows := vector.NewBatch(expr.Types(need))
	positions := positionsOf(n.Cols, need)
	for _, row := range n.Rows {
		for i, position := range positions {
			v, err := row[position].Eval(&f.env, nil)
			if err != nil {
				return source{}, err
			}
			rows.Cols[i].Append(v)
		}
		rows.Len++
	}
	return batchSource(rows), nil
}

// maxCount stands for any larger count, so that two can be added.
const maxCount = math.MaxInt64 / 4

// count returns the value of a count of rows, or 0 if e is nil.
func (f *frame) count(e *expr.Expr, of string) (int64, error) {
	if e == nil {
		return 0, nil
	}
	v, err := e.Eval(&f.env, nil)
	if err != nil {
		return 0, err
	}
	if !v.IsNull() && !e.Type.IsInteger() {
		v = types.Cast(v, e.Type, types.DecimalOf(types.MaxPrecision, 0))
	}
	if v.IsNull() || v.Wide().Negative() {
		return 0, sqlerr.ErrWrongArguments.New("Incorrect arguments to %s", of)
	}
	if v.IsWide() {
		return maxCount, nil
	}
	return min(v.Int(), maxCount), nil
}

func (f *frame) openGenerator(n *plan.Generator, need []*expr.Expr) (source, error) {
	count, err := f.count(n.Count, "GENERATOR")
	return rangeSource(count, func() func(from, to int64) *vector.Batch {
		out := emptyBatch(len(need))
		return func(from, to int64) *vector.Batch {
			out.Len = int(to - from)
			for _, v := range out.Cols {
				v.Reset(vector.Ints, out.Len)
				for i := range v.Ints {
					v.Ints[i] = from + int64(i)
				}
			}
			return out
		}
	}), err
}

func (f *frame) values(list []*expr.Expr) ([]types.Value, error) {
	values := make([]types.Value, len(list))
	for i, e := range list {
		var err error
		if values[i], err = e.Eval(&f.env, nil); err != nil {
			return nil, err
		}
	}
	return values, nil
}
