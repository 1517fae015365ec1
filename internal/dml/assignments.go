package dml

import (
	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/types"
)

// assignments is a SET list for one table. Each assignment sees those before it.
type assignments struct {
	list     []assignment
	assigned []bool // by column
}

type assignment struct {
	column int
	value  *compile.Scalar // nil for DEFAULT, and for a value that the query computes
	result int             // the query's column that holds the value, from 1
}

func newAssignments(t *Target) *assignments {
	return &assignments{assigned: make([]bool, len(t.Columns))}
}

// compileAssignments compiles a SET list whose values need only in's row.
func compileAssignments(
	c *compile.Context, t *Target, list []dialect.Assignment, in *bind.Namespace,
) (*assignments, error) {
	all := newAssignments(t)
	for _, a := range list {
		added, err := all.add(t, in.Row, a)
		if err != nil {
			return nil, err
		}
		if a.Value.IsDefault() {
			continue
		}
		added.value = compile.NewScalar(a.Value, in)
		if err := added.value.Check(c); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// add appends an assignment of DEFAULT, and returns it for the caller to give it its value.
func (all *assignments) add(t *Target, row *bind.Row, a dialect.Assignment) (*assignment, error) {
	i, err := row.Assigned(a)
	if err == nil && !a.Value.IsDefault() {
		err = t.checkGiven(i)
	}
	if err != nil {
		return nil, err
	}
	all.list = append(all.list, assignment{column: i})
	all.assigned[i] = true
	return &all.list[len(all.list)-1], nil
}

// apply changes row. results is the row that the query gave for it, if it computes any value.
func (all *assignments) apply(w *RowWriter, row []types.Value, results ...types.Typed) (err error) {
	w.run.Row = row
	for _, a := range all.list {
		switch {
		case a.value != nil:
			err = w.compute(row, a.column, a.value)
		case a.result > 0:
			err = w.Set(row, a.column, results[a.result-1])
		default:
			err = w.setDefault(row, a.column)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
