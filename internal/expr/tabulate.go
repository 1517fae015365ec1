package expr

import (
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Tabulate turns a folded condition on one column into a Restriction by trying it on each value within the column's
// bounds, if there are at most that many. For a condition that reads only the date of a DATETIME it tries each day.
// So MONTH(d) = 3 and n % 7 = 0 prune, though they follow no order.
func Tabulate(cond *Expr, env *Env, bounds Bounds, most int64) (Restriction, bool) {
	column := cond.SoleColumn()
	if column == nil || column.Type.Class() != types.Exact || cond.Volatile() || cond.HasOp(Subquery) {
		return Restriction{}, false
	}
	if cond.Has(func(x *Expr) bool { return x.Op == Call && x.Fn.External }) {
		most /= 4 // each try costs more
	}
	unit := int64(1)
	if column.Type.HasDate() && column.Type.Kind != types.Date && readsOnlyDate(cond) {
		unit = types.Day
	}
	lo, hi := bounds(column)
	hasBounds := !lo.IsNull() && !lo.IsWide() && !hi.IsWide()
	if !hasBounds || uint64(hi.Int()-lo.Int())/uint64(unit) >= uint64(most) {
		return Restriction{}, false
	}
	first := lo.Int() - (lo.Int()%unit+unit)%unit
	values := &vector.Vector{Ints: make([]int64, (hi.Int()-first)/unit+2)}
	for i := range values.Ints[1:] {
		values.Ints[1+i] = first + int64(i)*unit
	}
	values.Ints[0] = first
	values.SetNull(0)
	rows := &vector.Batch{Cols: []*vector.Vector{values}, Len: values.Len()}
	passed, err := Compiler{Env: env, Layout: []*Expr{column}}.Selector(cond).Select(rows, vector.All(rows.Len))
	if err != nil {
		return Restriction{}, false // perhaps no row has the value that fails
	}
	null := len(passed) > 0 && passed[0] == 0
	var ranges []types.Range
	for k, i := range passed {
		end := types.IntValue(values.Ints[i] + unit - 1)
		if len(ranges) > 0 && passed[k-1] == i-1 {
			ranges[len(ranges)-1].Hi = end
		} else if i > 0 {
			ranges = append(ranges, types.Range{Lo: types.IntValue(values.Ints[i]), Hi: end})
		}
	}
	return Restriction{column, types.NewDomain(column.Type, null, ranges...)}, true
}

func readsOnlyDate(e *Expr) bool {
	if e.Op == Cast && e.Type.Kind == types.Date && e.Args[0].Op == Column {
		return true
	}
	for _, arg := range e.Args {
		if !readsOnlyDate(arg) {
			return false
		}
	}
	return e.Op != Column
}
