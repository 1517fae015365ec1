package foreign

import (
	"slices"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	gms "github.com/dolthub/go-mysql-server/sql/types"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// go-mysql-server converts between types by other rules than MySQL's, so a condition is never handed down as it was
// written. Firn works out which values of a column pass, as it does to prune, and spells those with literals of the
// column's own type: for an integer, "a > 4.5" becomes "a >= 5".
//
// A filter may pass more rows than its condition, never fewer. Throughout this file, a nil filter passes every row.

// translate returns filters that are true for each row that the request's conditions are true for.
func (t *table) translate(ctx *sql.Context, request plan.StreamRequest) (filters []sql.Expression) {
	tr := translator{ctx: ctx, table: t, position: request.Position}
	for _, cond := range request.Filters {
		if filter := tr.condition(cond); filter != nil {
			filters = append(filters, expression.SplitConjunction(ctx, filter)...)
		}
	}
	return filters
}

type translator struct {
	ctx      *sql.Context
	table    *table
	position func(*expr.Expr) int
}

func (tr translator) condition(cond *expr.Expr) sql.Expression {
	if cond.Op == expr.And || cond.Op == expr.Or {
		args := make([]sql.Expression, len(cond.Args))
		for i, arg := range cond.Args {
			args[i] = tr.condition(arg)
		}
		if cond.Op == expr.And {
			return allOf(args...)
		}
		return anyOf(args...)
	}
	return tr.predicate(expr.Summarize(tr.ctx, cond, nil, tr.position), listedValues(cond))
}

// listedValues returns the length of the list of an IN or NOT IN, and 1 for any other condition.
func listedValues(cond *expr.Expr) int {
	switch cond.Op {
	case expr.Not:
		return listedValues(cond.Args[0])
	case expr.In:
		return len(cond.Args) - 1
	}
	return 1
}

// predicate spells p. A set of at most maxListed values becomes a list, so that an IN stays one.
func (tr translator) predicate(p *types.Predicate, maxListed int) sql.Expression {
	args := make([]sql.Expression, len(p.Args))
	for i, arg := range p.Args {
		args[i] = tr.predicate(arg, maxListed)
	}
	switch p.Op {
	case types.And:
		return allOf(args...)
	case types.Or:
		return anyOf(args...)
	case types.Within:
		return tr.table.field(p.Column).within(p.Domain, maxListed)
	}
	return nil
}

func allOf(filters ...sql.Expression) sql.Expression {
	filters = slices.DeleteFunc(filters, func(f sql.Expression) bool { return f == nil })
	if len(filters) == 0 {
		return nil
	}
	return balanced(filters, expression.NewAnd)
}

func anyOf(filters ...sql.Expression) sql.Expression {
	switch {
	case len(filters) == 0:
		return expression.NewLiteral(false, gms.Boolean)
	case slices.ContainsFunc(filters, func(f sql.Expression) bool { return f == nil }):
		return nil
	}
	return balanced(filters, expression.NewOr)
}

// balanced joins halves, so that a long list does not make a deep tree.
func balanced(filters []sql.Expression, join func(left, right sql.Expression) sql.Expression) sql.Expression {
	if len(filters) == 1 {
		return filters[0]
	}
	half := len(filters) / 2
	return join(balanced(filters[:half], join), balanced(filters[half:], join))
}

// field is a column, as filters name it.
type field struct {
	get      *expression.GetField
	t        types.Type
	declared sql.Type
	limits   types.Range // of the type's values; without bounds unless it is Exact
}

func (t *table) field(position int) field {
	c, declared := t.columns[position], t.declared[position]
	get := expression.NewGetFieldWithTable(position, 0, declared, "", t.name, c.Name, !c.NotNull)
	return field{get: get, t: c.Type, declared: declared, limits: limitsOf(c.Type)}
}

func limitsOf(t types.Type) types.Range {
	between := func(lo, hi int64) types.Range { return types.Range{Lo: types.IntValue(lo), Hi: types.IntValue(hi)} }
	switch t.Kind {
	case types.Int, types.Uint, types.Decimal:
		lo, hi := t.Bounds()
		return types.Range{Lo: lo, Hi: hi}
	case types.Date:
		return between(types.ZeroDate, types.MaxDate)
	case types.Datetime, types.Timestamp:
		return between(types.ZeroDate*types.Day, (types.MaxDate+1)*types.Day-1)
	case types.Time:
		return between(-types.MaxTime, types.MaxTime)
	}
	return types.Range{}
}

// within returns a filter for the rows whose value is in d.
func (f field) within(d *types.Domain, maxListed int) sql.Expression {
	possible := types.NewDomain(d.Type, false, f.limits)
	included := possible.Intersect(d)
	excluded := possible.Intersect(d.Complement(false))
	isNull := expression.NewIsNull(f.get)
	switch {
	case d.Null && excluded.IsEmpty():
		return nil
	case d.Null && included.IsEmpty():
		return isNull
	case excluded.IsEmpty():
		return expression.NewNot(isNull)
	case !f.t.ComparesAlikeInGMS():
		return nil
	case d.Null:
		return anyOf(isNull, f.among(included, excluded, maxListed))
	}
	return f.among(included, excluded, maxListed)
}

// among returns a filter for the values that are included, where all others are excluded.
func (f field) among(included, excluded *types.Domain, maxListed int) sql.Expression {
	if list := f.list(included, maxListed); list != nil {
		return list
	}
	if list := f.list(excluded, maxListed); list != nil {
		return expression.NewNot(list)
	}
	ranges := make([]sql.Expression, len(included.Ranges))
	for i, r := range included.Ranges {
		ranges[i] = allOf(f.above(r.Lo, r.LoOpen), f.below(r.Hi, r.HiOpen))
	}
	return anyOf(ranges...)
}

// list returns an equality or an IN for exactly the values of d, or nil if they are too many or cannot be spelled.
func (f field) list(d *types.Domain, maxListed int) sql.Expression {
	var values []types.Value
	for _, r := range d.Ranges {
		if !r.IsPoint() && f.t.Class() != types.Exact {
			return nil
		}
		for v := r.Lo; len(values) <= maxListed; v = shifted(v, 1) {
			values = append(values, v)
			if v == r.Hi {
				break
			}
		}
	}
	if len(values) == 0 || len(values) > maxListed {
		return nil
	}
	literals := make([]sql.Expression, len(values))
	for i, v := range values {
		literals[i] = f.literal(v)
		if literals[i] == nil {
			return nil
		}
	}
	if len(literals) == 1 {
		return expression.NewEquals(f.get, literals[0])
	}
	return expression.NewInTuple(f.get, expression.NewTuple(literals...))
}

// shifted returns an Exact value that lies some steps from v.
func shifted(v types.Value, steps int64) types.Value {
	return types.WideValue(v.Wide().Add(types.WideOf(steps)))
}

// isWholeSecond reports whether v is a time without a fraction. Domains close their bounds, so "before noon" arrives
// as "up to a microsecond before noon", and is turned back.
func isWholeSecond(v types.Value) bool { return v.Int()%types.Second == 0 }

func (f field) hasClock() bool { return f.t.IsTemporal() && f.t.Kind != types.Date }

func (f field) above(bound types.Value, open bool) sql.Expression {
	if bound.IsNull() || bound == f.limits.Lo {
		return nil
	}
	if f.hasClock() && isWholeSecond(shifted(bound, -1)) {
		bound, open = shifted(bound, -1), true
	}
	switch literal := f.literal(bound); {
	case literal == nil:
		return nil
	case open:
		return expression.NewGreaterThan(f.get, literal)
	default:
		return expression.NewGreaterThanOrEqual(f.get, literal)
	}
}

func (f field) below(bound types.Value, open bool) sql.Expression {
	if bound.IsNull() || bound == f.limits.Hi {
		return nil
	}
	if f.hasClock() && isWholeSecond(shifted(bound, 1)) {
		bound, open = shifted(bound, 1), true
	}
	switch literal := f.literal(bound); {
	case literal == nil:
		return nil
	case open:
		return expression.NewLessThan(f.get, literal)
	default:
		return expression.NewLessThanOrEqual(f.get, literal)
	}
}

// literal returns v with the column's declared type, or nil if go-mysql-server could not compare it.
func (f field) literal(v types.Value) sql.Expression {
	isBinary := f.t.Collation == types.Binary
	malformed := f.t.IsString() && !isBinary && !utf8.ValidString(v.Str())
	tooLong := isBinary && int64(len(v.Str())) > int64(f.t.Length)
	if malformed || tooLong {
		return nil
	}
	boxed, err := types.ToGo(f.t, v)
	if err != nil {
		return nil
	}
	return expression.NewLiteral(boxed, f.declared)
}
