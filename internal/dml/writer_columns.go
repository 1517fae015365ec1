package dml

import (
	"slices"

	"github.com/firndb/firn/internal/refuse"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// takesNulls reports whether column i can be given the NULLs that v has.
func (w *RowWriter) takesNulls(i int, v *vector.Vector) bool {
	return w.Columns[i].Nullable || i == w.auto || !slices.Contains(v.Nulls, true)
}

// convertColumn is Set for a batch, whose rows are numbered after w.Number. It returns v if that fits column i as it
// is, and otherwise out.
func (w *RowWriter) convertColumn(
	out *vector.Vector, i int, v *vector.Vector, from types.Type,
) (*vector.Vector, error) {
	column := &w.Columns[i]
	if w.takesNulls(i, v) && fits(v, from, column.Type) && !w.judgesDates(from, column.Type) {
		return v, nil
	}
	if w.strict && w.run.Settings.MySQLOnly && refuse.Copies(from, column.Type) {
		return nil, types.OutOfRange.Error(column.Type, "", column.Name, w.Number+1)
	}
	defer func(number int64) { w.Number = number }(w.Number)
	row := make([]types.Value, i+1)
	out.Reset(vector.FormOf(column.Type), 0)
	for r := range v.Len() {
		w.Number++
		err := w.Set(row, i, v.Value(r).As(from))
		if err == nil && row[i].IsNull() && !column.Nullable && i != w.auto {
			row[i], err = w.notNull(column)
		}
		if err != nil {
			return nil, err
		}
		out.Append(row[i])
	}
	return out, nil
}

// fits reports whether values of one type can be stored as another just as they are.
func fits(v *vector.Vector, from, to types.Type) bool {
	switch {
	case from == to && to.HasDate():
		return !slices.ContainsFunc(v.Ints, func(n int64) bool { return types.IsLooseDate(to, n) })
	case from == to:
		return to.Class() != types.Bytes || to.Kind > types.Text || fitsLength(v, to)
	case from.IsString() && to.IsString():
		isRecoded := to.Collation == types.Binary && !from.Collation.Charset.IsUTF8()
		return !isRecoded && fitsLength(v, to)
	case v.Form != vector.Ints || !from.Alike(to):
		return false
	case from.IsTemporal() || from.IsLabelled() || to.Kind == types.Year: // a range does not tell what is valid
		return false
	}
	lo, hi := to.IntBounds()
	span := uint64(hi - lo)
	for _, n := range v.Ints {
		if uint64(n-lo) > span {
			return false
		}
	}
	return true
}

// fitsLength reports whether every string of v is stored whole, neither cut nor padded.
func fitsLength(v *vector.Vector, to types.Type) bool {
	for i := range v.Len() {
		s := v.Str(i)
		if converted, fault := types.ParseText(s, to); fault != types.OK || len(converted.Str()) != len(s) {
			return false
		}
	}
	return true
}
