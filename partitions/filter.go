package partitions

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/firndb/firn/internal/types"
)

// Survivors returns, in order, the numbers of the partitions that may have a row for which all filters are true.
// It reads zone maps, bitmaps and Bloom filters, but no column.
//
// It understands AND, OR, NOT, IS NULL, and =, <, <=, >, >=, BETWEEN and IN between a field and literals. Fields are
// found by name. Any other filter excludes nothing, and neither does a comparison that go-mysql-server might answer
// otherwise than MySQL: of an ENUM, of a date with a number, or of text whose collation is not binary or
// utf8mb4_0900_bin. So whoever evaluates the filters on the survivors' rows misses none.
func (s *Set) Survivors(filters ...sql.Expression) []int {
	var survivors []int
	for i, verdict := range s.Prune(s.connect(types.And, filters, true), nil) {
		if verdict != types.None {
			survivors = append(survivors, i)
		}
	}
	return survivors
}

var unknown = &types.Predicate{Op: types.Unknown}

// predicateOf describes the rows for which a filter is true, or those for which it is false if want is.
func (s *Set) predicateOf(filter sql.Expression, want bool) *types.Predicate {
	if rounds(filter) {
		return unknown
	}
	switch f := filter.(type) {
	case *expression.Not:
		return s.predicateOf(f.Child, !want)
	case *expression.And:
		return s.connect(types.And, f.Children(), want)
	case *expression.Or:
		return s.connect(types.Or, f.Children(), want)
	case *expression.IsNull:
		return s.isNull(f.Child, want)
	case *expression.Equals:
		return s.among(f.Left(), []sql.Expression{f.Right()}, want)
	case *expression.InTuple:
		return s.in(f, want)
	case *expression.LessThan:
		return s.less(f.Left(), f.Right(), true, want)
	case *expression.LessThanOrEqual:
		return s.less(f.Left(), f.Right(), false, want)
	case *expression.GreaterThan:
		return s.less(f.Right(), f.Left(), true, want)
	case *expression.GreaterThanOrEqual:
		return s.less(f.Right(), f.Left(), false, want)
	case *expression.Between:
		bounds := []*types.Predicate{s.less(f.Lower, f.Val, false, want), s.less(f.Val, f.Upper, false, want)}
		return &types.Predicate{Op: dualUnless(want, types.And), Args: bounds}
	}
	return unknown
}

// rounds reports whether go-mysql-server may round an operand of a comparison: it compares two decimals at the scale
// of the left one, and in BETWEEN each bound stands on the left.
func rounds(filter sql.Expression) bool {
	switch f := filter.(type) {
	case *expression.Between:
		return isCoarserLiteral(f.Lower, f.Val) || isCoarserLiteral(f.Upper, f.Val)
	case *expression.InTuple:
		return slices.ContainsFunc(f.Right().Children(), func(item sql.Expression) bool {
			return isCoarserLiteral(f.Left(), item)
		})
	case expression.Comparer:
		return isCoarserLiteral(f.Left(), f.Right())
	}
	return false
}

// isCoarserLiteral reports whether a is a decimal literal with fewer digits after the point than the field b has.
func isCoarserLiteral(a, b sql.Expression) bool {
	literal, isLiteral := a.(*expression.Literal)
	field, isField := b.(*expression.GetField)
	if !isLiteral || !isField {
		return false
	}
	own, isDecimal := literal.Type(nil).(sql.DecimalType)
	other, bothDecimal := field.Type(nil).(sql.DecimalType)
	return isDecimal && bothDecimal && own.Scale() < other.Scale()
}

// dualUnless applies De Morgan's laws: a conjunction is false where any of its arguments is.
func dualUnless(want bool, op types.PredicateOp) types.PredicateOp {
	switch {
	case want:
		return op
	case op == types.And:
		return types.Or
	}
	return types.And
}

func (s *Set) connect(op types.PredicateOp, filters []sql.Expression, want bool) *types.Predicate {
	p := &types.Predicate{Op: dualUnless(want, op)}
	for _, filter := range filters {
		p.Args = append(p.Args, s.predicateOf(filter, want))
	}
	return p
}

// positionOf returns the position of the column that e names, or -1 if e is anything else.
func (s *Set) positionOf(e sql.Expression) int {
	get, ok := e.(*expression.GetField)
	if !ok {
		return -1
	}
	return slices.IndexFunc(s.fields, func(f Field) bool { return strings.EqualFold(f.Name, get.Name()) })
}

// within describes a test that is true for the ranges' values, false for all others, and NULL for NULL.
func (s *Set) within(position int, want bool, ranges ...types.Range) *types.Predicate {
	d := types.NewDomain(s.fields[position].Type, false, ranges...)
	if !want {
		d = d.Complement(false)
	}
	return &types.Predicate{Op: types.Within, Column: position, Domain: d}
}

func (s *Set) isNull(e sql.Expression, want bool) *types.Predicate {
	position := s.positionOf(e)
	if position < 0 {
		return unknown
	}
	p := s.within(position, want)
	p.Domain.Null = want
	return p
}

func (s *Set) in(f *expression.InTuple, want bool) *types.Predicate {
	list, ok := f.Right().(expression.Tuple)
	if !ok {
		return unknown
	}
	return s.among(f.Left(), list, want)
}

func (s *Set) among(subject sql.Expression, list []sql.Expression, want bool) *types.Predicate {
	if len(list) == 1 && s.positionOf(subject) < 0 {
		subject, list = list[0], []sql.Expression{subject}
	}
	position := s.positionOf(subject)
	if position < 0 {
		return unknown
	}
	points := make([]types.Range, len(list))
	for i, item := range list {
		v, ok := exactValue(item, s.fields[position].Type)
		if !ok || isRoundedInList(v, s.fields[position].Type, list[0]) {
			return unknown
		}
		points[i] = types.Point(v)
	}
	return s.within(position, want, points...)
}

// isRoundedInList reports whether go-mysql-server may round v, an item of an IN on a column of type t. It hashes the
// whole list as the type in which it would compare the first item, and for signed with unsigned that is a double.
func isRoundedInList(v types.Value, t types.Type, first sql.Expression) bool {
	if !t.IsInteger() || isExactInDouble(v) {
		return false
	}
	declared, err := types.FromSQL(first.Type(nil))
	return err != nil || declared.Kind != t.Kind
}

// isExactInDouble reports whether no other integer rounds to the same double as v.
func isExactInDouble(v types.Value) bool {
	const limit = 1 << 53
	return !v.IsWide() && -limit < v.Int() && v.Int() < limit
}

// less describes a < b, or a <= b unless strictly is set.
func (s *Set) less(a, b sql.Expression, strictly, want bool) *types.Predicate {
	if position := s.positionOf(a); position >= 0 {
		if v, ok := exactValue(b, s.fields[position].Type); ok {
			return s.within(position, want, types.Range{Hi: v, HiOpen: strictly})
		}
	}
	if position := s.positionOf(b); position >= 0 {
		if v, ok := exactValue(a, s.fields[position].Type); ok {
			return s.within(position, want, types.Range{Lo: v, LoOpen: strictly})
		}
	}
	return unknown
}

// exactValue returns a literal as a value of t, if that loses nothing and go-mysql-server compares it with such
// values as MySQL does.
func exactValue(e sql.Expression, t types.Type) (types.Value, bool) {
	literal, ok := e.(*expression.Literal)
	if !ok || literal.Value() == nil || !t.ComparesAlikeInGMS() {
		return types.Value{}, false
	}
	boxed := literal.Value()
	if at, isTime := boxed.(time.Time); isTime {
		if at.Nanosecond()%1000 != 0 {
			return types.Value{}, false
		}
		boxed = at.UTC()
	}
	v, from, err := types.Infer(boxed)
	if err != nil {
		return types.Value{}, false
	}
	declared, err := types.FromSQL(literal.Type(nil))
	if err != nil || !comparesAlike(v, from, declared, t) {
		return types.Value{}, false
	}
	if t.IsString() {
		return v, true
	}
	converted, fault := types.Convert(v, from, t)
	if fault != types.OK {
		return types.Value{}, false
	}
	if from.IsString() { // a date, which counts only in its usual spelling
		text := types.ToText(t, converted)
		return converted, text == v.Str() || text == v.Str()+" 00:00:00"
	}
	back, fault := types.Convert(converted, t, from)
	return converted, fault == types.OK && back == v
}

// comparesAlike reports whether go-mysql-server compares a column of type t with a literal exactly. from is the type
// of the literal's Go value, and declared the one that it claims.
func comparesAlike(v types.Value, from, declared, t types.Type) bool {
	// It compares signed with unsigned, and integers with doubles, as doubles.
	isSmall := from.IsInteger() && isExactInDouble(v)
	switch {
	case t.IsInteger():
		return from.IsInteger() && declared.IsInteger() && (isSmall || declared.Kind == t.Kind)
	case t.Kind == types.Decimal:
		return from.Class() == types.Exact && from.IsNumber() && declared.Class() == types.Exact && declared.IsNumber()
	case t.Kind == types.Float64:
		return from == types.Double && declared == types.Double || isSmall && declared.IsInteger()
	case t.HasDate():
		return from.HasDate() && declared.HasDate() || from.IsString() && declared.IsString()
	case t.IsString():
		isText := utf8.ValidString(v.Str()) && declared.Collation != types.Binary
		return from.IsString() && declared.IsString() && (isText || t.Collation == types.Binary)
	}
	return from.Kind == t.Kind && declared.Kind == t.Kind
}
