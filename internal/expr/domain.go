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

// restrict finds the values for which cond is true, or for which it is false if want is.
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
		switch result, err := cond.Eval(nil, func(ID) types.Value { return v }); {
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
		return x.Op >= Param && x.Op <= Fail || x.Op == Call && (x.Fn.Volatility != Immutable || x.Fn.Foreign)
	})
}

// Summarize returns what metadata can test of a folded condition. position gives a column's place in its table.
func Summarize(ctx context.Context, cond *Expr, bounds Bounds, position func(*Expr) int) *types.Predicate {
	return summarizer{ctx, bounds, position}.summarize(cond, true)
}

type summarizer struct {
	ctx      context.Context
	bounds   Bounds
	position func(*Expr) int
}

var unknown = &types.Predicate{Op: types.Unknown}

func (s summarizer) within(r Restriction) *types.Predicate {
	if r.Subject.Op != Column || s.position(r.Subject) < 0 {
		return unknown
	}
	return &types.Predicate{Op: types.Within, Column: s.position(r.Subject), Domain: r.Domain}
}

func predicate(op types.PredicateOp, args ...*types.Predicate) *types.Predicate {
	return &types.Predicate{Op: op, Args: args}
}

// summarize describes the rows for which cond is true, or false if want is.
func (s summarizer) summarize(cond *Expr, want bool) *types.Predicate {
	if cond.Op == Const {
		if !cond.Value.IsNull() && holds(cond.Value) == want {
			return predicate(types.And)
		}
		return predicate(types.Or)
	}
	r, ok := restrict(s.ctx, cond, want, s.bounds)
	if ok && r.Subject.Op == Column {
		return s.within(r)
	}
	if ok && r.Subject.Op == Call && r.Subject.Fn.Daily != nil {
		return predicate(types.And, s.within(Narrow(byDays(r), s.bounds)), unknown)
	}
	switch cond.Op {
	case Guard:
		return s.summarize(cond.Args[0], want)
	case Not:
		return s.summarize(cond.Args[0], !want)
	case And, Or:
		p := predicate(types.Or)
		if (cond.Op == And) == want {
			p.Op = types.And
		}
		for _, arg := range cond.Args {
			p.Args = append(p.Args, s.summarize(arg, want))
		}
		return p
	case Case:
		return s.branches(cond, want, func(result *Expr) *Expr { return result })
	case Call:
		if r, ok := likeRange(cond); ok && want {
			return predicate(types.And, s.within(Narrow(r, s.bounds)), unknown)
		}
	case Compare, In, IsNull:
		if choice := cond.Args[0]; (choice.Op == Case || choice.Op == Coalesce) && len(choice.Args) < 32 {
			return s.branches(choice, want, func(result *Expr) *Expr {
				return Fold(cond.WithArgs(append([]*Expr{result}, cond.Args[1:]...)...), nil)
			})
		}
	}
	if r, ok := enumerate(cond); ok && want {
		return s.within(r)
	}
	return unknown
}

// byDays widens a restriction of a DATETIME to whole days.
func byDays(r Restriction) Restriction {
	ranges := make([]types.Range, len(r.Domain.Ranges))
	for i, each := range r.Domain.Ranges {
		ranges[i] = types.Range{Lo: dayOf(each.Lo), Hi: dayOf(each.Hi)}
	}
	return Restriction{r.Subject.Fn.Daily(r.Subject.Args), types.NewDomain(date, r.Domain.Null, ranges...)}
}

func dayOf(micros types.Value) types.Value {
	if micros.IsNull() {
		return micros
	}
	days, _ := types.SplitDatetime(micros.Int())
	return types.IntValue(days)
}

// branches describes a test of the result of CASE or COALESCE: some branch is taken, and its result passes.
func (s summarizer) branches(choice *Expr, want bool, test func(result *Expr) *Expr) *types.Predicate {
	args := choice.Args
	p := s.summarize(test(args[len(args)-1]), want)
	for args = args[:len(args)-1]; len(args) > 0; {
		result := args[len(args)-1]
		args = args[:len(args)-1]
		var taken, passed *types.Predicate
		if choice.Op == Coalesce {
			taken = s.summarize(NewIsNull(result), false)
			passed = s.summarize(NewIsNull(result), true)
		} else {
			cond := args[len(args)-1]
			args = args[:len(args)-1]
			taken = s.summarize(cond, true)
			passed = predicate(types.Or, s.summarize(cond, false), s.nullness(cond))
		}
		p = predicate(types.Or, predicate(types.And, taken, s.summarize(test(result), want)),
			predicate(types.And, passed, p))
	}
	return p
}

// nullness describes the rows for which a condition is NULL.
func (s summarizer) nullness(cond *Expr) *types.Predicate {
	yes, ok := restrict(s.ctx, cond, true, s.bounds)
	no, _ := restrict(s.ctx, cond, false, s.bounds)
	if !ok || no.Subject != yes.Subject {
		return unknown
	}
	known := yes.Domain.Union(no.Domain)
	return s.within(Restriction{yes.Subject, known.Complement(!known.Null)})
}
