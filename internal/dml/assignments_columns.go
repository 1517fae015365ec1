package dml

import (
	"slices"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// columnAssignments is a SET list that is applied to a batch of rows at once.
type columnAssignments struct {
	*assignments
	w         *RowWriter
	values    []*compile.ColumnScalar
	converted []*vector.Vector
}

// overColumns prepares the list for rows of some width. It returns nil if a value needs its row to be the one in hand.
func (all *assignments) overColumns(w *RowWriter, width int) (*columnAssignments, error) {
	defer w.run.SetRow(w.run.SetRow(make([]types.Value, width)))
	c := &columnAssignments{assignments: all, w: w}
	for _, a := range all.list {
		if a.value == nil {
			return nil, nil
		}
		value, err := a.value.OverColumns(w.run, w.Columns[a.column].Type)
		if value == nil || err != nil {
			return nil, err
		}
		c.values = append(c.values, value)
		c.converted = append(c.converted, new(vector.Vector))
	}
	return c, nil
}

// suffice reports whether the new values need no more than conversion to their types.
func (c *columnAssignments) suffice() bool {
	w := c.w
	isAssigned := func(column int) bool { return c.assigned[column] }
	for _, key := range w.ForeignKeys {
		if w.checksParents() && slices.ContainsFunc(w.Positions(key.Columns), isAssigned) {
			return false
		}
	}
	return w.isColumnar() && !c.assignsKey()
}

func (c *columnAssignments) assignsKey() bool {
	return slices.ContainsFunc(c.list, func(a assignment) bool {
		return a.column == c.w.auto || c.w.Stored.PlacesRows(a.column)
	})
}

// apply computes the new values of some rows, whose columns read gives. It returns nothing if an expression fails:
// the row writer then finds which row that is.
func (c *columnAssignments) apply(rows int, read store.ColumnReader) (*store.NewValues, error) {
	w := c.w
	result := &store.NewValues{Columns: make([]*vector.Vector, len(w.Columns))}
	for k, a := range c.list {
		arguments := &vector.Batch{Len: rows}
		for _, position := range c.values[k].Reads {
			v, err := result.Read(position, read)
			if err != nil {
				return nil, err
			}
			arguments.Cols = append(arguments.Cols, v)
		}
		v, err := c.values[k].Eval(arguments)
		if err != nil {
			return nil, nil //nolint:nilerr // see above
		}
		if result.Columns[a.column], err = w.convertColumn(c.converted[k], a.column, v, c.values[k].Type); err != nil {
			return nil, err
		}
	}
	for i := range w.Columns {
		if column := &w.Columns[i]; column.UpdateNow && !c.assigned[i] {
			result.OnChange = append(result.OnChange, store.ColumnValue{Column: i, Value: w.run.Now(column.Type)})
		}
	}
	return result, nil
}
