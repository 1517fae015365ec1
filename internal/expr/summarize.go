package expr

import (
	"context"

	"github.com/firndb/firn/internal/types"
)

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

// summarize describes the rows for which cond has the truth value want.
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
	return Restriction{r.Subject.Fn.Daily(r.Subject.Args), types.NewDomain(dateType, r.Domain.Null, ranges...)}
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
