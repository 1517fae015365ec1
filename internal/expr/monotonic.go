package expr

import (
	"math"

	"github.com/firndb/firn/internal/types"
)

// Trend returns the column that e follows, and 1 if e never falls as it rises or -1 if e never rises.
// It returns nil if e is no such function of one column. NULL gives NULL.
func (e *Expr) Trend() (column *Expr, direction int) {
	switch e.Op {
	case Column:
		return e, 1
	case Cast:
		if castKeepsOrder(e.Args[0].Type, e.Type) {
			return e.Args[0].Trend()
		}
	case Call:
		varying := -1
		for i, arg := range e.Args {
			if arg.Op != Const {
				if varying >= 0 {
					return nil, 0
				}
				varying = i
			}
		}
		if varying >= 0 && e.Fn.Trend != nil {
			column, direction = e.Args[varying].Trend()
			direction *= e.Fn.Trend(e.Args, varying)
			if direction != 0 {
				return column, direction
			}
		}
	}
	return nil, 0
}

func castKeepsOrder(from, to types.Type) bool {
	switch {
	case !from.Alike(to) && !(from.Zone.IsOffset() && to.Zone.IsOffset()): // clocks that are set back
		return false
	case from.IsString():
		return from.Alike(to) && preserves(from, to)
	case from.Kind == types.Enum:
		return to.IsNumber()
	case from.HasDate():
		return to.Kind == types.Date || to.Kind == types.Datetime || to.IsNumber() && to.Kind != types.Year
	case !from.IsNumber():
		return from.Kind == types.Time && to.Kind == types.Time
	case to.Kind == types.Int:
		return from.Kind != types.Uint && from.Kind != types.Bit || from.Bits < 64
	case to.Kind == types.Uint:
		return from.IsUnsigned()
	}
	return to.Kind == types.Decimal || to.Class() == types.Float
}

// Narrow carries a restriction of a monotonic function of a column back to the column, by searching for the values at
// which the function enters and leaves each range. Any other restriction comes back as it is.
func Narrow(r Restriction, bounds Bounds) Restriction {
	for isRelabeling(r.Subject) {
		r.Subject = r.Subject.Args[0]
	}
	if r.Subject.Op == Column {
		return r
	}
	column, direction := r.Subject.Trend()
	if column == nil || column.Type.Class() == types.Bytes {
		return r
	}
	s := search{f: r.Subject, from: column.Type, direction: direction}
	defined := s.span(typeBounds(column.Type))
	if !defined && bounds != nil {
		defined = s.span(bounds(column))
	}
	if !defined {
		return r
	}
	ranges := s.preimages(make([]types.Range, 0, len(r.Domain.Ranges)), r.Domain.Ranges)
	if column.Type.Kind == types.Date || column.Type.Kind == types.Datetime {
		if s.span(looseBounds(column.Type)) {
			ranges = s.preimages(ranges, r.Domain.Ranges)
		}
	}
	return Restriction{column, types.NewDomain(column.Type, r.Domain.Null, ranges...)}
}

// preimages appends the ranges of the span in which the function's value is within the wanted ones.
func (s *search) preimages(ranges, wanted []types.Range) []types.Range {
	for _, each := range wanted {
		if s.direction < 0 {
			each = types.Range{Lo: each.Hi, Hi: each.Lo, LoOpen: each.HiOpen, HiOpen: each.LoOpen}
		}
		first, end := s.lo, s.hi.Add(one)
		if !each.Lo.IsNull() {
			first = s.first(each.Lo, each.LoOpen)
		}
		if !each.Hi.IsNull() {
			end = s.first(each.Hi, !each.HiOpen)
		}
		if first.Cmp(end) < 0 {
			ranges = append(ranges, types.Range{Lo: s.value(first), Hi: s.value(end.Sub(one))})
		}
	}
	return ranges
}

// looseBounds returns the span of dates such as 1985-00-00, which ascend among themselves below all others.
func looseBounds(t types.Type) (lo, hi types.Value) {
	unit := types.Day
	if t.Kind == types.Date {
		unit = 1
	}
	return types.IntValue(types.FirstLooseDate * unit), types.IntValue(types.ZeroDate*unit - 1)
}

// isRelabeling reports whether e is a cast that changes neither a value nor how it compares.
func isRelabeling(e *Expr) bool {
	return e.Op == Cast && e.Args[0].Type.Alike(e.Type) && preserves(e.Args[0].Type, e.Type)
}

var one = types.WideOf(1)

func typeBounds(t types.Type) (lo, hi types.Value) {
	switch t.Kind {
	case types.Float32, types.Float64:
		return types.FloatValue(-math.MaxFloat64), types.FloatValue(math.MaxFloat64)
	case types.Date:
		return types.IntValue(types.ZeroDate), types.IntValue(types.MaxDate)
	case types.Datetime, types.Timestamp:
		return types.IntValue(types.ZeroDate * types.Day), types.IntValue((types.MaxDate+1)*types.Day - 1)
	case types.Time:
		return types.IntValue(-types.MaxTime), types.IntValue(types.MaxTime)
	case types.Year, types.Enum:
		return types.IntValue(0), types.IntValue(math.MaxUint16)
	case types.Int, types.Uint, types.Bit:
		return t.Bounds()
	case types.Decimal:
		t.Precision = types.MaxPrecision // a computed column may outgrow its declared digits
		return t.Bounds()
	}
	return lo, hi
}

// search finds where a monotonic f crosses a value. It numbers the column's values in order, from lo to hi.
type search struct {
	f         *Expr
	from      types.Type
	direction int
	lo, hi    types.Wide
}

func (s *search) number(v types.Value) types.Wide {
	if s.from.Class() == types.Float {
		return types.Wide{types.FloatKey(v.Float())}
	}
	return v.Wide()
}

func (s *search) value(n types.Wide) types.Value {
	if s.from.Class() != types.Float {
		return types.WideValue(n)
	}
	if n[0]>>63 == 1 {
		return types.FloatValue(math.Float64frombits(n[0] &^ (1 << 63)))
	}
	return types.FloatValue(math.Float64frombits(^n[0]))
}

func (s *search) at(n types.Wide) types.Value {
	v := s.value(n)
	result, _ := s.f.Eval(&Env{}, func(ID) types.Value { return v }) // an error gives NULL; no session hears a warning
	return result
}

// span sets the values to search, and reports whether f has a result at both ends, and so between them.
func (s *search) span(lo, hi types.Value) bool {
	if lo.IsNull() {
		return false
	}
	s.lo, s.hi = s.number(lo), s.number(hi)
	return !s.at(s.lo).IsNull() && !s.at(s.hi).IsNull()
}

// first returns the first value at which f has reached the target, or passed it; hi+1 if there is none.
func (s *search) first(target types.Value, passed bool) types.Wide {
	lo, end := s.lo, s.hi.Add(one)
	probe := func(n types.Wide) {
		if n.Cmp(lo) < 0 || n.Cmp(end) >= 0 {
			return
		}
		if c := s.direction * types.Compare(s.f.Type, s.at(n), target); c > 0 || c == 0 && !passed {
			end = n
		} else {
			lo = n.Add(one)
		}
	}
	if s.f.Op == Cast { // the cast back lands next to the answer
		if guess, _ := types.Convert(target, s.f.Type, s.from); !guess.IsNull() {
			n := s.number(guess)
			probe(n)
			probe(n.Sub(one))
			probe(n.Add(one))
		}
	}
	for lo != end {
		half, _ := end.Sub(lo).QuoRem(types.WideOf(2))
		probe(lo.Add(half))
	}
	return lo
}
