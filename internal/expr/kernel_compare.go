package expr

import (
	"slices"

	"github.com/firndb/firn/internal/simd"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

type compareKernel struct {
	cmp         Cmp
	t           types.Type
	left, right Kernel
	out         vector.Vector
}

func (k *compareKernel) operands(b *vector.Batch, sel []int32) (x, y *vector.Vector, err error) {
	x, err = k.left.Eval(b, sel)
	if err != nil {
		return nil, nil, err
	}
	y, err = k.right.Eval(b, sel)
	return x, y, err
}

func (k *compareKernel) Eval(b *vector.Batch, sel []int32) (*vector.Vector, error) {
	x, y, err := k.operands(b, sel)
	if err != nil {
		return nil, err
	}
	return k.compare(x, y), nil
}

func (k *compareKernel) compare(x, y *vector.Vector) *vector.Vector {
	k.out.Reset(vector.Ints, x.Len())
	out := k.out.Ints
	switch {
	case x.Form == vector.Ints && y.Form == vector.Ints:
		compareNumbers(out, k.cmp, x.Ints, y.Ints)
	case x.Form == vector.Floats:
		compareNumbers(out, k.cmp, x.Floats, y.Floats)
	default:
		for i := range out {
			out[i] = int64(bit(k.cmp.holds(types.Compare(k.t, x.Value(i), y.Value(i)))))
		}
	}
	if k.cmp != Same {
		mergeNulls(&k.out, x, y)
	} else if x.HasNulls() || y.HasNulls() {
		for i := range out {
			p, q := x.IsNull(i), y.IsNull(i)
			if p || q {
				out[i] = int64(bit(p == q))
			}
		}
	}
	return &k.out
}

// compareSelector selects by a comparison of two values that vary. For integers it needs no vector of the outcomes.
type compareSelector struct {
	*compareKernel
	passed []int32
}

func (s *compareSelector) Select(b *vector.Batch, sel []int32) ([]int32, error) {
	x, y, err := s.operands(b, sel)
	if err != nil {
		return nil, err
	}
	s.passed = vector.Resize(s.passed, len(sel))
	if x.Form != vector.Ints || y.Form != vector.Ints || x.HasNulls() || y.HasNulls() {
		return selectTrue(s.compare(x, y), sel, s.passed), nil
	}
	c := simd.Equal
	switch s.cmp {
	case Less, Greater:
		c = simd.Less
	case LessOrEqual, GreaterOrEqual:
		c = simd.NotLess
	case NotEqual:
		c = simd.NotEqual
	}
	if s.cmp == Greater || s.cmp == LessOrEqual {
		x, y = y, x
	}
	return simd.Select(c, x.Ints, y.Ints, sel, s.passed), nil
}

func compareNumbers[T int64 | float64](out []int64, cmp Cmp, x, y []T) {
	if cmp == Greater || cmp == LessOrEqual {
		x, y, cmp = y, x, cmp.Flip()
	}
	x, y = x[:len(out)], y[:len(out)]
	negate := bit(cmp == GreaterOrEqual || cmp == NotEqual)
	if cmp == Less || cmp == GreaterOrEqual {
		for i := range out {
			out[i] = int64(bit(x[i] < y[i]) ^ negate)
		}
		return
	}
	for i := range out {
		out[i] = int64(bit(x[i] == y[i]) ^ negate)
	}
}

func (c Compiler) in(e *Expr) Kernel {
	subject, items := e.Args[0], e.Args[1:]
	if slices.ContainsFunc(items, func(item *Expr) bool { return item.Op != Const }) {
		return c.call(e, &Function{SeesNulls: true}, Infallible(func(a []types.Value) types.Value {
			result := False.Value
			for _, item := range a[1:] {
				if item.IsNull() || a[0].IsNull() {
					result = types.Value{}
				} else if types.Compare(subject.Type, a[0], item) == 0 {
					return True.Value
				}
			}
			return result
		}))
	}
	ctx := c.Env.context()
	domain := listDomain(ctx, subject.Type, items, true)
	absent := False.Value
	if domain == nil {
		return failKernel{ctx.Err()}
	}
	if slices.ContainsFunc(items, isNullConst) {
		absent = types.Value{}
	}
	return c.call(e.WithArgs(subject), &Function{}, Infallible(func(a []types.Value) types.Value {
		if domain.Contains(a[0]) {
			return True.Value
		}
		return absent
	}))
}
