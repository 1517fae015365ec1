package expr

import (
	"context"
	"slices"

	"github.com/firndb/firn/internal/types"
)

// Restriction says that a condition is true exactly when Subject's value is in Domain.
type Restriction struct {
	Subject *Expr
	Domain  *types.Domain
}

// Bounds returns the least and greatest value that a column has, or NULLs if they are not known. It may be nil.
type Bounds func(column *Expr) (lo, hi types.Value)

// Restrict turns a folded condition that compares one expression with constants into a Restriction.
// Where it can, it carries the domain back to a bare column. It gives up on a long list if ctx ends.
func Restrict(ctx context.Context, cond *Expr, bounds Bounds) (Restriction, bool) {
	if r, ok := restrict(ctx, cond, true, bounds); ok {
		return r, true
	}
	return enumerate(cond)
}

// restrict finds the values for which cond has the truth value want.
func restrict(ctx context.Context, cond *Expr, want bool, bounds Bounds) (r Restriction, ok bool) {
	switch cond.Op {
	case Not:
		return restrict(ctx, cond.Args[0], !want, bounds)
	case Guard:
		r, ok = restrict(ctx, cond.Args[0], want, bounds)
		return r, ok && r.Subject.Op == Column
	case And, Or:
		return restrictAll(ctx, cond, want, bounds)
	case IsNull:
		r = Restriction{cond.Args[0], types.NewDomain(cond.Args[0].Type, true)}
		if !want {
			r.Domain = r.Domain.Complement(false)
		}
	case Compare:
		subject, bound, cmp := cond.Args[0], cond.Args[1], cond.Cmp
		if subject.Op == Const {
			subject, bound, cmp = bound, subject, cmp.Flip()
		}
		if bound.Op != Const {
			return r, false
		}
		r = Restriction{subject, comparisonDomain(subject.Type, cmp, bound.Value, want)}
	case In:
		if slices.ContainsFunc(cond.Args[1:], func(item *Expr) bool { return item.Op != Const }) {
			return r, false
		}
		r = Restriction{cond.Args[0], listDomain(ctx, cond.Args[0].Type, cond.Args[1:], want)}
		if r.Domain == nil {
			return Restriction{}, false
		}
	case Column:
		r = Restriction{cond, comparisonDomain(cond.Type, NotEqual, False.Value, want)}
	default:
		return r, false
	}
	return Narrow(r, bounds), true
}

func comparisonDomain(t types.Type, cmp Cmp, v types.Value, want bool) *types.Domain {
	if cmp == Same {
		d := types.NewDomain(t, true)
		if !v.IsNull() {
			d = types.NewDomain(t, false, types.Point(v))
		}
		if !want {
			return d.Complement(!d.Null)
		}
		return d
	}
	if !want {
		cmp = cmp.Negate()
	}
	open := cmp&Equal == 0
	switch {
	case v.IsNull():
		return types.NewDomain(t, false)
	case cmp == Equal:
		return types.NewDomain(t, false, types.Point(v))
	case cmp == NotEqual:
		return types.NewDomain(t, false, types.Range{Hi: v, HiOpen: true}, types.Range{Lo: v, LoOpen: true})
	case cmp&Less != 0:
		return types.NewDomain(t, false, types.Range{Hi: v, HiOpen: open})
	}
	return types.NewDomain(t, false, types.Range{Lo: v, LoOpen: open})
}

// listDomain returns nil if ctx ends.
func listDomain(ctx context.Context, t types.Type, items []*Expr, want bool) *types.Domain {
	points := make([]types.Range, 0, len(items))
	for _, item := range items {
		if !item.Value.IsNull() {
			points = append(points, types.Point(item.Value))
		} else if !want {
			return types.NewDomain(t, false)
		}
	}
	d := types.NewDomainUnless(ctx, t, false, points)
	if !want && d != nil {
		return d.Complement(false)
	}
	return d
}

func restrictAll(ctx context.Context, cond *Expr, want bool, bounds Bounds) (Restriction, bool) {
	parts := make([]*types.Domain, len(cond.Args))
	var subject *Expr
	for i, arg := range cond.Args {
		r, ok := restrict(ctx, arg, want, bounds)
		if !ok || subject != nil && !subject.Equal(r.Subject) {
			return r, false
		}
		subject, parts[i] = r.Subject, r.Domain
	}
	if (cond.Op == And) == want {
		return Restriction{subject, combine(parts, (*types.Domain).Intersect)}, true
	}
	return Restriction{subject, combine(parts, (*types.Domain).Union)}, true
}

// Merge returns one restriction for each column of some, which all restrict bare columns.
func Merge(some []Restriction) []Restriction {
	if len(some) < 2 {
		return some
	}
	var columns []*Expr
	var parts [][]*types.Domain
	for _, r := range some {
		if i := Position(columns, r.Subject.ID); i >= 0 {
			parts[i] = append(parts[i], r.Domain)
		} else {
			columns = append(columns, r.Subject)
			parts = append(parts, []*types.Domain{r.Domain})
		}
	}
	merged := make([]Restriction, len(columns))
	for i, column := range columns {
		merged[i] = Restriction{column, combine(parts[i], (*types.Domain).Intersect)}
	}
	return merged
}

// combine joins halves, so that a long chain does not take quadratic time.
func combine(parts []*types.Domain, join func(a, b *types.Domain) *types.Domain) *types.Domain {
	if len(parts) == 1 {
		return parts[0]
	}
	half := len(parts) / 2
	return join(combine(parts[:half], join), combine(parts[half:], join))
}

// enumerate restricts an ENUM column by trying any condition on each of its values.
func enumerate(cond *Expr) (Restriction, bool) {
	column := cond.SoleColumn()
	if column == nil || column.Type.Kind != types.Enum || len(column.Type.Labels.Names) > 256 || !cond.isPure() {
		return Restriction{}, false
	}
	var points []types.Range
	null := false
	for position := -1; position <= len(column.Type.Labels.Names); position++ {
		var v types.Value
		if position >= 0 {
			v = types.IntValue(int64(position))
		}
		result, err := cond.Eval(nil, func(ID) types.Value { return v })
		switch {
		case err != nil:
			return Restriction{}, false
		case holds(result) && v.IsNull():
			null = true
		case holds(result):
			points = append(points, types.Point(v))
		}
	}
	return Restriction{column, types.NewDomain(column.Type, null, points...)}, true
}

// isPure reports whether e can be evaluated without an Env.
func (e *Expr) isPure() bool {
	return !e.Has(func(x *Expr) bool {
		switch x.Op {
		case Param, Outer, Subquery, Fail:
			return true
		case Call:
			return x.Fn.Volatility != Immutable || x.Fn.External
		}
		return false
	})
}
