package exec

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/vector"
)

// openValues returns, for each of n's rows, the values of some expressions, which belong to owner.
func (f *frame) openValues(owner *counter, n plan.Node, values []*expr.Expr) (source, error) {
	values = f.fold(values)
	columns := distinctColumns(values)
	src, err := f.open(n, columns)
	return f.computing(owner, src, columns, values), err
}

// distinctColumns returns the columns that the expressions read, in the order of their first use.
func distinctColumns(list []*expr.Expr) []*expr.Expr {
	if len(list) <= maxCompared {
		return expr.AppendColumns(make([]*expr.Expr, 0, len(list)), list...)
	}
	var seen expr.Set
	var columns []*expr.Expr
	for _, e := range list {
		e.Walk(func(x *expr.Expr) {
			if x.Op == expr.Column && !seen.Has(x) {
				seen.Add(x)
				columns = append(columns, x)
			}
		})
	}
	return columns
}

// computing turns a source of columns into one of values, which are folded.
func (f *frame) computing(owner *counter, src source, columns, values []*expr.Expr) source {
	if slices.Equal(columns, values) {
		return src
	}
	columns, values = reusing(columns, values)
	return mapped(src, func() transform {
		kernels := f.compiler(owner, columns).Kernels(values)
		all := &vector.Batch{Cols: make([]*vector.Vector, len(columns))}
		inputs := len(columns) - len(values)
		out := &vector.Batch{Cols: all.Cols[inputs:]}
		return func(b *vector.Batch) (*vector.Batch, error) {
			copy(all.Cols[:inputs], b.Cols)
			all.Len, out.Len = b.Len, b.Len
			if err := expr.EvalAll(out.Cols, kernels, all, nil); err != nil {
				return nil, err
			}
			return out, nil
		}
	})
}

// reusing gives each value a column after the input's, and lets later values read it in place of computing it again.
func reusing(columns, values []*expr.Expr) (_, _ []*expr.Expr) {
	inputs := len(columns)
	columns = slices.Grow(slices.Clip(columns), len(values))
	rewritten := slices.Clone(values)
	for i, value := range values {
		columns = append(columns, expr.NewColumn(expr.ID(-1-i), "", value.Type))
		if len(value.Args) == 0 || i == 0 || i >= maxCompared {
			continue
		}
		rewritten[i] = value.Replace(func(x *expr.Expr) *expr.Expr {
			if earlier := expr.Index(values[:i], x); earlier >= 0 && len(x.Args) > 0 && !x.Volatile() {
				return columns[inputs+earlier]
			}
			return nil
		})
	}
	return columns, rewritten
}

func (f *frame) openProject(n *plan.Project, need []*expr.Expr) (source, error) {
	if f.q.Serial {
		return f.openSerialProject(n, need)
	}
	with := plan.Definitions(n.Cols, n.Values)
	values := make([]*expr.Expr, len(need))
	for i, column := range need {
		values[i] = column.Substitute(with)
	}
	return f.openValues(f.counter(n), n.Input, values)
}

// openSerialProject computes every value, a row at a time, as functions with effects need.
func (f *frame) openSerialProject(n *plan.Project, need []*expr.Expr) (source, error) {
	values, own := f.fold(n.Values), expr.SetOf(n.Cols...)
	columns := expr.AppendColumns(distinctColumns(values), slices.DeleteFunc(slices.Clone(need), own.Has)...)
	positions := positionsOf(slices.Concat(columns, n.Cols), need)
	src, err := f.open(n.Input, columns)
	return mapped(src, func() transform {
		kernels := f.compiler(f.counter(n), columns).Kernels(values)
		computed := vector.NewBatch(expr.Types(n.Cols))
		out := &vector.Batch{}
		return func(b *vector.Batch) (*vector.Batch, error) {
			computed.Clear()
			for row := range b.Len {
				for i, k := range kernels {
					v, err := k.Eval(b, vector.All(b.Len)[row:row+1])
					if err != nil {
						return nil, err
					}
					computed.Cols[i].AppendVector(v, nil)
				}
			}
			f.counter(n).rowByRow.Note("order of effects")
			out.Cols, out.Len = pick(out.Cols, slices.Concat(b.Cols, computed.Cols), positions), b.Len
			return out, nil
		}
	}), err
}

func (f *frame) openUnion(n *plan.Union, need []*expr.Expr) (source, error) {
	arms := make([]source, len(n.Arms))
	positions := positionsOf(n.Cols, need)
	for i, arm := range n.Arms {
		values := make([]*expr.Expr, len(need))
		for c, position := range positions {
			values[c] = n.Values[i][position]
		}
		var err error
		if arms[i], err = f.openValues(f.counter(n), arm, values); err != nil {
			return source{}, err
		}
	}
	return concatenated(arms...), nil
}
